"""Reads a master address such as `local[4,2]`."""

import math
import os
import re

from firesteel._missing import unsupported

_LOCAL = re.compile(r"local(?:\[(\*|\d+)\s*(?:,\s*(\d+))?\])?")
_CLUSTERS = ("spark://", "k8s://", "mesos://", "yarn", "local-cluster")
_CHOICES = "Use local, local[N], local[*] or local[N,ATTEMPTS]."


def threads_and_attempts(master: str) -> tuple[int, int]:
    """How many tasks may run at once, and how often each may be tried."""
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


def _processors() -> int:
    """Those that this process may use, within its container's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        with open("/sys/fs/cgroup/cpu.max") as file:
            quota, period = map(int, file.read().split())
    except (OSError, ValueError):  # no such file, or a quota of "max"
        return count or 1
    return min(count or 1, math.ceil(quota / period))
