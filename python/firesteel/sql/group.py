"""`GroupedData`: rows that are grouped, and wait for their aggregates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from firesteel._core import Expr
from firesteel._missing import missing_attribute, unsupported
from firesteel.errors import (
    AnalysisException,
    PySparkAssertionError,
    PySparkValueError,
    UnsupportedOperationException,
)
from firesteel.sql.arguments import expect, names_of, spread
from firesteel.sql.column import Column, ColumnOrName, to_expr, to_value
from firesteel.sql.expressions import apply, fields_of
from firesteel.sql.types import NumericType, StructType

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame
    from firesteel.sql.dataframe.base import DataFrameBase
    from firesteel.sql.pandas.group_ops import PandasCogroupedOps
    from firesteel.sql.udf import UserDefinedFunction

__all__ = ["GroupedData"]

_SYNONYMS = {"average": "avg", "mean": "avg", "std": "stddev", "size": "count"}


class GroupedData:
    """What `groupBy`, `rollup`, `cube` and `groupingSets` give."""

    def __init__(
        self,
        source: DataFrameBase,
        keys: list[Expr],
        kind: str = "GroupBy",
        sets: list[list[int]] | None = None,
        pivot: tuple[Expr, list[Expr]] | None = None,
    ) -> None:
        self._source = source
        self._keys = keys
        self._kind = kind
        self._sets = sets
        self._pivot = pivot

    def __repr__(self) -> str:
        keys = ", ".join(map(str, self._keys))
        columns = ", ".join(f"{name}: {kind}" for name, kind in self._source.dtypes)
        return (
            f"GroupedData[grouping expressions: [{keys}], value: [{columns}], type: {self._kind}]"
        )

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise missing_attribute("GroupedData", name)

    def agg(self, *exprs: Column | dict[str, str]) -> DataFrame:
        """The keys and these aggregates: columns, or one dict of column names to functions."""
        if len(exprs) == 1 and isinstance(exprs[0], dict):
            return self._aggregate([self._named(*entry) for entry in exprs[0].items()])
        columns = [expr for expr in exprs if isinstance(expr, Column)]
        if not columns or len(columns) < len(exprs):
            raise PySparkAssertionError(
                "`agg` takes one or more columns, or one dict. Unpack a list with `*`."
            )
        return self._aggregate([column._expr for column in columns])

    def _named(self, column: str, function: str) -> Expr:
        expect("function", function, str)
        name = _SYNONYMS.get(function.lower(), function.lower())
        return apply(name, 1 if (name, column) == ("count", "*") else Expr.column(column))

    def _aggregate(self, values: list[Expr]) -> DataFrame:
        frame = self._source._frame
        if self._pivot is None:
            return self._source._derive(frame.aggregate(self._keys, values, self._sets))
        return self._source._derive(frame.pivot(self._keys, *self._pivot, values))

    def count(self) -> DataFrame:
        """The number of rows in each group."""
        return self._aggregate([apply("count", 1).alias(["count"])])

    def avg(self, *cols: str) -> DataFrame:
        """The mean of the named columns, or of every numeric one."""
        return self._of_numbers("avg", cols)

    mean = avg

    def sum(self, *cols: str) -> DataFrame:
        """The sum of the named columns, or of every numeric one."""
        return self._of_numbers("sum", cols)

    def min(self, *cols: str) -> DataFrame:
        """The least value of the named columns, or of every numeric one."""
        return self._of_numbers("min", cols)

    def max(self, *cols: str) -> DataFrame:
        """The greatest value of the named columns, or of every numeric one."""
        return self._of_numbers("max", cols)

    def _of_numbers(self, function: str, cols: Sequence[str]) -> DataFrame:
        frame, names = self._source._frame, names_of("cols", spread(cols))
        columns = [frame.column(name) for name in names] or frame.columns()
        values = []
        for column, field in zip(columns, fields_of(frame, columns), strict=False):
            if isinstance(field.dataType, NumericType):
                values.append(apply(function, column))
            elif names:
                raise AnalysisException(
                    f"`{field.name}` is not numeric. Cast it, or use agg(F.{function}(...))."
                )
        return self._aggregate(values)

    def pivot(self, pivot_col: ColumnOrName, values: Sequence[Any] | None = None) -> GroupedData:
        """Spreads the aggregates over a column for each value. Without `values`, finds them now."""
        if self._kind != "GroupBy":
            reason = "REPEATED_PIVOT" if self._pivot else "PIVOT_AFTER_GROUP_BY"
            raise UnsupportedOperationException(
                "`pivot` must directly follow `groupBy`.", f"UNSUPPORTED_FEATURE.{reason}"
            )
        column = to_expr(pivot_col)
        labels = self._values_of(column) if values is None else [to_value(v) for v in values]
        return GroupedData(self._source, self._keys, "Pivot", pivot=(column, labels))

    def _values_of(self, column: Expr) -> list[Expr]:
        most = int(self._source._setting("spark.sql.pivotMaxValues", "10000"))
        values = self._source._frame.select([column]).distinct()
        found = values.sort(values.columns()).limit(most + 1).collect().column(0)
        if len(found) > most:
            raise AnalysisException(
                f"{column} has more than {most} values to pivot on. List those that you need, "
                "or raise spark.sql.pivotMaxValues."
            )
        kind = fields_of(values, values.columns())[0].dataType.json()
        return [Expr.literal(value, kind) for value in found]

    def applyInPandas(self, func: Callable, schema: StructType | str) -> DataFrame:
        """Maps each group, as a pandas DataFrame, to one of `schema`.

        A function of two parameters gets the key first, as a tuple. One whose hints say so
        takes and gives iterators of DataFrames.
        """
        from firesteel.sql.pandas.group_ops import map_groups

        return map_groups([self._plain()], func, schema, "pandas")

    def applyInArrow(self, func: Callable, schema: StructType | str) -> DataFrame:
        """As `applyInPandas`, with a `pyarrow.Table` or with iterators of record batches."""
        from firesteel.sql.pandas.group_ops import map_groups

        return map_groups([self._plain()], func, schema, "arrow")

    def apply(self, udf: UserDefinedFunction) -> DataFrame:
        """`applyInPandas` for a `pandas_udf` of the kind `GROUPED_MAP`."""
        from firesteel.sql.pandas.kinds import PandasUDFType

        if getattr(udf, "evalType", None) != PandasUDFType.GROUPED_MAP:
            raise PySparkValueError(
                "`apply` takes a pandas_udf of the kind GROUPED_MAP. "
                "For a plain function, use `applyInPandas`.",
                "INVALID_UDF_EVAL_TYPE",
            )
        return self.applyInPandas(udf.func, udf.returnType)  # type: ignore[arg-type]

    def cogroup(self, other: GroupedData) -> PandasCogroupedOps:
        """Pairs these groups with those of `other` that have the same key."""
        from firesteel.sql.pandas.group_ops import PandasCogroupedOps

        expect("other", other, GroupedData)
        return PandasCogroupedOps(self._plain(), other._plain())

    def _plain(self) -> GroupedData:
        if self._kind != "GroupBy":
            raise unsupported(f"Python functions over groups of {self._kind}", "Use groupBy.")
        return self
