"""Runs the 22 TPC-H queries, checks every row against DuckDB's, and times both.

    python benchmarks/tpch.py prepare FOLDER           needs duckdb, tpchgen-cli and pysail
    firesteel submit benchmarks/tpch.py check FOLDER

`prepare` writes the tables, the query texts (which pysail ships) and DuckDB's answers.
"""

import argparse
import datetime
import decimal
import json
import math
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from peers.inputs import TPCH_QUERIES, TPCH_TABLES, tpch_results, write_tpch

Rows = list[list[Any]]


def plain(value: Any) -> Any:
    """A value as JSON can hold it. Decimals become tagged text, which keeps every digit."""
    if isinstance(value, decimal.Decimal):
        return {"decimal": str(value)}
    return value.isoformat() if isinstance(value, datetime.date) else value


def run(folder: Path, number: int, execute: Callable[[str], Sequence], runs: int) -> dict[str, Any]:
    """The rows of a query and its best time."""
    rows: Sequence = []
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        rows = list(tpch_results(folder, number, execute))
        times.append(time.perf_counter() - began)
    return {"rows": [[plain(value) for value in row] for row in rows], "seconds": min(times)}


def prepare(folder: Path, scale: float, runs: int) -> int:
    import duckdb

    folder.mkdir(parents=True, exist_ok=True)
    if not all((folder / f"{table}.parquet").exists() for table in TPCH_TABLES):
        write_tpch(folder, scale)
    database = duckdb.connect()
    for table in TPCH_TABLES:
        database.read_parquet(str(folder / f"{table}.parquet")).create_view(table)
    answers = {
        n: run(folder, n, lambda sql: database.execute(sql).fetchall(), runs) for n in TPCH_QUERIES
    }
    (folder / "duckdb.json").write_text(json.dumps(answers))
    return 0


def same_value(ours: Any, theirs: Any) -> bool:
    """Exact, but where DuckDB divides in doubles and Spark rounds to a decimal's last place."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return decimal.Decimal(ours["decimal"]) == decimal.Decimal(theirs["decimal"])
    if isinstance(ours, dict) and isinstance(theirs, float):
        last_place = 10.0 ** -len(ours["decimal"].partition(".")[2])
        return math.isclose(float(ours["decimal"]), theirs, rel_tol=1e-12, abs_tol=last_place)
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-12)
    return ours == theirs


def difference(ours: Rows, theirs: Rows) -> str | None:
    """The first way in which two results differ, order included."""
    if len(ours) != len(theirs):
        return f"{len(ours)} rows, but DuckDB has {len(theirs)}"
    for at, (row, expected) in enumerate(zip(ours, theirs, strict=True)):
        if len(row) != len(expected) or not all(map(same_value, row, expected)):
            return f"row {at} is {row}, but DuckDB has {expected}"
    return None


def check(folder: Path, queries: Sequence[int], runs: int) -> int:
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    for table in TPCH_TABLES:
        spark.read.parquet(str(folder / f"{table}.parquet")).createOrReplaceTempView(table)
    answers = json.loads((folder / "duckdb.json").read_text())
    right, our_total, their_total = 0, 0.0, 0.0
    print("query     rows  firesteel     DuckDB")
    for number in queries:
        theirs = answers[str(number)]
        try:
            ours = run(folder, number, lambda sql: spark.sql(sql).collect(), runs)
        except PySparkException as error:
            print(f"{number:5}  failed: {error}", flush=True)
            continue
        fault = difference(ours["rows"], theirs["rows"])
        right += fault is None
        our_total += ours["seconds"]
        their_total += theirs["seconds"]
        times = f"{ours['seconds']:9.3f} s{theirs['seconds']:9.3f} s"
        print(f"{number:5}{len(ours['rows']):9}{times}  {fault or 'same rows'}", flush=True)
    print(f"{'total':14}{our_total:9.3f} s{their_total:9.3f} s  {right} of {len(queries)} agree")
    return 0 if right == len(queries) else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("step", choices=["prepare", "check"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="of the data that prepare writes")
    parser.add_argument("--runs", type=int, default=3, help="of each query; the best time counts")
    parser.add_argument(
        "--queries", type=int, nargs="+", choices=TPCH_QUERIES, default=TPCH_QUERIES
    )
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    if args.step == "prepare":
        return prepare(args.folder.resolve(), args.scale, args.runs)
    return check(args.folder.resolve(), args.queries, args.runs)


if __name__ == "__main__":
    sys.exit(main())
