"""Narrow steps, and the text of the one loop that runs a chain of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

_STATEMENTS = {
    "map": ["row = {f}(row)"],
    "filter": ["if not {f}(row): continue"],
    "flatMap": ["for row in {f}(row):"],
    "mapValues": ["row = (row[0], {f}(row[1]))"],
    "flatMapValues": ["{f}_pair = row", "for row in {f}(row[1]):", "row = ({f}_pair[0], row)"],
}
# CPython allows 20 nested blocks in a function.
_MOST_LOOPS = 12
_MOST_STEPS = 100


class Step(NamedTuple):
    """A map, filter, flatMap, mapValues or flatMapValues, with the user's function."""

    kind: str
    function: Callable[..., Any]


def loop_body(kinds: Sequence[str], ending: Sequence[str]) -> list[str]:
    """Lines that pass `row` through the functions f0, f1, ... and then run `ending`."""
    lines, indent = [], ""
    for number, kind in enumerate(kinds):
        for statement in _STATEMENTS[kind]:
            lines.append(indent + statement.format(f=f"f{number}"))
            if statement.startswith("for "):
                indent += " "
    return lines + [indent + line for line in ending]


def define(parameters: Sequence[str], body: Sequence[str], names: dict[str, Any]) -> Any:
    """Makes a function of these lines, with `names` as its globals."""
    source = "\n ".join([f"def fused_steps({', '.join(parameters)}):", *body])
    scope = {**names, "__name__": __name__}
    exec(compile(source, "<firesteel>", "exec"), scope)
    return scope["fused_steps"]


def fusable_runs(steps: Sequence[Step]) -> list[list[Step]]:
    """Cuts a chain into runs that each fit in one function."""
    runs: list[list[Step]] = []
    loops = 0
    for step in steps:
        if not runs or loops == _MOST_LOOPS or len(runs[-1]) == _MOST_STEPS:
            runs.append([])
            loops = 0
        runs[-1].append(step)
        loops += step.kind.startswith("flat")
    return runs


def stopped_early(error: StopIteration) -> Exception:
    """The error for a user's StopIteration, which would otherwise end the partition silently."""
    from firesteel.errors import PySparkRuntimeError

    return PySparkRuntimeError(
        f"A function raised {error!r}, which would drop the remaining rows. "
        "Catch it in the function, or give next() a default.",
        errorClass="STOP_ITERATION_OCCURRED",
    )


@lru_cache(maxsize=256)
def _generator(kinds: tuple[str, ...]) -> Any:
    body = [
        "try:",
        " for row in rows:",
        *("  " + line for line in loop_body(kinds, ["yield row"])),
        "except StopIteration as error:",
        " raise stopped_early(error) from error",
    ]
    parameters = ["rows", *(f"f{number}" for number in range(len(kinds)))]
    return define(parameters, body, {"stopped_early": stopped_early})


def interpret(runs: Sequence[Sequence[Step]], rows: Iterable[Any]) -> Iterator[Any]:
    """Passes rows through the steps lazily, in CPython."""
    for run in runs:
        kinds, functions = zip(*run, strict=True)
        rows = _generator(kinds)(rows, *functions)
    return iter(rows)
