"""Reading the clock, and taking apart, shifting, parsing and formatting dates and timestamps."""

from __future__ import annotations

from firesteel.sql.arguments import expect
from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions._arguments import call_given, operand, optional_lit
from firesteel.sql.functions.basic import lit


def current_date() -> Column:
    """The date on which the query began."""
    return call("current_date")


def curdate() -> Column:
    """Another name for `current_date`."""
    return call("current_date")


def current_timestamp() -> Column:
    """The instant at which the query began."""
    return call("current_timestamp")


def now() -> Column:
    """Another name for `current_timestamp`."""
    return call("now")


def localtimestamp() -> Column:
    """What the session's clock read when the query began, with no zone."""
    return call("localtimestamp")


def current_timezone() -> Column:
    """The session's time zone."""
    return call("current_timezone")


def year(col: ColumnOrName) -> Column:
    """The year."""
    return call("year", col)


def quarter(col: ColumnOrName) -> Column:
    """The quarter, from 1 to 4."""
    return call("quarter", col)


def month(col: ColumnOrName) -> Column:
    """The month, from 1 to 12."""
    return call("month", col)


def monthname(col: ColumnOrName) -> Column:
    """The month's English name, in three letters."""
    return call("monthname", col)


def weekofyear(col: ColumnOrName) -> Column:
    """The ISO week, from 1 to 53."""
    return call("weekofyear", col)


def dayofyear(col: ColumnOrName) -> Column:
    """The day of the year, from 1."""
    return call("dayofyear", col)


def dayofmonth(col: ColumnOrName) -> Column:
    """The day of the month, from 1."""
    return call("dayofmonth", col)


def day(col: ColumnOrName) -> Column:
    """Another name for `dayofmonth`."""
    return call("day", col)


def dayofweek(col: ColumnOrName) -> Column:
    """The day of the week, from 1 for Sunday to 7 for Saturday."""
    return call("dayofweek", col)


def weekday(col: ColumnOrName) -> Column:
    """The day of the week, from 0 for Monday to 6 for Sunday."""
    return call("weekday", col)


def dayname(col: ColumnOrName) -> Column:
    """The day's English name, in three letters."""
    return call("dayname", col)


def hour(col: ColumnOrName) -> Column:
    """The hour, from 0 to 23."""
    return call("hour", col)


def minute(col: ColumnOrName) -> Column:
    """The minute of the hour."""
    return call("minute", col)


def second(col: ColumnOrName) -> Column:
    """The whole second of the minute."""
    return call("second", col)


def extract(field: Column, source: ColumnOrName) -> Column:
    """One field, such as `lit("YEAR")`, of a date, timestamp or interval."""
    return call("extract", field, source)


def date_part(field: Column, source: ColumnOrName) -> Column:
    """Another name for `extract`."""
    return call("date_part", field, source)


def datepart(field: Column, source: ColumnOrName) -> Column:
    """Another name for `extract`."""
    return call("datepart", field, source)


def date_add(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date `days` days later."""
    return call("date_add", start, operand(days))


def dateadd(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """Another name for `date_add`."""
    return date_add(start, days)


def date_sub(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date `days` days earlier."""
    return call("date_sub", start, operand(days))


def add_months(start: ColumnOrName, months: ColumnOrName | int) -> Column:
    """The date `months` months later, or that month's last day if it is too short."""
    return call("add_months", start, operand(months))


def datediff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """The days from `start` to `end`."""
    return call("datediff", end, start)


def date_diff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """Another name for `datediff`."""
    return call("date_diff", end, start)


def months_between(date1: ColumnOrName, date2: ColumnOrName, roundOff: bool = True) -> Column:
    """The months from `date2` to `date1`, with a fraction that counts 31 days a month."""
    return call("months_between", date1, date2, lit(roundOff))


def last_day(date: ColumnOrName) -> Column:
    """The last day of the date's month."""
    return call("last_day", date)


def next_day(date: ColumnOrName, dayOfWeek: str) -> Column:
    """The first later date that falls on a day such as "Mon"."""
    return call("next_day", date, lit(dayOfWeek))


def timestamp_add(unit: str, quantity: ColumnOrName, ts: ColumnOrName) -> Column:
    """The timestamp, moved on by `quantity` of a unit such as "HOUR"."""
    return call("timestampadd", lit(unit), quantity, ts)


def timestamp_diff(unit: str, start: ColumnOrName, end: ColumnOrName) -> Column:
    """How many whole units, such as "HOUR", lie from `start` to `end`."""
    return call("timestampdiff", lit(unit), start, end)


def trunc(date: ColumnOrName, format: str) -> Column:
    """The first day of the date's "year", "quarter", "month" or "week"."""
    return call("trunc", date, lit(format))


def date_trunc(format: str, timestamp: ColumnOrName) -> Column:
    """The start of the timestamp's unit, from "year" down to "microsecond"."""
    return call("date_trunc", lit(format), timestamp)


def time_bucket(bucket_size: Column, ts: ColumnOrName, origin: Column | None = None) -> Column:
    """The start of the bucket that holds `ts`; buckets are laid out from `origin`."""
    return call_given("time_bucket", bucket_size, ts, origin)


def from_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """What clocks in `tz` read when those in UTC read `timestamp`."""
    return call("from_utc_timestamp", timestamp, lit(tz))


def to_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """What clocks in UTC read when those in `tz` read `timestamp`."""
    return call("to_utc_timestamp", timestamp, lit(tz))


def convert_timezone(sourceTz: Column | None, targetTz: Column, sourceTs: ColumnOrName) -> Column:
    """Turns one zone's clock reading (the session's, if `None`) into another's."""
    zones = [targetTz] if sourceTz is None else [sourceTz, targetTz]
    return call("convert_timezone", *zones, sourceTs)


def date_format(date: ColumnOrName, format: str) -> Column:
    """Writes a date or timestamp in a Java pattern such as `yyyy-MM-dd`."""
    return call("date_format", date, lit(format))


def to_date(col: ColumnOrName, format: str | None = None) -> Column:
    """Reads a date, in a Java pattern or as a cast would."""
    return call_given("to_date", col, optional_lit(format))


def try_to_date(col: ColumnOrName, format: str | None = None) -> Column:
    """As `to_date`, but null for text that doesn't fit."""
    return call_given("try_to_date", col, optional_lit(format))


def to_timestamp(col: ColumnOrName, format: str | None = None) -> Column:
    """Reads a timestamp, in a Java pattern or as a cast would."""
    return call_given("to_timestamp", col, optional_lit(format))


def try_to_timestamp(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """As `to_timestamp`, but null for text that doesn't fit."""
    return call_given("try_to_timestamp", col, format)


def to_timestamp_ltz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """As `to_timestamp`, with a column for the pattern."""
    return call_given("to_timestamp_ltz", timestamp, format)


def to_timestamp_ntz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Reads a timestamp that has no zone."""
    return call_given("to_timestamp_ntz", timestamp, format)


def unix_timestamp(
    timestamp: ColumnOrName | None = None, format: str = "yyyy-MM-dd HH:mm:ss"
) -> Column:
    """The seconds since 1970 of a time, or of now."""
    if timestamp is None:
        return call("unix_timestamp")
    return call("unix_timestamp", timestamp, lit(format))


def to_unix_timestamp(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The seconds since 1970 of a time, with a column for its pattern."""
    return call_given("to_unix_timestamp", timestamp, format)


def from_unixtime(timestamp: ColumnOrName, format: str = "yyyy-MM-dd HH:mm:ss") -> Column:
    """Seconds since 1970 as text, in the session's zone."""
    return call("from_unixtime", timestamp, lit(format))


def unix_date(col: ColumnOrName) -> Column:
    """The days since 1970."""
    return call("unix_date", col)


def date_from_unix_date(days: ColumnOrName) -> Column:
    """The date that many days after the start of 1970."""
    return call("date_from_unix_date", days)


def unix_seconds(col: ColumnOrName) -> Column:
    """The whole seconds since 1970."""
    return call("unix_seconds", col)


def unix_millis(col: ColumnOrName) -> Column:
    """The whole milliseconds since 1970."""
    return call("unix_millis", col)


def unix_micros(col: ColumnOrName) -> Column:
    """The microseconds since 1970."""
    return call("unix_micros", col)


def timestamp_seconds(col: ColumnOrName) -> Column:
    """The instant that many seconds after the start of 1970."""
    return call("timestamp_seconds", col)


def timestamp_millis(col: ColumnOrName) -> Column:
    """The instant that many milliseconds after the start of 1970."""
    return call("timestamp_millis", col)


def timestamp_micros(col: ColumnOrName) -> Column:
    """The instant that many microseconds after the start of 1970."""
    return call("timestamp_micros", col)


def window(
    timeColumn: ColumnOrName,
    windowDuration: str,
    slideDuration: str | None = None,
    startTime: str | None = None,
) -> Column:
    """The time windows that hold each row, as structs of `start` and `end`, to group by."""
    spans = {
        "windowDuration": windowDuration,
        "slideDuration": slideDuration or windowDuration,
        "startTime": startTime or "0 second",
    }
    for name, span in spans.items():
        expect(name, span, str)
    return call("window", timeColumn, *map(lit, spans.values()))


def session_window(timeColumn: ColumnOrName, gapDuration: Column | str) -> Column:
    """The run of rows, none further apart than `gapDuration`, to group by."""
    expect("gapDuration", gapDuration, Column, str)
    return call("session_window", timeColumn, lit(gapDuration))


def window_time(windowColumn: ColumnOrName) -> Column:
    """The last microsecond of a window."""
    return call("window_time", windowColumn)
