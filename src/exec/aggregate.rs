//! Grouping and aggregating, and keeping the first row of each key.
//!
//! Each has a partial phase, which passes on what it has whenever its memory is full, and a final
//! phase, which is given parts that fit.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::AsArray;
use serde::{Deserialize, Serialize};

use super::groups::Groups;
use crate::base::{Batch, Error, Result, Stream};
use crate::functions::aggregate::Accumulator;
use crate::functions::{Body, Call};

#[derive(Clone, Serialize, Deserialize)]
pub struct Aggregate {
    pub call: Arc<Call>,
    /// `None` if other rows feed this aggregate: these leave its states empty.
    pub args: Option<Range<usize>>,
    pub filter: Option<usize>,
}

pub fn accumulator(call: &Arc<Call>) -> Result<Box<dyn Accumulator>> {
    let Body::Aggregate(start) = call.entry.body else {
        return Err(Error::internal(format!("{} is no aggregate", call.name)));
    };
    Ok(start(call.clone()))
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    /// From rows to states. A group may come out more than once.
    Partial,
    /// From the output of `Partial` to values.
    Final,
}

/// The input's first `keys` columns are the keys. With none, there is a row even for no input.
pub fn aggregate(
    mut input: Stream,
    keys: usize,
    aggregates: Arc<[Aggregate]>,
    phase: Phase,
    room: usize,
) -> Result<Stream> {
    let mut states = aggregates.iter().map(|own| accumulator(&own.call)).collect::<Result<Vec<_>>>()?;
    let mut ended = false;
    let full = if phase == Phase::Partial { room } else { usize::MAX };
    Ok(super::rounds(move || {
        if ended {
            return Ok(None);
        }
        let mut groups = Groups::new(room);
        while groups.count == 0 || groups.bytes() + states.iter().map(|state| state.bytes()).sum::<usize>() < full {
            let Some(batch) = input.next().transpose()? else {
                ended = true;
                break;
            };
            if batch.rows == 0 {
                continue;
            }
            groups.add(&batch.columns[..keys], batch.rows)?;
            for (at, (own, state)) in aggregates.iter().zip(&mut states).enumerate() {
                match phase {
                    Phase::Final => {
                        state.merge(&batch.columns[keys + at..=keys + at], &groups.numbers, groups.count)?
                    }
                    Phase::Partial => add(own, state.as_mut(), &batch, &groups)?,
                }
            }
        }
        let count = if keys == 0 { 1 } else { groups.count };
        let values = states.iter_mut().map(|state| state.finish(count));
        Ok(Some(Batch::new(groups.into_keys()?.into_iter().chain(values).collect(), count)))
    }))
}

fn add(own: &Aggregate, state: &mut dyn Accumulator, batch: &Batch, groups: &Groups) -> Result<()> {
    let Some(args) = own.args.clone().map(|args| &batch.columns[args]) else { return Ok(()) };
    let Some(filter) = own.filter.map(|at| batch.columns[at].as_boolean()) else {
        return state.add(args, &groups.numbers, groups.count);
    };
    let numbers: Vec<_> =
        groups.numbers.iter().zip(filter).filter(|(_, kept)| *kept == Some(true)).map(|(number, _)| *number).collect();
    state.add_some(&Batch::new(args.to_vec(), batch.rows).filter(filter)?.columns, &numbers, groups.count)
}

pub fn distinct(input: Stream, keys: Vec<usize>, phase: Phase, room: usize) -> Stream {
    let mut groups = Groups::new(room);
    Box::new(input.map(move |batch| {
        let mut batch = batch?;
        if phase == Phase::Partial && groups.bytes() > room {
            groups = Groups::new(room);
        }
        keys.iter().for_each(|at| batch.columns[*at] = crate::functions::compare::canonical(&batch.columns[*at]));
        batch.filter(&groups.firsts(&batch.select(&keys).columns, batch.rows)?)
    }))
}
