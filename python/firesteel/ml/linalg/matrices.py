"""Dense and sparse matrices, stored column by column unless they are transposed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from firesteel.ml.linalg.vectors import DENSE, SPARSE, brief
from firesteel.sql.types import (
    ArrayType,
    BooleanType,
    ByteType,
    DoubleType,
    IntegerType,
    StructField,
    StructType,
    UserDefinedType,
)

_SHOWN = 16


class MatrixUDT(UserDefinedType):
    """The type of a column of matrices."""

    @classmethod
    def sqlType(cls) -> StructType:
        return StructType(
            [
                StructField("type", ByteType(), False),
                StructField("numRows", IntegerType(), False),
                StructField("numCols", IntegerType(), False),
                StructField("colPtrs", ArrayType(IntegerType(), False)),
                StructField("rowIndices", ArrayType(IntegerType(), False)),
                StructField("values", ArrayType(DoubleType(), False)),
                StructField("isTransposed", BooleanType(), False),
            ]
        )

    @classmethod
    def module(cls) -> str:
        return "pyspark.ml.linalg"

    @classmethod
    def scalaUDT(cls) -> str:
        return "org.apache.spark.ml.linalg.MatrixUDT"

    def serialize(self, obj: Any) -> tuple[Any, ...]:
        if isinstance(obj, SparseMatrix):
            kind, starts, indices = SPARSE, obj.colPtrs.tolist(), obj.rowIndices.tolist()
        elif isinstance(obj, DenseMatrix):
            kind, starts, indices = DENSE, None, None
        else:
            raise TypeError(f"A matrix column cannot hold {obj!r}. Wrap it in Matrices.dense.")
        values = obj.values.tolist()
        return kind, obj.numRows, obj.numCols, starts, indices, values, obj.isTransposed

    def deserialize(self, datum: Any) -> Matrix:
        kind, rows, columns, starts, indices, values, transposed = datum
        if kind == SPARSE:
            return SparseMatrix(rows, columns, starts, indices, values, transposed)
        return DenseMatrix(rows, columns, values, transposed)

    def simpleString(self) -> str:
        return "matrix"


def _listed(array: np.ndarray, show: Callable[[Any], str] = str) -> str:
    if len(array) <= _SHOWN:
        return f"[{', '.join(map(show, array))}]"
    half = _SHOWN // 2
    return f"[{', '.join([*map(show, array[:half]), '...', *map(show, array[-half:])])}]"


class Matrix:
    """What dense and sparse matrices share. They are equal when their numbers are."""

    __UDT__ = MatrixUDT()

    def __init__(self, numRows: int, numCols: int, isTransposed: bool = False) -> None:
        self.numRows = int(numRows)
        self.numCols = int(numCols)
        self.isTransposed = bool(isTransposed)

    def toArray(self) -> np.ndarray:
        """Every element, in a two-dimensional NumPy array."""
        raise NotImplementedError

    def _check_position(self, row: int, column: int) -> None:
        if not (0 <= row < self.numRows and 0 <= column < self.numCols):
            shape = f"{self.numRows} by {self.numCols}"
            raise IndexError(f"A matrix of {shape} has no element ({row}, {column}).")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and np.array_equal(self.toArray(), other.toArray())


class DenseMatrix(Matrix):
    """A matrix that stores every element."""

    def __init__(self, numRows: int, numCols: int, values: Any, isTransposed: bool = False) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.values: np.ndarray = np.asarray(values, dtype=np.float64)
        if self.values.shape != (numRows * numCols,):
            raise AssertionError(f"The matrix needs a flat list of {numRows * numCols} values.")

    def toArray(self) -> np.ndarray:
        shape = self.numRows, self.numCols
        return self.values.reshape(shape, order="C" if self.isTransposed else "F")

    def toSparse(self) -> SparseMatrix:
        """The same matrix without its zeros."""
        by_column = self.toArray().T
        columns, rows = np.nonzero(by_column)
        starts = np.searchsorted(columns, np.arange(self.numCols + 1))
        return SparseMatrix(self.numRows, self.numCols, starts, rows, by_column[columns, rows])

    def __getitem__(self, indices: tuple[int, int]) -> np.float64:
        self._check_position(*indices)
        return self.toArray()[indices]

    def __str__(self) -> str:
        return "DenseMatrix" + repr(self.toArray()).removeprefix("array").replace("\n", "\n      ")

    def __repr__(self) -> str:
        values = _listed(self.values, brief)
        return f"DenseMatrix({self.numRows}, {self.numCols}, {values}, {self.isTransposed})"


class SparseMatrix(Matrix):
    """A matrix in compressed sparse column form, or row form if it is transposed."""

    def __init__(
        self,
        numRows: int,
        numCols: int,
        colPtrs: Any,
        rowIndices: Any,
        values: Any,
        isTransposed: bool = False,
    ) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.colPtrs: np.ndarray = np.asarray(colPtrs, dtype=np.int32)
        self.rowIndices: np.ndarray = np.asarray(rowIndices, dtype=np.int32)
        self.values: np.ndarray = np.asarray(values, dtype=np.float64)
        pointers = (numRows if isTransposed else numCols) + 1
        if len(self.colPtrs) != pointers:
            raise ValueError(f"colPtrs needs {pointers} entries, but has {len(self.colPtrs)}.")
        if len(self.rowIndices) != len(self.values):
            raise ValueError("rowIndices and values must have the same length.")

    def _positions(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each stored value."""
        major = np.repeat(np.arange(len(self.colPtrs) - 1), np.diff(self.colPtrs))
        return (major, self.rowIndices) if self.isTransposed else (self.rowIndices, major)

    def toArray(self) -> np.ndarray:
        array = np.zeros((self.numRows, self.numCols), order="F")
        array[self._positions()] = self.values
        return array

    def toDense(self) -> DenseMatrix:
        """The same matrix with its zeros."""
        return DenseMatrix(self.numRows, self.numCols, self.toArray().ravel(order="F"))

    def __getitem__(self, indices: tuple[int, int]) -> np.float64:
        self._check_position(*indices)
        minor, major = indices[::-1] if self.isTransposed else indices
        stored = slice(self.colPtrs[major], self.colPtrs[major + 1])
        return self.values[stored][self.rowIndices[stored] == minor].sum()

    def __str__(self) -> str:
        title = f"{self.numRows} X {self.numCols} {'CSR' if self.isTransposed else 'CSC'}Matrix"
        entries = zip(*self._positions(), self.values[:_SHOWN], strict=False)
        lines = [f"({row},{column}) {brief(value)}" for row, column, value in entries]
        return "\n".join([title, *lines, *([".."] * 2 if len(self.values) > _SHOWN else [])])

    def __repr__(self) -> str:
        arrays = _listed(self.colPtrs), _listed(self.rowIndices), _listed(self.values, brief)
        shape = f"{self.numRows}, {self.numCols}"
        return f"SparseMatrix({shape}, {', '.join(arrays)}, {self.isTransposed})"


class Matrices:
    """Makes matrices."""

    @staticmethod
    def dense(numRows: int, numCols: int, values: Any) -> DenseMatrix:
        """A dense matrix of values listed column by column."""
        return DenseMatrix(numRows, numCols, values)

    @staticmethod
    def sparse(
        numRows: int, numCols: int, colPtrs: Any, rowIndices: Any, values: Any
    ) -> SparseMatrix:
        """A matrix in compressed sparse column form."""
        return SparseMatrix(numRows, numCols, colPtrs, rowIndices, values)
