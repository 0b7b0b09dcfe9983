import pytest
from firesteel.errors import PySparkNotImplementedError
from firesteel.sql import functions as F


@pytest.mark.parametrize("name", ["xpath", "parse_json", "hll_sketch_agg", "make_time", "udtf"])
def test_absent_function_imports_and_names_itself_when_called(name):
    names = {}
    exec(f"from pyspark.sql.functions import {name}", names)
    with pytest.raises(PySparkNotImplementedError, match=name):
        names[name]("a")


def test_misspelt_function_does_not_import():
    with pytest.raises(ImportError, match="uper"):
        exec("from pyspark.sql.functions import uper", {})


def test_star_import_gives_functions_and_spares_common_names():
    names = {}
    exec("from pyspark.sql.functions import *", names)
    assert {"col", "column", "sum", "udf", "countDistinct", "xpath"} <= set(names)
    assert not {"random", "uuid", "chr", "call", "operand", "Decimal"} & set(names)


def test_timestamp_of_date_and_time_is_refused():
    with pytest.raises(PySparkNotImplementedError, match="TIME"):
        F.make_timestamp(date="d", time="t")


def test_unseeded_column_repeats_its_draws_but_another_differs(spark):
    df = spark.range(20).select(F.rand().alias("a"), F.rand().alias("b"))
    rows = df.collect()
    assert rows == df.collect()
    assert [row.a for row in rows] != [row.b for row in rows]


def test_older_spelling_warns_and_works(spark):
    with pytest.warns(FutureWarning, match="shiftleft"):
        column = F.shiftLeft("id", 2)
    assert spark.range(3, 4).select(column).first()[0] == 12
