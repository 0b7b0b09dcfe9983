from pathlib import Path

import pytest

from .check import differences, load
from .generate import generate
from .outcome import outcome_of
from .tables import create_tables

SAMPLE = load(Path(__file__).with_name("sample.jsonl"))
RECORDED = SAMPLE + load(Path(__file__).with_name("edges.jsonl"))
SHAPES = sorted({query["operations"][0] for query in RECORDED})


@pytest.fixture
def tables(spark):
    """A session of its own, since each query changes settings."""
    session = spark.newSession()
    create_tables(session)
    return session


@pytest.mark.parametrize("shape", SHAPES)
def test_answers_agree_with_spark(tables, shape):
    queries = [query for query in RECORDED if query["operations"][0] == shape]
    found = {query["sql"]: differences(query, outcome_of(tables, query)) for query in queries}
    assert {sql: aspects for sql, aspects in found.items() if aspects} == {}


def test_sample_is_what_the_generator_writes():
    for query in SAMPLE:
        assert generate(query["number"]) | {"expected": query["expected"]} == query


ANSWER = {"names": ["v"], "types": ["double"], "rows": [[1.0], [float("nan")], [None]]}
OVERFLOW = {"error": "ArithmeticException", "condition": "CAST_OVERFLOW", "message": ""}


@pytest.mark.parametrize(
    ("expected", "got", "aspects"),
    [
        (ANSWER, ANSWER | {"rows": [[None], [float("nan")], [1.0 + 1e-13]]}, []),
        (ANSWER, ANSWER | {"rows": [[1.0 + 1e-11], [float("nan")], [None]]}, ["values"]),
        (ANSWER, ANSWER | {"rows": [*ANSWER["rows"], [None]]}, ["values"]),
        (ANSWER, ANSWER | {"names": ["V"], "types": ["float"]}, ["types", "names"]),
        (ANSWER, OVERFLOW, ["refused"]),
        (OVERFLOW, ANSWER, ["error"]),
        (OVERFLOW, OVERFLOW | {"condition": "DIVIDE_BY_ZERO"}, ["error"]),
        (OVERFLOW, OVERFLOW, []),
    ],
)
def test_checker_sees_each_kind_of_difference(expected, got, aspects):
    assert list(differences({"expected": expected, "ordered": False}, got)) == aspects
