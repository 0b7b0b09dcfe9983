import os
import random

import pytest
from pyspark import SparkConf, SparkContext, SparkFiles, TaskContext
from pyspark.errors import PySparkRuntimeError, PythonException


@pytest.fixture(autouse=True)
def no_context():
    """Each test starts its own context, so the shared one must be out of the way."""
    SparkContext.getOrCreate().stop()
    yield
    SparkContext.getOrCreate().stop()


def test_one_context_at_a_time():
    with SparkContext("local[3]", "first") as first:
        assert (first.defaultParallelism, first.appName) == (3, "first")
        assert SparkContext.getOrCreate() is first
        with pytest.raises(ValueError, match="multiple SparkContexts"):
            SparkContext()
        rdd, folder = first.range(3), SparkFiles.getRootDirectory()
        worker = rdd.map(lambda _: os.getpid()).first()
    assert not os.path.exists(folder)
    with pytest.raises(PySparkRuntimeError, match="stopped"):
        rdd.count()
    assert SparkContext("local").range(1).map(lambda _: os.getpid()).first() != worker


@pytest.mark.parametrize(
    ("master", "error"),
    [("local[0]", ValueError), ("locl", ValueError), ("yarn", NotImplementedError)],
)
def test_bad_master_is_named(master, error):
    with pytest.raises(error, match=master.replace("[", r"\[")):
        SparkContext(master)
    assert SparkContext("local").master == "local"


def test_settings_reach_rdds_and_workers():
    conf = SparkConf().set("spark.default.parallelism", 5).setExecutorEnv("COLOUR", "teal")
    sc = SparkContext("local", conf=conf)
    assert sc.parallelize([1, 1], 2).distinct().getNumPartitions() == 5
    assert sc.range(1).map(lambda _: os.environ["COLOUR"]).collect() == ["teal"]
    assert sc.getConf().get("spark.default.parallelism") == "5"
    with pytest.raises(ValueError, match="log level"):
        sc.setLogLevel("LOUD")


def test_retry_repeats_its_draws_and_counts_once(tmp_path):
    sc = SparkContext("local[2,3]")
    total = sc.accumulator(0)

    def flaky(n):
        total.add(1)
        with open(tmp_path / str(n), "a") as file:
            print(random.random(), file=file)
        if TaskContext.get().attemptNumber() < 2:
            raise OSError("not yet")
        return n

    assert (sc.range(0, 2, 1, 2).map(flaky).collect(), total.value) == ([0, 1], 2)
    first, second = ((tmp_path / name).read_text().split() for name in "01")
    assert (first, second) == ([first[0]] * 3, [second[0]] * 3)
    assert first != second


def test_attempts_run_out(tmp_path):
    def fail(_):
        (tmp_path / str(TaskContext.get().attemptNumber())).touch()
        raise OSError("never")

    with pytest.raises(PythonException, match="never"):
        SparkContext("local[1,2]").range(1).foreach(fail)
    assert sorted(os.listdir(tmp_path)) == ["0", "1"]


def test_one_thread_runs_stages_that_feed_each_other():
    numbers = SparkContext("local").range(0, 4, 1, 2)
    doubled = numbers.map(lambda n: 2 * n)
    rdd = (doubled.zip(doubled.map(str)) + doubled.keyBy(abs)).coalesce(1).keys()
    assert rdd.collect() == [0, 2, 4, 6] * 2


def test_step_that_succeeded_before_a_retry_counts_once():
    def flaky(n):
        if TaskContext.get().attemptNumber() == 0:
            raise OSError("not yet")
        return n

    sc = SparkContext("local[2,2]")
    total = sc.accumulator(0)
    counted = sc.range(0, 4, 1, 2).map(lambda n: total.add(1) or n)
    assert (counted.coalesce(1).glom().map(flaky).collect(), total.value) == ([[0, 1, 2, 3]], 4)
