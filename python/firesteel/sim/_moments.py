"""Sums over a sample's independent units, exact so that no order of the rows can change them.

Where a unit has several rows, as an antithetic pair does, units are dealt into a fixed number of
blocks. Blocks are independent too, and their totals take bounded memory whatever the rows' order.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any, NoReturn

from firesteel.sim._error_bars import TooFewRows
from firesteel.sim._sample import Key, Sample
from firesteel.sql import functions as F
from firesteel.sql.column import Column
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.expressions import apply

_BLOCKS = 4093  # a prime, so that a filter on every n-th trial leaves them all in use
_MOST_RARE = 1000  # hits or misses. With more, Student's interval is as good as Wilson's


@dataclass(frozen=True)
class Moments:
    """Of `y` and the controls in one group.

    `scatter[i][j]` sums, over the `blocks`, the products of their total deviations from the
    `means`. `units` is how many independent chances a rare event has had. Sobol's
    `replicates` are few, so each is kept, as its totals and then its count.
    """

    count: int
    blocks: int
    units: int
    means: list[Fraction]
    scatter: list[list[Fraction]]
    is_binary: bool
    replicates: Sequence[Sequence[float]] = ()


def products(first: Column, second: Column | None = None) -> Column:
    """The aggregate that `exact` reads."""
    return Column(apply("_exact_products", first._expr, 1.0 if second is None else second._expr))


def exact(limbs: Sequence[int] | None) -> Fraction:
    if not limbs:
        return Fraction(0)
    total = sum(limb << (64 * at) for at, limb in enumerate(limbs[1:]))
    return total * Fraction(2) ** (64 * limbs[0])


def root(square: Fraction) -> float:
    """The square root, also of what is too large or too small for a double."""
    if square <= 0:
        return 0.0
    halved = (square.numerator.bit_length() - square.denominator.bit_length()) // 2
    return math.ldexp(math.sqrt(square / Fraction(4) ** halved), halved)


def moments(sample: Sample) -> dict[Key, Moments]:
    """For each group. Raises for no rows, and for a null, a NaN or an infinity."""
    if sample.method != "plain":
        found = _of_blocks(sample)
    else:
        found, is_complete = _of_rows(sample)
        found = found if is_complete else _of_blocks(sample) | found
    if not sample.whole and _is_rare_event(sample, found):
        return {key: replace(own, is_binary=True) for key, own in found.items()}
    return found


def _is_rare_event(sample: Sample, found: dict[Key, Moments]) -> bool:
    """Whether doubles are 0.0 and 1.0, and one of those is rare. Most totals rule that out."""
    hits = [(own.means[0] * own.count, own.count) for own in found.values()]
    return (
        all(total.denominator == 1 and 0 <= total <= count for total, count in hits)
        and 0 < sum(total for total, _ in hits) < sum(count for _, count in hits)
        and any(min(total, count - total) <= _MOST_RARE for total, count in hits)
        and sample.rows.filter(~F.col("y").isin(0.0, 1.0)).isEmpty()
    )


def _of_rows(sample: Sample) -> tuple[dict[Key, Moments], bool]:
    """The groups in which each row is a trial of its own, and whether all groups are such."""
    extras = {"count": F.count("*")}
    if sample.whole:
        extras |= {"least": F.min("y"), "greatest": F.max("y")}
    if sample.repeats:
        trial = F.col("trial").cast("double")
        extras |= {"first": F.min("trial"), "last": F.max("trial")}
        extras |= {"trials": products(trial), "squares": products(trial, trial)}
    found, is_complete = {}, True
    for key, sums, cross, extra in _sums(sample, sample.rows, sample.values, extras):
        count = extra["count"]
        if sample.repeats and not _is_a_range(extra):
            is_complete = False
            continue
        means = [total / count for total in sums]
        scatter = [
            [cross[i][j] - means[i] * total for j, total in enumerate(sums)]
            for i in range(len(sums))
        ]
        found[key] = Moments(count, count, count, means, scatter, _is_binary(sample, extra))
    return found, is_complete


def _is_a_range(extra: dict[str, Any]) -> bool:
    """Whether the trial numbers have the count, the sum and the sum of squares of a range."""
    count, first = extra["count"], extra["first"]
    if first is None or extra["last"] != first + count - 1:
        return False
    steps, squares = count * (count - 1) // 2, count * (count - 1) * (2 * count - 1) // 6
    expected = (count * first + steps, count * first**2 + 2 * first * steps + squares)
    return (exact(extra["trials"]), exact(extra["squares"])) == expected


def _is_binary(sample: Sample, extra: dict[str, Any]) -> bool:
    return sample.whole and extra["least"] >= 0 and extra["greatest"] <= 1


def _of_blocks(sample: Sample) -> dict[Key, Moments]:
    unit = F.shiftright("trial", 1) if sample.method == "antithetic" else F.col("trial")
    block = F.pmod(unit, F.lit(sample.replicates if sample.method == "sobol" else _BLOCKS))
    totals = sample.rows.groupBy(*sample.keys, block.alias("block")).agg(
        F.count("*").alias("size"),
        *(F.min(column).alias(f"min_{name}") for name, column in (("y", "y"), ("unit", unit))),
        *(F.max(column).alias(f"max_{name}") for name, column in (("y", "y"), ("unit", unit))),
        *(products(F.col(name)).alias(name) for name in sample.values),
        *(F.count(name).alias(f"count_{name}") for name in sample.values),
    )
    rounded = {
        name: F.when(F.col(f"count_{name}") == F.col("size"), _rounded(F.col(name)))
        for name in sample.values
    }
    totals = totals.withColumns(rounded | {"weight": F.col("size").cast("double")})
    extras = {"count": F.count("*"), "least": F.min("min_y"), "greatest": F.max("max_y")}
    extras |= {"first": F.min("min_unit"), "last": F.max("max_unit")}
    if sample.method == "sobol":
        extras["replicates"] = F.collect_list(F.array(*sample.values, "weight"))
    found = {}
    for key, sums, cross, extra in _sums(sample, totals, [*sample.values, "weight"], extras):
        count, blocks = int(sums.pop()), extra["count"]
        means = [total / count for total in sums]
        scatter = [
            [
                cross[i][j] - own * cross[j][-1] - other * (cross[i][-1] - own * cross[-1][-1])
                for j, other in enumerate(means)
            ]
            for i, own in enumerate(means)
        ]
        if extra["least"] == extra["greatest"]:  # else the totals' rounding would pass for variance
            means[0] = Fraction(extra["least"])
            for at in range(len(means)):
                scatter[0][at] = scatter[at][0] = Fraction(0)
        units = blocks
        if sample.method == "sobol" or (blocks == _BLOCKS and sample.method != "clustered"):
            units = min(count, extra["last"] - extra["first"] + 1)
        is_binary, replicates = _is_binary(sample, extra), extra.get("replicates", ())
        found[key] = Moments(count, blocks, units, means, scatter, is_binary, replicates)
    return found


def _rounded(limbs: Column) -> Column:
    """An exact sum as a double. The power is applied in halves, so that it stays finite."""

    def term(limb: Column, at: Column) -> Column:
        half = F.pow(F.lit(2.0), (limbs[0].cast("double") + at) * 32)
        return limb.cast("double") * half * half

    terms = F.transform(F.slice(limbs, 2, F.size(limbs) - 1), term)
    return F.when(F.size(limbs) > 0, F.aggregate(terms, F.lit(0.0), lambda a, b: a + b))


def _sums(
    sample: Sample, rows: DataFrame, names: list[str], extras: dict[str, Column]
) -> Iterator[tuple[Key, list[Fraction], list[list[Fraction]], dict[str, Any]]]:
    """For each group, the columns' sums, the sums of their products, and `extras` by name."""
    size = len(names)
    pairs = list(combinations_with_replacement(range(size), 2))
    aggregates = [
        *(F.count(name) for name in names),
        *(products(F.col(name)) for name in names),
        *(products(F.col(names[i]), F.col(names[j])) for i, j in pairs),
        *extras.values(),
    ]
    groups = list(sample.by_key(rows.groupBy(*sample.keys).agg(*aggregates)))
    if not groups:
        raise no_rows(sample)
    for key, row in groups:
        extra = dict(zip(extras, row[-len(extras) :], strict=True))
        if extra["count"] == 0:
            raise no_rows(sample)
        counts, sums = row[:size], row[size : 2 * size]
        if min(counts) < extra["count"] or not all(sums):
            report_bad_values(sample)
        cross = [[Fraction(0)] * size for _ in names]
        for (i, j), limbs in zip(pairs, row[2 * size :], strict=False):
            cross[i][j] = cross[j][i] = exact(limbs)
        yield key, list(map(exact, sums)), cross, extra


def no_rows(sample: Sample) -> TooFewRows:
    return TooFewRows(f"too few rows to estimate `{sample.name}`: there are none")


def report_bad_values(sample: Sample) -> NoReturn:
    """Looks again, to say which column holds what is not a finite number, and where."""
    names = [sample.name, *(control.name for control in sample.controls)]
    has_trials = sample.numbered is not None
    rows = sample.rows if sample.numbered is None else sample.numbered
    for name, value in zip(names, map(F.col, sample.values), strict=True):
        kind = F.when(value.isNull(), "null").when(F.isnan(value), "NaN")
        kind = kind.when(F.abs(value) == math.inf, "infinite").alias("kind")
        bad = rows.select(kind, (F.col("trial") if has_trials else F.lit(0)).alias("trial"))
        counts = bad.dropna(subset="kind").groupBy("kind").agg(F.count("*"), F.min("trial"))
        for what, count, trial in sorted(counts.collect()):
            raise ValueError(
                f"`{name}` is {what} in {count:,} {'row' if count == 1 else 'rows'}"
                + (f", first in trial {trial}" if has_trials else "")
                + ". Fix the model, fill them in, or filter them out to estimate over the rest"
            )
    raise ValueError(f"the values of `{sample.name}` are too large to add up. Scale them down")
