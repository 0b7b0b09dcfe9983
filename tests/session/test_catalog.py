"""What the recorded cases can't show: files that must survive, and where we go beyond Spark."""

import pytest
from firesteel import errors
from firesteel.sql import functions as F


def rows(spark, name):
    return sorted(map(tuple, spark.table(name).collect()))


@pytest.mark.parametrize(
    "action",
    [
        lambda spark: spark.sql("CREATE TABLE t (a INT)"),
        lambda spark: spark.sql("CREATE OR REPLACE TABLE t AS SELECT 1 AS a"),
        lambda spark: spark.range(1).write.saveAsTable("t", mode="overwrite"),
        lambda spark: spark.sql("ALTER TABLE other RENAME TO t"),
    ],
)
def test_a_managed_table_never_takes_over_strange_files(start, tmp_path, action):
    stranger = tmp_path / "warehouse" / "t" / "notes.txt"
    stranger.parent.mkdir(parents=True)
    stranger.write_text("mine")
    spark = start()
    spark.sql("CREATE TABLE other (a INT)")
    with pytest.raises(errors.SparkRuntimeException, match="LOCATION_ALREADY_EXISTS"):
        action(spark)
    spark.sql("DROP TABLE IF EXISTS t")
    assert stranger.read_text() == "mine"


def test_external_files_outlive_their_table_and_database(start, tmp_path):
    spark, home = start(), tmp_path / "home"
    spark.range(2).selectExpr("id", "id p").write.partitionBy("p").parquet(home / "data")
    spark.sql("CREATE DATABASE d LOCATION :home", {"home": str(home)})
    spark.catalog.createTable("d.outside", home / "data")
    spark.range(1).write.saveAsTable("d.inside")
    with pytest.raises(errors.AnalysisException, match="external"):
        spark.sql("TRUNCATE TABLE d.outside")
    with pytest.raises(errors.AnalysisException, match="already holds files"):
        spark.sql("CREATE OR REPLACE TABLE d.t LOCATION {p} AS SELECT 1 a", p=home / "data")
    spark.sql("ALTER TABLE d.outside DROP PARTITION (p = 0)")
    assert rows(spark, "d.outside") == [(1, 1)]
    spark.sql("DROP DATABASE d CASCADE")
    assert [path.name for path in home.iterdir()] == ["data"]
    assert spark.read.parquet(home / "data").count() == 2


def test_an_external_table_that_replaces_a_managed_one_frees_its_folder(start, tmp_path):
    spark = start()
    spark.range(1).write.saveAsTable("t")
    spark.range(2).write.saveAsTable("t", mode="overwrite", path=tmp_path / "elsewhere")
    assert spark.catalog.getTable("t").tableType == "EXTERNAL"
    assert not (tmp_path / "warehouse" / "t").exists()


def test_names_and_partition_values_stay_inside_the_warehouse(start, tmp_path):
    spark = start()
    for statement in ("CREATE TABLE `../t` (a INT)", "CREATE DATABASE `../d`"):
        with pytest.raises(errors.AnalysisException, match="INVALID_SCHEMA_OR_RELATION_NAME"):
            spark.sql(statement)
    spark.sql("CREATE TABLE t (a INT, p STRING) PARTITIONED BY (p)")
    spark.sql("INSERT OVERWRITE t PARTITION (p = '/../../..') VALUES (1)")
    assert rows(spark, "t") == [(1, "/../../..")]
    assert [path.name for path in tmp_path.iterdir()] == ["warehouse"]


def test_a_failed_overwrite_leaves_the_table_whole(start):
    spark = start()
    spark.range(3).write.saveAsTable("t")
    failing = spark.range(3).selectExpr("1 / (id - 2) AS x")
    with pytest.raises(errors.ArithmeticException):
        failing.write.saveAsTable("t", mode="overwrite")
    with pytest.raises(errors.ArithmeticException):
        failing.write.insertInto("t", overwrite=True)
    with pytest.raises(errors.ArithmeticException):
        failing.write.saveAsTable("new")
    assert rows(spark, "t") == [(0,), (1,), (2,)]
    assert not spark.catalog.tableExists("new")
    spark.range(1).write.saveAsTable("new")


def test_a_table_can_be_overwritten_from_itself(start):
    spark = start()
    spark.range(2).write.saveAsTable("t")
    spark.sql("INSERT OVERWRITE t SELECT id + 10 FROM t")
    spark.table("t").withColumn("b", F.lit(1)).write.saveAsTable("t", mode="overwrite")
    assert rows(spark, "t") == [(10, 1), (11, 1)]


def test_hive_support_remembers_the_catalog(start):
    spark = start(spark_sql_catalogImplementation="hive")
    spark.sql("CREATE DATABASE d COMMENT 'kept'")
    spark.range(2).selectExpr("id", "id p").write.partitionBy("p").saveAsTable("d.t", "json")
    spark.sql("CREATE VIEW v AS SELECT count(*) n FROM d.t")
    spark.sql("CREATE TABLE gone (a INT)")
    spark.sql("DROP TABLE gone")
    spark = start(spark_sql_catalogImplementation="hive")
    spark.sql("INSERT INTO d.t VALUES (5, 5)")
    assert rows(spark, "v") == [(3,)]
    assert spark.catalog.getDatabase("d").description == "kept"
    assert not spark.catalog.tableExists("gone")


def test_show_create_table_makes_the_same_table(start):
    spark = start()
    spark.sql("""CREATE TABLE t (`a b` DECIMAL(5, 1) COMMENT 'it\\'s', p INT) USING csv
        OPTIONS (sep ';', header true) PARTITIONED BY (p) CLUSTERED BY (`a b`) INTO 2 BUCKETS
        COMMENT 'x' TBLPROPERTIES (a.b = 'c');""")
    statement = spark.catalog.getCreateTableString("t")
    described = spark.sql("DESCRIBE EXTENDED t").collect()
    spark.catalog.dropTable("t")
    spark.sql(statement)
    assert spark.sql("DESCRIBE EXTENDED t").collect() == described
    assert ("Storage Properties", "[header=true, sep=;]", "") in described


def test_write_to(start):
    spark = start()

    def writer(*data):
        return spark.createDataFrame(data, "p int, v string").writeTo("t")

    with pytest.raises(errors.AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        writer((1, "a")).append()
    writer((1, "a"), (2, "b")).partitionedBy(F.col("p")).createOrReplace()
    writer((3, None)).append()
    writer((1, "c")).overwritePartitions()
    writer((4, "d")).overwrite(F.col("v") == "b")
    assert set(spark.table("t").collect()) == {("c", 1), (None, 3), ("d", 4)}
    spark.range(1).writeTo("t").using("json").replace()
    assert rows(spark, "t") == [(0,)]


def test_refresh_sees_files_that_something_else_wrote(start, tmp_path):
    spark, folder = start(), tmp_path / "lines"
    folder.mkdir()
    (folder / "a.txt").write_text("a\n")
    spark.catalog.createTable("t", folder, "text")
    spark.sql("CACHE TABLE v AS SELECT * FROM t")
    (folder / "b.txt").write_text("b\n")
    spark.sql("CREATE TEMP VIEW unrelated AS SELECT 1")
    spark.sql("DROP VIEW unrelated")
    assert rows(spark, "v") == [("a",)]
    spark.sql("REFRESH TABLE v")
    assert rows(spark, "v") == [("a",), ("b",)]
    assert spark.catalog.isCached("v")


def test_a_view_keeps_its_arguments_and_frames(spark):
    session = spark.newSession()
    text = "CREATE TEMP VIEW IDENTIFIER(:name) AS SELECT id FROM {df} WHERE id > :low"
    session.sql(text, {"name": "v", "low": 1}, df=session.range(3))
    assert rows(session, "v") == [(2,)]


def test_views_nest_to_a_limit(spark):
    session = spark.newSession()
    session.range(1).createTempView("v0")
    for depth in range(1, 91):
        session.sql(f"CREATE TEMP VIEW v{depth} AS SELECT id + 1 AS id FROM v{depth - 1}")
    session.range(5, 6).createOrReplaceTempView("v0")
    assert rows(session, "v90") == [(95,)]
    for depth in range(91, 120):
        session.sql(f"CREATE TEMP VIEW v{depth} AS SELECT id + 1 AS id FROM v{depth - 1}")
    session.range(1).createOrReplaceTempView("v0")
    with pytest.raises(errors.AnalysisException, match="VIEW_EXCEED_MAX_NESTED_DEPTH"):
        session.table("v119")


def test_text_too_long_for_its_column_is_refused(start):
    spark = start()
    spark.sql("CREATE TABLE t (v VARCHAR(2))")
    with pytest.raises(errors.SparkRuntimeException, match="too long for `v`"):
        spark.sql("INSERT INTO t VALUES ('abc')")


def test_explain_and_functions(spark):
    session = spark.newSession()
    assert "Physical Plan" in session.sql("EXPLAIN FORMATTED SELECT 1").first().plan
    session.udf.register("twice", lambda n: 2 * n)
    assert session.sql("SHOW USER FUNCTIONS").collect() == [("twice",)]
    assert session.sql("SHOW FUNCTIONS LIKE 'uppe*'").collect() == [("upper",)]
    session.sql("DROP TEMPORARY FUNCTION twice")
    assert not session.catalog.functionExists("twice")


def test_an_unknown_table_gets_the_nearest_name(spark):
    session = spark.newSession()
    session.range(1).createTempView("orders")
    with pytest.raises(errors.AnalysisException, match="Did you mean orders"):
        session.sql("SELECT * FROM ordres")


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE t SET a = 1", "UPDATE"),
        ("/* note */ merge INTO t USING u ON true", "MERGE"),
        ("CREATE FUNCTION f AS 'a.B'", "CREATE FUNCTION"),
        ("CREATE INDEX i ON t (a)", "CREATE INDEX"),
        ("CREATE TABLE t (a INT DEFAULT 1)", "DEFAULT"),
        ("CREATE TABLE t (a INT) USING delta", "delta"),
        ("CREATE TABLE t (a INT, PRIMARY KEY (a))", "constraint PRIMARY"),
        ("SHOW GRANTS", "SHOW GRANTS"),
    ],
)
def test_an_unsupported_statement_is_named(spark, statement, named):
    with pytest.raises(NotImplementedError, match=named):
        spark.sql(statement)


@pytest.mark.parametrize(
    "statement",
    ["DROP VIEW v now", "DROP VIEW", "CREATE TABLE t (a", "CREATE VIEW w AS", "", "SHOW"],
)
def test_a_malformed_statement_changes_nothing(spark, statement):
    session = spark.newSession()
    session.range(1).createTempView("v")
    with pytest.raises(errors.ParseException):
        session.sql(statement)
    assert session.catalog.tableExists("v")
