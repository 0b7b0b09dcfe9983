"""Which columns make which tensor, and their conversion to NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from firesteel.errors import PySparkException
from firesteel.ml._columns import quoted
from firesteel.ml.linalg import VectorUDT
from firesteel.sql.types import (
    ArrayType,
    BooleanType,
    ByteType,
    DataType,
    DecimalType,
    DoubleType,
    IntegralType,
    NumericType,
)

if TYPE_CHECKING:
    from firesteel._core import Table
    from firesteel.sql.dataframe import DataFrame

# PyTorch's types, and the NumPy type in which each is held.
_STORED_AS = {
    name: name for name in "float16 float32 float64 int8 int16 int32 int64 uint8 bool".split()
} | {"bfloat16": "float32"}
_ROWS_AT_ONCE = 8192


class Tensor(NamedTuple):
    """Columns that lie side by side. A `flat` tensor has one dimension, for its one column."""

    columns: dict[int, str]
    dtype: str
    flat: bool

    @property
    def stored(self) -> np.dtype[Any]:
        return np.dtype(_STORED_AS[self.dtype])


def select(
    df: DataFrame,
    features: str | Sequence[str],
    label: str | Sequence[str] | None,
    dtype: Any,
    label_dtype: Any,
) -> tuple[DataFrame, list[Tensor]]:
    """The needed columns, as numbers, and the tensors that they make."""
    inputs = _names("features", features)
    names = inputs + ([] if label is None else _names("label", label))
    columns = [quoted(name) if name in df.columns else df[name] for name in names]
    types = [field.dataType for field in df.select(*columns).schema.fields]
    numeric = [
        (column if wanted == given else column.cast(wanted)).alias(f"c{position}")
        for position, (column, name, given) in enumerate(zip(columns, names, types, strict=True))
        for wanted in [_numeric_type(name, given)]
    ]
    numbered = list(enumerate(names))
    tensors = [Tensor(dict(numbered[: len(inputs)]), _dtype_name(dtype, "float32"), False)]
    if label is not None:
        label_types = types[len(inputs) :]
        whole = all(isinstance(getattr(t, "elementType", t), IntegralType) for t in label_types)
        default = "int64" if whole else "float32"
        flat = isinstance(label, str) and isinstance(types[-1], NumericType | BooleanType)
        labels = dict(numbered[len(inputs) :])
        tensors.append(Tensor(labels, _dtype_name(label_dtype, default), flat))
    return df.select(*numeric), tensors


def _names(argument: str, value: Any) -> list[str]:
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not names or not all(isinstance(name, str) and name != "*" for name in names):
        raise TypeError(f"{argument} must be a column's name or a list of names, not {value!r}.")
    return names


def _numeric_type(name: str, data_type: DataType) -> DataType:
    """The type to cast a column to, so that NumPy can view it."""
    if isinstance(data_type, VectorUDT):
        return data_type
    element = data_type.elementType if isinstance(data_type, ArrayType) else data_type
    if not isinstance(element, NumericType | BooleanType):
        raise TypeError(
            f"The column `{name}` has the type {data_type.simpleString()}, but a tensor holds "
            "numbers. Cast it, or encode it with a stage such as StringIndexer."
        )
    if not isinstance(element, BooleanType | DecimalType):
        return data_type
    element = ByteType() if isinstance(element, BooleanType) else DoubleType()
    return ArrayType(element) if isinstance(data_type, ArrayType) else element


def _dtype_name(dtype: Any, default: str) -> str:
    name = default if dtype is None else str(dtype).removeprefix("torch.")
    if name not in _STORED_AS:
        known = ", ".join(f"torch.{known}" for known in _STORED_AS)
        raise TypeError(f"A dtype must be one of {known}, not {dtype!r}.")
    return name


class ColumnError(ValueError):
    """A column's values cannot form a tensor."""


def same_widths(known: dict[str, int], found: dict[str, int]) -> None:
    """Checks that each column has as many numbers a row as before, and adds the new to `known`."""
    for name, width in found.items():
        if known.setdefault(name, width) != width:
            raise ColumnError(
                f"The column `{name}` has rows of {known[name]} numbers and of {width}. "
                "A tensor needs one length."
            )


def _matrix(table: Table, position: int, name: str) -> np.ndarray:
    try:
        values = table.to_numpy(position)
    except (PySparkException, ValueError) as error:
        raise ColumnError(
            f"The column `{name}` has a null, or rows of different lengths, so it cannot form a "
            "tensor. Fill or drop those rows first."
        ) from error
    return values[:, None] if values.ndim == 1 else values


def to_arrays(
    table: Table, tensors: Sequence[Tensor], widths: dict[str, int] | None = None
) -> list[np.ndarray]:
    """A new array for each tensor. Each value is copied once, and converted on the way."""
    widths = {} if widths is None else widths
    arrays = []
    for tensor in tensors:
        array = np.empty((0, len(tensor.columns)), tensor.stored)
        # Working in slices keeps the rows being filled in the processor's cache.
        for start in range(0, len(table), _ROWS_AT_ONCE):
            rows = table.slice(start, min(_ROWS_AT_ONCE, len(table) - start))
            parts = [(name, _matrix(rows, at, name)) for at, name in tensor.columns.items()]
            same_widths(widths, {name: part.shape[1] for name, part in parts})
            if start == 0:
                width = sum(part.shape[1] for _, part in parts)
                array = np.empty((len(table), width), tensor.stored)
            target = array[start : start + len(rows)]
            np.concatenate([part for _, part in parts], axis=1, out=target, casting="unsafe")
        arrays.append(array.reshape(-1) if tensor.flat else array)
    return arrays
