"""Column types, schemas and rows."""

from typing import TYPE_CHECKING

from firesteel._missing import missing_attribute
from firesteel.sql.types.atomic import AnsiIntervalType as AnsiIntervalType
from firesteel.sql.types.atomic import AtomicType as AtomicType
from firesteel.sql.types.atomic import (
    BinaryType,
    BooleanType,
    ByteType,
    CalendarIntervalType,
    CharType,
    DataType,
    DateType,
    DayTimeIntervalType,
    DecimalType,
    DoubleType,
    FloatType,
    IntegerType,
    LongType,
    NullType,
    ShortType,
    StringType,
    TimestampNTZType,
    TimestampType,
    TimeType,
    VarcharType,
    VariantType,
    YearMonthIntervalType,
)
from firesteel.sql.types.atomic import DataTypeSingleton as DataTypeSingleton
from firesteel.sql.types.atomic import DatetimeType as DatetimeType
from firesteel.sql.types.atomic import FractionalType as FractionalType
from firesteel.sql.types.atomic import IntegralType as IntegralType
from firesteel.sql.types.atomic import NumericType as NumericType
from firesteel.sql.types.nested import (
    ArrayType,
    MapType,
    StructField,
    StructType,
)
from firesteel.sql.types.nested import UserDefinedType as UserDefinedType
from firesteel.sql.types.nested import contains_type as contains_type
from firesteel.sql.types.parsing import from_json as from_json
from firesteel.sql.types.parsing import parse_schema as parse_schema
from firesteel.sql.types.parsing import parse_type as parse_type
from firesteel.sql.types.parsing import schema_from_json as schema_from_json
from firesteel.sql.types.row import (
    Row,
)
from firesteel.sql.types.row import _create_row as _create_row
from firesteel.sql.types.spatial import (
    Geography,
    Geometry,
)

__all__ = [
    "ArrayType",
    "BinaryType",
    "BooleanType",
    "ByteType",
    "CalendarIntervalType",
    "CharType",
    "DataType",
    "DateType",
    "DayTimeIntervalType",
    "DecimalType",
    "DoubleType",
    "FloatType",
    "Geography",
    "Geometry",
    "IntegerType",
    "LongType",
    "MapType",
    "NullType",
    "Row",
    "ShortType",
    "StringType",
    "StructField",
    "StructType",
    "TimeType",
    "TimestampNTZType",
    "TimestampType",
    "VarcharType",
    "VariantType",
    "YearMonthIntervalType",
]

# Private in PySpark, but libraries call them.
_parse_datatype_string = parse_type
_parse_datatype_json_string = from_json

if not TYPE_CHECKING:

    def __getattr__(name):
        raise missing_attribute(__name__, name)
