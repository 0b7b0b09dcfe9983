"""Python values as constant expressions."""

import datetime as dt
import decimal
import enum
from typing import Any

from firesteel._core import Expr
from firesteel._missing import unsupported
from firesteel.errors import SparkRuntimeException
from firesteel.sql import types as T
from firesteel.sql.conversion.columns import python_value, stored_column
from firesteel.sql.types.inference import Inference, numpy_type
from firesteel.sql.utils import is_numpy

_STORED_AS_IS = {type(None): '"void"', bool: '"boolean"', float: '"double"', str: '"string"'}
_SCALARS = (float, str, bytes, bytearray, dt.date, dt.timedelta)


def literal(value: Any) -> Expr:
    """The constant with the type that `lit` gives this value. A list becomes an array."""
    if (name := _STORED_AS_IS.get(type(value))) is not None:
        return Expr.literal(value, name)
    if isinstance(value, enum.Enum):
        return literal(value.value)
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return Expr.literal(int(value), '"integer"' if -(2**31) <= value < 2**31 else '"long"')
    if isinstance(value, list):
        return Expr.call("array", [literal(item) for item in value])
    if is_numpy(value):
        kind = numpy_type(value.dtype)
        for _ in range(value.ndim):
            kind = T.ArrayType(kind, value.dtype.kind in "USMm")
        return _typed(value, kind)
    if isinstance(value, (int, decimal.Decimal)):
        return _decimal(decimal.Decimal(value))
    if isinstance(value, dt.time):
        raise unsupported("the TIME type", "Use a datetime or a string.")
    if isinstance(value, _SCALARS) or getattr(type(value), "__UDT__", None) is not None:
        return _typed(value, Inference().column([value]))
    if python_value(value) is None:
        return literal(None)
    raise SparkRuntimeException(
        f"A {type(value).__name__} can't be a literal. Build it with array, struct or create_map.",
        "UNSUPPORTED_FEATURE.LITERAL_TYPE",
    )


def _typed(value: Any, kind: T.DataType) -> Expr:
    return Expr.literal(stored_column([value], T.StructField("literal", kind))[0], kind.json())


def _decimal(number: decimal.Decimal) -> Expr:
    _, digits, exponent = number.as_tuple()
    if isinstance(exponent, int):
        scale = max(-exponent, 0)
        precision = max(len(digits) + max(exponent, 0), scale)
        if precision <= 38:
            return _typed(number, T.DecimalType(precision, scale))
    raise SparkRuntimeException(
        f"{number} can't be a literal: a decimal is finite and has at most 38 digits.",
        "UNSUPPORTED_FEATURE.LITERAL_TYPE",
    )
