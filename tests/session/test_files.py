"""Round trips, and each case of files in which we differ from Spark on purpose."""

import datetime as dt
import random
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from firesteel.errors import PySparkException

SCHEMA = "id int, s string, x double, m decimal(20,4), d date, t timestamp, b boolean"


@pytest.fixture
def file(tmp_path):
    def write(content, name="data"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def awkward_rows(count):
    draw = random.Random(1)
    for number in range(count):
        at = dt.datetime(2001, 1, 1, 12) + dt.timedelta(
            draw.randrange(9000), 0, draw.randrange(10**6)
        )
        text = "".join(draw.choices(' ,"\\\n\té東#;', k=draw.randint(1, 6)))
        double = draw.choice([draw.uniform(-1, 1) * 10 ** draw.randint(-300, 300), float("inf")])
        money = Decimal(draw.randrange(-(10**20) + 1, 10**20)).scaleb(-4)
        values = (text, double, money, at.date(), at, draw.random() < 0.5)
        yield (number, *(None if draw.random() < 0.1 else value for value in values))


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("parquet", {}),
        ("json", {}),
        ("json", {"compression": "gzip"}),
        ("csv", {}),
        ("csv", {"header": True, "sep": "\t"}),
        ("csv", {"escape": '"', "multiLine": True}),
    ],
)
def test_awkward_values_come_back(spark, tmp_path, source, options):
    rows = list(awkward_rows(500))
    spark.createDataFrame(rows, SCHEMA).write.save(tmp_path / "out", source, **options)
    assert spark.read.load(tmp_path / "out", source, SCHEMA, **options).sort("id").collect() == rows


def test_a_split_file_gives_each_row_once_in_order(spark, file):
    session = spark.newSession()
    session.conf.set("spark.sql.files.maxPartitionBytes", 1000)
    path = file("n,s\n" + "".join(f'{n},"a\n{n},b"\n' for n in range(2000)))
    df = session.read.csv(path, header=True, inferSchema=True)
    assert df.collect() == [(n, f"a\n{n},b") for n in range(2000)]
    lines = session.read.text(path)
    assert lines.rdd.getNumPartitions() > 10
    assert [row.value for row in lines.collect()] == path.read_text().splitlines()


def test_pyarrow_reads_our_parquet(spark, tmp_path):
    spark.sql("SELECT 1 a, array('x') b, map('k', 2) c").write.parquet(tmp_path / "out")
    assert pq.read_table(tmp_path / "out").to_pylist() == [{"a": 1, "b": ["x"], "c": [("k", 2)]}]


@pytest.mark.parametrize(
    ("source", "text"), [("csv", "1\noops\n"), ("json", '{"amount": 1}\n{"amount": "oops"}\n')]
)
def test_a_value_that_does_not_fit_is_an_error(spark, file, source, text):
    path = file(text, "sales")
    with pytest.raises(PySparkException) as raised:
        spark.read.load(path, source, "amount int").collect()
    for part in ("sales", "line 2", "amount", "oops", "PERMISSIVE"):
        assert part.lower() in str(raised.value).lower()
    assert spark.read.load(path, source, "amount int", mode="PERMISSIVE").collect() == [
        (1,),
        (None,),
    ]


def test_surplus_fields_are_an_error_but_a_short_row_is_padded(spark, file):
    with pytest.raises(PySparkException, match="PERMISSIVE"):
        spark.read.csv(file("a,b\n1,2\n1,2,3\n"), header=True).collect()
    assert spark.read.csv(file("a,b\n1,2\n3\n"), header=True).collect() == [("1", "2"), ("3", None)]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('"say ""hi"", go",1\n', 'say "hi", go'),
        ('"say \\"hi\\", go",1\n', 'say "hi", go'),
        ('"two\nlines",1\n', "two\nlines"),
        ('"C:\\dir\\",1\n"a ""b""",2\n', "C:\\dir\\"),
    ],
)
def test_either_way_of_quoting_is_read(spark, file, text, value):
    assert spark.read.csv(file(text)).first() == (value, "1")


def test_quoting_that_fits_both_ways_is_an_error(spark, file):
    path = file('"a\\",b"\n')  # one field that holds a quote, or two fields
    with pytest.raises(PySparkException, match="escape"):
        spark.read.csv(path).collect()


@pytest.mark.parametrize("separator", [";", "\t", "|"])
def test_another_separator_is_noticed(spark, file, separator):
    path = file("name;price\nfig;1,5\nyam;2\n".replace(";", separator))
    assert spark.read.csv(path, header=True).first().asDict() == {"name": "fig", "price": "1,5"}
    assert len(spark.read.csv(path, header=True, sep=",").columns) == 1


def test_two_possible_separators_are_an_error(spark, file):
    with pytest.raises(PySparkException, match="sep"):
        spark.read.csv(file("a;b|c\n1;2|3\n"), header=True).collect()


def test_a_title_above_the_header_is_not_taken_for_it(spark, file):
    try:
        rows = spark.read.csv(file("Sales report\na,b\n1,2\n"), header=True).collect()
    except PySparkException as error:
        assert "line" in str(error).lower()
    else:
        assert [row.asDict() for row in rows] == [{"a": "1", "b": "2"}]


@pytest.mark.parametrize("source", ["csv", "json"])
def test_bytes_that_are_not_utf8_are_an_error(spark, file, source):
    with pytest.raises(PySparkException, match="encoding"):
        spark.read.load(file('{"a": "né"}\n'.encode("latin-1")), source).collect()


def test_a_byte_order_mark_gives_the_encoding(spark, file):
    assert spark.read.csv(file("a\nné\n".encode("utf-16")), header=True).first().a == "né"


def test_files_whose_headers_differ_are_not_mixed(spark, file):
    paths = [file("a,b\n1,2\n", "one"), file("b,a\n4,3\n", "two")]
    try:
        rows = spark.read.csv(paths, header=True).select("a", "b").collect()
    except PySparkException as error:
        assert "header" in str(error)
    else:
        assert sorted(rows) == [("1", "2"), ("3", "4")]


@pytest.mark.parametrize("partition_by", [[], ["p"]])
def test_a_failed_overwrite_leaves_the_old_files(spark, tmp_path, partition_by):
    out = tmp_path / "out"
    spark.range(4).selectExpr("id", "id % 2 p").write.parquet(out, partitionBy=partition_by)
    before = sorted(tmp_path.rglob("*"))
    failing = spark.range(0, 4, 1, 4).selectExpr("1 / (id - 3) id", "id % 2 p")
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        failing.write.parquet(out, "overwrite", partition_by)
    assert sorted(tmp_path.rglob("*")) == before


def test_option_names_ignore_case_and_the_last_wins(spark, file):
    reader = spark.read.option("HEADER", False).option("header", True).option("Sep", ":")
    assert reader.csv(file("a:b\n1:2\n")).columns == ["a", "b"]


@pytest.mark.parametrize(("option", "value"), [("header", "perhaps"), ("mode", "lenient")])
def test_a_bad_option_is_named(spark, file, option, value):
    with pytest.raises(PySparkException, match=option):
        spark.read.option(option, value).csv(file("1\n")).collect()


def test_bad_targets_are_refused(spark, tmp_path):
    with pytest.raises(NotImplementedError, match="unknown://"):
        spark.range(1).write.csv("unknown://place/x")
    with pytest.raises(PySparkException, match="empty"):
        spark.range(1).write.csv("")
    with pytest.raises(PySparkException, match="INVALID_SAVE_MODE"):
        spark.range(1).write.csv(tmp_path / "out", mode="replace")


def test_noop_computes_every_column(spark):
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        spark.range(2).selectExpr("1 / id").write.format("noop").mode("overwrite").save()
