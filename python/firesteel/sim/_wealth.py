"""Kernels that follow a sum of money through time: a saver's and a gambler's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from firesteel.sim._arguments import MAX_INT, flag, positive, probability, real, whole
from firesteel.sim._design import Design
from firesteel.sim._native import simulate

if TYPE_CHECKING:
    from firesteel.sql import DataFrame, SparkSession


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
    method: str = "plain",
    replicates: int | None = None,
    paths: bool = False,
    partitions: int | None = None,
) -> DataFrame:
    """Simulates savings, giving the columns `trial` and `value`.

    A trial starts at `initial`, and each year does
    `value += value * normal(mean, stddev) + deposit`.

    `method` is "plain", "antithetic" or "sobol", which uses `replicates` independent scrambles
    (32 by default). `paths` adds the array `path`: the value at the start and after each year.
    """
    return simulate(
        spark,
        Design.checked(trials, seed, method, replicates),
        partitions,
        "portfolio",
        initial=real("initial", initial),
        deposit=real("deposit", deposit),
        years=whole("years", years, 0, MAX_INT),
        mean=real("mean", mean),
        stddev=real("stddev", stddev, least=0),
        paths=flag("paths", paths),
    )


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
    return simulate(
        spark,
        Design.checked(players, seed, name="players"),
        partitions,
        "casino",
        fund=real("fund", fund, least=0),
        stake=positive("stake", stake),
        games=whole("games", games),
        win_probability=probability("win_probability", win_probability),
    )
