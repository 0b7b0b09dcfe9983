//! Numbers, strings, dates and intervals as they are written in SQL.

use super::lexer::Class;
use super::parser::Parser;
use crate::base::calendar::DAY;
use crate::base::{DataType, Result, Value};
use crate::functions::{decimal, parse};
use crate::plan::{Form, Term};

fn number(text: &str) -> Result<Term> {
    let lower = text.to_lowercase();
    let digits = lower.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let whole = |data_type: DataType| {
        let (least, greatest) = data_type.bounds();
        digits
            .parse::<i64>()
            .ok()
            .filter(|number| (least..=greatest).contains(number))
            .map(|number| Term::literal(number, data_type))
    };
    let real = |number: Option<f64>, data_type| {
        number.filter(|number| number.is_finite()).map(|number| Term::literal(number, data_type))
    };
    let term = match &lower[digits.len()..] {
        "y" => whole(DataType::Byte),
        "s" => whole(DataType::Short),
        "l" => whole(DataType::Long),
        "f" => real(digits.parse::<f32>().ok().map(f64::from), DataType::Float),
        suffix if suffix == "d" || suffix.is_empty() && digits.contains('e') => {
            real(digits.parse().ok(), DataType::Double)
        }
        "" if let Ok(number) = digits.parse() => Some(Term::integer(number)),
        _ => match parse::decimal(digits) {
            Some(exact) => {
                let scale = exact.fractional_digit_count();
                let data_type = DataType::decimal((exact.digits() as i64 - scale.min(0)).max(scale), scale.max(0))?;
                Some(Term::literal(decimal::fit_big(&exact, &data_type)?, data_type))
            }
            None => None,
        },
    };
    term.ok_or_else(|| error!(Parse, "INVALID_NUMERIC_LITERAL_RANGE", "The number {text} does not fit its type."))
}

impl Parser<'_> {
    /// The literal that comes next, if one does.
    pub fn literal(&mut self) -> Result<Option<Term>> {
        let sign = if self.class(1) == Some(Class::Number) && self.eat("-") { "-" } else { "" };
        if let Some(digits) = self.take(Class::Number) {
            return number(&format!("{sign}{digits}")).map(Some);
        }
        if self.class(0) == Some(Class::String) {
            return Ok(Some(Term::text(&std::iter::from_fn(|| self.take(Class::String)).collect::<String>())));
        }
        if let Some(word) = self.eat_any(&["null", "true", "false"]) {
            return Ok(Some(if word == "null" {
                Term::literal(Value::Null, DataType::Null)
            } else {
                Term::literal(word == "true", DataType::Boolean)
            }));
        }
        let counted = |ahead: usize| matches!(self.class(ahead), Some(Class::Number | Class::String));
        if (counted(1) || (self.is_at(1, "-") || self.is_at(1, "+")) && counted(2) && self.is_name(3))
            && self.eat("interval")
        {
            return self.interval().map(Some);
        }
        if self.class(1) != Some(Class::String) {
            return Ok(None);
        }
        let Some(kind) = self.eat_any(&["date", "timestamp", "timestamp_ltz", "timestamp_ntz", "x", "time"]) else {
            return Ok(None);
        };
        let text = self.take(Class::String).unwrap_or_default();
        let term = match kind {
            "time" => unsupported!("the type time"),
            "date" => parse::date(&text).map(|days| Term::literal(days, DataType::Date)),
            "x" => hex::decode(format!("{}{text}", "0".repeat(text.len() % 2)))
                .ok()
                .map(|bytes| Term::literal(Value::Bytes(bytes), DataType::Binary)),
            // Which instant it is depends on the session's zone.
            _ => parse::local_time(&text, || Some(0))
                .and(DataType::named(kind))
                .map(|to| Term::call("_typed", vec![Term::text(&text).wrapped(Form::Cast { to, lenient: false })])),
        };
        term.map(Some).ok_or_else(|| error!(Parse, "INVALID_TYPED_LITERAL", "'{text}' is no {kind}."))
    }

    fn interval(&mut self) -> Result<Term> {
        let mut spelled = String::new();
        loop {
            let start = self.at;
            let sign = if self.eat_any(&["-", "+"]) == Some("-") { "-" } else { "" };
            let Some(count) = self.take(Class::Number).or_else(|| self.take(Class::String)) else {
                self.at = start;
                break;
            };
            if self.is_at(1, "to")
                && let Some(data_type) = self.interval_units()?
            {
                let length = parse::interval(&count, &data_type).ok_or_else(|| {
                    error!(Parse, "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING", "'{count}' is no {data_type}.")
                })?;
                return Ok(Term::literal(if sign.is_empty() { length } else { -length }, data_type));
            }
            let is_unit = self.class(0) == Some(Class::Word)
                && parse::spelled_interval(&format!("1 {}", self.tokens[self.at].text)).is_some();
            if !is_unit && !spelled.is_empty() {
                self.at = start;
                break;
            }
            spelled +=
                &format!(" {sign}{count} {}", if is_unit { self.name()? } else { String::new() }).replace("--", "");
        }
        match parse::spelled_interval(&spelled) {
            Some(([months, ..], first, last @ ..2)) => Ok(Term::literal(months, DataType::YearMonth(first, last))),
            Some(([_, days, micros], first @ 2.., last))
                if let Some(length) = days.checked_mul(DAY).and_then(|length| length.checked_add(micros)) =>
            {
                Ok(Term::literal(length, DataType::DayTime(first - 2, last - 2)))
            }
            _ => fail!(
                Parse,
                "INVALID_TYPED_LITERAL",
                "'{}' is no interval. One counts years and months, or days and less, but not both.",
                spelled.trim()
            ),
        }
    }
}
