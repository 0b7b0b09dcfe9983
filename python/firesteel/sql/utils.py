"""Small helpers of the SQL package, and the exceptions that programs import from here."""

import sys
from typing import Any

from firesteel import _alias
from firesteel.errors import AnalysisException as AnalysisException
from firesteel.errors import IllegalArgumentException as IllegalArgumentException
from firesteel.errors import ParseException as ParseException
from firesteel.errors import PythonException as PythonException
from firesteel.errors import QueryExecutionException as QueryExecutionException
from firesteel.errors import SparkUpgradeException as SparkUpgradeException
from firesteel.errors import StreamingQueryException as StreamingQueryException
from firesteel.errors import UnknownException as UnknownException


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
