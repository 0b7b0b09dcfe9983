"""Vectors and matrices of doubles, and their column types."""

from firesteel._missing import require

require("numpy", "vectors and matrices")

from firesteel.ml.linalg.matrices import (  # noqa: E402
    DenseMatrix,
    Matrices,
    Matrix,
    MatrixUDT,
    SparseMatrix,
)
from firesteel.ml.linalg.vectors import (  # noqa: E402
    DenseVector,
    SparseVector,
    Vector,
    Vectors,
    VectorUDT,
)

__all__ = [
    "DenseMatrix",
    "DenseVector",
    "Matrices",
    "Matrix",
    "MatrixUDT",
    "SparseMatrix",
    "SparseVector",
    "Vector",
    "VectorUDT",
    "Vectors",
]
