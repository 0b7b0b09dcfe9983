import time

import pytest

from .runner import CASE_FILES, cases_in, lines_printed, recorded


@pytest.fixture
def utc_clock():
    """The cases were recorded with the process, as well as the session, in UTC."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("file", "name"),
    [
        pytest.param(file, name, id=f"{file.stem}-{name.removeprefix('case_')}")
        for file in CASE_FILES
        for name in cases_in(file)
    ],
)
def test_case_prints_what_spark_printed(spark, utc_clock, file, name):
    assert lines_printed(cases_in(file)[name], spark) == recorded(file)[name]
