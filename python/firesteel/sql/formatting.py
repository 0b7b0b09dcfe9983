"""The `{name}` fields of `spark.sql`: values become SQL literals, never SQL code."""

import datetime
import decimal
import math
import string
from collections.abc import Mapping, Sequence
from typing import Any

from firesteel import _core
from firesteel.errors import PySparkValueError
from firesteel.sql.column import Column
from firesteel.sql.conversion.columns import python_value
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.utils import quote_name, quote_text


class QueryFormatter(string.Formatter):
    """Fills in a query's fields, and gathers its frames under the names that it gave them."""

    def __init__(self) -> None:
        self.frames: dict[str, _core.Frame] = {}

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        value, key = super().get_field(field_name, args, kwargs)
        value = python_value(value)
        # A finite number stays one, so that a format such as {x:.2f} applies to it.
        plain = type(value) is int or (type(value) is float and math.isfinite(value))
        return (value if plain else self._sql(value, field_name)), key

    def _sql(self, value: Any, field: str) -> str:
        value = python_value(value)
        if isinstance(value, DataFrame):
            name = f"_frame_{id(value._frame):x}"
            self.frames[name] = value._frame
            return name
        if isinstance(value, Column):
            return _reference(value, field)
        if isinstance(value, (tuple, list, set, frozenset, range)):
            return f"({', '.join(self._sql(item, field) for item in value)})"
        if value is None:
            return "NULL"
        if isinstance(value, (int, float, decimal.Decimal)):
            return str(value) if math.isfinite(value) else f"DOUBLE('{value}')"
        if isinstance(value, datetime.date):
            return f"{'TIMESTAMP' if isinstance(value, datetime.datetime) else 'DATE'} '{value}'"
        if isinstance(value, (bytes, bytearray)):
            return f"X'{value.hex()}'"
        return quote_text(str(value))


def _reference(column: Column, field: str) -> str:
    name = str(column._expr)
    if any(mark in name for mark in "()") or " AS " in name:
        raise PySparkValueError(
            f"{{{field}}} must be a plain column, not {name}. Pass an expression through `args`.",
            "VALUE_NOT_PLAIN_COLUMN_REFERENCE",
        )
    return ".".join(quote_name(part, always=True) for part in _parts(name))


def _parts(name: str) -> list[str]:
    from firesteel.sql.catalog.names import split_name

    return split_name(name) if "`" in name else name.split(".")
