"""Rows that a task has no room for: as they come, or in sorted runs.

They go to files without names, which no other user can open and no crash leaves behind.
"""

from __future__ import annotations

import heapq
import itertools
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from firesteel import _footprint, _node, _pickling
from firesteel._portable import read_at, write_at
from firesteel.errors import SparkException

FAN = 31
"""How many runs are merged at once, and into how many parts keys are split."""

_LARGEST_BATCH = 1 << 20


class Room(NamedTuple):
    """How many bytes one step of a task may hold, and where it puts the rest."""

    size: int
    folder: str

    @property
    def batch_size(self) -> int:
        """Small enough that a batch of each of `FAN` runs fits."""
        return min(self.size // (2 * FAN), _LARGEST_BATCH)

    def weighed(self, rows: Iterable[Any]) -> Iterator[tuple[list[Any], int]]:
        return _footprint.weighed(rows, self.batch_size)

    def batches(self, rows: Iterable[Any]) -> Iterator[list[Any]]:
        return (batch for batch, _ in self.weighed(rows))


class SpillFile:
    """A file of batches. Its space is given back when the last spool in it is dropped."""

    def __init__(self, folder: str) -> None:
        self._folder, self._length = _node.own_path(folder), 0
        try:
            self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)
        except OSError as error:
            raise self._failure(error) from None
        weakref.finalize(self, self._file.close)

    def write(self, batch: list[Any]) -> tuple[int, int]:
        """Appends a batch, and gives its length and offset."""
        start, rest = self._length, memoryview(_pickling.dumps_in_worker(batch))
        try:
            while rest:
                written = write_at(self._file.fileno(), rest, self._length)
                self._length += written
                rest = rest[written:]
        except OSError as error:
            raise self._failure(error) from None
        return self._length - start, start

    def read(self, length: int, start: int) -> list[Any]:
        return pickle.loads(read_at(self._file.fileno(), length, start))

    def _failure(self, error: OSError) -> SparkException:
        return SparkException(
            f"Rows that do not fit in memory can't be written to {self._folder}: {error.strerror}. "
            "Free some space, point spark.local.dir at another disk, or raise the memory budget.",
            errorClass="SPILL_FAILED",
        )


class Spool:
    """A list of rows on disk. It has a length, and can be iterated many times."""

    def __init__(self, file: SpillFile, batches: Iterable[list[Any]] = ()) -> None:
        self._file, self._rows = file, 0
        self._spans: list[tuple[int, int]] = []
        self.extend(batches)

    def extend(self, batches: Iterable[list[Any]]) -> None:
        for batch in filter(None, batches):
            self._spans.append(self._file.write(batch))
            self._rows += len(batch)

    def batches(self) -> Iterator[list[Any]]:
        return itertools.starmap(self._file.read, self._spans)

    @property
    def is_one_batch(self) -> bool:
        return len(self._spans) == 1

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.batches())

    def __len__(self) -> int:
        return self._rows

    def __contains__(self, row: Any) -> bool:
        return any(row in batch for batch in self.batches())

    def __reduce__(self) -> tuple[Any, ...]:
        """The file stays with its process, so the rows travel as a list."""
        return list, (), None, iter(self)


def kept(rows: Iterable[Any], room: Room) -> list[Any] | Spool:
    """The rows, to go through many times: in a list if they fit."""
    held: list[Any] = []
    size, rest = 0, room.weighed(rows)
    for batch, weight in rest:
        held += batch
        size += weight
        if size > room.size:
            spool = Spool(SpillFile(room.folder), room.batches(held))
            held.clear()
            spool.extend(batch for batch, _ in rest)
            return spool
    return held


def sort(
    key: Callable[[Any], Any], reverse: bool, rows: Iterable[Any], room: Room
) -> Iterable[list[Any]]:
    """Batches of what `sorted` would give. Equal rows keep their order on disk too."""
    load: list[Any] = []
    runs: list[Spool] = []
    held, file = 0, None
    for batch, weight in room.weighed(rows):
        load += batch
        held += weight
        if held > room.size:
            load.sort(key=key, reverse=reverse)
            file = file or SpillFile(room.folder)
            runs.append(Spool(file, room.batches(load)))
            load, held = [], 0
    load.sort(key=key, reverse=reverse)
    if file is None:
        return [load]
    runs.append(Spool(file, room.batches(load)))
    del load

    def merged(some: list[Spool]) -> Iterator[list[Any]]:
        return room.batches(heapq.merge(*some, key=key, reverse=reverse))

    while len(runs) > FAN:
        file = SpillFile(room.folder)
        runs = [Spool(file, merged(runs[at : at + FAN])) for at in range(0, len(runs), FAN)]
    return merged(runs)
