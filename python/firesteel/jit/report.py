"""Says which functions are compiled, and for the rest the line and the reason."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

from firesteel.jit import policy
from firesteel.jit.steps import Step, fusable_runs


def describe(function: Any, arity: int = 1, enabled: bool = True) -> str:
    """One line about a function that is called with `arity` plain values."""
    return line(function, _obstacle(function, arity, enabled))


def describe_chain(
    steps: Sequence[Step], final: Sequence[Any] = (), enabled: bool = True
) -> list[str]:
    """A line for each step, then for each binary function that consumes the rows."""
    calls = [(step.function, 1) for step in steps] + [(function, 2) for function in final]
    if enabled and len(fusable_runs(steps)) > 1:
        return [line(function, "the chain is too long to fuse") for function, _ in calls]
    found = [(function, _obstacle(function, arity, enabled)) for function, arity in calls]
    shared = next(
        (f"shares a loop with {_name(function)}" for function, obstacle in found if obstacle), None
    )
    return [line(function, obstacle or shared) for function, obstacle in found]


def general_obstacle(enabled: bool) -> str | None:
    """Why nothing at all is compiled, if that is so."""
    if not enabled:
        return f"{policy.SETTING} is false"
    if not policy.IS_SUPPORTED:
        return f"Python {sys.version.split()[0]} is not CPython 3.11, 3.12 or 3.13"
    return None


def _obstacle(function: Any, arity: int, enabled: bool) -> str | None:
    if obstacle := general_obstacle(enabled):
        return obstacle
    from firesteel.jit.survey import find_obstacle

    return find_obstacle(function, arity)


def line(function: Any, obstacle: str | None) -> str:
    """The report on one function."""
    return f"{_name(function)}: " + (f"not compiled: {obstacle}" if obstacle else "compiled")


def _name(function: Any) -> str:
    while isinstance(function, partial):
        function = function.func
    name = getattr(function, "__name__", type(function).__name__)
    code = getattr(function, "__code__", None)
    if code is None:
        return str(name)
    return f"{name} ({os.path.basename(code.co_filename)}:{code.co_firstlineno})"
