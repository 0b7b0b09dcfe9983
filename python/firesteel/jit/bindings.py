"""Records what a program took from outside its code, so that it is reused only where that holds.

The compiler reaches globals, closures, defaults and attributes by a chain of reads that starts at
the user's functions. Repeating those reads for other function objects, and comparing fingerprints,
tells whether the program fits them too. Floats, containers and random generators are arguments of
the program, so only their types must match. So is an int or a string that has been seen to change.
"""

import importlib
import random
import sys
from collections.abc import Callable, Sequence
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from firesteel.jit.values import GREATEST_INT, LEAST_INT

MISSING = object()
LONGEST_UNPACKED_TUPLE = 16
_SCALARS = (type(None), bool, int, float, str)
_METHOD_OWNERS = (random.Random, str, tuple, list, dict)
_COMPARED_BY_IDENTITY = ("builtin_function_or_method", "method_descriptor", "object")

Path = tuple[Any, ...]


def _global(function: Any, name: str) -> Any:
    found = function.__globals__.get(name, MISSING)
    return function.__builtins__.get(name, MISSING) if found is MISSING else found


def _class_member(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), MISSING)


def _module(_: Any, name: str) -> Any:
    if name in ("math", "operator", "random", "itertools", "functools", "bisect"):
        return importlib.import_module(name)
    return sys.modules.get(name, MISSING)


# None of these runs a user's code.
_READERS: dict[str, Callable[[Any, Any], Any]] = {
    "global": _global,
    "module": _module,
    "attribute": getattr,
    "broadcast": getattr,
    "address": lambda stream, _: stream.address,
    "item": lambda container, key: container[key],
    "own": lambda owner, name: vars(owner).get(name, MISSING),
    "inherited": lambda owner, name: _class_member(type(owner), name),
    "class": _class_member,
    "values": lambda table, _: tuple(table.values()),
    "keys": lambda table, _: tuple(table),
    "reduced": lambda getter, _: getter.__reduce__()[1],
}


def _read(owner: Any, how: str, name: Any) -> Any:
    try:
        return _READERS[how](owner, name)
    except (AttributeError, LookupError, TypeError, ValueError):
        return MISSING


def is_bound_built_in(value: Any) -> bool:
    """Whether it is a method like `random.random` or `", ".join`."""
    return type(value) is BuiltinFunctionType and type(value.__self__) in _METHOD_OWNERS


def _fingerprint(value: Any, varies: bool) -> Any:
    kind = type(value)
    if kind is float or (varies and can_vary(value)):
        return kind
    if kind in _SCALARS:
        return kind, value
    if kind is FunctionType:
        return value.__module__, value.__code__
    if kind is tuple:
        return kind, min(len(value), LONGEST_UNPACKED_TUPLE + 1)
    if kind is random.Random:
        return kind, tuple(vars(value))
    if is_bound_built_in(value):
        return kind, value.__name__
    if kind is ModuleType or issubclass(kind, type) or kind.__name__ in _COMPARED_BY_IDENTITY:
        return id(value), value
    return kind


def can_vary(value: Any) -> bool:
    """Whether a program can take this int or string as an argument."""
    return type(value) is str or (type(value) is int and LEAST_INT <= value <= GREATEST_INT)


class Bindings:
    """The reads of one compilation. Reads are numbered; number 0 gives the functions."""

    def __init__(self, functions: Sequence[Any], varying: set[Path]) -> None:
        self.objects: list[Any] = [list(functions)]
        self._varying = varying
        self._paths: list[Path] = [()]
        self._reads: list[tuple[int, str, Any, bool, Any]] = []
        self._by_path: dict[Path, int] = {}
        self._by_identity = {id(self.objects[0]): 0}
        self._varies = [False]

    def read(self, owner: Any, how: str, name: Any = None) -> tuple[Any, int | None]:
        """A value and the number of its read, which is `None` for the compiler's own objects."""
        parent = self._by_identity.get(id(owner))
        if parent is None:
            return _read(owner, how, name), None
        path = (*self._paths[parent], how, name)
        number = self._by_path.get(path)
        if number is None:
            value, number = _read(owner, how, name), len(self.objects)
            varies = how == "address" or path in self._varying
            self.objects.append(value)
            self._paths.append(path)
            self._varies.append(varies)
            self._by_path[path] = number
            mark = _mark(value, number, varies, self._by_identity)
            self._reads.append((parent, how, name, varies, mark))
        value = self.objects[number]
        return value, self._by_identity.get(id(value), number)

    def get(self, owner: Any, how: str, name: Any = None) -> Any:
        return self.read(owner, how, name)[0]

    def number_of(self, value: Any) -> int:
        return self._by_identity[id(value)]

    def varies(self, number: int) -> bool:
        return self._varies[number] and can_vary(self.objects[number])

    def is_broadcast(self, number: int) -> bool:
        """Whether the read gives part of a broadcast, which by contract never changes."""
        return "broadcast" in self._paths[number][::2]

    def forget_objects(self) -> None:
        """Lets go of the user's values; only the reads are needed from here on."""
        self.objects = []
        self._by_identity = {}

    def repeat(self, functions: Sequence[Any]) -> list[Any] | None:
        """What each read gives for these functions, or `None` if the program does not fit them."""
        objects: list[Any] = [list(functions)]
        by_identity: dict[int, int] = {}
        fits = True
        for number, (parent, how, name, varies, expected) in enumerate(self._reads, 1):
            value = _read(objects[parent], how, name)
            objects.append(value)
            if _mark(value, number, varies, by_identity) != expected:
                if not can_vary(value) or type(expected) is not tuple:
                    return None
                self._varying.add(self._paths[number])
                fits = False
        return objects if fits else None


def _mark(value: Any, number: int, varies: bool, by_identity: dict[int, int]) -> Any:
    """A fingerprint; or, for an object that an earlier read gave, that read's number."""
    if type(value) not in _SCALARS:
        first = by_identity.setdefault(id(value), number)
        if first != number:
            return first
    return _fingerprint(value, varies)
