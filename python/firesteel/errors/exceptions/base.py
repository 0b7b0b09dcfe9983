"""PySpark's exception classes."""

from pickle import PicklingError
from typing import Any


class PySparkException(Exception):
    """An error with a message for people and, often, a condition for programs."""

    def __init__(
        self,
        message: str | None = None,
        errorClass: str | None = None,
        messageParameters: dict[str, str] | None = None,
        contexts: list[Any] | None = None,
    ) -> None:
        if message is None:
            message = ", ".join(f"{k}: {v}" for k, v in (messageParameters or {}).items())
        super().__init__(message)
        self._message = message
        self._condition = errorClass or None
        self._parameters = messageParameters
        self._contexts = contexts or []

    def getCondition(self) -> str | None:
        """Spark's name for this kind of error, such as `DIVIDE_BY_ZERO`."""
        return self._condition

    getErrorClass = getCondition

    def getMessageParameters(self) -> dict[str, str] | None:
        """The named values of the message, where the error has them."""
        return self._parameters

    def getSqlState(self) -> str | None:
        """Always `None`: errors are told apart by their condition."""
        return None

    def getMessage(self) -> str:
        """The condition and the message."""
        return str(self)

    def getQueryContext(self) -> list[Any]:
        """The contexts that the error was made with."""
        return self._contexts

    @property
    def desc(self) -> str:
        """The message, under its name in PySpark 3."""
        return str(self)

    def __str__(self) -> str:
        if self._condition is None:
            return str(self._message)
        return f"[{self._condition}] {self._message}"


class AnalysisException(PySparkException):
    """A query names something unknown or mixes types that don't fit."""


class ParseException(AnalysisException):
    """SQL text or a type's name is malformed."""


class TempTableAlreadyExistsException(AnalysisException):
    """A temporary view of that name exists."""


class SessionNotSameException(PySparkException):
    """Frames of different sessions were combined."""


class IllegalArgumentException(PySparkException):
    """An argument or a setting has a value that can't be used."""


class NumberFormatException(IllegalArgumentException):
    """Text is not the number that it should be."""


class ArithmeticException(PySparkException):
    """A calculation overflowed or divided by zero."""


class UnsupportedOperationException(PySparkException):
    """The engine can't do what was asked."""


class ArrayIndexOutOfBoundsException(PySparkException):
    """An index lies outside its array."""


class DateTimeException(PySparkException):
    """A date or time is invalid."""


class QueryExecutionException(PySparkException):
    """A query failed while it ran."""


class PythonException(PySparkException):
    """A user's function raised in a worker. The message holds its traceback."""


class SparkException(PySparkException):
    """A job failed, for example on a file that can't be read."""


class SparkRuntimeException(PySparkException):
    """A row holds a value that the operation can't take."""


class SparkUpgradeException(PySparkException):
    """The input means different things to different versions of Spark."""


class SparkNoSuchElementException(PySparkException):
    """A key or a setting is absent."""


class StreamingQueryException(PySparkException):
    """Never raised; programs may name it in an `except` clause."""


class UnknownException(PySparkException):
    """An error of no other class."""


class PickleException(PySparkException):
    """A pickled value can't be read."""


class PySparkValueError(PySparkException, ValueError):
    """An argument has the wrong value."""


class PySparkTypeError(PySparkException, TypeError):
    """An argument has the wrong type."""


class PySparkIndexError(PySparkException, IndexError):
    """A position is out of range."""


class PySparkKeyError(PySparkException, KeyError):
    """A key is absent."""


class PySparkAttributeError(PySparkException, AttributeError):
    """An attribute is absent."""


class PySparkRuntimeError(PySparkException, RuntimeError):
    """The call is not possible in the present state."""


class PySparkAssertionError(PySparkException, AssertionError):
    """A check failed."""


class PySparkNotImplementedError(PySparkException, NotImplementedError):
    """The feature is not supported."""


class PySparkPicklingError(PySparkException, PicklingError):
    """A function or value can't be sent to workers."""


class PySparkImportError(PySparkException, ImportError):
    """An optional package is not installed."""
