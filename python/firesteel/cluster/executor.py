"""The process that runs one session's tasks on one node.

Ray may start an actor's calls in any order, so the driver numbers them. Each brings notes, which
are applied in that order, and then does its own work beside the others. That way a stage, its
inputs and its files are sent once, with the first task that needs them, and cost no round trip.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import ray

from firesteel import _core, _node
from firesteel._scratch import ScratchFolder
from firesteel.cluster import parcels
from firesteel.cluster.fetching import Blocks, Inputs, Reader, Unreachable
from firesteel.cluster.options import Options
from firesteel.cluster.supplies import Supply
from firesteel.errors import PySparkException, SparkException
from firesteel.worker import launch

Note = tuple[Any, ...]
"""The name of a method of `Executor`, and its arguments."""

_MESSAGE_WAITS = 10
_MESSAGE_WAIT_SECONDS = 0.001


class Finished(NamedTuple):
    """A task has ended. It failed if `shape` is `None`."""

    result: bytes
    shape: int | None
    blocks: Blocks


class Starved(NamedTuple):
    """A task could not get the blocks of this output."""

    output: int | None


class _Stage:
    def __init__(self, payload: bytes, inputs: Inputs) -> None:
        self.inputs = inputs
        self._payload = payload
        self._loaded: _core.LoadedStage | None = None
        self._lock = threading.Lock()

    def loaded(self, core: _core.Executor) -> _core.LoadedStage:
        with self._lock:
            if self._loaded is None:
                self._loaded, self._payload = core.load(self._payload), b""
            if self.inputs.is_cancelled:
                self._loaded.cancel()
            return self._loaded

    def cancel(self) -> None:
        with self._lock:
            self.inputs.is_cancelled = True
            if self._loaded is not None:
                self._loaded.cancel()


class Executor:
    """Holds the core's executor, its Python workers, and a folder that mirrors the driver's."""

    def __init__(
        self, options: Options, cores: int, memory: int, address: str, driver_folder: str, seed: str
    ) -> None:
        if "AWS_ACCESS_KEY_ID" in options.environment:  # the node's token is for another key
            os.environ.pop("AWS_SESSION_TOKEN", None)
        os.environ.update(options.environment)
        self._scratch = ScratchFolder("executor", options.local_folder)
        self._folder = self._scratch.path
        os.mkdir(files := os.path.join(self._folder, "files"))
        node = {
            _node.ADDRESS_VARIABLE: address,
            _node.FOLDER_VARIABLE: self._folder,
            _node.DRIVER_FOLDER_VARIABLE: driver_folder,
        }
        settings = {
            "spark.driver.memory": f"{memory}b",
            "spark.executor.cores": str(cores),
            "spark.local.dir": os.path.dirname(self._folder),
        }
        environment = launch.environment(files, options.environment | node, seed)
        self._core = _core.Executor(launch.command(), environment, settings)
        self._cores, self._address = cores, address
        self._transfers = ThreadPoolExecutor(16 * (cores + 1))
        self._stages: dict[int, _Stage] = {}
        self._supplied: dict[str, tuple[str, set[str]]] = {}
        self._turn = threading.Condition()
        self._next_call = 0
        self._failure: Exception | None = None
        atexit.register(self.stop)

    def call(self, number: int, notes: list[Note], work: Note | None) -> Any:
        with self._turn:
            self._turn.wait_for(lambda: self._next_call == number)
            try:
                for name, *arguments in notes:
                    getattr(self, name)(*arguments)
            except Exception as error:
                self._failure = self._failure or error
            finally:
                self._next_call += 1
                self._turn.notify_all()
        if self._failure is not None:  # later calls count on those notes too
            raise self._failure
        return work and getattr(self, work[0])(*work[1:])

    def stop(self) -> None:
        atexit.unregister(self.stop)
        for stage in list(self._stages.values()):
            stage.cancel()
        self._core.stop()
        self._scratch.remove()

    # Notes

    def supply(self, supply: Supply) -> None:
        folder = os.path.join(self._folder, supply.folder)
        _, earlier = self._supplied.get(supply.name, (folder, set()))
        if earlier or not (supply.only_if_unseen and supply.parcel.is_in_place()):
            supply.parcel.unpack(folder)
            paths = {entry.path for entry in supply.parcel.entries}
            parcels.remove(folder, earlier - paths)
            self._supplied[supply.name] = folder, paths

    def remove(self, name: str) -> None:
        if name in self._supplied:
            parcels.remove(*self._supplied.pop(name))

    def open(self, key: int, payload: Any) -> None:
        content = payload if isinstance(payload, bytes) else ray.get(payload)
        self._stages[key] = _Stage(content, Inputs(self._cores, self._transfers))

    def locate(self, key: int, outputs: dict[int, Blocks]) -> None:
        self._stages[key].inputs.outputs.update(outputs)

    def cancel(self, key: int) -> None:
        self._stages[key].cancel()

    def close(self, key: int) -> None:
        del self._stages[key]

    def clear_meeting(self, name: str) -> None:
        shutil.rmtree(folder := os.path.join(self._folder, name), ignore_errors=True)
        os.mkdir(folder)

    # Work

    def run(
        self, key: int, task: int, plan: list[tuple[int, int, int]]
    ) -> Finished | Starved | PySparkException:
        stage, blocks, rows_put = self._stages[key], Blocks([], [], []), 0

        def put(rows: int, block: Any) -> None:
            nonlocal rows_put
            blocks.references.append(ray.put(block))
            blocks.starts.append(rows_put)
            blocks.sizes.append(block.nbytes)
            rows_put += rows

        try:
            result, shape = stage.loaded(self._core).run(
                task, Reader(stage.inputs, plan).fetch, put
            )
            return Finished(result, shape, blocks._replace(rows=rows_put))
        except Unreachable as error:
            blocks.references.clear()
            return Starved(error.args[0])
        except PySparkException as error:
            return error.with_traceback(None)
        except Exception as error:  # such as a full store; raising it would cost the executor
            blocks.references.clear()
            problem = f"A task failed on {self._address}: {type(error).__name__}: {error}"
            return SparkException(problem, "EXECUTOR_FAILED")

    def exchange(self, meetings: list[str], news: dict[str, bytes]) -> dict[str, bytes]:
        """Hands a barrier stage the messages from other nodes, and gives those written here."""
        for path, message in news.items():
            target = os.path.join(self._folder, path)
            for name in (f"{target}.relayed", f"{target}.partial"):
                with open(name, "wb") as file:
                    file.write(message)
            os.replace(f"{target}.partial", target)
        found: dict[str, bytes] = {}
        for _ in range(_MESSAGE_WAITS):
            for meeting in meetings:
                found.update(self._new_messages(meeting))
            if found:
                break
            time.sleep(_MESSAGE_WAIT_SECONDS)
        return found

    def _new_messages(self, meeting: str) -> dict[str, bytes]:
        folder, found = os.path.join(self._folder, meeting), {}
        with contextlib.suppress(FileNotFoundError):  # a later stage is clearing it
            names = set(os.listdir(folder))
            for name in names:
                if "." not in name and f"{name}.relayed" not in names:
                    with open(os.path.join(folder, name), "rb") as file:
                        found[os.path.join(meeting, name)] = file.read()
                    open(f"{file.name}.relayed", "wb").close()
        return found
