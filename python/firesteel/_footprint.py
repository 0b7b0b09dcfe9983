"""Estimates of the memory that Python objects take, from samples.

An estimate depends only on the objects, never on the state of the process. So a task that is run
again spills at the same rows, and gives its results in the same order.
"""

import functools
import gc
import itertools
import sys
from collections.abc import Iterable, Iterator, Sequence
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from firesteel.errors import SparkException

SAMPLES = 6
MANY_SAMPLES = 1024

_ATOMS = frozenset({int, float, str, bytes, bool, type(None)})
_SHARED = (type, ModuleType, FunctionType, BuiltinFunctionType)
_DEEPEST = 12
_SAMPLED_DEPTH = 4  # further down fewer items are looked at, or a tree would be walked whole
_POINTER = 8
_ROUNDING = 8  # what the allocator adds to an object, on average
_GOLDEN_RATIO = 0.6180339887498949
_GROWTH = 8


def positions(length: int, count: int) -> Sequence[int]:
    """`count` places in a sequence, spread so that no period in it can match them."""
    if length <= count:
        return range(length)
    return [int(length * (turn * _GOLDEN_RATIO % 1)) for turn in range(count)]


def of_rows(rows: Sequence[Any], samples: int = SAMPLES) -> int:
    """About how many bytes a list of these rows takes."""
    return _POINTER * len(rows) + _of_items(rows, len(rows), samples, set(), 0)


def _of_items(items: Sequence[Any], total: int, samples: int, seen: set[int], depth: int) -> int:
    """Scales up from `items` to `total` like them."""
    sizes = [_of_value(items[at], seen, depth) for at in positions(len(items), samples)]
    if len(sizes) == total:
        return sum(sizes)
    # The first has paid for whatever the items share, so it does not stand for the others.
    return sizes[0] + sum(sizes[1:]) * (total - 1) // (len(sizes) - 1)


def _of_value(value: Any, seen: set[int], depth: int) -> int:
    if id(value) in seen:
        return 0
    seen.add(id(value))
    kind = type(value)
    if kind in _ATOMS:
        return sys.getsizeof(value) + _ROUNDING
    if isinstance(value, _SHARED):
        return 0
    size = sys.getsizeof(value, 0) + _ROUNDING
    if hasattr(kind, "nbytes") and isinstance(viewed := getattr(value, "nbytes", None), int):
        return max(size, viewed)
    if depth == _DEEPEST:
        return size
    samples = 2 * SAMPLES if depth < _SAMPLED_DEPTH else 2
    of_items = functools.partial(_of_items, samples=samples, seen=seen, depth=depth + 1)
    if kind is list or kind is tuple:
        return size + of_items(value, len(value))
    if kind is dict or kind is set:
        parts = (value, value.values()) if kind is dict else (value,)
        return size + sum(of_items(list(itertools.islice(p, samples)), len(value)) for p in parts)
    referents = gc.get_referents(value)
    return size + of_items(referents, len(referents))


def weighed(rows: Iterable[Any], size: int) -> Iterator[tuple[list[Any], int]]:
    """Cuts rows into lists of about `size` bytes, and gives each with its estimate."""
    rows, length = iter(rows), _GROWTH
    while batch := list(itertools.islice(rows, length)):
        weight = of_rows(batch)
        length = max(1, min(_GROWTH * length, len(batch) * size // weight))
        yield batch, weight


def too_large(budget: int) -> SparkException:
    """The error for a result whose Python objects would not fit."""
    return SparkException(
        f"As Python objects, the result would take more than the memory budget of {budget >> 20} "
        "MiB. Write it to files, go through it with toLocalIterator, or raise spark.driver.memory.",
        errorClass="RESULT_TOO_LARGE",
    )


def collected(rows: Iterable[Any], budget: int) -> list[Any]:
    """The rows as a list. It stops with an error once they are larger than `budget`."""
    found: list[Any] = []
    held = 0
    for batch, weight in weighed(rows, budget // 16):
        found += batch
        held += weight
        # One large row in a small sample must not refuse a result that fits.
        if held > budget and (held := of_rows(found, MANY_SAMPLES)) > budget:
            found.clear()  # or the traceback would keep them
            raise too_large(budget)
    return found
