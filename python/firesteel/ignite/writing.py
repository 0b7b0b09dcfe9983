"""Writes a table. Ignite can neither rename a table nor write one in a single transaction, so all
that can fail is tried before the first change."""

import contextlib
import dataclasses
import uuid
from collections.abc import Callable, Iterator, Sequence

from firesteel._core import Table
from firesteel.errors import AnalysisException, PySparkException, PythonException, SparkException
from firesteel.ignite import catalog, checks
from firesteel.ignite.catalog import IgniteTable
from firesteel.ignite.columns import Column
from firesteel.ignite.connection import Node, Refused, connect
from firesteel.ignite.dates import encode_dates
from firesteel.ignite.entries import CLASHES, Half, Inputs, Sender
from firesteel.ignite.options import Options
from firesteel.ignite.values import encode_text
from firesteel.sql import DataFrame

_LEFT_BEHIND = {
    "append": "The table keeps its rows, and may have some of the new ones. Append again with the "
    "option `streamerAllowOverwrite` to finish.",
    "overwrite": "The old table is gone, and the new one may have only some rows. Write it again.",
    "dropped": "The unfinished table was dropped.",
    "kept": "The new table may have only some rows. Write it again in the mode overwrite.",
}


def write_table(df: DataFrame, mode: str, options: Options) -> None:
    with connect(options.access) as node:
        existing = catalog.find(node, options)
    if existing is not None and _leaves_alone(existing, mode):
        return
    if existing is not None and mode == "append":
        _check_keys(existing, options)
        columns = existing.columns
    else:
        if existing is not None and not options.keys:
            options = dataclasses.replace(options, keys=tuple(existing.keys))
        columns = catalog.plan_columns(df.schema, options.keys)
    name = f"{options.schema}.{options.table}"
    rows = checks.fit(df, columns, name, unique=options.allow_overwrite is None)

    with connect(options.access) as node:
        dates = encode_dates(node, rows.days)
        if existing is not None and mode == "overwrite":
            _rehearse(node, options, columns, existing)
            catalog.drop(node, options)
            with _explained(options, mode):
                catalog.create(node, options, columns)
        elif existing is None and not _create(node, options, columns):
            return write_table(df, mode, options)  # another writer was first
    with _explained(options, mode):
        _send(df, mode, options, columns, rows, dates, is_new=existing is None)


def _leaves_alone(existing: IgniteTable, mode: str) -> bool:
    if mode == "error":
        raise AnalysisException(
            f"The Ignite table {existing.name} exists. Use the mode append, overwrite or ignore.",
            "TABLE_OR_VIEW_ALREADY_EXISTS",
        )
    return mode == "ignore"


def _check_keys(table: IgniteTable, options: Options) -> None:
    if not table.keys:
        raise AnalysisException(
            f"The key of the Ignite table {table.name} is none of its columns, so rows can't be "
            "added to it."
        )
    if options.keys and {catalog.match(key, table.keys) for key in options.keys} != {*table.keys}:
        raise AnalysisException(
            f"The key of the Ignite table {table.name} is {table.keys}, but the option "
            f"`primaryKeyFields` names {list(options.keys)}."
        )


def _create(node: Node, options: Options, columns: Sequence[Column]) -> bool:
    try:
        catalog.create(node, options, columns)
    except Refused as refusal:
        if catalog.find(node, options, expected="already" in str(refusal)) is None:
            raise
        return False
    return True


def _rehearse(node: Node, options: Options, columns: Sequence[Column], old: IgniteTable) -> None:
    """Makes the new table under another name first, so that a refusal costs no data."""
    parameters = dict(options.parameters)
    cache = parameters.pop("cache_name", f"SQL_{options.schema}_{options.table}")
    taken = node.sql("SELECT 1 FROM SYS.CACHES WHERE CACHE_NAME = ?", [encode_text(cache)])
    if taken and cache != old.cache_name:
        raise AnalysisException(
            f"Ignite has a cache {cache} already. Give another cache_name in the option "
            "`createTableParameters`."
        )
    name = f"FIRESTEEL_TRIAL_{uuid.uuid4().hex.upper()}"
    trial = dataclasses.replace(options, table=name, parameters=tuple(parameters.items()))
    catalog.create(node, trial, columns)
    try:
        # A type that the user names may be registered already, with fields of other types.
        for parameter in parameters.keys() & {"key_type", "value_type"}:
            Half(node, catalog.get(node, trial), is_key=parameter == "key_type")
    finally:
        catalog.drop(node, trial)


def _send(
    df: DataFrame,
    mode: str,
    options: Options,
    columns: Sequence[Column],
    rows: checks.Rows,
    dates: dict[int, bytes],
    is_new: bool,
) -> None:
    with connect(options.access) as node:
        table = catalog.get(node, options)
        if [(c.name, c.java) for c in table.columns] != [(c.name, c.java) for c in columns]:
            raise SparkException("Another program has changed the table's columns.")
        sender = Sender(node, options, table, rows.types, dates)
    frame = rows.frame

    def run(task: Callable[[int, Inputs], Iterator[Table]]) -> list[str]:
        function = df.sparkSession.sparkContext._function(f"ignite {table.name}", task, CLASHES)
        return frame.map_partitions(function).collect().column(0)

    if options.allow_overwrite is False:
        run(sender.put_absent)
    elif options.allow_overwrite or mode != "append":
        run(sender.put)
    else:
        keys = [n for n, column in zip(frame.names, columns, strict=True) if column.is_key]
        fitted = df._derive(frame)
        frame = fitted.select("*", checks.key_text(fitted, keys))._frame
        for key in [] if is_new else run(sender.find_clash):
            raise checks.duplicate_key(key, f"is in the Ignite table {table.name} already")
        for key in run(sender.insert):
            raise SparkException(f"Another writer has added the key ({key}) meanwhile.")


@contextlib.contextmanager
def _explained(options: Options, mode: str) -> Iterator[None]:
    """Says what a failure leaves behind, and drops a table that would pass for finished."""
    try:
        yield
    except BaseException as error:
        outcome = mode
        if mode in ("error", "ignore"):
            outcome = "kept"
            with contextlib.suppress(PySparkException), connect(options.access) as node:
                catalog.drop(node, options)
                outcome = "dropped"
        if not isinstance(error, SparkException | PythonException):
            raise
        cause = str(error).rpartition("Refused: ")[2].rpartition("SparkException: ")[2].rstrip(".")
        raise SparkException(
            f"Writing the Ignite table {options.schema}.{options.table} failed. {cause}. "
            f"{_LEFT_BEHIND[outcome]}"
        ) from None
