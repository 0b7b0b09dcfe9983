"""Kills a writer at random moments, and checks what a reader then finds.

The writer saves version after version of a table, and says when each is done. After a kill, the
table must be whole as of the last version reported, or the one after it.
"""

import time

from . import programs

ROWS, PARTS = 6000, 6
MODES = ("overwrite", "append", "dynamic")

_WRITER = """
from tests.faults.kills import write
path, mode, version = sys.argv[1:]
for version in range(int(version), sys.maxsize):
    write(spark, path, mode, version)
    print(version)
"""


def write(spark, path, mode, version):
    """After version 0, a dynamic overwrite leaves partition 0 alone."""
    rows = spark.range(0, ROWS, 1, 2).selectExpr("id", f"{version} version", f"id % {PARTS} part")
    if mode == "dynamic" and version > 0:
        rows = rows.where("part > 0")
    rows.write.partitionBy("part").save(
        str(path),
        mode="append" if mode == "append" else "overwrite",
        partitionOverwriteMode="dynamic" if mode == "dynamic" else "static",
    )


def expected(mode, version):
    """(version, part) -> rows."""
    if mode == "append":
        keys = [(each, part) for each in range(version + 1) for part in range(PARTS)]
    else:
        keys = [(0 if mode == "dynamic" and part == 0 else version, part) for part in range(PARTS)]
    return dict.fromkeys(keys, ROWS // PARTS)


def found(spark, path):
    counts = spark.read.parquet(str(path)).groupBy("version", "part").count().collect()
    return {(version, part): count for version, part, count in counts}


def kill_a_writer(spark, path, mode, version, draw, **options):
    """Starts a writer at `version`, kills it, and gives the version that the table is left at."""
    with programs.start(_WRITER, path, mode, version, **options) as writer:
        try:
            writer.stdout.readline()
            began = time.monotonic()
            reported = writer.stdout.readline()
            time.sleep(draw.uniform(0, 2 * (time.monotonic() - began)))
        finally:
            writer.kill()
        last = int((reported + writer.stdout.read()).split()[-1])
    table = found(spark, path)
    assert table in (expected(mode, last), expected(mode, last + 1)), (mode, last, table)
    return max(table)[0]


def leftovers(folder):
    """What lies under `folder` that is neither data nor a mark of success."""
    hidden = (path for path in folder.rglob("*") if path.name.startswith((".", "_")))
    return [path for path in hidden if path.name != "_SUCCESS"]
