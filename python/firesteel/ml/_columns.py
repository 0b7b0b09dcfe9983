"""Reading a stage's input columns, and building expressions for the engine's kernels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from firesteel._core import Expr
from firesteel.errors import IllegalArgumentException
from firesteel.ml.linalg import VectorUDT
from firesteel.sql import functions as F
from firesteel.sql.column import Column, call
from firesteel.sql.quoting import quote_name
from firesteel.sql.types import (
    ArrayType,
    BooleanType,
    DataType,
    DoubleType,
    IntegerType,
    NumericType,
    StringType,
)

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

NUMBER, BOOLEAN, TEXT, VECTOR = "numbers", "booleans", "text", "vectors"
WORDS, ARRAY = "arrays of text", "arrays"


def _kind(data_type: DataType) -> str | None:
    if isinstance(data_type, ArrayType):
        return WORDS if isinstance(data_type.elementType, StringType) else ARRAY
    kinds = {NumericType: NUMBER, BooleanType: BOOLEAN, StringType: TEXT, VectorUDT: VECTOR}
    return next((kind for cls, kind in kinds.items() if isinstance(data_type, cls)), None)


@dataclass(frozen=True, eq=False)
class Input:
    """A column that a stage reads. `attribute` is its `ml_attr` metadata."""

    name: str
    column: Column
    type: DataType
    kind: str
    attribute: dict[str, Any]

    @property
    def double(self) -> Column:
        return self.column if isinstance(self.type, DoubleType) else self.column.cast("double")

    @property
    def is_missing(self) -> Column:
        """Null, or NaN in a column of numbers."""
        null = self.column.isNull()
        return null | F.isnan(self.double) if self.kind == NUMBER else null

    def size(self, dataset: DataFrame) -> int:
        """The size of the vectors, from the metadata or else from the first of them."""
        if "num_attrs" in self.attribute:
            return self.attribute["num_attrs"]
        vectors = dataset.where(self.column.isNotNull())
        first = vectors.select(call("vector_size", self.column)).first()
        if first is None:
            raise IllegalArgumentException(
                f"The column {self.name} has no vectors, so their size is unknown. "
                "State it with VectorSizeHint."
            )
        return first[0]


def quoted(name: str) -> Column:
    """The column with exactly this name, dots and all."""
    return F.col(quote_name(name, always=True))


def read_input(dataset: DataFrame, name: str, *kinds: str) -> Input:
    """Finds a column or nested field, and checks that it is of one of these kinds."""
    column = quoted(name) if name in dataset.columns else F.col(name)
    field = dataset.select(column).schema.fields[0]
    kind = _kind(field.dataType)
    if kind is None or kind not in kinds:
        raise IllegalArgumentException(
            f"The column {name} must hold {' or '.join(kinds)}, "
            f"but its type is {field.dataType.simpleString()}."
        )
    return Input(name, column, field.dataType, kind, field.metadata.get("ml_attr", {}))


def append(
    dataset: DataFrame, name: str, column: Column, attribute: dict[str, Any] | None = None
) -> DataFrame:
    """Adds an output column, with `attribute` as its `ml_attr` metadata."""
    if name in dataset.columns:
        raise IllegalArgumentException(f"The output column {name} already exists.")
    metadata = {"ml_attr": attribute} if attribute else {}
    return dataset.select("*", column.alias(name, metadata=metadata))


def fail(*parts: str | Column) -> Column:
    """An expression that stops the job with a message of these texts and values."""
    texts = [
        F.lit(part) if isinstance(part, str) else F.coalesce(part.cast("string"), F.lit("null"))
        for part in parts
    ]
    return F.raise_error(F.concat(*texts))


def _array(values: list[Any] | None, element: DataType) -> Column:
    return Column(Expr.literal(values, ArrayType(element, False).json()))


def doubles(values: Iterable[Any] | None) -> Column:
    return _array(None if values is None else list(map(float, values)), DoubleType())


def double_rows(rows: Iterable[Iterable[float]]) -> Column:
    return _array([list(row) for row in rows], ArrayType(DoubleType(), False))


def integers(values: Iterable[int]) -> Column:
    return _array(list(map(int, values)), IntegerType())


def texts(values: Iterable[str]) -> Column:
    return _array(list(values), StringType())


def scale(vector: Column, factor: Any, shift: Any = None, offset: Any = None) -> Column:
    """(x - shift) * factor + offset for each element. A factor alone keeps a vector sparse."""
    return call("scale_vector", vector, doubles(shift), doubles(factor), doubles(offset))


def tally(
    size: int, indices: Column, weights: Column | None = None, binary: bool = False
) -> Column:
    """A sparse vector that sums the weights, or counts, of each index that is not null."""
    weights = doubles(None) if weights is None else weights
    return call("tally_vector", F.lit(size), indices, weights, F.lit(binary))


def elements(dataset: DataFrame, vector: Column) -> DataFrame:
    """A row of (feature, value) for each element of each vector."""
    return dataset.select(F.posexplode(call("vector_to_array", vector)).alias("feature", "value"))
