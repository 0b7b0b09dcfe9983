"""A worker's life: take a task, run it, report, until the driver has gone."""

import contextlib
import gc
import importlib
import io
import marshal
import os
import pickle
import random
import signal
import sys
import threading
import time
from typing import Any

from firesteel import _alias, _core, _node, _store, accumulators, broadcast
from firesteel.files import SparkFiles
from firesteel.taskcontext import TaskContext
from firesteel.worker import launch
from firesteel.worker.link import Forwarder, Link

_PAYLOADS_KEPT = 32  # the core counts on this number
_TASKS_REMEMBERED = 4096
_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # at CPython's 700, a join is mostly garbage collection
_OUR_CODE = (os.path.dirname(os.path.dirname(__file__)) + os.sep, "<firesteel>")


class _Function:
    """A payload, which is unpickled when a task first needs it."""

    def __init__(self, payload: bytes) -> None:
        self._file = io.BytesIO(payload)
        self.surroundings: launch.Surroundings = pickle.load(self._file)
        self._start = self._file.tell()
        self._task: Any = None

    def task(self) -> Any:
        if self._task is None:
            importlib.invalidate_caches()  # the driver may have written a module since
            self._file.seek(self._start)
            self._task = pickle.load(self._file)
            self._file.close()
        return self._task


class _Worker:
    def __init__(self, channel: _core.Channel) -> None:
        self._channel = channel
        self.link = Link(channel)
        self._seed = int(os.environ[launch.SEED_VARIABLE], 16)
        self._functions: dict[int, _Function] = {}
        self._surroundings: launch.Surroundings | None = None
        self._first_path = list(sys.path)
        self._first_tables_folder = os.environ.get(_store.VARIABLE, "")
        self._batches_seen: dict[tuple[int, ...], int] = {}

    def serve(self) -> None:
        while (order := self._channel.next_task()) is not None:
            function, payload, properties, job, stage, partition, partitions, attempt = order
            if payload is not None:
                self._functions[function] = _Function(payload)
                if len(self._functions) > _PAYLOADS_KEPT:
                    del self._functions[next(iter(self._functions))]
            del order, payload
            local = marshal.loads(properties) if properties else {}
            TaskContext._current = TaskContext(job, stage, partition, partitions, attempt, local)
            batch = self._batch_number((function, job, stage, partition, attempt))
            work = (function, job, stage, partition, batch)
            self.link.begin()
            try:
                self._run(self._functions[function], partition, work)
                report = accumulators._report(work, attempt)
            except BaseException as error:  # even SystemExit must only fail the task
                self.link.fail(_describe(error))
            else:
                self.link.finish(report)
            broadcast._forget_old()

    def _batch_number(self, attempt: tuple[int, ...]) -> int:
        """Tells apart the batches of a partition, each a task, that a scalar function gets."""
        number = self._batches_seen[attempt] = self._batches_seen.pop(attempt, -1) + 1
        if len(self._batches_seen) > _TASKS_REMEMBERED:
            del self._batches_seen[next(iter(self._batches_seen))]
        return number

    def _run(self, function: _Function, partition: int, work: tuple[int, ...]) -> None:
        accumulators._start_task()
        self._adopt(function.surroundings)
        task = function.task()
        self._seed_generators(work)
        tables = iter(task(partition, self.link.inputs))
        for table in tables:
            if not self.link.write(table):
                break
        if close := getattr(tables, "close", None):
            close()

    def _adopt(self, surroundings: launch.Surroundings) -> None:
        if surroundings == self._surroundings:
            return
        self._surroundings = surroundings
        sys.path[:] = dict.fromkeys([*map(_node.own_path, surroundings.path), *self._first_path])
        os.environ[_store.VARIABLE] = surroundings.tables_folder or self._first_tables_folder
        if surroundings.as_pyspark:
            _alias.as_pyspark()
        for folder in filter(None, [surroundings.folder, _node.own_folder()]):
            with contextlib.suppress(OSError):  # another node may not have the driver's
                os.chdir(folder)
                break

    def _seed_generators(self, work: tuple[int, ...]) -> None:
        """The seed leaves out the attempt, so that a retry repeats its draws."""
        seed = self._seed
        for number in work:
            seed = seed << 64 | number % (1 << 64)
        random.seed(seed)
        if (numpy_random := sys.modules.get("numpy.random")) is not None:
            numpy_random.seed(hash((self._seed, work)) % (1 << 32))


def _describe(error: BaseException) -> str:
    """The traceback, from the user's first frame on if it has one."""
    import traceback

    trace = error.__traceback__
    while trace is not None and trace.tb_frame.f_code.co_filename.startswith(_OUR_CODE):
        trace = trace.tb_next
    lines = traceback.format_exception(type(error), error, trace or error.__traceback__)
    return "".join(lines).rstrip()


def _exit_when_orphaned(driver: int) -> None:
    """An idle worker sees the socket close, but a busy one would outlive a killed driver."""
    while os.getppid() == driver:
        time.sleep(1)
    os._exit(1)


def main() -> None:
    socket = os.dup(0)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)  # what C code and subprocesses print must not mix with the driver's output
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the driver, which cancels
    threading.Thread(target=_exit_when_orphaned, args=[os.getppid()], daemon=True).start()
    SparkFiles._root = os.environ[launch.FILES_VARIABLE]
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    worker = _Worker(_core.Channel(socket))
    file: Any = Forwarder(worker.link)
    sys.stdout = sys.stderr = io.TextIOWrapper(
        file, encoding="utf-8", errors="backslashreplace", write_through=True
    )
    with contextlib.suppress(ConnectionError, EOFError):  # the driver went during a task
        worker.serve()
    os._exit(0)  # a thread that a task left running must not keep the process
