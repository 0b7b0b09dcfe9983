"""Reads a master address such as `local[4,2]` or `ray`."""

import math
import os
import re

from firesteel._missing import unsupported

RAY = "ray"

_LOCAL = re.compile(r"local(?:\[(\*|\d+)\s*(?:,\s*(\d+))?\])?")
_CLUSTERS = ("spark://", "k8s://", "mesos://", "yarn", "local-cluster", "ray://")
_CHOICES = "Use local, local[N], local[*], local[N,ATTEMPTS] or, for a cluster, ray."


def threads_and_attempts(master: str, settings: dict[str, str] | None = None) -> tuple[int, int]:
    """How many threads this process may use, and how often each task may be tried."""
    if master == RAY:
        return _processors(), positive_setting(settings or {}, "spark.task.maxFailures") or 1
    if master.startswith(_CLUSTERS):
        raise unsupported(f"the master {master}", _CHOICES)
    match = _LOCAL.fullmatch(master)
    if match is None:
        raise ValueError(f"Cannot read the master {master!r}. {_CHOICES}")
    threads = _processors() if match[1] == "*" else int(match[1] or 1)
    attempts = int(match[2] or 1)
    if threads < 1 or attempts < 1:
        raise ValueError(f"The master {master!r} must allow at least one thread and one attempt.")
    return threads, attempts


def positive_setting(settings: dict[str, str], key: str) -> int | None:
    if key not in settings:
        return None
    text = settings[key].strip()
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"{key} must be a positive integer, not {text!r}.")
    return int(text)


def _processors() -> int:
    """Those that this process may use, within its container's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        with open("/sys/fs/cgroup/cpu.max") as file:
            quota, period = map(int, file.read().split())
    except (OSError, ValueError):  # no such file, or a quota of "max"
        return count or 1
    return min(count or 1, math.ceil(quota / period))
