"""Brings states together where paths meet, so that the code after them is compiled few times.

States with the same types share their code. A little variety is worth compiling twice, such as a
total that starts as an int and becomes a float; beyond that, the values that differ become `Dyn`.
"""

from collections.abc import Sequence
from typing import Any

from firesteel.jit.builder import Builder
from firesteel.jit.state import Position, State
from firesteel.jit.values import (
    FLOAT,
    NONE,
    OBJECT,
    TUPLE,
    Compound,
    Const,
    Dyn,
    Shape,
    Unsupported,
    Value,
    Var,
    origin_of,
)

_MOST_VARIANTS = 2
_VARIANTS_BEFORE_BOXING_TUPLES = 8
_MOST_LOOP_VARIANTS = 48
_UNKNOWN = -2

Flat = tuple[State, list[Value]]


def _tag(value: Value) -> int:
    return _UNKNOWN if isinstance(value, Dyn) else value.tag


def _fits(value: Value, slot: Value) -> bool:
    if isinstance(slot, Const):
        return slot.equals(value)
    if isinstance(slot, Var):
        if _tag(value) != slot.tag:
            return False
        if slot.source is not None and getattr(value, "source", None) is not slot.source:
            return False
    return origin_of(value) <= origin_of(slot)


class Merger:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._loops: dict[tuple[Position, Any], list[tuple[int, list[Value]]]] = {}
        self._loop_variants: dict[Position, int] = {}

    def join(self, states: list[State]) -> list[State]:
        """Merges states that are at the same position, as far as it is worth it."""
        if len(states) == 1:
            return states
        by_structure: dict[Any, dict[tuple[int, ...], list[Flat]]] = {}
        for state in states:
            structure, leaves = state.flatten()
            variants = by_structure.setdefault(structure, {})
            variants.setdefault(tuple(map(_tag, leaves)), []).append((state, leaves))
        joined = []
        for variants in by_structure.values():
            groups = list(variants.values())
            if len(groups) > _MOST_VARIANTS:
                groups = [[flat for group in groups for flat in group]]
            joined += [self._join_group(group) for group in groups]
        return joined

    def _join_group(self, group: list[Flat]) -> State:
        state = group[0][0]
        if len(group) == 1:
            return state
        slots = []
        for values in zip(*(leaves for _, leaves in group), strict=True):
            first = values[0]
            is_shared = all(value is first for value in values) or (
                isinstance(first, Const) and all(map(first.equals, values))
            )
            slots.append(first if is_shared else self._slot_for(values))
        code = self._builder.block()
        for arriving, leaves in group:
            self._jump(arriving, leaves, slots, code[0][1])
        return _resume(state, slots, code)

    def enter_loop(self, state: State) -> State | None:
        """Jumps to a variant of the loop that starts here. Gives the state of a new variant."""
        position = state.position
        count = self._loop_variants.get(position, 0)
        self._builder.state = state
        frame = state.frames[-1]
        if count >= _VARIANTS_BEFORE_BOXING_TUPLES:
            frame.forget_dead_variables()
            frame.locals = [self._boxed_tuple(value) for value in frame.locals]
        structure, leaves = state.flatten()
        variants = self._loops.setdefault((position, structure), [])
        for label, slots in variants:
            if all(map(_fits, leaves, slots)):
                self._jump(state, leaves, slots, label)
                return None
        if count >= _MOST_LOOP_VARIANTS:
            raise Unsupported("has a loop whose variables take too many forms")
        self._loop_variants[position] = count + 1

        # What the loop assigns is unlikely to stay constant.
        assigned = [frame.locals[slot] for slot in frame.routine.loops[frame.place]]
        changing = set(map(id, _leaves_of(assigned)))
        slots, taken = [], set()
        for index, value in enumerate(leaves):
            earlier = [known[index] for _, known in variants]
            if len(variants) < _MOST_VARIANTS:
                earlier = [other for other in earlier if _tag(other) == _tag(value)]
            if isinstance(value, Const):
                keep = id(value) not in changing and all(map(value.equals, earlier))
            else:
                assert isinstance(value, Var | Dyn)
                keep = value.variable not in taken and all(_fits(old, value) for old in earlier)
                keep &= getattr(value, "source", None) is None or id(value) not in changing
                taken.add(value.variable)
            slots.append(value if keep else self._slot_for([value, *earlier]))
        code = self._builder.block()
        variants.append((code[0][1], slots))
        self._jump(state, leaves, slots, code[0][1])
        return _resume(state, slots, code)

    def _boxed_tuple(self, value: Any) -> Any:
        if isinstance(value, Compound) and _is_plain(value):
            return self._builder.materialise(value)
        return value

    def _slot_for(self, values: Sequence[Value]) -> Value:
        """New variables that can hold any of these values."""
        tags = set(map(_tag, values))
        origin = max(map(origin_of, values))
        variable = self._builder.variable
        if tags == {NONE}:
            return values[0]
        if len(tags) > 1 or _UNKNOWN in tags:
            return Dyn(variable(), variable(), Shape(), origin)
        (tag,) = tags
        return Var(tag, variable(tag == FLOAT), None, origin)

    def _jump(self, state: State, leaves: list[Value], slots: list[Value], label: int) -> None:
        builder = self._builder
        builder.state = state
        moves: list[tuple[int, int]] = []
        for value, slot in zip(leaves, slots, strict=True):
            if value is slot:
                continue
            if isinstance(slot, Dyn):
                moves += zip((slot.tag_variable, slot.variable), builder.box(value), strict=True)
                slot.shape.expect(value)
            elif isinstance(slot, Var):
                moves.append((slot.variable, builder.materialise(value).variable))
                if slot.tag >= TUPLE:
                    slot.shape.expect(value)
        moves = [(target, source) for target, source in moves if target != source]
        targets = {target for target, _ in moves}
        for index, (target, source) in enumerate(moves):
            if source in targets:
                saved = builder.variable(source in builder.floats)
                builder.emit("move", saved, source)
                moves[index] = target, saved
        state.code += [("move", target, source) for target, source in moves]
        builder.emit("jump", label)


def _resume(state: State, slots: list[Value], code: Any) -> State:
    remaining = iter(slots)
    state.transform(lambda _: next(remaining))
    state.code = code
    return state


def _leaves_of(values: Sequence[Any]) -> list[Value]:
    leaves: list[Value] = []
    for value in values:
        leaves += _leaves_of(value.items) if isinstance(value, Compound) else [value]
    return leaves


def _is_plain(value: Value) -> bool:
    if isinstance(value, Compound):
        return value.tag == TUPLE and all(map(_is_plain, value.items))
    return _tag(value) != OBJECT
