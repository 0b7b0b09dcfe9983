"""Finds, makes and drops Ignite's tables."""

import contextlib
import struct
import time
import uuid
from collections.abc import Sequence
from typing import NamedTuple

from pyignite.api.cache_config import cache_get_configuration
from pyignite.datatypes.prop_codes import PROP_QUERY_ENTITIES
from pyignite.queries.cache_info import CacheInfo
from pyignite.utils import hashcode

from firesteel.errors import AnalysisException
from firesteel.ignite.columns import BOXED, JAVA_CLASSES, Column, kind_of
from firesteel.ignite.connection import Node, Refused
from firesteel.ignite.objects import name_id
from firesteel.ignite.options import Options, quoted, stored_name
from firesteel.ignite.values import encode_text
from firesteel.sql import types as T

_OF_TABLE = "WHERE SCHEMA_NAME = ? AND TABLE_NAME = ?"
_KEEP_BINARY = 1
_SECONDS_TO_APPEAR = 10


class IgniteTable(NamedTuple):
    """`affinity` is the column that decides which node holds a row, if not the whole key."""

    name: str
    columns: list[Column]
    cache_name: str
    cache_id: int
    key_type: str
    value_type: str
    affinity: str | None

    @property
    def keys(self) -> list[str]:
        return [column.name for column in self.columns if column.is_key]

    @property
    def cache(self) -> bytes:
        """What starts a request about its entries."""
        return struct.pack("<iB", self.cache_id, _KEEP_BINARY)


def sql_name(options: Options) -> str:
    return f"{quoted(options.schema)}.{quoted(options.table)}"


def match(name: str, stored: Sequence[str]) -> str | None:
    """The stored name that a DataFrame's column stands for: exactly, or else in any case."""
    for candidate in (name, stored_name(name)):
        if candidate in stored:
            return candidate
    alike = [each for each in stored if each.upper() == name.upper()]
    return alike[0] if len(alike) == 1 else None


def find(node: Node, options: Options, expected: bool = False) -> IgniteTable | None:
    """Waits for a table that another program is still making, as its parts appear one by one."""
    deadline = time.monotonic() + min(options.access.timeout, _SECONDS_TO_APPEAR)
    while time.monotonic() < deadline:
        with contextlib.suppress(Refused, KeyError):
            if (table := _describe(node, options)) is not None or not expected:
                return table
        time.sleep(0.05)
    return _describe(node, options)


def _describe(node: Node, options: Options) -> IgniteTable | None:
    name = [encode_text(options.schema), encode_text(options.table)]
    found = node.sql(
        "SELECT CACHE_NAME, CACHE_ID, KEY_TYPE_NAME, VALUE_TYPE_NAME, AFFINITY_KEY_COLUMN, "
        f"KEY_ALIAS, VALUE_ALIAS FROM SYS.TABLES {_OF_TABLE}",
        name,
    )
    if not found:
        return None
    cache_name, cache_id, key_type, value_type, affinity, *whole = found[0]
    rows = node.sql(
        'SELECT COLUMN_NAME, "TYPE", "PRECISION", "SCALE", PK, NULLABLE '
        f"FROM SYS.TABLE_COLUMNS {_OF_TABLE}",
        name,
    )
    described = {row[0]: Column(row[0], _class_name(row[1]), *row[2:]) for row in rows}
    fields = _field_names(node, cache_id, value_type)
    columns = []
    for each in node.column_names(f"SELECT * FROM {sql_name(options)} WHERE 1 = 0"):
        if each in whole or each in ("_KEY", "_VAL"):
            columns.append(described[each]._replace(is_key=each in (whole[0], "_KEY")))
        else:
            columns.append(described[each]._replace(path=(*fields.get(each, each).split("."),)))
    shown = f"{options.schema}.{options.table}"
    return IgniteTable(shown, columns, cache_name, cache_id, key_type, value_type, affinity)


def get(node: Node, options: Options) -> IgniteTable:
    if (table := find(node, options)) is not None:
        return table
    names = node.sql("SELECT SCHEMA_NAME, TABLE_NAME FROM SYS.TABLES")
    alike = [
        f" There is {quoted(schema)}.{quoted(name)}."
        for schema, name in names
        if name.upper() == options.table.upper()
    ]
    raise AnalysisException(
        f"Ignite has no table {sql_name(options)}.{''.join(alike)} Check the options `schema` and "
        "`table`; a name keeps its case only in double quotes.",
        "TABLE_OR_VIEW_NOT_FOUND",
    )


def is_indexed(node: Node, options: Options, column: Column) -> bool:
    name = [encode_text(options.schema), encode_text(options.table)]
    indexes = node.sql(f'SELECT "COLUMNS" FROM SYS.INDEXES {_OF_TABLE}', name)
    return column.is_key or any(column.name in (columns or "") for (columns,) in indexes)


def _class_name(given: str | bytes) -> str:
    """H2 gives the name. Calcite gives the class, serialized as the hash of its name."""
    if isinstance(given, bytes):
        number = int.from_bytes(given[-4:], "little", signed=True)
        given = next((name for name in JAVA_CLASSES if hashcode(name) == number), "Java object")
    return BOXED.get(given, given)


def _field_names(node: Node, cache_id: int, value_type: str) -> dict[str, str]:
    """By column. They differ in a table that a Java class or a Spring file declares."""
    cache = CacheInfo(cache_id=cache_id, protocol_context=node.protocol_context)
    result = cache_get_configuration(node, cache)
    if result.status != 0:
        raise Refused(f"Ignite refused: {result.message}")
    return {
        alias["alias"]: alias["field_name"]
        for entity in result.value[PROP_QUERY_ENTITIES]
        if entity["value_type_name"] == value_type
        for alias in entity["field_name_aliases"]
    }


def plan_columns(schema: T.StructType, keys: Sequence[str]) -> list[Column]:
    """The columns of a new table."""
    names = [stored_name(name) for name in schema.names]
    _check_names(names)
    if not keys:
        raise AnalysisException(
            "A new Ignite table needs a key. Name its columns in the option `primaryKeyFields`."
        )
    matched = [match(key, names) for key in keys]
    if None in matched or len(set(matched)) < len(matched):
        raise AnalysisException(
            f"The option `primaryKeyFields` must name different columns among {schema.names}, but "
            f"names {list(keys)}."
        )
    columns = []
    for name, field in zip(names, schema.fields, strict=True):
        type = field.dataType
        digits = (type.precision, type.scale) if isinstance(type, T.DecimalType) else (-1, -1)
        columns.append(Column(name, kind_of(field).java, *digits, name in matched, path=(name,)))
    return columns


def _check_names(names: Sequence[str]) -> None:
    seen: dict[int, str] = {}
    for name in names:
        if not name or "." in name or name.upper() in ("_KEY", "_VAL"):
            raise AnalysisException(
                f"An Ignite column can't be called `{name}`: a dot means a nested field, and _KEY "
                "and _VAL are taken. Rename it."
            )
        if (number := name_id(name)) in seen:
            raise AnalysisException(
                f"Ignite can't tell the columns `{seen[number]}` and `{name}` apart, as it goes by "
                "a hash of the name in lower case. Rename one.",
                "COLUMN_ALREADY_EXISTS",
            )
        seen[number] = name


def create(node: Node, options: Options, columns: Sequence[Column]) -> None:
    by_name = {column.name: column for column in columns}
    _check_quotes(node, [options.table, *by_name])
    keys = [by_name[str(match(key, list(by_name)))] for key in options.keys]
    parameters = dict(options.parameters)
    if len(keys) == 1 and isinstance(keys[0].type, T.TimestampType | T.DateType):
        # Naming a type puts the key in an object. Calcite cuts a bare timestamp and can't make a
        # table on a bare date. Bytes must stay bare, or H2 never finds the key again.
        parameters.setdefault("key_type", f"SQL_KEY_{uuid.uuid4().hex}")
    definitions = ", ".join(map(_definition, columns))
    key = ", ".join(quoted(column.name) for column in keys)
    settings = ",".join(f"{name}={value}" for name, value in parameters.items())
    clause = f" WITH {quoted(settings)}" if settings else ""
    node.sql(f"CREATE TABLE {sql_name(options)} ({definitions}, PRIMARY KEY ({key})){clause}")


def _check_quotes(node: Node, names: Sequence[str]) -> None:
    """H2 pastes such a name into SQL of its own, and makes a table that can't even be dropped."""
    for name in names:
        if '"' in name and _runs_h2(node):
            raise AnalysisException(
                f"Ignite's H2 engine can't take the double quote in the name `{name}`. Rename it."
            )


def _runs_h2(node: Node) -> bool:
    with contextlib.suppress(Refused):
        return bool(node.sql("SELECT H2VERSION()"))
    return False


def _definition(column: Column) -> str:
    assert column.kind is not None
    digits = f"({column.precision}, {column.scale})" if column.precision > 0 else ""
    return f"{quoted(column.name)} {column.kind.sql}{digits}"


def drop(node: Node, options: Options) -> None:
    node.sql(f"DROP TABLE IF EXISTS {sql_name(options)}")
