"""Column functions for vectors and for running a model."""

from __future__ import annotations

from firesteel.ml._prediction import predict_batch_udf
from firesteel.sql.column import Column, call
from firesteel.sql.types import ArrayType, FloatType

__all__ = ["array_to_vector", "predict_batch_udf", "vector_to_array"]


def vector_to_array(col: Column | str, dtype: str = "float64") -> Column:
    """Each vector as an array of all its elements. `dtype` is float64 or float32."""
    if dtype not in ("float64", "float32"):
        raise ValueError(f"dtype must be float64 or float32, but is {dtype!r}.")
    array = call("vector_to_array", col)
    return array if dtype == "float64" else array.cast(ArrayType(FloatType(), False))


def array_to_vector(col: Column | str) -> Column:
    """Each array of numbers as a dense vector."""
    return call("array_to_vector", col)
