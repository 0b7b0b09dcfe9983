//! Numbers the distinct values of key columns, by the quickest means that suits those seen so far.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::datatypes::{Field, Schema};
use datafusion_expr::EmitTo;
use datafusion_physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion_physical_plan::aggregates::order::GroupClustering;

use super::words::{self, WordTable};
use crate::base::{Batch, Result, integer_bounds, mask_at, mask_of};
use crate::functions::compare::canonical;

/// How many places an array of numbers may have for each row that it has seen.
const SPARSEST: usize = 256;
const MOST_PLACES: usize = 1 << 25;

enum Table {
    /// One column of integers that lie close together: the least, and each one's number plus 1.
    Dense(i64, Vec<u32>),
    Words(WordTable),
    /// DataFusion's, for long text and nested keys. It keeps the keys itself.
    General(Box<dyn GroupValues>),
}

pub struct Groups {
    table: Table,
    /// The keys of each group, in order.
    keys: Vec<Batch>,
    key_bytes: usize,
    seen: usize,
    most_places: usize,
    /// The rows of the last batch that began a group.
    firsts: Vec<u32>,
    /// The group of each row of the last batch.
    pub numbers: Vec<usize>,
    pub count: usize,
}

impl Groups {
    /// `room` is the memory that it has.
    pub fn new(room: usize) -> Groups {
        let (table, most_places) = (Table::Dense(0, Vec::new()), MOST_PLACES.min(room / 16));
        Groups {
            table,
            keys: Vec::new(),
            key_bytes: 0,
            seen: 0,
            most_places,
            firsts: Vec::new(),
            numbers: Vec::new(),
            count: 0,
        }
    }

    /// Widens the array to hold these keys, or turns to a table.
    fn make_room(&mut self, keys: &[ArrayRef]) -> Result<()> {
        let Table::Dense(least, places) = &mut self.table else { return Ok(()) };
        let most = self.most_places.min(SPARSEST * self.seen.max(16)) as i128;
        if let Some((low, high)) =
            Some(&keys[0]).filter(|key| keys.len() == 1 && key.null_count() == 0).and_then(integer_bounds)
        {
            if places.is_empty() {
                *least = low;
            }
            let (start, end) = (i128::from(*least), i128::from(*least) + places.len() as i128);
            let (before, after) = ((start - i128::from(low)).max(0), (i128::from(high) + 1 - end).max(0));
            let spare = most - (end - start) - before - after;
            if spare >= 0 {
                // Keys that fall get ever more room, so that the array is seldom moved.
                let before = before
                    + if before > 0 {
                        (spare / 2).min((end - start) / 4).min(i128::from(low) - i128::from(i64::MIN))
                    } else {
                        0
                    };
                places.splice(0..0, std::iter::repeat_n(0, before as usize));
                places.resize(places.len() + after as usize, 0);
                *least -= before as i64;
                return Ok(());
            }
        }
        self.table = if words::suit(keys) {
            let mut table = WordTable::new(keys, self.count);
            self.keys.iter().for_each(|known| table.insert(&known.columns, &mut Vec::new(), &mut Vec::new()));
            Table::Words(table)
        } else {
            let fields: Vec<_> = keys.iter().map(|key| Field::new("", key.data_type().clone(), true)).collect();
            Table::General(new_group_values(Arc::new(Schema::new(fields)), &GroupClustering::None)?)
        };
        Ok(())
    }

    pub fn add(&mut self, keys: &[ArrayRef], rows: usize) -> Result<()> {
        self.firsts.clear();
        if keys.is_empty() || rows == 0 {
            self.numbers.resize(rows, 0);
            self.firsts.extend((self.count == 0 && rows > 0).then_some(0));
            self.count += self.firsts.len();
            return Ok(());
        }
        let keys = Batch::new(keys.iter().map(canonical).collect(), rows);
        self.seen += rows;
        self.make_room(&keys.columns)?;
        self.numbers.clear();
        match &mut self.table {
            Table::Dense(least, places) => with_integers!(
                keys.columns[0],
                |values| {
                    // Looking up all rows first lets their loads overlap. A new key gives the greatest number.
                    let place = |value| (i64::from(value) - *least) as usize;
                    self.numbers.extend(values.iter().map(|value| (places[place(*value)] as usize).wrapping_sub(1)));
                    let unknown = mask_of(&self.numbers, |number| number == usize::MAX);
                    for row in unknown.set_indices() {
                        let own = &mut places[place(values[row])];
                        if *own == 0 {
                            self.firsts.push(row as u32);
                            *own = (self.count + self.firsts.len()) as u32;
                        }
                        self.numbers[row] = *own as usize - 1;
                    }
                },
                ()
            ),
            Table::Words(table) => table.insert(&keys.columns, &mut self.numbers, &mut self.firsts),
            Table::General(table) => {
                table.intern(&keys.columns, &mut self.numbers)?;
                let mut unseen = vec![true; table.len() - self.count];
                let mut is_first =
                    |number: usize| number.checked_sub(self.count).is_some_and(|new| std::mem::take(&mut unseen[new]));
                self.firsts.extend((0..rows as u32).filter(|row| is_first(self.numbers[*row as usize])));
                self.count = table.len();
                return Ok(());
            }
        }
        if !self.firsts.is_empty() {
            let new = keys.take(&self.firsts.clone().into())?;
            (self.count, self.key_bytes) = (self.count + new.rows, self.key_bytes + new.bytes());
            self.keys.push(new);
        }
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.key_bytes
            + match &self.table {
                Table::Dense(_, places) => 4 * places.len(),
                Table::Words(table) => table.bytes(),
                Table::General(table) => table.size(),
            }
    }

    /// Adds rows, and says which are the first of their group.
    pub fn firsts(&mut self, keys: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        self.add(keys, rows)?;
        Ok(mask_at(self.firsts.iter().map(|row| *row as usize), rows).into())
    }

    /// Each group's keys.
    pub fn into_keys(self) -> Result<Vec<ArrayRef>> {
        Ok(match self.table {
            Table::General(mut table) => table.emit(EmitTo::All)?,
            _ if self.keys.is_empty() => Vec::new(),
            _ => Batch::concat(&self.keys)?.columns,
        })
    }
}
