//! Reads a column of a [`Grid`] whole, and infers its type.
//!
//! Numbers and times in their plainest spelling are read here, mostly eight bytes at a time. Each
//! other cell goes to [`CsvRules`], which alone decides what a text means.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, LargeStringArray, NullBufferBuilder, PrimitiveArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{Float64Type, Int32Type, Int64Type};

use super::csv_grid::Grid;
use crate::base::calendar::{DAY, HOUR, MINUTE, SECOND, date_of};
use crate::base::{Builder, DataType, Value, nulls_at};
use crate::functions::semi::csv::CsvRules;

const EACH: u64 = 0x0101_0101_0101_0101;
const TENS: [f64; 16] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// A span of up to eight bytes, with zeros before it. Digits become their values.
#[inline(always)]
fn last_word(bytes: &[u8], span: &Range<usize>) -> Option<u64> {
    let word = u64::from_le_bytes(*bytes[..span.end].last_chunk().filter(|_| (1..=8).contains(&span.len()))?);
    Some((word ^ (0x30 * EACH)) & u64::MAX << (64 - 8 * span.len()))
}

/// The high bit of each byte that is no digit.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (((word & (0x7f * EACH)) + 0x76 * EACH) | word) & (0x80 * EACH)
}

#[inline(always)]
fn value_of(digits: u64) -> i64 {
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    ((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff) as i64
}

/// One to 16 digits.
#[inline(always)]
fn digits(bytes: &[u8], span: Range<usize>) -> Option<i64> {
    let eight = |span: Range<usize>| last_word(bytes, &span).filter(|word| non_digits(*word) == 0).map(value_of);
    match span.len() {
        ..=8 => eight(span),
        _ => Some(eight(span.start..span.end - 8)? * 100_000_000 + eight(span.end - 8..span.end)?),
    }
}

#[inline(always)]
fn unsigned(bytes: &[u8], span: Range<usize>) -> (bool, Range<usize>) {
    let is_negative = !span.is_empty() && bytes[span.start] == b'-';
    (is_negative, span.start + usize::from(is_negative)..span.end)
}

#[inline(always)]
fn integer(bytes: &[u8], span: Range<usize>) -> Option<i64> {
    let (is_negative, span) = unsigned(bytes, span);
    digits(bytes, span).map(|number| if is_negative { -number } else { number })
}

/// Up to 15 digits. They and the power of ten are exact as doubles, so the quotient is rounded once.
#[inline(always)]
fn real(bytes: &[u8], span: Range<usize>) -> Option<f64> {
    let (is_negative, span) = unsigned(bytes, span);
    let (number, places) = match last_word(bytes, &span).map(|word| (word, non_digits(word))) {
        Some((word, 0)) => (value_of(word), 0),
        Some((word, point)) => {
            let shift = point.trailing_zeros() - 7;
            if !point.is_power_of_two() || (word >> shift) as u8 != b'.' ^ b'0' || span.len() == 1 {
                return None;
            }
            let before = (1 << shift) - 1;
            (value_of((word & before) << 8 | word & !before << 8), 7 - shift as usize / 8)
        }
        None if span.len() > 15 => return None,
        None => match memchr::memchr(b'.', &bytes[span.clone()]).map(|at| span.start + at) {
            Some(point) => {
                let places = span.end - point - 1;
                (digits(bytes, span.start..point)? * TENS[places] as i64 + digits(bytes, point + 1..span.end)?, places)
            }
            None => (digits(bytes, span)?, 0),
        },
    };
    let size = number as f64 / TENS[places];
    Some(if is_negative { -size } else { size })
}

/// The two-digit numbers of a word that is spelled like `pattern`, each in its first digit's byte.
#[inline(always)]
fn spelled(bytes: &[u8], pattern: &[u8; 8]) -> Option<[u8; 8]> {
    let (word, marks) = (
        u64::from_le_bytes(*bytes.first_chunk()?) ^ u64::from_le_bytes(*pattern),
        pattern.map(|byte| if byte == b'0' { 0 } else { 0xff }),
    );
    (non_digits(word) | word & u64::from_le_bytes(marks) == 0).then(|| (word * 10 + (word >> 8)).to_le_bytes())
}

#[inline(always)]
fn date(text: &[u8]) -> Option<i64> {
    let (start, end) = (spelled(text, b"0000-00-")?, spelled(text.get(2..10)?, b"00-00-00")?);
    date_of(100 * i64::from(start[0]) + i64::from(start[2]), end[3].into(), end[6].into())
}

#[inline(always)]
fn lone_date(text: &[u8]) -> Option<i32> {
    date(text).filter(|_| text.len() == 10).map(|days| days as i32)
}

/// `2024-06-21 17:07:58` or with a T, and up to six digits more.
#[inline(always)]
fn local_time(bytes: &[u8], span: Range<usize>) -> Option<i64> {
    let text = &bytes[span.clone()];
    let [hour, _, _, minute, _, _, second, _] = spelled(text.get(11..)?, b"00:00:00")?.map(i64::from);
    let fraction = match text.len() {
        19 => 0,
        length @ 21..=26 if text[19] == b'.' => digits(bytes, span.start + 20..span.end)? * TENS[26 - length] as i64,
        _ => return None,
    };
    let is_valid = matches!(text[10], b' ' | b'T') & (hour < 24) & (minute < 60) & (second < 60);
    Some(date(text).filter(|_| is_valid)? * DAY + hour * HOUR + minute * MINUTE + second * SECOND + fraction)
}

/// Runs `$body` with a quick reader of a type's values and their Arrow type, or else gives `$other`.
macro_rules! with_reader {
    ($rules:expr, $bytes:ident, $data_type:expr, |$read:ident, $kind:ident| $body:expr, $other:expr) => {
        with_reader!(@ $rules, $data_type, $read, $kind, $body, $other;
            DataType::Int => Int32Type, |span| integer($bytes, span).and_then(|number| i32::try_from(number).ok());
            DataType::Long => Int64Type, |span| integer($bytes, span);
            DataType::Double => Float64Type, |span| real($bytes, span);
            DataType::Date => Int32Type, |span: Range<usize>| lone_date(&$bytes[span]);
            DataType::TimestampNtz => Int64Type, |span| local_time($bytes, span);
            DataType::Timestamp => Int64Type, |span| Some($rules.zone().to_instant(local_time($bytes, span)?));
        )
    };
    (@ $rules:expr, $data_type:expr, $read:ident, $kind:ident, $body:expr, $other:expr;
     $($pattern:pat => $own:ty, $reader:expr;)*) => {
        match $data_type {
            $($pattern if $rules.reads_plainly($data_type) => {
                #[allow(dead_code)]
                type $kind = $own;
                let $read = $reader;
                $body
            })*
            _ => $other,
        }
    };
}

/// Widens `known` until it holds the column's cells.
pub fn infer(grid: &Grid, column: usize, rules: &CsvRules, known: &mut DataType) {
    let (bytes, mut cells) = (grid.text.as_bytes(), grid.column(column));
    while *known != DataType::String {
        let unusual = with_reader!(
            rules,
            bytes,
            &*known,
            |read, Kind| cells.find(|(span, _)| read(span.clone()).is_none()),
            cells.next()
        );
        let Some((span, quoted)) = unusual else { return };
        rules.text(&grid.cell(span, quoted)).into_iter().for_each(|text| rules.infer(known, text));
    }
}

/// `Some(Value::Null)` for a null, and `None` for a cell that is no value of the type.
#[inline(never)]
fn by_rules(grid: &Grid, cell: (Range<usize>, bool), rules: &CsvRules, data_type: &DataType) -> Option<Value> {
    rules.text(&grid.cell(cell.0, cell.1)).map_or(Some(Value::Null), |text| rules.read(text, data_type))
}

fn texts(grid: &Grid, column: usize, rules: &CsvRules) -> Option<ArrayRef> {
    let (bytes, mut nulls) = (grid.text.as_bytes(), NullBufferBuilder::new(grid.rows()));
    let (mut out, mut ends) = (Vec::with_capacity(16 * grid.rows()), Vec::with_capacity(grid.rows() + 1));
    ends.push(0);
    for (span, quoted) in grid.column(column) {
        match bytes[span.start..].first_chunk::<16>() {
            // Copying too much takes one instruction, where copying just enough takes a call.
            Some(window) if (1..=16).contains(&span.len()) && span.len() != rules.null_length() => {
                out.extend_from_slice(window);
                out.truncate(out.len() - 16 + span.len());
                nulls.append_non_null();
            }
            _ => nulls.append(
                rules.text(&grid.cell(span, quoted)).map(|text| out.extend_from_slice(text.as_bytes())).is_some(),
            ),
        }
        ends.push(out.len() as i64);
    }
    Some(Arc::new(LargeStringArray::try_new(OffsetBuffer::new(ends.into()), out.into(), nulls.finish()).ok()?))
}

/// `None` if a cell is no value of the type.
pub fn read(grid: &Grid, column: usize, rules: &CsvRules, data_type: &DataType) -> Option<ArrayRef> {
    if *data_type == DataType::String {
        return texts(grid, column, rules);
    }
    let bytes = grid.text.as_bytes();
    with_reader!(
        rules,
        bytes,
        data_type,
        |read, Kind| {
            let (mut values, mut absent) = (Vec::with_capacity(grid.rows()), Vec::new());
            for cell in grid.column(column) {
                values.push(match read(cell.0.clone()) {
                    Some(value) => value,
                    None => match by_rules(grid, cell, rules, data_type)? {
                        Value::Int(number) => number as _,
                        Value::Float(number) => number as _,
                        _ => {
                            absent.push(values.len());
                            Default::default()
                        }
                    },
                });
            }
            Some(Arc::new(PrimitiveArray::<Kind>::new(values.into(), nulls_at(&absent, grid.rows()).finish()))
                as ArrayRef)
        },
        {
            let mut out = Builder::new(data_type, grid.rows());
            for cell in grid.column(column) {
                out.push(&by_rules(grid, cell, rules, data_type)?);
            }
            Some(out.finish())
        }
    )
}
