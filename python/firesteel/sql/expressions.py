"""Small builders of `Expr` trees, for the methods that are composed from the engine's steps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from firesteel._core import Expr, Frame
from firesteel.sql.conversion import literal
from firesteel.sql.types import StructField, schema_from_json


def apply(name: str, *args: Any, distinct: bool = False) -> Expr:
    """Calls a SQL function. An argument that is not an `Expr` is a literal."""
    return Expr.call(name, [a if isinstance(a, Expr) else literal(a) for a in args], distinct)


def balanced(operator: str, operands: Sequence[Expr]) -> Expr:
    """Joins operands with an associative operator, in a tree that stays shallow."""
    if len(operands) == 1:
        return operands[0]
    middle = len(operands) // 2
    return apply(
        operator, balanced(operator, operands[:middle]), balanced(operator, operands[middle:])
    )


def struct_of(fields: Iterable[tuple[str, Expr]]) -> Expr:
    """A struct of these names and values."""
    return apply("named_struct", *(part for field in fields for part in field))


def as_double(value: Expr) -> Expr:
    return value.cast('"double"')


def as_text(value: Expr) -> Expr:
    return value.cast('"string"')


def fields_of(frame: Frame, items: Sequence[Expr]) -> list[StructField]:
    """The names and types that `items` have over `frame`."""
    return schema_from_json(frame.select(items).schema).fields
