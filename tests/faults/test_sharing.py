"""Threads and forked children share a session, and a long session leaves nothing behind."""

import json
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

from pyspark.errors import PySparkException
from pyspark.sql import functions as F

from . import programs


def test_threads_get_their_own_answers_and_errors(spark, sc):
    shared, calls = spark.range(1000).cache(), sc.accumulator(0)

    def work(n):
        if n % 4 == 0:
            spark.range(n).createOrReplaceTempView(f"of_thread_{n}")
            count = spark.sql(f"SELECT count(*) FROM of_thread_{n}").first()[0]
            spark.catalog.dropTempView(f"of_thread_{n}")
            return count
        if n % 4 == 1:
            return shared.join(spark.range(n), "id").groupBy("id").count().count()
        if n % 4 == 2:
            pairs = sc.range(n).map(lambda k: calls.add(1) or (k % 3, 1))
            return pairs.reduceByKey(lambda a, b: a + b).values().sum()
        try:
            shared.select(F.raise_error(F.lit(f"<{n}>"))).collect()
        except PySparkException as error:
            return n if f"<{n}>" in str(error) else error

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(80))) == list(range(80))
    assert calls.value == sum(range(2, 80, 4))
    shared.unpersist()


_FORKS = """
import threading
cached, table = spark.range(1000).repartition(3).cache(), sc.broadcast({"k": 2})
def answers():
    doubled = sc.range(4).map(lambda n: os.getpid() and n * table.value["k"])
    return cached.count(), cached.groupBy(F.col("id") % 7).count().count(), doubled.sum()
print(answers())
done = threading.Event()
def keep_busy():
    while not done.is_set():
        spark.range(10_000).groupBy(F.col("id") % 7).count().collect()
busy = threading.Thread(target=keep_busy)
busy.start()
for ending in (sys.exit, lambda _: (spark.stop(), sys.exit()), os._exit):
    if (child := os.fork()) == 0:
        print(answers())
        ending(0)
    assert os.waitpid(child, 0)[1] == 0
done.set()
busy.join()
print(answers(), sc.range(0, 8, 1, 8).map(lambda _: table.value["k"]).sum())
"""


def test_forked_children_use_the_session_and_exit():
    assert programs.run(_FORKS) == ["(1000, 7, 12)"] * 4 + ["(1000, 7, 12) 16"]


_SMALL_JOBS = """
import gc, glob, json
def job(n):
    df = spark.range(100 + n % 7)
    if n % 5 == 0:
        df.join(df.withColumn("x", F.lit(n)), "id").groupBy("x").count().collect()
    elif n % 5 == 1:
        shared = sc.broadcast([n] * 1000)
        sc.range(9).map(lambda k: (k % 2, shared.value[k])).reduceByKey(max).collect()
    elif n % 5 == 2:
        df.select(F.udf(lambda k: k + n, "long")("id")).collect()
    elif n % 5 == 3:
        df.cache().write.parquet(sys.argv[1] + "/out", "overwrite")
        df.unpersist()
        spark.read.parquet(sys.argv[1] + "/out").sort("id").collect()
    else:
        try:
            df.selectExpr("1 / (id - 50)").collect()
        except Exception as error:
            assert "DIVIDE_BY_ZERO" in str(error)
def family():
    stats = {}
    for path in glob.glob("/proc/[0-9]*/stat"):
        try:
            stats[path.split("/")[2]] = open(path).read().rpartition(")")[2].split()
        except OSError:
            pass
    own = str(os.getpid())
    return [fields for pid, fields in stats.items() if own in (pid, fields[1])]
def usage():
    gc.collect()
    return {
        "processes": len(family()),
        "threads": len(os.listdir("/proc/self/task")),
        "descriptors": len(os.listdir("/proc/self/fd")),
        "files": sum(len(files) + 1 for _, _, files in os.walk(sys.argv[1])),
        "megabytes": max(int(fields[21]) for fields in family()) * resource.getpagesize() >> 20,
    }
for jobs in (range(300), range(300, 2300)):
    for n in jobs:
        job(n)
    print(json.dumps(usage()))
"""


def test_two_thousand_small_jobs_leak_nothing(tmp_path):
    printed = programs.run(_SMALL_JOBS, tmp_path, settings={"spark.local.dir": tmp_path})
    before, after = map(json.loads, printed)
    slack = {"processes": 2, "threads": 4, "descriptors": 8, "files": 8, "megabytes": 50}
    assert all(after[kind] <= before[kind] + slack[kind] for kind in slack), (before, after)


_HOLDS_FILES = """
shared = sc.broadcast(list(range(100_000)))
print("ready")
sys.stdin.read()
print(sc.range(1).map(lambda _: len(shared.value)).first())
"""


def test_temporary_files_are_private_and_go_at_exit_or_after_a_crash(tmp_path):
    options = {"settings": {"spark.local.dir": tmp_path}, "stdin": subprocess.PIPE}
    (bystander := tmp_path / "firesteel-notes").mkdir()
    with programs.start(_HOLDS_FILES, **options) as living:
        living.stdout.readline()
        [kept] = set(tmp_path.iterdir()) - {bystander}
        assert stat.S_IMODE(kept.stat().st_mode) == 0o700
        with programs.start(_HOLDS_FILES, **options) as crashing:
            crashing.stdout.readline()
            crashing.kill()
        assert len(list(tmp_path.iterdir())) == 3
        programs.run("", **options)
        assert set(tmp_path.iterdir()) == {kept, bystander}
        assert living.communicate()[0] == "100000\n"
    assert list(tmp_path.iterdir()) == [bystander]
