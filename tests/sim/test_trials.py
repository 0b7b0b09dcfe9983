"""`sim.trials`: its columns, its repeatability, sweeps, and its errors."""

import collections
import dataclasses
import functools
import math
import random
import typing

import numpy as np
import pytest
from firesteel import jit, sim
from firesteel.errors import PythonException
from firesteel.jit.policy import IS_SUPPORTED
from firesteel.sql import Row, SparkSession

needs_compiler = pytest.mark.skipif(not IS_SUPPORTED, reason="this Python is not compiled")

Pair = collections.namedtuple("Pair", "low high", defaults=[2.5])
DECK = list(range(52))


class Outcome(typing.NamedTuple):
    profit: float
    days: int

    @property
    def daily(self):
        return self.profit / self.days


@dataclasses.dataclass
class Record:
    low: float
    high: float


def savings(rng, years=30, mean=0.11):
    value = 100_000
    for _ in range(years):
        value += value * rng.normalvariate(mean, 0.18) + 10_000
    return value


def built_in_steps(rng):
    result = {"high": 2.5}
    result["low"] = rng.random()
    return result


def uses_a_named_tuple(rng):
    outcome = Outcome(rng.gauss(), days=rng.randint(1, 9))
    profit, days = outcome
    return outcome.daily + outcome[0] * days + len(outcome) + sum(outcome) + profit


def sometimes_overflows(rng):
    power = 3 ** rng.randint(1, 41) if rng.random() < 0.05 else 1
    return power % 1000 + rng.random()


def sometimes_catches(rng):
    try:
        return 10 // rng.randint(0, 300)
    except ZeroDivisionError:
        return 0.5


def rows(df):
    return [tuple(row) for row in df.collect()]


def values(df):
    return [row[-1] for row in df.collect()]


def plan(df):
    return df._frame.explain("simple")


def interpreted(spark, *args, **options):
    spark.conf.set(jit.SETTING, "false")
    try:
        return sim.trials(spark, *args, **options)
    finally:
        spark.conf.unset(jit.SETTING)


MODELS = [
    (savings, "value double"),
    (functools.partial(savings, years=3), "value double"),
    (lambda rng: rng.randint(1, 6) + rng.randint(1, 6), "value bigint"),
    (lambda rng: rng.getrandbits(63), "value bigint"),
    (lambda rng: rng.random() < 0.5, "value boolean"),
    (lambda rng: rng.choice(["up", "down"]) + str(rng.poisson(2)), "value string"),
    (lambda rng: max(0, rng.gauss() - 3), "value double"),
    (lambda rng: rng.random() > 0.999 and rng.gauss(), "value double"),
    (lambda rng: rng.choice([0] * 900 + [0.5]), "value double"),
    (lambda rng: rng.gauss() if rng.random() < 0.01 else None, "value double"),
    (lambda rng: rng.brownian_path(5), "value array<double>"),
    (lambda rng: [rng.sample(DECK, 2) for _ in range(2)], "value array<array<bigint>>"),
    (lambda rng: {"x": rng.gauss(), "n": rng.poisson(3)}, "x double, n bigint"),
    (lambda rng: dict(x=rng.gauss(), won=rng.random() < 0.1), "x double, won boolean"),
    (
        lambda rng: {"a": 1, "b": 2.0} if rng.random() < 2 else {"b": 3, "a": 4},
        "a bigint, b double",
    ),
    (lambda rng: {"a b": rng.random(), "c.`d": None}, "`a b` double, `c.``d` double"),
    (built_in_steps, "high double, low double"),
    (lambda rng: Pair(rng.random()), "low double, high double"),
    (lambda rng: Outcome(days=rng.randint(1, 9), profit=rng.gauss()), "profit double, days bigint"),
    (lambda rng: (rng.random(), rng.randrange(9)), "_1 double, _2 bigint"),
    (uses_a_named_tuple, "value double"),
    (sometimes_overflows, "value double"),
    (sometimes_catches, "value double"),
]


@needs_compiler
@pytest.mark.parametrize(("model", "schema"), MODELS)
def test_a_model_gives_the_same_columns_and_bits_compiled_or_not(spark, model, schema):
    compiled = sim.trials(spark, model, 1500, seed=3, partitions=3)
    plain = interpreted(spark, model, 1500, seed=3, partitions=1)
    expected = spark.createDataFrame([], f"trial bigint, {schema}").dtypes
    assert compiled.dtypes == plain.dtypes == expected
    assert ": compiled" in plan(compiled)
    assert f"not compiled: {jit.SETTING} is false" in plan(plain)
    found = rows(compiled)
    assert repr(found) == repr(rows(plain))
    assert [row[0] for row in found] == list(range(1500))


@pytest.mark.parametrize("method", ["plain", "antithetic", "sobol"])
def test_a_model_that_does_not_compile_gives_the_same_numbers(spark, method):
    df = sim.trials(spark, lambda rng: np.float64(savings(rng)), 200, seed=1, method=method)
    assert "not compiled" in plan(df)
    assert rows(df) == rows(sim.trials(spark, savings, 200, seed=1, method=method))


def test_threads_do_not_change_the_bits(spark):
    spark.stop()
    results = []
    for threads in (1, 2, 7):
        session = SparkSession.builder.master(f"local[{threads}]").getOrCreate()
        try:
            results.append(rows(sim.trials(session, savings, 1000, seed=9)))
        finally:
            session.stop()
    assert results[0] == results[1] == results[2]


def test_a_trial_depends_on_the_seed_and_its_number_alone(spark):
    few, many, other = (
        values(sim.trials(spark, savings, n, seed=seed)) for n, seed in [(5, 1), (50, 1), (50, 2)]
    )
    assert few == many[:5]
    assert len({*many, *other}) == 100


def test_it_is_lazy_and_may_be_empty(spark):
    assert len(sim.trials(spark, savings, 10**15, seed=1).take(3)) == 3
    empty = sim.trials(spark, savings, 0, seed=1)
    assert (empty.columns, empty.count()) == (["trial", "value"], 0)
    assert sim.trials(spark, savings, 2, seed=1, partitions=5).count() == 2


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (lambda rng: Record(1, 2.5), {"low": 1.0, "high": 2.5}),
        (lambda rng: Row(low=np.bool_(True), high=np.float32(2.5)), {"low": True, "high": 2.5}),
        (lambda rng: np.arange(3.0), {"value": [0.0, 1.0, 2.0]}),
        (lambda rng: np.int64(2**60 + 1), {"value": 2**60 + 1}),
    ],
)
def test_other_kinds_of_results(spark, model, expected):
    assert sim.trials(spark, model, 1, seed=1).first().asDict() == {"trial": 0, **expected}


def test_a_rare_float_is_kept_where_the_compiler_cannot_foresee_it(spark):
    payouts = [0] * 900 + [0.5]
    for model in (lambda rng: rng.choice(payouts), lambda rng: np.abs(0) + rng.choice(payouts)):
        assert set(values(sim.trials(spark, model, 10_000, seed=1))) == {0, 0.5}


def test_a_schema_sets_the_types(spark):
    for schema in ("int", "value int"):
        df = sim.trials(spark, lambda rng: np.int8(rng.randint(1, 6)), 99, seed=1, schema=schema)
        assert (df.dtypes[1], set(values(df))) == (("value", "int"), set(range(1, 7)))
    df = sim.trials(spark, lambda rng: (1, [2]), 1, seed=1, schema="a double, b array<float>")
    assert repr(df.first()) == "Row(trial=0, a=1.0, b=[2.0])"


def test_trying_the_model_first_does_not_count(spark, capsys):
    calls = spark.sparkContext.accumulator(0)

    def counts(rng):
        calls.add(1)
        print("a trial")
        return rng.random()

    sim.trials(spark, counts, 10, seed=1).collect()
    assert calls.value == capsys.readouterr().err.count("a trial") == 10


@pytest.mark.parametrize(
    "model", [lambda rng: random.random(), lambda rng: np.random.rand() + rng.random()]
)
def test_a_global_generator_is_seeded_for_each_trial(spark, model):
    with pytest.warns(UserWarning, match="global generator"):
        one, three = (sim.trials(spark, model, 200, seed=1, partitions=n) for n in (1, 3))
    assert "not compiled" in plan(one)
    assert values(one) == values(three) == values(one)
    assert len(set(values(one))) == 200


def test_a_rare_draw_from_a_global_generator_is_repeatable_too(spark):
    def model(rng):
        return random.random() if rng.random() < 0.0005 else 0.0

    one, three = (values(sim.trials(spark, model, 20_000, seed=1, partitions=n)) for n in (1, 3))
    assert one == three
    assert len(set(one)) > 2


def test_a_model_with_a_memory_is_refused(spark):
    own = np.random.default_rng(1)
    for model in (lambda rng: own.random(), lambda rng: rng.shuffle(DECK) or DECK[0]):
        with pytest.raises(PythonException, match="not repeatable: trial"):
            sim.trials(spark, model, 100, seed=1)


@pytest.mark.parametrize(
    ("usual", "rare", "message"),
    [
        (lambda: 1.0, lambda: math.inf - math.inf, "NaN for `value`"),
        (lambda: {"a": [1.0]}, lambda: {"a": [math.nan]}, "NaN for `a`"),
        (lambda: {"a": 1}, lambda: {"b": 1}, r"changed its fields.*\['b'\].*\['a'\]"),
        (lambda: {"a": 1}, lambda: {"a": 1, "b": 1}, "changed its fields"),
        (lambda: Pair(1), lambda: 1, "changed its fields.*a single value"),
        (lambda: 1, lambda: Pair(1), "changed its fields"),
        (lambda: 1.0, lambda: "text", "the str 'text' for `value`, where a double belongs"),
        (lambda: 1.0, lambda: 2**53 + 1, "a double can't hold exactly"),
        (lambda: 1.0, lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: 1.0, lambda: next(iter(())), "StopIteration"),
    ],
)
def test_an_error_names_its_cause_and_its_trial(spark, usual, rare, message):
    marker = values(sim.trials(spark, lambda rng: rng.random(), 701, seed=1))[700]
    df = sim.trials(spark, lambda rng: rare() if rng.random() == marker else usual(), 900, seed=1)
    with pytest.raises(PythonException, match=rf"(?s){message}.*in trial 700\."):
        df.collect()


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (3, {}, TypeError, "function must be"),
        (lambda: 1, {}, TypeError, "It takes rng"),
        (savings, {"parameters": {"years": 3}}, TypeError, "must be a DataFrame"),
        (savings, {"method": "latin"}, ValueError, "method must be"),
        (savings, {"schema": "date"}, TypeError, "but has date"),
        (lambda rng: {"Trial": 1}, {}, ValueError, "two columns named `Trial`"),
        (lambda rng: None, {}, PythonException, "returned None"),
        (lambda rng: Pair(1) if rng.random() < 0.5 else None, {}, PythonException, "its fields"),
        (lambda rng: {}, {}, PythonException, "needs at least one"),
        (lambda rng: object(), {}, PythonException, "the type object"),
        (lambda rng: rng.seed(1), {}, PythonException, "can't be seeded"),
        (lambda rng: rng.getstate(), {}, PythonException, "can't be saved"),
    ],
)
def test_a_wrong_call_is_explained(spark, model, options, error, message):
    with pytest.raises(error, match=message):
        sim.trials(spark, model, 10, seed=1, **options).collect()


@pytest.mark.parametrize("method", ["plain", "antithetic", "sobol"])
def test_each_row_of_a_sweep_gets_the_draws_of_a_single_run(spark, method):
    grid = [(years, mean) for years in (1, 2, 7) for mean in (0.0, 0.1)]
    parameters = spark.createDataFrame(grid, "years int, mean double")
    options = {"seed": 4, "method": method}
    sweep = sim.trials(spark, savings, 100, parameters=parameters, **options)
    assert sweep.columns == ["years", "mean", "trial", "value"]
    expected = [
        (*row, *trial)
        for row in grid
        for trial in rows(
            sim.trials(spark, lambda rng, row=row: savings(rng, *row), 100, **options)
        )
    ]
    assert rows(sweep) == expected
    assert rows(interpreted(spark, savings, 100, parameters=parameters, **options)) == expected


def test_a_sweep_takes_any_columns(spark):
    parameters = spark.sql(
        "select * from values (date '2020-01-02', array(1, 2), null), "
        "(date '2021-03-04', array(3), 0.5d) as t(day, items, `lambda`)"
    )

    def model(rng, day, items, **others):
        items.append(day.day)
        return sum(items) + (others["lambda"] or 0)

    sweep = sim.trials(spark, model, 2, seed=1, parameters=parameters)
    assert values(sweep) == [5, 5, 7.5, 7.5]
    assert sweep.drop("trial", "value").collect()[::2] == parameters.collect()


def test_a_type_suits_every_row_of_a_sweep(spark):
    parameters = spark.range(500).toDF("level")
    sweep = sim.trials(
        spark,
        lambda rng, **row: 0.5 if row["level"] == 499 else 1,
        1,
        seed=1,
        parameters=parameters,
    )
    assert values(sweep) == [1] * 499 + [0.5]


def test_errors_of_a_sweep(spark):
    parameters = spark.createDataFrame([(1,), (0,)], "years int")
    with pytest.raises(PythonException, match="trial 0, with years=0"):
        sim.trials(spark, lambda rng, years: 1 / years, 1, seed=1, parameters=parameters).collect()
    with pytest.raises(TypeError, match="unexpected keyword argument 'yeas'"):
        sim.trials(spark, savings, 5, seed=1, parameters=parameters.toDF("yeas"))
    nothing = parameters.limit(0)
    with pytest.raises(ValueError, match="parameters has no rows"):
        sim.trials(spark, savings, 5, seed=1, parameters=nothing)
    assert sim.trials(spark, savings, 5, seed=1, parameters=nothing, schema="double").count() == 0


def test_a_decimal_parameter_reaches_the_model_as_a_float(spark):
    def claims(rng, rate):
        return rate * rng.random() + rng.poissonvariate(rate)

    exact = spark.sql("SELECT * FROM VALUES (0.1), (2.5) AS t(rate)")
    doubles = exact.selectExpr("double(rate) AS rate")
    found, expected = (sim.trials(spark, claims, 9, seed=1, parameters=p) for p in (exact, doubles))
    assert found.dtypes[0] == exact.dtypes[0]
    assert found.drop("rate").collect() == expected.drop("rate").collect()
