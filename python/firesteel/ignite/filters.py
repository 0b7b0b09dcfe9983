"""Spark's filters as Ignite conditions.

The core applies each filter again, so a condition may keep too many rows, but never too few.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from firesteel.ignite import dates
from firesteel.ignite.columns import encoder
from firesteel.ignite.values import encode_text
from firesteel.sql import types as T

_LONGEST_LIST = 100
_DAY = 86_400_000_000
# H2's calendar lacks the ten days before this one.
_FIRST_GREGORIAN_DAY = dates.from_text("1582-10-15")
_FIRST_SURROGATE = "\ud800"
_NEAR_ZERO = 1e-30


class Condition(NamedTuple):
    sql: str
    parameters: list[bytes]


def conditions(name: str, type: T.DataType, operator: str, given: Sequence[Any]) -> list[Condition]:
    """What must hold of the column with this quoted name; perhaps nothing."""
    if operator in ("isnull", "isnotnull"):
        return [Condition(f"{name} IS {'NULL' if operator == 'isnull' else 'NOT NULL'}", [])]
    values = [value for value in given if value is not None]
    if not values:
        return []
    is_equality = operator in ("=", "in")
    inexact = T.FloatType | T.DoubleType | T.DateType | T.TimestampType
    if is_equality and len(values) <= _LONGEST_LIST and not isinstance(type, inexact):
        test = "= ?" if len(values) == 1 else f"IN ({', '.join('?' * len(values))})"
        return [Condition(f"{name} {test}", list(map(encoder(type), values)))]
    if not all(_sorts_alike(value) for value in values):
        return []
    bounds = [(">=", min(values)), ("<=", max(values))] if is_equality else [(operator, values[0])]
    found = (_bound(name, type, *bound, not is_equality) for bound in bounds)
    return [condition for condition in found if condition is not None]


def _sorts_alike(value: Any) -> bool:
    """Whether both sides agree on what lies below and above this value."""
    if isinstance(value, str):  # Java orders text by UTF-16 units, and Spark by code points
        return max(value, default="") < _FIRST_SURROGATE
    if isinstance(value, float):
        return math.isfinite(value)
    return not isinstance(value, bool | bytes)


def _bound(name: str, type: T.DataType, operator: str, value: Any, alone: bool) -> Condition | None:
    outward = -1 if operator[0] == ">" else 1
    if isinstance(type, T.DateType | T.TimestampType):
        # Ignite compares these by the clock of its JVM's zone, which jumps, but by under a day.
        day = 1 if isinstance(type, T.DateType) else _DAY
        value += outward * day
        if not _FIRST_GREGORIAN_DAY < value // day < dates.LAST_DAY:
            return None
        if isinstance(type, T.DateType):
            text = encode_text(dates.as_text(value))
            return Condition(f"{name} {operator[0]}= CAST(? AS DATE)", [text])
    sql = f"{name} {operator} ?"
    if isinstance(value, float):
        value = value or outward * _NEAR_ZERO  # Java may put -0.0 below 0.0
        if alone and outward < 0:  # for Spark, NaN is the greatest number
            sql = f"({sql} OR CAST({name} AS VARCHAR) = 'NaN')"
    return Condition(sql, [encoder(type)(value)])
