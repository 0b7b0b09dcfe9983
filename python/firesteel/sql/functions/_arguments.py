"""Turns the arguments of Python functions into those of SQL functions."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from firesteel.errors import PySparkValueError
from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions.basic import lit


def call_given(name: str, *columns: ColumnOrName | None, distinct: bool = False) -> Column:
    """As `call`, without the trailing arguments that are `None`. The first is always needed."""
    given: list[Any] = list(columns)
    while len(given) > 1 and given[-1] is None:
        given.pop()
    return call(name, *given, distinct=distinct)


def optional_lit(value: Any) -> Column | None:
    """As `lit`, but `None` stays, to mean that the argument was left out."""
    return None if value is None else lit(value)


def operand(value: Any) -> ColumnOrName:
    """A string names a column; any other value is a constant."""
    return value if isinstance(value, str) else lit(value)


def or_default(column: ColumnOrName | None, default: Any) -> ColumnOrName:
    """The column, or the constant `default` if it was left out."""
    return lit(default) if column is None else column


def seed_or_random(seed: Column | int | None) -> Column:
    """A missing seed is drawn now, so that a column repeats its draws in every action."""
    return lit(int.from_bytes(os.urandom(8), signed=True) if seed is None else seed)


def listed(columns: Sequence[Any]) -> Sequence[ColumnOrName]:
    """The columns of `f(a, b)` and of `f([a, b])` alike."""
    if len(columns) == 1 and isinstance(columns[0], list | tuple | set):
        return list(columns[0])
    return columns


def at_least_two(name: str, columns: Sequence[ColumnOrName]) -> Sequence[ColumnOrName]:
    """The columns, if there are enough of them to choose from."""
    if len(columns) < 2:
        raise PySparkValueError(
            f"{name} needs at least two columns, but got {len(columns)}.",
            "WRONG_NUM_COLUMNS",
            {"func_name": name, "num_cols": "2"},
        )
    return columns
