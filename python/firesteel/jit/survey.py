"""Looks for what would stop a function from compiling, before any row is known."""

import random
from typing import Any

from firesteel.jit import prelude
from firesteel.jit.attributes import has_method
from firesteel.jit.bindings import Bindings
from firesteel.jit.builder import Builder
from firesteel.jit.specialiser import Specialiser, explain
from firesteel.jit.state import Frame, State
from firesteel.jit.values import (
    DICT,
    FLOAT,
    INT,
    LIST,
    LOADED,
    SET,
    STR,
    Dyn,
    Shape,
    Unsupported,
    Value,
    Var,
    origin_of,
)


class _Surveyor(Specialiser):
    """Where a value's type is unknown, assumes that it suits the instruction."""

    has_assumed = False

    def settle_type(self, state: State, value: Dyn) -> None:
        if value.shape.tags:
            super().settle_type(state, value)
            return
        self.has_assumed = True
        frame = state.frames[-1]
        name, operand = frame.routine.instructions[frame.place]
        count = self._operand_count(frame, value)
        if not count:
            frame.stack[-1] = self._assume(
                _owner_of(operand) if name == "attribute" else LIST, value
            )
            self._ready.append(state)
        elif any(getattr(item, "value", None) is random.Random for item in frame.stack[-count:]):
            state.replace(value, self._assume(INT, value))
            self._ready.append(state)
        else:
            origin = origin_of(frame.stack[-2]) if operand == ("getitem", 2) else LOADED
            frame.stack[-count:] = [_unknown(self.builder, max(origin, LOADED))]
            frame.place += 1
            self._wait(state)

    def unknown_count(self) -> int:
        return 2

    def _assume(self, tag: int, value: Dyn) -> Var:
        return Var(tag, self.builder.variable(), None, value.origin)

    def _operand_count(self, frame: Frame, value: Dyn) -> int:
        """How many values the instruction turns into one result; 0 if it does something else."""
        name, operand = frame.routine.instructions[frame.place]
        if name == "call_star" and frame.stack[-1] is not value:
            return 4 if operand else 3
        return int(operand[1] if name == "apply" else operand[0] + 2 if name == "call" else 0)


def _owner_of(method: str) -> int:
    for tag in (STR, LIST, DICT, SET, INT, FLOAT):
        if has_method(tag, method):
            return tag
    raise Unsupported(f"uses .{method} of a row's value")


def _unknown(builder: Builder, origin: int = LOADED) -> Dyn:
    return Dyn(builder.variable(), builder.variable(), Shape(), origin)


def find_obstacle(function: Any, arity: int) -> str | None:
    """Why a function of `arity` plain values can't be compiled, or `None` if it can."""
    bindings = Bindings([function], set())
    builder = Builder(bindings, 0)
    builder.state = State([], {}, builder.block())
    results: list[Value] = []

    def finish(result: Value) -> None:
        results.append(result)
        builder.box(result)

    surveyor = _Surveyor(builder, finish, {})
    try:
        callee = builder.capture(bindings.objects[0], "item", 0)
        surveyor.specialise(prelude.survey, [callee, *(_unknown(builder) for _ in range(arity))])
    except Exception as error:
        return explain(builder, error)
    return None if results or surveyor.has_assumed else "always raises an exception"
