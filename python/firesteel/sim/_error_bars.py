"""What an estimator gives, and how that is printed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Context, Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from firesteel.sim._arguments import real
from firesteel.sim._intervals import Bounds
from firesteel.sql import types as T
from firesteel.sql.dataframe.html import as_html

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_SHOWN_GROUPS = 50


class TooFewRows(ValueError):
    """The rows are too few to give the statistic an error bar."""


class Interval(NamedTuple):
    """The ends of a confidence interval."""

    low: float
    high: float


def fraction(name: str, value: Any) -> float:
    """A number strictly between 0 and 1."""
    number = real(name, value)
    if not 0 < number < 1:
        raise ValueError(
            f"{name} must lie strictly between 0 and 1, as 0.95 does, but is {value!r}"
        )
    return number


@dataclass(frozen=True, repr=False)
class Estimate:
    """A statistic with its error bar. It prints to the second digit of its standard error.

    `value` is the statistic, `stderr` its standard error, `count` the rows behind it, and
    `method` says how they were drawn.
    """

    value: float
    stderr: float
    count: int
    method: str
    _bounds: Bounds = field(compare=False)

    @property
    def mean(self) -> float:
        """The same as `value`."""
        return self.value

    def interval(self, level: float = 0.95) -> Interval:
        """A range that holds the true value with the confidence `level`."""
        return Interval(*self._bounds.at(fraction("level", level)))

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        if spec.endswith(tuple("eEfFgGn%")) or "." in spec[1:] or spec.startswith((",", ".")):
            return f"{self.value:{spec}} ± {self.stderr:{spec}}"
        return format(str(self), spec)  # only a width and an alignment

    def __repr__(self) -> str:
        value, stderr, interval, count = self._cells()
        rows = f"{count} rows" + ("" if self.method == "plain" else f", {self.method}")
        low, high = self.interval()
        if low == high and not self.stderr:
            return f"{value} (no variation seen; {rows})"
        bar = f" ± {stderr}" if self.stderr else ""
        return f"{value}{bar} (95% interval {interval}; {rows})"

    def _cells(self) -> list[str]:
        """The value, the standard error, the 95% interval and the count, as text."""
        low, high = self.interval()
        error = self.stderr or (high - low) / 4
        value, stderr, start, end = (
            _digits(number, error) for number in (self.value, self.stderr, low, high)
        )
        return [value, stderr, f"{start} to {end}", f"{self.count:,}"]


def _digits(number: float, error: float) -> str:
    """`number`, down to the second significant digit of `error`."""
    if number == 0:
        return "0"
    if not (0 < error < math.inf and math.isfinite(number)):
        return f"{number:,.15g}"
    place = Decimal(f"{error:.1e}").adjusted() - 1
    place = max(place, Decimal(number).adjusted() - 15)  # a double has no more
    rounded = Decimal(number).quantize(Decimal(f"1e{place}"), context=Context(prec=20))
    if -6 <= max(rounded.adjusted(), place + 1) < 15:
        return f"{rounded:z,f}"
    return f"{rounded:e}" if rounded else "0"


class Estimates(Mapping[Any, Estimate]):
    """An `Estimate` for each group, in order of the keys. Several columns make a tuple a key."""

    def __init__(self, fields: list[T.StructField], groups: dict[tuple[Any, ...], Estimate]):
        self._fields = fields
        self._groups = groups

    def __getitem__(self, key: Any) -> Estimate:
        parts = key if len(self._fields) > 1 else (key,)
        if parts not in self._groups:
            raise KeyError(key)
        return self._groups[parts]

    def __iter__(self) -> Iterator[Any]:
        return (key if len(key) > 1 else key[0] for key in self._groups)

    def __len__(self) -> int:
        return len(self._groups)

    def toDF(self, level: float = 0.95) -> DataFrame:
        """The keys, and the columns `estimate`, `stderr`, `low`, `high` and `count`."""
        from firesteel.sql.session import SparkSession

        rows = [
            (*key, own.value, own.stderr, *own.interval(level), own.count)
            for key, own in self._groups.items()
        ]
        schema = T.StructType(self._columns("estimate", "stderr", "low", "high"))
        return SparkSession.active().createDataFrame(rows, schema)

    def _columns(self, *numbers: str) -> list[T.StructField]:
        doubles = (T.StructField(name, T.DoubleType()) for name in numbers)
        return [*self._fields, *doubles, T.StructField("count", T.LongType())]

    def _table(self) -> tuple[list[T.StructField], list[list[str]], str]:
        shown = list(self._groups.items())[:_SHOWN_GROUPS]
        note = f"The first {len(shown)} of {len(self):,} groups" if len(shown) < len(self) else ""
        rows = [[*map(str, key), *own._cells()] for key, own in shown]
        return self._columns("estimate", "stderr", "95% interval"), rows, note

    def __repr__(self) -> str:
        fields, rows, note = self._table()
        rows.insert(0, [own.name for own in fields])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join([*lines, note]).rstrip()

    def _repr_html_(self) -> str:
        return as_html(*self._table())
