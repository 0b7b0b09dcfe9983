"""Dropping, filling and replacing values: what `df.na` offers."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from firesteel._core import Expr
from firesteel._missing import unsupported
from firesteel.errors import PySparkTypeError, PySparkValueError
from firesteel.sql import types as T
from firesteel.sql.arguments import expect, expect_one_of, names_of
from firesteel.sql.conversion import literal
from firesteel.sql.dataframe.base import DataFrameBase
from firesteel.sql.expressions import apply, balanced, fields_of

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

NOT_GIVEN: Any = object()
_FLOATS = (T.FloatType, T.DoubleType)

Subset = str | Sequence[str] | None


def _family(value: object) -> type[T.DataType]:
    """The types of the columns that a value is meant for."""
    if isinstance(value, bool):
        return T.BooleanType
    return T.StringType if isinstance(value, str) else T.NumericType


def _without_nan(column: Expr, kind: T.DataType) -> Expr:
    if isinstance(kind, _FLOATS):
        return apply("nanvl", column, Expr.literal(None, kind.json()))
    return column


def _replacements(to_replace: Any, value: Any) -> dict[Any, Any]:
    expect("to_replace", to_replace, bool, dict, float, int, list, str, tuple)
    if isinstance(to_replace, dict):
        if value is not NOT_GIVEN and value is not None:
            warnings.warn("`value` has no effect when `to_replace` is a dict.", stacklevel=3)
        return to_replace
    if value is NOT_GIVEN:
        raise PySparkTypeError("Give a `value`, or a dict of replacements.", "ARGUMENT_REQUIRED")
    old = to_replace if isinstance(to_replace, list | tuple) else [to_replace]
    new = value if isinstance(value, list | tuple) else [value] * len(old)
    if len(old) != len(new):
        raise PySparkValueError(
            f"`to_replace` has {len(old)} items, but `value` has {len(new)}.",
            "LENGTH_SHOULD_BE_THE_SAME",
        )
    return dict(zip(old, new, strict=True))


class Nulls(DataFrameBase):
    def dropna(
        self, how: str = "any", thresh: int | None = None, subset: Subset = None
    ) -> DataFrame:
        """Drops rows in which `any` or `all` of the columns are null or NaN.

        With `thresh`, keeps the rows that have at least that many other values instead.
        """
        expect_one_of("how", how, ["any", "all"])
        if subset is None:
            columns = self._frame.columns()
        else:
            columns = [self._frame.column(name) for name in names_of("subset", subset)]
        present = [
            apply("isnotnull", _without_nan(column, field.dataType))
            for column, field in zip(columns, fields_of(self._frame, columns), strict=True)
        ]
        if thresh is not None:
            expect("thresh", thresh, int)
            count = balanced("+", [literal(0), *(test.cast('"integer"') for test in present)])
            keep = apply(">=", count, thresh)
        elif present:
            keep = balanced("and" if how == "any" else "or", present)
        else:
            keep = literal(how == "any")
        return self._derive(self._frame.filter(keep))

    def fillna(self, value: Any, subset: Subset = None) -> DataFrame:
        """Puts `value` for null and NaN in the columns of its kind: number, text or boolean.

        A dict gives a value for each column that it names, whatever the column's type.
        """
        expect("value", value, bool, dict, float, int, str)
        if isinstance(value, dict):
            values = {self._top_level(name): filler for name, filler in value.items()}
            for filler in values.values():
                expect("value", filler, bool, float, int, str)
        else:
            values = dict.fromkeys(self._positions(subset, _family(value)), value)

        def filled(at: int, column: Expr, kind: T.DataType) -> Expr:
            filler = literal(values[at]).cast(kind.json())
            return apply("coalesce", _without_nan(column, kind), filler)

        return self._rewritten(list(values), filled)

    def replace(self, to_replace: Any, value: Any = NOT_GIVEN, subset: Subset = None) -> DataFrame:
        """Replaces values in the columns of their kind: one, a list, or a dict's keys."""
        pairs = _replacements(to_replace, value)
        given = [*pairs, *(new for new in pairs.values() if new is not None)]
        for item in given:
            expect("value", item, bool, float, int, str)
        families = {_family(item) for item in given}
        if len(families) > 1:
            raise PySparkValueError(
                "Old and new values must be all numbers, all text or all booleans.",
                "MIXED_TYPE_REPLACEMENT",
            )

        def replaced(at: int, column: Expr, kind: T.DataType) -> Expr:
            branches = [
                part
                for old, new in pairs.items()
                for part in (apply("=", column, old), literal(new).cast(kind.json()))
            ]
            return apply("when", *branches, column)

        return self._rewritten(self._positions(subset, *families) if pairs else [], replaced)

    def _top_level(self, name: str) -> int:
        at = self._position(name)
        if at is None:
            raise unsupported(f"filling or replacing the nested field {name}", "Use withField.")
        return at

    def _positions(self, subset: Subset, family: type[T.DataType]) -> list[int]:
        fields = self.schema.fields
        if subset is None:
            chosen: Sequence[int] = range(len(fields))
        else:
            chosen = [self._top_level(name) for name in names_of("subset", subset)]
        return [at for at in chosen if isinstance(fields[at].dataType, family)]

    def _rewritten(
        self, positions: list[int], rewrite: Callable[[int, Expr, T.DataType], Expr]
    ) -> DataFrame:
        columns = self._frame.columns()
        for at in set(positions):
            field = self.schema.fields[at]
            columns[at] = rewrite(at, columns[at], field.dataType).alias([field.name])
        return self._derive(self._frame.select(columns))
