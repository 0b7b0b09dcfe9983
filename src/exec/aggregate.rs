//! Grouping and aggregating, and keeping the first row of each key.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, UInt64Array};

use super::groups::Groups;
use crate::base::{Batch, Error, Result, Stream};
use crate::functions::aggregate::Accumulator;
use crate::functions::{Body, Call};

/// A partial aggregate passes its groups on when it has this many, to bound its memory.
const PARTIAL_GROUPS: usize = 1 << 21;

#[derive(Clone)]
pub struct Aggregate {
    pub call: Arc<Call>,
    pub args: Range<usize>,
    pub filter: Option<usize>,
    pub distinct: bool,
}

pub fn accumulator(call: &Arc<Call>) -> Result<Box<dyn Accumulator>> {
    let Body::Aggregate(start) = call.entry.body else {
        return Err(Error::internal(format!("{} is no aggregate", call.name)));
    };
    Ok(start(call.clone()))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// From rows to states. A group may come out more than once.
    Partial,
    /// From the output of `Partial` to values.
    Final,
    Complete,
}

/// The input's first `keys` columns are the keys. With none, there is a row even for no input.
pub fn aggregate(mut input: Stream, keys: usize, aggregates: Arc<[Aggregate]>, phase: Phase) -> Result<Stream> {
    let mut states =
        aggregates.iter().map(|own| Ok((accumulator(&own.call)?, Groups::default()))).collect::<Result<Vec<_>>>()?;
    let (mut groups, mut ended) = (Groups::default(), false);
    let mut round = move || {
        if ended {
            return Ok(None);
        }
        while phase != Phase::Partial || groups.count < PARTIAL_GROUPS {
            let Some(batch) = input.next().transpose()? else {
                ended = true;
                break;
            };
            if batch.rows == 0 {
                continue;
            }
            groups.add(&batch.columns[..keys], batch.rows)?;
            for (at, (own, (accumulator, seen))) in aggregates.iter().zip(&mut states).enumerate() {
                match phase {
                    Phase::Final => {
                        accumulator.merge(&batch.columns[keys + at..=keys + at], &groups.numbers, groups.count)?
                    }
                    _ => add(own, accumulator.as_mut(), seen, &batch, &groups)?,
                }
            }
        }
        let count = if keys == 0 { 1 } else { groups.count };
        let values = states.iter_mut().map(|(accumulator, _)| accumulator.finish(count));
        Result::Ok(Some(Batch::new(groups.take_keys()?.into_iter().chain(values).collect(), count)))
    };
    Ok(Box::new(std::iter::from_fn(move || round().transpose()).flat_map(|batch| super::blocking(|| batch.map(Some)))))
}

fn add(
    own: &Aggregate,
    accumulator: &mut dyn Accumulator,
    seen: &mut Groups,
    batch: &Batch,
    groups: &Groups,
) -> Result<()> {
    let args = &batch.columns[own.args.clone()];
    if own.filter.is_none() && !own.distinct {
        return accumulator.add(args, &groups.numbers, groups.count);
    }
    let numbers: ArrayRef = Arc::new(UInt64Array::from_iter_values(groups.numbers.iter().map(|number| *number as u64)));
    let mut rows = Batch::new([&[numbers], args].concat(), batch.rows);
    if let Some(filter) = own.filter {
        rows = rows.filter(batch.columns[filter].as_boolean())?;
    }
    if own.distinct && rows.rows > 0 {
        let firsts: BooleanArray = seen.firsts(&rows.columns, rows.rows)?;
        rows = rows.filter(&firsts)?;
    }
    let numbers: Vec<_> = rows.columns[0]
        .as_primitive::<arrow::datatypes::UInt64Type>()
        .values()
        .iter()
        .map(|number| *number as usize)
        .collect();
    accumulator.add(&rows.columns[1..], &numbers, groups.count)
}

pub fn distinct(input: Stream, keys: Vec<usize>) -> Stream {
    let mut groups = Groups::default();
    Box::new(input.map(move |batch| {
        let mut batch = batch?;
        keys.iter().for_each(|at| batch.columns[*at] = crate::functions::compare::canonical(&batch.columns[*at]));
        batch.filter(&groups.firsts(&batch.select(&keys).columns, batch.rows)?)
    }))
}
