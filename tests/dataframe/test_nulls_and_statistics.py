"""`na`, `stat`, summaries and samples. Seeded draws were recorded from Apache Spark."""

import math

import pytest
from pyspark.errors import IllegalArgumentException, PySparkValueError
from pyspark.sql import functions as F


def rows(df):
    return [tuple(row) for row in df.collect()]


def ids(df):
    return [row.id for row in df.collect()]


@pytest.fixture
def gaps(spark):
    data = [(1, 0.5, "a", True), (2, math.nan, None, None), (None, None, None, None)]
    return spark.createDataFrame(data, "n int, x double, s string, b boolean")


@pytest.mark.parametrize(
    ("options", "kept"),
    [({}, 1), ({"how": "all"}, 2), ({"thresh": 2}, 1), ({"thresh": 0}, 3), ({"subset": "N"}, 2)],
)
def test_drop_counts_nan_as_missing(gaps, options, kept):
    assert gaps.na.drop(**options).count() == kept


def test_fill_goes_by_kind_of_column(gaps):
    assert rows(gaps.na.fill(2.5))[1:] == [(2, 2.5, None, None), (2, 2.5, None, None)]
    assert rows(gaps.na.fill(False).na.fill("?", ["s", "n"]))[2] == (None, None, "?", False)
    assert rows(gaps.na.fill({"n": "7", "s": 1}))[2] == (7, None, "1", None)
    assert gaps.na.fill(0).dtypes == gaps.dtypes


def test_fill_tells_equal_names_apart(spark):
    df = spark.createDataFrame([(None,)], "v int")
    assert rows(df.alias("a").crossJoin(df.alias("b")).fillna(1, "b.v")) == [(None, 1)]


def test_replace(gaps):
    assert [row.n for row in gaps.replace({1: 2, 2: 1}).collect()] == [2, 1, None]
    assert rows(gaps.replace(["a", "z"], None))[0] == (1, 0.5, None, True)
    assert rows(gaps.replace(math.nan, 9.0, "x"))[1][1] == 9.0
    with pytest.raises(PySparkValueError):
        gaps.replace("a", 1)


def test_summary(spark):
    data = [(1, "4", True), (2, "x", False), (6, None, None)]
    df = spark.createDataFrame(data, "n int, s string, b boolean")
    assert df.describe().columns == ["summary", "n", "s"]
    assert rows(df.summary("count", "mean", "min", "50%", "max", "count_distinct")) == [
        ("count", "3", "2"),
        ("mean", "3.0", "4.0"),
        ("min", "1", "4"),
        ("50%", "2", "4.0"),
        ("max", "6", "x"),
        ("count_distinct", "3", "2"),
    ]
    assert rows(df.limit(0).describe("n"))[:2] == [("count", "0"), ("mean", None)]
    with pytest.raises(IllegalArgumentException, match="mode"):
        df.summary("mode")


def test_quantiles(spark, gaps):
    df = spark.range(1, 1001)
    assert df.approxQuantile("id", [0, 0.25, 1], 0) == [1.0, 250.0, 1000.0]
    assert abs(df.stat.approxQuantile("id", [0.5], 0.01)[0] - 500) <= 10
    assert gaps.approxQuantile(["x", "n"], [1.0], 0.1) == [[0.5], [2.0]]
    assert gaps.limit(0).approxQuantile("x", [0.5], 0.1) == []
    with pytest.raises(IllegalArgumentException):
        gaps.approxQuantile("s", [0.5], 0.1)


def test_correlation_counts_null_as_zero(spark):
    df = spark.createDataFrame([(None, 1), (1, 3), (2, 5)], "a int, b int")
    assert df.stat.corr("a", "b") == pytest.approx(1.0)
    assert df.stat.cov("a", "b") == pytest.approx(2.0)


def test_crosstab_and_frequent_items(spark):
    df = spark.createDataFrame([("p", 1), ("p", 1), (None, 2), ("p", None)], "a string, b int")
    table = df.stat.crosstab("a", "b").orderBy("a_b")
    assert table.columns == ["a_b", "1", "2", "null"]
    assert rows(table) == [("null", 0, 1, 0), ("p", 2, 0, 1)]
    frequent = df.stat.freqItems(["a", "b"]).first()
    assert (set(frequent.a_freqItems), set(frequent.b_freqItems)) == ({"p", None}, {1, 2, None})


def test_seeded_samples_are_sparks(spark):
    df = spark.range(0, 20, 1, 2)
    assert ids(df.sample(fraction=0.3, seed=11)) == [0, 1, 4, 7, 8, 13, 14, 16]
    assert ids(df.sample(True, 0.5, 3)) == [5, 6, 13, 14, 17, 19]
    assert ids(df.sampleBy(df.id % 2, {0: 0.5}, 5)) == [0, 4, 6, 8, 10, 12, 16, 18]
    assert ids(df.randomSplit([1.0, 3.0], 7)[0]) == [8, 17]


def test_positional_seed_is_honoured(spark):
    df = spark.range(0, 200, 1, 2)
    assert ids(df.sample(0.3, 11)) == ids(df.sample(0.3, seed=11)) == ids(df.sample(False, 0.3, 11))


def test_random_split_deals_each_row_once(spark):
    df = spark.range(500).repartition(3).withColumn("m", F.create_map("id", "id"))
    parts = [ids(part) for part in df.randomSplit([2.0, 0.0, 1.0])]
    assert parts[1] == []
    assert sorted(sum(parts, [])) == list(range(500))
    with pytest.raises(PySparkValueError):
        df.randomSplit([1.0, -1.0])
