"""When compiling is allowed, and when it is likely to pay for the milliseconds that it takes."""

import sys
from collections.abc import Iterable
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

SETTING = "spark.firesteel.jit.enabled"
IS_SUPPORTED = sys.implementation.name == "cpython" and (3, 11) <= sys.version_info[:2] <= (3, 13)

MIN_ROWS = 5_000
"""Functions without loops run in CPython over fewer rows than this."""


def is_enabled(setting: str | None) -> bool:
    """Reads the value of `SETTING`; compiling is on unless it says otherwise."""
    word = "true" if setting is None else setting.strip().lower()
    if word not in ("true", "false"):
        raise ValueError(f"{SETTING} must be true or false, not {setting!r}.")
    return word == "true"


@lru_cache(maxsize=1024)
def _has_loop(code: CodeType) -> bool:
    from opcode import opname

    return (
        "range" in code.co_names
        or any("BACKWARD" in opname[operation] for operation in set(code.co_code[::2]))
        or any(isinstance(constant, CodeType) for constant in code.co_consts)
    )


def may_run_long(functions: Iterable[Any]) -> bool:
    """Whether these functions, or the user's functions that they name, hold a loop."""
    waiting, seen = list(functions), set()
    while waiting:
        function = waiting.pop()
        kind = type(function)
        if kind is MethodType:
            waiting.append(function.__func__)
        elif kind is partial:
            waiting.append(function.func)
        elif kind is FunctionType and function not in seen:
            seen.add(function)
            if not _is_library(function.__module__):
                if _has_loop(function.__code__):
                    return True
                waiting += _named_by(function)
    return False


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in sys.stdlib_module_names


def _named_by(function: FunctionType) -> list[Any]:
    names = function.__code__.co_names
    named = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        try:
            named.append(cell.cell_contents)
        except ValueError:
            continue
    owners = [
        vars(value if type(value) is ModuleType else type(value))
        for value in named
        if value is not None and type(value) is not FunctionType
    ]
    return named + [owner.get(name) for owner in owners for name in names]
