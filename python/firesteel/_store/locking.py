"""The writers' lock, which is `flock` on a table's folder. Readers take none.

The system lets go of it however its holder ends. A folder without a manifest holds no table, so
whoever has its lock may delete it; a waiter then finds that its folder has gone, and starts again.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator

_MANIFEST = "manifest.json"

# A lock belongs to the open folder, so a forked child's copy would keep it past its parent's death.
_open_folders: set[int] = set()
_no_fork = threading.RLock()
_held: set[tuple[int, str]] = set()


def _forget_in_child() -> None:
    for descriptor in _open_folders:
        os.close(descriptor)
    _open_folders.clear()
    _held.clear()
    _no_fork.release()


if sys.platform != "win32":
    import fcntl

    os.register_at_fork(
        before=_no_fork.acquire, after_in_parent=_no_fork.release, after_in_child=_forget_in_child
    )


def holds_table(folder: str) -> bool:
    try:
        os.stat(os.path.join(folder, _MANIFEST))
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def empty(folder: str) -> None:
    """Deletes the files of a locked folder. The manifest goes first, and the table with it."""
    with contextlib.suppress(FileNotFoundError):
        os.remove(os.path.join(folder, _MANIFEST))
    for name in os.listdir(folder):
        os.remove(os.path.join(folder, name))


@contextlib.contextmanager
def locked(folder: str) -> Iterator[None]:
    """Makes the folder and waits for its lock. A thread that has the lock may take it again."""
    holder, process = (threading.get_ident(), os.path.realpath(folder)), os.getpid()
    if holder in _held:
        yield
        return
    while True:
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder)
        with _attempt(folder, fcntl.LOCK_EX) as is_mine:
            if not is_mine:
                continue
            try:
                _held.add(holder)
                if not holds_table(folder):
                    empty(folder)
                yield
            finally:
                _held.discard(holder)
                if os.getpid() == process:
                    _remove_if_unused(folder)
            return


def clear_if_abandoned(folder: str) -> None:
    """Deletes a folder that has neither a table nor a writer."""
    with contextlib.suppress(OSError), _attempt(folder, fcntl.LOCK_EX | fcntl.LOCK_NB) as is_mine:
        if is_mine:
            _remove_if_unused(folder)


def _remove_if_unused(folder: str) -> None:
    with contextlib.suppress(OSError):  # the next writer will try again
        if not holds_table(folder):
            empty(folder)
            os.rmdir(folder)


@contextlib.contextmanager
def _attempt(folder: str, how: int) -> Iterator[bool]:
    """Locks the folder, and says whether it is still the one of that name."""
    descriptor, process = None, os.getpid()
    try:
        try:
            with _no_fork:
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                _open_folders.add(descriptor)
            fcntl.flock(descriptor, how)
            is_same = os.path.samestat(os.fstat(descriptor), os.lstat(folder))
        except FileNotFoundError:
            is_same = False
        yield is_same
    finally:
        if descriptor is not None and os.getpid() == process:
            with _no_fork:
                _open_folders.discard(descriptor)
                # Closing would not do while a child that native code forked has its copy.
                with contextlib.suppress(OSError):
                    fcntl.flock(descriptor, fcntl.LOCK_UN)
                os.close(descriptor)
