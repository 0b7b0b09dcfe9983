import copy
import datetime as dt
import enum
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from firesteel import errors
from firesteel.sql import Row
from firesteel.sql import types as T


class Celsius:
    def __init__(self, degrees):
        self.degrees = degrees


class CelsiusType(T.UserDefinedType):
    @classmethod
    def sqlType(cls):
        return T.DoubleType()

    def serialize(self, obj):
        return obj.degrees

    def deserialize(self, datum):
        return Celsius(datum)


Celsius.__UDT__ = CelsiusType()


def test_row_is_a_tuple_with_names():
    row = Row(name="Ann", pets=[Row(kind="cat")])
    assert (row.name, row["name"], row[0], row[:1]) == ("Ann", "Ann", "Ann", ("Ann",))
    assert row.asDict(recursive=True) == {"name": "Ann", "pets": [{"kind": "cat"}]}
    assert "pets" in row and "Ann" not in row
    assert repr(Row("a", "b")(1, 2)) == "Row(a=1, b=2)"
    for twin in (pickle.loads(pickle.dumps(row)), copy.deepcopy(row)):
        assert repr(twin) == repr(row)
    assert pickle.loads(pickle.dumps(Row("a", "b"))) == ("a", "b")
    with pytest.raises(AttributeError, match="age"):
        row.age  # noqa: B018
    with pytest.raises(RuntimeError, match="READ_ONLY"):
        row.name = "Bo"


def test_renaming_one_collected_row_leaves_the_others(spark):
    first, second = spark.range(2).collect()
    first.__fields__ = ["other"]
    assert (first.other, second.id) == (0, 1)


def test_errors_survive_pickling():
    error = errors.from_core("AnalysisException", "SOME_CONDITION", "It failed.")
    twin = pickle.loads(pickle.dumps(error))
    assert type(twin) is errors.AnalysisException
    assert (twin.getCondition(), str(twin)) == ("SOME_CONDITION", "[SOME_CONDITION] It failed.")


def test_a_type_without_parentheses_is_explained():
    with pytest.raises(AssertionError, match=r"StringType\(\)"):
        T.StructField("a", T.StringType)


def test_ddl_of_odd_names_reads_back():
    inner = T.StructType().add("a`b", "long").add("x y", T.ArrayType(T.DateType()))
    schema = T.StructType().add("1.5", inner, False, {"comment": "it's \\ odd"})
    assert T.DataType.fromDDL(schema.toDDL()) == schema


def test_user_defined_type_survives_a_file(spark, tmp_path):
    spark.createDataFrame([(Celsius(1.5),), (None,)], ["c"]).coalesce(1).write.parquet(
        tmp_path / "o"
    )
    df = spark.read.parquet(tmp_path / "o")
    assert df.schema["c"].dataType == CelsiusType()
    assert [row.c and row.c.degrees for row in df.collect()] == [1.5, None]


def test_a_pickle_in_a_schema_is_not_loaded():
    value = CelsiusType().jsonValue() | {"pyClass": "nowhere.Absent"}
    with pytest.raises(ValueError, match="nowhere.Absent"):
        T.UserDefinedType.fromJson(value)


def test_numpy_scalars_and_ints_for_doubles_are_accepted(spark):
    row = (np.int32(1), np.float32(0.5), np.bool_(True), np.str_("s"), np.array([1.0, 2.0]))
    row += (np.datetime64("2020-01-02"), pd.Timestamp("2020-01-02 12:00"))
    expected = (1, 0.5, True, "s", [1.0, 2.0], dt.date(2020, 1, 2), dt.datetime(2020, 1, 2, 12))
    assert spark.createDataFrame([row]).collect() == [expected]
    df = spark.createDataFrame([(1, [2, np.int8(3)])], "x double, xs array<float>")
    assert repr(df.first()) == "Row(x=1.0, xs=[2.0, 3.0])"


def test_a_later_rdd_row_of_another_type_is_an_error_not_a_null(spark):
    df = spark.sparkContext.parallelize([(1,), (2.5,)]).toDF(["n"])
    with pytest.raises(errors.PythonException, match="`n` has the type bigint.*2.5"):
        df.collect()


@pytest.mark.parametrize("text", ["1000", "999.995", "1E+999999999", "Infinity"])
def test_a_decimal_that_does_not_fit_is_refused(spark, text):
    with pytest.raises(errors.ArithmeticException, match=r"decimal\(5,2\)"):
        spark.createDataFrame([(Decimal(text),)], "m decimal(5,2)")


def test_naive_datetimes_are_in_the_zone_of_the_machine(spark, clock):
    clock("CET-1CEST,M3.5.0,M10.5.0/3")
    repeated = dt.datetime(2023, 10, 29, 2, 30, 0, 5)
    df = spark.createDataFrame([(repeated,), (repeated.replace(fold=1),)], "t timestamp")
    in_utc = ["2023-10-29 00:30:00.000005", "2023-10-29 01:30:00.000005"]
    assert [row[0] for row in df.select(df.t.cast("string")).collect()] == in_utc
    assert [(row.t, row.t.fold) for row in df.collect()] == [(repeated, 0), (repeated, 1)]


def test_frames_do_not_share_memory_with_what_can_change(spark):
    array, pdf = np.arange(3), pd.DataFrame({"a": [0, 1, 2]})
    frames = [spark.createDataFrame(array), spark.createDataFrame(pdf)]
    array[0] = pdf.loc[0, "a"] = 9
    for df in frames:
        result = df.toPandas()
        result.iloc[0, 0] = 9
        assert [row[0] for row in df.collect()] == [0, 1, 2]


def test_arrow_data_goes_in_and_out_without_a_copy(spark):
    table = pa.table({"x": [1.5]})
    result = spark.createDataFrame(table).toArrow()
    assert result["x"].chunk(0).buffers()[1].address == table["x"].chunk(0).buffers()[1].address


def test_a_pandas_column_that_would_lose_digits_is_refused(spark):
    with pytest.raises(ValueError, match="`a`"):
        spark.createDataFrame(pd.DataFrame({"a": [1.5]}), "a int")
    with pytest.raises(ValueError, match="1 columns"):
        spark.createDataFrame(pd.DataFrame({"a": [1]}), "a int, b int")


def test_missing_values_of_pandas_are_null(spark):
    assert spark.createDataFrame([(pd.NA,), (1,)]).collect() == [(None,), (1,)]
    with pytest.raises(ValueError, match="not nullable"):
        spark.createDataFrame(pd.DataFrame({"a": [1, None]}), "a int not null")


def test_a_value_of_no_column_type_is_named(spark):
    with pytest.raises(TypeError, match="`shade` holds a Colour"):
        spark.createDataFrame([(enum.Enum("Colour", "RED").RED,)], ["shade"])


def test_rows_without_columns_are_counted(spark):
    assert spark.createDataFrame([(), ()], T.StructType()).collect() == [(), ()]
