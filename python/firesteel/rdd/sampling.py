"""Random samples. For the same seed and layout they are those that PySpark draws."""

from __future__ import annotations

import functools
import itertools
import math
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from firesteel.rdd.actions import Actions

if TYPE_CHECKING:
    from firesteel.rdd import RDD

# How many times a row is in the sample.
Copies = Callable[[random.Random, Any], int]

_WARM_UP_DRAWS = 10
_CHANCE_OF_TOO_FEW = 0.00005


class Sampling(Actions):
    """The part of `RDD` that samples."""

    def _sampled(self, copies: Copies, seed: int | None) -> RDD[Any]:
        seed = random.randint(0, sys.maxsize) if seed is None else seed
        return self.mapPartitionsWithIndex(functools.partial(_sample, copies, seed), True)

    def sample(self, withReplacement: bool, fraction: float, seed: int | None = None) -> RDD[Any]:
        """Each element `fraction` times on average; at most once unless `withReplacement`."""
        _check_fraction(fraction)
        draw = _poisson if withReplacement else _bernoulli
        return self._sampled(lambda generator, _: draw(generator, fraction), seed)

    def sampleByKey(
        self, withReplacement: bool, fractions: Mapping[Any, float], seed: int | None = None
    ) -> RDD[Any]:
        """As `sample`, with a fraction for every key."""
        for fraction in fractions.values():
            _check_fraction(fraction)
        draw = _poisson if withReplacement else _bernoulli
        return self._sampled(lambda generator, pair: draw(generator, fractions[pair[0]]), seed)

    def randomSplit(self, weights: Sequence[float], seed: int | None = None) -> list[RDD[Any]]:
        """RDDs that share out the elements, in proportion to `weights`."""
        total = float(sum(weights))
        if not (total > 0 and all(weight >= 0 for weight in weights)):
            raise ValueError(f"Weights must not be negative, and one must be positive: {weights}.")
        seed = random.randint(0, (1 << 32) - 1) if seed is None else seed
        edges = itertools.accumulate((weight / total for weight in weights), initial=0.0)
        return [
            self._sampled(functools.partial(_between, low, high), seed)
            for low, high in itertools.pairwise(edges)
        ]

    def takeSample(self, withReplacement: bool, num: int, seed: int | None = None) -> list[Any]:
        """A list of `num` random elements, or of all if there are fewer and none may repeat."""
        if not 0 <= num <= sys.maxsize - 10 * math.isqrt(sys.maxsize):
            raise ValueError(f"A sample cannot have {num} elements.")
        size = self.count() if num else 0
        if not size:
            return []
        generator = random.Random(seed)
        if num >= size and not withReplacement:
            drawn = self.collect()
        else:
            fraction = _ample_fraction(num, size, withReplacement)
            while len(drawn := self.sample(withReplacement, fraction, seed).collect()) < num:
                seed = generator.randint(0, sys.maxsize)
        generator.shuffle(drawn)
        return drawn[:num]


def _check_fraction(fraction: float) -> None:
    if not 0 <= fraction < math.inf:
        raise ValueError(f"A sampling fraction must be finite and not negative, not {fraction}.")


def _sample(copies: Copies, seed: int, partition: int, rows: Iterable[Any]) -> Iterator[Any]:
    generator = random.Random(seed ^ partition)
    for _ in range(_WARM_UP_DRAWS):
        generator.randint(0, 1)
    for row in rows:
        if count := copies(generator, row):
            yield from itertools.repeat(row, count)


def _bernoulli(generator: random.Random, chance: float) -> int:
    return int(generator.random() < chance)


def _between(low: float, high: float, generator: random.Random, _: Any) -> int:
    return int(low <= generator.random() < high)


def _poisson(generator: random.Random, mean: float) -> int:
    """Knuth's product of uniform draws, or for a large mean the arrivals in one unit of time."""
    count = 0
    if mean < 20:
        product, limit = 1.0, math.exp(-mean)
        while (product := product * generator.random()) > limit:
            count += 1
    else:
        elapsed = 0.0
        while (elapsed := elapsed + generator.expovariate(mean)) < 1:
            count += 1
    return count


def _ample_fraction(wanted: int, size: int, replace: bool) -> float:
    """A fraction that almost always samples at least `wanted` (Meng, ICML 2013)."""
    share = wanted / size
    if replace:
        return share + (9 if wanted < 12 else 5) * math.sqrt(share / size)
    margin = -math.log(_CHANCE_OF_TOO_FEW) / size
    return min(1.0, share + margin + math.sqrt(margin * margin + 2 * margin * share))
