"""`format("shared")`: save modes, keys and schemas."""

import datetime as dt
import random
from decimal import Decimal

import pytest
from firesteel import tables
from firesteel.ml.linalg import Vectors
from firesteel.sql import Row
from firesteel.sql import functions as F

from .helpers import ITEMS, bytes_in, read, refused, rows, stored, write


def more(spark, *records):
    return spark.createDataFrame(records, "id long, name string, count int")


def test_save_modes(spark, items):
    other = more(spark, (3, "c", 30))
    with refused("TABLE_OR_VIEW_ALREADY_EXISTS"):
        write(other, "items", primaryKeyFields="id")
    write(other.select(F.raise_error("never computed")), "items", "ignore")
    assert rows(read(spark, "items")) == ITEMS
    write(other, "ITEMS", "append")
    assert rows(read(spark, "shared.Items")) == [*ITEMS, (3, "c", 30)]
    write(other.select("name"), "items", "overwrite", primaryKeyFields="NAME")
    assert (stored("items"), tables.open("items").keys) == ([("c",)], ["name"])


@pytest.mark.parametrize("mode", ["error", "append", "overwrite", "ignore"])
def test_every_mode_makes_a_table_that_is_missing(spark, mode):
    write(spark.range(2), "t", mode, primaryKeyFields="id")
    assert stored("t") == [(0,), (1,)]


def test_an_overwrite_keeps_the_key_and_may_read_the_table(spark, items):
    write(read(spark, "items").select("id").filter("id > 1"), "items", "overwrite")
    assert (stored("items"), tables.open("items").keys) == ([(2,)], ["id"])
    with refused("no column `id`.*primaryKeyFields"):
        write(items.select("name"), "items", "overwrite")


def test_a_key_that_exists(spark, items):
    new = more(spark, (2, "first", 0), (3, "first", 0), (3, "last", 0))
    with refused("streamerAllowOverwrite"):
        write(new.limit(2), "items", "append")
    with refused("streamerAllowOverwrite"):
        write(new.filter("id = 3"), "items", "append")
    assert stored("items") == ITEMS
    write(new, "items", "append", streamerAllowOverwrite=False)
    assert stored("items") == [*ITEMS, (3, "first", 0)]
    write(new, "items", "append", STREAMERALLOWOVERWRITE="TRUE")
    assert stored("items") == [ITEMS[0], (2, "first", 0), (3, "last", 0)]


@pytest.mark.parametrize("ansi", [True, False])
@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["bigint(NULL) id", "name", "count"], "NULL_KEY"),
        (["id + 2 id", "name"], "has the columns"),
        (["id + 2 id", "name", "count", "1 extra"], "has the columns"),
        (["id + 2 id", "name", "'5' count"], "can't safely take string"),
        (["id + 2 id", "5 name", "count"], "can't safely take int"),
        (["id + 2 id", "name", "1.5D count"], "can't safely take double"),
        (["id + 2 id", "name", "1.5 count"], "can't hold 1.5"),
        (["id + 2 id", "name", "5000000000 count"], "can't hold 5000000000"),
        (["id + 2 id", "name", "count", "count"], "more than one column"),
        (["id + 2 id", "string(raise_error('broken')) name", "count"], "broken"),
    ],
)
def test_rows_that_do_not_fit_change_nothing(spark, items, columns, message, ansi):
    spark.conf.set("spark.sql.ansi.enabled", ansi)
    with refused(message):
        write(items.selectExpr(*columns), "items", "append")
    assert (stored("items"), tables.open("items").version) == (ITEMS, 1)


def test_an_append_goes_by_name_and_takes_values_that_fit(spark, items):
    new = spark.sql("SELECT 7L AS COUNT, NULL AS name, 3Y AS id")
    write(new, "items", "append")
    assert stored("items") == [*ITEMS, (3, None, 7)]
    assert read(spark, "items").dtypes == items.dtypes


def test_fields_of_a_struct_are_never_swapped(spark):
    write(spark.sql("SELECT named_struct('a', 1L, 'b', 2L) s"), "t")
    write(spark.sql("SELECT named_struct('A', 3, 'b', NULL) s"), "t", "append")
    with refused("can't safely take"):
        write(spark.sql("SELECT named_struct('b', 1L, 'a', 2L) s"), "t", "append")
    assert stored("t") == [(Row(a=1, b=2),), (Row(a=3, b=None),)]


def test_later_rows_may_hold_nulls_where_the_first_could_not(spark):
    write(spark.range(1).selectExpr("id", "1 n", "array(1) a"), "t", primaryKeyFields="id")
    write(spark.sql("SELECT 1L id, int(NULL) n, array(int(NULL)) a"), "t", "append")
    assert rows(read(spark, "t").filter("n IS NULL")) == [(1, None, [None])]


def test_a_first_write_that_fails_leaves_nothing(spark, store):
    with refused("NULL_KEY"):
        write(more(spark, (None, "a", 1)), "t", primaryKeyFields="id")
    assert list(store.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"primaryKeyField": "id"}, "no option primaryKeyField"),
        ({"path": "/somewhere"}, "spark.firesteel.tables.dir"),
        ({"primaryKeyFields": "name"}, r"has the key \(id\)"),
        ({"primaryKeyFields": "id,"}, "must name columns"),
        ({"streamerAllowOverwrite": "yes"}, "true or false"),
    ],
)
def test_bad_options(items, options, message):
    with refused(message):
        write(items, "items", "append", **options)


def test_what_the_format_does_not_take(spark, items):
    with refused('option."table"'):
        items.write.format("shared").save()
    with refused("takes no path"):
        spark.read.format("shared").load("items")
    with refused("partition columns"):
        items.write.format("shared").partitionBy("name").save(table="t")
    with refused("its own schema"):
        spark.read.format("shared").schema("id int").load(table="items")
    with refused("no option versionAsOf"):
        spark.read.format("shared").load(table="items", versionAsOf=1)
    with refused("Did you mean items"):
        read(spark, "item")
    with refused("twice"):
        write(items, "t", primaryKeyFields="id, ID")


def test_one_set_of_options_serves_writing_and_reading(spark, items):
    options = {"table": "items", "primaryKeyFields": "id", "streamerAllowOverwrite": True}
    items.write.format("shared").mode("append").save(**options)
    assert rows(spark.read.format("shared").load(**options)) == ITEMS
    with refused(r"has the key \(id\)"):
        spark.read.format("shared").load(table="items", primaryKeyFields="name")


@pytest.mark.parametrize("key", ["array(id, 7)", "struct(id, 'x' AS s)"])
def test_a_key_that_is_an_array_or_a_struct(spark, key):
    df = spark.range(3).selectExpr(f"{key} AS k", "id")
    write(df, "t", primaryKeyFields="k")
    assert [tables.get("t", row.k) for row in df.collect()] == df.collect()


def test_a_table_without_a_key(spark, items):
    write(items, "log")
    write(items, "log", "append")
    assert stored("log") == sorted(ITEMS * 2)
    with refused("has no key"):
        write(items, "log", "append", streamerAllowOverwrite=True)
    with refused("has no key"):
        tables.get("log", 1)


def test_values_of_every_kind_come_back(spark):
    values = {
        "boolean": True,
        "tinyint": -128,
        "bigint": 2**63 - 1,
        "float": 0.5,
        "double": float("inf"),
        "decimal(38,10)": Decimal("9" * 28 + "." + "9" * 10),
        "string": "zażółć\0",
        "binary": b"\x00\xff",
        "date": dt.date(1, 1, 1),
        "timestamp": dt.datetime(2024, 2, 29, 1, 2, 3, 456789),
        "timestamp_ntz": dt.datetime(1969, 12, 31, 23, 59, 59, 999999),
        "interval day to second": dt.timedelta(days=-1, microseconds=1),
        "array<string>": ["a", None],
        "map<string,int>": {"a": 1},
        "struct<a:date,b:array<int>>": Row(a=dt.date(2000, 1, 1), b=[]),
    }
    schema = "id int, " + ", ".join(f"`c.{at}` {kind}" for at, kind in enumerate(values))
    records = [(1, *values.values()), (2, *[None] * len(values))]
    write(spark.createDataFrame(records[:1], schema), "t", primaryKeyFields="id")
    write(spark.createDataFrame(records[1:], schema), "t", "append")
    assert rows(read(spark, "t")) == [tables.get("t", 1), tables.get("t", 2)] == records


def test_equal_floats_are_one_key(spark):
    floats = spark.sql("SELECT explode(array(0D, -0D, double('nan'), -double('nan'))) k")
    write(floats, "t", primaryKeyFields="k", streamerAllowOverwrite=False)
    assert [str(tables.get("t", key).k) for key in (-0.0, float("nan"))] == ["0.0", "nan"]
    assert len(tables.open("t")) == 2


def test_vectors_come_back(spark):
    records = [(1, Vectors.dense(1, 2)), (2, Vectors.sparse(2, {1: 3}))]
    for record in records:
        write(spark.createDataFrame([record], ["id", "v"]), "t", "append", primaryKeyFields="id")
    assert rows(read(spark, "t")) == [tables.get("t", 1), tables.get("t", 2)] == records


def test_a_reader_keeps_its_snapshot(spark, items):
    frame, table = read(spark, "items"), tables.open("items")
    write(more(spark, (1, "new", 0)), "items", "append", streamerAllowOverwrite=True)
    tables.drop("items")
    write(spark.range(5), "items")
    assert (rows(frame), table.get(1), table.is_current) == (ITEMS, ITEMS[0], False)


def test_a_small_upsert_writes_little_and_old_versions_go(spark, store):
    everything = spark.range(50_000).selectExpr("id", "id v")
    write(everything, "t", primaryKeyFields="id")
    size, files = bytes_in(store), {path: path.stat() for path in store.rglob("*")}
    write(everything.limit(3), "t", "append", streamerAllowOverwrite=True)
    changed = [path for path in store.rglob("*") if path.is_file() and path not in files]
    assert sum(path.stat().st_size for path in changed) < size / 20
    for _ in range(8):
        write(everything, "t", "append", streamerAllowOverwrite=True)
    assert bytes_in(store) < 3 * size


def test_tables_by_name(spark, items):
    items.write.option("primaryKeyFields", "id").saveAsTable("shared.t")
    more(spark, (3, "c", 30)).write.mode("append").saveAsTable("shared.t")
    more(spark, (4, "d", 40)).toDF("x", "y", "z").write.insertInto("shared.t")
    more(spark, (1, "z", 0)).writeTo("shared.t").option("streamerAllowOverwrite", True).append()
    more(spark, (5, "e", 50)).writeTo("shared.t").overwrite(F.col("count").between(20, 30))
    assert rows(spark.read.table("shared.t")) == [(1, "z", 0), (4, "d", 40), (5, "e", 50)]
    items.write.insertInto("shared.t", overwrite=True)
    assert (stored("t"), tables.open("t").keys) == (ITEMS, ["id"])
    items.select("id").writeTo("shared.t").createOrReplace()
    assert stored("t") == [(1,), (2,)]
    with refused("can't be parquet"):
        items.write.format("parquet").saveAsTable("shared.u")
    with refused("call it `shared`.`u`"):
        items.write.format("shared").saveAsTable("u")


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_agree_with_a_dict(spark, seed):
    draw, model = random.Random(seed), {}
    spark.sql("CREATE TABLE shared.t (a INT, b STRING, v BIGINT, PRIMARY KEY (b, a))")
    for step in range(40):
        size, a = draw.choice([1, 3, 60]), draw.randrange(20)
        batch = [(draw.randrange(20), draw.choice("xyz"), step * 100 + at) for at in range(size)]
        action = draw.choice(["replace", "replace", "skip", "update", "delete"])
        if action == "update":
            spark.sql("UPDATE shared.t SET v = v + ? WHERE a <= ?", [step, a])
            model = {key: v + step * (key[1] <= a) for key, v in model.items()}
        elif action == "delete":
            spark.sql("DELETE FROM shared.t WHERE a % 5 = :a % 5", {"a": a})
            model = {key: v for key, v in model.items() if key[1] % 5 != a % 5}
        else:
            frame = spark.createDataFrame(batch, "a int, b string, v long")
            write(frame, "t", "append", streamerAllowOverwrite=action == "replace")
            for a, b, v in batch:
                model[b, a] = v if action == "replace" else model.get((b, a), v)
        assert {(b, a): v for a, b, v in read(spark, "t").collect()} == model
        assert len(tables.open("t")) == len(model)
        for key in [(b, a) for b in "xyz"]:
            assert getattr(tables.get("t", key), "v", None) == model.get(key)
