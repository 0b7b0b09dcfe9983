"""Which partition an element goes to. Each rule gives the layout that Spark gives."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

_WORD = (1 << 32) - 1
_DOUBLE_WORD = (1 << 64) - 1


def portable_hash(x: Any) -> int:
    """A hash that all workers agree on, also for `None` and tuples that hold it."""
    if isinstance(x, tuple):
        mixed = 0x345678
        for item in x:
            mixed = (mixed ^ portable_hash(item)) * 1_000_003 & sys.maxsize
        return mixed ^ len(x)
    return 0 if x is None else hash(x)


class Partitioner(NamedTuple):
    """Records that the key `k` lies in partition `partitionFunc(k) % numPartitions`."""

    numPartitions: int
    partitionFunc: Callable[[Any], int]

    def __call__(self, k: Any) -> int:
        return self.partitionFunc(k) % self.numPartitions


def checked_count(partitions: Any) -> int:
    """`partitions`, if it is a positive integer."""
    try:
        count = operator.index(partitions)
    except TypeError:
        raise TypeError(f"The number of partitions must be an int, not {partitions!r}.") from None
    if count < 1:
        raise ValueError(f"The number of partitions must be positive, not {count}.")
    return count


def first_dealt_to(partition: int, count: int) -> int:
    """Where `repartition` starts to deal out a partition: the first draw of Spark's generator."""
    seed = partition.to_bytes(8, "big")
    low = _murmur3(seed, 0x3C074A61)
    state = _murmur3(seed, low) << 32 | low
    while True:
        state ^= state << 21 & _DOUBLE_WORD
        state ^= state >> 35
        state ^= state << 4 & _DOUBLE_WORD
        draw = state & _WORD >> 1
        if count & count - 1 == 0:
            return ((count * draw >> 31) + 1) % count
        if draw - draw % count + count <= 1 << 31:  # else it would favour the low partitions
            return (draw + 1) % count


def _rotate(word: int, bits: int) -> int:
    return (word << bits | word >> 32 - bits) & _WORD


def _murmur3(content: bytes, state: int) -> int:
    """Appleby's MurmurHash3, 32 bits, of whole words."""
    for start in range(0, len(content), 4):
        word = int.from_bytes(content[start : start + 4], "little")
        word = _rotate(word * 0xCC9E2D51 & _WORD, 15) * 0x1B873593 & _WORD
        state = (_rotate(state ^ word, 13) * 5 + 0xE6546B64) & _WORD
    state ^= len(content)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        state = (state ^ state >> shift) * factor & _WORD
    return state ^ state >> 16
