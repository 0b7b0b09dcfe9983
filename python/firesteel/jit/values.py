"""What the compiler knows about a Python value.

A `Const` is known in full, and a `Var` by its type. A `Dyn` has a type that only the running code
knows: asking for its `tag` makes the specialiser fork on the types that it is likely to have. A
`Compound` (a tuple, a range, a closure) exists only as its parts, and so takes no memory. A `Ref`
names a compound that can change, such as an iterator.
"""

from __future__ import annotations

import itertools
from typing import Any

OBJECT = -1
NONE, BOOL, INT, FLOAT, STR, TUPLE, LIST, DICT, SET, GENERATOR = range(10)
TYPES: list[type] = [type(None), bool, int, float, str, tuple, list, dict, set]
TAGS = {kind: tag for tag, kind in enumerate(TYPES)}
INTEGRAL = (BOOL, INT)
NUMERIC = (BOOL, INT, FLOAT)
SEQUENCES = (TUPLE, LIST)
LEAST_INT, GREATEST_INT = -(1 << 63), (1 << 63) - 1
SAMPLE_BREADTH = 32

# Where a container came from: made by this code, read from the heap, or bound from outside.
FRESH, LOADED, CAPTURED = range(3)


class Unsupported(Exception):
    """The function can't be compiled. The message completes a sentence about it."""


class Raises(Exception):
    """On this path CPython would raise, or might differ: the running code hands over to it."""


class NeedType(Exception):
    """The instruction must be tried again for each type that this value may have."""

    def __init__(self, value: Dyn) -> None:
        self.value = value


class Shape:
    """The types expected in a place on the heap, and in the parts of containers kept there.

    A shape is only a guess, which compiled code checks. Places that exchange values share one.
    """

    __slots__ = ("_merged_into", "_parts", "_tags")

    def __init__(self, *tags: int) -> None:
        self._tags = set(tags)
        self._parts: dict[int | str, Shape] = {}
        self._merged_into: Shape | None = None

    def _root(self) -> Shape:
        shape = self
        while shape._merged_into is not None:
            shape = shape._merged_into
        return shape

    @property
    def tags(self) -> set[int]:
        return self._root()._tags

    @property
    def width(self) -> int:
        """The length of the tuples kept here, or 0 if it is not known."""
        return sum(isinstance(name, int) for name in self._root()._parts)

    def part(self, name: int | str) -> Shape:
        """A tuple's position, any "item" of a sequence, or a dict's "key" or "value"."""
        parts = self._root()._parts
        if isinstance(name, int) and "item" in parts:
            return parts["item"]
        if name not in parts:
            parts[name] = Shape()
            if name == "item":
                self._forget_positions()
        return self._root()._parts[name]

    def _forget_positions(self) -> None:
        parts = self._root()._parts
        if "item" in parts:
            items = parts["item"]
            for part in [part for name, part in parts.items() if isinstance(name, int)]:
                items.unify(part)

    def places(self) -> set[Shape]:
        """This place and all within it. Two shapes with one in common may hold the same object."""
        found: set[Shape] = set()
        waiting = [self]
        while waiting:
            shape = waiting.pop()._root()
            if shape not in found:
                found.add(shape)
                waiting += shape._parts.values()
        return found

    def is_among(self, places: set[Shape]) -> bool:
        return self._root() in places

    def unify(self, other: Shape) -> None:
        mine, theirs = self._root(), other._root()
        if mine is theirs:
            return
        theirs._merged_into = mine
        mine._tags |= theirs._tags
        for name, part in list(theirs._parts.items()):
            self._root()._parts.setdefault(name, part).unify(part)
        self._forget_positions()

    def expect(self, value: Value) -> None:
        """Notes that compiled code may put this value here."""
        if isinstance(value, Dyn):
            self.unify(value.shape)
            return
        self.tags.add(value.tag)
        if isinstance(value, Compound):
            for position, item in enumerate(value.items):
                self.part(position).expect(item)
        elif isinstance(value, Var) and value.tag >= TUPLE:
            self.unify(value.shape)

    def observe(self, example: Any, breadth: int = SAMPLE_BREADTH) -> Shape:
        """Notes the types in a sample of a real value."""
        tag = TAGS.get(type(example))
        if tag is None:
            raise Unsupported(f"uses {describe_type(type(example))}")
        self.tags.add(tag)
        inner = breadth // 2
        if tag == TUPLE and len(example) <= 32 and breadth:
            for position, item in enumerate(example):
                self.part(position).observe(item, inner)
        elif tag == DICT:
            for key, item in itertools.islice(example.items(), breadth):
                self.part("key").observe(key, inner)
                self.part("value").observe(item, inner)
        elif tag >= TUPLE:
            for item in itertools.islice(example, breadth):
                self.part("item").observe(item, inner)
        return self


class Const:
    """A scalar; or, with the tag `OBJECT`, something like a function or a module."""

    __slots__ = ("tag", "value")

    def __init__(self, value: Any) -> None:
        self.value = value
        tag = TAGS.get(type(value), OBJECT)
        self.tag = tag if tag <= STR else OBJECT

    def equals(self, other: Value) -> bool:
        if not isinstance(other, Const) or other.tag != self.tag:
            return False
        if self.tag == FLOAT:
            return self.value is other.value or repr(self.value) == repr(other.value) != "nan"
        return bool(self.value == other.value)


_NO_PARTS = Shape()


class Var:
    """A number, or the address of a value on the heap, in a machine variable.

    `source` is the captured container that this is a copy of, where that is certain.
    """

    __slots__ = ("origin", "shape", "source", "tag", "variable")

    def __init__(
        self,
        tag: int,
        variable: int,
        shape: Shape | None = None,
        origin: int = FRESH,
        source: Any = None,
    ) -> None:
        self.tag = tag
        self.variable = variable
        self.shape = _NO_PARTS if tag < TUPLE else shape or Shape()
        self.origin = FRESH if tag < TUPLE else origin
        self.source = source


class Dyn:
    """A tag and a payload, each in a machine variable."""

    __slots__ = ("origin", "shape", "tag_variable", "variable")

    def __init__(self, tag_variable: int, variable: int, shape: Shape, origin: int) -> None:
        self.tag_variable = tag_variable
        self.variable = variable
        self.shape = shape
        self.origin = origin

    @property
    def tag(self) -> int:
        raise NeedType(self)


class Compound:
    """`detail` is whatever about it is the same in every run, and is hashable."""

    __slots__ = ("detail", "items", "kind", "tag")

    def __init__(self, kind: str, items: tuple[Any, ...] = (), detail: Any = None) -> None:
        self.kind = kind
        self.items = items
        self.detail = detail
        self.tag = TUPLE if kind == "tuple" else OBJECT


class Ref:
    """An iterator or a closure's cell. Each state holds its own version of the contents."""

    __slots__ = ()
    tag = OBJECT


Value = Const | Var | Dyn | Compound | Ref


def constant(value: Any) -> Value:
    if type(value) is tuple:
        return Compound("tuple", tuple(map(constant, value)))
    return Const(value)


def kind_of(value: Value) -> str | None:
    return value.kind if isinstance(value, Compound) else None


def origin_of(value: Value) -> int:
    return value.origin if isinstance(value, Var | Dyn) else FRESH


def describe_type(kind: type) -> str:
    module = "" if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}."
    return f"a value of type {module}{kind.__qualname__}"


def describe_value(value: Value) -> str:
    if isinstance(value, Const):
        return describe_type(type(value.value))
    if isinstance(value, Var):
        return describe_type(TYPES[value.tag])
    if isinstance(value, Compound):
        return f"a {value.kind}"
    return "an iterator" if isinstance(value, Ref) else "a row's value"


def misuse(*operands: Value) -> Exception:
    """The outcome of an operation that has no rule for these operands.

    Between plain values that is CPython's TypeError; anything else may define the operation.
    """
    for operand in operands:
        if not isinstance(operand, Dyn) and operand.tag == OBJECT:
            return Unsupported(f"computes with {describe_value(operand)}")
    return Raises()
