//! A job is one action. It runs stages one after another, and a stage's tasks in parallel.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::allocator::note_activity;
use super::{Memory, Threads, catch_panic};
use crate::base::{Class, Result, fresh_id, lock};

/// A worker may die for no fault of its task, so the task is tried again unasked.
const ATTEMPTS_WITH_LOST_WORKER: usize = 3;

/// What workers send to the program that waits for the job.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Printed(String),
    /// Such as additions to accumulators.
    Report(Vec<u8>),
}

/// What a job's tasks know of it, on any machine.
#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    pub id: u64,
    /// Passed on to workers.
    pub context: Vec<u8>,
    /// When it began, in microseconds: what `now()` gives.
    pub began: i64,
    attempts: usize,
}

impl Origin {
    pub fn new(attempts: usize, context: Vec<u8>) -> Origin {
        Origin { id: fresh_id(), context, began: chrono::Utc::now().timestamp_micros(), attempts }
    }
}

pub struct Job {
    pub origin: Origin,
    pub threads: Arc<Threads>,
    pub memory: Memory,
    /// What was decided from sizes that were measured, for `explain`.
    pub decisions: Mutex<Vec<String>>,
    cancelled: Arc<AtomicBool>,
    events: Mutex<Vec<Event>>,
    stage: AtomicUsize,
    done: AtomicUsize,
    tasks: AtomicUsize,
}

/// One attempt at one partition of a stage.
pub struct Task {
    pub job: Arc<Job>,
    pub stage: usize,
    pub attempt: usize,
    /// Set when another task of the stage has failed for good.
    abandoned: Arc<AtomicBool>,
    reports: Mutex<Vec<Vec<u8>>>,
    /// Something to hold until the task ends, such as a worker.
    pub kept: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

thread_local!(static CURRENT: RefCell<Option<Arc<Job>>> = const { RefCell::new(None) });

/// Fails if the job that this thread works for was cancelled. It is for waits inside a library's
/// `Read`, which can't be handed a task.
pub fn check_current_job() -> Result<()> {
    CURRENT.with_borrow(|job| job.as_ref().map_or(Ok(()), |job| job.check()))
}

fn cancelled() -> crate::base::Error {
    error!(Job, "SPARK_JOB_CANCELLED", "The job was cancelled.")
}

impl Job {
    /// Does some of the job's work on this thread.
    pub fn enter<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        let before = CURRENT.replace(Some(self.clone()));
        note_activity();
        let result = work();
        note_activity();
        CURRENT.set(before);
        result
    }

    pub fn new(origin: Origin, threads: Arc<Threads>, memory: Memory, cancelled: Arc<AtomicBool>) -> Arc<Job> {
        Arc::new(Job {
            origin,
            threads,
            memory,
            decisions: Mutex::default(),
            cancelled,
            events: Mutex::default(),
            stage: AtomicUsize::new(0),
            done: AtomicUsize::new(0),
            tasks: AtomicUsize::new(0),
        })
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(cancelled()) } else { Ok(()) }
    }

    pub fn announce(&self, event: Event) {
        lock(&self.events).push(event);
    }

    pub fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut lock(&self.events))
    }

    /// The stage that runs, how many of its tasks are done, and how many it has.
    pub fn progress(&self) -> (usize, usize, usize) {
        (self.stage.load(Relaxed).saturating_sub(1), self.done.load(Relaxed), self.tasks.load(Relaxed))
    }

    /// Gives the stage's number.
    pub fn begin_stage(&self, tasks: usize) -> usize {
        self.done.store(0, Relaxed);
        self.tasks.store(tasks, Relaxed);
        self.stage.fetch_add(1, Relaxed)
    }

    pub fn count_task(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    /// Runs one task of a stage on this thread.
    pub fn run_alone<T>(self: &Arc<Self>, stage: usize, work: impl Fn(&Arc<Task>) -> Result<T>) -> Result<T> {
        self.run_task(stage, &Arc::default(), work)
    }

    /// Runs `work` for each of `count` tasks, lowest first, and gives the results in order.
    pub fn run_stage<T: Send>(
        self: &Arc<Self>,
        count: usize,
        work: impl Fn(usize, &Arc<Task>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let stage = self.begin_stage(count);
        let (next, abandoned) = (AtomicUsize::new(0), Arc::new(AtomicBool::new(false)));
        let (results, failure) = (Mutex::new(Vec::new()), Mutex::new(None));
        let take_tasks = || {
            for index in std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|index| *index < count && !abandoned.load(Relaxed))
            {
                match self.run_task(stage, &abandoned, |task| work(index, task)) {
                    Ok(result) => lock(&results).push((index, result)),
                    Err(error) => {
                        lock(&failure).get_or_insert(error);
                        abandoned.store(true, Relaxed);
                    }
                }
                self.count_task();
            }
        };
        self.threads
            .pool()?
            .in_place_scope(|scope| (0..count.min(self.threads.count)).for_each(|_| scope.spawn(|_| take_tasks())));
        if let Some(error) = lock(&failure).take() {
            return Err(error);
        }
        let mut results = std::mem::take(&mut *lock(&results));
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn run_task<T>(
        self: &Arc<Self>,
        stage: usize,
        abandoned: &Arc<AtomicBool>,
        work: impl Fn(&Arc<Task>) -> Result<T>,
    ) -> Result<T> {
        let mut attempt = 0;
        loop {
            let task = Arc::new(Task {
                job: self.clone(),
                stage,
                attempt,
                abandoned: abandoned.clone(),
                reports: Mutex::default(),
                kept: Mutex::default(),
            });
            task.check()?;
            attempt += 1;
            match self.enter(|| catch_panic(|| work(&task))) {
                Ok(result) => {
                    task.commit_reports();
                    return Ok(result);
                }
                Err(error) if attempt < self.origin.attempts && matches!(error.class, Class::Python | Class::Job) => {}
                Err(error) if attempt < ATTEMPTS_WITH_LOST_WORKER && error.condition == "PYTHON_WORKER_LOST" => {}
                Err(error) => return Err(error),
            }
        }
    }
}

impl Task {
    /// Fails if the task's result is no longer wanted. Sources call this for each batch.
    pub fn check(&self) -> Result<()> {
        if self.job.cancelled.load(Relaxed) || self.abandoned.load(Relaxed) {
            return Err(cancelled());
        }
        Ok(())
    }

    /// Holds a report until the work that made it is sure not to be repeated.
    pub fn report(&self, report: Vec<u8>) {
        lock(&self.reports).push(report);
    }

    pub fn commit_reports(&self) {
        lock(&self.reports).drain(..).for_each(|report| self.job.announce(Event::Report(report)));
    }
}
