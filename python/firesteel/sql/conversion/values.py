"""One value at a time, between its stored form and the one that Python programs see."""

import calendar
import datetime as dt
import decimal
import time
from collections.abc import Callable
from typing import Any

from firesteel._missing import unsupported
from firesteel.errors import ArithmeticException, PySparkValueError
from firesteel.sql import types as T

Convert = Callable[[Any], Any]

_EPOCH = dt.datetime(1970, 1, 1)
_EPOCH_UTC = _EPOCH.replace(tzinfo=dt.UTC)
_EPOCH_DAY = _EPOCH.toordinal()
_MICROSECOND = dt.timedelta(microseconds=1)
# The thread's own context would round to 28 digits.
_EXACT = decimal.Context(
    prec=decimal.MAX_PREC,
    Emax=decimal.MAX_EMAX,
    Emin=decimal.MIN_EMIN,
    rounding=decimal.ROUND_HALF_UP,
)
_MONTH_INTERVALS = (T.YearMonthIntervalType, T.CalendarIntervalType)


def reader(kind: T.DataType, zone: dt.tzinfo | None = None) -> Convert | None:
    """The function from stored values, null too, to Python's; `None` if they are the same.

    A timestamp becomes a naive `datetime` in `zone`, by default the machine's.
    """
    if isinstance(kind, T.DateType):
        return lambda days: None if days is None else dt.date.fromordinal(days + _EPOCH_DAY)
    if isinstance(kind, T.TimestampType) and zone is not None:
        return _or_null(
            lambda us: (_EPOCH_UTC + us * _MICROSECOND).astimezone(zone).replace(tzinfo=None)
        )
    if isinstance(kind, T.TimestampType) and not _machine_is_in_utc():
        return _or_null(_local_time)
    if isinstance(kind, (T.TimestampType, T.TimestampNTZType)):
        return lambda us: None if us is None else _EPOCH + us * _MICROSECOND
    if isinstance(kind, T.DayTimeIntervalType):
        return lambda us: None if us is None else us * _MICROSECOND
    if isinstance(kind, T.DecimalType):
        exponent = -kind.scale
        return lambda digits: None if digits is None else _EXACT.scaleb(digits, exponent)
    if isinstance(kind, T.ArrayType):
        return _each(reader(kind.elementType, zone))
    if isinstance(kind, T.MapType):
        key, item = reader(kind.keyType, zone), reader(kind.valueType, zone)
        if key is None and item is None:
            return _or_null(dict)
        read_key, read_item = key or _same, item or _same
        return _or_null(lambda pairs: {read_key(k): read_item(v) for k, v in pairs})
    if isinstance(kind, T.StructType):
        names, parts = kind.fieldNames(), _fields([reader(f.dataType, zone) for f in kind])
        return _or_null(lambda values: T._create_row(names, parts(values)))
    if isinstance(kind, T.UserDefinedType):
        read = reader(kind.sqlType(), zone) or _same
        return _or_null(lambda value: kind.deserialize(read(value)))
    return _refuse(kind) if isinstance(kind, _MONTH_INTERVALS) else None


def writer(kind: T.DataType) -> Convert | None:
    """The inverse of `reader`. It trusts each value to be of the type's own class, or null."""
    if isinstance(kind, T.DateType):
        return lambda day: None if day is None else day.toordinal() - _EPOCH_DAY
    if isinstance(kind, T.TimestampType):
        return _or_null(_instant_in_utc if _machine_is_in_utc() else _instant)
    if isinstance(kind, T.TimestampNTZType):
        return _or_null(lambda at: _microseconds(calendar.timegm(at.timetuple()), at))
    if isinstance(kind, T.DayTimeIntervalType):
        return lambda length: None if length is None else length // _MICROSECOND
    if isinstance(kind, T.DecimalType):
        return _or_null(lambda number: _unscaled(number, kind))
    if isinstance(kind, T.ArrayType):
        return _each(writer(kind.elementType))
    if isinstance(kind, T.MapType):
        key, item = writer(kind.keyType) or _same, writer(kind.valueType) or _same
        return _or_null(lambda entries: [(key(k), item(v)) for k, v in entries.items()])
    if isinstance(kind, T.StructType):
        names, parts = kind.fieldNames(), _fields([writer(f.dataType) for f in kind])
        return _or_null(lambda row: parts(field_values(row, names)))
    if isinstance(kind, T.UserDefinedType):
        write = writer(kind.sqlType()) or _same
        return _or_null(lambda value: write(kind.serialize(value)))
    return _refuse(kind) if isinstance(kind, _MONTH_INTERVALS) else None


def field_values(row: Any, names: list[str]) -> Any:
    """A struct's values in order: a sequence's by position, a dict's or an object's by name."""
    if not isinstance(row, (tuple, list)):
        fields = row if isinstance(row, dict) else getattr(row, "__dict__", None)
        if fields is None:
            raise PySparkValueError(
                f"Expected a tuple, dict or object with the fields {names}, not {row!r}.",
                "UNEXPECTED_TUPLE_WITH_STRUCT",
            )
        return [fields.get(name) for name in names]
    if len(row) != len(names):
        raise PySparkValueError(
            f"{row!r} has {len(row)} values for the {len(names)} fields {names}.",
            "FIELD_STRUCT_LENGTH_MISMATCH",
            {"object_length": str(len(row)), "field_length": str(len(names))},
        )
    return row


def _same(value: Any) -> Any:
    return value


def _or_null(convert: Convert) -> Convert:
    return lambda value: None if value is None else convert(value)


def _each(convert: Convert | None) -> Convert | None:
    if convert is None:
        return None
    return lambda items: None if items is None else list(map(convert, items))


def _fields(converts: list[Convert | None]) -> Convert:
    if not any(converts):
        return tuple
    each = [convert or _same for convert in converts]
    return lambda values: tuple([f(value) for f, value in zip(each, values, strict=True)])


def _refuse(kind: T.DataType) -> Convert:
    def refuse(_: Any) -> None:
        raise unsupported(
            f"Python values of the type {kind.simpleString()}", "Cast the column to a string."
        )

    return _or_null(refuse)


def _machine_is_in_utc() -> bool:
    return time.tzname == ("UTC", "UTC") and time.timezone == 0


def _local_time(microseconds: int) -> dt.datetime:
    seconds, fraction = divmod(microseconds, 1_000_000)
    return dt.datetime.fromtimestamp(seconds).replace(microsecond=fraction)


def _microseconds(seconds: float, at: dt.datetime) -> int:
    return int(seconds) * 1_000_000 + at.microsecond


def _instant_in_utc(at: dt.datetime) -> int:
    return (at - (_EPOCH if at.tzinfo is None else _EPOCH_UTC)) // _MICROSECOND


def _instant(at: dt.datetime) -> int:
    if at.tzinfo is not None:
        return _instant_in_utc(at)
    # Unlike `mktime`, this heeds `fold`, so a collected value in a repeated hour goes back whole.
    return _microseconds(dt.datetime.timestamp(at.replace(microsecond=0)), at)


def _unscaled(number: decimal.Decimal, kind: T.DecimalType) -> int | None:
    number = decimal.Decimal(number)
    if number.is_nan():
        return None
    # The exponent is looked at first, so that 1E+999999999 is never written out.
    if number.is_finite() and (not number or number.adjusted() < kind.precision - kind.scale):
        digits = int(_EXACT.to_integral_value(_EXACT.scaleb(number, kind.scale)))
        if abs(digits) < 10**kind.precision:
            return digits
    raise ArithmeticException(
        f"{number} does not fit {kind.simpleString()}. Use a greater precision.",
        "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
    )
