"""The entry point to RDDs, and the owner of the core's threads and workers."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import itertools
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeVar

from firesteel import _core, _master, accumulators, cluster, version
from firesteel._missing import missing_attribute, unsupported
from firesteel._paths import local_path
from firesteel._progress import ProgressBar
from firesteel._properties import GROUP, TAGS, LocalProperties, tags_of
from firesteel._scratch import ScratchFolder
from firesteel.accumulators import Accumulator, AccumulatorParam
from firesteel.broadcast import Broadcast, _collect_pickled
from firesteel.conf import SparkConf, system_properties
from firesteel.errors import PySparkRuntimeError
from firesteel.files import SparkFiles, _AddedFiles
from firesteel.taskcontext import TaskContext
from firesteel.worker import launch

if TYPE_CHECKING:
    from firesteel.rdd import RDD

__all__ = ["SparkContext"]

T = TypeVar("T")
U = TypeVar("U")

_LOG_LEVELS = ("ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF")
_EXECUTOR_ENVIRONMENT = "spark.executorEnv."


class SparkContext:
    """A running engine. Only one can be active at a time; after `stop`, another may start."""

    _active_spark_context: ClassVar[SparkContext | None] = None
    _lock: ClassVar[threading.RLock] = threading.RLock()

    PACKAGE_EXTENSIONS = (".zip", ".egg", ".jar", ".whl")

    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: Sequence[str] | None = None,
        environment: dict[str, Any] | None = None,
        batchSize: int = 0,
        serializer: Any = None,
        conf: SparkConf | None = None,
        gateway: Any = None,
        jsc: Any = None,
        profiler_cls: Any = None,
        udf_profiler_cls: Any = None,
        memory_profiler_cls: Any = None,
    ) -> None:
        if TaskContext.get() is not None:
            raise _driver_only()
        if gateway is not None or jsc is not None:
            raise unsupported("a SparkContext on a Java gateway", "Leave out gateway and jsc.")
        if profiler_cls or udf_profiler_cls or memory_profiler_cls:
            raise unsupported("PySpark's profiler", "Use cProfile inside mapPartitions.")
        self._conf = SparkConf().setAll(conf.getAll() if conf is not None else [])
        named = {"spark.master": master, "spark.app.name": appName, "spark.home": sparkHome}
        self._conf.setAll((key, value) for key, value in named.items() if value)
        self._conf.setExecutorEnv(pairs=(environment or {}).items())
        self.serializer = serializer
        self._batch_size = batchSize
        self._cleanup = contextlib.ExitStack()
        self._stopped = False
        with SparkContext._lock:
            if (active := SparkContext._active_spark_context) is not None:
                raise ValueError(
                    f"Cannot run multiple SparkContexts at once: {active!r} is running. "
                    "Stop it, or use SparkContext.getOrCreate()."
                )
            try:
                self._start(pyFiles or [])
            except BaseException:
                self._cleanup.close()
                raise
            SparkContext._active_spark_context = self

    def _start(self, python_files: Sequence[str]) -> None:
        self._pid = os.getpid()
        self._started_ms = int(time.time() * 1000)
        self._conf.setIfMissing("spark.master", "local[*]")
        self._conf.setIfMissing("spark.app.name", "pyspark-shell")
        self._conf.set("spark.app.id", f"local-{self._started_ms}")
        self._conf.set("spark.app.startTime", self._started_ms)
        settings = dict(self._conf.getAll())
        self.master, self.appName = settings["spark.master"], settings["spark.app.name"]
        self.sparkHome = settings.get("spark.home")
        self.pythonExec = sys.executable
        self.pythonVer = f"{sys.version_info.major}.{sys.version_info.minor}"
        self.environment = {
            key.removeprefix(_EXECUTOR_ENVIRONMENT): value
            for key, value in settings.items()
            if key.startswith(_EXECUTOR_ENVIRONMENT)
        }
        self._own_threads, attempts = _master.threads_and_attempts(self.master, settings)
        self._parallelism = _master.positive_setting(settings, "spark.default.parallelism")
        self._ids = itertools.count()
        self._ledger = accumulators._Ledger()
        self._checkpoint_folder: str | None = None
        self._awaiting_checkpoint: weakref.WeakSet[Any] = weakref.WeakSet()
        self._make_folders(settings.get("spark.local.dir"))
        seed = os.urandom(16).hex()
        self._cluster = cluster.join(self, seed) if self.master == _master.RAY else None
        environment = launch.environment(self._added.root, self.environment, seed)
        self._core = _core.Session(
            self._own_threads, attempts, launch.command(), environment, self._listen
        )
        self._cleanup.callback(self._core.stop)
        if self._cluster is not None:
            self._core.attach(self._cluster)
        self._progress: Callable[[Any], None] | None = ProgressBar(self._core.get)
        self._properties = LocalProperties(self._core)
        for key, value in settings.items():
            self._core.set(key, value)
        self.setLogLevel(settings.get("spark.log.level", "WARN"))
        for path in [*python_files, *_listed(settings, "spark.submit.pyFiles")]:
            self.addPyFile(path)
        for path in _listed(settings, "spark.files"):
            self.addFile(path)
        for path in _listed(settings, "spark.archives"):
            self.addArchive(path)
        atexit.register(self.stop)
        self._cleanup.callback(atexit.unregister, self.stop)

    @property
    def _threads(self) -> int:
        """How many tasks can run at once."""
        return self._own_threads if self._cluster is None else self._cluster.cores()

    def _task_memory(self) -> int:
        """The bytes of the memory budget that fall to one task."""
        if self._cluster is None:
            return self._core.memory_budget() // self._own_threads
        return self._cluster.capacity()[1]

    def _make_folders(self, parents: str | None) -> None:
        scratch = ScratchFolder("context", parents)
        self._cleanup.callback(scratch.remove)
        self._folder = scratch.path
        self._added = _AddedFiles(os.path.join(self._folder, "files"))
        SparkFiles._root = self._added.root
        self._cleanup.callback(setattr, SparkFiles, "_root", None)
        self._import_from(self._added.root)

    def _import_from(self, place: str) -> None:
        if place not in sys.path:
            sys.path.insert(1, place)
            self._cleanup.callback(_stop_importing_from, place)

    def _listen(self, kind: str, content: Any) -> None:
        if kind == "print":
            print(content, end="", file=sys.stderr, flush=True)
        elif kind == "update":
            self._ledger.apply(content)
        elif self._progress is not None:
            self._progress(content)

    def _function(
        self, name: str, task: Any, result_json: str, deterministic: bool = True, note: str = ""
    ) -> _core.PythonFunction:
        """Pickles `task` for workers, which call it as `task(partition, inputs)`.

        `inputs(k)` iterates over the tables of input k, and the task yields tables.
        """
        path = launch.import_path()
        with _collect_pickled() as owners:
            if self._cluster is not None:
                path, imports = self._cluster.supplies.import_path(path)
                owners.append(imports)
            payload = launch.payload(task, path)
        return _core.PythonFunction(name, payload, result_json, deterministic, note, owners)

    def _require_running(self) -> None:
        if self._stopped:
            raise PySparkRuntimeError("This SparkContext has been stopped. Start a new one.")

    def _new_path(self, purpose: str) -> str:
        """An unused name in the context's private folder."""
        self._require_running()
        return os.path.join(self._folder, f"{purpose}-{os.urandom(8).hex()}")

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> SparkContext:
        """The active context, or else a new one with `conf`."""
        with SparkContext._lock:
            return SparkContext._active_spark_context or SparkContext(conf=conf)

    def stop(self) -> None:
        """Ends the workers, and frees caches and temporary files."""
        with SparkContext._lock:
            self._stopped = True
            if SparkContext._active_spark_context is self:
                SparkContext._active_spark_context = None
            if os.getpid() == self._pid:  # a forked child must leave its parent's files alone
                self._cleanup.close()

    def __enter__(self) -> SparkContext:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce__(self) -> NoReturn:
        raise _driver_only()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise missing_attribute("SparkContext", name)

    # Settings

    @property
    def version(self) -> str:
        """The release of Spark whose answers firesteel gives."""
        return version.__version__

    @property
    def applicationId(self) -> str:
        """A name for this run, made of its start time."""
        return f"local-{self._started_ms}"

    @property
    def startTime(self) -> int:
        """When the context started, in milliseconds since 1970."""
        return self._started_ms

    @property
    def uiWebUrl(self) -> None:
        """`None`, because there is no web interface."""
        return None

    @property
    def resources(self) -> dict[str, Any]:
        """Empty, because no accelerators are scheduled."""
        return {}

    @property
    def defaultParallelism(self) -> int:
        """`spark.default.parallelism`, or else the number of threads or of the cluster's cores."""
        return self._parallelism or self._threads

    @property
    def defaultMinPartitions(self) -> int:
        """The least number of partitions into which files are split by default."""
        return min(self.defaultParallelism, 2)

    def sparkUser(self) -> str:
        """`SPARK_USER`, or else the login name."""
        import getpass

        try:
            return os.environ.get("SPARK_USER") or getpass.getuser()
        except (KeyError, OSError):  # a container may run under an id that has no name
            return str(os.getuid())

    def getConf(self) -> SparkConf:
        """A copy of the settings with which the context started."""
        return SparkConf(loadDefaults=False).setAll(self._conf.getAll())

    def setLogLevel(self, logLevel: str) -> None:
        """Sets `spark.log.level` to ALL, TRACE, DEBUG, INFO, WARN, ERROR, FATAL or OFF."""
        level = str(logLevel).upper()
        if level not in _LOG_LEVELS:
            raise ValueError(f"{logLevel!r} is no log level. Use one of {', '.join(_LOG_LEVELS)}.")
        self._core.set("spark.log.level", level)

    @classmethod
    def setSystemProperty(cls, key: str, value: str) -> None:
        """Sets a property of the process. One named `spark.*` is a default for later contexts."""
        system_properties[key] = str(value)

    @classmethod
    def getSystemProperty(cls, key: str) -> str | None:
        """What `setSystemProperty` or the command line set."""
        return system_properties.get(key)

    # Making and running RDDs

    def parallelize(self, c: Iterable[T], numSlices: int | None = None) -> RDD[T]:
        """A copy of a collection, cut into `numSlices` partitions."""
        slices = self.defaultParallelism if numSlices is None else int(numSlices)
        return _sources().parallelize(self, c, slices)

    def range(
        self, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None
    ) -> RDD[int]:
        """The integers of Python's `range`."""
        numbers = range(0, start, step) if end is None else range(start, end, step)
        return self.parallelize(numbers, numSlices)

    def emptyRDD(self) -> RDD[Any]:
        """An RDD of no partitions."""
        return _sources().empty(self)

    def textFile(
        self, name: str, minPartitions: int | None = None, use_unicode: bool = True
    ) -> RDD[str]:
        """The lines of files, folders or globs, with commas between. Bytes if not `use_unicode`."""
        return _sources().lines(self, name, minPartitions or self.defaultMinPartitions, use_unicode)

    def wholeTextFiles(
        self, path: str, minPartitions: int | None = None, use_unicode: bool = True
    ) -> RDD[tuple[str, str]]:
        """A pair (address, text) for each file."""
        least = minPartitions or self.defaultMinPartitions
        return _sources().whole_texts(self, path, least, use_unicode)

    def binaryFiles(self, path: str, minPartitions: int | None = None) -> RDD[tuple[str, bytes]]:
        """A pair (address, bytes) for each file."""
        return _sources().whole_binaries(self, path, minPartitions or self.defaultMinPartitions)

    def binaryRecords(self, path: str, recordLength: int) -> RDD[bytes]:
        """The content of files, cut into records of one length."""
        return _sources().records(self, path, recordLength)

    def pickleFile(self, name: str, minPartitions: int | None = None) -> RDD[Any]:
        """What `saveAsPickleFile` wrote. Unpickling runs code, so read only files you trust."""
        return _sources().pickles(self, name, minPartitions or self.defaultMinPartitions)

    def union(self, rdds: Sequence[RDD[T]]) -> RDD[T]:
        """The elements of all the RDDs."""
        if not rdds:
            raise ValueError("union needs at least one RDD.")
        return rdds[0]._union(rdds[1:])

    def runJob(
        self,
        rdd: RDD[T],
        partitionFunc: Callable[[Iterable[T]], Iterable[U]],
        partitions: Sequence[int] | None = None,
        allowLocal: bool = False,
    ) -> list[U]:
        """All that `partitionFunc` yields for these partitions, or for every one."""
        return rdd.mapPartitions(partitionFunc)._collect(partitions)

    def setCheckpointDir(self, dirName: str) -> None:
        """Makes a folder under `dirName`, to which `RDD.checkpoint` writes."""
        folder = os.path.join(local_path(dirName), os.urandom(16).hex())
        os.makedirs(folder)
        self._checkpoint_folder = folder

    def getCheckpointDir(self) -> str | None:
        """The address of the folder that `setCheckpointDir` made."""
        return self._checkpoint_folder and f"file:{self._checkpoint_folder}"

    # Sharing values and files

    def broadcast(self, value: T) -> Broadcast[T]:
        """Shares a copy of `value` with tasks. Each worker loads it once."""
        return Broadcast._create(value, self._new_path("broadcast"))

    def accumulator(
        self, value: T, accum_param: AccumulatorParam[T] | None = None
    ) -> Accumulator[T]:
        """A total that starts at `value`. Anything but a number needs an `accum_param`."""
        defaults: dict[type, AccumulatorParam[Any]] = {
            int: accumulators.INT_ACCUMULATOR_PARAM,
            float: accumulators.FLOAT_ACCUMULATOR_PARAM,
            complex: accumulators.COMPLEX_ACCUMULATOR_PARAM,
        }
        if accum_param is None:
            accum_param = next((p for kind, p in defaults.items() if isinstance(value, kind)), None)
        if accum_param is None:
            raise TypeError(f"An accumulator of {type(value).__name__} needs an AccumulatorParam.")
        return Accumulator(value, accum_param)

    def addFile(self, path: str, recursive: bool = False) -> None:
        """Copies a file, or with `recursive` a folder, to where `SparkFiles.get` finds it."""
        self._require_running()
        self._added.add_file(path, recursive)

    def addPyFile(self, path: str) -> None:
        """Lets the driver and later tasks import from a .py or .zip file."""
        self._require_running()
        copy = self._added.add_file(path, recursive=True)
        if copy.lower().endswith(self.PACKAGE_EXTENSIONS):
            self._import_from(copy)
        importlib.invalidate_caches()

    def addArchive(self, path: str) -> None:
        """Unpacks a zip or tar archive to where `SparkFiles.get` finds it."""
        self._require_running()
        self._added.add_archive(path)

    @property
    def listFiles(self) -> list[str]:
        """The addresses of the files that were added."""
        return [f"file:{path}" for path in self._added.files.values()]

    @property
    def listArchives(self) -> list[str]:
        """The addresses of the archives that were added."""
        return [f"file:{path}" for path in self._added.archives.values()]

    # Labelling and cancelling jobs

    def setLocalProperty(self, key: str, value: str | None) -> None:
        """Sets or removes a property of this thread, which the tasks of its jobs can read."""
        self._properties.set(key, value)

    def getLocalProperty(self, key: str) -> str | None:
        """What `setLocalProperty` set on this thread."""
        return self._properties.current().get(key)

    def setJobDescription(self, value: str | None) -> None:
        """Describes the jobs of this thread."""
        self.setLocalProperty("spark.job.description", value)

    def setInterruptOnCancel(self, interruptOnCancel: bool) -> None:
        """Records the wish as a local property. Cancelling always stops running tasks."""
        self.setLocalProperty("spark.job.interruptOnCancel", str(interruptOnCancel).lower())

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        """Puts the jobs of this thread in a group, for `cancelJobGroup`."""
        self.setLocalProperty(GROUP, groupId)
        self.setJobDescription(description)
        self.setInterruptOnCancel(interruptOnCancel)

    def addJobTag(self, tag: str) -> None:
        """Tags the jobs of this thread, for `cancelJobsWithTag`."""
        self._set_tags(self.getJobTags() | {_checked_tag(tag)})

    def removeJobTag(self, tag: str) -> None:
        """Takes a tag off the later jobs of this thread."""
        self._set_tags(self.getJobTags() - {_checked_tag(tag)})

    def getJobTags(self) -> set[str]:
        """The tags of this thread."""
        return tags_of(self._properties.current())

    def clearJobTags(self) -> None:
        """Takes every tag off the later jobs of this thread."""
        self._set_tags(set())

    def _set_tags(self, tags: set[str]) -> None:
        self.setLocalProperty(TAGS, ",".join(sorted(tags)) or None)

    def cancelJobGroup(self, groupId: str) -> None:
        """Cancels the running jobs of a group."""
        self._properties.cancel_where(lambda properties: properties.get(GROUP) == groupId)

    def cancelJobsWithTag(self, tag: str) -> None:
        """Cancels the running jobs that have a tag."""
        _checked_tag(tag)
        self._properties.cancel_where(lambda properties: tag in tags_of(properties))

    def cancelAllJobs(self) -> None:
        """Cancels every running job."""
        self._core.cancel()


def _sources() -> ModuleType:
    """Loaded late, so that a program of DataFrames alone does not pay for RDDs."""
    return importlib.import_module("firesteel.rdd.sources")


def _stop_importing_from(place: str) -> None:
    sys.path[:] = [entry for entry in sys.path if entry != place]


def _driver_only() -> PySparkRuntimeError:
    return PySparkRuntimeError(
        "A SparkContext or SparkSession works on the driver only, so a function that runs in tasks "
        "cannot use one. Pass the task plain values, or a broadcast.",
        errorClass="CONTEXT_ONLY_VALID_ON_DRIVER",
    )


def _listed(settings: dict[str, str], key: str) -> list[str]:
    return [path for path in settings.get(key, "").split(",") if path]


def _checked_tag(tag: str) -> str:
    if not isinstance(tag, str) or not tag or "," in tag:
        raise ValueError(f"A job tag must be text that is not empty and has no comma, not {tag!r}.")
    return tag
