"""Writers in processes of their own, for the tests and for benchmarks/table_kills.py."""

import itertools
import json
import signal
import subprocess
import sys
import time

from firesteel import tables
from firesteel.sql import SparkSession

BASE = 3_000


def start(*arguments):
    """Runs one of the functions below. It prints a line when ready, and then waits for one."""
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def release(*processes):
    for process in processes:
        assert process.stdout.readline() == "ready\n"
    for process in processes:
        print(file=process.stdin, flush=True)


def save(frame, table, mode, **options):
    frame.write.format("shared").mode(mode).save(table=table, primaryKeyFields="id", **options)


def compete(spark, writer, rounds):
    """Adds to a counter in three ways, and upserts rows of its own."""
    for number in range(rounds):
        own = spark.createDataFrame([(writer * rounds + number, writer)], "id long, writer long")
        save(own, "owned", "append", streamerAllowOverwrite=True)
        spark.sql("UPDATE shared.counters SET n = n + 1 WHERE id = 1")
        spark.sql("INSERT INTO shared.serials SELECT nvl(max(id), 0) + 1 FROM shared.serials")
        with tables.lock("counters"):
            counter = spark.createDataFrame([(2, tables.get("counters", 2).n + 1)], ["id", "n"])
            save(counter, "counters", "append", streamerAllowOverwrite=True)


def check_competition(writers, rounds):
    tables.sql("CREATE TABLE counters PRIMARY KEY (id) AS SELECT id, 0L n FROM range(1, 3)")
    tables.sql("CREATE TABLE serials (id BIGINT PRIMARY KEY)")
    processes = [start("compete", writer, rounds) for writer in range(writers)]
    try:
        release(*processes)
        assert [process.wait() for process in processes] == [0] * writers
    finally:
        for process in processes:
            process.kill()
            process.communicate()
    total = writers * rounds
    assert [tables.get("counters", key).n for key in (1, 2)] == [total, total]
    assert tables.sql("SELECT count(*), max(id) FROM serials").first() == (total, total)
    owned = tables.sql("SELECT * FROM owned ORDER BY id").collect()
    assert owned == [(number, number // rounds) for number in range(total)]


def _stamped(step):
    """The ids that a step stamps with its number: all of them now and then, else a few."""
    return range(BASE + step) if step % 5 == 0 else range(step * 7 % BASE, BASE + step, 97)


def commit(spark, step):
    """Each step is one commit, and most touch rows all over the table. The id -1 counts them."""
    ids = _stamped(step)
    if step % 4 == 3:
        picked = f"id >= {ids.start} AND id < {ids.stop} AND (id - {ids.start}) % {ids.step} = 0"
        spark.sql(f"UPDATE shared.t SET step = {step} WHERE id = -1 OR {picked}")
        return
    frame = spark.range(ids.start, ids.stop, ids.step).union(spark.range(-1, 0))
    mode = "overwrite" if step % 10 == 0 else "append"
    save(frame.selectExpr("id", f"{step} step"), "t", mode, streamerAllowOverwrite=True)


def expected(last):
    model = {}
    for step in range(last - last % 10, last + 1):
        ids = [key for key in _stamped(step) if step % 4 != 3 or key in model]
        model |= dict.fromkeys([-1, *ids], step)
    return model


def keep_committing(spark, first):
    for step in itertools.count(first):
        commit(spark, step)
        print(step, flush=True)


def kill_a_writer(spark, first, draw):
    """Checks the table after the kill, and gives the last step that it holds."""
    with start("keep_committing", first) as process:
        try:
            release(process)
            acknowledged = process.stdout.readline()
            time.sleep(draw.uniform(0, 0.05))
        finally:
            process.kill()
        acknowledged = int((acknowledged + process.stdout.read()).split()[-1])
    assert process.returncode == -signal.SIGKILL
    last = tables.get("t", -1).step
    assert last in (acknowledged, acknowledged + 1)
    assert sorted(spark.table("shared.t").collect()) == sorted(expected(last).items())
    return last


def leftovers(store):
    """The files of the table `t` that its manifest does not name."""
    manifest = store / "t.table" / "manifest.json"
    segments = json.loads(manifest.read_text())["segments"]
    used = {name for segment in segments for name in (segment["name"], *segment["removals"])}
    return [
        path for path in manifest.parent.iterdir() if path != manifest and path.stem not in used
    ]


if __name__ == "__main__":
    session = SparkSession.builder.master("local[2]").getOrCreate()
    print("ready", flush=True)
    input()
    globals()[sys.argv[1]](session, *map(int, sys.argv[2:]))
