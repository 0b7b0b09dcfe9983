//! Counts and sums, which most queries have, as plain loops over columns.

use std::ops::{Add, Range, Sub};

use arrow::array::{BooleanBufferBuilder, PrimitiveArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{ArrowPrimitiveType, DataType as Stored, Decimal128Type, Float64Type, Int64Type};

use super::{Accumulator, Beyond};
use crate::base::mask_of;
use crate::functions::entry::Start;
use crate::functions::prelude::*;

/// Marks an exact sum that has left 128 bits, and stays whatever is added.
const OVERFLOWED: i128 = i128::MIN;

#[inline]
pub fn exact_add(total: i128, more: i128) -> i128 {
    total.checked_add(more).filter(|_| total != OVERFLOWED && more != OVERFLOWED).unwrap_or(OVERFLOWED)
}

/// `i64` counts rows, `f64` sums doubles, and `i128` sums integers and decimals.
pub struct Sums<T> {
    totals: Vec<T>,
    /// Whether each group has had a value. It is `None` while no null has come, and each has.
    seen: Option<BooleanBufferBuilder>,
    /// The same aggregate as a fold, for the windows that [`Total::over`] leaves.
    general: Box<dyn Accumulator>,
    stored: Stored,
}

pub trait Total: arrow::datatypes::ArrowNativeType {
    type Column: ArrowPrimitiveType<Native = Self>;
    const IS_COUNT: bool = false;

    /// Adds the values of `column`, or with `are_totals` the totals, to their groups.
    fn feed(totals: &mut [Self], column: &ArrayRef, groups: &[usize], are_totals: bool) -> Result<()>;

    /// The total of each frame, if there is a quick way.
    fn over(column: &ArrayRef, frames: &[Range<usize>], check: &dyn Fn() -> Result<()>) -> Result<Option<Vec<Self>>>;
}

/// Exact totals are differences of running totals, however long the frames.
fn differences<T: Copy + Default + Add<Output = T> + Sub<Output = T>>(
    column: &ArrayRef,
    frames: &[Range<usize>],
    value: impl Fn(usize) -> T,
) -> Vec<T> {
    let (mut running, nulls) = (vec![T::default(); column.len() + 1], nulls_of(column));
    for row in 0..column.len() {
        running[row + 1] =
            if nulls.is_none_or(|nulls| nulls.is_valid(row)) { running[row] + value(row) } else { running[row] };
    }
    frames.iter().map(|frame| running[frame.end] - running[frame.start]).collect()
}

fn counts(column: &ArrayRef, frames: &[Range<usize>]) -> Vec<i64> {
    match nulls_of(column) {
        None => frames.iter().map(|frame| frame.len() as i64).collect(),
        Some(_) => differences(column, frames, |_| 1),
    }
}

#[inline(always)]
fn each<T: Copy, V: Copy>(
    totals: &mut [T],
    values: &[V],
    nulls: Option<&NullBuffer>,
    groups: &[usize],
    add: impl Fn(T, V) -> T,
) {
    match (nulls, &mut *totals) {
        (None, [only]) => *only = values.iter().fold(*only, |total, value| add(total, *value)),
        (None, _) => groups.iter().zip(values).for_each(|(group, value)| totals[*group] = add(totals[*group], *value)),
        (Some(nulls), _) => {
            nulls.valid_indices().for_each(|row| totals[groups[row]] = add(totals[groups[row]], values[row]))
        }
    }
}

fn nulls_of(column: &ArrayRef) -> Option<&NullBuffer> {
    column.nulls().filter(|nulls| nulls.null_count() > 0)
}

impl Total for i64 {
    type Column = Int64Type;
    const IS_COUNT: bool = true;

    fn over(column: &ArrayRef, frames: &[Range<usize>], _: &dyn Fn() -> Result<()>) -> Result<Option<Vec<Self>>> {
        Ok(Some(counts(column, frames)))
    }

    fn feed(totals: &mut [i64], column: &ArrayRef, groups: &[usize], are_totals: bool) -> Result<()> {
        match totals {
            _ if are_totals => {
                each(totals, column.as_primitive::<Int64Type>().values(), nulls_of(column), groups, |total, more| {
                    total + more
                })
            }
            [only] => *only += (column.len() - column.null_count()) as i64,
            _ => each(totals, groups, nulls_of(column), groups, |total, _| total + 1),
        }
        Ok(())
    }
}

impl Total for f64 {
    type Column = Float64Type;

    /// Each frame is added up in order, as in Spark, since another order would round otherwise.
    fn over(column: &ArrayRef, frames: &[Range<usize>], check: &dyn Fn() -> Result<()>) -> Result<Option<Vec<Self>>> {
        let values: Vec<f64> = column.as_primitive::<Float64Type>().iter().map(Option::unwrap_or_default).collect();
        let (mut total, mut held, mut work) = (0.0, 0..0, 0);
        let each = frames.iter().map(|frame| {
            if frame.start != held.start || frame.end < held.end {
                (total, held) = (0.0, frame.start..frame.start);
            }
            total = values[held.end..frame.end].iter().fold(total, |total, value| total + value);
            (work, held) = (work + frame.end - held.end, frame.clone());
            if work > 1 << 20 {
                work = 0;
                check()?;
            }
            Ok(total)
        });
        each.collect::<Result<_>>().map(Some)
    }

    fn feed(totals: &mut [f64], column: &ArrayRef, groups: &[usize], _: bool) -> Result<()> {
        each(totals, column.as_primitive::<Float64Type>().values(), nulls_of(column), groups, |total, more| {
            total + more
        });
        Ok(())
    }
}

impl Total for i128 {
    type Column = Decimal128Type;

    fn over(column: &ArrayRef, frames: &[Range<usize>], _: &dyn Fn() -> Result<()>) -> Result<Option<Vec<Self>>> {
        Ok(with_integers!(column, |values| Some(differences(column, frames, |row| values[row].into())), {
            let small = |values: &&[i128]| values.iter().all(|value| i64::try_from(*value).is_ok());
            let values =
                column.as_primitive_opt::<Decimal128Type>().map(|decimals| &decimals.values()[..]).filter(small);
            values.map(|values| differences(column, frames, |row| values[row]))
        }))
    }

    fn feed(totals: &mut [i128], column: &ArrayRef, groups: &[usize], _: bool) -> Result<()> {
        let nulls = nulls_of(column);
        // No number of rows that can be counted overflows a sum of 64-bit integers.
        with_integers!(column, |values| each(totals, values, nulls, groups, |total, more| total + i128::from(more)), {
            match column.as_primitive_opt::<Decimal128Type>() {
                Some(decimals) => each(totals, decimals.values(), nulls, groups, exact_add),
                None => return i128::feed(totals, &arrow::compute::cast(column, &Stored::Int64)?, groups, false),
            }
        });
        Ok(())
    }
}

impl<T: Total> Sums<T> {
    pub fn start(general: Start, call: Arc<Call>) -> Box<dyn Accumulator> {
        Box::new(Sums::<T> { totals: Vec::new(), seen: None, stored: call.result.stored(), general: general(call) })
    }

    /// `all_fed` says that each new group is about to get a value.
    fn grow(&mut self, count: usize, all_fed: bool) {
        if !all_fed && self.seen.is_none() && !T::IS_COUNT {
            self.seen.insert(BooleanBufferBuilder::new(count)).append_n(self.totals.len(), true);
        }
        self.seen.iter_mut().for_each(|seen| seen.append_n(count - self.totals.len(), false));
        self.totals.resize(count, T::default());
    }

    fn feed(
        &mut self,
        column: &ArrayRef,
        groups: &[usize],
        count: usize,
        are_totals: bool,
        all_rows: bool,
    ) -> Result<()> {
        self.grow(count, all_rows && column.null_count() == 0);
        if let Some(seen) = &mut self.seen {
            let fed =
                groups.iter().enumerate().filter(|(row, _)| column.nulls().is_none_or(|nulls| nulls.is_valid(*row)));
            fed.take(if count == 1 { 1 } else { usize::MAX }).for_each(|(_, group)| seen.set_bit(*group, true));
        }
        T::feed(&mut self.totals, column, groups, are_totals)
    }
}

impl<T: Total> Accumulator for Sums<T> {
    fn add(&mut self, args: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.feed(&args[0], groups, count, false, true)
    }

    fn add_some(&mut self, args: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.feed(&args[0], groups, count, false, false)
    }

    fn merge(&mut self, partial: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.feed(&partial[0], groups, count, true, true)
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.totals[..])
    }

    fn finish(&mut self, count: usize) -> ArrayRef {
        self.grow(count, count == self.totals.len());
        let nulls = self.seen.take().map(|mut seen| NullBuffer::new(seen.finish()));
        let totals = PrimitiveArray::<T::Column>::new(std::mem::take(&mut self.totals).into(), nulls);
        Arc::new(totals.with_data_type(self.stored.clone()))
    }

    fn over(
        &self,
        args: &[ArrayRef],
        frames: &[Range<usize>],
        beyond: &Beyond,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<ArrayRef> {
        let column = &args[0];
        let totals = beyond
            .before
            .as_ref()
            .or(beyond.after.as_ref())
            .is_none()
            .then(|| T::over(column, frames, check))
            .transpose()?
            .flatten();
        let Some(totals) = totals else { return self.general.over(args, frames, beyond, check) };
        let nulls = (!T::IS_COUNT).then(|| NullBuffer::new(mask_of(&counts(column, frames), |count| count > 0)));
        Ok(Arc::new(PrimitiveArray::<T::Column>::new(totals.into(), nulls).with_data_type(self.stored.clone())))
    }
}
