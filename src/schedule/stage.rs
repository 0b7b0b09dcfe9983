//! A stage: partitions, and what is done with the rows of each.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow::array::UInt32Array;
use serde::{Deserialize, Serialize};

use super::exchange::Route;
use crate::base::Result;
use crate::exec::sort::Sorter;
use crate::formats::commit::Landing;
use crate::formats::writing::Writer;
use crate::plan::{Context, Partitions};
use crate::storage::{MapOutput, Piece};
use crate::workers::Place;

/// About how many keys are sampled of each partition, to find the bounds of ranges.
const SAMPLES: usize = 2000;

#[derive(Serialize, Deserialize)]
pub enum Sink {
    Count,
    /// Gives the rows to the driver.
    Collect(Allowance),
    Keep,
    /// Keeps the rows, and samples their sort keys.
    Sample(Arc<Sorter>),
    Shuffle(Route, usize),
    Write(Writer, Landing),
}

/// What a task leaves. Each sink fills only some of it.
#[derive(Default, Serialize, Deserialize)]
pub struct Output {
    pub rows: usize,
    pub pieces: Vec<Piece>,
    /// Each with the number of rows that it stands for.
    pub keys: Vec<(Vec<u8>, usize)>,
    pub buckets: MapOutput,
    pub files: Vec<PathBuf>,
}

/// The bytes that a result may have.
#[derive(Serialize, Deserialize)]
pub struct Allowance {
    budget: usize,
    #[serde(skip)]
    taken: AtomicUsize,
}

impl Allowance {
    pub fn new(budget: usize) -> Self {
        Allowance { budget, taken: AtomicUsize::new(0) }
    }

    pub(super) fn take(&self, bytes: usize) -> Result<()> {
        if self.taken.fetch_add(bytes, Relaxed) > self.budget {
            let remedy = "Write it to files, read it with toLocalIterator, or raise spark.driver.memory";
            fail!(
                Job,
                "RESULT_TOO_LARGE",
                "The result is larger than the memory budget of {} MiB. {remedy}.",
                self.budget >> 20
            );
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stage {
    pub partitions: Partitions,
    pub sink: Sink,
}

impl Stage {
    pub fn run_task(&self, place: &Place) -> Result<Output> {
        let (rows, memory) = (self.partitions.open(place.partition, place)?, &place.task.job.memory);
        let mut output = Output::default();
        if let Sink::Write(writer, landing) = &self.sink {
            output.files = landing.receive(|folder| writer.write(folder, place.partition, rows))?;
            return Ok(output);
        }
        for batch in rows {
            let (batch, before) = (batch?, output.rows);
            output.rows += batch.rows;
            match &self.sink {
                _ if batch.rows == 0 => {}
                Sink::Count | Sink::Write(..) => {}
                Sink::Collect(allowance) => {
                    allowance.take(batch.bytes())?;
                    output.pieces.push(Piece::free(batch));
                }
                Sink::Keep => output.pieces.push(Piece::keep(&batch, memory)?),
                Sink::Sample(sorter) => {
                    // The more rows have passed, the thinner the sample.
                    let step = (output.rows / SAMPLES).clamp(1, batch.rows);
                    let picked = UInt32Array::from_iter_values((step as u32 / 2..batch.rows as u32).step_by(step));
                    output
                        .keys
                        .extend(sorter.keys(&batch.take(&picked)?)?.iter().map(|key| (key.data().to_vec(), step)));
                    output.pieces.push(Piece::keep(&batch, memory)?);
                }
                Sink::Shuffle(route, buckets) => {
                    let routes = route.buckets(&batch, *buckets, place.partition, before)?;
                    output.buckets.add(batch, &routes, memory)?;
                }
            }
        }
        output.buckets.flush(memory)?;
        Ok(output)
    }
}

/// Runs a task for each partition, here or on the cluster, and gives their outputs in order.
pub fn run(partitions: &Partitions, sink: Sink, context: &Context) -> Result<Vec<Output>> {
    let stage = Stage { partitions: partitions.clone(), sink };
    if let Some(cluster) = &context.cluster {
        return super::remote::run(stage, &**cluster, &context.job);
    }
    context.job.run_stage(partitions.count, |partition, task| {
        let workers = context.workers.clone();
        stage.run_task(&Place { task: task.clone(), workers, partition, partitions: partitions.count })
    })
}

/// Runs a stage that keeps all its rows.
pub fn gather(partitions: &Partitions, context: &Context) -> Result<Vec<Vec<Piece>>> {
    Ok(run(partitions, Sink::Keep, context)?.into_iter().map(|output| output.pieces).collect())
}
