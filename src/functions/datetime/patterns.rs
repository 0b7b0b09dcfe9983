//! Java's date and time patterns, such as `yyyy-MM-dd'T'HH:mm`, for printing and for reading.

use std::fmt::Write;
use std::rc::Rc;

use crate::base::Result;
use crate::base::calendar::*;
use crate::functions::memo::Memo;
use crate::functions::parse::Cursor;

pub const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

enum Part {
    Literal(String),
    /// A letter, and how often it is repeated.
    Field(char, usize),
    Optional(Vec<Part>),
}

pub struct Pattern(Vec<Part>);

impl Pattern {
    pub fn get(pattern: &str) -> Result<Rc<Pattern>> {
        thread_local!(static COMPILED: Memo<Pattern> = const { Memo::new() });
        COMPILED.with(|memo| {
            memo.get(pattern, |pattern| Ok(Pattern(compile(&mut pattern.chars().peekable(), pattern, 0)?)))
        })
    }

    pub fn format(&self, instant: i64, zone: Zone) -> String {
        let mut out = String::new();
        write_parts(&mut out, &self.0, instant, zone);
        out
    }

    /// The local time, and the zone if the text names one.
    pub fn parse(&self, text: &str) -> Option<(i64, Option<Zone>)> {
        let mut reading = Reading {
            rest: Cursor(text),
            year: 1970,
            month: 1,
            day: 1,
            day_of_year: None,
            afternoon: None,
            half_day: false,
            hour: 0,
            time: 0,
            zone: None,
        };
        reading.parts(&self.0).filter(|()| reading.rest.0.is_empty())?;
        let days = match reading.day_of_year {
            Some(day) => Some(days_of(reading.year, 1, day)).filter(|days| Civil::of(*days).year == reading.year)?,
            None => date_of(reading.year, reading.month, reading.day)?,
        };
        let hour = match reading.afternoon {
            Some(afternoon) if reading.half_day => reading.hour + 12 * i64::from(afternoon),
            Some(afternoon) if afternoon != (reading.hour >= 12) => return None,
            _ => reading.hour,
        };
        Some((days.checked_mul(DAY)?.checked_add(hour * HOUR + reading.time)?, reading.zone))
    }
}

fn compile(chars: &mut std::iter::Peekable<std::str::Chars>, pattern: &str, depth: usize) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    while let Some(c) = chars.next() {
        parts.push(match c {
            '[' if depth < 32 => Part::Optional(compile(chars, pattern, depth + 1)?),
            ']' if depth > 0 => break,
            '\'' if chars.next_if_eq(&'\'').is_some() => Part::Literal("'".into()),
            '\'' => {
                let mut text = String::new();
                while let Some(c) = chars.next().filter(|c| *c != '\'' || chars.next_if_eq(&'\'').is_some()) {
                    text.push(c);
                }
                Part::Literal(text)
            }
            'Y' | 'w' | 'W' | 'u' | 'e' | 'c' => {
                fail!(
                    Upgrade,
                    "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION",
                    "In '{pattern}', {c} counts by weeks, which Spark does not allow. Use y for the year, or extract."
                )
            }
            _ if c.is_ascii_alphabetic() || "[]{}#".contains(c) => {
                let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count();
                let most = match c {
                    'a' | 'F' => 1,
                    'd' | 'H' | 'h' | 'K' | 'k' | 'm' | 's' | 'V' => 2,
                    'D' => 3,
                    'G' | 'M' | 'L' | 'E' | 'Q' | 'q' | 'O' => 4,
                    'z' if count == 4 => unsupported!("the long names of time zones, zzzz"),
                    'z' => 3,
                    'X' | 'x' | 'Z' => 5,
                    'y' => 6,
                    'S' => 9,
                    _ => 0,
                };
                if count > most {
                    fail!(
                        Runtime,
                        "INVALID_DATETIME_PATTERN.WITH_SUGGESTION",
                        "In the pattern '{pattern}', {} means nothing. Put plain text in single quotes.",
                        c.to_string().repeat(count)
                    );
                }
                Part::Field(c, count)
            }
            _ => Part::Literal(c.into()),
        });
    }
    Ok(parts)
}

/// In full for four letters, else the first three characters.
fn name(full: &str, count: usize) -> &str {
    if count == 4 { full } else { &full[..3] }
}

fn offset_text(micros: i64, letter: char, count: usize) -> String {
    let (sign, size) = (if micros < 0 { '-' } else { '+' }, micros.abs());
    let (hours, minutes, seconds) = (size / HOUR, size % HOUR / MINUTE, size % MINUTE / SECOND);
    match (letter, count) {
        ('X', _) | ('Z', 5) if size == 0 => "Z".into(),
        ('O', _) | ('Z', 4) if size == 0 => "GMT".into(),
        ('O', 1) if minutes == 0 => format!("GMT{sign}{hours}"),
        ('O', 1) => format!("GMT{sign}{hours}:{minutes:02}"),
        ('O', _) | ('Z', 4) => format!("GMT{sign}{hours:02}:{minutes:02}"),
        (_, 5) if seconds != 0 => format!("{sign}{hours:02}:{minutes:02}:{seconds:02}"),
        ('X' | 'x', 1) if minutes == 0 => format!("{sign}{hours:02}"),
        ('X' | 'x', 3) | (_, 5) => format!("{sign}{hours:02}:{minutes:02}"),
        _ => format!("{sign}{hours:02}{minutes:02}"),
    }
}

fn write_parts(out: &mut String, parts: &[Part], instant: i64, zone: Zone) {
    let local = zone.to_local(instant);
    let (days, time) = (local.div_euclid(DAY), local.rem_euclid(DAY));
    let (date, hour) = (Civil::of(days), time / HOUR);
    let quarter = (date.month + 2) / 3;
    for part in parts {
        let (letter, count) = match part {
            Part::Field(letter, count) => (*letter, *count),
            Part::Literal(text) => {
                out.push_str(text);
                continue;
            }
            Part::Optional(inner) => {
                write_parts(out, inner, instant, zone);
                continue;
            }
        };
        let _ = match (letter, count) {
            ('G', 4) => write!(out, "{}", if date.year > 0 { "Anno Domini" } else { "Before Christ" }),
            ('G', _) => write!(out, "{}", if date.year > 0 { "AD" } else { "BC" }),
            ('y', 2) => write!(out, "{:02}", date.year.rem_euclid(100)),
            ('y', _) => {
                let sign = if date.year < 0 {
                    "-"
                } else if count >= 4 && date.year >= 10i64.pow(count as u32) {
                    "+"
                } else {
                    ""
                };
                write!(out, "{sign}{:0count$}", date.year.abs())
            }
            ('M' | 'L', 3..) => write!(out, "{}", name(MONTHS[date.month as usize - 1], count)),
            ('E', _) => write!(out, "{}", name(DAYS[weekday(days) as usize], count)),
            ('Q' | 'q', 3) => write!(out, "Q{quarter}"),
            ('Q' | 'q', 4) => write!(out, "{} quarter", ["1st", "2nd", "3rd", "4th"][quarter as usize - 1]),
            ('a', _) => write!(out, "{}", if hour < 12 { "AM" } else { "PM" }),
            ('S', _) => write!(out, "{}", &format!("{:06}000", time % SECOND)[..count]),
            ('V', _) if let Zone::Named(region) = zone => write!(out, "{region}"),
            ('V' | 'z', _) => write!(
                out,
                "{}",
                zone.abbreviation(instant).unwrap_or_else(|| offset_text(zone.offset(instant), 'X', 3))
            ),
            ('X' | 'x' | 'Z' | 'O', _) => write!(out, "{}", offset_text(zone.offset(instant), letter, count)),
            _ => {
                let number = match letter {
                    'M' | 'L' => date.month,
                    'Q' | 'q' => quarter,
                    'D' => days - days_of(date.year, 1, 0),
                    'd' => date.day,
                    'F' => (date.day - 1) % 7 + 1,
                    'H' => hour,
                    'k' => (hour + 23) % 24 + 1,
                    'K' => hour % 12,
                    'h' => (hour + 11) % 12 + 1,
                    'm' => time % HOUR / MINUTE,
                    _ => time % MINUTE / SECOND,
                };
                write!(out, "{number:0count$}")
            }
        };
    }
}

#[derive(Clone, Copy)]
struct Reading<'a> {
    rest: Cursor<'a>,
    year: i64,
    month: i64,
    day: i64,
    day_of_year: Option<i64>,
    afternoon: Option<bool>,
    /// Whether `hour` is on a clock of twelve.
    half_day: bool,
    hour: i64,
    /// Since the full hour.
    time: i64,
    zone: Option<Zone>,
}

impl Reading<'_> {
    fn word(&mut self, word: &str) -> bool {
        self.rest
            .0
            .split_at_checked(word.len())
            .filter(|(start, _)| start.eq_ignore_ascii_case(word))
            .map(|(_, rest)| self.rest.0 = rest)
            .is_some()
    }

    fn parts(&mut self, parts: &[Part]) -> Option<()> {
        for (at, part) in parts.iter().enumerate() {
            match part {
                Part::Literal(text) => self.word(text).then_some(())?,
                Part::Optional(inner) => {
                    let mut attempt = *self;
                    if attempt.parts(inner).is_some() {
                        *self = attempt;
                    }
                }
                Part::Field(letter, count) => {
                    // A field of any width leaves the digits that the fixed fields right after it need.
                    let fixed = |part: &Part| match part {
                        Part::Field('y' | 'd' | 'H' | 'h' | 'k' | 'K' | 'm' | 's' | 'S' | 'D', count @ 2..)
                        | Part::Field('M', count @ 2) => Some(*count),
                        _ => None,
                    };
                    let digits = self.rest.0.bytes().take_while(u8::is_ascii_digit).count();
                    self.field(
                        *letter,
                        *count,
                        digits.saturating_sub(parts[at + 1..].iter().map_while(fixed).sum()).clamp(1, 9),
                    )?;
                }
            }
        }
        Some(())
    }

    fn field(&mut self, letter: char, count: usize, available: usize) -> Option<()> {
        let most = if count == 1 || matches!((letter, count), ('y', 3) | ('D', 2)) { available } else { count };
        let (signed, has_digit) =
            (self.rest.0.starts_with(['+', '-']), self.rest.0.starts_with(|c: char| c.is_ascii_digit()));
        let mut number = |range: std::ops::RangeInclusive<i64>| {
            self.rest.number(count, most).filter(|number| range.contains(number))
        };
        match (letter, count) {
            ('y', 2) => self.year = 2000 + number(0..=99)?,
            ('y', _) if signed => self.year = self.rest.sign() * self.rest.number(count, 9)?,
            ('y', _) => self.year = self.rest.number(count, most)?,
            ('M' | 'L', 3..) => self.month = MONTHS.iter().position(|month| self.word(name(month, count)))? as i64 + 1,
            ('M' | 'L', _) => self.month = number(1..=12)?,
            ('d', _) => self.day = number(1..=31)?,
            ('D', _) => self.day_of_year = Some(number(1..=366)?),
            ('H', _) => self.hour = number(0..=23)?,
            ('k', _) => self.hour = number(1..=24)? % 24,
            ('K', _) => (self.hour, self.half_day) = (number(0..=11)?, true),
            ('h', _) => (self.hour, self.half_day) = (number(1..=12)? % 12, true),
            ('m', _) => self.time += number(0..=59)? * MINUTE,
            ('s', _) => self.time += number(0..=59)? * SECOND,
            ('S', _) if has_digit => self.time += self.rest.fraction(count),
            ('a', _) => self.afternoon = Some(["AM", "PM"].iter().position(|half| self.word(half))? == 1),
            ('E', _) => DAYS.iter().any(|day| self.word(name(day, count))).then_some(())?,
            ('G', _) => self.word("AD").then_some(())?,
            ('X' | 'x' | 'Z' | 'O' | 'V' | 'z', _) => {
                let length = self
                    .rest
                    .0
                    .find(|c: char| !c.is_ascii_alphanumeric() && !"+-:/_".contains(c))
                    .unwrap_or(self.rest.0.len());
                let (zone, rest) = self.rest.0.split_at(length);
                let colon_expected = matches!((letter, count), ('X' | 'x', 3) | (_, 5));
                if matches!(letter, 'X' | 'x' | 'Z') && zone != "Z" && zone.contains(':') != colon_expected {
                    return None;
                }
                (self.zone, self.rest.0) = (Some(Zone::find(zone)?), rest);
            }
            _ => return None,
        }
        Some(())
    }
}
