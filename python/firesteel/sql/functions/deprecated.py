"""Older spellings, which warn as they do in PySpark."""

from __future__ import annotations

import warnings

from firesteel.sql.column import Column, ColumnOrName
from firesteel.sql.functions import aggregates, numbers


def _warn(replacement: str) -> None:
    warnings.warn(f"This name is deprecated. Use {replacement}.", FutureWarning, stacklevel=3)


def approxCountDistinct(col: ColumnOrName, rsd: float | None = None) -> Column:
    """An older name for `approx_count_distinct`."""
    _warn("approx_count_distinct")
    return aggregates.approx_count_distinct(col, rsd)


def sumDistinct(col: ColumnOrName) -> Column:
    """An older name for `sum_distinct`."""
    _warn("sum_distinct")
    return aggregates.sum_distinct(col)


def bitwiseNOT(col: ColumnOrName) -> Column:
    """An older name for `bitwise_not`."""
    _warn("bitwise_not")
    return numbers.bitwise_not(col)


def shiftLeft(col: ColumnOrName, numBits: int) -> Column:
    """An older name for `shiftleft`."""
    _warn("shiftleft")
    return numbers.shiftleft(col, numBits)


def shiftRight(col: ColumnOrName, numBits: int) -> Column:
    """An older name for `shiftright`."""
    _warn("shiftright")
    return numbers.shiftright(col, numBits)


def shiftRightUnsigned(col: ColumnOrName, numBits: int) -> Column:
    """An older name for `shiftrightunsigned`."""
    _warn("shiftrightunsigned")
    return numbers.shiftrightunsigned(col, numBits)


def toDegrees(col: ColumnOrName) -> Column:
    """An older name for `degrees`."""
    _warn("degrees")
    return numbers.degrees(col)


def toRadians(col: ColumnOrName) -> Column:
    """An older name for `radians`."""
    _warn("radians")
    return numbers.radians(col)
