"""`applyInPandas` and `applyInArrow`, for groups and for pairs of groups.

The engine shuffles rows by key and sorts each partition, so a worker only has to notice where the
key changes, and holds one group at a time. For a cogroup the two sides travel as one union, with
the side as a last sort key: the engine then also coerces and orders the keys of both alike.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from firesteel._core import Expr, Frame, Table
from firesteel.errors import IllegalArgumentException, PySparkValueError
from firesteel.sql import types as T
from firesteel.sql.conversion import literal
from firesteel.sql.pandas.batches import schema_of, select
from firesteel.sql.pandas.kinds import hints_of
from firesteel.sql.pandas.map_ops import BatchTask

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame
    from firesteel.sql.group import GroupedData

__all__ = ["PandasCogroupedOps"]

_ROWS_PER_WRITE = 4096  # Small results are gathered, as each write waits for the driver.


class PandasCogroupedOps:
    """Two sets of groups, paired by key. A side that lacks a key gives an empty table for it."""

    def __init__(self, gd1: GroupedData, gd2: GroupedData) -> None:
        if len(gd1._keys) != len(gd2._keys):
            raise IllegalArgumentException(
                f"A cogroup needs as many keys on each side, not {len(gd1._keys)} and "
                f"{len(gd2._keys)}."
            )
        self._sides = [gd1, gd2]

    def applyInPandas(self, func: Callable, schema: T.StructType | str) -> DataFrame:
        """Maps each pair of pandas DataFrames to one. A third parameter gets the key, first."""
        return map_groups(self._sides, func, schema, "pandas")

    def applyInArrow(self, func: Callable, schema: T.StructType | str) -> DataFrame:
        """As `applyInPandas`, with `pyarrow.Table`."""
        return map_groups(self._sides, func, schema, "arrow")


def map_groups(
    sides: Sequence[GroupedData], function: Callable, schema: T.StructType | str, library: str
) -> DataFrame:
    """Calls `function` on each key's rows from every side."""
    task = _GroupTask(sides, function, schema, library)
    frames = [_widened(sides, at) for at in range(len(sides))]
    rows = reduce(lambda left, right: left.combine(right, "union", True), frames)
    count = len(sides[0]._keys)
    keys, side = rows.columns()[:count], rows.columns()[count]
    shuffled = rows.repartition("hash", None, keys) if keys else rows.repartition("round_robin", 1)
    return task.over(shuffled.sort([*keys, side], True), sides[0]._source)


def _widened(sides: Sequence[GroupedData], own: int) -> Frame:
    """One side's keys, its number, and the columns of all sides, null but for its own."""
    items = [*sides[own]._keys, literal(own)]
    for at, side in enumerate(sides):
        source = side._source
        if at == own:
            items += source._frame.columns()
        else:
            items += [Expr.literal(None, field.dataType.json()) for field in source.schema.fields]
    return sides[own]._source._frame.select(items).rename([f"_{n}" for n in range(len(items))])


def _takes_key(function: Callable, sides: int) -> bool:
    parameters = inspect.signature(function).parameters.values()
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = sum(p.default is p.empty for p in positional)
    is_open = any(p.kind is p.VAR_POSITIONAL for p in parameters)
    if required > sides + 1 or (len(positional) < sides and not is_open):
        raise PySparkValueError(
            f"The function must take {sides} group{'s' * (sides > 1)}, after the key if it wants "
            f"that, but has {len(positional)} parameters.",
            "INVALID_PANDAS_UDF",
        )
    return len(positional) == sides + 1 or required == sides + 1


def _comparable(value: Any) -> Any:
    """A stored value in which NaN equals NaN, as it does among keys."""
    if isinstance(value, list | tuple):
        return [_comparable(item) for item in value]
    return "NaN" if value != value else value


class _Run(NamedTuple):
    """Neighbouring rows of one key and one side."""

    key: tuple[Any, ...]
    side: int
    key_row: Table
    rows: Table


class _GroupTask(BatchTask):
    def __init__(
        self,
        sides: Sequence[GroupedData],
        function: Callable,
        schema: T.StructType | str,
        library: str,
    ) -> None:
        super().__init__(sides[0]._source, function, schema, library)
        self._keys = len(sides[0]._keys)
        self._takes_key = _takes_key(function, len(sides))
        self._iterates = len(sides) == 1 and any(h.iterates for h in hints_of(function).values())
        self._layouts: list[tuple[range, T.StructType]] = []
        start = self._keys + 1
        for side in sides:
            own = side._source.schema
            self._layouts.append((range(start, start + len(own)), own))
            start += len(own)

    def __call__(self, partition: int, inputs: Callable[[int], Iterator[Table]]) -> Iterator[Table]:
        waiting: list[Table] = []
        rows = 0
        for _, runs in groupby(self._runs(inputs(0)), attrgetter("key")):
            for table in self._tables(self._apply(runs), allow_surplus=False):
                waiting.append(table)
                rows += len(table)
                if rows >= _ROWS_PER_WRITE:
                    yield Table.concat(waiting)
                    waiting, rows = [], 0
        if waiting:
            yield Table.concat(waiting)

    def _runs(self, tables: Iterable[Table]) -> Iterator[_Run]:
        for table in tables:
            fields = schema_of(table.schema).fields
            keys = select(table, range(self._keys + 1), T.StructType(fields[: self._keys + 1]))
            sides = [select(table, *layout) for layout in self._layouts]
            columns = [
                map(_comparable, table.column(at))
                if T.contains_type(fields[at].dataType, (T.FloatType, T.DoubleType))
                else table.column(at)
                for at in range(self._keys + 1)
            ]
            start = 0
            for label, members in groupby(zip(*columns, strict=True)):
                side, length = label[-1], len(list(members))
                yield _Run(label[:-1], side, keys.slice(start, 1), sides[side].slice(start, length))
                start += length

    def _apply(self, runs: Iterator[_Run]) -> Any:
        first = next(runs)
        key = [self._batches.key(first.key_row)[: self._keys]] if self._takes_key else []
        runs = chain([first], runs)
        if self._iterates:
            return self._function(*key, self._pieces(run.rows for run in runs))
        held: list[list[Table]] = [[] for _ in self._layouts]
        for run in runs:
            held[run.side].append(run.rows)
        groups = [
            self._batches.whole(Table.concat(tables) if tables else _empty(schema))
            for tables, (_, schema) in zip(held, self._layouts, strict=True)
        ]
        return [self._function(*key, *groups)]


def _empty(schema: T.StructType) -> Table:
    return Table.from_columns([[] for _ in schema.fields], schema.json())
