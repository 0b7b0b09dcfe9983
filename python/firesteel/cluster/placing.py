"""Chooses the next task for a node that has a free core.

A task prefers the node with most of its input. Another node takes it only after standing idle for
about as long as moving that input would take (the delay scheduling of Zaharia and others).
"""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Callable

from firesteel.cluster.lineage import Read
from firesteel.cluster.nodes import Node

_BYTES_A_SECOND = 500e6
_WAIT_FOR_CACHE_SECONDS = 0.25


class Backlog:
    """The tasks that wait for a core."""

    def __init__(self, tasks: list[int], reads: Callable[[int], list[Read]]) -> None:
        self._anywhere: deque[int] = deque()
        self._by_node: dict[Node, deque[tuple[int, float]]] = {}
        self._idle_since: dict[Node, float] = {}
        self.next_chance: float | None = None
        """The earliest time at which a node that was refused a task would get it."""
        # What every task reads, such as a join's small side, goes to every node anyway.
        common = set(reads(tasks[0])) & set(reads(tasks[-1])) if len(tasks) > 1 else set()
        for task in tasks:
            self._add(task, [read for read in reads(task) if read not in common])

    def _add(self, task: int, reads: list[Read]) -> None:
        held: Counter[Node] = Counter()
        for output, _, _, size in reads:
            if size and (copy := output.at_hand()):
                held[copy.node] += size
        if not held:
            self._anywhere.append(task)
            return
        [(node, most), *others] = held.most_common(2)
        patience = (most - sum(size for _, size in others)) / _BYTES_A_SECOND
        if len(reads) == 1 and _is_whole(reads[0]):
            patience += _WAIT_FOR_CACHE_SECONDS
        self._by_node.setdefault(node, deque()).append((task, patience))

    def __bool__(self) -> bool:
        return bool(self._anywhere or self._by_node)

    def put_back(self, task: int) -> None:
        self._anywhere.appendleft(task)

    def take_own(self, node: Node) -> int | None:
        """A task that prefers this node, or else one with no preference."""
        if node in self._by_node:
            return self._pop(node, deque.popleft)
        return self._anywhere.popleft() if self._anywhere else None

    def take_another(self, node: Node) -> int | None:
        """The last task of the longest queue, if this node has waited long enough for it."""
        if not self._by_node:
            return None
        now = time.monotonic()
        owner = max(self._by_node, key=lambda other: (other.is_lost, len(self._by_node[other])))
        due = self._idle_since.setdefault(node, now) + self._by_node[owner][-1][1]
        if owner.is_lost or due <= now:
            return self._pop(owner, deque.pop)
        self.next_chance = min(due, self.next_chance or due)
        return None

    def _pop(self, node: Node, end: Callable[[deque[tuple[int, float]]], tuple[int, float]]) -> int:
        task, _ = end(self._by_node[node])
        if not self._by_node[node]:
            del self._by_node[node]
        return task


def _is_whole(read: Read) -> bool:
    output, first, end, _ = read
    copy = output.copy
    return copy is not None and first == 0 and end == copy.blocks.rows
