"""Checks of the arguments that users pass to DataFrame, Column and their relatives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from firesteel.errors import PySparkTypeError, PySparkValueError


def wrong_type(name: str, expected: str, value: object) -> PySparkTypeError:
    """The error for an argument that is not of the `expected` type."""
    actual = type(value).__name__
    return PySparkTypeError(
        f"`{name}` must be {expected}, but is {actual}.",
        errorClass="NOT_EXPECTED_TYPE",
        messageParameters={"arg_name": name, "expected_type": expected, "arg_type": actual},
    )


def expect(name: str, value: object, *types: type) -> None:
    """Raises unless `value` is of one of `types`."""
    if not isinstance(value, types):
        raise wrong_type(name, " or ".join(kind.__name__ for kind in types), value)


def expect_one_of(name: str, value: object, allowed: Sequence[str]) -> None:
    """Raises unless `value` is among `allowed`."""
    if value not in allowed:
        raise PySparkValueError(
            f"`{name}` must be one of {list(allowed)}, but is {value!r}.",
            errorClass="VALUE_NOT_ALLOWED",
            messageParameters={"arg_name": name, "allowed_values": str(list(allowed))},
        )


def spread(arguments: Sequence[Any]) -> Sequence[Any]:
    """The items of `f(a, b)` and of `f([a, b])` alike."""
    if len(arguments) == 1 and isinstance(arguments[0], list | tuple):
        return arguments[0]
    return arguments


def names_of(name: str, value: str | Sequence[str]) -> list[str]:
    """One column name, or a list or tuple of them, as a list."""
    expect(name, value, list, str, tuple)
    names = [value] if isinstance(value, str) else list(value)
    for item in names:
        expect(name, item, str)
    return names
