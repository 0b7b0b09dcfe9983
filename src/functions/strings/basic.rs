//! Measuring, cutting, padding, searching and joining.

use std::ops::Range;

use crate::functions::prelude::*;

/// The most bytes that a function makes of one value, as in the JVM.
const LONGEST: usize = i32::MAX as usize;

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("length len char_length character_length(string) -> int", rows!(|text: &str| text.chars().count()))
            .safe(),
        scalar(
            "length len char_length character_length octet_length(binary) -> int",
            rows!(|bytes: &[u8]| bytes.len()),
        )
        .safe(),
        sql("octet_length(string)", "length(cast($0 as binary))"),
        sql("bit_length(any)", "8 * octet_length($0)"),
        scalar("upper ucase(string) -> string", |call, args| {
            recased(call, args, str::to_uppercase, <[u8]>::to_ascii_uppercase)
        })
        .safe(),
        scalar("lower lcase(string) -> string", |call, args| {
            recased(call, args, str::to_lowercase, <[u8]>::to_ascii_lowercase)
        })
        .safe(),
        scalar(
            "substring substr(string, int, int = 2147483647) -> string",
            rows!(|text: &str, start: i64, count: i64| substring(text, start, count)),
        )
        .safe(),
        scalar(
            "substring substr(binary, int, int = 2147483647) -> binary",
            rows!(|bytes: &[u8], start: i64, count: i64| { bytes[stretch(bytes.len(), start, count)].to_vec() }),
        ),
        sql("left(any, int)", "substring($0, 1, $1)"),
        sql("right(string, int)", "if($1 <= 0, substring($0, 1, 0), substring($0, -$1))"),
        sql(
            "overlay(any, any, int, int = -1)",
            "concat(substring($0, 1, $2 - 1), $1, substring($0, $2 + if($3 < 0, length($1), $3)))",
        ),
        scalar(
            "btrim(string, string) -> string",
            rows!(|text: &str, cut: &str| text.trim_matches(|c| cut.contains(c))),
        )
        .safe(),
        sql("btrim trim(string)", "btrim($0, ' ')"),
        sql("trim(string, string)", "btrim($1, $0)").shown("TRIM(BOTH {0} FROM {1})"),
        sql("ltrim(string)", "ltrim(' ', $0)"),
        scalar(
            "ltrim(string, string) -> string",
            rows!(|cut: &str, text: &str| text.trim_start_matches(|c| cut.contains(c))),
        )
        .shown("TRIM(LEADING {0} FROM {1})"),
        sql("rtrim(string)", "rtrim(' ', $0)"),
        scalar(
            "rtrim(string, string) -> string",
            rows!(|cut: &str, text: &str| text.trim_end_matches(|c| cut.contains(c))),
        )
        .shown("TRIM(TRAILING {0} FROM {1})"),
        scalar(
            "lpad rpad(string, int, string = ' ') -> string",
            rows!(call, |text: &str, length: i64, fill: &str| {
                String::from_iter(padded(call, text.chars().collect(), length, fill.chars()))
            }),
        ),
        scalar(
            "lpad rpad(binary, int, binary = X'00') -> binary",
            rows!(call, |bytes: &[u8], length: i64, fill: &[u8]| {
                padded(call, bytes.to_vec(), length, fill.iter().copied())
            }),
        ),
        scalar(
            "repeat(string, int) -> string",
            rows!(|text: &str, times: i64| {
                if text.len() * times.max(0) as usize > LONGEST {
                    fail!(Arithmetic, "ARITHMETIC_OVERFLOW", "repeat would make more than {LONGEST} bytes.");
                }
                text.repeat(times.max(0) as usize)
            }),
        ),
        sql("space(int)", "repeat(' ', $0)"),
        scalar("reverse(string) -> string", rows!(|text: &str| text.chars().rev().collect::<String>())),
        scalar("reverse(binary) -> binary", rows!(|bytes: &[u8]| bytes.iter().rev().copied().collect::<Vec<u8>>())),
        scalar("concat(string...) -> string", rows!(|parts: Texts| parts)).safe(),
        scalar(
            "concat(binary...) -> binary",
            rows!(|parts: Rest| {
                parts
                    .0
                    .into_iter()
                    .map(|part| if let Value::Bytes(bytes) = part { Some(bytes) } else { None })
                    .collect::<Option<Vec<_>>>()
                    .map(|parts| parts.concat())
            }),
        ),
        scalar(
            "concat_ws(string, words...) -> string",
            rows!(|between: &str, parts: Rest| {
                parts
                    .0
                    .iter()
                    .flat_map(|part| part.items().iter().chain([part]))
                    .filter_map(Value::text)
                    .collect::<Vec<_>>()
                    .join(between)
            }),
        ),
        scalar(
            "elt(int, string, string...) -> string?",
            rows!(|number: i64, choices: Rest| {
                choices.0.get((number - 1) as usize).cloned().ok_or_else(|| {
                    error!(
                        ArrayIndex,
                        "INVALID_ARRAY_INDEX",
                        "elt has {} choices, so none numbered {number}.",
                        choices.0.len()
                    )
                })?
            }),
        )
        .ansi(),
        scalar("contains(string, string) -> boolean", rows!(|text: &str, part: &str| text.contains(part))).safe(),
        scalar(
            "contains(binary, binary) -> boolean",
            rows!(|bytes: &[u8], part: &[u8]| memchr::memmem::find(bytes, part).is_some()),
        ),
        scalar("startswith(string, string) -> boolean", rows!(|text: &str, part: &str| text.starts_with(part))).safe(),
        scalar("startswith(binary, binary) -> boolean", rows!(|bytes: &[u8], part: &[u8]| bytes.starts_with(part))),
        scalar("endswith(string, string) -> boolean", rows!(|text: &str, part: &str| text.ends_with(part))).safe(),
        scalar("endswith(binary, binary) -> boolean", rows!(|bytes: &[u8], part: &[u8]| bytes.ends_with(part))),
        sql("instr(string, string)", "locate($1, $0)"),
        scalar(
            "instr(string, string, int, int = 1) -> int",
            rows!(|text: &str, part: &str, start: i64, occurrence: i64| {
                let places = text
                    .char_indices()
                    .enumerate()
                    .filter(|(_, (at, _))| text[*at..].starts_with(part))
                    .map(|(place, _)| place as i64 + 1);
                let places: Vec<i64> = match start {
                    ..0 => places
                        .filter(|place| *place <= text.chars().count() as i64 + start + 1)
                        .collect::<Vec<_>>()
                        .into_iter()
                        .rev()
                        .collect(),
                    _ => places.filter(|place| start > 0 && *place >= start).collect(),
                };
                places.get((occurrence - 1) as usize).copied().unwrap_or(0)
            }),
        ),
        scalar(
            "locate position(string, string, int = 1) -> int",
            rows!(|part: Option<&str>, text: Option<&str>, start: Option<i64>| {
                start.map_or(Some(0), |start| Some(locate(part?, text?, start)))
            }),
        ),
        scalar(
            "replace(string, string, string = '') -> string",
            rows!(|text: &str, old: &str, new: &str| if old.is_empty() {
                text.to_string()
            } else {
                text.replace(old, new)
            }),
        ),
        scalar(
            "translate(string, string, string) -> string",
            rows!(|text: &str, from: &str, to: &str| {
                text.chars()
                    .filter_map(|c| from.chars().position(|old| old == c).map_or(Some(c), |at| to.chars().nth(at)))
                    .collect::<String>()
            }),
        ),
        scalar(
            "substring_index(string, string, int) -> string",
            rows!(|text: &str, mark: &str, count: i64| {
                let mut marks = text.char_indices().map(|(at, _)| at).filter(|at| text[*at..].starts_with(mark));
                match count {
                    _ if count == 0 || mark.is_empty() => "",
                    1.. => marks.nth(count as usize - 1).map_or(text, |at| &text[..at]),
                    _ => marks.nth_back((-count - 1) as usize).map_or(text, |at| &text[at + mark.len()..]),
                }
            }),
        ),
        scalar(
            "split_part(string, string, int) -> string",
            rows!(|text: &str, mark: &str, number: i64| {
                let parts: Vec<&str> = if mark.is_empty() { vec![text] } else { text.split(mark).collect() };
                crate::functions::collections::position(number, parts.len())?.map_or("", |at| parts[at])
            }),
        ),
        scalar(
            "find_in_set(string, string) -> int",
            rows!(|word: &str, list: &str| list.split(',').position(|item| item == word).map_or(0, |at| at + 1)),
        ),
        scalar("ascii(string) -> int", rows!(|text: &str| text.chars().next().map_or(0, |c| c as i32))),
        scalar(
            "char chr(bigint) -> string",
            rows!(|code: i64| if code < 0 { String::new() } else { char::from(code as u8).to_string() }),
        ),
        sql("quote(string)", r#""'" || replace($0, "'", "\\'") || "'""#),
    ]
}

/// A start of 0 is 1, and a negative one counts from the end.
fn stretch(length: usize, start: i64, count: i64) -> Range<usize> {
    let first = if start < 0 { length as i64 + start } else { (start - 1).max(0) };
    let within = |at: i64| at.clamp(0, length as i64) as usize;
    within(first)..within(first + count).max(within(first))
}

/// ASCII keeps its length, so all of a column's bytes can be changed at once.
fn recased(call: &Call, args: &[ArrayRef], text: fn(&str) -> String, ascii: fn(&[u8]) -> Vec<u8>) -> Result<ArrayRef> {
    let texts = args[0].as_string::<i64>();
    let bytes = &texts.value_data()[texts.offsets()[0] as usize..texts.offsets()[texts.len()] as usize];
    if !bytes.is_ascii() {
        return rows!(|own: &str| text(own))(call, args);
    }
    let offsets = arrow::buffer::OffsetBuffer::from_lengths(texts.offsets().lengths());
    Ok(Arc::new(arrow::array::LargeStringArray::try_new(offsets, ascii(bytes).into(), texts.nulls().cloned())?))
}

fn substring(text: &str, start: i64, count: i64) -> &str {
    if text.is_ascii() {
        return &text[stretch(text.len(), start, count)];
    }
    let wanted = stretch(text.chars().count(), start, count);
    let offset = |place: usize| text.char_indices().nth(place).map_or(text.len(), |(at, _)| at);
    &text[offset(wanted.start)..offset(wanted.end)]
}

fn padded<T>(call: &Call, mut items: Vec<T>, length: i64, fill: impl Iterator<Item = T> + Clone) -> Vec<T> {
    let length = length.max(0) as usize;
    items.truncate(length);
    let at = if call.name == "lpad" { 0 } else { items.len() };
    items.splice(at..at, fill.cycle().take(length - items.len()));
    items
}

fn locate(part: &str, text: &str, start: i64) -> usize {
    if start < 1 || part.is_empty() {
        return usize::from(start >= 1);
    }
    let rest = substring(text, start, i32::MAX.into());
    rest.find(part).map_or(0, |at| start as usize + rest[..at].chars().count())
}
