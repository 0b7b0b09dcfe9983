"""Quantiles, value at risk and expected shortfall."""

import math
import random

import numpy as np
import pytest
from firesteel import sim
from firesteel.sql import functions as F
from scipy import stats

BOOK = {"positions": [1, 1], "covariance": [[0.5, 0], [0, 0.5]]}  # a standard normal loss


def frame(spark, values):
    return spark.createDataFrame([(float(value),) for value in values], "loss double")


SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "narrow": lambda rng, n: 1e9 + rng.normal(size=n),
    "wide": lambda rng, n: rng.choice([-1, 1], n) * np.exp(rng.uniform(-740, 709, n)),
    "tied": lambda rng, n: rng.poisson(2, n) - 1.0,
    "neighbours": lambda rng, n: 1 + rng.integers(0, 9, n) * 2.0**-52,
    "constant": lambda rng, n: np.zeros(n),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [500, 40_001])
def test_quantiles_are_order_statistics(spark, shape, count):
    values = SHAPES[shape](np.random.default_rng(count), count)
    shares = [0.01, 0.25, 0.5, 0.875]
    found = sim.quantile(frame(spark, values), "loss", shares)
    assert [own.value for own in found] == list(np.quantile(values, shares, method="inverted_cdf"))
    for own in found:
        low, high = own.interval()
        assert low <= own.value <= high and low in values and high in values


def test_a_quantiles_ranks_hold_the_level(spark):
    found = sim.quantile(frame(spark, range(1, 5001)), "loss", 0.07)
    assert (found.value, found.count) == (350, 5000)
    for level in (0.5, 0.95, 0.999):
        low, high = found.interval(level)
        held = np.diff(stats.binom.cdf([low - 1, high - 1], 5000, 0.07))[0]
        assert 1 - held == pytest.approx(1 - level, rel=0.1)
    assert sim.quantile(frame(spark, range(100)), "loss", 0.95).interval(0.9999).high == math.inf


def test_shortfall_is_the_mean_of_the_worst(spark):
    values = np.random.default_rng(1).standard_t(4, 2000)
    found = sim.expected_shortfall(frame(spark, values), "loss", 0.99)
    assert found.value == pytest.approx(np.sort(values)[-20:].mean())
    tied = frame(spark, [0] * 950 + [10] * 40 + [20] * 10)
    assert sim.value_at_risk(tied, level=0.98).value == 10
    assert sim.expected_shortfall(tied, level=0.98).value == 15


@pytest.mark.parametrize("method", ["plain", "antithetic", "sobol"])
def test_risk_intervals_cover(spark, method):
    z = stats.norm.ppf(0.9)
    for statistic, truth in [
        (sim.value_at_risk, z),
        (sim.expected_shortfall, stats.norm.pdf(z) * 10),
    ]:
        held = 0
        for seed in range(40):
            df = sim.portfolio_loss(spark, 1024, **BOOK, method=method, seed=seed)
            low, high = statistic(df, level=0.9).interval(0.7)
            held += low <= truth <= high
        assert 20 <= held <= 36


def test_a_quantiles_error_follows_the_method(spark):
    plain, sobol = (
        sim.portfolio_loss(spark, 4096, **BOOK, method=method, seed=1)
        for method in ("plain", "sobol")
    )
    stderr = sim.quantile(plain, "loss", 0.5).stderr
    assert sim.quantile(sobol, "loss", 0.5).stderr < stderr / 2
    copies = plain.crossJoin(spark.range(9))
    assert sim.quantile(copies, "loss", 0.5).stderr == pytest.approx(stderr, 0.1)


@pytest.mark.parametrize("statistic", [sim.value_at_risk, sim.expected_shortfall])
def test_groups_are_estimated_apart(spark, statistic):
    df = sim.portfolio_loss(spark, 3000, **BOOK, method="antithetic", seed=1)
    df = df.withColumn("desk", F.lit([None, 1.5, math.nan])[df.trial % 3])
    found = statistic(df, by="desk")
    assert len(found) == 3
    for desk, own in found.items():
        assert own == statistic(df.filter(df.desk.eqNullSafe(desk)))


def test_too_few_rows_in_the_tail(spark):
    with pytest.raises(sim.TooFewRows, match="at least 500, so that 5 lie in the tail"):
        sim.value_at_risk(frame(spark, range(499)), level=0.99)
    with pytest.raises(sim.TooFewRows, match="at least 200"):
        sim.expected_shortfall(frame(spark, range(199)))
    with pytest.raises(sim.TooFewRows, match="none"):
        sim.quantile(frame(spark, []), "loss", 0.5)
    with pytest.raises(ValueError, match="level must lie strictly between 0 and 1"):
        sim.value_at_risk(frame(spark, range(500)), level=99)


def test_values_that_change_between_passes(spark):
    df = spark.range(50_000).select(F.udf(lambda _: random.random(), "double")("id").alias("loss"))
    with pytest.raises(ValueError, match="changes each time.*cache"):
        sim.quantile(df, "loss", [0.1, 0.3, 0.5, 0.7, 0.9])
    assert sim.quantile(df.cache(), "loss", 0.5).value == pytest.approx(0.5, abs=0.05)
