"""Ctrl-C stops each kind of job, and the session goes on. None of these jobs would ever end."""

import os
import signal
import time

import pytest

from . import programs

JOBS = {
    "scan": "endless.where('hash(id) = id').collect()",
    "aggregate": "endless.groupBy(F.col('id') % 10).sum().collect()",
    "sort": "endless.where('id % 1000 = 0').sort(F.hash('id')).collect()",
    "shuffle": "endless.where('id % 1000 = 0').repartition(3).rdd.count()",
    "cross join": "many.crossJoin(many.toDF('b')).where('hash(id, b) = id * b + 0.5').count()",
    "join on one key": "same.join(same.toDF('k', 'b'), 'k').agg(F.sum('b')).first()",
    "window": "many.select(F.percentile('id', 0.5).over(sliding)).collect()",
    "cache": "endless.where('hash(id) = id').cache().count()",
    "write": "endless.where('id % 1000 = 0').write.csv(sys.argv[1] + '/out')",
    "sleeping worker": "sc.range(2).foreach(lambda _: time.sleep(9000))",
    "worker in native code": "sc.range(1).foreach(lambda _: os.getpid() and sum(range(10**15)))",
    "compiled loop": "sc.range(2).map(spin).collect()",
    "udf": "spark.range(2).select(F.udf(spin, 'long')('id')).collect()",
    "local iterator": "list(endless.where('hash(id) = id + 0.5').toLocalIterator())",
    "simulation": "sim.casino(spark, players=64, games=10**14, **odds).collect()",
}

_PROGRAM = """
from firesteel import sim
from firesteel.sql import Window
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
endless, many = spark.range(10**17), spark.range(1_000_000)
same = many.selectExpr("id % 1 k", "id")
odds = dict(fund=1e12, stake=1, win_probability=0.5, seed=1)
sliding = Window.orderBy("id").rowsBetween(-500_000, 500_000)
def spin(n):
    while n >= 0:
        n = (n + 1) % 1000
    return n
try:
    print("starting")
    {job}
except KeyboardInterrupt:
    print(time.monotonic())
print(spark.range(5).count(), sc.range(5).map(lambda n: n + 1).sum())
"""


def interrupt(job, folder):
    """Gives the seconds that the job took to stop, and what the session answered afterwards."""
    with programs.start(_PROGRAM.format(job=job), folder, start_new_session=True) as process:
        try:
            assert process.stdout.readline() == "starting\n"
            time.sleep(0.7)
            pressed = time.monotonic()
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does, to the workers too
            stopped, answers = process.communicate(timeout=programs.PATIENCE)[0].splitlines()
        finally:
            process.kill()
    return float(stopped) - pressed, answers


@pytest.mark.parametrize("kind", JOBS)
def test_the_session_goes_on(kind, tmp_path):
    assert interrupt(JOBS[kind], tmp_path)[1] == "5 15"
    assert list(tmp_path.iterdir()) == []
