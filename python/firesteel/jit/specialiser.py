"""Runs a function on what is known of its values, and emits code for the rest.

This is basic block versioning (Chevalier-Boisvert and Feeley, 2015), done ahead of time. Every call
is inlined, generators too: one is a frame that is put aside between items. A branch forks the
state; so does a value of unknown type, once for each type that its shape expects. States wait at
the places where paths meet, and the earliest in the program's text always goes first, so all that
can merge have arrived by the time that one goes on.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from firesteel.jit import calls, containers
from firesteel.jit.arithmetic import truth
from firesteel.jit.attributes import attribute
from firesteel.jit.bindings import MISSING
from firesteel.jit.builder import BAIL_LABEL, Builder
from firesteel.jit.merging import Merger
from firesteel.jit.registry import RULES, Outcome
from firesteel.jit.state import Frame, Position, State
from firesteel.jit.values import (
    GENERATOR,
    INT,
    SEQUENCES,
    Compound,
    Const,
    Dyn,
    NeedType,
    Raises,
    Ref,
    Unsupported,
    Value,
    Var,
    constant,
    kind_of,
)

FAULT = "the compiler failed"
_MOST_STEPS = 100_000
_FINISHED = Compound("finished iterator")
_RUNNING = Compound("running generator")

# What an instruction's method gives; `None` means to go on with the next instruction.
_MOVED = "the frame's place is already set"
_ENDED = "the state is finished with, or waits"


@dataclass
class Fork:
    """A chain of tests of a value's tag. `state.code` is its open end."""

    state: State
    value: Dyn
    tested: set[int] = field(default_factory=set)


class Specialiser:
    """`finish` emits the program's end. `seen` has tags that surprised earlier programs."""

    def __init__(
        self, builder: Builder, finish: Callable[[Value], None], seen: dict[Position, set[int]]
    ) -> None:
        self.builder = builder
        self.forks: list[Fork] = []
        self._finish = finish
        self._seen = seen
        self._merger = Merger(builder)
        self._ready: list[State] = []
        self._waiting: dict[Position, list[State]] = {}
        self._order: list[Position] = []
        self._steps = 0

    def specialise(self, function: Any, arguments: list[Value]) -> None:
        """Compiles a call, going on from the builder's state."""
        state = self.builder.state
        frame = calls.call(self.builder, Const(function), arguments, {})
        assert isinstance(frame, Frame)
        state.frames.append(frame)
        self._wait(state)
        while self._ready or self._order:
            while self._ready:
                self._run(self._ready.pop())
            if self._order:
                self._release(self._waiting.pop(heapq.heappop(self._order)))
            if not self._ready and not self._order:
                # Code that was compiled after a fork may have taught its shape new types.
                for fork in self.forks:
                    self._extend(fork)

    def _wait(self, state: State) -> str:
        position = state.position
        if position not in self._waiting:
            self._waiting[position] = []
            heapq.heappush(self._order, position)
        self._waiting[position].append(state)
        return _ENDED

    def _release(self, states: list[State]) -> None:
        for state in self._merger.join(states):
            state.forks = 0
            frame = state.frames[-1]
            if frame.place not in frame.routine.loops or self._merger.enter_loop(state):
                self._ready.append(state)

    def _run(self, state: State) -> None:
        self.builder.state = state
        frames, code = state.frames, state.code
        while True:
            frame = frames[-1]
            name, operand = frame.routine.instructions[frame.place]
            emitted = len(code)
            self._steps += 1
            if self._steps > _MOST_STEPS:
                raise Unsupported("is too large once its calls are inlined")
            try:
                outcome = getattr(self, name)(frame, operand)
            except NeedType as need:
                del code[emitted:]
                self.settle_type(state, need.value)
                return
            except Raises:
                code[emitted:] = [("jump", BAIL_LABEL)]
                return
            if outcome is None:
                frame.place += 1
            elif outcome is _ENDED:
                return
            else:
                frame = frames[-1]
            if frame.place in frame.routine.merges or state.forks > 1:
                self._wait(state)
                return

    def settle_type(self, state: State, value: Dyn) -> None:
        """Forks the state, to try its instruction again with each type of this value."""
        value.shape.tags.update(self._seen.get(state.position, ()))
        fork = Fork(state, value)
        self.forks.append(fork)
        self._extend(fork)

    def _extend(self, fork: Fork) -> None:
        builder, value = self.builder, fork.value
        for tag in sorted(value.shape.tags - fork.tested):
            fork.tested.add(tag)
            if not 0 <= tag < GENERATOR:
                continue
            builder.state = fork.state
            matches = builder.integer("ieq", value.tag_variable, builder.const(tag))
            builder.state = state = self._branch(fork.state, matches)
            state.replace(value, builder.unbox(tag, value.variable, value.shape, value.origin))
            state.forks += len(value.shape.tags) > 1
            self._ready.append(state)

    def _branch(self, state: State, condition: int) -> State:
        """Gives a copy for when the condition holds; `state` goes on for when it does not."""
        yes, no = self.builder.block(), self.builder.block()
        state.code.append(("branch", condition, yes[0][1], no[0][1]))
        state.code = no
        return state.copy(yes)

    def _deliver(self, frame: Frame, consumed: int, result: Value | Frame) -> str | None:
        """Replaces the top of the stack by a result, or starts the frame that will give it."""
        del frame.stack[len(frame.stack) - consumed :]
        if isinstance(result, Frame):
            self.builder.state.frames.append(result)
            return _MOVED
        frame.stack.append(result)
        return None

    def _deliver_outcome(self, frame: Frame, consumed: int, outcome: Outcome) -> str | None:
        return self._deliver(frame, consumed, calls.settle(self.builder, outcome))

    # The stack and variables

    def const(self, frame: Frame, value: Any) -> None:
        frame.stack.append(constant(value))

    def null(self, frame: Frame, _: None) -> None:
        frame.stack.append(None)

    def pop(self, frame: Frame, _: None) -> None:
        frame.stack.pop()

    def copy(self, frame: Frame, depth: int) -> None:
        frame.stack.append(frame.stack[-depth])

    def swap(self, frame: Frame, depth: int) -> None:
        stack = frame.stack
        stack[-1], stack[-depth] = stack[-depth], stack[-1]

    def load(self, frame: Frame, slot: int) -> None:
        if frame.locals[slot] is None:
            raise Raises
        frame.stack.append(frame.locals[slot])

    def take(self, frame: Frame, slot: int) -> None:
        frame.stack.append(frame.locals[slot])
        frame.locals[slot] = None

    def store(self, frame: Frame, slot: int) -> None:
        frame.locals[slot] = frame.stack.pop()

    def make_cell(self, frame: Frame, slot: int) -> None:
        frame.locals[slot] = self.builder.state.allocate(Compound("cell", (frame.locals[slot],)))

    def load_cell(self, frame: Frame, slot: int) -> None:
        cell = frame.locals[slot]
        if isinstance(cell, Const):
            self._push_captured(frame, cell.value, "attribute", "cell_contents")
            return
        (value,) = self.builder.state.objects[cell].items
        if value is None:
            raise Raises
        frame.stack.append(value)

    def store_cell(self, frame: Frame, slot: int) -> None:
        cell = frame.locals[slot]
        if isinstance(cell, Const):
            raise Unsupported(f"assigns the captured variable {frame.routine.names[slot]}")
        self.builder.state.objects[cell] = Compound("cell", (frame.stack.pop(),))

    def load_global(self, frame: Frame, name: str) -> None:
        self._push_captured(frame, frame.scope, "global", name)

    def _push_captured(self, frame: Frame, owner: Any, how: str, name: str) -> None:
        value = self.builder.capture(owner, how, name)
        if isinstance(value, Const) and value.value is MISSING:
            raise Raises
        frame.stack.append(value)

    def import_module(self, frame: Frame, name: str) -> str | None:
        module = self.builder.capture(frame.scope, "module", name)
        is_absolute = Const(0).equals(frame.stack[-2])
        if "." in name or not is_absolute or getattr(module, "value", MISSING) is MISSING:
            raise Unsupported(f"imports {name}")
        return self._deliver(frame, 2, module)

    # Operations and calls

    def apply(self, frame: Frame, operation: tuple[str, int]) -> str | None:
        name, count = operation
        operands = frame.stack[len(frame.stack) - count :]
        return self._deliver_outcome(frame, count, RULES[name](self.builder, *operands))

    def attribute(self, frame: Frame, name: str) -> str | None:
        return self._deliver_outcome(frame, 1, attribute(self.builder, frame.stack[-1], name))

    def unpack(self, frame: Frame, count: int) -> None:
        frame.stack[-1:] = reversed(containers.unpack(self.builder, frame.stack[-1], count))

    def make_function(self, frame: Frame, _: None) -> None:
        frame.stack[-1] = calls.make_function(frame.stack[-1].value, frame.scope)

    def call(self, frame: Frame, signature: tuple[int, tuple[str, ...]]) -> str | None:
        count, names = signature
        # Below the arguments lie the function and either a null or one more argument.
        callee, *arguments = filter(None, frame.stack[-count - 2 :])
        positional = len(arguments) - len(names)
        keywords = dict(zip(names, arguments[positional:], strict=True))
        result = calls.call(self.builder, callee, arguments[:positional], keywords)
        return self._deliver(frame, count + 2, result)

    def call_star(self, frame: Frame, has_keywords: bool) -> str | None:
        consumed = 3 + has_keywords
        callee, *given, sequence = filter(None, frame.stack[-consumed:])
        keywords: calls.Keywords = {}
        if has_keywords:
            if kind_of(given[0]) != "dict of keywords":
                raise Unsupported("passes a dict with **")
            keywords = dict(zip(given[0].detail, given[0].items, strict=True))
        if sequence.tag in SEQUENCES and isinstance(sequence, Var):
            count = calls.guess_argument_count(callee, sequence.shape.width) or self.unknown_count()
            spread = containers.unpack(self.builder, sequence, count)
            frame.stack[-1] = Compound("tuple", tuple(spread))
            self._ready.append(self.builder.state)
            return _ENDED
        result = calls.call(self.builder, callee, sequence.items, keywords)
        return self._deliver(frame, consumed, result)

    def unknown_count(self) -> int:
        raise Unsupported("passes an unknown number of arguments with *")

    def leave(self, frame: Frame, _: None) -> str:
        state = self.builder.state
        if len(state.frames) == 1:
            self._finish(frame.stack[-1])
            return _ENDED
        state.frames.pop()
        caller = state.frames[-1]
        if frame.routine.is_generator:
            return self._exhaust(state)
        caller.stack.append(frame.stack[-1])
        caller.place += 1
        return self._wait(state)

    def fail(self, frame: Frame, _: None) -> None:
        raise Raises

    def unsupported(self, frame: Frame, reason: str) -> None:
        raise Unsupported(reason)

    # Jumps

    def jump(self, frame: Frame, target: int) -> str:
        frame.place = target
        return _MOVED

    def jump_if_true(self, frame: Frame, target: int) -> str:
        return self._choose(frame, target, frame.place + 1)

    def jump_if_false(self, frame: Frame, target: int) -> str:
        return self._choose(frame, frame.place + 1, target)

    def _choose(self, frame: Frame, if_true: int, if_false: int) -> str:
        holds = truth(self.builder, frame.stack[-1])
        frame.stack.pop()
        if isinstance(holds, Const):
            return self.jump(frame, if_true if holds.value else if_false)
        state = self.builder.state
        frame.place = if_true
        self._wait(self._branch(state, holds.variable))
        frame.place = if_false
        return self._wait(state)

    # Iterators and generators

    def iterate(self, frame: Frame, _: None) -> str | None:
        return self._deliver_outcome(frame, 1, containers.iterate(self.builder, frame.stack[-1]))

    def next(self, frame: Frame, _: int) -> str:
        builder, state = self.builder, self.builder.state
        ref = frame.stack[-1]
        assert isinstance(ref, Ref)
        iterator = state.objects[ref]
        if iterator.kind == _FINISHED.kind:
            return self._exhaust(state)
        if iterator.kind == _RUNNING.kind:
            raise Raises
        if iterator.kind == "generator":
            routine, scope, place = iterator.detail
            variables, size = list(iterator.items), len(routine.names)
            state.objects[ref] = _RUNNING
            stack = [*variables[size:], Const(None)]
            state.frames.append(Frame(routine, scope, place, variables[:size], stack))
            return _MOVED

        is_range = iterator.kind == "range iterator"
        if is_range:
            has_more = self._range_has_more(*iterator.items)
        else:
            sequence, position = iterator.items
            size = containers.length(builder, sequence)
            has_more = builder.integer("ilt", position.variable, size)
        builder.state = body = self._branch(state, has_more)
        self._exhaust(state)
        if is_range:
            item, stop, step = iterator.items
            if isinstance(step, Const) and abs(step.value) == 1:
                following = builder.integer("iadd", item.variable, builder.word(step))
            else:
                following = builder.checked("iadd", item.variable, builder.word(step))
            parts: tuple[Value, ...] = Var(INT, following), stop, step
        else:
            address = containers.item_address(builder, sequence, position.variable)
            item = builder.load(address, 0, sequence.shape.part("item"), sequence)
            parts = sequence, Var(INT, builder.integer("iadd", position.variable, builder.const(1)))
        body.objects[ref] = Compound(iterator.kind, parts)
        body.frames[-1].stack.append(item)
        body.frames[-1].place += 1
        return self._wait(body)

    def _range_has_more(self, current: Var, stop: Value, step: Value) -> int:
        emit, end = self.builder.integer, self.builder.word(stop)
        if isinstance(step, Const):
            return emit("ilt" if step.value > 0 else "igt", current.variable, end)
        rises = emit("igt", self.builder.word(step), self.builder.const(0))
        below, above = emit("ilt", current.variable, end), emit("igt", current.variable, end)
        return emit("select", rises, below, above)

    def _exhaust(self, state: State) -> str:
        """Leaves the loop whose `next` the top frame is at."""
        frame = state.frames[-1]
        state.objects[frame.stack.pop()] = _FINISHED
        frame.place = frame.routine.instructions[frame.place][1]
        return self._wait(state)

    def _put_aside(self, frame: Frame) -> Compound:
        self.builder.state.frames.pop()
        frame.place += 1
        frame.forget_dead_variables()
        detail = frame.routine, frame.scope, frame.place
        return Compound("generator", (*frame.locals, *frame.stack), detail)

    def make_generator(self, frame: Frame, _: None) -> str:
        state = self.builder.state
        return self._resume_caller(state.allocate(self._put_aside(frame)))

    def suspend(self, frame: Frame, _: None) -> str:
        state = self.builder.state
        item = frame.stack.pop()
        generator = self._put_aside(frame)
        state.objects[state.frames[-1].stack[-1]] = generator
        return self._resume_caller(item)

    def _resume_caller(self, value: Value) -> str:
        caller = self.builder.state.frames[-1]
        caller.stack.append(value)
        caller.place += 1
        return _MOVED


def explain(builder: Builder, error: Exception) -> str:
    """The reason, after the line of the user's own code that the compiler had reached."""
    if not isinstance(error, Unsupported):
        return f"{FAULT}: {error!r}"
    frames = [frame for frame in builder.state.frames if not calls.is_internal(frame.scope)]
    theirs = [f for f in frames if not str(f.scope.__module__).startswith("firesteel.")] or frames
    if not theirs:
        return str(error)
    file = theirs[0].routine.code.co_filename
    frame = [frame for frame in theirs if frame.routine.code.co_filename == file][-1]
    inside = "" if frame is frames[-1] else f" (inside {frames[-1].routine.code.co_name})"
    return f"line {frame.routine.line(frame.place)}: {error}{inside}"
