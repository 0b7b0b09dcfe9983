"""Stand-ins for PySpark's classes that firesteel lacks.

They can be imported, so a program that only mentions one still runs; any use names what is missing.
"""

from __future__ import annotations

import functools
from typing import Any, NoReturn

from firesteel._missing import missing_attribute, pyspark_names, unsupported


class Absent(type):
    """The type of a stand-in, which refuses to be constructed or to give a method."""

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise unsupported(f"{cls.__module__}.{cls.__name__}")

    def __getattr__(cls, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise unsupported(f"{cls.__module__}.{cls.__name__}")


@functools.cache
def stand_in(module: str, name: str) -> type:
    """What a module's `__getattr__` gives for a name that it does not define."""
    if name.startswith("_") or not name[0].isupper() or name not in pyspark_names()[module]:
        raise missing_attribute(module, name)
    return Absent(name, (), {"__module__": module, "__doc__": "Not supported by firesteel."})


def with_absent(module: str, present: list[str]) -> list[str]:
    """What a module's `__dir__` gives."""
    return sorted({*present, *pyspark_names()[module]})
