"""PySpark's rules for the types of Python values, applied a column at a time."""

import array
import datetime
import decimal
import enum
import functools
import sys
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

from firesteel.errors import PySparkTypeError
from firesteel.sql.types import atomic
from firesteel.sql.types.atomic import AtomicType, DataType, NullType, StringType
from firesteel.sql.types.nested import ArrayType, MapType, StructField, StructType
from firesteel.sql.utils import is_numpy

_SCALARS: dict[type, DataType] = {
    NoneType: NullType(),
    bool: atomic.BooleanType(),
    int: atomic.LongType(),
    float: atomic.DoubleType(),
    str: StringType(),
    bytes: atomic.BinaryType(),
    bytearray: atomic.BinaryType(),
    decimal.Decimal: atomic.DecimalType(38, 18),
    datetime.datetime: atomic.TimestampType(),
    datetime.date: atomic.DateType(),
    datetime.time: atomic.TimeType(),
    datetime.timedelta: atomic.DayTimeIntervalType(),
}
_INTEGERS: dict[int, DataType] = {
    1: atomic.ByteType(),
    2: atomic.ShortType(),
    4: atomic.IntegerType(),
    8: atomic.LongType(),
}


def numpy_type(dtype: Any) -> DataType:
    """The narrowest type that holds the values of a NumPy dtype."""
    if dtype.kind in "iu":
        return _INTEGERS[min(dtype.itemsize * (2 if dtype.kind == "u" else 1), 8)]
    if dtype.kind == "f":
        return atomic.FloatType() if dtype.itemsize <= 4 else atomic.DoubleType()
    if dtype.kind == "M":
        return atomic.DateType() if dtype.name.endswith("[D]") else atomic.TimestampType()
    python = {"b": bool, "U": str, "S": bytes, "m": datetime.timedelta}.get(dtype.kind)
    if python is None:
        raise PySparkTypeError(
            f"No column type holds NumPy's {dtype}.", "UNSUPPORTED_NUMPY_ARRAY_SCALAR"
        )
    return _SCALARS[python]


def merge_types(first: DataType, second: DataType, path: str = "") -> DataType:
    """The type of a column that holds values of both."""
    if isinstance(first, NullType) or first == second:
        return second
    if isinstance(second, NullType):
        return first
    kinds = {type(first), type(second)}
    if StringType in kinds and isinstance(first, AtomicType) and isinstance(second, AtomicType):
        return StringType()
    if isinstance(first, ArrayType) and isinstance(second, ArrayType):
        return ArrayType(merge_types(first.elementType, second.elementType, path))
    if isinstance(first, MapType) and isinstance(second, MapType):
        key = merge_types(first.keyType, second.keyType, path)
        return MapType(key, merge_types(first.valueType, second.valueType, path))
    if isinstance(first, StructType) and isinstance(second, StructType):
        fields = {field.name: field.dataType for field in first}
        for field in second:
            known = fields.get(field.name, NullType())
            fields[field.name] = merge_types(known, field.dataType, _inside(path, field.name))
        return StructType([StructField(name, kind) for name, kind in fields.items()])
    raise PySparkTypeError(
        f"`{path}` holds values of both {first.simpleString()} and {second.simpleString()}. "
        "Make them alike, or give a schema.",
        "CANNOT_MERGE_TYPE",
        {"data_type1": type(first).__name__, "data_type2": type(second).__name__},
    )


def _inside(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


class Inference(NamedTuple):
    """Infers types under a session's settings."""

    dict_as_struct: bool = False

    def schema(self, rows: Sequence[Any], names: Sequence[str] = (), path: str = "") -> StructType:
        """The fields of tuples, lists, rows, dicts or objects. `names` label unnamed ones."""
        shapes: dict[Any, list[Any]] = {}
        if set(map(type, rows)) <= {tuple, list} and len(set(map(len, rows))) == 1:
            shapes[len(rows[0])] = list(rows)
        else:
            for row in rows:
                shape, values = _record(row)
                shapes.setdefault(shape, []).append(values)
        structs = []
        for shape, records in shapes.items():
            if isinstance(shape, int):
                shape = [*names[:shape], *(f"_{i + 1}" for i in range(len(names), shape))]
            if len(shape) > (shortest := min(map(len, records))):
                shape = shape[:shortest]
            columns = (list(map(itemgetter(i), records)) for i in range(len(shape)))
            fields = [
                StructField(name, self.column(values, _inside(path, name)))
                for name, values in zip(shape, columns, strict=True)
            ]
            structs.append(StructType(fields))
        merged = functools.reduce(functools.partial(merge_types, path=path), structs)  # type: ignore[arg-type]
        assert isinstance(merged, StructType)
        return merged

    def column(self, values: Sequence[Any], path: str = "value") -> DataType:
        """The type that holds all of `values`."""
        merged: DataType = NullType()
        # In order of appearance, as text absorbs only those types that have not clashed yet.
        classes = dict.fromkeys(map(type, values))
        for cls in classes:
            if cls in _SCALARS:
                kind = _SCALARS[cls]
            else:
                alike = values if len(classes) == 1 else [v for v in values if type(v) is cls]
                kind = self._of_one_class(alike, path)
            merged = merge_types(merged, kind, path)
        return merged

    def _of_one_class(self, values: Sequence[Any], path: str) -> DataType:
        first = values[0]
        if (user_defined := getattr(first, "__UDT__", None)) is not None:
            return user_defined
        if is_numpy(first):
            if first.ndim == 0:
                return (
                    self.column([first.item()])
                    if first.dtype.kind != "M"
                    else numpy_type(first.dtype)
                )
            return self.column([value.tolist() for value in values], path)
        for cls, kind in _SCALARS.items():
            if isinstance(first, cls):
                return kind
        if isinstance(first, list):
            return ArrayType(self.column(list(chain.from_iterable(values)), path))
        if isinstance(first, array.array):
            return ArrayType(_array_element(first), False)
        if isinstance(first, dict):
            return self._dicts(values, path)
        if first is getattr(sys.modules.get("pandas"), "NA", None):
            return NullType()
        is_record = _attributes(first) is not None and not isinstance(first, (enum.Enum, type))
        if isinstance(first, tuple) or is_record:
            return self.schema(values, path=path)
        raise PySparkTypeError(
            f"`{path}` holds a {type(first).__name__}, which no column type can hold.",
            "CANNOT_INFER_TYPE_FOR_FIELD",
            {"field_name": path},
        )

    def _dicts(self, values: Sequence[dict[Any, Any]], path: str) -> DataType:
        if not self.dict_as_struct:
            keys = self.column(list(chain.from_iterable(values)), path)
            items = list(chain.from_iterable(value.values() for value in values))
            return MapType(keys, self.column(items, path))
        columns: dict[str, list[Any]] = {}
        for value in values:
            for key, item in value.items():
                if key is not None and item is not None:
                    columns.setdefault(key, []).append(item)
        return StructType(
            [StructField(k, self.column(items, _inside(path, k))) for k, items in columns.items()]
        )


def _array_element(values: "array.array[Any]") -> DataType:
    code = values.typecode
    if code in "fduw":
        return {"f": atomic.FloatType(), "d": atomic.DoubleType()}.get(code, StringType())
    # An unsigned type needs the next wider signed one.
    size = values.itemsize * (2 if code.isupper() else 1)
    if size not in _INTEGERS:
        raise PySparkTypeError(f"No column type holds array('{code}').", "UNSUPPORTED_DATA_TYPE")
    return _INTEGERS[size]


def _attributes(value: Any) -> dict[str, Any] | None:
    return getattr(value, "__dict__", None)


def _record(row: Any) -> tuple[Any, Any]:
    """A row's names, or its length if it has none, and its values."""
    if isinstance(row, (tuple, list)):
        names = (_attributes(row) or {}).get("__fields__") or getattr(type(row), "_fields", None)
        return (len(row) if names is None else tuple(names)), tuple(row)
    if is_numpy(row) and (row.ndim == 1 or row.dtype.names):
        return row.dtype.names or len(row), row.tolist()
    fields = row if isinstance(row, dict) else _attributes(row)
    if fields is None:
        raise PySparkTypeError(
            f"A row must be a tuple, list, Row, dict or object, not {type(row).__name__}. For "
            "single values, wrap each in a tuple or give their type as the schema.",
            "CANNOT_INFER_SCHEMA_FOR_TYPE",
            {"data_type": str(type(row).__name__)},
        )
    names = tuple(sorted(fields))
    return names, [fields[name] for name in names]
