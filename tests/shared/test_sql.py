"""The database `shared` in SQL and in the catalog."""

from decimal import Decimal

import pytest
from firesteel import tables

from .helpers import ITEMS, refused, rows, stored, write


@pytest.fixture(params=["with a key", "without a key"])
def either(request, spark, items):
    """`items` again, for commands that work in another way without a key."""
    if request.param == "without a key":
        tables.drop("items")
        write(items, "items")


def affected(spark, statement, args=None):
    return spark.sql(statement, args).first().num_affected_rows


def test_queries(spark, items):
    query = "SELECT a.name, items.count FROM SHARED.Items a JOIN shared.items USING (id)"
    assert rows(spark.sql(query)) == [("a", 10), ("b", 20)]
    assert rows(spark.table("spark_catalog.shared.items").filter("id = 2")) == [ITEMS[1]]
    spark.sql("USE shared")
    assert rows(spark.range(5).filter("id IN (SELECT id FROM items)")) == [(1,), (2,)]


@pytest.mark.parametrize(
    "condition",
    [
        "a IN (1, 1, 2, 99) AND b = '1'",
        "a IN (1, NULL) AND b IN ('0', '1', 'x')",
        "a IN (1, 2) AND a IN (2, 3) AND b = '0' AND id > 0",
        "a IN (1, 2.5) AND b = '0'",
        "a IN (1, 5000000000) AND b = '0'",
        "a NOT IN (1, 2) AND b = '0'",
        "a IN (1, 2) OR b = '0'",
    ],
)
def test_a_look_up_by_the_index_gives_what_a_scan_gives(spark, condition):
    df = spark.range(20).selectExpr("int(id div 2) a", "string(id % 2) b", "id")
    write(df, "t", primaryKeyFields="a, b")
    spark.sql("DELETE FROM shared.t WHERE id = 5")
    assert rows(spark.table("shared.t").where(condition)) == rows(
        df.where("id != 5").where(condition)
    )


def test_insert(spark, items):
    spark.sql("INSERT INTO shared.items VALUES (3, 'c', 30)")
    spark.sql("INSERT INTO shared.items (count, ID) VALUES (?, ?)", [40, 4])
    spark.sql("INSERT INTO shared.items BY NAME SELECT 'e' name, max(id) + 1 id FROM shared.items")
    spark.sql("INSERT INTO shared.items WITH (streamerAllowOverwrite = true) VALUES (1, 'z', 0)")
    assert stored("items") == [(1, "z", 0), ITEMS[1], (3, "c", 30), (4, None, 40), (5, "e", None)]
    spark.sql(
        "WITH w AS (FROM shared.items) INSERT OVERWRITE shared.items SELECT * FROM w WHERE id = 2"
    )
    assert (stored("items"), tables.open("items").keys) == ([ITEMS[1]], ["id"])


def test_sql_rounds_to_fit_floats_and_decimals(spark):
    spark.sql("CREATE TABLE shared.t (id INT PRIMARY KEY, price DECIMAL(4, 2), share FLOAT)")
    spark.sql("INSERT INTO shared.t VALUES (1, 9.99, 0.5)")
    spark.sql("UPDATE shared.t SET price = price * 1.1, share = share / 2, id = id * 4 / 2")
    with refused("can't hold 109.9"):
        spark.sql("UPDATE shared.t SET price = price * 10")
    assert stored("t") == [(2, Decimal("10.99"), 0.25)]


def test_update(spark, either):
    statement = (
        "UPDATE shared.items AS i SET i.count = count + ?, name = concat(name, ?) WHERE i.id = ?"
    )
    assert affected(spark, statement, [5, "'; --", 2]) == 1
    assert stored("items") == [ITEMS[0], (2, "b'; --", 25)]
    assert affected(spark, "UPDATE shared.items SET id = count, count = id, name = NULL;") == 2
    assert stored("items") == [(10, None, 1), (25, None, 2)]
    spark.sql(
        "UPDATE shared.items"
        " SET count = (SELECT max(o.id) FROM shared.items o WHERE o.id > items.id)"
        " WHERE id IN (SELECT min(id) FROM shared.items) -- the first"
    )
    assert stored("items") == [(10, None, 25), (25, None, 2)]


def test_a_statement_may_qualify_columns_and_begin_with_common_tables(spark, either):
    spark.sql("UPDATE shared.items SET shared.items.count = shared.items.count + items.id")
    common = "WITH a (id) AS (SELECT ?), b AS (FROM a)"
    spark.sql(
        f"{common} UPDATE shared.items SET count = (SELECT max(id) FROM b) + count + ?"
        " WHERE id IN (SELECT id FROM b) AND name = ?",
        [2, 100, "b"],
    )
    assert stored("items") == [(1, "a", 11), (2, "b", 124)]
    spark.sql(f"{common} DELETE FROM shared.items WHERE id + ? IN (SELECT id FROM b)", [7, 5])
    spark.sql(f"{common} INSERT INTO shared.items SELECT id, ?, 0 FROM b", [3, "c"])
    assert stored("items") == [(1, "a", 11), (3, "c", 0)]
    assert rows(spark.sql(f"{common} SELECT (id) update FROM b", [4])) == [(4,)]


def test_delete(spark, either):
    assert affected(spark, "DELETE FROM shared.items WHERE shared.items.id = 7") == 0
    assert tables.open("items").version == 1
    assert affected(spark, "DELETE FROM shared.items i WHERE nullif(i.id, 1) = 2") == 1
    assert stored("items") == [ITEMS[0]]
    spark.sql("DELETE FROM shared.items WHERE id IN (SELECT id FROM {ids})", ids=spark.range(1))
    assert affected(spark, "DELETE FROM shared.items") == 1
    assert stored("items") == []


@pytest.mark.parametrize("options", [{"primaryKeyFields": "id"}, {}])
def test_a_random_condition_is_evaluated_once(spark, options):
    write(spark.range(500).selectExpr("id", "0 v"), "t", **options)
    changed = affected(spark, "UPDATE shared.t SET v = 1 WHERE rand() < 0.5")
    totals = spark.sql("SELECT count(*), count(DISTINCT id), sum(v) FROM shared.t")
    assert rows(totals) == [(500, 500, changed)]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (
            "INSERT INTO shared.items VALUES (3, 'c', 1), (1, 'z', 0)",
            r"id=1 .* WITH \(streamerAllow",
        ),
        ("INSERT INTO shared.items (name) VALUES ('z')", "NULL_KEY"),
        ("INSERT INTO shared.items VALUES (3, 'c')", "NOT_ENOUGH_DATA_COLUMNS"),
        ("INSERT INTO shared.items VALUES (3, 30, 'c')", "CANNOT_SAFELY_CAST"),
        ("INSERT INTO shared.items PARTITION (id = 3) VALUES ('c', 1)", "PARTITION"),
        ("UPDATE shared.items SET id = 2 WHERE id = 1", "DUPLICATE_KEY.*id=2.*of its own"),
        ("UPDATE shared.items SET id = NULL WHERE id = 1", "NULL_KEY"),
        ("UPDATE shared.items SET count = count / 4", "can't hold 2.5"),
        ("UPDATE shared.items SET count = 1 div (id - 2)", "DIVIDE_BY_ZERO"),
        ("UPDATE shared.items SET count = 1, COUNT = 2", "more than one column"),
        ("UPDATE shared.items SET counts = 1 WHERE false", "no column `counts`"),
        ("UPDATE shared.items SET count = sum(count)", "GROUP"),
        ("UPDATE shared.items SET count = explode(array(1, 2))", "GENERATOR"),
        ("UPDATE shared.items SET count = 1 WHER id = 1", "PARSE_SYNTAX_ERROR"),
        ("DELETE FROM shared.items WHERE id > 0 LIMIT 1", "PARSE_SYNTAX_ERROR"),
        ("DELETE FROM shared.items LIMIT 1", "PARSE_SYNTAX_ERROR"),
        ("DELETE FROM shared.items WHERE", "PARSE_SYNTAX_ERROR"),
        ("DELETE FROM shared.items WHER", "PARSE_SYNTAX_ERROR"),
        ("DELETE FROM shared.itemz", "Did you mean items"),
        ("DELETE FROM items", "only shared tables"),
        ("DROP VIEW shared.items", "Use DROP TABLE"),
        ("DROP DATABASE shared CASCADE", "SCHEMA_NOT_FOUND"),
        ("ALTER TABLE shared.items RENAME TO other", "ALTER on a shared table"),
        ("CREATE OR REPLACE VIEW shared.items AS SELECT 1", "only shared tables"),
        ("CREATE TABLE shared.items (id INT)", "ALREADY_EXISTS"),
        ("CREATE OR REPLACE TABLE shared.items (id INT) USING csv", "USING shared"),
        ("CREATE OR REPLACE TABLE shared.items (id INT, a INT NOT NULL)", "NOT NULL"),
        ("CREATE OR REPLACE TABLE shared.items (a INT PRIMARY KEY, b INT PRIMARY KEY)", "once"),
    ],
)
def test_a_statement_that_fails_changes_nothing(spark, items, statement, message):
    with refused(message):
        spark.sql(statement)
    assert (stored("items"), tables.open("items").version) == (ITEMS, 1)


def test_create_truncate_and_drop(spark, items, store):
    spark.sql(
        "CREATE TABLE shared.t USING shared OPTIONS (primaryKeyFields 'name,id')"
        " AS SELECT * FROM shared.items"
    )
    spark.sql("CREATE TABLE IF NOT EXISTS shared.t (other INT)")
    assert stored("t") == ITEMS
    statement = spark.sql("SHOW CREATE TABLE shared.t").first()[0]
    spark.sql("DROP TABLE shared.t")
    spark.sql("DROP TABLE IF EXISTS shared.t")
    with refused("TABLE_OR_VIEW_NOT_FOUND"):
        spark.sql("DROP TABLE shared.t")
    spark.sql(statement)
    assert (tables.schema("t"), tables.open("t").keys) == (items.schema, ["name", "id"])
    spark.sql("TRUNCATE TABLE shared.items")
    assert (stored("items"), tables.open("items").keys) == ([], ["id"])
    spark.catalog.dropTable("shared.items")
    spark.catalog.dropTable("shared.t")
    assert list(store.iterdir()) == []


def test_the_catalog(spark, items):
    assert rows(spark.sql("SHOW TABLES IN shared")) == [("shared", "items", False)]
    assert rows(spark.sql("SHOW VIEWS IN shared")) == []
    assert [tuple(row[:2]) for row in spark.sql("DESCRIBE shared.items").collect()] == items.dtypes
    assert ("Primary Key", "id", "") in rows(spark.sql("DESCRIBE EXTENDED shared.items"))
    assert [table.tableType for table in spark.catalog.listTables("shared")] == ["SHARED"]
    assert [column.name for column in spark.catalog.listColumns("shared.items")] == items.columns
    assert spark.catalog.tableExists("shared.items")
    assert not spark.catalog.tableExists("shared.other")
    for hint in ("CACHE", "REFRESH", "UNCACHE"):
        spark.sql(f"{hint} TABLE shared.items")
    assert rows(spark.table("shared.items")) == ITEMS


def test_a_view_follows_the_table_and_keeps_its_cache_until_then(spark, items):
    spark.sql("CREATE TEMP VIEW ids AS SELECT id FROM shared.items")
    spark.sql("CREATE TEMP VIEW noisy AS SELECT id, uuid() FROM ids")
    spark.sql("CACHE TABLE noisy")
    assert rows(spark.table("noisy")) == rows(spark.table("noisy"))
    tables.sql("DELETE FROM items WHERE id = 1")
    assert rows(spark.sql("SELECT id FROM noisy")) == [(2,)]


def test_a_view_may_name_the_format(spark, items):
    spark.sql("CREATE TEMPORARY VIEW v USING shared OPTIONS (table 'items')")
    tables.sql("DELETE FROM items WHERE id = 1")
    assert rows(spark.table("v")) == [ITEMS[1]]


def test_a_database_of_the_program_s_own_may_be_called_shared(spark, items, tmp_path):
    spark.sql("CREATE DATABASE shared LOCATION ?", [str(tmp_path / "own")])
    try:
        items.write.saveAsTable("shared.files")
        assert rows(spark.table("shared.files")) == rows(spark.table("shared.items")) == ITEMS
        assert [table.name for table in spark.catalog.listTables("shared")] == ["files", "items"]
        spark.sql("CREATE TABLE shared.keyed (id INT PRIMARY KEY)")
    finally:
        spark.sql("DROP DATABASE shared CASCADE")
    assert tables.list() == ["items", "keyed"]
