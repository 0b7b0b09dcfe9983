"""Runs a simulation until its estimate is as precise as wanted.

To stop as soon as an interval looks narrow is to stop when the variance is by chance too low,
and such intervals miss too often. So, as in Stein's two-stage rule, a run can be the last only if
its size was fixed beforehand, from a smaller run and with a margin.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from firesteel.sim._arguments import positive, whole
from firesteel.sim._design import designs
from firesteel.sim._error_bars import Estimate, Estimates, TooFewRows, fraction
from firesteel.sim._estimates import fit, mean_of
from firesteel.sim._intervals import Student
from firesteel.sim._moments import Moments, exact, moments, products
from firesteel.sim._sample import ColumnOrName, Controls, Grouping, Key, Sample, sample_of
from firesteel.sql import functions as F
from firesteel.sql.dataframe import DataFrame

_FIRST_TRIALS = 1024
_MARGIN = 1.25  # on the trials that the variance so far calls for
_BLIND_GROWTH = 8  # while the variance is unknown
_MOST_GROWTH = 32
_MOST_SOBOL_GROWTH = 4  # its error falls faster than the plan assumes
_FEWEST_TELLING_ROWS = 10


class PrecisionNotReached(RuntimeError):
    """`run_until` came to `max_trials`. `estimate` holds the result of that many."""

    def __init__(self, message: str, estimate: Any = None) -> None:
        super().__init__(message)
        self.estimate = estimate


def run_until(
    simulate: Callable[[int], DataFrame],
    column: ColumnOrName | Callable[[DataFrame], Any] = "value",
    *,
    absolute: float | None = None,
    relative: float | None = None,
    level: float = 0.95,
    by: Grouping = None,
    controls: Controls = None,
    min_trials: int | None = None,
    max_trials: int = 100_000_000,
) -> Any:
    """Calls `simulate(n)` with ever more trials, and gives the first estimate that is good enough.

    That is when its interval at `level` reaches no further to either side than `absolute`, or
    than `relative` times the estimate. With `by`, this must hold in each group. For another
    statistic than the mean, `column` is a function from a DataFrame to its estimate.
    """
    if not callable(simulate):
        raise TypeError(
            "simulate must be a function from a number of trials to a DataFrame, such as "
            f"`lambda n: sim.trials(spark, model, n, seed=1)`, but is {type(simulate).__name__}"
        )
    if absolute is None and relative is None:
        raise TypeError("run_until needs a precision: pass absolute, relative or both")
    if callable(column) and (by is not None or controls is not None):
        raise TypeError("by and controls go inside the function that is passed as column")
    reach = 0.0 if absolute is None else positive("absolute", absolute)
    share = 0.0 if relative is None else positive("relative", relative)
    level = fraction("level", level)
    if min_trials is None:
        min_trials = min(_FIRST_TRIALS, whole("max_trials", max_trials, 4) // 4 * 2)
    trials = whole("min_trials", min_trials, 2)
    trials += trials % 2  # for antithetic pairs
    most = whole("max_trials", max_trials, 2 * trials) // 2 * 2
    is_planned = is_variance_known = False
    size_before = None
    while True:
        df = simulate(trials)
        if not isinstance(df, DataFrame):
            raise TypeError(f"simulate must return a DataFrame, but gave {type(df).__name__}")
        size = [design.trials for design, _ in designs(df)] or df._frame.fingerprint()
        if size == size_before:
            raise ValueError(f"simulate gave the same trials again for n={trials:,}: use its n")
        size_before = size
        try:
            if callable(column):
                result = column(df)
                found = _each(result)
                is_variance_known = all(_has_width(own, level) for own in found)
            else:
                sample = sample_of(df, column, by, controls)
                sums = moments(sample)
                groups = {key: mean_of(sample, key, own) for key, own in sums.items()}
                result, found = sample.result(groups), list(groups.values())
                is_variance_known = is_variance_known or _is_telling(sample, sums)
        except TooFewRows:
            if trials == most:
                raise
            trials, is_planned = min(trials * _BLIND_GROWTH, most), False
            continue
        excess = max(_excess(own, level, max(reach, share * abs(own.value))) for own in found)
        if excess <= 1 and is_variance_known and (is_planned or trials == most):
            return result
        if trials == most:
            raise PrecisionNotReached(_failure(result, most, is_variance_known), result)
        trials, is_planned = _next_size(df, trials, excess if is_variance_known else None)
        trials = min(trials, most)


def _each(result: Any) -> list[Estimate]:
    if isinstance(result, Estimate):
        return [result]
    if isinstance(result, Estimates):
        return list(result.values())
    if isinstance(result, list | tuple) and result:
        return [own for part in result for own in _each(part)]
    raise TypeError(f"the function passed as column must return an estimate, but gave {result!r}")


def _has_width(found: Estimate, level: float) -> bool:
    """Whether this is not a mean of values that were all the same, as when an event is rare."""
    low, high = found.interval(level)
    return low < high or not isinstance(found._bounds, Student)


def _is_telling(sample: Sample, sums: dict[Key, Moments]) -> bool:
    """Whether each group's variance rests on more than a few rows.

    Their effective number is the squared sum of the squared residuals, over the sum of their
    fourth powers. A probability's interval needs no such check.
    """
    if all(own.is_binary for own in sums.values()):
        return True
    weights = {key: fit(sample, key, own).weights for key, own in sums.items()}
    rows, residual = sample, F.lit(0.0)
    for at, name in enumerate(sample.values):
        centres = {key: float(own.means[at]) for key, own in sums.items()}
        slopes = {key: float(own[at]) for key, own in weights.items()}
        rows = rows.with_constant(f"centre{at}", centres).with_constant(f"weight{at}", slopes)
        residual += (F.col(name) - F.col(f"centre{at}")) * F.col(f"weight{at}")
    square = residual * residual
    powers = rows.rows.groupBy(*sample.keys).agg(products(square), products(square, square))
    return all(
        sums[key].is_binary or exact(second) ** 2 > _FEWEST_TELLING_ROWS * exact(fourth)
        for key, (second, fourth) in sample.by_key(powers)
    )


def _excess(found: Estimate, level: float, allowed: float) -> float:
    """How many times as far as allowed the interval reaches."""
    low, high = found.interval(level)
    reach = max(found.value - low, high - found.value)
    return reach / allowed if allowed else math.inf if reach else 0.0


def _next_size(df: DataFrame, trials: int, excess: float | None) -> tuple[int, bool]:
    """The next run's trials, and whether they should be enough."""
    if excess is None or excess == math.inf:
        return trials * _BLIND_GROWTH, False
    growth = max(_MARGIN * min(excess, 1e6) ** 2, 2)
    replicates = max((design.replicates for design, _ in designs(df)), default=1)
    if replicates > 1:
        is_enough = growth <= _MOST_SOBOL_GROWTH
        wanted = trials * (growth if is_enough else 2 if growth < 64 else _MOST_SOBOL_GROWTH)
        # Sobol points are balanced at powers of two.
        return replicates << max(math.ceil(math.log2(wanted / replicates)), 1), is_enough
    is_enough = growth <= _MOST_GROWTH
    wanted = trials * (growth if is_enough else min(growth / 8, _MOST_GROWTH))
    return 2 * math.ceil(wanted / 2), is_enough


def _failure(result: Any, trials: int, is_variance_known: bool) -> str:
    cause = (
        "the interval is still too wide"
        if is_variance_known
        else "too few rows differ from the rest to tell the variance, as with a constant, a very "
        "rare event or an infinite variance"
    )
    return (
        f"after max_trials={trials:,} trials {cause}. Raise max_trials, ask for less precision, or "
        f"take this error's `estimate`:\n{result}"
    )
