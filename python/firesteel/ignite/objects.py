"""Binary objects, in which Ignite keeps the columns of a row, and of a key that has several.

An object is a header, its fields' values, and a footer of their offsets. A compact footer leaves
out which field is which; the cluster's register of types tells that.
"""

import itertools
import struct
from collections.abc import Sequence
from typing import Any

from pyignite.api.binary import get_binary_type
from pyignite.queries import op_codes
from pyignite.utils import hashcode, int_overflow

from firesteel._missing import unsupported
from firesteel.ignite.connection import Node, Refused
from firesteel.ignite.values import ENCODED_NULL, OBJECT, Opaque, decode, encode_text

# Type code, version, flags, type, hash, length, schema, and where the footer starts.
_HEADER = struct.Struct("<BBHiiiii")
_USER_TYPE, _HAS_SCHEMA, _HAS_RAW, _BYTE_OFFSETS, _SHORT_OFFSETS, _COMPACT = 1, 2, 4, 8, 16, 32
_OFFSET_LETTERS = {_BYTE_OFFSETS: "B", _SHORT_OFFSETS: "H", 0: "i"}
_OP_BINARY_CONFIGURATION = 3004
_FULL_NAMES, _SIMPLE_NAMES = 0, 1
_FNV_BASIS, _FNV_PRIME = 0x811C9DC5, 0x01000193


def name_id(name: str) -> int:
    """The number of a type or a field: Java's hash of its name, each character in lower case."""
    lower = "".join(letter.lower()[0] if letter <= "\uffff" else letter for letter in name)
    number = 0
    for (unit,) in struct.iter_unpack("<H", lower.encode("utf-16-le")):
        number = int_overflow(31 * number + unit)
    return number


def type_id(node: Node, name: str) -> int:
    """The number of a type, by the cluster's way of naming types."""
    naming = _configuration(node)[1]
    if naming not in (_FULL_NAMES, _SIMPLE_NAMES):
        raise unsupported("an Ignite cluster with a BinaryNameMapper of its own")
    for separator in ".$+" if naming == _SIMPLE_NAMES else "":
        name = name.rpartition(separator)[2]
    return name_id(name)


def is_of_other_type(value: Any, number: int) -> bool:
    """Whether a decoded value is an object, but not of this type."""
    return type(value) is Opaque and value[0] == OBJECT and _HEADER.unpack_from(value)[3] != number


def _configuration(node: Node) -> tuple[bool, int]:
    try:
        compact, naming = node.ask(_OP_BINARY_CONFIGURATION, b"")[:2]
    except Refused:  # an older node, which most likely has the defaults
        return True, _FULL_NAMES
    return bool(compact), naming


def _registered(node: Node, number: int) -> dict[str, Any]:
    result = get_binary_type(node, number)
    if result.status != 0:
        raise Refused(f"Ignite refused: {result.message}")
    known = {"binary_fields": [], "schema": {}} | result.value
    if any(name_id(each["field_name"]) != each["field_id"] for each in known["binary_fields"]):
        raise unsupported("an Ignite cluster with a BinaryIdMapper of its own")
    return known


class Layout:
    """Builds the objects of one type. Keys are equal only if their bytes are, so every choice here
    is the one that Ignite makes."""

    def __init__(
        self, node: Node, name: str, codes: dict[str, int], affinity: str | None = None
    ) -> None:
        """Registers the type, given its fields' type codes in the order of the table's columns."""
        self._type, self._compact = type_id(node, name), _configuration(node)[0]
        known = _registered(node, self._type)
        by_id = {name_id(field): field for field in codes}
        # A Java class may have its fields in another order than the table has.
        same_fields = (ids for ids in known["schema"].values() if sorted(ids) == sorted(by_id))
        self._ids: list[int] = next(same_fields, list(by_id))
        self.fields = [by_id[number] for number in self._ids]
        schema = _FNV_BASIS
        for byte in struct.pack(f"<{len(self._ids)}i", *self._ids):
            schema = (schema ^ byte) * _FNV_PRIME & 0xFFFFFFFF
        self._schema = int_overflow(schema)
        self._register(node, name, codes, affinity, known)

    def _register(
        self, node: Node, name: str, codes: dict[str, int], affinity: str | None, known: dict
    ) -> None:
        spelled = {each["field_id"]: each["field_name"] for each in known["binary_fields"]}
        affinity = known.get("affinity_key_field", affinity)
        head = struct.pack("<i", self._type) + encode_text(known.get("type_name", name))
        if not known["type_exists"]:  # lets Java programs read the objects as a class of this name
            node.ask(op_codes.OP_REGISTER_BINARY_TYPE_NAME, b"\0" + head)
        count = len(self._ids)
        parts = [head, encode_text(affinity) if affinity else ENCODED_NULL]
        parts.append(struct.pack("<i", count))
        for field, number in zip(self.fields, self._ids, strict=True):
            parts.append(encode_text(spelled.get(number, field)))
            parts.append(struct.pack("<ii", codes[field], number))
        parts.append(struct.pack(f"<?iii{count}i", False, 1, self._schema, count, *self._ids))
        node.ask(op_codes.OP_PUT_BINARY_TYPE, b"".join(parts))

    def build(self, encoded: Sequence[bytes]) -> bytes:
        """An object of these values, which are in the order of `fields`."""
        *offsets, end = itertools.accumulate(map(len, encoded), initial=_HEADER.size)
        flags, footer = _USER_TYPE | _COMPACT * self._compact, b""
        if offsets:
            last = offsets[-1]
            width = _BYTE_OFFSETS if last < 1 << 8 else _SHORT_OFFSETS if last < 1 << 16 else 0
            flags |= _HAS_SCHEMA | width
            entry = _OFFSET_LETTERS[width]
            if not self._compact:
                entry = "i" + entry
                offsets = [*itertools.chain(*zip(self._ids, offsets, strict=True))]
            footer = struct.pack("<" + entry * len(encoded), *offsets)
        body = b"".join(encoded)
        size = end + len(footer)
        header = _HEADER.pack(OBJECT, 1, flags, self._type, hashcode(body), size, self._schema, end)
        return header + body + footer


class FieldReader:
    """Takes one field, perhaps a nested one, out of objects of any schema."""

    def __init__(self, node: Node, path: Sequence[str]) -> None:
        self._node, self._path = node, [name_id(name) for name in path]
        self._schemas: dict[tuple[int, int], list[int]] = {}

    def __call__(self, value: Any) -> Any:
        for field in self._path:
            if value is not None:
                value = self._field(value, field)
        return value

    def _field(self, encoded: bytes, field: int) -> Any:
        _, _, flags, number, _, size, schema, footer = _HEADER.unpack_from(encoded)
        if not flags & _HAS_SCHEMA:
            return None
        letter = _OFFSET_LETTERS[flags & (_BYTE_OFFSETS | _SHORT_OFFSETS)]
        if not flags & _COMPACT:
            entries = encoded[footer : size - 4 if flags & _HAS_RAW else size]
            offset = dict(struct.iter_unpack(f"<i{letter}", entries)).get(field)
            return None if offset is None else decode(encoded, offset, 1)[0][0]
        if (ids := self._schemas.get((number, schema))) is None:
            ids = self._schemas[number, schema] = _registered(self._node, number)["schema"][schema]
        if field not in ids:
            return None
        at = footer + ids.index(field) * struct.calcsize(letter)
        return decode(encoded, struct.unpack_from(f"<{letter}", encoded, at)[0], 1)[0][0]
