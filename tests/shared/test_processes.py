"""Writers that compete, die, fork and are interrupted."""

import os
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from firesteel import tables

from . import writers
from .helpers import ITEMS, stored, write


def program(text):
    command = [sys.executable, "-u", "-c", f"import os\nfrom firesteel import tables\n{text}"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_four_writers_lose_no_update():
    writers.check_competition(writers=4, rounds=10)


def test_threads_lose_no_update(spark, items):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(spark.sql, ["UPDATE shared.items SET count = count + 1"] * 20))
    assert stored("items") == [(1, "a", 30), (2, "b", 40)]


def test_killed_writers_leave_whole_commits_and_no_lock(spark, store):
    draw, step = random.Random(8), 0
    for _ in range(4):
        step = writers.kill_a_writer(spark, step, draw) + 1
    writers.commit(spark, step)
    assert dict(stored("t")) == writers.expected(step)
    assert writers.leftovers(store) == []


def test_a_forked_child_does_not_keep_its_dead_parent_s_lock(spark, items):
    text = """
with tables.lock("items"):
    if os.fork() == 0:
        print("forked")
    input()
"""
    with program(text) as parent:
        assert parent.stdout.readline() == "forked\n"
        parent.kill()
        parent.wait()
        spark.sql("DELETE FROM shared.items WHERE id = 2")
        print(file=parent.stdin, flush=True)  # which ends the child
    assert stored("items") == ITEMS[:1]


def test_ctrl_c_ends_the_wait_for_a_lock(spark, items):
    with program('with tables.lock("items"):\n    print("locked")\n    input()') as holder:
        assert holder.stdout.readline() == "locked\n"
        # A shell that runs the tests in the background has them ignore the signal.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
                spark.sql("DELETE FROM shared.items")
        finally:
            signal.signal(signal.SIGINT, handler)
        assert stored("items") == ITEMS
        print(file=holder.stdin, flush=True)
    spark.sql("DELETE FROM shared.items")
    assert stored("items") == []


def test_a_writer_that_waited_through_a_drop_makes_the_table_anew(spark, items):
    with ThreadPoolExecutor(1) as pool:
        with tables.lock("items"):
            waiting = pool.submit(write, items.limit(1), "items", "append", primaryKeyFields="id")
            with pytest.raises(TimeoutError):
                waiting.result(0.2)
            tables.drop("items")
        waiting.result()
    assert stored("items") == ITEMS[:1]
