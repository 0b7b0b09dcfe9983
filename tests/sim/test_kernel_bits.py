"""A kernel's trials have the same bits however they are computed."""

import numpy as np
import pytest
from firesteel import sim
from firesteel.sql import SparkSession

from .checks import METHODS

INSTRUCTION_SET = "spark.firesteel.sim.instructionSet"
MARKET = dict(spot=100, strike=95, rate=0.03, volatility=0.3, maturity=2, steps=7)
BARRIER = MARKET | dict(barrier=140, barrier_type="up-and-out")
BOOK = dict(positions=[1, -2, 3, 4, 5], covariance=0.01 * (np.eye(5) + 0.5))
KERNELS = [
    ("portfolio", dict(initial=1, deposit=1, years=7, mean=0.1, stddev=0.2, paths=True)),
    ("european_option", MARKET | dict(steps=1)),
    ("asian_option", MARKET | dict(control_variate=True, paths=True)),
    ("asian_option", MARKET | dict(average="geometric", kind="put")),
    ("barrier_option", BARRIER),
    ("barrier_option", BARRIER | dict(monitoring="continuous")),
    ("portfolio_loss", BOOK),
    ("portfolio_loss", BOOK | dict(degrees_of_freedom=4.5, log_returns=True, returns=True)),
]


def results(spark, trials=334, **options):
    frames = [
        getattr(sim, name)(spark, trials, **terms, seed=11, method=method, **options)
        for name, terms in KERNELS
        for method in METHODS
    ]
    rules = dict(fund=2_550, stake=100, games=1_001, win_probability=49 / 99, seed=11)
    frames.append(sim.casino(spark, trials, **rules, **options))
    frames.append(frames[0].select(sim.gamma(0.5, seed=11, id="trial")))
    # A float's text tells every bit, and the sign of zero.
    return [[repr(tuple(row)) for row in frame.collect()] for frame in frames]


def test_on_every_instruction_set(spark):
    expected = results(spark)
    assert sim.instruction_sets()[-1] == "portable"
    try:
        for name in sim.instruction_sets():
            spark.conf.set(INSTRUCTION_SET, name)
            assert results(spark) == expected
    finally:
        spark.conf.unset(INSTRUCTION_SET)


@pytest.mark.parametrize("partitions", [3, 500])
def test_in_any_partitions(spark, partitions):
    assert results(spark, partitions=partitions) == results(spark, partitions=1)


def test_on_any_threads(spark):
    expected = results(spark)
    spark.stop()
    for threads in (1, 2, 7):
        with SparkSession.builder.master(f"local[{threads}]").getOrCreate() as other:
            assert results(other) == expected


def test_among_more_trials(spark):
    assert results(spark, 38) == [rows[:38] for rows in results(spark)]


@pytest.mark.parametrize("method", METHODS)
def test_after_skipping_the_earlier_trials(spark, method):
    trials = sim.asian_option(spark, 1000, **MARKET, seed=11, method=method)
    assert trials.where("trial >= 777").collect() == trials.collect()[777:]
