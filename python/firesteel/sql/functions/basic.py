"""Columns from names, constants and SQL text; sort keys; and calls by name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from firesteel._core import Expr
from firesteel.errors import PySparkValueError
from firesteel.sql.arguments import expect
from firesteel.sql.column import Column, ColumnOrName, call, to_expr, to_value

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame


def col(col: str) -> Column:
    """The column of this name. Dots reach into structs, and backticks quote."""
    expect("col", col, str)
    return Column(Expr.column(col))


column = col


def lit(col: Any) -> Column:
    """A constant. A list becomes an array, and a column is returned as it is."""
    if isinstance(col, Column):
        return col
    if isinstance(col, list) and any(isinstance(item, Column) for item in col):
        raise PySparkValueError(
            "A list given to lit can't hold columns. Use array for that.",
            "COLUMN_IN_LIST",
            {"func_name": "lit"},
        )
    return Column(to_value(col))


def expr(str: str) -> Column:
    """The column that a SQL expression describes."""
    return _parse(str)


def _parse(sql: str) -> Column:
    expect("str", sql, str)
    return Column(Expr.parse(sql))


def call_function(funcName: str, *cols: ColumnOrName) -> Column:
    """Calls a built-in or registered function by its SQL name."""
    expect("funcName", funcName, str)
    return call(funcName, *cols)


def call_udf(udfName: str, *cols: ColumnOrName) -> Column:
    """Calls a function that `spark.udf.register` named."""
    return call_function(udfName, *cols)


def broadcast(df: DataFrame) -> DataFrame:
    """Marks a DataFrame as small enough to be given whole to each task of a join."""
    return df.hint("broadcast")


def asc(col: ColumnOrName) -> Column:
    """A sort key: rising, with nulls first."""
    return Column(to_expr(col)).asc()


def asc_nulls_first(col: ColumnOrName) -> Column:
    """Another name for `asc`."""
    return asc(col)


def asc_nulls_last(col: ColumnOrName) -> Column:
    """A sort key: rising, with nulls last."""
    return Column(to_expr(col)).asc_nulls_last()


def desc(col: ColumnOrName) -> Column:
    """A sort key: falling, with nulls last."""
    return Column(to_expr(col)).desc()


def desc_nulls_first(col: ColumnOrName) -> Column:
    """A sort key: falling, with nulls first."""
    return Column(to_expr(col)).desc_nulls_first()


def desc_nulls_last(col: ColumnOrName) -> Column:
    """Another name for `desc`."""
    return desc(col)
