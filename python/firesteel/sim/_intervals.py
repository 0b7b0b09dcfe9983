"""Confidence intervals at any level, each from the few numbers that a pass over the rows gave."""

from __future__ import annotations

import functools
import math
from bisect import bisect_left
from dataclasses import dataclass
from statistics import NormalDist
from typing import Protocol

_SERIES_FROM = 300  # degrees of freedom, from which the expansion is right to 1e-10


class Bounds(Protocol):
    def at(self, level: float) -> tuple[float, float]: ...


@functools.lru_cache(maxsize=1024)
def critical(level: float, freedom: float) -> float:
    """The `t` for which Student's distribution has the mass `level` between `-t` and `t`.

    The formulas are 26.7.3 to 26.7.5 of Abramowitz and Stegun.
    """
    if freedom >= _SERIES_FROM:
        z = -NormalDist().inv_cdf((1 - level) / 2)
        terms = (
            z,
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        )
        return math.fsum(term / freedom**power for power, term in enumerate(terms))
    low, high = 0.0, math.pi / 2
    while low < (angle := (low + high) / 2) < high:
        low, high = (angle, high) if _mass(angle, int(freedom)) < level else (low, angle)
    return math.sqrt(freedom) * math.tan(angle)


def _mass(angle: float, freedom: int) -> float:
    odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, cosine**odd
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if odd else total


@dataclass(frozen=True)
class Student:
    """For a mean.

    A few skewed units make Student's interval too narrow. Given their `squared_skew`, it widens
    by the skewness term of the Edgeworth expansion of the t statistic.
    """

    centre: float
    stderr: float
    freedom: int
    squared_skew: float = 0.0

    def at(self, level: float) -> tuple[float, float]:
        z = critical(level, math.inf)
        widening = self.squared_skew * max(z**4 + 2 * z**2 - 3, 0) / (18 * (self.freedom + 1))
        reach = critical(level, self.freedom) * self.stderr * (1 + widening)
        return self.centre - reach, self.centre + reach


@dataclass(frozen=True)
class Shortfall:
    """For a quantile plus the mean excess over it.

    Few trials make up that excess, so it is skewed. Its logarithm is much less so.
    """

    quantile: float
    excess: Student

    def at(self, level: float) -> tuple[float, float]:
        excess = self.excess.centre
        if excess == 0:
            return self.quantile, self.quantile
        reach = critical(level, self.excess.freedom) * self.excess.stderr / excess
        factor = math.exp(reach) if reach < 700 else math.inf
        return self.quantile + excess / factor, self.quantile + excess * factor


@dataclass(frozen=True)
class Proportion:
    """Wilson's interval, as if from `size` independent trials (Korn and Graubard, 1998).

    Up to three hits or misses get Poisson's bound, as Wilson's is too narrow there (Brown, Cai
    and DasGupta, 2001).
    """

    share: float
    size: float
    freedom: float

    def at(self, level: float) -> tuple[float, float]:
        return self._low(self.share, level), 1 - self._low(1 - self.share, level)

    def _low(self, share: float, level: float) -> float:
        z, hits = critical(level, self.freedom), share * self.size
        root = math.sqrt(hits * (1 - share) + z * z / 4)
        # Wilson's lower root, in a form that does not cancel near 0.
        low = hits * share / (hits + z * z / 2 + z * root)
        if 0.5 < hits < 3.5:
            low = min(low, _poisson_low(round(hits), 1 - level) / self.size)
        return low


@dataclass(frozen=True)
class Stratified:
    """For a probability on which all pairs or scrambles agreed.

    They could differ by a hit, and so rarely that none of them has.
    """

    share: float
    units: int

    def at(self, level: float) -> tuple[float, float]:
        reach = Proportion(0.0, self.units, math.inf).at(level)[1]
        return max(self.share - reach, 0.0), min(self.share + reach, 1.0)


def _poisson_low(hits: int, chance: float) -> float:
    """The mean at which `hits` or more have this chance."""
    low, high = 0.0, 50.0
    while low < (mean := (low + high) / 2) < high:
        fewer = math.exp(-mean) * sum(mean**k / math.factorial(k) for k in range(hits))
        low, high = (mean, high) if 1 - fewer < chance else (low, mean)
    return mean


@dataclass(frozen=True)
class Ranking:
    """Sorted values in buckets: each bucket's last rank (from 1), least and greatest value."""

    ends: tuple[int, ...]
    least: tuple[float, ...]
    greatest: tuple[float, ...]

    @property
    def count(self) -> int:
        return self.ends[-1]

    def below(self, rank: int) -> float:
        """The value of this rank, or a little less."""
        return self.least[bisect_left(self.ends, min(rank, self.count))] if rank > 0 else -math.inf

    def above(self, rank: int) -> float:
        """The value of this rank, or a little more."""
        if rank > self.count:
            return math.inf
        return self.greatest[bisect_left(self.ends, max(rank, 1))]


@dataclass(frozen=True)
class OrderStatistics:
    """For a quantile: the values between whose ranks its own rank lies (Woodruff, 1952).

    `spread` is the standard deviation of the number of rows below the true quantile.
    """

    ranking: Ranking
    share: float
    spread: float
    freedom: float

    def ranks(self, level: float) -> tuple[int, int]:
        z, centre = critical(level, self.freedom), self.ranking.count * self.share
        # The binomial's skew, by Cornish and Fisher. Dependent rows have no such formula.
        skew = (z * z - 1) * (1 - 2 * self.share) / 6 if self.freedom == math.inf else 0
        low = math.floor(centre + 1 + skew - z * self.spread)
        high = math.ceil(centre + skew + z * self.spread)
        return min(low, math.floor(centre)), max(high, math.floor(centre) + 1)

    def at(self, level: float) -> tuple[float, float]:
        low, high = self.ranks(level)
        return self.ranking.below(low), self.ranking.above(high)
