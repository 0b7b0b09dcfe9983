"""Exact order statistics in bounded memory, by histograms that close in on them.

The first pass counts the values in buckets of equal ratio. Each later one splits the buckets near
the wanted ranks. Buckets follow from the values alone, so partitions change nothing.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from firesteel.sim._intervals import Ranking
from firesteel.sim._moments import no_rows, report_bad_values
from firesteel.sim._sample import Key, Sample, look_up, stored_rows
from firesteel.sql import functions as F
from firesteel.sql import types as T
from firesteel.sql.dataframe import DataFrame

_EXACT_RANKS = 64  # on each side of a quantile
_REACH = 4  # standard deviations of a quantile's rank, within which buckets are fine
_FINENESS = 128  # buckets to a standard deviation
_MOST_PARTS = 2**14  # of one bucket
_PARTS_PER_PASS = 2**18
_EVERY_VALUE = 2.0**60


class _Bucket(NamedTuple):
    least: float
    greatest: float
    size: int
    address: Key | None  # its columns in the latest pass; None once it is fine enough


def rank_of(share: float, count: int) -> int:
    """The least rank with this share of the rows at or below it. 0.07 of 100 is 7, as written."""
    return max(math.ceil(Fraction(repr(share)) * count), 1)


def rankings(sample: Sample, shares: Sequence[float]) -> dict[Key, Ranking]:
    """Each group's values, exact at the ranks of these shares and fine around them."""
    y = F.col("y")
    octaves = F.log2(F.abs(y)) + 1100  # above 0 for any double
    bucket = F.when(y == 0, 0.0).otherwise(
        F.signum(y) * F.rint(octaves * (8 if sample.keys else 64))
    )
    rows = sample.rows.select(*sample.keys, y, bucket.alias("bucket"))
    address = [*sample.keys, "bucket"]
    groups: dict[Key, list[_Bucket]] = {}
    for key, (place, least, greatest, size) in sample.by_key(_histogram(rows, address)):
        if place is None or not math.isfinite(place):
            report_bad_values(sample)
        groups.setdefault(key, []).append(_Bucket(least, greatest, size, (*key, place)))
    if not groups:
        raise no_rows(sample)
    while coarse := _take_coarse(groups, shares):
        rows = _split(rows, address, [own for _, own in coarse])
        address = ["parent", "bucket"]
        missing = [own.size for _, own in coarse]
        for parent, place, least, greatest, size in stored_rows(_histogram(rows, address)):
            groups[coarse[parent][0]].append(_Bucket(least, greatest, size, (parent, place)))
            missing[parent] -= size
        if any(missing):
            raise ValueError(
                f"`{sample.name}` changes each time it is computed, but a quantile takes several "
                "passes. Seed its random numbers, or cache() the DataFrame"
            )
    return {
        key: Ranking(
            tuple(accumulate(own.size for own in buckets)),
            tuple(own.least + 0.0 for own in buckets),  # which makes -0.0 into 0.0
            tuple(own.greatest + 0.0 for own in buckets),
        )
        for key, buckets in groups.items()
    }


def _histogram(rows: DataFrame, address: list[str]) -> DataFrame:
    return rows.groupBy(*address).agg(F.min("y"), F.max("y"), F.count("*"))


def _take_coarse(
    groups: dict[Key, list[_Bucket]], shares: Sequence[float]
) -> list[tuple[Key, _Bucket]]:
    """Sorts each group's buckets, and takes out those that must be split."""
    coarse = []
    for key, buckets in groups.items():
        count = sum(own.size for own in buckets)
        wanted = [
            (rank_of(share, count), math.sqrt(count * share * (1 - share))) for share in shares
        ]
        groups[key], end = [], 0
        for own in sorted(buckets, key=lambda own: own.least):
            start, end = end + 1, end + own.size
            is_divisible = own.address is not None and own.least < own.greatest
            if is_divisible and any(_is_coarse(start, end, *near) for near in wanted):
                coarse.append((key, own))
            else:
                groups[key].append(own._replace(address=None))
    return coarse


def _is_coarse(start: int, end: int, rank: int, deviation: float) -> bool:
    distance = max(start - rank, rank - end)
    if distance <= _EXACT_RANKS:
        return True
    return distance <= _REACH * deviation and end - start >= deviation / _FINENESS


def _split(rows: DataFrame, address: list[str], coarse: list[_Bucket]) -> DataFrame:
    """The rows in these buckets, with the `parent`'s position and a `bucket` within it."""
    parts = min(max(_PARTS_PER_PASS // len(coarse), 64), _MOST_PARTS)
    table = [
        (
            *(own.address or ()),
            at,
            own.least,
            own.greatest - own.least,
            _EVERY_VALUE if own.size <= parts else float(parts),
        )
        for at, own in enumerate(coarse)
    ]
    y = F.col("y")
    near = y.between(min(own.least for own in coarse), max(own.greatest for own in coarse))
    doubles = [(name, T.DoubleType()) for name in ("least", "width", "parts")]
    rows = look_up(rows.filter(near), address, table, [("parent", T.LongType()), *doubles])
    place = F.rint((y - F.col("least")) / F.col("width") * F.col("parts"))
    return rows.select("parent", y, place.alias("bucket"))
