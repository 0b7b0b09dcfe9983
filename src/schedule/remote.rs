//! A stage on a cluster: the driver's side, and an executor's.
//!
//! The driver packs the stage once. An executor runs the same task as a thread would, leaves the rows
//! in blocks, and answers with an [`Output`] that only names them.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::stage::{Output, Sink, Stage};
use crate::base::portable::{Handle, pack, unpack};
use crate::base::{Error, Result, Settings, fresh_ids, lock};
use crate::plan::{Cluster, RemoteStage};
use crate::runtime::{Event, Job, Memory, Origin, Threads};
use crate::storage::blocks::{BlockStore, BlockWriter, reading_from};
use crate::storage::{MapOutput, Piece};
use crate::workers::{Place, Workers};

#[derive(Serialize, Deserialize)]
struct Shipment {
    stage: Stage,
    number: usize,
    first_output: u64,
    origin: Origin,
    /// The same on every node, since it decides how many rows a partial aggregate gives.
    share: usize,
}

type Answer = (Result<Output>, Vec<Event>);

struct Shipped {
    shipment: Shipment,
    payload: Vec<u8>,
    owners: Vec<Handle>,
    job: Arc<Job>,
    /// Emptied when the stage ends: an output's holder keeps this stage, as its lineage.
    outputs: Mutex<Vec<Option<Output>>>,
}

pub(super) fn run(stage: Stage, cluster: &dyn Cluster, job: &Arc<Job>) -> Result<Vec<Output>> {
    let count = stage.partitions.count;
    let shipment = Shipment {
        stage,
        number: job.begin_stage(count),
        first_output: fresh_ids(count as u64),
        origin: job.origin.clone(),
        share: job.memory.share,
    };
    let ((payload, owners), outputs) = (pack(&shipment)?, Mutex::new((0..count).map(|_| None).collect()));
    let shipped = Arc::new(Shipped { shipment, payload, owners, job: job.clone(), outputs });
    let outcome = cluster.run(shipped.clone());
    let outputs = std::mem::take(&mut *lock(&shipped.outputs));
    job.check().and(outcome)?;
    outputs.into_iter().collect::<Option<_>>().ok_or_else(|| Error::internal("the cluster left a task undone"))
}

impl RemoteStage for Shipped {
    fn outputs(&self) -> Range<u64> {
        self.shipment.first_output..self.shipment.first_output + self.shipment.stage.partitions.count as u64
    }

    fn payload(&self) -> &[u8] {
        &self.payload
    }

    fn owners(&self) -> &[Handle] {
        &self.owners
    }

    fn is_cancelled(&self) -> bool {
        self.job.check().is_err()
    }

    fn inputs(&self, task: usize) -> Vec<(Handle, Range<usize>, usize)> {
        let (mut pieces, mut inputs) = (Vec::new(), Vec::<(Handle, Range<usize>, usize)>::new());
        self.shipment.stage.partitions.reads(task, &mut pieces);
        for (holder, rows, bytes) in pieces.iter().filter_map(Piece::on_cluster) {
            match inputs.last_mut() {
                Some(last) if Arc::ptr_eq(&last.0, &holder) && last.1.end == rows.start => {
                    (last.1.end, last.2) = (rows.end, last.2 + bytes)
                }
                _ => inputs.push((holder, rows, bytes)),
            }
        }
        inputs
    }

    fn finish(&self, task: usize, result: &[u8], holder: Handle) -> Result<()> {
        let (output, events): Answer = unpack(result)?;
        events.into_iter().for_each(|event| self.job.announce(event));
        let mut output = output?;
        if let Sink::Collect(allowance) = &self.shipment.stage.sink {
            allowance.take(Piece::totals(&output.pieces).1)?;
        }
        output.pieces.iter_mut().chain(output.buckets.pieces_mut()).for_each(|piece| piece.keep_alive(&holder));
        if let Some(slot) = lock(&self.outputs).get_mut(task) {
            *slot = Some(output);
        }
        self.job.count_task();
        Ok(())
    }
}

/// A stage on an executor.
pub struct Loaded {
    shipment: Shipment,
    workers: Arc<Workers>,
    settings: Arc<Settings>,
    cancelled: Arc<AtomicBool>,
}

impl Loaded {
    pub fn new(payload: &[u8], workers: Arc<Workers>, settings: Arc<Settings>) -> Result<Loaded> {
        Ok(Loaded { shipment: unpack(payload)?, workers, settings, cancelled: Arc::default() })
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The answer for the driver and, unless the task failed, a hash of how many rows went where.
    /// A failure of `store` is no answer, since the task may yet succeed.
    pub fn run(&self, partition: usize, store: Rc<dyn BlockStore>) -> Result<(Vec<u8>, Option<u64>)> {
        let Shipment { stage, number, first_output, origin, share } = &self.shipment;
        let memory = Memory::new(&self.settings).with_share(*share);
        let job = Job::new(origin.clone(), Arc::new(Threads::new(1)), memory, self.cancelled.clone());
        let partitions = stage.partitions.count;
        let output = reading_from(store.clone(), || {
            let output = job.run_alone(*number, |task| {
                stage.run_task(&Place { task: task.clone(), workers: self.workers.clone(), partition, partitions })
            })?;
            match stage.sink {
                Sink::Collect(_) => Ok(output),
                _ => stored(output, BlockWriter::new(&*store, first_output + partition as u64)),
            }
        });
        if let Some(error) = output.as_ref().err().filter(|error| error.cause.is_some()) {
            return Err(error.clone());
        }
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let shape = output.as_ref().ok().map(|output| hasher.hash_one((output.rows, output.buckets.counts())));
        Ok((pack(&(output, job.take_events()))?.0, shape))
    }
}

/// Moves an output's rows into blocks.
fn stored(mut output: Output, mut writer: BlockWriter) -> Result<Output> {
    if output.pieces.is_empty() {
        output.buckets = MapOutput::stored(output.buckets, writer)?;
        return Ok(output);
    }
    for piece in std::mem::take(&mut output.pieces) {
        output.pieces.extend(writer.push(piece.load()?)?);
    }
    output.pieces.extend(writer.finish()?);
    Ok(output)
}
