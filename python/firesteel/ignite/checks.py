"""Fits rows to a table's columns, and finds what Ignite would refuse before anything is changed."""

from collections.abc import Sequence
from typing import NamedTuple

from firesteel._core import Expr, Frame
from firesteel.errors import AnalysisException, SparkRuntimeException
from firesteel.ignite.catalog import match
from firesteel.ignite.columns import Column, kind_of
from firesteel.sql import Column as Expression
from firesteel.sql import DataFrame
from firesteel.sql import functions as F
from firesteel.sql import types as T


class Rows(NamedTuple):
    """Computed rows in the table's order of columns. Those of one key lie in one partition."""

    frame: Frame
    types: list[T.DataType]
    days: list[int]


def fit(df: DataFrame, columns: Sequence[Column], name: str, unique: bool) -> Rows:
    """Computes the rows, so that they may also come from the table that they replace."""
    positions = _positions(df, columns, name)
    fields = [df.schema.fields[at] for at in positions]
    types = [_target(field, column) for field, column in zip(fields, columns, strict=True)]
    names = [f"c{at}" for at in range(len(columns))]
    keys = [each for each, column in zip(names, columns, strict=True) if column.is_key]
    bound = df._frame.columns()
    frame = df._frame.select([bound[at] for at in positions]).rename(names)
    tasks = df.sparkSession.sparkContext.defaultParallelism
    rows = df._derive(frame.repartition("hash", tasks, [*map(Expr.column, keys)]).checkpoint())

    faults = [
        fault
        for each, field, column, type in zip(names, fields, columns, types, strict=True)
        for fault in _faults(F.col(each), field, column, type)
    ]
    counts = rows.select([F.count_if(test) for test, _ in faults]).collect()[0]
    for count, (_, error) in zip(counts, faults, strict=True):
        if count:
            raise error
    if unique:
        _check_unique(rows, keys, name)
    rows = rows.select([F.col(n).cast(type).alias(n) for n, type in zip(names, types, strict=True)])
    days = {
        day
        for each, type in zip(names, types, strict=True)
        if isinstance(type, T.DateType)
        for day in rows.select(each).distinct()._frame.collect().column(0)
    }
    return Rows(rows._frame, types, sorted(days - {None}))


def duplicate_key(key: str, where: str) -> SparkRuntimeException:
    return SparkRuntimeException(
        f"The key ({key}) {where}. Set the option `streamerAllowOverwrite` to true to replace the "
        "earlier row, or to false to skip the later one.",
        "DUPLICATE_KEY",
    )


def key_text(rows: DataFrame, keys: Sequence[str]) -> Expression:
    types = dict(rows.dtypes)
    texts = (F.hex(key) if types[key] == "binary" else F.col(key).cast("string") for key in keys)
    return F.concat_ws(", ", *texts)


def _check_unique(rows: DataFrame, keys: Sequence[str], name: str) -> None:
    repeated = rows.groupBy(*keys).count().where(F.col("count") > 1)
    for (key,) in repeated.select(key_text(rows, keys)).take(1):
        raise duplicate_key(key, f"comes twice in the rows for the Ignite table {name}")


def _positions(df: DataFrame, columns: Sequence[Column], name: str) -> list[int]:
    stored = [column.name for column in columns]
    matched = [match(each, stored) for each in df.columns]
    if len(matched) != len(stored) or set(matched) != set(stored):
        raise AnalysisException(
            f"The Ignite table {name} has the columns {stored}, but the rows have {df.columns}.",
            "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA",
        )
    return [matched.index(each) for each in stored]


def _target(field: T.StructField, column: Column) -> T.DataType:
    given, wanted = field.dataType, column.type
    if column.kind is None or wanted is None or len(column.path) > 1:
        raise column.unsupported("It can't be written, nor can a field of a nested object.")
    if isinstance(given, T.NullType):
        return wanted
    kind_of(field)
    if column.is_wide_decimal and isinstance(given, T.DecimalType):
        return given
    if given == wanted or (isinstance(given, T.NumericType) and isinstance(wanted, T.NumericType)):
        return wanted
    raise AnalysisException(
        f"The column `{field.name}` has the type {given.simpleString()}, but in Ignite it has "
        f"{wanted.simpleString()}. Cast it, or use the mode overwrite.",
        "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST",
    )


def _faults(
    value: Expression, field: T.StructField, column: Column, type: T.DataType
) -> list[tuple[Expression, Exception]]:
    """Tests of a row, each with the error to raise if one meets it."""
    faults: list[tuple[Expression, Exception]] = []

    def add(test: Expression, fault: str, condition: str) -> None:
        message = f"The column `{field.name}` {fault}. Nothing was written to Ignite."
        faults.append((test, SparkRuntimeException(message, condition)))

    if column.is_key:
        add(value.isNull(), "is part of the key, but has a null", "NULL_KEY")
    elif not column.nullable:
        add(value.isNull(), "is NOT NULL in Ignite, but has a null", "NOT_NULL_ASSERT_VIOLATION")
    if field.dataType not in (type, T.NullType()):
        kept = value.try_cast(type).try_cast(field.dataType).eqNullSafe(value)
        fault = f"has a value that Ignite's {type.simpleString()} can't hold exactly; cast it first"
        add(~kept, fault, "CAST_OVERFLOW_IN_TABLE_INSERT")
    elif isinstance(field.dataType, T.StringType | T.BinaryType) and column.precision > 0:
        fault = f"has a value longer than the {column.precision} that Ignite allows"
        add(F.length(value) > column.precision, fault, "EXCEED_LIMIT_LENGTH")
    return faults
