"""Arrays, maps and structs, and the generators that turn them into rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions._arguments import (
    call_given,
    listed,
    operand,
    optional_lit,
    or_default,
    seed_or_random,
)
from firesteel.sql.functions.basic import lit


def array(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    """An array of the columns' values."""
    return call("array", *listed(cols))


def array_repeat(col: ColumnOrName, count: ColumnOrName | int) -> Column:
    """An array that holds the value `count` times."""
    return call("array_repeat", col, operand(count))


def sequence(start: ColumnOrName, stop: ColumnOrName, step: ColumnOrName | None = None) -> Column:
    """The values from `start` to `stop`, both included, `step` apart."""
    return call_given("sequence", start, stop, step)


def size(col: ColumnOrName) -> Column:
    """How many elements an array or map has."""
    return call("size", col)


def cardinality(col: ColumnOrName) -> Column:
    """Another name for `size`."""
    return call("cardinality", col)


def array_size(col: ColumnOrName) -> Column:
    """How many elements an array has; null for null."""
    return call("array_size", col)


def element_at(col: ColumnOrName, extraction: Any) -> Column:
    """An array's element, counting from 1 or back if negative, or a map's value."""
    return call("element_at", col, lit(extraction))


def try_element_at(col: ColumnOrName, extraction: ColumnOrName) -> Column:
    """As `element_at`, but null for an index past the end."""
    return call("try_element_at", col, extraction)


def get(col: ColumnOrName, index: ColumnOrName | int) -> Column:
    """An array's element, counting from 0; null past either end."""
    return call("get", col, operand(index))


def slice(x: ColumnOrName, start: ColumnOrName | int, length: ColumnOrName | int) -> Column:
    """`length` elements from `start`, which counts from 1, or from the end if negative."""
    return call("slice", x, operand(start), operand(length))


def array_contains(col: ColumnOrName, value: Any) -> Column:
    """Whether the array holds the value."""
    return call("array_contains", col, lit(value))


def array_position(col: ColumnOrName, value: Any) -> Column:
    """Where the value first occurs, counting from 1; 0 if it doesn't."""
    return call("array_position", col, lit(value))


def arrays_overlap(a1: ColumnOrName, a2: ColumnOrName) -> Column:
    """Whether two arrays share an element that is not null."""
    return call("arrays_overlap", a1, a2)


def array_min(col: ColumnOrName) -> Column:
    """The smallest element that is not null."""
    return call("array_min", col)


def array_max(col: ColumnOrName) -> Column:
    """The largest element that is not null."""
    return call("array_max", col)


def array_join(col: ColumnOrName, delimiter: str, null_replacement: str | None = None) -> Column:
    """The elements as one text; nulls are left out unless they have a replacement."""
    return call_given("array_join", col, lit(delimiter), optional_lit(null_replacement))


def array_append(col: ColumnOrName, value: Any) -> Column:
    """The array with the value added at its end."""
    return call("array_append", col, lit(value))


def array_prepend(col: ColumnOrName, value: Any) -> Column:
    """The array with the value added at its start."""
    return call("array_prepend", col, lit(value))


def array_insert(arr: ColumnOrName, pos: ColumnOrName | int, value: Any) -> Column:
    """The array with the value at `pos`, from 1; nulls fill any gap."""
    return call("array_insert", arr, operand(pos), lit(value))


def array_remove(col: ColumnOrName, element: Any) -> Column:
    """The array without the elements that equal `element`."""
    return call("array_remove", col, lit(element))


def array_compact(col: ColumnOrName) -> Column:
    """The array without its nulls."""
    return call("array_compact", col)


def array_distinct(col: ColumnOrName) -> Column:
    """The array with only the first of each set of equal elements."""
    return call("array_distinct", col)


def array_union(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct elements that are in either array."""
    return call("array_union", col1, col2)


def array_intersect(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct elements that are in both arrays."""
    return call("array_intersect", col1, col2)


def array_except(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct elements of `col1` that are not in `col2`."""
    return call("array_except", col1, col2)


def concat(*cols: ColumnOrName) -> Column:
    """Texts, binary values or arrays end to end; null if any is null."""
    return call("concat", *cols)


def flatten(col: ColumnOrName) -> Column:
    """The arrays within an array, end to end."""
    return call("flatten", col)


def reverse(col: ColumnOrName) -> Column:
    """An array, text or binary value, back to front."""
    return call("reverse", col)


def sort_array(col: ColumnOrName, asc: bool = True) -> Column:
    """The array in order, with null as the least value."""
    return call("sort_array", col, lit(asc))


def shuffle(col: ColumnOrName, seed: Column | int | None = None) -> Column:
    """The array in random order."""
    return call("shuffle", col, seed_or_random(seed))


def arrays_zip(*cols: ColumnOrName) -> Column:
    """An array of structs, the nth of which holds each array's nth element."""
    return call("arrays_zip", *cols)


def create_map(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    """A map of keys and values, given in turn."""
    return call("map", *listed(cols))


def map_from_arrays(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """A map of an array of keys and an array of values."""
    return call("map_from_arrays", col1, col2)


def map_from_entries(col: ColumnOrName) -> Column:
    """A map of an array of (key, value) structs."""
    return call("map_from_entries", col)


def str_to_map(
    text: ColumnOrName,
    pairDelim: ColumnOrName | None = None,
    keyValueDelim: ColumnOrName | None = None,
) -> Column:
    """Reads a map from text such as `a:1,b:2`."""
    return call("str_to_map", text, or_default(pairDelim, ","), or_default(keyValueDelim, ":"))


def map_concat(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    """The entries of all the maps in one."""
    return call("map_concat", *listed(cols))


def map_contains_key(col: ColumnOrName, value: Any) -> Column:
    """Whether the map has this key."""
    return call("map_contains_key", col, lit(value))


def map_keys(col: ColumnOrName) -> Column:
    """The map's keys, as an array."""
    return call("map_keys", col)


def map_values(col: ColumnOrName) -> Column:
    """The map's values, as an array."""
    return call("map_values", col)


def map_entries(col: ColumnOrName) -> Column:
    """The map as an array of (key, value) structs."""
    return call("map_entries", col)


def struct(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    """A struct whose fields are the columns, under their names."""
    return call("struct", *listed(cols))


def named_struct(*cols: ColumnOrName) -> Column:
    """A struct of constant names and values, given in turn."""
    return call("named_struct", *cols)


def unwrap_udt(col: ColumnOrName) -> Column:
    """A value of a user-defined type, as the SQL type that stores it."""
    return call("unwrap_udt", col)


def explode(col: ColumnOrName) -> Column:
    """A row for each element of an array or entry of a map."""
    return call("explode", col)


def explode_outer(col: ColumnOrName) -> Column:
    """As `explode`, but a row of null where that gives none."""
    return call("explode_outer", col)


def posexplode(col: ColumnOrName) -> Column:
    """As `explode`, with each element's position from 0."""
    return call("posexplode", col)


def posexplode_outer(col: ColumnOrName) -> Column:
    """As `posexplode`, but a row of nulls where that gives none."""
    return call("posexplode_outer", col)


def inline(col: ColumnOrName) -> Column:
    """A row for each struct of an array, with a column for each field."""
    return call("inline", col)


def inline_outer(col: ColumnOrName) -> Column:
    """As `inline`, but a row of nulls where that gives none."""
    return call("inline_outer", col)


def stack(*cols: ColumnOrName) -> Column:
    """Deals the later arguments into as many rows as the first says."""
    return call("stack", *cols)
