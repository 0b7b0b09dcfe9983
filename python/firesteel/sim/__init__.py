"""Monte Carlo simulation: your own model or a native kernel, with an honest error bar.

A simulation is a lazy DataFrame with a row for each trial. A trial's numbers depend only on the
seed and the trial's number, never on threads, partitions or the instruction set.
"""

from __future__ import annotations

from importlib import import_module as _import_module

TYPE_CHECKING = False  # importing `typing` would slow the start of each worker
if TYPE_CHECKING:
    from typing import Any

    from firesteel.sim._kernels import casino as casino
    from firesteel.sim._kernels import instruction_sets as instruction_sets
    from firesteel.sim._kernels import portfolio as portfolio

# Each name loads on first use, so that a worker imports only what a model needs.
_NAMES_BY_MODULE = {
    "_kernels": ["casino", "instruction_sets", "portfolio"],
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'firesteel.sim' has no attribute {name!r}")
    value = globals()[name] = getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
