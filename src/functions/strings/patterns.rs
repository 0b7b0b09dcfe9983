//! `LIKE`, and regular expressions in Java's dialect.

use std::fmt::Write;
use std::rc::Rc;

use fancy_regex::{Captures, Regex, RegexBuilder};

use crate::functions::memo::Memo;
use crate::functions::prelude::*;

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("like(string, string) -> boolean", like).shown("{0} LIKE {1}").safe(),
        scalar("like(string, string, const string) -> boolean", like).shown("{0} LIKE {1} ESCAPE '{2}'"),
        sql("ilike(string, string)", "like(lower($0), lower($1))"),
        sql("ilike(string, string, const string)", "like(lower($0), lower($1), $2)").shown("ilike({0}, {1})"),
        scalar(
            "rlike regexp regexp_like(string, string) -> boolean",
            rows!(|text: &str, pattern: &str| java_regex(pattern)?.is_match(text).map_err(too_costly)?),
        )
        .upper(),
        scalar(
            "regexp_count(string, string) -> int",
            rows!(|text: &str, pattern: &str| matches(pattern, text, 0, usize::MAX)?.len()),
        ),
        scalar(
            "regexp_extract(string, string, int = 1) -> string",
            rows!(|text: &str, pattern: &str, number: i64| {
                matches(pattern, text, 0, 1)?.first().map_or(Ok(""), |found| group(found, number))?
            }),
        ),
        scalar(
            "regexp_extract_all(string, string, int = 1) -> array<string>",
            rows!(|text: &str, pattern: &str, number: i64| {
                matches(pattern, text, 0, usize::MAX)?
                    .iter()
                    .map(|found| group(found, number))
                    .collect::<Result<Value>>()?
            }),
        ),
        sql("regexp_substr(string, string)", "nullif(regexp_extract($0, $1, 0), '')"),
        scalar(
            "regexp_instr(string, string, int = 0) -> int",
            rows!(|text: &str, pattern: &str| {
                matches(pattern, text, 0, 1)?.first().map_or(0, |found| text[..extent(found).start].chars().count() + 1)
            }),
        ),
        scalar(
            "regexp_replace(string, string, string, const int = 1) -> string",
            rows!(|text: &str, pattern: &str, template: &str, start: i64| {
                let from =
                    text.char_indices().map(|(at, _)| at).chain(text.is_empty().then_some(0)).nth((start - 1) as usize);
                from.map_or_else(|| Ok(text.to_string()), |from| replace(text, pattern, template, from))?
            }),
        ),
        scalar(
            "split(string, string, int = -1)",
            rows!(|text: &str, pattern: &str, limit: i64| split(text, pattern, limit)?.into_iter().collect::<Value>()),
        )
        .typed(|_| Ok(DataType::array(DataType::String, false))),
        sql(
            "str_to_map(string, string = ',', string = ':')",
            "map_from_entries(transform(split($0, $1), entry -> struct(split(entry, $2, 2)[0], get(split(entry, $2, \
             2), 1))))",
        ),
    ]
}

fn too_costly(cause: fancy_regex::Error) -> Error {
    error!(
        Runtime,
        "INVALID_PARAMETER_VALUE.PATTERN",
        "A regular expression could not be run to its end: {cause}. Make it backtrack less."
    )
}

fn like(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    thread_local!(static COMPILED: Memo<regex::Regex> = const { Memo::new() });
    let escape = call.constant(2).text().unwrap_or("\\");
    let compiled =
        |pattern: &str| COMPILED.with(|memo| memo.get(&[escape, pattern].concat(), |_| like_regex(pattern, escape)));
    match call.constant(1).text().map(compiled).transpose()? {
        Some(fixed) => {
            let (fixed, pattern) = (&*fixed, call.constant(1).text().unwrap_or_default());
            let is_plain = |part: &&str| !part.contains(['%', '_']) && !pattern.contains(escape);
            if let Some(start) = pattern.strip_suffix('%').filter(is_plain) {
                rows!(|text: &str| text.starts_with(start))(call, args)
            } else if let Some(end) = pattern.strip_prefix('%').filter(is_plain) {
                rows!(|text: &str| text.ends_with(end))(call, args)
            } else {
                rows!(|text: &str| fixed.is_match(text))(call, args)
            }
        }
        None => rows!(|text: &str, pattern: &str| compiled(pattern)?.is_match(text))(call, args),
    }
}

fn like_regex(pattern: &str, escape: &str) -> Result<regex::Regex> {
    let (mut out, mut chars) = (String::from("^"), pattern.chars());
    while let Some(c) = chars.next() {
        match c {
            _ if escape.starts_with(c) => match chars.next() {
                Some(next) if next == c || next == '%' || next == '_' => out += &regex::escape(&next.to_string()),
                Some(_) => fail!(
                    Analysis,
                    "INVALID_FORMAT.ESC_IN_THE_MIDDLE",
                    "In the pattern '{pattern}', {escape} may precede only %, _ or itself."
                ),
                None => fail!(
                    Analysis,
                    "INVALID_FORMAT.ESC_AT_THE_END",
                    "The pattern '{pattern}' ends with its escape character."
                ),
            },
            '%' => out += ".*",
            '_' => out += ".",
            _ => out += &regex::escape(&c.to_string()),
        }
    }
    // Without its anchors and outer wildcards, the search can skip ahead to a literal.
    let out = out.strip_prefix("^.*").unwrap_or(&out);
    let out = out.strip_suffix(".*").filter(|rest| !rest.ends_with('\\')).map_or(format!("{out}$"), String::from);
    regex::RegexBuilder::new(&out).dot_matches_new_line(true).build().map_err(|cause| {
        error!(Runtime, "INVALID_PARAMETER_VALUE.PATTERN", "The pattern '{pattern}' can't be used: {cause}")
    })
}

pub fn java_regex(pattern: &str) -> Result<Rc<Regex>> {
    thread_local!(static COMPILED: Memo<Regex> = const { Memo::new() });
    let compile = |pattern: &str| {
        RegexBuilder::new(&translate(pattern)).backtrack_limit(100_000_000).build().map_err(|cause| {
            error!(Runtime, "INVALID_PARAMETER_VALUE.PATTERN", "'{pattern}' is no regular expression: {cause}.")
        })
    };
    COMPILED.with(|memo| memo.get(pattern, compile))
}

/// Java's classes are ASCII unless `(?U)` is given, its `.` stops at any line end, and its `$`
/// also matches before a last line end.
fn translate(pattern: &str) -> String {
    const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
    let flags = |flag: char| {
        pattern.split("(?").skip(1).any(|rest| rest.chars().take_while(char::is_ascii_alphabetic).any(|c| c == flag))
    };
    let (unicode, dot_all, multiline) = (flags('U'), flags('s'), flags('m'));
    let ascii_folding = flags('i') && !flags('u') && !unicode;
    let pattern = pattern.replace("(?U)", "").replace("(?u)", "").replace("(?iu)", "(?i)");
    let (mut out, mut rest, mut classes) = (String::new(), pattern.as_str(), 0);
    let next = |rest: &mut &str| rest.chars().next().inspect(|c| *rest = &rest[c.len_utf8()..]);
    while let Some(c) = next(&mut rest) {
        let escaped = if c == '\\' { next(&mut rest) } else { None };
        let negation = if escaped.is_some_and(|letter| letter.is_uppercase()) { "^" } else { "" };
        let _ = match (c, escaped) {
            (_, Some('d' | 'D')) if !unicode => write!(out, "[{negation}0-9]"),
            (_, Some('w' | 'W')) if !unicode => write!(out, "[{negation}0-9A-Za-z_]"),
            (_, Some('s' | 'S')) if !unicode => write!(out, r"[{negation} \t-\r]"),
            (_, Some('h' | 'H')) => write!(out, r"[{negation}\t\p{{Zs}}]"),
            (_, Some('v' | 'V')) => write!(out, r"[{negation}\x0b\x0c{LINE_ENDS}]"),
            (_, Some('R')) => write!(out, r"(?:\r\n|[\x0b\x0c{LINE_ENDS}])"),
            (_, Some('Q')) => {
                let (quoted, after) = rest.split_once(r"\E").unwrap_or((rest, ""));
                rest = after;
                write!(out, "{}", regex::escape(quoted))
            }
            (_, Some('p' | 'P'))
                if let Some((name, after)) = rest.strip_prefix('{').and_then(|inner| inner.split_once('}')) =>
            {
                rest = after;
                match name {
                    "Lower" | "Upper" | "Alpha" | "Digit" | "Alnum" | "Punct" | "Graph" | "Print" | "Blank"
                    | "Cntrl" | "XDigit" | "Space" | "ASCII" => {
                        write!(out, "[{negation}[:{}:]]", name.to_lowercase())
                    }
                    _ => write!(out, r"[{negation}\p{{{}}}]", name.strip_prefix("Is").unwrap_or(name)),
                }
            }
            (_, Some('Z')) | ('$', _) if classes == 0 && (c != '$' || !multiline) => {
                write!(out, r"(?=(?:\r\n|[{LINE_ENDS}])?\z)")
            }
            (_, Some(letter)) if letter.is_ascii_alphanumeric() => write!(out, "\\{letter}"),
            (_, Some(other)) => write!(out, r"\x{{{:x}}}", u32::from(other)),
            ('.', _) if classes == 0 && !dot_all => write!(out, "[^{LINE_ENDS}]"),
            // Java has no `[:alpha:]`: those are plain characters, and so they are here after a second colon.
            (':', _) if classes > 1 && out.ends_with('[') => write!(out, "::"),
            ('^', _) if classes == 0 && multiline => write!(out, r"^(?!\z)"),
            // Without (?u), only ASCII letters ignore case.
            _ if classes == 0 && c.is_alphabetic() && !c.is_ascii() && ascii_folding => write!(out, "(?-i:{c})"),
            ('~', _) if classes > 0 => write!(out, r"\~"),
            _ => {
                classes = (classes + i32::from(c == '[') - i32::from(c == ']')).max(0);
                write!(out, "{c}")
            }
        };
    }
    out
}

fn extent(found: &Captures) -> std::ops::Range<usize> {
    found.get(0).map_or(0..0, |whole| whole.range())
}

/// As in Java, an empty match may directly follow another match.
fn matches<'a>(pattern: &str, text: &'a str, mut from: usize, most: usize) -> Result<Vec<Captures<'a>>> {
    let (regex, mut all) = (java_regex(pattern)?, Vec::new());
    while from <= text.len()
        && all.len() < most
        && let Some(found) = regex.captures_from_pos(text, from).map_err(too_costly)?
    {
        let whole = extent(&found);
        from =
            whole.end + if whole.is_empty() { text[whole.end..].chars().next().map_or(1, char::len_utf8) } else { 0 };
        all.push(found);
    }
    Ok(all)
}

fn group<'a>(found: &Captures<'a>, number: i64) -> Result<&'a str> {
    if !(0..found.len() as i64).contains(&number) {
        fail!(
            Runtime,
            "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX",
            "The pattern has {} groups, so none numbered {number}.",
            found.len() - 1
        );
    }
    Ok(found.get(number as usize).map_or("", |part| part.as_str()))
}

/// In `template`, `$1` and `${name}` are groups, and a backslash takes the next character as it is.
fn replace(text: &str, pattern: &str, template: &str, from: usize) -> Result<String> {
    let invalid = || {
        error!(
            Runtime,
            "INVALID_REGEXP_REPLACE",
            "The replacement '{template}' names no group of '{pattern}'. Write \\$ and \\\\ for those characters."
        )
    };
    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    for found in matches(pattern, text, from, usize::MAX)? {
        out += &text[done..extent(&found).start];
        done = extent(&found).end;
        let mut chars = template.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '\\' => out.push(chars.next().ok_or_else(invalid)?),
                '$' if chars.next_if_eq(&'{').is_some() => {
                    out += found
                        .name(&chars.by_ref().take_while(|c| *c != '}').collect::<String>())
                        .map_or("", |part| part.as_str());
                }
                '$' => {
                    let mut number = chars.next().and_then(|digit| digit.to_digit(10)).ok_or_else(invalid)?;
                    while let Some(longer) = chars
                        .peek()
                        .and_then(|digit| Some(number * 10 + digit.to_digit(10)?))
                        .filter(|longer| (*longer as usize) < found.len())
                    {
                        number = longer;
                        chars.next();
                    }
                    out += group(&found, number.into()).map_err(|_| invalid())?;
                }
                _ => out.push(c),
            }
        }
    }
    Ok(out + &text[done..])
}

fn split<'a>(text: &'a str, pattern: &str, limit: i64) -> Result<Vec<&'a str>> {
    let most = if limit > 0 { limit as usize } else { usize::MAX };
    if !pattern.is_empty() && !pattern.contains(|c| r"\.^$|?*+()[]{}".contains(c)) {
        return Ok(text.splitn(most, pattern).collect());
    }
    let cuts = matches(pattern, text, 0, usize::MAX)?.iter().map(extent).collect::<Vec<_>>();
    let (mut parts, mut done) = (Vec::new(), 0);
    for cut in
        cuts.into_iter().filter(|cut| cut.end > 0 && !(pattern.is_empty() && cut.end == text.len())).take(most - 1)
    {
        parts.push(&text[done..cut.start]);
        done = cut.end;
    }
    parts.push(&text[done..]);
    Ok(parts)
}
