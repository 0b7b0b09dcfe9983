"""The forms in which the rows of a partition arrive."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from firesteel._core import Heap, Table

Block = Iterable[Any]

HEAP_LIMIT = 1 << 28
NO_LIMIT = 1 << 62
_DUMPED_ROW_BYTES = 16


def new_heap(limit: int = HEAP_LIMIT) -> Heap:
    """Memory for compiled code. Work that outgrows it goes to CPython."""
    from firesteel._core import Heap

    return Heap(limit)


class Lines:
    """Lines of text, in the first column of a table."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __iter__(self) -> Iterator[Any]:
        return iter(self.table.column(0))


class Dumped:
    """A list of rows, as `Heap.dump` writes it."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __iter__(self) -> Iterator[Any]:
        heap = new_heap(NO_LIMIT)
        rows = heap.load(self.data)
        if rows is None:
            raise ValueError("A block of shuffled rows is damaged; run the action again.")
        return iter(heap.unpack(rows))


def rows_of(block: Block) -> Iterable[Any]:
    """A block's rows, as Python objects."""
    return list(block) if isinstance(block, Lines | Dumped) else block


def size_of(block: Block) -> int | None:
    """About how many rows a block holds, or `None` if pulling them may run a user's code."""
    if type(block) is list or type(block) is range:
        return len(block)
    if isinstance(block, Lines):
        return len(block.table)
    if isinstance(block, Dumped):
        return len(block.data) // _DUMPED_ROW_BYTES + 1
    return None


def cut(block: Block, rows: int) -> Iterator[Block]:
    """Cuts a block into batches, to bound memory and the work that a replay repeats."""
    size = size_of(block)
    if size is None or isinstance(block, Dumped) or 0 < size <= rows:
        yield block
    elif isinstance(block, Lines):
        for start in range(0, size, rows):
            yield Lines(block.table.slice(start, min(rows, size - start)))
    elif isinstance(block, list | range):
        for start in range(0, size, rows):
            yield block[start : start + rows]
