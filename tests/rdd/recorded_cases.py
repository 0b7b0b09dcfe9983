"""Programs whose results, partition by partition, were recorded from Apache Spark on local[2].

To record them again, run this file with a Python that has PySpark.
"""

import json
from operator import add
from pathlib import Path

RECORD = Path(__file__).with_name("recorded.json")


def parts(rdd):
    return rdd.glom().collect()


def sizes(rdd):
    return [len(part) for part in parts(rdd)]


def words(sc, partitions=3):
    text = "to be or not to be that is the question é"
    return sc.parallelize(
        [(word, len(word) + i) for i, word in enumerate(text.split())], partitions
    )


def others(sc):
    return sc.parallelize([("be", 1), ("be", 2), (None, 3), ((1, None), 4), ("is", 5)], 2)


def floats(sc):
    return sc.parallelize([(i * 7919 % 1013) / 7 for i in range(2500)], 13)


def listed(groups):
    return [list(group) for group in groups]


def bound_by_shuffle(sc):
    rdd = sc.parallelize([(0, 0)], 1)
    for step in (1, 10, 100):
        rdd = rdd.mapValues(lambda value: value + step).reduceByKey(add)  # noqa: B023
    return rdd.collect()


def bound_by_cache(sc):
    rdd = sc.parallelize([0], 1)
    for step in (1, 10, 100):
        rdd = rdd.map(lambda value: value + step).cache()  # noqa: B023
    return rdd.collect()


def bound_by_action(sc):
    step = 1
    rdd = sc.parallelize([0], 1).map(lambda value: value + step)
    step = 2
    first = rdd.collect()
    step = 3
    return first, rdd.collect(), rdd.sum()


CASES = {
    "list_slices": lambda sc: [sizes(sc.parallelize([0] * n, 7)) for n in (0, 5, 23, 9000)],
    "range_slices": lambda sc: parts(sc.range(20, -3, -3, 5)),
    "repartition": lambda sc: [sizes(sc.range(0, 137, 1, 3).repartition(n)) for n in (1, 4, 7, 10)],
    "repartition_order": lambda sc: parts(sc.range(0, 50, 1, 2).repartition(3)),
    "coalesce": lambda sc: [parts(sc.range(0, 11, 1, 11).coalesce(n)) for n in (1, 3, 4, 20)],
    "union": lambda sc: parts(sc.range(0, 3, 1, 2) + sc.emptyRDD() + sc.parallelize("ab", 3)),
    "union_by_key": lambda sc: parts(words(sc).partitionBy(3) + others(sc).partitionBy(3)),
    "cartesian": lambda sc: parts(sc.range(0, 9, 1, 2).cartesian(sc.parallelize("abcde", 2))),
    "zip": lambda sc: parts(sc.range(0, 6, 1, 3).zip(sc.parallelize("abcdef", 3))),
    "zip_with_index": lambda sc: parts(words(sc).keys().zipWithIndex()),
    "zip_with_unique_id": lambda sc: parts(words(sc).keys().zipWithUniqueId()),
    "partition_by": lambda sc: parts((words(sc) + others(sc)).partitionBy(4)),
    "reduce_by_key": lambda sc: parts((words(sc) + others(sc)).reduceByKey(add)),
    "reduce_by_custom_key": lambda sc: parts(words(sc).reduceByKey(add, 2, len)),
    "fold_by_key": lambda sc: parts(words(sc).foldByKey(100, add)),
    "group_by_key": lambda sc: parts(words(sc).groupByKey(2).mapValues(list)),
    "group_by": lambda sc: parts(sc.range(10).groupBy(lambda n: n % 3).mapValues(list)),
    "distinct": lambda sc: parts(words(sc).keys().distinct()),
    "join": lambda sc: parts(words(sc).join(others(sc))),
    "join_by_key": lambda sc: parts(words(sc).partitionBy(3).join(others(sc).partitionBy(3))),
    "left_join": lambda sc: parts(words(sc).leftOuterJoin(others(sc), 2)),
    "right_join": lambda sc: parts(words(sc).rightOuterJoin(others(sc), 2)),
    "full_join": lambda sc: parts(words(sc).fullOuterJoin(others(sc), 2)),
    "cogroup": lambda sc: parts(words(sc).groupWith(others(sc), words(sc, 1)).mapValues(listed)),
    "subtract": lambda sc: parts(words(sc).keys().subtract(others(sc).keys())),
    "intersection": lambda sc: parts(words(sc).keys().intersection(others(sc).keys())),
    "sort_by_key": lambda sc: parts(words(sc).sortByKey(False, 4)),
    "sort_by": lambda sc: sizes(floats(sc).sortBy(lambda x: -x, numPartitions=5)),
    "sample": lambda sc: [sc.range(40).sample(r, 0.3, 9).collect() for r in (False, True)],
    "sample_often": lambda sc: dict(sc.range(4).sample(True, 25, 9).countByValue()),
    "sample_by_key": lambda sc: (
        sc.range(30).keyBy(lambda n: n % 2).sampleByKey(False, {0: 0.2, 1: 0.7}, 4).collect()
    ),
    "random_split": lambda sc: [r.collect() for r in sc.range(20).randomSplit([1, 2, 0.5], 3)],
    "take_sample": lambda sc: [
        sc.range(50).takeSample(r, n, 2) for r in (False, True) for n in (5, 60)
    ],
    "float_reduce": lambda sc: [floats(sc).reduce(add), floats(sc).fold(0.1, add)],
    "float_tree": lambda sc: [floats(sc).treeReduce(add, depth) for depth in (1, 2, 3)],
    "tree_order": lambda sc: sc.range(0, 30, 1, 30).map(lambda n: [n]).treeAggregate([], add, add),
    "stats": lambda sc: {k: float(v) for k, v in floats(sc).stats().asDict().items()},
    "stats_text": lambda sc: str(sc.range(10).stats()),
    "histogram": lambda sc: [floats(sc).histogram(b) for b in (3, [0, 1, 50, 100], (0, 50, 100))],
    "top": lambda sc: [words(sc).top(4, lambda p: len(p[0])), words(sc).takeOrdered(3)],
    "count_by_key": lambda sc: list(words(sc).countByKey().items()),
    "reduce_locally": lambda sc: words(sc).reduceByKeyLocally(max),
    "lookup": lambda sc: [words(sc).lookup("be"), sc.range(9).keyBy(abs).sortByKey().lookup(7)],
    "bound_by_shuffle": bound_by_shuffle,
    "bound_by_cache": bound_by_cache,
    "bound_by_action": bound_by_action,
}

if __name__ == "__main__":
    import os
    import sys

    os.environ.update(PYSPARK_PYTHON=sys.executable, PYTHONHASHSEED="0")
    from pyspark import SparkContext

    with SparkContext("local[2]", "record") as context:
        results = {name: repr(case(context)) for name, case in CASES.items()}
    RECORD.write_text(json.dumps(results, indent=1) + "\n")
