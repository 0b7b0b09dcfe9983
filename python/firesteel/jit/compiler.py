"""Compiles a loop over users' functions into a `_core.Program`.

The loop takes values, each as a tag and a payload, and then the functions. What the functions
capture follows as further arguments of the program, one word each.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from firesteel import _core
from firesteel.jit import draws
from firesteel.jit.bindings import Bindings, Path
from firesteel.jit.branches import flatten_branches
from firesteel.jit.builder import BAIL_LABEL, Builder
from firesteel.jit.specialiser import Specialiser, explain
from firesteel.jit.state import Position, State
from firesteel.jit.values import LOADED, Dyn, Shape, Unsupported, Value

DONE, BAILED, UNEXPECTED_TYPE = range(3)
"""A program's status. Its two results are then a value; nothing; or a fork's number and a tag."""


@dataclass
class Experience:
    """What earlier programs for the same code found to be wrong with their guesses."""

    tags: dict[Position, set[int]] = field(default_factory=dict)
    varying: set[Path] = field(default_factory=set)


@dataclass
class Compiled:
    """The outcome of a compilation, which holds wherever `bindings` do."""

    bindings: Bindings
    program: _core.Program | None = None
    obstacle: str | None = None
    constants: _core.Heap | None = None
    captured: Sequence[int] = ()
    """The reads whose values are arguments."""
    forks: Sequence[Position] = ()
    changes_loaded: bool = False
    seeds: bool = False
    returned: Sequence[tuple[int, bool]] = ()
    """Each read, not of a broadcast, whose parts may be in the result; and if the whole may."""


def compile_loop(
    loop: Any,
    examples: Sequence[Sequence[Any]],
    functions: Sequence[Any],
    experience: Experience,
    takes_records: bool = False,
) -> Compiled:
    """`examples` has some values for each parameter. The last parameter takes back the result."""
    for may_read_ahead in (True, False):
        builder = Builder(Bindings(functions, experience.varying), 2 * len(examples))
        builder.may_read_ahead, builder.takes_records = may_read_ahead, takes_records
        try:
            compiled = _compile(builder, loop, examples, experience)
        except Exception as error:  # Even a fault of ours must not cost the user an answer.
            compiled = Compiled(builder.bindings, obstacle=explain(builder, error))
        builder.bindings.forget_objects()
        # What was read ahead may be stale if the code can change containers that it did not make.
        if not (builder.changes_loaded and builder.has_read_ahead):
            break
    return compiled


def _compile(
    builder: Builder, loop: Any, examples: Sequence[Sequence[Any]], experience: Experience
) -> Compiled:
    bindings = builder.bindings
    entry, start, end = builder.block(), builder.block(), builder.block()
    builder.state = State([], {}, start)
    shapes = [Shape() for _ in examples]

    def finish(result: Value) -> None:
        for position, word in enumerate(builder.box(result)):
            builder.emit("result", word, position)
        builder.emit("jump", end[0][1])
        shapes[-1].expect(result)

    specialiser = Specialiser(builder, finish, experience.tags)
    arguments: list[Value] = []
    for position, shape in enumerate(shapes):
        for example in examples[position]:
            with contextlib.suppress(Unsupported):  # Such a value will fail to pack instead.
                shape.observe(example)
        tag, payload = (builder.integer("argument", 2 * position + n) for n in (0, 1))
        arguments.append(Dyn(tag, payload, shape, LOADED))
    functions = bindings.objects[0]
    arguments += [builder.capture(functions, "item", n) for n in range(len(functions))]
    specialiser.specialise(loop, arguments)

    for code, move_cursor in ((entry, draws.load_cursor), (end, draws.save_cursor)):
        builder.state = State([], {}, code)
        for argument, cursor in builder.cursors.items():
            move_cursor(builder, builder.integer("argument", argument), cursor)
    builder.emit("return", builder.const(DONE))
    entry.append(("jump", start[0][1]))
    for number, fork in enumerate(specialiser.forks):
        builder.state = fork.state
        if fork.tested:
            fork.state.code[0] = "cold", fork.state.code[0][1]
        builder.emit("result", builder.const(number), 0)
        builder.emit("result", fork.value.tag_variable, 1)
        builder.emit("return", builder.const(UNEXPECTED_TYPE))
    flatten_branches(builder)
    in_result = shapes[-1].places()
    return Compiled(
        bindings,
        _assemble(builder),
        constants=builder.constants,
        captured=list(builder.captured),
        forks=[fork.state.position for fork in specialiser.forks],
        changes_loaded=builder.changes_loaded,
        seeds=builder.seeds,
        returned=[
            (read, shape.is_among(in_result))
            for read, shape in builder.captured_shapes.items()
            if shape.places() & in_result and not bindings.is_broadcast(read)
        ],
    )


def _assemble(builder: Builder) -> _core.Program:
    status = builder.variable()
    code = [instruction for block in builder.blocks for instruction in block]
    code += [("cold", BAIL_LABEL), ("const", status, BAILED), ("return", status)]
    # A container from before the mark must not come to point at memory that is freed.
    if builder.changes_loaded or not builder.allocates:
        code = [line for line in code if line[0] not in ("op:mark", "op:release")]
    return _core.Program(code, sorted(builder.floats))
