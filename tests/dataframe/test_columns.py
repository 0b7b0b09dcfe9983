"""Column's operators and methods, and window specifications."""

import pytest
from pyspark.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError
from pyspark.sql import Row, Window
from pyspark.sql import functions as F

n, s = F.col("n"), F.col("s")


@pytest.mark.parametrize(
    ("column", "name", "value"),
    [
        (n + 1, "(n + 1)", 8),
        (1 + n, "(n + 1)", 8),
        (10 - n, "(10 - n)", 3),
        (n / 2, "(n / 2)", 3.5),
        (9 % n, "(9 % n)", 2),
        (n**2, "POWER(n, 2)", 49.0),
        (n != 7, "(NOT (n = 7))", False),
        ((n > 1) & (n < 5), "((n > 1) AND (n < 5))", False),
        (n.between(7, 8), "((n >= 7) AND (n <= 8))", True),
        (n.eqNullSafe(None), "(n <=> NULL)", False),
        (n.bitwiseXOR(2), "(n ^ 2)", 5),
        (n.isin([1, 7]), "(n IN (1, 7))", True),
        (s.isNotNull(), "(s IS NOT NULL)", True),
        (s.startswith("st"), "startswith(s, st)", True),
        (s[2:3], "substr(s, 2, 3)", "tee"),
        (F.col("xs")[1], "xs[1]", 5),
        (F.col("p").a, "p.a", 1),
        (F.when(n < 0, 1).when(n > 0, 2), "CASE WHEN (n < 0) THEN 1 WHEN (n > 0) THEN 2 END", 2),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_name_and_value(spark, column, name, value):
    schema = "n int, s string, xs array<int>, p struct<a:int>"
    result = spark.createDataFrame([(7, "steel", [4, 5], (1,))], schema).select(column)
    assert (result.columns, result.first()[0]) == ([name], value)


def test_fields_are_replaced_and_dropped(spark):
    df = spark.createDataFrame([((1, (2, 3)),)], "p struct<a:int,q:struct<b:int,c:int>>")
    changed = df.p.withField("q.b", F.lit(9)).dropFields("a", "q.c")
    assert df.select(changed).first()[0] == Row(q=Row(b=9))


def test_alias_carries_metadata(spark):
    result = spark.range(1).select(F.col("id").alias("x", metadata={"unit": "m"}))
    assert result.schema["x"].metadata == {"unit": "m"}


def test_isin_takes_a_query(spark):
    assert spark.range(5).filter(F.col("id").isin(spark.range(2))).count() == 2


@pytest.mark.parametrize(
    ("misuse", "error"),
    [
        (lambda: n > 1 and n < 5, PySparkValueError),
        (lambda: 1 in n, PySparkValueError),
        (lambda: list(n), PySparkTypeError),
        (lambda: s[1:4:2], PySparkValueError),
        (lambda: s.substr(1, n), PySparkTypeError),
        (lambda: n.cast(int), PySparkTypeError),
        (lambda: n.over("shop"), PySparkTypeError),
        (lambda: n.otherwise(0), IllegalArgumentException),
        (lambda: F.when(n > 0, 1).otherwise(0).when(n < 0, 2), IllegalArgumentException),
    ],
)
def test_misuse_is_refused(spark, misuse, error):
    with pytest.raises(error):
        misuse()


@pytest.mark.parametrize(
    ("window", "sums"),
    [
        (Window.orderBy("day"), [1, 111, 111, 1111]),
        (Window.orderBy("id").rowsBetween(-1, 0), [1, 11, 110, 1100]),
        (Window.orderBy("id").rowsBetween(0, Window.unboundedFollowing), [1111, 1110, 1100, 1000]),
        (Window.orderBy("day").rangeBetween(-1, 0), [1, 111, 111, 1000]),
        (Window.partitionBy(["day"]), [1, 110, 110, 1000]),
    ],
)
def test_window_frames(spark, window, sums):
    data = [(1, 1, 1), (2, 2, 10), (3, 2, 100), (4, 5, 1000)]
    df = spark.createDataFrame(data, "id int, day int, v int")
    rows = df.withColumn("sum", F.sum("v").over(window)).orderBy("id").collect()
    assert [row["sum"] for row in rows] == sums


def test_words_for_times_are_cast(spark):
    casts = ["cast('epoch' as date)", "cast(' Tomorrow' as date) - cast('yesterday' as date)"]
    epoch, span = spark.range(1).selectExpr(*casts).first()
    assert (str(epoch), span.days) == ("1970-01-01", 2)
