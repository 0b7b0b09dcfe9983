//! Casts: ANSI, legacy and `try_cast`.

use super::prelude::*;
use super::text::{self, Style, interval_units};
use super::{decimal, parse};
use crate::base::calendar::{DAY, SECOND};
use crate::base::{Class, Settings};

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("_cast(any)", cast).ansi(),
        scalar("_widen(any)", cast).safe(),
        scalar("_stored(whole) -> bigint", rows!(|number: i64| number)).safe(),
        scalar(
            "_shown(any) -> string!",
            rows!(call, |value: Option<Value>| text::of(
                &value.unwrap_or_default(),
                &call.types[0],
                Style::Show,
                &call.settings
            )),
        ),
        sql("boolean(any)", "cast($0 as boolean)").shown("{0}"),
        sql("tinyint(any)", "cast($0 as tinyint)").shown("{0}"),
        sql("smallint(any)", "cast($0 as smallint)").shown("{0}"),
        sql("int(any)", "cast($0 as int)").shown("{0}"),
        sql("bigint(any)", "cast($0 as bigint)").shown("{0}"),
        sql("float(any)", "cast($0 as float)").shown("{0}"),
        sql("double(any)", "cast($0 as double)").shown("{0}"),
        sql("decimal(any)", "cast($0 as decimal)").shown("{0}"),
        sql("string(any)", "cast($0 as string)").shown("{0}"),
        sql("binary(any)", "cast($0 as binary)").shown("{0}"),
        sql("date(any)", "cast($0 as date)").shown("{0}"),
        sql("timestamp(any)", "cast($0 as timestamp)").shown("{0}"),
    ]
}

/// Whether Spark has this cast. `strict` is ANSI mode or `try_cast`.
pub fn exists(from: &DataType, to: &DataType, strict: bool) -> bool {
    use DataType::*;
    let exact = |kind: &DataType| kind.is_integral() || kind.is_decimal();
    match (from, to) {
        (Null, _) | (_, String) => true,
        _ if from == to => true,
        (String, _) => !to.is_nested() && *to != Null,
        (Array(from, _), Array(to, _)) => exists(from, to, strict),
        (Map(from_key, from, _), Map(to_key, to, _)) => exists(from_key, to_key, strict) && exists(from, to, strict),
        (Struct(from), Struct(to)) => {
            from.len() == to.len()
                && from.iter().zip(to.iter()).all(|(from, to)| exists(&from.data_type, &to.data_type, strict))
        }
        (YearMonth(..), YearMonth(..)) | (DayTime(..), DayTime(..)) => true,
        (YearMonth(..) | DayTime(..), other) | (other, YearMonth(..) | DayTime(..)) => exact(other),
        (_, Binary) => !strict && from.is_integral(),
        (Boolean, Timestamp) | (Timestamp | Date, Boolean) => !strict,
        (Boolean | Timestamp, other) | (other, Boolean | Timestamp) if other.is_numeric() => true,
        (Date, _) if to.is_numeric() => !strict,
        _ => from.is_numeric() && to.is_numeric() || from.is_datetime() && to.is_datetime(),
    }
}

/// Whether the stored values stay as they are.
pub fn is_free(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        (Decimal(from, own), Decimal(to, scale)) => own == scale && from <= to,
        (YearMonth(_, from), YearMonth(_, to)) | (DayTime(_, from), DayTime(_, to)) => from <= to,
        (Array(..), Array(..)) | (Map(..), Map(..)) => is_free(&from.element(), &to.element()),
        (Struct(from), Struct(to)) => {
            from.len() == to.len()
                && from.iter().zip(to.iter()).all(|(from, to)| is_free(&from.data_type, &to.data_type))
        }
        _ => from == to,
    }
}

/// Whether no value can fail it or become null.
pub fn is_safe(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    let whole_digits = |kind: &DataType| kind.digits().0 - kind.digits().1;
    match (from, to) {
        (Null, _) | (_, String) | (String, Binary) | (Date, Timestamp | TimestampNtz) => true,
        (Array(..), Array(..)) | (Map(..), Map(..)) => is_safe(&from.element(), &to.element()),
        (Struct(from), Struct(to)) => {
            from.iter().zip(to.iter()).all(|(from, to)| is_safe(&from.data_type, &to.data_type))
        }
        (Byte | Short | Int | Long | Decimal(..), Decimal(..)) => {
            from.scale() <= to.scale() && whole_digits(from) <= whole_digits(to)
        }
        _ if from.is_integral() && to.is_integral() => from.bounds().1 <= to.bounds().1,
        _ => is_free(from, to) || from.is_numeric() && to.is_floating() || from.is_timestamp() && to.is_datetime(),
    }
}

fn cast(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    let (from, to) = (&call.types[0], &call.result);
    let plain = |kind: &DataType| kind.is_integral() || kind.is_floating();
    if is_free(from, to) {
        return Ok(args[0].clone());
    }
    if plain(from) && plain(to) && is_safe(from, to) {
        return Ok(arrow::compute::cast(&args[0], &to.stored())?);
    }
    let (zone, (least, greatest)) = (call.zone_of(0), to.bounds());
    let by_rules = |value: Value| Rules::of(call).cast(value, from, to);
    let whole = |value: Value| by_rules(value).map(|number| number.int());
    match from {
        _ if from.is_timestamp() && *to == DataType::Date => {
            rows!(|instant: i64| zone.to_local(instant).div_euclid(DAY))(call, args)
        }
        _ if from.is_integral() && *to == DataType::String => Ok(arrow::compute::cast(&args[0], &to.stored())?),
        _ if from.is_integral() && to.is_integral() => rows!(|number: i64| {
            if (least..=greatest).contains(&number) { Some(number) } else { whole(number.into())? }
        })(call, args),
        _ if from.is_floating() && to.is_integral() => {
            rows!(|number: f64| match number > least as f64 && number < greatest as f64 {
                true => Some(number as i64),
                false => whole(number.into())?,
            })(call, args)
        }
        DataType::Decimal(_, scale) if *to == DataType::Double => {
            rows!(|number: i128| decimal::to_float(number, *scale))(call, args)
        }
        DataType::String => rows!(call, |text: &str| Rules::of(call).parse(text, &call.result)?)(call, args),
        DataType::Decimal(..) if to.is_decimal() => {
            rows!(call, |number: i128| decimal::fit(number, call.types[0].scale(), &call.result)?)(call, args)
        }
        _ => rows!(|value: Value| by_rules(value)?)(call, args),
    }
}

#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub settings: &'a Settings,
    /// Numbers that overflow wrap around, and text may have a fraction where an integer is wanted.
    pub legacy: bool,
    /// An element that fails becomes null.
    pub lenient: bool,
}

impl<'a> Rules<'a> {
    fn of(call: &'a Call) -> Self {
        Rules { settings: &call.settings, legacy: call.wraps(), lenient: call.lenient }
    }

    pub fn strict(settings: &'a Settings) -> Self {
        Rules { settings, legacy: false, lenient: false }
    }

    pub fn parse(self, text: &str, to: &DataType) -> Result<Value> {
        let (least, greatest) = to.bounds();
        let (value, class): (Value, _) = match to {
            DataType::String => return Ok(text.into()),
            DataType::Binary => return Ok(Value::Bytes(text.into())),
            DataType::Boolean => (parse::boolean(text).into(), Class::Runtime),
            DataType::Float => (parse::float::<f32>(text).map(f64::from).into(), Class::NumberFormat),
            DataType::Double => (parse::float::<f64>(text).into(), Class::NumberFormat),
            DataType::Decimal(..) => match parse::decimal(text) {
                Some(number) if number.digits() as i64 - number.fractional_digit_count() > 38 => {
                    fail!(
                        Arithmetic,
                        "NUMERIC_OUT_OF_SUPPORTED_RANGE",
                        "{text} has more than the 38 digits that a decimal holds."
                    )
                }
                number => (number.map(|number| decimal::fit_big(&number, to)).transpose()?.into(), Class::NumberFormat),
            },
            DataType::Date => (parse::date(text).into(), Class::DateTime),
            DataType::Timestamp => (parse::timestamp(text, self.settings.zone).into(), Class::DateTime),
            DataType::TimestampNtz => {
                (parse::local_time(text, || None).map(|(local, _)| local).into(), Class::DateTime)
            }
            DataType::YearMonth(..) | DataType::DayTime(..) => {
                (parse::interval(text, to).into(), Class::IllegalArgument)
            }
            DataType::Calendar => return Ok(parse::calendar_interval(text).into()),
            _ => (
                parse::integer(text, self.legacy).filter(|number| (least..=greatest).contains(number)).into(),
                Class::NumberFormat,
            ),
        };
        if value.is_null() {
            return Err(Error::new(
                class,
                "CAST_INVALID_INPUT",
                format!("'{text}' can't be read as {to}. Use try_cast to get null for such values."),
            ));
        }
        Ok(value)
    }

    pub fn cast(self, value: Value, from: &DataType, to: &DataType) -> Result<Value> {
        use DataType::*;
        let zone = self.settings.zone;
        let inner = |value: Value, from: &DataType, to: &DataType| {
            self.cast(value, from, to).or_else(|error| if self.lenient { Ok(Value::Null) } else { Err(error) })
        };
        Ok(match (value, from, to) {
            (Value::Null, ..) => Value::Null,
            (Value::Text(text), ..) => self.parse(&text, to)?,
            (value, _, String) => text::of(&value, from, Style::Cast, self.settings).into(),
            (value, ..) if from == to => value,
            (Value::List(items), Struct(from), Struct(to)) => {
                let fields = items.into_iter().zip(from.iter().zip(to.iter()));
                fields.map(|(item, (from, to))| inner(item, &from.data_type, &to.data_type)).collect::<Result<_>>()?
            }
            (Value::List(items), ..) => {
                let (from, to) = (from.element(), to.element());
                items.into_iter().map(|item| inner(item, &from, &to)).collect::<Result<_>>()?
            }
            (Value::Bool(flag), _, Timestamp) => Value::Int(flag.into()),
            (Value::Bool(flag), ..) => self.number(Value::Int(flag.into()), &Int, to)?,
            (Value::Int(days), Date, Timestamp | TimestampNtz) => {
                let local = days.checked_mul(DAY).ok_or_else(|| self.overflow(&days.into(), from, to))?;
                Value::Int(if *to == Timestamp { zone.to_instant(local) } else { local })
            }
            (_, Date, _) => Value::Null,
            (Value::Int(instant), Timestamp, Date) => zone.to_local(instant).div_euclid(DAY).into(),
            (Value::Int(instant), Timestamp, TimestampNtz) => zone.to_local(instant).into(),
            (Value::Int(local), TimestampNtz, Date) => local.div_euclid(DAY).into(),
            (Value::Int(local), TimestampNtz, _) => zone.to_instant(local).into(),
            (Value::Int(instant), Timestamp, _) if to.is_integral() => {
                Rules { legacy: false, ..self }.number(instant.div_euclid(SECOND).into(), &Long, to)?
            }
            (Value::Int(instant), Timestamp, _) => self.number((instant as f64 / 1e6).into(), &Double, to)?,
            (Value::Int(length), YearMonth(..) | DayTime(..), _) => match (last_unit(from), to) {
                (_, YearMonth(..) | DayTime(..)) if last_unit(to) == SECOND => length.into(),
                (_, YearMonth(..) | DayTime(..)) => (length - length % last_unit(to)).into(),
                (SECOND, Decimal(..)) => decimal::fit(length.into(), 6, to)?.into(),
                (unit, _) => Rules { legacy: false, ..self }.number((length / unit).into(), &Long, to)?,
            },
            (value, ..) => self.number(value, from, to)?,
        })
    }

    fn overflow(self, value: &Value, from: &DataType, to: &DataType) -> Error {
        let shown = text::of(value, from, Style::Show, self.settings);
        error!(
            Arithmetic,
            "CAST_OVERFLOW", "The {from} {shown} does not fit {to}. Use try_cast to get null for such values."
        )
    }

    /// Casts a number to anything but text.
    fn number(self, value: Value, from: &DataType, to: &DataType) -> Result<Value> {
        let (least, greatest) = to.bounds();
        let checked = |number: i128| match (i128::from(least)..=greatest.into()).contains(&number) {
            true => Ok(Value::Int(number as i64)),
            false if self.legacy && to.is_integral() => Ok(Value::Int(number as i64)),
            false => Err(self.overflow(&value, from, to)),
        };
        let (unscaled, scale) = match value {
            Value::Int(number) => (i128::from(number), 0),
            Value::Decimal(number) => (number, from.scale()),
            _ => {
                let number = value.float().unwrap_or_default();
                return match to {
                    DataType::Boolean => Ok((number != 0.0).into()),
                    DataType::Float => Ok(f64::from(number as f32).into()),
                    DataType::Double => Ok(value),
                    DataType::Decimal(..) => {
                        Ok(decimal::of_float(number).map(|number| decimal::fit_big(&number, to)).transpose()?.into())
                    }
                    DataType::Timestamp if !number.is_finite() => {
                        fail!(DateTime, "CAST_INVALID_INPUT", "{number} is no point in time.")
                    }
                    DataType::Timestamp if self.legacy => Ok(((number * 1e6) as i64).into()),
                    DataType::Timestamp => checked((number * 1e6) as i128),
                    _ if self.legacy => {
                        Ok(if *to == DataType::Long { number as i64 } else { (number as i32).into() }.into())
                    }
                    // As a double, the greatest long is 2^63.
                    DataType::Long if number == i64::MAX as f64 => Ok(i64::MAX.into()),
                    _ => checked(if number.is_nan() { i128::MAX } else { number as i128 }),
                };
            }
        };
        match to {
            DataType::Boolean => Ok((unscaled != 0).into()),
            DataType::Float => Ok(f64::from(format!("{unscaled}e-{scale}").parse::<f32>().unwrap_or_default()).into()),
            DataType::Double => Ok(decimal::to_float(unscaled, scale).into()),
            DataType::Decimal(..) => Ok(decimal::fit(unscaled, scale, to)?.into()),
            DataType::Binary => Ok(Value::Bytes(
                (unscaled as i64).to_be_bytes()[8 - from.stored().primitive_width().unwrap_or(8)..].to_vec(),
            )),
            DataType::Timestamp if scale == 0 => {
                Ok((unscaled.saturating_mul(SECOND.into()).clamp(least.into(), greatest.into()) as i64).into())
            }
            DataType::Timestamp => Ok(((unscaled.saturating_mul(SECOND.into()) / decimal::power(scale)) as i64).into()),
            DataType::DayTime(_, 3) => {
                checked(decimal::fit(unscaled, scale, &DataType::Decimal(38, 6)).unwrap_or(i128::MAX))
            }
            DataType::YearMonth(..) | DataType::DayTime(..) => {
                checked(decimal::fit(unscaled, scale, &DataType::Decimal(38, 0))?.saturating_mul(last_unit(to).into()))
            }
            _ => checked(unscaled / decimal::power(scale)),
        }
    }
}

fn last_unit(interval: &DataType) -> i64 {
    interval_units(interval).last().copied().unwrap_or(1)
}
