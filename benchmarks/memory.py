"""Sorts, groups, joins and windows more data than the memory budget holds, and checks the answers.

    python benchmarks/memory.py --gigabytes 2 [--duckdb PYTHON] [--torch PYTHON] [--only sort,join]

Each job runs in a process of its own, whose resident memory is sampled together with that of its
workers. DuckDB runs the same SQL under the same limit. `--duckdb` and `--torch` name a Python that
has the package, if this one lacks it. It needs Linux, NumPy and pyarrow.
"""

import argparse
import importlib.util
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peers.processes import family_bytes

ROW_BYTES = 200
FEATURES = ROW_BYTES // 4 - 2
SAMPLE_SECONDS = 0.1

# `place` is a permutation of the row numbers. Places 2k and 2k + 1 share a key and a text.
TABLE = """
    select place, place div 2 as key,
        repeat(substr(sha2(cast(place div 2 as string), 256), 1, 46), 4) as text
    from (select id * {stride} % {rows} as place from range(0, {rows}, 1, {files}))"""
SORT = "select * from t order by place"
QUERIES = {
    "group": """
        select count(*), count_if(copies = 2 and total % 4 = 1), sum(total)
        from (select text, count(*) as copies, sum(place) as total from t group by text)""",
    "join": """
        select count(*), count_if(a.text = b.text), sum(a.place)
        from t a join t b on a.place = b.place + 1 - 2 * (b.place % 2)""",
    "count distinct": "select count(distinct text), count(distinct place) from t",
    "window": """
        select count_if(earlier = text), count_if(turn = place % 2 + 1)
        from (select place, text,
                  row_number() over (partition by key order by place) as turn,
                  lag(text) over (partition by key order by place) as earlier
              from t)""",
}
SQL_JOBS = ["sort", *QUERIES]
JOBS = [*SQL_JOBS, "groupByKey", "skewed groupByKey", "torch epoch"]


def expected(job, rows):
    total = rows * (rows - 1) // 2
    return {
        "sort": [rows],
        "group": [rows // 2, rows // 2, total],
        "join": [rows, rows, total],
        "count distinct": [rows // 2, rows],
        "window": [rows // 2, rows],
        "groupByKey": [rows // 2],
        "skewed groupByKey": [rows // 2, rows],
        "torch epoch": [rows, total, True],
    }[job]


def run_firesteel(job, folder, rows, megabytes):
    from firesteel.sql import SparkSession

    builder = SparkSession.builder.config("spark.driver.memory", f"{megabytes}m")
    spark = builder.config("spark.local.dir", str(folder)).getOrCreate()
    if job == "prepare":
        stride = next(n for n in range(int(rows * 0.618), 2 * rows) if math.gcd(n, rows) == 1)
        files = math.ceil(rows * ROW_BYTES / 128e6)
        table = spark.sql(TABLE.format(stride=stride, rows=rows, files=files))
        return table.write.parquet(str(folder / "table"))
    if job == "torch epoch":
        return torch_epoch(spark, rows)
    table = spark.read.parquet(str(folder / "table"))
    table.createTempView("t")
    if job == "sort":
        return spark.sql(SORT).write.parquet(str(folder / "sorted"))
    if job in QUERIES:
        return list(spark.sql(QUERIES[job]).first())
    pairs = table.select("key", "text").rdd
    if job == "groupByKey":
        groups = pairs.groupByKey().values()
        return [groups.filter(lambda texts: len(texts) == 2 and len(set(texts)) == 1).count()]
    groups = pairs.map(lambda row: (row[0] % 2 and row[0] % 1000, row[1])).groupByKey()
    sizes = groups.mapValues(lambda texts: sum(1 for _ in texts)).collectAsMap()
    return [sizes[0], sum(sizes.values())]


def torch_epoch(spark, rows):
    import firesteel.torch
    from firesteel.sql import functions as F

    columns = {f"x{index}": F.col("id") % (index + 2) for index in range(FEATURES)}
    table = spark.range(rows).withColumns(columns)
    seen = total = 0
    is_right = True
    for x, y in firesteel.torch.loader(table, list(columns), "id", batch_size=1024, shuffle=True):
        is_shuffled = int(y.max() - y.min()) >= len(y)
        is_right &= is_shuffled and bool((x[:, -1] == y % (FEATURES + 1)).all())
        seen, total = seen + len(y), total + int(y.sum())
    return [seen, total, is_right]


def run_duckdb(job, folder, rows, megabytes):
    import duckdb

    settings = {"memory_limit": f"{megabytes}MiB", "temp_directory": str(folder / "duckdb")}
    connection = duckdb.connect(config=settings)
    connection.execute("set enable_progress_bar = false")
    connection.read_parquet(str(folder / "table" / "*.parquet")).create_view("t")
    if job == "sort":
        (folder / "sorted").mkdir()
        return connection.sql(SORT).write_parquet(str(folder / "sorted" / "all.parquet"))
    return list(connection.sql(QUERIES[job]).fetchall()[0])


def rows_in_order(folder):
    """How many rows of the sorted files are where they belong."""
    import numpy
    import pyarrow.parquet

    seen = right = 0
    for path in sorted(folder.glob("*.parquet")):
        for batch in pyarrow.parquet.ParquetFile(path).iter_batches(columns=["place"]):
            right += int((batch["place"].to_numpy() == seen + numpy.arange(len(batch))).sum())
            seen += len(batch)
    return right if right == seen else -1


def measure(python, engine, job, folder, rows, megabytes):
    """Runs a job in a new process. Gives its answer or its error, its seconds and its peak."""
    order = json.dumps([engine, job, str(folder), rows, megabytes])
    with tempfile.TemporaryFile("w+") as output:
        began, peak = time.perf_counter(), 0
        child = subprocess.Popen([python, __file__, "--run", order], stdout=output, stderr=output)
        while child.poll() is None:
            peak = max(peak, family_bytes(child.pid, "VmRSS"))
            time.sleep(SAMPLE_SECONDS)
        seconds = time.perf_counter() - began
        output.seek(0)
        lines = output.read().strip().splitlines() or [f"exit status {child.returncode}"]
    if child.returncode:
        errors = [line for line in lines if "Error" in line or "Exception" in line]
        return (errors or lines)[-1], seconds, peak
    return json.loads(lines[-1]), seconds, peak


def report(python, engine, job, folder, rows, megabytes):
    """Prints a line about the job, and says whether its answer is right."""
    before = os.times()
    answer, seconds, peak = measure(python, engine, job, folder, rows, megabytes)
    after = os.times()
    busy = after.children_user + after.children_system
    busy -= before.children_user + before.children_system
    if job == "sort":
        answer = answer or [rows_in_order(folder / "sorted")]
        shutil.rmtree(folder / "sorted", ignore_errors=True)
    is_right = answer == expected(job, rows)
    verdict = "right" if is_right else f"FAILED: {answer}"
    figures = f"{seconds:7.1f} s {busy:7.1f} s of CPU {peak / 1e6:6.0f} MB"
    print(f"{job:18} {engine:10} {figures}  {verdict}", flush=True)
    return is_right


def main():
    def python_with(package):
        return sys.executable if importlib.util.find_spec(package) else None

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--budget", type=int, default=512, help="in MiB")
    parser.add_argument("--duckdb", default=python_with("duckdb"), metavar="PYTHON")
    parser.add_argument("--torch", default=python_with("torch"), metavar="PYTHON")
    parser.add_argument("--only", default=",".join(JOBS), help="default: %(default)s")
    parser.add_argument("--folder", help="for the table and the spills; it must not be in memory")
    parser.add_argument("--run", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        engine, job, folder, *sizes = json.loads(options.run)
        run = run_duckdb if engine == "duckdb" else run_firesteel
        print(json.dumps(run(job, Path(folder), *sizes)))
        return 0
    jobs = options.only.split(",")
    if unknown := set(jobs) - set(JOBS):
        parser.error(f"there is no job called {unknown.pop()!r}")
    rows = int(options.gigabytes * 1e9 / ROW_BYTES) // 4 * 4
    print(f"{rows:,} rows of {ROW_BYTES} bytes, a budget of {options.budget} MiB", flush=True)
    verdicts = []
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        task = (Path(folder), rows, options.budget)
        if error := measure(sys.executable, "firesteel", "prepare", *task)[0]:
            sys.exit(f"The table could not be written: {error}")
        for job in jobs:
            if python := options.torch if job == "torch epoch" else sys.executable:
                verdicts.append(report(python, "firesteel", job, *task))
            if options.duckdb and job in SQL_JOBS:
                report(options.duckdb, "duckdb", job, *task)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
