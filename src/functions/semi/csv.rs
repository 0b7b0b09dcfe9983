//! CSV: cutting records into fields, reading and writing a field, and the inference of its type.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::json::{decimal_type, wider_decimal};
use super::{Options, Times};
use crate::base::calendar::Zone;
use crate::base::{DataType, Result, Settings, Value};
use crate::functions::text::{self, Style};
use crate::functions::{decimal, parse};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub separator: String,
    pub quote: Option<u8>,
    /// What makes a quote inside quotes plain: a backslash, or the quote itself.
    pub escape: Option<u8>,
    pub comment: Option<u8>,
    /// A line end other than CR, LF or both.
    pub line_end: Option<u8>,
    /// Whether a line end inside quotes belongs to the field.
    pub multiline: bool,
    pub trims: [bool; 2],
    /// Whether the file starts with Excel's `sep=` line, which is no record.
    pub declared: bool,
}

/// One field of a record.
pub struct Cell<'a> {
    pub text: Cow<'a, str>,
    pub quoted: bool,
}

/// What cutting a record found.
#[derive(Default)]
pub struct Cut {
    /// The record's bytes, and those with its line end.
    pub length: usize,
    pub consumed: usize,
    /// A quote was not closed, or text followed the closing one.
    pub broken: bool,
}

/// The separator that a line such as `sep=;` at the start of `text` names.
pub fn declared_separator(text: &str) -> Option<&str> {
    let (separator, rest) = text.strip_prefix("sep=")?.split_at_checked(1)?;
    (rest.starts_with(['\r', '\n']) && !separator.contains(char::is_alphanumeric)).then_some(separator)
}

impl Dialect {
    pub fn new(options: &Options) -> Result<Dialect> {
        let mark = |name: &str, default: &str| match options.get(name).unwrap_or(default).as_bytes() {
            [0] if name != "lineSep" => Ok(None),
            [] => Ok(None),
            [byte] => Ok(Some(*byte)),
            _ => fail!(IllegalArgument, "INVALID_OPTION_VALUE", "The option {name} must be one ASCII character."),
        };
        let separator = options
            .get("sep")
            .or(options.get("delimiter"))
            .unwrap_or(",")
            .replace("\\t", "\t")
            .replace("\\u0001", "\x01")
            .replace("\\\\", "\\");
        if separator.is_empty() {
            fail!(IllegalArgument, "INVALID_DELIMITER_VALUE.EMPTY_STRING", "The option sep can't be empty.");
        }
        Ok(Dialect {
            separator,
            quote: mark("quote", "\"")?,
            escape: mark("escape", "\\")?,
            comment: mark("comment", "")?,
            line_end: if matches!(options.get("lineSep"), Some("\n" | "\r" | "\r\n")) {
                None
            } else {
                mark("lineSep", "")?
            },
            multiline: options.flag("multiLine")?,
            declared: false,
            trims: [options.flag("ignoreLeadingWhiteSpace")?, options.flag("ignoreTrailingWhiteSpace")?],
        })
    }

    #[inline]
    fn ends_line(&self, byte: u8) -> bool {
        self.line_end.map_or(byte == b'\n' || byte == b'\r', |end| byte == end)
    }

    /// Where the unquoted field that includes `from` ends.
    #[inline]
    fn field_end(&self, bytes: &[u8], from: usize) -> usize {
        let separator = self.separator.as_bytes();
        let ends = |at: &usize| {
            self.ends_line(bytes[*at])
                || bytes[*at] == separator[0] && (separator.len() == 1 || bytes[*at..].starts_with(separator))
        };
        (from..bytes.len()).find(ends).unwrap_or(bytes.len())
    }

    /// Cuts the first record of `text`. A blank line or a comment has no cells.
    pub fn cut<'a>(&self, text: &'a str, cells: &mut Vec<Cell<'a>>) -> Cut {
        let (bytes, mut at, mut broken) = (text.as_bytes(), 0, false);
        cells.clear();
        let is_space = |byte: u8| byte <= b' ' && !self.ends_line(byte) && byte != self.separator.as_bytes()[0];
        let indent = bytes.iter().take_while(|byte| is_space(**byte)).count();
        if bytes.get(indent).is_none_or(|byte| self.ends_line(*byte))
            || bytes.first().copied() == self.comment
            || self.declared && declared_separator(text) == Some(&self.separator)
        {
            at = bytes.iter().position(|byte| self.ends_line(*byte)).unwrap_or(bytes.len());
        } else {
            loop {
                if self.trims[0] {
                    at += bytes[at..].iter().take_while(|byte| is_space(**byte)).count();
                }
                if let Some(quote) = self.quote.filter(|quote| bytes.get(at) == Some(quote)) {
                    let (content, whole) = self.quoted(text, &mut at, quote);
                    broken |= !whole;
                    cells.push(Cell { text: content, quoted: true });
                } else {
                    let field = &text[at..self.field_end(bytes, at)];
                    at += field.len();
                    cells.push(Cell {
                        text: if self.trims[1] { field.trim_end_matches(|c| c <= ' ') } else { field }.into(),
                        quoted: false,
                    });
                }
                if bytes.get(at).is_none_or(|byte| self.ends_line(*byte)) {
                    break;
                }
                at += self.separator.len();
            }
        }
        Cut { length: at, consumed: bytes.len().min(at + if bytes[at..].starts_with(b"\r\n") { 2 } else { 1 }), broken }
    }

    /// The field whose opening quote is at `at`, and whether it is well formed.
    fn quoted<'a>(&self, text: &'a str, at: &mut usize, quote: u8) -> (Cow<'a, str>, bool) {
        let (bytes, opening) = (text.as_bytes(), *at);
        let (mut out, mut start, mut next) = (String::new(), opening + 1, opening + 1);
        let joined = |out: String, last: &'a str| if out.is_empty() { Cow::from(last) } else { Cow::from(out + last) };
        while let Some(&byte) = bytes.get(next).filter(|byte| self.multiline || !self.ends_line(**byte)) {
            if Some(byte) == self.escape
                && bytes.get(next + 1).is_some_and(|following| *following == quote || *following == byte)
            {
                out += &text[start..next];
                (start, next) = (next + 1, next + 2);
            } else if byte == quote {
                *at = self.field_end(bytes, next + 1);
                // As in Spark, a field with text after its closing quote keeps its quotes.
                let whole = text[next + 1..*at].trim().is_empty();
                return (if whole { joined(out, &text[start..next]) } else { text[opening..*at].into() }, whole);
            } else {
                next += 1;
            }
        }
        *at = next;
        (joined(out, &text[start..next]), false)
    }
}

pub struct CsvRules<'a> {
    times: Times,
    settings: &'a Settings,
    null: String,
    empty: Option<String>,
    special: [(String, f64); 3],
    prefers_date: bool,
    quotes_all: bool,
    escapes_quotes: bool,
}

impl<'a> CsvRules<'a> {
    pub fn new(options: &Options, settings: &'a Settings) -> Result<Self> {
        let special = [
            ("nanValue", "NaN", f64::NAN),
            ("positiveInf", "Inf", f64::INFINITY),
            ("negativeInf", "-Inf", f64::NEG_INFINITY),
        ];
        Ok(CsvRules {
            times: Times::new(options, settings)?,
            settings,
            null: options.text("nullValue", ""),
            empty: options.get("emptyValue").map(String::from),
            special: special.map(|(name, default, number)| (options.text(name, default), number)),
            prefers_date: options.parsed("preferDate", true)?,
            quotes_all: options.flag("quoteAll")?,
            escapes_quotes: options.parsed("escapeQuotes", true)?,
        })
    }

    /// Whether a value of the type in its usual spelling means just that, whatever the options say.
    pub fn reads_plainly(&self, data_type: &DataType) -> bool {
        let looks_like_value = |word: &String| word.contains(|c: char| c.is_ascii_digit());
        !self.special.iter().map(|(word, _)| word).chain([&self.null]).any(looks_like_value)
            && self.times.pattern(data_type).is_none()
    }

    pub fn null_length(&self) -> usize {
        self.null.len()
    }

    pub fn zone(&self) -> Zone {
        self.times.zone
    }

    /// A cell's text, unless it stands for null.
    #[inline]
    pub fn text<'c>(&'c self, cell: &'c Cell) -> Option<&'c str> {
        let text =
            if cell.text.is_empty() { cell.quoted.then(|| self.empty.as_deref().unwrap_or(""))? } else { &cell.text };
        (text != self.null).then_some(text)
    }

    #[inline]
    fn float(&self, text: &str) -> Option<f64> {
        let java = |number: &f64| {
            number.is_finite()
                || text.contains(|c: char| c.is_ascii_digit())
                || text.trim().ends_with("Infinity")
                || text.trim() == "NaN"
        };
        self.special
            .iter()
            .find(|(word, _)| word == text)
            .map(|(_, number)| *number)
            .or_else(|| parse::float(text).filter(java))
    }

    /// `None` if the text is no value of the type.
    #[inline]
    pub fn read(&self, text: &str, data_type: &DataType) -> Option<Value> {
        let (least, greatest) = data_type.bounds();
        match data_type {
            DataType::Byte | DataType::Short | DataType::Int | DataType::Long => {
                text.parse().ok().filter(|number| (least..=greatest).contains(number)).map(Value::Int)
            }
            DataType::Float | DataType::Double => self.float(text).map(Value::Float),
            DataType::Date | DataType::Timestamp | DataType::TimestampNtz => {
                self.times.read(text, data_type).map(Value::Int)
            }
            DataType::Boolean => {
                ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text)).map(|at| Value::Bool(at == 1))
            }
            DataType::Decimal(..) => {
                decimal::fit_big(&parse::grouped_decimal(text)?, data_type).ok().map(Value::Decimal)
            }
            DataType::YearMonth(..) | DataType::DayTime(..) => parse::interval(text, data_type).map(Value::Int),
            DataType::Binary => Some(Value::Bytes(text.into())),
            DataType::Null => Some(Value::Null),
            DataType::String => Some(text.into()),
            _ => None,
        }
    }

    /// Widens `known` until it holds `text`.
    #[inline]
    pub fn infer(&self, known: &mut DataType, text: &str) {
        let fits = |data_type: &DataType| match data_type {
            DataType::Null | DataType::Decimal(..) => false,
            DataType::String => true,
            DataType::Date => self.prefers_date && self.times.is_date(text),
            other => self.read(text, other).is_some(),
        };
        if fits(known) {
            return;
        }
        let found = match [
            DataType::Int,
            DataType::Long,
            DataType::Double,
            DataType::Date,
            DataType::Timestamp,
            DataType::Boolean,
        ]
        .into_iter()
        .find(fits)
        {
            Some(DataType::Double) if text.trim_start_matches(['+', '-']).bytes().all(|byte| byte.is_ascii_digit()) => {
                decimal_type(text)
            }
            found => found.unwrap_or(DataType::String),
        };
        *known = wider(known, &found);
    }

    /// Appends a record, without its line end. `whole` keeps the microseconds of timestamps.
    pub fn write(
        &self,
        out: &mut String,
        values: impl Iterator<Item = (Value, &'a DataType)>,
        dialect: &Dialect,
        whole: bool,
    ) {
        let start = out.len();
        for (at, (value, data_type)) in values.enumerate() {
            out.push_str(if at > 0 { &dialect.separator } else { "" });
            let text = match value {
                Value::Null if self.quotes_all => self.null.clone(),
                Value::Null => {
                    out.push_str(&self.null);
                    continue;
                }
                Value::Text(text) => text,
                Value::Decimal(number) => text::scientific_decimal(number, data_type.scale()),
                Value::Int(number) if data_type.is_datetime() => self.times.write(number, data_type, whole),
                _ => text::of(&value, data_type, Style::Show, self.settings),
            };
            let text = if dialect.trims[0] { text.trim_start_matches(|c| c <= ' ') } else { &text };
            self.write_field(
                out,
                if dialect.trims[1] { text.trim_end_matches(|c| c <= ' ') } else { text },
                dialect,
                at == 0,
            );
        }
        // Readers skip a blank line, so a row of one null is written as empty quotes, which read as null.
        if whole && out.len() == start {
            out.push_str("\"\"");
        }
    }

    fn write_field(&self, out: &mut String, text: &str, dialect: &Dialect, first: bool) {
        if let Some(empty) = self.empty.as_ref().filter(|_| text.is_empty()) {
            return out.push_str(empty);
        }
        let special = |byte: u8| {
            matches!(byte, b'\n' | b'\r')
                || dialect.ends_line(byte)
                || Some(byte) == dialect.quote && self.escapes_quotes
        };
        let unsafe_start = first
            && (text.bytes().all(|byte| byte <= b' ')
                || text.starts_with(['\u{feff}'])
                || text.starts_with("sep=")
                || text.bytes().next() == dialect.comment)
            || text.bytes().next() == dialect.quote;
        let needed = self.quotes_all
            || text.is_empty()
            || unsafe_start
            || text.contains(&dialect.separator)
            || text.bytes().any(special);
        let Some(quote) = dialect.quote.filter(|_| needed).map(char::from) else { return out.push_str(text) };
        let escape = dialect.escape.map_or(quote, char::from);
        out.push(quote);
        text.chars().for_each(|c| out.extend((c == quote || c == escape).then_some(escape).into_iter().chain([c])));
        out.push(quote);
    }
}

/// The type of a column that holds values of both.
pub fn wider(left: &DataType, right: &DataType) -> DataType {
    use DataType::*;
    match (left, right) {
        (Null, other) | (other, Null) => other.clone(),
        _ if left == right => left.clone(),
        (Int | Long, Int | Long) => Long,
        (Int | Long | Decimal(..), Int | Long | Decimal(..)) => wider_decimal(left, right),
        _ if left.is_numeric() && right.is_numeric() => Double,
        (Date | Timestamp, Date | Timestamp) => Timestamp,
        _ => String,
    }
}
