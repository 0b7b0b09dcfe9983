"""The tables that say how each operation, built-in function and method is compiled.

A *rule* takes the builder and values, emits instructions, and gives a value. It may also give a
`Call`, to go on in a function of the prelude. It must ask for every `tag` that it needs before it
changes an object, because it starts again whenever a type has to be settled.

A key is the name of an instruction's operation, a (tag or kind, name) pair for a method, or the
built-in function itself.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from firesteel.jit.values import Value


class Call:
    """Asks to call `function`: a value, or the name of a function of the prelude."""

    def __init__(self, function: Value | str, *arguments: Value) -> None:
        self.function = function
        self.arguments = arguments


Outcome = Value | Call
Rule = Callable[..., Outcome]
F = TypeVar("F", bound=Callable[..., Any])

RULES: dict[Any, Rule] = {}
REPLACEMENTS: dict[Any, Callable[..., Any]] = {}
"""Python functions that are compiled in place of built-in ones, where no rule applies."""


class Primitive:
    """A rule that the prelude calls by name. It has no meaning outside compiled code."""

    def __init__(self, name: str) -> None:
        self.__name__ = name


def _registrar(table: dict[Any, Any], keys: tuple[Any, ...]) -> Callable[[F], F]:
    def register(function: F) -> F:
        table.update(dict.fromkeys(keys, function))
        return function

    return register


def rule(*keys: Any) -> Callable[[F], F]:
    return _registrar(RULES, keys)


def replaces(*keys: Any) -> Callable[[F], F]:
    return _registrar(REPLACEMENTS, keys)


def primitive(function: Rule) -> Any:
    handle = Primitive(function.__name__)
    RULES[handle] = function
    return handle
