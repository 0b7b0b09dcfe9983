//! Values as text, the way Java and Spark print them. Casts, `show`, CSV and JSON all use this.

use std::fmt::{LowerExp, Write};
use std::str::FromStr;

use crate::base::calendar::{Civil, DAY, HOUR, MINUTE, SECOND};
use crate::base::{DataType, Settings, Value};

fn split_exponent(scientific: &str) -> (String, i32) {
    let (digits, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    (digits.replace('.', ""), exponent.parse().unwrap_or(0))
}

/// The fewest digits that read back as this positive number, the nearest such, and the power of
/// ten of the first.
pub fn shortest_digits<F: LowerExp + FromStr + PartialEq>(number: F) -> (String, i32) {
    let shortest = split_exponent(&format!("{number:e}"));
    // Only a long number can lie halfway between two candidates; the even one wins.
    if shortest.0.len() >= 2 * size_of::<F>() - 1 {
        let nearest = format!("{number:.*e}", shortest.0.len() - 1);
        if nearest.parse().is_ok_and(|back: F| back == number) {
            return split_exponent(&nearest);
        }
    }
    shortest
}

/// Java 17 prints a whole number below 2^63 in full, but for digits far past its precision.
fn whole_digits(number: f64, significant_bits: u32) -> Option<(String, i32)> {
    let whole = (number.fract() == 0.0 && (1.0..2f64.powi(63)).contains(&number)).then_some(number as u64)?;
    let dropped = (1u64 << whole.ilog2().saturating_sub(significant_bits + 1)).ilog10();
    let digits = ((whole + 10u64.pow(dropped) / 2) / 10u64.pow(dropped)).to_string();
    Some((digits.trim_end_matches('0').to_string(), (digits.len() as u32 + dropped) as i32 - 1))
}

fn java(number: f64, digits: impl FnOnce(f64) -> (String, i32)) -> String {
    let sign = if number.is_sign_negative() { "-" } else { "" };
    if !number.is_finite() {
        return if number.is_nan() { "NaN".into() } else { format!("{sign}Infinity") };
    }
    let (digits, exponent) = digits(number.abs());
    let point = (exponent + 1).max(0) as usize;
    match exponent {
        -3..0 => format!("{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        0..7 if digits.len() <= point => format!("{sign}{digits:0<point$}.0"),
        0..7 => format!("{sign}{}.{}", &digits[..point], &digits[point..]),
        _ => format!("{sign}{}.{:0<1}E{exponent}", &digits[..1], &digits[1..]),
    }
}

pub fn double(number: f64) -> String {
    java(number, |size| match size.to_bits() {
        1 => ("49".into(), -324),
        _ => whole_digits(size, 53).unwrap_or_else(|| shortest_digits(size)),
    })
}

pub fn float(number: f32) -> String {
    java(number.into(), |size| match (size as f32).to_bits() {
        1 => ("14".into(), -45),
        _ => whole_digits(size, 24).unwrap_or_else(|| shortest_digits(size as f32)),
    })
}

pub fn decimal(unscaled: i128, scale: u8) -> String {
    let mut text = format!("{:01$}", unscaled.unsigned_abs(), scale as usize + 1);
    if scale > 0 {
        text.insert(text.len() - scale as usize, '.');
    }
    if unscaled < 0 { format!("-{text}") } else { text }
}

/// Java's `BigDecimal.toString`, which gives tiny numbers an exponent.
pub fn scientific_decimal(unscaled: i128, scale: u8) -> String {
    let places = unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as u8;
    match i32::from(places) - i32::from(scale) {
        exponent @ ..-6 => format!("{}E{exponent}", decimal(unscaled, places)),
        _ => decimal(unscaled, scale),
    }
}

pub fn date(days: i64) -> String {
    let Civil { year, month, day } = Civil::of(days);
    let sign = if year < 0 {
        "-"
    } else if year > 9999 {
        "+"
    } else {
        ""
    };
    format!("{sign}{:04}-{month:02}-{day:02}", year.abs())
}

/// Microseconds as `.25`, or nothing.
fn fraction(micros: u64) -> String {
    if micros == 0 { String::new() } else { format!(".{micros:06}").trim_end_matches('0').into() }
}

pub fn timestamp(local: i64) -> String {
    let time = local.rem_euclid(DAY);
    let (hour, minute, second) = (time / HOUR, time % HOUR / MINUTE, time % MINUTE / SECOND);
    format!("{} {hour:02}:{minute:02}:{second:02}{}", date(local.div_euclid(DAY)), fraction((time % SECOND) as u64))
}

/// The length of each unit of an interval type, in what the type stores.
pub fn interval_units(data_type: &DataType) -> &'static [i64] {
    match *data_type {
        DataType::YearMonth(first, last) => &[12, 1][first as usize..=last as usize],
        DataType::DayTime(first, last) => &[DAY, HOUR, MINUTE, SECOND][first as usize..=last as usize],
        _ => &[],
    }
}

fn interval(length: i64, data_type: &DataType) -> String {
    let (mut body, mut rest) = (String::from(if length < 0 { "-" } else { "" }), length.unsigned_abs());
    for (at, unit) in interval_units(data_type).iter().enumerate() {
        let separator = if at == 0 {
            ""
        } else if *unit == 1 {
            "-"
        } else if *unit == HOUR {
            " "
        } else {
            ":"
        };
        let width = if (SECOND..DAY).contains(unit) { 2 } else { 1 };
        let _ = write!(body, "{separator}{:0width$}", rest / *unit as u64);
        rest %= *unit as u64;
    }
    let fraction = if matches!(data_type, DataType::DayTime(_, 3)) { fraction(rest) } else { String::new() };
    data_type.sql().replacen(' ', &format!(" '{body}{fraction}' "), 1)
}

fn calendar_interval(parts: &[Value]) -> String {
    let [months, days, micros] = [0, 1, 2].map(|at| parts[at].int().unwrap_or(0));
    let whole = [
        (months / 12, "years"),
        (months % 12, "months"),
        (days, "days"),
        (micros / HOUR, "hours"),
        (micros % HOUR / MINUTE, "minutes"),
    ];
    let mut words: Vec<_> =
        whole.iter().filter(|(count, _)| *count != 0).map(|(count, unit)| format!("{count} {unit}")).collect();
    let seconds = micros % MINUTE;
    if seconds != 0 || words.is_empty() {
        let sign = if seconds < 0 { "-" } else { "" };
        words.push(format!("{sign}{}{} seconds", seconds.abs() / SECOND, fraction((seconds.abs() % SECOND) as u64)));
    }
    words.join(" ")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Cast,
    Show,
}

pub fn of(value: &Value, data_type: &DataType, style: Style, settings: &Settings) -> String {
    let nested = |value: &Value, data_type: &DataType| of(value, data_type, style, settings);
    let joined = |parts: &mut dyn Iterator<Item = String>| parts.collect::<Vec<_>>().join(", ");
    match (value, data_type) {
        (Value::Null, _) => if style == Style::Show { "NULL" } else { "null" }.into(),
        (_, DataType::User(..)) if data_type.is_vector() => vector(value.items()),
        (_, DataType::User(_, inner)) => nested(value, inner),
        (Value::Bool(flag), _) => flag.to_string(),
        (Value::Text(text), _) => text.clone(),
        (Value::Int(days), DataType::Date) => date(*days),
        (Value::Int(instant), DataType::Timestamp) => timestamp(settings.zone.to_local(*instant)),
        (Value::Int(local), DataType::TimestampNtz) => timestamp(*local),
        (Value::Int(length), DataType::YearMonth(..) | DataType::DayTime(..)) => interval(*length, data_type),
        (Value::Int(number), _) => number.to_string(),
        (Value::Float(number), DataType::Float) => float(*number as f32),
        (Value::Float(number), _) => double(*number),
        (Value::Decimal(number), _) if settings.ansi || style == Style::Show => decimal(*number, data_type.scale()),
        (Value::Decimal(number), _) => scientific_decimal(*number, data_type.scale()),
        (Value::Bytes(bytes), _) if style == Style::Show => {
            format!("[{}]", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" "))
        }
        (Value::Bytes(bytes), _) => String::from_utf8_lossy(bytes).into(),
        (Value::List(items), DataType::Array(element, _)) => {
            format!("[{}]", joined(&mut items.iter().map(|item| nested(item, element))))
        }
        (Value::List(pairs), DataType::Map(key, value, _)) => {
            let mut entries = pairs
                .iter()
                .map(|pair| format!("{} -> {}", nested(&pair.items()[0], key), nested(&pair.items()[1], value)));
            format!("{{{}}}", joined(&mut entries))
        }
        (Value::List(items), DataType::Struct(fields)) => {
            format!(
                "{{{}}}",
                joined(&mut items.iter().zip(fields.iter()).map(|(item, field)| nested(item, &field.data_type)))
            )
        }
        (Value::List(parts), _) => calendar_interval(parts),
    }
}

fn vector(parts: &[Value]) -> String {
    let list = |items: &Value| {
        let number = |item: &Value| item.float().map_or_else(|| item.int().unwrap_or(0).to_string(), double);
        format!("[{}]", items.items().iter().map(number).collect::<Vec<_>>().join(","))
    };
    match parts[1].int().filter(|_| parts[0] == Value::Int(0)) {
        Some(size) => format!("({size},{},{})", list(&parts[2]), list(&parts[3])),
        None => list(&parts[3]),
    }
}
