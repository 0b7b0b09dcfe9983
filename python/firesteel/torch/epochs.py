"""Counts epochs across the processes that read one dataset.

A `DataLoader` gives each worker a copy of the dataset, and tells no copy which epoch it is. So the
count lives in a small locked file. The first worker of a pass takes the next epoch, and leaves a
note from which the other workers of that pass take the same one.
"""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from firesteel._portable import BINARY, locked, write_at

_NOTES_KEPT = 32


class Position(NamedTuple):
    """Where a pass starts."""

    seed: int
    epoch: int
    batch: int


class Ledger:
    """The position at which the next pass will start."""

    def __init__(self, path: Path, start: Position) -> None:
        self._path, self._start = path, start

    @contextlib.contextmanager
    def _state(self) -> Iterator[dict[str, Any]]:
        flags = os.O_RDWR | os.O_CREAT | BINARY
        with locked(f"{self._path}.lock"), open(os.open(self._path, flags, 0o600), "r+b") as file:
            text = file.read()
            state = json.loads(text) if text else {"next": self._start, "notes": []}
            yield state
            # One write that covers the old text, so a killed worker cannot leave half of it.
            write_at(file.fileno(), json.dumps(state).ljust(len(text)).encode(), 0)

    def peek(self) -> Position:
        with self._state() as state:
            return Position(*state["next"])

    def plan(self, position: Position) -> None:
        with self._state() as state:
            state["next"] = position

    def join(self, key: str, worker: int, workers: int) -> Position:
        """The position of the pass that `key` names, which this worker has not joined before."""
        with self._state() as state:
            notes = state["notes"]
            note = next((n for n in notes if n["key"] == key and worker not in n["joined"]), None)
            if note is None:
                seed, epoch, _ = state["next"]
                note = {"key": key, "position": state["next"], "joined": []}
                notes.append(note)
                state["next"] = [seed, epoch + 1, 0]
            note["joined"].append(worker)
            if len(note["joined"]) == workers:
                notes.remove(note)
            del notes[:-_NOTES_KEPT]
            return Position(*note["position"])
