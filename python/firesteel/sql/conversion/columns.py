"""Rows to tables and back, a column at a time.

A column whose values are all of the expected class is checked by looking at the set of their
classes, and reaches the core without any Python code running for each value.
"""

import array
import datetime as dt
import decimal
import gc
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice, repeat
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

from firesteel import _core
from firesteel.errors import PySparkTypeError, PySparkValueError
from firesteel.sql import types as T
from firesteel.sql.conversion.values import field_values, reader, writer
from firesteel.sql.types.row import create_rows
from firesteel.sql.utils import is_numpy, to_str

# For each type, the class that its values should have, then the others that are turned into it.
_CLASSES: dict[type, tuple[Any, ...]] = {
    T.BooleanType: (bool,),
    T.ByteType: (int,),
    T.ShortType: (int,),
    T.IntegerType: (int,),
    T.LongType: (int,),
    T.FloatType: (float, int),
    T.DoubleType: (float, int),
    T.DecimalType: (decimal.Decimal,),
    T.StringType: (str, object),
    T.CharType: (str, object),
    T.VarcharType: (str, object),
    T.BinaryType: (bytes, bytearray, memoryview),
    T.DateType: (dt.date,),
    T.TimestampType: (dt.datetime,),
    T.TimestampNTZType: (dt.datetime,),
    T.DayTimeIntervalType: (dt.timedelta,),
    T.ArrayType: (list, tuple, array.array),
    T.MapType: (dict,),
}
_MANY_ROWS = 50_000


def to_rows(table: _core.Table, schema: T.StructType) -> list[T.Row]:
    """The table's rows, holding Python's values."""
    # None of the new objects can be garbage, and looking through them would triple the time.
    paused = len(table) >= _MANY_ROWS and gc.isenabled()
    if paused:
        gc.disable()
    try:
        columns: list[Iterable[Any]] = []
        for index, field in enumerate(schema.fields):
            read, stored = reader(field.dataType), table.column(index)
            columns.append(stored if read is None else map(read, stored))
        records = zip(*columns, strict=True) if columns else repeat((), len(table))
        return create_rows(schema.fieldNames(), records)
    finally:
        if paused:
            gc.enable()


def to_table(rows: Iterable[Any], schema: T.StructType, verify: bool = True) -> _core.Table:
    """A table of tuples, lists, rows, dicts or objects.

    A value of the wrong class is an error, or without `verify` a null.
    """
    rows = rows if isinstance(rows, list) else list(rows)
    if not schema.fields and rows:
        return _core.Table.from_arrow(_without_columns(len(rows)))
    return _core.Table.from_columns(_Storer(verify).fields(rows, schema, ""), schema.json())


def stored_column(values: list[Any], field: T.StructField) -> list[Any]:
    """The stored form of one column of Python values, checked as `to_table` checks them."""
    return _Storer(True).column(values, field.dataType, field.nullable, field.name)


def _without_columns(count: int) -> Any:
    from firesteel._missing import require

    arrow = require("pyarrow", "A table of rows without columns")
    return arrow.table([arrow.nulls(count)], names=["_"]).select([])


def python_value(value: Any) -> Any:
    """The built-in value that a value of NumPy or pandas stands for; any other as it is."""
    if is_numpy(value):
        if value.dtype.kind in "Mm" and not value.dtype.name.endswith("[D]"):
            value = value.astype(value.dtype.kind + "8[us]")
        return value.tolist()
    if (pandas := sys.modules.get("pandas")) is not None:
        if value is pandas.NaT or value is pandas.NA:
            return None
        if isinstance(value, pandas.Timestamp):
            return value.to_pydatetime(warn=False)
        if isinstance(value, pandas.Timedelta):
            return value.to_pytimedelta()
    return value


class _Storer(NamedTuple):
    verify: bool

    def fields(self, rows: list[Any], struct: T.StructType, path: str) -> list[list[Any]]:
        """The stored columns of rows that are not null."""
        names = struct.fieldNames()
        classes = set(map(type, rows))
        if not (classes <= {tuple, list, T.Row} and set(map(len, rows)) <= {len(names)}):
            rows = [self._record(row, struct, names, path) for row in rows]
        elif T.Row in classes:
            rows = list(map(tuple, rows))  # a Row's own indexing is Python code
        return [
            self.column(
                list(map(itemgetter(index), rows)),
                field.dataType,
                field.nullable,
                f"{path}.{field.name}" if path else field.name,
            )
            for index, field in enumerate(struct.fields)
        ]

    def _record(self, row: Any, struct: T.StructType, names: list[str], path: str) -> Any:
        if is_numpy(row):
            row = row.tolist()
        if row is None:
            return [None] * len(names)
        if not isinstance(row, (tuple, list, dict)) and not hasattr(row, "__dict__"):
            self._mismatch(row, struct, path)
            return [None] * len(names)
        return field_values(row, names)

    def column(self, values: list[Any], kind: T.DataType, nullable: bool, path: str) -> list[Any]:
        """The stored form of `values`; the same list if that needs no change."""
        classes = set(map(type, values))
        accepted = _CLASSES.get(type(kind))
        if accepted is not None and not classes <= {accepted[0], NoneType}:
            values = [self._adapted(value, kind, accepted, path) for value in values]
            classes = set(map(type, values))
        if NoneType not in classes:
            return self._present(values, kind, path)
        if not nullable:
            raise PySparkValueError(
                f"`{path}` is declared not nullable, but holds None.",
                "FIELD_NOT_NULLABLE_WITH_NAME",
                {"field_name": path},
            )
        present = [value for value in values if value is not None]
        stored = self._present(present, kind, path)
        if stored is present:
            return values
        following = iter(stored).__next__
        return [None if value is None else following() for value in values]

    def _present(self, values: list[Any], kind: T.DataType, path: str) -> list[Any]:
        if not values:
            return values
        if isinstance(kind, T.IntegralType):
            _check_range(values, kind, path)
        elif isinstance(kind, T.ArrayType):
            items = list(chain.from_iterable(values))
            stored = self.column(items, kind.elementType, kind.containsNull, path + "[]")
            return values if stored is items else _regrouped(stored, values)
        elif isinstance(kind, T.MapType):
            keys = self.column(
                list(chain.from_iterable(values)), kind.keyType, False, path + ".key"
            )
            items = list(chain.from_iterable(map(dict.values, values)))
            items = self.column(items, kind.valueType, kind.valueContainsNull, path + ".value")
            return _regrouped(zip(keys, items, strict=True), values)
        elif isinstance(kind, T.StructType):
            columns = self.fields(values, kind, path)
            return list(zip(*columns, strict=True)) if columns else [()] * len(values)
        elif isinstance(kind, T.UserDefinedType):
            return self._user_defined(values, kind, path)
        elif isinstance(kind, T.NullType):
            return [None] * len(values)
        write = writer(kind)
        return values if write is None else list(map(write, values))

    def _user_defined(self, values: list[Any], kind: T.UserDefinedType, path: str) -> list[Any]:
        for value in dict(zip(map(type, values), values, strict=True)).values():
            if getattr(value, "__UDT__", None) != kind:
                raise PySparkValueError(
                    f"`{path}` is a {kind!r}, but holds {value!r}.", "FIELD_TYPE_MISMATCH_WITH_NAME"
                )
        return self.column(list(map(kind.serialize, values)), kind.sqlType(), True, path)

    def _adapted(self, value: Any, kind: T.DataType, accepted: tuple[Any, ...], path: str) -> Any:
        wanted = accepted[0]
        if type(value) is wanted:
            return value
        value = python_value(value)
        if value is None:
            return None
        if wanted is str:
            return to_str(value)
        if not isinstance(value, accepted) or (isinstance(value, bool) and wanted is not bool):
            self._mismatch(value, kind, path)
            return None
        return wanted(value) if wanted in (int, float, bytes, list, dict) else value

    def _mismatch(self, value: Any, kind: T.DataType, path: str) -> None:
        if self.verify:
            shown = repr(value)[:200]
            raise PySparkTypeError(
                f"{f'`{path}`' if path else 'A row'} has the type {kind.simpleString()}, which "
                f"can't hold the {type(value).__name__} {shown}. Convert the value, or give a "
                "schema that fits it.",
                "FIELD_DATA_TYPE_UNACCEPTABLE" + ("_WITH_NAME" if path else ""),
                {"field_name": path, "data_type": repr(kind), "obj": shown},
            )


def _check_range(values: list[int], kind: T.IntegralType, path: str) -> None:
    limit = 1 << (kind._bits - 1)
    for extreme in (min(values), max(values)):
        if not -limit <= extreme < limit:
            raise PySparkValueError(
                f"`{path}` holds {extreme}, but {kind.simpleString()} runs from {-limit} to "
                f"{limit - 1}. Use a wider type.",
                "VALUE_OUT_OF_BOUNDS",
            )


def _regrouped(items: Iterable[Any], groups: Sequence[Any]) -> list[list[Any]]:
    """Cuts `items` into lists as long as each of `groups`."""
    return list(map(list, map(islice, repeat(iter(items)), map(len, groups))))
