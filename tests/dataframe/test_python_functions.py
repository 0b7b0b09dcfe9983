"""`udf`, `pandas_udf`, `arrow_udf`, and functions over partitions and groups."""

import datetime as dt
import math
from collections.abc import Iterator
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyspark import BarrierTaskContext
from pyspark.errors import PythonException
from pyspark.sql import Row, Window
from pyspark.sql import functions as F


def column(df):
    return [row[0] for row in df.collect()]


def bag(df):
    return sorted((tuple(row) for row in df.collect()), key=repr)


@pytest.fixture
def sales(spark):
    data = [("a", 1, 1.0), ("a", 2, 3.0), ("b", 3, 5.0), (None, 4, 7.0)]
    return spark.createDataFrame(data, "shop string, day int, amount double")


@pytest.mark.parametrize(
    ("result", "kind", "strict", "lenient"),
    [
        (3, "double", 3.0, None),
        (2.7, "int", 2, None),
        ("12", "long", 12, None),
        (True, "string", "true", "true"),
        (1, "boolean", True, None),
        (Decimal("1.245"), "decimal(4,2)", Decimal("1.24"), Decimal("1.25")),
        ([1, None], "array<double>", [1.0, None], [None, None]),
        ({"b": "x"}, "a int, b string", Row(a=None, b="x"), Row(a=None, b="x")),
        ({"k": 1}, "map<string,int>", {"k": 1}, {"k": 1}),
        (dt.date(2020, 2, 29), "date", dt.date(2020, 2, 29), dt.date(2020, 2, 29)),
    ],
)
def test_results_are_converted(spark, result, kind, strict, lenient):
    calls = [F.udf(lambda _: result, kind, useArrow=arrow)("id") for arrow in (None, False)]
    row = spark.range(1).select(*calls).first()
    assert repr(tuple(row)) == repr((strict, lenient))


@pytest.mark.parametrize(("result", "kind"), [("many", "int"), (300, "byte"), ([1], "double")])
def test_a_result_that_does_not_fit_fails(spark, result, kind):
    with pytest.raises(PythonException):
        spark.range(1).select(F.udf(lambda _: result, kind)("id")).collect()


def test_numpy_results_are_taken(spark):
    root = F.udf(lambda n: np.sqrt(n), "double")
    assert column(spark.range(4, 5).select(root("id"))) == [2.0]


def test_arguments_arrive_as_python_values(spark):
    data = [(dt.date(2020, 1, 2), Decimal("1.50"), Row(a=1), {"k": [1]})]
    df = spark.createDataFrame(
        data, "d date, m decimal(3,2), p struct<a:int>, xs map<string,array<int>>"
    )
    assert column(df.select(F.udf(lambda *args: repr(args))(*df.columns))) == [repr(data[0])]


def test_keywords_and_no_arguments(spark):
    @F.udf("long")
    def weigh(a, b):
        return a + 10 * b

    result = spark.range(2).select(weigh(b="id", a=F.lit(1)), F.udf(lambda: "same")())
    assert result.columns == ["weigh(b => id, a => 1)", "<lambda>()"]
    assert bag(result) == [(1, "same"), (11, "same")]


def test_a_star_passes_every_column(sales):
    assert column(sales.select(F.udf(lambda *row: len(row), "int")("*"))) == [3] * 4


def test_many_rows_give_cpythons_values(spark):
    def damp(n):
        return math.sqrt(n) if n % 3 else None

    result = spark.range(60_000).select(F.udf(damp, "double")("id"))
    assert column(result) == [damp(n) for n in range(60_000)]


@pytest.mark.parametrize(
    ("fault", "message"),
    [(ZeroDivisionError, "ZeroDivisionError"), (StopIteration, "StopIteration")],
)
def test_an_exception_comes_back(spark, fault, message):
    def fail(_):
        raise fault

    with pytest.raises(PythonException, match=message):
        spark.range(3).select(F.udf(fail)("id")).collect()
    assert spark.range(3).count() == 3


def test_registered_functions_work_in_sql(spark, sales):
    @F.pandas_udf("double")
    def spread(values: pd.Series) -> float:
        return values.max() - values.min()

    spark.udf.register("shout", lambda text: text and text.upper())
    spark.udf.register("spread", spread)
    result = spark.sql("select shout(shop), spread(amount) from {t} group by shop", t=sales)
    assert result.columns == ["shout(shop)", "spread(amount)"]
    assert bag(result) == [("A", 2.0), ("B", 0.0), (None, 0.0)]


def test_series_and_structs(sales):
    @F.pandas_udf("day long, total double")
    def scale(sale: pd.DataFrame, factor: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({"total": sale["amount"] * factor, "day": sale["day"]})

    result = sales.select(scale(F.struct("day", "amount"), F.lit(2)))
    assert column(result) == [(1, 2.0), (2, 6.0), (3, 10.0), (4, 14.0)]


def test_a_series_of_the_wrong_length_fails(spark):
    short = F.pandas_udf(lambda values: values[1:], "long")
    with pytest.raises(PythonException):
        spark.range(0, 4, 1, 1).select(short("id")).collect()


def test_iterator_functions(spark):
    @F.pandas_udf("long")
    def add(batches: Iterator[tuple[pd.Series, pd.Series]]) -> Iterator[pd.Series]:
        for a, b in batches:
            yield a + b

    @F.pandas_udf("long")
    def reads_ahead(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        yield -pd.concat(list(batches))

    result = spark.range(0, 40_000, 1, 2).select(add("id", F.lit(1)), reads_ahead("id"))
    assert [tuple(row) for row in result.collect()] == [(n + 1, -n) for n in range(40_000)]


def test_an_iterator_function_sets_up_once_for_many_batches(spark):
    setups = spark.sparkContext.accumulator(0)

    @F.pandas_udf("long")
    def same(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        setups.add(1)
        yield from batches

    assert column(spark.range(0, 300_000, 1, 1).agg(F.max(same("id")))) == [299_999]
    assert 1 <= setups.value <= 2


def test_aggregates_over_groups_and_windows(sales):
    @F.pandas_udf("double")
    def weighted(values: pd.Series, weights: pd.Series) -> float:
        return (values * weights).sum()

    grouped = sales.groupBy("shop").agg(weighted("amount", "day"))
    assert grouped.columns == ["shop", "weighted(amount, day)"]
    assert bag(grouped) == [("a", 7.0), ("b", 15.0), (None, 28.0)]
    moving = weighted("amount", "day").over(Window.orderBy("day").rowsBetween(-1, 0))
    assert column(sales.select(moving)) == [1.0, 7.0, 21.0, 43.0]


def test_arrow_functions(sales):
    @F.udf("long")
    def twice(values: pa.Array) -> pa.Array:
        return pc.multiply(values, 2)

    @F.arrow_udf("double")
    def total(values: pa.Array) -> float:
        return pc.sum(values)

    assert column(sales.select(twice("day"))) == [2, 4, 6, 8]
    assert column(sales.agg(total("amount"))) == [16.0]


def test_map_partitions(sales):
    def large(frames):
        for frame in frames:
            yield frame[frame["amount"] > 4]

    def days(batches):
        for batch in batches:
            yield batch.select(["day"])

    assert bag(sales.mapInPandas(large, "day long, shop string")) == [(3, "b"), (4, None)]
    assert column(sales.mapInArrow(days, "day int")) == [1, 2, 3, 4]


def test_barrier_partitions_meet(spark):
    def sizes(frames):
        own = sum(map(len, frames))
        yield pd.DataFrame({"sizes": [",".join(BarrierTaskContext.get().allGather(str(own)))]})

    result = spark.range(0, 5, 1, 2).mapInPandas(sizes, "sizes string", barrier=True)
    assert column(result) == ["2,3", "2,3"]


def test_groups_with_awkward_keys(spark):
    keys = [0.0, -0.0, math.nan, math.nan, None, None, None, 1.0]
    df = spark.createDataFrame(list(enumerate(keys)), "id int, x double")
    result = df.groupBy("x").applyInPandas(
        lambda group: pd.DataFrame([(group["id"].min(), len(group))]), "first int, size int"
    )
    assert bag(result) == [(0, 2), (2, 2), (4, 3), (7, 1)]


def test_groups_that_span_batches(spark):
    def whole(key, group):
        return pa.table({"key": [key[0].as_py()], "size": [len(group)]})

    def pieces(key: tuple, frames: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        yield pd.DataFrame({"size": [sum(map(len, frames))], "key": [key[0]]})

    groups = spark.range(60_000).groupBy(F.col("id") % 3)
    expected = [(key, 20_000) for key in range(3)]
    assert bag(groups.applyInArrow(whole, "key long, size long")) == expected
    assert bag(groups.applyInPandas(pieces, "key long, size long")) == expected


def test_a_group_with_other_columns_fails(sales):
    with pytest.raises(PythonException, match="absent"):
        sales.groupBy("shop").applyInPandas(lambda group: group, "absent int").collect()


def test_cogroup_gives_empty_sides(spark, sales):
    def sizes(key, left, right):
        return pd.DataFrame([(key[0], len(left), len(right), ",".join(right.columns))])

    owners = spark.createDataFrame([("Ida", "a"), ("Joe", "c")], "owner string, shop string")
    pairs = sales.dropna().groupBy("shop").cogroup(owners.groupBy("shop"))
    assert bag(pairs.applyInPandas(sizes, "shop string, l int, r int, names string")) == [
        ("a", 2, 1, "owner,shop"),
        ("b", 1, 0, "owner,shop"),
        ("c", 0, 1, "owner,shop"),
    ]
