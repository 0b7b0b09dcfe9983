"""The text of `toDebugString`."""

from collections.abc import Iterator

from firesteel import jit
from firesteel.rdd import blocks
from firesteel.rdd.lineage import Lineage
from firesteel.rdd.task import ROW_KINDS, Step


def describe(rdd: Lineage) -> str:
    lines = []
    for ancestor, shuffles in rdd._ancestry():
        margin = "  " * shuffles
        kept = f" [{ancestor.getStorageLevel()}]" if ancestor.is_cached else ""
        lines.append(f"{margin}({ancestor.getNumPartitions()}) {ancestor!r}{kept}")
        lines += [f"{margin} |  {line}" for line in _functions(ancestor)]
    return "\n".join(lines)


def _functions(rdd: Lineage) -> Iterator[str]:
    """A line for each function that the RDD's tasks run, in their order."""
    if not rdd._steps:
        return
    compiled, start = rdd._compiles(), rdd._parents[0]._lowered
    read = start.read if isinstance(start, blocks.Source) else None
    obstacle = "its rows are Row objects" if getattr(read, "func", None) is blocks.read_rows else ""
    waiting: list[Step] = []
    for step in rdd._steps:
        if step.kind in ROW_KINDS:
            waiting.append(step)
            continue
        if step.kind in ("stream", "barrier"):
            yield from _fused(waiting, [], compiled, "mapPartitions pulls its rows one at a time")
            yield "mapPartitions: not compiled: it takes an iterator"
            obstacle = "its rows come one at a time from mapPartitions"
        else:
            final = [step] if step.kind in ("combine", "merge") else []
            yield from _fused(waiting, final, compiled, obstacle)
            obstacle = ""
        waiting = []
    yield from _fused(waiting, [], compiled, obstacle)


def _fused(steps: list[Step], final: list[Step], compiled: bool, obstacle: str) -> Iterator[str]:
    if obstacle:
        for kind, function, _ in steps + final:
            name = getattr(function, "__name__", type(function).__name__)
            yield f"{kind} {name}: not compiled: {obstacle}"
    elif steps or final:
        chain = [jit.Step(step.kind, step.function) for step in steps]
        notes = jit.describe_chain(chain, [step.function for step in final], compiled)
        for step, note in zip(steps + final, notes, strict=True):
            yield f"{step.kind} {note}"
