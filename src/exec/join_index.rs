//! Finds the rows of a join's built side that have a given key.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use datafusion_common::hash_utils::{RandomState, create_hashes};

use super::words::{self, ABSENT, WordTable};
use crate::base::dispatch::vectorised;
use crate::base::{Batch, Result, integer_bounds};
use crate::functions::compare::canonical;

pub const END: u32 = ABSENT;

/// A batch's key columns.
pub struct Keys {
    pub columns: Vec<ArrayRef>,
    rows: usize,
    /// Marks the rows that can match nothing.
    nulls: Option<NullBuffer>,
}

impl Keys {
    pub fn of(batch: &Batch, null_safe: &[bool]) -> Keys {
        let columns: Vec<_> = batch.columns[..null_safe.len()].iter().map(canonical).collect();
        let strict = columns.iter().zip(null_safe).filter(|(_, safe)| !**safe);
        let nulls = strict.fold(None, |nulls, (column, _)| NullBuffer::union(nulls.as_ref(), column.nulls()));
        Keys { columns, rows: batch.rows, nulls: nulls.filter(|nulls| nulls.null_count() > 0) }
    }

    fn can_match(&self, row: usize) -> bool {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))
    }

    /// The keys as one number each, which equal keys share.
    fn hashes(&self) -> Result<[ArrayRef; 1]> {
        let mut hashes = vec![0; self.rows];
        create_hashes(&self.columns, &RandomState::with_seed(0), &mut hashes)?;
        Ok([std::sync::Arc::new(arrow::array::Int64Array::from_iter_values(
            hashes.into_iter().map(|hash| hash as i64),
        ))])
    }
}

/// A set of integers that lie close together, which numbers them in order.
struct Ranks {
    least: i64,
    /// A bit for each integer from the least on, and then a word of none.
    bits: Vec<u64>,
    /// How many bits are set before each word.
    before: Vec<u32>,
}

impl Ranks {
    fn new(column: &ArrayRef) -> Option<Ranks> {
        let (least, greatest) = integer_bounds(column)?;
        let words = Some(greatest.abs_diff(least) / 64).filter(|words| *words <= (column.len() as u64).max(1 << 17))?;
        let (mut bits, mut count) = (vec![0u64; words as usize + 2], 0);
        with_integers!(
            column,
            |values| for place in values.iter().map(|value| i64::from(*value).wrapping_sub(least) as usize) {
                bits[place / 64] |= 1 << (place % 64);
            },
            ()
        );
        let before = bits.iter().map(|word| (count, count += word.count_ones()).0).collect();
        Some(Ranks { least, bits, before })
    }

    fn count(&self) -> usize {
        self.before[self.before.len() - 1] as usize
    }

    /// The rows whose integers are in the set, and the number of each.
    fn look_up(&self, column: &ArrayRef) -> [Vec<u32>; 2] {
        let (mut rows, mut found, last) = (vec![0; column.len() + 1], 0, self.bits.len() - 1);
        let place = |value: i64| value.wrapping_sub(self.least) as usize;
        with_integers!(
            column,
            |values| vectorised!({
                for (row, value) in values.iter().enumerate() {
                    let place = place(i64::from(*value));
                    rows[found] = row as u32;
                    found += (self.bits[(place / 64).min(last)] >> (place % 64) & 1) as usize;
                }
                rows.truncate(found);
                let mut numbers = vec![0; found];
                for (number, row) in numbers.iter_mut().zip(&rows) {
                    let place = place(i64::from(values[*row as usize]));
                    *number =
                        self.before[place / 64] + (self.bits[place / 64] & ((1 << (place % 64)) - 1)).count_ones();
                }
                [rows, numbers]
            }),
            Default::default()
        )
    }
}

enum Numbering {
    Ranks(Ranks),
    Words(WordTable),
    /// Of the keys' hashes, so that different keys may share a number.
    Hashes(WordTable),
}

pub struct Index {
    numbering: Numbering,
    /// The first row of each number.
    heads: Vec<u32>,
    /// For each row, the next of its number. It is empty if no number has two.
    next: Vec<u32>,
}

impl Index {
    pub fn new(keys: &Keys, null_safe: &[bool]) -> Result<Index> {
        let is_strict = !null_safe.is_empty() && !null_safe.contains(&true);
        let numbered = |columns: &[ArrayRef]| {
            let (mut table, mut numbers) = (WordTable::new(columns, keys.rows / 2), Vec::with_capacity(keys.rows));
            table.insert(columns, &mut numbers, &mut Vec::new());
            (table.count(), numbers.into_iter().map(|number| number as u32).collect::<Vec<_>>(), table)
        };
        let (count, numbers, numbering) = match &keys.columns[..] {
            [only] if is_strict && let Some(ranks) = Ranks::new(only) => {
                let [_, numbers] = ranks.look_up(only);
                (ranks.count(), numbers, Numbering::Ranks(ranks))
            }
            columns if is_strict && words::suit(columns) => {
                let (count, numbers, table) = numbered(columns);
                (count, numbers, Numbering::Words(table))
            }
            _ => {
                let (count, numbers, table) = numbered(&keys.hashes()?);
                (count, numbers, Numbering::Hashes(table))
            }
        };
        let (mut heads, mut next) = (vec![END; count], vec![END; if count < keys.rows { keys.rows } else { 0 }]);
        for (row, number) in numbers.into_iter().enumerate().rev().filter(|(row, _)| keys.can_match(*row)) {
            let later = std::mem::replace(&mut heads[number as usize], row as u32);
            if later != END {
                next[row] = later;
            }
        }
        Ok(Index { numbering, heads, next })
    }

    /// Whether the rows that it finds have the very key.
    pub fn is_exact(&self) -> bool {
        !matches!(self.numbering, Numbering::Hashes(_))
    }

    pub fn is_unique(&self) -> bool {
        self.next.is_empty()
    }

    #[inline]
    pub fn after(&self, row: u32) -> u32 {
        self.next.get(row as usize).copied().unwrap_or(END)
    }

    /// The probing rows that have a candidate, and the first candidate of each.
    pub fn look_up(&self, keys: &Keys) -> Result<[Vec<u32>; 2]> {
        let all = || (0..keys.rows as u32).collect();
        let [mut rows, mut built] = match &self.numbering {
            Numbering::Ranks(ranks) => ranks.look_up(&keys.columns[0]),
            Numbering::Words(table) => [all(), table.look_up(&keys.columns)],
            Numbering::Hashes(table) => [all(), table.look_up(&keys.hashes()?)],
        };
        let (mut found, last) = (0, self.heads.len().saturating_sub(1));
        for at in 0..if self.heads.is_empty() { 0 } else { rows.len() } {
            let (row, number) = (rows[at], built[at]);
            let head = self.heads[(number as usize).min(last)];
            (rows[found], built[found]) = (row, head);
            found += usize::from((number != ABSENT) & (head != END) & keys.can_match(row as usize));
        }
        rows.truncate(found);
        built.truncate(found);
        Ok([rows, built])
    }
}
