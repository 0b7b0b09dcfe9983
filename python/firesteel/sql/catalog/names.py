"""Names of tables, patterns that match them, and the names of file formats."""

import re
from collections.abc import Iterable

from firesteel._missing import unsupported
from firesteel.errors import AnalysisException, ParseException
from firesteel.sql.arguments import expect
from firesteel.sql.quoting import quote_name

CATALOG = "spark_catalog"
FORMATS = ("csv", "json", "parquet", "text")
#: Formats that name a table in place of a path.
CONNECTORS = ("shared", "ignite")

_PART = r"`(?:[^`]|``)+`|\w+"
_LONG_FORMATS = ("com.databricks.spark.", "org.apache.spark.sql.")


def split_name(name: str) -> list[str]:
    """The parts of a name such as ``db.`my table` ``."""
    expect("name", name, str)
    if not re.fullmatch(rf"\s*(?:{_PART})(?:\s*\.\s*(?:{_PART}))*\s*", name):
        raise ParseException(
            f"{name!r} is not a name. Put a part in backticks unless it is made of letters, "
            "digits and underscores.",
            "INVALID_IDENTIFIER" if "-" in name else "PARSE_SYNTAX_ERROR",
        )
    parts = re.findall(_PART, name)
    return [part[1:-1].replace("``", "`") if part[0] == "`" else part for part in parts]


def show_name(parts: Iterable[str]) -> str:
    """A name as error messages show it."""
    return ".".join(quote_name(part, always=True) for part in parts)


def folder_name(name: str) -> str:
    """The name of a new table or database, which must be safe as that of a folder."""
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise AnalysisException(
            f"`{name}` can't name a table or database: use letters, digits and underscores.",
            "INVALID_SCHEMA_OR_RELATION_NAME",
        )
    return name.lower()


def matches(name: str, pattern: str | None) -> bool:
    """Whether a name fits a pattern in which `*` is any text and `|` separates choices."""
    if pattern is None:
        return True
    for choice in pattern.strip().split("|"):
        try:
            if re.fullmatch(choice.replace("*", ".*"), name, re.IGNORECASE):
                return True
        except re.error:  # in Spark too, a malformed choice matches nothing
            continue
    return False


def file_format(source: str) -> str:
    """The core's name for a format."""
    name = source.lower()
    for prefix in _LONG_FORMATS:
        name = name.removeprefix(prefix)
    if name in CONNECTORS:
        raise unsupported(
            f"the {name} format for a table or view of the catalog",
            f'Use format("{name}").option("table", NAME), with load or save.',
        )
    if name not in FORMATS:
        known = ", ".join(FORMATS + CONNECTORS)
        raise unsupported(f"the {source} format", f"The formats are {known}.")
    return name
