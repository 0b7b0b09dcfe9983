"""Lines up columns and nested fields by name, for `unionByName` and `to`."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence

from firesteel._core import Expr
from firesteel.errors import AnalysisException
from firesteel.sql import types as T
from firesteel.sql.expressions import apply, struct_of

Fold = Callable[[Sequence[str]], list[str]]

_MOMENTS = (T.DateType, T.TimestampType, T.TimestampNTZType)
_NESTED = (T.ArrayType, T.MapType, T.StructType)


def _positions(struct: T.StructType, fold: Fold) -> dict[str, int]:
    positions: dict[str, int] = {}
    for at, name in enumerate(fold(struct.names)):
        if positions.setdefault(name, at) != at:
            raise AnalysisException(
                f"Columns are matched by name, but `{name}` occurs twice. Rename one.",
                "COLUMN_ALREADY_EXISTS",
            )
    return positions


def _sources(source: T.StructType, target: T.StructType, fold: Fold) -> list[int | None]:
    """For each field of `target`, the position of its namesake in `source`."""
    positions = _positions(source, fold)
    return [positions.get(name) for name in fold(target.names)]


def merged(left: T.StructType, right: T.StructType, allow_gaps: bool, fold: Fold) -> T.StructType:
    """The fields of `left`, then those that only `right` has, at every level."""

    def merge(one: T.DataType, other: T.DataType) -> T.DataType:
        if isinstance(one, T.StructType) and isinstance(other, T.StructType):
            return merged(one, other, allow_gaps, fold)
        if isinstance(one, T.ArrayType) and isinstance(other, T.ArrayType):
            return T.ArrayType(merge(one.elementType, other.elementType))
        return one

    matches = _sources(right, left, fold)
    fields = [
        field
        if at is None
        else T.StructField(field.name, merge(field.dataType, right[at].dataType))
        for field, at in zip(left.fields, matches, strict=True)
    ]
    added = [f for f, at in zip(right, _sources(left, right, fold), strict=True) if at is None]
    if not allow_gaps and (added or None in matches):
        lone = added[0] if added else left.fields[matches.index(None)]
        raise AnalysisException(
            f"Only one side of the union has `{lone.name}`. "
            "Pass allowMissingColumns=True to fill it with nulls.",
            "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES" if None in matches else "NUM_COLUMNS_MISMATCH",
        )
    return T.StructType(fields + added)


def arranged(
    values: Sequence[Expr], source: T.StructType, target: T.StructType, fold: Fold
) -> list[Expr]:
    """The values of `source`'s fields in `target`'s order, with nulls for those it lacks."""
    return [
        Expr.literal(None, field.dataType.json())
        if at is None
        else _arranged_value(values[at], source[at].dataType, field.dataType, fold)
        for field, at in zip(target.fields, _sources(source, target, fold), strict=True)
    ]


def _arranged_value(value: Expr, source: T.DataType, target: T.DataType, fold: Fold) -> Expr:
    """Gives `value` itself where nothing within it moves."""
    if source == target:
        return value
    if isinstance(source, T.StructType) and isinstance(target, T.StructType):
        parts = [apply("[]", value, name) for name in source.names]
        moved = arranged(parts, source, target, fold)
        if source.names == target.names and all(a is b for a, b in zip(parts, moved, strict=True)):
            return value
        rebuilt = struct_of(zip(target.names, moved, strict=True))
        return apply("when", apply("isnotnull", value), rebuilt)
    item = Expr.variable("item")
    if isinstance(source, T.ArrayType) and isinstance(target, T.ArrayType):
        body = _arranged_value(item, source.elementType, target.elementType, fold)
        if body is not item:
            return apply("transform", value, Expr.function(["item"], body))
    if isinstance(source, T.MapType) and isinstance(target, T.MapType):
        body = _arranged_value(item, source.valueType, target.valueType, fold)
        if body is not item:
            return apply("transform_values", value, Expr.function(["key", "item"], body))
    return value


def store_as(
    columns: Sequence[Expr], source: T.StructType, target: T.StructType, fold: Fold
) -> list[Expr]:
    """The columns of `target`, converted as when they are stored in a table."""
    _check_fields(source, target, fold)
    values = arranged(columns, source, target, fold)
    items = []
    for value, field, at in zip(values, target, _sources(source, target, fold), strict=True):
        metadata = field.metadata if at is None else source[at].metadata | field.metadata
        items.append(value.cast(field.dataType.json()).alias([field.name], json.dumps(metadata)))
    return items


def _check_fields(source: T.StructType, target: T.StructType, fold: Fold) -> None:
    for field, at in zip(target.fields, _sources(source, target, fold), strict=True):
        if at is None and not field.nullable:
            raise AnalysisException(
                f"`{field.name}` may not be null, and is not among {source.names}.",
                "UNRESOLVED_COLUMN.WITH_SUGGESTION",
            )
        if at is not None and source[at].nullable and not field.nullable:
            raise AnalysisException(
                f"`{field.name}` can be null, which the schema forbids.", "NULLABLE_COLUMN_OR_FIELD"
            )
        if at is not None:
            _check_type(field.name, source[at].dataType, field.dataType, fold)


def _check_type(name: str, source: T.DataType, target: T.DataType, fold: Fold) -> None:
    if isinstance(source, T.StructType) and isinstance(target, T.StructType):
        _check_fields(source, target, fold)
    elif isinstance(source, T.ArrayType) and isinstance(target, T.ArrayType):
        _check_type(name, source.elementType, target.elementType, fold)
    elif isinstance(source, T.MapType) and isinstance(target, T.MapType):
        _check_type(name, source.keyType, target.keyType, fold)
        _check_type(name, source.valueType, target.valueType, fold)
    elif not (
        source == target
        or isinstance(source, T.NullType)
        or (isinstance(target, T.StringType) and not isinstance(source, _NESTED))
        or (isinstance(source, T.NumericType) and isinstance(target, T.NumericType))
        or (isinstance(source, _MOMENTS) and isinstance(target, _MOMENTS))
    ):
        raise AnalysisException(
            f"`{name}` is {source.simpleString()}, which is not stored as "
            f"{target.simpleString()} unasked. Cast it first.",
            "INVALID_COLUMN_OR_FIELD_DATA_TYPE",
        )
