"""Values with named fields that exist only as their parts, and so cost nothing to make.

A named tuple can be read and passed on, but not stored: the heap would forget its class. A dict is
a record only where it goes straight back to a loop that takes it apart.
"""

from collections.abc import Sequence
from types import FunctionType
from typing import Any

from firesteel.jit.builder import Builder
from firesteel.jit.registry import Call, Outcome, rule
from firesteel.jit.state import Frame
from firesteel.jit.values import STR, Compound, Const, Unsupported, Value, describe_type, kind_of

NAMED_TUPLE, RECORD = "named tuple", "record"
_INHERITED = (
    "__init__ __getattribute__ __getitem__ __iter__ __len__ __contains__ __reversed__".split()
)


def is_named_tuple_class(builder: Builder, kind: Any) -> bool:
    """Whether calling this makes a tuple with `_fields`, by a `__new__` written in Python."""
    if type(kind) is not type or not issubclass(kind, tuple):
        return False
    get = builder.bindings.get
    return (
        type(get(kind, "class", "_fields")) is tuple
        and type(get(kind, "class", "__new__")) is staticmethod
        and all(get(kind, "class", name) is get(tuple, "class", name) for name in _INHERITED)
    )


@rule(tuple.__new__)
def _new_named_tuple(builder: Builder, kind: Value, items: Value) -> Value:
    if not isinstance(kind, Const) or not is_named_tuple_class(builder, kind.value):
        raise Unsupported("calls tuple.__new__")
    if not isinstance(items, Compound) or items.kind != "tuple":
        raise Unsupported(f"makes {describe_type(kind.value)} from a sequence")
    return Compound(NAMED_TUPLE, items.items, kind.value)


def as_plain_tuple(value: Value) -> Value:
    """For the operations that a named tuple inherits. Any other value stays as it is."""
    if isinstance(value, Compound) and value.kind == NAMED_TUPLE:
        return Compound("tuple", value.items)
    return value


def attribute(builder: Builder, owner: Compound, name: str) -> Outcome | None:
    """A field, property or method of a named tuple."""
    member = builder.bindings.get(owner.detail, "class", name)
    if type(member).__name__ == "_tuplegetter":
        item: Value = owner.items[member.__reduce__()[1][0]]
        return item
    if type(member) is property:
        return Call(builder.capture(member, "attribute", "fget"), owner)
    if type(member) is FunctionType:
        return Compound("bound function", (Const(member), owner))
    return None


def as_record(builder: Builder, keys: Sequence[Value], values: Sequence[Value]) -> Value | None:
    """The dict that is being made, as a record, if nothing but the loop will see it."""
    frames = builder.state.frames[1:]
    if not (builder.takes_records and frames and all(map(_returns_next, frames))):
        return None
    names = tuple(key.value for key in keys if isinstance(key, Const) and key.tag == STR)
    return Compound(RECORD, tuple(values), names) if len(set(names)) == len(keys) else None


def _returns_next(frame: Frame) -> bool:
    name, target = frame.routine.instructions[frame.place + 1]
    return (frame.routine.instructions[target][0] if name == "jump" else name) == "leave"


def fields(value: Value) -> dict[str, Value] | None:
    """The parts of a record or a named tuple, by name."""
    if not isinstance(value, Compound) or kind_of(value) not in (RECORD, NAMED_TUPLE):
        return None
    names = value.detail if value.kind == RECORD else value.detail._fields
    return dict(zip(names, value.items, strict=True))
