"""Keeps the tables that `get` has used mapped, since opening one costs more than a look-up.

A mapping holds on to the memory of a version that was replaced or dropped. So a thread, which lives
only while something is kept, lets go of those within a second.
"""

import os
import sys
import threading
import time

from firesteel._store import Store
from firesteel.errors import PySparkException
from firesteel.tables.reading import SharedTable

_SECONDS_BETWEEN_SWEEPS = 1.0
_IDLE_SECONDS = 30.0


class _Recent:
    def __init__(self) -> None:
        self._reset()
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._tables: dict[tuple[str, str], tuple[SharedTable, float]] = {}
        self._is_sweeping = False

    def newest(self, store: Store, name: str) -> SharedTable:
        """The table as it is now."""
        key = store.path, name
        kept = self._tables.get(key) if isinstance(name, str) else None
        table = kept[0] if kept and kept[0].is_current else SharedTable(store.place(name))
        with self._lock:
            self._tables[key] = table, time.monotonic()
            if not self._is_sweeping:
                threading.Thread(target=self._sweep, name="firesteel-tables", daemon=True).start()
                self._is_sweeping = True
        return table

    def release_unused(self) -> None:
        with self._lock:
            self._tables = {key: kept for key, kept in self._tables.items() if _is_wanted(*kept)}

    def _sweep(self) -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_SWEEPS)
            self.release_unused()
            with self._lock:
                if not self._tables:
                    self._is_sweeping = False
                    return


def _is_wanted(table: SharedTable, last_used: float) -> bool:
    try:
        return time.monotonic() - last_used < _IDLE_SECONDS and table.is_current
    except (OSError, PySparkException):  # the next `get` will report it
        return False


recent = _Recent()
