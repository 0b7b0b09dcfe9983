"""Commands that make or change a shared table. Each is one commit."""

import contextlib
import functools
from collections.abc import Iterator

from firesteel._core import Frame
from firesteel._missing import unsupported
from firesteel._store import DATABASE, Place
from firesteel.errors import ParseException, SparkRuntimeException
from firesteel.sql import types as T
from firesteel.sql.catalog.names import CATALOG, show_name
from firesteel.sql.catalog.resolver import Input, Query
from firesteel.sql.catalog.shared import fitting, options, writing
from firesteel.sql.catalog.shared.relations import SharedRelation
from firesteel.sql.commands.statement import Statement
from firesteel.sql.conversion import to_table
from firesteel.sql.quoting import quote_name

_AFFECTED = "num_affected_rows bigint not null"
# No query can name this by chance.
_ROWS = "\0rows"


def create(sql: Statement, place: Place, mode: str) -> None:
    """Reads on from the table's name."""
    keys: list[list[str]] = []
    schema = T.StructType()
    if sql.word() == "(" and not sql.at_query():
        fields = sql.listed(lambda: _element(sql, keys))
        schema = T.StructType([field for field in fields if field is not None])
    given: dict[str, str] = {}
    while sql.kind() != "end" and not sql.take("AS") and not sql.at_query():
        if sql.take("OPTIONS", "TBLPROPERTIES"):
            given |= sql.pairs()
        elif sql.take("PRIMARY KEY"):
            keys.append(sql.listed(sql.identifier))
        elif not sql.take(f"USING {DATABASE.upper()}"):
            raise sql.error("USING shared, PRIMARY KEY, OPTIONS or AS, as the table is shared")
    chosen = options.for_writing(given)
    if len(keys) + (chosen.keys is not None) > 1:
        raise ParseException("Give the primary key once: PRIMARY KEY (a, b).", "PARSE_SYNTAX_ERROR")
    chosen = chosen._replace(keys=keys[0] if keys else chosen.keys)
    if (sql.kind() == "end") != bool(schema.fields):
        raise ParseException("Give the table either columns or a query.", "PARSE_SYNTAX_ERROR")
    if schema.fields:
        _check_enforceable(schema, chosen.keys or [])
        empty = sql.resolver.core.local([to_table([], schema.toNullable())])
        writing.save(place, empty, mode, chosen)
    else:
        with contextlib.ExitStack() as stack:
            writing.save(place, _source(sql, place, stack), mode, chosen)


def view_query(sql: Statement) -> Query:
    """Reads on from `CREATE TEMPORARY VIEW name USING shared`."""
    sql.expect("OPTIONS")
    place, _ = options.for_reading(sql.resolver.shared.store, sql.pairs())
    sql.end()
    return Query(f"SELECT * FROM {place}")


def _element(sql: Statement, keys: list[list[str]]) -> T.StructField | None:
    """A column; or a primary key, which is added to `keys`."""
    if sql.take("PRIMARY KEY"):
        keys.append(sql.listed(sql.identifier))
        return None
    return sql.field(keys)


def _check_enforceable(schema: T.StructType, keys: list[str]) -> None:
    for field in schema:
        if not field.nullable and field.name.lower() not in map(str.lower, keys):
            raise unsupported("NOT NULL outside the key of a shared table")
        if isinstance(field.dataType, (T.CharType, T.VarcharType)):
            raise unsupported(f"{field.dataType.simpleString()} in a shared table", "Use STRING.")


def _source(sql: Statement, place: Place, stack: contextlib.ExitStack) -> Frame:
    """The rows of the statement's query. If it reads their own table, `stack` takes the lock."""
    query = sql.query()
    inputs: list[Input] = []
    rows = sql.resolver.plan_query(query, inputs)
    sources = [source for read in inputs for source in sql.resolver.sources(read.relation)]
    if not any(isinstance(s, SharedRelation) and s.place.folder == place.folder for s in sources):
        return rows
    stack.enter_context(place.locked())
    return sql.resolver.plan_query(query)


def insert(sql: Statement, place: Place, overwrite: bool) -> None:
    """Reads on from the table's name."""
    chosen = options.WriteOptions()
    if sql.word() == "WITH" and sql.word(1) == "(" and sql.take("WITH"):
        chosen = options.for_writing(sql.pairs())
    if sql.word() in ("PARTITION", "IF", "REPLACE"):
        raise unsupported(f"INSERT ... {sql.word()} for a shared table")
    by_name = sql.take("BY NAME")
    names = sql.listed(sql.identifier) if sql.word() == "(" and not sql.at_query() else None
    with contextlib.ExitStack() as stack:
        rows = _source(sql, place, stack)
        fit = functools.partial(fitting.into, names=rows.names if by_name else names, in_sql=True)
        upsert = f"INSERT INTO {DATABASE}.{place.name} WITH ({options.OVERWRITE} = true) ..."
        with _on_duplicate_key(f"To replace the earlier row, use {upsert}; false keeps it."):
            writing.insert(place, rows, overwrite, chosen, fit)


@contextlib.contextmanager
def _on_duplicate_key(remedy: str) -> Iterator[None]:
    """The core's own remedy is an option of a DataFrame's writer."""
    try:
        yield
    except SparkRuntimeException as error:
        if error.getCondition() != "DUPLICATE_KEY":
            raise
        fault = error.getMessage().removeprefix("[DUPLICATE_KEY] ").rpartition(" Set the option")[0]
        raise SparkRuntimeException(f"{fault} {remedy}", "DUPLICATE_KEY") from None


def update(sql: Statement) -> Frame:
    place, alias = _target(sql, "UPDATE")
    sql.expect("SET")
    assigned = [_assignment(sql, alias)]
    while sql.take(","):
        assigned.append(_assignment(sql, alias))
    condition = _condition(sql)
    with place.locked():
        change = _change(sql, place, alias, condition)
        names = fitting.columns_named(place, change.schema, [name for name, _ in assigned])
        kept = [name for name in change.schema.names if name not in names]
        # The star makes an aggregate among the new values an error, and `coalesce` a generator.
        items = "".join(f", coalesce({value.text})" for _, value in assigned)
        picked = [_ROWS, DATABASE, place.name]  # so that `shared.t.column` is still found
        query = condition._replace(
            text=f"SELECT *{items} {_from(picked, alias)}",
            positional=[item for _, value in assigned for item in value.positional],
            frames=condition.frames | {".".join(picked): change.removed},
        )
        both = sql.resolver.plan_query(sql.with_common_tables(query))
        columns, width = both.columns(), len(change.schema)
        old = dict(zip(change.schema.names, columns, strict=False))
        rows = both.select([*(old[name] for name in kept), *columns[width:]])
        rows = fitting.into(place, change.schema, rows, kept + names, in_sql=True)
        with _on_duplicate_key("Give each row a key of its own, or delete the other row first."):
            return _commit(sql, change, rows)


def delete(sql: Statement) -> Frame:
    sql.expect("FROM")
    place, alias = _target(sql, "DELETE")
    condition = _condition(sql)
    with place.locked():
        change = _change(sql, place, alias, condition)
        return _commit(sql, change, change.removed.limit(0))


def _target(sql: Statement, command: str) -> tuple[Place, str]:
    """The table, and the name by which the statement knows it."""
    parts = sql.name()
    relation = sql.resolver.find(parts)
    if not isinstance(relation, SharedRelation):
        if relation is None and sql.resolver.shared_place(parts) is not None:
            raise sql.resolver.not_found(parts)
        raise unsupported(
            f"the SQL statement {command} on {show_name(parts)}",
            f"It changes only shared tables, such as {DATABASE}.{quote_name(parts[-1])}.",
        )
    # A stray last word must be an error, and not an alias in a DELETE of every row.
    named = sql.take("AS") or (
        sql.word(1) in ("SET", "WHERE") and sql.word() not in ("SET", "WHERE")
    )
    return relation.place, sql.identifier() if named else relation.name


def _assignment(sql: Statement, alias: str) -> tuple[str, Query]:
    parts = sql.dotted()
    qualifiers = [part.lower() for part in parts[:-1]]
    if qualifiers and qualifiers != [CATALOG, DATABASE, alias.lower()][-len(qualifiers) :]:
        raise unsupported(
            f"setting the field {show_name(parts)}", "Set the whole column, with named_struct."
        )
    sql.expect("=")
    return parts[-1], sql.expression("WHERE")


def _condition(sql: Statement) -> Query:
    condition = sql.expression() if sql.take("WHERE") else sql.fragment("TRUE")
    sql.end()
    return condition


def _change(sql: Statement, place: Place, alias: str, condition: Query) -> writing.Change:
    source = _from([DATABASE, place.name], alias)

    def plan(text: str) -> Frame:
        return sql.resolver.plan_query(sql.with_common_tables(condition._replace(text=text)))

    picked = plan(f"SELECT * {source} WHERE ({condition.text})")
    return writing.Change(place, picked, lambda: plan(f"SELECT *, ({condition.text}) {source}"))


def _commit(sql: Statement, change: writing.Change, added: Frame) -> Frame:
    count = change.removed.count()
    if count:
        change.commit(added)
    return sql.result(_AFFECTED, [(count,)])


def _from(parts: list[str], alias: str) -> str:
    return f"FROM {show_name(parts)}" + ("" if alias == parts[-1] else f" AS {show_name([alias])}")
