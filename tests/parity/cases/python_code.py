"""Random columns, UDFs and RDDs."""

import os
from decimal import Decimal

from pyspark.sql import functions as F

from ..printing import dump

# Expressions that are not deterministic, and UDFs


def case_random_column_is_drawn_once(spark):
    path = os.path.abspath("ids")
    spark.range(4000).write.parquet(path)
    df = spark.read.parquet(path).withColumn("r", F.rand()).withColumn("u", F.expr("uuid()"))
    copies = df.select("r", F.col("r").alias("r2"), "u", F.col("u").alias("u2")).collect()
    print(
        all(row.r == row.r2 and row.u == row.u2 for row in copies), len({row.u for row in copies})
    )
    print(all(row.r < 0.5 for row in df.filter("r < 0.5").collect()))
    print(1700 < spark.read.parquet(path).filter(F.rand() < 0.5).count() < 2300)
    print(df.select("r").collect() == df.select("r").collect())


def case_increasing_id_precedes_filter(spark):
    df = spark.range(0, 6, 1, 2).withColumn("row", F.monotonically_increasing_id())
    dump(df.withColumn("part", F.spark_partition_id()))
    dump(df.filter("id % 3 = 2"))


def case_seeded_random_numbers(spark):
    df = spark.range(0, 20, 1, 2)
    dump(df.select("id", F.rand(11).alias("r")).filter("id in (0, 1, 10)"))
    print([row.id for row in df.sample(fraction=0.3, seed=11).collect()])


def case_udf_result_conversion(spark):
    df = spark.createDataFrame([(3,), (None,)], "n int")
    results = [
        (lambda n: n, "string"),
        (lambda n: n, "double"),
        (lambda n: n and [n, None], "array<long>"),
        (lambda n: (n, "t"), "a int, b string"),
        (lambda n: {"b": "d", "a": n}, "a int, b string"),
        (lambda n: n and Decimal("1.255"), "decimal(4,2)"),
        (lambda n: n is None, "string"),
    ]
    for i, (function, kind) in enumerate(results):
        dump(df.select("n", F.udf(function, kind)("n").alias(f"c{i}")))


# RDDs


def case_rdd_partitioning(spark):
    sc = spark.sparkContext
    print(sc.parallelize(range(10), 4).glom().collect())
    print(sc.parallelize(list("abc"), 5).glom().collect())
    pairs = sc.parallelize([(n, n) for n in range(-2, 5)], 2)
    print([sorted(part) for part in pairs.partitionBy(3).keys().glom().collect()])
    print(pairs.reduceByKey(max).getNumPartitions(), pairs.union(pairs).getNumPartitions())
    print(sc.parallelize(list("abcde"), 2).zipWithUniqueId().collect())


def case_rdd_sampling(spark):
    rdd = spark.sparkContext.parallelize(range(30), 3)
    print(rdd.sample(False, 0.25, 5).collect())
    print(rdd.sample(True, 0.4, 5).collect())
    print(rdd.takeSample(False, 4, 5))


def case_rdd_zero_value_is_copied(spark):
    def push(items, item):
        items.append(item)
        return items

    sc = spark.sparkContext
    numbers = sc.parallelize([1, 2, 3, 4], 3)
    print(numbers.fold(100, lambda a, b: a + b))
    print(numbers.aggregate([], push, lambda a, b: a + b))
    pairs = sc.parallelize([("a", 1), ("b", 2), ("a", 3), ("c", 4)], 2)
    print(sorted(pairs.aggregateByKey([], push, lambda a, b: a + b).mapValues(sorted).collect()))


def case_rdd_cached_objects_stay_unchanged(spark):
    def bump(record):
        record["hits"] += 1
        return record

    source = [{"hits": 0}, {"hits": 10}]
    cached = spark.sparkContext.parallelize(source, 2).map(bump).cache()
    print(cached.map(bump).collect(), cached.map(bump).collect())
    cached.collect()[0]["hits"] = 99
    print(cached.collect(), source)
    cached.unpersist()


def case_rdd_closures(spark):
    sc = spark.sparkContext
    rdd = sc.parallelize(range(6), 2)
    for unwanted in (1, 2, 3):
        rdd = rdd.filter(lambda n: n != unwanted)  # noqa: B023
    print(rdd.collect())
    seen, total = [], sc.accumulator(0)
    rdd.foreach(lambda n: (seen.append(n), total.add(n)))
    print(seen, total.value)


def case_rdd_joins_keep_duplicate_keys(spark):
    sc = spark.sparkContext
    left = sc.parallelize([(1, "p"), (1, "q"), (2, "r"), (None, "s")], 2)
    right = sc.parallelize([(1, 10), (1, 20), (3, 30), (None, 40)], 1)
    print(sorted(left.join(right).collect(), key=repr))
    print(sorted(left.fullOuterJoin(right).collect(), key=repr))
