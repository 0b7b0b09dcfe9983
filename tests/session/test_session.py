import datetime as dt
import subprocess
import sys

import pytest
from firesteel import errors
from firesteel.sql import SparkSession, SQLContext
from firesteel.sql import functions as F


def test_builder_gives_the_running_session_new_settings(start):
    spark = start()
    again = SparkSession.builder.config("my.flag", True).master("local[7]").getOrCreate()
    assert again is spark is SparkSession.active()
    assert (spark.conf.get("my.flag"), spark.conf.get("spark.master")) == ("true", "local[2]")


def test_a_session_stops_and_another_starts_clean(start):
    with start(my_key="1") as first:
        first.range(1).createTempView("v")
    assert SparkSession.getActiveSession() is None
    second = start()
    first.stop()
    assert second.range(3).count() == 3
    assert second.conf.get("my.key", None) is None
    assert not second.catalog.tableExists("v")


def test_a_refused_setting_leaves_nothing_running(start):
    with pytest.raises(errors.PySparkException, match="shuffle.partitions"):
        start(spark_sql_shuffle_partitions="many")
    assert SparkSession.getActiveSession() is None
    assert SparkSession.builder.getOrCreate().range(2).count() == 2


def test_new_session_shares_tables_only(start):
    spark = start(my_key="first")
    spark.conf.set("my.key", "changed")
    spark.range(2).write.saveAsTable("t")
    spark.range(1).createTempView("v")
    spark.udf.register("twice", lambda n: 2 * n)
    spark.sql("CREATE DATABASE elsewhere")
    spark.sql("USE elsewhere")
    other = spark.newSession()
    assert [table.name for table in other.catalog.listTables()] == ["t"]
    assert other.conf.get("my.key") == "first"
    assert other.sql("SELECT current_database(), count(*) FROM t").first() == ("default", 2)
    with pytest.raises(errors.AnalysisException, match="twice"):
        other.sql("SELECT twice(1)")


@pytest.mark.parametrize(("zone", "setting"), [("Asia/Tokyo", "Asia/Tokyo"), ("UTC+3", "-03:00")])
def test_time_zone_is_that_of_the_machine(start, clock, zone, setting):
    clock(zone)
    spark = start()
    assert spark.conf.get("spark.sql.session.timeZone") == setting
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    spark.conf.unset("spark.sql.session.timeZone")
    assert spark.conf.get("spark.sql.session.timeZone") == setting


def test_current_user(start, monkeypatch):
    monkeypatch.setenv("SPARK_USER", "ann")
    assert start().sql("SELECT current_user()").first()[0] == "ann"


@pytest.mark.parametrize(
    "value", ["x' OR 1=1 --", "\\'", "{a}", "${x}", None, -3, dt.date(2020, 1, 2), b"\0'"]
)
def test_a_field_or_an_argument_stays_a_value(spark, value):
    assert spark.sql("SELECT {v}, :v", {"v": value}, v=value).collect() == [(value, value)]


def test_a_negative_field_after_a_minus_is_not_a_comment(spark):
    assert spark.sql("SELECT 5-{n}", n=-3).first()[0] == 8


def test_fields_leave_no_views_behind(spark):
    session = spark.newSession()
    df = session.createDataFrame([(1,)], ["sum(a.b)"])
    assert session.sql("SELECT {c} FROM {df}", c=df["`sum(a.b)`"], df=df).first()[0] == 1
    assert not [table for table in session.catalog.listTables() if table.isTemporary]


def test_table_functions(spark):
    assert spark.tvf.posexplode(F.lit(["a", "b"])).collect() == [(0, "a"), (1, "b")]
    assert spark.tvf.stack(F.lit(2), F.lit(1), F.lit(2)).collect() == [(1,), (2,)]


def test_sql_context_wraps_the_session(spark):
    context = SQLContext(spark.sparkContext).newSession()
    context.registerDataFrameAsTable(context.createDataFrame([(1,)], ["a"]), "v")
    assert "v" in context.tableNames()
    assert context.sql("SELECT a FROM v").collect() == [(1,)]


def test_what_is_missing_is_named(spark):
    with pytest.raises(AttributeError, match="does not support SparkSession.readStream"):
        spark.readStream  # noqa: B018
    with pytest.raises(AttributeError, match="has no attribute `raed`"):
        spark.raed  # noqa: B018
    with pytest.raises(NotImplementedError, match="Spark Connect"):
        SparkSession.builder.remote("local").getOrCreate()
    with pytest.raises(NotImplementedError, match="avro"):
        spark.read.format("avro").load("anywhere")


def test_a_first_query_imports_nothing_heavy():
    program = """
import sys
from firesteel.sql import SparkSession
SparkSession.builder.getOrCreate().createDataFrame([(1, "a")]).collect()
print(sorted({"numpy", "pandas", "pyarrow", "cloudpickle"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
