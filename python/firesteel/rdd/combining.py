"""Totals by key, for `combineByKey` and what is built on it.

A task combines pairs until its table outgrows its room, hands the table on, and starts another.
Where each key must come out once, those tables are split by hash on disk and merged part by part.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from firesteel import _footprint, jit
from firesteel.jit.chain import emptied, same
from firesteel.jit.sinks import Combine
from firesteel.jit.steps import stopped_early
from firesteel.rdd.partitioning import Partitioner, portable_hash
from firesteel.rdd.spill import Room, SpillFile, Spool

if TYPE_CHECKING:
    from firesteel.jit.native import NativeRun

Function = Callable[..., Any]

_UNDIVIDED = Partitioner(1, portable_hash)
_PARTS_BY_DEPTH = (31, 29, 37, 41)  # each is prime to the others, so it splits keys another way
_COPIES = 2  # a heap, and the batches kept for a replay or the dump of its table
_FIRST_ROWS = 64
_MOST_ROWS = 1 << 16


class BoundedChain(jit.Chain):
    """A chain whose heap and table of totals keep to a `Room`."""

    def __init__(self, steps: list[jit.Step], compiled: bool, room: Room) -> None:
        super().__init__(steps, compiled, memory=room.size)
        self.compiled, self.room = compiled, room

    def rows(self, content: Iterable[Any]) -> Iterator[Any]:
        """The rows, for a consumer that is our own."""
        if not self._steps:  # batches would only read ahead
            return self.iterate(content)
        return itertools.chain.from_iterable(self.batches(content))

    def tables(
        self, content: Iterable[Any], create: Function, add: Function, partitioner: Partitioner
    ) -> Iterator[list[Any]]:
        """Tables of totals, each as a block or `None` for every bucket."""
        sink = Combine({}, create, add)
        content, run = self._start(content, sink)
        for _ in self._overflows(content, sink, run):
            yield _emptied(sink, run, partitioner)
        yield _emptied(sink, run, partitioner)

    def _overflows(
        self, content: Iterable[Any], sink: Combine, run: NativeRun | None
    ) -> Iterator[None]:
        """Feeds the sink, and pauses whenever it must be emptied."""
        if run is None:
            yield from self._interpreted_overflows(content, sink)
            return
        batches = run.cut(content)
        for batch in batches:
            if refused := run.feed(batch):
                rest = itertools.chain(refused, batches) if run.has_given_up else refused
                yield from self._interpreted_overflows(rest, sink)
            elif _COPIES * run.held + _size_of(sink.state) > self.room.size:
                yield

    def _interpreted_overflows(self, content: Iterable[Any], sink: Combine) -> Iterator[None]:
        rows, length, size = self.iterate(content), _FIRST_ROWS, _size_of(sink.state)
        for first in rows:
            try:
                sink.take(itertools.chain([first], itertools.islice(rows, length - 1)))
            except StopIteration as error:
                raise stopped_early(error) from error
            before, size = size, _size_of(sink.state)
            fitting = length * (self.room.size // 8) // max(size - before, 1)
            length = max(1, min(fitting, 8 * length, _MOST_ROWS))
            if size > self.room.size:
                yield
                size = 0

    def totals(
        self,
        content: Iterable[Any],
        create: Function,
        add: Function,
        merge: Function,
        depth: int = 0,
    ) -> Iterable[Any]:
        """Blocks that hold each key once."""
        sink = Combine({}, create, add)
        content, run = self._start(content, sink)
        partitioner = Partitioner(_PARTS_BY_DEPTH[depth], portable_hash)
        parts: list[Spool] = []  # their rows are blocks

        def spill() -> None:
            for part, block in zip(parts, _emptied(sink, run, partitioner), strict=True):
                if block is not None:
                    part.extend([[block]])

        for _ in self._overflows(content, sink, run):
            if not parts:
                file = SpillFile(self.room.folder)
                parts += [Spool(file) for _ in range(partitioner.numPartitions)]
            spill()
        if not parts:
            return list(filter(None, _emptied(sink, run, _UNDIVIDED)))
        spill()
        return self._merged(parts, merge, depth + 1)

    def _merged(self, parts: list[Spool], merge: Function, depth: int) -> Iterator[Any]:
        for part in filter(None, parts):
            if depth == len(_PARTS_BY_DEPTH):  # most likely one key, whose total has to fit
                yield jit.merge(part, merge, enabled=False)
            else:
                chain = BoundedChain([], self.compiled, self.room)
                yield from chain.totals(part, same, merge, merge, depth)


def _size_of(table: dict[Any, Any]) -> int:
    """The oldest keys have had the most time to grow, and the newest the least."""
    if len(table) <= 2 * _footprint.SAMPLES:
        return _footprint.of_rows(list(table.items()), 2 * _footprint.SAMPLES)
    ends = (table.items(), reversed(table.items()))
    samples = [list(itertools.islice(end, _footprint.SAMPLES)) for end in ends]
    return sum(map(_footprint.of_rows, samples)) * len(table) // (2 * _footprint.SAMPLES)


def _emptied(sink: Combine, run: NativeRun | None, partitioner: Partitioner) -> list[Any]:
    count, place = partitioner
    return emptied(sink, run, count, place, portable=place is portable_hash)
