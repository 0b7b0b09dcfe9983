"""Rows: tuples whose items can also be reached by name."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from firesteel.errors import (
    PySparkAttributeError,
    PySparkKeyError,
    PySparkRuntimeError,
    PySparkTypeError,
    PySparkValueError,
)


class Row(tuple):
    """A record. `Row(a=1)` is one; `Row("a", "b")` makes them when called with values."""

    __fields__: Sequence[str]

    def __new__(cls, *args: Any, **kwargs: Any) -> "Row":
        if not kwargs:
            return tuple.__new__(cls, args)
        if args:
            raise PySparkValueError(
                "A Row takes values by position or by name, not both.", "CANNOT_SET_TOGETHER"
            )
        row = tuple.__new__(cls, kwargs.values())
        _set_attributes(row, {"__fields__": list(kwargs)})
        return row

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        """The fields by name. With `recursive`, rows inside it become dicts too."""
        if "__fields__" not in self.__dict__:
            raise PySparkTypeError(
                "A Row without field names can't become a dict.", "CANNOT_CONVERT_TYPE"
            )
        return dict(zip(self.__fields__, map(_plain, self) if recursive else self, strict=False))

    def __call__(self, *args: Any) -> "Row":
        if len(args) > len(self):
            raise PySparkValueError(
                f"Got {len(args)} values for the {len(self)} fields of {self!r}.", "TOO_MANY_VALUES"
            )
        return _create_row(self, args)

    def __contains__(self, item: Any) -> bool:
        names = self.__dict__.get("__fields__")
        return tuple.__contains__(self, item) if names is None else item in names

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, (int, slice)):
            return tuple.__getitem__(self, item)
        try:
            return tuple.__getitem__(self, self.__dict__.get("__fields__", ()).index(item))
        except ValueError:
            raise PySparkValueError(item) from None
        except IndexError:
            raise PySparkKeyError(f"The row has no value for `{item}`.", "KEY_NOT_EXISTS") from None

    def __getattr__(self, name: str) -> Any:
        try:
            return tuple.__getitem__(self, self.__dict__.get("__fields__", ()).index(name))
        except (ValueError, IndexError):
            raise PySparkAttributeError(
                f"The row has no field `{name}`.", "ATTRIBUTE_NOT_SUPPORTED", {"attr_name": name}
            ) from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "__fields__":
            raise PySparkRuntimeError("A Row can't be changed; make a new one.", "READ_ONLY")
        # Rows made together share one dict, so it is replaced rather than changed.
        _set_attributes(self, {name: value})

    def __reduce__(self) -> tuple[Any, ...]:
        names = self.__dict__.get("__fields__")
        return (Row, tuple(self)) if names is None else (_create_row, (names, tuple(self)))

    def __repr__(self) -> str:
        names = self.__dict__.get("__fields__")
        if names is None:
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{k}={v!r}' for k, v in zip(names, self, strict=False))})"


_set_attributes = vars(Row)["__dict__"].__set__


def _plain(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(True)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value


def _create_row(fields: Sequence[str], values: Iterable[Any]) -> Row:
    row = tuple.__new__(Row, values)
    _set_attributes(row, {"__fields__": fields})
    return row


def create_rows(fields: Sequence[str], records: Iterable[Iterable[Any]]) -> list[Row]:
    """Many rows with the same fields, made without running Python code for each."""
    rows: list[Row] = list(map(tuple.__new__, repeat(Row), records))
    deque(map(_set_attributes, rows, repeat({"__fields__": fields})), maxlen=0)
    return rows
