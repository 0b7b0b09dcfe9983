"""The core's `Cluster`: runs each stage to its end, whatever nodes are lost on the way."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections import Counter

from firesteel import _core
from firesteel.cluster.joining import Membership
from firesteel.cluster.lineage import FirstRun, Output, Recipe, Rerun, Work
from firesteel.cluster.nodes import Nodes
from firesteel.cluster.options import Options
from firesteel.cluster.rounds import BarrierRound, Job, Round, meetings_of
from firesteel.cluster.supplies import Supplies
from firesteel.errors import PySparkRuntimeError
from firesteel.files import _AddedFiles

_WATCH_SECONDS = 0.25
_WATCH_SECONDS_A_NODE = 0.002
_PATIENCE_SECONDS = 0.05


class RayCluster:
    """One context's executors, from `start` to `stop`."""

    def __init__(self, options: Options, folder: str, added: _AddedFiles, seed: str) -> None:
        self._options, self._pid = options, os.getpid()
        self._membership = Membership()
        self._nodes = Nodes(self._membership, options, folder, seed)
        self.supplies = Supplies(folder, added)
        self._capacity = (1, 0)
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="firesteel-nodes", daemon=True)
        self._one_barrier = threading.Lock()  # two could each hold cores that the other waits for
        self._running = threading.Condition()
        self._stages = 0

    def start(self) -> None:
        self._nodes.start()
        self.capacity()
        self._watcher.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._watcher.is_alive():
            self._watcher.join()
        self._nodes.stop()
        with self._running:  # Ray must not be left while other threads use it
            self._running.wait_for(lambda: not self._stages)
        self.supplies.clear()
        self._membership.leave()

    def _watch(self) -> None:
        pause = _WATCH_SECONDS
        while not self._stopping.wait(pause) and self._membership.is_alive:
            nodes = self._nodes.all()
            pause = max(_WATCH_SECONDS, _WATCH_SECONDS_A_NODE * len(nodes))
            # Ray's head may be away for a while. If it stays away, jobs fail and say so.
            with contextlib.suppress(Exception):
                self._nodes.refresh()
                removed = self.supplies.take_removed()
                for node in nodes if removed else []:
                    with node.lock:
                        had = [name for name in removed if name in node.supplied]
                        for name in had:
                            del node.supplied[name]
                        if had and not node.is_lost:
                            node.call([("remove", name) for name in had])

    def cores(self) -> int:
        """As in `capacity`, but with any node that has only just joined."""
        if os.getpid() == self._pid:
            self._nodes.refresh()
        return self.capacity()[0]

    def capacity(self) -> tuple[int, int]:
        """While there is no node, this stays what it last was."""
        if os.getpid() == self._pid and (nodes := self._nodes.all()):
            least = min(node.memory // node.cores for node in nodes)
            self._capacity = sum(node.cores for node in nodes), least
        return self._capacity

    def run(self, stage: _core.Stage) -> None:
        if os.getpid() != self._pid:
            raise PySparkRuntimeError(
                "A forked process can't run jobs on its parent's Ray cluster. "
                "Start it with spawn, and give it a session of its own."
            )
        with self._running:
            self._stages += 1
        try:
            self._complete(stage)
        finally:
            with self._running:
                self._stages -= 1
                self._running.notify_all()

    def _complete(self, stage: _core.Stage) -> None:
        """Lineage may be thousands of stages deep, so it is followed without recursion."""
        job, first = self._job(stage), FirstRun(stage)
        stack: list[Work] = [first]
        while stack and job.is_wanted():
            if not stack[-1].remaining():
                stack.pop()
                continue
            by_stage: dict[Recipe, list[Output]] = {}
            for output in self._round(job, stack[-1]):
                by_stage.setdefault(output.origin.recipe, []).append(output)
            stack += [Rerun(outputs, first) for outputs in by_stage.values()]

    def _round(self, job: Job, work: Work) -> set[Output]:
        supplies = self.supplies.needed_by(work.recipe.owners)
        if not meetings_of(work):
            return Round(job, work, supplies).run()
        if not self._one_barrier.acquire(timeout=_PATIENCE_SECONDS):
            return set()
        try:
            return BarrierRound(job, work, supplies).run()
        finally:
            self._one_barrier.release()

    def _job(self, stage: _core.Stage) -> Job:
        had_nodes = time.monotonic()

        def is_wanted() -> bool:
            nonlocal had_nodes
            if stage.is_cancelled:
                return False
            if self._stopping.is_set():
                raise PySparkRuntimeError("This SparkContext has been stopped. Start a new one.")
            if not self._membership.is_alive:
                raise PySparkRuntimeError(
                    "Ray was shut down while the session used it. Stop it, and start a new one."
                )
            if self._nodes:
                had_nodes = time.monotonic()
            elif time.monotonic() - had_nodes > self._options.wait_seconds:
                raise self._nodes.none_left()
            return True

        return Job(self._nodes, is_wanted, lambda: self._membership.is_alive, Counter(), Counter())
