"""Exact prices under geometric Brownian motion, which are the means of the control variates."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Contract:
    """An option's terms and its market, under the names that the kernel takes."""

    spot: float
    strike: float
    rate: float
    dividend: float
    volatility: float
    maturity: float
    steps: int
    put: bool

    def discounted_last_price(self) -> float:
        return self.spot * math.exp(-self.dividend * self.maturity)

    def european_price(self) -> float:
        """Black and Scholes (1973), with Merton's dividend yield."""
        return self._lognormal_price(self.maturity, self.maturity)

    def geometric_asian_price(self) -> float:
        """Kemna and Vorst (1990), for an average over the ends of the steps."""
        steps = self.steps
        return self._lognormal_price(
            self.maturity * (steps + 1) / (2 * steps),
            self.maturity * (steps + 1) * (2 * steps + 1) / (6 * steps**2),
        )

    def _lognormal_price(self, drift_time: float, variance_time: float) -> float:
        """For an underlying whose logarithm has drifted and diffused for these times."""
        drift = (self.rate - self.dividend - self.volatility**2 / 2) * drift_time
        spread = self.volatility * math.sqrt(variance_time)
        moneyness = (math.log(self.spot) - math.log(self.strike) + drift) / spread
        sign = -1 if self.put else 1
        forward = self.spot * math.exp(drift + spread**2 / 2)
        asset = forward * _normal_cdf(sign * (moneyness + spread))
        cash = self.strike * _normal_cdf(sign * moneyness)
        return math.exp(-self.rate * self.maturity) * sign * (asset - cash)


def _normal_cdf(x: float) -> float:
    return math.erfc(-x / math.sqrt(2)) / 2
