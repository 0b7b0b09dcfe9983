"""Dense and sparse vectors."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from firesteel.sql.types import (
    ArrayType,
    ByteType,
    DoubleType,
    IntegerType,
    StructField,
    StructType,
    UserDefinedType,
)

SPARSE, DENSE = 0, 1


class VectorUDT(UserDefinedType):
    """The type of a column of vectors."""

    @classmethod
    def sqlType(cls) -> StructType:
        return StructType(
            [
                StructField("type", ByteType(), False),
                StructField("size", IntegerType()),
                StructField("indices", ArrayType(IntegerType(), False)),
                StructField("values", ArrayType(DoubleType(), False)),
            ]
        )

    @classmethod
    def module(cls) -> str:
        return "pyspark.ml.linalg"

    @classmethod
    def scalaUDT(cls) -> str:
        return "org.apache.spark.ml.linalg.VectorUDT"

    def serialize(self, obj: Any) -> tuple[Any, ...]:
        if isinstance(obj, SparseVector):
            return SPARSE, obj.size, obj.indices.tolist(), obj.values.tolist()
        if isinstance(obj, DenseVector):
            return DENSE, None, None, obj.array.tolist()
        raise TypeError(f"A vector column cannot hold {obj!r}. Wrap it in Vectors.dense.")

    def deserialize(self, datum: Any) -> Vector:
        kind, size, indices, values = datum
        return SparseVector(size, indices, values) if kind == SPARSE else DenseVector(values)

    def simpleString(self) -> str:
        return "vector"


def brief(value: float) -> str:
    """A number rounded to four places, as vectors and matrices show it."""
    return str(round(float(value), 4))


def _as_array(value: Any, size: int) -> np.ndarray:
    """The other operand of a product or distance, which must have `size` rows."""
    if hasattr(value, "toarray"):
        value = value.toarray()  # a SciPy matrix
    array = value.toArray() if isinstance(value, Vector) else np.asarray(value)
    if len(array) != size:
        raise AssertionError(f"dimension mismatch: {size} and {len(array)}")
    return array


class Vector:
    """What dense and sparse vectors share. They are equal when their numbers are."""

    __UDT__ = VectorUDT()
    values: np.ndarray

    def toArray(self) -> np.ndarray:
        """Every element, in a NumPy array."""
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def _nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def numNonzeros(self) -> int:
        """How many elements are not zero."""
        return int(np.count_nonzero(self.values))

    def norm(self, p: Any) -> np.floating[Any]:
        """The p-norm."""
        return np.linalg.norm(self.values, p)

    def dot(self, other: Any) -> Any:
        """The product with a vector, a sequence or a matrix."""
        return np.dot(self.toArray(), _as_array(other, len(self)))

    def squared_distance(self, other: Any) -> np.float64:
        """The square of the Euclidean distance to a vector or sequence."""
        difference = self.toArray() - _as_array(other, len(self)).ravel()
        return np.dot(difference, difference)

    def __iter__(self) -> Iterator[np.float64]:
        return iter(self.toArray())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vector) or len(self) != len(other):
            return False
        return all(map(np.array_equal, self._nonzeros(), other._nonzeros()))

    def __hash__(self) -> int:
        indices, values = self._nonzeros()
        return hash((len(self), tuple(indices[:128].tolist()), values[:128].tobytes()))


def _elementwise(operation: Callable[[Any, Any], Any], reflected: bool = False) -> Any:
    def method(self: DenseVector, other: Any) -> DenseVector:
        operand = other.toArray() if isinstance(other, Vector) else other
        left, right = (operand, self.array) if reflected else (self.array, operand)
        return DenseVector(operation(left, right))

    return method


class DenseVector(Vector):
    """A vector that stores every element. It has NumPy's arithmetic and array attributes."""

    def __init__(self, ar: Any) -> None:
        if isinstance(ar, bytes):
            ar = np.frombuffer(ar, dtype=np.float64)
        elif isinstance(ar, Vector):
            ar = ar.toArray()
        self.array: np.ndarray = np.asarray(ar, dtype=np.float64)
        self.values = self.array

    def toArray(self) -> np.ndarray:
        return self.array

    def _nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        indices = np.flatnonzero(self.array)
        return indices, self.array[indices]

    def __reduce__(self) -> tuple[Any, ...]:
        return DenseVector, (self.array,)

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, item: Any) -> Any:
        return self.array[item]

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "array"), name)

    def __str__(self) -> str:
        return f"[{','.join(map(str, self.array.tolist()))}]"

    def __repr__(self) -> str:
        return f"DenseVector([{', '.join(map(brief, self.array))}])"

    def __neg__(self) -> DenseVector:
        return DenseVector(-self.array)

    __add__, __radd__ = _elementwise(operator.add), _elementwise(operator.add, True)
    __sub__, __rsub__ = _elementwise(operator.sub), _elementwise(operator.sub, True)
    __mul__, __rmul__ = _elementwise(operator.mul), _elementwise(operator.mul, True)
    __mod__, __rmod__ = _elementwise(operator.mod), _elementwise(operator.mod, True)
    __truediv__ = _elementwise(operator.truediv)
    __rtruediv__ = _elementwise(operator.truediv, True)


class SparseVector(Vector):
    """A vector that stores some elements; the rest are zero.

    After the size comes a dict, a list of (index, value) pairs, or rising indices and their values.
    """

    def __init__(self, size: int, *args: Any) -> None:
        if len(args) == 1:
            pairs = sorted(args[0].items() if isinstance(args[0], dict) else args[0])
            args = [index for index, _ in pairs], [value for _, value in pairs]
        if len(args) != 2:
            raise TypeError("A sparse vector takes a size and then a dict, pairs, or two lists.")
        self.size = int(size)
        self.indices: np.ndarray = np.array(args[0], dtype=np.int32)
        self.values = np.array(args[1], dtype=np.float64)
        # The classes of these errors are PySpark's.
        if len(self.indices) != len(self.values):
            raise AssertionError(f"There are {len(args[0])} indices but {len(args[1])} values.")
        if (self.indices[1:] <= self.indices[:-1]).any():
            raise TypeError("The indices of a sparse vector must rise, with no repeats.")
        if len(self.indices) and not (self.indices[0] >= 0 and self.indices[-1] < self.size):
            raise AssertionError(f"The indices must lie between 0 and {self.size - 1}.")

    def toArray(self) -> np.ndarray:
        array = np.zeros(self.size)
        array[self.indices] = self.values
        return array

    def dot(self, other: Any) -> Any:
        if isinstance(other, SparseVector) and other.size == self.size:
            _, mine, theirs = np.intersect1d(self.indices, other.indices, True, True)
            return np.dot(self.values[mine], other.values[theirs])
        return np.dot(self.values, _as_array(other, self.size)[self.indices])

    def _nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        kept = self.values != 0
        return self.indices[kept], self.values[kept]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> np.float64:
        if not -self.size <= operator.index(index) < self.size:
            raise IndexError(f"A vector of size {self.size} has no index {index}.")
        index %= self.size
        place = np.searchsorted(self.indices, index)
        stored = place < len(self.indices) and self.indices[place] == index
        return self.values[place] if stored else np.float64(0)

    def __str__(self) -> str:
        return f"({self.size},{self.indices.tolist()},{self.values.tolist()})".replace(" ", "")

    def __repr__(self) -> str:
        pairs = zip(self.indices, self.values, strict=True)
        return f"SparseVector({self.size}, {{{', '.join(f'{i}: {brief(v)}' for i, v in pairs)}}})"


class Vectors:
    """Makes vectors."""

    @staticmethod
    def dense(*elements: Any) -> DenseVector:
        """A dense vector of these numbers, or of one sequence of them."""
        one_sequence = len(elements) == 1 and not isinstance(elements[0], int | float | np.number)
        return DenseVector(elements[0] if one_sequence else elements)

    @staticmethod
    def sparse(size: int, *args: Any) -> SparseVector:
        """A sparse vector from a dict, from (index, value) pairs, or from indices and values."""
        return SparseVector(size, *args)

    @staticmethod
    def zeros(size: int) -> DenseVector:
        """A dense vector of zeros."""
        return DenseVector(np.zeros(size))

    @staticmethod
    def norm(vector: Any, p: Any) -> np.floating[Any]:
        """The p-norm of a vector or sequence."""
        return to_vector(vector).norm(p)

    @staticmethod
    def squared_distance(v1: Any, v2: Any) -> np.float64:
        """The square of the Euclidean distance between two vectors or sequences."""
        return to_vector(v1).squared_distance(v2)


def to_vector(value: Any) -> Vector:
    """A vector as it is, or a dense vector of a sequence."""
    return value if isinstance(value, Vector) else DenseVector(value)
