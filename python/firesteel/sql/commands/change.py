"""Commands that change a table's rows, or what is cached of them."""

from firesteel._missing import unsupported
from firesteel.errors import AnalysisException
from firesteel.sql.catalog import inserts, partitions, tables, views
from firesteel.sql.catalog.shared.relations import SharedRelation
from firesteel.sql.commands import shared
from firesteel.sql.commands.statement import Statement


def insert(sql: Statement) -> None:
    overwrite = sql.word() == "OVERWRITE"
    sql.expect("INTO", "OVERWRITE")
    if overwrite and sql.take("LOCAL DIRECTORY", "DIRECTORY"):
        raise unsupported("INSERT OVERWRITE DIRECTORY", "Use DataFrame.write.")
    sql.take("TABLE")
    relation = sql.relation()
    if isinstance(relation, SharedRelation):
        shared.insert(sql, relation.place, overwrite)
        return
    spec = sql.partition_spec()
    if sql.word() in ("IF", "REPLACE"):
        raise unsupported(f"INSERT ... {sql.word()} {sql.word(1)}")
    by_name = sql.take("BY NAME")
    names = sql.listed(sql.identifier) if sql.word() == "(" and not sql.at_query() else None
    rows = sql.resolver.plan_query(sql.query())
    inserts.insert(sql.resolver, relation, rows, overwrite, rows.names if by_name else names, spec)


def truncate(sql: Statement) -> None:
    sql.expect("TABLE")
    relation, spec = sql.relation(), sql.partition_spec()
    sql.end()
    if None in spec.values():
        raise AnalysisException("Each column of the partition needs a value.")
    folders = None
    if spec:
        table = tables.as_table(relation, "TRUNCATE TABLE ... PARTITION")
        folders = partitions.matching(sql.resolver, table, spec)
    tables.delete_rows(sql.resolver, relation, folders)


def msck_repair(sql: Statement) -> None:
    sql.expect("REPAIR")
    repair(sql)


def repair(sql: Statement) -> None:
    sql.expect("TABLE")
    relation = sql.relation()
    sql.take("ADD PARTITIONS", "SYNC PARTITIONS")
    sql.end()
    partitions.recover(sql.resolver, relation)


def analyze(sql: Statement) -> None:
    """Only a hint: plans take their statistics from the files themselves."""
    if not sql.take("TABLE"):
        raise sql.refuse("ANALYZE")
    sql.relation()
    sql.partition_spec()
    sql.expect("COMPUTE STATISTICS")
    if sql.take("FOR COLUMNS"):
        sql.dotted()
        while sql.take(","):
            sql.dotted()
    else:
        sql.take("NOSCAN", "FOR ALL COLUMNS")
    sql.end()


def cache(sql: Statement) -> None:
    lazy = sql.take("LAZY")
    sql.expect("TABLE")
    parts = sql.name()
    if sql.take("OPTIONS"):
        sql.pairs()  # the storage level, which is only a hint
    if sql.take("AS") or sql.kind() != "end":
        view = views.temporary_relation(sql.resolver, parts, is_global=False)
        views.define_by_query(sql.resolver, view, sql.query())
        views.add_view(sql.resolver, view, replace=False)
    relation = sql.resolver.get(parts)
    sql.resolver.set_cached(relation, True)
    if not lazy:
        sql.resolver.frame_of(relation).count()


def uncache(sql: Statement) -> None:
    sql.expect("TABLE")
    if_exists, parts = sql.take("IF EXISTS"), sql.name()
    sql.end()
    if not if_exists or sql.resolver.find(parts) is not None:
        sql.resolver.set_cached(sql.resolver.get(parts), False)


def clear_cache(sql: Statement) -> None:
    sql.expect("CACHE")
    sql.end()
    sql.session.catalog.clearCache()


def refresh(sql: Statement) -> None:
    if sql.kind() == "string":
        path = sql.string()
        sql.end()
        sql.session.catalog.refreshByPath(path)
    elif sql.take("TABLE"):
        relation = sql.relation()
        sql.end()
        sql.resolver.refresh(relation)
    else:
        raise sql.refuse("REFRESH")
