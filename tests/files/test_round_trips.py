"""What is written with default settings is read back whole."""

import datetime as dt
import random
from decimal import Decimal

import pytest

TEXTS = [
    *(" ", " a ", "\t", "\n", "\r", "a\r\nb", '"', '""', '"a"', "\\", "\\\\", 'a\\"', '\\",', ","),
    *("a;b", "a|b", "#", "null", "NULL", "\\N", "NaN", "\0", "\x1a", "\ufeffa", "\u2028", "😀"),
    *("sep=;", "007", None),
]
UTC = dt.UTC
VALUES = {
    "bigint": [-(2**63), 2**63 - 1, None],
    "double": [5e-324, 1.7976931348623157e308, -0.0, 0.1 + 0.2, *map(float, ["nan", "-inf"])],
    "float": [1e-45, 3.4028235e38, 0.1, float("inf")],
    "decimal(38,0)": [Decimal("9" * 38), Decimal("-" + "9" * 38)],
    "decimal(38,38)": [Decimal("1e-38"), Decimal(0)],
    "date": [dt.date.min, dt.date(1582, 10, 10), dt.date.max],
    "timestamp": [
        dt.datetime(1800, 1, 1, tzinfo=UTC),
        dt.datetime(1969, 12, 31, 23, 59, 59, 999999, UTC),
        *(dt.datetime(2024, 11, 3, hour, 30, 0, 1, UTC) for hour in (8, 9)),  # a repeated hour
    ],
    "timestamp_ntz": [dt.datetime.min, dt.datetime(2024, 3, 10, 2, 30), dt.datetime.max],
    "interval day to second": [dt.timedelta(-3, 0, 1), dt.timedelta(10**5)],
    "boolean": [True, False, None],
    "string": TEXTS,
}
NESTED = {
    "string": ["", None],
    "binary": [b"", b"\xff\0\n", None],
    "array<string>": [[], [None, ""], None],
    "map<string,int>": [{}, {"": None, 'a"': 1}],
    "map<int,string>": [{1: "a"}],
    "struct<a:int,`b c`:array<double>>": [(None, None), (1, [float("nan")]), None],
}


def there_and_back(df, path, source, **options):
    df.coalesce(1).write.save(path, source, "overwrite", **options)
    return df.sparkSession.read.load(path, source, df.schema, **options)


@pytest.mark.parametrize(
    ("source", "kind", "values"),
    [(source, *case) for source in ("csv", "json", "parquet") for case in VALUES.items()]
    + [(source, *case) for source in ("json", "parquet") for case in NESTED.items()],
)
def test_extreme_values(spark, tmp_path, source, kind, values):
    session = spark.newSession()
    session.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
    df = session.createDataFrame([(value,) for value in values], f"x {kind}")
    assert repr(there_and_back(df, tmp_path, source).collect()) == repr(df.collect())


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("text", TEXTS)
def test_a_csv_of_one_awkward_cell(spark, tmp_path, text, header):
    df = spark.createDataFrame([(text,)], "x string")
    assert there_and_back(df, tmp_path, "csv", header=header).collect() == [(text,)]


def test_small_csv_files_of_quotes_and_backslashes(spark, tmp_path):
    """Few rows leave the reader the least evidence of the dialect."""
    draw = random.Random(3)
    for _ in range(300):
        cells = ("".join(draw.choices('"\\,\na', k=draw.randint(1, 4))) for _ in range(4))
        rows = [(next(cells), next(cells)) for _ in range(draw.randint(1, 2))]
        df = spark.createDataFrame(rows, "a string, b string")
        assert there_and_back(df, tmp_path, "csv").collect() == rows


@pytest.mark.parametrize("source", ["csv", "json", "parquet"])
@pytest.mark.parametrize("names", [["a b", 'c,"d"', "e.f", "g\nh", "東"], ["a;b"], ["a|b", "c"]])
def test_awkward_column_names(spark, tmp_path, source, names):
    options = {"header": True} if source == "csv" else {}
    spark.createDataFrame([tuple(names)], names).write.save(tmp_path / "out", source, **options)
    row = spark.read.load(tmp_path / "out", source, **options).first()
    assert row.asDict() == {name: name for name in names}


@pytest.mark.parametrize("codec", ["none", "gzip", "bzip2", "deflate", "zstd"])
def test_text(spark, tmp_path, codec):
    lines = [("a",), ("",), (' "b",\t\\ ',), ("\0😀",), ("",)]
    df = spark.createDataFrame(lines, "value string").coalesce(1)
    df.write.text(tmp_path / "out", compression=codec)
    assert spark.read.text(tmp_path / "out").collect() == lines


@pytest.mark.parametrize("source", ["csv", "json", "parquet"])
def test_no_rows(spark, tmp_path, source):
    assert there_and_back(spark.range(0), tmp_path, source).collect() == []
