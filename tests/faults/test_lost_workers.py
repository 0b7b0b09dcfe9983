"""A worker that dies is replaced, and its task is tried again."""

import os
import signal

import pytest
from pyspark.errors import SparkException
from pyspark.sql.functions import udf

from . import programs


def dying(marks, times):
    """The identity, but for killing its process the first `times` that it meets 7."""

    def function(n):
        if n == 7 and (deaths := len(os.listdir(marks))) < times:
            (marks / str(deaths)).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return n

    return function


def through_an_rdd(spark, function):
    return spark.sparkContext.range(0, 20, 1, 4).map(function).collect()


def before_a_shuffle(spark, function):
    pairs = spark.sparkContext.range(0, 20, 1, 4).map(lambda n: (function(n), 1))
    return [key for key, ones in pairs.groupByKey().collect() for _ in ones]


def after_a_shuffle(spark, function):
    return spark.sparkContext.range(0, 20, 1, 4).repartition(3).map(function).collect()


def into_a_cache(spark, function):
    return spark.sparkContext.range(0, 20, 1, 4).map(function).cache().collect()


def through_a_udf(spark, function):
    return [row[0] for row in spark.range(20).select(udf(function, "long")("id")).collect()]


def through_pandas(spark, function):
    df = spark.range(20).mapInPandas(lambda frames: (f.map(function) for f in frames), "id long")
    return [row.id for row in df.collect()]


JOBS = [through_an_rdd, before_a_shuffle, after_a_shuffle, into_a_cache, through_a_udf]


@pytest.mark.parametrize("job", [*JOBS, through_pandas])
def test_a_worker_that_dies_once(spark, tmp_path, job):
    assert sorted(job(spark, dying(tmp_path, 1))) == list(range(20))
    assert os.listdir(tmp_path) == ["0"]


@pytest.mark.parametrize("job", JOBS)
def test_an_accumulator_counts_a_lost_task_once(spark, sc, tmp_path, job):
    total, die = sc.accumulator(0), dying(tmp_path, 2)
    job(spark, lambda n: total.add(1) or die(n))
    assert (total.value, len(os.listdir(tmp_path))) == (20, 2)


@pytest.mark.parametrize("job", JOBS)
def test_a_task_that_always_kills_its_worker(spark, tmp_path, job):
    with pytest.raises(SparkException, match="PYTHON_WORKER_LOST"):
        job(spark, dying(tmp_path, 100))
    assert len(os.listdir(tmp_path)) == 3
    assert sorted(job(spark, lambda n: n)) == list(range(20))


def test_a_write_whose_worker_dies_late_has_each_row_once(spark, tmp_path):
    (marks := tmp_path / "marks").mkdir()
    die = dying(marks, 1)
    count_down = udf(lambda n: die(49_999 - n), "long")
    spark.range(0, 50_000, 1, 1).select(count_down("id").alias("n")).write.csv(tmp_path / "out")
    numbers = spark.read.csv(tmp_path / "out", "n long")
    assert (numbers.count(), numbers.distinct().count(), os.listdir(marks)) == (
        50_000,
        50_000,
        ["0"],
    )


def test_idle_workers_that_were_killed_are_replaced(sc):
    for worker in set(sc.range(0, 8, 1, 8).map(lambda _: os.getpid()).collect()):
        os.kill(worker, signal.SIGKILL)
    assert sc.range(0, 8, 1, 8).map(lambda n: os.getpid() and n).sum() == 28


def test_a_busy_worker_ends_with_its_killed_driver():
    program = "sc.range(1).foreach(lambda _: (print(os.getpid(), flush=True), time.sleep(900)))"
    with programs.start(f"sys.stderr = sys.stdout; {program}") as driver:
        worker = int(driver.stdout.readline())
        driver.kill()
    programs.wait_until(lambda: not programs.is_running(worker))
