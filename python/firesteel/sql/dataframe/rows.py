"""Steps that choose, order and group rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any, TypeAlias

from firesteel._core import Expr
from firesteel.errors import AnalysisException, PySparkIndexError, PySparkValueError
from firesteel.sql.arguments import expect, names_of, spread, wrong_type
from firesteel.sql.column import Column, to_expr
from firesteel.sql.dataframe.base import DataFrameBase
from firesteel.sql.group import GroupedData

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

Key: TypeAlias = Column | str | int


def _is_ordinal(key: object) -> bool:
    return isinstance(key, int) and not isinstance(key, bool)


def row_count(name: str, number: int) -> int:
    """Checks a number of rows."""
    expect(name, number, int)
    if number < 0:
        raise AnalysisException(
            f"`{name}` must not be negative, but is {number}.",
            "INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE",
        )
    return min(number, 2**63 - 1)


class Rows(DataFrameBase):
    def filter(self, condition: Column | str) -> DataFrame:
        """The rows for which a column, or a SQL expression, is true."""
        expect("condition", condition, Column, str)
        test = Expr.parse(condition) if isinstance(condition, str) else condition._expr
        return self._derive(self._frame.filter(test))

    where = filter

    def limit(self, num: int) -> DataFrame:
        """The first `num` rows."""
        return self._derive(self._frame.limit(row_count("num", num)))

    def offset(self, num: int) -> DataFrame:
        """All but the first `num` rows."""
        return self._derive(self._frame.limit(None, row_count("num", num)))

    def distinct(self) -> DataFrame:
        """Each row once."""
        return self._derive(self._frame.distinct())

    def dropDuplicates(self, subset: Iterable[str] | None = None) -> DataFrame:
        """One row for each combination of values in `subset`, or in all columns."""
        if subset is None:
            return self.distinct()
        if isinstance(subset, str) or not isinstance(subset, Iterable):
            raise wrong_type("subset", "list or tuple", subset)
        return self._derive(self._frame.distinct(names_of("subset", list(subset))))

    drop_duplicates = dropDuplicates

    def sort(self, *cols: Key | Sequence[Key], ascending: Any = True) -> DataFrame:
        """Orders the rows. A number is a column's position from 1, falling if it is negative.

        `ascending` is one flag for all keys, or a list with one for each.
        """
        return self._derive(self._frame.sort(self._sort_keys(cols, ascending)))

    orderBy = sort

    def sortWithinPartitions(self, *cols: Key | Sequence[Key], ascending: Any = True) -> DataFrame:
        """As `sort`, but each partition by itself, with no shuffle."""
        return self._derive(self._frame.sort(self._sort_keys(cols, ascending), True))

    def _sort_keys(self, cols: Sequence[Any], ascending: Any) -> list[Expr]:
        keys = spread(cols)
        if not keys:
            raise PySparkValueError("Sorting needs at least one column.", "CANNOT_BE_EMPTY")
        expect("ascending", ascending, bool, int, list, tuple)
        flags = [ascending] * len(keys) if isinstance(ascending, int) else ascending
        if len(flags) != len(keys):
            raise PySparkValueError(
                f"`ascending` has {len(flags)} flags for {len(keys)} columns.",
                "LENGTH_SHOULD_BE_THE_SAME",
            )
        exprs = []
        for key, rising in zip(keys, flags, strict=True):
            if _is_ordinal(key):
                if key == 0:
                    raise PySparkIndexError("Columns are numbered from 1.", "ZERO_INDEX")
                key, rising = self._numbered(abs(key)), rising and key > 0
            exprs.append(to_expr(key) if rising else to_expr(key).sorted(True, False))
        return exprs

    def groupBy(self, *cols: Key | Sequence[Key]) -> GroupedData:
        """Groups rows by columns, names or positions from 1, to be aggregated."""
        return GroupedData(self, self._group_keys(cols))

    groupby = groupBy

    def rollup(self, *cols: Key | Sequence[Key]) -> GroupedData:
        """Groups by every prefix of the columns, for subtotals and a grand total."""
        keys = self._group_keys(cols)
        sets = [list(range(size)) for size in range(len(keys), -1, -1)]
        return GroupedData(self, keys, "RollUp", sets)

    def cube(self, *cols: Key | Sequence[Key]) -> GroupedData:
        """Groups by every subset of the columns."""
        keys = self._group_keys(cols)
        if len(keys) > 16:
            raise AnalysisException(
                f"A cube of {len(keys)} columns has too many grouping sets; the limit is 16 "
                "columns. List the sets that you need with `groupingSets`."
            )
        sizes = range(len(keys), -1, -1)
        sets = [list(chosen) for size in sizes for chosen in combinations(range(len(keys)), size)]
        return GroupedData(self, keys, "Cube", sets)

    def groupingSets(self, groupingSets: Sequence[Sequence[Key]], *cols: Key) -> GroupedData:
        """Groups by each of the given subsets of `cols`."""
        keys = self._group_keys(cols)

        def identity(key: Expr) -> int:
            return self._frame.select([key]).fingerprint()

        positions = {identity(key): at for at, key in enumerate(keys)}

        def position(key: Expr) -> int:
            at = positions.get(identity(key))
            if at is None:
                raise AnalysisException(
                    f"A grouping set holds {key}. Pass it after the sets as well."
                )
            return at

        sets = [[position(key) for key in self._group_keys([chosen])] for chosen in groupingSets]
        return GroupedData(self, keys, "GroupingSets", sets)

    def agg(self, *exprs: Column | dict[str, str]) -> DataFrame:
        """Aggregates the whole table into one row."""
        return self.groupBy().agg(*exprs)

    def _group_keys(self, cols: Sequence[Any]) -> list[Expr]:
        return self._exprs([self._numbered(k) if _is_ordinal(k) else k for k in spread(cols)])
