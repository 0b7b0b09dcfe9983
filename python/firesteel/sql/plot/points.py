"""Reduces a DataFrame, in the engine, to the few points that a chart draws.

The queries name their columns `x` and `y0`, `y1` and so on, whatever the user's are called.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from firesteel.errors import PySparkTypeError, PySparkValueError
from firesteel.sql import functions as F
from firesteel.sql import types as T
from firesteel.sql.column import Column

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_MOMENTS = (T.DateType, T.TimestampType, T.TimestampNTZType)


class Points(NamedTuple):
    """Positions, a list of values for each series, and a note on how they were reduced."""

    x: list[Any]
    series: list[list[Any]]
    note: str = ""


def _column(df: DataFrame, name: str) -> Column:
    return df[df.columns.index(name)] if df.columns.count(name) == 1 else df[name]


def _finite(df: DataFrame, name: str) -> Column:
    """A numeric column as doubles, with null for what has no place on an axis."""
    column = _column(df, name)
    kind = df.select(column).schema[0].dataType
    if not isinstance(kind, T.NumericType):
        raise PySparkTypeError(
            f"`{name}` is {kind.simpleString()}, but a chart needs numbers there. Cast it.",
            "PLOT_NOT_NUMERIC_COLUMN_ARGUMENT",
        )
    return F.when(F.abs(column.cast("double")) < math.inf, column.cast("double"))


def _chosen(df: DataFrame, x: str, ys: Sequence[str]) -> tuple[DataFrame, list[str]]:
    names = [f"y{at}" for at in range(len(ys))]
    return df.select(_column(df, x), *[_finite(df, y) for y in ys]).toDF("x", *names), names


def _points(df: DataFrame, note: str = "") -> Points:
    rows = df.collect()
    x, *series = ([row[at] for row in rows] for at in range(len(df.columns)))
    return Points(x, series, note)


def _bucket(value: Column, low: float, high: float, count: int) -> Column:
    """Which of `count` equal steps from `low` to `high` holds the value; the last is closed."""
    step = high / count - low / count
    return F.least(F.floor((value - low) / step), F.lit(count - 1)) if step else F.lit(0)


def histogram(df: DataFrame, names: Sequence[str], bins: int) -> Points:
    """The bins' `bins + 1` edges, which all columns share, and each column's counts."""
    if isinstance(bins, bool) or not isinstance(bins, int) or not 1 <= bins <= 100_000:
        raise PySparkValueError(f"`bins` must be a whole number from 1 to 100000, not {bins!r}.")
    columns = F.array(*[_finite(df, name) for name in names])
    values = df.select(F.posexplode(columns).alias("series", "value")).dropna()
    low, high = values.agg(F.min("value"), F.max("value")).collect()[0]
    if low == high:
        low, high = (low or 0.0) - 0.5, (low or 0.0) + 0.5
    counts = [[0] * bins for _ in names]
    groups = values.groupBy("series", _bucket(F.col("value"), low, high, bins))
    for series, at, count in groups.count().collect():
        counts[series][at] = count
    return Points([low + (high - low) * at / bins for at in range(bins + 1)], counts)


def curve(df: DataFrame, x: str, ys: Sequence[str], most: int) -> Points:
    """The rows in order of `x`; or, if there are too many, their means over steps of `x`."""
    chosen, names = _chosen(df, x, ys)
    chosen = chosen.dropna(subset="x")
    count = chosen.count()
    kind = chosen.schema[0].dataType
    if not isinstance(kind, (T.NumericType, *_MOMENTS)):
        return totals(df, x, ys, most, mean=True)
    if count <= most:
        return _points(chosen.orderBy("x"))
    place = (chosen.x.cast("timestamp") if isinstance(kind, _MOMENTS) else chosen.x).cast("double")
    chosen = chosen.filter(F.abs(place) < math.inf)
    low, high = chosen.agg(F.min(place), F.max(place)).collect()[0]
    steps = chosen.groupBy(_bucket(place, low or 0.0, high or 0.0, most).alias("step"))
    means = steps.agg(F.min("x").alias("x"), *map(F.avg, names)).orderBy("step").drop("step")
    return _points(means, f"Means of {count:,} rows over {most:,} steps of {x}")


def totals(df: DataFrame, x: str, ys: Sequence[str], most: int, mean: bool = False) -> Points:
    """The sums, or means, for each value of `x`, in the order in which the values first occur."""
    chosen, names = _chosen(df, x, ys)
    numbered = chosen.withColumn("row", F.monotonically_increasing_id())
    values = map(F.avg if mean else F.sum, names)
    groups = numbered.groupBy("x").agg(F.min("row").alias("row"), *values)
    found = _points(groups.orderBy("row").drop("row").limit(most + 1))
    if len(found.x) <= most:
        return found
    return Points(
        found.x[:most], [ys[:most] for ys in found.series], f"The first {most:,} values of {x}"
    )


def scattered(df: DataFrame, x: str, ys: Sequence[str], most: int) -> Points:
    """All rows; or, if there are too many, a uniform sample that is the same each time."""
    chosen, _ = _chosen(df, x, ys)
    count = chosen.count()
    if count <= most:
        return _points(chosen)
    return _points(chosen.orderBy(F.rand(0)).limit(most), f"A sample of {most:,} in {count:,} rows")
