"""Reading and writing JSON and CSV that is held in a column."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from firesteel.errors import PySparkValueError
from firesteel.sql.arguments import expect
from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions.basic import lit
from firesteel.sql.types import DataType
from firesteel.sql.utils import to_str


def from_json(
    col: ColumnOrName, schema: DataType | Column | str, options: Mapping[str, Any] | None = None
) -> Column:
    """Reads JSON as a struct, array or map. `options` are those of JSON files."""
    expect("schema", schema, Column, DataType, str)
    described = schema.json() if isinstance(schema, DataType) else schema
    return call("from_json", col, lit(described), *_options(options))


def to_json(col: ColumnOrName, options: Mapping[str, Any] | None = None) -> Column:
    """A struct, array or map as JSON text."""
    return call("to_json", col, *_options(options))


def schema_of_json(json: Column | str, options: Mapping[str, Any] | None = None) -> Column:
    """The type of a constant JSON text, in DDL."""
    expect("json", json, Column, str)
    return call("schema_of_json", lit(json), *_options(options))


def get_json_object(col: ColumnOrName, path: str) -> Column:
    """What a path such as `$.a[0]` leads to in JSON text, as text."""
    return call("get_json_object", col, lit(path))


def json_tuple(col: ColumnOrName, *fields: str) -> Column:
    """These fields of a JSON object, as the text columns `c0`, `c1` and so on."""
    if not fields:
        raise PySparkValueError(
            "json_tuple needs at least one field.", "CANNOT_BE_EMPTY", {"item": "field"}
        )
    return call("json_tuple", col, *map(lit, fields))


def json_array_length(col: ColumnOrName) -> Column:
    """How many elements a JSON array has; null for anything else."""
    return call("json_array_length", col)


def json_object_keys(col: ColumnOrName) -> Column:
    """The keys of a JSON object; null for anything else."""
    return call("json_object_keys", col)


def from_csv(
    col: ColumnOrName, schema: Column | str, options: Mapping[str, Any] | None = None
) -> Column:
    """Reads a line of CSV as a struct. `options` are those of CSV files."""
    expect("schema", schema, Column, str)
    return call("from_csv", col, lit(schema), *_options(options))


def to_csv(col: ColumnOrName, options: Mapping[str, Any] | None = None) -> Column:
    """A struct as a line of CSV."""
    return call("to_csv", col, *_options(options))


def schema_of_csv(csv: Column | str, options: Mapping[str, Any] | None = None) -> Column:
    """The type of a constant line of CSV, in DDL."""
    expect("csv", csv, Column, str)
    return call("schema_of_csv", lit(csv), *_options(options))


def _options(options: Mapping[str, Any] | None) -> list[Column]:
    """The options as a last argument, if there are any."""
    if not options:
        return []
    return [call("map", *(lit(to_str(part)) for entry in options.items() for part in entry))]
