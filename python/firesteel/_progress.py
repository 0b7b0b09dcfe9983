"""A progress bar for jobs that last over a second, in notebooks and terminals only."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from typing import Any

_DELAY_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_BAR_WIDTH = 24


class _TerminalLine:
    def draw(self, done: int, tasks: int, label: str) -> None:
        filled = _BAR_WIDTH * done // max(tasks, 1)
        self._write(f"[{'=' * filled:{_BAR_WIDTH}}] {label}")

    def erase(self) -> None:
        self._write("")

    def _write(self, text: str) -> None:
        # The cursor goes back to the margin, so that other output overwrites the bar.
        print(f"\r\x1b[K{text}\r", end="", file=sys.stderr, flush=True)


class _NotebookOutput:
    def __init__(self) -> None:
        from IPython.display import display

        self._handle: Any = display({"text/plain": ""}, raw=True, display_id=True)

    def draw(self, done: int, tasks: int, label: str) -> None:
        bar = f'<progress value="{done}" max="{max(tasks, 1)}"></progress> {label}'
        self._handle.update({"text/html": bar, "text/plain": label}, raw=True)

    def erase(self) -> None:
        self._handle.update({"text/plain": ""}, raw=True)


def in_notebook() -> bool:
    """Whether this process is a Jupyter kernel."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _open_view() -> _TerminalLine | _NotebookOutput | None:
    if in_notebook():
        return _NotebookOutput()
    return _TerminalLine() if sys.stderr is not None and sys.stderr.isatty() else None


class ProgressBar(threading.local):
    """Takes the core's progress events. Each thread has the state of its own action."""

    def __init__(self, setting: Callable[[str], str | None]) -> None:
        self._setting = setting
        self._began: float | None = None
        self._drawn = 0.0
        self._view: _TerminalLine | _NotebookOutput | None = None

    def __call__(self, event: tuple[int, int, int] | None) -> None:
        if event is None:
            view, self._view, self._began = self._view, None, None
            if view is not None:
                view.erase()
            return
        now = time.monotonic()
        if self._began is None:
            self._began = now
        if now - self._began < _DELAY_SECONDS or now - self._drawn < _REDRAW_SECONDS:
            return
        self._drawn = now
        if self._view is None:
            if str(self._setting("spark.ui.showConsoleProgress")).lower() != "false":
                self._view = _open_view()
        if self._view is not None:
            stage, done, tasks = event
            label = f"Stage {stage}: {done} of {tasks} tasks, {now - self._began:.0f} s"
            self._view.draw(done, tasks, label)
