"""Types from DDL text, which the core reads, and from Spark's JSON."""

import importlib
import json
import re
from collections.abc import Iterator
from typing import Any

from firesteel import _core
from firesteel.errors import PySparkTypeError, PySparkValueError
from firesteel.sql.types import atomic
from firesteel.sql.types.atomic import DataType
from firesteel.sql.types.nested import ArrayType, MapType, StructType, UserDefinedType

_PLAIN: dict[str, Any] = {
    kind.typeName(): kind
    for kind in (
        atomic.NullType,
        atomic.BooleanType,
        atomic.BinaryType,
        atomic.StringType,
        atomic.ByteType,
        atomic.ShortType,
        atomic.IntegerType,
        atomic.LongType,
        atomic.FloatType,
        atomic.DoubleType,
        atomic.DecimalType,
        atomic.DateType,
        atomic.TimestampType,
        atomic.TimestampNTZType,
        atomic.CalendarIntervalType,
        atomic.VariantType,
    )
}
_SIZED: dict[str, Any] = {
    "decimal": atomic.DecimalType,
    "char": atomic.CharType,
    "varchar": atomic.VarcharType,
    "time": atomic.TimeType,
}
_NESTED: dict[str, Any] = {"array": ArrayType, "map": MapType, "struct": StructType}


def parse_type(kind: str | DataType) -> DataType:
    """Reads `array<int>` or `a int, b string`. A `DataType` is returned as it is."""
    if isinstance(kind, DataType):
        return kind
    if not isinstance(kind, str):
        raise PySparkTypeError(
            f"Expected a DataType or its name in SQL, not {kind!r}.", "NOT_EXPECTED_TYPE"
        )
    return from_json(_core.parse_type(kind))


def parse_schema(schema: str | DataType) -> StructType:
    """As `parse_type`, where only columns will do."""
    kind = parse_type(schema)
    if not isinstance(kind, StructType):
        raise PySparkTypeError(
            f"Expected a schema such as `a int, b string`, not the type {kind.simpleString()}.",
            "NOT_EXPECTED_TYPE",
        )
    return kind


def from_json(text: str) -> DataType:
    """The inverse of `DataType.json`."""
    return from_json_value(json.loads(text))


def schema_from_json(text: str) -> StructType:
    """As `from_json`, for text that is known to hold a struct."""
    return StructType.fromJson(json.loads(text))


def from_json_value(value: Any) -> DataType:
    """The inverse of `DataType.jsonValue`."""
    if isinstance(value, str):
        if (kind := _atomic(value)) is not None:
            return kind
    elif isinstance(value, dict) and value.get("type") == "udt":
        return _user_defined(value)
    elif isinstance(value, dict) and value.get("type") in _NESTED:
        return _NESTED[value["type"]].fromJson(value)
    raise PySparkValueError(
        f"{value!r} is not a type in Spark's JSON form, which has names such as 'integer' and "
        "'long'. For SQL's names, use DataType.fromDDL.",
        "CANNOT_PARSE_DATATYPE",
    )


def _atomic(name: str) -> DataType | None:
    if name in _PLAIN:
        return _PLAIN[name]()
    if (sized := re.fullmatch(r"(\w+)\(\s*(\d+(?:\s*,\s*-?\d+)?)\s*\)", name)) is not None:
        return _SIZED[sized[1]](*map(int, sized[2].split(","))) if sized[1] in _SIZED else None
    if name.startswith("string collate "):
        return atomic.StringType(name.removeprefix("string collate "))
    if name.startswith("interval "):
        units = name.removeprefix("interval ").split(" to ")
        for interval in (atomic.DayTimeIntervalType, atomic.YearMonthIntervalType):
            if all(unit in interval._units for unit in units):
                return interval(*map(interval._units.index, units))
    return None


def _user_defined(value: dict[str, Any]) -> DataType:
    """Finds the class by its name. The JSON may come from a file, so its pickle is never run."""
    path = value.get("pyClass") or ""
    if not path and str(value.get("class")).startswith("org.apache.spark.ml.linalg."):
        path = value["class"].replace("org.apache.spark", "pyspark")
    module, _, name = re.sub(r"^pyspark\.", "firesteel.", path).rpartition(".")
    try:
        found = getattr(importlib.import_module(module), name, None)
    except (ImportError, ValueError):
        found = None
    if isinstance(found, type) and issubclass(found, UserDefinedType):
        return found()
    # A class that was defined in a function, or sent to a worker, is in no module.
    for known in _subclasses(UserDefinedType):
        if known.__name__ == name and known.module() == module:
            return known()
    raise PySparkValueError(
        f"The user-defined type {path or value.get('class')} is not defined here. Import or "
        "define its class first.",
        "CANNOT_PARSE_DATATYPE",
    )


def _subclasses(base: type[UserDefinedType]) -> Iterator[type[UserDefinedType]]:
    for subclass in reversed(base.__subclasses__()):
        yield subclass
        yield from _subclasses(subclass)
