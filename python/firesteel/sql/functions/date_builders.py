"""Building dates, timestamps and intervals from their fields."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from firesteel._missing import unsupported
from firesteel.sql.arguments import expect
from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions._arguments import call_given, or_default


def make_date(year: ColumnOrName, month: ColumnOrName, day: ColumnOrName) -> Column:
    """The date with this year, month and day."""
    return call("make_date", year, month, day)


def make_timestamp(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    timezone: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    """The instant with these fields, in `timezone` or the session's zone."""
    fields = _fields([years, months, days, hours, mins, secs], date, time)
    return call_given("make_timestamp", *fields, timezone)


def try_make_timestamp(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    timezone: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    """As `make_timestamp`, but null for fields out of range."""
    fields = _fields([years, months, days, hours, mins, secs], date, time)
    return call_given("try_make_timestamp", *fields, timezone)


def make_timestamp_ltz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    """As `make_timestamp`, whatever the session's default type of timestamp."""
    return call_given("make_timestamp_ltz", years, months, days, hours, mins, secs, timezone)


def try_make_timestamp_ltz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    """As `make_timestamp_ltz`, but null for fields out of range."""
    return call_given("try_make_timestamp_ltz", years, months, days, hours, mins, secs, timezone)


def make_timestamp_ntz(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    """The timestamp with these fields and no zone."""
    return call(
        "make_timestamp_ntz", *_fields([years, months, days, hours, mins, secs], date, time)
    )


def try_make_timestamp_ntz(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    """As `make_timestamp_ntz`, but null for fields out of range."""
    return call(
        "try_make_timestamp_ntz", *_fields([years, months, days, hours, mins, secs], date, time)
    )


def make_ym_interval(
    years: ColumnOrName | None = None, months: ColumnOrName | None = None
) -> Column:
    """An interval of years and months."""
    return call("make_ym_interval", or_default(years, 0), or_default(months, 0))


def make_dt_interval(
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    """An interval of days and time."""
    return _interval("make_dt_interval", [days, hours, mins], secs)


def make_interval(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    weeks: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    """A calendar interval, which keeps months, days and time apart."""
    return _interval("make_interval", [years, months, weeks, days, hours, mins], secs)


def try_make_interval(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    weeks: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    """As `make_interval`, but null on overflow."""
    return _interval("try_make_interval", [years, months, weeks, days, hours, mins], secs)


def _interval(name: str, whole: list[ColumnOrName | None], secs: ColumnOrName | None) -> Column:
    return call(name, *(or_default(field, 0) for field in whole), or_default(secs, Decimal(0)))


def _fields(fields: list[Any], date: ColumnOrName | None, time: ColumnOrName | None) -> list[Any]:
    if date is not None or time is not None:
        raise unsupported("timestamps made of a date and a TIME", "Pass years to secs instead.")
    for name, field in zip(
        ["years", "months", "days", "hours", "mins", "secs"], fields, strict=True
    ):
        expect(name, field, Column, str)
    return fields
