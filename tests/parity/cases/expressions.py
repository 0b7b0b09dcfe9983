"""Functions at their edges, called as DataFrame programs call them."""

from datetime import date, datetime
from decimal import Decimal

from pyspark.sql import functions as F

from ..printing import attempt, dump, texts


def values(df, *columns):
    dump(df.select([column.alias(f"c{i}") for i, column in enumerate(columns)]))


def case_strings_name_columns_or_are_text(spark):
    df = spark.createDataFrame([("xaxbx", "x", 2)], "s string, x string, a int")
    values(
        df,
        F.trim("s", "x"),
        F.ltrim("s", F.lit("xa")),
        F.split("s", "a"),
        F.instr("s", "a"),
        F.repeat("x", "a"),
        F.substring("s", "a", 3),
        F.lpad("x", 3, "a"),
        F.pow(3, "a"),
        F.log(2.0, "a"),
        F.array_contains(F.array("x"), "s"),
    )


def case_inner_lambda_sees_outer_parameter(spark):
    df = spark.createDataFrame([([1, 2], [10, 20], 100)], "xs array<int>, ys array<int>, k int")
    values(
        df,
        F.transform("xs", lambda x: F.transform("ys", lambda y: x + y + df.k)),
        F.filter("ys", lambda y, i: F.exists("xs", lambda x: x == i)),
        F.aggregate("xs", F.lit(""), lambda text, x: F.concat(text, x), F.length),
        F.array_sort("ys", lambda a, b: b - a),
    )


def case_maps(spark):
    df = spark.createDataFrame(
        [({"a": 1}, "a"), ({}, "b"), (None, None)], "m map<string,int>, k string"
    )
    lookup = F.create_map(F.lit("a"), F.lit(0.5), F.lit("z"), F.lit(2))
    values(
        df,
        df.m[df.k],
        lookup[df.k],
        F.size("m"),
        F.map_zip_with("m", lookup, lambda _, left, right: left + right),
        F.transform_keys("m", lambda key, _: F.upper(key)),
    )


def case_sequences_of_dates(spark):
    df = spark.createDataFrame([(date(2024, 1, 31), date(2024, 4, 1))], "a date, b date")
    values(
        df,
        F.sequence("a", "b", F.expr("interval 1 month")),
        F.size(F.sequence("b", "a")),
        F.sequence("a", F.date_add("a", 15), F.expr("interval 7 days")),
    )


def case_differences_of_times(spark):
    data = [(datetime(2024, 3, 1, 6, 30), datetime(2024, 2, 28, 7, 0, 0, 500000))]
    df = spark.createDataFrame(data, "a timestamp, b timestamp")
    values(
        df,
        df.a - df.b,
        (df.a - df.b).cast("long"),
        (df.a - df.b) / 2,
        df.a.cast("long") - df.b.cast("long"),
        F.timestamp_diff("HOUR", "b", "a"),
        F.extract(F.lit("HOUR"), df.a - df.b),
    )


def case_parsing_log_timestamps(spark):
    inputs = [
        ("10/Oct/2000:13:55:36 -0700", "dd/MMM/yyyy:HH:mm:ss Z"),
        ("2021-03-04T05:06:07.089Z", "yyyy-MM-dd'T'HH:mm:ss.SSSX"),
        ("March 4, 2021", "MMMM d, yyyy"),
        ("2021-03-04", "yyyy-MM-dd[ HH:mm]"),
        ("2021 063", "yyyy DDD"),
        ("7:05 PM", "h:mm a"),
    ]
    values(spark.range(1), *[F.to_timestamp(F.lit(text), pattern) for text, pattern in inputs])


def case_formatting_numbers(spark):
    df = spark.createDataFrame(
        [(1234567.891, Decimal("-12.5"), 42)], "x double, m decimal(5,2), n int"
    )
    values(
        df,
        F.format_number("x", 2),
        F.format_number("m", 0),
        F.format_string("%,.1f|%-5d|%+d|%08.2f|%2$s%%", "x", "n", "n", "x"),
        F.to_char("m", F.lit("S999.99")),
        F.to_number(F.lit("$1,234.50"), F.lit("$9,999.99")),
    )


def case_parts_of_urls(spark):
    df = texts(spark, "https://me@example.org:8080/a/b.html?q=x%20y&n=1#top", "/only/a/path")
    parts = ["HOST", "PATH", "QUERY", "REF", "PROTOCOL", "FILE", "AUTHORITY", "USERINFO"]
    values(df, *[F.parse_url("s", F.lit(part)) for part in parts])
    values(df, F.url_decode(F.parse_url("s", F.lit("QUERY"), F.lit("q"))))


def case_hashes_of_rows(spark):
    data = [(1, "é", 2.5, date(2020, 1, 1), [1, None], Decimal("1.50"))]
    df = spark.createDataFrame(
        data, "n long, s string, x double, d date, xs array<int>, m decimal(4,2)"
    )
    values(df, F.hash(*df.columns), F.xxhash64("*"), F.md5(F.concat_ws("|", "n", "s", "x", "d")))


def case_json_and_csv_in_columns(spark):
    df = texts(spark, '{"d": "31/01/2020", "m": {"k": 1.5}, "xs": [1, "two"]}', "[]", "")
    options = {"dateFormat": "dd/MM/yyyy"}
    values(df, F.from_json("s", "d date, m map<string,decimal(3,1)>, xs array<string>", options))
    dump(df.select(F.json_tuple("s", "m", "d", "absent")))
    row = F.from_csv(F.lit('1;"a;b";'), "n int, s string, x double", {"sep": ";"})
    values(spark.range(1), row, F.to_csv(row), F.to_json(row, {"ignoreNullFields": False}))


def case_moments_and_regression(spark):
    df = spark.createDataFrame([(1, 2.0), (2, 4.5), (4, 7.0), (9, None)], "x int, y double")
    measures = [F.skewness("x"), F.kurtosis("x"), F.corr("x", "y"), F.covar_pop("x", "y")]
    measures += [F.regr_slope("y", "x"), F.regr_r2("y", "x"), F.median("x"), F.product("y")]
    values(df, *[F.round(measure, 9) for measure in measures])
    values(df.limit(1), F.stddev("x"), F.var_pop("x"), F.skewness("x"))


def case_errors_raised_on_purpose(spark):
    df = spark.range(2)
    attempt("raise", lambda: df.select(F.when(df.id > 0, F.raise_error("no")).otherwise(0)))
    attempt("unreached", lambda: df.select(F.when(df.id > 5, F.raise_error("no")).otherwise(0)))
    attempt("assert", lambda: df.select(F.assert_true(df.id < 1)))


def case_misused_python_signatures(spark):
    df = spark.range(1).select(F.array("id").alias("xs"))
    attempt("column in list", lambda: df.select(F.lit([df.xs])))
    attempt("one column", lambda: df.select(F.greatest("xs")))
    attempt("number as column", lambda: df.select(F.upper(1)))
    attempt("bits", lambda: df.select(F.sha2("xs", 100)))
    attempt("no fields", lambda: df.select(F.json_tuple("xs")))
    attempt("no parameters", lambda: df.select(F.transform("xs", lambda: F.lit(1))))
    attempt("star parameters", lambda: df.select(F.transform("xs", lambda *xs: xs[0])))
    attempt("plain result", lambda: df.select(F.transform("xs", lambda x: 1)))
    attempt("text as condition", lambda: df.select(F.when("xs", 1)))
