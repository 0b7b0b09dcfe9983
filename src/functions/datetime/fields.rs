//! Taking dates and times apart, cutting them down, and making them of parts.

use crate::base::calendar::*;
use crate::functions::prelude::*;

pub fn entries() -> Vec<Entry> {
    macro_rules! of_date {
        ($names:literal, |$days:ident| $field:expr) => {
            scalar(concat!($names, "(date) -> int"), rows!(|$days: i64| $field)).safe()
        };
    }
    macro_rules! of_clock {
        ($signature:literal, |$time:ident| $field:expr) => {
            scalar(
                $signature,
                rows!(call, |instant: i64| {
                    let $time = call.zone_of(0).to_local(instant).rem_euclid(DAY);
                    $field
                }),
            )
            .safe()
        };
    }
    vec![
        of_date!("year", |days| Civil::of(days).year),
        of_date!("quarter", |days| (Civil::of(days).month + 2) / 3),
        of_date!("month", |days| Civil::of(days).month),
        of_date!("day dayofmonth", |days| Civil::of(days).day),
        of_date!("dayofyear", |days| days - days_of(Civil::of(days).year, 1, 0)),
        of_date!("dayofweek", |days| weekday(days + 1) + 1),
        of_date!("weekday", |days| weekday(days)),
        of_date!("weekofyear", |days| iso_week(days).1),
        of_date!("_extract_yearofweek", |days| iso_week(days).0),
        of_clock!("hour(time) -> int", |time| time / HOUR),
        of_clock!("minute(time) -> int", |time| time % HOUR / MINUTE),
        of_clock!("second(time) -> int", |time| time % MINUTE / SECOND),
        of_clock!("_extract_second(time) -> decimal(8,6)", |time| i128::from(time % MINUTE)),
        sql("monthname(date)", "date_format($0, 'MMM')"),
        sql("dayname(date)", "date_format($0, 'E')"),
        sql("_extract_year(date)", "year($0)"),
        sql("_extract_quarter(date)", "quarter($0)"),
        sql("_extract_month(date)", "month($0)"),
        sql("_extract_week(date)", "weekofyear($0)"),
        sql("_extract_day(date)", "day($0)"),
        sql("_extract_dayofweek(date)", "dayofweek($0)"),
        sql("_extract_dayofweek_iso(date)", "weekday($0) + 1"),
        sql("_extract_doy(date)", "dayofyear($0)"),
        sql("_extract_hour(time)", "hour($0)"),
        sql("_extract_minute(time)", "minute($0)"),
        scalar("_extract_year(year_month) -> int", rows!(|months: i64| months / 12)),
        scalar("_extract_month(year_month) -> tinyint", rows!(|months: i64| months % 12)),
        scalar("_extract_day(day_time) -> int", rows!(|length: i64| length / DAY)),
        scalar("_extract_hour(day_time) -> tinyint", rows!(|length: i64| length % DAY / HOUR)),
        scalar("_extract_minute(day_time) -> tinyint", rows!(|length: i64| length % HOUR / MINUTE)),
        scalar("_extract_second(day_time) -> decimal(8,6)", rows!(|length: i128| length % i128::from(MINUTE))),
        scalar("last_day(date) -> date", rows!(|days: i64| add_months(days - Civil::of(days).day + 1, 1) - 1)),
        scalar(
            "next_day(date, string) -> date?",
            rows!(|days: i64, name: &str| {
                let named =
                    |day: &&str| [2, 3, day.len()].iter().any(|length| day[..*length].eq_ignore_ascii_case(name));
                let wanted = super::patterns::DAYS
                    .iter()
                    .position(named)
                    .ok_or_else(|| error!(IllegalArgument, "ILLEGAL_DAY_OF_WEEK", "'{name}' is no day of the week."))?;
                days + 1 + (wanted as i64 - weekday(days + 1)).rem_euclid(7)
            }),
        )
        .ansi(),
        scalar("trunc(date, string) -> date?", rows!(|days: i64, unit: &str| first_day(days, &lowercase(unit)))),
        scalar(
            "date_trunc(string, timestamp) -> timestamp?",
            rows!(call, |unit: &str, instant: i64| truncated(instant, &lowercase(unit), call.settings.zone)),
        ),
        scalar(
            "make_date(int, int, int) -> date?",
            rows!(|year: i64, month: i64, day: i64| existing(year, month, day)?),
        )
        .ansi(),
        scalar(
            "make_timestamp_ntz try_make_timestamp_ntz(int, int, int, int, int, decimal(16,6)) -> timestamp_ntz?",
            rows!(|year: i64, month: i64, day: i64, hour: i64, minute: i64, micros: i64| {
                if !(0..24).contains(&hour) || !(0..60).contains(&minute) || !(0..=MINUTE).contains(&micros) {
                    fail!(
                        DateTime,
                        "DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION",
                        "{hour}:{minute}:{} is no time of day. Use a try_ function to get null instead.",
                        micros as f64 / 1e6
                    );
                }
                super::shifts::exact(
                    i128::from(existing(year, month, day)?) * i128::from(DAY)
                        + i128::from(hour * HOUR + minute * MINUTE + micros),
                )?
            }),
        )
        .ansi(),
        sql(
            "make_timestamp make_timestamp_ltz try_make_timestamp try_make_timestamp_ltz(any, any, any, any, any, any)",
            "cast(make_timestamp_ntz($0, $1, $2, $3, $4, $5) as timestamp)",
        ),
        sql(
            "make_timestamp make_timestamp_ltz try_make_timestamp try_make_timestamp_ltz(any, any, any, any, any, \
             any, string)",
            "_from_local(make_timestamp_ntz($0, $1, $2, $3, $4, $5), $6)",
        ),
        scalar(
            "make_ym_interval(int = 0, int = 0) -> interval year to month",
            rows!(call, |years: i128, months: i128| {
                crate::functions::arithmetic::checked(call, years * 12 + months)?
            }),
        ),
        scalar(
            "make_dt_interval(int = 0, int = 0, int = 0, decimal(18,6) = 0.000000) -> interval day to second",
            rows!(|days: i128, hours: i128, minutes: i128, micros: i128| {
                super::shifts::exact(((days * 24 + hours) * 60 + minutes) * i128::from(MINUTE) + micros)?
            }),
        ),
        scalar(
            "make_interval try_make_interval(int = 0, int = 0, int = 0, int = 0, int = 0, int = 0, decimal(18,6) = \
             0.000000) -> interval?",
            rows!(|years: i64, months: i64, weeks: i64, days: i64, hours: i128, minutes: i128, micros: i128| {
                let counts = [years * 12 + months, weeks * 7 + days];
                if counts.iter().any(|count| i32::try_from(*count).is_err()) {
                    fail!(
                        Arithmetic,
                        "ARITHMETIC_OVERFLOW",
                        "The interval is too long. Use try_make_interval to get null instead."
                    );
                }
                Value::from_iter([
                    counts[0],
                    counts[1],
                    super::shifts::exact((hours * 60 + minutes) * i128::from(MINUTE) + micros)?,
                ])
            }),
        )
        .ansi(),
    ]
}

fn existing(year: i64, month: i64, day: i64) -> Result<i64> {
    date_of(year, month, day).ok_or_else(|| {
        error!(
            DateTime,
            "DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION",
            "There is no date {year}-{month}-{day}. Turn ANSI mode off to get null instead."
        )
    })
}

#[inline]
fn lowercase(unit: &str) -> std::borrow::Cow<'_, str> {
    if unit.bytes().all(|byte| byte.is_ascii_lowercase()) { unit.into() } else { unit.to_lowercase().into() }
}

fn first_day(days: i64, unit: &str) -> Option<i64> {
    let Civil { year, month, .. } = Civil::of(days);
    match unit {
        "year" | "yyyy" | "yy" => Some(days_of(year, 1, 1)),
        "quarter" => Some(days_of(year, (month - 1) / 3 * 3 + 1, 1)),
        "month" | "mon" | "mm" => Some(days_of(year, month, 1)),
        "week" => Some(days - weekday(days)),
        _ => None,
    }
}

fn truncated(instant: i64, unit: &str, zone: Zone) -> Option<i64> {
    let local = zone.to_local(instant);
    let length = match unit {
        "microsecond" => 1,
        "millisecond" => 1000,
        "second" => SECOND,
        "minute" => MINUTE,
        "hour" => HOUR,
        "day" | "dd" => DAY,
        _ => return first_day(local.div_euclid(DAY), unit).map(|days| zone.to_instant(days.saturating_mul(DAY))),
    };
    Some(zone.moved(instant, local.saturating_sub(local.rem_euclid(length))))
}
