"""Finds the user's own code: what can be imported from `sys.path`, but is not installed."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import itertools
import os
import sys
import sysconfig
from collections.abc import Iterator
from typing import NamedTuple

_CODE = (".py", ".so")
_LARGEST_DATA_FILE = 1 << 20
# A script may lie among much that it never uses, as in a home folder.
_SPARE_FILES = 2000
_SPARE_BYTES = 32 << 20

Listing = dict[str, tuple[int, int]]
"""The size and the time of change of each file."""


class Place(NamedTuple):
    """An entry of `sys.path`: a folder, or the archive `name` in it."""

    root: str
    name: str

    @property
    def copy(self) -> str:
        """The folder that holds it on a node, within the executor's own."""
        digest = hashlib.sha256(os.fsencode(os.path.join(self.root, self.name))).hexdigest()
        return f"code-{digest[:16]}"

    def listing(self) -> Listing:
        """All that the driver has imported from here, and as much else as is cheap to send."""
        if self.name:
            status = os.stat(os.path.join(self.root, self.name))
            return {self.name: (status.st_size, status.st_mtime_ns)}
        listing: Listing = {}
        files, size = _SPARE_FILES, _SPARE_BYTES
        for entry in sorted(_entries(self.root), key=lambda entry: (entry.is_dir(), entry.name)):
            module = entry.name.partition(".")[0]
            if module == "firesteel" or not module.isidentifier():
                continue
            if _was_imported(module, entry):
                listing.update(_files(entry, entry.name))
            elif _is_module(entry):
                found = dict(itertools.islice(_files(entry, entry.name), files + 1))
                weight = sum(length for length, _ in found.values())
                if len(found) <= files and weight <= size:
                    listing.update(found)
                    files, size = files - len(found), size - weight
        return listing


def place_of(entry: str) -> Place:
    return Place(*os.path.split(entry)) if os.path.isfile(entry) else Place(entry, "")


@functools.cache
def is_installed(entry: str) -> bool:
    """Whether an entry of `sys.path` is part of Python's installation, which a node has its own."""
    parts = entry.split(os.sep)
    library = sysconfig.get_path("stdlib")
    return (
        "site-packages" in parts
        or "dist-packages" in parts
        or (entry + os.sep).startswith(library + os.sep)
        or parts[-1] == f"python{sys.version_info.major}{sys.version_info.minor}.zip"
    )


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return [e for e in entries if not e.name.startswith(".") and e.name != "__pycache__"]
    except OSError:
        return []


def _is_module(entry: os.DirEntry[str]) -> bool:
    if entry.is_dir():
        return os.path.isfile(os.path.join(entry.path, "__init__.py"))
    return entry.name.endswith(_CODE)


def _was_imported(name: str, entry: os.DirEntry[str]) -> bool:
    names = getattr(sys.modules.get(name), "__dict__", {})
    places = [names.get("__file__"), *(names.get("__path__") or ())]
    return any(isinstance(place, str) and os.path.abspath(place) == entry.path for place in places)


def _files(entry: os.DirEntry[str], path: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """The code in a module or package, and the small files beside it."""
    with contextlib.suppress(OSError):  # it has just gone, or is a broken link
        if entry.is_file() and os.access(entry.path, os.R_OK):
            status = entry.stat()
            if entry.name.endswith(_CODE) or status.st_size <= _LARGEST_DATA_FILE:
                yield path, (status.st_size, status.st_mtime_ns)
        elif entry.is_dir() and not _leads_back(entry):
            for inner in _entries(entry.path):
                yield from _files(inner, os.path.join(path, inner.name))


def _leads_back(entry: os.DirEntry[str]) -> bool:
    if not entry.is_symlink():
        return False
    parent = os.path.realpath(os.path.dirname(entry.path))
    return (parent + os.sep).startswith(os.path.realpath(entry.path).rstrip(os.sep) + os.sep)
