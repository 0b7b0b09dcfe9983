"""CREATE, DROP and ALTER."""

from typing import Any

from firesteel._missing import unsupported
from firesteel._paths import local_path
from firesteel._store import DATABASE
from firesteel.errors import AnalysisException, ParseException
from firesteel.sql import types as T
from firesteel.sql.catalog import partitions, tables, views
from firesteel.sql.catalog.definitions import schema_of
from firesteel.sql.catalog.metastore import Relation, TableDefinition, ViewDefinition
from firesteel.sql.catalog.names import file_format, show_name
from firesteel.sql.catalog.shared.relations import SharedRelation
from firesteel.sql.commands import shared
from firesteel.sql.commands.statement import Statement

_DATABASE = ("DATABASE", "SCHEMA", "NAMESPACE")


def create(sql: Statement) -> None:
    replacing = sql.take("OR REPLACE")
    is_global = sql.take("GLOBAL")
    temporary = sql.take("TEMPORARY", "TEMP")
    if is_global and not temporary:
        raise sql.error("TEMPORARY")
    if sql.take("VIEW") or (temporary and sql.take("TABLE")):
        _create_view(sql, replacing, temporary, is_global)
    elif sql.word() == "FUNCTION":
        raise unsupported("the SQL statement CREATE FUNCTION", "Use spark.udf.register.")
    elif sql.word() == "TABLE" or sql.word() == "EXTERNAL":
        external = sql.take("EXTERNAL")
        sql.expect("TABLE")
        _create_table(sql, replacing, external)
    elif not (replacing or temporary) and sql.take(*_DATABASE):
        _create_database(sql)
    else:
        raise sql.refuse("CREATE")


def replace(sql: Statement) -> None:
    sql.expect("TABLE")
    _create_table(sql, replacing=True, external=False, must_exist=True)


def _if_not_exists(sql: Statement, replacing: bool) -> bool:
    given = sql.take("IF NOT EXISTS")
    if given and replacing:
        raise ParseException("Use OR REPLACE or IF NOT EXISTS, not both.", "PARSE_SYNTAX_ERROR")
    return given


def _create_database(sql: Statement) -> None:
    if_not_exists, parts = sql.take("IF NOT EXISTS"), sql.name()
    comment, location, properties = "", None, {}
    while sql.kind() != "end":
        if sql.take("COMMENT"):
            comment = sql.string()
        elif sql.take("LOCATION"):
            location = sql.string()
        else:
            sql.expect("WITH DBPROPERTIES", "WITH PROPERTIES")
            properties = sql.pairs()
    tables.create_database(sql.resolver, parts, if_not_exists, properties, comment, location)


def _create_view(sql: Statement, replacing: bool, temporary: bool, is_global: bool) -> None:
    if_not_exists, parts = _if_not_exists(sql, replacing), sql.name()
    if temporary:
        view = views.temporary_relation(sql.resolver, parts, is_global)
    else:
        view = views.permanent_relation(sql.resolver, parts)
    typed = sql.word() == "(" and sql.word(2) not in (",", ")", "COMMENT")
    if temporary and sql.take("USING SHARED"):
        views.define_by_query(sql.resolver, view, shared.view_query(sql))
    elif temporary and (typed or sql.word() == "USING"):
        view.definition = _view_of_files(sql, sql.listed(sql.field) if typed else [])
    else:
        columns = sql.listed(lambda: _view_column(sql)) if sql.word() == "(" else []
        comment, properties = None, {}
        while not sql.take("AS"):
            if sql.take("COMMENT"):
                comment = sql.string()
            elif sql.take("TBLPROPERTIES"):
                properties = sql.pairs()
            else:
                raise sql.error("AS and a query")
        views.define_by_query(sql.resolver, view, sql.query(), columns, comment, properties)
    if not (if_not_exists and views.namesake(sql.resolver, view)):
        views.add_view(sql.resolver, view, replacing)


def _view_column(sql: Statement) -> tuple[str, str | None]:
    return sql.identifier(), sql.string() if sql.take("COMMENT") else None


def _view_of_files(sql: Statement, fields: list[T.StructField]) -> TableDefinition:
    sql.expect("USING")
    source = file_format(".".join(sql.dotted()))
    location, options = tables.split_path(sql.pairs() if sql.take("OPTIONS") else {})
    sql.end()
    if not location:
        raise AnalysisException("A view of files needs OPTIONS (path '...').")
    table = TableDefinition(T.StructType(fields), source, location, options=options)
    return tables.over_files(sql.resolver, table)


def _create_table(
    sql: Statement, replacing: bool, external: bool, must_exist: bool = False
) -> None:
    if_not_exists, parts = _if_not_exists(sql, replacing), sql.name()
    if must_exist and sql.resolver.permanent(parts) is None:
        raise sql.resolver.not_found(parts)
    place = sql.resolver.shared_place(parts)
    in_shared = sql.resolver.qualify(parts)[0] == DATABASE
    if place is None and (
        sql.mentions("USING SHARED") or in_shared and sql.mentions("PRIMARY KEY")
    ):
        place = sql.resolver.shared.place(parts)
    if place is not None:
        if external:
            raise AnalysisException("A shared table lies in the store, so it can't be EXTERNAL.")
        mode = "overwrite" if replacing else "ignore" if if_not_exists else "error"
        shared.create(sql, place, mode)
        return
    table = TableDefinition(T.StructType(), sql.session.conf.get("spark.sql.sources.default"))
    if sql.take("LIKE"):
        table = _like(sql, table)
    elif sql.word() == "(" and not sql.at_query():
        table = table._replace(schema=T.StructType(sql.listed(sql.field)))
    while sql.kind() != "end" and not sql.take("AS") and not sql.at_query():
        table = table._replace(**_table_clause(sql, table))
    path, options = tables.split_path(table.options)
    if path and table.location:
        raise ParseException("Give LOCATION or the option path, not both.", "PARSE_SYNTAX_ERROR")
    table = table._replace(
        format=file_format(table.format), location=table.location or path, options=options
    )
    if external and not table.location:
        raise AnalysisException("An EXTERNAL table needs a LOCATION.")
    rows = None
    if sql.kind() != "end":
        if table.schema.fields:
            raise ParseException(
                "A table that is made of a query takes its columns from it; leave theirs out.",
                "PARSE_SYNTAX_ERROR",
            )
        rows = sql.resolver.plan_query(sql.query())
    # OR REPLACE speaks of a table, so it must not overwrite files that no table has.
    old = sql.resolver.permanent(parts)
    mode = "overwrite" if replacing and old else "ignore" if if_not_exists else "error"
    tables.create_table(sql.resolver, parts, table, rows, mode)


def _like(sql: Statement, default: TableDefinition) -> TableDefinition:
    model = sql.relation()
    if not isinstance(model.definition, TableDefinition):
        return default._replace(schema=schema_of(sql.resolver, model))
    return model.definition._replace(
        location="", managed=False, partitions=None, comment=None, properties={}
    )


def _table_clause(sql: Statement, table: TableDefinition) -> dict[str, Any]:
    """The parts of the definition that the next clause sets."""
    if sql.take("USING", "STORED AS"):
        return {"format": ".".join(sql.dotted())}
    if sql.take("OPTIONS"):
        return {"options": sql.pairs()}
    if sql.take("TBLPROPERTIES"):
        return {"properties": sql.pairs()}
    if sql.take("COMMENT"):
        return {"comment": sql.string()}
    if sql.take("LOCATION"):
        return {"location": local_path(sql.string())}
    if sql.take("CLUSTER BY"):
        return {"cluster_by": sql.listed(sql.identifier)}
    if sql.take("CLUSTERED BY"):
        bucket_by = sql.listed(sql.identifier)
        sort_by = sql.listed(lambda: _ascending(sql)) if sql.take("SORTED BY") else []
        sql.expect("INTO")
        buckets = sql.integer()
        sql.expect("BUCKETS")
        return {"bucket_by": bucket_by, "sort_by": sort_by, "buckets": buckets}
    if sql.take("PARTITIONED BY"):
        schema = T.StructType(table.schema.fields)
        return {
            "partition_by": sql.listed(lambda: _partition_column(sql, schema)),
            "schema": schema,
        }
    if sql.word() == "ROW":
        raise unsupported("Hive's ROW FORMAT", "Write USING csv OPTIONS (sep '...').")
    raise sql.error("a clause such as USING, PARTITIONED BY, LOCATION or AS")


def _ascending(sql: Statement) -> str:
    name = sql.identifier()
    sql.take("ASC")
    return name


def _partition_column(sql: Statement, schema: T.StructType) -> str:
    """A column's name, or the definition of one more column of `schema`."""
    if sql.word(1) == "(":
        raise unsupported(f"the partition transform {sql.word().lower()}", "Partition by a column.")
    if sql.word(1) in (",", ")"):
        return sql.identifier()
    return schema.add(sql.field()).names[-1]


def drop(sql: Statement) -> None:
    kind = sql.word()
    if not sql.take("TABLE", "VIEW", *_DATABASE, "TEMPORARY FUNCTION", "FUNCTION"):
        raise sql.refuse("DROP")
    if_exists, parts = sql.take("IF EXISTS"), sql.name()
    cascade = kind in _DATABASE and not sql.take("RESTRICT") and sql.take("CASCADE")
    if kind == "TABLE":
        sql.take("PURGE")
    sql.end()
    if kind == "TABLE":
        tables.drop_table(sql.resolver, parts, if_exists)
    elif kind == "VIEW":
        views.drop_view(sql.resolver, parts, if_exists)
    elif kind in _DATABASE:
        tables.drop_database(sql.resolver, parts, if_exists, cascade)
    elif (name := ".".join(parts).lower()) in sql.session._functions:
        sql.session._core.register(name, None)
        sql.session._functions.remove(name)
    elif not if_exists:
        raise AnalysisException(f"No function `{name}` was registered.", "ROUTINE_NOT_FOUND")


def alter(sql: Statement) -> None:
    kind = sql.word()
    if not sql.take("TABLE", "VIEW"):
        raise sql.refuse("ALTER")
    relation = sql.relation()
    if isinstance(relation, SharedRelation):
        raise unsupported("ALTER on a shared table", "Use CREATE OR REPLACE TABLE ... AS SELECT.")
    if sql.take("RENAME TO"):
        parts = sql.name()
        sql.end()
        tables.rename(sql.resolver, relation, parts)
    elif sql.word(1) == "TBLPROPERTIES":
        _alter_properties(sql, relation)
    elif kind == "VIEW" and (sql.take("AS") or sql.at_query()):
        _alter_query(sql, relation)
    elif sql.take("ADD COLUMNS", "ADD COLUMN"):
        _add_columns(sql, relation)
    elif sql.take("RECOVER PARTITIONS"):
        sql.end()
        partitions.recover(sql.resolver, relation)
    elif sql.word() in ("ADD", "DROP") and sql.word(1) in ("PARTITION", "IF"):
        _alter_partitions(sql, relation)
    else:
        raise unsupported(f"the SQL statement ALTER {kind} ... {sql.word()} {sql.word(1)}".strip())


def _alter_properties(sql: Statement, relation: Relation) -> None:
    definition = relation.definition
    if relation.temporary or definition is None:
        raise AnalysisException(
            f"The temporary view {show_name(relation.parts)} has no properties.",
            "EXPECT_PERMANENT_VIEW_NOT_TEMP",
        )
    if sql.take("SET TBLPROPERTIES"):
        properties = definition.properties | sql.pairs()
    else:
        sql.expect("UNSET TBLPROPERTIES")
        sql.take("IF EXISTS")
        unset = sql.listed(sql.key)
        properties = {k: value for k, value in definition.properties.items() if k not in unset}
    sql.end()
    tables.redefine(sql.resolver, relation, definition._replace(properties=properties))


def _alter_query(sql: Statement, old: Relation) -> None:
    view = Relation(old.database, old.name, None, old.temporary)
    kept = old.definition if isinstance(old.definition, ViewDefinition) else None
    notes = (kept.comment, kept.properties) if kept else (None, None)
    views.define_by_query(sql.resolver, view, sql.query(), (), *notes)
    views.add_view(sql.resolver, view, replace=True)


def _add_columns(sql: Statement, relation: Relation) -> None:
    table = tables.as_table(relation, "ADD COLUMNS")
    added = sql.listed(sql.field) if sql.word() == "(" else [sql.field()]
    while sql.take(","):
        added.append(sql.field())
    sql.end()
    if table.format == "text":
        raise unsupported("adding columns to a table of text files")
    fields, count = table.schema.fields, len(table.schema) - len(table.partition_by)
    schema = T.StructType([*fields[:count], *added, *fields[count:]]).toNullable()
    views.check_distinct(schema.names)
    tables.redefine(sql.resolver, relation, table._replace(schema=schema))


def _alter_partitions(sql: Statement, relation: Relation) -> None:
    change = partitions.add if sql.word() == "ADD" else partitions.drop
    sql.expect("ADD", "DROP")
    lenient, specs = sql.take("IF NOT EXISTS", "IF EXISTS"), []
    while spec := sql.partition_spec():
        if None in spec.values():
            raise AnalysisException("Each column of the partition needs a value.")
        specs.append(spec)
        sql.take(",")
    if sql.word() == "LOCATION":
        raise unsupported("a partition with its own LOCATION")
    sql.take("PURGE")
    sql.end()
    for spec in specs:
        change(sql.resolver, relation, spec, lenient)
