"""What Unix and Windows do differently with files."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator

from firesteel import _core

BINARY = getattr(os, "O_BINARY", 0)
"""A flag for `os.open`, without which Windows translates line ends."""

_POLL_SECONDS = 0.001
_seeking = threading.Lock()


def _seek_and_read(descriptor: int, length: int, offset: int, /) -> bytes:
    with _seeking:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, length)


def _seek_and_write(descriptor: int, content: bytes | memoryview, offset: int, /) -> int:
    with _seeking:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.write(descriptor, content)


# Windows has no fork, so only threads can share a file's position there.
if sys.platform == "win32":
    read_at, write_at = _seek_and_read, _seek_and_write
else:
    read_at, write_at = os.pread, os.pwrite


@contextlib.contextmanager
def locked(path: str) -> Iterator[None]:
    """Waits for the lock on a file, which must hold no data: on Windows a lock bars reading."""
    with contextlib.closing(_core.FileLock(path)) as lock:
        while not lock.try_lock():
            time.sleep(_POLL_SECONDS)
        yield
