//! JSON as Spark reads it: single quotes and NaN are allowed, and a value remembers its own text.

use std::borrow::Cow;

use super::Options;
use crate::base::Result;

/// Jackson's limit.
const MAX_NESTING: usize = 1000;

#[derive(Debug)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    Text(Cow<'a, str>),
    /// The parts, and the source text.
    Array(Vec<Json<'a>>, &'a str),
    Object(Vec<(Cow<'a, str>, Json<'a>)>, &'a str),
}

#[derive(Clone, Copy)]
pub struct Syntax {
    comments: bool,
    bare_names: bool,
    single_quotes: bool,
    leading_zeros: bool,
    non_numbers: bool,
    control_characters: bool,
}

impl Syntax {
    /// For the functions that take no options.
    pub const LOOSE: Syntax = Syntax {
        comments: false,
        bare_names: false,
        single_quotes: true,
        leading_zeros: false,
        non_numbers: false,
        control_characters: true,
    };

    pub fn new(options: &Options) -> Result<Syntax> {
        Ok(Syntax {
            comments: options.flag("allowComments")?,
            bare_names: options.flag("allowUnquotedFieldNames")?,
            single_quotes: options.parsed("allowSingleQuotes", true)?,
            leading_zeros: options.flag("allowNumericLeadingZeros")? || options.flag("allowNumericLeadingZero")?,
            non_numbers: options.parsed("allowNonNumericNumbers", true)?,
            control_characters: options.flag("allowUnquotedControlChars")?,
        })
    }

    /// The first value, and the text after it.
    pub fn first(self, text: &str) -> Option<(Json<'_>, &str)> {
        let mut parser = Parser { rest: text, syntax: self };
        let value = parser.value(0)?;
        parser.skip_space();
        Some((value, parser.rest))
    }
}

struct Parser<'a> {
    rest: &'a str,
    syntax: Syntax,
}

impl<'a> Parser<'a> {
    fn skip_space(&mut self) {
        loop {
            self.rest = self.rest.trim_ascii_start();
            let end = if self.rest.starts_with("//") { "\n" } else { "*/" };
            if !self.syntax.comments || !(self.rest.starts_with("//") || self.rest.starts_with("/*")) {
                return;
            }
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, after)| after);
        }
    }

    fn take(&mut self, mark: char) -> bool {
        self.skip_space();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let length = self.rest.find(|c: char| !c.is_alphanumeric() && !"+-._$".contains(c)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest;
        word
    }

    fn list<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            (items.is_empty() || self.take(',')).then_some(())?;
            items.push(item(self)?);
        }
        Some(items)
    }

    fn value(&mut self, depth: usize) -> Option<Json<'a>> {
        self.skip_space();
        let start = self.rest;
        let source = |parser: &Self| &start[..start.len() - parser.rest.len()];
        if depth < MAX_NESTING && self.take('[') {
            return Some(Json::Array(self.list(']', |parser| parser.value(depth + 1))?, source(self)));
        }
        if depth < MAX_NESTING && self.take('{') {
            let member = |parser: &mut Self| {
                parser.skip_space();
                let bare = parser.syntax.bare_names && !parser.rest.starts_with(['"', '\'']);
                let name =
                    if bare { Some(parser.word()).filter(|word| !word.is_empty())?.into() } else { parser.text()? };
                Some((name, parser.take(':').then(|| parser.value(depth + 1))??))
            };
            return Some(Json::Object(self.list('}', member)?, source(self)));
        }
        if self.rest.starts_with(['"', '\'']) {
            return self.text().map(Json::Text);
        }
        match self.word() {
            "null" => Some(Json::Null),
            "true" => Some(Json::Bool(true)),
            "false" => Some(Json::Bool(false)),
            word @ ("NaN" | "Infinity" | "+Infinity" | "-Infinity" | "+INF" | "-INF") => {
                self.syntax.non_numbers.then_some(Json::Number(word))
            }
            word => self.is_number(word).then_some(Json::Number(word)),
        }
    }

    fn is_number(&self, word: &str) -> bool {
        let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let size = word.strip_prefix('-').unwrap_or(word);
        let (number, exponent) = size.split_once(['e', 'E']).unwrap_or((size, "0"));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, "0"));
        let padded = whole.len() > 1 && whole.starts_with('0');
        digits(whole)
            && digits(fraction)
            && digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
            && (self.syntax.leading_zeros || !padded)
    }

    fn text(&mut self) -> Option<Cow<'a, str>> {
        let quote =
            self.rest.bytes().next().filter(|quote| *quote == b'"' || *quote == b'\'' && self.syntax.single_quotes)?;
        let (mut rest, mut out) = (&self.rest[1..], String::new());
        loop {
            let (plain, after) = rest.split_at(memchr::memchr2(quote, b'\\', rest.as_bytes())?);
            (self.syntax.control_characters || plain.bytes().all(|byte| byte >= b' ')).then_some(())?;
            if after.as_bytes()[0] == quote {
                self.rest = &after[1..];
                return Some(if out.is_empty() { plain.into() } else { (out + plain).into() });
            }
            out += plain;
            rest = after;
            let mut units = Vec::new();
            while let Some(code) = rest.strip_prefix("\\u") {
                units.push(u16::from_str_radix(code.get(..4)?, 16).ok()?);
                rest = &code[4..];
            }
            if units.is_empty() {
                let at = b"\"'\\/bfnrt".iter().position(|letter| rest.as_bytes().get(1) == Some(letter))?;
                units.push(b"\"'\\/\x08\x0c\n\r\t"[at].into());
                rest = &rest[2..];
            }
            out += &String::from_utf16_lossy(&units);
        }
    }
}

pub fn write_text(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        match "\"\\\x08\x0c\n\r\t".find(c) {
            Some(at) => out.extend(['\\', b"\"\\bfnrt"[at].into()]),
            None if c < ' ' => *out += &format!("\\u{:04X}", c as u32),
            None => out.push(c),
        }
    }
    out.push('"');
}

/// Where Spark copies JSON, it escapes the characters that take two units of UTF-16.
fn write_copied_text(out: &mut String, text: &str) {
    let mut quoted = String::new();
    write_text(&mut quoted, text);
    for c in quoted.chars() {
        match c.encode_utf16(&mut [0; 2]) {
            [high, low] => *out += &format!("\\u{high:04X}\\u{low:04X}"),
            _ => out.push(c),
        }
    }
}

/// Writes items between brackets, with commas.
pub fn write_list<T>(
    out: &mut String,
    brackets: [char; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut String, T),
) {
    out.push(brackets[0]);
    for (at, item) in items.into_iter().enumerate() {
        out.extend((at > 0).then_some(','));
        write(out, item);
    }
    out.push(brackets[1]);
}

impl Json<'_> {
    pub fn member(&self, name: &str) -> Option<&Self> {
        let Json::Object(members, _) = self else { return None };
        members.iter().find(|(own, value)| own == name && !matches!(value, Json::Null)).map(|(_, value)| value)
    }

    pub fn write(&self, out: &mut String) {
        match self {
            Json::Null => *out += "null",
            Json::Bool(flag) => *out += &flag.to_string(),
            Json::Number(text) if text.contains(['.', 'e', 'E']) => {
                *out += &crate::functions::text::double(text.parse().unwrap_or(f64::NAN))
            }
            Json::Number(text) => *out += text,
            Json::Text(text) => write_copied_text(out, text),
            Json::Array(items, _) => write_list(out, ['[', ']'], items, |out, item| item.write(out)),
            Json::Object(members, _) => write_list(out, ['{', '}'], members, |out, (name, value)| {
                write_copied_text(out, name);
                out.push(':');
                value.write(out);
            }),
        }
    }

    /// Text without its quotes, and anything else as compact JSON.
    pub fn plain(&self) -> String {
        let mut out = String::new();
        match self {
            Json::Text(text) => out += text,
            other => other.write(&mut out),
        }
        out
    }
}
