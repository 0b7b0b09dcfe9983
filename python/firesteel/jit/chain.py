"""Runs a chain of narrow steps over a partition, compiled where that is possible and pays."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from firesteel.jit import policy
from firesteel.jit.blocks import HEAP_LIMIT, Block, size_of
from firesteel.jit.sinks import Collect, Combine, Count, Fold, Function, Reduce, Sink, Sum
from firesteel.jit.steps import Step, fusable_runs, interpret, stopped_early

if TYPE_CHECKING:
    from firesteel.jit.native import NativeRun

_FIRST_BATCH_ROWS = 32
_MOST_BATCH_ROWS = 8192
_BATCH_SECONDS = 0.01
_MOST_BLOCKS_AHEAD = 16


def same(value: Any) -> Any:
    return value


class Chain:
    """Narrow steps, fused into one loop with whatever consumes their rows."""

    def __init__(
        self,
        steps: Sequence[Step],
        enabled: bool = True,
        min_rows: int = policy.MIN_ROWS,
        memory: int = HEAP_LIMIT,
    ) -> None:
        self._steps = list(steps)
        self._runs = fusable_runs(steps)
        self._enabled = enabled and policy.IS_SUPPORTED and len(self._runs) <= 1
        self._min_rows, self._memory = min_rows, memory
        self._native_runs: list[NativeRun] = []

    @property
    def compiled_rows(self) -> int:
        """About how many input rows have run as machine code."""
        return sum(run.finished_rows for run in self._native_runs)

    @property
    def obstacle(self) -> str | None:
        """Why the compiler declined, if it was asked and did."""
        return next(filter(None, (run.obstacle for run in self._native_runs)), None)

    def iterate(self, blocks: Iterable[Block]) -> Iterator[Any]:
        """The rows, one at a time and from CPython, for a consumer that may have side effects."""
        return interpret(self._runs, itertools.chain.from_iterable(blocks))

    def batches(self, blocks: Iterable[Block]) -> Iterator[list[Any]]:
        """The rows, in lists that are not empty."""
        sink = Collect(None)
        blocks, run = self._start(blocks, sink) if self._steps else (iter(blocks), None)
        if run is None:
            yield from self._interpreted_batches(blocks)
            return
        for batch in run.cut(blocks):
            refused = run.feed(batch)
            run.settle()
            made, sink.state = sink.state, None
            if made:
                yield made
            yield from self._interpreted_batches(refused)

    def count(self, blocks: Iterable[Block]) -> int:
        """How many rows there are."""
        sink = Count(0)
        self._finish(blocks, sink)
        return int(sink.state)

    def sum(self, blocks: Iterable[Block]) -> Any:
        """What `sum` gives for the rows."""
        sink = Sum((0, 0.0))
        self._finish(blocks, sink)
        return sink.total()

    def reduce(self, blocks: Iterable[Block], function: Function) -> list[Any]:
        """A list of the reduced value, or an empty one if there are no rows."""
        sink = Reduce((False, None), function)
        self._finish(blocks, sink)
        started, value = sink.state
        return [value] if started else []

    def fold(self, blocks: Iterable[Block], zero: Any, function: Function) -> Any:
        """Folds the rows into `zero`, which `function` may change."""
        sink = Fold(zero, function)
        self._finish(blocks, sink)
        return sink.state

    def combine(
        self,
        blocks: Iterable[Block],
        create: Function | None,
        merge_value: Function,
        buckets: int,
        bucket_of: Callable[[Any], int],
        portable: bool = False,
    ) -> list[Block | None]:
        """Combines pairs by key, and deals the results into buckets; an empty one is `None`.

        `portable` says that `bucket_of` is `portable_hash` under hash seed 0.
        """
        sink = Combine({}, create or same, merge_value)
        return emptied(sink, self._consume(blocks, sink), buckets, bucket_of, portable)

    def _interpreted_batches(self, blocks: Iterable[Block]) -> Iterator[list[Any]]:
        """Rows that are slow to make may be large, so the batches are sized by time."""
        rows, size = self.iterate(blocks), _FIRST_BATCH_ROWS
        started = time.monotonic()
        while batch := list(itertools.islice(rows, size)):
            is_quick = time.monotonic() - started < _BATCH_SECONDS
            size = min(4 * size, _MOST_BATCH_ROWS) if is_quick else max(size // 2, 1)
            yield batch
            started = time.monotonic()

    def _start(
        self, blocks: Iterable[Block], sink: Sink
    ) -> tuple[Iterator[Block], NativeRun | None]:
        """Looks far enough ahead to tell whether compiling pays."""
        rest = iter(blocks)
        if not self._enabled:
            return rest, None
        seen, rows, min_rows = [], 0, self._min_rows
        for block in rest:
            seen.append(block)
            if len(seen) == _MOST_BLOCKS_AHEAD:  # rows may be large, so stop looking for more
                min_rows = 0
            size = size_of(block)
            rows += size or 0
            if size is None or rows > min_rows:
                break
        blocks = itertools.chain(seen, rest)
        functions = [*(step.function for step in self._steps), *sink.functions]
        if rows == 0 or (rows < min_rows and not policy.may_run_long(functions)):
            return blocks, None
        from firesteel.jit.native import NativeRun

        kinds = [step.kind for step in self._steps]
        self._native_runs.append(NativeRun(kinds, functions, sink, self._memory))
        return blocks, self._native_runs[-1]

    def _finish(self, blocks: Iterable[Block], sink: Sink) -> None:
        run = self._consume(blocks, sink)
        if run is not None:
            run.settle()

    def _consume(self, blocks: Iterable[Block], sink: Sink) -> NativeRun | None:
        """Feeds every row to the sink. The run that is returned may still hold its state."""
        blocks, run = self._start(blocks, sink)
        if run is None:
            self._interpret(blocks, sink)
            return None
        batches = run.cut(blocks)
        for batch in batches:
            refused = run.feed(batch)
            if refused and (run.has_given_up or not sink.resumable):
                self._interpret(itertools.chain(refused, batches), sink)
            elif refused:
                self._interpret(refused, sink)
        return run

    def _interpret(self, blocks: Iterable[Block], sink: Sink) -> None:
        try:
            sink.take(self.iterate(blocks))
        except StopIteration as error:
            raise stopped_early(error) from error


def emptied(
    sink: Combine,
    run: NativeRun | None,
    buckets: int,
    bucket_of: Callable[[Any], int],
    portable: bool,
) -> list[Block | None]:
    """Deals the totals so far into buckets, as `Chain.combine` gives them, and starts anew."""
    dumped = None
    if run is not None:
        dumped = run.dump_buckets(buckets) if portable else None
        if dumped is None:
            run.settle()
        run.forget_state()
    table, sink.state = sink.state, {}
    if dumped is not None:
        return dumped
    if portable and buckets == 1:
        return [list(table.items()) or None]
    dealt: list[list[Any]] = [[] for _ in range(buckets)]
    for pair in table.items():
        dealt[bucket_of(pair[0]) % buckets].append(pair)
    return [pairs or None for pairs in dealt]


def merge(blocks: Iterable[Block], merge_combiners: Function, enabled: bool = True) -> Block:
    """Merges blocks of (key, combiner) pairs into one, in the order that keys were first seen."""
    (merged,) = Chain([], enabled).combine(blocks, None, merge_combiners, 1, hash, portable=True)
    return [] if merged is None else merged
