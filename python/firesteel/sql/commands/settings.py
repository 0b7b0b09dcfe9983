"""SET, RESET and USE."""

import re
from typing import TYPE_CHECKING

from firesteel._core import Frame
from firesteel._missing import unsupported
from firesteel.conf import redacted
from firesteel.sql.catalog.names import CATALOG
from firesteel.sql.commands.statement import Statement, result_frame
from firesteel.sql.conf import TIME_ZONE

if TYPE_CHECKING:
    from firesteel.sql.session import SparkSession

_COLUMNS = "key string not null, value string not null"
# A value is raw text, which need not be made of SQL's tokens.
_ASSIGNMENT = re.compile(r"(?is)(?:\s|--[^\n]*\n)*set\s+(`[^`]+`|[\w.:-]+)\s*=(.*)")


def assignment(session: "SparkSession", text: str) -> Frame | None:
    """Runs `text` if it is `SET key = value`."""
    match = _ASSIGNMENT.fullmatch(text)
    if match is None:
        return None
    key, value = match[1].strip("`"), match[2].rstrip("; \t\r\n").strip()
    if len(value) > 1 and value[0] == value[-1] == "`":
        value = value[1:-1]
    session.conf.set(key, value)
    return result_frame(session, _COLUMNS, [(key, redacted(key, value))])


def set_(sql: Statement) -> Frame | None:
    conf = sql.session.conf
    if sql.kind() == "end":
        return sql.result(
            _COLUMNS, sorted((key, redacted(key, value)) for key, value in conf.getAll.items())
        )
    if sql.take("TIME ZONE"):
        if sql.word() == "INTERVAL":
            raise unsupported("SET TIME ZONE INTERVAL", "Give an offset such as '+02:00'.")
        zone = None if sql.take("LOCAL") else sql.string()
        sql.end()
        if zone is None:
            conf.unset(TIME_ZONE)
        else:
            conf.set(TIME_ZONE, zone)
        return sql.result(_COLUMNS, [(TIME_ZONE, conf.get(TIME_ZONE))])
    if sql.take("CATALOG"):
        name = sql.key()
        sql.end()
        sql.session.catalog.setCurrentCatalog(name)
        return None
    if sql.word() in ("VAR", "VARIABLE", "ROLE", "PATH"):
        raise sql.refuse("SET")
    if sql.word() == "-":
        raise unsupported("the SQL statement SET -v", "SET alone lists what was set.")
    key = sql.key()
    sql.end()
    value = conf._value(key)
    return sql.result(_COLUMNS, [(key, "<undefined>" if value is None else redacted(key, value))])


def reset(sql: Statement) -> None:
    """Gives one setting, or all, the value that it had when the session began."""
    first, core = sql.session._first_settings, sql.session._core
    keys = [*core.settings(), *first] if sql.kind() == "end" else [sql.key()]
    sql.end()
    for key in keys:
        if key != "spark.firesteel.currentDatabase":
            core.set(key, first.get(key))


def use(sql: Statement) -> None:
    if sql.kind(1) != "end":
        sql.take("DATABASE", "SCHEMA", "NAMESPACE")
    parts = sql.name()
    sql.end()
    if [part.lower() for part in parts] != [CATALOG]:
        sql.resolver.use(sql.resolver.database_name(parts))
