"""A file that could mean two things keeps its text, or is an error that names the way out."""

import datetime as dt
from decimal import Decimal

import pytest
from pyspark.errors import PySparkException


def read(spark, path, **options):
    df = spark.read.csv(path, header=True, inferSchema=True, **options)
    return [row.asDict() for row in df.collect()]


@pytest.mark.parametrize(
    "text",
    [
        "Sales report\nid,name,n\n1,a,2\n",
        "Sales report\n\nid,name,n\n1,a,2\n",
        "Sales report,,\nid,name,n\n1,a,2\n",
        "Sales report,,\n,,\nid,name,n\n1,a,2\n",
        "Sales report\nid;name;n\n1;a;2\n",
        "Sales report;;\nid;name;n\n1;a;2\n",
        "sep=;\nid;name;n\n1;a;2\n",
        "sep=,\nid,name,n\n1,a,2\n",
    ],
)
def test_a_line_above_the_header_is_not_taken_for_it(spark, file, text):
    try:
        rows = read(spark, file(text))
    except PySparkException as error:
        assert "line " in str(error)
    else:
        assert rows == [{"id": 1, "name": "a", "n": 2}]


def test_a_separator_line_above_two_columns(spark, file):
    try:
        rows = read(spark, file("sep=;\nid;name\n1;a\n"))
    except PySparkException as error:
        assert "line 1" in str(error)
    else:
        assert rows == [{"id": 1, "name": "a"}]


def test_a_title_can_be_skipped_as_a_comment(spark, file):
    assert read(spark, file("# Sales,\na,b\n1,2\n"), comment="#") == [{"a": 1, "b": 2}]


def test_the_unnamed_index_of_pandas_is_no_title(spark, file):
    assert read(spark, file(",name\n0,a\n")) == [{"_c0": 0, "name": "a"}]


def test_one_column_may_hold_other_separators(spark, file):
    rows = read(spark, file("note\nplain\na;b\nc|d\n"))
    assert [row["note"] for row in rows] == ["plain", "a;b", "c|d"]


@pytest.mark.parametrize(
    "value", ["1,5", "1.234,5", "1,234.50", "1 234", "12 kg", "５", "01/02/2024", "1.2.2024", "n/a"]
)
def test_a_local_spelling_stays_text(spark, file, value):
    assert read(spark, file(f"id;x\n1;{value}\n")) == [{"id": 1, "x": value}]


@pytest.mark.parametrize(
    ("kind", "value"), [("double", "1,5"), ("decimal(9,2)", "1,5"), ("date", "01/02/2024")]
)
def test_a_local_spelling_is_not_guessed_for_a_schema(spark, file, kind, value):
    with pytest.raises(PySparkException, match=f"line 2.*{value}"):
        spark.read.csv(file(f"id;x\n1;{value}\n"), f"id int, x {kind}", header=True).collect()


def test_commas_between_thousands_suit_a_decimal(spark, file):
    assert spark.read.csv(file('"1,234,567.50"\n'), "x decimal(9,2)").first().x == Decimal(
        "1234567.5"
    )


@pytest.mark.parametrize(
    ("pattern", "day"), [("dd/MM/yyyy", dt.date(2024, 2, 1)), ("MM/dd/yyyy", dt.date(2024, 1, 2))]
)
def test_a_date_format_settles_the_order(spark, file, pattern, day):
    assert read(spark, file("day\n01/02/2024\n"), dateFormat=pattern) == [{"day": day}]


def test_unquoted_decimal_commas_are_surplus_fields(spark, file):
    with pytest.raises(PySparkException, match="line 2"):
        read(spark, file("name,price\nfig,1,5\n"))


def test_numbers_in_a_text_column_keep_their_spelling(spark, file):
    cells = ["007", "1e3", " 1.50", "TRUE", "x"]
    assert [row["a"] for row in read(spark, file("\n".join(["a", *cells])))] == cells


def test_indented_json_without_multiline_loses_nothing(spark, file):
    path = file('{\n  "a": 1\n}\n')
    assert spark.read.json(path).columns == ["_corrupt_record"]
    with pytest.raises(PySparkException, match="line 1.*multiLine"):
        spark.read.json(path, "a int").collect()


def test_json_inference_keeps_a_bad_line(spark, file):
    rows = spark.read.json(file('{"a": 1}\n{"a": \n')).collect()
    assert [(row.a, row["_corrupt_record"]) for row in rows] == [(1, None), (None, '{"a": ')]


def test_a_corrupt_record_column_takes_the_place_of_the_error(spark, file):
    df = spark.read.csv(file("1\nx\n"), "a int, _corrupt_record string")
    assert df.collect() == [(1, None), (None, "x")]


def test_headers_with_other_names_are_an_error(spark, file):
    with pytest.raises(PySparkException, match="header"):
        read(spark, [file("a,b\n1,2\n", "one"), file("a,c\n3,4\n", "two")])


def test_each_file_has_its_own_dialect(spark, file):
    paths = [file('a,b\n"x""y",1\n', "one"), file('\ufeffb;a\r\n2;"x\\"z"\r\n', "two")]
    assert sorted((row["a"], row["b"]) for row in read(spark, paths)) == [('x"y', 1), ('x"z', 2)]


@pytest.mark.parametrize("source", ["csv", "json", "text"])
def test_a_windows_code_page_is_not_guessed(spark, file, source):
    path = file('{"a": 1}\n{"a": "€"}\n'.encode("windows-1252"))
    with pytest.raises(PySparkException, match="line 2.*encoding"):
        spark.read.load(path, source).collect()
