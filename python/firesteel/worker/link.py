"""The channel to the driver, made safe for tasks that print or start threads."""

import io
import os
import threading
from collections.abc import Iterator

from firesteel import _core


class Link:
    """Lets one thread at a time use the channel, and only during the task that it belongs to."""

    def __init__(self, channel: _core.Channel) -> None:
        self._channel = channel
        self._lock = threading.RLock()
        self._task: object | None = None
        self._printed: list[str] = []

    def begin(self) -> None:
        self._task = object()

    def inputs(self, index: int) -> Iterator[_core.Table]:
        """The batches of one of the running task's inputs."""
        return self._batches(index, self._task)

    def _batches(self, index: int, task: object) -> Iterator[_core.Table]:
        while True:
            with self._lock:
                table = self._channel.read(index) if self._task is task else None
            if table is None:
                return
            yield table

    def write(self, table: _core.Table) -> bool:
        with self._lock:
            return self._channel.write(table)

    def print(self, text: str) -> None:
        """Forwards whole lines, so that those of different workers do not mix."""
        with self._lock:
            self._printed.append(text)
            if "\n" in text:
                self.flush()

    def flush(self) -> None:
        with self._lock:
            if not self._printed:
                return
            content = "".join(self._printed).encode(errors="backslashreplace")
            self._printed.clear()
            if self._task is None:
                os.write(2, content)
            else:
                self._channel.print(content.decode())

    def finish(self, report: bytes) -> None:
        with self._lock:
            self.flush()
            self._task = None
            self._channel.finish(report)

    def fail(self, message: str) -> None:
        with self._lock:
            self.flush()
            self._task = None
            self._channel.fail(message.encode(errors="backslashreplace").decode())


class Forwarder(io.RawIOBase):
    """The file beneath a worker's `sys.stdout` and `sys.stderr`."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self._link.print(bytes(content).decode(errors="replace"))
        return len(content)

    def flush(self) -> None:
        self._link.flush()
