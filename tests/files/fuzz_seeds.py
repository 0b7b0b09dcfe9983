"""Sound inputs that the fuzzers spoil, and odd values to spoil them with."""

ODD_TEXT = [
    *" \t\r\n\0\"'`\\,;.-+*/()[]{}<>:é東😀İß\ufeff",
    *("0", "-1", "2147483647", "9223372036854775807", "9" * 40, "1e999", "1e-999", "\\u", "\r\n"),
]

QUERIES = [
    "SELECT id, -id % 3 AS m, id BETWEEN 1 AND 2 FROM range(4) WHERE id IN (1, 2) ORDER BY 2 DESC",
    "SELECT a, count(DISTINCT b) FROM VALUES (1, 'x'), (2, NULL) t(a, b) GROUP BY a HAVING a > 0",
    "SELECT a, sum(b), grouping(a) FROM VALUES (1, 2.5) t(a, b) GROUP BY ROLLUP (a, b) LIMIT 2",
    "WITH t AS (SELECT 1 a) SELECT * FROM t LEFT JOIN t u USING (a) UNION ALL SELECT 2 EXCEPT "
    "SELECT 3",
    "SELECT sum(id) OVER (PARTITION BY id % 2 ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 "
    "FOLLOWING), lag(id, 1) OVER w, ntile(2) OVER w FROM range(5) WINDOW w AS (ORDER BY id)",
    "SELECT max(id) OVER (ORDER BY id RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM range(3)",
    "SELECT CASE WHEN id > 1 THEN 'a\\n\\u00e9' ELSE r'\\d' END, X'0aff', 1.5e3BD FROM range(3)",
    "SELECT /*+ BROADCAST(t) */ `a b`.x[0] FROM (SELECT named_struct('x', array(1)) `a b`) t -- c",
    "SELECT DATE '2020-01-31' + INTERVAL '1-2' YEAR TO MONTH, INTERVAL 1 DAY 2 HOURS, "
    "extract(YEAR FROM TIMESTAMP '2020-01-01 00:00:00'), INTERVAL '1 2:3:4.5' DAY TO SECOND",
    "SELECT transform(array(1, 2), (x, i) -> x + i), aggregate(array(1), 0, (a, x) -> a + x)",
    "SELECT (SELECT max(id) FROM range(3) u WHERE u.id = t.id) FROM range(3) t WHERE EXISTS "
    "(SELECT 1 FROM range(2) v WHERE v.id < t.id) AND id NOT IN (SELECT 5)",
    "SELECT * FROM VALUES (1, 'x', 2) t(a, b, c) PIVOT (sum(c) FOR b IN ('x', 'y' AS z))",
    "SELECT k, v FROM range(2) LATERAL VIEW OUTER explode(map(1, 2)) m AS k, v LIMIT 3 OFFSET 1",
    "SELECT trim(BOTH 'x' FROM 'xax'), substring('abc' FROM 2 FOR 1), 'a' LIKE 'a!%' ESCAPE '!'",
]

TYPES = [
    *("tinyint", "smallint", "int", "bigint", "float", "double", "boolean", "string", "binary"),
    *("decimal(38,0)", "decimal(38,38)", "decimal(5,2)", "date", "timestamp", "timestamp_ntz"),
    *("interval day to second", "interval year to month", "interval hour", "varchar(3)"),
    *("array<int>", "map<string,array<double>>", "struct<a:int,`b c`:string not null>"),
]

CSV = [
    'a,b\n1,"x,""y""\nz"\n-2.5e3,2020-01-02 03:04:05.678\n',
    "a;b\r\n1,5;true\r\n\r\n#c\r\n2020-01-02;99999999999999999999\r\n",
    '"a\\"","é"\n , \n"\\\\",NaN',
    "sep=;\ntitle;;\na;b;c\n1;2;3\n",
]
SHARED_OPTIONS = {
    "mode": ["PERMISSIVE", "DROPMALFORMED", "FAILFAST"],
    "multiLine": [True, False],
    "encoding": ["UTF-8", "UTF-16LE", "ISO-8859-1", "Shift_JIS"],
    "lineSep": ["\n", ";", "é", ""],
    "timestampFormat": ["yyyy", "dd/MM/yy[ HH]"],
    "columnNameOfCorruptRecord": ["a", "b"],
}
CSV_OPTIONS = SHARED_OPTIONS | {
    "header": [True],
    "inferSchema": [True],
    "sep": [";", "é", ",,", '"', " ", "\n"],
    "quote": ["'", "", ",", "\n"],
    "escape": ['"', "", ","],
    "comment": ["#", '"'],
    "nullValue": ["1", "é"],
    "ignoreLeadingWhiteSpace": [True],
    "ignoreTrailingWhiteSpace": [True],
}

JSON = [
    '{"a": 1, "b": [1.5e3, null, -0]}\n{"a": {"c": "\\u00e9\\ud83d\\ude00\\n"}, "b": []}\n',
    '[{"a": "2020-01-02T03:04:05Z", "b": true}, {"a": 99999999999999999999.5, "A": {}}]',
    '{a: \'x\', /* c */ "b": NaN, "b": 007} // d',
]
JSON_OPTIONS = SHARED_OPTIONS | dict.fromkeys(
    [
        *("allowComments", "allowUnquotedFieldNames", "allowNumericLeadingZeros"),
        *("prefersDecimal", "primitivesAsString", "dropFieldIfAllNull", "inferTimestamp"),
        "allowBackslashEscapingAnyCharacter",
    ],
    [True],
)

DATE_PATTERNS = [
    ("yyyy-MM-dd HH:mm:ss.SSSSSS", "2020-02-29 23:59:59.123456"),
    ("d MMMM yy h:mm a", "1 March 20 1:05 PM"),
    ("yyyy-DDD'T'kk[:mm]XXX", "2020-366T24+05:30"),
    ("MMM d, yyyy G VV", "Jan 2, 2020 AD Europe/Paris"),
    ("yyyyMMddHHmmssZ z", "20200308023000-0800 PST"),
    ("EEE QQQ O", "Mon Q1 GMT+8"),
]
MOMENTS = ["2020-03-08 02:30:00", "0001-01-01", "+294247-01-10", "-290308-12-22", "1969-12-31"]

NUMBERS = [0, -1, 2**63 - 1, -(2**63), 0.5, -1234.567, 1e308, 5e-324, float("nan")]
NUMBER_FORMATS = [
    ("to_number", "-$1,234.50", "S$9,999.99"),
    ("try_to_number", "<12>", "000PR"),
    ("to_char", 0, "99G999D00MI"),
    ("format_number", 0, "#,##0.00"),
    ("printf", 0, "%1$+010d %<x %%"),
    ("printf", 0, "%,12.3f %1$e %1$g"),
    ("printf", "é", "%-5.2s|%n"),
]

PATTERNS = [
    r"(a+)(?<n>b)?\s*\1",
    r"(?i)[a-z&&[^c]]{1,3}\b|\p{L}+$",
    r"(?<=a)(?!c)\Qb.\E\x41\u00e9\0101",
    r"(?mx)^(?:\w*+|.??)\Z \h\R",
    r"%a\_b_",
]

CASTS = [
    ("-12345", "bigint"),
    (" 1.5e10 ", "double"),
    ("123.456E-2", "decimal(38,10)"),
    ("2020-02-29", "date"),
    ("2020-03-08T02:30:00.123456+05:30", "timestamp"),
    ("12:30:00 Europe/Paris", "timestamp"),
    ("1 02:03:04.5", "interval day to second"),
    ("INTERVAL '-1-2' YEAR TO MONTH", "interval year to month"),
    ("true", "boolean"),
]

OPERATORS = ["+", "-", "*", "/", "%", "div", "&", "||", "<", "<=>"] * 2
# These make a value as large as they are told to, so large numbers would only fill the memory.
SIZED = {"array_insert", "array_repeat", "lpad", "randstr", "repeat", "rpad", "sequence", "space"}
PLAIN_VALUES = [
    *("NULL", "id", "0", "1", "-1", "2", "40", "-2147483648", "2147483647"),
    *("9223372036854775807L", "-9223372036854775808L", "''", "'é東😀'", "'a,b'", "array(1, 2)"),
]
VALUES = [
    *PLAIN_VALUES,
    *("-128Y", "0.5", "double(1e308)", "double('nan')", "double('-inf')", "float(3e38)", "true"),
    *("9" * 38 + "BD", "0." + "9" * 38 + "BD", "X''", "X'ff00'", "'year'", "'UTC'", "'$.a[0]'"),
    *("DATE '2020-02-29'", "date_from_unix_date(2147483647)", "date_from_unix_date(-2147483648)"),
    *("timestamp_micros(9223372036854775807L)", "timestamp_micros(-9223372036854775808L)"),
    *("TIMESTAMP_NTZ '0001-01-01 00:00:00'", "INTERVAL 106751991 DAYS", "INTERVAL 0 SECONDS"),
    *("INTERVAL -178956970 YEARS", "make_interval(1, 2, 3, 4)", "array()", "array(NULL)"),
    *("array('a', NULL)", "array(array(1), NULL)", "array(struct(1, 2))", "map()", "map('a', 1)"),
    *("struct()", "named_struct('a', NULL)", "x -> x", "(x, y) -> y", "*"),
]
