"""Kills a writer with SIGKILL at random moments, and checks that nothing is lost or mixed.

From the project's root: python -m benchmarks.kills [--kills 200] [MODE ...]
"""

import argparse
import random
import tempfile
from pathlib import Path

from firesteel.sql import SparkSession

from tests.faults import kills

# An appended table grows with every kill, so each table takes only so many.
KILLS_PER_TABLE = 5


def kill_writers_of_one_table(spark, mode, count, draw):
    """Gives how many kills left something behind, which shows that they fell within a write."""
    with tempfile.TemporaryDirectory() as name:
        folder, version, within = Path(name), 0, 0
        for _ in range(count):
            version = kills.kill_a_writer(spark, folder / "table", mode, version, draw) + 1
            within += bool(kills.leftovers(folder))
        kills.write(spark, folder / "table", mode, version)
        assert kills.found(spark, folder / "table") == kills.expected(mode, version)
        assert kills.leftovers(folder) == []
    return within


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modes", nargs="*", default=kills.MODES)
    parser.add_argument("--kills", type=int, default=200)
    args = parser.parse_args()
    spark, draw = SparkSession.builder.master("local[2]").getOrCreate(), random.Random()
    for mode in args.modes:
        within = sum(
            kill_writers_of_one_table(spark, mode, min(KILLS_PER_TABLE, left), draw)
            for left in range(args.kills, 0, -KILLS_PER_TABLE)
        )
        print(f"{mode}: {args.kills} kills, {within} with leftovers; none lost or mixed rows")


if __name__ == "__main__":
    main()
