"""Functions that give a table, as `spark.tvf`."""

from typing import TYPE_CHECKING

from firesteel._missing import NamesWhatIsMissing
from firesteel.sql.column import Column, to_expr
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.utils import ShownAsImported

if TYPE_CHECKING:
    from firesteel.sql.session import SparkSession


class TableValuedFunction(NamesWhatIsMissing, ShownAsImported):
    """Generators over constants, or over `outer` columns in a lateral join."""

    def __init__(self, sparkSession: "SparkSession") -> None:
        self._session = sparkSession

    def _call(self, name: str, *args: Column) -> DataFrame:
        frame = self._session._core.table_function(name, [to_expr(arg) for arg in args])
        return DataFrame(frame, self._session)

    def range(
        self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None
    ) -> DataFrame:
        """See `SparkSession.range`."""
        return self._session.range(start, end, step, numPartitions)

    def explode(self, collection: Column) -> DataFrame:
        """A row for each item of an array or entry of a map."""
        return self._call("explode", collection)

    def explode_outer(self, collection: Column) -> DataFrame:
        """As `explode`, with one row of nulls for an empty or null collection."""
        return self._call("explode_outer", collection)

    def posexplode(self, collection: Column) -> DataFrame:
        """As `explode`, with each item's position."""
        return self._call("posexplode", collection)

    def posexplode_outer(self, collection: Column) -> DataFrame:
        """As `explode_outer`, with each item's position."""
        return self._call("posexplode_outer", collection)

    def inline(self, input: Column) -> DataFrame:
        """A row for each struct of an array, with a column for each field."""
        return self._call("inline", input)

    def inline_outer(self, input: Column) -> DataFrame:
        """As `inline`, with one row of nulls for an empty or null array."""
        return self._call("inline_outer", input)

    def json_tuple(self, input: Column, *fields: Column) -> DataFrame:
        """One row, with a column for each of these keys of a JSON object."""
        return self._call("json_tuple", input, *fields)

    def stack(self, n: Column, *fields: Column) -> DataFrame:
        """The values, laid out in `n` rows."""
        return self._call("stack", n, *fields)
