"""Options on an asset that follows geometric Brownian motion, under the risk-neutral measure."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from firesteel.sim._arguments import flag, one_of, positive, real, whole
from firesteel.sim._closed_forms import Contract
from firesteel.sim._design import Design
from firesteel.sim._native import simulate

if TYPE_CHECKING:
    from firesteel.sql import DataFrame, SparkSession

_MAX_STEPS = 100_000
_MAX_GROWTH = 150
# Of the last price's logarithm. The price's mean comes from draws this many deviations out.
_MAX_DEVIATION = 8
_BARRIER_TYPES = ("up-and-out", "up-and-in", "down-and-out", "down-and-in")


def european_option(
    spark: SparkSession,
    trials: int,
    *,
    spot: float,
    strike: float,
    rate: float,
    volatility: float,
    maturity: float,
    seed: int,
    kind: str = "call",
    steps: int = 1,
    dividend: float = 0.0,
    method: str = "plain",
    replicates: int | None = None,
    control_variate: bool = False,
    paths: bool = False,
    partitions: int | None = None,
) -> DataFrame:
    """Simulates a European "call" or "put", giving `trial`, `value`, `delta` and `vega`.

    The means of the last three are the price, and its derivatives by `spot` and by `volatility`.
    `maturity` is in years. `rate`, `dividend` (a yield) and `volatility` are yearly fractions,
    continuously compounded.

    `method` is "plain", "antithetic" or "sobol", which uses `replicates` independent scrambles
    (32 by default). `control_variate` adds the column `control`, here the discounted last price,
    whose exact mean `sim.estimate` uses. `paths` adds the array `path`: the price at the start
    and after each of `steps` equal steps.
    """
    design = Design.checked(trials, seed, method, replicates)
    contract = _contract(spot, strike, rate, dividend, volatility, maturity, steps, kind)
    control = contract.discounted_last_price if flag("control_variate", control_variate) else None
    return _option(spark, design, partitions, contract, "european", control, paths)


def asian_option(
    spark: SparkSession,
    trials: int,
    *,
    spot: float,
    strike: float,
    rate: float,
    volatility: float,
    maturity: float,
    steps: int,
    seed: int,
    kind: str = "call",
    average: str = "arithmetic",
    dividend: float = 0.0,
    method: str = "plain",
    replicates: int | None = None,
    control_variate: bool = False,
    paths: bool = False,
    partitions: int | None = None,
) -> DataFrame:
    """Simulates an option on the "arithmetic" or "geometric" average price.

    The average is over the ends of `steps` equal steps, so it leaves out `spot`. The control
    variate of an arithmetic option is the geometric one; that of a geometric option is the last
    price. The columns and the other arguments are those of `european_option`.
    """
    design = Design.checked(trials, seed, method, replicates)
    contract = _contract(spot, strike, rate, dividend, volatility, maturity, steps, kind)
    geometric = one_of("average", average, ("arithmetic", "geometric")) == "geometric"
    exact = contract.discounted_last_price if geometric else contract.geometric_asian_price
    control = exact if flag("control_variate", control_variate) else None
    payoff = {"asian": {"geometric": geometric}}
    return _option(spark, design, partitions, contract, payoff, control, paths)


def barrier_option(
    spark: SparkSession,
    trials: int,
    *,
    spot: float,
    strike: float,
    rate: float,
    volatility: float,
    maturity: float,
    barrier: float,
    barrier_type: str,
    steps: int,
    seed: int,
    kind: str = "call",
    monitoring: str = "discrete",
    dividend: float = 0.0,
    method: str = "plain",
    replicates: int | None = None,
    control_variate: bool = False,
    paths: bool = False,
    partitions: int | None = None,
) -> DataFrame:
    """Simulates an option that ends or begins when the price reaches `barrier`. It has no rebate.

    `barrier_type` is "up-and-out", "up-and-in", "down-and-out" or "down-and-in". With "discrete"
    `monitoring`, the barrier is checked at the start and after each of `steps` equal steps. With
    "continuous", it holds at all times, and the price is unbiased for any `steps`.

    The control variate is the European option. The columns and the other arguments are those of
    `european_option`.
    """
    design = Design.checked(trials, seed, method, replicates)
    contract = _contract(spot, strike, rate, dividend, volatility, maturity, steps, kind)
    direction, _, effect = one_of("barrier_type", barrier_type, _BARRIER_TYPES).split("-")
    terms = {
        "level": positive("barrier", barrier),
        "up": direction == "up",
        "knock_in": effect == "in",
        "continuous": one_of("monitoring", monitoring, ("discrete", "continuous")) == "continuous",
    }
    control = contract.european_price if flag("control_variate", control_variate) else None
    return _option(spark, design, partitions, contract, {"barrier": terms}, control, paths)


def _contract(
    spot: float,
    strike: float,
    rate: float,
    dividend: float,
    volatility: float,
    maturity: float,
    steps: int,
    kind: str,
) -> Contract:
    contract = Contract(
        spot=positive("spot", spot),
        strike=positive("strike", strike),
        rate=real("rate", rate),
        dividend=real("dividend", dividend),
        volatility=positive("volatility", volatility),
        maturity=positive("maturity", maturity),
        steps=whole("steps", steps, 1, _MAX_STEPS),
        put=one_of("kind", kind, ("call", "put")) == "put",
    )
    for name, yearly in [("rate", contract.rate), ("dividend", contract.dividend)]:
        if abs(yearly) * contract.maturity > _MAX_GROWTH:
            raise ValueError(
                f"{name} of {yearly:g} over a maturity of {contract.maturity:g} would overflow "
                "the prices. Give it as a fraction (0.05 for 5%), and the maturity in years"
            )
    if contract.volatility * math.sqrt(contract.maturity) > _MAX_DEVIATION:
        raise ValueError(
            f"volatility of {contract.volatility:g} over a maturity of {contract.maturity:g} puts "
            "the mean price in paths too rare to draw. Give it as a fraction (0.2 for 20%), and "
            "the maturity in years"
        )
    return contract


def _option(
    spark: SparkSession,
    design: Design,
    partitions: int | None,
    contract: Contract,
    payoff: str | dict[str, Any],
    control_mean: Callable[[], float] | None,
    paths: bool,
) -> DataFrame:
    terms = dataclasses.asdict(contract) | {"payoff": payoff, "paths": flag("paths", paths)}
    trials = simulate(spark, design, partitions, "option", **terms)
    if control_mean is None:
        return trials.drop("control")
    return design.mark_control(trials, "control", control_mean())
