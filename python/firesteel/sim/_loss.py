"""The loss of a portfolio of correlated assets over one period."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any

from firesteel.sim._arguments import flag, real
from firesteel.sim._covariance import Matrix, factor
from firesteel.sim._design import Design
from firesteel.sim._native import simulate

if TYPE_CHECKING:
    from firesteel.sql import DataFrame, SparkSession


def portfolio_loss(
    spark: SparkSession,
    trials: int,
    *,
    positions: Iterable[float] | Mapping[Any, float],
    covariance: Any,
    seed: int,
    means: Iterable[float] | Mapping[Any, float] | None = None,
    degrees_of_freedom: float | None = None,
    log_returns: bool = False,
    method: str = "plain",
    replicates: int | None = None,
    returns: bool = False,
    partitions: int | None = None,
) -> DataFrame:
    """Simulates one period of a portfolio, giving `trial` and `loss`. A gain is a negative loss.

    `positions` is the money in each asset, negative if short. The assets' returns have these
    `means` (0 by default) and this `covariance`. They are jointly normal or, given
    `degrees_of_freedom` above 2, Student-t with the same covariance. A position earns its return,
    or `exp(return) - 1` with `log_returns`.

    Dicts and pandas objects are matched by label, and anything else by position. `method` and
    `replicates` are as for `portfolio`. `returns` adds the array `returns`, in the order of
    `positions`.
    """
    design = Design.checked(trials, seed, method, replicates)
    amounts = _numbers("positions", positions)
    if not amounts:
        raise ValueError("positions must hold at least one asset")
    arguments: list[Any] = [positions, covariance, means]
    labelled = (given for given in arguments if hasattr(given, "keys"))
    names = next((list(given.keys()) for given in labelled), list(range(len(amounts))))
    if len(set(names)) < len(names):
        raise ValueError(f"assets must have distinct labels, but have {names!r}")
    if len(names) != len(amounts):
        raise ValueError(f"positions has {len(amounts)} entries, but there are {len(names)} assets")
    freedom = None if degrees_of_freedom is None else real("degrees_of_freedom", degrees_of_freedom)
    if freedom is not None and freedom <= 2:
        raise ValueError(
            "degrees_of_freedom must be greater than 2 for the returns to have a covariance, "
            f"but is {degrees_of_freedom!r}"
        )
    return simulate(
        spark,
        design,
        partitions,
        "loss",
        positions=amounts,
        means=[0.0] * len(names) if means is None else _by_asset("means", means, names),
        factor=factor(_matrix(covariance, names), names),
        freedom=freedom,
        logarithmic=flag("log_returns", log_returns),
        returns=flag("returns", returns),
    )


def _matrix(covariance: Any, names: list[Any]) -> Matrix:
    if hasattr(covariance, "set_axis") and hasattr(covariance, "columns"):
        # A pandas frame may label its columns alone.
        index, columns = list(covariance.index), list(covariance.columns)
        if index == list(range(len(columns))) and set(index) != set(columns):
            covariance = covariance.set_axis(columns)
        covariance = covariance.T
    rows = _aligned("covariance", covariance, names)
    return [
        _by_asset(f"covariance[{name!r}]", row, names)
        for name, row in zip(names, rows, strict=True)
    ]


def _by_asset(name: str, given: Any, names: list[Any]) -> list[float]:
    return _numbers(name, _aligned(name, given, names))


def _aligned(name: str, given: Any, names: list[Any]) -> list[Any]:
    """An entry for each asset, in the order of `names`."""
    if not hasattr(given, "keys"):
        entries = _entries(name, given)
        if len(entries) != len(names):
            raise ValueError(
                f"{name} has {len(entries)} entries, but there are {len(names)} assets"
            )
        return entries
    labels = list(given.keys())
    if len(labels) != len(names) or set(labels) != set(names):
        raise ValueError(f"{name} has the labels {labels!r}, but the assets are {names!r}")
    return [given[label] for label in names]


def _numbers(name: str, given: Any) -> list[float]:
    return [real(f"{name}[{place}]", entry) for place, entry in enumerate(_entries(name, given))]


def _entries(name: str, given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        return list(given.values())
    entries = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(entries, str | bytes | Set) or not isinstance(entries, Iterable):
        raise TypeError(f"{name} must have an entry for each asset, but is {given!r}")
    return list(entries)
