"""Values that every task reads, and each worker loads once.

A broadcast is a pickle in the context's private folder. Large buffers, such as those of NumPy
arrays, lie in a second file that workers map, so that all of them share one copy in memory.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import pickle
import weakref
from collections.abc import Iterator
from contextvars import ContextVar
from typing import IO, Any, Generic, TypeVar

from firesteel import _node, _pickling
from firesteel.errors import PySparkRuntimeError

__all__ = ["Broadcast"]

T = TypeVar("T")

_MAPPED_FROM_BYTES = 1 << 16
_ALIGNMENT = 64
_KEPT_UNUSED = 8

_known: weakref.WeakValueDictionary[str, Broadcast[Any]] = weakref.WeakValueDictionary()
_recent: dict[str, Broadcast[Any]] = {}  # keeps values loaded between a worker's tasks
_kept = _KEPT_UNUSED
_untracked: set[str] = set()  # any task may come upon these, so every node of a cluster gets them
_pickled: ContextVar[list[Any] | None] = ContextVar("pickled", default=None)


class Broadcast(Generic[T]):
    """A read-only value for tasks, made by `sc.broadcast`."""

    _jit_constant_attributes = ("value",)

    def __init__(self, path: str, spans: list[tuple[int, int]], on_driver: bool) -> None:
        self._path, self._spans, self._on_driver = path, spans, on_driver
        self._destroyed = False
        _known[path] = self
        if on_driver:
            self._removal = weakref.finalize(self, _remove_if_own, path, os.getpid())
            self._removal.atexit = False  # the context removes its whole folder

    @classmethod
    def _create(cls, value: T, path: str) -> Broadcast[T]:
        spans: list[tuple[int, int]] = []
        broadcast = cls(path, spans, on_driver=True)

        def stays_inline(buffer: pickle.PickleBuffer) -> bool:
            content = buffer.raw()
            if len(content) < _MAPPED_FROM_BYTES:
                return True
            with open(path + ".buffers", "ab") as buffers:
                buffers.write(bytes(-buffers.tell() % _ALIGNMENT))
                spans.append((buffers.tell(), len(content)))
                buffers.write(content)
            return False

        try:
            with open(path, "wb") as file:
                _pickling.dump(value, file, stays_inline)
        except BaseException:
            broadcast.destroy()
            raise
        return broadcast

    @property
    def value(self) -> T:
        """The value as it was when it was broadcast."""
        try:
            return self._value
        except AttributeError:
            pass
        self._value: T = self._read()
        return self._value

    def _read(self) -> Any:
        path = _node.own_path(self._path)
        try:
            buffers = []
            if self._spans:
                with open(path + ".buffers", "rb") as file:
                    mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
                buffers = [mapped[start : start + length] for start, length in self._spans]
            with open(path, "rb") as file:
                return pickle.load(file, buffers=buffers)
        except FileNotFoundError:
            raise _gone() from None

    def dump(self, value: T, f: IO[bytes]) -> None:
        """Pickles `value` into the file `f`, and closes it."""
        with f:
            _pickling.dump(value, f)

    def load(self, file: IO[bytes]) -> T:
        """Reads what `dump` wrote."""
        return pickle.load(file)

    def load_from_path(self, path: str) -> T:
        """Reads what `dump` wrote to the file at `path`."""
        with open(path, "rb") as file:
            return self.load(file)

    def unpersist(self, blocking: bool = False) -> None:
        """Frees the driver's loaded copy. The broadcast stays usable."""
        self._require_driver("unpersist")
        vars(self).pop("_value", None)

    def destroy(self, blocking: bool = False) -> None:
        """Removes the broadcast for good."""
        self._require_driver("destroy")
        self._destroyed = True
        _remove(self._path)

    def _require_driver(self, method: str) -> None:
        if not self._on_driver:
            raise PySparkRuntimeError(
                f"Only the driver can {method} a broadcast.",
                errorClass="INVALID_BROADCAST_OPERATION",
            )

    def __reduce__(self) -> tuple[Any, ...]:
        if self._destroyed:
            raise _gone()
        if (held := _pickled.get()) is not None:
            held.append(self)
        elif self._on_driver:
            self._removal.detach()  # nothing tracks this copy, so the file has to stay
            _untracked.add(self._path)
        return _find, (self._path, self._spans)


@contextlib.contextmanager
def _collect_pickled() -> Iterator[list[Any]]:
    """Lists the broadcasts and meetings pickled in the block, to be kept with the pickle."""
    held: list[Any] = []
    token = _pickled.set(held)
    try:
        yield held
    finally:
        _pickled.reset(token)


def _remove(path: str) -> None:
    _untracked.discard(path)
    for file in (path, path + ".buffers"):
        # Windows keeps a file that is mapped. It then goes with the context's folder.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            os.remove(file)


def _remove_if_own(path: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child's copy of the object says nothing of the parent's
        _remove(path)


def _gone() -> PySparkRuntimeError:
    return PySparkRuntimeError(
        "This broadcast was destroyed, or its context was stopped. Broadcast the value again.",
        errorClass="BROADCAST_VARIABLE_NOT_LOADED",
    )


def _find(path: str, spans: list[tuple[int, int]]) -> Broadcast[Any]:
    global _kept
    broadcast = _known.get(path) or Broadcast(path, spans, on_driver=False)
    if not broadcast._on_driver:
        _recent.pop(path, None)
        _recent[path] = broadcast
        _kept += 1
    return broadcast


def _forget_old() -> None:
    """Between tasks, frees all but the last task's broadcasts and a few before them."""
    global _kept
    for path in list(_recent)[:-_kept]:
        del _recent[path]
    _kept = _KEPT_UNUSED
