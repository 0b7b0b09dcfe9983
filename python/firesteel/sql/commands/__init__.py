"""SQL statements other than queries. They are parsed here; their queries go to the core."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from firesteel._core import Frame
from firesteel._missing import unsupported
from firesteel.sql.catalog.resolver import Query
from firesteel.sql.commands import change, define, inspect, settings, shared
from firesteel.sql.commands.statement import Statement

if TYPE_CHECKING:
    from firesteel.sql.session import SparkSession

# Each reads the statement after its first word. One that returns nothing gives an empty frame.
_COMMANDS: dict[str, Callable[[Statement], Frame | None]] = {
    "ALTER": define.alter,
    "ANALYZE": change.analyze,
    "CACHE": change.cache,
    "CLEAR": change.clear_cache,
    "CREATE": define.create,
    "DELETE": shared.delete,
    "DESC": inspect.describe,
    "DESCRIBE": inspect.describe,
    "DROP": define.drop,
    "EXPLAIN": inspect.explain,
    "INSERT": change.insert,
    "MSCK": change.msck_repair,
    "REFRESH": change.refresh,
    "REPAIR": change.repair,
    "REPLACE": define.replace,
    "RESET": settings.reset,
    "SET": settings.set_,
    "SHOW": inspect.show,
    "TRUNCATE": change.truncate,
    "UNCACHE": change.uncache,
    "UPDATE": shared.update,
    "USE": settings.use,
}
_UNSUPPORTED = frozenset(
    "ADD BEGIN CALL COMMENT COMMIT DECLARE EXECUTE EXPORT GRANT IMPORT LIST LOAD LOCK "
    "OPTIMIZE REVOKE ROLLBACK START UNLOCK VACUUM".split()
)
_SELECT = re.compile(r"\s*select\b", re.IGNORECASE)


def run(session: "SparkSession", query: Query) -> Frame:
    """Runs a command and gives its result, or plans a query."""
    if _SELECT.match(query.text):
        return session._resolver.plan_query(query)
    if (assigned := settings.assignment(session, query.text)) is not None:
        return assigned
    statement = Statement(session, query)
    statement.skip_common_tables()
    word = statement.word()
    if word == "MERGE":
        upsert = "INSERT INTO shared.NAME WITH (streamerAllowOverwrite = true) ..."
        raise unsupported("the SQL statement MERGE", f"A shared table takes upserts: {upsert}")
    if word in _UNSUPPORTED:
        raise unsupported(f"the SQL statement {word}")
    if word not in _COMMANDS:
        return session._resolver.plan_query(query)
    statement.expect(word)
    result = _COMMANDS[word](statement)
    return statement.result("", []) if result is None else result
