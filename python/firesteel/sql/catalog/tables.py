"""Making, changing and dropping tables and databases.

The catalog deletes only the folders of managed tables, and a managed table can be made only where
there are no files. So nothing is ever deleted that the catalog did not write.
"""

import contextlib
import os
import shutil
from collections.abc import Callable, Sequence

from firesteel._core import Frame
from firesteel._missing import unsupported
from firesteel._paths import local_path
from firesteel.errors import AnalysisException, SparkRuntimeException
from firesteel.sql import types as T
from firesteel.sql.catalog import views
from firesteel.sql.catalog.metastore import (
    DatabaseDefinition,
    Relation,
    TableDefinition,
    ViewDefinition,
)
from firesteel.sql.catalog.names import folder_name, show_name
from firesteel.sql.catalog.resolver import Resolver, column
from firesteel.sql.catalog.shared import writing
from firesteel.sql.catalog.shared.relations import SharedRelation


def as_table(relation: Relation, action: str) -> TableDefinition:
    """The definition of a relation that `action` needs to be a table."""
    if isinstance(relation, SharedRelation):
        raise unsupported(f"{action} for the shared table {show_name(relation.parts)}")
    if not isinstance(relation.definition, TableDefinition):
        raise AnalysisException(
            f"{action} needs a table, but {show_name(relation.parts)} is a view.",
            "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE",
        )
    return relation.definition


def redefine(
    resolver: Resolver, relation: Relation, definition: TableDefinition | ViewDefinition
) -> None:
    """Records a changed definition, or that the files under an unchanged one have changed."""
    relation.definition = definition
    if not relation.temporary:
        resolver.metastore.put(relation)
    resolver.forget(relation)
    if isinstance(definition, TableDefinition):
        resolver.files_changed(definition.location)


def split_path(
    options: dict[str, str], resolve: Callable[[str], str] = local_path
) -> tuple[str, dict[str, str]]:
    """The location that the option `path` names, or "", and the other options."""
    paths = [resolve(value) for key, value in options.items() if key.lower() == "path"]
    others = {key: value for key, value in options.items() if key.lower() != "path"}
    return (paths[-1] if paths else ""), others


def create_table(
    resolver: Resolver,
    parts: Sequence[str],
    table: TableDefinition,
    rows: Frame | None = None,
    mode: str = "error",
) -> None:
    """Makes a table: empty, over existing files, or of `rows`. It is managed if it has no location.

    If the name is taken, `mode` says what to do: error, ignore or overwrite.
    """
    with resolver.metastore.lock:
        relation = views.permanent_relation(resolver, parts)
        old = views.namesake(resolver, relation)
        if old is not None and mode == "ignore":
            return
        if old is not None and mode != "overwrite":
            raise views.already_exists(relation)
        replaced = None if old is None else as_table(old, "Replacing a table")
        owned = replaced.location if replaced is not None and replaced.managed else None
        if not table.location:
            location = owned or _free_location(resolver, relation)
            table = table._replace(location=location, managed=True)
        if rows is not None:
            table = _arranged(table._replace(schema=T.schema_from_json(rows.schema)))
            _write_first_rows(table, rows, mode)
        elif table.managed:
            table = _arranged(table)
            if owned:
                _delete(resolver, owned)
            os.makedirs(table.location, exist_ok=True)
        else:
            table = over_files(resolver, table)
        if old is not None:
            resolver.set_cached(old, False)
        redefine(resolver, relation, table)
        if owned and os.path.commonpath([owned, table.location]) not in (owned, table.location):
            _delete(resolver, owned)


def _has_files(path: str) -> bool:
    return bool(os.listdir(path)) if os.path.isdir(path) else os.path.lexists(path)


def _free_location(resolver: Resolver, relation: Relation) -> str:
    assert relation.database is not None
    location = os.path.join(resolver.metastore.database(relation.database).location, relation.name)
    if _has_files(location):
        raise SparkRuntimeException(
            f"The managed table {show_name(relation.parts)} would lie in {location}, which holds "
            "files that the catalog does not know. Remove them, or use another name. With "
            "enableHiveSupport(), the catalog remembers its tables between runs.",
            "LOCATION_ALREADY_EXISTS",
        )
    return location


def _write_first_rows(table: TableDefinition, rows: Frame, mode: str) -> None:
    if not table.managed and mode in ("error", "ignore") and _has_files(table.location):
        raise AnalysisException(
            f"{table.location} already holds files. Use an empty folder, or create the table "
            "without a query to read them.",
            "CREATE_TABLE_AS_SELECT_WITH_NON_EMPTY_DIRECTORY",
        )
    # A new definition replaces every partition, whatever the session's setting says.
    options = {"partitionOverwriteMode": "static"} if table.partition_by else {}
    how = "overwrite" if mode == "overwrite" else "append"
    write_files(table, rows, table.location, how, table.partition_by, options)


def write_files(
    table: TableDefinition,
    rows: Frame,
    path: str,
    mode: str,
    partition_by: Sequence[str],
    options: dict[str, str],
) -> None:
    """Writes rows in the table's format. `options` take precedence over the table's own."""
    if table.sort_by:
        rows = rows.sort([column(name).sorted(False, True) for name in table.sort_by], True)
    given = {key.lower() for key in options}
    kept = {key: value for key, value in table.options.items() if key.lower() not in given}
    rows.write(table.format, path, mode, kept | options, partition_by)


def over_files(resolver: Resolver, table: TableDefinition) -> TableDefinition:
    """Completes the definition of a table whose files are someone else's."""
    if table.schema.fields:
        # As in Spark, declared partitions count only once they are added or recovered.
        return _arranged(table._replace(partitions=[] if table.partition_by else None))
    rows = resolver.core.read(table.format, [table.location], None, table.options)
    folders = [os.path.relpath(local_path(path), table.location) for path in rows.input_files()]
    levels = folders[0].split(os.sep)[:-1] if folders else []
    count = sum("=" in level for level in levels)
    partition_by = rows.names[len(rows.names) - count :]
    return table._replace(schema=T.schema_from_json(rows.schema), partition_by=partition_by)


def _arranged(table: TableDefinition) -> TableDefinition:
    """Checks the columns, and puts those of partitions last."""
    if not table.schema.fields:
        raise AnalysisException(
            "A table needs columns, a query, or a location with files.", "UNABLE_TO_INFER_SCHEMA"
        )
    views.check_distinct(table.schema.names)
    views.check_distinct(table.partition_by)
    fields = {field.name.lower(): field for field in table.schema.toNullable()}
    for name in (*table.partition_by, *table.bucket_by, *table.sort_by, *table.cluster_by):
        if name.lower() not in fields:
            raise AnalysisException(
                f"The table has no column `{name}`. It has: {', '.join(table.schema.names)}.",
                "COLUMN_NOT_DEFINED_IN_TABLE",
            )
    last = [fields.pop(name.lower()) for name in table.partition_by]
    if not fields:
        raise AnalysisException(
            "At least one column must not be a partition column.",
            "ALL_PARTITION_COLUMNS_NOT_ALLOWED",
        )
    schema = T.StructType([*fields.values(), *last])
    return table._replace(schema=schema, partition_by=[field.name for field in last])


def _delete(resolver: Resolver, location: str) -> None:
    if os.path.islink(location):
        os.remove(location)
    elif os.path.exists(location):
        shutil.rmtree(location)
    resolver.core.clear_caches(location)


def drop_table(resolver: Resolver, parts: Sequence[str], if_exists: bool) -> None:
    """Drops a table or a view. Only a managed table's files go with it."""
    with resolver.metastore.lock:
        relation = resolver.find(parts)
        if relation is None:
            if not if_exists:
                raise resolver.not_found(parts)
        elif not isinstance(relation, SharedRelation):
            _drop(resolver, relation)
    if isinstance(relation, SharedRelation):  # it may wait for a writer, so outside the lock
        relation.place.drop(if_exists)


def _drop(resolver: Resolver, relation: Relation) -> None:
    views.remove(resolver, relation)
    if isinstance(relation.definition, TableDefinition) and relation.definition.managed:
        _delete(resolver, relation.definition.location)


def delete_rows(resolver: Resolver, relation: Relation, folders: Sequence[str] | None) -> None:
    """Empties a managed table, or deletes these of its partitions."""
    if isinstance(relation, SharedRelation):
        writing.truncate(relation.place, resolver.core)
        return
    table = as_table(relation, "TRUNCATE TABLE")
    if not table.managed:
        raise AnalysisException(
            f"{show_name(relation.parts)} is an external table, whose files the catalog never "
            "deletes. Use INSERT OVERWRITE.",
            "UNSUPPORTED_FEATURE.TABLE_OPERATION",
        )
    with resolver.metastore.lock:
        paths = [table.location] if folders is None else [f"{table.location}/{f}" for f in folders]
        for path in paths:
            _delete(resolver, path)
        os.makedirs(table.location, exist_ok=True)
        redefine(resolver, relation, table)


def rename(resolver: Resolver, relation: Relation, parts: Sequence[str]) -> None:
    """Renames a table or view within its database. A managed table's folder moves with it."""
    with resolver.metastore.lock:
        if relation.temporary:
            renamed = views.temporary_relation(resolver, parts[-1:], relation.database is not None)
        else:
            renamed = views.permanent_relation(resolver, [*relation.parts[:1], parts[-1]])
        if len(parts) > 1 and resolver.database_name(parts[:-1]) != relation.database:
            raise AnalysisException(f"{show_name(relation.parts)} can't move to another database.")
        if views.namesake(resolver, renamed) is not None:
            raise views.already_exists(renamed)
        definition = relation.definition
        if definition is None:
            views.define_by_frame(renamed, resolver.plan(relation).rows)
        elif isinstance(definition, TableDefinition) and definition.managed:
            location = _free_location(resolver, renamed)
            if os.path.exists(definition.location):
                os.rename(definition.location, location)
            definition = definition._replace(location=location)
        renamed.definition, renamed.captured = definition, relation.captured
        cached = any(plan.is_cached for plan in relation.plans.values())
        views.remove(resolver, relation)
        views.add_view(resolver, renamed, replace=False)
        if cached:
            resolver.set_cached(renamed, True)


def create_database(
    resolver: Resolver,
    parts: Sequence[str],
    if_not_exists: bool,
    properties: dict[str, str],
    comment: str = "",
    location: str | None = None,
) -> None:
    metastore = resolver.metastore
    name = folder_name(resolver.database_name(parts))
    with metastore.lock:
        if name in metastore.databases and if_not_exists:
            return
        if name in metastore.databases or name == resolver.global_database:
            raise AnalysisException(
                f"The database `{name}` already exists.", "SCHEMA_ALREADY_EXISTS"
            )
        location = local_path(location or os.path.join(metastore.warehouse, f"{name}.db"))
        metastore.put_database(DatabaseDefinition(name, location, comment, properties))


def drop_database(resolver: Resolver, parts: Sequence[str], if_exists: bool, cascade: bool) -> None:
    metastore = resolver.metastore
    name = resolver.database_name(parts)
    with metastore.lock:
        if if_exists and name not in metastore.databases:
            return
        location = metastore.database(name).location
        if name == "default":
            raise AnalysisException(
                "The default database can't be dropped.", "UNSUPPORTED_FEATURE.DROP_DATABASE"
            )
        if metastore.relations[name] and not cascade:
            raise AnalysisException(
                f"The database `{name}` is not empty. Use CASCADE to drop its tables too.",
                "SCHEMA_NOT_EMPTY",
            )
        for relation in list(metastore.relations[name].values()):
            _drop(resolver, relation)
        metastore.remove_database(name)
        with contextlib.suppress(OSError):  # it stays if it holds anything else
            os.rmdir(location)
