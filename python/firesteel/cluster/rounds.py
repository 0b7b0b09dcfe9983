"""Sends a stage's tasks to executors, and takes their answers.

A round runs every task whose inputs are at hand. It notes the inputs that are lost, and once those
have been computed again another round runs the rest.
"""

from __future__ import annotations

import concurrent.futures
import itertools
import os
import queue
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

import ray

from firesteel._meeting import Meeting
from firesteel.cluster.executor import Finished, Note, Starved
from firesteel.cluster.lineage import Copy, Output, Read, Work
from firesteel.cluster.nodes import BARRIER_TASKS_A_CORE, Node, Nodes
from firesteel.cluster.placing import Backlog
from firesteel.cluster.supplies import Supply
from firesteel.errors import SparkException

_PATIENCE_SECONDS = 0.02
_CANCEL_SECONDS = 30
_INLINE_PAYLOAD_BYTES = 64 << 10
_LOSSES_A_TASK = 4
_STARVATIONS_A_TASK = 16

_keys = itertools.count()


class Job(NamedTuple):
    """What the rounds for one of the core's stages share."""

    nodes: Nodes
    is_wanted: Callable[[], bool]
    """It raises if the cluster can no longer run anything."""
    is_connected: Callable[[], bool]
    losses: Counter[int]
    starvations: Counter[int]


class _Flight(NamedTuple):
    task: int
    node: Node
    reads: list[Read]


class Round:
    """One pass over the remaining tasks of some work."""

    def __init__(self, job: Job, work: Work, supplies: list[Supply]) -> None:
        self._job, self._nodes, self._work, self._supplies = job, job.nodes, work, supplies
        self._key = next(_keys)
        self._payload: Any = work.recipe.payload
        # Ray's own thread puts futures here. It must never wait for a lock of ours.
        self._events: queue.SimpleQueue[Future[Any] | None] = queue.SimpleQueue()
        self._flights: dict[Future[Any], _Flight] = {}
        self._located: dict[Node, dict[int, Copy]] = {}
        self._losses_seen = self._nodes.losses
        self._lost: set[Output] = set()

    def run(self) -> set[Output]:
        """Gives the lost inputs. None of the tasks still runs when it returns or raises."""
        self._nodes.listeners.add(self._events)
        try:
            if len(self._payload) > _INLINE_PAYLOAD_BYTES:
                self._payload = ray.put(self._payload)
            self._run_tasks()
            return self._lost
        finally:
            self._close()

    def _run_tasks(self) -> None:
        backlog = Backlog(self._work.remaining(), self._work.reads)
        while (backlog or self._flights) and self._job.is_wanted():
            backlog.next_chance = None
            self._fill(backlog.take_own, backlog)
            self._fill(backlog.take_another, backlog)
            wait = _PATIENCE_SECONDS if backlog or self._flights else 0
            if backlog.next_chance is not None:
                wait = min(wait, max(backlog.next_chance - time.monotonic(), 0))
            for flight, answer in self._landed(wait):
                if not self._take(flight, answer):
                    backlog.put_back(flight.task)

    def _fill(self, take: Callable[[Node], int | None], backlog: Backlog) -> None:
        """Gives the nodes a task each in turn, so that a small stage spreads."""
        nodes = self._nodes.free() if backlog else []
        while nodes and backlog:
            hungry = []
            for node in nodes:
                if (task := take(node)) is None:
                    continue
                reads = self._work.reads(task)
                if (copies := self._copies(reads)) is None:
                    hungry.append(node)
                elif self._nodes.claim(node):
                    self._send(_Flight(task, node, reads), copies)
                    if node.busy < node.cores:
                        hungry.append(node)
                else:  # another job was quicker
                    backlog.put_back(task)
            nodes = hungry

    def _copies(self, reads: list[Read]) -> dict[int, Copy] | None:
        """Each input by its number, unless some are lost."""
        copies, is_complete = {}, True
        for output, _, _, _ in reads:
            if copy := output.at_hand():
                copies[output.origin.id] = copy
            else:
                self._lost.add(output)
                is_complete = False
        return copies if is_complete else None

    def _send(self, flight: _Flight, copies: dict[int, Copy]) -> None:
        node = flight.node
        plan = [(output.origin.id, first, end) for output, first, end, _ in flight.reads if end]
        try:
            with node.lock:
                notes = [] if node in self._located else self._opening(node)
                known = self._located.setdefault(node, {})
                if new := {n: copy for n, copy in copies.items() if known.get(n) is not copy}:
                    known.update(new)
                    notes.append(("locate", self._key, {n: c.blocks for n, c in new.items()}))
                future = node.call(notes, ("run", self._key, flight.task, plan))
        except BaseException:
            self._nodes.lose(node)  # it would wait for this call for ever
            raise
        self._flights[future] = flight
        future.add_done_callback(self._events.put)

    def _opening(self, node: Node) -> list[Note]:
        notes: list[Note] = []
        for supply in self._supplies:
            if node.supplied.get(supply.name, -1) < supply.version:
                node.supplied[supply.name] = supply.version
                notes.append(("supply", supply))
        return [*notes, ("open", self._key, self._payload)]

    def _landed(self, wait: float) -> list[tuple[_Flight, Any]]:
        """The tasks that have ended, with their answers or errors; `None` if the node is lost."""
        futures = []
        try:
            futures.append(self._events.get(timeout=wait))
            while True:
                futures.append(self._events.get_nowait())
        except queue.Empty:
            pass
        if self._losses_seen != (losses := self._nodes.losses):
            self._losses_seen = losses
            futures += [future for future, flight in self._flights.items() if flight.node.is_lost]
        landed = []
        for future in futures:
            if future is not None and (flight := self._flights.pop(future, None)):
                answer = (future.exception() or future.result()) if future.done() else None
                if isinstance(answer, ray.exceptions.RayError):
                    self._nodes.lose(flight.node)
                self._nodes.release(flight.node)
                landed.append((flight, answer))
        return landed

    def _take(self, flight: _Flight, answer: Any) -> bool:
        """Takes an answer. If this gives `False`, the task has to run again."""
        task, node, reads = flight
        number = self._work.recipe.id + task
        if isinstance(answer, Finished):
            if answer.shape is None and node.is_lost:  # it failed of its node's going
                return self._take(flight, None)
            self._work.finish(task, reads, answer, node)
            return True
        if isinstance(answer, Starved):
            for output, _, _, _ in reads:
                if output.origin.id == answer.output:
                    if output.copy is self._located[node][output.origin.id]:
                        output.copy = None
            self._job.starvations[number] += 1
            if self._job.starvations[number] >= _STARVATIONS_A_TASK:
                raise SparkException(
                    f"The node {node} failed {_STARVATIONS_A_TASK} times to fetch a task's rows. "
                    "Check that the nodes can reach each other.",
                    "FETCH_FAILED",
                )
            return False
        if isinstance(answer, ray.exceptions.RayTaskError):
            raise SparkException(f"The executor on {node} failed: {answer}", "EXECUTOR_FAILED")
        if answer is not None and not isinstance(answer, ray.exceptions.RayError):
            raise answer
        self._job.losses[number] += 1
        if self._job.losses[number] >= _LOSSES_A_TASK:
            raise SparkException(
                f"A task lost its executor {_LOSSES_A_TASK} times, last on {node}. It may run out "
                f"of memory: lower spark.executor.memory, or use more partitions. {answer or ''}",
                "EXECUTOR_LOST",
            )
        return False

    def _close(self) -> None:
        try:
            if self._job.is_connected():
                self._cancel()
                self._tell(list(self._located), "close")
        finally:
            self._nodes.listeners.discard(self._events)
            # An error's traceback keeps this round, but must not keep blocks.
            self._located, self._flights, self._lost, self._payload = {}, {}, set(), None

    def _cancel(self) -> None:
        self._tell(list({flight.node for flight in self._flights.values()}), "cancel")
        deadline = time.monotonic() + _CANCEL_SECONDS
        while self._flights and self._job.is_connected():
            if time.monotonic() > deadline:
                for flight in self._flights.values():
                    self._nodes.lose(flight.node)
                self._losses_seen = -1
            self._landed(_PATIENCE_SECONDS)

    def _tell(self, nodes: list[Node], note: str) -> None:
        for node in nodes:
            if not node.is_lost:
                node.call([(note, self._key)])


class BarrierRound(Round):
    """Runs all of a stage's tasks at once, or none. If one is lost, the round ends."""

    def __init__(self, job: Job, work: Work, supplies: list[Supply]) -> None:
        super().__init__(job, work, supplies)
        self._meetings = [os.path.basename(meeting.folder) for meeting in meetings_of(work)]
        self._unheard: dict[Node, dict[str, bytes]] = {}
        self._exchanges: dict[Node, Future[Any]] = {}

    def _opening(self, node: Node) -> list[Note]:
        self._unheard[node] = {}
        return [*super()._opening(node), *(("clear_meeting", name) for name in self._meetings)]

    def _run_tasks(self) -> None:
        reads = [self._work.reads(task) for task in range(self._work.recipe.count)]
        copies = list(map(self._copies, reads))
        if self._lost:
            return
        for task, node in enumerate(self._seats(len(reads))):
            self._nodes.claim(node, even_if_busy=True)
            self._send(_Flight(task, node, reads[task]), copies[task] or {})
        # Results count only together, so that none comes from a round that was given up.
        finished = []
        while self._flights and self._job.is_wanted():
            self._relay()
            for flight, answer in self._landed(_PATIENCE_SECONDS):
                if isinstance(answer, Finished) and answer.shape is not None:
                    finished.append((flight, answer))
                elif not self._take(flight, answer):
                    return
        if len(finished) == len(reads):
            for flight, answer in finished:
                self._take(flight, answer)

    def _seats(self, tasks: int) -> list[Node]:
        while self._job.is_wanted():
            nodes = self._nodes.all()
            cores = [(n, node) for node in nodes if node.is_ready for n in range(node.cores)]
            if nodes and (len(cores) >= tasks or all(node.is_ready for node in nodes)):
                seats = [node for _, node in sorted(cores, key=lambda core: core[0])]
                if tasks > len(seats) * BARRIER_TASKS_A_CORE:
                    raise SparkException(
                        f"A barrier stage runs its {tasks} tasks at once, but the cluster has "
                        f"{len(seats)} cores left. Add nodes, or use fewer partitions.",
                        "BARRIER_NEEDS_CORES",
                    )
                return (seats * BARRIER_TASKS_A_CORE)[:tasks]
            time.sleep(_PATIENCE_SECONDS)
        return []

    def _relay(self) -> None:
        """Carries each message that a task has written to the other nodes."""
        for node in self._unheard:
            if (exchange := self._exchanges.get(node)) is not None:
                if not exchange.done():
                    continue
                if exchange.exception() is not None:
                    self._nodes.lose(node)
                    continue
                for other, unheard in self._unheard.items():
                    if other is not node:
                        unheard.update(exchange.result())
            news, self._unheard[node] = self._unheard[node], {}
            self._exchanges[node] = node.call([], ("exchange", self._meetings, news))
            self._exchanges[node].add_done_callback(self._events.put)

    def _close(self) -> None:
        super()._close()
        # A late message must not reach the next round.
        concurrent.futures.wait(self._exchanges.values(), 1)


def meetings_of(work: Work) -> set[Meeting]:
    return {owner for owner in work.recipe.owners if isinstance(owner, Meeting)}
