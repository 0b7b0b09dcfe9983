//! Finds all the fields of a chunk of regular CSV at once, 64 bytes at a time.
//!
//! In regular text each line is a record of the same width, and a quoted field holds no quote, escape
//! or line end. Any other text is cut a record at a time, by the full rules. After Langdale and
//! Lemire, "Parsing gigabytes of JSON per second" (2019).

use std::ops::Range;

use wide::u8x16;

use crate::functions::semi::csv::{Cell, Dialect};

pub struct Grid<'a> {
    pub text: &'a str,
    /// Where each field starts, and then where another would.
    starts: Vec<u32>,
    width: usize,
    /// Set if the text has any.
    quote: Option<u8>,
    has_returns: bool,
}

#[inline(always)]
fn places_of(block: &[u8; 64], wanted: u8) -> u64 {
    let parts = block.as_chunks().0.iter().enumerate();
    parts.fold(0, |all, (at, part)| {
        all | u64::from(u8x16::from_array(*part).simd_eq(u8x16::splat(wanted)).to_bitmask()) << (16 * at)
    })
}

/// A mask moved on by one byte, across blocks.
#[derive(Default)]
struct Following(u64);

impl Following {
    #[inline(always)]
    fn of(&mut self, mask: u64) -> u64 {
        mask << 1 | std::mem::replace(&mut self.0, mask >> 63)
    }
}

impl<'a> Grid<'a> {
    pub fn of(text: &'a str, dialect: &Dialect, width: usize) -> Option<Grid<'a>> {
        let (bytes, &[separator]) = (text.as_bytes(), dialect.separator.as_bytes()) else { return None };
        let is_plain =
            dialect.comment.or(dialect.line_end).is_none() && !dialect.declared && dialect.trims == [false; 2];
        // A line of one field may be a blank one.
        if !is_plain
            || width < 2
            || bytes.len() > 1 << 30
            || [Some(0), Some(b'\n'), Some(b'\r'), dialect.quote].contains(&Some(separator))
        {
            return None;
        }
        let has = |byte: &u8| memchr::memchr(*byte, bytes).is_some();
        let (quote, has_returns) = (dialect.quote.filter(has), has(&b'\r'));
        let escape = dialect.escape.filter(|escape| quote.is_some_and(|quote| quote != *escape) && has(escape));
        let (blocks, rest) = bytes.as_chunks::<64>();
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        last[rest.len()] = if bytes.ends_with(b"\n") { 0 } else { b'\n' };

        let (mut starts, mut count, mut lines, mut faults, mut inside) =
            (vec![0; bytes.len() / 4 + 128], 1, 0, 0, 0u64);
        let (mut after_end, mut after_closing, mut after_return) = (Following(1), Following(0), Following(0));
        for (number, block) in blocks.iter().chain([&last]).enumerate() {
            let (line_ends, returns) = (places_of(block, b'\n'), if has_returns { places_of(block, b'\r') } else { 0 });
            let mut ends = places_of(block, separator) | line_ends;
            faults |= after_return.of(returns) & !line_ends;
            if let Some(quote) = quote {
                let quotes = places_of(block, quote);
                inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, step| odd ^ odd << step)
                    ^ (inside >> 63).wrapping_neg();
                ends &= !inside;
                faults |= inside & (line_ends | returns | escape.map_or(0, |escape| places_of(block, escape)));
                faults |=
                    quotes & inside & !after_end.of(ends) | after_closing.of(quotes & !inside) & !(ends | returns);
            }
            if starts.len() < count + 64 {
                starts.resize(2 * starts.len(), 0);
            }
            // Writing too many is quicker than a loop whose length can't be foreseen.
            let found = ends.count_ones() as usize;
            for eight in starts[count..count + found.next_multiple_of(8)].as_chunks_mut::<8>().0 {
                for start in eight {
                    *start = 64 * number as u32 + ends.trailing_zeros() + 1;
                    ends &= ends.wrapping_sub(1);
                }
            }
            (count, lines) = (count + found, lines + line_ends.count_ones() as usize);
        }
        starts.truncate(count);
        let follows_line = |start: &u32| bytes.get(*start as usize - 1).is_none_or(|byte| *byte == b'\n');
        let is_regular =
            faults == 0 && count == lines * width + 1 && starts.iter().step_by(width).skip(1).all(follows_line);
        is_regular.then_some(Grid { text, starts, width, quote, has_returns })
    }

    pub fn rows(&self) -> usize {
        self.starts.len() / self.width
    }

    /// The text of a column's fields, without their quotes, and whether they had any.
    #[inline(always)]
    pub fn column(&self, column: usize) -> impl ExactSizeIterator<Item = (Range<usize>, bool)> {
        let (bytes, may_have_return) = (self.text.as_bytes(), self.has_returns && column + 1 == self.width);
        (0..self.rows()).map(move |row| {
            let edges = &self.starts[row * self.width + column..][..2];
            let (start, mut end) = (edges[0] as usize, edges[1] as usize - 1);
            end -= usize::from(may_have_return && bytes[end - 1] == b'\r');
            let quoted = self.quote.is_some() && bytes.get(start).copied() == self.quote;
            (start + usize::from(quoted)..end - usize::from(quoted), quoted)
        })
    }

    pub fn cell(&self, span: Range<usize>, quoted: bool) -> Cell<'a> {
        Cell { text: self.text[span].into(), quoted }
    }
}
