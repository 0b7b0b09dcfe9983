"""Each driver thread's local properties, which include its job group and tags."""

import marshal
import threading
import weakref
from collections.abc import Callable

from firesteel import _core

GROUP = "spark.jobGroup.id"
TAGS = "spark.job.tags"


def tags_of(properties: dict[str, str]) -> set[str]:
    return set(filter(None, properties.get(TAGS, "").split(",")))


class LocalProperties:
    """Keeps the properties where other threads can find them, in order to cancel by them."""

    def __init__(self, core: _core.Session) -> None:
        self._core = core
        self._lock = threading.Lock()
        self._by_thread: weakref.WeakKeyDictionary[threading.Thread, dict[str, str]] = (
            weakref.WeakKeyDictionary()
        )

    def current(self) -> dict[str, str]:
        """This thread's properties. The dictionary is replaced, never changed."""
        return self._by_thread.get(threading.current_thread(), {})

    def replace(self, properties: dict[str, str]) -> None:
        with self._lock:
            self._by_thread[threading.current_thread()] = properties
        self._core.set_task_context(marshal.dumps(properties))

    def set(self, key: str, value: str | None) -> None:
        if not isinstance(key, str) or not isinstance(value, str | None):
            raise TypeError("A local property needs a str for its key, and a str or None as value.")
        changed = {**self.current(), key: value}
        self.replace({str(name): str(text) for name, text in changed.items() if text is not None})

    def cancel_where(self, chosen: Callable[[dict[str, str]], bool]) -> None:
        """Cancels the running action of each thread whose properties are chosen."""
        with self._lock:
            threads = list(self._by_thread.items())
        for thread, properties in threads:
            if thread.is_alive() and chosen(properties):
                self._core.cancel(thread.ident)
