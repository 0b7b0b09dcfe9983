"""Quantiles, value at risk and expected shortfall, with their intervals."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from firesteel.sim._error_bars import Estimate, TooFewRows, fraction
from firesteel.sim._estimates import fit
from firesteel.sim._intervals import OrderStatistics, Ranking, Shortfall, critical
from firesteel.sim._moments import moments
from firesteel.sim._ranks import rank_of, rankings
from firesteel.sim._sample import ColumnOrName, Grouping, Key, Sample, sample_of
from firesteel.sql import functions as F

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

# Rows on each side of the quantile. With fewer, a 95% interval has no end or does not hold.
_FEWEST_FOR_QUANTILE = 5
_FEWEST_FOR_SHORTFALL = 10


def quantile(
    df: DataFrame,
    column: ColumnOrName,
    q: float | Sequence[float],
    *,
    by: Grouping = None,
    independent: ColumnOrName | bool | None = None,
) -> Any:
    """The least value with the share `q` of the rows at or below it, as an `Estimate`.

    A list of shares gives a list. The interval lies between two of the values, so it assumes no
    shape of the distribution. `by` and `independent` are as for `estimate`.
    """
    several = isinstance(q, Iterable) and not isinstance(q, str)
    shares = [fraction("q", share) for share in (q if several else [q])]  # type: ignore[union-attr]
    sample = sample_of(df, column, by, independent=independent).kept()
    ranked = rankings(sample, shares)
    found = [sample.result(_quantiles(sample, ranked, share)) for share in shares]
    return found if several else found[0]


def value_at_risk(
    df: DataFrame,
    column: ColumnOrName = "loss",
    level: float = 0.95,
    *,
    by: Grouping = None,
    independent: ColumnOrName | bool | None = None,
) -> Any:
    """The loss that is exceeded with the chance `1 - level`: its quantile at `level`.

    `column` holds losses as positive numbers. For profits, pass `-F.col("profit")`.
    """
    return quantile(df, column, fraction("level", level), by=by, independent=independent)


def expected_shortfall(
    df: DataFrame,
    column: ColumnOrName = "loss",
    level: float = 0.95,
    *,
    by: Grouping = None,
    independent: ColumnOrName | bool | None = None,
) -> Any:
    """The mean loss in the worst share `1 - level` of the trials. See `value_at_risk`.

    It is the value at risk plus the scaled mean excess over that (Rockafellar and Uryasev, 2002),
    which is right where losses are tied, and whose error counts that of the value at risk.
    """
    level = fraction("level", level)
    sample = sample_of(df, column, by, independent=independent).kept()
    starts = _values(sample, rankings(sample, [level]), level, _FEWEST_FOR_SHORTFALL)
    excesses = sample.with_constant("start", starts).of(
        F.greatest(F.col("y") - F.col("start"), F.lit(0.0))
    )
    tail, found = 1 - Fraction(repr(level)), {}
    for key, own in moments(excesses).items():
        fitted = fit(sample, key, own)
        excess = replace(
            fitted, mean=fitted.mean / tail, variance=fitted.variance / tail**2
        ).student
        bounds = Shortfall(starts[key], excess)
        value = starts[key] + excess.centre
        found[key] = Estimate(value, excess.stderr, own.count, sample.method, bounds)
    return sample.result(found)


def _values(
    sample: Sample, ranked: dict[Key, Ranking], share: float, fewest: int
) -> dict[Key, float]:
    written = Fraction(repr(share))
    needed = math.ceil(fewest / min(written, 1 - written))
    for key, own in ranked.items():
        if own.count < needed:
            raise TooFewRows(
                f"too few rows to estimate {sample.subject(key)} at {share}: that takes at least "
                f"{needed:,}, so that {fewest} lie in the tail, but there are {own.count:,}"
            )
    return {key: own.below(rank_of(share, own.count)) for key, own in ranked.items()}


def _quantiles(sample: Sample, ranked: dict[Key, Ranking], share: float) -> dict[Key, Estimate]:
    values = _values(sample, ranked, share, _FEWEST_FOR_QUANTILE)
    effects = {} if sample.has_independent_rows else _design_effects(sample, values)
    found = {}
    for key, own in ranked.items():
        effect, freedom = effects.get(key, (1.0, math.inf))
        spread = math.sqrt(effect * own.count * share * (1 - share))
        bounds = OrderStatistics(own, share, spread, freedom)
        low, high = bounds.ranks(0.95)
        width = own.above(min(high, own.count)) - own.below(max(low, 1))
        stderr = width / (2 * critical(0.95, freedom))
        found[key] = Estimate(values[key], stderr, own.count, sample.method, bounds)
    return found


def _design_effects(sample: Sample, values: dict[Key, float]) -> dict[Key, tuple[float, float]]:
    """How many times as much the count below a quantile varies as among independent rows."""
    below = sample.with_constant("start", values).of(F.col("y") <= F.col("start"), whole=True)
    effects = {}
    for key, own in moments(below).items():
        fitted = fit(sample, key, own)
        if own.blocks < own.count:
            plain = fitted.mean * (1 - fitted.mean) / own.count
            effect = fitted.variance / plain if plain else own.count / own.units
            effects[key] = (float(effect), float(fitted.freedom))
    return effects
