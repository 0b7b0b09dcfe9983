"""Making and dropping views."""

from collections.abc import Sequence

from firesteel._core import Frame
from firesteel.errors import AnalysisException, ParseException
from firesteel.sql import types as T
from firesteel.sql.catalog.metastore import Relation, TableDefinition, ViewDefinition
from firesteel.sql.catalog.names import folder_name, show_name
from firesteel.sql.catalog.resolver import Captured, Input, Plan, Query, Resolver
from firesteel.sql.catalog.shared.relations import SharedRelation


def temporary_relation(resolver: Resolver, parts: Sequence[str], is_global: bool) -> Relation:
    """A temporary view that has no contents yet and is not yet in the catalog."""
    if len(parts) != 1:
        raise ParseException(
            f"A temporary view belongs to no database, so {show_name(parts)} can't name one.",
            "INVALID_TEMP_OBJ_QUALIFIER",
        )
    return Relation(resolver.global_database if is_global else None, parts[0], None, True)


def permanent_relation(resolver: Resolver, parts: Sequence[str]) -> Relation:
    """A table or view that has no definition yet and is not yet in the catalog."""
    database, name = resolver.qualify(parts)
    if resolver.shared_place(parts) is not None:
        raise AnalysisException(
            f"The database `{database}` holds only shared tables. Put `{name}` in another, or make "
            "it a temporary view."
        )
    return Relation(resolver.metastore.database(database).name, folder_name(name), None)


def _group(resolver: Resolver, view: Relation) -> dict[str, Relation]:
    if view.database is None:
        return resolver.views
    shared = resolver.metastore
    return shared.global_views if view.temporary else shared.relations[view.database]


def namesake(resolver: Resolver, relation: Relation) -> Relation | None:
    """What now has the name that `relation` is to have."""
    return _group(resolver, relation).get(relation.name.lower())


def already_exists(relation: Relation) -> AnalysisException:
    message = (
        f"{show_name(relation.parts)} already exists. Drop it, replace it or use another name."
    )
    if relation.temporary:
        return AnalysisException(message, "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS")
    return AnalysisException(message, "TABLE_OR_VIEW_ALREADY_EXISTS")


def define_by_frame(view: Relation, frame: Frame) -> None:
    view.plans[None] = Plan(view.name, frame)


def define_by_query(
    resolver: Resolver,
    view: Relation,
    query: Query,
    columns: Sequence[tuple[str, str | None]] = (),
    comment: str | None = None,
    properties: dict[str, str] | None = None,
) -> None:
    """`columns` gives each column a new name, and perhaps a comment."""
    inputs: list[Input] = []
    frame = resolver.plan_query(query, inputs)
    old = namesake(resolver, view)
    if old is not None and any(old in resolver.sources(read.relation) for read in inputs):
        raise AnalysisException(
            f"The view {show_name(view.parts)} would read itself. Give it another name.",
            "RECURSIVE_VIEW",
        )
    if view.temporary:
        names = frozenset(r.parts[0].lower() for r in inputs if r.relation.database is None)
        view.captured = Captured(query, names)
    elif query.frames or any(read.relation.temporary for read in inputs):
        raise AnalysisException(
            f"The permanent view {show_name(view.parts)} can't read a temporary view or a "
            "DataFrame. Use CREATE TEMPORARY VIEW.",
            "INVALID_TEMP_OBJ_REFERENCE",
        )
    elif query.named or query.positional:
        raise AnalysisException(
            "The query of a permanent view can't have parameters. Use CREATE TEMPORARY VIEW.",
            "UNSUPPORTED_FEATURE.PARAMETER_MARKER_IN_UNEXPECTED_STATEMENT",
        )
    schema = _relabelled(T.schema_from_json(frame.schema), columns)
    database = resolver.current_database
    view.definition = ViewDefinition(
        schema, query.text, database, frame.names, comment, properties or {}
    )


def _relabelled(schema: T.StructType, columns: Sequence[tuple[str, str | None]]) -> T.StructType:
    if columns and len(columns) != len(schema):
        problem = "NOT_ENOUGH" if len(schema) < len(columns) else "TOO_MANY"
        raise AnalysisException(
            f"The view names {len(columns)} columns, but its query gives {len(schema)}.",
            f"CREATE_VIEW_COLUMN_ARITY_MISMATCH.{problem}_DATA_COLUMNS",
        )
    if columns:
        schema = T.StructType(
            [
                T.StructField(
                    name, field.dataType, field.nullable, {"comment": note} if note else {}
                )
                for (name, note), field in zip(columns, schema, strict=True)
            ]
        )
    check_distinct(schema.names)
    return schema


def check_distinct(names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise AnalysisException(
                f"There is more than one column `{name}`. Rename one.", "COLUMN_ALREADY_EXISTS"
            )
        seen.add(name.lower())


def add_view(resolver: Resolver, view: Relation, replace: bool) -> None:
    """Puts a defined view in the catalog."""
    with resolver.metastore.lock:
        old = namesake(resolver, view)
        if old is not None:
            if not replace:
                raise already_exists(view)
            if isinstance(old.definition, TableDefinition):
                raise AnalysisException(
                    f"{show_name(view.parts)} is a table, which a view can't replace.",
                    "EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE",
                )
            if old.cached:
                resolver.set_cached(old, False)
            resolver.metastore.version += 1
        if view.temporary:
            _group(resolver, view)[view.name.lower()] = view
        else:
            resolver.metastore.put(view)


def remove(resolver: Resolver, relation: Relation) -> None:
    """Takes a view, or a table without its files, out of the catalog and the cache."""
    with resolver.metastore.lock:
        resolver.set_cached(relation, False)
        if relation.temporary:
            del _group(resolver, relation)[relation.name.lower()]
            resolver.metastore.version += 1
        else:
            resolver.metastore.remove(relation)


def is_table(relation: Relation) -> bool:
    """Whether it is a table, of files or shared, and no view."""
    of_files = isinstance(relation.definition, TableDefinition) and not relation.temporary
    return of_files or isinstance(relation, SharedRelation)


def drop_view(resolver: Resolver, parts: Sequence[str], if_exists: bool) -> None:
    view = resolver.find(parts)
    if view is None:
        if not if_exists:
            raise resolver.not_found(parts)
    elif is_table(view):
        raise AnalysisException(
            f"{show_name(parts)} is a table. Use DROP TABLE.", "WRONG_COMMAND_FOR_OBJECT_TYPE"
        )
    else:
        remove(resolver, view)
