"""Races four writers of a shared table, then kills writers with SIGKILL at random moments.

From the project's root: python -m benchmarks.table_kills [--kills 200]
"""

import argparse
import os
import random
import tempfile
from pathlib import Path

from firesteel.sql import SparkSession

from tests.shared import writers

WRITERS, ROUNDS = 4, 250


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    args = parser.parse_args()
    spark, draw = SparkSession.builder.master("local[2]").getOrCreate(), random.Random()
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as name:
        os.environ["FIRESTEEL_TABLES_DIR"] = name
        writers.check_competition(WRITERS, ROUNDS)
        print(f"{WRITERS} writers, {WRITERS * ROUNDS * 4:,} commits: no update lost")

        store, step, within = Path(name), 0, 0
        for _ in range(args.kills):
            step = writers.kill_a_writer(spark, step, draw) + 1
            within += bool(writers.leftovers(store))
        writers.commit(spark, step)
        assert dict(spark.table("shared.t").collect()) == writers.expected(step)
        assert writers.leftovers(store) == []
        print(
            f"{args.kills} kills among {step:,} commits, {within} with files half way: "
            "no row lost, no partial commit, no stuck lock"
        )


if __name__ == "__main__":
    main()
