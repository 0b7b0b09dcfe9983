"""A session's settings. The core holds and checks them."""

import os
import time
from collections.abc import Mapping
from typing import Any

from firesteel import _core
from firesteel.errors import (
    AnalysisException,
    IllegalArgumentException,
    PySparkException,
    SparkNoSuchElementException,
)
from firesteel.sql.arguments import expect
from firesteel.sql.utils import ShownAsImported, to_str

TIME_ZONE = "spark.sql.session.timeZone"

_NO_DEFAULT: Any = object()
# The settings that Python reads, and those that programs often look at.
_DEFAULTS = {
    "spark.sql.adaptive.skewJoin.enabled": "true",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "10000",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.globalTempDatabase": "global_temp",
    "spark.sql.pyspark.inferNestedDictAsStruct.enabled": "false",
    "spark.sql.repl.eagerEval.enabled": "false",
    "spark.sql.sources.default": "parquet",
    "spark.sql.storeAssignmentPolicy": "ANSI",
}
_STATIC = (
    "spark.sql.warehouse.dir",
    "spark.sql.catalogImplementation",
    "spark.sql.globalTempDatabase",
    "spark.sql.extensions",
)
_OF_THE_CONTEXT = (
    "spark.default.parallelism",
    "spark.driver.cores",
    "spark.driver.maxResultSize",
    "spark.driver.memory",
    "spark.executor.cores",
    "spark.executor.instances",
    "spark.executor.memory",
    "spark.serializer",
)


class RuntimeConfig(ShownAsImported):
    """The settings of a session, as `spark.conf`."""

    def __init__(self, core: _core.Session) -> None:
        self._core = core

    def set(self, key: str, value: str | int | bool) -> None:
        """Changes a setting for the queries that follow."""
        expect("key", key, str)
        if value is None:
            raise IllegalArgumentException(f"The value of {key} can't be None; use unset.")
        _check_modifiable(key)
        self._core.set(key, to_str(value))

    def get(self, key: str, default: str | None = _NO_DEFAULT) -> Any:
        """A setting's text. If it was never set: `default`, else the setting's own default."""
        expect("key", key, str)
        if default is not _NO_DEFAULT:
            if default is not None:
                expect("default", default, str)
            return self._core.settings().get(key, default)
        value = self._value(key)
        if value is None:
            raise SparkNoSuchElementException(
                f"The setting {key} is not set. Set it, or pass a default.", "SQL_CONF_NOT_FOUND"
            )
        return value

    @property
    def getAll(self) -> dict[str, str]:
        """The settings that were set."""
        return self._core.settings()

    def unset(self, key: str) -> None:
        """Gives a setting its default again."""
        _check_modifiable(key)
        if key == TIME_ZONE:
            self._use_machine_zone()
        else:
            self._core.set(key, None)

    def isModifiable(self, key: str) -> bool:
        """Whether `key` is a known setting that a running session can change."""
        known = key.startswith(("spark.sql.", "spark.firesteel.")) and self._value(key) is not None
        return known and key not in _STATIC

    def _value(self, key: str) -> str | None:
        value = self._core.get(key)
        return _DEFAULTS.get(key) if value is None else value

    def _is(self, key: str, expected: str = "true") -> bool:
        return (self._value(key) or "").strip().lower() == expected

    def _apply(self, options: Mapping[str, str | None]) -> None:
        """Takes a builder's options into a running session, but for those that are fixed."""
        for key, value in options.items():
            if key not in (*_STATIC, *_OF_THE_CONTEXT, "spark.master") and value is not None:
                self._core.set(key, value)

    def _use_machine_zone(self) -> None:
        try:
            self._core.set(TIME_ZONE, _machine_zone() or _machine_offset())
        except PySparkException:  # TZ may hold a POSIX rule rather than a region's name
            self._core.set(TIME_ZONE, _machine_offset())


def _check_modifiable(key: str) -> None:
    if key in _STATIC or key in _OF_THE_CONTEXT:
        raise AnalysisException(
            f"{key} is fixed once a session has started. Give it to SparkSession.builder.config.",
            "CANNOT_MODIFY_STATIC_CONFIG" if key in _STATIC else "CANNOT_MODIFY_CONFIG",
        )


def _machine_zone() -> str | None:
    name = os.environ.get("TZ", "/etc/localtime").removeprefix(":")
    if not name.startswith("/"):
        # In TZ, UTC+3 lies west of Greenwich; as a setting it would lie east.
        return None if "/" not in name and any(sign in name for sign in "+-") else name
    _, found, region = os.path.realpath(name).rpartition("zoneinfo/")
    return region.removeprefix("posix/") if found else None


def _machine_offset() -> str:
    offset = time.strftime("%z")
    return "UTC" if offset == "+0000" else f"{offset[:3]}:{offset[3:]}"
