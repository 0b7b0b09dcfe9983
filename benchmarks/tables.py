"""Times shared tables: opening beside Parquet, look-ups, upserts, and writes beside Ignite.

From the project's root: python -m benchmarks.tables [open] [keys] [ignite]

It needs 2 GB in /dev/shm. `ignite` also needs Java, Maven and pyignite.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time

import pyarrow.compute as pc
from firesteel import tables
from firesteel.sql import SparkSession

ROWS = 10_000_000
RUNS = 5

# Each run is a new process. Its clock starts once the libraries are imported.
READER = """
import time, pyarrow as pa, pyarrow.compute as pc, pyarrow.dataset, pyarrow.parquet as pq
from firesteel import tables
start = time.perf_counter()
table = {expression}
opened = time.perf_counter()
assert len(table) == {rows}
totals = [pc.max(column) for column in table.columns]
print(opened - start, time.perf_counter() - start, table.nbytes)
"""


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def report(what, times, unit="ms"):
    scale = {"ms": 1e3, "µs": 1e6}[unit]
    middle, low, high = (f(times) * scale for f in (statistics.median, min, max))
    print(f"{what}: {middle:,.1f} {unit} ({low:,.1f} to {high:,.1f})", flush=True)
    return middle


def readings(spark, start, end, measures):
    columns = [f"round(rand({seed}) * 1000, 3) AS m{seed}" for seed in range(measures)]
    return spark.range(start, end).selectExpr("id", "concat('site ', id % 1000) AS site", *columns)


def save(frame, name, mode="overwrite", format="shared", **options):
    frame.write.format(format).mode(mode).save(table=name, primaryKeyFields="id", **options)


def time_opening(spark, folder):
    save(readings(spark, 0, ROWS, measures=10), "wide")
    parquet = os.path.join(folder, "wide.parquet")
    spark.table("shared.wide").write.parquet(parquet)
    medians = []
    for what, expression in (
        ("shared table", 'pa.table(tables.open("wide"))'),
        ("Parquet in /dev/shm, by pyarrow", f"pq.read_table({parquet!r})"),
    ):
        command = [sys.executable, "-c", READER.format(expression=expression, rows=ROWS)]
        runs = [list(map(float, subprocess.check_output(command).split())) for _ in range(RUNS)]
        opened, scanned, sizes = zip(*runs, strict=True)
        medians.append(report(f"Open {sizes[0] / 1e9:.2f} GB as Arrow, {what}", opened))
        report("  and read every value", scanned)
    print(f"Opening is {medians[1] / medians[0]:,.0f} times as fast")
    tables.drop("wide")


def time_keys(spark, folder):
    draw, rows = random.Random(1), readings(spark, 0, ROWS, measures=2).checkpoint()
    report(f"Write {ROWS:,} rows", [seconds(lambda: save(rows, "keyed")) for _ in range(3)])

    def time_gets(what):
        times = []
        for key in draw.sample(range(ROWS), 20_000):
            start = time.perf_counter()
            row = tables.get("keyed", key)
            times.append(time.perf_counter() - start)
            assert row.id == key
        middle, slow = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        print(f"{what}: {middle * 1e6:.1f} µs, and {slow * 1e6:.1f} at the 99th percentile")

    time_gets("tables.get")
    batches = [readings(spark, at, at + 100, 2) for at in draw.sample(range(ROWS - 100), 200)]
    upserts = [
        seconds(lambda batch=batch: save(batch, "keyed", "append", streamerAllowOverwrite=True))
        for batch in batches
    ]
    report("Upsert 100 rows", upserts)
    time_gets("tables.get after those upserts")
    for statement in ("SELECT * FROM shared.keyed", "UPDATE shared.keyed SET m0 = m0 + 1"):
        queries = [f"{statement} WHERE id = {draw.randrange(ROWS)}" for _ in range(50)]
        report(
            f"{statement} by key", [seconds(lambda q=q: spark.sql(q).collect()) for q in queries]
        )
    tables.drop("keyed")


def time_beside_ignite(spark, folder, count=200_000):
    from tests.integration.ignite_node import ignite_node

    rows = readings(spark, 0, count, measures=2).checkpoint()

    def time_format(format, **options):
        def write():
            save(rows, "beside", format=format, **options)

        def scan():
            table = spark.read.format(format).load(table="beside", **options).toArrow()
            assert [pc.max(column).as_py() for column in table.columns][0] == count - 1

        for what, action in (("Write", write), ("Scan", scan)):
            action()  # which warms the JVM
            report(f"{what} {count:,} rows, {format}", [seconds(action) for _ in range(3)])

    time_format("shared")
    with ignite_node(megabytes=2048, brief=False) as address:
        time_format("ignite", addresses=address)


PARTS = {"open": time_opening, "keys": time_keys, "ignite": time_beside_ignite}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    args = parser.parse_args()
    spark = SparkSession.builder.getOrCreate()
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as name:
        os.environ["FIRESTEEL_TABLES_DIR"] = name
        for part in args.parts:
            PARTS[part](spark, name)


if __name__ == "__main__":
    main()
