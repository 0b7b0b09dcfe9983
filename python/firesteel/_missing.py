"""Errors that name what is absent: a feature, one of PySpark's names or an optional package."""

import functools
import importlib
import os
from typing import TYPE_CHECKING, Any

from firesteel.errors import PySparkAttributeError, PySparkImportError, PySparkNotImplementedError


def unsupported(what: str, remedy: str = "") -> PySparkNotImplementedError:
    """The error to raise for a feature that firesteel lacks."""
    message = f"firesteel does not support {what}. {remedy}".rstrip()
    return PySparkNotImplementedError(message, "NOT_IMPLEMENTED", {"feature": what})


def require(module: str, purpose: str) -> Any:
    """Imports an optional package, or says what needs it and how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise PySparkImportError(
            f"{purpose} needs the package {package}, which could not be imported ({error}). "
            f"Install it with `pip install {package}`.",
            "PACKAGE_NOT_INSTALLED",
            {"package_name": package},
        ) from error


@functools.cache
def pyspark_names() -> dict[str, list[str]]:
    """PySpark's public names, by module (`pyspark.sql`) or class (`pyspark.sql.Column`)."""
    path = os.path.join(os.path.dirname(__file__), "_pyspark_names.txt")
    with open(path, encoding="utf-8") as file:
        entries = [line.split() for line in file if not line.startswith("#")]
    return {owner: names for owner, *names in entries}


def is_pyspark_name(owner: str, name: str) -> bool:
    """Whether PySpark has `name` in `owner`: a module, or a class with or without its module."""
    tail = "." + owner.replace("firesteel", "pyspark", 1)
    return any(
        name in names for known, names in pyspark_names().items() if f".{known}".endswith(tail)
    )


def missing_attribute(owner: str, name: str) -> AttributeError:
    """The error for `__getattr__` to raise, which tells a gap in firesteel from a misspelling."""
    if not name.startswith("_") and is_pyspark_name(owner, name):
        message = f"firesteel does not support {owner}.{name}."
    elif name.startswith(("_j", "_gateway")):
        message = f"firesteel does not support {owner}.{name}: it has no JVM."
    else:
        message = f"{owner} has no attribute `{name}`."
    return PySparkAttributeError(message, "ATTRIBUTE_NOT_SUPPORTED", {"attr_name": name})


class NamesWhatIsMissing:
    """A base for PySpark's classes, whose absent attributes raise `missing_attribute`."""

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise missing_attribute(type(self).__name__, name)
