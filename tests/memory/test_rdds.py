"""Each RDD operation gives the same answer with 16 MB, where it spills, as with 4 GB."""

import os
import resource
import signal
import zlib
from operator import add

import pytest
from firesteel.errors import PythonException, SparkException
from firesteel.sql import functions as F

ROWS = 24_000


def pairs(sc, keys, skewed=False, rows=ROWS, partitions=2):
    """Some 8 MB of objects. If `skewed`, the key -1 has half the rows."""

    def pair(number):
        key = -1 if skewed and number % 2 else number // 2 * 7919 % keys
        return key, str(number) + "." * 200

    return sc.range(rows, numSlices=partitions).map(pair)


def few(sc):
    return sc.parallelize([(-1, "a"), (-1, "b"), (3, "c"), (-5, "d")])


def digest(rdd, ordered=False):
    """The number of rows, and a checksum of them all."""

    def checksum(row):
        return zlib.crc32(repr(row).encode())

    numbers = rdd.map(checksum).collect()
    return len(numbers), hash(tuple(numbers if ordered else sorted(numbers)))


def summary(values):
    """It goes through the values twice, and depends on their order."""
    return len(values), zlib.crc32("".join(values).encode()), next(iter(values), None)


def appended(values, value):
    values.append(value)
    return values


UNORDERED = {
    "groupByKey": lambda sc: pairs(sc, 5000).groupByKey().mapValues(summary),
    "groupByKey, skewed": lambda sc: pairs(sc, 5000, True).groupByKey().mapValues(summary),
    "groupByKey, one key": lambda sc: pairs(sc, 1).groupByKey().mapValues(summary),
    "groupByKey, split twice": lambda sc: (
        pairs(sc, 10**6, rows=150_000).groupByKey(1).mapValues(len)
    ),
    "groupByKey, cached": lambda sc: pairs(sc, 3).groupByKey().cache().mapValues(summary),
    "groupByKey, twice": lambda sc: (
        pairs(sc, 50, True).groupByKey(2).flatMapValues(iter).groupByKey(2).mapValues(summary)
    ),
    "groupBy": lambda sc: pairs(sc, 999).groupBy(lambda p: (p[0] % 99, None)).mapValues(len),
    "reduceByKey": lambda sc: pairs(sc, 9000).reduceByKey(add),
    "reduceByKey, skewed": lambda sc: pairs(sc, 9000, True).reduceByKey(max),
    "reduceByKey, partitioned": lambda sc: pairs(sc, 9000).partitionBy(2).reduceByKey(add, 2),
    "reduceByKey, own partitioner": lambda sc: pairs(sc, 9000).reduceByKey(add, 3, abs),
    "reduceByKey, few rows that expand": lambda sc: (
        sc.parallelize([0, 1], 1)
        .flatMap(lambda _: ((number, 1) for number in range(40_000)))
        .reduceByKey(add)
    ),
    "aggregateByKey": lambda sc: pairs(sc, 9000).aggregateByKey([], appended, add),
    "aggregateByKey, one large total": lambda sc: (
        pairs(sc, 9, True).aggregateByKey([], appended, add).mapValues(summary)
    ),
    "distinct": lambda sc: (pairs(sc, 99) + pairs(sc, 99)).distinct(2),
    "join": lambda sc: pairs(sc, 9000).join(pairs(sc, 12_000), 2),
    "join, skewed left": lambda sc: pairs(sc, 5000, True).join(few(sc), 2),
    "join, skewed right": lambda sc: few(sc).leftOuterJoin(pairs(sc, 5000, True), 2),
    "rightOuterJoin": lambda sc: few(sc).rightOuterJoin(pairs(sc, 5000, True), 2),
    "fullOuterJoin": lambda sc: pairs(sc, 5000, True).fullOuterJoin(few(sc), 2),
    "cogroup": lambda sc: (
        pairs(sc, 5000, True)
        .cogroup(pairs(sc, 7000, True), 2)
        .mapValues(lambda sides: [summary(side) for side in sides])
    ),
    "subtractByKey": lambda sc: pairs(sc, 5000, True).subtractByKey(pairs(sc, 2000), 2),
    "intersection": lambda sc: pairs(sc, 99).intersection(pairs(sc, 99, True)),
}
ORDERED = {
    "sortByKey": lambda sc: pairs(sc, 500).sortByKey(),
    "sortByKey, skewed and descending": lambda sc: pairs(sc, 500, True).sortByKey(False),
    "sortBy, in two passes": lambda sc: pairs(sc, 500, rows=120_000).sortBy(
        lambda pair: pair[0], numPartitions=1
    ),
    "repartition": lambda sc: pairs(sc, 500).repartition(3),
    "cartesian": lambda sc: few(sc).cartesian(pairs(sc, 500, partitions=1)),
}
CASES = UNORDERED | ORDERED


@pytest.fixture(scope="module")
def expected(start):
    sc = start("4g").sparkContext
    return {name: digest(case(sc), name in ORDERED) for name, case in CASES.items()}


@pytest.fixture(scope="module")
def tight(start, expected):
    return start("16m")


@pytest.fixture
def sc(tight):
    return tight.sparkContext


@pytest.mark.parametrize("name", CASES)
def test_spilling_changes_no_answer(sc, expected, name):
    assert expected[name][0] > 0
    assert digest(CASES[name](sc), name in ORDERED) == expected[name]


def test_a_spilled_job_repeats_its_order(sc):
    def order():
        return pairs(sc, 9000).groupByKey().keys().collect()

    assert order() == order()


def test_a_large_group_is_in_a_file_without_a_name(sc):
    def places(_):
        links = [os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd")]
        return [link for link in links if "firesteel-" in link and link.endswith("(deleted)")]

    if not os.path.isdir("/proc/self/fd"):
        pytest.skip("open files can't be listed here")
    assert pairs(sc, 1).groupByKey().mapValues(places).values().first()
    assert sc.range(2, numSlices=2).flatMap(places).collect() == []


def test_a_spill_that_cannot_be_written_is_a_clear_error(sc):
    def limit_files(size):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard))

    def with_a_full_disk(rows):
        limit_files(1000)
        try:
            yield from rows
        finally:
            limit_files(soft)

    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    rdd = pairs(sc, 500, partitions=1).mapPartitions(with_a_full_disk).sortByKey(numPartitions=1)
    with pytest.raises(PythonException, match="SPILL_FAILED.*spark.local.dir"):
        rdd.count()


@pytest.mark.parametrize(
    "collect",
    [
        lambda spark: spark.sparkContext.range(10**12).collect(),
        lambda spark: spark.sparkContext.range(400_000).map(lambda n: (n, [])).collect(),
        lambda spark: spark.range(400_000).rdd.collect(),
        lambda spark: spark.range(400_000).collect(),
        lambda spark: spark.range(400_000).take(300_000),
        lambda spark: spark.range(10**9).select(F.col("id").cast("string")).collect(),
        lambda spark: spark.range(10**9).toArrow(),
    ],
)
def test_a_result_that_cannot_fit_is_a_clear_error(tight, collect):
    with pytest.raises(SparkException, match="RESULT_TOO_LARGE.*spark.driver.memory"):
        collect(tight)
    assert len(tight.range(10_000).collect()) == 10_000


def test_an_iterator_goes_through_what_collect_refuses(tight, sc):
    assert sum(1 for _ in tight.range(400_000).toLocalIterator()) == 400_000
    assert sum(1 for _ in sc.range(10**6, numSlices=1).toLocalIterator()) == 10**6


def test_one_large_or_shared_value_does_not_make_a_result_too_large(sc):
    shared = "." * 100_000
    assert len(sc.range(20_000).map(lambda n: (n, shared if n < 9 else "")).collect()) == 20_000
    assert len(sc.parallelize([[shared]] * 20_000).collect()) == 20_000
