//! Cuts SQL into tokens.

use crate::base::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Word,
    Quoted,
    String,
    Number,
    Symbol,
    Hint,
}

#[derive(Clone)]
pub struct Token {
    pub class: Class,
    /// Without quotes, and with escapes undone.
    pub text: String,
    /// In bytes.
    pub span: std::ops::Range<usize>,
}

const LONG_SYMBOLS: [&str; 15] =
    ["<=>", ">>>", "<=", ">=", "<>", "!=", "==", "||", "->", "=>", "::", "<<", ">>", "|>", "!<"];

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn tokenize(sql: &str) -> Result<Vec<Token>> {
    let (mut tokens, mut rest) = (Vec::new(), sql.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = sql.len() - rest.len();
        let unclosed = |what: &str| {
            error!(Parse, "PARSE_SYNTAX_ERROR", "A {what} is not closed: {}", rest.chars().take(40).collect::<String>())
        };
        let plain = |class: Class, length: usize| (Some(class), rest[..length].to_string(), &rest[length..]);
        let (class, text, after) = match first {
            '-' if rest.starts_with("--") => (None, String::new(), rest.split_once('\n').map_or("", |parts| parts.1)),
            '/' if rest.starts_with("/*") => {
                let (comment, after) = rest.split_at(comment_length(rest).ok_or_else(|| unclosed("comment"))?);
                (
                    comment.starts_with("/*+").then_some(Class::Hint),
                    comment.get(3..comment.len() - 2).unwrap_or_default().into(),
                    after,
                )
            }
            '`' => backticked(rest)
                .map(|(name, after)| (Some(Class::Quoted), name, after))
                .ok_or_else(|| unclosed("name in backticks"))?,
            '\'' | '"' => string(&rest[1..], first)
                .map(|(text, after)| (Some(Class::String), text, after))
                .ok_or_else(|| unclosed("string"))?,
            'r' | 'R' if rest[1..].starts_with(['\'', '"']) => rest[2..]
                .split_once(&rest[1..2])
                .map(|(text, after)| (Some(Class::String), text.into(), after))
                .ok_or_else(|| unclosed("string"))?,
            _ if let Some(length) = number_length(rest) => plain(Class::Number, length),
            _ if is_word(first) => plain(Class::Word, rest.find(|c| !is_word(c)).unwrap_or(rest.len())),
            _ => plain(
                Class::Symbol,
                LONG_SYMBOLS
                    .iter()
                    .find(|symbol| rest.starts_with(**symbol))
                    .map_or(first.len_utf8(), |symbol| symbol.len()),
            ),
        };
        tokens.extend(class.map(|class| Token { class, text, span: start..sql.len() - after.len() }));
        rest = after.trim_start();
    }
    Ok(tokens)
}

/// Comments nest.
fn comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        let change = match text.as_bytes().get(at..at + 2)? {
            b"/*" => 1,
            b"*/" => -1,
            _ => 0,
        };
        depth += change;
        at += if change == 0 { 1 } else { 2 };
    }
    Some(at)
}

/// A number with its suffix. Digits that run on into other letters are a word.
fn number_length(text: &str) -> Option<usize> {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    if text[end..].starts_with('.') && (end > 0 || digits(1) > 1) {
        end = digits(end + 1);
    }
    if end > 0 && text[end..].starts_with(['e', 'E']) {
        let from = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        end = if digits(from) > from { digits(from) } else { end };
    }
    let suffix = &text[end..end + text[end..].find(|c| !is_word(c)).unwrap_or(text.len() - end)];
    (end > 0 && ["", "l", "s", "y", "d", "f", "bd"].contains(&suffix.to_lowercase().as_str()))
        .then_some(end + suffix.len())
}

/// The name that `text` starts with, and what follows it.
pub fn backticked(mut text: &str) -> Option<(String, &str)> {
    let mut parts = Vec::new();
    while let Some(inner) = text.strip_prefix('`') {
        let (part, after) = inner.split_once('`')?;
        parts.push(part);
        text = after;
    }
    Some((parts.join("`"), text))
}

fn string(mut rest: &str, quote: char) -> Option<(String, &str)> {
    let mut units = Vec::new();
    loop {
        let (plain, after) = rest.split_at(rest.find([quote, '\\'])?);
        units.extend(plain.encode_utf16());
        rest = &after[1..];
        if after.starts_with(quote) && !rest.starts_with(quote) {
            return Some((String::from_utf16_lossy(&units), rest));
        }
        let code = |from: usize, to: usize, radix: u32| {
            u32::from_str_radix(rest.get(from..to).filter(|digits| !digits.starts_with('+'))?, radix).ok()
        };
        let (escaped, length) = match rest.chars().next()? {
            'u' if let Some(unit) = code(1, 5, 16) => (vec![unit as u16], 5),
            'U' if let Some(c) = code(1, 9, 16).and_then(char::from_u32) => (c.to_string().encode_utf16().collect(), 9),
            '0' | '1' if let Some(unit) = code(0, 3, 8) => (vec![unit as u16], 3),
            // LIKE needs the backslash before its wildcards.
            c @ ('%' | '_') => (vec![b'\\'.into(), c as u16], 1),
            c if let Some(at) = "0bnrtZ".find(c) => (vec![[0, 8, 10, 13, 9, 26][at]], 1),
            c => (c.to_string().encode_utf16().collect(), c.len_utf8()),
        };
        units.extend(escaped);
        rest = &rest[length..];
    }
}
