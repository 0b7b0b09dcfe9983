//! Text to values, by the rules of Spark's casts.

use bigdecimal::BigDecimal;

use super::text::interval_units;
use crate::base::calendar::{DAY, HOUR, MINUTE, SECOND, Zone, date_of};
use crate::base::{DataType, Value};

#[inline]
pub fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c <= ' ' || c == '\x7f')
}

pub fn boolean(text: &str) -> Option<bool> {
    let among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(trimmed(text)));
    if among(&["t", "true", "y", "yes", "1"]) {
        Some(true)
    } else {
        among(&["f", "false", "n", "no", "0"]).then_some(false)
    }
}

/// With `cut`, digits after a point are dropped.
pub fn integer(text: &str, cut: bool) -> Option<i64> {
    match trimmed(text).split_once('.') {
        Some((whole, fraction)) if cut && fraction.bytes().all(|byte| byte.is_ascii_digit()) => {
            if matches!(whole, "" | "+" | "-") { Some(0) } else { whole.parse().ok() }
        }
        _ => trimmed(text).parse().ok(),
    }
}

/// Java's syntax, which allows a closing `d` or `f`, and Spark's words for infinity and NaN.
#[inline]
pub fn float<F: std::str::FromStr>(text: &str) -> Option<F> {
    let text = text.trim_matches(|c: char| c <= ' ');
    text.parse().ok().or_else(|| {
        text.strip_suffix(['d', 'D', 'f', 'F'])
            .filter(|rest| rest.ends_with(|c: char| c.is_ascii_digit() || c == '.'))?
            .parse()
            .ok()
    })
}

pub fn decimal(text: &str) -> Option<BigDecimal> {
    let text = trimmed(text);
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let digits = number.strip_prefix(['+', '-']).unwrap_or(number);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let all = [whole, fraction].concat();
    if all.len() > 10_000 || !all.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let size = BigDecimal::new(all.parse().ok()?, fraction.len() as i64 - i64::from(exponent.parse::<i32>().ok()?));
    Some(if number.starts_with('-') { -size } else { size })
}

/// A decimal that may have commas between its thousands. Any other comma may be a decimal point.
pub fn grouped_decimal(text: &str) -> Option<BigDecimal> {
    let (whole, fraction) = trimmed(text).split_once('.').unwrap_or((trimmed(text), ""));
    (whole.split(',').skip(1).all(|group| group.len() == 3) && !fraction.contains(','))
        .then(|| decimal(&text.replace(',', "")))?
}

/// Text that is read from the front.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

impl Cursor<'_> {
    #[inline]
    pub fn skip(&mut self, wanted: char) -> bool {
        self.0.strip_prefix(wanted).map(|rest| self.0 = rest).is_some()
    }

    /// As many digits as there are, up to `most`, which is at most 18.
    #[inline]
    pub fn number(&mut self, least: usize, most: usize) -> Option<i64> {
        let (mut number, mut count) = (0, 0);
        for byte in self.0.bytes().take(most).take_while(u8::is_ascii_digit) {
            (number, count) = (number * 10 + i64::from(byte - b'0'), count + 1);
        }
        self.0 = &self.0[count..];
        (count >= least).then_some(number)
    }

    /// The digits after a point, as microseconds.
    pub fn fraction(&mut self, most: usize) -> i64 {
        let count = self.0.bytes().take(most).take_while(u8::is_ascii_digit).count();
        let micros = Cursor(&self.0[..count]).number(0, 6).unwrap_or(0) * 10i64.pow(6 - count.min(6) as u32);
        self.0 = &self.0[count..];
        micros
    }

    pub fn sign(&mut self) -> i64 {
        if self.skip('-') {
            return -1;
        }
        self.skip('+');
        1
    }

    /// `yyyy[-m[-d]]`, and whether the day was given.
    fn date(&mut self, year_digits: usize) -> Option<(i64, bool)> {
        let year = self.sign() * self.number(4, year_digits)?;
        let month = if self.skip('-') { self.number(1, 2)? } else { return Some((date_of(year, 1, 1)?, false)) };
        let day = if self.skip('-') { self.number(1, 2)? } else { return Some((date_of(year, month, 1)?, false)) };
        Some((date_of(year, month, day)?, true))
    }
}

pub fn date(text: &str) -> Option<i64> {
    let mut cursor = Cursor(trimmed(text));
    let (days, whole) = cursor.date(7)?;
    (cursor.0.is_empty() || whole && cursor.0.starts_with([' ', 'T'])).then_some(days)
}

/// The local time, and the zone if the text names one. A time alone is on the day that `today` gives.
pub fn local_time(text: &str, today: impl FnOnce() -> Option<i64>) -> Option<(i64, Option<Zone>)> {
    let mut cursor = Cursor(trimmed(text));
    let days = if cursor.skip('T') || cursor.0.bytes().take(3).any(|byte| byte == b':') {
        today()?
    } else {
        let (days, whole) = cursor.date(6)?;
        if cursor.0.is_empty() {
            return Some((days.checked_mul(DAY)?, None));
        }
        (whole && (cursor.skip(' ') || cursor.skip('T'))).then_some(days)?
    };
    let mut time = cursor.number(1, 2).filter(|hour| *hour < 24)? * HOUR;
    for unit in [MINUTE, SECOND] {
        if cursor.skip(':') {
            time += cursor.number(1, 2).filter(|count| *count < 60)? * unit;
        } else if !cursor.0.is_empty() {
            return None;
        }
    }
    if cursor.skip('.') {
        time += cursor.fraction(usize::MAX);
    }
    let zone = if cursor.0.is_empty() { None } else { Some(Zone::find(cursor.0.trim())?) };
    Some((days.checked_mul(DAY)?.checked_add(time)?, zone))
}

pub fn timestamp(text: &str, zone: Zone) -> Option<i64> {
    let today = || Some(zone.to_local(chrono::Utc::now().timestamp_micros()).div_euclid(DAY));
    local_time(text, today).map(|(local, named)| named.unwrap_or(zone).to_instant(local))
}

/// `1 02:03`, or `INTERVAL '1 02:03' DAY TO MINUTE`, for a year-month or day-time type.
pub fn interval(text: &str, data_type: &DataType) -> Option<i64> {
    if let [before, body, units] = trimmed(text).split('\'').collect::<Vec<_>>()[..] {
        let sign = Cursor(before.to_lowercase().strip_prefix("interval")?.trim()).sign();
        let named = DataType::named(&format!("interval {}", units.trim().to_lowercase()))?;
        return Some(sign * interval(body, &named).filter(|_| named == *data_type)?);
    }
    let mut cursor = Cursor(trimmed(text));
    let (sign, units, mut total) = (cursor.sign(), interval_units(data_type), 0i64);
    for (at, unit) in units.iter().enumerate() {
        let count = match at {
            0 => cursor.number(1, 18)?,
            _ if cursor.skip(if *unit == 1 {
                '-'
            } else if *unit == HOUR {
                ' '
            } else {
                ':'
            }) =>
            {
                cursor.number(1, 2).filter(|count| count * unit < units[at - 1])?
            }
            _ => return None,
        };
        total = total.checked_add(count.checked_mul(sign * unit)?)?;
    }
    if units.last() == Some(&SECOND) && cursor.skip('.') {
        total = total.checked_add(sign * cursor.fraction(9))?;
    }
    let (least, greatest) = data_type.bounds();
    (cursor.0.is_empty() && (least..=greatest).contains(&total)).then_some(total)
}

/// `2 days 3 hours`: months, days and microseconds, and the first and last unit that occur, where
/// year is 0, month 1, day 2 and second 5.
pub fn spelled_interval(text: &str) -> Option<([i64; 3], u8, u8)> {
    let lower = text.to_lowercase().replace("- ", "-").replace("+ ", "+");
    let words: Vec<&str> = lower.split_whitespace().skip_while(|word| *word == "interval").collect();
    let (mut parts, mut first, mut last) = ([0i64; 3], u8::MAX, 0);
    for pair in words.chunks(2) {
        let (part, length, rank) = match pair.get(1)?.trim_end_matches('s') {
            "year" => (0, 12, 0),
            "month" => (0, 1, 1),
            "week" => (1, 7, 2),
            "day" => (1, 1, 2),
            "hour" => (2, HOUR, 3),
            "minute" => (2, MINUTE, 4),
            "second" => (2, SECOND, 5),
            "millisecond" => (2, 1000, 5),
            "microsecond" => (2, 1, 5),
            _ => return None,
        };
        let mut cursor = Cursor(pair[0]);
        let sign = cursor.sign();
        let whole = cursor.number(usize::from(!cursor.0.starts_with('.')), 18)?.checked_mul(length)?;
        let fraction = if length == SECOND && cursor.skip('.') { cursor.fraction(9) } else { 0 };
        parts[part] = parts[part].checked_add(sign * whole.checked_add(fraction)?).filter(|_| cursor.0.is_empty())?;
        (first, last) = (first.min(rank), last.max(rank));
    }
    (!words.is_empty() && parts[..2].iter().all(|part| i32::try_from(*part).is_ok())).then_some((parts, first, last))
}

pub fn calendar_interval(text: &str) -> Option<Value> {
    spelled_interval(text).map(|(parts, ..)| parts.into_iter().collect())
}
