"""Monte Carlo simulations that run on the processor's vector instructions.

Each function returns a lazy DataFrame with a row for each trial. A trial's numbers depend only on
the seed and the trial's number, never on threads, partitions or the instruction set.
"""

from __future__ import annotations

import math
import numbers
from typing import TYPE_CHECKING, Any

from firesteel import _core
from firesteel.sql.dataframe import DataFrame

if TYPE_CHECKING:
    from firesteel.sql.session import SparkSession

__all__ = ["casino", "instruction_sets", "portfolio"]

_MAX_INT = 2**31 - 1
_MAX_LONG = 2**63 - 1


def portfolio(
    spark: SparkSession,
    trials: int,
    *,
    initial: float,
    deposit: float,
    years: int,
    mean: float,
    stddev: float,
    seed: int,
    partitions: int | None = None,
) -> DataFrame:
    """Simulates savings, giving the columns `trial` and `value`.

    A trial starts at `initial`, and each year does
    `value += value * normal(mean, stddev) + deposit`.
    """
    frame = spark._core.portfolio(
        _whole("trials", trials, 0, _MAX_LONG),
        _partitions(spark, partitions),
        _seed(seed),
        _real("initial", initial),
        _real("deposit", deposit),
        _whole("years", years, 0, _MAX_INT),
        _real("mean", mean),
        _real("stddev", stddev, least=0),
    )
    return DataFrame(frame, spark)


def casino(
    spark: SparkSession,
    players: int,
    *,
    fund: float,
    stake: float,
    games: int,
    win_probability: float,
    seed: int,
    partitions: int | None = None,
) -> DataFrame:
    """Simulates gamblers, giving the columns `trial`, `fund` (left) and `games` (played).

    A player bets `min(stake, fund)` at even money until the games or the fund run out.
    """
    if _real("stake", stake) <= 0:
        raise ValueError(f"stake must be greater than 0, but is {stake!r}")
    if not 0 <= _real("win_probability", win_probability) <= 1:
        raise ValueError(f"win_probability must lie between 0 and 1, but is {win_probability!r}")
    frame = spark._core.casino(
        _whole("players", players, 0, _MAX_LONG),
        _partitions(spark, partitions),
        _seed(seed),
        _real("fund", fund, least=0),
        float(stake),
        _whole("games", games, 0, _MAX_LONG),
        float(win_probability),
    )
    return DataFrame(frame, spark)


def instruction_sets() -> list[str]:
    """The instruction sets that the kernels can use on this machine, the best first."""
    return _core.instruction_sets()


def _real(name: str, value: Any, least: float = -math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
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


def _whole(name: str, value: Any, least: int, most: int) -> int:
    """Also takes a float that is whole, since counts are often written as `1e6`."""
    if not _real(name, value).is_integer():
        raise ValueError(f"{name} must be a whole number, but is {value!r}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must lie between {least} and {most}, but is {value!r}")
    return int(value)


def _seed(seed: int) -> int:
    """The seed's 64 bits, as a signed integer."""
    return (_whole("seed", seed, -(2**63), 2**64 - 1) + 2**63) % 2**64 - 2**63


def _partitions(spark: SparkSession, partitions: int | None) -> int:
    if partitions is None:
        return spark.sparkContext.defaultParallelism
    return _whole("partitions", partitions, 1, _MAX_INT)
