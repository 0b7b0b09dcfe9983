"""The `rng` of `sim.trials`: each method's distribution, and its bits compiled or not."""

import math
import random

import numpy as np
import pytest
from firesteel import _core, sim
from firesteel.errors import PythonException
from firesteel.jit.policy import IS_SUPPORTED
from firesteel.jit.trials import TrialLoop
from scipy import stats

from .test_trials import values


def shuffled_first(rng):
    items = list(range(5))
    rng.shuffle(items)
    return items[0]


WEIGHTED = stats.rv_discrete(values=([0, 1, 2], [0.125, 0.25, 0.625]))
CONTINUOUS = [
    (lambda rng: rng.random(), stats.uniform()),
    (lambda rng: rng.uniform(2, 5), stats.uniform(2, 3)),
    (lambda rng: rng.triangular(1, 5, 2), stats.triang(0.25, 1, 4)),
    (lambda rng: rng.gauss(), stats.norm()),
    (lambda rng: rng.normalvariate(sigma=2, mu=1), stats.norm(1, 2)),
    (lambda rng: rng.lognormvariate(1, 0.5), stats.lognorm(0.5, scale=math.e)),
    (lambda rng: rng.expovariate(4), stats.expon(scale=0.25)),
    (lambda rng: rng.gammavariate(0.3, 2), stats.gamma(0.3, scale=2)),
    (lambda rng: rng.gammavariate(7, 0.5), stats.gamma(7, scale=0.5)),
    (lambda rng: rng.betavariate(2, 0.7), stats.beta(2, 0.7)),
    (lambda rng: rng.paretovariate(3), stats.pareto(3)),
    (lambda rng: rng.weibullvariate(2, 1.5), stats.weibull_min(1.5, scale=2)),
    (lambda rng: rng.vonmisesvariate(math.pi, 2), stats.vonmises(2, math.pi)),
    (lambda rng: rng.getrandbits(63) * 2.0**-63, stats.uniform()),
    (lambda rng: rng.randrange(3 << 50) / (3 << 50), stats.uniform()),
]
DISCRETE = [
    (lambda rng: rng.randint(1, 6), stats.randint(1, 7)),
    (lambda rng: rng.randrange(20, 0, -2) // 2, stats.randint(1, 11)),
    (lambda rng: rng.getrandbits(3), stats.randint(0, 8)),
    (lambda rng: rng.choice((0, 1, 2)), stats.randint(0, 3)),
    (lambda rng: rng.choices(range(3), k=2)[1], stats.randint(0, 3)),
    (lambda rng: rng.choices([0, 1, 2], [1, 2, 5])[0], WEIGHTED),
    (lambda rng: rng.sample([0, 1, 2], 2, counts=[1, 2, 5])[1], WEIGHTED),
    (lambda rng: rng.sample(range(50), 3)[2], stats.randint(0, 50)),
    (shuffled_first, stats.randint(0, 5)),
    (lambda rng: rng.poisson(0.4), stats.poisson(0.4)),
    (lambda rng: rng.poisson(20), stats.poisson(20)),
    (lambda rng: rng.poisson(500), stats.poisson(500)),
    (lambda rng: rng.binomial(40, 0.5), stats.binom(40, 0.5)),
    (lambda rng: rng.binomial(10, 0.8), stats.binom(10, 0.8)),
    (lambda rng: rng.binomial(10**12, 3e-12), stats.poisson(3)),
    (lambda rng: rng.binomialvariate(n=1000, p=0.3), stats.binom(1000, 0.3)),
]


@pytest.mark.parametrize(("model", "law"), CONTINUOUS)
def test_a_continuous_draw_fits_its_law(spark, model, law):
    drawn = sim.trials(spark, model, 20_000, seed=5).toPandas()["value"]
    assert stats.kstest(drawn, law.cdf).pvalue > 1e-3


@pytest.mark.parametrize(("model", "law"), DISCRETE)
def test_a_discrete_draw_fits_its_law(spark, model, law):
    drawn = sim.trials(spark, model, 20_000, seed=5).toPandas()["value"].astype(int)
    low, high = int(law.ppf(0.001)), int(law.ppf(0.999))
    expected = np.diff([0, *law.cdf(np.arange(low, high)), 1]) * len(drawn)
    counts = np.bincount(drawn.clip(low, high) - low, minlength=len(expected))
    assert stats.chisquare(counts, expected).pvalue > 1e-3


@pytest.mark.skipif(not IS_SUPPORTED, reason="this Python is not compiled")
@pytest.mark.parametrize("model", [model for model, _ in CONTINUOUS + DISCRETE])
def test_a_draw_runs_wholly_compiled_with_cpythons_bits(model):
    def twice(rng):
        return model(rng) + rng.random()

    for method, replicates in [("plain", 1), ("antithetic", 1), ("sobol", 8)]:
        stream = _core.Stream(2**63 + 1, method, replicates)
        rng = sim.Rng(stream)
        _, compiled = TrialLoop(twice, rng, {}, None, ["double"]).run(range(7, 300))
        assert compiled.column(0) == [stream.start(n) or twice(rng) for n in range(7, 300)]


def test_it_is_a_random_with_wide_draws_and_edge_cases(spark):
    def model(rng):
        return {
            "is_random": isinstance(rng, random.Random),
            "bytes": len(rng.randbytes(20)),
            "bits": rng.getrandbits(200).bit_length() > 170,
            "range": 10**20 < rng.randrange(10**30) < 10**30,
            "edges": [rng.poisson(0), rng.binomial(0), rng.binomial(5, 0), rng.binomial(5, 1)],
        }

    found = sim.trials(spark, model, 50, seed=1).drop("trial").distinct().collect()
    assert list(map(tuple, found)) == [(True, 20, True, True, [0, 0, 0, 5])]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda rng: rng.poisson(-1), "mean of poisson"),
        (lambda rng: rng.poisson(math.nan), "mean of poisson"),
        (lambda rng: rng.binomial(-1, 0.5), "n of binomial"),
        (lambda rng: rng.binomial(3, 1.5), "p of binomial"),
        (lambda rng: rng.gammavariate(0, 1), "alpha and beta"),
        (lambda rng: rng.brownian_path(0), "steps must"),
        (lambda rng: rng.brownian_path(3, -1), "horizon must"),
    ],
)
def test_a_parameter_out_of_range_is_named(spark, model, message):
    with pytest.raises(PythonException, match=message):
        sim.trials(spark, model, 1, seed=1)


@pytest.mark.parametrize("steps", [1, 4, 7, 11])
def test_a_brownian_path_has_the_right_covariance(spark, steps):
    paths = values(sim.trials(spark, lambda rng: rng.brownian_path(steps, 2), 20_000, seed=2))
    times = np.linspace(0, 2, steps + 1)
    assert np.abs(np.cov(paths, rowvar=False) - np.minimum.outer(times, times)).max() < 0.08
    changes = np.cov(np.diff(paths), rowvar=False) * steps / 2
    assert np.abs(changes - np.eye(steps)).max() < 0.04


def test_antithetic_pairs_mirror_discrete_draws_too(spark):
    def model(rng):
        return [rng.gauss(), rng.randint(-3, 3), rng.binomial(6, 0.5) - 3]

    drawn = np.array(values(sim.trials(spark, model, 1000, seed=1, method="antithetic")))
    assert (drawn[::2] == -drawn[1::2]).all()
    assert drawn.std(axis=0).min() > 0.9


def test_sobol_points_pay_on_a_brownian_path_and_on_counts(spark):
    def model(rng):
        claims = rng.poisson(3)
        return {"claims": claims, "average": sum(map(math.exp, rng.brownian_path(64, 0.1)))}

    def spread(method):
        table = sim.trials(spark, model, 32 * 512, seed=1, method=method).toPandas()
        return table.groupby(table.pop("trial") % 32).mean().std()

    assert (spread("sobol") < spread("plain") / 5).all()
