"""Tables to pandas frames and back, through Arrow wherever Arrow gives PySpark's values."""

import datetime as dt
from typing import Any

from firesteel import _core
from firesteel._missing import require
from firesteel.errors import PySparkValueError
from firesteel.sql import types as T
from firesteel.sql.conversion.columns import python_value, stored_column
from firesteel.sql.conversion.values import field_values, reader
from firesteel.sql.conversion.zones import time_zone
from firesteel.sql.types.inference import Inference

_ARROW_NAMES: dict[type, str] = {
    T.ByteType: "int8",
    T.ShortType: "int16",
    T.IntegerType: "int32",
    T.LongType: "int64",
    T.BooleanType: "bool",
}
_NESTED = (T.ArrayType, T.MapType, T.StructType, T.UserDefinedType)


def to_pandas(table: _core.Table, schema: T.StructType, zone: str) -> Any:
    """A pandas frame. Timestamps are naive times in `zone`; maps and structs are dicts."""
    pd, pa = require("pandas", "toPandas"), require("pyarrow", "toPandas")
    if not schema.fields:
        return pd.DataFrame(index=pd.RangeIndex(len(table)))
    arrow = pa.table(table)
    columns = {}
    for index, field in enumerate(schema.fields):
        # Arrow takes a null struct's fields for nulls, and so turns its integers into floats.
        null_structs = isinstance(field.dataType, T.StructType) and arrow.column(index).null_count
        if _arrow_converts(field.dataType) and not null_structs:
            columns[index] = _series(arrow.column(index), field.dataType, zone)
        else:
            read = reader(field.dataType, time_zone(zone)) or (lambda value: value)
            columns[index] = pd.Series(
                _objects([_for_pandas(read(v)) for v in table.column(index)])
            )
    # The copy also frees the frame from Arrow's buffers, which are read-only.
    frame = pd.DataFrame(columns, copy=True)
    frame.columns = pd.Index(schema.fieldNames())
    return frame


def _arrow_converts(kind: T.DataType) -> bool:
    """Arrow gives a map as pairs, leaves a nested timestamp in UTC and knows no Python class."""
    special = (T.MapType, T.TimestampType, T.UserDefinedType)
    if isinstance(kind, (T.YearMonthIntervalType, T.CalendarIntervalType)):
        return False
    return not (isinstance(kind, _NESTED) and T.contains_type(kind, special))


def _series(column: Any, kind: T.DataType, zone: str) -> Any:
    # As PySpark's frames do, these have the unit that the installed pandas prefers.
    nanoseconds = require("pandas", "toPandas").__version__.startswith("2.")
    try:
        series = column.to_pandas(date_as_object=True, coerce_temporal_nanoseconds=nanoseconds)
    except ValueError:  # nanoseconds reach only from 1677 to 2262
        series = column.to_pandas(date_as_object=True)
    if isinstance(kind, T.TimestampType):
        series = series if series.dt.tz is not None else series.dt.tz_localize("UTC")
        return series.dt.tz_convert(time_zone(zone)).dt.tz_localize(None)
    return series


def _objects(values: list[Any]) -> Any:
    numpy = require("numpy", "toPandas")
    return numpy.fromiter(values, dtype=object, count=len(values))


def _for_pandas(value: Any) -> Any:
    if isinstance(value, dt.datetime):
        return require("pandas", "toPandas").Timestamp(value)
    if isinstance(value, T.Row):
        value = value.asDict()
    if isinstance(value, dict):
        return {key: _for_pandas(item) for key, item in value.items()}
    if isinstance(value, list):
        return _objects([_for_pandas(item) for item in value])
    return value


def from_pandas(pdf: Any, schema: T.StructType | None, zone: str) -> _core.Table:
    """A table of a pandas frame's columns, matched to `schema` by position.

    NaN becomes null, as in PySpark, and naive timestamps are times in `zone`.
    """
    pa = require("pyarrow", "Reading a pandas frame")
    if schema is not None and len(schema) != len(pdf.columns):
        raise PySparkValueError(
            f"The pandas frame has {len(pdf.columns)} columns, but the schema has {len(schema)}.",
            "AXIS_LENGTH_MISMATCH",
        )
    if len(pdf.columns) == 0:
        return _core.Table.from_arrow(pa.table([pa.nulls(len(pdf))], names=["_"]).select([]))
    arrays, fields = [], []
    for index, (name, series) in enumerate(pdf.items()):
        field = None if schema is None else schema.fields[index]
        try:
            array, field = _column(pa, series, str(name), field, zone)
        except (pa.ArrowException, OverflowError) as error:
            target = "one type" if field is None else field.dataType.simpleString()
            raise PySparkValueError(
                f"The pandas column `{name}` ({series.dtype}) can't be converted to {target}: "
                f"{error}"
            ) from error
        if array.null_count and not field.nullable:
            raise PySparkValueError(
                f"`{field.name}` is declared not nullable, but holds None or NaN.",
                "FIELD_NOT_NULLABLE_WITH_NAME",
            )
        arrays.append(array)
        fields.append(field)
    table = pa.table(arrays, names=[field.name for field in fields])
    return _core.Table.from_arrow(table, T.StructType(fields).json(), zone)


def _column(
    pa: Any, series: Any, name: str, field: T.StructField | None, zone: str
) -> tuple[Any, T.StructField]:
    """A series as Arrow data that the core can cast, with its field."""
    if field is None:
        try:
            array = _detached(pa, series)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # mixed classes, or ones that Arrow lacks
            field = T.StructField(name, Inference().column(_values(series), name))
        else:
            empty = _core.Table.from_arrow(pa.table([array[:0]], names=[name]), None, zone)
            return array, T.schema_from_json(empty.schema).fields[0]
    elif series.dtype != object or _arrow_reads(field.dataType):
        try:
            array = _detached(pa, series)
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            pass
        else:
            exact = _ARROW_NAMES.get(type(field.dataType))
            return (array if exact is None else array.cast(exact)), field
    values = [_fitted(value, field.dataType, zone) for value in _values(series)]
    table = _core.Table.from_columns([stored_column(values, field)], T.StructType([field]).json())
    return pa.table(table).column(0), field


def _detached(pa: Any, series: Any) -> Any:
    """Arrow would share a NumPy buffer, and so see later changes to the pandas frame."""
    return pa.array(series.copy(), from_pandas=True)


def _arrow_reads(kind: T.DataType) -> bool:
    """Whether the type that Arrow infers from objects can be cast to `kind`."""
    named = (T.MapType, T.StructType, T.UserDefinedType, T.DecimalType)
    return not T.contains_type(kind, named)


def _values(series: Any) -> list[Any]:
    missing = series.isna().tolist()
    return [None if gone else value for value, gone in zip(series, missing, strict=True)]


def _fitted(value: Any, kind: T.DataType, zone: str) -> Any:
    """Undoes what pandas does to nested values: NaN for null, and floats for integers."""
    value = python_value(value)
    if value is None or (isinstance(value, float) and value != value):
        return None
    if isinstance(kind, T.ArrayType) and isinstance(value, (list, tuple)):
        return [_fitted(item, kind.elementType, zone) for item in value]
    if isinstance(kind, T.MapType) and isinstance(value, (dict, list)):
        return {
            _fitted(key, kind.keyType, zone): _fitted(item, kind.valueType, zone)
            for key, item in dict(value).items()
        }
    if isinstance(kind, T.StructType):
        parts = zip(field_values(value, kind.names), kind.fields, strict=True)
        return [_fitted(part, field.dataType, zone) for part, field in parts]
    if isinstance(kind, T.IntegralType) and isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(kind, T.TimestampType) and isinstance(value, dt.datetime):
        return value if value.tzinfo else value.replace(tzinfo=time_zone(zone))
    return value
