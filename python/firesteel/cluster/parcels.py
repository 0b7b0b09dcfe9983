"""Files that travel through Ray's object store, so that nodes can pass them on to each other."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import ray

_CHUNK_BYTES = 16 << 20


class Entry(NamedTuple):
    """A file, a folder or a link, by its path below the parcel's root."""

    path: str
    mode: int
    size: int
    modified: int
    link: str = ""


class Parcel(NamedTuple):
    """The files' bytes lie end to end in `chunks`."""

    root: str
    entries: list[Entry]
    chunks: list[Any]

    @classmethod
    def pack(cls, root: str, paths: Iterable[str], keep_links: bool = False) -> Parcel:
        """Takes those of `paths` that exist."""
        parcel, held = cls(root, [], []), bytearray()
        for path in paths:
            source = os.path.join(root, path)
            try:
                status = os.stat(source, follow_symlinks=not keep_links)
            except FileNotFoundError:
                continue
            size, link = 0, os.readlink(source) if stat.S_ISLNK(status.st_mode) else ""
            if stat.S_ISREG(status.st_mode):
                with open(source, "rb") as file:
                    while content := file.read(_CHUNK_BYTES - len(held)):
                        size += len(content)
                        held += content
                        if len(held) == _CHUNK_BYTES:
                            parcel.chunks.append(ray.put(np.frombuffer(held, np.uint8)))
                            held = bytearray()
            parcel.entries.append(Entry(path, status.st_mode, size, status.st_mtime_ns, link))
        if held:
            parcel.chunks.append(ray.put(np.frombuffer(held, np.uint8)))
        return parcel

    def is_in_place(self) -> bool:
        """Whether this machine sees the very files that were packed."""
        try:
            found = (os.stat(os.path.join(self.root, entry.path)) for entry in self.entries)
            return all(
                (status.st_size, status.st_mtime_ns) == (entry.size, entry.modified)
                for status, entry in zip(found, self.entries, strict=True)
            )
        except OSError:
            return False

    def unpack(self, root: str) -> None:
        """Each file appears whole, since a worker may be reading an earlier version."""
        chunks, rest = iter(self.chunks), memoryview(b"")
        for entry in self.entries:
            target = os.path.join(root, entry.path)
            if stat.S_ISDIR(entry.mode):
                os.makedirs(target, exist_ok=True)
                continue
            os.makedirs(os.path.dirname(target), exist_ok=True)
            draft = os.path.join(os.path.dirname(target), f".{os.urandom(8).hex()}")
            if entry.link:
                os.symlink(entry.link, draft)
            else:
                with open(draft, "wb") as file:
                    while missing := entry.size - file.tell():
                        rest = rest or memoryview(ray.get(next(chunks)))
                        rest = rest[file.write(rest[:missing]) :]
                os.chmod(draft, stat.S_IMODE(entry.mode))
                os.utime(draft, ns=(entry.modified, entry.modified))
            os.replace(draft, target)


def remove(root: str, paths: Iterable[str]) -> None:
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            os.remove(os.path.join(root, path))


def paths_below(root: str, name: str) -> Iterator[str]:
    """`name` and all that is in it, relative to `root`."""
    yield name
    for folder, folders, files in os.walk(os.path.join(root, name)):
        for entry in folders + files:
            yield os.path.relpath(os.path.join(folder, entry), root)
