//! What an action runs with.

use std::ops::Range;
use std::sync::Arc;

use crate::base::portable::Handle;
use crate::base::{Result, Settings};
use crate::runtime::Job;
use crate::workers::Workers;

#[derive(Clone)]
pub struct Context {
    pub job: Arc<Job>,
    pub workers: Arc<Workers>,
    pub settings: Arc<Settings>,
    /// Without one, stages run on this process's threads.
    pub cluster: Option<Arc<dyn Cluster>>,
}

/// Moves tasks and blocks, and makes up for the nodes that it loses.
pub trait Cluster: Send + Sync {
    /// How many tasks can run at once, and the least memory that one has.
    fn capacity(&self) -> Result<(usize, usize)>;

    /// Returns once each task is finished or the job is cancelled.
    fn run(&self, stage: Arc<dyn RemoteStage>) -> Result<()>;
}

/// The driver's side of a stage that runs on a cluster. `_core.pyi` says more, under `Stage`.
pub trait RemoteStage: Send + Sync {
    /// The numbers of its tasks' outputs.
    fn outputs(&self) -> Range<u64>;

    fn payload(&self) -> &[u8];

    fn owners(&self) -> &[Handle];

    fn is_cancelled(&self) -> bool;

    /// The holder, the rows and the bytes of each part of an earlier output that a task reads.
    fn inputs(&self, task: usize) -> Vec<(Handle, Range<usize>, usize)>;

    fn finish(&self, task: usize, result: &[u8], holder: Handle) -> Result<()>;
}
