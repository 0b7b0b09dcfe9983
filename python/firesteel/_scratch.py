"""Private temporary folders, which the next start clears if their process has crashed.

A folder's owner holds a lock on it, and the system lets go of that however the process ends.
"""

import contextlib
import fcntl
import os
import re
import shutil
import tempfile

_NAME = re.compile(r"firesteel-[a-z]+-[0-9a-f]{32}")


class ScratchFolder:
    """A new folder in the first of `parents`, which is the setting `spark.local.dir`."""

    def __init__(self, purpose: str, parents: str | None) -> None:
        parent = os.path.abspath(parents.split(",")[0] if parents else tempfile.gettempdir())
        os.makedirs(parent, exist_ok=True)
        _clear_abandoned(parent)
        self.path = os.path.join(parent, f"firesteel-{purpose}-{os.urandom(16).hex()}")
        self._owner = os.getpid()
        # It takes its name only once locked, so that no other process can find it abandoned.
        draft = f"{self.path}.new"
        os.mkdir(draft, 0o700)
        self._lock = os.open(draft, os.O_RDONLY)
        with contextlib.suppress(OSError):  # where there are no locks, nothing is cleared either
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        os.rename(draft, self.path)

    def remove(self) -> None:
        """Deletes the folder, unless this is a forked child of its owner."""
        if os.getpid() == self._owner:
            shutil.rmtree(self.path, ignore_errors=True)
            os.close(self._lock)


def _clear_abandoned(parent: str) -> None:
    with contextlib.suppress(OSError):
        for name in filter(_NAME.fullmatch, os.listdir(parent)):
            with contextlib.suppress(OSError):  # it is in use, or another user's
                _clear_if_unlocked(os.path.join(parent, name))


def _clear_if_unlocked(path: str) -> None:
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        if os.fstat(folder).st_uid == os.getuid():
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(path, ignore_errors=True)
    finally:
        os.close(folder)
