"""Reading and writing CSV, JSON and Parquet."""

import os
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from pyspark.sql import functions as F

from ..printing import dump, file_with, texts, written_text

NAN, INF = float("nan"), float("inf")


def case_csv_quotes_and_empty_fields(spark):
    text = (
        'id,note,last\n1,,x\n2,"",x\n3,"a,b",x\n4,"say \\"hi\\"",x\n\n'
        '5, padded ,x\n6,NA,x\n7,6" nail,x\n'
    )
    path = file_with("notes.csv", text)
    dump(spark.read.csv(path, header=True))
    dump(spark.read.csv(path, header=True, nullValue="NA").filter("note is null"))


def case_csv_inference(spark):
    text = (
        "small,big,mixed,flag,day,moment,blank,zip,,small\n"
        "1,3000000000,1,true,2022-05-01,2022-05-01 10:00:00,,00501,a,x\n"
        "2,4,2.5,FALSE,2022-05-02,2022-05-02T11:30:00Z,,10001,b,y\n"
    )
    path = file_with("kinds.csv", text)
    dump(spark.read.csv(path, header=True, inferSchema=True))
    print(spark.read.csv(path).schema.simpleString())


def case_csv_malformed_rows(spark):
    path = file_with("ragged.csv", "1,ok,2.5\n2,short\nthree,bad id,1.0\n4,long,3.5,surplus\n")
    schema = "id int, note string, x double"
    dump(spark.read.csv(path, schema=schema, mode="PERMISSIVE"))
    dump(spark.read.csv(path, schema=schema + ", _corrupt_record string"))
    dump(spark.read.csv(path, schema=schema, mode="DROPMALFORMED"))


def case_csv_written_text(spark):
    data = [
        ("", 1e10, datetime(2021, 3, 4, 5, 6, 7), True),
        (None, None, None, None),
        ('a "b", c', 2.0, datetime(2021, 3, 4, 5, 6, 7, 123456), False),
        ("  edge ", NAN, None, None),
    ]
    df = spark.createDataFrame(data, "s string, x double, t timestamp, b boolean")
    df.coalesce(1).write.csv(
        os.path.abspath("out"),
        header=True,
        ignoreLeadingWhiteSpace=True,
        ignoreTrailingWhiteSpace=True,
        timestampFormat="yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    )
    print(written_text("out"), os.path.exists("out/_SUCCESS"))


def case_json_inference(spark):
    lines = [
        '{"z": 1, "mix": 1, "num": 1, "obj": {"b": 1}, "none": null, "xs": []}',
        '{"z": 2, "mix": "two", "num": 2.5, "obj": {"a": "2020-01-01"}, "xs": [1, null]}',
        '{"z": 3, "mix": {"k": true}}',
        '{"z": 4, "mix": ',
    ]
    dump(spark.read.json(file_with("events.json", "\n".join(lines))))


def case_json_written_text(spark):
    data = [
        (1, 'é "q"\n', 1e-5, [None, 2], datetime(2020, 6, 7, 8, 9, 10), Decimal("2.50")),
        (2,) + (None,) * 5,
    ]
    df = spark.createDataFrame(
        data, "id int, s string, x double, xs array<int>, t timestamp, m decimal(4,2)"
    )
    df.withColumn("void", F.lit(None)).coalesce(1).write.json(os.path.abspath("out"))
    print(written_text("out"))


def case_json_functions(spark):
    df = texts(spark, '{"a": {"b": [4, 5]}, "n": 7}', '{"a": null, "n": "many"}', "not json", None)
    paths = ["$.a", "$.a.b[1]", "$.n", "n"]
    dump(df.select([F.get_json_object("s", path).alias(f"c{i}") for i, path in enumerate(paths)]))
    dump(df.select(F.from_json("s", "n int, a struct<b:array<int>>")))


def case_parquet_int96_timestamps(spark):
    import pyarrow as pa
    import pyarrow.parquet as pq

    moments = [datetime(9999, 12, 31, 23, 59, 59), datetime(1969, 12, 31, 23, 59, 59, 999999), None]
    table = pa.table({"until": pa.array(moments, pa.timestamp("us"))})
    pq.write_table(table, "old.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    df = spark.read.parquet(os.path.abspath("old.parquet"))
    print(df.schema.simpleString())
    dump(df.select(df.until.cast("string")))
    print(df.filter("until > '2500-01-01'").count())


def case_parquet_partition_folders(spark):
    data = [("a/b", "01", 1), ("x y:z", "02", 2), (None, "10", 3), ("", "10", 4)]
    path = os.path.abspath("out")
    spark.createDataFrame(data, "tag string, month string, v int").write.partitionBy(
        "month", "tag"
    ).parquet(path)
    print(*sorted(str(p.relative_to(path)) for p in Path(path).glob("month=*/tag=*")), sep="\n")
    dump(spark.read.parquet(path))
    dump(spark.read.parquet(path).filter("tag is null and month > 9"))
    dump(spark.read.parquet(os.path.join(path, "month=01")))


def case_save_modes(spark):
    path = os.path.abspath("out")
    spark.range(2).write.parquet(path)
    for start, mode in [(10, "append"), (20, "ignore"), (30, "overwrite")]:
        spark.range(start, start + 1).write.mode(mode).parquet(path)
        print(mode, sorted(row.id for row in spark.read.parquet(path).collect()))
    spark.range(0).write.mode("overwrite").parquet(path)
    dump(spark.read.parquet(path))
    spark.range(1).write.parquet(path)


def case_parquet_columns_match_by_name(spark):
    path = os.path.abspath("out")
    spark.createDataFrame([(1, "p"), (2, "q")], "OrderId int, Item string").write.parquet(path)
    df = spark.read.schema("item string, absent double, orderid int").parquet(path)
    dump(df)
    dump(df.filter("orderid > 1 and absent is null"))
