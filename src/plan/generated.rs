//! Sources whose rows are worked out from their numbers: ranges and simulations.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use serde::{Deserialize, Serialize};

use super::{Compute, Context, Estimate, Partitions, Request, Source, checked};
use crate::base::dispatch::InstructionSet;
use crate::base::{BATCH_ROWS, Batch, Result, Stream};
use crate::sim::Model;
use crate::workers::Place;

/// The rows of one of `parts` nearly equal parts.
fn share(rows: u64, index: usize, parts: usize) -> std::ops::Range<u64> {
    let edge = |index: usize| (u128::from(rows) * index as u128 / parts as u128) as u64;
    edge(index)..edge(index + 1)
}

fn pieces(rows: std::ops::Range<u64>, size: usize) -> impl Iterator<Item = std::ops::Range<u64>> {
    rows.clone().step_by(size).map(move |start| start..rows.end.min(start.saturating_add(size as u64)))
}

fn progression(start: i64, step: i64, rows: std::ops::Range<u64>) -> ArrayRef {
    let first = start.wrapping_add(step.wrapping_mul(rows.start as i64));
    let (mut values, mut next) = (vec![0; rows.count()], first);
    values.iter_mut().for_each(|value| (*value, next) = (next, next.wrapping_add(step)));
    Arc::new(Int64Array::from(values))
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Range {
    start: i64,
    end: i64,
    step: i64,
    parts: usize,
}

impl Range {
    pub fn plan(start: i64, end: i64, step: i64, parts: usize) -> Result<super::Plan> {
        if step == 0 || parts == 0 {
            fail!(
                IllegalArgument,
                "INVALID_PARAMETER_VALUE",
                "A range needs a step other than 0, and at least one partition."
            );
        }
        Ok(super::Plan::scan(
            Range { start, end, step, parts },
            &[crate::base::Field::new("id", crate::base::DataType::Long, false)],
        ))
    }

    fn rows(&self) -> u64 {
        if (self.start < self.end) == (self.step > 0) {
            self.start.abs_diff(self.end).div_ceil(self.step.unsigned_abs())
        } else {
            0
        }
    }
}

portable!(Range: Compute);

impl Compute for Range {
    fn open(self: Arc<Self>, place: &Place) -> Result<Stream> {
        let batches = pieces(share(self.rows(), place.partition, self.parts), BATCH_ROWS)
            .map(move |rows| Ok(Batch::new(vec![progression(self.start, self.step, rows.clone())], rows.count())));
        checked(batches, place)
    }
}

impl Source for Range {
    fn partitions(&self, request: &Request, _: &Context) -> Result<Partitions> {
        Ok(Partitions::new(self.parts, *self).select(vec![0; request.columns.len()]))
    }

    fn estimate(&self) -> Estimate {
        Estimate { rows: self.rows() as f64, bytes: Some(8.0 * self.rows() as f64) }
    }

    fn name(&self) -> String {
        format!("Range ({}, {}, step={}, splits={})", self.start, self.end, self.step, self.parts)
    }

    fn identity(&self) -> String {
        String::new()
    }
}

/// A simulation's trials, made as they are read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Trials {
    pub model: Arc<Model>,
    pub numbers: std::ops::Range<u64>,
    pub parts: usize,
    /// Those that its tasks give.
    pub columns: Vec<usize>,
    /// The instruction set that was asked for, if any. Machines may differ in their best.
    pub set: String,
}

portable!(Trials: Compute);

impl Compute for Trials {
    fn open(self: Arc<Self>, place: &Place) -> Result<Stream> {
        let (set, task, first) = (InstructionSet::named(&self.set)?, place.task.clone(), self.numbers.start);
        let own = share(self.numbers.end.saturating_sub(first), place.partition, self.parts);
        let batches = pieces(first + own.start..first + own.end, self.model.batch_rows()).map(move |trials| {
            let computed: Vec<_> = self.columns.iter().filter_map(|at| at.checked_sub(1)).collect();
            let mut batch = self.model.run(trials.clone(), &computed, set, &|| task.check())?;
            if let Some(at) = self.columns.iter().position(|at| *at == 0) {
                batch.columns.insert(at, progression(0, 1, trials));
            }
            Ok(batch)
        });
        checked(batches, place)
    }
}

impl Source for Trials {
    fn partitions(&self, request: &Request, _: &Context) -> Result<Partitions> {
        let mut wanted = self.numbers.clone();
        for (name, bound) in request.comparisons(0).filter_map(|(name, bound)| Some((name, bound.int()?))) {
            let (at, after) = (bound.max(0) as u64, bound.saturating_add(1).max(0) as u64);
            let (start, end) = match name {
                "_equal" => (at, after),
                "_less" => (0, at),
                "_at_most" => (0, after),
                "_greater" => (after, u64::MAX),
                _ => (at, u64::MAX),
            };
            wanted = wanted.start.max(start)..wanted.end.min(end);
        }
        Ok(Partitions::new(self.parts, Trials { numbers: wanted, columns: request.columns.clone(), ..self.clone() }))
    }

    fn estimate(&self) -> Estimate {
        Estimate { rows: (self.numbers.end - self.numbers.start) as f64, bytes: None }
    }

    fn name(&self) -> String {
        format!(
            "Simulate {}, trials={}, {}",
            self.model.describe(),
            self.numbers.end - self.numbers.start,
            InstructionSet::named(&self.set).map(InstructionSet::name).unwrap_or_default()
        )
    }

    fn identity(&self) -> String {
        serde_json::to_string(&(&self.model, &self.numbers)).unwrap_or_default()
    }
}
