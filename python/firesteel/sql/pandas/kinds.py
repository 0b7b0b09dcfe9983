"""The kinds of UDF, by PySpark's numbers, and how a function's type hints choose one."""

from __future__ import annotations

import re
import typing
from collections.abc import Callable
from typing import Any, NamedTuple


class RowUDFType:
    """A function of values, by what happens to a result of the wrong type."""

    LENIENT = 100
    STRICT = 101


class PandasUDFType:
    """The kinds of `pandas_udf`."""

    SCALAR = 200
    GROUPED_MAP = 201
    GROUPED_AGG = 202
    SCALAR_ITER = 204
    GROUPED_AGG_ITER = 217


class ArrowUDFType:
    """The kinds of `arrow_udf`."""

    SCALAR = 250
    SCALAR_ITER = 251
    GROUPED_AGG = 252
    GROUPED_AGG_ITER = 254


class Kind(NamedTuple):
    """How a function over batches is called."""

    library: str
    iterates: bool
    aggregates: bool


KINDS = {
    PandasUDFType.SCALAR: Kind("pandas", False, False),
    PandasUDFType.SCALAR_ITER: Kind("pandas", True, False),
    PandasUDFType.GROUPED_AGG: Kind("pandas", False, True),
    PandasUDFType.GROUPED_AGG_ITER: Kind("pandas", True, True),
    PandasUDFType.GROUPED_MAP: Kind("pandas", False, False),
    ArrowUDFType.SCALAR: Kind("arrow", False, False),
    ArrowUDFType.SCALAR_ITER: Kind("arrow", True, False),
    ArrowUDFType.GROUPED_AGG: Kind("arrow", False, True),
    ArrowUDFType.GROUPED_AGG_ITER: Kind("arrow", True, True),
}

_BATCH_CLASSES = {
    "pandas": r"((pd|pandas)\.[\w.]*)?(Series|DataFrame)",
    "arrow": r"(pa|pyarrow)\.[\w.]*(Array|RecordBatch|Table)",
}
_WRAPPERS = {"Iterator", "Tuple", "tuple", "Union", ""}


class Hint(NamedTuple):
    """Which library's batches a type hint names, if any, and whether an iterator of them."""

    library: str | None
    iterates: bool


def _hint(annotation: Any) -> Hint:
    # Hints are read as text, as they may be strings that name a module imported in a function.
    is_class = isinstance(annotation, type)
    text = f"{annotation.__module__}.{annotation.__name__}" if is_class else str(annotation)
    names = re.findall(r"[\w.]+", text)
    leaves = [name for name in names if name.rpartition(".")[2] not in _WRAPPERS]
    for library, pattern in _BATCH_CLASSES.items():
        if leaves and all(re.fullmatch(pattern, leaf) for leaf in leaves):
            return Hint(library, names[0].endswith("Iterator"))
    return Hint(None, False)


def hints_of(function: Callable[..., Any]) -> dict[str, Hint]:
    """The hints of a function's parameters, in order, and of its result under `return`."""
    if not hasattr(function, "__annotations__"):
        function = type(function).__call__
    annotations = getattr(function, "__annotations__", {})
    if any(isinstance(annotation, str) for annotation in annotations.values()):
        try:
            annotations = typing.get_type_hints(function)
        except (NameError, SyntaxError, TypeError):
            pass
    return {name: _hint(annotation) for name, annotation in annotations.items()}


def infer_kind(function: Callable[..., Any]) -> int | None:
    """The kind of UDF over batches that a function's hints describe, if they describe one."""
    hints = hints_of(function)
    result, taken = hints.pop("return", None), set(hints.values())
    if result is None or len(taken) != 1:
        return None
    [given] = taken
    if given.library is None or (result.library is not None and result != given):
        return None
    kind = Kind(given.library, given.iterates, aggregates=result.library is None)
    return next(number for number, known in KINDS.items() if known == kind)
