//! Between times and text, numbers and other zones.

use super::patterns::Pattern;
use super::shifts::exact;
use crate::base::calendar::*;
use crate::functions::prelude::*;

pub fn entries() -> Vec<Entry> {
    vec![
        sql("now current_timestamp()", "_now()"),
        sql("current_date curdate()", "cast(_now() as date)").shown("current_date()"),
        sql("localtimestamp()", "cast(_now() as timestamp_ntz)"),
        scalar(
            "date_format(timestamp, string) -> string",
            rows!(call, |instant: i64, pattern: &str| Pattern::get(pattern)?.format(instant, call.settings.zone)),
        ),
        scalar(
            "_parse_time(string, string) -> timestamp?",
            rows!(call, |text: &str, pattern: &str| {
                let (local, zone) = parsed(text, pattern)?;
                zone.unwrap_or(call.settings.zone).to_instant(local)
            }),
        )
        .ansi(),
        sql("_parse_time(datetime, string)", "cast($0 as timestamp)"),
        sql("to_timestamp to_timestamp_ltz try_to_timestamp(any)", "cast($0 as timestamp)"),
        sql("to_timestamp to_timestamp_ltz try_to_timestamp(any, string)", "_parse_time($0, $1)"),
        sql("to_timestamp_ntz(any)", "cast($0 as timestamp_ntz)"),
        scalar(
            "to_timestamp_ntz(string, string) -> timestamp_ntz?",
            rows!(|text: &str, pattern: &str| parsed(text, pattern)?.0),
        )
        .ansi(),
        sql("to_timestamp_ntz(datetime, string)", "cast($0 as timestamp_ntz)"),
        sql("to_date try_to_date(string)", "cast($0 as date)"),
        sql("to_date try_to_date(datetime)", "cast($0 as date)"),
        sql("to_date try_to_date(any, string)", "cast(_parse_time($0, $1) as date)"),
        sql("unix_timestamp()", "unix_timestamp(now())")
            .shown("unix_timestamp(current_timestamp(), yyyy-MM-dd HH:mm:ss)"),
        sql("unix_timestamp to_unix_timestamp(local, string = 'yyyy-MM-dd HH:mm:ss')", "_stored($0) div 1000000"),
        sql(
            "unix_timestamp to_unix_timestamp(any, string = 'yyyy-MM-dd HH:mm:ss')",
            "unix_micros(_parse_time($0, $1)) div 1000000",
        ),
        sql("from_unixtime(bigint, string = 'yyyy-MM-dd HH:mm:ss') -> ?", "date_format(timestamp_seconds($0), $1)"),
        scalar("unix_date(date) -> int", |_, args| Ok(args[0].clone())),
        scalar("date_from_unix_date(int) -> date", |_, args| Ok(args[0].clone())),
        scalar("unix_micros(timestamp) -> bigint", |_, args| Ok(args[0].clone())),
        scalar("unix_millis(timestamp) -> bigint", rows!(|instant: i64| instant.div_euclid(1000))),
        scalar("unix_seconds(timestamp) -> bigint", rows!(|instant: i64| instant.div_euclid(SECOND))),
        scalar("timestamp_micros(bigint) -> timestamp", |_, args| Ok(args[0].clone())),
        scalar("timestamp_millis(bigint) -> timestamp", rows!(|millis: i128| exact(millis * 1000)?)),
        scalar("timestamp_seconds(integral) -> timestamp", rows!(|seconds: i128| exact(seconds * i128::from(SECOND))?)),
        scalar(
            "timestamp_seconds(double) -> timestamp?",
            rows!(|seconds: f64| seconds.is_finite().then_some((seconds * 1e6) as i64)),
        ),
        sql("timestamp_seconds(decimal)", "cast($0 as timestamp)"),
        scalar(
            "from_utc_timestamp(timestamp, string) -> timestamp",
            rows!(|instant: i64, zone: &str| Zone::parse(zone)?.to_local(instant)),
        ),
        scalar(
            "to_utc_timestamp(timestamp, string) -> timestamp",
            rows!(|local: i64, zone: &str| Zone::parse(zone)?.to_instant(local)),
        ),
        scalar(
            "_from_local(timestamp_ntz, string) -> timestamp",
            rows!(|local: i64, zone: &str| Zone::parse(zone)?.to_instant(local)),
        ),
        scalar(
            "convert_timezone(string, string, timestamp_ntz) -> timestamp_ntz",
            rows!(|from: &str, to: &str, local: i64| {
                Zone::parse(to)?.to_local(Zone::parse(from)?.to_instant(local))
            }),
        ),
        sql("convert_timezone(string, timestamp_ntz)", "convert_timezone(current_timezone(), $0, $1)")
            .shown("convert_timezone(current_timezone(), {})"),
    ]
}

fn parsed(text: &str, pattern: &str) -> Result<(i64, Option<Zone>)> {
    Pattern::get(pattern)?.parse(text).ok_or_else(|| {
        error!(
            DateTime,
            "CANNOT_PARSE_TIMESTAMP",
            "'{text}' is no time of the form {pattern}. Use try_to_timestamp or try_to_date to get null instead."
        )
    })
}
