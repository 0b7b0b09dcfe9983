"""The worker's side of `udf`: calls a function on each row, and converts what it returns.

Spark has two sets of rules for a result that is not of the declared type. The strict ones, which
are Arrow's, convert it or fail. The lenient ones, for `useArrow=False`, make it null.
"""

from __future__ import annotations

import array
import datetime as dt
import decimal
import functools
from collections.abc import Callable, Iterator, Sequence
from types import NoneType
from typing import Any

from firesteel import jit
from firesteel._core import Table
from firesteel.errors import PySparkRuntimeError, PySparkTypeError
from firesteel.sql import types as T
from firesteel.sql.conversion import reader
from firesteel.sql.conversion.columns import python_value, stored_column
from firesteel.sql.conversion.values import field_values
from firesteel.sql.types import schema_from_json
from firesteel.sql.utils import to_str

Convert = Callable[[Any], Any]

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_NUMBERS = (int, float, decimal.Decimal, str)
# The class of results that need no conversion, where that can be told from the class alone.
_PLAIN: dict[type, type] = {
    T.BooleanType: bool,
    T.LongType: int,
    T.FloatType: float,
    T.DoubleType: float,
    T.StringType: str,
}


def with_keywords(function: Callable[..., Any], keywords: Sequence[str | None]) -> Callable:
    """A function of positional arguments that passes on the last of them by these keywords."""
    names = [name for name in keywords if name]
    if not names:
        return function
    first = -len(names)
    return lambda *args: function(*args[:first], **dict(zip(names, args[first:], strict=True)))


class RowTask:
    """Answers each batch of arguments with a column: by compiled code if it can, else CPython."""

    def __init__(
        self,
        function: Callable[..., Any],
        keywords: Sequence[str | None],
        result: T.DataType,
        strict: bool,
        compiles: bool,
    ) -> None:
        self._function, self._keywords, self._strict = function, keywords, strict
        self._field = T.StructField("result", result)
        # Without keywords every column is passed, as a star among the arguments stands for many.
        names = None if keywords and not any(keywords) else keywords
        self._compiled = jit.ScalarFunction(function, result.json(), compiles, names=names)

    def __call__(self, partition: int, inputs: Callable[[int], Iterator[Table]]) -> Iterator[Table]:
        for table in inputs(0):
            column = self._compiled.apply(table)
            yield self._store(self._interpret(table)) if column is None else column

    def _interpret(self, table: Table) -> list[Any]:
        function = with_keywords(self._function, self._keywords)
        columns = []
        for index, read in enumerate(_readers(table.schema) if self._keywords else []):
            columns.append(table.column(index) if read is None else map(read, table.column(index)))
        # Comprehensions, because `map` would take a StopIteration for the end of the rows.
        try:
            if len(columns) == 1:
                return [function(value) for value in columns[0]]
            rows = zip(*columns, strict=True) if columns else [()] * len(table)
            return [function(*row) for row in rows]
        except StopIteration as error:
            raise PySparkRuntimeError(
                "The function raised StopIteration.", "STOP_ITERATION_OCCURRED"
            ) from error

    def _store(self, results: list[Any]) -> Table:
        kind = self._field.dataType
        plain = int if self._strict and isinstance(kind, T.IntegralType) else _PLAIN.get(type(kind))
        if not set(map(type, results)) <= {plain, NoneType}:
            results = list(map(_converter(kind, self._strict), results))
        schema = T.StructType([self._field]).json()
        return Table.from_columns([stored_column(results, self._field)], schema)


@functools.lru_cache(maxsize=64)
def _readers(schema: str) -> list[Convert | None]:
    return [reader(field.dataType) for field in schema_from_json(schema).fields]


def _converter(kind: T.DataType, strict: bool) -> Convert:
    """The function from any result to `None` or a value of the class that `kind` stands for."""
    classes, adapt = _nested_rule(kind, strict) or _atomic_rule(kind, strict)

    def convert(value: Any) -> Any:
        value = python_value(value)
        if value is None:
            return None
        if isinstance(value, classes):
            try:
                return adapt(value)
            except (ArithmeticError, KeyError, ValueError) as error:
                if strict:
                    raise _refusal(value, kind) from error
        elif strict:
            raise _refusal(value, kind)
        return None

    return convert


def _refusal(value: Any, kind: T.DataType) -> PySparkTypeError:
    return PySparkTypeError(
        f"The function returned the {type(value).__name__} {value!r:.200}, which does not convert "
        f"to its result type, {kind.simpleString()}. Change the one or the other.",
        "UDF_RETURN_TYPE",
    )


def _nested_rule(kind: T.DataType, strict: bool) -> tuple[Any, Convert] | None:
    """The classes that a nested type takes, and their conversion."""
    if isinstance(kind, T.ArrayType):
        item = _converter(kind.elementType, strict)
        return (list, tuple, array.array), lambda values: list(map(item, values))
    if isinstance(kind, T.MapType):
        key, item = _converter(kind.keyType, strict), _converter(kind.valueType, strict)
        return dict, lambda entries: {key(k): item(v) for k, v in entries.items()}
    if isinstance(kind, T.StructType):
        names, parts = kind.names, [_converter(field.dataType, strict) for field in kind.fields]
        return object, lambda row: [
            part(value) for part, value in zip(parts, field_values(row, names), strict=True)
        ]
    return None


def _atomic_rule(kind: T.DataType, strict: bool) -> tuple[Any, Convert]:
    """The classes that a type of single values takes, and their conversion."""
    if isinstance(kind, T.BooleanType):
        if not strict:
            return bool, bool
        return (int, float, str), lambda v: _BOOLEANS[v.lower()] if isinstance(v, str) else bool(v)
    if isinstance(kind, T.IntegralType):
        return (_NUMBERS if strict else int), functools.partial(_integer, kind._bits, strict)
    if isinstance(kind, T.FloatType | T.DoubleType):
        return (_NUMBERS if strict else float), float
    if isinstance(kind, T.DecimalType):
        rounding = decimal.ROUND_HALF_EVEN if strict else decimal.ROUND_HALF_UP
        context = decimal.Context(prec=kind.precision, rounding=rounding)
        unit = decimal.Decimal(f"1E-{kind.scale}")
        return decimal.Decimal, lambda number: number.quantize(unit, context=context)
    if isinstance(kind, T.StringType | T.CharType | T.VarcharType):
        return object, to_str
    if isinstance(kind, T.BinaryType):
        if strict:
            return (bytes, bytearray), bytes
        return (bytes, bytearray, str), lambda v: v.encode() if isinstance(v, str) else bytes(v)
    if isinstance(kind, T.DateType):
        return dt.date, lambda day: dt.date(day.year, day.month, day.day)
    if isinstance(kind, T.TimestampType | T.TimestampNTZType):
        return dt.datetime, _same
    if isinstance(kind, T.DayTimeIntervalType):
        return dt.timedelta, _same
    return (NoneType if isinstance(kind, T.NullType) else object), _same


def _integer(bits: int, strict: bool, value: Any) -> int:
    if isinstance(value, bool):
        raise ValueError("a boolean is not an integer")
    if strict:
        return int(value)
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def _same(value: Any) -> Any:
    return value
