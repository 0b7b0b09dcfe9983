"""Feeds batches to a compiled chain, and rolls back to a checkpoint when one bails out.

A run changes the sink's state in place, so a failed batch spoils it. At a checkpoint the state is
copied aside, the random generators are brought up to date, and the heap is emptied. That is done
after every batch while the state is small, and more seldom as it grows.
"""

import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from firesteel.jit import housekeeping, numeric_prelude
from firesteel.jit.blocks import HEAP_LIMIT, NO_LIMIT, Block, Dumped, Lines, cut, new_heap, size_of
from firesteel.jit.compiler import Compiled
from firesteel.jit.programs import Loop, Packed, first_rows
from firesteel.jit.sharing import has_shared_part
from firesteel.jit.sinks import Collect, Sink
from firesteel.jit.steps import define, loop_body

_BATCH_ROWS = 1 << 14
_RANGE_BATCH_ROWS = 1 << 18
_WORK_PER_CHECKPOINT = 8
_BYTES_PER_ROW = 16
_BAILS_BEFORE_GIVING_UP = 3
_LEAST_HEAP = 16 << 20
_NAMES = {**vars(housekeeping), **vars(numeric_prelude), "index": operator.index}


@lru_cache(maxsize=256)
def _loop_source(kinds: tuple[str, ...], sink: type[Sink], count: int, over_range: bool) -> Any:
    rows = "range(rows[0], rows[1], rows[2])" if over_range else "rows"
    body = [*sink.before, f"rows = iter({rows})", "mark = mark_heap()"]
    each = [*sink.tidy, *loop_body(kinds, sink.each)]
    body += ["for row in rows:", *(" " + line for line in each), f"return {sink.after}"]
    names = [f"f{n}" for n in range(len(kinds))] + [f"g{n}" for n in range(count - len(kinds))]
    return define(["rows", "state", *names], body, _NAMES)


class NativeRun:
    """One partition's way through a compiled chain. `functions` are the steps', then the sink's.

    A batch that needs more than `memory` bytes goes to CPython, which takes it row by row.
    """

    def __init__(
        self, kinds: Sequence[str], functions: Sequence[Any], sink: Sink, memory: int
    ) -> None:
        self._kinds = tuple(kinds)
        self._functions = functions
        self._sink = sink
        self._loop: Loop | None = None
        self._over_range = False
        self._work = new_heap(min(max(memory, _LEAST_HEAP), HEAP_LIMIT))
        self._aside = new_heap()
        self._live: Packed | None = None
        """The state in the work heap, if that is open."""
        self._saved: Packed | None = None
        """The state at the last checkpoint, if the sink's own is older."""
        self._since_checkpoint: list[Block] = []
        self._whole_block: Block | None = None
        self._zero = sink.state
        self._has_run_in_cpython = False
        self._checked: Compiled | None = None
        self._state_size = self._successes = self._bails = 0
        self.finished_rows = 0
        self.has_given_up = False
        self.obstacle: str | None = None

    @property
    def held(self) -> int:
        """The bytes on the heaps."""
        return self._work.size + self._aside.size

    def cut(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            is_free = type(block) is range and not isinstance(self._sink, Collect)
            self._whole_block = block if type(block) is list and len(block) > _BATCH_ROWS else None
            yield from cut(block, _RANGE_BATCH_ROWS if is_free else _BATCH_ROWS)

    def feed(self, batch: Block) -> list[Block]:
        """Gives the batches that CPython must run instead, having made the sink ready for that."""
        if self.has_given_up or size_of(batch) is None:
            return self._hand_over([batch])
        over_range = type(batch) is range
        if self._loop is None or over_range != self._over_range:
            self.settle()
            kind: Any = type(self._sink)
            source = _loop_source(self._kinds, kind, len(self._functions), over_range)
            self._loop, self._over_range = Loop(source, self._functions), over_range
        waiting = [batch]
        while waiting:
            if self._attempt(self._loop, waiting[0]):
                self._since_checkpoint.append(waiting.pop(0))
                if self._checkpoint_is_due():
                    self._checkpoint(self._loop)
                continue
            waiting[:0] = self._since_checkpoint
            self._since_checkpoint, self._live = [], None
            if not self._loop.has_learnt:
                self._bails += 1
                self.has_given_up |= self._bails >= max(_BAILS_BEFORE_GIVING_UP, self._successes)
                return self._hand_over(waiting)
        self._successes += 1
        return []

    def settle(self) -> None:
        """Brings the sink's state and the random generators up to date."""
        if self._live is not None:
            self._sink.state = self._work.unpack(self._live)
            self._close()
        elif self._saved is not None:
            self._sink.state = self._aside.unpack(self._saved)
        self._saved = None

    def dump_buckets(self, count: int) -> list[Block | None] | None:
        """Ends the run with the state's items in buckets, if it is still on a heap."""
        heap, table = (self._work, self._live) if self._live else (self._aside, self._saved)
        buckets = None if table is None else heap.dump_buckets(table, count)
        if buckets is None:
            return None
        if self._live is not None:
            self._close()
        return [None if data is None else Dumped(data) for data in buckets]

    def forget_state(self) -> None:
        """Frees the state after `dump_buckets` or `settle`, so that the sink's own is used next."""
        self._saved, self._state_size = None, 0
        self._work.clear()
        self._aside.clear()

    def _unsaved_rows(self) -> int:
        return sum(size_of(batch) or 0 for batch in self._since_checkpoint)

    def _hand_over(self, batches: list[Block]) -> list[Block]:
        self.settle()
        self._has_run_in_cpython = True
        if self._loop is not None:
            self._loop.forget_bindings()
        return batches

    def _close(self) -> None:
        assert self._loop is not None
        self._loop.close(self._work)
        self.finished_rows += self._unsaved_rows()
        self._since_checkpoint, self._live = [], None

    def _checkpoint_is_due(self) -> bool:
        if isinstance(self._sink, Collect):
            return False
        work = self._work.size + _BYTES_PER_ROW * self._unsaved_rows()
        size = self._state_size
        return work >= min(_WORK_PER_CHECKPOINT * size, 3 * size + HEAP_LIMIT // 2)

    def _checkpoint(self, loop: Loop) -> None:
        assert self._live is not None and loop.compiled is not None
        aside = new_heap(NO_LIMIT)
        saved = aside.copy(self._live)
        self._state_size = aside.size
        # A copy parts lists that are one, which matters to code that changes them.
        if saved is None or loop.compiled.changes_loaded:
            self.settle()
        else:
            self._aside, self._saved = aside, saved
            self._close()
        if self._state_size > HEAP_LIMIT // _WORK_PER_CHECKPOINT:
            self._work = new_heap(HEAP_LIMIT + 4 * self._state_size)

    def _attempt(self, loop: Loop, batch: Block) -> bool:
        heap = self._work
        loop.has_learnt = False
        if self._live is None:
            heap.clear()
        rows = self._load(batch)
        if rows is None:
            return False
        if not loop.prepare(lambda: self._examples(batch, rows)):
            self.has_given_up = True
        assert loop.compiled is not None
        self.obstacle = loop.compiled.obstacle
        if not self.has_given_up and self._may_share_total(loop):
            self.has_given_up, self.obstacle = True, "may keep a shared list or dict in its total"
        if self.has_given_up:
            return False
        if loop.compiled.changes_loaded and not self._has_no_shared_parts(batch):
            return False
        state = self._live or self._open(loop)
        if state is None:
            return False
        if loop.compiled.seeds and type(batch) is list and type(batch[0]) in (int, float):
            heap.expect_seeds(rows)
        self._live = loop.run(heap, [rows, state])
        return self._live is not None

    def _may_share_total(self, loop: Loop) -> bool:
        """Whether the program, or CPython before it, can put another's container in the state."""
        if isinstance(self._sink, Collect):
            return False
        if self._has_run_in_cpython or self._checked is not loop.compiled:
            if loop.may_return_captured() or (self._has_run_in_cpython and self._is_state_shared()):
                return True
        self._has_run_in_cpython, self._checked = False, loop.compiled
        return False

    def _is_state_shared(self) -> bool:
        if self._sink.state is self._zero:  # The caller holds that, but does not look at it.
            return has_shared_part(self._zero)
        holder, self._sink.state = [self._sink.state], None
        is_shared = has_shared_part(holder)
        (self._sink.state,) = holder
        return is_shared

    def _load(self, batch: Block) -> Packed | None:
        if isinstance(batch, Lines):
            return self._work.from_column(batch.table, 0)
        if isinstance(batch, Dumped):
            return self._work.load(batch.data)
        if isinstance(batch, range):
            return self._work.pack((batch.start, batch.stop, batch.step))
        return self._work.pack(batch)

    def _examples(self, batch: Block, rows: Packed) -> list[list[Any]]:
        sample = (0, 0, 0) if type(batch) is range else first_rows(self._work, rows)
        return [[sample], self._sink.examples()]

    def _has_no_shared_parts(self, batch: Block) -> bool:
        """Whether changing one row can't change another."""
        if type(batch) is not list:
            return True
        whole, self._whole_block = self._whole_block or batch, None
        self.has_given_up |= new_heap().pack_tree(whole) is None
        return not self.has_given_up

    def _open(self, loop: Loop) -> Packed | None:
        assert loop.compiled is not None
        if not loop.open(self._work):
            self.has_given_up = True
            return None
        if self._saved is not None:
            return self._work.copy(self._saved)
        pack = self._work.pack_tree if loop.compiled.changes_loaded else self._work.pack
        return pack(self._sink.state)
