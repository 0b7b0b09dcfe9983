"""The `{name}` fields of `spark.sql`: values become SQL literals, never SQL code."""

import datetime
import decimal
import math
import string
from collections.abc import Mapping, Sequence
from typing import Any

from firesteel import _core
from firesteel.errors import PySparkValueError
from firesteel.sql.catalog.names import split_name
from firesteel.sql.column import Column
from firesteel.sql.conversion.columns import python_value
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.quoting import quote_name, quote_text


class QueryFormatter(string.Formatter):
    """Fills in a query's fields, and gathers its frames under the names that it gave them."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._given = [value for value in fields.values() if isinstance(value, DataFrame)]
        self.frames: dict[str, _core.Frame] = {}

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        value, key = super().get_field(field_name, args, kwargs)
        value = python_value(value)
        # A finite number stays one, so that a format such as {x:.2f} applies to it.
        plain = type(value) is int or (type(value) is float and math.isfinite(value))
        return (value if plain else self._sql(value, field_name)), key

    def format_field(self, value: Any, format_spec: str) -> str:
        # After a minus in the query, a negative number would start a comment.
        text = format(value, format_spec)
        return f" {text}" if text.startswith("-") else text

    def _sql(self, value: Any, field: str) -> str:
        value = python_value(value)
        if isinstance(value, DataFrame):
            name = f"_frame_{id(value._frame):x}"
            self.frames[name] = value._frame
            return name
        if isinstance(value, Column):
            return self._reference(value, field)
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

    def _reference(self, column: Column, field: str) -> str:
        name = str(column._expr)
        if any(name in df.columns for df in self._given):
            return quote_name(name, always=True)
        if "(" in name or " AS " in name:
            raise PySparkValueError(
                f"{{{field}}} must be a plain column, not {name}. Pass an expression in `args`.",
                "VALUE_NOT_PLAIN_COLUMN_REFERENCE",
            )
        parts = split_name(name) if "`" in name else name.split(".")
        return ".".join(quote_name(part, always=True) for part in parts)
