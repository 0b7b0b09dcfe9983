"""Measures firesteel on Ray nodes of one core each, which it starts on loopback.

From the project's root:

    python -m benchmarks.cluster simulation      local[2] against one node and two
    python -m benchmarks.cluster tpch FOLDER     the same; FOLDER is from `tpch.py prepare`
    python -m benchmarks.cluster costs           what a stage, a task and a block cost
    python -m benchmarks.cluster kills           nodes die in shuffles and simulations
    python -m benchmarks.cluster cases [FILE...] the parity cases on two nodes
    python -m benchmarks.cluster run COMMAND...  any command, with RAY_ADDRESS naming two nodes
"""

import argparse
import contextlib
import os
import random
import statistics
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import firesteel
from firesteel import sim
from firesteel.sql import SparkSession
from firesteel.sql import functions as F

from benchmarks.peers.inputs import TPCH_QUERIES, TPCH_TABLES, tpch_results
from tests.integration.ray_cluster.loopback import SANDBOX, Nodes, run_in_sandbox
from tests.parity import runner

PLACES = {"local[2]": ("local[2]", 0), "one node": ("ray", 1), "two nodes": ("ray", 2)}
PORTFOLIO = dict(initial=100_000, deposit=10_000, years=30, mean=0.11, stddev=0.18, seed=1)


@contextlib.contextmanager
def session(place, store_bytes=2 << 30):
    master, workers = PLACES[place]
    with Nodes(workers, store_bytes) if workers else contextlib.nullcontext():
        builder = SparkSession.builder.master(master).config("spark.sql.session.timeZone", "UTC")
        with builder.config("spark.ui.showConsoleProgress", "false").getOrCreate() as spark:
            yield spark


def timed(action):
    began = time.perf_counter()
    return action(), time.perf_counter() - began


def compare(measure):
    """`measure` gives an answer and its seconds. The answers must be equal."""
    answers, seconds = {}, {}
    for place in PLACES:
        with session(place) as spark:
            answers[place], seconds[place] = measure(spark)
        print(f"{place:10}{seconds[place]:8.2f} s", flush=True)
    agree = all(answer == answers["local[2]"] for answer in answers.values())
    local, one, two = seconds.values()
    print(f"Two nodes are {one / two:.2f} times as fast as one,", end=" ")
    print(f"and take {two / local:.2f} times as long as local[2].")
    print("The answers are the same." if agree else "THE ANSWERS DIFFER.")
    return 0 if agree else 1


def simulation(args):
    def measure(spark):
        def summary(trials):
            values = sim.portfolio(spark, trials, **PORTFOLIO)
            return values.agg(F.count_if(F.col("value") > 1e6), F.max("value")).first()

        summary(1000)
        return timed(lambda: summary(args.trials))

    return compare(measure)


def queries(args):
    def measure(spark):
        for table in TPCH_TABLES:
            spark.read.parquet(str(args.folder / f"{table}.parquet")).createTempView(table)

        def query(number):
            return list(tpch_results(args.folder, number, lambda sql: spark.sql(sql).collect()))

        results = [[timed(partial(query, n)) for _ in range(args.runs)] for n in TPCH_QUERIES]
        answers = [[rows for rows, _ in runs] for runs in results]
        return answers, sum(min(seconds for _, seconds in runs) for runs in results)

    return compare(measure)


def cases(args):
    firesteel.as_pyspark()
    os.environ["TZ"] = "UTC"
    time.tzset()
    passed = failed = 0
    with session("two nodes") as spark:
        spark.conf.set("spark.sql.shuffle.partitions", "4")
        for file in args.files or runner.CASE_FILES:
            for name, case in runner.cases_in(file).items():
                if runner.lines_printed(case, spark) == runner.recorded(file)[name]:
                    passed += 1
                else:
                    failed += 1
                    print(f"FAIL {file.stem}:{name}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


def costs(_):
    """Each cost is the difference between two jobs, in wall time and in the driver's CPU time."""

    def cost(action, runs=5):
        samples = []
        for _ in range(runs):
            began = time.process_time()
            samples.append((timed(action)[1], time.process_time() - began))
        return [statistics.median(column) for column in zip(*samples, strict=True)]

    def report(name, more, less, count):
        wall, driver = ((a - b) / count * 1000 for a, b in zip(more, less, strict=True))
        print(f"{name:44}{wall:10.3f}{driver:12.3f}", flush=True)

    with session("two nodes") as spark:

        def tasks(count):
            return cost(lambda: spark.range(0, count, 1, count).select(F.rand(1)).collect())

        def shuffle(maps, reducers, rows):
            noise = spark.range(0, rows, 1, maps).select(F.xxhash64("id").alias("x"))
            return cost(lambda: noise.repartition(reducers).agg(F.max("x")).collect(), runs=3)

        print(f"{'milliseconds for':44}{'wall':>10}{'driver CPU':>12}")
        report("a job of one task", tasks(1), [0, 0], 1)
        report("one more task", tasks(1002), tasks(2), 1000)
        report(
            "one more map task with a small block", shuffle(402, 2, 9999), shuffle(2, 2, 9999), 400
        )
        full, few_maps = shuffle(200, 200, 400_000), shuffle(2, 200, 400_000)
        few_reducers, few = shuffle(200, 2, 400_000), shuffle(2, 2, 400_000)
        apart = [a + b - c for a, b, c in zip(few_maps, few_reducers, few, strict=True)]
        report("one more pair of map and reducer", full, apart, 198 * 198)
        report("one more block of 16 MB", shuffle(2, 2, 34_000_000), shuffle(2, 2, 2_000_000), 16)
        cluster, sizes = spark.sparkContext._cluster, []
        run_stage = cluster.run
        cluster.run = lambda stage: sizes.append(len(stage.payload)) or run_stage(stage)
        shuffle(200, 200, 400_000)
        print(f"The reducers' stage has {max(sizes) / 200**2:.1f} bytes a pair.")
    return 0


def kills(args):
    """Each round, a node dies at a random moment of a job, and a new one takes its place."""
    draw, wrong = random.Random(args.seed), 0

    def shuffle(spark):
        noise = spark.range(0, 6_000_000, 1, 12).select("id", F.rand(1).alias("x"))
        keyed = noise.repartition(12, F.col("id") % 1000).withColumn("key", F.col("id") % 500_000)
        highest = keyed.groupBy("key").agg(F.max("x").alias("x"))
        return highest.join(noise, "x").agg(F.count("*"), F.bit_xor("id")).first()

    def trials(spark):
        values = sim.portfolio(spark, 40_000_000, **PORTFOLIO, partitions=16)
        return values.agg(F.sum("value"), F.max("value")).first()

    with session("local[2]") as spark:
        expected = {job: job(spark) for job in (shuffle, trials)}
    with Nodes(2, 1 << 30) as nodes, SparkSession.builder.master("ray").getOrCreate() as spark:
        for job, answer in expected.items():
            _, usual = timed(partial(job, spark))
            for _ in range(args.kills):
                moment = draw.uniform(0.1, 0.7) * usual
                killer = threading.Timer(moment, nodes.kill, [draw.choice(nodes.workers)])
                killer.start()
                found, seconds = timed(partial(job, spark))
                killer.join()
                wrong += found != answer
                verdict = "the local answer" if found == answer else "ANOTHER ANSWER"
                print(f"{job.__name__}: killed at {moment:.1f} of {seconds:.1f} s, {verdict}")
                nodes.add()
    return 1 if wrong else 0


def run(args):
    with Nodes(2, 2 << 30):
        return subprocess.run(args.command).returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    steps = parser.add_subparsers(required=True)

    def step(name, function):
        added = steps.add_parser(name)
        added.set_defaults(function=function)
        return added

    def path(name):
        return Path(name).resolve()

    step("simulation", simulation).add_argument("--trials", type=int, default=900_000_000)
    tpch_step = step("tpch", queries)
    tpch_step.add_argument("folder", type=path)
    tpch_step.add_argument("--runs", type=int, default=2, help="of each query; the best counts")
    step("costs", costs)
    kills_step = step("kills", kills)
    kills_step.add_argument("--kills", type=int, default=3, help="for each of the two jobs")
    kills_step.add_argument("--seed", type=int, default=1)
    step("cases", cases).add_argument("files", type=path, nargs="*")
    step("run", run).add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if SANDBOX not in os.environ:
        return run_in_sandbox([sys.executable, *sys.orig_argv[1:]]).returncode
    return args.function(args)


if __name__ == "__main__":
    sys.exit(main())
