"""Threads that inherit local properties, and the decorators that PySpark's subclasses use."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from firesteel.context import SparkContext

F = TypeVar("F", bound=Callable[..., Any])


def _capture_properties() -> Callable[[], None]:
    """A function that gives the thread that calls it this thread's present local properties."""
    context = SparkContext._active_spark_context
    if context is None:
        return lambda: None
    return functools.partial(context._properties.replace, context._properties.current())


def inheritable_thread_target(f: Any = None) -> Any:
    """Wraps `f` to run, on any thread, with the present job group, tags and local properties.

    Given a session instead of a function, it returns the decorator.
    """
    if not callable(f):
        return inheritable_thread_target
    inherit = _capture_properties()

    @functools.wraps(f)
    def target(*args: Any, **kwargs: Any) -> Any:
        inherit()
        return f(*args, **kwargs)

    return target


class InheritableThread(threading.Thread):
    """A thread that starts with the job group, tags and local properties of its starter."""

    def __init__(
        self, target: Callable[..., Any], *args: Any, session: Any = None, **kwargs: Any
    ) -> None:
        # Local properties belong to the one context, so every session gives the same ones.
        super().__init__(None, target, *args, **kwargs)

    def start(self) -> None:
        self._inherit = _capture_properties()
        super().start()

    def run(self) -> None:
        self._inherit()
        super().run()


def keyword_only(func: F) -> F:
    """Refuses positional arguments to a method, and keeps the others in `self._input_kwargs`."""

    @functools.wraps(func)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if args:
            raise TypeError(f"{func.__name__} takes its arguments by keyword only.")
        self._input_kwargs = kwargs
        return func(self, **kwargs)

    return method  # type: ignore[return-value]


def since(version: str | float) -> Callable[[F], F]:
    """Notes in a function's docstring the version that added it."""

    def note(function: F) -> F:
        function.__doc__ = f"{(function.__doc__ or '').rstrip()}\n\n.. versionadded:: {version}"
        return function

    return note
