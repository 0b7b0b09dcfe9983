"""SHOW, DESCRIBE and EXPLAIN."""

from firesteel._core import Frame
from firesteel._missing import unsupported
from firesteel.errors import AnalysisException
from firesteel.sql import types as T
from firesteel.sql.catalog import definitions, partitions, views
from firesteel.sql.catalog.metastore import Relation
from firesteel.sql.catalog.names import CATALOG, matches, show_name
from firesteel.sql.commands.statement import Statement

_DESCRIPTION = "col_name string not null, data_type string not null, comment string"
_INFO = "info_name string not null, info_value string not null"


def show(sql: Statement) -> Frame:
    columns, rows = _shown(sql)
    sql.end()
    return sql.result(", ".join(f"{name} not null" for name in columns), rows)


def _shown(sql: Statement) -> tuple[list[str], list[tuple[object, ...]]]:
    catalog = sql.session.catalog
    if sql.take("DATABASES", "SCHEMAS", "NAMESPACES"):
        if sql.take("IN", "FROM"):
            catalog.setCurrentCatalog(sql.identifier())
        return ["namespace string"], [(d.name,) for d in catalog.listDatabases(sql.pattern())]
    if sql.take("CATALOGS"):
        return ["catalog string"], [(c.name,) for c in catalog.listCatalogs(sql.pattern())]
    if sql.take("CURRENT DATABASE", "CURRENT SCHEMA", "CURRENT NAMESPACE"):
        return ["catalog string", "namespace string"], [(CATALOG, catalog.currentDatabase())]
    if sql.word() in ("TABLES", "VIEWS"):
        return _relations(sql)
    if sql.take("COLUMNS IN", "COLUMNS FROM"):
        parts = sql.name()
        relation = sql.resolver.get([*sql.name(), parts[-1]] if sql.take("IN", "FROM") else parts)
        names = definitions.schema_of(sql.resolver, relation).names
        return ["col_name string"], [(name,) for name in names]
    if sql.take("PARTITIONS"):
        table = partitions.as_partitioned(sql.relation(), "SHOW PARTITIONS")
        folders = partitions.matching(sql.resolver, table, sql.partition_spec())
        return ["`partition` string"], [(folder,) for folder in folders]
    if sql.take("TBLPROPERTIES"):
        return ["key string", "value string"], _properties(sql, sql.relation())
    if sql.take("CREATE TABLE"):
        return ["createtab_stmt string"], [(definitions.create_statement(sql.relation()),)]
    if "FUNCTIONS" in (sql.word(), sql.word(1)):
        return ["function string"], [(name,) for name in _functions(sql)]
    raise sql.refuse("SHOW")


def _relations(sql: Statement) -> tuple[list[str], list[tuple[object, ...]]]:
    only_views = sql.word() == "VIEWS"
    sql.expect("TABLES", "VIEWS")
    database = sql.resolver.database_name(sql.name()) if sql.take("IN", "FROM") else None
    pattern = sql.pattern()
    rows: list[tuple[object, ...]] = [
        (relation.database or "", relation.name.lower(), relation.temporary)
        for relation in sql.resolver.listed(database)
        if matches(relation.name, pattern)
        if not (only_views and views.is_table(relation))
    ]
    name = "viewName" if only_views else "tableName"
    return ["namespace string", f"{name} string", "isTemporary boolean"], rows


def _properties(sql: Statement, relation: Relation) -> list[tuple[object, ...]]:
    properties = {} if relation.definition is None else relation.definition.properties
    if sql.word() != "(":
        return sorted(properties.items())
    absent = f"Table {'.'.join([CATALOG, *relation.parts])} does not have property: "
    return [(key, properties.get(key, absent + key)) for key in sql.listed(sql.key)]


def _functions(sql: Statement) -> list[str]:
    scope = sql.word()
    sql.take("ALL", "USER", "SYSTEM")
    sql.expect("FUNCTIONS")
    if sql.take("IN", "FROM"):
        sql.resolver.metastore.database(sql.resolver.database_name(sql.name()))
    sql.take("LIKE")
    pattern = None if sql.kind() == "end" else sql.key()
    names = [function.name for function in sql.session.catalog.listFunctions(pattern=pattern)]
    if scope not in ("USER", "SYSTEM"):
        return names
    return [name for name in names if (name in sql.session._functions) == (scope == "USER")]


def describe(sql: Statement) -> Frame:
    if sql.kind(1) != "end":
        if sql.take("DATABASE", "SCHEMA", "NAMESPACE"):
            return _describe_database(sql)
        if sql.word() == "FUNCTION":
            raise sql.refuse("DESCRIBE")
        if not sql.take("TABLE") and (sql.take("QUERY") or sql.at_query()):
            schema = T.schema_from_json(sql.resolver.plan_query(sql.query()).schema)
            return sql.result(_DESCRIPTION, definitions.column_lines(schema))
    extended = sql.take("EXTENDED", "FORMATTED")
    relation = sql.relation()
    if sql.word() in ("PARTITION", "AS"):
        raise unsupported(f"DESCRIBE TABLE ... {sql.word()}")
    if sql.kind() != "end":
        return _describe_column(sql, relation)
    return sql.result(_DESCRIPTION, definitions.description(sql.resolver, relation, extended))


def _describe_column(sql: Statement, relation: Relation) -> Frame:
    wanted = sql.dotted()[-1]
    sql.end()
    for name, kind, comment in definitions.column_lines(
        definitions.schema_of(sql.resolver, relation)
    ):
        if name.lower() == wanted.lower():
            facts = {"col_name": name, "data_type": kind, "comment": comment or "NULL"}
            return sql.result(_INFO, facts.items())
    raise AnalysisException(
        f"{show_name(relation.parts)} has no column `{wanted}`.",
        "UNRESOLVED_COLUMN.WITH_SUGGESTION",
    )


def _describe_database(sql: Statement) -> Frame:
    extended = sql.take("EXTENDED")
    database = sql.resolver.metastore.database(sql.resolver.database_name(sql.name()))
    sql.end()
    facts = {
        "Catalog Name": CATALOG,
        "Namespace Name": database.name,
        "Comment": database.comment,
        "Location": f"file:{database.location}",
        "Owner": sql.session.conf.get("spark.firesteel.user"),
    }
    if extended:
        pairs = ", ".join(f"({key},{value})" for key, value in sorted(database.properties.items()))
        facts["Properties"] = f"({pairs})" if pairs else ""
    return sql.result(_INFO, facts.items())


def explain(sql: Statement) -> Frame:
    mode = sql.word().lower()
    if not sql.take("EXTENDED", "FORMATTED", "COST", "CODEGEN"):
        mode = "simple"
    if not sql.at_query():
        raise sql.refuse("EXPLAIN")
    return sql.result("plan string", [(sql.resolver.plan_query(sql.query()).explain(mode),)])
