"""The simulation kernels, against exact values and against each other."""

import math

import numpy as np
import pytest
from firesteel import _core, sim
from firesteel.sql import functions as F
from scipy.stats import qmc

from .checks import assert_mean, assert_share, column, matrix, units

MARKET = dict(initial=100_000, deposit=10_000, years=30, mean=0.11, stddev=0.18, seed=1)
RULES = dict(fund=100_000, stake=100, games=100_000, win_probability=49 / 99, seed=1)
SHORT_GAME = RULES | dict(fund=2_550, games=1_001)


def both(spark, trials=1003, **options):
    portfolios = sim.portfolio(spark, trials, **MARKET | dict(years=7), **options)
    return portfolios.collect(), sim.casino(spark, trials, **SHORT_GAME, **options).collect()


def test_the_columns(spark):
    assert sim.portfolio(spark, 0, **MARKET).collect() == []
    assert sim.portfolio(spark, 1, **MARKET).dtypes == [("trial", "bigint"), ("value", "double")]
    players = sim.casino(spark, 5.0, **SHORT_GAME)
    assert players.columns == ["trial", "fund", "games"]
    assert [row.trial for row in players.collect()] == [0, 1, 2, 3, 4]


def test_mean_portfolio(spark):
    assert_mean(column(sim.portfolio(spark, 400_000, **MARKET), "value"), 4_279_438.44)


@pytest.mark.parametrize("years", [0, 1, 2, 31])
def test_a_market_without_risk_compounds_exactly(spark, years):
    value = 100_000.0
    for _ in range(years):
        value += value * 0.11 + 10_000
    trials = sim.portfolio(spark, 3, **MARKET | dict(stddev=0, years=years))
    assert column(trials, "value").tolist() == [value] * 3


def test_a_years_return_is_normal(spark):
    one_year = dict(initial=1, deposit=0, years=1, mean=0, stddev=1, seed=2)
    draws = column(sim.portfolio(spark, 1_000_000, **one_year), "value") - 1
    assert_mean(draws**2, 1)
    assert_mean(draws[1:] * draws[:-1], 0)
    for bound in (-3.5, -2, -1, 0, 0.5, 2, 3.5):
        assert_share(draws > bound, math.erfc(bound / math.sqrt(2)) / 2)


@pytest.mark.parametrize(("games", "ruin"), [(100_000, 0.57404), (250_000, 0.99939)])
def test_chance_of_ruin(spark, games, ruin):
    assert_share(column(sim.casino(spark, 10_000, **RULES | dict(games=games)), "fund") == 0, ruin)


def test_a_fund_below_the_stake_is_bet_whole(spark):
    chances, expected_games = {250: 1.0}, 0.0
    for _ in range(150):
        before, chances = chances, {0: chances.get(0, 0.0)}
        for fund, chance in before.items():
            if fund:
                bet = min(100, fund)
                expected_games += chance
                chances[fund + bet] = chances.get(fund + bet, 0.0) + chance * 0.55
                chances[fund - bet] = chances.get(fund - bet, 0.0) + chance * 0.45
    players = sim.casino(
        spark, 100_000, fund=250, stake=100, games=150, win_probability=0.55, seed=3
    )
    assert_share(column(players, "fund") == 0, chances[0])
    assert_mean(column(players, "fund"), sum(fund * chance for fund, chance in chances.items()))
    assert_mean(column(players, "games"), expected_games)


@pytest.mark.parametrize(
    ("rules", "outcome"),
    [
        (dict(win_probability=1), (2_550 + 100 * 1_001, 1_001)),
        (dict(win_probability=0), (0, 26)),
        (dict(fund=0), (0, 0)),
        (dict(games=0), (2_550, 0)),
    ],
)
def test_certain_games(spark, rules, outcome):
    players = sim.casino(spark, 20, **SHORT_GAME | rules).collect()
    assert {(row.fund, row.games) for row in players} == {outcome}


@pytest.mark.parametrize("method", ["antithetic", "sobol"])
def test_mean_portfolio_by_each_method(spark, method):
    trials = sim.portfolio(spark, 2**16, **MARKET, method=method)
    assert_mean(units(column(trials, "value"), method), 4_279_438.44)


@pytest.mark.parametrize("method", ["plain", "antithetic", "sobol"])
@pytest.mark.parametrize("years", [0, 1, 7])
def test_a_path_leads_from_the_start_to_the_value(spark, method, years):
    market = MARKET | dict(years=years, method=method)
    trials = sim.portfolio(spark, 70, **market, paths=True)
    paths = matrix(trials, "path")
    assert paths.shape == (70, years + 1)
    assert (paths[:, 0] == 100_000).all()
    assert paths[:, -1].tolist() == column(sim.portfolio(spark, 70, **market), "value").tolist()


@pytest.mark.parametrize("method", ["plain", "sobol"])
def test_the_years_are_independent(spark, method):
    market = dict(initial=1, deposit=0, years=7, mean=0, stddev=0.1, seed=4, method=method)
    paths = matrix(sim.portfolio(spark, 2**16, **market, paths=True), "path")
    draws = (paths[:, 1:] / paths[:, :-1] - 1) / 0.1
    np.testing.assert_allclose(np.cov(draws.T), np.eye(7), atol=0.025)


def test_an_antithetic_pair_mirrors_its_returns(spark):
    market = MARKET | dict(deposit=0, years=5, method="antithetic")
    paths = matrix(sim.portfolio(spark, 100, **market, paths=True), "path")
    returns = paths[:, 1:] / paths[:, :-1] - 1
    np.testing.assert_allclose(returns[0::2] + returns[1::2], 2 * 0.11)


def test_more_trials_leave_the_first_ones_alone(spark):
    assert both(spark, 37) == tuple(rows[:37] for rows in both(spark))


def test_seeds_share_no_trials(spark):
    seeds = [0, 1, 2, -1, 2**63]
    values = [column(sim.portfolio(spark, 200, **MARKET | dict(seed=s)), "value") for s in seeds]
    assert len(np.unique(values)) == 200 * len(seeds)


def test_trials_are_made_only_when_needed(spark):
    assert len(sim.portfolio(spark, 10**12, **MARKET).where(F.col("value") > 0).take(3)) == 3


def test_the_generator_gives_xoshiro256_plus_plus_reference_values():
    assert _core.stream_words([1, 2, 3, 4], 10) == [
        41943041,
        58720359,
        3588806011781223,
        3591011842654386,
        9228616714210784205,
        9973669472204895162,
        14011001112246962877,
        12406186145184390807,
        15849039046786891736,
        10450023813501588000,
    ]


def test_the_normal_sampler_is_exact_far_into_the_tails():
    draw = np.random.default_rng(0)
    words = draw.integers(0, 2**64, 4096, dtype=np.uint64).tolist()
    first = [0, 2**64 - 1] + [word >> (index % 56) for index, word in enumerate(words)]
    second = draw.integers(0, 2**64, len(first), dtype=np.uint64).tolist()
    radii = np.hypot(*np.array(_core.normals_from_words(first, second)).T)
    exact = [math.sqrt(-2 * math.log(((word >> 12) + 0.5) / 2**52)) for word in first]
    np.testing.assert_allclose(radii, exact, rtol=1e-9)
    assert radii.max() > 8


def test_the_normal_samplers_angle_is_even():
    count = 4096
    # The high bits give the angle within a quarter of the circle, and the lowest two the quarter.
    second = [(2 * (step // 4) + 1) * 2**65 // count + step % 4 for step in range(count)]
    x, y = np.array(_core.normals_from_words([2**30] * count, second)).T
    np.testing.assert_allclose(np.diff(np.sort(np.arctan2(y, x))), 2 * math.pi / count, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("trials", -1),
        ("trials", 2.5),
        ("years", -1),
        ("stddev", -0.1),
        ("seed", 2**64),
        ("partitions", 0),
        ("mean", math.inf),
        ("method", "halton"),
        ("replicates", 8),
        *[(name, math.nan) for name in ["trials", *MARKET]],
    ],
)
def test_a_bad_market_names_the_argument(spark, name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        sim.portfolio(spark, **MARKET | {"trials": 1, name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("players", -1),
        ("games", -1),
        ("fund", -1),
        ("stake", 0),
        ("win_probability", 1.01),
        ("win_probability", -0.01),
        *[(name, math.nan) for name in RULES],
    ],
)
def test_bad_rules_name_the_argument(spark, name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        sim.casino(spark, **RULES | {"players": 1, name: value})


def test_text_is_no_number(spark):
    with pytest.raises(TypeError, match="^trials "):
        sim.portfolio(spark, "10", **MARKET)


def test_antithetic_trials_come_in_pairs(spark):
    with pytest.raises(ValueError, match="^trials must be even"):
        sim.portfolio(spark, 7, **MARKET, method="antithetic")


def test_one_scramble_gives_no_error_bar(spark):
    with pytest.raises(ValueError, match="^replicates "):
        sim.portfolio(spark, 8, **MARKET, method="sobol", replicates=1)


def test_a_missing_session_is_named():
    with pytest.raises(TypeError, match="^spark must be a SparkSession"):
        sim.portfolio(None, 8, **MARKET)


@pytest.mark.parametrize(("n", "dimensions"), [(1, 1), (1024, 40), (64, 21_201)])
def test_sobol_points_equal_scipys(n, dimensions):
    expected = qmc.Sobol(dimensions, scramble=False).random(n)
    np.testing.assert_array_equal(sim.sobol_points(n, dimensions), expected)


def test_sobol_points_can_start_anywhere():
    expected = qmc.Sobol(5, scramble=False).fast_forward(100_003).random(50)
    np.testing.assert_array_equal(sim.sobol_points(50, 5, skip=100_003), expected)
    assert sim.sobol_points(0, 3).shape == (0, 3)
    with pytest.raises(ValueError, match="^dimensions "):
        sim.sobol_points(1, 21_202)
