"""Keeps one executor on each Ray node that has processors, as nodes come and go."""

from __future__ import annotations

import concurrent.futures
import contextlib
import itertools
import sys
import threading
import time
from collections import Counter
from queue import SimpleQueue
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import firesteel
from firesteel import _pickling
from firesteel.cluster.executor import Note
from firesteel.cluster.joining import Membership
from firesteel.cluster.options import WAIT, Options
from firesteel.errors import SparkException

BARRIER_TASKS_A_CORE = 2
"""After losing nodes, a barrier stage may crowd the others this much."""

_SPARE_THREADS = 8
_SHARE_OF_MEMORY = 0.8
_UNKNOWN_MEMORY = 2 << 30
_STARTS_TRIED = 3
_START_SECONDS = 300
_STOP_SECONDS = 5
_FRESH_SECONDS = 0.1


def _actor_class() -> Any:
    """Defined here, it travels by value, and so starts on a node with any firesteel or none."""

    class FiresteelExecutor:
        def start(self, wanted: dict[str, str], arguments: bytes) -> dict[str, str]:
            import pickle
            import sys

            found = {"Python": "{}.{}".format(*sys.version_info), "firesteel": "none"}
            try:
                found["firesteel"] = __import__("firesteel").__version__
            except ModuleNotFoundError as error:
                if error.name != "firesteel":
                    raise
            if found == wanted:
                from firesteel.cluster.executor import Executor

                self.executor = Executor(*pickle.loads(arguments))
            return found

        def call(self, *arguments: Any) -> Any:
            return self.executor.call(*arguments)

        def stop(self) -> None:
            self.executor.stop()

        def outlive(self) -> None:
            """Never returns, so that the driver hears at once when this process ends."""
            import time

            while True:
                time.sleep(1)

    return ray.remote(FiresteelExecutor)


def _versions() -> dict[str, str]:
    return {"Python": "{}.{}".format(*sys.version_info), "firesteel": firesteel.__version__}


class Node:
    """The driver's handle on one executor. Its blocks last as long as it does."""

    def __init__(self, description: dict[str, Any], options: Options) -> None:
        resources = description["Resources"]
        self.id: str = description["NodeID"]
        self.address: str = description["NodeManagerAddress"]
        self.cores: int = min(int(resources["CPU"]), options.cores or sys.maxsize)
        offered = resources.get("memory", _UNKNOWN_MEMORY)
        self.memory: int = options.memory or int(offered * _SHARE_OF_MEMORY)
        self.launched = time.monotonic()
        self.busy = 0
        self.is_ready = self.is_lost = False
        self.supplied: dict[str, int] = {}
        self.actor: Any = None
        self.change: concurrent.futures.Future[Any]
        """Done when the executor has started or, once it is ready, when it has ended."""
        self.lock = threading.RLock()
        """Held from deciding what the executor still lacks until that has been sent."""
        self._calls = itertools.count()

    def __str__(self) -> str:
        return f"{self.address} ({self.id[:8]})"

    def call(self, notes: list[Note], work: Note | None = None) -> concurrent.futures.Future[Any]:
        with self.lock:
            return self.actor.call.remote(next(self._calls), notes, work).future()


class Nodes:
    """The executors, and which of their cores are free. Several jobs share them."""

    def __init__(self, membership: Membership, options: Options, folder: str, seed: str) -> None:
        self._membership, self._options, self._session = membership, options, (folder, seed)
        self._actor_class = _actor_class()
        self._lock = threading.RLock()
        self._refreshing = threading.Lock()
        self._by_id: dict[str, Node] = {}
        self._free: dict[Node, None] = {}
        self._failed_starts: Counter[str] = Counter()
        self._refreshed = 0.0
        self._has_started = self._is_stopped = False
        self._refusal: SparkException | None = None
        self.losses = 0
        self.listeners: set[SimpleQueue[Any]] = set()
        """Each gets `None` when a core becomes free or a node is lost."""

    def start(self) -> None:
        """Returns once the present nodes are ready, and fails if one of them can't be used."""
        began = time.monotonic()
        while True:
            self.refresh()
            if self._refusal is not None:
                raise self._refusal
            nodes, waited = self.all(), time.monotonic() - began
            if nodes and all(node.is_ready for node in nodes):
                self._has_started = True
                return
            if not nodes and waited > self._options.wait_seconds:
                raise self.none_left()
            time.sleep(0.01)

    def none_left(self) -> SparkException:
        return SparkException(
            f"The Ray cluster had no usable node with a CPU for {self._options.wait_seconds:g} "
            f"seconds. Add one with `ray start --address=HOST:PORT`, or raise {WAIT}.",
            "NO_EXECUTORS",
        )

    def __len__(self) -> int:
        return len(self._by_id)

    def all(self) -> list[Node]:
        """Those that are ready or starting."""
        with self._lock:
            return list(self._by_id.values())

    def free(self) -> list[Node]:
        with self._lock:
            return list(self._free)

    def claim(self, node: Node, even_if_busy: bool = False) -> bool:
        """Takes one of a node's cores."""
        with self._lock:
            if node not in self._free and not even_if_busy:
                return False
            node.busy += 1
            if node.busy >= node.cores:
                self._free.pop(node, None)
            return True

    def release(self, node: Node) -> None:
        with self._lock:
            node.busy -= 1
            self._offer(node)

    def _offer(self, node: Node) -> None:
        if node.busy < node.cores and not node.is_lost:
            self._free[node] = None
            self._wake()

    def _wake(self) -> None:
        for listener in list(self.listeners):
            listener.put(None)

    def lose(self, node: Node) -> None:
        """Gives an executor up, with its blocks. A node that lives gets a new one."""
        with self._lock:
            if node.is_lost:
                return
            node.is_lost = True
            self.losses += 1
            self._free.pop(node, None)
            self._by_id.pop(node.id, None)
            self._wake()
        if node.actor is not None and self._membership.is_alive:
            with contextlib.suppress(ray.exceptions.RayError, ValueError):
                ray.kill(node.actor)

    def refresh(self) -> None:
        """Catches up with Ray's list of nodes, and with executors that have started or ended."""
        with self._refreshing:
            if self._is_stopped or not self._membership.is_alive:
                return
            for node in self.all():
                is_late = not node.is_ready and time.monotonic() > node.launched + _START_SECONDS
                if node.change.done() or is_late:
                    (self.lose if node.is_ready else self._admit)(node)
            if time.monotonic() - self._refreshed < _FRESH_SECONDS:
                return
            alive = {
                found["NodeID"]: found
                for found in ray.nodes()
                if found["Alive"] and found["Resources"].get("CPU", 0) >= 1
            }
            for node in self.all():
                if node.id not in alive:
                    self.lose(node)
            for name, description in alive.items():
                has_room = len(self._by_id) < (self._options.nodes or sys.maxsize)
                is_new = name not in self._by_id and self._failed_starts[name] < _STARTS_TRIED
                if has_room and is_new:
                    self._launch(Node(description, self._options))
            self._refreshed = time.monotonic()

    def _launch(self, node: Node) -> None:
        # It reserves no CPU, so that the program's own Ray tasks and other sessions can run too.
        node.actor = self._actor_class.options(
            num_cpus=0,
            max_concurrency=node.cores * (1 + BARRIER_TASKS_A_CORE) + _SPARE_THREADS,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node.id, soft=False),
            enable_task_events=False,
        ).remote()
        arguments = (self._options, node.cores, node.memory, node.address, *self._session)
        node.change = node.actor.start.remote(_versions(), _pickling.dumps(arguments)).future()
        with self._lock:
            self._by_id[node.id] = node

    def _admit(self, node: Node) -> None:
        problem, wanted = None, _versions()
        if not node.change.done():
            self._failed_starts[node.id] = _STARTS_TRIED
            problem = f"its executor did not start in {_START_SECONDS} seconds. See Ray's logs."
        elif (error := node.change.exception()) is not None:
            self._failed_starts[node.id] += 1
            if self._failed_starts[node.id] < _STARTS_TRIED:  # the node may just be going
                self.lose(node)
                return
            problem = f"its executor failed to start: {getattr(error, 'cause', None) or error}"
        elif (found := node.change.result()) != wanted:
            self._failed_starts[node.id] = _STARTS_TRIED
            name = next(name for name in wanted if found[name] != wanted[name])
            has = f"no {name}" if found[name] == "none" else f"{name} {found[name]}"
            problem = (
                f"it has {has}, but the driver has {name} {wanted[name]}. "
                "Install the same version on every node."
            )
        if problem is None:
            self._failed_starts.pop(node.id, None)
            node.change = node.actor.outlive.remote().future()
            with self._lock:
                node.is_ready = True
                self._offer(node)
            return
        self.lose(node)
        self._refusal = _unusable(node, problem)
        if self._has_started:
            print(f"firesteel: {self._refusal}", file=sys.stderr)

    def stop(self) -> None:
        """Ends every executor, which frees all that it has in the object store."""
        with self._refreshing:
            self._is_stopped = True
        nodes = self.all()
        if self._membership.is_alive:
            stops = [node.actor.stop.remote().future() for node in nodes if node.is_ready]
            concurrent.futures.wait(stops, _STOP_SECONDS)
        for node in nodes:
            self.lose(node)


def _unusable(node: Node, problem: str) -> SparkException:
    return SparkException(f"The Ray node {node} can't be used: {problem}", "NODE_NOT_USABLE")
