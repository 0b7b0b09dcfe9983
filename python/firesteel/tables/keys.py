"""Looking a row up by its key, in Python's values."""

import datetime
import decimal
from collections.abc import Mapping, Sequence
from typing import Any

from firesteel._core import Snapshot
from firesteel._store import Place
from firesteel.errors import PySparkValueError
from firesteel.sql import types as T
from firesteel.sql.conversion import reader
from firesteel.sql.conversion.columns import python_value, stored_column


def check_count(place: Place, keys: Sequence[str], count: int) -> None:
    """Raises unless `count` values make a key of this table."""
    if not keys:
        raise PySparkValueError(
            f"{place} has no key. Write it with the option primaryKeyFields, or query it in SQL."
        )
    if count != len(keys):
        raise PySparkValueError(
            f"The key of {place} is ({', '.join(keys)}): give {len(keys)} "
            f"{'value' if len(keys) == 1 else 'values'}, not {count}."
        )


class Lookup:
    """Has the conversions for one snapshot ready."""

    def __init__(self, place: Place, snapshot: Snapshot) -> None:
        schema = T.schema_from_json(snapshot.schema).toNullable()
        self._place, self._snapshot = place, snapshot
        self._names, self._keys = schema.fieldNames(), snapshot.keys
        self._key_fields = [schema[name] for name in self._keys]
        kinds = [type(field.dataType) for field in self._key_fields]
        self._is_one_nested = kinds in ([T.ArrayType], [T.StructType])
        readers = enumerate(reader(field.dataType) for field in schema)
        self._readers = [(index, read) for index, read in readers if read is not None]

    def __call__(self, key: Any) -> T.Row | None:
        parts = self._parts(key)
        check_count(self._place, self._keys, len(parts))
        stored = list(map(_stored, parts, self._key_fields))
        values = None if None in stored else self._snapshot.get(stored)
        if values is None:
            return None
        for index, read in self._readers:
            values[index] = read(values[index])
        return T._create_row(self._names, values)

    def _parts(self, key: Any) -> Sequence[Any]:
        if self._is_one_nested:
            return (key,)
        if isinstance(key, T.Row) and hasattr(key, "__fields__"):
            key = key.asDict()
        if isinstance(key, (tuple, list)):
            return key
        if not isinstance(key, Mapping):
            return (key,)
        given = {str(name).lower(): value for name, value in key.items()}
        if self._keys and given.keys() != {name.lower() for name in self._keys}:
            raise PySparkValueError(
                f"The key of {self._place} has the columns {self._keys}, not {list(key)}."
            )
        return [given[name.lower()] for name in self._keys]


def _stored(value: Any, field: T.StructField) -> Any:
    """A part of a key in its stored form. `None` if no row has it, where storing would round it."""
    kind, value = field.dataType, python_value(value)
    if isinstance(kind, T.IntegralType) and type(value) is int:
        limit = 1 << (kind._bits - 1)
        return value if -limit <= value < limit else None
    if isinstance(kind, T.StringType) and type(value) is str:
        return value
    if isinstance(kind, T.DecimalType) and type(value) in (int, decimal.Decimal):
        return _unscaled(decimal.Decimal(value), kind)
    is_date = isinstance(kind, T.DateType)
    if is_date and isinstance(value, datetime.datetime) and value.time() != datetime.time():
        return None
    return stored_column([value], field)[0]


def _unscaled(number: decimal.Decimal, kind: T.DecimalType) -> int | None:
    digits = range(-kind.scale, kind.precision - kind.scale)
    if not number.is_finite() or (number and number.adjusted() not in digits):
        return None
    numerator, denominator = number.as_integer_ratio()
    whole, rest = divmod(numerator * 10**kind.scale, denominator)
    return None if rest else whole
