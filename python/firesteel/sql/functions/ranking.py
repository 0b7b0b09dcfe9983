"""Functions that need a window: use each with `Column.over`."""

from __future__ import annotations

from typing import Any

from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions._arguments import call_given
from firesteel.sql.functions.basic import lit


def row_number() -> Column:
    """The row's place in its partition, from 1."""
    return call("row_number")


def rank() -> Column:
    """The row's place, shared by ties, with gaps after them."""
    return call("rank")


def dense_rank() -> Column:
    """The row's place, shared by ties, with no gaps."""
    return call("dense_rank")


def percent_rank() -> Column:
    """The rank, scaled to run from 0 to 1."""
    return call("percent_rank")


def cume_dist() -> Column:
    """The share of the partition's rows that don't sort after this one."""
    return call("cume_dist")


def ntile(n: int) -> Column:
    """Which of `n` even groups the row falls in, from 1."""
    return call("ntile", lit(int(n)))


def lag(col: ColumnOrName, offset: int = 1, default: Any = None) -> Column:
    """The value `offset` rows back, or `default` if there is no such row."""
    return call("lag", col, lit(offset), lit(default))


def lead(col: ColumnOrName, offset: int = 1, default: Any = None) -> Column:
    """The value `offset` rows ahead, or `default` if there is no such row."""
    return call("lead", col, lit(offset), lit(default))


def nth_value(col: ColumnOrName, offset: int, ignoreNulls: bool | None = False) -> Column:
    """The value in row `offset` of the frame, counting from 1."""
    return call("nth_value", col, lit(offset), lit(bool(ignoreNulls)))


def counter_diff(value: ColumnOrName, startTime: ColumnOrName | None = None) -> Column:
    """How much a counter rose since the row before; null where it was reset."""
    return call_given("counter_diff", value, startTime)
