"""Random columns, against SciPy's distributions."""

import math

import numpy as np
import pytest
from firesteel import sim
from firesteel.errors import PySparkException
from firesteel.sql import functions as F
from scipy import stats

from .checks import assert_share, column

ROWS = 50_000
CONTINUOUS = [
    ("uniform", (), stats.uniform()),
    ("uniform", (-2, 5), stats.uniform(-2, 7)),
    ("normal", (), stats.norm()),
    ("normal", (3, 0.5), stats.norm(3, 0.5)),
    ("lognormal", (1, 0.7), stats.lognorm(0.7, scale=math.e)),
    ("exponential", (4,), stats.expon(scale=0.25)),
    ("gamma", (0.3, 2), stats.gamma(0.3, scale=2)),
    ("gamma", (1,), stats.gamma(1)),
    ("gamma", (7.5, 0.1), stats.gamma(7.5, scale=0.1)),
    ("beta", (0.5, 0.8), stats.beta(0.5, 0.8)),
    ("beta", (2, 9), stats.beta(2, 9)),
    ("student_t", (1,), stats.t(1)),
    ("student_t", (4.5,), stats.t(4.5)),
]
DISCRETE = [
    ("poisson", (0.4,), stats.poisson(0.4)),
    ("poisson", (13,), stats.poisson(13)),
    ("poisson", (1e6,), stats.poisson(1e6)),
    ("binomial", (1, 0.3), stats.binom(1, 0.3)),
    ("binomial", (20, 0.85), stats.binom(20, 0.85)),
    ("binomial", (10**10, 0.4), stats.binom(10**10, 0.4)),
]
EVERY = [(name, parameters) for name, parameters, _ in CONTINUOUS + DISCRETE]


def draws(frame, random):
    return column(frame.withColumn("draw", random), "draw")


@pytest.mark.parametrize(("name", "parameters", "exact"), CONTINUOUS)
def test_continuous_draws_fit(spark, name, parameters, exact):
    sample = draws(spark.range(ROWS), getattr(sim, name)(*parameters, seed=1))
    assert stats.kstest(sample, exact.cdf).pvalue > 1e-3
    assert_share(sample > exact.ppf(0.998), 0.002)


@pytest.mark.parametrize(("name", "parameters", "exact"), DISCRETE)
def test_counts_fit(spark, name, parameters, exact):
    sample = draws(spark.range(ROWS), getattr(sim, name)(*parameters, seed=1))
    assert sample.dtype == np.int64
    edges = np.unique(exact.ppf(np.linspace(0.002, 0.998, 40)))
    edges = edges[exact.cdf(edges) < 1]
    observed = np.bincount(np.searchsorted(edges, sample), minlength=len(edges) + 1)
    assert stats.chisquare(observed, ROWS * np.diff([0, *exact.cdf(edges), 1])).pvalue > 1e-3


@pytest.mark.parametrize("weights", [None, [1, 0.5, 6, 2.5]])
def test_choices_fit(spark, weights):
    sample = draws(spark.range(ROWS), sim.choice(["a", "b", "c", "d"], weights, seed=1))
    shares = np.array(weights or [1] * 4)
    observed = [(sample == value).sum() for value in "abcd"]
    assert stats.chisquare(observed, ROWS * shares / shares.sum()).pvalue > 1e-3


@pytest.mark.parametrize(("name", "parameters"), EVERY)
def test_parameters_may_be_columns(spark, name, parameters):
    rows = spark.range(50).withColumns({f"p{i}": F.lit(p) for i, p in enumerate(parameters)})
    named = draws(rows, getattr(sim, name)(*rows.columns[1:], seed=2))
    assert named.tolist() == draws(rows, getattr(sim, name)(*parameters, seed=2)).tolist()


def test_each_row_has_its_own_parameters(spark):
    rows = spark.range(100)
    shifted = draws(rows, sim.normal(F.col("id") * 10, F.col("id") % 3, seed=3))
    ids = np.arange(100)
    np.testing.assert_allclose(shifted, ids * 10 + ids % 3 * draws(rows, sim.normal(seed=3)))
    assert draws(rows, sim.binomial("id", 1, seed=3)).tolist() == ids.tolist()


def test_a_choice_among_columns(spark):
    rows = spark.range(6).select("id", F.array("id", -F.col("id")).alias("both"))
    odd = F.col("id") % 2
    expected = [0, -1, 2, -3, 4, -5]
    assert draws(rows, sim.choice("both", [1 - odd, odd], seed=1)).tolist() == expected
    assert draws(rows, sim.choice("both", F.array(1 - odd, odd), seed=1)).tolist() == expected
    assert draws(rows, sim.choice([F.col("id"), 9], [1, 0], seed=1)).tolist() == [*range(6)]
    assert np.abs(draws(rows, sim.choice("both", seed=1))).tolist() == [*range(6)]
    assert set(draws(spark.range(99), sim.choice(np.array([3, 5]), seed=1))) == {3, 5}


def test_a_draw_follows_its_id(spark):
    random = [getattr(sim, name)(*parameters, seed=4) for name, parameters in EVERY]
    random += [sim.choice(range(9), seed=4), sim.choice(range(3), [1, 2, 3], seed=4)]
    expected = spark.range(0, 300, 1, 1).select("id", *random).collect()
    shuffled = spark.range(300).repartition(7).where("id % 3 = 0").select("id", *random)
    assert sorted(shuffled.collect()) == expected[::3]


def test_seeds_distributions_and_neighbours_are_independent(spark):
    random = [sim.uniform(seed=seed) for seed in (0, 1, 2**64 - 1)]
    random += [sim.normal(seed=0), sim.lognormal(seed=0), sim.exponential(seed=0)]
    random += [sim.choice(range(100), seed=0), sim.uniform(seed=0, id=F.col("id") + 1)]
    table = spark.range(ROWS).select([r.alias(str(i)) for i, r in enumerate(random)]).toPandas()
    np.testing.assert_allclose(table.corr("spearman"), np.eye(8), atol=4 / math.sqrt(ROWS))


@pytest.mark.parametrize(
    "key",
    [
        ["concat('user ', id)"],
        ["id / 7"],
        ["date_add(date'2020-01-01', int(id))"],
        ["cast(id / 100 as decimal(12, 2))"],
        ["struct(id % 100, id div 100)"],
        ["id % 100", "string(id div 100)"],
    ],
)
def test_an_id_may_have_any_type(spark, key):
    sample = draws(spark.range(5000), sim.uniform(seed=5, id=[F.expr(part) for part in key]))
    assert len(set(sample)) == 5000
    assert stats.kstest(sample, "uniform").pvalue > 1e-3


def test_integer_ids_of_every_width_agree(spark):
    ids = [F.col("id").cast(type) for type in ("tinyint", "smallint", "int", "bigint")]
    for row in spark.range(-5, 5).select([sim.normal(seed=6, id=id) for id in ids]).collect():
        assert len(set(row)) == 1


def test_null_gives_null(spark):
    rows = spark.sql("select 1 as id, cast(null as string) as name, cast(null as double) as mean")
    random = [sim.normal(seed=1, id="name"), sim.poisson("mean", seed=1)]
    random += [sim.choice([1], seed=1, id=["id", "name"]), sim.choice([1], [1], seed=1, id="name")]
    assert rows.select(random).collect() == [(None,) * 4]


def test_certain_draws(spark):
    random = [sim.uniform(2, 2, seed=1), sim.normal(3, 0, seed=1), sim.lognormal(0, 0, seed=1)]
    random += [sim.poisson(0, seed=1), sim.binomial(0, 0.5, seed=1), sim.binomial(9, 0, seed=1)]
    assert spark.range(20).select(random).distinct().collect() == [(2, 3, 1, 0, 0, 0)]


def test_the_names_are_readable(spark):
    random = [sim.normal(seed=1), sim.gamma("id", 0.5, seed=1), sim.choice([4, 5], seed=1)]
    names = ["normal(0, 1)", "gamma(id, 0.5)", "choice(2 values)"]
    assert spark.range(1).select(random).columns == names
    assert spark.range(1).select(F.sum(random[0] * 2)).columns == ["sum((normal(0, 1) * 2))"]


BAD = [
    ("uniform", (2, 1), "low"),
    ("normal", (0, -1), "stddev"),
    ("normal", (math.nan, 1), "mean"),
    ("lognormal", (0, -1), "sigma"),
    ("exponential", (0,), "rate"),
    ("gamma", (0, 1), "shape"),
    ("gamma", (1, math.inf), "scale"),
    ("beta", (1, 0), "b"),
    ("student_t", (0,), "degrees_of_freedom"),
    ("poisson", (-1,), "mean"),
    ("poisson", (1e19,), "mean"),
    ("binomial", (2.5, 0.5), "n"),
    ("binomial", (-1, 0.5), "n"),
    ("binomial", (2, 1.5), "p"),
    ("choice", ([], None), "values"),
    ("choice", ([1, 2], [1]), "weights"),
    ("choice", ([1, 2], [0, 0]), "weights"),
    ("choice", ([1, 2], [2, -1]), "weights"),
]


@pytest.mark.parametrize(("name", "parameters", "culprit"), BAD)
def test_a_bad_constant_is_named_at_once(name, parameters, culprit):
    with pytest.raises(ValueError, match=rf"^{culprit}\b"):
        getattr(sim, name)(*parameters, seed=1)


@pytest.mark.parametrize(("name", "parameters"), [case[:2] for case in BAD])
def test_a_bad_column_fails_the_query(spark, name, parameters):
    random = getattr(sim, name)(*[None if p is None else F.lit(p) for p in parameters], seed=1)
    with pytest.raises(PySparkException, match=f"(?i){name}"):
        spark.range(3).select(random).collect()


def test_an_id_must_be_a_column():
    with pytest.raises(TypeError, match="^id must be a column"):
        sim.normal(seed=1, id=5)
