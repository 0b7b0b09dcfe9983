"""What every part of `DataFrame` builds on: the plan, its session and its schema."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from firesteel._core import Expr, Frame
from firesteel.errors import PySparkIndexError
from firesteel.sql.arguments import spread, wrong_type
from firesteel.sql.column import Column, to_expr
from firesteel.sql.types import StructType, schema_from_json

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame
    from firesteel.sql.session import SparkSession


class ColumnSet(Column):
    """The columns that `colRegex` matched, which only a list of columns can take."""

    def __init__(self, pattern: str, members: list[Expr]) -> None:
        super().__init__(members[0] if len(members) == 1 else Expr.column(pattern))
        self._members = members


class DataFrameBase:
    def __init__(self, frame: Frame, session: SparkSession) -> None:
        self._frame = frame
        self.sparkSession = session

    @cached_property
    def schema(self) -> StructType:
        """The columns' names and types."""
        return schema_from_json(self._frame.schema)

    @property
    def columns(self) -> list[str]:
        """The columns' names, in order."""
        return self._frame.names

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        """Each column's name and type, as text."""
        return [(field.name, field.dataType.simpleString()) for field in self.schema.fields]

    def _derive(self, frame: Frame) -> DataFrame:
        from firesteel.sql.dataframe import DataFrame

        return DataFrame(frame, self.sparkSession)

    def _setting(self, key: str, default: str) -> str:
        value = self.sparkSession._core.get(key)
        return default if value is None else value

    def _fold(self, names: Sequence[str]) -> list[str]:
        """Names in the form in which this session compares them."""
        if self._setting("spark.sql.caseSensitive", "false").lower() == "true":
            return list(names)
        return [name.lower() for name in names]

    def _exprs(self, columns: Sequence[Any]) -> list[Expr]:
        """Columns and names, given one by one or as a list."""
        exprs: list[Expr] = []
        for column in spread(columns):
            exprs += column._members if isinstance(column, ColumnSet) else [to_expr(column)]
        return exprs

    def _numbered(self, ordinal: int) -> Column:
        """The column at a position that counts from 1."""
        columns = self._frame.columns()
        if ordinal < 1:
            raise PySparkIndexError(
                f"Columns are numbered from 1, but got {ordinal}.", "INDEX_NOT_POSITIVE"
            )
        if ordinal > len(columns):
            raise PySparkIndexError(
                f"There is no column {ordinal}: the last is {len(columns)}.", "INDEX_OUT_OF_RANGE"
            )
        return Column(columns[ordinal - 1])

    def _position(self, name: str) -> int | None:
        """Where the column of this name lies; `None` for a field within a column."""
        bound = self._frame.column(name)
        chosen = self._frame.select([bound])
        wanted, *names = self._fold([chosen.names[0], *self.columns])
        candidates = [at for at, candidate in enumerate(names) if candidate == wanted]
        if len(candidates) == 1 and "." not in name:
            return candidates[0]
        columns = self._frame.columns()
        for at in candidates:
            if self._frame.select([columns[at]]).fingerprint() == chosen.fingerprint():
                return at
        return None


def frame_of(other: object, name: str = "other") -> Frame:
    """The plan of an argument that must be a DataFrame."""
    if not isinstance(other, DataFrameBase):
        raise wrong_type(name, "DataFrame", other)
    return other._frame
