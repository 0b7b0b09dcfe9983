//! Window functions, over rows that are sorted by their partition and sort keys.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Float64Array, Int32Array, new_empty_array};
use serde::{Deserialize, Serialize};

use super::aggregate::accumulator;
use super::window_chunks;
use crate::base::{Batch, Error, Result, Stream, Value};
use crate::functions::aggregate::Beyond;
use crate::functions::compare::{canonical, same};
use crate::plan::{Evaluator, Kind, Ranking, Window};
use crate::runtime::Task;
use crate::storage::Piece;

/// A window expression, with the positions of its columns.
#[derive(Serialize, Deserialize)]
pub struct Windowed {
    pub function: Kind,
    pub args: Vec<usize>,
    pub window: Window,
    /// As the arguments of a [`Window`], after the function.
    pub keys: Vec<usize>,
}

impl Windowed {
    pub(super) fn finished(&self, values: ArrayRef) -> Result<ArrayRef> {
        let Some(finish) = &self.window.finish else { return Ok(values) };
        Evaluator::new(Evaluator::positions(&finish.columns()), None)
            .column(finish, &Batch::new(vec![values.clone()], values.len()))
    }
}

/// A value for each frame, where `over` sees each run of equal frames once, and few rows at a time.
fn once_each(frames: &[Range<usize>], over: impl Fn(&[Range<usize>]) -> Result<ArrayRef>) -> Result<ArrayRef> {
    const ROWS_AT_ONCE: usize = 1 << 16;
    let (mut values, mut waiting, mut rows, mut places) = (Vec::new(), Vec::new(), 0, Vec::with_capacity(frames.len()));
    for run in frames.chunk_by(PartialEq::eq) {
        if rows > ROWS_AT_ONCE {
            values.push(over(&std::mem::take(&mut waiting))?);
            rows = 0;
        }
        places.extend(std::iter::repeat_n((values.len(), waiting.len()), run.len()));
        rows += run[0].len() + 64;
        waiting.push(run[0].clone());
    }
    values.push(over(&waiting)?);
    Ok(arrow::compute::interleave(&values.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &places)?)
}

/// The runs of rows that agree in these columns.
fn runs(batch: &Batch, columns: &[usize]) -> Result<Vec<Range<usize>>> {
    let mut changes = arrow::buffer::BooleanBuffer::new_unset(batch.rows - 1);
    for column in columns.iter().map(|at| canonical(&batch.columns[*at])).filter(|_| batch.rows > 1) {
        changes = &changes | &!same(&column.slice(0, batch.rows - 1), &column.slice(1, batch.rows - 1))?.values();
    }
    let mut start = 0;
    Ok(changes
        .set_indices()
        .map(|row| row + 1)
        .chain([batch.rows])
        .map(|end| std::mem::replace(&mut start, end)..end)
        .collect())
}

/// For each row, the run that it is in.
fn each_row(runs: &[Range<usize>]) -> impl Iterator<Item = &Range<usize>> {
    runs.iter().flat_map(|run| std::iter::repeat_n(run, run.len()))
}

pub(super) struct Sorted<'a> {
    pub batch: &'a Batch,
    partitions: Vec<Range<usize>>,
    /// The runs that the sort keys don't tell apart.
    pub peers: Vec<Range<usize>>,
    /// If these are some rows of one partition: how many come before them, and how many it has.
    within: Option<(usize, usize)>,
}

impl<'a> Sorted<'a> {
    pub fn new(batch: &'a Batch, functions: &[Windowed], within: Option<(usize, usize)>) -> Result<Self> {
        let Windowed { window, keys, .. } = &functions[0];
        let partitions = runs(batch, &keys[..window.partition_keys])?;
        Ok(Sorted {
            batch,
            partitions,
            peers: runs(batch, &keys[..window.partition_keys + window.orders.len()])?,
            within,
        })
    }

    pub fn column(&self, own: &Windowed, beyond: &Beyond, task: &Task) -> Result<ArrayRef> {
        match &own.function {
            Kind::Aggregate { call, .. } => {
                let (state, args) = (accumulator(call)?, self.batch.select(&own.args).columns);
                let over = |frames: &[Range<usize>]| own.finished(state.over(&args, frames, beyond, &|| task.check())?);
                if own.window.finish.is_some() { once_each(&self.frames(own), over) } else { over(&self.frames(own)) }
            }
            Kind::Ranking(ranking) => self.rank(*ranking, own),
            _ => Err(Error::internal("a window has no function")),
        }
    }

    /// Each row with its partition and its peers.
    fn rows(&self) -> impl Iterator<Item = (usize, (&Range<usize>, &Range<usize>))> {
        each_row(&self.partitions).zip(each_row(&self.peers)).enumerate()
    }

    fn frames(&self, own: &Windowed) -> Vec<Range<usize>> {
        let [starts, ends] = self.edges(own);
        starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect()
    }

    /// Where each row's frame starts, and where it ends.
    pub fn edges(&self, own: &Windowed) -> [Vec<usize>; 2] {
        let Window { partition_keys, orders, rows, edges, .. } = &own.window;
        let mut bounds = own.keys[partition_keys + orders.len()..].chunks(2);
        [0, 1].map(|side| -> Vec<usize> {
            let pick = |run: &Range<usize>| [run.start, run.end][side];
            match edges[side] {
                None => each_row(&self.partitions).map(pick).collect(),
                Some(offset) if *rows => self
                    .rows()
                    .map(|(row, (partition, _))| {
                        ((row + side) as i64).saturating_add(offset).clamp(partition.start as i64, partition.end as i64)
                            as usize
                    })
                    .collect(),
                Some(offset)
                    if offset != 0
                        && let Some(&[key, bound]) = bounds.next() =>
                {
                    let (key, bound, order, mut at) =
                        (&self.batch.columns[key], &self.batch.columns[bound], orders[0], 0);
                    let compare = |left: Value, right: &Value| match (left.is_null(), right.is_null()) {
                        (false, false) => {
                            if order.descending {
                                right.cmp(&left)
                            } else {
                                left.cmp(right)
                            }
                        }
                        (left, right) => {
                            if order.nulls_first {
                                right.cmp(&left)
                            } else {
                                left.cmp(&right)
                            }
                        }
                    };
                    // The start passes the rows before the bound, and the end those at it too.
                    let stops_at = [Ordering::Equal, Ordering::Greater][side];
                    let edge = |(row, (partition, _)): (usize, (&Range<usize>, _))| {
                        let bound = Value::at(bound, row);
                        at = (at.max(partition.start)..partition.end)
                            .find(|other| compare(Value::at(key, *other), &bound) >= stops_at)
                            .unwrap_or(partition.end);
                        at
                    };
                    self.rows().map(edge).collect()
                }
                Some(_) => each_row(&self.peers).map(pick).collect(),
            }
        })
    }

    fn rank(&self, ranking: Ranking, own: &Windowed) -> Result<ArrayRef> {
        type Rule<'a, T> = &'a mut dyn FnMut(usize, &Range<usize>, &Range<usize>) -> T;
        let placed = || {
            self.rows().map(|(row, (partition, peers))| match self.within {
                Some((before, all)) if ranking != Ranking::DenseRank => {
                    (before + row, 0..all, before + peers.start..before + peers.end)
                }
                _ => (row, partition.clone(), peers.clone()),
            })
        };
        let whole = |rule: Rule<usize>| {
            Arc::new(Int32Array::from(
                placed().map(|(row, partition, peers)| rule(row, &partition, &peers) as i32 + 1).collect::<Vec<_>>(),
            ))
        };
        let real = |rule: Rule<f64>| {
            Arc::new(Float64Array::from(
                placed().map(|(row, partition, peers)| rule(row, &partition, &peers)).collect::<Vec<_>>(),
            ))
        };
        let mut dense = 0;
        Ok(match ranking {
            Ranking::RowNumber => whole(&mut |row, partition, _| row - partition.start),
            Ranking::Rank => whole(&mut |_, partition, peers| peers.start - partition.start),
            Ranking::DenseRank => whole(&mut |row, partition, peers| {
                dense = if row == partition.start { 0 } else { dense + usize::from(row == peers.start) };
                dense
            }),
            Ranking::PercentRank => real(&mut |_, partition, peers| {
                (peers.start - partition.start) as f64 / (partition.len() - 1).max(1) as f64
            }),
            Ranking::CumeDist => {
                real(&mut |_, partition, peers| (peers.end - partition.start) as f64 / partition.len() as f64)
            }
            // The first tiles have one row more.
            Ranking::Ntile(tiles) => whole(&mut |row, partition, _| {
                let (row, size, larger) = (row - partition.start, partition.len() / tiles, partition.len() % tiles);
                if row < larger * (size + 1) { row / (size + 1) } else { (row - larger) / size }
            }),
            Ranking::Offset { rows, skips_nulls } => {
                let frames = self
                    .rows()
                    .map(|(row, (partition, _))| if rows < 0 { partition.start..row } else { row..partition.end });
                self.pick(own, frames, skips_nulls && rows != 0, |row, is_counted| {
                    if rows > 0 && !is_counted(row) { rows - 1 } else { rows }
                })?
            }
            Ranking::Nth { number, skips_nulls } => {
                self.pick(own, self.frames(own).into_iter(), skips_nulls, |_, _| number as i64 - 1)?
            }
        })
    }

    /// For each row, the value at a place in its frame, which if negative counts from the end; else
    /// the second argument.
    fn pick(
        &self,
        own: &Windowed,
        frames: impl Iterator<Item = Range<usize>>,
        skips_nulls: bool,
        place: impl Fn(usize, &dyn Fn(usize) -> bool) -> i64,
    ) -> Result<ArrayRef> {
        let [values, otherwise] = [0, 1].map(|at| self.batch.columns[own.args[at]].as_ref());
        let counted: Vec<usize> = (0..self.batch.rows).filter(|row| skips_nulls && values.is_valid(*row)).collect();
        let source = |(row, frame): (usize, Range<usize>)| {
            let span = if skips_nulls {
                counted.partition_point(|at| *at < frame.start)..counted.partition_point(|at| *at < frame.end)
            } else {
                frame
            };
            let place = place(row, &|row| !skips_nulls || values.is_valid(row));
            let at = if place < 0 { span.end } else { span.start }
                .checked_add_signed(place as isize)
                .filter(|at| span.contains(at));
            at.map_or((1, row), |at| (0, if skips_nulls { counted[at] } else { at }))
        };
        Ok(arrow::compute::interleave(&[values, otherwise], &frames.enumerate().map(source).collect::<Vec<_>>())?)
    }
}

/// The same rows, with the columns that no function uses left empty.
pub(super) fn used_columns(batch: &Batch, functions: &[Windowed]) -> Result<Batch> {
    let is_used = |at: usize| functions.iter().any(|own| own.args.contains(&at) || own.keys.contains(&at));
    let column = |(at, column): (usize, &ArrayRef)| {
        if is_used(at) { column.clone() } else { new_empty_array(column.data_type()) }
    };
    Batch::new(batch.columns.iter().enumerate().map(column).collect(), batch.rows).compacted()
}

pub(super) fn beside(rows: Vec<Piece>, added: Batch) -> Stream {
    let mut done = 0;
    Box::new(Piece::stream(rows).map(move |rows| {
        let mut rows = rows?;
        rows.columns.extend(added.slice(done, rows.rows).columns);
        done += rows.rows;
        Ok(rows)
    }))
}

/// Whole window partitions, waiting for their functions. Past the task's share the rows wait on
/// disk, and in the end the columns that the functions use do too.
#[derive(Default)]
struct Waiting {
    used: Vec<Batch>,
    used_bytes: usize,
    /// Once those have grown too large, how many rows they had.
    room: Option<usize>,
    rows: Vec<Piece>,
    bytes: usize,
}

impl Waiting {
    fn push(&mut self, batch: Batch, functions: &[Windowed], task: &Task) -> Result<()> {
        if batch.rows == 0 {
            return Ok(());
        }
        let memory = &task.job.memory;
        if self.used_bytes > memory.share / 2 && self.room.is_none() {
            self.room = Some(std::mem::take(&mut self.used).iter().map(|used| used.rows).sum());
        }
        if self.room.is_none() {
            let used = used_columns(&batch, functions)?;
            // Working on a row takes some words beside it.
            self.used_bytes += used.bytes() + 32 * used.rows;
            self.used.push(used);
        }
        self.bytes += batch.bytes();
        self.rows.push(if self.bytes > memory.share / 2 {
            Piece::spilled(&batch, memory)?
        } else {
            Piece::free(batch)
        });
        Ok(())
    }

    fn finish(self, functions: &Arc<[Windowed]>, task: &Arc<Task>) -> Result<Stream> {
        if let Some(room) = self.room {
            return window_chunks::window(self.rows, room / 2, functions.clone(), task.clone());
        } else if self.rows.is_empty() {
            return Ok(Box::new(std::iter::empty()));
        }
        let batch = Batch::concat(&self.used)?;
        drop(self.used);
        let sorted = Sorted::new(&batch, functions, None)?;
        let added = functions.iter().map(|own| sorted.column(own, &Beyond::default(), task));
        Ok(beside(self.rows, Batch::new(added.collect::<Result<_>>()?, batch.rows)))
    }
}

/// Adds a column for each function. All have the same partition and sort keys.
pub fn window(input: Stream, functions: Arc<[Windowed]>, task: Arc<Task>) -> Stream {
    let (mut waiting, mut last_key) = (Waiting::default(), Vec::new());
    let mut step = move |batch: Option<Batch>| -> Result<Stream> {
        let Some(batch) = batch else { return std::mem::take(&mut waiting).finish(&functions, &task) };
        let keys = &functions[0].keys[..functions[0].window.partition_keys];
        let key = |row: usize| keys.iter().map(|at| Value::at(&batch.columns[*at], row)).collect::<Vec<_>>();
        // The batch's first partition may have begun earlier, and its last may go on.
        let partitions = runs(&batch, keys)?;
        let continued =
            if std::mem::replace(&mut last_key, key(batch.rows - 1)) == key(0) { partitions[0].end } else { 0 };
        waiting.push(batch.slice(0, continued), &functions, &task)?;
        if continued == batch.rows {
            return Ok(Box::new(std::iter::empty()));
        }
        let (open, mut whole) = (partitions[partitions.len() - 1].start, Waiting::default());
        whole.push(batch.slice(continued, open - continued), &functions, &task)?;
        let ended = std::mem::take(&mut waiting).finish(&functions, &task)?.chain(whole.finish(&functions, &task)?);
        waiting.push(batch.slice(open, batch.rows - open), &functions, &task)?;
        Ok(Box::new(ended))
    };
    let batches = input.filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.rows == 0)).map(|batch| batch.map(Some));
    Box::new(
        batches.chain([Ok(None)]).map(move |batch| batch.and_then(&mut step)).flat_map(|rows| super::lazy(|| rows)),
    )
}
