"""Steps over two DataFrames: joins, set operations and subqueries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from firesteel._core import Expr, Frame
from firesteel.errors import AnalysisException
from firesteel.sql.arguments import expect, names_of
from firesteel.sql.column import Column
from firesteel.sql.dataframe.base import DataFrameBase, frame_of
from firesteel.sql.dataframe.by_name import arranged, merged
from firesteel.sql.expressions import apply, balanced

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame


class Combination(DataFrameBase):
    def join(
        self,
        other: DataFrame,
        on: str | Column | Sequence[str] | Sequence[Column] | None = None,
        how: str | None = None,
    ) -> DataFrame:
        """Pairs rows on columns that both sides have, or on conditions that must all hold.

        `how` is inner (the default), cross, left, right, full, semi or anti.
        """
        right, how = frame_of(other), "inner" if how is None else how
        expect("how", how, str)
        terms: list = list(on) if isinstance(on, list | tuple) else [] if on is None else [on]
        if not terms:
            return self._derive(self._frame.join(right, how))
        if isinstance(terms[0], str):
            return self._derive(self._frame.join(right, how, using=names_of("on", terms)))
        for term in terms:
            expect("on", term, Column)
        condition = balanced("and", [term._expr for term in terms])
        return self._derive(self._frame.join(right, how, condition))

    def crossJoin(self, other: DataFrame) -> DataFrame:
        """Pairs every row with every row of `other`."""
        return self.join(other, how="cross")

    def lateralJoin(
        self, other: DataFrame, on: Column | None = None, how: str | None = None
    ) -> DataFrame:
        """Joins a query that reads this side's columns through `Column.outer`."""
        if on is not None:
            expect("on", on, Column)
        condition = None if on is None else on._expr
        return self._derive(
            self._frame.join(frame_of(other), how or "inner", condition, lateral=True)
        )

    def nearestByJoin(
        self,
        other: DataFrame,
        rankingExpression: Column,
        numResults: int,
        mode: str,
        direction: str,
        *,
        joinType: str = "inner",
    ) -> DataFrame:
        """Pairs each row with the `numResults` best rows of `other`, by trying them all.

        The best have the least rank for the direction `distance`, the greatest for `similarity`.
        """
        expect("rankingExpression", rankingExpression, Column)
        how = joinType.lower().replace("_", "")
        for name, value, allowed in (
            ("MODE", mode.lower(), ("approx", "exact")),
            ("DIRECTION", direction.lower(), ("distance", "similarity")),
            ("JOIN_TYPE", how, ("inner", "left", "leftouter")),
        ):
            if value not in allowed:
                raise AnalysisException(
                    f"Expected one of {allowed}, but got {value!r}.",
                    f"NEAREST_BY_JOIN.UNSUPPORTED_{name}",
                )
        if not 1 <= numResults <= 100_000:
            raise AnalysisException(
                f"`numResults` must lie between 1 and 100000, but is {numResults}.",
                "NEAREST_BY_JOIN.NUM_RESULTS_OUT_OF_RANGE",
            )
        row, place, rank = "__nearest_row", "__nearest_place", rankingExpression._expr
        numbered = self._frame.with_columns([apply("monotonically_increasing_id").alias([row])])
        pairs = numbered.join(frame_of(other), how, apply("isnotnull", rank))
        best_first = rank.sorted(direction.lower() == "similarity", False)
        places = apply("row_number").over([Expr.column(row)], [best_first], None)
        best = pairs.with_columns([places.alias([place])]).filter(
            apply("<=", Expr.column(place), int(numResults))
        )
        return self._derive(best.drop([row, place], []))

    def union(self, other: DataFrame) -> DataFrame:
        """The rows of both, duplicates included, with columns matched by position."""
        return self._combine(other, "union", True)

    unionAll = union

    def unionByName(self, other: DataFrame, allowMissingColumns: bool = False) -> DataFrame:
        """As `union`, with columns and nested fields matched by name."""
        if self._frame.schema == frame_of(other).schema:
            return self.union(other)
        target = merged(self.schema, other.schema, allowMissingColumns, self._fold)

        def arrange(side: DataFrameBase) -> Frame:
            columns = side._frame.columns()
            values = arranged(columns, side.schema, target, self._fold)
            unmoved = {id(column) for column in columns}
            return side._frame.select(
                [
                    value if id(value) in unmoved else value.alias([name])
                    for value, name in zip(values, target.names, strict=True)
                ]
            )

        return self._derive(arrange(self).combine(arrange(other), "union", True))

    def intersect(self, other: DataFrame) -> DataFrame:
        """Each row that both have, once."""
        return self._combine(other, "intersect", False)

    def intersectAll(self, other: DataFrame) -> DataFrame:
        """Each row as often as both have it."""
        return self._combine(other, "intersect", True)

    def subtract(self, other: DataFrame) -> DataFrame:
        """Each row that `other` lacks, once."""
        return self._combine(other, "except", False)

    def exceptAll(self, other: DataFrame) -> DataFrame:
        """The rows that remain when each row of `other` cancels one equal row."""
        return self._combine(other, "except", True)

    def _combine(self, other: DataFrame, operation: str, duplicates: bool) -> DataFrame:
        return self._derive(self._frame.combine(frame_of(other), operation, duplicates))

    def scalar(self) -> Column:
        """This query of one column and at most one row, as a value in another query."""
        return Column(self._frame.as_scalar())

    def exists(self) -> Column:
        """Whether this query has a row, as a condition in another query."""
        return Column(self._frame.as_exists())
