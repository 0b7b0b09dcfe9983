"""Runs the cases. As a program, records what Apache Spark prints: that needs PySpark and Java.

python -m tests.parity.runner tests/parity/cases/FILE.py ...

A case is a function `case_NAME(spark)` that prints its result. It runs in an empty folder, and
`FILE.json` holds the lines that it should print. An exception is the line `raises CLASS CONDITION`.
"""

import contextlib
import io
import json
import os
import sys
import tempfile
import time
from pathlib import Path

CASE_FILES = sorted(Path(__file__).with_name("cases").glob("*.py"))


def cases_in(file):
    """A file's cases by name. It is run as a script is, so its functions are pickled by value."""
    names = {"__name__": "__case__", "__package__": f"{__package__}.cases"}
    exec(compile(file.read_text(encoding="utf-8"), file, "exec"), names)
    return {name: case for name, case in names.items() if name.startswith("case_")}


def recorded(file):
    """The lines that Apache Spark printed, by case."""
    return json.loads(file.with_suffix(".json").read_text(encoding="utf-8"))


def lines_printed(case, spark):
    """Runs a case. The message of an exception goes to standard error."""
    printed = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        with contextlib.redirect_stdout(printed):
            try:
                case(spark)
            except Exception as error:
                condition = getattr(error, "getCondition", lambda: None)() or ""
                print(f"raises {type(error).__name__} {condition}".rstrip())
                print(case.__name__, str(error)[:400], file=sys.stderr)
    return printed.getvalue().splitlines()


def main():
    from pyspark.sql import SparkSession

    files = [Path(name).resolve() for name in sys.argv[1:]]
    os.environ.update(TZ="UTC", PYSPARK_PYTHON=sys.executable)
    time.tzset()
    settings = {
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "4",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        for file in files:
            lines = {name: lines_printed(case, spark) for name, case in cases_in(file).items()}
            text = json.dumps(lines, indent=1, ensure_ascii=False)
            file.with_suffix(".json").write_text(text + "\n", encoding="utf-8")
        spark.stop()


if __name__ == "__main__":
    main()
