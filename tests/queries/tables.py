"""The two tables that generated queries read, `t` and `u`, filled with awkward values.

Recorded answers depend on these rows: record again after any change.
"""

import random


def _casts(type_name, values):
    return [f"CAST('{value}' AS {type_name})" for value in values.split("|")]


def _texts(*values):
    escaped = (value.replace("\\", "\\\\").replace("'", "\\'") for value in values)
    return [f"'{value}'" for value in escaped]


# Column name: its type, and the SQL of the values that it holds besides null.
COLUMNS = {
    "g": ("INT", ["1", "1", "2", "3"]),
    "n": ("INT", ["-3", "-1", "0", "1", "2", "3", "7"]),
    "b": ("TINYINT", _casts("TINYINT", "0|1|-1|7|100|127|-128")),
    "h": ("SMALLINT", _casts("SMALLINT", "0|1|-2|255|300|32767|-32768")),
    "i": ("INT", _casts("INT", "0|1|-1|2|15|-25|1000|46341|16777217|2147483647|-2147483648")),
    "l": (
        "BIGINT",
        _casts(
            "BIGINT",
            "0|1|-1|3|-45|1700000000|2147483648|9007199254740993"
            "|9223372036854775807|-9223372036854775808",
        ),
    ),
    "f": (
        "FLOAT",
        _casts("FLOAT", "0.0|-0.0|1.0|0.1|-2.5|1e7|3.4028235e38|1.4e-45|NaN|Infinity|-Infinity"),
    ),
    "d": (
        "DOUBLE",
        _casts(
            "DOUBLE",
            "0.0|-0.0|1.0|0.5|-2.5|2.675|1e-4|123456789.125|1e19|1.7976931348623157e308|4.9e-324"
            "|NaN|Infinity|-Infinity",
        ),
    ),
    # Sums of these are exact, so they don't depend on the order of the rows.
    "r": ("DOUBLE", _casts("DOUBLE", "0.0|0.5|-1.25|2.0|3.75|10.0|-64.0|100.5")),
    "m": (
        "DECIMAL(10,2)",
        _casts("DECIMAL(10,2)", "0|1|-1|0.05|2.5|-3.5|1234.56|99999999.99|-99999999.99"),
    ),
    "w": (
        "DECIMAL(38,18)",
        _casts(
            "DECIMAL(38,18)",
            "0|1|-0.5|0.000000000000000001|3.141592653589793238|-12345678901.000000005"
            "|99999999999999999999.999999999999999999",
        ),
    ),
    "p": ("BOOLEAN", ["true", "false"]),
    "s": (
        "STRING",
        _texts(
            *("", " ", "a", "A", "abc", "  two words ", "a,b,,c", "Straße", "ÉCOLE é", "日本語"),
            *("x😀y", "50%_a\\b", "it's\tab\n", "ab12 cd345"),
        ),
    ),
    "sn": (
        "STRING",
        _texts(
            *("0", "1", " 42 ", "-7", "+3", "1.5", "-.5", "1e3", "128", "2147483648", "NaN"),
            *("-inf", "1d", "true", "1,000"),
        ),
    ),
    "sd": (
        "STRING",
        _texts(
            *("2024-02-29", "2023-02-29", "2020-1-5", "2021", "2021-07", " 1999-12-31 ", ""),
            *("2020-03-08 02:30:00", "2020-06-15T12:34:56.789", "2020-06-15 12:34:56+05:30"),
            *("1969-12-31 23:59:59.9999999Z", "2020-06-15 25:00:00", "15/06/2020", "20200615"),
        ),
    ),
    "x": ("BINARY", ["X''", "X'00'", "X'61'", "X'616263'", "X'C3A9'", "X'7F80FF'"]),
    "dt": (
        "DATE",
        _casts(
            "DATE",
            "1970-01-01|1969-12-31|2000-02-29|2021-01-03|2023-01-31|2024-12-30|2020-03-08"
            "|1582-10-10|0001-01-01|9999-12-31",
        ),
    ),
    "ts": (
        "TIMESTAMP",
        _casts(
            "TIMESTAMP",
            "1970-01-01 00:00:00Z|1969-12-31 23:59:59.999999Z|2020-03-08 10:00:00Z"
            "|2020-11-01 08:30:00Z|2020-11-01 09:30:00Z|2024-02-29 12:34:56.789Z"
            "|1900-01-01 00:00:00.000001Z|0001-01-02 00:00:00Z|9999-12-30 23:59:59Z",
        ),
    ),
    "tn": (
        "TIMESTAMP_NTZ",
        _casts(
            "TIMESTAMP_NTZ",
            "1970-01-01 00:00:00|1969-12-31 23:59:59.5|2020-03-08 02:30:00|2020-11-01 01:30:00"
            "|2023-12-31 23:59:59.999999",
        ),
    ),
    "ai": (
        "ARRAY<INT>",
        [
            "CAST(array() AS ARRAY<INT>)",
            "array(1)",
            "array(3, 1, 2)",
            "array(1, NULL, 1, 0)",
            "array(CAST(NULL AS INT))",
            "array(2147483647, -1, 2, 2)",
        ],
    ),
    "az": (
        "ARRAY<STRING>",
        [
            "CAST(array() AS ARRAY<STRING>)",
            "array('')",
            "array('b', 'a', 'B')",
            "array('a', NULL, 'é', 'a')",
        ],
    ),
    "ad": (
        "ARRAY<DOUBLE>",
        [
            "array(1.5D, -2.5D)",
            "array(CAST('NaN' AS DOUBLE), 1D, NULL, CAST('NaN' AS DOUBLE))",
            "array(CAST('Infinity' AS DOUBLE), 0D, CAST('-Infinity' AS DOUBLE))",
        ],
    ),
    "mp": (
        "MAP<STRING,INT>",
        [
            "CAST(map() AS MAP<STRING,INT>)",
            "map('a', 1)",
            "map('b', 2, 'a', NULL)",
            "map('', 0, '日本語', -1, 'abc', 3)",
        ],
    ),
    "st": (
        "STRUCT<a:INT,z:STRING>",
        [
            "named_struct('a', 1, 'z', 'x')",
            "named_struct('a', 1, 'z', CAST(NULL AS STRING))",
            "named_struct('a', CAST(NULL AS INT), 'z', '')",
            "named_struct('a', -5, 'z', 'é')",
        ],
    ),
}
ROW_COUNTS = {"t": 16, "u": 7}


def table_sql(table):
    """A query that gives the table's rows, numbered by `id`."""
    count = ROW_COUNTS[table]
    columns = [[str(row) for row in range(count)]]
    for name, (type_name, values) in COLUMNS.items():
        pool = [*values, f"CAST(NULL AS {type_name})"]
        cells = pool * -(-count // len(pool))
        shuffler = random.Random(f"{table}.{name}")
        # A table that is long enough holds every value.
        cells = cells[:count] if len(pool) <= count else shuffler.sample(cells, count)
        shuffler.shuffle(cells)
        columns.append(cells)
    rows = ", ".join(f"({', '.join(row)})" for row in zip(*columns, strict=True))
    return f"SELECT * FROM VALUES {rows} AS v(id, {', '.join(COLUMNS)})"


def create_tables(spark):
    """Registers `t` and `u` as temporary views."""
    for table in ROW_COUNTS:
        spark.sql(table_sql(table)).createOrReplaceTempView(table)
