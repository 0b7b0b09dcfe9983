"""The settings that shape a cluster's executors."""

import os
import re
from typing import NamedTuple

from firesteel._master import positive_setting

WAIT = "spark.scheduler.maxRegisteredResourcesWaitingTime"

_BYTES = {"b": 1, "": 1 << 20} | {
    letter + tail: 1 << 10 * power
    for power, letter in enumerate("kmgt", 1)
    for tail in ("", "b", "ib")
}
_SECONDS = {"": 0.001, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}

# Executors must reach the object store that the driver lists, and as the same user.
_STORE_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_ENDPOINT",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "AWS_METADATA_ENDPOINT",
    "AWS_ALLOW_HTTP",
    "AWS_SKIP_SIGNATURE",
    "AZURE_STORAGE_ACCOUNT_NAME",
    "AZURE_STORAGE_ACCOUNT_KEY",
    "GOOGLE_SERVICE_ACCOUNT_KEY",
)


class Options(NamedTuple):
    """`None` leaves a choice to the node."""

    nodes: int | None
    cores: int | None
    memory: int | None
    wait_seconds: float
    local_folder: str | None
    environment: dict[str, str]

    @classmethod
    def read(cls, settings: dict[str, str], chosen: dict[str, str]) -> "Options":
        memory = _measure(settings, "spark.executor.memory", _BYTES, "4g")
        return cls(
            positive_setting(settings, "spark.executor.instances"),
            positive_setting(settings, "spark.executor.cores"),
            int(memory) if memory else None,
            _measure(settings, WAIT, _SECONDS, "30s") or 30,
            settings.get("spark.local.dir"),
            _inherited() | chosen,
        )


def _measure(
    settings: dict[str, str], key: str, units: dict[str, int] | dict[str, float], example: str
) -> float | None:
    if key not in settings:
        return None
    match = re.fullmatch(r"(\d+)\s*([a-z]*)", settings[key].strip().lower())
    if match is None or match[2] not in units or not int(match[1]):
        raise ValueError(f"{key} must be above zero, such as {example}, not {settings[key]!r}.")
    return int(match[1]) * units[match[2]]


def _inherited() -> dict[str, str]:
    """The driver's variables that executors take over. Timestamps in Python depend on its zone."""
    inherited = {name: os.environ[name] for name in _STORE_VARIABLES if name in os.environ}
    _, found, region = os.path.realpath("/etc/localtime").rpartition("zoneinfo/")
    if zone := os.environ.get("TZ", region if found else None):
        inherited["TZ"] = zone
    return inherited
