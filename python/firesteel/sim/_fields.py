"""What a model returns: its fields, their types, and their values as columns hold them.

Types are Spark's, as JSON values, so that a worker need not import `firesteel.sql`.
"""

from __future__ import annotations

import json
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

_LONGS = range(-(1 << 63), 1 << 63)
_SQL_NAMES = {"long": "bigint"}


def array_of(element: Any) -> dict[str, Any]:
    return {"type": "array", "elementType": element, "containsNull": True}


def schema_json(names: Iterable[str], types: Iterable[Any]) -> str:
    fields = [
        {"name": name, "type": kind, "nullable": True, "metadata": {}}
        for name, kind in zip(names, types, strict=True)
    ]
    return json.dumps({"type": "struct", "fields": fields})


def named_fields(result: Any) -> Mapping[Any, Any] | None:
    """The fields of a dict, a named tuple, a `Row` or a dataclass; else `None`."""
    if isinstance(result, Mapping):
        return result
    if isinstance(result, tuple):
        names = getattr(result, "_fields", None) or getattr(result, "__fields__", None)
        return None if names is None else dict(zip(names, result, strict=True))
    if hasattr(type(result), "__dataclass_fields__"):
        import dataclasses

        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    return None


def field_names(result: Any) -> tuple[Any, ...] | None:
    """`None` for a single value. As in Spark, the fields of a plain tuple are _1, _2, ..."""
    named = named_fields(result)
    if named is not None:
        return tuple(named)
    return tuple(f"_{n + 1}" for n in range(len(result))) if isinstance(result, tuple) else None


def plain(value: Any) -> Any:
    """The built-in value that a value of NumPy, a fraction or a subclass stands for."""
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    return list(value) if isinstance(value, list | tuple) and not named_fields(value) else value


class Layout(NamedTuple):
    """`fields` is `None` if the model returns one value, whose column is then `value`."""

    fields: tuple[str, ...] | None
    types: list[Any]

    @property
    def names(self) -> tuple[str, ...]:
        return self.fields or ("value",)

    def stored(self, result: Any) -> list[Any]:
        """A value for each column. It shares nothing that the model could still change."""
        if type(result) is float and result == result and self == _ONE_DOUBLE:
            return [result]
        return list(map(_stored, split(result, self.fields), self.types, self.names))


_ONE_DOUBLE = Layout(None, ["double"])


def split(result: Any, fields: tuple[str, ...] | None) -> list[Any]:
    """The values of these fields, which the result must have, in any order."""
    named = result if type(result) is dict else named_fields(result)
    if fields is None:
        if named is None:
            return [result]
    elif named is None:
        if isinstance(result, tuple) and len(result) == len(fields):
            return list(result)
    elif len(named) == len(fields) and all(map(named.__contains__, fields)):
        return [named[name] for name in fields]
    raise ValueError(
        f"The model changed its fields: it returned {_described(field_names(result))} instead of "
        f"{_described(fields)}. Return the same fields in every trial; one may be None."
    )


def _described(fields: tuple[Any, ...] | None) -> str:
    return "a single value" if fields is None else f"the fields {list(fields)}"


def _stored(value: Any, kind: Any, name: str) -> Any:
    if type(value) not in (float, int, bool, str):
        value = plain(value)
        if value is None:
            return None
    if type(value) is float and value != value:
        raise ValueError(
            f"The model returned NaN for `{name}`, which would spoil every estimate. Look for "
            "inf - inf, 0 * inf or a NaN among its inputs, or return None for a missing value."
        )
    if kind == "double" and isinstance(value, int | float):
        if value != float(value):
            raise ValueError(
                f"The model returned {value} for `{name}`, which a double can't hold exactly. "
                "Return float(x) to round it, or give sim.trials a schema with bigint."
            )
        return float(value)
    if kind == "long" and (isinstance(value, int) or type(value) is float and value.is_integer()):
        if int(value) not in _LONGS:
            raise ValueError(
                f"The model returned a number for `{name}` that does not fit in a bigint's 64 "
                "bits. Return float(x)."
            )
        return int(value)
    if (kind, type(value)) in (("boolean", bool), ("string", str)):
        return value
    if isinstance(kind, dict) and type(value) is list:
        return [_stored(item, kind["elementType"], name) for item in value]
    raise TypeError(
        f"The model returned the {type(value).__name__} {value!r:.80} for `{name}`, where a "
        f"{_sql_name(kind)} belongs. Return one type in every trial, or give sim.trials a schema."
    )


def _sql_name(kind: Any) -> str:
    if isinstance(kind, dict):
        return f"array<{_sql_name(kind['elementType'])}>"
    return _SQL_NAMES.get(kind, str(kind))
