"""The paths that users give: local ones, `file:` addresses, and the addresses of object stores."""

import os
import re
from typing import Any

from firesteel._missing import unsupported
from firesteel.errors import IllegalArgumentException, PySparkTypeError

_STORES = ("s3://", "s3a://", "gs://", "abfss://")


def data_path(path: Any) -> str:
    """As `local_path`, but the address of an object store passes as it is."""
    return path if isinstance(path, str) and path.startswith(_STORES) else local_path(path)


def local_path(path: Any) -> str:
    """The absolute path that a path or a `file:` address names."""
    if not isinstance(path, str | os.PathLike):
        kind = type(path).__name__
        raise PySparkTypeError(
            f"`path` must be str or PathLike, but is {kind}.",
            "NOT_EXPECTED_TYPE",
            {"arg_name": "path", "expected_type": "str or PathLike", "arg_type": kind},
        )
    text = os.fspath(path)
    if text.startswith("file:"):
        text = re.sub(r"^file:(//(localhost)?(?=/))?", "", text)
        if os.path.splitdrive(text[1:])[0]:  # file:///C:/data, on Windows
            text = text[1:]
    elif text.startswith(_STORES):
        raise unsupported(
            f"{text.partition(':')[0]}:// paths here",
            "Use a local path. Only spark.read, df.write, textFile and saveAsTextFile take such a "
            "path; to query one, make a temporary view of it.",
        )
    elif scheme := re.match(r"([A-Za-z][A-Za-z0-9+.-]+)://|(dbfs|hdfs):/", text):
        raise unsupported(f"the file system of {scheme[0]} paths", "Use a local path or s3://.")
    if not text:
        raise IllegalArgumentException("A path can't be empty.")
    return os.path.abspath(text)
