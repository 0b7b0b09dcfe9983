"""Finds out whether a reduction's total may hold a list, dict or set that something else holds too.

A total moves between CPython and the heap as a copy. A later change to the copy would not reach the
original, so such a total stays in CPython.
"""

import sys
from collections.abc import Iterable
from typing import Any

_MUTABLE = frozenset({list, dict, set})
_CONTAINERS = _MUTABLE | {tuple}


def _inner_containers(value: Any) -> list[Any]:
    items: Iterable[Any] = value.values() if type(value) is dict else value
    if _CONTAINERS.isdisjoint(map(type, items)):
        return []
    return [item for item in items if type(item) in _CONTAINERS]


def has_mutable(value: Any, counting_itself: bool) -> bool:
    """Whether there is a list, dict or set in this container, at any depth."""
    waiting = [value] if counting_itself else _inner_containers(value)
    while waiting:
        container = waiting.pop()
        if type(container) in _MUTABLE:
            return True
        waiting += _inner_containers(container)
    return False


def has_shared_part(holder: Any) -> bool:
    """Whether a list, dict or set within `holder` can be reached other than through it."""
    waiting = _inner_containers(holder) if type(holder) in _CONTAINERS else []
    alone: list[Any] = [[]]
    container = alone[0]
    least = sys.getrefcount(container)
    while waiting:
        container = waiting.pop()
        if sys.getrefcount(container) == least:
            waiting += _inner_containers(container)
        elif has_mutable(container, counting_itself=True):
            return True
    return False
