"""Choosing between values, testing for nulls, and matching patterns."""

from __future__ import annotations

from typing import Any

from firesteel.sql.arguments import expect
from firesteel.sql.column import CaseColumn, Column, ColumnOrName, call
from firesteel.sql.functions._arguments import at_least_two, call_given, optional_lit
from firesteel.sql.functions.basic import lit


def coalesce(*cols: ColumnOrName) -> Column:
    """The first argument that is not null."""
    return call("coalesce", *cols)


def ifnull(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """`col2` where `col1` is null, else `col1`."""
    return call("ifnull", col1, col2)


def nvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """`col2` where `col1` is null, else `col1`."""
    return call("nvl", col1, col2)


def nvl2(col1: ColumnOrName, col2: ColumnOrName, col3: ColumnOrName) -> Column:
    """`col3` where `col1` is null, else `col2`."""
    return call("nvl2", col1, col2, col3)


def nanvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """`col2` where `col1` is NaN, else `col1`."""
    return call("nanvl", col1, col2)


def nullif(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Null where the two are equal, else `col1`."""
    return call("nullif", col1, col2)


def nullifzero(col: ColumnOrName) -> Column:
    """Null in place of zero."""
    return call("nullifzero", col)


def zeroifnull(col: ColumnOrName) -> Column:
    """Zero in place of null."""
    return call("zeroifnull", col)


def when(condition: Column, value: Any) -> Column:
    """Begins a choice of values; `when` and `otherwise` on the result continue it."""
    return CaseColumn.start(condition, value)


def greatest(*cols: ColumnOrName) -> Column:
    """The largest of two or more columns, passing over nulls."""
    return call("greatest", *at_least_two("greatest", cols))


def least(*cols: ColumnOrName) -> Column:
    """The smallest of two or more columns, passing over nulls."""
    return call("least", *at_least_two("least", cols))


def equal_null(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Equality under which two nulls are equal."""
    return call("equal_null", col1, col2)


def isnan(col: ColumnOrName) -> Column:
    """Whether the value is NaN; false for null."""
    return call("isnan", col)


def isnull(col: ColumnOrName) -> Column:
    """Whether the value is null."""
    return call("isnull", col)


def isnotnull(col: ColumnOrName) -> Column:
    """Whether there is a value."""
    return call("isnotnull", col)


def like(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    """Whether the whole text fits a pattern with the wildcards `%` and `_`."""
    return call_given("like", str, pattern, escapeChar)


def ilike(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    """As `like`, in either case."""
    return call_given("ilike", str, pattern, escapeChar)


def rlike(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Whether a Java regular expression occurs in the text."""
    return call("rlike", str, regexp)


def regexp(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Another name for `rlike`."""
    return call("regexp", str, regexp)


def regexp_like(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Another name for `rlike`."""
    return call("regexp_like", str, regexp)


def assert_true(col: ColumnOrName, errMsg: Column | str | None = None) -> Column:
    """Null where the condition holds; any other row fails the query."""
    if errMsg is not None:
        expect("errMsg", errMsg, Column, str)
    return call_given("assert_true", col, optional_lit(errMsg))


def raise_error(errMsg: Column | str) -> Column:
    """Fails the query with this message when a row reaches it."""
    expect("errMsg", errMsg, Column, str)
    return call("raise_error", lit(errMsg))
