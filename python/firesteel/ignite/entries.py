"""The tasks that send rows to Ignite, as the entries of a table's cache."""

import functools
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pyignite.queries import op_codes

from firesteel._core import Table
from firesteel.ignite.catalog import IgniteTable
from firesteel.ignite.columns import Column, encoder
from firesteel.ignite.connection import Node, connect
from firesteel.ignite.objects import Layout
from firesteel.ignite.options import Options
from firesteel.ignite.values import ENCODED_NULL, Encode, decode, encode_shortest_decimal
from firesteel.sql import types as T

CLASHES = T.StructType().add("key", T.StringType()).json()
_MOST_BYTES_A_BATCH = 8 << 20

Inputs = Callable[[int], Iterator[Table]]


class Half:
    """Makes the keys, or the values, of a table's entries."""

    def __init__(self, node: Node, table: IgniteTable, is_key: bool) -> None:
        """Registers the type of the objects, unless one bare column is all that there is."""
        columns = {at: each for at, each in enumerate(table.columns) if each.is_key == is_key}
        self._layout: Layout | None = None
        self.positions = [at for at, column in columns.items() if not column.path]
        if not self.positions:
            by_field = {column.path[0]: at for at, column in columns.items()}
            codes = {field: _code(columns[at]) for field, at in by_field.items()}
            affinity = [c.path[0] for c in columns.values() if is_key and c.name == table.affinity]
            name = table.key_type if is_key else table.value_type
            self._layout = Layout(node, name, codes, *affinity)
            self.positions = [by_field[field] for field in self._layout.fields]

    def build(self, columns: Sequence[list[bytes]], count: int) -> list[bytes]:
        """Takes the encoded columns at `positions`."""
        if self._layout is None:
            return columns[0]
        rows = zip(*columns, strict=True) if columns else [()] * count
        return list(map(self._layout.build, rows))


def _code(column: Column) -> int:
    assert column.kind is not None
    return column.kind.code


class Sender:
    """Its public methods are tasks. They may run again, and give a key that Ignite has already.

    Their input has the table's columns, then the key as text where they need to name one.
    """

    def __init__(
        self,
        node: Node,
        options: Options,
        table: IgniteTable,
        types: Sequence[T.DataType],
        dates: dict[int, bytes],
    ) -> None:
        self._options, self._cache, self._types, self._dates = options, table.cache, types, dates
        self._columns = table.columns
        self._key, self._value = Half(node, table, True), Half(node, table, False)

    def find_clash(self, partition: int, inputs: Inputs) -> Iterator[Table]:
        """Changes nothing."""
        with connect(self._options.access, partition) as node:
            for rows in self._batches(inputs):
                keys = self._build(self._key, rows)
                found = node.ask(op_codes.OP_CACHE_GET_ALL, self._listing(len(keys), keys))
                if any(found[:4]):
                    asked = [self._cache + key for key in keys]
                    known = node.ask_all(op_codes.OP_CACHE_CONTAINS_KEY, asked)
                    if b"\1" in known:
                        yield self._clash(rows, known.index(b"\1"))
                        return

    def put(self, partition: int, inputs: Inputs) -> Iterator[Table]:
        """The last row of a key wins."""
        with connect(self._options.access, partition) as node:
            for rows in self._batches(inputs):
                entries = {key: key + value for key, value in self._entries(rows)}
                # In one order, so that two writers' batches can't wait for each other's locks.
                ordered = sorted(entries.values())
                for some in _within_limit(ordered):
                    node.ask(op_codes.OP_CACHE_PUT_ALL, self._listing(len(some), some))
        yield from ()

    def put_absent(self, partition: int, inputs: Inputs) -> Iterator[Table]:
        """The first row of a key wins."""
        with connect(self._options.access, partition) as node:
            for rows in self._batches(inputs):
                entries = dict(reversed(self._entries(rows)))
                asked = [self._cache + key + value for key, value in entries.items()]
                node.ask_all(op_codes.OP_CACHE_PUT_IF_ABSENT, asked)
        yield from ()

    def insert(self, partition: int, inputs: Inputs) -> Iterator[Table]:
        """Stops at a key that has another row. The same row may be from an earlier attempt."""
        with connect(self._options.access, partition) as node:
            for rows in self._batches(inputs):
                entries = self._entries(rows)
                asked = [self._cache + key + value for key, value in entries]
                earlier = node.ask_all(op_codes.OP_CACHE_GET_AND_PUT_IF_ABSENT, asked)
                for at, old in enumerate(earlier):
                    if old != ENCODED_NULL and _decoded(old) != _decoded(entries[at][1]):
                        yield self._clash(rows, at)
                        return

    def _batches(self, inputs: Inputs) -> Iterator[Table]:
        size = self._options.batch_size
        for table in inputs(0):
            for start in range(0, len(table), size):
                yield table.slice(start, min(size, len(table) - start))

    def _entries(self, rows: Table) -> list[tuple[bytes, bytes]]:
        return list(zip(self._build(self._key, rows), self._build(self._value, rows), strict=True))

    def _build(self, half: Half, rows: Table) -> list[bytes]:
        columns = []
        for at in half.positions:
            encode = self._encoder(self._columns[at], self._types[at])
            columns.append([ENCODED_NULL if v is None else encode(v) for v in rows.column(at)])
        return half.build(columns, len(rows))

    def _encoder(self, column: Column, type: T.DataType) -> Encode:
        if isinstance(type, T.DecimalType) and column.is_key and column.is_wide_decimal:
            return functools.partial(encode_shortest_decimal, scale=type.scale)
        return self._dates.__getitem__ if isinstance(type, T.DateType) else encoder(type)

    def _listing(self, count: int, encoded: Sequence[bytes]) -> bytes:
        return b"".join([self._cache, struct.pack("<i", count), *encoded])

    def _clash(self, rows: Table, at: int) -> Table:
        return Table.from_columns([[rows.column(len(self._types))[at]]], CLASHES)


def _decoded(encoded: bytes) -> Any:
    return decode(encoded, 0, 1)[0][0]


def _within_limit(entries: list[bytes]) -> Iterator[list[bytes]]:
    start = size = 0
    for end, entry in enumerate(entries, 1):
        size += len(entry)
        if size >= _MOST_BYTES_A_BATCH or end == len(entries):
            yield entries[start:end]
            start, size = end, 0
