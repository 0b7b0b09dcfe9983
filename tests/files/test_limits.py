"""Real sizes are read, and those past a limit are refused rather than crash the process."""

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

TOO_DEEP = "(?i)deep|nest"


@pytest.mark.parametrize(("source", "form"), [("csv", '"{}"\n'), ("json", '{{"a": "{}"}}\n')])
def test_a_field_of_many_megabytes(spark, file, source, form):
    df = spark.read.load(file(form.format("x" * 20_000_000)), source, "a string")
    assert df.select(F.length("a")).collect() == [(20_000_000,)]


def test_the_most_columns(spark, file):
    names = [f"c{n}" for n in range(20_480)]
    path = file(",".join(names) + "\n" + ",".join(names) + "\n")
    assert spark.read.csv(path, header=True).select(names[-1]).collect() == [(names[-1],)]


def test_too_many_columns(spark, file):
    path = file("1," * 20_480 + "1\n", "wide")
    with pytest.raises(PySparkException, match="wide.*maxColumns"):
        spark.read.csv(path).count()
    assert len(spark.read.csv(path, maxColumns=30_000).columns) == 20_481


def test_deep_json(spark, file):
    df = spark.read.json(file('{"a":' * 100 + "7" + "}" * 100))
    assert df.select(".".join("a" * 100)).collect() == [(7,)]


@pytest.mark.parametrize("opening", ['{"a":', "["])
def test_json_nested_past_the_limit_is_a_bad_record(spark, file, opening):
    path = file('{"a":' + opening * 100_000, "deep")
    assert spark.read.json(path).columns == ["_corrupt_record"]
    with pytest.raises(PySparkException, match="deep.*line 1"):
        spark.read.json(path, "a string").collect()


def test_deep_sql(spark):
    assert spark.sql("SELECT " + "abs(" * 200 + "1" + ")" * 200).collect() == [(1,)]
    assert spark.sql("SELECT 0" + " + 1" * 2000 + " AS n").collect() == [(2000,)]


N = 50_000
PAST_THE_LIMIT = {
    "parentheses": "SELECT " + "(" * N + "1" + ")" * N,
    "calls": "SELECT " + "abs(" * N + "1" + ")" * N,
    "signs": "SELECT " + "- " * N + "1",
    "negations": "SELECT " + "NOT " * N + "true",
    "sums": "SELECT 1" + " + 1" * N,
    "subqueries": "SELECT * FROM (" * N + "SELECT 1" + ")" * N,
    "relations": "SELECT * FROM " + "(" * N + "range(1)" + ")" * N,
    "types": "SELECT CAST(NULL AS " + "array<" * N + "int" + ">" * N + ")",
}


@pytest.mark.parametrize("kind", PAST_THE_LIMIT)
def test_sql_nested_past_the_limit(spark, kind):
    with pytest.raises(PySparkException, match=TOO_DEEP):
        spark.sql(PAST_THE_LIMIT[kind]).collect()


def test_a_column_nested_past_the_limit(spark):
    with pytest.raises(PySparkException, match=TOO_DEEP):
        column = F.col("id")
        for _ in range(N):
            column = column + 1
        spark.range(1).select(column).collect()


def test_a_pattern_nested_past_the_limit(spark):
    with pytest.raises(PySparkException, match="PATTERN"):
        spark.range(1).select(F.lit("a").rlike("(" * N + "a" + ")" * N)).collect()
