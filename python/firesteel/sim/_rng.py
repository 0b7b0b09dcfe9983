"""The random numbers of one trial.

The methods are plain Python over `_core.Stream`, so a model gives the same bits compiled or not.
Where it is exact enough, a draw is one monotone function of one uniform or normal number. That lets
antithetic pairs and Sobol points act on it, and keeps the rows of a sweep in step.
"""

from __future__ import annotations

import math
import random
from operator import index
from typing import Any, NoReturn

from firesteel import _core

_WORD_BITS = 63
# Up to here, scaling a uniform number favours no outcome by more than a part in 10^9.
_MOST_SCALED_OUTCOMES = 1 << 22
# Inversion takes about as many steps as the mean.
_MOST_INVERTED_MEAN = 20.0
_NEGLIGIBLE = 1e-18
_MOST_POISSON_MEAN = 1e18


class Rng(random.Random):
    """What `sim.trials` passes to a model: a `random.Random`, with a few more distributions.

    Its draws depend on the seed and the trial's number alone.
    """

    def __new__(cls, stream: _core.Stream) -> Rng:
        return super().__new__(cls)

    def __init__(self, stream: _core.Stream) -> None:
        # Code that gets past the methods here must not find a Mersenne Twister of all zeros.
        random.Random.seed(self)
        self._stream = stream

    def random(self) -> float:
        """A uniform number, strictly between 0 and 1."""
        return self._stream.uniform()

    def getrandbits(self, k: int, /) -> int:
        """An integer of `k` random bits."""
        k = index(k)
        if k < 0:
            raise ValueError("number of bits must be non-negative")
        bits = 0
        while k > 0:
            count = min(k, _WORD_BITS)
            bits = bits << count | self._stream.bits(count)
            k -= count
        return bits

    def _randbelow(self, n: int) -> int:
        """`randrange`, `randint`, `choice`, `shuffle` and `sample` all draw through this."""
        if n <= _MOST_SCALED_OUTCOMES:
            return int(self._stream.uniform() * n)
        while True:
            number = self.getrandbits((n - 1).bit_length())
            if number < n:
                return number

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """A normal number with the mean `mu` and the standard deviation `sigma`."""
        return mu + self._stream.normal() * sigma

    normalvariate = gauss

    def expovariate(self, lambd: float = 1.0) -> float:
        """An exponential number with the rate `lambd`, and so the mean `1 / lambd`."""
        return self._stream.exponential() / lambd

    def gammavariate(self, alpha: float, beta: float) -> float:
        """A gamma number with the shape `alpha` and the scale `beta`."""
        if not (0 < alpha < math.inf and 0 < beta < math.inf):
            raise ValueError(f"alpha and beta must be finite and above 0, not {alpha} and {beta}")
        return self._stream.gamma(float(alpha)) * beta

    def poisson(self, mean: float) -> int:
        """The number of independent events, of which `mean` are expected."""
        if not 0 <= mean <= _MOST_POISSON_MEAN:
            raise ValueError(f"The mean of poisson must lie between 0 and 1e18, but is {mean}")
        mean = float(mean)
        if mean > _MOST_INVERTED_MEAN:
            return self._stream.poisson(mean)
        left, count, chance = self._stream.uniform(), 0, math.exp(-mean)
        while left > chance > _NEGLIGIBLE:
            left -= chance
            count += 1
            chance *= mean / count
        return count

    poissonvariate = poisson

    def binomial(self, n: int = 1, p: float = 0.5) -> int:
        """The number of successes in `n` tries, each with the probability `p`."""
        n = index(n)
        if n < 0:
            raise ValueError(f"The n of binomial must not be negative, but is {n}")
        if not 0 <= p <= 1:
            raise ValueError(f"The p of binomial must lie between 0 and 1, but is {p}")
        p = float(p)
        rarer = min(p, 1.0 - p)
        if n * rarer > _MOST_INVERTED_MEAN:
            return self._stream.binomial(n, p)
        left = self._stream.uniform()
        if p > 0.5:
            left = 1.0 - left
        count, chance, odds = 0, math.exp(n * math.log1p(-rarer)), rarer / (1.0 - rarer)
        while left > chance > _NEGLIGIBLE and count < n:
            left -= chance
            chance *= odds * (n - count) / (count + 1)
            count += 1
        return n - count if p > 0.5 else count

    binomialvariate = binomial

    def brownian_path(self, steps: int, horizon: float = 1.0) -> list[float]:
        """Standard Brownian motion at `steps + 1` even times from 0 to `horizon`. It starts at 0.

        The end is drawn first, then ever finer midpoints. So the first few draws, where Sobol
        points are most even, settle most of the path.
        """
        steps = index(steps)
        if steps < 1:
            raise ValueError(f"steps must be at least 1, but is {steps}")
        if not 0 <= horizon < math.inf:
            raise ValueError(f"horizon must be finite and not negative, but is {horizon}")
        path = [0.0] * (steps + 1)
        path[steps] = math.sqrt(horizon) * self._stream.normal()
        before = 1 << (steps - 1).bit_length() >> 1
        while before:
            after, weight, spread = before, 0.5, math.sqrt(0.5 * before * horizon / steps)
            for middle in range(before, steps, 2 * before):
                if middle + after > steps:  # Only the last gap of a level can be uneven.
                    after = steps - middle
                    weight = before / (before + after)
                    spread = math.sqrt(weight * after * horizon / steps)
                start = path[middle - before]
                expected = start + weight * (path[middle + after] - start)
                path[middle] = expected + spread * self._stream.normal()
            before >>= 1
        return path

    def seed(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refused: the `seed` of `sim.trials` decides the draws."""
        raise NotImplementedError(
            "rng can't be seeded inside a trial: its draws come from the seed of sim.trials and "
            "the trial's number. Remove the call."
        )

    def getstate(self) -> NoReturn:
        """Refused, and so are copying and pickling."""
        raise NotImplementedError(
            "The state of rng can't be saved, restored or copied. To use draws twice, keep them in "
            "a list, or make a generator of your own with random.Random(rng.getrandbits(63))."
        )

    def setstate(self, state: Any) -> NoReturn:
        """Refused, as `getstate` is."""
        self.getstate()
