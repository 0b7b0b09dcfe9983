"""What tasks need of the driver's disk: broadcasts, added files and the user's modules.

Each is packed once, and copied into an executor's folder before the first task there that needs it.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from firesteel import broadcast
from firesteel.cluster import modules
from firesteel.cluster.parcels import Parcel, paths_below
from firesteel.files import _AddedFiles

_ALWAYS_SCANNED_FILES = 500
_REST_AFTER_SLOW_SCAN = 20


class Supply(NamedTuple):
    """A parcel, for a `folder` within the executor's. A later `version` replaces it."""

    name: str
    version: int
    folder: str
    parcel: Parcel
    only_if_unseen: bool = False


class Imports(NamedTuple):
    """Among a function's owners, the places from which it may import."""

    places: tuple[modules.Place, ...]


class _Scan(NamedTuple):
    listing: modules.Listing
    supply: Supply
    modules_loaded: int
    good_until: float


class Supplies:
    """Packs each supply when a stage first needs it."""

    def __init__(self, folder: str, added: _AddedFiles) -> None:
        self._folder, self._added = folder, added
        self._lock = threading.Lock()
        self._broadcasts: dict[str, Supply] = {}
        self._files: dict[str, Supply] = {}
        self._scans: dict[modules.Place, _Scan] = {}

    def import_path(self, entries: Iterable[str]) -> tuple[list[str], Imports]:
        """The workers' form of the driver's `sys.path`, and the owner that has it supplied."""
        path, places = [], []
        for entry in dict.fromkeys(entries):
            if entry.startswith(self._folder + os.sep):
                path.append(entry)
            elif not modules.is_installed(entry):
                places.append(place := modules.place_of(entry))
                copy = os.path.normpath(os.path.join(self._folder, place.copy, place.name))
                path += [copy, entry]
        return path, Imports(tuple(places))

    def needed_by(self, owners: list[Any]) -> list[Supply]:
        """All that a stage's Python functions may open."""
        if not owners:
            return []
        places = {p for owner in owners if isinstance(owner, Imports) for p in owner.places}
        paths = {owner._path for owner in owners if isinstance(owner, broadcast.Broadcast)}
        paths.update(p for p in list(broadcast._untracked) if os.path.dirname(p) == self._folder)
        with self._lock:
            return [
                *(self._broadcast(path) for path in paths if os.path.exists(path)),
                *map(self._file, [*self._added.files, *self._added.archives]),
                *filter(None, map(self._code, places)),
            ]

    def take_removed(self) -> list[str]:
        """Frees the broadcasts that the driver has removed, and gives their supplies' names."""
        with self._lock:
            gone = [path for path in self._broadcasts if not os.path.exists(path)]
            return [self._broadcasts.pop(path).name for path in gone]

    def clear(self) -> None:
        with self._lock:
            self._broadcasts, self._files, self._scans = {}, {}, {}

    def _broadcast(self, path: str) -> Supply:
        if path not in self._broadcasts:
            name = os.path.basename(path)
            parcel = Parcel.pack(self._folder, [f"{name}.buffers", name])
            self._broadcasts[path] = Supply(name, 0, "", parcel)
        return self._broadcasts[path]

    def _file(self, name: str) -> Supply:
        if name not in self._files:
            root = self._added.root
            parcel = Parcel.pack(root, paths_below(root, name), keep_links=True)
            self._files[name] = Supply(f"files/{name}", 0, "files", parcel)
        return self._files[name]

    def _code(self, place: modules.Place) -> Supply | None:
        """Looks for changes before each stage, or less often where looking takes long."""
        last, began = self._scans.get(place), time.monotonic()
        if last and began < last.good_until and last.modules_loaded == len(sys.modules):
            return last.supply
        if not os.path.exists(os.path.join(place.root, place.name)):
            return last.supply if last else None
        listing = place.listing()
        took = time.monotonic() - began
        if last and listing == last.listing:
            supply = last.supply
        else:
            version = last.supply.version + 1 if last else 0
            supply = Supply(place.copy, version, place.copy, Parcel.pack(place.root, listing), True)
        rest = took * _REST_AFTER_SLOW_SCAN if len(listing) > _ALWAYS_SCANNED_FILES else 0
        self._scans[place] = _Scan(listing, supply, len(sys.modules), began + rest)
        return supply
