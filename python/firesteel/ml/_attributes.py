"""Spark's `ml_attr` column metadata, which names features and marks the categorical ones.

A column of numbers has one attribute, such as `{"type": "nominal", "vals": ["a", "b"]}`. A column
of vectors has a group: its size, and perhaps its elements' attributes, listed by type.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

Attribute = dict[str, Any]


def group(attributes: Sequence[Attribute]) -> Attribute:
    """The metadata of vectors whose elements have these attributes."""
    by_type: dict[str, list[Attribute]] = {}
    for index, attribute in enumerate(attributes):
        entry = {key: value for key, value in attribute.items() if key != "type"}
        kind = attribute.get("type", "numeric")
        if entry or kind != "numeric":
            by_type.setdefault(kind, []).append(entry | {"idx": index})
    return {"attrs": by_type, "num_attrs": len(attributes)}


def sized(size: int | None) -> Attribute:
    """The metadata of vectors of which only the size may be known."""
    return {} if size is None else {"num_attrs": size}


def members(metadata: Attribute, size: int) -> list[Attribute]:
    """The attribute of each element; it is empty where nothing is known."""
    attributes: list[Attribute] = [{} for _ in range(size)]
    for kind, entries in metadata.get("attrs", {}).items():
        for entry in entries:
            rest = {key: value for key, value in entry.items() if key != "idx"}
            attributes[entry["idx"]] = rest | {"type": kind}
    return attributes


def subset(metadata: Attribute, indices: Sequence[int]) -> Attribute:
    """The metadata of vectors made of these elements."""
    if "attrs" not in metadata:
        return sized(len(indices))
    attributes = members(metadata, metadata["num_attrs"])
    return group([attributes[index] for index in indices])


def nominal(values: Iterable[str], **more: Any) -> Attribute:
    return {"type": "nominal", "vals": list(values), **more}


def categories(attribute: Attribute) -> list[str] | None:
    """The names of a nominal attribute's categories, if they are known."""
    if attribute.get("type") != "nominal":
        return None
    if "num_vals" in attribute:
        return [str(index) for index in range(attribute["num_vals"])]
    return attribute.get("vals")


def number_name(value: float) -> str:
    """A number as Spark writes it in the name of a category."""
    from decimal import Decimal

    number = Decimal(repr(value))
    if not number.is_finite() or value == 0 or 1e-3 <= abs(value) < 1e7:
        return str(number)
    first, *rest = number.normalize().as_tuple().digits
    return f"{'-' * (value < 0)}{first}.{''.join(map(str, rest)) or 0}E{number.adjusted()}"
