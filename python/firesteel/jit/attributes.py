"""Reading attributes: methods of plain values, and members of captured modules and objects.

No code that assigns an attribute is compiled, so a captured object's members are constants.
"""

import random
from types import FunctionType, MemberDescriptorType, MethodDescriptorType, ModuleType
from typing import Any

from firesteel.jit import draws, records, streams
from firesteel.jit.bindings import MISSING
from firesteel.jit.builder import Builder
from firesteel.jit.registry import REPLACEMENTS, RULES, Call, Outcome
from firesteel.jit.values import OBJECT, TYPES, Compound, Const, Raises, Unsupported, Value

_PLAIN_LOOKUPS = (object.__getattribute__, tuple.__getattribute__, random.Random.__getattribute__)


def has_method(owner: int | str, name: str) -> bool:
    return (owner, name) in RULES or (owner, name) in REPLACEMENTS


def attribute(builder: Builder, owner: Value, name: str) -> Outcome:
    if owner.tag != OBJECT:
        if has_method(owner.tag, name):
            return Compound("method", (owner,), (owner.tag, name))
        if not hasattr(TYPES[owner.tag], name):
            raise Raises
        raise Unsupported(f"uses {TYPES[owner.tag].__name__}.{name}")
    found: Outcome | None = None
    if draws.is_generator(owner):
        found = _of_generator(builder, owner, name)
    elif streams.is_stream(owner) and has_method(streams.KIND, name):
        found = Compound("method", (owner,), (streams.KIND, name))
    elif isinstance(owner, Compound) and owner.kind == records.NAMED_TUPLE:
        found = records.attribute(builder, owner, name)
    elif isinstance(owner, Const):
        found = _of_object(builder, owner, name)
    if found is None:
        raise Unsupported(f"reads the attribute {name}")
    return found


def _of_generator(builder: Builder, generator: Value, name: str) -> Value | None:
    if name == "gauss_next":
        return draws.spare_gauss(builder, generator)
    if has_method(draws.KIND, name):
        return Compound("method", (generator,), (draws.KIND, name))
    function = builder.bindings.get(random.Random, "class", name)
    if type(function) is not FunctionType or name in ("getstate", "setstate"):
        return None
    return Compound("bound function", (Const(function), generator))


def _is_descriptor(member: Any) -> bool:
    return hasattr(type(member), "__get__")


def _of_object(builder: Builder, owner: Const, name: str) -> Outcome | None:
    thing, get = owner.value, builder.bindings.get
    kind = type(thing)
    if kind is ModuleType:
        if get(thing, "own", name) is MISSING:
            raise Unsupported(f"uses {thing.__name__}.{name}")
        return builder.capture(thing, "own", name)
    if name in getattr(kind, "_jit_constant_attributes", ()):
        return builder.capture(thing, "broadcast", name)
    is_class = issubclass(kind, type)
    if kind.__getattribute__ not in ((type.__getattribute__,) if is_class else _PLAIN_LOOKUPS):
        return None
    how = "class" if is_class else "inherited"
    member = get(thing, how, name)
    if not is_class:
        if type(member) is property:
            return Call(builder.capture(member, "attribute", "fget"), owner)
        if type(member) is MemberDescriptorType or type(member).__name__ == "_tuplegetter":
            return builder.capture(thing, "attribute", name)
        if hasattr(type(member), "__set__") or hasattr(type(member), "__delete__"):
            return None
        if get(thing, "own", name) is not MISSING:
            return builder.capture(thing, "own", name)
    if type(member) is staticmethod:
        return builder.capture(member, "attribute", "__func__")
    if type(member) is classmethod and is_class:
        return Compound("bound function", (builder.capture(member, "attribute", "__func__"), owner))
    if type(member) is FunctionType and not is_class:
        return Compound("bound function", (Const(member), owner))
    if is_class and type(member) in (FunctionType, MethodDescriptorType):
        return Const(member)
    if member is MISSING or _is_descriptor(member):
        return None
    return builder.capture(thing, how, name)
