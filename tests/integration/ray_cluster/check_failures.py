"""Nodes are killed, and others join. The answers stay."""

import os
import random
import signal
import threading
from operator import add

import pytest
from firesteel import BarrierTaskContext, sim
from firesteel.errors import SparkException
from firesteel.sql import functions as F

from .support import Trap, objects_in_store, wait_for


def test_killing_a_node_in_a_shuffle(spark, sc, nodes, tmp_path):
    trap, count = Trap(tmp_path), sc.accumulator(0)

    def draw(n):
        count.add(1)
        return n % 40, random.getrandbits(40)

    def wait_once(pair):
        if pair[0] == 5:
            trap.step()
        return pair[0] % 3, pair[1]

    draws = sc.range(2000, numSlices=6).map(draw).cache()
    expected = draws.map(lambda pair: (pair[0] % 3, pair[1])).reduceByKeyLocally(add)
    noise = spark.range(0, 1000, 1, 4).select(F.rand().alias("x")).repartition(3).cache()
    noise_before = noise.collect()
    with trap.then(nodes.kill):
        totals = draws.reduceByKey(add, 6).map(wait_once).reduceByKey(add, 2).collectAsMap()
    assert totals == expected
    assert noise.collect() == noise_before
    assert count.value == 2000
    wait_for(lambda: sc.defaultParallelism == 1)


def test_killing_a_node_in_a_simulation(spark, nodes, tmp_path):
    trap = Trap(tmp_path)

    def wait_once(trial):
        if trial == 2500:
            trap.step()
        return True

    terms = dict(initial=100, deposit=1, years=10, mean=0.05, stddev=0.2, seed=7, partitions=8)
    trials = sim.portfolio(spark, 4000, **terms)
    with trap.then(nodes.kill):
        found = trials.filter(F.udf(wait_once, "boolean")("trial")).orderBy("value").collect()
    assert found == trials.orderBy("value").collect()


def end_executors(sc, folder):
    """Ends both executors, once. Their nodes get new ones."""

    def end(_):
        context = BarrierTaskContext.get()
        if not any(context.allGather("again" if (folder / "ended").exists() else "")):
            (folder / "ended").touch()
            os.kill(os.getppid(), signal.SIGKILL)
            os._exit(1)
        return [context.partitionId()]

    assert sc.range(2, numSlices=2).barrier().mapPartitions(end).collect() == [0, 1]


def test_long_lineage_is_followed_and_a_changed_input_is_noticed(spark, sc, tmp_path):
    chain = spark.range(0, 100, 1, 2)
    for _ in range(15):
        chain = chain.select((F.col("id") + 1).alias("id")).repartition(2).localCheckpoint()
    length = tmp_path / "length"
    length.write_text("3")
    changing = spark.range(0, 2, 1, 2).select(
        F.explode(F.udf(lambda _: [0] * int(length.read_text()), "array<int>")("id"))
    )
    assert changing.cache().count() == 6
    length.write_text("4")
    end_executors(sc, tmp_path)
    assert sorted(row.id for row in chain.collect()) == list(range(15, 115))
    with pytest.raises(SparkException, match="RECOMPUTATION_DIFFERS"):
        changing.collect()


def test_ctrl_c_ends_tasks_and_frees_their_blocks(sc, tmp_path):
    trap, before = Trap(tmp_path), objects_in_store()
    shuffled = sc.range(100, numSlices=4).map(lambda n: (n, n)).partitionBy(4)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    main = threading.main_thread().ident
    with trap.then(lambda _: signal.pthread_kill(main, signal.SIGINT)):
        with pytest.raises(KeyboardInterrupt):
            shuffled.foreach(lambda _: trap.step())
    del shuffled
    wait_for(lambda: objects_in_store() <= before)
    assert len(set(sc.range(2, numSlices=2).map(lambda _: os.environ["NODE"]).collect())) == 2


def test_a_write_that_loses_its_executor_has_each_row_once(spark, tmp_path):
    trap = Trap(tmp_path)

    def end_once(n):
        if n == 150_000 and trap.is_first():
            os.kill(os.getppid(), signal.SIGKILL)
            os._exit(1)
        return n

    rows = spark.range(0, 160_000, 1, 2).select(F.udf(end_once, "long")("id").alias("n"))
    rows.write.option("maxRecordsPerFile", 20_000).csv(str(tmp_path / "out"))
    written = spark.read.csv(str(tmp_path / "out"), "n long")
    assert trap.victim()
    assert written.agg(F.count("n"), F.count_distinct("n")).first() == (160_000, 160_000)
