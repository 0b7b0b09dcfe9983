"""Parameters declared as data: one line gives the default, the check, the getter and the setter.

class NGram(Stage):
    n = Setting("how many words make a term", To.toInt, 2, at_least(1))
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from firesteel.errors import IllegalArgumentException
from firesteel.ml.param import Param, Params, TypeConverters


class Rule(NamedTuple):
    """A condition on a value, and the words that follow "must be"."""

    holds: Callable[[Any], bool]
    wording: str


def at_least(least: float) -> Rule:
    return Rule(lambda value: value >= least, f"at least {least}")


def between(least: float, most: float) -> Rule:
    return Rule(lambda value: least <= value <= most, f"between {least} and {most}")


def each(rule: Rule) -> Rule:
    return Rule(lambda values: all(map(rule.holds, values)), f"a list, each item {rule.wording}")


class Setting(Param[Any]):
    """A parameter that takes its name from the class attribute that holds it.

    A default that is callable gets the new instance.
    """

    def __init__(
        self, doc: str, convert: Callable[[Any], Any], default: Any = None, rule: Rule | None = None
    ) -> None:
        super().__init__(Params._dummy(), "", doc, self._checked)
        self._convert, self._default, self._rule = convert, default, rule

    def _checked(self, value: Any) -> Any:
        value = self._convert(value)
        if self._rule and not self._rule.holds(value):
            message = f"{self.name} must be {self._rule.wording}, but is {value!r}."
            raise IllegalArgumentException(message)
        return value

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

        def getter(self: Params) -> Any:
            return self.getOrDefault(name)

        def setter(self: Params, value: Any) -> Params:
            return self._set(**{name: value})

        for verb, method in (("get", getter), ("set", setter)):
            method.__name__ = verb + name[0].upper() + name[1:]
            method.__qualname__ = f"{owner.__name__}.{method.__name__}"
            method.__doc__ = f"{verb.title()}s {name}: {self.doc}."
            if method.__name__ not in vars(owner):
                setattr(owner, method.__name__, method)

    def _attach(self, owner: Params) -> None:
        super()._attach(owner)
        if self._default is not None:
            default = self._default(owner) if callable(self._default) else self._default
            owner._setDefault(**{self.name: default})


def choice(doc: str, *options: str) -> Setting:
    """A setting that is one of some words; the first is the default."""
    wording = "one of " + ", ".join(options)
    rule = Rule(options.__contains__, wording)
    return Setting(f"{doc}; {wording}", TypeConverters.toString, options[0], rule)
