"""Nesting a function that uses its argument twice must not double the work at each level."""

from functools import reduce

import pytest
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import functions as F

DEPTH = 60


def test_a_long_chain_of_changed_fields(spark):
    frame = spark.createDataFrame([((1, 2),), (None,)], "s struct<a:int,b:int>")
    changed = reduce(lambda s, n: s.withField(f"f{n}", F.lit(n)), range(DEPTH), F.col("s"))
    rows = frame.select(changed.alias("s")).collect()
    assert [row.s and tuple(row.s) for row in rows] == [(1, 2, *range(DEPTH)), None]


def test_nested_definitions(spark):
    nested = reduce(lambda x, n: F.nullif(x, F.lit(n)), range(DEPTH), F.col("id"))
    rows = spark.range(DEPTH - 1, DEPTH + 1).select(nested.alias("x")).collect()
    assert [row.x for row in rows] == [None, DEPTH]


def test_nested_filters_of_an_array(spark):
    def without(items, unwanted):
        return F.filter(items, lambda item: item != unwanted)

    kept = reduce(without, range(DEPTH), F.sequence(F.col("id"), F.lit(DEPTH + 1)))
    assert spark.range(1).select(kept.alias("x")).first().x == [DEPTH, DEPTH + 1]


def test_a_random_operand_of_between_is_drawn_once(spark):
    once = spark.range(1000).filter("rand(3) BETWEEN 0.25 AND 0.5").collect()
    drawn = spark.range(1000).withColumn("r", F.rand(3)).filter("r >= 0.25 AND r <= 0.5")
    assert once == drawn.select("id").collect()


def test_a_sum_of_thousands_of_terms(spark):
    assert spark.range(1, 2).selectExpr(" + ".join(["id"] * 5000) + " AS x").first().x == 5000


def test_nesting_past_the_limits_is_refused(spark):
    with pytest.raises(ParseException, match="nests more than"):
        spark.sql("SELECT " + "(" * 5000 + "1" + ")" * 5000)
    with pytest.raises(AnalysisException, match="nested more than"):
        reduce(lambda total, _: total + 1, range(20_000), F.col("id"))
