"""`Column`: an unresolved expression, with Python's operators.

A column only builds a tree. Names and types are checked when a DataFrame takes it.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from enum import Enum
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from firesteel._core import Expr
from firesteel.errors import (
    IllegalArgumentException,
    PySparkAttributeError,
    PySparkTypeError,
    PySparkValueError,
)
from firesteel.sql.arguments import expect, wrong_type
from firesteel.sql.conversion import literal
from firesteel.sql.types import DataType, parse_type

if TYPE_CHECKING:
    from firesteel.sql.window import WindowSpec

__all__ = ["Column"]

ColumnOrName: TypeAlias = "Column | str"


def to_expr(column: ColumnOrName) -> Expr:
    """The expression of a column, or of the column that a string names."""
    if isinstance(column, Column):
        return column._expr
    if isinstance(column, str):
        return Expr.column(column)
    raise wrong_type("col", "Column or str", column)


def to_value(value: Any) -> Expr:
    """The expression of a column; anything else, strings included, is a literal."""
    if isinstance(value, Column):
        return value._expr
    return literal(value.value if isinstance(value, Enum) else value)


def call(name: str, *columns: ColumnOrName, distinct: bool = False) -> Column:
    """Calls the SQL function `name` on columns."""
    return Column(Expr.call(name, [to_expr(column) for column in columns], distinct))


def _apply(name: str, *values: Any) -> Column:
    return Column(Expr.call(name, [to_value(value) for value in values]))


class Column:
    """An expression over the columns of a DataFrame, such as `df.price * 2`."""

    def __init__(self, expr: Expr) -> None:
        self._expr = expr

    def __neg__(self) -> Column:
        return _apply("negative", self)

    def __add__(self, other: Any) -> Column:
        return _apply("+", self, other)

    def __sub__(self, other: Any) -> Column:
        return _apply("-", self, other)

    def __mul__(self, other: Any) -> Column:
        return _apply("*", self, other)

    def __truediv__(self, other: Any) -> Column:
        return _apply("/", self, other)

    def __mod__(self, other: Any) -> Column:
        return _apply("%", self, other)

    def __pow__(self, other: Any) -> Column:
        return _apply("power", self, other)

    def __rsub__(self, other: Any) -> Column:
        return _apply("-", other, self)

    def __rtruediv__(self, other: Any) -> Column:
        return _apply("/", other, self)

    def __rmod__(self, other: Any) -> Column:
        return _apply("%", other, self)

    def __rpow__(self, other: Any) -> Column:
        return _apply("power", other, self)

    def __eq__(self, other: Any) -> Column:  # type: ignore[override]
        return _apply("=", self, other)

    def __ne__(self, other: Any) -> Column:  # type: ignore[override]
        return _apply("not", self == other)

    def __lt__(self, other: Any) -> Column:
        return _apply("<", self, other)

    def __le__(self, other: Any) -> Column:
        return _apply("<=", self, other)

    def __gt__(self, other: Any) -> Column:
        return _apply(">", self, other)

    def __ge__(self, other: Any) -> Column:
        return _apply(">=", self, other)

    def __and__(self, other: Any) -> Column:
        return _apply("and", self, other)

    def __or__(self, other: Any) -> Column:
        return _apply("or", self, other)

    def __invert__(self) -> Column:
        return _apply("not", self)

    # Spark puts the column first in these, which shows in the result's name.
    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__

    def __getitem__(self, key: Any) -> Column:
        """An item of an array or a map, a field of a struct, or `[start:length]` of a string."""
        if not isinstance(key, slice):
            return _apply("[]", self, key)
        if key.step is not None:
            raise PySparkValueError("A slice of a column takes no step.", "SLICE_WITH_STEP")
        return self.substr(key.start, key.stop)

    def __getattr__(self, name: str) -> Column:
        if name.startswith("__"):
            raise PySparkAttributeError(
                f"Column has no attribute {name}. For a field, write column[{name!r}].",
                "CANNOT_ACCESS_TO_DUNDER",
            )
        return self[name]

    def __contains__(self, item: Any) -> NoReturn:
        raise PySparkValueError(
            "`in` does not work on a column. Use `contains`, `isin` or `array_contains`.",
            "CANNOT_APPLY_IN_FOR_COLUMN",
        )

    def __iter__(self) -> NoReturn:
        raise PySparkTypeError("Column is not iterable.", "NOT_ITERABLE", {"objectName": "Column"})

    def __bool__(self) -> NoReturn:
        raise PySparkValueError(
            f"The column {self._expr} has no truth value in Python. Write `&`, `|` and `~` "
            "for `and`, `or` and `not`, with parentheses around each comparison.",
            "CANNOT_CONVERT_COLUMN_INTO_BOOL",
        )

    def __repr__(self) -> str:
        return f"Column<'{self._expr}'>"

    def __copy__(self) -> Column:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Column:
        return self

    def eqNullSafe(self, other: Any) -> Column:
        """Equality in which null equals null, and nothing else."""
        return _apply("<=>", self, other)

    def bitwiseOR(self, other: Any) -> Column:
        """The bits that are set in either integer."""
        return _apply("|", self, other)

    def bitwiseAND(self, other: Any) -> Column:
        """The bits that are set in both integers."""
        return _apply("&", self, other)

    def bitwiseXOR(self, other: Any) -> Column:
        """The bits that are set in exactly one of the integers."""
        return _apply("^", self, other)

    def getItem(self, key: Any) -> Column:
        """An array's item, counted from 0, or a map's value."""
        return self[key]

    def getField(self, name: Any) -> Column:
        """A struct's field."""
        return self[name]

    def withField(self, fieldName: str, col: Column) -> Column:
        """The struct with a field replaced or added. Dots reach into nested structs."""
        expect("fieldName", fieldName, str)
        expect("col", col, Column)
        return _apply("with_field", self, fieldName, col)

    def dropFields(self, *fieldNames: str) -> Column:
        """The struct without these fields. Dots reach into nested structs."""
        for name in fieldNames:
            expect("fieldNames", name, str)
        return _apply("drop_fields", self, *fieldNames)

    def contains(self, other: Any) -> Column:
        """Whether the text holds `other`."""
        return _apply("contains", self, other)

    def startswith(self, other: Any) -> Column:
        """Whether the text begins with `other`."""
        return _apply("startswith", self, other)

    def endswith(self, other: Any) -> Column:
        """Whether the text finishes with `other`."""
        return _apply("endswith", self, other)

    def like(self, other: str) -> Column:
        """Whether the whole text fits a pattern with the wildcards `%` and `_`."""
        return _apply("like", self, other)

    def ilike(self, other: str) -> Column:
        """As `like`, in either case."""
        return _apply("ilike", self, other)

    def rlike(self, other: str) -> Column:
        """Whether a regular expression, in Java's dialect, occurs in the text."""
        return _apply("rlike", self, other)

    def substr(self, startPos: int | Column, length: int | Column) -> Column:
        """`length` characters from `startPos`, which counts from 1."""
        if isinstance(startPos, Column) != isinstance(length, Column):
            raise PySparkTypeError(
                "`startPos` and `length` must be two ints or two columns.", "NOT_SAME_TYPE"
            )
        expect("startPos", startPos, Column, int)
        expect("length", length, Column, int)
        return _apply("substr", self, startPos, length)

    def isin(self, *cols: Any) -> Column:
        """Whether the value is among the arguments, a list's items or a DataFrame's rows."""
        from firesteel.sql.dataframe import DataFrame

        if len(cols) == 1 and isinstance(cols[0], DataFrame):
            return Column(self._expr.in_query(cols[0]._frame))
        values = cols[0] if len(cols) == 1 and isinstance(cols[0], list | set | tuple) else cols
        return _apply("in", self, *values)

    def between(self, lowerBound: Any, upperBound: Any) -> Column:
        """Whether the value lies between the bounds, both included."""
        return (self >= lowerBound) & (self <= upperBound)

    def isNull(self) -> Column:
        """Whether the value is null."""
        return _apply("isnull", self)

    def isNotNull(self) -> Column:
        """Whether there is a value."""
        return _apply("isnotnull", self)

    def isNaN(self) -> Column:
        """Whether the value is NaN. Null is not."""
        return _apply("isnan", self)

    def asc(self) -> Column:
        """A sort key: rising, with nulls first."""
        return Column(self._expr.sorted(False, True))

    def asc_nulls_last(self) -> Column:
        """A sort key: rising, with nulls last."""
        return Column(self._expr.sorted(False, False))

    def desc(self) -> Column:
        """A sort key: falling, with nulls last."""
        return Column(self._expr.sorted(True, False))

    def desc_nulls_first(self) -> Column:
        """A sort key: falling, with nulls first."""
        return Column(self._expr.sorted(True, True))

    asc_nulls_first, desc_nulls_last = asc, desc

    def alias(self, *alias: str, metadata: dict[str, Any] | None = None) -> Column:
        """Names the column, or each column of a generator such as `posexplode`."""
        if not alias:
            raise PySparkValueError("`alias` needs a name.", "CANNOT_BE_EMPTY")
        for name in alias:
            expect("alias", name, str)
        if metadata is None:
            return Column(self._expr.alias(alias))
        if len(alias) > 1:
            raise PySparkValueError(
                "`metadata` goes with one name only.", "ONLY_ALLOWED_FOR_SINGLE_COLUMN"
            )
        return Column(self._expr.alias(alias, json.dumps(metadata)))

    name = alias

    def cast(self, dataType: DataType | str) -> Column:
        """The value as another type. In ANSI mode, one that does not convert is an error."""
        expect("dataType", dataType, DataType, str)
        return Column(self._expr.cast(parse_type(dataType).json()))

    astype = cast

    def try_cast(self, dataType: DataType | str) -> Column:
        """The value as another type, or null where it does not convert."""
        expect("dataType", dataType, DataType, str)
        return Column(self._expr.cast(parse_type(dataType).json(), True))

    def when(self, condition: Column, value: Any) -> Column:
        """Adds a branch to a column that `functions.when` began."""
        raise _not_a_case("when")

    def otherwise(self, value: Any) -> Column:
        """Gives the value for rows that no branch of `when` takes."""
        raise _not_a_case("otherwise")

    def over(self, window: WindowSpec) -> Column:
        """Computes this aggregate or ranking for each row, over the rows of its window."""
        from firesteel.sql.window import WindowSpec

        expect("window", window, WindowSpec)
        return Column(self._expr.over(window._partition, window._order, window._bounds))

    def transform(self, f: Callable[[Column], Column]) -> Column:
        """`f(self)`, for chains of calls."""
        return f(self)

    def outer(self) -> Column:
        """Marks a column as belonging to the query around a subquery or a lateral join."""
        return Column(self._expr.outer())


class CaseColumn(Column):
    """A `CASE WHEN` that can take more branches. `functions.when` is `CaseColumn.start`."""

    def __init__(self, branches: list[Expr]) -> None:
        super().__init__(Expr.call("when", branches))
        self._branches = branches

    @staticmethod
    def start(condition: Column, value: Any) -> CaseColumn:
        expect("condition", condition, Column)
        return CaseColumn([condition._expr, to_value(value)])

    def when(self, condition: Column, value: Any) -> Column:
        expect("condition", condition, Column)
        return CaseColumn([*self._branches, condition._expr, to_value(value)])

    def otherwise(self, value: Any) -> Column:
        return Column(Expr.call("when", [*self._branches, to_value(value)]))


def _not_a_case(method: str) -> IllegalArgumentException:
    return IllegalArgumentException(
        f"`{method}` must directly follow `when`, and cannot come after `otherwise`."
    )
