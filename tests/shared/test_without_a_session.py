"""`firesteel.tables` and `firesteel tables`."""

import datetime as dt
import json
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from firesteel import cli, tables
from firesteel.sql import Row, SparkSession
from firesteel.sql.functions import udf

from .helpers import ITEMS, refused, rows, write

EXAMPLES = Path(__file__).parents[2] / "examples" / "shared_tables"
MAPS = Path("/proc/self/maps")
on_linux = pytest.mark.skipif(not MAPS.exists(), reason="looks at the process's mappings")


def python(*arguments):
    result = subprocess.run([sys.executable, *arguments], capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def mappings_of(folder):
    lines = [line for line in MAPS.read_text().splitlines() if str(folder.resolve()) in line]
    return [range(*(int(end, 16) for end in line.split()[0].split("-"))) for line in lines]


def test_list_schema_and_drop(items):
    assert (tables.list(), tables.exists("ITEMS")) == (["items"], True)
    assert tables.schema("items") == items.schema
    assert tables.drop("items") is True
    assert tables.drop("items", if_exists=True) is False
    for use in (tables.drop, tables.schema, tables.open, lambda name: tables.get(name, 1)):
        with refused("TABLE_OR_VIEW_NOT_FOUND"):
            use("items")


def test_get(spark, items):
    assert tables.get("items", 2).asDict() == {"id": 2, "name": "b", "count": 20}
    assert tables.get("items", np.int32(1)) == ITEMS[0]
    assert [tables.get("items", key) for key in (3, None, 2**70)] == [None] * 3
    with refused("bigint.*str"):
        tables.get("items", "1")
    spark.sql("UPDATE shared.items SET name = 'new'")
    assert tables.get("items", 2).name == "new"
    spark.sql("DROP TABLE shared.items")
    for _ in range(2):  # the same version again
        write(spark.range(3), "items", "overwrite", primaryKeyFields="id")
    assert tables.get("items", 2) == (2,)


def test_get_by_several_columns(spark):
    day, price = dt.date(2024, 1, 2), Decimal("2.00")
    frame = spark.createDataFrame([(price, day, "x")], "price decimal(5,2), day date, v string")
    write(frame, "t", primaryKeyFields="day, price")
    for key in [(day, price), [day, 2], {"Price": price, "day": day}, Row(price=price, day=day)]:
        assert tables.get("t", key).v == "x"
    assert tables.get("t", day, price).v == "x"
    assert tables.get("t", day, Decimal("2.001")) is None
    assert tables.get("t", dt.datetime(2024, 1, 2, 12), price) is None
    with refused("give 2 values, not 1"):
        tables.get("t", day)
    with refused("has the columns"):
        tables.get("t", {"day": day, "cost": price})


@on_linux
def test_arrow_data_is_not_copied(spark, store):
    write(spark.range(10_000), "t", primaryKeyFields="id")
    arrow = pa.table(tables.open("t"))
    assert arrow["id"].to_pylist() == list(range(10_000))
    for chunk in arrow["id"].chunks:
        assert any(chunk.buffers()[1].address in mapping for mapping in mappings_of(store))


@on_linux
def test_the_memory_of_a_table_that_was_dropped_elsewhere_is_let_go(spark, items, store):
    assert tables.get("items", 1) == spark.table("shared.items").sort("id").first()
    assert mappings_of(store)
    spark.sql("DROP TABLE shared.items")
    deadline = time.monotonic() + 25
    while mappings_of(store):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_sql_leaves_the_running_session_alone(items):
    session = SparkSession.active()
    result = tables.sql("SELECT name FROM items WHERE id = :id", {"id": 2})
    tables.sql("SET spark.sql.shuffle.partitions = 77")
    assert (SparkSession.active(), session.catalog.currentDatabase()) == (session, "default")
    assert session.conf.get("spark.sql.shuffle.partitions") != "77"
    assert pa.table(result).to_pylist() == [{"name": "b"}]
    assert rows(result.selectExpr("upper(name)")) == [("B",)]
    with refused("spark.sql in a SparkSession"):
        result.rdd.count()
    with refused("spark.sql in a SparkSession"):
        result.select(udf(str.upper)("name"))


def test_another_process_needs_no_session(items):
    program = """
import sys, firesteel
print(len(firesteel.tables.open("items")), "firesteel.sql" in sys.modules)
print(firesteel.tables.sql("SELECT sum(count) FROM shared.items").first()[0])
print(firesteel.SparkContext._active_spark_context)
"""
    assert python("-c", program).split() == [b"2", b"False", b"30", b"None"]


@pytest.fixture
def terminal(capsys):
    def run(*arguments):
        status = cli.main(["tables", *arguments])
        return (status, *capsys.readouterr())

    return run


def test_the_terminal(terminal, items, store, tmp_path):
    assert "|items|id |2   |" in terminal()[1]
    assert terminal("--dir", str(tmp_path), "list") == terminal("list", "--dir", str(tmp_path))
    assert "There are no tables" in terminal("--dir", str(tmp_path), "list")[2]
    assert "|id    |bigint|1  |" in terminal("schema", "items")[1]
    assert terminal("sql", "INSERT INTO items VALUES (-3, NULL, 0)") == (0, "", "")
    found = json.loads(terminal("get", "items", "-3", "--format", "json")[1])
    assert found == {"id": -3, "name": None, "count": 0}
    query = "SELECT id, name FROM items ORDER BY id"
    assert terminal("sql", query, "--format", "csv")[1] == "id,name\n-3,\n1,a\n2,b\n"
    assert terminal("sql", "SELECT * FROM range(30)")[1].count("\n") == 34
    assert terminal("drop", "items") == terminal("drop", "items", "--if-exists") == (0, "", "")
    assert list(store.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["get", "items", "9"], "no row"),
        (["get", "items", "1 OR true"], "CAST_INVALID_INPUT"),
        (["get", "items", "1", "2"], "give 1 value"),
        (["drop", "../items"], "can't name"),
        (["sql", "SELECT * FROM other"], "no table"),
    ],
)
def test_errors_in_the_terminal(terminal, items, arguments, message):
    status, output, errors = terminal(*arguments)
    assert (status, output) == (1, "")
    assert message in errors


def test_the_terminal_writes_an_arrow_stream(items):
    stream = python("-m", "firesteel", "tables", "arrow", "items")
    assert pa.ipc.open_stream(stream).read_all() == pa.table(tables.open("items"))


def test_the_example_runs_as_three_processes():
    for script in ("write.py", "upsert.py", "query.py"):
        output = python("-m", "firesteel", "submit", EXAMPLES / script).decode().replace(" ", "")
    assert "|mill|25001|27.0|12|" in output
    assert "|7|yard|81.5|64|\n|42|quarry|66.0|3|" in output
