"""A partitioned table's folders, such as `year=2024/region=north`."""

import os
from collections.abc import Mapping
from urllib.parse import unquote

from firesteel._core import Expr
from firesteel.errors import AnalysisException
from firesteel.sql import types as T
from firesteel.sql.catalog.metastore import Relation, TableDefinition
from firesteel.sql.catalog.names import show_name
from firesteel.sql.catalog.resolver import Resolver, stored_type
from firesteel.sql.catalog.tables import as_table, delete_rows, redefine

#: Values by column, as in `PARTITION (year = 2024, region)`. `None` leaves a column to the rows.
Spec = Mapping[str, Expr | None]

_NULL = "__HIVE_DEFAULT_PARTITION__"
_ESCAPES = {code: f"%{code:02X}" for code in (*range(1, 32), 127, *map(ord, "\"#%'*/:=?\\{[]^"))}


def as_partitioned(relation: Relation, action: str) -> TableDefinition:
    table = as_table(relation, action)
    if not table.partition_by:
        raise AnalysisException(
            f"{action} needs a partitioned table, which {show_name(relation.parts)} is not.",
            "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY",
        )
    return table


def folders_on_disk(table: TableDefinition) -> list[str]:
    folders = [""]
    for name in table.partition_by:
        folders = [
            os.path.join(folder, entry)
            for folder in folders
            if os.path.isdir(parent := os.path.join(table.location, folder))
            for entry in os.listdir(parent)
            if unquote(entry).lower().startswith(f"{name.lower()}=")
        ]
    return sorted(folders)


def levels(resolver: Resolver, table: TableDefinition, spec: Spec) -> dict[str, str]:
    """The folder name for each column that `spec` gives a value, in the table's order."""
    given = {name.lower(): value for name, value in spec.items()}
    unknown = given.keys() - {name.lower() for name in table.partition_by}
    if unknown:
        raise AnalysisException(
            f"`{min(unknown)}` is not a partition column. They are: {table.partition_by}.",
            "PARTITIONS_NOT_FOUND",
        )
    found = {}
    for name in table.partition_by:
        if (value := given.get(name.lower())) is not None:
            typed = value.cast(stored_type(table.schema[name].dataType).json())
            text = resolver.constant(typed.cast(T.StringType().json())) or _NULL
            found[name] = f"{name.translate(_ESCAPES)}={text.translate(_ESCAPES)}"
    return found


def matching(resolver: Resolver, table: TableDefinition, spec: Spec) -> list[str]:
    """The table's partitions that have the values of `spec`."""
    wanted = set(levels(resolver, table, spec).values())
    known = folders_on_disk(table) if table.partitions is None else table.partitions
    return [folder for folder in known if wanted <= set(folder.split(os.sep))]


def recover(resolver: Resolver, relation: Relation) -> None:
    """Makes every partition folder that exists count."""
    table = as_partitioned(relation, "Recovering partitions")
    if table.partitions is not None:
        table = table._replace(partitions=folders_on_disk(table))
    redefine(resolver, relation, table)


def add(resolver: Resolver, relation: Relation, spec: Spec, if_not_exists: bool) -> None:
    table = as_partitioned(relation, "ADD PARTITION")
    names = levels(resolver, table, spec)
    if len(names) < len(table.partition_by):
        raise AnalysisException(f"ADD PARTITION needs a value for each of {table.partition_by}.")
    folder = os.path.join(*names.values())
    if matching(resolver, table, spec):
        if if_not_exists:
            return
        raise AnalysisException(f"The partition {folder} exists.", "PARTITIONS_ALREADY_EXIST")
    os.makedirs(os.path.join(table.location, folder), exist_ok=True)
    if table.partitions is not None:
        table = table._replace(partitions=sorted([*table.partitions, folder]))
    redefine(resolver, relation, table)


def drop(resolver: Resolver, relation: Relation, spec: Spec, if_exists: bool) -> None:
    """Deletes a managed table's partitions. An external table only stops reading them."""
    table = as_partitioned(relation, "DROP PARTITION")
    dropped = matching(resolver, table, spec)
    if not dropped and not if_exists:
        raise AnalysisException(
            f"{show_name(relation.parts)} has no such partition.", "PARTITIONS_NOT_FOUND"
        )
    if table.managed:
        delete_rows(resolver, relation, dropped)
    else:
        kept = [folder for folder in matching(resolver, table, {}) if folder not in dropped]
        redefine(resolver, relation, table._replace(partitions=kept))
