"""Compiled code, seen through RDDs and DataFrames."""

import functools
import math
import random
from collections import Counter
from operator import add

import pytest
from firesteel import jit
from firesteel.jit.policy import IS_SUPPORTED
from firesteel.sql import functions as F

pytestmark = pytest.mark.skipif(not IS_SUPPORTED, reason="this Python's bytecode is not compiled")


def make_trial():
    def trial(seed):
        random.seed(seed)
        return sum(random.gauss(0, 1) for _ in range(20))

    return trial


def test_seeded_trials_give_cpythons_bits(sc):
    trial = make_trial()
    seeds = sc.parallelize([n + 0.25 for n in range(300)], 1)
    assert seeds.map(trial).reduce(add) == functools.reduce(add, map(trial, seeds.collect()))


def test_word_count_through_the_shuffle(sc, tmp_path):
    words = [f"w{n * n % 1013}" for n in range(60_000)]
    lines = (" ".join(words[start : start + 3]) for start in range(0, len(words), 3))
    (tmp_path / "text").write_text("\n".join(lines))
    pairs = sc.textFile(str(tmp_path / "text"), 2).flatMap(str.split).map(lambda word: (word, 1))
    assert dict(pairs.reduceByKey(add, 3).collect()) == Counter(words)


def test_broadcasts_are_read_and_accumulators_add_once(sc):
    prices, seen = sc.broadcast({n: n / 4 for n in range(10)}), sc.accumulator(0)
    priced = sc.range(20_000, numSlices=2).map(lambda n: prices.value[n % 10])
    assert priced.sum() == 22_500
    assert b": compiled" in priced.toDebugString()
    counted = priced.map(lambda price: seen.add(1))
    assert (counted.count(), seen.value) == (20_000, 20_000)
    assert b"not compiled: line" in counted.toDebugString()


def test_a_udf_gives_cpythons_values_and_is_reported(spark, capsys):
    def damp(n):
        return None if n % 7 == 0 else math.sqrt(n) if n % 3 else math.log1p(n)

    frame = spark.range(30_000).select(F.udf(damp, "double")("id"))
    assert [row[0] for row in frame.collect()] == list(map(damp, range(30_000)))
    frame.explain()
    assert ": compiled" in capsys.readouterr().out


def test_a_scalar_function_leaves_odd_results_to_cpython(spark):
    table = spark.createDataFrame([(1, "a"), (None, "bc")], "n long, s string")._frame.collect()

    def apply(function, result_type):
        column = jit.ScalarFunction(function, result_type, min_rows=0).apply(table)
        return column if column is None else column.column(0)

    assert apply(lambda n, s: s * (n or 2), '"string"') == ["a", "bcbc"]
    random.seed(0)
    before = random.getstate()
    assert apply(lambda n, s: random.randrange(9), '"double"') is None
    assert random.getstate() == before


def test_the_setting_turns_compiling_off():
    assert [jit.is_enabled(word) for word in (None, "TRUE", "false")] == [True, True, False]
    with pytest.raises(ValueError, match=jit.SETTING):
        jit.is_enabled("maybe")
    chain = jit.Chain([jit.Step("map", make_trial())], enabled=False)
    assert (chain.count([range(5)]), chain.compiled_rows) == (5, 0)
    assert jit.describe(abs, enabled=False) == f"abs: not compiled: {jit.SETTING} is false"
