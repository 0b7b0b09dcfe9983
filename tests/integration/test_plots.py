"""`df.plot`, judged by the data in the figures that it gives."""

import datetime as dt
import math

import numpy as np
import pytest
from pyspark.errors import PySparkTypeError
from pyspark.sql import functions as F


def test_histogram_counts_as_numpy_does(spark):
    df = spark.range(0, 5000, 1, 3).select(F.randn(1).alias("a.b"))
    counts, edges = np.histogram(df.to_numpy(), bins=7)
    awkward = spark.createDataFrame([(None,), (math.nan,), (math.inf,)], "x double")
    [bars] = df.union(awkward).plot.hist(bins=7).data
    assert list(bars.y) == counts.tolist()
    assert list(bars.x) == pytest.approx((edges[1:] + edges[:-1]) / 2)


@pytest.mark.parametrize(("rows", "counts"), [(0, (0, 0, 0)), (4, (0, 4, 0))])
def test_histogram_of_nothing_or_of_one_value(spark, rows, counts):
    assert spark.range(rows).select(F.lit(5).alias("x")).plot.hist("x", 3).data[0].y == counts


def test_a_long_line_is_averaged(spark):
    df = spark.range(10_000).select((9999 - F.col("id")).alias("x")).withColumn("y", F.col("x") * 2)
    figure = df.plot.line("x", "y", title="Twice")
    assert list(figure.data[0].x) == list(range(0, 10_000, 10))
    assert list(figure.data[0].y) == [2 * x + 9 for x in range(0, 10_000, 10)]
    assert "10,000 rows" in figure.layout.annotations[0].text
    assert figure.layout.title.text == "Twice"


def test_a_line_over_dates(spark):
    day = F.date_add(F.lit(dt.date(2020, 1, 1)), F.col("id").cast("int"))
    [line] = spark.range(3000).withColumn("day", day).plot.line("day", "id").data
    assert (len(line.x), line.x[0], line.y[0]) == (1000, dt.date(2020, 1, 1), 1.0)


def test_bars_sum_and_keep_labels_as_text(spark):
    df = spark.createDataFrame([("z", 1), ("<b>a</b>", 2), ("z", 3)], "shop string, sold int")
    [bars] = df.plot(kind="bar", x="shop", y="sold").data
    assert (bars.x, bars.y) == (("z", "&lt;b&gt;a&lt;/b&gt;"), (4, 2))
    assert df.plot.barh("sold", "shop").data[0].x == (4, 2)
    assert df.plot.pie("shop", "sold").data[0].values == (4, 2)
    with pytest.raises(PySparkTypeError, match="shop"):
        df.plot.bar("sold", "shop")


def test_a_scatter_is_sampled_from_the_whole_table(spark):
    [dots] = spark.range(50_000).withColumn("y", -F.col("id")).plot.scatter("id", "y").data
    assert len(set(dots.x)) == 1000 and min(dots.x) < 1000 < 49_000 < max(dots.x)
    assert list(dots.y) == [-x for x in dots.x]
