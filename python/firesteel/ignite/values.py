"""Single values in Ignite's binary format: a type code, then the value, little-endian.

pyignite's own converters round decimals to 28 digits, cut text at a NUL and pass times through the
local zone, so rows are converted here, straight from and to the core's stored values.
"""

import struct
from collections.abc import Callable
from typing import Any

BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, BOOLEAN, STRING, DATE, BYTES = 1, 2, 3, 4, 5, 6, 8, 9, 11, 12
WRAPPED, DECIMAL, TIMESTAMP, NULL, OBJECT, SERIALIZED = 27, 30, 33, 101, 103, 254
ENCODED_NULL = bytes([NULL])

Encode = Callable[[Any], bytes]

_FORMATS = {BYTE: "b", SHORT: "h", INT: "i", LONG: "q", FLOAT: "f", DOUBLE: "d", BOOLEAN: "?"}
_FIXED = {
    code: (struct.Struct(f"<x{letter}").unpack_from, struct.calcsize(f"<x{letter}"))
    for code, letter in _FORMATS.items()
}
_SIZED, _DECIMAL, _TIMESTAMP = struct.Struct("<Bi"), struct.Struct("<Bii"), struct.Struct("<Bqi")
_DATE, _OBJECT_LENGTH = struct.Struct("<Bq"), struct.Struct("<12xi")


class Opaque(bytes):
    """A value as Ignite encoded it: an object with fields, or one in Java's own serialization."""


def fixed(code: int) -> Encode:
    """The encoder of a boolean or a number of fixed width."""
    pack = struct.Struct(f"<B{_FORMATS[code]}").pack
    return lambda value: pack(code, value)


def encode_text(value: str) -> bytes:
    content = value.encode()
    return _SIZED.pack(STRING, len(content)) + content


def encode_bytes(value: bytes) -> bytes:
    return _SIZED.pack(BYTES, len(value)) + value


def encode_decimal(unscaled: int, scale: int) -> bytes:
    """The magnitude is big-endian, and its top bit is the sign."""
    size = unscaled.bit_length() // 8 + 1
    magnitude = abs(unscaled) | (unscaled < 0) << (8 * size - 1)
    return _DECIMAL.pack(DECIMAL, scale, size) + magnitude.to_bytes(size, "big")


def encode_shortest_decimal(unscaled: int, scale: int) -> bytes:
    """Without zeros at the end of its fraction. As keys, 1.5 and 1.50 differ for Ignite."""
    while scale > 0 and unscaled % 10 == 0:
        unscaled, scale = unscaled // 10, scale - 1
    return encode_decimal(unscaled, scale)


def encode_timestamp(microseconds: int) -> bytes:
    milliseconds, rest = divmod(microseconds, 1000)
    return _TIMESTAMP.pack(TIMESTAMP, milliseconds, rest * 1000)


def decode(data: bytes, at: int, count: int) -> tuple[list[Any], int]:
    """Reads values that follow each other, and gives their end too.

    A decimal is (unscaled, scale), and an instant is microseconds since 1970.
    """
    values: list[Any] = []
    add, fixed_width, sized = values.append, _FIXED.get, _SIZED.unpack_from
    for _ in range(count):
        code = data[at]
        if layout := fixed_width(code):
            add(layout[0](data, at)[0])
            at += layout[1]
        elif code == STRING:
            start = at + _SIZED.size
            at = start + sized(data, at)[1]
            add(data[start:at].decode())
        elif code == NULL:
            add(None)
            at += 1
        else:
            value, at = _decode_other(code, data, at)
            add(value)
    return values, at


def _decode_other(code: int, data: bytes, at: int) -> tuple[Any, int]:
    if code == TIMESTAMP:
        _, milliseconds, nanoseconds = _TIMESTAMP.unpack_from(data, at)
        return milliseconds * 1000 + nanoseconds // 1000, at + _TIMESTAMP.size
    if code == DATE:
        return _DATE.unpack_from(data, at)[1] * 1000, at + _DATE.size
    if code == DECIMAL:
        _, scale, size = _DECIMAL.unpack_from(data, at)
        start, sign = at + _DECIMAL.size, 1 << (8 * size - 1)
        magnitude = int.from_bytes(data[start : start + size], "big")
        return (sign - magnitude if magnitude & sign else magnitude, scale), start + size
    if code == OBJECT:
        end = at + _OBJECT_LENGTH.unpack_from(data, at)[0]
        return Opaque(data[at:end]), end
    if code not in (BYTES, SERIALIZED, WRAPPED):
        raise ValueError(f"Ignite sent a value of the type code {code}, which has no Spark type.")
    start = at + _SIZED.size
    end = start + _SIZED.unpack_from(data, at)[1]
    if code == WRAPPED:  # a buffer, then where the object lies in it
        offset = int.from_bytes(data[end : end + 4], "little")
        return decode(data, start + offset, 1)[0][0], end + 4
    return data[start:end] if code == BYTES else Opaque(data[at:end]), end
