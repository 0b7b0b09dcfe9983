"""Option prices and Greeks, within four standard errors of QuantLib's."""

import math

import pytest
import QuantLib as ql
from firesteel import sim

MARKET = dict(spot=100, strike=105, rate=0.05, dividend=0.02, volatility=0.25, maturity=1)
STEPS = 12
TODAY = ql.Date(4, 1, 2027)
# With 360 days to a year, the steps end on whole days.
DAYS = ql.Actual360()
FIXINGS = [TODAY + 30 * step for step in range(1, STEPS + 1)]
EXERCISE = ql.EuropeanExercise(FIXINGS[-1])
BARRIERS = {
    "up-and-out": (ql.Barrier.UpOut, 130),
    "up-and-in": (ql.Barrier.UpIn, 130),
    "down-and-out": (ql.Barrier.DownOut, 88),
    "down-and-in": (ql.Barrier.DownIn, 88),
}
DESIGNS = [{}, dict(method="antithetic"), dict(method="sobol"), dict(control_variate=True)]

pytestmark = pytest.mark.parametrize("kind", ["call", "put"])


def payoff(kind):
    right = ql.Option.Call if kind == "call" else ql.Option.Put
    return ql.PlainVanillaPayoff(right, MARKET["strike"])


def process(spot, volatility, rate, dividend, **_):
    ql.Settings.instance().evaluationDate = TODAY
    return ql.BlackScholesMertonProcess(
        ql.QuoteHandle(ql.SimpleQuote(spot)),
        ql.YieldTermStructureHandle(ql.FlatForward(TODAY, dividend, DAYS)),
        ql.YieldTermStructureHandle(ql.FlatForward(TODAY, rate, DAYS)),
        ql.BlackVolTermStructureHandle(
            ql.BlackConstantVol(TODAY, ql.NullCalendar(), volatility, DAYS)
        ),
    )


def assert_agrees(spark, kernel, terms, option, engine):
    """QuantLib's Greeks are central differences of its prices."""

    def price(**changes):
        option.setPricingEngine(engine(process(**MARKET | changes)))
        return option.NPV()

    def slope(name):
        bump = MARKET[name] * 1e-4
        higher, lower = (price(**{name: MARKET[name] + by}) for by in (bump, -bump))
        return (higher - lower) / (2 * bump)

    exact = {"value": price(), "delta": slope("spot"), "vega": slope("volatility")}
    for design in DESIGNS:
        trials = kernel(spark, 2**18, **MARKET, **terms, **design, steps=STEPS, seed=1)
        for name, expected in exact.items():
            estimate = sim.estimate(trials, name)
            assert abs(estimate.mean - expected) <= 4 * estimate.stderr, (design, name)


def test_european(spark, kind):
    option = ql.VanillaOption(payoff(kind), EXERCISE)
    assert_agrees(spark, sim.european_option, dict(kind=kind), option, ql.AnalyticEuropeanEngine)


def test_arithmetic_asian(spark, kind):
    def engine(market):
        return ql.ChoiAsianEngine(market, 20, 2**16)

    average = ql.Average.Arithmetic
    option = ql.DiscreteAveragingAsianOption(average, 0.0, 0, FIXINGS, payoff(kind), EXERCISE)
    assert_agrees(spark, sim.asian_option, dict(kind=kind), option, engine)


def test_geometric_asian(spark, kind):
    average, engine = ql.Average.Geometric, ql.AnalyticDiscreteGeometricAveragePriceAsianEngine
    option = ql.DiscreteAveragingAsianOption(average, 1.0, 0, FIXINGS, payoff(kind), EXERCISE)
    assert_agrees(spark, sim.asian_option, dict(kind=kind, average="geometric"), option, engine)


@pytest.mark.parametrize("barrier_type", BARRIERS)
def test_continuous_barrier(spark, kind, barrier_type):
    style, level = BARRIERS[barrier_type]
    option = ql.BarrierOption(style, level, 0.0, payoff(kind), EXERCISE)
    terms = dict(kind=kind, barrier=level, barrier_type=barrier_type, monitoring="continuous")
    assert_agrees(spark, sim.barrier_option, terms, option, ql.AnalyticBarrierEngine)


@pytest.mark.parametrize("barrier_type", BARRIERS)
def test_discrete_barrier(spark, kind, barrier_type):
    style, level = BARRIERS[barrier_type]
    option = ql.BarrierOption(style, level, 0.0, payoff(kind), EXERCISE)
    # The "biased" engine looks at the ends of the steps alone.
    settings = dict(timeSteps=STEPS, requiredSamples=50_000, isBiased=True, seed=1)
    option.setPricingEngine(ql.MCBarrierEngine(process(**MARKET), "pseudorandom", **settings))
    terms = dict(kind=kind, barrier=level, barrier_type=barrier_type, steps=STEPS, seed=1)
    estimate = sim.estimate(sim.barrier_option(spark, 2**18, **MARKET, **terms), "value")
    error = math.hypot(estimate.stderr, option.errorEstimate())
    assert abs(estimate.mean - option.NPV()) <= 4 * error
