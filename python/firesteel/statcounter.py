"""Count, mean, variance and range in one pass.

Values are added by Welford's update, and counters merged by that of Chan, Golub and LeVeque. The
order of the operations is PySpark's, so that the last digits agree.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable
from typing import Any

__all__ = ["StatCounter"]

_PLAIN = (int, float, bool)


class StatCounter:
    """Running statistics of numbers, or elementwise of NumPy arrays."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        self.n = 0
        self.mu: Any = 0.0
        self.m2: Any = 0.0
        self.minValue: Any = math.inf
        self.maxValue: Any = -math.inf
        for value in () if values is None else values:
            self.merge(value)

    def merge(self, value: Any) -> StatCounter:
        """Adds one value."""
        self.n += 1
        distance = value - self.mu
        self.mu = self.mu + distance / self.n
        self.m2 = self.m2 + distance * (value - self.mu)
        self._widen(value, value)
        return self

    def _widen(self, low: Any, high: Any) -> None:
        if type(low) in _PLAIN and type(self.minValue) is float:
            if low < self.minValue or low != low:
                self.minValue = float(low)
            if high > self.maxValue or high != high:
                self.maxValue = float(high)
        else:
            import numpy

            self.minValue = numpy.minimum(self.minValue, low)
            self.maxValue = numpy.maximum(self.maxValue, high)

    def mergeStats(self, other: StatCounter) -> StatCounter:
        """Adds the values that `other` has seen."""
        if not isinstance(other, StatCounter):
            raise TypeError(f"mergeStats takes a StatCounter, not {type(other).__name__}.")
        mine, theirs = self.n, other.n
        if not mine:
            vars(self).update(vars(other))
        elif theirs:
            distance, total = other.mu - self.mu, mine + theirs
            if mine > 10 * theirs:
                self.mu = self.mu + distance * theirs / total
            elif theirs > 10 * mine:
                self.mu = other.mu - distance * mine / total
            else:
                self.mu = (self.mu * mine + other.mu * theirs) / total
            self.m2 = self.m2 + (other.m2 + distance * distance * mine * theirs / total)
            self.n = total
            self._widen(other.minValue, other.maxValue)
        return self

    def copy(self) -> StatCounter:
        """An independent counter with the same state."""
        return copy.deepcopy(self)

    def count(self) -> int:
        """How many values there were."""
        return self.n

    def mean(self) -> Any:
        """Their mean."""
        return self.mu

    def sum(self) -> Any:
        """Their sum, as count times mean."""
        return self.n * self.mu

    def min(self) -> Any:
        """The least of them."""
        return self.minValue

    def max(self) -> Any:
        """The greatest of them."""
        return self.maxValue

    def variance(self) -> Any:
        """The variance, dividing by n."""
        return self.m2 / self.n if self.n else math.nan

    def sampleVariance(self) -> Any:
        """The variance, dividing by n - 1."""
        return self.m2 / (self.n - 1) if self.n > 1 else math.nan

    def stdev(self) -> Any:
        """The square root of `variance`."""
        return _root(self.variance())

    def sampleStdev(self) -> Any:
        """The square root of `sampleVariance`."""
        return _root(self.sampleVariance())

    def asDict(self, sample: bool = False) -> dict[str, Any]:
        """All the statistics. As in PySpark, the spread is the sample's when `sample` is false."""
        variance = self.variance() if sample else self.sampleVariance()
        summary = {name: getattr(self, name)() for name in ("count", "mean", "sum", "min", "max")}
        return {**summary, "stdev": _root(variance), "variance": variance}

    def __repr__(self) -> str:
        names = ("count", "mean", "stdev", "max", "min")
        return "(" + ", ".join(f"{name}: {getattr(self, name)()}" for name in names) + ")"


def _root(value: Any) -> Any:
    return math.sqrt(value) if isinstance(value, float) else value**0.5
