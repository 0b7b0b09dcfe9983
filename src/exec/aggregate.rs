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

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// From rows to states, in at most about this many bytes. A group may come out more than once.
    Partial(usize),
    /// From the output of `Partial` to values.
    Final,
}

/// The input's first `keys` columns are the keys. With none, there is a row even for no input.
pub fn aggregate(mut input: Stream, keys: usize, aggregates: Arc<[Aggregate]>, phase: Phase) -> Result<Stream> {
    let mut states = aggregates.iter().map(|own| accumulator(&own.call)).collect::<Result<Vec<_>>>()?;
    let (mut groups, mut ended) = (Groups::default(), false);
    let room = if let Phase::Partial(room) = phase { room } else { usize::MAX };
    Ok(super::rounds(move || {
        if ended {
            return Ok(None);
        }
        while groups.count == 0 || groups.bytes() + states.iter().map(|state| state.bytes()).sum::<usize>() < room {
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
                    Phase::Partial(_) => add(own, state.as_mut(), &batch, &groups)?,
                }
            }
        }
        let count = if keys == 0 { 1 } else { groups.count };
        let values = states.iter_mut().map(|state| state.finish(count));
        Ok(Some(Batch::new(groups.take_keys()?.into_iter().chain(values).collect(), count)))
    }))
}

fn add(own: &Aggregate, state: &mut dyn Accumulator, batch: &Batch, groups: &Groups) -> Result<()> {
    let Some(args) = own.args.clone().map(|args| &batch.columns[args]) else { return Ok(()) };
    let Some(filter) = own.filter.map(|at| batch.columns[at].as_boolean()) else {
        return state.add(args, &groups.numbers, groups.count);
    };
    let numbers: Vec<_> =
        groups.numbers.iter().zip(filter).filter(|(_, kept)| *kept == Some(true)).map(|(number, _)| *number).collect();
    state.add(&Batch::new(args.to_vec(), batch.rows).filter(filter)?.columns, &numbers, groups.count)
}

/// Forgets the keys that it has seen whenever they take more than `room` bytes.
pub fn distinct(input: Stream, keys: Vec<usize>, room: usize) -> Stream {
    let mut groups = Groups::default();
    Box::new(input.map(move |batch| {
        let mut batch = batch?;
        if groups.bytes() > room {
            groups = Groups::default();
        }
        keys.iter().for_each(|at| batch.columns[*at] = crate::functions::compare::canonical(&batch.columns[*at]));
        batch.filter(&groups.firsts(&batch.select(&keys).columns, batch.rows)?)
    }))
}
