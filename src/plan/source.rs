//! Where rows come from, and the sources that need no files.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};

use super::Expr;
use crate::base::{BATCH_ROWS, Batch, Result, Settings, Stream, Value};
use crate::runtime::{Job, Task};
use crate::sim::Model;
use crate::sim::dispatch::InstructionSet;
use crate::storage::Piece;
use crate::workers::Workers;

/// What an action runs with.
#[derive(Clone)]
pub struct Context {
    pub job: Arc<Job>,
    pub workers: Arc<Workers>,
    pub settings: Arc<Settings>,
}

type Open = dyn Fn(usize, &Arc<Task>) -> Result<Stream> + Send + Sync;

/// Partitions that are ready to be computed: any stage that they depend on has run.
#[derive(Clone)]
pub struct Partitions {
    pub count: usize,
    open: Arc<Open>,
}

impl Partitions {
    pub fn new(count: usize, open: impl Fn(usize, &Arc<Task>) -> Result<Stream> + Send + Sync + 'static) -> Self {
        Partitions { count, open: Arc::new(open) }
    }

    /// A source's partitions, which stop between batches when their task is cancelled.
    pub fn checked(count: usize, open: impl Fn(usize, &Arc<Task>) -> Result<Stream> + Send + Sync + 'static) -> Self {
        Partitions::new(count, move |index, task| {
            let (stream, task) = (open(index, task)?, task.clone());
            Ok(Box::new(stream.map(move |batch| task.check().and(batch))))
        })
    }

    pub fn held(partitions: Vec<Vec<Piece>>) -> Self {
        Partitions::checked(partitions.len(), move |index, _| Ok(Piece::stream(partitions[index].clone())))
    }

    pub fn open(&self, index: usize, task: &Arc<Task>) -> Result<Stream> {
        (self.open)(index, task)
    }

    /// Adds a step to each partition.
    pub fn then(self, step: impl Fn(Stream, usize, &Arc<Task>) -> Result<Stream> + Send + Sync + 'static) -> Self {
        Partitions::new(self.count, move |index, task| step(self.open(index, task)?, index, task))
    }

    pub fn select(self, columns: Vec<usize>) -> Self {
        self.then(move |stream, _, _| {
            let columns = columns.clone();
            Ok(Box::new(stream.map(move |batch| Ok(batch?.select(&columns)))))
        })
    }
}

/// What a plan wants of a source.
#[derive(Clone)]
pub struct Request {
    pub columns: Vec<usize>,
    /// Conditions on one column each, with its position in the source. They are applied again
    /// above, so a source may use them to skip data, or not.
    pub filters: Vec<(usize, Expr)>,
}

impl Request {
    /// The filters that compare a column itself with a constant: the function, and the constant.
    pub fn comparisons(&self, column: usize) -> impl Iterator<Item = (&'static str, &Value)> {
        const NAMES: [&str; 5] = ["_less", "_at_most", "_equal", "_at_least", "_greater"];
        self.filters.iter().filter(move |(at, _)| *at == column).filter_map(|(_, filter)| {
            let at = NAMES.iter().position(|name| filter.called() == Some(name))?;
            match &filter.args[..] {
                [left, right] if left.attr().is_some() => Some((NAMES[at], right.value()?)),
                [left, right] if right.attr().is_some() => Some((NAMES[NAMES.len() - 1 - at], left.value()?)),
                _ => None,
            }
        })
    }
}

#[derive(Clone, Copy)]
pub struct Estimate {
    pub rows: f64,
    /// Known only where Spark would know it.
    pub bytes: Option<f64>,
}

pub trait Source: Send + Sync {
    fn partitions(&self, request: &Request, context: &Context) -> Result<Partitions>;

    fn estimate(&self) -> Estimate;

    /// The name that `explain` gives it.
    fn name(&self) -> String;

    /// What else tells it from another source of that name.
    fn identity(&self) -> String {
        format!("{:p}", std::ptr::from_ref(self).cast::<()>())
    }

    /// The paths that were asked for.
    fn roots(&self) -> &[PathBuf] {
        &[]
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// The plan whose rows a cache holds.
    fn origin(&self) -> Option<&super::Plan> {
        None
    }

    /// Forgets which files there were.
    fn refresh(&self) {}

    /// The column that holds each row's file.
    fn file_column(&self) -> Option<usize> {
        None
    }
}

pub struct Local {
    pub partitions: Vec<Vec<Piece>>,
    pub sized: bool,
}

impl Local {
    pub const SIZED_NAME: &str = "LocalTableScan";

    pub fn of(partitions: Vec<Vec<Batch>>, sized: bool) -> Local {
        let pieces = |batches: Vec<Batch>| batches.into_iter().flat_map(Batch::chunks).map(Piece::free).collect();
        Local { partitions: partitions.into_iter().map(pieces).collect(), sized }
    }
}

impl Source for Local {
    fn partitions(&self, request: &Request, _: &Context) -> Result<Partitions> {
        Ok(Partitions::held(self.partitions.clone()).select(request.columns.clone()))
    }

    fn estimate(&self) -> Estimate {
        let (rows, bytes) = Piece::totals(self.partitions.iter().flatten());
        Estimate { rows: rows as f64, bytes: self.sized.then_some(bytes as f64) }
    }

    fn name(&self) -> String {
        if self.sized { Local::SIZED_NAME } else { "Scan ExistingRDD" }.into()
    }
}

/// The rows of one of `parts` nearly equal parts.
fn share(rows: u64, index: usize, parts: usize) -> std::ops::Range<u64> {
    let edge = |index: usize| (u128::from(rows) * index as u128 / parts as u128) as u64;
    edge(index)..edge(index + 1)
}

fn pieces(rows: std::ops::Range<u64>, size: usize) -> impl Iterator<Item = std::ops::Range<u64>> {
    rows.clone().step_by(size).map(move |start| start..rows.end.min(start.saturating_add(size as u64)))
}

fn progression(start: i64, step: i64, rows: std::ops::Range<u64>) -> ArrayRef {
    Arc::new(Int64Array::from(rows.map(|row| start.wrapping_add(step.wrapping_mul(row as i64))).collect::<Vec<_>>()))
}

#[derive(Clone, Copy)]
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

impl Source for Range {
    fn partitions(&self, request: &Request, _: &Context) -> Result<Partitions> {
        let (range, width) = (*self, request.columns.len());
        Ok(Partitions::checked(range.parts, move |index, _| {
            let batch = move |rows: std::ops::Range<u64>| {
                Ok(Batch::new(
                    (0..width).map(|_| progression(range.start, range.step, rows.clone())).collect(),
                    (rows.end - rows.start) as usize,
                ))
            };
            Ok(Box::new(pieces(share(range.rows(), index, range.parts), BATCH_ROWS).map(batch)))
        }))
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
#[derive(Clone)]
pub struct Trials {
    pub model: Arc<Model>,
    pub numbers: std::ops::Range<u64>,
    pub parts: usize,
    pub set: InstructionSet,
}

impl Source for Trials {
    fn partitions(&self, request: &Request, _: &Context) -> Result<Partitions> {
        let (source, mut wanted) = (self.clone(), self.numbers.clone());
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
        let all = Partitions::checked(self.parts, move |index, task| {
            let (Trials { model, parts, set, .. }, task) = (source.clone(), task.clone());
            let own = share(wanted.end.saturating_sub(wanted.start), index, parts);
            Ok(Box::new(pieces(wanted.start + own.start..wanted.start + own.end, model.batch_rows()).map(
                move |trials| {
                    let mut batch = model.run(trials.clone(), set, &|| task.check())?;
                    batch.columns.insert(0, progression(0, 1, trials));
                    Ok(batch)
                },
            )))
        });
        Ok(all.select(request.columns.clone()))
    }

    fn estimate(&self) -> Estimate {
        Estimate { rows: (self.numbers.end - self.numbers.start) as f64, bytes: None }
    }

    fn name(&self) -> String {
        format!(
            "Simulate {}, trials={}, {}",
            self.model.describe(),
            self.numbers.end - self.numbers.start,
            self.set.name()
        )
    }

    fn identity(&self) -> String {
        serde_json::to_string(&(&self.model, &self.numbers)).unwrap_or_default()
    }
}

/// The rows of the last round of a recursive query, for each job that runs it.
#[derive(Clone, Default)]
pub struct Round(pub Arc<std::sync::Mutex<std::collections::HashMap<u64, Vec<Piece>>>>);

impl Source for Round {
    fn partitions(&self, request: &Request, context: &Context) -> Result<Partitions> {
        let rows = crate::base::lock(&self.0).get(&context.job.id).cloned().unwrap_or_default();
        Ok(Partitions::held(vec![rows]).select(request.columns.clone()))
    }

    fn estimate(&self) -> Estimate {
        Estimate { rows: 1.0, bytes: None }
    }

    fn name(&self) -> String {
        "UnionLoopRef".into()
    }
}
