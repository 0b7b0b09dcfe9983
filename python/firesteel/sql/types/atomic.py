"""The base of all types, and the types that hold no others."""

import json
from typing import Any, ClassVar

from firesteel.errors import PySparkRuntimeError


class DataType:
    """The type of a column."""

    @classmethod
    def typeName(cls) -> str:
        """The name of the class of types, as in a JSON schema."""
        return cls.__name__.removesuffix("Type").lower()

    @classmethod
    def fromDDL(cls, ddl: str) -> "DataType":
        """Reads a type such as `array<int>`, or columns such as `a int, b string`."""
        from firesteel.sql.types.parsing import parse_type

        return parse_type(ddl)

    def simpleString(self) -> str:
        """The type as SQL spells it."""
        return self.typeName()

    def jsonValue(self) -> Any:
        """The type as a string or dict in Spark's JSON form."""
        return self.typeName()

    def json(self) -> str:
        """The type as JSON text."""
        return json.dumps(self.jsonValue(), separators=(",", ":"), sort_keys=True)

    def needConversion(self) -> bool:
        """Whether values are stored in another form than Python shows them."""
        from firesteel.sql.conversion import reader

        return reader(self) is not None

    def toInternal(self, obj: Any) -> Any:
        """The stored form of a Python value."""
        from firesteel.sql.conversion import writer

        convert = writer(self)
        return obj if convert is None else convert(obj)

    def fromInternal(self, obj: Any) -> Any:
        """The Python value of a stored one."""
        from firesteel.sql.conversion import reader

        convert = reader(self)
        return obj if convert is None else convert(obj)

    def _as_nullable(self) -> "DataType":
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(repr(self))


class DataTypeSingleton(type):
    """Gives a type without parameters one instance, so that `is` compares it."""

    _instances: ClassVar[dict[type, Any]] = {}

    def __call__(cls) -> Any:
        if cls not in cls._instances:
            cls._instances[cls] = super().__call__()
        return cls._instances[cls]


class NullType(DataType, metaclass=DataTypeSingleton):
    """The type of a column that can only be null."""

    @classmethod
    def typeName(cls) -> str:
        return "void"


class AtomicType(DataType):
    """A type whose values have no parts."""


class _ParameterizedType(AtomicType):
    """Its JSON form is its SQL name, parameters included."""

    def jsonValue(self) -> str:
        return self.simpleString()


class BooleanType(AtomicType, metaclass=DataTypeSingleton):
    """True or false."""


class BinaryType(AtomicType, metaclass=DataTypeSingleton):
    """Bytes."""


class StringType(_ParameterizedType):
    """Text. Queries support only the default collation, which compares bytes."""

    def __init__(self, collation: str = "UTF8_BINARY") -> None:
        self.collation = collation

    def isUTF8BinaryCollation(self) -> bool:
        """Whether this is the default collation."""
        return self.collation == "UTF8_BINARY"

    def simpleString(self) -> str:
        return "string" if self.isUTF8BinaryCollation() else f"string collate {self.collation}"

    def __repr__(self) -> str:
        return "StringType()" if self.isUTF8BinaryCollation() else f"StringType({self.collation!r})"


class _BoundedTextType(_ParameterizedType):
    def __init__(self, length: int) -> None:
        self.length = length

    def simpleString(self) -> str:
        return f"{self.typeName()}({self.length})"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.length})"


class CharType(_BoundedTextType):
    """Text of exactly `length` characters."""


class VarcharType(_BoundedTextType):
    """Text of at most `length` characters."""


class NumericType(AtomicType):
    """Any number."""


class IntegralType(NumericType, metaclass=DataTypeSingleton):
    """A signed integer."""

    _bits: ClassVar[int]
    _sql_name: ClassVar[str]

    def simpleString(self) -> str:
        return self._sql_name


class ByteType(IntegralType):
    """An integer of 8 bits."""

    _bits, _sql_name = 8, "tinyint"


class ShortType(IntegralType):
    """An integer of 16 bits."""

    _bits, _sql_name = 16, "smallint"


class IntegerType(IntegralType):
    """An integer of 32 bits."""

    _bits, _sql_name = 32, "int"


class LongType(IntegralType):
    """An integer of 64 bits."""

    _bits, _sql_name = 64, "bigint"


class FractionalType(NumericType):
    """A number that may have a fraction."""


class FloatType(FractionalType, metaclass=DataTypeSingleton):
    """A floating-point number of 32 bits."""


class DoubleType(FractionalType, metaclass=DataTypeSingleton):
    """A floating-point number of 64 bits."""


class DecimalType(FractionalType, _ParameterizedType):
    """An exact number of `precision` digits (at most 38), `scale` of them after the point."""

    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        self.precision = precision
        self.scale = scale

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"

    def __repr__(self) -> str:
        return f"DecimalType({self.precision},{self.scale})"


class DatetimeType(AtomicType):
    """A date, a time or both."""


class DateType(DatetimeType, metaclass=DataTypeSingleton):
    """A day of the proleptic Gregorian calendar."""


class TimestampType(DatetimeType, metaclass=DataTypeSingleton):
    """An instant, to the microsecond, shown in the session's time zone."""


class TimestampNTZType(DatetimeType, metaclass=DataTypeSingleton):
    """A date and a time of day, in no time zone."""

    @classmethod
    def typeName(cls) -> str:
        return "timestamp_ntz"


class TimeType(DatetimeType, _ParameterizedType):
    """A time of day. It can be named in a schema, but queries don't support it."""

    def __init__(self, precision: int = 6) -> None:
        self.precision = precision

    def simpleString(self) -> str:
        return f"time({self.precision})"

    def __repr__(self) -> str:
        return f"TimeType({self.precision})"


class VariantType(AtomicType):
    """Semi-structured data. It can be named in a schema, but queries don't support it."""


class AnsiIntervalType(_ParameterizedType):
    """A length of time that is written in the units from `startField` to `endField`."""

    _units: ClassVar[tuple[str, ...]]

    def __init__(self, startField: int | None = None, endField: int | None = None) -> None:
        if startField is None and endField is None:
            startField, endField = 0, len(self._units) - 1
        elif endField is None:
            endField = startField
        if (
            startField is None
            or endField is None
            or not (0 <= startField <= endField < len(self._units))
        ):
            raise PySparkRuntimeError(
                f"{type(self).__name__} can't run from field {startField} to field {endField}.",
                "INVALID_INTERVAL_CASTING",
            )
        self.startField: int = startField
        self.endField: int = endField

    def simpleString(self) -> str:
        start, end = self._units[self.startField], self._units[self.endField]
        return f"interval {start}" if start == end else f"interval {start} to {end}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.startField}, {self.endField})"


class DayTimeIntervalType(AnsiIntervalType):
    """An exact length of time; a `timedelta` in Python."""

    DAY, HOUR, MINUTE, SECOND = range(4)
    _units = ("day", "hour", "minute", "second")


class YearMonthIntervalType(AnsiIntervalType):
    """A number of months."""

    YEAR, MONTH = range(2)
    _units = ("year", "month")


class CalendarIntervalType(DataType, metaclass=DataTypeSingleton):
    """Months, days and microseconds together."""

    @classmethod
    def typeName(cls) -> str:
        return "interval"
