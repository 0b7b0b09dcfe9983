"""Means and probabilities, with the error bar of the method that drew the trials."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, overload

from firesteel.sim._error_bars import Estimate, Estimates, TooFewRows
from firesteel.sim._intervals import Bounds, Proportion, Stratified, Student, critical
from firesteel.sim._moments import Moments, moments, root
from firesteel.sim._sample import ColumnOrName, Controls, Grouping, Key, Sample, pick, sample_of
from firesteel.sql.types import BooleanType

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_UNITS = {
    "plain": "trials",
    "antithetic": "antithetic pairs",
    "sobol": "Sobol replicates",
    "clustered": "independent clusters",
}
_FEWEST_PAYING_UNITS = 10
_ROUNDING = Fraction(1, 2**96)  # a variance this small, next to the values' square, is noise


@overload
def estimate(
    df: DataFrame,
    column: ColumnOrName = ...,
    *,
    by: None = ...,
    controls: Controls = ...,
    independent: ColumnOrName | bool | None = ...,
) -> Estimate: ...
@overload
def estimate(
    df: DataFrame,
    column: ColumnOrName = ...,
    *,
    by: ColumnOrName | Sequence[ColumnOrName],
    controls: Controls = ...,
    independent: ColumnOrName | bool | None = ...,
) -> Estimates: ...
def estimate(
    df: DataFrame,
    column: ColumnOrName = "value",
    *,
    by: Grouping = None,
    controls: Controls = None,
    independent: ColumnOrName | bool | None = None,
) -> Any:
    """The mean of a column, as an `Estimate`; with `by`, one for each group.

    The error bar follows from how the trials were drawn, which `df` remembers. Rows that come
    from no simulation count as independent. `independent` overrides both: it is True, or a
    column such that rows which differ in it are independent.

    `controls` maps control variates to their known means, which are numbers or Columns. A
    kernel's own control is used whenever all its trials are there, unless `controls` is False.
    """
    sample = sample_of(df, column, by, controls, independent)
    return sample.result(means(sample))


def probability(
    df: DataFrame,
    condition: ColumnOrName,
    *,
    by: Grouping = None,
    controls: Controls = False,
    independent: ColumnOrName | bool | None = None,
) -> Any:
    """The chance of `condition`, a boolean Column or SQL such as `"loss > 100"`.

    Its interval stays between 0 and 1, and has a width even if the event never occurred. The
    other arguments are those of `estimate`.
    """
    _, field = pick(df, "condition", condition)
    if not isinstance(field.dataType, BooleanType):
        raise TypeError(
            f"condition must be boolean, as `value > 0` is, but `{field.name}` is "
            f"{field.dataType.simpleString()}"
        )
    return estimate(df, condition, by=by, controls=controls, independent=independent)


def means(sample: Sample) -> dict[Key, Estimate]:
    """The mean of `y` in each group."""
    return {key: mean_of(sample, key, own) for key, own in moments(sample).items()}


@dataclass(frozen=True)
class Fit:
    """A mean, its variance, that variance's degrees of freedom, and how many controls served.

    What the controls leave unexplained is the sum of the sample's values times `weights`.
    """

    mean: Fraction
    variance: Fraction
    freedom: int
    controls: int
    weights: list[Fraction]

    @property
    def student(self) -> Student:
        return Student(float(self.mean), root(self.variance), self.freedom)


def mean_of(sample: Sample, key: Key, found: Moments) -> Estimate:
    fitted = fit(sample, key, found)
    student = replace(fitted.student, squared_skew=_squared_skew(found, fitted))
    method = sample.method + (" with a control variate" if fitted.controls == 1 else "")
    method += f" with {fitted.controls} control variates" if fitted.controls > 1 else ""
    if not found.is_binary:
        return Estimate(student.centre, student.stderr, found.count, method, student)
    share = min(max(fitted.mean, Fraction(0)), Fraction(1))
    bounds: Bounds
    if share in (0, 1):
        bounds = Proportion(float(share), found.units, math.inf)
    elif fitted.variance == 0:
        bounds = Stratified(float(share), found.units)
    elif found.blocks == found.count and not fitted.controls:
        bounds = Proportion(float(share), found.count, math.inf)
    else:
        size = share * (1 - share) / fitted.variance
        bounds = Proportion(float(share), float(size), fitted.freedom)
    return Estimate(float(share), student.stderr, found.count, method, bounds)


def _squared_skew(found: Moments, fitted: Fit) -> float:
    """Of Sobol's replicates. Each one's error comes mostly from its farthest point."""
    residuals = [
        sum(
            weight * (Fraction(total) - mean * int(count))
            for weight, total, mean in zip(fitted.weights, totals, found.means, strict=True)
        )
        for *totals, count in found.replicates
    ]
    second, third = (sum(own**power for own in residuals) for power in (2, 3))
    return float(len(residuals) * third**2 / second**3) if second else 0.0


def fit(sample: Sample, key: Key, found: Moments) -> Fit:
    """Regresses the units' totals on the controls', and reads the line at the known means.

    The variance counts the slopes' own error (Lavenberg and Welch, 1981).
    """
    needed = 2 + sum(control.trials is None for control in sample.controls)
    if found.blocks < needed:
        units = "rows" if sample.has_independent_rows else _UNITS[sample.method]
        raise TooFewRows(
            f"too few rows to estimate {sample.subject(key)}: an error bar needs at least "
            f"{needed} {units}, but there {'is' if found.blocks == 1 else 'are'} {found.blocks}"
        )
    scatter = [list(row) for row in found.scatter]
    known = [Fraction(0), *(Fraction(control.mean) for control in sample.controls)]
    offsets = [mean - own for mean, own in zip(found.means, known, strict=True)]
    leverage, freedom = Fraction(found.blocks, found.count**2), found.blocks - 1
    weights = [[Fraction(i == j) for j in range(len(known))] for i in range(len(known))]
    for at in range(1, len(offsets)):
        pivot = scatter[at][at]
        squares = found.scatter[at][at] + (found.means[at] * found.count) ** 2 / found.blocks
        # A control that is constant, or follows from the others, has nothing to add.
        if freedom < 2 or pivot <= squares * _ROUNDING or not _holds(sample, key, found, at):
            continue
        leverage, freedom = leverage + offsets[at] ** 2 / pivot, freedom - 1
        for other in (0, *range(at + 1, len(offsets))):
            slope = scatter[other][at] / pivot
            offsets[other] -= slope * offsets[at]
            for rows in (scatter, weights):
                rows[other] = [a - slope * b for a, b in zip(rows[other], rows[at], strict=True)]
    variance = max(scatter[0][0], Fraction(0)) / freedom * leverage
    return Fit(offsets[0], variance, freedom, found.blocks - 1 - freedom, weights[0])


def _holds(sample: Sample, key: Key, found: Moments, at: int) -> bool:
    """Whether a control's known mean is that of these rows. If the user's is not, this raises."""
    control, freedom = sample.controls[at - 1], found.blocks - 1
    stderr = root(found.scatter[at][at] * found.blocks / freedom / found.count**2)
    limit = max(critical(1 - 1e-9, freedom), 10) * stderr
    is_plausible = abs(found.means[at] - Fraction(control.mean)) <= limit
    if control.trials is not None:
        # A kernel's control is a payoff. Where few trials pay, a line fits those few too well.
        square = (found.means[at] * found.count) ** 2
        paying = square / (found.scatter[at][at] + square / found.blocks)
        is_common = paying >= min(_FEWEST_PAYING_UNITS, found.blocks / 4)
        return is_plausible and is_common and control.trials == found.count
    if not is_plausible:
        raise ValueError(
            f"the control `{control.name}` of {sample.subject(key)} is given the mean "
            f"{control.mean!r}, but the rows give {float(found.means[at])!r} ± {stderr:.2g}. "
            "Correct the mean, which a filter or a group may change, or run more trials"
        )
    return True
