"""On a node, gets the blocks that a stage's tasks read from Ray's object store."""

from __future__ import annotations

import bisect
import concurrent.futures
import threading
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any, NamedTuple

import ray

_KEPT_BYTES_A_CORE = 16 << 20
_AHEAD_BYTES = 8 << 20
_AHEAD_BLOCKS = 256
_PATIENCE_SECONDS = 0.05


class Blocks(NamedTuple):
    """One task's output. Block `n` starts at the row `starts[n]`."""

    starts: list[int]
    sizes: list[int]
    references: list[Any]
    rows: int = 0

    def holding(self, row: int) -> int:
        return bisect.bisect_right(self.starts, row) - 1


class Unreachable(Exception):
    """The blocks of the output in `args[0]` are lost, or are no longer wanted."""


class Inputs:
    """The earlier outputs that a stage reads. Its tasks share the blocks that were last fetched."""

    def __init__(self, cores: int, pool: concurrent.futures.Executor) -> None:
        self.outputs: dict[int, Blocks] = {}
        self.is_cancelled = False
        self._pool, self._room = pool, _KEPT_BYTES_A_CORE * (cores + 1)
        self._lock = threading.Lock()
        self._kept: OrderedDict[tuple[int, int], Any] = OrderedDict()

    def kept(self, output: int, start: int) -> Any:
        return self._kept.get((output, start))

    def get(self, wanted: list[tuple[int, Blocks, int]]) -> Any:
        """Fetches (output, blocks, number) together, and gives the first."""
        try:
            arrays = self._wait([blocks.references[number] for _, blocks, number in wanted])
        except (ray.exceptions.ObjectLostError, ray.exceptions.RayActorError):
            if len(wanted) > 1:
                return self.get(wanted[:1])
            raise Unreachable(wanted[0][0]) from None
        with self._lock:
            for (output, blocks, number), array in zip(wanted, arrays, strict=True):
                if (key := (output, blocks.starts[number])) not in self._kept:
                    self._kept[key] = array
                    self._room -= array.nbytes
            while self._room < 0:
                self._room += self._kept.popitem(last=False)[1].nbytes
        return arrays[0]

    def _wait(self, references: list[Any]) -> list[Any]:
        """On another thread, as a `ray.get` with a time limit would restart a slow transfer."""
        transfer = self._pool.submit(ray.get, references)
        while not concurrent.futures.wait([transfer], _PATIENCE_SECONDS).done:
            if self.is_cancelled:
                raise Unreachable(None)
        return transfer.result()


class Reader:
    """Fetches for one task. Small blocks come many at a time, which saves their round trips."""

    def __init__(self, inputs: Inputs, plan: list[tuple[int, int, int]]) -> None:
        """`plan` has the (output, first row, end row) that the task is likely to read."""
        self._inputs, self._plan = inputs, plan
        self._positions = {output: at for at, (output, _, _) in enumerate(plan)}

    def fetch(self, output: int, row: int) -> tuple[int, Any]:
        blocks = self._inputs.outputs[output]
        number = blocks.holding(row)
        array = self._inputs.kept(output, blocks.starts[number])
        if array is None:
            array = self._inputs.get([(output, blocks, number), *self._after(output)])
        return blocks.starts[number], array

    def _after(self, output: int) -> Iterator[tuple[int, Blocks, int]]:
        start, room = self._positions.get(output, len(self._plan)) + 1, _AHEAD_BYTES
        for later, first, end in self._plan[start : start + _AHEAD_BLOCKS]:
            blocks = self._inputs.outputs[later]
            if first < end and blocks.starts:
                number = blocks.holding(first)
                if (room := room - blocks.sizes[number]) < 0:
                    return
                if self._inputs.kept(later, blocks.starts[number]) is None:
                    yield later, blocks, number
