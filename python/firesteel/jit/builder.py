"""Emits the instructions of `_core.Program`, and moves values into and out of the heap's form."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

from firesteel.jit.bindings import LONGEST_UNPACKED_TUPLE, Bindings
from firesteel.jit.blocks import new_heap
from firesteel.jit.state import Code, State
from firesteel.jit.values import (
    BOOL,
    CAPTURED,
    FLOAT,
    FRESH,
    GREATEST_INT,
    INT,
    LEAST_INT,
    LOADED,
    NONE,
    OBJECT,
    SAMPLE_BREADTH,
    SET,
    STR,
    TAGS,
    TUPLE,
    Compound,
    Const,
    Dyn,
    Raises,
    Shape,
    Unsupported,
    Value,
    Var,
    constant,
    describe_value,
)

BAIL_LABEL = 0
_NEVER_ALLOCATE = frozenset("mark release seed eq lt le contains get hash".split())


def float_bits(value: float) -> int:
    return int(struct.unpack("q", struct.pack("d", value))[0])


class Builder:
    """Instructions go to the open block of `state`, the state that is being run."""

    state: State

    def __init__(self, bindings: Bindings, argument_count: int) -> None:
        self.bindings = bindings
        self.blocks: list[Code] = []
        self.floats: set[int] = set()
        self.constants = new_heap()
        self.captured: dict[int, int] = {}
        """For the number of each read whose value is an argument, which argument."""
        self.cursors: dict[int, tuple[int, int]] = {}
        """For each argument that is a random generator, the variables of its next and end."""
        self.allocates = False
        self.seeds = False
        self.changes_loaded = False
        """Whether the code changes a container that it may not have made itself."""
        self.may_read_ahead = True
        """Whether an item of a captured container may be read before the program runs."""
        self.has_read_ahead = False
        self.takes_records = False
        """Whether the outermost function takes apart any dict that a call returns to it."""
        self.sample_breadth = SAMPLE_BREADTH
        self.captured_shapes: dict[int, Shape] = {}
        """For the number of each read that gives a container, the types in it."""
        self._argument_count = argument_count
        self._variables = 0
        self._labels = BAIL_LABEL
        self._pool: dict[Any, int] = {}

    def variable(self, is_float: bool = False) -> int:
        number = self._variables
        self._variables += 1
        if is_float:
            self.floats.add(number)
        return number

    def label(self) -> int:
        self._labels += 1
        return self._labels

    def block(self, kind: str = "label") -> Code:
        code: Code = [(kind, self.label())]
        self.blocks.append(code)
        return code

    def emit(self, *instruction: Any) -> None:
        self.state.code.append(instruction)

    def integer(self, name: str, *operands: int) -> int:
        """Emits an instruction that sets a new integer variable."""
        result = self._variables
        self._variables += 1
        self.state.code.append((name, result, *operands))
        return result

    def double(self, name: str, *operands: int) -> int:
        result = self.integer(name, *operands)
        self.floats.add(result)
        return result

    def const(self, value: int) -> int:
        return self.integer("const", value)

    def double_const(self, value: float) -> int:
        return self.double("const", float_bits(value))

    def checked(self, name: str, left: int, right: int) -> int:
        return self.integer(f"{name}_checked", left, right, BAIL_LABEL)

    def require(self, condition: int) -> None:
        """Bails out unless the condition holds."""
        passed = self.label()
        self.state.code += [("branch", condition, passed, BAIL_LABEL), ("label", passed)]

    def word(self, value: Value) -> int:
        """The integer variable of an int, a bool or an address."""
        if isinstance(value, Var):
            return value.variable
        if isinstance(value, Compound) and value.tag == TUPLE:
            return self.materialise(value).variable
        if not isinstance(value, Const) or value.tag == OBJECT:
            raise Unsupported(f"stores or returns {describe_value(value)}")
        if value.tag == STR:
            return self.pooled(value.value, value.value)
        number = int(value.value or 0)
        if not LEAST_INT <= number <= GREATEST_INT:
            raise Unsupported("uses an int past 64 bits")
        return self.const(number)

    def real(self, value: Value) -> int:
        """The float variable of a number."""
        if isinstance(value, Const):
            try:
                return self.double_const(float(value.value))
            except OverflowError:
                raise Raises from None
        word = self.word(value)
        return word if value.tag == FLOAT else self.double("to_float", word)

    def pooled(self, key: Any, value: Any) -> int:
        """The address of a value that is made once, with the program."""
        if key not in self._pool:
            packed = self.constants.pack(value)
            if packed is None:
                raise Unsupported(f"uses the constant {value!r:.40}")
            self._pool[key] = packed[1]
        return self.const(self._pool[key])

    def materialise(self, value: Value) -> Var:
        """A scalar in a variable, or a tuple on the heap."""
        if isinstance(value, Var):
            return value
        if value.tag == FLOAT:
            return Var(FLOAT, self.real(value))
        if not isinstance(value, Compound) or value.tag != TUPLE:
            return Var(value.tag, self.word(value))
        shape = Shape()
        if all(type(item) is Const and item.tag != OBJECT for item in value.items):
            items = tuple(item.value for item in value.items)
            address = self.pooled((repr(items), *map(_float_key, items)), items)
        else:
            address = self.runtime("tuple", value.items)[1]
        shape.expect(value)
        return Var(TUPLE, address, shape)

    def box(self, value: Value) -> tuple[int, int]:
        """The variables of a tag and a payload, for a value that may be kept."""
        if isinstance(value, Var) and value.tag == SET and value.origin == CAPTURED:
            # The heap does not tell a frozenset from a set.
            raise Unsupported("stores or returns a captured set")
        return self.operand(value)

    def operand(self, value: Value) -> tuple[int, int]:
        if isinstance(value, Dyn):
            return value.tag_variable, value.variable
        if value.tag == FLOAT:
            return self.const(FLOAT), self.integer("bitcast", self.real(value))
        payload = self.word(value)
        return self.const(value.tag), payload

    def unbox(
        self, tag: int, payload: int, shape: Shape | None = None, origin: int = FRESH
    ) -> Value:
        if tag == NONE:
            return Const(None)
        if tag == FLOAT:
            return Var(FLOAT, self.double("bitcast", payload))
        return Var(tag, payload, shape, origin)

    def runtime(self, name: str, operands: Sequence[Value]) -> tuple[int, int]:
        """Calls an operation of the core, and gives the variables of its result."""
        reads_first = name in ("contains", "sorted", "to_set", "eq")
        words = [
            word
            for position, operand in enumerate(operands)
            for word in (self.operand if reads_first and not position else self.box)(operand)
        ]
        tag, payload = self.variable(), self.variable()
        self.emit(f"op:{name}", tag, payload, BAIL_LABEL, *words)
        self.allocates |= name not in _NEVER_ALLOCATE
        return tag, payload

    def call(self, name: str, tag: int, *operands: Value, shape: Shape | None = None) -> Value:
        """Calls an operation whose result is known to have this tag."""
        return self.unbox(tag, self.runtime(name, operands)[1], shape)

    def load(self, address: int, offset: int, shape: Shape, container: Var) -> Dyn:
        tag = self.integer("load", address, offset)
        payload = self.integer("load", address, offset + 8)
        return Dyn(tag, payload, shape, max(container.origin, LOADED))

    def store(self, address: int, words: tuple[int, int]) -> None:
        self.emit("store", words[0], address, 0)
        self.emit("store", words[1], address, 8)

    def will_change(self, container: Var) -> None:
        if container.origin == CAPTURED:
            raise Unsupported("changes a captured or broadcast value")
        self.changes_loaded |= container.origin == LOADED

    def argument_of(self, read: int) -> int:
        return self.captured.setdefault(read, self._argument_count + len(self.captured))

    def capture(self, owner: Any, how: str, name: Any = None) -> Value:
        """Reads a value from outside the code, as a constant or as an argument."""
        value, read = self.bindings.read(owner, how, name)
        if read is None:
            return constant(value)
        kind = type(value)
        if kind is tuple and len(value) <= LONGEST_UNPACKED_TUPLE:
            items = [self.capture(value, "item", position) for position in range(len(value))]
            return Compound("tuple", tuple(items))
        if kind is range:
            ends = [self.capture(value, "attribute", part) for part in ("start", "stop", "step")]
            return Compound("range", tuple(ends))
        tag = SET if kind is frozenset else TAGS.get(kind, OBJECT)
        if tag <= BOOL or (tag in (INT, STR) and not self.bindings.varies(read)):
            return Const(value)
        word = self.integer("argument", self.argument_of(read))
        if tag < TUPLE:
            return self.unbox(tag, word)
        if read not in self.captured_shapes:
            shape = Shape() if tag == SET else Shape().observe(value, self.sample_breadth)
            self.captured_shapes[read] = shape
        return Var(tag, word, self.captured_shapes[read], CAPTURED, value)


def _float_key(item: Any) -> int | None:
    return float_bits(item) if type(item) is float else None
