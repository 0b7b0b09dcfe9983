"""What adaptive execution did shows in `explain` after a run, and a setting stops it."""

import pytest
from firesteel.sql import functions as F

SPLITS_EARLY = {
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "64k",
    "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "128k",
}


def small_partitions(spark):
    frame = spark.range(1000).groupBy((F.col("id") % 10).alias("key")).count()
    return frame, [(key, 100) for key in range(10)]


def small_side(spark):
    """Only running the function shows how few rows it keeps."""
    numbers = spark.sparkContext.range(1000).filter(lambda n: n < 3).map(lambda n: (n,))
    frame = spark.range(5_000_000).join(numbers.toDF("id long"), "id")
    return frame, [(0,), (1,), (2,)]


def skewed_partition(spark):
    keys = spark.range(200_000).select(F.expr("if(id % 10 = 0, id, 7)").alias("id"))
    frame = keys.join(spark.range(200_000), "id").agg(F.count("*"))
    return frame, [(200_000,)]


@pytest.mark.parametrize("enabled", [True, False])
@pytest.mark.parametrize(
    ("query", "settings", "sign"),
    [
        (small_partitions, {}, "AQEShuffleRead coalesced"),
        (small_side, {}, "(adaptive)"),
        (skewed_partition, SPLITS_EARLY, "AQEShuffleRead skewed"),
    ],
)
def test_explain_shows_what_adapted(start, capsys, query, settings, sign, enabled):
    switch = {} if enabled else {"spark.sql.adaptive.enabled": "false"}
    spark = start("1g", **{"spark.sql.shuffle.partitions": "16"}, **settings, **switch)
    frame, expected = query(spark)
    frame.explain()
    assert sign not in capsys.readouterr().out
    assert sorted(map(tuple, frame.collect())) == expected
    frame.explain()
    plan = capsys.readouterr().out
    assert (sign in plan) == enabled
    assert ("== Final Plan ==" in plan) == enabled
