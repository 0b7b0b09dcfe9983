"""Summaries of columns: `describe`, `summary`, and what `df.stat` offers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, overload

from firesteel._core import Expr, Frame
from firesteel.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError
from firesteel.sql import types as T
from firesteel.sql.arguments import expect, expect_one_of, names_of, spread
from firesteel.sql.dataframe.base import DataFrameBase
from firesteel.sql.expressions import apply, as_double, as_text, fields_of, struct_of
from firesteel.sql.group import GroupedData

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_EXACT = 2**31 - 1  # The accuracy at which an approximate percentile keeps every value.


def _percentile(statistic: str) -> float:
    try:
        share = float(statistic[:-1]) / 100
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise IllegalArgumentException(f"{statistic} is not a percentile between 0% and 100%.")
    return share


def _summarised(column: Expr, kind: T.DataType, statistics: Sequence[str]) -> list[Expr]:
    """An aggregate for each statistic. Text counts as a number where it spells one."""
    number = column.cast('"double"', True) if isinstance(kind, T.StringType) else column
    shares = [_percentile(name) for name in statistics if name.endswith("%")]
    aggregates = []
    for name in map(str.lower, statistics):
        if name.endswith("%"):
            percentiles = apply("percentile_approx", number, apply("array", *shares))
            aggregates.append(apply("[]", percentiles, shares.index(_percentile(name))))
        elif name in ("mean", "stddev"):
            aggregates.append(apply("avg" if name == "mean" else name, number))
        elif name in ("count", "min", "max", "approx_count_distinct"):
            aggregates.append(apply(name, column))
        elif name == "count_distinct":
            aggregates.append(apply("count", column, distinct=True))
        else:
            raise IllegalArgumentException(
                f"{name} is not a statistic. Choose from count, mean, stddev, min, max, "
                "count_distinct, approx_count_distinct and percentiles such as 75%."
            )
    return aggregates


class Statistics(DataFrameBase):
    def describe(self, *cols: str | Sequence[str]) -> DataFrame:
        """The count, mean, deviation, least and greatest of numeric and text columns, as text."""
        chosen = self._exprs(cols)
        frame = self._frame.select(chosen) if chosen else self._frame
        return self._derive(frame).summary("count", "mean", "stddev", "min", "max")

    def summary(self, *statistics: str | Sequence[str]) -> DataFrame:
        """As `describe`, with the quartiles; or only the given statistics, such as `"90%"`."""
        wanted = names_of("statistics", spread(statistics))
        wanted = wanted or ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"]
        described = [
            (field.name, _summarised(column, field.dataType, wanted))
            for column, field in zip(self._frame.columns(), self.schema.fields, strict=True)
            if isinstance(field.dataType, T.NumericType | T.StringType)
        ]
        texts = [as_text(value) for _, values in described for value in values]
        totals = self._frame.aggregate([], texts or [apply("count", 1)])
        cells = totals.columns()[: len(texts)]
        rows = [
            part for at, name in enumerate(wanted) for part in (name, *cells[at :: len(wanted)])
        ]
        stacked = totals.select([apply("stack", len(wanted), *rows)])
        return self._derive(stacked.rename(["summary", *(name for name, _ in described)]))

    @overload
    def approxQuantile(
        self, col: str, probabilities: Sequence[float], relativeError: float
    ) -> list[float]: ...
    @overload
    def approxQuantile(
        self, col: list[str] | tuple[str, ...], probabilities: Sequence[float], relativeError: float
    ) -> list[list[float]]: ...
    def approxQuantile(
        self, col: str | Sequence[str], probabilities: Sequence[float], relativeError: float
    ) -> list[Any]:
        """Quantiles of a column, or a list of them for each of several. Skips null and NaN.

        Each value's rank is off by at most `relativeError` times the number of values.
        """
        columns = self._numbers(names_of("col", col))
        expect("probabilities", probabilities, list, tuple)
        if not all(isinstance(p, float | int) and 0 <= p <= 1 for p in probabilities):
            raise PySparkTypeError(
                f"`probabilities` must be numbers from 0 to 1, but are {probabilities}.",
                "NOT_EXPECTED_TYPE",
            )
        expect("relativeError", relativeError, float, int)
        if not relativeError >= 0:
            raise PySparkValueError(
                f"`relativeError` must be at least 0, but is {relativeError}.", "NEGATIVE_VALUE"
            )
        quantiles: list[list[float]] = [[] for _ in columns]
        if columns and probabilities:
            accuracy = (
                _EXACT if relativeError < 1 / _EXACT else math.ceil(1 / min(relativeError, 1))
            )
            shares = apply("array", *map(float, probabilities))
            values = [apply("nanvl", c, Expr.literal(None, '"double"')) for c in columns]
            sketches = [apply("percentile_approx", value, shares, accuracy) for value in values]
            table = self._frame.aggregate([], sketches).collect()
            quantiles = [table.column(at)[0] or [] for at in range(len(columns))]
        return quantiles[0] if isinstance(col, str) else quantiles

    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        """Pearson's correlation of two columns. As in Spark, null counts as 0."""
        expect_one_of("method", method or "pearson", ["pearson"])
        return self._of_pair("corr", col1, col2, math.nan)

    def cov(self, col1: str, col2: str) -> float:
        """The sample covariance of two columns. As in Spark, null counts as 0."""
        return self._of_pair("covar_samp", col1, col2, 0.0)

    def _of_pair(self, function: str, col1: str, col2: str, undefined: float) -> float:
        expect("col1", col1, str)
        expect("col2", col2, str)
        pair = [apply("coalesce", column, 0.0) for column in self._numbers([col1, col2])]
        [value] = self._frame.aggregate([], [apply(function, *pair)]).collect().column(0)
        return undefined if value is None else value

    def _numbers(self, names: list[str]) -> list[Expr]:
        """Numeric columns, as doubles."""
        columns = [self._frame.column(name) for name in names]
        for name, field in zip(names, fields_of(self._frame, columns), strict=False):
            if not isinstance(field.dataType, T.NumericType):
                raise IllegalArgumentException(
                    f"`{name}` is {field.dataType.simpleString()}, but must be numeric. Cast it."
                )
        return [as_double(column) for column in columns]

    def crosstab(self, col1: str, col2: str) -> DataFrame:
        """Counts of pairs: a row for each value of `col1`, a column for each value of `col2`."""
        expect("col1", col1, str)
        expect("col2", col2, str)
        row, column = (apply("coalesce", as_text(Expr.column(c)), "null") for c in (col1, col2))
        labels = apply("replace", column, "`", "")
        pairs = self._derive(self._frame.select([row.alias(["row"]), labels.alias(["column"])]))
        counts = GroupedData(pairs, [Expr.column("row")]).pivot("column").count().fillna(0)
        return counts.toDF(f"{col1}_{col2}", *counts.columns[1:])

    def freqItems(self, cols: Sequence[str], support: float | None = None) -> DataFrame:
        """One row with each column's `1 / support` commonest values; by default 100.

        They include every value that fills more than the share `support` of the rows.
        """
        expect("cols", cols, list, tuple)
        support = support or 0.01
        if not 1e-4 <= support <= 1:
            raise IllegalArgumentException(f"`support` must lie in [1e-4, 1], but is {support}.")
        if not cols:
            raise PySparkValueError("`freqItems` needs a column.", "CANNOT_BE_EMPTY")
        lists = [self._commonest(name, int(1 / support)) for name in names_of("cols", cols)]
        return self._derive(reduce(lambda left, right: left.join(right, "cross"), lists))

    def _commonest(self, name: str, count: int) -> Frame:
        counts = self._frame.aggregate([Expr.column(name)], [apply("count", 1)])
        value, frequency = counts.columns()
        top = counts.sort([frequency.sorted(True, False), value]).limit(count)
        # collect_list skips nulls, but not structs that hold one.
        values = apply("[]", apply("collect_list", struct_of([("value", value)])), "value")
        return top.aggregate([], [values.alias([f"{name}_freqItems"])])
