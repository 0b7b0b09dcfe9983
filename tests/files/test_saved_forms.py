"""However a program saves a file, it gives the clean file's result."""

import bz2
import codecs
import csv
import datetime as dt
import gzip
import io
import json

import pytest

HEADER = ("id", "name", "amount", "day")
TYPES = list(zip(HEADER, ("int", "string", "double", "date"), strict=True))
ROWS = [
    (1, "Zoë 東京 😀", 1234.5, dt.date(2024, 1, 2)),
    (2, 'Bo, "Jr."; a|b\tc', -0.25, dt.date(2024, 3, 4)),
    (3, " spaced\u00a0out ", None, dt.date(2024, 12, 25)),
]

# These suit any kind of text.
ENCODED = {
    "clean": str.encode,
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "utf-16le mark": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "utf-16be mark": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed ends": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "no last end": lambda text: text.removesuffix("\n").encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
WITH_BLANK_LINES = {
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "lines of spaces": lambda text: text.replace("\n", "\n  \n").encode(),
    "doubled cr": lambda text: text.replace("\n", "\r\r\n").encode(),
}
FORMS = ENCODED | WITH_BLANK_LINES


def as_csv(rows=ROWS, lineterminator="\n", **dialect):
    out = io.StringIO()
    csv.writer(out, lineterminator=lineterminator, **dialect).writerows([HEADER, *rows])
    return out.getvalue()


def read_csv(spark, path):
    df = spark.read.csv(path, header=True, inferSchema=True)
    return df.dtypes, df.collect()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_csv(spark, file, form, separator, quoting):
    content = FORMS[form](as_csv(delimiter=separator, quoting=quoting))
    assert read_csv(spark, file(content)) == (TYPES, ROWS)


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("cell", ["a\nb", "a\r\nb", "\n", 'a\n\n"b",c\n', "C:\\my, dir\\"])
def test_cells_with_line_breaks_or_backslashes(spark, file, separator, end, cell):
    rows = [(0, cell, 0.5, dt.date(2024, 1, 1)), *ROWS]
    assert read_csv(spark, file(as_csv(rows, end, delimiter=separator))) == (TYPES, rows)


@pytest.mark.parametrize("cell", ["\\\\server\\share, b", "a,\\\\", '5" disk', "=1+1", "a\0b"])
def test_a_spreadsheets_text_is_not_altered(spark, file, cell):
    rows = [(0, cell, 0.5, dt.date(2024, 1, 1)), *ROWS]
    assert read_csv(spark, file(as_csv(rows))) == (TYPES, rows)


def test_a_line_break_in_a_header_cell(spark, file):
    assert read_csv(spark, file('"unit\nprice",n\n1,2\n'))[0][0] == ("unit\nprice", "int")


def test_quotes_that_first_appear_late_in_a_large_file(spark, file):
    text = "n,s\n" + "1,plain\n" * 300_000 + '2,"a ""b""\nc"\n'
    df = spark.read.csv(file(text), header=True, inferSchema=True)
    assert (df.count(), df.where("n = 2").first().s) == (300_001, 'a "b"\nc')


@pytest.mark.parametrize("form", ENCODED)
def test_splits_fall_anywhere(spark, file, form):
    session = spark.newSession()
    session.conf.set("spark.sql.files.maxPartitionBytes", 7)
    rows = [(n, "é" * (n % 5 + 1)) for n in range(60)]
    text = "n,s\n" + "".join(f"{n},{s}\n" for n, s in rows)
    assert read_csv(session, file(ENCODED[form](text)))[1] == rows


@pytest.mark.parametrize("encoding", ["windows-1252", "ISO-8859-1", "UTF-16LE", "UTF-16BE"])
def test_a_named_encoding(spark, file, encoding):
    path = file("a;b\r\nné;2\r\n".encode(encoding))
    assert spark.read.csv(path, header=True, encoding=encoding).collect() == [("né", "2")]


@pytest.mark.parametrize(("ending", "pack"), [("gz", gzip.compress), ("bz2", bz2.compress)])
def test_compressed_in_several_members(spark, file, ending, pack):
    content = as_csv(delimiter=";").encode("utf-8-sig")
    path = file(pack(content[:30]) + pack(content[30:]), f"data.csv.{ending}")
    assert read_csv(spark, path) == (TYPES, ROWS)


RECORDS = [{"id": id_, "name": name} for id_, name, *_ in ROWS]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("escaped", [False, True])
def test_json_lines(spark, file, form, escaped):
    text = "".join(json.dumps(record, ensure_ascii=escaped) + "\n" for record in RECORDS)
    assert [row.asDict() for row in spark.read.json(file(FORMS[form](text))).collect()] == RECORDS


@pytest.mark.parametrize("form", FORMS)
def test_indented_json(spark, file, form):
    path = file(FORMS[form](json.dumps(RECORDS, indent=2, ensure_ascii=False) + "\n"))
    assert [row.asDict() for row in spark.read.json(path, multiLine=True).collect()] == RECORDS


@pytest.mark.parametrize("form", ENCODED)
def test_text(spark, sc, file, form):
    lines = [" Zoë ", "", "a\u2028b\x0bc\x85", '"東京']
    path = file(ENCODED[form]("\n".join(lines) + "\n"))
    assert [row.value for row in spark.read.text(path).collect()] == lines
    assert sc.textFile(str(path), 3).collect() == lines


@pytest.mark.parametrize(
    "name",
    [
        "my files/sales 2024 (1).CSV",
        "данные/売上 😀",
        "100%25 #1+&?",
        "a[1]/{b}",
        "it's; $x",
        "a:b",
    ],
)
def test_any_name_in_a_path(spark, file, tmp_path, name):
    path = file(as_csv(), name)
    assert read_csv(spark, path) == read_csv(spark, f"file://{path}") == (TYPES, ROWS)
    spark.range(3).write.parquet(tmp_path / "out" / name)
    assert spark.read.parquet(tmp_path / "out" / name).count() == 3


def test_what_a_desktop_leaves_in_a_folder_is_skipped(spark, file, tmp_path):
    file(as_csv(), "sales.csv")
    for name in (".DS_Store", "._sales.csv", ".~lock.sales.csv#", "_SUCCESS"):
        file(b"\0\xff", name)
    assert read_csv(spark, tmp_path) == (TYPES, ROWS)
