"""Text output, and handing rows to Arrow, pandas and NumPy."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pytest
from pyspark.errors import PySparkException
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import functions as F


@pytest.fixture
def notes(spark):
    data = [(1, "東京\n"), (22, "a sentence that is much too long"), (None, None)]
    return spark.createDataFrame(data, "n int, text string")


def test_show_aligns_and_cuts(notes, capsys):
    notes.show()
    notes.show(1, truncate=False)
    assert capsys.readouterr().out.splitlines() == [
        "+----+--------------------+",
        "|   n|                text|",
        "+----+--------------------+",
        "|   1|              東京\\n|",
        "|  22|a sentence that i...|",
        "|NULL|                NULL|",
        "+----+--------------------+",
        "",
        "+---+------+",
        "|n  |text  |",
        "+---+------+",
        "|1  |東京\\n|",
        "+---+------+",
        "only showing top 1 row",
    ]


def test_show_vertically(notes, capsys):
    notes.filter("n > 1").show(truncate=3, vertical=True)
    notes.limit(0).show(vertical=True)
    assert capsys.readouterr().out == "-RECORD 0---\n n    | 22  \n text | a s \n\n(0 rows)\n"


def test_repr_gives_the_schema(notes):
    assert repr(notes) == "DataFrame[n: int, text: string]"


def address(table):
    return table.column(0).chunk(0).buffers()[1].address


def test_a_numeric_column_is_never_copied(spark):
    df = spark.range(0, 1000, 1, 1).select((F.col("id") * 0.5).alias("x")).cache()
    table, streamed, array = df.toArrow(), pa.table(df), df.to_numpy()
    assert address(table) == address(streamed) == array.ctypes.data
    assert not array.flags.writeable
    df.unpersist()
    del df, table, streamed
    assert array.tolist() == [n / 2 for n in range(1000)]


def test_a_vector_column_is_never_copied(spark):
    numbers = spark.range(1, 50, 1, 1).withColumn("minus", -F.col("id"))
    df = VectorAssembler(inputCols=["id", "minus"], outputCol="v").transform(numbers)
    df = df.select("v").cache()
    table, matrix = df.toArrow(), df.to_numpy()
    assert (
        table.column(0).chunk(0).field("values").values.buffers()[1].address == matrix.ctypes.data
    )
    assert matrix.tolist() == [[n, -n] for n in range(1, 50)]
    df.unpersist()


def test_several_columns_make_a_matrix(spark):
    df = spark.range(3).withColumn("xs", F.array(F.lit(0.5), F.col("id") * 2.0))
    matrix = df.to_numpy(dtype=np.float32)
    assert (matrix.dtype, matrix.tolist()) == (np.float32, [[0, 0.5, 0], [1, 0.5, 2], [2, 0.5, 4]])
    assert df.to_numpy("id").tolist() == [0, 1, 2]


@pytest.mark.parametrize("column", ["n", "text"])
def test_null_and_text_do_not_reach_numpy(notes, column):
    with pytest.raises(PySparkException, match=column):
        notes.to_numpy(column)


def test_arrow_and_pandas_types(spark):
    data = [(1, "a", dt.date(2020, 1, 2), [1.5]), (None, None, None, None)]
    df = spark.createDataFrame(data, "n int, s string, d date, xs array<double>")
    table = df.toArrow()
    assert table.schema.types[:3] == [pa.int32(), pa.string(), pa.date32()]
    assert [tuple(row.values()) for row in table.to_pylist()] == data
    frame = df.toPandas()
    assert (frame["n"].dtype, frame["d"][0]) == (np.float64, dt.date(2020, 1, 2))
    assert list(df.limit(0).toPandas().columns) == df.columns
