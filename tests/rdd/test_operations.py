import pickle
import threading
from collections import namedtuple
from dataclasses import dataclass
from operator import add

import numpy as np
import pytest
from pyspark import BarrierTaskContext, StorageLevel
from pyspark.errors import PySparkRuntimeError, PythonException
from pyspark.statcounter import StatCounter


def counted(sc, rdd):
    """`rdd`, and an accumulator of how many of its elements have been computed."""
    calls = sc.accumulator(0)
    return rdd.map(lambda element: calls.add(1) or element), calls


def test_take_computes_only_what_it_needs(sc):
    rdd, calls = counted(sc, sc.range(0, 10**15, 1, 4))
    assert rdd.take(3) == [0, 1, 2]
    assert calls.value == 3


def test_take_goes_on_to_later_partitions(sc):
    rdd = sc.range(0, 100, 1, 20).filter(lambda n: n > 90)
    assert (rdd.take(2), rdd.take(50), rdd.take(0)) == ([91, 92], list(range(91, 100)), [])


def test_local_iterator_computes_a_partition_at_a_time(sc):
    rdd, calls = counted(sc, sc.range(0, 6, 1, 3))
    rows = rdd.toLocalIterator()
    assert (next(rows), calls.value) == (0, 2)
    assert list(rows) == [1, 2, 3, 4, 5]


def test_run_job_keeps_partition_numbers(sc):
    rdd = sc.range(0, 6, 1, 3).mapPartitionsWithIndex(lambda index, rows: [(index, sum(rows))])
    assert sc.runJob(rdd, list, [2, 0]) == [(2, 9), (0, 1)]
    with pytest.raises(ValueError, match="no partition 3"):
        sc.runJob(rdd, list, [3])


def test_cache_computes_once_until_unpersisted(sc):
    rdd, calls = counted(sc, sc.range(10))
    rdd.persist(StorageLevel.MEMORY_AND_DISK)
    assert (rdd.count(), rdd.map(abs).sum(), calls.value) == (10, 45, 10)
    assert rdd.getStorageLevel() == StorageLevel.MEMORY_AND_DISK
    assert (rdd.unpersist().collect(), calls.value) == (list(range(10)), 20)


def test_shuffle_runs_once(sc):
    rdd, calls = counted(sc, sc.range(10))
    totals = rdd.keyBy(lambda n: n % 2).reduceByKey(add)
    assert (totals.count(), totals.collect(), calls.value) == (2, [(0, 20), (1, 25)], 10)
    totals.cleanShuffleDependencies()
    assert (totals.count(), calls.value) == (2, 20)


@pytest.mark.parametrize("method", ["checkpoint", "localCheckpoint"])
def test_checkpoint_cuts_the_lineage(sc, tmp_path, method):
    sc.setCheckpointDir(str(tmp_path))
    rdd, calls = counted(sc, sc.range(0, 4, 1, 2))
    getattr(rdd, method)()
    assert not rdd.isCheckpointed()
    assert rdd.map(abs).sum() == 6
    assert rdd.isCheckpointed()
    assert (rdd.getCheckpointFile() is not None) == (method == "checkpoint")
    assert (rdd.glom().collect(), calls.value) == ([[0, 1], [2, 3]], 4)
    assert b"ParallelCollectionRDD" not in rdd.toDebugString()


def test_rdd_of_no_partitions(sc):
    empty = sc.emptyRDD().map(str)
    assert (empty.getNumPartitions(), empty.count(), empty.glom().collect()) == (0, 0, [])
    assert (empty.fold(5, add), empty.isEmpty(), empty.distinct().collect()) == (5, True, [])
    assert empty.cartesian(sc.range(2)).collect() == []
    for action in (empty.first, empty.max, lambda: empty.treeReduce(add)):
        with pytest.raises(ValueError, match="empty"):
            action()


@pytest.mark.parametrize("method", ["map", "mapPartitions"])
def test_two_thousand_chained_steps(sc, method):
    def each(rows):
        for n in rows:
            yield n + 1

    rdd = sc.range(3)
    for _ in range(2000):
        rdd = rdd.map(lambda n: n + 1) if method == "map" else rdd.mapPartitions(each)
    assert rdd.collect() == [2000, 2001, 2002]


def test_union_of_many(sc):
    assert sc.union([sc.parallelize([n], 1) for n in range(200)]).collect() == list(range(200))


def test_large_shuffle_keeps_every_pair(sc):
    pairs = sc.range(0, 250_000, 1, 2).map(lambda n: (f"k{n % 1000}", n))
    expected = {f"k{key}": sum(range(key, 250_000, 1000)) for key in range(1000)}
    assert pairs.reduceByKey(add, 3).collectAsMap() == expected
    assert pairs.repartition(3).groupByKey().mapValues(sum).collectAsMap() == expected


def test_equal_keys_of_different_types_meet(sc):
    pairs = sc.parallelize([(1, 1), (1.0, 2), (True, 4)], 3)
    assert pairs.reduceByKey(add).collect() == [(1, 7)]


def test_lookup_reads_one_partition(sc):
    pairs = sc.parallelize([(f"k{n}", n) for n in range(40)]).partitionBy(4)
    assert [pairs.lookup(f"k{n}") for n in range(5)] == [[n] for n in range(5)]


def test_local_classes_travel_both_ways(sc):
    @dataclass
    class Point:
        x: int

    Pair = namedtuple("Pair", "left right")
    rdd = sc.parallelize([Point(1), Point(2)]).map(lambda p: Pair(p, Point(-p.x))).repartition(1)
    assert rdd.collect() == [Pair(Point(1), Point(-1)), Pair(Point(2), Point(-2))]


def test_arrays_can_be_changed_in_a_task(sc):
    def doubled(array):
        array *= 2
        return array

    rdd = sc.parallelize(np.ones((4, 200_000)), 2).map(doubled)
    assert [rdd.sum().sum(), rdd.sum().sum()] == [1_600_000, 1_600_000]


def test_partitions_do_not_share_a_closure(sc):
    seen = []
    assert sc.range(0, 8, 1, 8).map(lambda n: seen.append(n) or len(seen)).collect() == [1] * 8


def test_zip_refuses_unequal_partitions(sc):
    with pytest.raises(ValueError, match="2 and 3"):
        sc.range(0, 6, 1, 2).zip(sc.range(0, 6, 1, 3))
    with pytest.raises(PythonException, match="same number of elements"):
        sc.range(0, 6, 1, 2).zip(sc.range(0, 7, 1, 2)).collect()


def test_pipe(sc):
    assert sc.parallelize(["b", "a", 3], 1).pipe("sort").collect() == ["3", "a", "b"]
    assert sc.range(0, 200_000, 1, 1).pipe("head -n 1").collect() == ["0"]
    assert sc.parallelize([1], 1).pipe("echo $HOME; date").collect() == ["$HOME; date"]
    with pytest.raises(PythonException, match="PIPE_FUNCTION_EXITED"):
        sc.range(2).pipe("false", checkCode=True).collect()
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        sc.range(2).map(lambda n: 1 / n).pipe("cat").collect()


def test_barrier_tasks_meet(sc):
    def exchange(rows):
        context = BarrierTaskContext.get()
        context.barrier()
        yield context.allGather(str(sum(rows)))

    met = sc.range(0, 4, 1, 2).barrier().mapPartitions(exchange)
    assert met.collect() == [["1", "5"], ["1", "5"]]
    with pytest.raises(PySparkRuntimeError, match="barrier"):
        met.first()
    with pytest.raises(PySparkRuntimeError, match=r"local\[9\]"):
        sc.range(0, 9, 1, 9).barrier().mapPartitions(exchange)


@pytest.mark.parametrize("distinct", [0, 20, 30_000])
def test_distinct_count_is_close(sc, distinct):
    rdd = sc.range(distinct).map(str)
    assert (rdd + rdd).countApproxDistinct(0.02) == pytest.approx(distinct, rel=0.06)


def test_statistics_of_arrays_are_elementwise():
    counter = StatCounter([np.array([1.0, 8.0])]).mergeStats(StatCounter([np.array([3.0, 2.0])]))
    found = [counter.mean(), counter.stdev(), counter.min(), counter.max()]
    assert np.array(found).tolist() == [[2, 5], [1, 3], [1, 2], [3, 8]]


def test_histogram_skips_missing_values_and_takes_text(sc):
    assert sc.parallelize([0, None, float("nan"), 4]).histogram(2) == ([0, 2, 4], [1, 1])
    assert sc.parallelize("abbz").histogram(("a", "b", "c")) == (("a", "b", "c"), [1, 2])


def test_debug_string_shows_the_lineage_and_what_is_compiled(sc):
    def shout(n):
        print(n)
        return n, n

    text = sc.range(4).map(shout).reduceByKey(add).setName("totals").toDebugString().decode()
    assert text.index("totals") < text.index("ShuffledRDD") < text.index("ParallelCollectionRDD")
    [line] = [line for line in text.splitlines() if "map shout" in line]
    assert "not compiled" in line


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda rdd: rdd.map(3), TypeError, "takes a function"),
        (lambda rdd: rdd.union([1]), TypeError, "takes an RDD"),
        (lambda rdd: rdd.repartition(0), ValueError, "positive"),
        (lambda rdd: rdd.context.parallelize([1], 0), ValueError, "positive"),
        (lambda rdd: rdd.sample(False, -1), ValueError, "fraction"),
        (lambda rdd: rdd.randomSplit([0, 0]), ValueError, "Weights"),
        (lambda rdd: rdd.histogram([2, 1]), ValueError, "edges"),
        (lambda rdd: rdd.persist("disk"), TypeError, "StorageLevel"),
        (lambda rdd: rdd.saveAsSequenceFile, AttributeError, "not support RDD.saveAsSequenceFile"),
        (lambda rdd: rdd.mapPartitions(lambda _: None).count(), PythonException, "gave None"),
        (lambda rdd: rdd.map(lambda _: rdd.count()).count(), PySparkRuntimeError, "driver only"),
        (lambda rdd: rdd.map(rdd.context.range).count(), PySparkRuntimeError, "driver only"),
        (lambda rdd: rdd.map(threading.Lock().acquire).count(), pickle.PicklingError, "lock"),
    ],
)
def test_bad_input_is_named(sc, call, error, words):
    with pytest.raises(error, match=words):
        call(sc.range(4))


def test_shuffle_runs_once_when_read_in_parts(sc):
    rdd, calls = counted(sc, sc.range(100))
    shuffled = rdd.repartition(4)
    assert sorted(shuffled.toLocalIterator()) == list(range(100))
    assert calls.value == 100


def test_debug_string_says_what_keeps_a_function_in_cpython(spark, sc):
    assert b"Row objects" in spark.range(3).rdd.map(len).toDebugString()
    assert b"from mapPartitions" in sc.range(3).mapPartitions(list).map(abs).toDebugString()
