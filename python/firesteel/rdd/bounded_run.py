"""A compiled run whose memory can be limited, measured and given back. It loads the compiler."""

from collections.abc import Sequence

from firesteel import jit
from firesteel.jit.blocks import HEAP_LIMIT, new_heap
from firesteel.jit.native import NativeRun
from firesteel.jit.sinks import Sink

_LEAST_HEAP = 16 << 20


class BoundedRun(NativeRun):
    """A batch that needs more than `memory` bytes goes to CPython, which takes it row by row."""

    def __init__(self, steps: Sequence[jit.Step], sink: Sink, memory: int) -> None:
        functions = [*(step.function for step in steps), *sink.functions]
        super().__init__([step.kind for step in steps], functions, sink)
        self._work = new_heap(min(max(memory, _LEAST_HEAP), HEAP_LIMIT))

    @property
    def held(self) -> int:
        """The bytes on the heaps."""
        return self._work.size + self._aside.size

    def forget_state(self) -> None:
        """Frees the state after `dump_buckets` or `settle`, so that the sink's own is used next."""
        self._saved, self._state_size = None, 0
        self._work.clear()
        self._aside.clear()
