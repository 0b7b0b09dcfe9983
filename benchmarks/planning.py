"""Times four very long plans over tiny data, from the first step to the checked answer.

firesteel submit benchmarks/planning.py
"""

import sys
import time
from collections.abc import Callable
from functools import reduce

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

LIMIT_SECONDS = 5.0
ROWS = 10
TOTAL = sum(range(ROWS))


def chained_columns(spark: SparkSession) -> bool:
    frame = spark.range(ROWS).toDF("c0")
    for step in range(1000):
        frame = frame.withColumn(f"c{step + 1}", F.col(f"c{step}") + 1)
    return [tuple(row) for row in frame.collect()] == [
        tuple(range(start, start + 1001)) for start in range(ROWS)
    ]


def wide_aggregate(spark: SparkSession) -> bool:
    wide = spark.range(ROWS).select([(F.col("id") + n).alias(f"c{n}") for n in range(2000)])
    sums = wide.agg(*[F.sum(name) for name in wide.columns]).collect()[0]
    return list(sums) == [TOTAL + ROWS * n for n in range(2000)]


def many_unions(spark: SparkSession) -> bool:
    parts = [spark.range(ROWS).withColumn("part", F.lit(n)) for n in range(501)]
    sums = reduce(DataFrame.union, parts).agg(F.sum("id"), F.sum("part")).collect()[0]
    return tuple(sums) == (501 * TOTAL, ROWS * sum(range(501)))


def chained_maps(spark: SparkSession) -> bool:
    numbers = spark.sparkContext.parallelize(range(ROWS), 2)
    for _ in range(2000):
        numbers = numbers.map(lambda n: n + 1)
    return numbers.collect() == list(range(2000, 2000 + ROWS))


PLANS: dict[str, Callable[[SparkSession], bool]] = {
    "1,000 chained withColumns": chained_columns,
    "an aggregate of 2,000 columns": wide_aggregate,
    "500 unions": many_unions,
    "2,000 chained RDD maps": chained_maps,
}


def main() -> int:
    spark = SparkSession.builder.getOrCreate()
    failures = 0
    for name, plan in PLANS.items():
        began = time.perf_counter()
        is_right = plan(spark)
        seconds = time.perf_counter() - began
        verdict = (
            "wrong answer" if not is_right else "too slow" if seconds > LIMIT_SECONDS else "ok"
        )
        failures += verdict != "ok"
        print(f"{name:32}{seconds:7.2f} s  {verdict}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
