//! Stable sorts, over keys in Arrow's row format, whose bytes compare as the values do.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::SortOptions;
use arrow::row::{RowConverter, Rows, SortField};

use super::spill::front;
use crate::base::{Batch, DataType, Result, Stream};
use crate::functions::compare::{at_most, canonical};
use crate::plan::Order;
use crate::runtime::{Stay, Task};
use crate::storage::Piece;

pub struct Sorter {
    /// Each key's column, and whether the key is only whether that is null.
    columns: Vec<(usize, bool)>,
    converter: RowConverter,
    /// What it was made of, which is what is sent.
    keys: Vec<(usize, Order, DataType)>,
}

impl serde::Serialize for Sorter {
    fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        self.keys.serialize(out)
    }
}

impl<'de> serde::Deserialize<'de> for Sorter {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Sorter, D::Error> {
        Sorter::of(serde::Deserialize::deserialize(input)?).map_err(serde::de::Error::custom)
    }
}

impl Sorter {
    pub fn new(keys: impl Iterator<Item = (usize, Order)>, types: &[DataType]) -> Result<Sorter> {
        Sorter::of(keys.map(|(at, order)| (at, order, types[at].clone())).collect())
    }

    fn of(keys: Vec<(usize, Order, DataType)>) -> Result<Sorter> {
        let (mut columns, mut fields) = (Vec::new(), Vec::new());
        for (at, Order { descending, mut nulls_first }, data_type) in keys.iter().cloned() {
            // A null within a nested value is always least, wherever a null value goes.
            if data_type.is_nested() {
                columns.push((at, true));
                fields.push(SortField::new_with_options(
                    DataType::Boolean.stored(),
                    SortOptions { descending: nulls_first, nulls_first },
                ));
                nulls_first = !descending;
            }
            columns.push((at, false));
            fields.push(SortField::new_with_options(data_type.stored(), SortOptions { descending, nulls_first }));
        }
        Ok(Sorter { columns, converter: RowConverter::new(fields)?, keys })
    }

    pub fn keys(&self, batch: &Batch) -> Result<Rows> {
        let key = |(at, is_null): &(usize, bool)| match is_null {
            true => Ok(Arc::new(arrow::compute::is_null(&batch.columns[*at])?) as ArrayRef),
            false => Ok(canonical(&batch.columns[*at])),
        };
        Ok(self.converter.convert_columns(&self.columns.iter().map(key).collect::<Result<Vec<_>>>()?)?)
    }

    /// The rows that come before the one row of `bound`. The first key alone rules out most.
    fn before(&self, mut batch: Batch, bound: &Batch) -> Result<Batch> {
        if let Some((at, order, data_type)) = self.keys.first()
            && !data_type.is_nested()
            && bound.columns[*at].is_valid(0)
        {
            let pair = [batch.columns[*at].clone(), bound.columns[*at].clone()];
            let close = at_most(&if order.descending { [pair[1].clone(), pair[0].clone()] } else { pair })?;
            let (values, nulls) = close.as_boolean().clone().into_parts();
            batch = batch.filter(&nulls.map_or(values.clone(), |nulls| &values | &!nulls.inner()).into())?;
        }
        let (keys, bound) = (self.keys(&batch)?, self.keys(bound)?);
        batch.filter(&BooleanBuffer::collect_bool(batch.rows, |row| keys.row(row) < bound.row(0)).into())
    }

    /// The first `count` rows in order.
    pub fn sorted(&self, batch: &Batch, count: usize) -> Result<Batch> {
        if self.columns.is_empty() {
            return Ok(batch.slice(0, count.min(batch.rows)));
        }
        let keys = self.keys(batch)?;
        let byte = |row: usize, at: usize| keys.row(row).data().get(at).copied().unwrap_or(0);
        // Most bytes of most keys are the same in every row. Those that differ, packed into an
        // integer with the row's number, settle the order without a look at the keys.
        let mut differs = vec![0; keys.lengths().max().unwrap_or(0).min(64)];
        let first: Vec<u8> = (0..differs.len()).map(|at| byte(0, at)).collect();
        for key in keys.iter() {
            differs
                .iter_mut()
                .zip(key.data().iter().zip(&first))
                .for_each(|(differs, (own, first))| *differs |= own ^ first);
            differs.iter_mut().skip(key.data().len()).for_each(|differs| *differs = 1);
        }
        let telling: Vec<usize> = (0..differs.len()).filter(|at| differs[*at] != 0).collect();
        let pack = |row: usize| {
            telling.iter().take(12).fold(0u128, |packed, at| packed << 8 | u128::from(byte(row, *at))) << 32
                | row as u128
        };
        let mut order: Vec<u128> = (0..batch.rows).map(pack).collect();
        if count < order.len() && telling.len() <= 12 && differs.len() < 64 {
            order.select_nth_unstable(count);
            order.truncate(count);
        }
        order.sort_unstable();
        if telling.len() > 12 || differs.len() == 64 {
            order
                .chunk_by_mut(|left, right| left >> 32 == right >> 32)
                .for_each(|tied| tied.sort_by_key(|packed| keys.row(*packed as u32 as usize)));
        }
        batch.take(&UInt32Array::from_iter_values(order.iter().take(count).map(|packed| *packed as u32)))
    }
}

/// What does not fit the task's share is sorted in runs, which are then merged.
pub fn sort(mut input: Stream, sorter: Arc<Sorter>, task: Arc<Task>) -> Stream {
    if sorter.columns.is_empty() {
        return input;
    }
    super::lazy(move || {
        let (memory, mut runs) = (&task.job.memory, Vec::new());
        loop {
            let (batches, ended) = front(&mut input, memory.share / 2)?;
            task.check()?;
            let rows = (!batches.is_empty()).then(|| Batch::concat(&batches)).transpose()?;
            drop(batches);
            let sorted = rows.map(|rows| sorter.sorted(&rows, usize::MAX)).transpose()?.into_iter();
            if ended && runs.is_empty() {
                return Ok(Box::new(sorted.flat_map(Batch::chunks).map(Ok)));
            }
            let pieces = sorted
                .flat_map(|run| run.cut((memory.share / 256).max(1 << 16)))
                .map(|batch| Piece::keep_for(&batch, memory, Stay::Brief));
            runs.push(Run { rest: Piece::stream(pieces.collect::<Result<_>>()?), front: None });
            if ended {
                return Ok(super::rounds(move || task.check().and_then(|()| merge(&mut runs, &sorter))));
            }
        }
    })
}

struct Run {
    rest: Stream,
    /// The batch being merged, its keys, and its first row that is still to go.
    front: Option<(Batch, Rows, usize)>,
}

/// The next rows of the runs: those up to the least of the last keys of their front batches, since
/// no later batch can hold an earlier row. Of equal keys, those of earlier runs come first.
fn merge(runs: &mut Vec<Run>, sorter: &Sorter) -> Result<Option<Batch>> {
    for run in runs.iter_mut().filter(|run| run.front.as_ref().is_none_or(|(batch, _, next)| *next == batch.rows)) {
        run.front = run
            .rest
            .next()
            .map(|batch| batch.and_then(|batch| Ok((batch.clone(), sorter.keys(&batch)?, 0))))
            .transpose()?;
    }
    runs.retain(|run| run.front.is_some());
    let lasts = runs.iter().filter_map(|run| run.front.as_ref()).map(|(batch, keys, _)| keys.row(batch.rows - 1));
    let Some((bound, owner)) = lasts.zip(0..).min().map(|(key, owner)| (key.owned(), owner)) else { return Ok(None) };
    let mut taken = Vec::new();
    for (at, (batch, keys, next)) in runs.iter_mut().filter_map(|run| run.front.as_mut()).enumerate() {
        let count = (*next..batch.rows).take_while(|row| (keys.row(*row), at) <= (bound.row(), owner)).count();
        taken.push(batch.slice(*next, count));
        *next += count;
    }
    sorter.sorted(&Batch::concat(&taken)?, usize::MAX).map(Some)
}

/// The first `count` rows in order. Rows that come after all of the best so far are dropped at once.
pub fn top(input: Stream, sorter: &Sorter, count: usize) -> Result<Vec<Batch>> {
    let (mut held, mut rows, mut worst) = (Vec::new(), 0, None::<Batch>);
    for batch in input.filter(|batch| count > 0 && !batch.as_ref().is_ok_and(|batch| batch.rows == 0)) {
        let mut batch = batch?;
        if let Some(worst) = &worst {
            batch = sorter.before(batch, worst)?;
        }
        rows += batch.rows;
        held.push(batch);
        if rows / 2 > count {
            let best = sorter.sorted(&Batch::concat(&held)?, count)?;
            (worst, held, rows) = (Some(best.slice(count - 1, 1)), vec![best], count);
        }
    }
    (rows > 0).then(|| sorter.sorted(&Batch::concat(&held)?, count)).into_iter().collect()
}
