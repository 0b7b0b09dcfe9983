"""HTML tables and the progress bar."""

import contextlib
import os
import pty
import subprocess
import sys

import pytest
from pyspark.sql import functions as F

EAGER = "spark.sql.repl.eagerEval.enabled"


@pytest.fixture
def eager(spark):
    spark.conf.set(EAGER, "true")
    yield spark
    spark.conf.unset(EAGER)


def test_html_has_types_and_escapes_everything(eager):
    html = eager.createDataFrame([("<script>", 7)] * 21, ["<i>", "n"])._repr_html_()
    assert "<script>" not in html and "<i>" not in html
    assert html.count("&lt;script&gt;") == 20
    assert "&lt;i&gt;" in html and "bigint" in html and "only showing top 20 rows" in html


def test_html_gives_up_on_a_long_job(spark):
    html = spark.range(10**15).agg(F.max(F.hash("id")).alias("top"))._repr_html_()
    assert "top" in html and "<td" not in html and "show()" in html
    assert spark.range(3).count() == 3


def test_html_runs_no_python_function(spark, tmp_path):
    touch = F.udf(lambda n: (tmp_path / "ran").touch())
    assert "<td" not in spark.range(1).select(touch("id"))._repr_html_()
    assert not (tmp_path / "ran").exists()


SLOW_JOB = """
import time
from firesteel import SparkContext
SparkContext("local[1]").parallelize([2.5], 1).foreach(time.sleep)
"""


def test_progress_reaches_a_terminal_but_no_pipe():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", SLOW_JOB]
    with subprocess.Popen(command, stderr=terminal):
        os.close(terminal)
        piped = subprocess.run(command, capture_output=True, check=True)
        drawn = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error
            while chunk := os.read(screen, 4096):
                drawn += chunk
    os.close(screen)
    assert b"0 of 1 tasks" in drawn and drawn.endswith(b"\x1b[K\r")
    assert piped.stdout == piped.stderr == b""
