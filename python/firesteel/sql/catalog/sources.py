"""Which column of an insert's rows goes to which of the table's."""

from collections.abc import Sequence

from firesteel._core import Expr, Frame
from firesteel.errors import AnalysisException
from firesteel.sql import types as T


def sources_by_target(
    table: str, rows: Frame, targets: Sequence[str]
) -> dict[str, tuple[Expr, T.DataType]]:
    """The column of `rows`, and its type, that goes to each of `targets` in turn."""
    if len(targets) != len(rows.names):
        problem = "TOO_MANY" if len(rows.names) > len(targets) else "NOT_ENOUGH"
        raise AnalysisException(
            f"The insert into {table} is for the columns {targets}, but the rows have "
            f"{rows.names}.",
            f"INSERT_COLUMN_ARITY_MISMATCH.{problem}_DATA_COLUMNS",
        )
    kinds = [field.dataType for field in T.schema_from_json(rows.schema)]
    return dict(zip(targets, zip(rows.columns(), kinds, strict=True), strict=True))
