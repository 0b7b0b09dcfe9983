import gc
import os
import sys
import time
from random import random

import numpy as np
import pytest
from pyspark import AccumulatorParam, InheritableThread, TaskContext
from pyspark.errors import PySparkRuntimeError, PythonException
from pyspark.sql.functions import count_distinct, udf


def test_exception_has_the_users_traceback(sc):
    def invert(n):
        return 1 / n

    with pytest.raises(PythonException) as caught:
        sc.range(3).map(invert).collect()
    assert f'File "{__file__}"' in str(caught.value)
    assert "return 1 / n" in str(caught.value)
    assert "ZeroDivisionError" in str(caught.value)
    assert sc.range(1, 3).map(invert).collect() == [1, 0.5]


@pytest.mark.parametrize("end", [sys.exit, os._exit])
def test_session_survives_a_worker_that_exits(sc, end):
    with pytest.raises(Exception, match="SystemExit|worker"):
        sc.range(3, 5).map(end).collect()
    assert sc.range(4).map(abs).sum() == 6


@pytest.mark.parametrize("method", ["map", "filter", "flatMap", "foreach", "mapPartitions"])
def test_stop_iteration_does_not_lose_rows_silently(sc, method):
    with pytest.raises(PythonException, match="StopIteration"):
        getattr(sc.range(4), method)(lambda _: next(iter([]))).collect()


def test_prints_reach_the_drivers_stderr(sc, capsys):
    sc.range(2).foreach(lambda n: print("row", n))
    printed = capsys.readouterr()
    assert (printed.out, sorted(printed.err.splitlines())) == ("", ["row 0", "row 1"])


def test_task_cannot_read_the_channel_as_its_input(sc):
    assert sc.range(1).map(lambda _: sys.stdin.read()).collect() == [""]


def test_pyspark_is_firesteel_in_workers(sc):
    assert (
        sc.range(1).map(lambda _: __import__("pyspark").RDD.__module__).first() == "firesteel.rdd"
    )


@pytest.mark.parametrize("draw", [random, np.random.rand])
def test_each_partition_and_action_draws_anew(sc, draw):
    rdd = sc.range(0, 6, 1, 6).map(lambda _: draw())
    assert len({*rdd.collect(), *rdd.collect()}) == 12


def test_many_functions_in_turn(sc):
    rdds = [sc.range(2).map(lambda n, k=k: n + k) for k in range(40)]
    for _ in range(2):
        assert [rdd.collect() for rdd in rdds] == [[k, k + 1] for k in range(40)]


def test_task_context(sc):
    def describe(_):
        task = TaskContext.get()
        return task.partitionId(), task.attemptNumber(), task.getLocalProperty("owner")

    sc.setLocalProperty("owner", "ada")
    assert sc.range(0, 2, 1, 2).map(describe).collect() == [(0, 0, "ada"), (1, 0, "ada")]
    sc.setLocalProperty("owner", None)
    assert sc.range(1).map(describe).first()[2] is None
    assert TaskContext.get() is None


def test_broadcast_is_a_snapshot(sc):
    table = {"a": 1}
    shared = sc.broadcast(table)
    table["a"] = 2
    assert sc.range(2).map(lambda _: shared.value["a"]).collect() == [1, 1]
    shared.destroy()
    with pytest.raises(PySparkRuntimeError, match="destroyed"):
        sc.range(2).map(lambda _: shared.value).collect()


def test_broadcast_outlives_its_variable_while_a_plan_uses_it(spark, sc):
    shared = sc.broadcast(10)
    rdd = sc.range(3).map(lambda k: k + shared.value)
    assert rdd.collect() == [10, 11, 12]
    shared = sc.broadcast(20)
    df = spark.range(2).select(udf(lambda k: k + shared.value, "long")("id"))
    inside = sc.parallelize([sc.broadcast(30)])
    shared = None
    gc.collect()
    for n in range(20):  # so that the workers forget what they had loaded
        other = sc.broadcast(n)
        assert sc.range(4, numSlices=4).map(lambda _, held=other: held.value).sum() == 4 * n
    assert rdd.collect() == [10, 11, 12]
    assert [row[0] for row in df.collect()] == [20, 21]
    assert inside.map(lambda held: held.value).collect() == [30]


def test_broadcast_is_loaded_once_a_worker(sc):
    class Stamped:
        def __reduce__(self):
            return os.urandom, (8,)

    shared = sc.broadcast(Stamped())
    loads = sc.range(0, 12, 1, 12).map(lambda _: (os.getpid(), shared.value)).distinct().collect()
    assert len(loads) == len(dict(loads))


def test_broadcast_arrays_are_mapped(sc):
    shared = sc.broadcast([np.arange(100_001), np.ones((300, 300), order="F")])
    found = sc.range(1).flatMap(lambda _: [(a.sum(), a.flags.owndata) for a in shared.value])
    assert found.collect() == [(5_000_050_000, False), (90_000, False)]


def test_accumulator_of_a_custom_type(sc):
    class Union(AccumulatorParam):
        def zero(self, value):
            return set()

        def addInPlace(self, total, more):
            total |= more
            return total

    seen = sc.accumulator({-1}, Union())
    sc.range(0, 6, 1, 6).foreach(lambda n: seen.add({n % 3}))
    assert seen.value == {-1, 0, 1, 2}
    with pytest.raises(PythonException, match="only add"):
        sc.range(1).map(lambda _: seen.value).collect()
    with pytest.raises(TypeError, match="AccumulatorParam"):
        sc.accumulator([])


@pytest.mark.parametrize("cancel", ["cancelJobGroup", "cancelJobsWithTag"])
def test_cancelling_stops_busy_workers(sc, tmp_path, cancel):
    errors, started = [], tmp_path / "started"

    def job():
        sc.setJobGroup("slow", "sleeps")
        sc.addJobTag("slow")
        try:
            sc.range(2).foreach(lambda _: (started.touch(), time.sleep(600)))
        except Exception as error:
            errors.append(error)

    thread = InheritableThread(target=job, daemon=True)
    thread.start()
    while thread.is_alive() and not started.exists():
        time.sleep(0.01)
    getattr(sc, cancel)("slow")
    thread.join(60)
    assert "cancel" in str(errors[0]).lower()
    assert sc.range(4).map(abs).sum() == 6


def test_thread_inherits_tags(sc):
    found = []
    sc.addJobTag("nightly")
    thread = InheritableThread(target=lambda: found.append(sc.getJobTags()))
    thread.start()
    sc.clearJobTags()
    thread.join()
    assert (found, sc.getJobTags()) == ([{"nightly"}], set())


def test_each_batch_of_a_udf_draws_anew(spark):
    draw = udf(lambda _: repr([random()]))
    row = spark.range(0, 40_000, 1, 2).select(count_distinct(draw("id"))).first()
    assert row[0] == 40_000
