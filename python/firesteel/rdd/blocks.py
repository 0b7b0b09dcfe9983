"""How elements lie in the core's tables, and how a task reads them back.

A block is a pickled list or range, or a list that compiled code dumped. A `Reader` turns a task's
inputs into blocks as `firesteel.jit` takes them.
"""

from __future__ import annotations

import itertools
import json
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from firesteel import _core, _footprint, jit
from firesteel.rdd.spill import Room, kept

Inputs = Callable[[int], Iterable[_core.Table]]
Reader = Callable[[Inputs], Iterable[Any]]

_DUMPED = b"D"  # no pickle starts with this
_BLOCK_BYTES = 1 << 20
_LARGEST_BLOCK_BYTES = 4 << 20
_FIRST_BLOCK_ROWS = 16
_LARGEST_GROWING_BATCH = 1 << 15


def schema_of(**types: str) -> str:
    fields = [
        {"name": name, "type": kind, "nullable": True, "metadata": {}}
        for name, kind in types.items()
    ]
    return json.dumps({"type": "struct", "fields": fields})


BLOCKS = schema_of(block="binary")
BUCKETS = schema_of(block="binary", bucket="integer")


def encode(blocks: Iterable[Any], dumps: Callable[[Any], bytes]) -> Iterator[bytes]:
    """Cuts lists into pickles of about a megabyte, however large their elements are."""
    length = _FIRST_BLOCK_ROWS
    for block in blocks:
        if isinstance(block, jit.Dumped):
            yield _DUMPED + block.data
            continue
        start = 0
        while start < len(block):
            rows = block[start : start + length]
            encoded = dumps(rows)
            length = max(1, min(64 * length, len(rows) * _BLOCK_BYTES // len(encoded)))
            if len(encoded) <= _LARGEST_BLOCK_BYTES or len(rows) == 1:
                start += len(rows)
                yield encoded


def decode(encoded: bytes) -> Any:
    return jit.Dumped(encoded[1:]) if encoded.startswith(_DUMPED) else pickle.loads(encoded)


def table_of(encoded: Sequence[bytes]) -> _core.Table:
    return _core.Table.from_columns([encoded], BLOCKS)


def rows_in(blocks: Iterable[Any]) -> Iterator[Any]:
    return itertools.chain.from_iterable(map(jit.rows_of, blocks))


def in_lists(rows: Iterable[Any], length: int) -> Iterator[list[Any]]:
    """Lists of `length` rows; for 0 they double, as PySpark's batches do, until they are large."""
    rows, wanted = iter(rows), length or 1
    while batch := list(itertools.islice(rows, wanted)):
        if not length and _footprint.of_rows(batch) < _BLOCK_BYTES:
            wanted = min(2 * wanted, _LARGEST_GROWING_BATCH)
        yield batch


def read_blocks(inputs: Inputs) -> Iterator[Any]:
    for table in inputs(0):
        for index in range(len(table)):  # a table may hold many blocks, and `column` copies them
            yield decode(table.slice(index, 1).column(0)[0])


def read_lines(inputs: Inputs) -> Iterator[Any]:
    return map(jit.Lines, inputs(0))


def read_rows(to_rows: Callable[[_core.Table], Iterable[Any]], inputs: Inputs) -> Iterator[Any]:
    return (list(to_rows(table)) for table in inputs(0))


def _each_input(readers: Sequence[Reader], inputs: Inputs) -> list[Iterable[Any]]:
    def only(index: int) -> Inputs:
        return lambda _: inputs(index)

    return [read(only(index)) for index, read in enumerate(readers)]


def read_in_turn(readers: Sequence[Reader], inputs: Inputs) -> Iterator[Any]:
    return itertools.chain.from_iterable(_each_input(readers, inputs))


def read_zipped(readers: Sequence[Reader], inputs: Inputs) -> Iterator[Any]:
    end = object()
    pairs = itertools.zip_longest(*map(rows_in, _each_input(readers, inputs)), fillvalue=end)
    for batch in in_lists(pairs, 0):
        if any(item is end for item in batch[-1]):
            raise ValueError(
                "zip needs the same number of elements in each pair of partitions. "
                "Otherwise join on zipWithIndex."
            )
        yield batch


def read_product(
    room: Room, lengths: Sequence[int], readers: Sequence[Reader], inputs: Inputs
) -> Iterator[Any]:
    """Pairs batch with batch, which is the order in which PySpark gives a cartesian product."""
    left, right = map(rows_in, _each_input(readers, inputs))
    right_batches = kept(in_lists(right, lengths[1]), room)
    for left_batch in in_lists(left, lengths[0]):
        for right_batch in right_batches:
            yield from in_lists(itertools.product(left_batch, right_batch), 4096)


class Source(NamedTuple):
    """Frames with equally many partitions, and the way to read elements from them."""

    frames: tuple[_core.Frame, ...]
    read: Reader = read_blocks
    stored: bool = False  # the blocks are kept already, so a cache would add nothing

    @property
    def frame(self) -> _core.Frame:
        [only] = self.frames
        return only

    @property
    def holds_blocks(self) -> bool:
        return self.read is read_blocks
