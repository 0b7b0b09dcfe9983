"""The stack of inlined calls at one point of the program, as the compiler sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from firesteel.jit.bytecode import Routine
from firesteel.jit.values import OBJECT, Compound, Const, Ref, Value

Position = tuple[int, ...]
Code = list[tuple[Any, ...]]


class Frame:
    """`scope` is the real function whose globals apply. `None` stands for an empty slot."""

    __slots__ = ("locals", "place", "routine", "scope", "stack")

    def __init__(
        self, routine: Routine, scope: Any, place: int, variables: list[Any], stack: list[Any]
    ) -> None:
        self.routine = routine
        self.scope = scope
        self.place = place
        self.locals = variables
        self.stack = stack

    def forget_dead_variables(self) -> None:
        live = self.routine.live[self.place]
        self.locals = [
            value if live >> slot & 1 else None for slot, value in enumerate(self.locals)
        ]


class State:
    """`code` is the open block of instructions that leads here."""

    __slots__ = ("code", "forks", "frames", "objects")

    def __init__(self, frames: list[Frame], objects: dict[Ref, Compound], code: Code) -> None:
        self.frames = frames
        self.objects = objects
        self.code = code
        self.forks = 0
        """How many forks on types lie between here and the last merge."""

    @property
    def position(self) -> Position:
        """Orders states as the text of the program does, with calls written out."""
        return tuple([frame.place for frame in self.frames])

    def copy(self, code: Code) -> State:
        frames = [
            Frame(frame.routine, frame.scope, frame.place, frame.locals[:], frame.stack[:])
            for frame in self.frames
        ]
        other = State(frames, self.objects.copy(), code)
        other.forks = self.forks
        return other

    def allocate(self, contents: Compound) -> Ref:
        ref = Ref()
        self.objects[ref] = contents
        return ref

    def flatten(self) -> tuple[tuple[Any, ...], list[Value]]:
        """The structure, which states must share to merge, and the plain values in it."""
        structure: list[Any] = []
        leaves: list[Value] = []
        seen: dict[Ref, int] = {}

        def walk(values: Iterable[Any]) -> None:
            for value in values:
                kind = type(value)
                if value is None:
                    structure.append(None)
                elif kind is Compound:
                    structure.append((value.kind, value.detail, len(value.items)))
                    walk(value.items)
                elif kind is Ref:
                    is_new = value not in seen
                    structure.append(("ref", seen.setdefault(value, len(seen))))
                    if is_new:
                        walk([self.objects[value]])
                elif kind is Const and value.tag == OBJECT:
                    structure.append(id(value.value))
                else:
                    structure.append(0)
                    leaves.append(value)

        for frame in self.frames:
            frame.forget_dead_variables()
            structure.append((frame.routine, frame.scope))
            walk(frame.locals)
            walk(frame.stack)
        return tuple(structure), leaves

    def replace(self, old: Value, new: Value) -> None:
        self.transform(lambda value: new if value is old else value)

    def transform(self, change: Callable[[Value], Value]) -> None:
        """Replaces each plain value, in the order of `flatten`, and drops unreachable objects."""
        old = self.objects
        self.objects = new = {}

        def visit(value: Any) -> Any:
            kind = type(value)
            if value is None or (kind is Const and value.tag == OBJECT):
                return value
            if kind is Compound:
                return Compound(value.kind, tuple(map(visit, value.items)), value.detail)
            if kind is not Ref:
                return change(value)
            if value not in new:
                new[value] = old[value]
                new[value] = visit(old[value])
            return value

        for frame in self.frames:
            frame.locals = [value and visit(value) for value in frame.locals]
            frame.stack = [value and visit(value) for value in frame.stack]
