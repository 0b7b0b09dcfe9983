"""Which rows form which batch. It is all arithmetic, so processes agree without talking."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_ROUNDS = 6
_LEAST_BITS = 8
_ROWS_AT_ONCE = 1 << 15


class Permutation:
    """A random order of `range(size)` that is computed piece by piece and never held whole.

    It is a Feistel network (Luby and Rackoff) whose round functions are tables of random numbers,
    each about the square root of `size` long. A result past the end is fed through again, which
    keeps it one-to-one (the cycle walking of Black and Rogaway).
    """

    def __init__(self, size: int, seed: int, epoch: int) -> None:
        bits = max((size - 1).bit_length(), _LEAST_BITS)
        self._size, self._low_bits = size, bits // 2
        lows, highs = 1 << self._low_bits, 1 << (bits - self._low_bits)
        # NumPy keeps a bit generator's raw stream the same from one version to the next.
        source = np.random.PCG64([seed, epoch])

        def table(length: int, bound: int) -> np.ndarray:
            return source.random_raw(length).astype(np.int64) & (bound - 1)

        self._tables = [(table(lows, highs), table(highs, lows)) for _ in range(_ROUNDS // 2)]

    def _mix(self, values: np.ndarray) -> np.ndarray:
        high, low = values >> self._low_bits, values & ((1 << self._low_bits) - 1)
        for from_low, from_high in self._tables:
            high ^= from_low[low]
            low ^= from_high[high]
        return (high << self._low_bits) | low

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        rows = self._mix(positions)
        outside = np.flatnonzero(rows >= self._size)
        while len(outside):
            rows[outside] = again = self._mix(rows[outside])
            outside = outside[again >= self._size]
        return rows


@dataclass(frozen=True)
class Share:
    """One rank's part of an epoch: every `ranks`-th position, cut into batches.

    All ranks have as many batches, and none is empty: a rank that would run out early takes a row
    from its last full batch to make one more.
    """

    rows: int
    batch_size: int
    rank: int
    ranks: int

    def __post_init__(self) -> None:
        if self.rows // self.ranks < len(self):
            raise ValueError(
                f"{self.rows} rows in batches of {self.batch_size} cannot give {self.ranks} ranks "
                "the same number of batches. Use more rows or larger batches."
            )

    def __len__(self) -> int:
        return -(-self.rows // (self.batch_size * self.ranks))

    def batches(self, first: int, step: int, order: Permutation | None) -> Iterator[np.ndarray]:
        """The row numbers of the batches `first`, `first + step`, and so on."""
        own_rows = len(range(self.rank, self.rows, self.ranks))
        count, size = len(self), self.batch_size

        def start(batch: int) -> int:
            return min(batch * size, own_rows - (count - batch))

        wanted = range(first, count, step)
        at_once = max(_ROWS_AT_ONCE // size, 1)
        for offset in range(0, len(wanted), at_once):
            bounds = [(start(b), start(b + 1)) for b in wanted[offset : offset + at_once]]
            rows = np.concatenate([np.arange(*pair) for pair in bounds]) * self.ranks + self.rank
            rows = rows if order is None else order(rows)
            taken = 0
            for low, high in bounds:
                yield rows[taken : taken + high - low]
                taken += high - low
