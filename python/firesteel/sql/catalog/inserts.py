"""Putting rows into an existing table."""

import os
from collections.abc import Sequence

from firesteel import _core
from firesteel._core import Expr, Frame
from firesteel._paths import local_path
from firesteel.errors import AnalysisException
from firesteel.sql import types as T
from firesteel.sql.catalog import partitions
from firesteel.sql.catalog.metastore import Relation, TableDefinition
from firesteel.sql.catalog.names import show_name
from firesteel.sql.catalog.resolver import Resolver, stored_type
from firesteel.sql.catalog.sources import sources_by_target
from firesteel.sql.catalog.tables import as_table, redefine, write_files
from firesteel.sql.catalog.views import check_distinct
from firesteel.sql.conversion import literal

_TEXT = (T.StringType, T.CharType, T.VarcharType)
_FAMILIES = (T.NumericType, T.DatetimeType, T.DayTimeIntervalType, T.YearMonthIntervalType)


def insert(
    resolver: Resolver,
    relation: Relation,
    rows: Frame,
    overwrite: bool,
    names: Sequence[str] | None = None,
    spec: partitions.Spec | None = None,
    options: dict[str, str] | None = None,
) -> None:
    """Adds rows, or replaces the table or the partitions that `spec` names.

    The columns of `rows` go to the columns `names`, or to all in turn. The others get null.
    """
    table = as_table(relation, "An insert")
    fixed = partitions.levels(resolver, table, spec or {})
    if list(fixed) != table.partition_by[: len(fixed)]:
        raise AnalysisException(
            f"Of the partition columns {table.partition_by}, those with a value must come first."
        )
    fields = [field for field in table.schema if field.name not in fixed]
    rows = conform(resolver, relation, rows, fields, names)
    path = os.path.join(table.location, *fixed.values())
    before = _files(table)
    mode = "overwrite" if overwrite else "append"
    write_files(table, rows, path, mode, table.partition_by[len(fixed) :], options or {})
    if table.partitions is not None:
        written = {os.path.dirname(file) for file in _files(table) - before}
        known = written.union(table.partitions).intersection(partitions.folders_on_disk(table))
        table = table._replace(partitions=sorted(known))
    redefine(resolver, relation, table)


def _files(table: TableDefinition) -> set[str]:
    """Needed only where partitions count one by one."""
    if table.partitions is None or not os.path.exists(table.location):
        return set()
    files = _core.list_files([table.location])
    return {os.path.relpath(local_path(path), table.location) for path, _ in files}


def conform(
    resolver: Resolver,
    relation: Relation,
    rows: Frame,
    fields: list[T.StructField],
    names: Sequence[str] | None,
) -> Frame:
    """`rows` with exactly the names and types of `fields`."""
    known = [field.name for field in fields]
    targets = [name.lower() for name in (known if names is None else names)]
    check_distinct(targets)
    for name in set(targets) - {name.lower() for name in known}:
        raise AnalysisException(
            f"{show_name(relation.parts)} has no column `{name}` to insert into. It has: {known}.",
            "UNRESOLVED_COLUMN.WITH_SUGGESTION",
        )
    sources = sources_by_target(show_name(relation.parts), rows, targets)
    legacy = resolver.conf._is("spark.sql.storeAssignmentPolicy", "legacy")
    items = []
    for field in fields:
        value, kind = sources.get(field.name.lower(), (literal(None), T.NullType()))
        if not legacy and not _can_store(kind, field.dataType):
            raise AnalysisException(
                f"The column `{field.name}` of {show_name(relation.parts)} is "
                f"{field.dataType.simpleString()}, and can't safely take {kind.simpleString()}. "
                "Cast it first.",
                "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST",
            )
        value = value.cast(stored_type(field.dataType).json(), legacy)
        items.append(_within_length(value, field).alias([field.name]))
    return rows.select(items)


def _can_store(source: T.DataType, target: T.DataType) -> bool:
    """The ANSI rule: within a family of types, or from a simple value to text."""
    if source == target or isinstance(source, T.NullType):
        return True
    if isinstance(target, _TEXT):
        return isinstance(source, T.AtomicType)
    if isinstance(source, T.ArrayType) and isinstance(target, T.ArrayType):
        return _can_store(source.elementType, target.elementType)
    if isinstance(source, T.MapType) and isinstance(target, T.MapType):
        keys = _can_store(source.keyType, target.keyType)
        return keys and _can_store(source.valueType, target.valueType)
    if isinstance(source, T.StructType) and isinstance(target, T.StructType):
        pairs = zip(source, target, strict=False)
        return len(source) == len(target) and all(
            _can_store(a.dataType, b.dataType) for a, b in pairs
        )
    return any(isinstance(source, family) and isinstance(target, family) for family in _FAMILIES)


def _within_length(value: Expr, field: T.StructField) -> Expr:
    """Only trailing spaces may be cut to fit CHAR or VARCHAR, and CHAR is padded with them."""
    kind = field.dataType
    if not isinstance(kind, (T.CharType, T.VarcharType)):
        return value
    limit = literal(kind.length)
    too_long = Expr.call(">", [Expr.call("length", [Expr.call("rtrim", [value])]), limit])
    message = f"A value is too long for `{field.name}`, which is {kind.simpleString()}."
    if isinstance(kind, T.CharType):
        fitted = Expr.call("rpad", [value, limit, literal(" ")])
    else:
        fitted = Expr.call("substring", [value, literal(1), limit])
    return Expr.call("when", [too_long, Expr.call("raise_error", [literal(message)]), fitted])
