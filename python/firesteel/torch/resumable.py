"""A `DataLoader` that can stop in the middle of an epoch, and go on from there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from torch.utils.data import DataLoader

from firesteel.torch.batches import BatchDataset
from firesteel.torch.epochs import Position

_STATE_VERSION = 1


def _unchanged(batch: Any) -> Any:
    return batch


class ResumableLoader(DataLoader[Any]):
    """Counts the batches that it hands out, since its workers run ahead of them."""

    dataset: BatchDataset

    def __init__(self, dataset: BatchDataset, **options: Any) -> None:
        if not options.get("in_order", True):
            raise ValueError("With in_order=False the loader could not tell where to resume.")
        options.setdefault("collate_fn", _unchanged)
        super().__init__(dataset, batch_size=None, **options)
        self._position: Position | None = None

    def __iter__(self) -> Any:
        return self._counted()

    def _counted(self) -> Iterator[Any]:
        seed, epoch, done = self._position = self.dataset._ledger().peek()
        for batch in super().__iter__():
            done += 1
            self._position = Position(seed, epoch, done)
            yield batch
        self._position = None

    def _layout(self) -> dict[str, Any]:
        """All that must be the same for a position to mean the same batches."""
        dataset = self.dataset
        return {
            "version": _STATE_VERSION,
            "rows": dataset._table.rows,
            "batch_size": dataset.batch_size,
            "shuffle": dataset.shuffle,
            "ranks": dataset._share().ranks,
            "checksum": dataset._table.checksum,
        }

    def state_dict(self) -> dict[str, Any]:
        """The position after the last batch handed out. Ranks in step have the same state."""
        position = self._position or self.dataset._ledger().peek()
        if 0 < position.batch == len(self.dataset):
            position = Position(position.seed, position.epoch + 1, 0)
        return position._asdict() | self._layout()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Makes the next pass start at a saved position, with the saved seed."""
        if state.get("version") != _STATE_VERSION:
            raise ValueError("This is not a state that this version of firesteel's loader saved.")
        position = Position(state["seed"], state["epoch"], state["batch"])
        changed = [name for name, value in self._layout().items() if state[name] != value]
        if position.batch and changed == ["checksum"]:
            raise ValueError(
                "Cannot resume within the epoch: the table's rows, or their order, have changed. "
                "Sort the query by a unique key so that its order repeats."
            )
        if position.batch and changed:
            name = changed[0]
            raise ValueError(
                f"Cannot resume within the epoch: {name} was {state[name]}, "
                f"but is now {self._layout()[name]}."
            )
        self.dataset._ledger().plan(position)
        self._position = None
