"""Runs programs in processes of their own, which a test may kill or starve."""

import subprocess
import sys
import textwrap
import time
from pathlib import Path

# How long anything may take on a slow and busy machine before it counts as a hang.
PATIENCE = 300
_ROOT = Path(__file__).parents[2]

_PRELUDE = """
import os, resource, signal, sys, time
from firesteel.sql import SparkSession, functions as F
spark = SparkSession.builder.master("local[2]").config(map={settings!r}).getOrCreate()
sc = spark.sparkContext
"""


def start(program, *args, settings=None, **popen):
    """Starts `program` with `spark` and `sc` defined."""
    settings = {key: str(value) for key, value in (settings or {}).items()}
    text = _PRELUDE.format(settings=settings) + textwrap.dedent(program)
    command = [sys.executable, "-u", "-c", text, *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=_ROOT, **popen)


def run(program, *args, **options):
    """The lines that `program` prints. It must end well."""
    with start(program, *args, **options) as process:
        try:
            printed, _ = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode == 0, printed
    return printed.splitlines()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_running(pid):
    """A process that has ended but that nobody has waited for does not count."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
