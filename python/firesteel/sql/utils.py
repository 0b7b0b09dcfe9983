"""Small helpers of the SQL package, and the exceptions that programs import from here."""

import datetime
import os
import re
import sys
from typing import Any

from firesteel import _alias
from firesteel._missing import unsupported
from firesteel.errors import AnalysisException as AnalysisException
from firesteel.errors import IllegalArgumentException as IllegalArgumentException
from firesteel.errors import ParseException as ParseException
from firesteel.errors import PySparkTypeError
from firesteel.errors import PythonException as PythonException
from firesteel.errors import QueryExecutionException as QueryExecutionException
from firesteel.errors import SparkUpgradeException as SparkUpgradeException
from firesteel.errors import StreamingQueryException as StreamingQueryException
from firesteel.errors import UnknownException as UnknownException

# Java's three-letter names that the zone database lacks.
_STORES = ("s3://", "s3a://", "gs://", "abfss://")
_SHORT_ZONES = {
    "BST": "Asia/Dhaka",
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "ECT": "Europe/Paris",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "PST": "America/Los_Angeles",
}


class ShownAsImported:
    """Python's default `repr`, under the package name `pyspark` while that stands for ours."""

    def __repr__(self) -> str:
        text = object.__repr__(self)
        return text.replace("firesteel", "pyspark", 1) if _alias.is_on() else text


def is_remote() -> bool:
    """Always false: there is no Spark Connect."""
    return False


def is_numpy(value: Any) -> bool:
    """Whether this is a NumPy array or scalar. It never imports NumPy."""
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, (numpy.ndarray, numpy.generic))


def to_str(value: Any) -> str | None:
    """An option's value as Spark spells it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return None if value is None else str(value)


def expect_type(argument: str, value: Any, *expected: type) -> None:
    """Raises PySpark's error unless `value` is an instance of one of `expected`."""
    if not isinstance(value, expected):
        wanted = " or ".join(kind.__name__ for kind in expected)
        raise PySparkTypeError(
            f"`{argument}` must be {wanted}, not {type(value).__name__}.",
            "NOT_EXPECTED_TYPE",
            {"arg_name": argument, "expected_type": wanted, "arg_type": type(value).__name__},
        )


def quote_name(name: str, always: bool = False) -> str:
    """A name as SQL, in backticks if it needs them."""
    if not always and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return name
    return "`" + name.replace("`", "``") + "`"


def quote_text(text: str) -> str:
    """A SQL string literal that holds exactly `text`."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def data_path(path: Any) -> str:
    """As `local_path`, but the address of an object store passes as it is."""
    return path if isinstance(path, str) and path.startswith(_STORES) else local_path(path)


def local_path(path: Any) -> str:
    """The absolute path that a path or a `file:` URI names."""
    expect_type("path", path, str, os.PathLike)
    text = os.fspath(path)
    if text.startswith("file:"):
        text = re.sub(r"^file:(//(localhost)?(?=/))?", "", text)
    elif text.startswith(_STORES):
        raise unsupported(
            f"a table or database at a {text.partition(':')[0]}:// path",
            "Read the path and make a temporary view of it.",
        )
    elif scheme := re.match(r"([A-Za-z][A-Za-z0-9+.-]+)://|(dbfs|hdfs):/", text):
        raise unsupported(f"the file system of {scheme[0]} paths", "Use a local path or s3://.")
    if not text:
        raise IllegalArgumentException("A path can't be empty.")
    return os.path.abspath(text)


def time_zone(name: str) -> datetime.tzinfo:
    """The zone of a session's setting: a region, or an offset such as `+08:00` or `GMT-5`."""
    if name in ("UTC", "Z", "GMT", "UT", "Etc/UTC"):
        return datetime.UTC
    if offset := re.fullmatch(r"(?:UTC|GMT|UT)?([+-])(\d\d?):?(\d\d)?:?(\d\d)?", name):
        hours, minutes, seconds = (int(part or 0) for part in offset.groups()[1:])
        shift = datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
        return datetime.timezone(-shift if offset[1] == "-" else shift)
    import zoneinfo

    return zoneinfo.ZoneInfo(_SHORT_ZONES.get(name, name))
