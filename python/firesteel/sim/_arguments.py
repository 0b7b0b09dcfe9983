"""Checks of arguments, whose errors start with the argument's name."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection
from decimal import Decimal
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from firesteel.sql.session import SparkSession

MAX_INT = 2**31 - 1
MAX_LONG = 2**63 - 1


def real(name: str, value: Any, least: float = -math.inf) -> float:
    """A finite number."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        raise TypeError(f"{name} must be a number, but is {value!r}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise ValueError(f"{name} must be a finite number, but is {number}")
    if number < least:
        raise ValueError(f"{name} must be at least {least}, but is {value!r}")
    return number


def positive(name: str, value: Any) -> float:
    """A finite number above 0."""
    number = real(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be greater than 0, but is {value!r}")
    return number


def probability(name: str, value: Any) -> float:
    """A number from 0 to 1."""
    number = real(name, value)
    if not 0 <= number <= 1:
        raise ValueError(f"{name} must lie between 0 and 1, but is {value!r}")
    return number


def whole(name: str, value: Any, least: int = 0, most: int = MAX_LONG) -> int:
    """Also takes a float that is whole, since counts are often written as `1e6`."""
    if not real(name, value).is_integer():
        raise ValueError(f"{name} must be a whole number, but is {value!r}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must lie between {least} and {most}, but is {value!r}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    """True or False, so that `"no"` does not pass for true."""
    if value not in (True, False):
        raise TypeError(f"{name} must be True or False, but is {value!r}")
    return bool(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """One of some words, in any case."""
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, but is {value!r}")
    return value.lower()


def signed_seed(seed: Any) -> int:
    """The seed's 64 bits, as a signed integer."""
    return (whole("seed", seed, -(2**63), 2**64 - 1) + 2**63) % 2**64 - 2**63


def session(spark: Any) -> SparkSession:
    """The first argument of every simulation, which is easily left out."""
    from firesteel.sql.session import SparkSession

    if not isinstance(spark, SparkSession):
        raise TypeError(f"spark must be a SparkSession, but is {spark!r}")
    return spark


def partition_count(spark: SparkSession, partitions: int | None) -> int:
    """By default, the session's parallelism."""
    if partitions is None:
        return spark.sparkContext.defaultParallelism
    return whole("partitions", partitions, 1, MAX_INT)
