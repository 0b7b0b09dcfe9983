"""Shared tables, without a session: list them, open them as Arrow, look up keys and run SQL.

Each function takes `dir`, the store's folder. Without it, the store is the one that
`spark.firesteel.tables.dir` names in this program's session, if it has one; else the one that the
variable `FIRESTEEL_TABLES_DIR` names; else the user's own, in shared memory.
"""

from __future__ import annotations

import builtins
import os
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from firesteel._store import Store as _Store
from firesteel._store import chosen_by_program as _chosen_by_program
from firesteel.tables.reading import SharedTable
from firesteel.tables.recent import recent as _recent

if TYPE_CHECKING:
    from firesteel.sql import DataFrame, Row
    from firesteel.sql.types import StructType

__all__ = ["SharedTable", "drop", "exists", "get", "list", "lock", "open", "schema", "sql"]

_Folder = str | os.PathLike[str] | None


def list(*, dir: _Folder = None) -> builtins.list[str]:
    """The tables' names, sorted."""
    return _store(dir).names()


def exists(name: str, *, dir: _Folder = None) -> bool:
    """Whether there is a table of this name."""
    return _store(dir).place(name).exists()


def open(name: str, *, dir: _Folder = None) -> SharedTable:
    """The table as it is now: an Arrow stream for Polars, DuckDB, pandas or pyarrow."""
    return SharedTable(_store(dir).place(name))


def schema(name: str, *, dir: _Folder = None) -> StructType:
    """The columns' names and types."""
    return open(name, dir=dir).schema


def get(name: str, key: Any, *more: Any, dir: _Folder = None) -> Row | None:
    """The row that has this key now, or `None`.

    Give a key of several columns as so many arguments, as a tuple, or as a dict by name.
    """
    return _recent.newest(_store(dir), name).get(key, *more)


def sql(
    query: str, args: dict[str, Any] | builtins.list[Any] | None = None, *, dir: _Folder = None
) -> DataFrame:
    """Runs a command or plans a query, in which `shared.` may be left out before a table's name.

    `args` fills `:name` or `?` with values. The DataFrame is an Arrow stream too. It belongs to no
    SparkContext, so it can't run Python functions.
    """
    from firesteel.tables.engine import TablesSession

    return TablesSession(_store(dir)).sql(query, args)


def drop(name: str, *, if_exists: bool = False, dir: _Folder = None) -> bool:
    """Drops a table, and says whether there was one. Those who have it open keep their snapshot."""
    existed = _store(dir).place(name).drop(if_exists)
    _recent.release_unused()
    return existed


def lock(name: str, *, dir: _Folder = None) -> AbstractContextManager[None]:
    """Within `with`, only this thread can write the table, so what it reads there stays true."""
    return _store(dir).place(name).locked()


def _store(chosen: _Folder) -> _Store:
    return _Store(_chosen_by_program() if chosen is None else chosen)
