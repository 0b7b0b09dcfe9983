"""Functions that apply a function of columns to the elements of an array or map."""

from __future__ import annotations

from collections.abc import Callable

from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions._arguments import call_given
from firesteel.sql.functions._lambdas import as_lambda


def transform(
    col: ColumnOrName, f: Callable[[Column], Column] | Callable[[Column, Column], Column]
) -> Column:
    """The array of `f(element)`, or of `f(element, index)`."""
    return call("transform", col, as_lambda(f))


def filter(
    col: ColumnOrName, f: Callable[[Column], Column] | Callable[[Column, Column], Column]
) -> Column:
    """The elements for which `f(element)`, or `f(element, index)`, holds."""
    return call("filter", col, as_lambda(f))


def exists(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    """Whether `f` holds for any element."""
    return call("exists", col, as_lambda(f))


def forall(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    """Whether `f` holds for every element."""
    return call("forall", col, as_lambda(f))


def aggregate(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """Folds an array by `merge(so_far, element)`, then applies `finish`."""
    return call_given(
        "aggregate",
        col,
        initialValue,
        as_lambda(merge),
        None if finish is None else as_lambda(finish),
    )


def reduce(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """Another name for `aggregate`."""
    return call_given(
        "reduce", col, initialValue, as_lambda(merge), None if finish is None else as_lambda(finish)
    )


def array_sort(
    col: ColumnOrName, comparator: Callable[[Column, Column], Column] | None = None
) -> Column:
    """The array in order, nulls last, or by the sign of `comparator(a, b)`."""
    return call_given("array_sort", col, None if comparator is None else as_lambda(comparator))


def zip_with(
    left: ColumnOrName, right: ColumnOrName, f: Callable[[Column, Column], Column]
) -> Column:
    """The array of `f(a, b)` over two arrays; the shorter is padded with nulls."""
    return call("zip_with", left, right, as_lambda(f))


def transform_keys(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The map with `f(key, value)` as each key."""
    return call("transform_keys", col, as_lambda(f))


def transform_values(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The map with `f(key, value)` as each value."""
    return call("transform_values", col, as_lambda(f))


def map_filter(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The entries for which `f(key, value)` holds."""
    return call("map_filter", col, as_lambda(f))


def map_zip_with(
    col1: ColumnOrName, col2: ColumnOrName, f: Callable[[Column, Column, Column], Column]
) -> Column:
    """A map from each key of either map to `f(key, value1, value2)`."""
    return call("map_zip_with", col1, col2, as_lambda(f))
