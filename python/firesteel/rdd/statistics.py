"""Actions that summarise numbers."""

from __future__ import annotations

import bisect
import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

from firesteel.rdd.actions import Actions
from firesteel.rdd.partitioning import portable_hash
from firesteel.rdd.task import Step
from firesteel.statcounter import StatCounter

_DOUBLE_WORD = (1 << 64) - 1


class BoundedFloat(float):
    """An estimate that lies between `low` and `high` with the given `confidence`."""

    confidence: float
    low: float
    high: float

    def __new__(cls, mean: float, confidence: float, low: float, high: float) -> BoundedFloat:
        estimate = super().__new__(cls, mean)
        estimate.confidence, estimate.low, estimate.high = confidence, low, high
        return estimate


class Statistics(Actions):
    """The part of `RDD` that summarises."""

    def stats(self) -> StatCounter:
        """Count, mean, variance and range, in one pass."""
        counters = self._whole(lambda rows: [StatCounter(rows)]).collect()
        return functools.reduce(StatCounter.mergeStats, counters, StatCounter())

    def mean(self) -> Any:
        """The mean of the elements."""
        return self.stats().mean()

    def variance(self) -> Any:
        """The variance, dividing by n."""
        return self.stats().variance()

    def stdev(self) -> Any:
        """The square root of `variance`."""
        return self.stats().stdev()

    def sampleVariance(self) -> Any:
        """The variance, dividing by n - 1."""
        return self.stats().sampleVariance()

    def sampleStdev(self) -> Any:
        """The square root of `sampleVariance`."""
        return self.stats().sampleStdev()

    def histogram(self, buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
        """Edges, and the count between each two. `buckets` is the edges, or a number of even ones.

        A bucket holds its left edge, and the last its right edge too. None and NaN are left out.
        """
        present = self.filter(lambda value: value is not None and value == value)
        if isinstance(buckets, int):
            if buckets < 1:
                raise ValueError(f"A histogram needs at least one bucket, not {buckets}.")
            widest = Step("reduce", lambda a, b: (min(a[0], b[0]), max(a[1], b[1])))
            ranges = present.map(lambda value: (value, value))._then(widest).collect()
            if not ranges:
                raise ValueError("An empty RDD has no range to cut into buckets. Pass the edges.")
            low, high = functools.reduce(widest.function, ranges)
            if low == high or buckets == 1:
                return [low, high], [present.count()]
            width = _even_width(low, high, buckets)
            edges: Sequence[Any] = [*(index * width + low for index in range(buckets)), high]
        else:
            edges, width = buckets, _width_of(buckets)
        counts = present._whole(functools.partial(_count_between, edges, width)).collect()
        return edges, [sum(part[index] for part in counts) for index in range(len(edges) - 1)]

    def countApprox(self, timeout: int, confidence: float = 0.95) -> int:
        """The exact count. It waits for every task, however short `timeout` is."""
        return self.count()

    def sumApprox(self, timeout: int, confidence: float = 0.95) -> BoundedFloat:
        """The exact sum. It waits for every task, however short `timeout` is."""
        return _exactly(self.sum())

    def meanApprox(self, timeout: int, confidence: float = 0.95) -> BoundedFloat:
        """The exact mean. It waits for every task, however short `timeout` is."""
        return _exactly(self.map(float).mean())

    def countApproxDistinct(self, relativeSD: float = 0.05) -> int:
        """The number of distinct elements, by HyperLogLog (Flajolet and others, 2007)."""
        if not relativeSD >= 0.000017:
            raise ValueError(f"relativeSD must be at least 0.000017, not {relativeSD}.")
        bits = max(4, math.ceil(2 * math.log2(1.054 / relativeSD)))
        ranks: dict[int, int] = {}
        for register, rank in self._whole(functools.partial(_highest_ranks, bits)).collect():
            ranks[register] = max(rank, ranks.get(register, 0))
        registers = 1 << bits
        unused = registers - len(ranks)
        harmonic = unused + sum(2.0**-rank for rank in ranks.values())
        estimate = 0.7213 / (1 + 1.079 / registers) * registers**2 / harmonic
        if unused and estimate <= 2.5 * registers:  # counting unused registers is then better
            estimate = registers * math.log(registers / unused)
        return round(estimate)


def _exactly(value: Any) -> BoundedFloat:
    return BoundedFloat(float(value), 1.0, float(value), float(value))


def _even_width(low: Any, high: Any, buckets: int) -> Any:
    """An int where that is exact, so that the edges of ints are ints."""
    try:
        width = (high - low) / buckets
    except TypeError:
        raise TypeError("Only numbers can be cut into even buckets. Pass the edges.") from None
    if math.isinf(width):
        raise ValueError("An infinite range cannot be cut into even buckets. Pass the edges.")
    return int(width) if int(width) * buckets == high - low else width


def _width_of(edges: Sequence[Any]) -> Any:
    """Checks the edges, and gives the width of their buckets if all have the same."""
    if not isinstance(edges, list | tuple):
        raise TypeError(f"buckets must be an int, a list or a tuple, not {type(edges).__name__}.")
    if len(edges) < 2 or None in edges or not all(a < b for a, b in itertools.pairwise(edges)):
        raise ValueError(f"A histogram needs two or more edges, each above the last: {edges}.")
    try:
        widths = [b - a for a, b in itertools.pairwise(edges)]
        is_even = max(widths) - min(widths) < 1e-10
    except TypeError:
        return None
    return (edges[-1] - edges[0]) / len(widths) if is_even else None


def _count_between(edges: Sequence[Any], width: Any, values: Iterable[Any]) -> list[list[int]]:
    counts = [0] * (len(edges) - 1)
    low, high, last = edges[0], edges[-1], len(counts) - 1
    for value in values:
        if low <= value <= high:
            index = int((value - low) / width) if width else bisect.bisect_right(edges, value) - 1
            counts[min(index, last)] += 1
    return [counts]


def _highest_ranks(bits: int, elements: Iterable[Any]) -> list[tuple[int, int]]:
    ranks: dict[int, int] = {}
    for element in elements:
        word = portable_hash(element) + 0x9E3779B97F4A7C15 & _DOUBLE_WORD
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
            word = (word ^ word >> shift) * factor & _DOUBLE_WORD
        rest, register = divmod(word ^ word >> 31, 1 << bits)
        rank = 65 - bits - rest.bit_length()
        if rank > ranks.get(register, 0):
            ranks[register] = rank
    return list(ranks.items())
