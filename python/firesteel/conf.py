"""The settings with which a context starts."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

__all__ = ["SparkConf"]

# What the command line and `SparkContext.setSystemProperty` set. Each SparkConf starts from those
# whose keys begin with "spark.".
system_properties: dict[str, str] = {}

_SECRET = re.compile(r"(?i)secret|password|token|(access|account|private)[._]?key")


def redacted(key: str, value: str) -> str:
    """A setting's value as it may be printed."""
    return "*********(redacted)" if _SECRET.search(key) else value


class SparkConf:
    """Settings as pairs of text. Each setter returns the object, so calls can be chained."""

    def __init__(self, loadDefaults: bool = True) -> None:
        given = system_properties if loadDefaults else {}
        self._values = {key: value for key, value in given.items() if key.startswith("spark.")}

    def set(self, key: str, value: Any) -> SparkConf:
        """Sets `key` to the text of `value`."""
        if not isinstance(key, str):
            raise TypeError(f"The name of a setting must be a str, not {type(key).__name__}.")
        self._values[key] = str(value)
        return self

    def setIfMissing(self, key: str, value: Any) -> SparkConf:
        """Sets `key` unless it has a value."""
        return self if self.contains(key) else self.set(key, value)

    def setMaster(self, value: str) -> SparkConf:
        """Says where to run, such as `local[4]`."""
        return self.set("spark.master", value)

    def setAppName(self, value: str) -> SparkConf:
        """Names the application."""
        return self.set("spark.app.name", value)

    def setSparkHome(self, value: str) -> SparkConf:
        """Sets `spark.home`."""
        return self.set("spark.home", value)

    def setExecutorEnv(
        self,
        key: str | None = None,
        value: str | None = None,
        pairs: Iterable[tuple[str, str]] | None = None,
    ) -> SparkConf:
        """Gives workers one environment variable, or several as `pairs`."""
        if key is not None and pairs is None:
            pairs = [(key, str(value))]
        elif key is not None or pairs is None:
            raise ValueError("setExecutorEnv takes either a key and a value, or pairs.")
        return self.setAll((f"spark.executorEnv.{name}", text) for name, text in pairs)

    def setAll(self, pairs: Iterable[tuple[str, Any]]) -> SparkConf:
        """Sets each (key, value)."""
        for key, value in pairs:
            self.set(key, value)
        return self

    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        """The value of `key`, else `defaultValue`."""
        return self._values.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        """Every (key, value)."""
        return list(self._values.items())

    def contains(self, key: str) -> bool:
        """Whether `key` has a value."""
        return key in self._values

    def toDebugString(self) -> str:
        """A `key=value` line for each setting, in the order of the keys, without secrets."""
        return "\n".join(
            f"{key}={redacted(key, value)}" for key, value in sorted(self._values.items())
        )
