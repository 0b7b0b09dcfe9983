"""Record with `python -m tests.parity.runner tests/session/cases/FILE.py`, under PySpark."""

from pathlib import Path

import pytest
from parity.runner import cases_in, lines_printed, recorded

CASES = [
    pytest.param(file, name, id=f"{file.stem}-{name.removeprefix('case_')}")
    for file in sorted(Path(__file__).with_name("cases").glob("*.py"))
    for name in cases_in(file)
]


@pytest.mark.parametrize(("file", "name"), CASES)
def test_case_prints_what_spark_printed(spark, clock, file, name):
    clock("UTC")
    assert lines_printed(cases_in(file)[name], spark) == recorded(file)[name]
