"""Types, rows, `createDataFrame`, `toPandas`, settings and the arguments of `sql`."""

import array
import datetime as dt
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Row
from pyspark.sql import functions as F
from pyspark.sql import types as T

from ..printing import attempt, dump, setting

Point = namedtuple("Point", "y x")


class Person:
    def __init__(self, name, age):
        self.name, self.age = name, age


def case_inference_of_rows(spark):
    dump(spark.createDataFrame([Point(1, "a"), Point(None, "b")]))
    dump(spark.createDataFrame([Person("Ann", 3)]))
    dump(spark.createDataFrame([[1, 2, 3]], ["only"]))
    dump(spark.createDataFrame([{"b": 1, "a": "x"}], ["first", "second"]))
    dump(spark.createDataFrame([(1, 2)], ["same", "same"]))
    dump(spark.createDataFrame(iter([("a", True), (1.5, None), (True, False)]), ("s", "b")))
    attempt("scalars", lambda: spark.createDataFrame([1, 2]))
    attempt("nothing", lambda: spark.createDataFrame([]))
    attempt("empty list", lambda: spark.createDataFrame([([],)]))
    attempt("set", lambda: spark.createDataFrame([({1},)]))
    attempt("list and int", lambda: spark.createDataFrame([([1],), (1,)]))


def case_inference_of_values(spark):
    moment = dt.datetime(2020, 2, 29, 1, 2, 3, 4)
    zoned = moment.replace(tzinfo=dt.timezone(dt.timedelta(hours=2)))
    dump(spark.createDataFrame([(b"a", bytearray(b"b"), moment, zoned, dt.timedelta(-1, 2, 3))]))
    nested = ([[1], []], [(1, "a")], {"k": [1.5]}, {1: {"a": None, "b": 2}}, Point(1, [Row(z=1)]))
    dump(spark.createDataFrame([nested, (None,) * 5]))
    dump(spark.createDataFrame([tuple(array.array(code, [1, 2]) for code in "bhilfdB")]))
    with setting(spark, "spark.sql.pyspark.inferNestedDictAsStruct.enabled", "true"):
        dump(spark.createDataFrame([({"b": 1, "a": "x"},), ({"c": 2.0},)]))


def case_given_schema(spark):
    create = spark.createDataFrame
    dump(create([1, None], "int"))
    dump(create([[1], None], T.ArrayType(T.LongType())))
    dump(create([{"b": 2, "extra": 0}, Row(x=1, y=2), [3, 4]], "a int, b long"))
    dump(create([(1, 2.5, True, dt.date(2020, 1, 2))], "a string, b string, c string, d string"))
    dump(create([(Decimal("1.005"),), (Decimal("-2.5"),), (Decimal("NaN"),)], "m decimal(5,2)"))
    dump(create([(Decimal("1" * 38),)], "m decimal(38,0)"))
    dump(create([(dt.datetime(2020, 1, 2, 3), dt.datetime(1, 1, 2))], "d date, t timestamp_ntz"))
    dump(create([(0.1, (1, 2), {"p": 1})], "f float, xs array<byte>, s struct<p:int,q:int>"))
    dump(create([("x", 1)], "a int, b int", verifySchema=False))
    attempt("text for int", lambda: create([("1",)], "a int"))
    attempt("bool for int", lambda: create([(True,)], "a int"))
    attempt("date for timestamp", lambda: create([(dt.date(2020, 1, 1),)], "a timestamp"))
    attempt("too big", lambda: create([(128,)], "a byte"))
    attempt("too short", lambda: create([(1,)], "a int, b int"))
    attempt("null", lambda: create([(None,)], "a int not null"))
    attempt("null key", lambda: create([({None: 1},)], "a map<int,int>"))
    attempt("bad type", lambda: create([(1,)], "a integr"))


def case_slices(spark):
    for count in (0, 1, 3, 5, 2049, 5000):
        df = spark.createDataFrame([(i,) for i in range(count)], "a int")
        print(count, df.rdd.glom().map(len).collect())
    for count in (1, 5):
        print(
            spark.createDataFrame(pd.DataFrame({"a": range(count)})).rdd.glom().map(len).collect()
        )


def case_from_rdd(spark):
    sc = spark.sparkContext
    dump(spark.createDataFrame(sc.parallelize([(1, None), (2, "b")]), ["n", "s"]))
    dump(sc.parallelize([Row(a=1, b=[1.5])]).toDF())
    dump(spark.createDataFrame(sc.parallelize([1.5, 2.5]), "double"))
    dump(spark.createDataFrame(sc.parallelize([(None,), (3,)]), ["n"], samplingRatio=1.0))
    attempt("only null", lambda: spark.createDataFrame(sc.parallelize([(None,)])))


def case_from_pandas(spark):
    pdf = pd.DataFrame(
        {
            "i": np.array([1, 2], "int32"),
            "x": [1.5, np.nan],
            "s": ["a", None],
            "t": pd.to_datetime(["2020-06-01 12:00:00", None]),
            "c": pd.Categorical(["p", "q"]),
            "n": pd.array([1, None], "Int64"),
            "d": [dt.date(2020, 1, 1), None],
            "xs": [[1, 2], None],
            "o": [{"k": 1}, {"k": 2}],
            "m": [Decimal("1.50"), None],
            "w": pd.to_timedelta([1, 2], "s"),
            7: [True, False],
        }
    )
    dump(spark.createDataFrame(pdf))
    dump(spark.createDataFrame(pdf[["i", "s"]], ["a", "b"]))
    dump(spark.createDataFrame(pdf[["i", "o", "m"]], "a double, b map<string,int>, c decimal(4,1)"))
    dump(spark.createDataFrame(pd.DataFrame({"a": [1.0, np.nan]}), "a int"))
    dump(spark.createDataFrame(pdf[["i"]][:0], "a int"))
    with setting(spark, "spark.sql.session.timeZone", "Asia/Tokyo"):
        dump(spark.createDataFrame(pdf[["t"]]))
        dump(spark.createDataFrame(pdf[["t"]], "t timestamp_ntz"))
    with setting(spark, "spark.sql.execution.arrow.pyspark.enabled", "false"):
        dump(spark.createDataFrame(pdf[["i", "x"]]))


def case_from_arrow_and_numpy(spark):
    stamps = pa.array([0, None], pa.timestamp("ms"))
    table = pa.table({"a": pa.array([1, 2], pa.int16()), "s": ["x", None], "t": stamps})
    dump(spark.createDataFrame(table))
    dump(spark.createDataFrame(table, "a long, s string, t timestamp_ntz"))
    dump(spark.createDataFrame(np.arange(3)))
    dump(spark.createDataFrame(np.eye(2, dtype="float32")))
    dump(spark.createDataFrame(np.eye(2), ["p", "q"]))
    attempt("cube", lambda: spark.createDataFrame(np.zeros((1, 1, 1))))


def case_to_pandas(spark):
    schema = """i int, n int, b boolean, f float, s string, d date, t timestamp, u timestamp_ntz,
        w interval day to second, m decimal(4,2), raw binary, xs array<int>, kv map<string,int>,
        p struct<a:int,b:array<string>>, ts array<timestamp>"""
    at = dt.datetime(2020, 6, 1, 12)
    row = (1, 2, True, 0.5, "x", at.date(), at, at, dt.timedelta(1), Decimal("1.5"), b"a", [1])
    df = spark.createDataFrame([(*row, {"k": 1}, (1, ["z"]), [at]), (2,) + (None,) * 14], schema)
    with setting(spark, "spark.sql.session.timeZone", "America/New_York"):
        for name, series in df.toPandas().items():
            print(name, series.dtype, series.tolist())
    print(df.select("i", "f", "s", "t").limit(0).toPandas().dtypes.astype(str).tolist())


def case_schema_texts(spark):
    ddl = """a int not null comment 'it is', `b c` map<string,array<struct<d:decimal(5,1)>>>,
        e interval day to hour, f timestamp_ntz, g void"""
    schema = T.DataType.fromDDL(ddl)
    print(repr(schema), schema.json(), schema.simpleString(), schema.toDDL(), sep="\n")
    print(schema.treeString(), schema.treeString(2), sep="")
    print(T.StructType.fromJson(schema.jsonValue()) == schema, schema[1:3].fieldNames())


def case_literals(spark):
    values = [1, 2**31, 1.5, "a", b"b", None, Decimal("0.050"), Decimal("1E+3"), [1, 2.5]]
    values += [dt.date(2020, 1, 2), dt.datetime(2020, 1, 2, 3), dt.timedelta(hours=1)]
    dump(spark.range(1).select([F.lit(value) for value in values]))


def case_sql_fields(spark):
    df = spark.createDataFrame([(1, "it's"), (2, "a\\b")], ["n", "some text"])
    for text in ("it's", "a\\b", "' OR '1' = '1"):
        dump(spark.sql("SELECT n FROM {df} WHERE {c} = {t}", df=df, c=df["some text"], t=text))
    dump(spark.sql("SELECT {df.n} FROM {df} WHERE n IN {ns} AND {yes}", df=df, ns=(2, 3), yes=True))
    attempt("expression", lambda: spark.sql("SELECT {c} FROM {df}", df=df, c=df.n + 1))
    attempt("args", lambda: spark.sql("SELECT ?", 1))


def case_settings(spark):
    def outcome(action):
        try:
            print(action())
        except Exception as error:
            print(type(error).__name__, error.getCondition())

    conf = spark.conf
    outcome(lambda: conf.get("no.such.key"))
    outcome(lambda: conf.get("no.such.key", None))
    outcome(lambda: conf.get("spark.sql.ansi.enabled", "false"))
    outcome(lambda: conf.set("spark.sql.warehouse.dir", "x"))
    outcome(lambda: conf.set("spark.executor.memory", "1g"))
    print(
        [conf.isModifiable(k) for k in ("spark.sql.ansi.enabled", "spark.sql.warehouse.dir", "k")]
    )
    for statement in ("SET my.key = it's a=b ;", "SET my.key", "RESET my.key", "SET my.key"):
        dump(spark.sql(statement))
    with setting(spark, "spark.sql.session.timeZone", "UTC"):
        dump(spark.sql("SET TIME ZONE 'Asia/Tokyo'"))
        dump(spark.sql("SELECT current_timezone()"))
