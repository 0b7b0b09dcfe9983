"""The session behind `firesteel.tables.sql`. It has no SparkContext, and never becomes active."""

import functools
from typing import Any, NoReturn

from firesteel import _core, _master
from firesteel._missing import unsupported
from firesteel._paths import local_path
from firesteel._store import DATABASE, SETTING, Store
from firesteel.sql import DataFrame, SparkSession
from firesteel.sql.catalog.metastore import Metastore
from firesteel.worker import launch


@functools.cache
def _engine() -> _core.Session:
    """Threads for all such sessions. It runs no Python functions, so it starts no workers."""
    threads, attempts = _master.threads_and_attempts("local[*]")
    return _core.Session(threads, attempts, launch.command(), {}, lambda kind, content: None)


def _refuse_python() -> NoReturn:
    raise unsupported(
        "RDDs or Python functions on a result of firesteel.tables.sql",
        "Run the query with spark.sql in a SparkSession.",
    )


class _NoContext:
    def __getattr__(self, name: str) -> NoReturn:
        _refuse_python()


class _Result(DataFrame):
    def _derive(self, frame: _core.Frame) -> DataFrame:
        if frame.runs_python():
            _refuse_python()
        return _Result(frame, self.sparkSession)


class TablesSession(SparkSession):
    """A session whose only database is `shared`."""

    def __init__(self, store: Store) -> None:
        core = _engine().fork()
        core.set(SETTING, None if store.is_default else store.path)
        metastore = Metastore(local_path("spark-warehouse"), durable=False)
        self._attach(_NoContext(), core, metastore)  # type: ignore[arg-type]
        self.conf._use_machine_zone()
        self._resolver.use(DATABASE)
        # Nothing would remember a table of files, so none must be made.
        metastore.remove_database("default")

    def sql(self, sqlQuery: str, args: Any = None, **kwargs: Any) -> DataFrame:
        return _Result(super().sql(sqlQuery, args, **kwargs)._frame, self)

    def stop(self) -> None:
        """There is nothing to stop."""
