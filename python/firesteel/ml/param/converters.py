"""Conversions that give each parameter's value one type."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from firesteel.ml.linalg import Matrix, Vector


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


class TypeConverters:
    """Each converts a value, or raises `TypeError`."""

    @staticmethod
    def identity(value: Any) -> Any:
        """Any value, as it is."""
        return value

    @staticmethod
    def toFloat(value: Any) -> float:
        """A number, as a `float`."""
        if not _is_number(value):
            raise TypeError(f"{value!r} is not a number")
        return float(value)

    @staticmethod
    def toInt(value: Any) -> int:
        """A whole number, as an `int`."""
        if not (_is_number(value) and float(value).is_integer()):
            raise TypeError(f"{value!r} is not a whole number")
        return int(value)

    @staticmethod
    def toString(value: Any) -> str:
        """A string."""
        if not isinstance(value, str):
            raise TypeError(f"{value!r} is not a string")
        return str(value)

    @staticmethod
    def toBoolean(value: Any) -> bool:
        """`True` or `False`."""
        if not isinstance(value, bool):
            raise TypeError(f"{value!r} is neither True nor False")
        return value

    @staticmethod
    def toList(value: Any) -> list[Any]:
        """A list, tuple, range, array or vector, as a list."""
        if isinstance(value, list | tuple | range):
            return list(value)
        array = value.toArray() if hasattr(value, "toArray") else value
        if hasattr(array, "tolist") and hasattr(array, "__len__"):
            return array.tolist()
        raise TypeError(f"{value!r} is not a list")

    @staticmethod
    def toListFloat(value: Any) -> list[float]:
        """A list of floats."""
        return list(map(TypeConverters.toFloat, TypeConverters.toList(value)))

    @staticmethod
    def toListListFloat(value: Any) -> list[list[float]]:
        """A list of lists of floats."""
        return list(map(TypeConverters.toListFloat, TypeConverters.toList(value)))

    @staticmethod
    def toListInt(value: Any) -> list[int]:
        """A list of ints."""
        return list(map(TypeConverters.toInt, TypeConverters.toList(value)))

    @staticmethod
    def toListString(value: Any) -> list[str]:
        """A list of strings."""
        return list(map(TypeConverters.toString, TypeConverters.toList(value)))

    @staticmethod
    def toVector(value: Any) -> Vector:
        """A vector, or a list of numbers as a dense one."""
        from firesteel.ml.linalg import DenseVector, Vector

        if isinstance(value, Vector):
            return value
        return DenseVector(TypeConverters.toListFloat(value))

    @staticmethod
    def toMatrix(value: Any) -> Matrix:
        """A matrix."""
        from firesteel.ml.linalg import Matrix

        if not isinstance(value, Matrix):
            raise TypeError(f"{value!r} is not a matrix")
        return value
