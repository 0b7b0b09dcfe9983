"""Running to a wanted precision."""

import pytest
from firesteel import sim
from firesteel.sql import functions as F

OPTION = {"spot": 100, "strike": 105, "rate": 0.05, "volatility": 0.2, "maturity": 1}
PRICE = 8.021352235143176  # by Black and Scholes


def option(spark, seed=1, **more):
    return lambda n: sim.european_option(spark, n, **OPTION | more, seed=seed)


def reach(found, level=0.95):
    return max(abs(end - found.value) for end in found.interval(level))


def test_it_stops_soon_after_the_precision_is_met(spark):
    found = sim.run_until(option(spark), absolute=0.05, level=0.99)
    assert 0.035 < reach(found, 0.99) <= 0.05
    assert found == sim.estimate(option(spark)(found.count))
    assert 0.007 < reach(sim.run_until(option(spark), "delta", relative=0.02)) / 0.542 <= 0.0205


def test_the_first_run_is_never_the_last(spark):
    assert sim.run_until(option(spark), absolute=100).count == 2048


def test_sobol_runs_are_powers_of_two(spark):
    found = sim.run_until(option(spark, method="sobol", replicates=10), absolute=0.01)
    assert reach(found) <= 0.01 and (found.count // 10).bit_count() == 1


def test_intervals_still_cover(spark):
    found = [sim.run_until(option(spark, seed), absolute=0.4) for seed in range(80)]
    assert 54 <= sum(low < PRICE < high for low, high in (f.interval(0.8) for f in found)) <= 74


def test_a_rare_payoff_is_waited_for(spark):
    simulate = option(spark, 3, strike=230)
    assert sim.estimate(simulate(1024)).stderr == 0
    found = sim.run_until(simulate, absolute=1)
    assert simulate(found.count).filter("value > 0").count() >= 20


def test_a_rare_departure_from_the_control_is_waited_for(spark):
    def simulate(n):
        barrier = {"barrier": 220, "barrier_type": "up-and-out", "steps": 2}
        return sim.barrier_option(spark, n, **OPTION, **barrier, control_variate=True, seed=1)

    found = sim.run_until(simulate, absolute=1)
    assert simulate(found.count).filter("value != control").count() >= 20


def test_an_unseen_event_has_a_bound(spark):
    found = sim.run_until(option(spark), F.col("value") > 1e6, absolute=1e-4)
    assert found.mean == 0 and 0 < found.interval().high <= 1e-4


def test_other_statistics_and_groups(spark):
    found = sim.run_until(
        option(spark), lambda df: sim.value_at_risk(df, "value", 0.999), absolute=3
    )
    assert reach(found) <= 3
    groups = sim.run_until(option(spark), by="trial % 10 = 0", absolute=0.5)
    assert reach(groups[False]) < reach(groups[True]) <= 0.5


def test_trials_are_bounded(spark):
    with pytest.raises(sim.PrecisionNotReached, match="max_trials=5,000.*too wide") as caught:
        sim.run_until(option(spark), absolute=1e-9, max_trials=5000)
    assert caught.value.estimate.count == 5000
    with pytest.raises(sim.PrecisionNotReached, match="constant, a very rare event"):
        sim.run_until(option(spark), F.lit(1.5), absolute=1, max_trials=5000)


def test_bad_arguments_are_named(spark):
    simulate = option(spark)
    for arguments, keywords, message in [
        ([simulate], {}, "absolute, relative or both"),
        ([simulate], {"relative": 0}, "relative must be greater than 0"),
        ([simulate(10)], {"absolute": 1}, "simulate must be a function"),
        ([lambda n: n], {"absolute": 1}, "must return a DataFrame"),
        ([lambda n: simulate(5000)], {"absolute": 0.001}, "use its n"),
        ([simulate, sim.estimate], {"absolute": 1, "by": "trial"}, "inside the function"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            sim.run_until(*arguments, **keywords)


def test_a_low_max_trials_lowers_the_first_run(spark):
    def simulate(n):
        return sim.trials(spark, lambda rng: rng.random(), n, seed=1)

    assert sim.run_until(simulate, absolute=0.05, max_trials=1000).count == 1000
