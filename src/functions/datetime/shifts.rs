//! Arithmetic on dates, timestamps and intervals.

use crate::base::calendar::*;
use crate::functions::arithmetic::{checked, nonzero};
use crate::functions::prelude::*;

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("date_add dateadd(date, small) -> date", rows!(|days: i64, more: i64| days + more)).safe(),
        scalar("date_sub(date, small) -> date", rows!(|days: i64, fewer: i64| days - fewer)).safe(),
        scalar("datediff date_diff(date, date) -> int", rows!(|end: i64, start: i64| end - start)).safe(),
        scalar("add_months(date, int) -> date", rows!(|days: i64, months: i64| months_later(days, months)?)),
        scalar(
            "months_between(timestamp, timestamp, boolean = true) -> double",
            rows!(call, |end: i64, start: i64, rounded: bool| {
                let months = months_between(end, start, call.settings.zone);
                if rounded { (months * 1e8 + 0.5).floor() / 1e8 } else { months }
            }),
        ),
        scalar(
            "timestampadd(const string, bigint, time) -> $2",
            rows!(call, |unit: &str, count: i64, instant: i64| {
                let [months, days, micros] = length_of(unit)?.map(|length| i128::from(length) * i128::from(count));
                let moved = || {
                    shifted(
                        instant,
                        exact(months)?,
                        exact(days + micros / i128::from(DAY))?,
                        exact(micros % i128::from(DAY))?,
                        call.zone_of(2),
                    )
                };
                moved().map_err(|_| {
                    error!(Arithmetic, "DATETIME_OVERFLOW", "Adding {count} {unit} leaves the range of timestamps.")
                })?
            }),
        ),
        scalar(
            "timestampdiff(const string, timestamp, timestamp) -> bigint",
            rows!(call, |unit: &str, start: i64, end: i64| {
                let (start, end) = (call.settings.zone.to_local(start), call.settings.zone.to_local(end));
                match length_of(unit)? {
                    [0, days, micros] => {
                        exact((i128::from(end) - i128::from(start)) / i128::from(days * DAY + micros))?
                    }
                    [months, ..] => whole_months(start, end) / months,
                }
            }),
        ),
        sql("dateadd date_add(const string, bigint, time)", "timestampadd($0, $1, $2)").shown("timestampadd({})"),
        sql("datediff date_diff(const string, timestamp, timestamp)", "timestampdiff($0, $1, $2)")
            .shown("timestampdiff({})"),
        // `analyze::operators` puts the date or timestamp first, and subtracts an interval by adding its negative.
        sql("_plus(date, small)", "date_add($0, $1)"),
        scalar("_plus(date, year_month) -> date", rows!(|days: i64, months: i64| months_later(days, months)?)),
        scalar("_plus(date, interval day) -> date", rows!(|days: i64, length: i64| days + length / DAY)),
        scalar(
            "_plus(date, calendar) -> date",
            rows!(|days: i64, parts: Vec<Value>| {
                let [months, more, micros] = calendar_parts(&parts);
                months_later(days, months)? + more + micros.div_euclid(DAY)
            }),
        ),
        scalar(
            "_plus(time, day_time) -> $0",
            rows!(call, |instant: i64, length: i64| shifted(instant, 0, length / DAY, length % DAY, call.zone_of(0))?),
        ),
        scalar(
            "_plus(time, year_month) -> $0",
            rows!(call, |instant: i64, months: i64| shifted(instant, months, 0, 0, call.zone_of(0))?),
        ),
        scalar(
            "_plus(time, calendar) -> $0",
            rows!(call, |instant: i64, parts: Vec<Value>| {
                let [months, days, micros] = calendar_parts(&parts);
                shifted(instant, months, days, micros, call.zone_of(0))?
            }),
        ),
        scalar(
            "_plus(calendar, calendar) -> interval",
            rows!(|left: Vec<Value>, right: Vec<Value>| {
                calendar_parts(&left)
                    .iter()
                    .zip(calendar_parts(&right))
                    .map(|(left, right)| exact(i128::from(*left) + i128::from(right)))
                    .collect::<Result<Value>>()?
            }),
        ),
        scalar(
            "_span(date, date) -> interval day",
            rows!(|end: i128, start: i128| exact((end - start) * i128::from(DAY))?),
        ),
        scalar(
            "_span(time, time) -> interval day to second",
            rows!(call, |end: i64, start: i64| {
                exact(i128::from(call.zone_of(0).to_local(end)) - i128::from(call.zone_of(1).to_local(start)))?
            }),
        ),
        scalar(
            "_stretch(calendar, double) -> interval",
            rows!(|parts: Vec<Value>, factor: f64| rescaled(&parts, |part| part * factor)?),
        ),
        scalar(
            "_shrink(calendar, double) -> interval?",
            rows!(|parts: Vec<Value>, divisor: f64| {
                nonzero(divisor, "INTERVAL_DIVIDED_BY_ZERO")?;
                rescaled(&parts, |part| part / divisor)?
            }),
        )
        .ansi(),
        scalar(
            "_stretch(length, numeric)",
            rows!(call, |length: i128, factor: Value| match factor {
                Value::Int(factor) => checked(call, length * i128::from(factor))?,
                _ => nearest(call, length as f64 * real(call, &factor))?,
            }),
        )
        .typed(whole_interval),
        scalar(
            "_shrink(length, numeric)",
            rows!(call, |length: i128, divisor: Value| {
                let size = nonzero(real(call, &divisor), "INTERVAL_DIVIDED_BY_ZERO")?;
                match divisor.int().map(i128::from) {
                    Some(divisor) => checked(call, (2 * length + length.signum() * divisor.abs()) / (2 * divisor))?,
                    None => nearest(call, length as f64 / size)?,
                }
            }),
        )
        .typed(whole_interval),
        scalar(
            "time_bucket(const length, time, const time = TIMESTAMP '1970-01-01 00:00:00') -> $1",
            rows!(call, |size: i64, instant: i64, origin: i64| {
                if size <= 0 {
                    fail!(
                        Analysis,
                        "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                        "The size of a time bucket must be positive."
                    );
                }
                if matches!(call.types[0], DataType::DayTime(..)) {
                    exact(i128::from(instant) - (i128::from(instant) - i128::from(origin)).rem_euclid(size.into()))?
                } else {
                    let zone = call.zone_of(1);
                    let months = whole_months(zone.to_local(origin), zone.to_local(instant)).div_euclid(size) * size;
                    Some(shifted(origin, months, 0, 0, zone)?)
                        .filter(|start| *start <= instant)
                        .map_or_else(|| shifted(origin, months - size, 0, 0, zone), Ok)?
                }
            }),
        ),
        scalar(
            "_duration(string) -> bigint",
            rows!(|text: &str| match crate::functions::parse::spelled_interval(text) {
                Some(([0, days, micros], ..)) => exact(i128::from(days) * i128::from(DAY) + i128::from(micros))?,
                _ => fail!(
                    Analysis,
                    "CANNOT_PARSE_INTERVAL",
                    "'{text}' is no fixed length of time. Write one such as '10 minutes'."
                ),
            }),
        ),
        sql(
            "_duration(day_time)",
            "_duration(cast(cast(cast($0 as interval second) as decimal(20,6)) as string) || ' seconds')",
        ),
        scalar(
            "_windows(time, bigint, bigint, bigint)",
            rows!(|instant: i64, size: i64, slide: i64, offset: i64| {
                if slide <= 0 || slide > size {
                    fail!(
                        Analysis,
                        "DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION",
                        "A window must slide by more than nothing and at most its own length."
                    );
                }
                let starts = std::iter::successors(Some(instant - (instant - offset).rem_euclid(slide)), |start| {
                    Some(start - slide)
                });
                starts
                    .take_while(|start| start + size > instant)
                    .map(|start| Value::from_iter([start, start + size]))
                    .collect::<Value>()
            }),
        )
        .typed(|call| {
            Ok(DataType::array(
                DataType::record(["start", "end"].map(|name| Field::new(name, call.types[0].clone(), true))),
                false,
            ))
        }),
        sql("window_time(struct)", "$0['end'] - interval 1 microsecond"),
    ]
}

pub fn exact(number: i128) -> Result<i64> {
    i64::try_from(number).map_err(|_| {
        error!(Arithmetic, "ARITHMETIC_OVERFLOW", "The result lies outside the range of timestamps and intervals.")
    })
}

fn months_later(days: i64, months: i64) -> Result<i64> {
    let later = add_months(days, months.clamp(-1 << 40, 1 << 40));
    i32::try_from(later)
        .map(i64::from)
        .map_err(|_| error!(Arithmetic, "ARITHMETIC_OVERFLOW", "Adding {months} months leaves the range of dates."))
}

/// Months and days move the local clock; microseconds are time that passes.
pub fn shifted(instant: i64, months: i64, days: i64, micros: i64, zone: Zone) -> Result<i64> {
    let local = zone.to_local(instant);
    let day = i128::from(months_later(local.div_euclid(DAY), months)?) + i128::from(days);
    exact(
        i128::from(zone.moved(instant, exact(day * i128::from(DAY) + i128::from(local.rem_euclid(DAY)))?))
            + i128::from(micros),
    )
}

fn calendar_parts(parts: &[Value]) -> [i64; 3] {
    std::array::from_fn(|at| parts[at].int().unwrap_or(0))
}

/// A fraction of a month is dropped, and one of a day becomes microseconds.
fn rescaled(parts: &[Value], change: impl Fn(f64) -> f64) -> Result<Value> {
    let [months, days, micros] = calendar_parts(parts).map(|part| change(part as f64));
    if !(months.abs() <= i32::MAX.into() && days.abs() <= i32::MAX.into()) {
        fail!(Arithmetic, "ARITHMETIC_OVERFLOW", "The interval is too long.");
    }
    Ok(Value::from_iter([months as i64, days as i64, exact((micros + days.fract() * DAY as f64).round() as i128)?]))
}

fn length_of(unit: &str) -> Result<[i64; 3]> {
    let spelled = format!("1 {}", unit.to_lowercase().replace("dayofyear", "day"));
    let parts = if spelled == "1 quarter" {
        Some([3, 0, 0])
    } else {
        crate::functions::parse::spelled_interval(&spelled).map(|found| found.0)
    };
    parts.ok_or_else(|| {
        error!(
            Analysis,
            "INVALID_PARAMETER_VALUE.DATETIME_UNIT",
            "'{unit}' is no unit. Use year, quarter, month, week, day, hour, minute, second, millisecond or \
             microsecond."
        )
    })
}

/// The month since year 0, and the time since that month began.
fn month_and_rest(local: i64) -> (i64, i64) {
    let date = Civil::of(local.div_euclid(DAY));
    (date.year * 12 + date.month, (date.day - 1) * DAY + local.rem_euclid(DAY))
}

fn whole_months(start: i64, end: i64) -> i64 {
    let (start, end) = (month_and_rest(start), month_and_rest(end));
    let months = end.0 - start.0;
    months - i64::from(months > 0 && end.1 < start.1) + i64::from(months < 0 && end.1 > start.1)
}

/// Whole if both are the same day, or both the last, of their months; else a month has 31 days.
fn months_between(end: i64, start: i64, zone: Zone) -> f64 {
    let day = |instant: i64| zone.to_local(instant).div_euclid(DAY);
    let is_last = |instant: i64| Civil::of(day(instant) + 1).day == 1;
    // The time of day is that which has passed since the day began, whatever the clock says.
    let [to, from] = [end, start].map(|instant| {
        let midnight = day(instant).saturating_mul(DAY);
        (month_and_rest(midnight), instant.saturating_sub(zone.to_instant(midnight)))
    });
    let whole = to.0.1 == from.0.1 || is_last(end) && is_last(start);
    let seconds = (to.0.1 + to.1) / SECOND - (from.0.1 + from.1) / SECOND;
    (to.0.0 - from.0.0) as f64 + if whole { 0.0 } else { seconds as f64 / (31 * DAY / SECOND) as f64 }
}

fn whole_interval(call: &Call) -> Result<DataType> {
    Ok(if let DataType::YearMonth(..) = call.types[0] { DataType::YearMonth(0, 1) } else { DataType::DayTime(0, 3) })
}

fn real(call: &Call, number: &Value) -> f64 {
    match number {
        Value::Decimal(unscaled) => crate::functions::decimal::to_float(*unscaled, call.types[1].scale()),
        other => other.float().or(other.int().map(|number| number as f64)).unwrap_or(f64::NAN),
    }
}

fn nearest(call: &Call, length: f64) -> Result<i64> {
    checked(call, if length.is_nan() { i128::MAX } else { length.round() as i128 })
}
