"""format("ignite") against a real node, which is also queried by pyignite's own SQL call."""

import datetime as dt
import itertools
import math
import random
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from firesteel.errors import AnalysisException, PySparkException, SparkException
from firesteel.sql import functions as F
from ignite_node import faulty_link, ignite_node
from pyignite import Client
from pyignite.exceptions import SQLError

UTC = dt.UTC
ALL_TYPES = (
    "id long, flag boolean, tiny byte, small short, medium int, single float, wide double, "
    "money decimal(38,10), text string, blob binary, day date, moment timestamp"
)
_numbers = itertools.count()


@pytest.fixture(scope="module", params=["calcite", "h2"])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def address(engine):
    # Its clocks used to skip midnight.
    with ignite_node(zone="America/Sao_Paulo", engine=engine) as address:
        yield address


@pytest.fixture(scope="module")
def sql(address):
    host, port = address.split(":")
    client = Client()
    with client.connect(host, int(port)):
        yield lambda text, *values: list(client.sql(text, query_args=list(values)))


class Table:
    def __init__(self, spark, address, name):
        self.spark, self.name = spark, name
        self.options = {"addresses": address, "table": name}

    def save(self, df, mode="error", **options):
        df.write.format("ignite").options(**self.options | options).mode(mode).save()

    def put(self, rows, mode="error", schema="id long, v string", **options):
        options = {"primaryKeyFields": "id"} | options
        self.save(self.spark.createDataFrame(rows, schema), mode, **options)

    def load(self, columns=None, **options):
        return (
            self.spark.read.format("ignite").options(**self.options | options).load(schema=columns)
        )

    def rows(self):
        return sorted(map(tuple, self.load().collect()))


@pytest.fixture
def table(spark, address, sql):
    table = Table(spark, address, f"t{next(_numbers)}")
    yield table
    sql(f"DROP TABLE IF EXISTS {table.name}")


def random_rows(count, seed, engine):
    draw = random.Random(seed)
    zeros = [0.0 if engine == "h2" else -0.0, 0.0]  # H2 reads a zero without its sign
    start = dt.datetime(1, 1, 3, tzinfo=UTC)
    makers = [
        lambda: draw.random() < 0.5,
        lambda: draw.randint(-128, 127),
        lambda: draw.randint(-(2**15), 2**15 - 1),
        lambda: draw.randint(-(2**31), 2**31 - 1),
        lambda: draw.choice([math.nan, math.inf, -math.inf, *zeros, draw.randint(-9, 9) / 4]),
        lambda: draw.choice([math.nan, math.inf, -math.inf, *zeros, 5e-324, draw.gauss()]),
        lambda: Decimal(f"{draw.randint(1 - 10**38, 10**38 - 1) // 10 ** draw.randrange(38)}e-10"),
        lambda: "".join(draw.choices("a B'\"\0é\uffee😀", k=draw.randrange(4))),
        lambda: draw.randbytes(draw.randrange(3)),
        lambda: dt.date.fromordinal(draw.randint(1, dt.date.max.toordinal())),
        lambda: start + dt.timedelta(microseconds=draw.randrange(315 * 10**15)),
    ]
    return [
        (n, *(make() if draw.random() < 0.9 else None for make in makers)) for n in range(count)
    ]


def edge_rows(engine):
    nines = "9" * 28 + "." + "9" * 10
    low = (-(2**63), False, -128, -(2**15), -(2**31), -3.4e38, -1.7e308, Decimal("-" + nines), "")
    high = (
        2**63 - 1,
        True,
        127,
        2**15 - 1,
        2**31 - 1,
        3.4e38,
        1.7e308,
        Decimal(nines),
        "x" * 70000,
    )
    rows = [(*low, b"", dt.date.min, None), (*high, bytes(range(256)), dt.date.max, None)]
    days = [
        (1582, 10, 4 if engine == "h2" else 10),
        (1914, 1, 1),
        (1969, 12, 31),
        (2018, 2, 17),
        (2018, 2, 18),
    ]
    days += [(2018, 11, 3), (2018, 11, 4), (2018, 11, 5)]
    for n, (day, hour) in enumerate(itertools.product(days, (1, 2, 3, 23))):
        moment = dt.datetime(*day, hour, 59, 59, 999999, UTC)
        rows.append((-1 - n, *[None] * 9, dt.date(*day), moment))
    return [*rows, (-100, *[None] * 11)]


def exact(df):
    """As text, in which NaN equals itself and -0.0 is not 0.0."""
    columns = [F.unix_micros(n) if kind == "timestamp" else n for n, kind in df.dtypes]
    return sorted(repr(tuple(row)) for row in df.select(columns).collect())


@pytest.mark.parametrize("zones", [("UTC", "Asia/Kathmandu"), ("Pacific/Apia", "America/Denver")])
def test_every_type_round_trips_in_any_zone(spark, engine, table, zones, monkeypatch):
    rows = random_rows(300, len(zones[0]), engine) + edge_rows(engine)
    df = spark.createDataFrame(rows, ALL_TYPES)
    try:
        monkeypatch.setenv("TZ", zones[1])
        time.tzset()
        spark.conf.set("spark.sql.session.timeZone", zones[0])
        table.save(df, primaryKeyFields="id", batchSize=64)
        spark.conf.set("spark.sql.session.timeZone", zones[1])
        read = table.load(pageSize=50)
        assert read.dtypes == [(name.upper(), kind) for name, kind in df.dtypes]
        assert exact(read) == exact(df)
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")
        monkeypatch.undo()
        time.tzset()


def test_ignite_sees_an_ordinary_table(table, sql):
    name = table.name
    rows = [(1, "a", dt.date(2018, 11, 4), Decimal("1.50")), (2, None, None, None)]
    schema = "id long, v string, d date, x decimal(5,2)"
    table.put(rows, schema=schema, createTableParameters="template=replicated")
    cache = f"SQL_PUBLIC_{name.upper()}"
    assert sql("SELECT CACHE_NAME FROM SYS.TABLES WHERE TABLE_NAME = ?", name.upper()) == [[cache]]
    assert sql(
        f"SELECT CAST(CACHE_MODE AS VARCHAR) FROM SYS.CACHES WHERE CACHE_NAME = '{cache}'"
    ) == [["REPLICATED"]]
    seen = sql(f"SELECT v, CAST(d AS VARCHAR), x FROM {name} WHERE id = 1")
    assert seen == [["a", "2018-11-04", Decimal("1.5")]]
    sql(f"CREATE INDEX ON {name} (d)")
    sql(f"INSERT INTO {name} VALUES (3, 'c', DATE '2020-02-29', 3)")
    sql(f"UPDATE {name} SET v = 'b' WHERE id = 2")
    sql(f"DELETE FROM {name} WHERE d > DATE '2018-01-01' AND d < DATE '2019-01-01'")
    assert table.rows() == [(2, "b", None, None), (3, "c", dt.date(2020, 2, 29), Decimal(3))]


@pytest.mark.parametrize(
    "kind, value, literal",
    [
        ("int", -7, "-7"),
        ("double", 1.5, "1.5"),
        ("string", "é😀", "'é😀'"),
        ("binary", b"\1\xff", "x'01ff'"),
        ("decimal(10,2)", Decimal("-1.28"), "-1.28"),
        ("date", dt.date(2024, 2, 29), "DATE '2024-02-29'"),
        ("timestamp", dt.datetime(2024, 1, 1, 3, tzinfo=UTC), "TIMESTAMP '2024-01-01 00:00:00'"),
    ],
)
def test_a_key_of_any_type_is_the_one_that_ignite_makes(table, sql, kind, value, literal):
    schema = f"id {kind}, v string"
    table.put([(value, "first")], schema=schema)
    with pytest.raises(SQLError, match="already in cache"):
        sql(f"INSERT INTO {table.name} VALUES ({literal}, 'again')")
    with pytest.raises(PySparkException, match="DUPLICATE_KEY"):
        table.put([(value, "again")], "append", schema)
    table.put([(value, "second")], "append", schema, streamerAllowOverwrite=True)
    table.put([(value, "third")], "append", schema, streamerAllowOverwrite=False)
    expected = exact(table.spark.createDataFrame([(value, "second")], schema))
    assert exact(table.load()) == exact(table.load().where(F.col("id") == value)) == expected


def test_keys_of_several_columns_are_those_that_ignite_makes(table, sql):
    # The width of an object's offsets changes when its last field starts at byte 256 or 65536.
    texts = ["é" + "x" * (start - 31) for start in (40, 255, 256, 65535, 65536)]
    sql(
        f"CREATE TABLE {table.name} (a VARCHAR, v INT, b INT, PRIMARY KEY (b, a)) "
        'WITH "affinity_key=B,atomicity=transactional"'
    )
    schema = "b int, v int, a string"
    df = table.spark.createDataFrame([(-n, 1, text) for n, text in enumerate(texts)], schema)
    table.save(df, "append")
    for n, text in enumerate(texts):
        with pytest.raises(SQLError, match="already in cache"):
            sql(f"INSERT INTO {table.name} VALUES (?, 0, CAST(? AS INT))", text, -n)
    table.save(df.withColumn("v", F.lit(2)), "append", streamerAllowOverwrite=True)
    assert table.rows() == sorted((text, 2, -n) for n, text in enumerate(texts))


def test_a_decimal_key_without_a_scale_is_the_same_at_any_scale(table, sql):
    sql(f"CREATE TABLE {table.name} (id DECIMAL PRIMARY KEY, v VARCHAR)")
    sql(f"INSERT INTO {table.name} VALUES (150, 'first')")
    for scale in (0, 2):
        with pytest.raises(PySparkException, match="DUPLICATE_KEY"):
            table.put([(Decimal(150), "again")], "append", f"id decimal(9,{scale}), v string")
    assert table.rows() == [(150, "first")]


def test_times_in_a_key_are_exact(table):
    rows = [(dt.date(2018, 11, 4), dt.datetime(2024, 1, 1, 0, 0, 0, n, UTC), n) for n in range(3)]
    df = table.spark.createDataFrame(rows, "d date, t timestamp, n int")
    for keys in ("d, t", "t"):
        table.save(df, "overwrite", primaryKeyFields=keys)
        for name, value in zip("dt", rows[1], strict=False):
            got, expected = (x.where(F.col(name) == value).select(name) for x in (table.load(), df))
            assert exact(got) == exact(expected)


def test_a_timestamp_that_is_a_whole_key_keeps_its_microseconds(table, sql):
    sql(f"CREATE TABLE {table.name} (id TIMESTAMP PRIMARY KEY, d DATE, x DECIMAL(4, 1))")
    moments = [dt.datetime(2024, 1, 1, 0, 0, 0, n, UTC) for n in range(3)]
    rows = zip(moments, [dt.date(1999, 9, 9), None, dt.date.min], [Decimal(1)] * 3, strict=True)
    df = table.spark.createDataFrame(list(rows), "id timestamp, d date, x decimal(4,1)")
    table.save(df, "append")
    assert exact(table.load(pageSize=2)) == exact(df)


def test_save_modes(table, sql):
    table.put([(1, "a")], "ignore")
    table.put([(2, "b")], "ignore")
    with pytest.raises(AnalysisException, match="ALREADY_EXISTS"):
        table.put([(2, "b")])
    table.put([(2, "b")], "append")
    assert table.rows() == [(1, "a"), (2, "b")]
    stale = table.load()
    table.save(table.load().select("id", F.length("v").alias("n")), "overwrite")
    assert table.rows() == [(1, 1), (2, 1)]
    with pytest.raises(PySparkException, match="Load the table again"):
        stale.collect()
    table.put([], "overwrite")
    assert table.load().count() == 0 and table.load().columns == ["ID", "V"]
    assert sql("SELECT TABLE_NAME FROM SYS.TABLES WHERE TABLE_NAME LIKE 'FIRESTEEL%'") == []


def test_keys_that_exist_or_come_twice(table):
    twice = [(n % 50, str(n)) for n in range(100)]
    with pytest.raises(PySparkException, match="comes twice.*streamerAllowOverwrite"):
        table.put(twice)
    table.put(twice, streamerAllowOverwrite=False, batchSize=7)
    assert table.rows() == twice[:50]
    with pytest.raises(PySparkException, match=r"key \(7\).*streamerAllowOverwrite"):
        table.put([*((n, "new") for n in range(50, 90)), (7, "new")], "append", batchSize=7)
    assert table.rows() == twice[:50]
    table.put([(7, "new"), (50, "new")], "append", streamerAllowOverwrite=False)
    assert table.rows() == [*twice[:50], (50, "new")]
    table.put(twice, "append", streamerAllowOverwrite=True, batchSize=7)
    assert table.rows() == [*twice[50:], (50, "new")]


def test_writers_that_race_to_make_a_table_lose_nothing(table):
    parts = [[(n, "v") for n in range(start, 200, 4)] for start in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rows: table.put(rows, "append"), parts))
    assert table.rows() == [(n, "v") for n in range(200)]


def test_a_refused_write_changes_nothing(spark, table, sql):
    sql(
        f"CREATE TABLE {table.name} (id INT NOT NULL PRIMARY KEY, v VARCHAR(3) NOT NULL) "
        'WITH "value_type=Kept"'
    )
    table.put([(1, "old")], "append")
    new, numbers = [(2, "new")], "id long, v int"
    for mode, rows, options, message in [
        ("append", [*new, (None, "x")], {}, "NULL_KEY"),
        ("overwrite", [*new, (None, "x")], {}, "NULL_KEY"),
        ("append", [*new, (3, None)], {}, "NOT NULL"),
        ("append", [*new, (3, "long")], {}, "longer than the 3"),
        ("append", [*new, (2**31, "x")], {}, "int can't hold"),
        ("append", [(2, 2)], {"schema": numbers}, "has the type int"),
        ("append", new, {"schema": "id long, w string"}, "has the columns"),
        ("append", new, {"primaryKeyFields": "v"}, "The key of"),
        ("overwrite", new, {"primaryKeyFields": "w"}, "primaryKeyFields"),
        ("overwrite", new, {"schema": "id long, ID string"}, "apart"),
        ("overwrite", new, {"schema": "id long, `a.b` string"}, "a dot"),
        ("overwrite", new, {"createTableParameters": "template=absent"}, "absent"),
        ("overwrite", new, {"createTableParameters": "cache_name=people"}, "cache people"),
        (
            "overwrite",
            [(2, 2)],
            {"schema": numbers, "createTableParameters": "value_type=Kept"},
            "V",
        ),
    ]:
        with pytest.raises(PySparkException, match=message):
            table.put(rows, mode, **options)
    failing = spark.range(9).selectExpr("id", "string(1 div (id - 8)) v")
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        table.save(failing, "overwrite")
    with pytest.raises(PySparkException, match="years 1 to 9999"):
        table.save(spark.range(1).selectExpr("id", "date_from_unix_date(3000000) d"), "overwrite")
    assert table.rows() == [(1, "old")]


def test_a_write_that_ignite_stops_says_what_it_left(table, sql):
    sql(f"CREATE TABLE {table.name} (id BIGINT PRIMARY KEY, v VARCHAR(1))")
    with pytest.raises(SparkException, match="too long.*may have some of the new ones"):
        table.put([(1, "😀")], "append")  # Java counts two characters
    sql(f"DROP TABLE {table.name}")
    table.put([(1, "a")], createTableParameters="value_type=Taken")
    sql(f"DROP TABLE {table.name}")
    with pytest.raises(SparkException, match="unfinished table was dropped"):
        table.put([(1, 1)], schema="id long, v int", createTableParameters="value_type=Taken")
    with pytest.raises(AnalysisException, match="has no table"):
        table.load()


def test_a_lost_connection_is_an_error_and_the_write_can_be_finished(table, address):
    rows = [(n, f"{n:100}") for n in range(2000)]
    with faulty_link(address, limit=50_000) as faulty:
        with pytest.raises(SparkException, match="was lost.*Append again"):
            table.put(rows, "append", addresses=faulty, batchSize=50)
        assert set() < set(table.rows()) < set(rows)
        table.put(rows, "append", streamerAllowOverwrite=False)
        assert table.rows() == rows
        paged = table.load(addresses=faulty, pageSize=10)
        assert len(paged.take(3)) == 3
        with pytest.raises(PySparkException, match="was lost"):
            paged.collect()


def test_a_password_is_not_sent_in_the_clear_unasked(table):
    table.put([(1, "a")], username="me", password="secret", ssl=False)
    with pytest.raises(SparkException, match="set `ssl` to false"):
        table.load(username="me", password="secret")


@pytest.mark.parametrize(
    "value",
    ["array(1)", "map(1, 1)", "struct(1)", "null", "timestamp_ntz'2024-01-01'", "interval 1 day"],
)
def test_other_types_are_refused(spark, table, value):
    with pytest.raises(AnalysisException, match="`odd` has the type"):
        table.save(spark.sql(f"SELECT 1 id, {value} odd"), primaryKeyFields="id")


def test_names_and_values_stay_text(spark, engine, address, sql):
    name = "a 'b'; --" if engine == "h2" else 'a "b"; --'
    table, quoted = Table(spark, address, name), '"' + name.replace('"', '""') + '"'
    df = spark.createDataFrame([(1, "'); --", 2, 3)], ["select", name, '"kept"', "größe"])
    table.save(df, primaryKeyFields="Select")
    assert table.load().columns == ["SELECT", name, "kept", "GRÖSSE"]
    assert table.load().where(F.col(name) == "'); --").count() == 1
    assert sql(f'SELECT {quoted}, "kept", "GRÖSSE" FROM {quoted}') == [["'); --", 2, 3]]
    if engine == "h2":
        with pytest.raises(AnalysisException, match="double quote"):
            table.save(df.withColumnRenamed(name, 'x" y'), "overwrite")
        with pytest.raises(AnalysisException, match="double quote"):
            table.save(df, table='x" y', primaryKeyFields="select")
        assert table.load().count() == 1
    sql(f"DROP TABLE {quoted}")


def test_a_table_that_a_java_class_declares(spark, address):
    people = Table(spark, address, "person")
    with pytest.raises(AnalysisException, match='There is "people"."PERSON"'):
        people.load()
    df = people.load(schema='"people"')
    assert [tuple(row) for row in df.select("firstName", F.unix_micros("born")).collect()] == [
        ("Ada", 1_000_000)
    ]
    with pytest.raises(AnalysisException, match="none of its columns"):
        people.save(df, "append", schema='"people"')


def test_a_schema_chooses_columns_and_types(table, sql):
    name, uuid = table.name, "123e4567-e89b-12d3-a456-426614174000"
    sql(f"CREATE TABLE {name} (id INT PRIMARY KEY, u UUID, x DECIMAL)")
    sql(f"INSERT INTO {name} VALUES (1, CAST('{uuid}' AS UUID), ?)", Decimal("1e-20"))
    sql(f"ALTER TABLE {name} ADD COLUMN t TIMESTAMP")
    with pytest.raises(AnalysisException, match="U is a java.util.UUID.*schema"):
        table.load()
    with pytest.raises(AnalysisException, match="no column `y`"):
        table.load("y int")
    with pytest.raises(PySparkException, match="1E-20 of the Ignite column X does not fit"):
        table.load("x decimal(38,18)").collect()
    df = table.load("u string, id long, x decimal(38,25), t timestamp")
    assert df.dtypes[:2] == [("u", "string"), ("id", "bigint")]
    assert [tuple(row) for row in df.where("x > 0").collect()] == [
        (uuid, 1, Decimal("1e-20"), None)
    ]


def test_filters_and_columns_reach_ignite(table, sql, capsys):
    df = table.spark.range(100).selectExpr("id", "string(id) v", "id * 2 unread")
    table.save(df, primaryKeyFields="id")
    lazy = table.load().where("id >= 97 AND v IN ('98', '100')").select("v")
    sql(f"INSERT INTO {table.name} VALUES (100, '100', 0)")
    assert sorted(row[0] for row in lazy.collect()) == ["100", "98"]
    assert table.load().count() == 101
    lazy.explain()
    assert f"ignite PUBLIC.{table.name.upper()}" in capsys.readouterr().out
    history = [text.replace("`", '"') for (text,) in sql("SELECT SQL FROM SYS.SQL_QUERIES_HISTORY")]
    queries = [text for text in history if f'"{table.name.upper()}"' in text]
    (query,) = [text for text in queries if '"ID" >= ?' in text]
    assert '"V" IN (?, ?)' in query and "UNREAD" not in query
    assert any("COUNT(*)" in text for text in queries)


@pytest.mark.parametrize("indexed", [False, True])
def test_pushed_filters_keep_the_rows_that_spark_keeps(spark, engine, table, sql, indexed):
    rows = random_rows(60, 3, engine) + [row for row in edge_rows(engine) if not row[8]]
    df = spark.createDataFrame(rows, ALL_TYPES)
    table.save(df, primaryKeyFields="id")
    for name in ("wide", "money", "text", "day", "moment") if indexed else ():
        sql(f'CREATE INDEX ON {table.name} ("{name.upper()}")')
    read, draw = table.load(), random.Random(indexed)
    tests = [
        *(lambda c, v: c == v[0], lambda c, v: c < v[0], lambda c, v: c <= v[0]),
        *(lambda c, v: c > v[0], lambda c, v: c >= v[0], lambda c, v: c.isin(v)),
    ]
    cases = [
        ("text", F.col("text").isNull()),
        ("moment", F.col("moment").isNotNull()),
        ("wide", F.col("wide") >= 0.0),
        ("day", F.col("day") == dt.date(2018, 11, 4)),
        ("day", F.col("day") <= dt.date(1582, 10, 4)),
        ("id", F.col("id").isin(list(range(5, 500, 3)))),
    ]
    for at, (name, kind) in enumerate(df.dtypes):
        present = [row[at] for row in rows if row[at] is not None]
        for test in draw.sample(tests, 3):
            values = [F.lit(value).cast(kind) for value in draw.sample(present, 3)]
            cases.append((name, test(F.col(name), values)))
    for name, condition in cases:
        got, expected = (each.where(condition).select(*{"id", name}) for each in (read, df))
        assert exact(got) == exact(expected), condition
