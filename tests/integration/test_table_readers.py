"""Polars, DuckDB and pandas take a shared table, and a query's result, as they are."""

import datetime as dt
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pytest
from firesteel import tables

DAY = dt.date(2024, 2, 29)
EXPECTED = [(1, "one", Decimal("1.50"), DAY), (3, "three", None, None), (4, None, None, DAY)]


@pytest.fixture(params=["open", "sql"])
def stream(request, tmp_path):
    """Of a table in which rows have been replaced and deleted."""
    for statement in (
        "CREATE TABLE t (id INT PRIMARY KEY, name STRING, price DECIMAL(9, 2), day DATE)",
        f"INSERT INTO t VALUES (1, 'old', 1.5, DATE '{DAY}'), (2, 'two', 2, NULL), "
        f"(3, 'three', NULL, NULL), (4, NULL, NULL, DATE '{DAY}')",
        "UPDATE t SET name = 'one' WHERE id = 1",
        "DELETE FROM t WHERE id = 2",
    ):
        tables.sql(statement, dir=tmp_path)
    if request.param == "open":
        return tables.open("t", dir=tmp_path)
    return tables.sql("SELECT * FROM t", dir=tmp_path)


def test_polars(stream):
    assert pl.DataFrame(stream).sort("id").rows() == EXPECTED


def test_duckdb(stream):
    assert duckdb.sql("SELECT * FROM stream ORDER BY id").fetchall() == EXPECTED
    assert duckdb.sql("SELECT count(*) FROM stream a JOIN stream b USING (id)").fetchall() == [(3,)]


def test_pandas(stream):
    frame = pd.DataFrame.from_arrow(stream).sort_values("id").astype(object)
    assert list(frame.where(frame.notna(), None).itertuples(index=False)) == EXPECTED
