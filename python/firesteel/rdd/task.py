"""What a worker does with one partition of an RDD: read blocks, run steps, write tables."""

from __future__ import annotations

import copy
import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from firesteel import _core, _pickling, jit
from firesteel.broadcast import _collect_pickled
from firesteel.jit.chain import same
from firesteel.rdd import blocks
from firesteel.rdd.combining import BoundedChain
from firesteel.rdd.partitioning import Partitioner, first_dealt_to
from firesteel.rdd.spill import Room, kept

ROW_KINDS = frozenset({"map", "filter", "flatMap", "mapValues", "flatMapValues"})

_DEEPEST_NESTING = 100
_TABLE_BYTES = 1 << 19
_BUCKET_TABLE_BYTES = 4 << 20
_SHUFFLED_BYTES = 32 << 20
_DEALT_TOGETHER = 10


class Step(NamedTuple):
    """One thing that a task does to its rows. It stays data so that the compiler can fuse it.

    | kind             | what it does                                                          |
    | ---------------- | --------------------------------------------------------------------- |
    | in `ROW_KINDS`   | calls `function` on each row                                          |
    | stream, barrier  | `function(partition, rows)` pulls rows one at a time, and yields rows |
    | whole            | `function(rows)` is our own, reads every row, and gives a new list    |
    | spilling         | `function(rows, room)` is our own, and gives lists of rows            |
    | take             | the first `argument` rows                                             |
    | count, sum       | one row, the total                                                    |
    | reduce           | one row or none, folded by `function`                                 |
    | fold             | one row, folded by `function` from the zero in `argument`             |
    | combine          | a pair a key: `function` adds a value; `argument` is (start, merge)   |
    | merge            | a pair for each key, with its values folded by `function`             |
    """

    kind: str
    function: Any = None
    argument: Any = None


# A writer gets the partition's number, the row steps that are still to run, and their blocks.
Writer = Callable[[int, BoundedChain, Iterable[Any]], Iterator[_core.Table]]


class Task:
    """The payload of an RDD's worker function."""

    def __init__(
        self, read: blocks.Reader, steps: Sequence[Step], write: Writer, compiled: bool, room: Room
    ) -> None:
        # Each partition unpickles its own copy, so none sees what another did to a closure.
        with _collect_pickled() as self._broadcasts:
            self._pickled = _pickling.dumps((read, [tuple(step) for step in steps], write))
        self._compiled, self._room = compiled, room

    def __call__(self, partition: int, inputs: blocks.Inputs) -> Iterator[_core.Table]:
        read, steps, write = pickle.loads(self._pickled)
        content, waiting, nesting = read(inputs), [], 0
        for kind, function, argument in steps:
            if kind in ROW_KINDS:
                waiting.append(jit.Step(kind, function))
                continue
            chain, waiting = BoundedChain(waiting, self._compiled, self._room), []
            content = self._run(Step(kind, function, argument), partition, chain, content)
            nesting += 1
            if nesting % _DEEPEST_NESTING == 0:  # or nested generators would overflow the stack
                content = [kept(blocks.rows_in(content), self._room)]
        return write(partition, BoundedChain(waiting, self._compiled, self._room), content)

    def _run(self, step: Step, partition: int, chain: BoundedChain, content: Any) -> Iterable[Any]:
        match step.kind:
            case "stream" | "barrier":
                return [_iterator(step.function(partition, chain.iterate(content)))]
            case "whole":
                return [step.function(chain.rows(content))]
            case "spilling":
                return step.function(chain.rows(content), self._room)
            case "take":
                return [list(itertools.islice(chain.iterate(content), step.argument))]
            case "count":
                return [[chain.count(content)]]
            case "sum":
                return [[chain.sum(content)]]
            case "reduce":
                return [chain.reduce(content, step.function)]
            case "fold":
                return [[chain.fold(content, step.argument, step.function)]]
            case "combine":
                start, merge = step.argument
                return chain.totals(content, start, step.function, merge)
            case "merge":
                return chain.totals(content, same, step.function, step.function)
        raise AssertionError(f"unknown step {step.kind}")


def _iterator(result: Any) -> Iterator[Any]:
    if result is None:
        raise TypeError("A function over partitions must yield or return rows, but it gave None.")
    return iter(result)


def write_blocks(_: int, chain: BoundedChain, content: Iterable[Any]) -> Iterator[_core.Table]:
    held, size = [], 0
    for encoded in blocks.encode(chain.batches(content), _pickling.dumps_in_worker):
        held.append(encoded)
        size += len(encoded)
        if size >= _TABLE_BYTES:
            yield blocks.table_of(held)
            held, size = [], 0
    if held:
        yield blocks.table_of(held)


def write_rows(
    to_table: Callable[[list[Any]], _core.Table],
    _: int,
    chain: BoundedChain,
    content: Iterable[Any],
) -> Iterator[_core.Table]:
    return map(to_table, filter(None, chain.batches(content)))


def write_by_key(
    partitioner: Partitioner, _: int, chain: BoundedChain, content: Iterable[Any]
) -> Iterator[_core.Table]:
    count, place = partitioner

    def sort_into(buckets: list[list[Any]], pairs: list[Any]) -> None:
        for key, value in pairs:
            buckets[place(key) % count].append((key, value))

    return _scatter(chain, content, count, sort_into)


def write_dealt(
    count: int, partition: int, chain: BoundedChain, content: Iterable[Any]
) -> Iterator[_core.Table]:
    """Deals rows out in turn, ten at a time, as PySpark's `repartition` does."""
    dealt = first_dealt_to(partition, count) * _DEALT_TOGETHER

    def deal_into(buckets: list[list[Any]], rows: list[Any]) -> None:
        nonlocal dealt
        for start in range(-(dealt % _DEALT_TOGETHER), len(rows), _DEALT_TOGETHER):
            turn = (dealt + start) // _DEALT_TOGETHER
            buckets[turn % count] += rows[max(start, 0) : start + _DEALT_TOGETHER]
        dealt += len(rows)

    return _scatter(chain, content, count, deal_into)


def write_combined(
    partitioner: Partitioner, combine: Step, _: int, chain: BoundedChain, content: Iterable[Any]
) -> Iterator[_core.Table]:
    for buckets in chain.tables(content, combine.argument[0], combine.function, partitioner):
        yield from _bucket_tables(buckets)


def _scatter(
    chain: BoundedChain,
    content: Iterable[Any],
    count: int,
    fill: Callable[[list[list[Any]], list[Any]], None],
) -> Iterator[_core.Table]:
    """Fills and ships the buckets in rounds, each as long as the size of the rows allows."""
    buckets: list[list[Any]] = [[] for _ in range(count)]
    held, most = 0, min(chain.room.size // 2, _SHUFFLED_BYTES)
    for batch, weight in chain.room.weighed(chain.rows(content)):
        fill(buckets, batch)
        held += weight
        if held > most:
            yield from _bucket_tables(buckets)
            held = 0
    yield from _bucket_tables(buckets)


def _bucket_tables(buckets: list[Any]) -> Iterator[_core.Table]:
    """Ships the buckets, and leaves each one empty."""
    held, numbers, size = [], [], 0
    for number, bucket in enumerate(buckets):
        if not bucket:
            continue
        buckets[number] = []
        for block in blocks.encode([bucket], _pickling.dumps_in_worker):
            held.append(block)
            numbers.append(number)
            size += len(block)
            if size >= _BUCKET_TABLE_BYTES:
                yield _core.Table.from_columns([held, numbers], blocks.BUCKETS)
                held, numbers, size = [], [], 0
    if held:
        yield _core.Table.from_columns([held, numbers], blocks.BUCKETS)


def starting_from(zero: Any, add: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
    """Makes a key's first total from its own copy of `zero`."""
    if _is_immutable(zero):  # no copy is needed, and without one the function can be compiled
        return lambda value: add(zero, value)
    return lambda value: add(copy.deepcopy(zero), value)


def _is_immutable(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_immutable, value))
    return type(value) in (int, float, bool, str, type(None))
