"""The dataset: batches gathered from a staged table."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.data import IterableDataset, get_worker_info

from firesteel.torch import ranks
from firesteel.torch.epochs import Ledger, Position
from firesteel.torch.order import Permutation, Share
from firesteel.torch.staging import StagedTable

_INTERPRETER = os.urandom(8)


def _process() -> tuple[bytes, int]:
    """Processes on different machines may have the same id."""
    return _INTERPRETER, os.getpid()


class BatchDataset(IterableDataset[Any]):
    """Ready batches, each in memory of its own. Every pass over it is the next epoch.

    Workers take turns at the batches, so the order does not depend on how many there are.
    """

    def __init__(
        self, table: StagedTable, batch_size: int, shuffle: bool, seed: int, distributed: bool
    ) -> None:
        self.batch_size, self.shuffle = batch_size, shuffle
        self._table, self._distributed = table, distributed
        self._start = Position(seed, 0, 0)
        self._placement = ranks.placement() if distributed else None
        self._creator = _process()
        self._passes = 0
        self._arrays: list[Any] | None = None
        self._share()

    def _share(self) -> Share:
        if self._distributed and self._placement is None and (placement := ranks.placement()):
            if self._creator == _process():
                raise RuntimeError(
                    "This dataset was made before init_process_group, so the ranks may disagree "
                    "on its rows. Make it afterwards, or pass distributed=False."
                )
            self._placement = placement
        return Share(self._table.rows, self.batch_size, *(self._placement or (0, 1)))

    def _ledger(self) -> Ledger:
        return Ledger(self._table.folder.path / f"epochs-{self._share().rank}", self._start)

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker is in no process group, so the rank is settled before it is sent.
        self._share()
        return vars(self) | {"_arrays": None}

    def __len__(self) -> int:
        """The number of batches in an epoch, which is the same on every rank."""
        return len(self._share())

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next pass's epoch. Epochs advance without this."""
        if epoch < 0:
            raise ValueError(f"epoch must be at least 0, but is {epoch}.")
        planned = self._ledger().peek()
        if planned.epoch != epoch:
            self._ledger().plan(Position(planned.seed, int(epoch), 0))

    def __iter__(self) -> Iterator[Any]:
        # This is no generator: a worker must join its pass even if no batch is ever asked of it.
        info = get_worker_info()
        if info is None:
            return self._batches(self._ledger().join("alone", 0, 1), 0, 1)
        # The workers of a pass share a base seed. Persistent ones keep it, but count their passes.
        self._passes += 1
        key = f"{info.seed - info.id}-{info.num_workers}-{self._passes}"
        position = self._ledger().join(key, info.id, info.num_workers)
        return self._batches(position, info.id, info.num_workers)

    def _batches(self, position: Position, worker: int, workers: int) -> Iterator[Any]:
        table = self._table
        order = Permutation(table.rows, position.seed, position.epoch) if self.shuffle else None
        if self._arrays is None:
            # Kept between epochs, as a new mapping would fault in every page again.
            self._arrays = table.open(random_access=self.shuffle)
        dtypes = [getattr(torch, tensor.dtype) for tensor in table.tensors]
        sources = list(zip(self._arrays, dtypes, strict=True))
        for rows in self._share().batches(position.batch + worker, workers, order):
            batch = []
            for array, dtype in sources:
                tensor = torch.from_numpy(array.take(rows, axis=0))
                batch.append(tensor if tensor.dtype is dtype else tensor.to(dtype))
            yield batch[0] if len(batch) == 1 else tuple(batch)
