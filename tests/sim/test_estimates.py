"""Means and probabilities, against NumPy, SciPy and exact arithmetic."""

import datetime as dt
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from firesteel import sim
from firesteel.sql import SparkSession, Window
from firesteel.sql import functions as F
from scipy import stats

OPTION = {"spot": 100, "strike": 105, "rate": 0.05, "volatility": 0.2, "maturity": 1}
PRICE = 8.021352235143176  # by Black and Scholes


def option(spark, trials=2048, seed=1, **more):
    return sim.european_option(spark, trials, **OPTION, seed=seed, **more)


def frame(spark, values, kind="double"):
    return spark.createDataFrame([(value,) for value in values], f"value {kind}")


def column(df, name="value"):
    return np.array([row[0] for row in df.select(name).collect()])


@pytest.mark.parametrize("count", [2, 3, 4, 9, 300, 301, 5000])
def test_a_mean_has_students_interval(spark, count):
    values = np.random.default_rng(count).lognormal(size=count)
    found = sim.estimate(frame(spark, values.tolist()), "value")
    assert (found.mean, found.stderr) == pytest.approx((values.mean(), stats.sem(values)))
    assert found.count == count
    for level in (0.5, 0.95, 0.999):
        expected = stats.t.interval(level, count - 1, values.mean(), stats.sem(values))
        assert found.interval(level) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(("centre", "scale"), [(1e9, 1), (0, 1e-250), (-1e250, 1e245)])
def test_sums_are_exact(spark, centre, scale):
    values = (centre + scale * np.random.default_rng(2).normal(size=500)).tolist()
    found = sim.estimate(frame(spark, values))
    mean = sum(map(Fraction, values)) / 500
    variance = sum((Fraction(value) - mean) ** 2 for value in values) / 499 / 500
    assert found.mean == float(mean)
    assert found.stderr / scale == pytest.approx(math.sqrt(variance / Fraction(scale) ** 2), 1e-14)


def test_antithetic_pairs_are_the_units(spark):
    df = option(spark, method="antithetic")
    pairs = column(df).reshape(-1, 2).mean(axis=1)
    found = sim.estimate(df)
    assert (found.mean, found.stderr) == pytest.approx((pairs.mean(), stats.sem(pairs)))
    assert (found.count, found.method) == (2048, "antithetic")
    assert sim.estimate(df, df.value + 1e9).stderr == pytest.approx(found.stderr, 1e-6)
    assert sim.estimate(df, F.lit(0.1)).interval() == (0.1, 0.1)


def test_many_pairs_are_dealt_into_blocks(spark):
    df = option(spark, 100_000, method="antithetic")
    pairs = column(df).reshape(-1, 2).mean(axis=1)
    assert sim.estimate(df).stderr == pytest.approx(stats.sem(pairs), 0.04)


def test_sobol_replicates_are_the_units(spark):
    df = option(spark, method="sobol", replicates=8)
    means = column(df).reshape(-1, 8).mean(axis=0)
    found = sim.estimate(df)
    assert (found.mean, found.stderr) == pytest.approx((means.mean(), stats.sem(means)))
    widening = 1 + 1.08 * stats.skew(means) ** 2 / 8
    reach = stats.t.ppf(0.975, 7) * found.stderr * widening
    assert found.interval().high - found.mean == pytest.approx(reach, 1e-3)


@pytest.mark.parametrize(
    "design", [{}, {"method": "antithetic"}, {"method": "sobol"}, {"control_variate": True}]
)
def test_the_method_is_remembered(spark, design, tmp_path):
    df = option(spark, **design)
    expected = sim.estimate(df)
    df.write.parquet(str(tmp_path / "trials"))
    df.createOrReplaceTempView("remembered_trials")
    for changed in (
        df.select("value"),
        df.withColumn("trial", F.lit(0)).filter("value >= 0"),
        df.select((df.value * 1).alias("value")).cache(),
        df.repartition(5).orderBy("value"),
        spark.sql("SELECT value FROM remembered_trials"),
        spark.read.parquet(str(tmp_path / "trials")),
    ):
        assert sim.estimate(changed) == expected
    spark.catalog.dropTempView("remembered_trials")


def test_a_cache_spares_the_model(spark):
    calls = spark.sparkContext.accumulator(0)
    counted = F.udf(lambda value: calls.add(1) or value, "double")
    df = option(spark, 100).select(counted("value").alias("value")).cache()
    assert sim.estimate(df) == sim.estimate(df) == sim.estimate(option(spark, 100))
    assert calls.value == 100


def test_a_filter_may_split_pairs(spark):
    df = option(spark, method="antithetic")
    values = column(df).reshape(-1, 2)
    kept = values > 3
    residuals = ((values - values[kept].mean()) * kept).sum(axis=1)[kept.any(axis=1)]
    stderr = residuals.std(ddof=1) * math.sqrt(len(residuals)) / kept.sum()
    assert sim.estimate(df.filter("value > 3").select("value")).stderr == pytest.approx(stderr)


def test_copies_of_a_trial_add_nothing(spark):
    df = option(spark)
    stderr = sim.estimate(df).stderr
    for copies in (
        df.union(df),
        df.select("value", F.explode(F.lit([1, 2, 3]))),
        df.crossJoin(spark.range(4)).select("value"),
    ):
        assert sim.estimate(copies).stderr == pytest.approx(stderr)
    assert sim.estimate(df.union(df), independent=True).stderr < stderr / 1.4


def test_runs_of_two_seeds_are_pooled(spark):
    runs = [option(spark, seed=seed, method="sobol", replicates=8) for seed in (1, 2)]
    means = np.concatenate([column(run) for run in runs]).reshape(-1, 8).mean(axis=0)
    found = sim.estimate(runs[0].union(runs[1]))
    assert (found.mean, found.stderr) == pytest.approx((means.mean(), stats.sem(means)))


def test_a_sweep_shares_its_trials(spark):
    shifts = spark.createDataFrame([(0.0,), (5.0,)], "shift double")
    sweep = sim.trials(
        spark, lambda rng, shift: rng.random() + shift, 500, seed=3, parameters=shifts
    )
    each = sim.estimate(sweep, by="shift")
    assert each[5.0].mean - each[0.0].mean == pytest.approx(5)
    assert sim.estimate(sweep).stderr == pytest.approx(each[0.0].stderr)
    gaps = sweep.groupBy("trial").agg((F.max("value") - F.min("value")).alias("gap"))
    assert sim.estimate(gaps, "gap").interval() == pytest.approx((5, 5))


def test_two_simulations_joined_by_trial(spark):
    calls = option(spark, method="antithetic").select("trial", "value")
    puts = option(spark, method="antithetic", kind="put").select("trial", F.col("value").alias("p"))
    pairs = (column(calls) - column(puts, "p")).reshape(-1, 2).mean(axis=1)
    found = sim.estimate(calls.join(puts, "trial"), "value - p")
    assert found.stderr == pytest.approx(stats.sem(pairs))


def test_no_error_bar_is_made_up(spark):
    df = option(spark, 64, method="antithetic")
    totals = df.groupBy(F.floor(df.trial / 4)).agg(F.sum("value").alias("value"))
    with pytest.raises(ValueError, match="no longer belong to one trial.*independent=True"):
        sim.estimate(totals)
    assert sim.estimate(totals, independent=True).count == 16
    running = F.avg("value").over(Window.orderBy("trial"))
    with pytest.raises(ValueError, match="no longer belong to one trial"):
        sim.estimate(df.withColumn("value", running))
    other = option(spark, 64, method="sobol").select("trial", "delta")
    with pytest.raises(ValueError, match="antithetic and sobol"):
        sim.estimate(df.drop("delta").join(other, "trial"), "value + delta")
    with pytest.raises(ValueError, match="different trials"):
        sim.estimate(df.select("value").crossJoin(option(spark, 64, 2).select("delta")))


@pytest.mark.parametrize("unit", ["id div 3", "concat('u', id div 3)"])
def test_clusters_of_ones_own(spark, unit):
    df = spark.range(30).selectExpr("id", "sin(id div 3) AS value")
    expected = stats.sem(np.sin(np.arange(10)))
    assert sim.estimate(df, independent=unit).stderr == pytest.approx(expected)


def test_controls_are_a_regression(spark):
    x = np.random.default_rng(4).normal(1, 1, (60, 2))
    y = np.exp(x @ [0.3, -0.2])
    df = spark.createDataFrame(np.c_[y, x].tolist(), ["value", "a", "b"])
    design = np.c_[np.ones(60), x - 1]
    slopes, [squares], *_ = np.linalg.lstsq(design, y, rcond=None)
    stderr = math.sqrt(squares / 57 * np.linalg.inv(design.T @ design)[0, 0])
    for controls in ({"a": 1, "b": F.lit(1)}, {"a": 1, "a * 2": 2, "b": 1, "7": 7}):
        found = sim.estimate(df, controls=controls)
        assert found.interval() == pytest.approx(stats.t.interval(0.95, 57, slopes[0], stderr))
        assert found.method == "plain with 2 control variates"
    with pytest.raises(ValueError, match="`a`.*given the mean 9"):
        sim.estimate(df, controls={"a": 9})


def test_a_kernels_control_needs_all_its_trials(spark):
    df, plain = option(spark, control_variate=True), option(spark)
    assert sim.estimate(df).stderr < sim.estimate(plain).stderr / 2
    assert sim.estimate(df, controls=False) == sim.estimate(plain)
    assert sim.estimate(df.filter("value < 50")) == sim.estimate(plain.filter("value < 50"))
    with pytest.raises(ValueError, match="control_variate=True"):
        sim.estimate(plain, controls=True)


@pytest.mark.parametrize("hits", [0, 4, 500, 996, 1000])
def test_a_probability_has_wilsons_interval(spark, hits):
    found = sim.probability(spark.range(1000), f"id < {hits}")
    assert found.mean == hits / 1000
    expected = stats.binomtest(hits, 1000).proportion_ci(0.95, "wilson")
    assert found.interval() == pytest.approx(tuple(expected), abs=1e-12)
    assert 0 <= found.interval().low < found.interval().high <= 1
    assert sim.estimate(spark.range(1000), f"int(id < {hits})").interval() == found.interval()


def test_a_rare_event_is_covered_at_every_probability(spark):
    df = spark.range(1000).crossJoin(spark.range(30).toDF("hits"))
    found = sim.probability(df, "id < hits", by="hits")
    for chance in np.geomspace(1e-6, 0.01, 200):
        held = [
            hits for hits, own in found.items() if own.interval()[0] <= chance <= own.interval()[1]
        ]
        assert stats.binom.pmf(held, 1000, chance).sum() > 0.92


def test_an_unseen_event_had_one_chance_a_pair(spark):
    found = sim.probability(option(spark, method="antithetic"), "value > 1e6")
    assert found.interval() == pytest.approx((0, 3.84 / 1028), 0.01)


def test_groups(spark):
    day = dt.date(2020, 1, 2)
    rows = [(key, day, float(v)) for key in ("<b>", None, "a") for v in range(3 + len(key or ""))]
    df = spark.createDataFrame(rows, "`k.1` string, day date, value double")
    found = sim.estimate(df, by="k.1")
    assert list(found) == [None, "<b>", "a"]
    assert found["a"] == sim.estimate(df.filter("`k.1` = 'a'"))
    assert "&lt;b&gt;" in found._repr_html_() and "<b>" not in found._repr_html_()
    assert str(found).splitlines()[1].split() == "None 1.00 0.58 -1.48 to 3.48 3".split()
    both = sim.estimate(df, by=["k.1", df.day])
    assert both["a", day] == pickle.loads(pickle.dumps(found))["a"]
    own = found["a"]
    assert both.toDF(0.9).collect()[2] == ("a", day, 1.5, own.stderr, *own.interval(0.9), 4)


@pytest.mark.parametrize(
    ("centre", "error", "text"),
    [
        (10.45058, 0.0147, "10.451 ± 0.015 "),
        (4279438.44, 3621, "4,279,400 ± 3,600 "),
        (1.23456, 0.0996, "1.23 ± 0.10 "),
        (-0.0001, 2.0, "0.0 ± 2.0 "),
        (1.23456e-9, 2.1e-12, "1.2346e-9 ± 2.1e-12 "),
        (2.5, 0, "2.5 (no variation seen; 2 rows)"),
    ],
)
def test_only_telling_digits_are_printed(spark, centre, error, text):
    found = sim.estimate(frame(spark, [centre - error, centre + error]))
    assert str(found).startswith(text) and repr(found) == f"{found}"
    assert f"{found:.1f}" == f"{found.mean:.1f} ± {found.stderr:.1f}"


@pytest.mark.parametrize("method", ["plain", "antithetic"])
@pytest.mark.parametrize("statistic", [sim.estimate, sim.value_at_risk])
@pytest.mark.parametrize(
    ("bad", "name"), [(None, "null"), (math.nan, "NaN"), (-math.inf, "infinite")]
)
def test_a_bad_value_is_named(spark, method, statistic, bad, name):
    df = option(spark, method=method)
    df = df.withColumn("value", F.when(df.trial.isin(7, 9), bad).otherwise(df.value))
    with pytest.raises(ValueError, match=f"`value` is {name} in 2 rows, first in trial 7"):
        statistic(df, "value")


def test_bad_arguments_are_named(spark):
    df = option(spark, 64, method="sobol")
    for call, error, message in [
        (lambda: sim.estimate(frame(spark, [])), sim.TooFewRows, "too few rows.*none"),
        (lambda: sim.estimate(df.limit(0)), sim.TooFewRows, "too few rows.*none"),
        (lambda: sim.estimate(frame(spark, [1.0])), sim.TooFewRows, "2 rows, but there is 1"),
        (lambda: sim.estimate(df.filter("trial % 32 = 0")), sim.TooFewRows, "2 Sobol replicates"),
        (lambda: sim.estimate(df, by="trial"), sim.TooFewRows, "in the group trial="),
        (lambda: sim.estimate(frame(spark, ["1"], "string")), TypeError, "`value` is string"),
        (lambda: sim.estimate([1, 2]), TypeError, "df must be a DataFrame"),
        (lambda: sim.estimate(df, controls=["delta"]), TypeError, "known means"),
        (lambda: sim.estimate(df, by="array(1)"), TypeError, "single values"),
        (lambda: sim.estimate(df).interval(95), ValueError, "level must lie"),
        (lambda: sim.probability(df, "value"), TypeError, "must be boolean"),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize(
    "design", [{}, {"method": "antithetic"}, {"method": "sobol"}, {"control_variate": True}]
)
def test_intervals_cover_the_price(spark, design):
    found = [sim.estimate(option(spark, 1024, seed, **design)) for seed in range(100)]
    assert 68 <= sum(low < PRICE < high for low, high in (f.interval(0.8) for f in found)) <= 91


def test_threads_and_partitions_change_no_bit(spark):
    def results(threads):
        spark = SparkSession.builder.master(f"local[{threads}]").getOrCreate()
        found = []
        for method in ("plain", "antithetic", "sobol"):
            df = option(spark, 30_000, method=method, control_variate=True)
            found += [
                sim.estimate(df),
                sim.estimate(df, by="trial % 3")[1],
                sim.probability(df, "value > 30"),
                sim.value_at_risk(df, "value"),
                sim.expected_shortfall(df, "value"),
                sim.run_until(lambda n, m=method: option(spark, n, method=m), absolute=0.2),
            ]
        spark.stop()
        return [(own, own.interval()) for own in found]

    spark.stop()
    assert results(1) == results(2) == results(7)


@pytest.mark.parametrize("method", ["plain", "antithetic", "sobol"])
def test_rare_ones_among_doubles_are_a_probability(spark, method):
    df = sim.trials(spark, lambda rng: float(rng.random() < 0.001), 2048, seed=1, method=method)
    found = sim.estimate(df, "value")
    assert found.interval() == sim.probability(df, "value = 1").interval()
    assert 0 < found.interval().low < 0.001 < found.interval().high


def test_other_doubles_with_a_whole_total_are_no_probability(spark):
    df = spark.createDataFrame([(0.0,), (0.5,), (0.5,)], "value double")
    assert sim.estimate(df).interval().low < 0


def test_a_control_that_paid_once_is_left_aside(spark):
    terms = dict(spot=100, strike=170, rate=0.05, volatility=0.2, maturity=1, steps=12, seed=1)
    df = sim.asian_option(spark, 4096, **terms, control_variate=True)
    assert df.filter("control > 0").count() == 1
    assert sim.estimate(df) == sim.estimate(df, controls=False)


def test_an_estimate_is_aligned_as_text(spark):
    found = sim.estimate(spark.range(10), "id")
    assert f"{found:>70}" == str(found).rjust(70)
    assert f"{found:6.2f}" == "  4.50 ±   0.96"
