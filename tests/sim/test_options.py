"""Option prices and Greeks, against integrals of the exact densities."""

import math

import numpy as np
import pytest
from firesteel import sim
from firesteel.sql import functions as F
from scipy.special import roots_legendre
from scipy.stats import norm

from .checks import METHODS, assert_mean, column, matrix, units

MARKET = dict(spot=100, strike=105, rate=0.05, dividend=0.02, volatility=0.25, maturity=1.5)
BARRIERS = {"up-and-out": 135, "up-and-in": 135, "down-and-out": 85, "down-and-in": 85}
KINDS = ["call", "put"]
TRIALS = 2**17
NODES, WEIGHTS = roots_legendre(120)


def payoff(prices, strike, kind):
    return np.maximum(prices - strike if kind == "call" else strike - prices, 0)


def grid(strike, low=1.0, high=8.0):
    """Nodes and weights over log prices, which are split at the payoff's kink."""
    ends = [low, min(max(math.log(strike), low), high), high]
    halves = [((a + b) / 2, (b - a) / 2) for a, b in zip(ends, ends[1:], strict=False)]
    return np.hstack([m + h * NODES for m, h in halves]), np.hstack(
        [h * WEIGHTS for _, h in halves]
    )


def geometric_price(spot, strike, rate, dividend, volatility, maturity, kind, steps=1):
    """With one step, this is the European option."""
    times = maturity * np.arange(1, steps + 1) / steps
    centre = math.log(spot) + (rate - dividend - volatility**2 / 2) * times.mean()
    spread = volatility * math.sqrt(np.minimum.outer(times, times).mean())
    x, weights = grid(strike)
    expected = weights * norm.pdf(x, centre, spread) @ payoff(np.exp(x), strike, kind)
    return math.exp(-rate * maturity) * expected


def barrier_price(barrier, barrier_type, monitoring, steps, **terms):
    level, step = math.log(barrier), terms["maturity"] / steps
    spread = terms["volatility"] * math.sqrt(step)
    drift = (terms["rate"] - terms["dividend"]) * step - spread**2 / 2
    alive = (level - 3, level) if barrier_type.startswith("up") else (level, level + 3)
    x, weights = grid(terms["strike"], *alive)

    def transition(start):
        density = norm.pdf(x, start + drift, spread)
        if monitoring == "continuous":
            image = norm.pdf(x, 2 * level - start + drift, spread)
            density = density - np.exp(2 * drift * (level - start) / spread**2) * image
        return density * weights

    values, onward = payoff(np.exp(x), terms["strike"], terms["kind"]), transition(x[:, None])
    for _ in range(steps - 1):
        values = onward @ values
    discount = math.exp(-terms["rate"] * terms["maturity"])
    knock_out = discount * transition(math.log(terms["spot"])) @ values
    return knock_out if barrier_type.endswith("out") else geometric_price(**terms) - knock_out


def assert_price_and_greeks(trials, method, price, terms):
    def slope(name):
        bump = terms[name] * 1e-5
        higher, lower = (price(**terms | {name: terms[name] + by}) for by in (bump, -bump))
        return (higher - lower) / (2 * bump)

    table = trials.toArrow()
    exact = {"value": price(**terms), "delta": slope("spot"), "vega": slope("volatility")}
    for name, expected in exact.items():
        assert_mean(units(table[name].to_numpy(), method), expected, slack=1e-6)


def test_the_reference_gives_a_textbook_price():
    market = dict(spot=100, strike=100, rate=0.05, dividend=0, volatility=0.2, maturity=1)
    assert geometric_price(**market, kind="call") == pytest.approx(10.450584, abs=1e-6)


def test_the_columns(spark):
    plain = sim.european_option(spark, 0, **MARKET, seed=1)
    assert plain.columns == ["trial", "value", "delta", "vega"]
    full = sim.european_option(spark, 0, **MARKET, seed=1, control_variate=True, paths=True)
    assert full.dtypes[4:] == [("control", "double"), ("path", "array<double>")]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("steps", [1, 5])
def test_european(spark, method, kind, steps):
    terms = MARKET | dict(kind=kind)
    trials = sim.european_option(spark, TRIALS, **terms, steps=steps, seed=1, method=method)
    assert_price_and_greeks(trials, method, geometric_price, terms)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", KINDS)
def test_geometric_asian(spark, method, kind):
    terms = MARKET | dict(kind=kind, steps=13)
    trials = sim.asian_option(spark, TRIALS, **terms, average="geometric", seed=2, method=method)
    assert_price_and_greeks(trials, method, geometric_price, terms)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["spot", "volatility"])
def test_an_arithmetic_asians_greeks_are_the_slopes_of_its_paths(spark, kind, name):
    def trials(bump):
        market = MARKET | {name: MARKET[name] + bump}
        return sim.asian_option(spark, 500, **market, kind=kind, steps=13, seed=3)

    slopes = (column(trials(1e-6), "value") - column(trials(-1e-6), "value")) / 2e-6
    greek = column(trials(0), "delta" if name == "spot" else "vega")
    np.testing.assert_allclose(greek, slopes, atol=1e-4)


@pytest.mark.parametrize("monitoring", ["discrete", "continuous"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("barrier_type", "method", "steps"),
    [
        *[(barrier_type, "plain", 6) for barrier_type in BARRIERS],
        ("up-and-out", "sobol", 6),
        ("down-and-in", "antithetic", 7),
        ("down-and-out", "sobol", 1),
    ],
)
def test_barrier(spark, barrier_type, method, steps, kind, monitoring):
    terms = MARKET | dict(barrier=BARRIERS[barrier_type], barrier_type=barrier_type, steps=steps)
    terms |= dict(kind=kind, monitoring=monitoring)
    trials = sim.barrier_option(spark, TRIALS, **terms, seed=4, method=method)
    assert_price_and_greeks(trials, method, barrier_price, terms)


@pytest.mark.parametrize("monitoring", ["discrete", "continuous"])
@pytest.mark.parametrize(("side", "barrier"), [("up", 90), ("up", 100), ("down", 110)])
def test_a_barrier_that_is_reached_at_the_start(spark, side, barrier, monitoring):
    def trials(effect):
        terms = dict(barrier=barrier, barrier_type=f"{side}-and-{effect}", monitoring=monitoring)
        return sim.barrier_option(spark, 2**15, **MARKET, **terms, steps=4, seed=5)

    assert trials("out").drop("trial").distinct().collect() == [(0, 0, 0)]
    assert_price_and_greeks(trials("in"), "plain", geometric_price, MARKET | dict(kind="call"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_value_is_the_payoff_of_its_path(spark, method, kind):
    terms = MARKET | dict(kind=kind, steps=9, seed=6, method=method)
    cases = [
        (sim.european_option, {}, lambda p: payoff(p[:, -1], 105, kind)),
        (sim.asian_option, {}, lambda p: payoff(p[:, 1:].mean(axis=1), 105, kind)),
        (
            sim.barrier_option,
            dict(barrier=130, barrier_type="up-and-out"),
            lambda p: payoff(p[:, -1], 105, kind) * (p.max(axis=1) < 130),
        ),
    ]
    for option, extra, pays in cases:
        trials = option(spark, 300, **terms, **extra, paths=True)
        paths, values = matrix(trials, "path"), column(trials, "value")
        assert paths.shape == (300, 10) and (paths[:, 0] == 100).all()
        np.testing.assert_allclose(values, math.exp(-0.05 * 1.5) * pays(paths), atol=1e-8)
        assert values.tolist() == column(option(spark, 300, **terms, **extra), "value").tolist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("option", "extra", "gain"),
    [
        ("european_option", {}, 1.2),
        ("asian_option", dict(average="geometric"), 1.1),
        ("asian_option", {}, 10),
        ("barrier_option", dict(barrier=95, barrier_type="down-and-out"), 1),
    ],
)
def test_a_control_variate_narrows_the_estimate_and_keeps_it(spark, option, extra, gain, kind):
    def estimate(**options):
        terms = MARKET | extra | dict(kind=kind, steps=12)
        trials = getattr(sim, option)(spark, 2**16, **terms, **options)
        return sim.estimate(trials.select(F.col("value").alias("price")), "price")

    plain, exact = estimate(seed=7), estimate(seed=8, method="sobol")
    controlled = estimate(seed=7, control_variate=True)
    assert controlled.stderr * gain < plain.stderr
    assert abs(controlled.mean - exact.mean) < 4 * math.hypot(controlled.stderr, exact.stderr)


@pytest.mark.parametrize("method", ["antithetic", "sobol"])
def test_the_design_follows_the_trials(spark, tmp_path, method):
    design = dict(seed=2**64 - 1, method=method, control_variate=True)
    trials = sim.asian_option(spark, 2048, **MARKET, steps=4, **design)
    trials.write.parquet(str(tmp_path / "whole"))
    trials.select("value").write.parquet(str(tmp_path / "part"))
    expected = sim.estimate(trials, "value").stderr
    for same in (
        trials.select("value"),
        trials.withColumn("value", -F.col("value")).where("trial >= 0").repartition(3),
        spark.read.parquet(str(tmp_path / "whole")),
    ):
        assert sim.estimate(same, "value").stderr == expected
    with pytest.raises(ValueError, match=f"'{method}', but stored without the column `trial`"):
        sim.estimate(spark.read.parquet(str(tmp_path / "part")), "value")


def test_sobol_needs_a_tenth_of_the_trials_for_an_asian_option(spark):
    def stderr(trials, method):
        option = sim.asian_option(spark, trials, **MARKET, steps=52, seed=9, method=method)
        return sim.estimate(option, "value").stderr

    assert stderr(2**13, "sobol") < stderr(10 * 2**13, "plain")


def test_random_contracts_agree_with_the_exact_prices(spark):
    draw = np.random.default_rng(10)
    for seed in range(12):
        terms = dict(spot=100, strike=draw.uniform(85, 115), kind=KINDS[seed % 2])
        terms |= dict(rate=draw.uniform(-0.02, 0.1), dividend=draw.uniform(0, 0.08))
        terms |= dict(volatility=draw.uniform(0.15, 0.4), maturity=draw.uniform(0.5, 2))
        terms |= dict(steps=draw.integers(1, 40))
        trials = sim.asian_option(spark, 2**15, **terms, average="geometric", seed=seed)
        assert_price_and_greeks(trials, "plain", geometric_price, terms)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[(name, 0) for name in ["spot", "strike", "volatility", "maturity", "barrier", "steps"]],
        *[(name, math.nan) for name in MARKET],
        ("steps", 100_001),
        ("rate", 2000),
        ("kind", "straddle"),
        ("barrier_type", "sideways"),
        ("monitoring", "daily"),
        ("control_variate", "no"),
        ("paths", "no"),
    ],
)
def test_bad_terms_name_the_argument(spark, name, value):
    terms = MARKET | dict(barrier=120, barrier_type="up-and-in", steps=4, seed=1)
    with pytest.raises((ValueError, TypeError), match=f"^{name} "):
        sim.barrier_option(spark, 2, **terms | {name: value})


@pytest.mark.parametrize("volatility", [20, 1e200])
def test_a_volatility_beyond_the_draws_is_refused(spark, volatility):
    terms = dict(spot=100, strike=100, rate=0.05, maturity=1, seed=1)
    with pytest.raises(ValueError, match="volatility of .* as a fraction"):
        sim.european_option(spark, 10, **terms, volatility=volatility)
