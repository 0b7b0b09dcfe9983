"""The options of readers and writers, and finding files."""

import datetime as dt
import gzip
import os
from decimal import Decimal
from pathlib import Path

from ..printing import attempt, dump, file_with, written_text


def case_csv_dialects(spark):
    def read(*args, **options):
        return spark.read.csv(*args, **options)

    dump(read(file_with("a.csv", "a||b\n1||'x||y'\n"), sep="||", quote="'", header=True))
    dump(read(file_with("b.csv", "a\tb\r\n1\t2\r\n"), sep="\\t", header=True))
    dump(read(file_with("c.csv", '"x ""y""\nz",2\n'), escape='"', multiLine=True))
    dump(read(file_with("d.csv", "# note\na,b\n#1,2\n3,4"), comment="#", header=True))
    dump(read(file_with("e.csv", "1,2;3,4;"), lineSep=";"))
    dump(read(file_with("f.csv", '"a",b"\n'), quote=""))
    dump(read(file_with("g.csv", "\ufeffid,s\n1,x\n"), header=True))
    path = file_with("h.csv", ' a , "b" ,""\n')
    dump(read(path, ignoreLeadingWhiteSpace=True, ignoreTrailingWhiteSpace=True, emptyValue="E"))
    dump(read(file_with("empty.csv", ""), schema="a int"))
    dump(read(file_with("header.csv", "a,b\n"), header=True, inferSchema=True))


def case_csv_values(spark):
    path = file_with(
        "a.csv", "31/01/2020,31/01/2020 13:05,none,big,1.255,TRUE\n,,1e3,small,,false\n"
    )
    schema = "d date, t timestamp, x double, y double, m decimal(5,2), b boolean"
    formats = {"dateFormat": "dd/MM/yyyy", "timestampFormat": "dd/MM/yyyy HH:mm"}
    specials = {"nanValue": "none", "positiveInf": "big", "negativeInf": "small"}
    dump(spark.read.csv(path, schema, **formats, **specials))
    print(spark.read.csv(path, inferSchema=True, **formats).schema.simpleString())
    path = file_with("b.csv", "1,2020-01-01,99999999999999999999,1e2,-,2020-01-01 10:00\n")
    dump(spark.read.csv(path, inferSchema=True, nullValue="-"))
    dump(spark.read.option("timeZone", "Asia/Tokyo").csv(path, inferSchema=True).select("_c5"))
    path = file_with("c.csv", "1\nx\n")
    dump(spark.read.csv(path, "n int, bad string", columnNameOfCorruptRecord="bad").select("*"))
    attempt("nested", lambda: spark.read.csv(path, "n array<int>"))


def case_encodings_and_compression(spark):
    Path("latin.csv").write_bytes("né,ü\n".encode("latin-1"))
    dump(spark.read.csv(os.path.abspath("latin.csv"), encoding="ISO-8859-1"))
    Path("a.csv.gz").write_bytes(gzip.compress(b"a\n1\n"))
    dump(spark.read.csv(os.path.abspath("a.csv.gz"), header=True))
    df = spark.createDataFrame([("é",)], "value string").coalesce(1)
    codecs = [("csv", "gzip"), ("json", "bzip2"), ("text", "deflate"), ("csv", "none")]
    codecs += [("parquet", codec) for codec in ("snappy", "gzip", "zstd", "lz4", "none")]
    for index, (source, codec) in enumerate(codecs):
        path = os.path.abspath(f"out{index}")
        df.write.save(path, source, compression=codec)
        (file,) = Path(path).glob("part-*")
        print(file.name.partition("c000")[2], spark.read.load(path, source).first()[0])
    df.write.csv(os.path.abspath("latin"), encoding="ISO-8859-1")
    print(next(Path("latin").glob("part-*")).read_bytes())
    attempt("codec", lambda: df.write.csv(os.path.abspath("bad"), compression="rar"))


def case_csv_writer(spark):
    rows = [("a;b", 'q"', None, "", dt.date(2020, 1, 2), Decimal("1.50"), "x\ny")]
    schema = "a string, b string, c string, d string, e date, f decimal(4,2), g string"
    df = spark.createDataFrame(rows, schema).coalesce(1)
    for index, options in enumerate(
        [
            {"sep": ";", "header": True},
            {"quoteAll": True, "escape": '"'},
            {"nullValue": "NA", "emptyValue": "", "dateFormat": "d.M.yy", "lineSep": "|"},
            {"quote": "'", "escapeQuotes": False, "emptyValue": "-"},
        ]
    ):
        df.write.csv(os.path.abspath(f"out{index}"), **options)
        print(repr(written_text(f"out{index}")))
    df.limit(0).write.csv(os.path.abspath("none"), header=True)
    print(repr(written_text("none")))
    attempt("array", lambda: df.selectExpr("array(1)").write.csv(os.path.abspath("array")))
    attempt("twice", lambda: df.select("a", "a").write.parquet(os.path.abspath("twice")))


def case_json_reader(spark):
    def read(*args, **options):
        return spark.read.json(*args, **options)

    dump(read(file_with("a.json", '[{"a": 1},\n {"a": 2, "b": [1.5]}]'), multiLine=True))
    dump(read(file_with("b.json", '[{"a": 1}, {"a": 2}]\n\n{"a": 3}')))
    path = file_with("c.json", '{"a": 1.50, "b": true, "c": null, "d": 99999999999999999999}')
    dump(read(path, primitivesAsString=True))
    dump(read(path, prefersDecimal=True, dropFieldIfAllNull=True))
    path = file_with("d.json", "{a: 'x', /* note */ n: 7, x: NaN}")
    dump(read(path, allowUnquotedFieldNames=True, allowComments=True))
    path = file_with("e.json", '{"d": "2/1/2020", "t": "2020-01-02T03:04:05+01:00", "m": {"k": 1}}')
    dump(read(path, "d date, t timestamp, m map<string,int>, z int", dateFormat="d/M/yyyy"))
    path = file_with("f.json", '{"a": "x", "b": 1}\n{"a": 2}\n')
    dump(read(path, "a int, b int", mode="PERMISSIVE"))
    dump(read(path, "a int, b int, _corrupt_record string"))
    dump(read(path, "a int, b int", mode="DROPMALFORMED"))


def case_json_writer(spark):
    df = spark.sql(
        "SELECT NULL AS a, map(1, X'00ff') AS m, DATE '2020-01-02' AS d, double('nan') x"
    )
    df.write.json(os.path.abspath("out"), ignoreNullFields=False, dateFormat="yyyy", lineSep="|")
    print(written_text("out"))


def case_lines_in_memory(spark):
    lines = spark.sparkContext.parallelize(["a,b", "1,x", "2,y"], 2)
    dump(spark.read.csv(lines, header=True, inferSchema=True))
    dump(spark.read.json(spark.sparkContext.parallelize(['{"a": 1}', {"a": 2}])))


def case_text_files(spark):
    path = file_with("a.txt", "one\r\n\ntwo|three")
    dump(spark.read.text(path))
    dump(spark.read.text(path, wholetext=True))
    dump(spark.read.text([path, path], lineSep="|"))
    attempt("number", lambda: spark.range(1).write.text(os.path.abspath("out")))


def case_finding_files(spark):
    os.makedirs("data/deep/er")
    for name in ("a1.csv", "b2.csv", "c3.txt", "_skip.csv", ".skip.csv", "deep/er/d4.csv"):
        file_with(f"data/{name}", name + "\n")
    root = os.path.abspath("data")
    for glob in ("", "/*.csv", "/{a1,c3}.*", "/[ab]?.csv", "/*/*"):
        attempt(glob, lambda glob=glob: spark.read.csv(root + glob))
    dump(spark.read.csv(f"file://{root}", recursiveFileLookup=True, pathGlobFilter="*.csv"))
    dump(spark.read.format("csv").option("path", root + "/a1.csv").load())
    attempt("absent", lambda: spark.read.csv(root + "/absent"))
    attempt("no match", lambda: spark.read.csv(root + "/*.absent"))
    os.mkdir("empty")
    attempt("empty", lambda: spark.read.parquet(os.path.abspath("empty")))


def case_partition_discovery(spark):
    path = os.path.abspath("out")
    df = spark.sql("""SELECT * FROM VALUES (1, DATE '2020-01-02', 1.5, true),
        (2, DATE '2020-01-03', 2.0, false) AS t(v, d, x, b)""")
    df.write.partitionBy("d", "x", "b").json(path)
    dump(spark.read.json(path))
    dump(spark.read.option("basePath", path).json(path + "/d=2020-01-02"))
    dump(spark.read.json(path, "x string, v int"))
    writer = df.where("v = 1").selectExpr("7 AS v", "d", "x", "b").write.partitionBy("d", "x", "b")
    writer.option("partitionOverwriteMode", "dynamic").json(path, mode="overwrite")
    dump(spark.read.json(path))
    attempt("all", lambda: df.select("v").write.partitionBy("v").json(os.path.abspath("all")))
    small = os.path.abspath("small")
    spark.range(0, 5, 1, 1).write.option("maxRecordsPerFile", 2).parquet(small)
    print(len(list(Path(small).glob("part-*"))))


def case_parquet_round_trip(spark):
    path = os.path.abspath("out")
    spark.sql("""SELECT 1Y a, 2S b, 1.5F c, 1.25 d, 12345678901234567890.5 e, X'01' f,
        DATE '2020-01-02' g, TIMESTAMP '2020-01-02 03:04:05.678901' h,
        TIMESTAMP_NTZ '2020-01-02 03:04:05' i, INTERVAL 3 HOURS j, array(1, NULL) k,
        map('k', array(1.5D)) l, named_struct('p', 1, 'q', named_struct('r', 'é')) m,
        'x' `with space`""").write.parquet(path)
    dump(spark.read.parquet(path))
    spark.read.parquet(path).select("k", "m").printSchema()
    dump(spark.read.schema("b long, c double, m struct<q:struct<r:string>,z:int>").parquet(path))
    spark.sql("SELECT 2Y a, 'new' z").write.parquet(path, mode="append")
    dump(spark.read.parquet(path, mergeSchema=True).select("a", "b", "z"))
