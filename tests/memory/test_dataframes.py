"""Each query gives the same answer with 16 MB, where it spills, as with 4 GB."""

import pytest
from firesteel.sql import Window
from firesteel.sql import functions as F

ROWS = 60_000
JOINS = ["inner", "left", "right", "full", "semi", "anti"]


def table(spark, keys=ROWS // 3, skewed=False, rows=ROWS):
    """Some 13 MB. A few keys are null; if `skewed`, the key -1 has half the rows."""
    number = F.col("id")
    key = F.when(number % 1000 != 0, F.floor(number / 2) * 7919 % keys)
    return spark.range(0, rows, 1, 3).select(
        "id",
        (F.when(number % 2 == 1, -1).otherwise(key) if skewed else key).alias("key"),
        F.rpad((number * 104_729 % (ROWS // 2)).cast("string"), 200, ".").alias("text"),
    )


def other(spark, rows=ROWS):
    """Its keys are unique, start at -1, and leave out every fifth of the table's."""
    wide = table(spark, rows=rows).where("id % 5 != 3")
    return wide.select((F.col("id") - 1).alias("code"), F.col("text").alias("note"))


def joined(how, skewed=False, swapped=False, condition="key = code"):
    def query(spark):
        sides = [table(spark, ROWS * 2, skewed), other(spark)]
        left, right = reversed(sides) if swapped else sides
        return left.join(right, F.expr(condition), how)

    return query


def without_keys(how):
    def query(spark):
        bounds = spark.createDataFrame([(5, 900), (800, 40_000), (-9, -3)], "low long, high long")
        return bounds.join(table(spark), F.expr("id between low and high"), how)

    return query


def cached(spark):
    frame = table(spark).withColumn("draw", F.expr("uuid()")).cache()
    assert frame.count() == ROWS
    return frame.join(frame.select("draw"), "draw").drop("draw")


def windowed(spark, window, skewed=False):
    ordered = window.orderBy("text", "id")
    return table(spark, skewed=skewed).select(
        "*",
        F.row_number().over(ordered).alias("turn"),
        F.lag("id").over(ordered).alias("earlier"),
        F.sum("id").over(ordered.rowsBetween(-2, 1)).alias("nearby"),
        F.count("*").over(window).alias("size"),
    )


def framed(name):
    """One function alone over all rows, so that no other's reach hides a fault in its own."""
    return lambda spark: (
        table(spark)
        .selectExpr("id", "nullif(id div 700, 3) as step", "nullif(id * 7 % 1000, 0) as n")
        .selectExpr("id", f"{name} as value")
    )


FRAMED = [
    *(f"{name}() over (order by step)" for name in ["rank", "dense_rank", "cume_dist"]),
    "percent_rank() over (order by step div 20)",
    "ntile(7) over (order by id)",
    "lag(n, 9000, -1) over (order by id)",
    "lead(n, 3) over (order by id)",
    "lag(step) ignore nulls over (order by id)",
    "nth_value(n, 5000) over (order by id)",
    "sum(n) over (order by step desc)",
    "sum(n / 7) over (order by id)",
    "first(n) over (order by id)",
    "max(id) over (order by id rows between unbounded preceding and 9000 preceding)",
    "count(n) over (order by step range between 12 preceding and 3 following)",
    "count(n) over (order by step range between 20 following and 21 following)",
    "sum(n) over (order by step range between current row and unbounded following)",
    "last(n) over (order by id div 700 range between 2 preceding and unbounded following)",
    "avg(n) over ()",
    "median(id) over ()",
    "size(collect_set(id) over (partition by id % 2))",
    "mode(n) over (order by id div 9000)",
    "percentile(n, 0.9) over (order by id rows between 2 preceding and current row)",
]
UNORDERED = {
    **{name: framed(name) for name in FRAMED},
    "aggregate": lambda s: table(s).groupBy("text").agg(F.sum("id"), F.avg("key"), F.count("*")),
    "aggregate, skewed": lambda s: table(s, skewed=True).groupBy("key").agg(F.max("text")),
    "collect_list": lambda s: table(s).groupBy("key").agg(F.sort_array(F.collect_list("text"))),
    "rollup": lambda s: table(s).rollup("text", "key").count(),
    "distinct": lambda s: table(s).drop("id").distinct(),
    "dropDuplicates": lambda s: table(s).dropDuplicates(["text"]).select("text"),
    "count distinct": lambda s: table(s).agg(F.countDistinct("text"), F.countDistinct("key")),
    "count distinct by key": lambda s: (
        table(s, skewed=True).groupBy("key").agg(F.countDistinct("text"), F.sum("id"))
    ),
    "intersect": lambda s: table(s).select("text").intersect(other(s).select("note")),
    "exceptAll": lambda s: table(s).select("text").exceptAll(other(s).select("note")),
    **{f"{how} join": joined(how) for how in JOINS},
    **{f"{how} join, skewed left": joined(how, True) for how in JOINS},
    **{f"{how} join, skewed right": joined(how, True, True) for how in JOINS},
    **{
        f"{how} join with a filter": joined(how, True, True, "key = code and text > note")
        for how in JOINS
    },
    **{f"{how} join without keys": without_keys(how) for how in JOINS},
    "cross join": lambda s: s.range(2).toDF("copy").crossJoin(table(s)),
    "window": lambda s: windowed(s, Window.partitionBy("key")),
    "window, skewed": lambda s: windowed(s, Window.partitionBy("key"), skewed=True),
    "window over all rows": lambda s: windowed(s, Window.partitionBy()),
    "cache": cached,
    "checkpoint": lambda s: table(s).localCheckpoint(),
}
ORDERED = {
    "sort": lambda s: table(s).orderBy("text", F.desc("id")),
    "sort, skewed": lambda s: table(s, skewed=True).orderBy(F.desc_nulls_first("key"), "id"),
    "sort and limit": lambda s: table(s).orderBy("text", "id").limit(ROWS - 7),
    "sortWithinPartitions": lambda s: table(s).coalesce(1).sortWithinPartitions("key", "id"),
    "repartition": lambda s: table(s, skewed=True).repartition(3, "key"),
}
CASES = UNORDERED | ORDERED


def digest(frame, ordered):
    """The number of rows, and a checksum of them all."""
    values = [frame[name] for name in frame.columns]
    checksum = F.xxhash64(*values, *(value.isNull() for value in values))
    numbers = frame.select(checksum).toArrow().column(0).to_pylist()
    return len(numbers), hash(tuple(numbers if ordered else sorted(numbers)))


@pytest.fixture(scope="module")
def expected(start):
    spark = start("4g")
    return {name: digest(query(spark), name in ORDERED) for name, query in CASES.items()}


@pytest.fixture(scope="module")
def tight(start, expected):
    return start("16m")


@pytest.mark.parametrize("name", CASES)
def test_spilling_changes_no_answer(tight, expected, name):
    assert expected[name][0] > 0
    assert digest(CASES[name](tight), name in ORDERED) == expected[name]
