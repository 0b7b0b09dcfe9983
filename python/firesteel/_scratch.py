"""Private temporary folders, which the next start clears if their process has crashed.

A folder's owner holds the lock on a file in it, and the system lets go of that however the process
ends. A second file says that the lock was taken, so that a folder still being made is left alone.
"""

import contextlib
import os
import re
import shutil
import stat
import sys
import tempfile

from firesteel import _core

_NAME = re.compile(r"firesteel-[a-z]+-[0-9a-f]{32}")
_LOCK = ".lock"
_WAS_LOCKED = ".was-locked"


class ScratchFolder:
    """A new folder in the first of `parents`, which is the setting `spark.local.dir`."""

    def __init__(self, purpose: str, parents: str | None) -> None:
        parent = os.path.abspath(parents.split(",")[0] if parents else tempfile.gettempdir())
        os.makedirs(parent, exist_ok=True)
        _clear_abandoned(parent)
        self.path = os.path.join(parent, f"firesteel-{purpose}-{os.urandom(16).hex()}")
        self._owner = os.getpid()
        os.mkdir(self.path, 0o700)
        self._lock = _core.FileLock(os.path.join(self.path, _LOCK))
        with contextlib.suppress(OSError):  # where there are no locks, nothing is cleared either
            if self._lock.try_lock():
                open(os.path.join(self.path, _WAS_LOCKED), "xb").close()

    def remove(self) -> None:
        """Deletes the folder, unless this is a forked child of its owner."""
        if os.getpid() == self._owner:
            self._lock.close()  # Windows deletes no open file
            shutil.rmtree(self.path, ignore_errors=True)


def _clear_abandoned(parent: str) -> None:
    with contextlib.suppress(OSError):
        for name in filter(_NAME.fullmatch, os.listdir(parent)):
            with contextlib.suppress(OSError):  # it has just gone, or is another user's
                if _is_abandoned(path := os.path.join(parent, name)):
                    shutil.rmtree(path, ignore_errors=True)


def _is_abandoned(path: str) -> bool:
    status = os.lstat(path)
    is_ours = sys.platform == "win32" or status.st_uid == os.getuid()
    if not (is_ours and stat.S_ISDIR(status.st_mode) and _WAS_LOCKED in os.listdir(path)):
        return False
    with contextlib.closing(_core.FileLock(os.path.join(path, _LOCK))) as lock:
        return lock.try_lock()
