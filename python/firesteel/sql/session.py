"""The entry point to DataFrames and SQL."""

import functools
import threading
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

from firesteel import _core
from firesteel._missing import NamesWhatIsMissing, unsupported
from firesteel._paths import local_path
from firesteel.conf import SparkConf
from firesteel.context import SparkContext
from firesteel.errors import PySparkRuntimeError, PySparkTypeError
from firesteel.sql import commands
from firesteel.sql.arguments import expect
from firesteel.sql.catalog import Catalog
from firesteel.sql.catalog.metastore import Metastore
from firesteel.sql.catalog.names import split_name
from firesteel.sql.catalog.resolver import Query, Resolver
from firesteel.sql.column import to_value
from firesteel.sql.conf import TIME_ZONE, RuntimeConfig
from firesteel.sql.creation import create_frame
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.formatting import QueryFormatter
from firesteel.sql.readwriter import DataFrameReader
from firesteel.sql.tvf import TableValuedFunction
from firesteel.sql.types import DataType, StructType
from firesteel.sql.udf import UDFRegistration
from firesteel.sql.utils import ShownAsImported, to_str

_WAREHOUSE = "spark.sql.warehouse.dir"
_IMPLEMENTATION = "spark.sql.catalogImplementation"


class _NewBuilder:
    """`SparkSession.builder` is a fresh builder at each use."""

    def __get__(self, instance: object, owner: "type[SparkSession]") -> "SparkSession.Builder":
        return owner.Builder()


class SparkSession(NamesWhatIsMissing):
    """Makes DataFrames and runs SQL. Get one with `SparkSession.builder.getOrCreate()`."""

    class Builder(ShownAsImported):
        """Gathers the settings of a session."""

        _lock = threading.RLock()

        def __init__(self) -> None:
            self._options: dict[str, str | None] = {}

        def config(
            self,
            key: str | None = None,
            value: Any = None,
            conf: SparkConf | None = None,
            *,
            map: Mapping[str, Any] | None = None,
        ) -> Self:
            """Adds one setting, or all those of a `SparkConf` or a dict."""
            if conf is not None:
                self._options.update(conf.getAll())
            elif map is not None:
                self._options.update({name: to_str(item) for name, item in map.items()})
            elif isinstance(key, str):
                self._options[key] = to_str(value)
            else:
                raise PySparkTypeError(
                    "config takes a key and a value, or conf=..., or map=....", "NOT_EXPECTED_TYPE"
                )
            return self

        def master(self, master: str) -> Self:
            """Says how many threads to use: `local`, `local[4]` or `local[*]`."""
            return self.config("spark.master", master)

        def appName(self, name: str) -> Self:
            """Names the application."""
            return self.config("spark.app.name", name)

        def remote(self, url: str) -> Self:
            """Names a Spark Connect server, which `getOrCreate` refuses."""
            return self.config("spark.remote", url)

        def enableHiveSupport(self) -> Self:
            """Keeps the catalog in the warehouse folder, so that tables outlive the program."""
            return self.config(_IMPLEMENTATION, "hive")

        def getOrCreate(self) -> "SparkSession":
            """The running session, with these settings applied to it; or else a new one."""
            with self._lock:
                self._check_local()
                session = SparkSession._running()
                if session is None:
                    return self._start()
                session.conf._apply(self._options)
                return session

        def create(self) -> "SparkSession":
            """A new session with these settings, on the running context if there is one."""
            with self._lock:
                self._check_local()
                running = SparkSession._running()
                if running is None:
                    return self._start()
                session = running.newSession()
                session.conf._apply(self._options)
                return session

        def _check_local(self) -> None:
            if "spark.remote" in self._options:
                raise unsupported("Spark Connect", 'Use master("local[*]") in place of remote.')

        def _start(self) -> "SparkSession":
            options = {key: value for key, value in self._options.items() if value is not None}
            running = SparkContext._active_spark_context
            context = SparkContext.getOrCreate(SparkConf().setAll(list(options.items())))
            try:
                return SparkSession(context, options=options)
            except BaseException:
                # A context left behind would hand the refused setting to every later session.
                if context is not running:
                    context.stop()
                raise

    builder = _NewBuilder()

    _instantiatedSession: ClassVar["SparkSession | None"] = None
    _activeSession: ClassVar["SparkSession | None"] = None

    def __init__(
        self, sparkContext: SparkContext, *, options: Mapping[str, str] | None = None
    ) -> None:
        expect("sparkContext", sparkContext, SparkContext)
        running = self._running()
        if running is not None and running._sc is sparkContext:
            vars(self).update(vars(running))
            self.conf._apply(options or {})
            return
        core = sparkContext._core
        settings = {
            "spark.firesteel.user": sparkContext.sparkUser(),
            **dict(sparkContext.getConf().getAll()),
            **(options or {}),
        }
        warehouse = local_path(settings.get(_WAREHOUSE, "spark-warehouse"))
        settings[_WAREHOUSE] = f"file:{warehouse}"
        for key, value in settings.items():
            core.set(key, value)
        if TIME_ZONE not in settings:
            RuntimeConfig(core)._use_machine_zone()
        metastore = Metastore(warehouse, durable=settings.get(_IMPLEMENTATION) == "hive")
        self._attach(sparkContext, core, metastore)
        SparkSession._instantiatedSession = SparkSession._activeSession = self

    def _attach(self, context: SparkContext, core: _core.Session, metastore: Metastore) -> None:
        self._sc = context
        self._core = core
        self._conf = RuntimeConfig(core)
        self._resolver = Resolver(core, self._conf, metastore)
        self._functions: set[str] = set()
        self._first_settings = core.settings()

    @classmethod
    def _running(cls) -> "SparkSession | None":
        session = SparkSession._instantiatedSession
        alive = session is not None and session._sc is SparkContext._active_spark_context
        return session if alive else None

    @classmethod
    def getActiveSession(cls) -> "SparkSession | None":
        """The session in use, or `None`."""
        return cls._running() and SparkSession._activeSession

    @classmethod
    def active(cls) -> "SparkSession":
        """The session in use. It is an error if there is none."""
        session = cls.getActiveSession()
        if session is None:
            raise PySparkRuntimeError(
                "No session is running. Start one with SparkSession.builder.getOrCreate().",
                "NO_ACTIVE_OR_DEFAULT_SESSION",
            )
        return session

    def newSession(self) -> "SparkSession":
        """A session with its own settings and temporary views, and the same tables and workers."""
        core = self._core.fork()
        for key in core.settings().keys() | self._first_settings.keys():
            core.set(key, self._first_settings.get(key))
        for name in self._functions:
            core.register(name, None)
        session = object.__new__(type(self))
        session._attach(self._sc, core, self._resolver.metastore)
        return session

    @property
    def sparkContext(self) -> SparkContext:
        """The context, for RDDs, broadcasts and accumulators."""
        return self._sc

    @property
    def version(self) -> str:
        """The version of Spark whose API this is."""
        return self._sc.version

    @property
    def conf(self) -> RuntimeConfig:
        """The session's settings."""
        return self._conf

    @functools.cached_property
    def catalog(self) -> Catalog:
        """The session's databases, tables, views and functions."""
        return Catalog(self)

    @property
    def udf(self) -> UDFRegistration:
        """Registers Python functions for use in SQL."""
        return UDFRegistration(self)

    @property
    def read(self) -> DataFrameReader:
        """A new reader of files and tables."""
        return DataFrameReader(self)

    @property
    def tvf(self) -> TableValuedFunction:
        """The functions that give a table."""
        return TableValuedFunction(self)

    def range(
        self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None
    ) -> DataFrame:
        """One column, `id`, of the numbers that Python's `range` gives."""
        if end is None:
            start, end = 0, start
        count = self._sc.defaultParallelism if numPartitions is None else int(numPartitions)
        return DataFrame(self._core.range(int(start), int(end), int(step), count), self)

    def createDataFrame(
        self,
        data: Any,
        schema: DataType | str | Iterable[str] | None = None,
        samplingRatio: float | None = None,
        verifySchema: bool = True,
    ) -> DataFrame:
        """A DataFrame of rows, an RDD, a pandas frame, Arrow data or a NumPy array.

        `schema` gives the types, or only the names. Otherwise types are inferred: from every row
        of a list, and from the first row of an RDD or the `samplingRatio` share of them.
        """
        if self._sc is SparkContext._active_spark_context:
            SparkSession._activeSession = self
        return DataFrame(create_frame(self, data, schema, samplingRatio, verifySchema), self)

    def emptyDataFrame(self, schema: StructType | str) -> DataFrame:
        """A DataFrame with these columns and no rows."""
        return self.createDataFrame([], schema)

    def sql(
        self, sqlQuery: str, args: dict[str, Any] | list[Any] | None = None, **kwargs: Any
    ) -> DataFrame:
        """Runs a command at once, or plans a query.

        `args` fills `:name` or `?` with values or columns. Keywords fill `{name}` with a
        DataFrame, a plain column or a value.
        """
        expect("sqlQuery", sqlQuery, str)
        formatter = QueryFormatter(kwargs)
        text = formatter.vformat(sqlQuery, (), kwargs) if kwargs else sqlQuery
        named, positional = {}, []
        if isinstance(args, dict):
            named = {name: to_value(value) for name, value in args.items()}
        elif isinstance(args, list):
            positional = [to_value(value) for value in args]
        elif args is not None:
            raise PySparkTypeError(
                f"`args` must be a dict or a list, not {type(args).__name__}.", "INVALID_TYPE"
            )
        query = Query(text, named, positional, formatter.frames)
        return DataFrame(commands.run(self, query), self)

    def table(self, tableName: str) -> DataFrame:
        """The table or view of this name."""
        expect("tableName", tableName, str)
        return DataFrame(self._resolver.frame(split_name(tableName)), self)

    def stop(self) -> None:
        """Stops the context and its workers. A new session can start afterwards."""
        self._sc.stop()
        if self._running() is None:
            SparkSession._instantiatedSession = SparkSession._activeSession = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
