"""The text of `toDebugString`."""

from collections.abc import Iterator, Sequence

from firesteel import jit
from firesteel.rdd.lineage import Lineage
from firesteel.rdd.task import ROW_KINDS, Step


def describe(rdd: Lineage) -> str:
    lines = []
    compiled = rdd._compiles()
    for ancestor, shuffles in rdd._ancestry():
        margin = "  " * shuffles
        kept = f" [{ancestor.getStorageLevel()}]" if ancestor.is_cached else ""
        lines.append(f"{margin}({ancestor.getNumPartitions()}) {ancestor!r}{kept}")
        lines += [f"{margin} |  {line}" for line in _functions(ancestor._steps, compiled)]
    return "\n".join(lines)


def _functions(steps: Sequence[Step], compiled: bool) -> Iterator[str]:
    """A line for each function, in the order in which they run."""
    waiting: list[Step] = []
    for step in steps:
        if step.kind in ROW_KINDS:
            waiting.append(step)
            continue
        if step.kind in ("stream", "barrier"):
            for each in waiting:
                name = getattr(each.function, "__name__", type(each.function).__name__)
                yield f"{each.kind} {name}: not compiled: the next step pulls one row at a time"
            yield "mapPartitions: not compiled: it takes an iterator"
        else:
            yield from _fused(
                waiting, [step] if step.kind in ("combine", "merge") else [], compiled
            )
        waiting = []
    yield from _fused(waiting, [], compiled)


def _fused(steps: list[Step], final: list[Step], compiled: bool) -> Iterator[str]:
    if steps or final:
        chain = [jit.Step(step.kind, step.function) for step in steps]
        notes = jit.describe_chain(chain, [step.function for step in final], compiled)
        for step, note in zip(steps + final, notes, strict=True):
            yield f"{step.kind} {note}"
