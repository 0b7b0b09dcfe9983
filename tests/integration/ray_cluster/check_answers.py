"""The cluster gives the local answers, and shares the work."""

import os
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from operator import add

import pytest
from firesteel import BarrierTaskContext, sim
from firesteel.errors import PySparkException, PythonException
from firesteel.sql import functions as F

from tests.parity.runner import CASE_FILES, cases_in, lines_printed, recorded

from .support import objects_in_store, wait_for

CASES = [(file, name) for file in CASE_FILES for name in cases_in(file)]
SAMPLE = random.Random(1).sample(CASES, 24)


def test_a_sample_of_cases_prints_what_spark_printed(spark):
    for file, name in SAMPLE:
        assert lines_printed(cases_in(file)[name], spark) == recorded(file)[name], name


def test_both_nodes_work_and_the_head_does_not(sc, nodes):
    assert (sc.master, sc.defaultParallelism) == ("ray", 2)
    names = sc.range(8, numSlices=8).map(lambda _: os.environ.get("NODE")).collect()
    assert set(names) == set(nodes.workers)


@pytest.mark.parametrize("seed", range(3))
def test_shuffles_of_any_shape_agree_with_python(sc, seed):
    draw = random.Random(seed)
    pairs = [(draw.randrange(50), draw.randrange(100)) for _ in range(draw.choice([0, 7, 3000]))]
    totals = Counter()
    for key, value in pairs:
        totals[key] += value
    rdd = sc.parallelize(pairs, draw.randint(1, 9))
    summed = rdd.reduceByKey(add, draw.randint(1, 9))
    assert summed.sortByKey().collect() == sorted(totals.items())
    assert sorted(rdd.join(summed).collect()) == sorted((k, (v, totals[k])) for k, v in pairs)


def test_outputs_of_several_blocks(spark):
    rows = spark.range(0, 3_000_000, 1, 1).select("id", F.xxhash64("id").alias("noise"))
    totals = F.sum("id"), F.bit_xor("noise")
    assert rows.repartition(5, "id").agg(*totals).first() == rows.agg(*totals).first()


def test_tasks_go_to_their_cached_partitions(sc):
    cached = sc.range(2, numSlices=2).map(lambda _: os.environ["NODE"]).cache()
    homes = cached.collect()
    assert len(set(homes)) == 2
    for partition in (1, 0):
        assert sc.runJob(cached, lambda _: [os.environ["NODE"]], [partition]) == [homes[partition]]


def test_objects_grow_with_maps_alone_and_go_with_their_rdd(sc):
    before = objects_in_store()
    shuffled = sc.range(4000, numSlices=20).map(lambda n: (n, n)).partitionBy(20)
    assert shuffled.count() == 4000
    assert 0 < objects_in_store() <= before + 2 * (20 + 20)
    del shuffled
    wait_for(lambda: objects_in_store() <= before)


def test_kernels_and_compiled_models(spark):
    terms = dict(initial=100, deposit=0, years=1, mean=0.5, stddev=0, seed=1)
    assert sim.portfolio(spark, 1000, **terms).agg(F.sum("value")).first()[0] == 150_000
    spread, whole = (
        sim.trials(spark, lambda rng: rng.random(), 500, seed=3, partitions=n) for n in (7, 1)
    )
    assert spread.collect() == whole.collect()


def test_accumulators_prints_and_errors_come_back(sc, capsys):
    total = sc.accumulator(0)
    sc.range(10, numSlices=4).foreach(lambda n: (total.add(n), print(f"saw {n}")))
    assert total.value == 45
    assert "saw 7" in capsys.readouterr().err
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        sc.range(4, numSlices=4).map(lambda n: 1 // (n - 2)).collect()


def test_a_failure_stops_the_other_tasks(sc):
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        sc.range(2, numSlices=2).map(lambda n: time.sleep(600) if n else 1 // n).collect()
    assert sc.range(4).sum() == 6


def test_barrier_tasks_meet_across_nodes(sc, nodes):
    def meet(_):
        context = BarrierTaskContext.get()
        context.barrier()
        addresses = [info.address for info in context.getTaskInfos()]
        yield sorted(context.allGather(os.environ["NODE"])), addresses

    met = sc.range(2, numSlices=2).barrier().mapPartitions(meet).collect()
    assert met == [(sorted(nodes.workers), ["127.0.0.1"] * 2)] * 2
    with pytest.raises(PySparkException, match="add nodes"):
        sc.range(3, numSlices=3).barrier().mapPartitions(meet)


def test_threads_share_the_cluster(sc):
    def total(count):
        return sc.range(count, numSlices=3).keyBy(lambda n: n % 5).reduceByKey(add).values().sum()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, range(10, 18))) == [sum(range(n)) for n in range(10, 18)]
