"""Gathers the values of each key, for `groupByKey`, `cogroup` and the joins.

Before the shuffle, a task groups as many pairs as it has room for and hands them on as *pieces*:
`(key, (side, values))`, where `side` numbers the RDD. After it, the pieces of each key are joined.
If they don't fit they are split by hash on disk, and each part is joined alone. A key that has a
large share of the values goes to a spool of its own, from which it is read as it is iterated.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from firesteel import _footprint
from firesteel.rdd.partitioning import portable_hash
from firesteel.rdd.spill import FAN, Room, SpillFile, Spool

Piece = tuple[Any, tuple[int, list[Any]]]
Groups = dict[Any, list[list[Any]]]

_LIST_BYTES = 100
_ENTRY_BYTES = 50
_PIECE_BYTES = 200
_DEEPEST_SPLIT = 6  # keys that are still together then have equal hashes, and stay in memory
_LARGE_SHARE = 1 / 8


def into_pieces(side: int, pairs: Iterable[Any], room: Room) -> Iterator[list[Piece]]:
    """Groups pairs for the shuffle. A key may come out several times."""
    groups: dict[Any, list[Any]] = {}
    held = rows = 0
    for batch, weight in room.weighed(pairs):
        for key, value in batch:
            if key in groups:
                groups[key].append(value)
            else:
                groups[key] = [value]
        held += weight
        rows += len(batch)
        if held + len(groups) * (_LIST_BYTES + _ENTRY_BYTES) > room.size:
            yield from _batched(side, groups, rows * room.batch_size // held + 1)
            groups, held, rows = {}, 0, 0
    if groups:
        yield from _batched(side, groups, rows * room.batch_size // held + 1)


def _batched(side: int, groups: dict[Any, list[Any]], most: int) -> Iterator[list[Piece]]:
    """Batches of about `most` values. A longer group is cut."""
    batch: list[Piece] = []
    count = 0
    for key, values in groups.items():
        if len(values) > most:
            if batch:
                yield batch
                batch, count = [], 0
            for start in range(0, len(values), most):
                yield [(key, (side, values[start : start + most]))]
            continue
        batch.append((key, (side, values)))
        count += len(values)
        if count >= most:
            yield batch
            batch, count = [], 0
    if batch:
        yield batch


def from_pieces(
    sides: int, pieces: Iterable[Piece], room: Room, depth: int = 0
) -> Iterable[list[tuple[Any, list[Any]]]]:
    """Batches of keys, each with a list or a spool of values for each side."""
    groups: Groups = {}
    held, batches = 0, _weighed(pieces, room)
    for batch, weight in batches:
        for key, (side, values) in batch:
            if key in groups:
                groups[key][side] += values
            else:
                lists = groups[key] = [values] if sides == 1 else [[] for _ in range(sides)]
                lists[side] = values
        held += weight
        if held + len(groups) * sides * _LIST_BYTES > room.size and depth < _DEEPEST_SPLIT:
            return _through_disk(sides, groups, batches, room, depth)
    return [list(groups.items())]


def _through_disk(
    sides: int, groups: Groups, rest: Iterable[tuple[list[Piece], int]], room: Room, depth: int
) -> Iterator[list[tuple[Any, list[Any]]]]:
    parts = _Parts(room, depth)
    counts = [sum(map(len, lists)) for lists in groups.values()]
    least = sum(counts) * _LARGE_SHARE
    large = {
        key: [Spool(parts.file) for _ in range(sides)]
        for key, count in zip(groups, counts, strict=True)
        if count >= least
    }
    for batch, weight in itertools.chain(_weighed(_drained(groups), room), rest):
        if large:
            batch = _without_large(batch, large, room)
        parts.add(batch, weight)
    parts.flush()
    others = (from_pieces(sides, spool, room, depth + 1) for spool in parts.spools if spool)
    return itertools.chain([list(large.items())], itertools.chain.from_iterable(others))


class _Parts:
    """Pieces on disk, split by the hashes of their keys. Each `depth` splits another way."""

    def __init__(self, room: Room, depth: int) -> None:
        self.file = SpillFile(room.folder)
        self.spools = [Spool(self.file) for _ in range(FAN)]
        self._room, self._depth, self._held = room, depth, 0
        self._waiting: list[list[Any]] = [[] for _ in range(FAN)]

    def add(self, pairs: Iterable[Any], weight: int) -> None:
        waiting, depth = self._waiting, self._depth
        for pair in pairs:
            waiting[hash((depth, portable_hash(pair[0]))) % FAN].append(pair)
        self._held += weight
        if self._held > self._room.size // 4:
            self.flush()

    def flush(self) -> None:
        for spool, pairs in zip(self.spools, self._waiting, strict=True):
            spool.extend([pairs])
            pairs.clear()
        self._held = 0


def _drained(groups: Groups) -> Iterator[Piece]:
    """Frees each group once it has been handed on."""
    for key in list(groups):
        for side, values in enumerate(groups.pop(key)):
            if values:
                yield key, (side, values)


def _without_large(batch: list[Piece], large: dict[Any, list[Spool]], room: Room) -> list[Piece]:
    others = []
    for piece in batch:
        if piece[0] in large:
            key, (side, values) = piece
            large[key][side].extend(room.batches(values))
        else:
            others.append(piece)
    return others


def _weighed(pieces: Iterable[Piece], room: Room) -> Iterator[tuple[list[Piece], int]]:
    """As `Room.weighed`, but it counts the values: a sample of pieces would miss the long ones."""
    batch: list[Piece] = []
    count, most = 0, 1
    for piece in pieces:
        batch.append(piece)
        count += len(piece[1][1])
        if count >= most:
            weight = _weight(batch, count)
            yield batch, weight
            batch, count, most = [], 0, min(8 * count, count * room.batch_size // weight)
    if batch:
        yield batch, _weight(batch, count)


def _weight(batch: list[Piece], count: int) -> int:
    sample = [batch[at] for at in _footprint.positions(len(batch), _footprint.SAMPLES)]
    keys = _footprint.of_rows([key for key, _ in sample]) * len(batch) // len(sample)
    lists = [values for _, (_, values) in sample]
    values = sum(map(_footprint.of_rows, lists)) * count // sum(map(len, lists))
    return keys + values + len(batch) * _PIECE_BYTES


def product(left: Any, right: Any) -> Iterator[tuple[Any, Any]]:
    """As `itertools.product`, which would load a spool whole."""
    if type(left) is list and type(right) is list:
        return itertools.product(left, right)
    return _nested(left, right)


def _nested(left: Any, right: Any) -> Iterator[tuple[Any, Any]]:
    if type(right) is Spool and right.is_one_batch:
        right = list(right)
    return ((mine, theirs) for mine in left for theirs in right)
