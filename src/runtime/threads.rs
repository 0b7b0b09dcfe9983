//! A private thread pool that is safe to inherit through `fork`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use crate::base::{Error, Result, lock};

/// A partition's operators call one another, so a long plan needs a deep stack. Only the pages
/// that are touched take memory.
pub const STACK_BYTES: usize = 256 << 20;

/// A value that each process builds for itself. A forked child has none of its parent's threads,
/// and would hang if it used or even dropped what they hold, so it leaks the inherited value.
pub struct PerProcess<T>(Mutex<Option<(u32, Arc<T>)>>);

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        PerProcess(Mutex::new(None))
    }
}

impl<T> PerProcess<T> {
    pub fn get(&self, build: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slot = lock(&self.0);
        match &*slot {
            Some((owner, value)) if *owner == std::process::id() => Ok(value.clone()),
            _ => {
                let value = Arc::new(build()?);
                std::mem::forget(slot.replace((std::process::id(), value.clone())));
                Ok(value)
            }
        }
    }

    pub fn clear(&self) {
        let held = lock(&self.0).take();
        std::mem::forget(held.filter(|(owner, _)| *owner != std::process::id()));
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        self.clear();
    }
}

pub struct Threads {
    pub count: usize,
    pool: PerProcess<rayon::ThreadPool>,
}

impl Threads {
    pub fn new(count: usize) -> Self {
        Threads { count, pool: PerProcess::default() }
    }

    pub fn pool(&self) -> Result<Arc<rayon::ThreadPool>> {
        self.pool.get(|| {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(self.count).stack_size(STACK_BYTES);
            builder.thread_name(|number| format!("firesteel-{number}")).build().map_err(|cause| {
                error!(
                    Job,
                    "CANNOT_START_THREADS",
                    "{} threads could not be started: {cause}. Ask for fewer, with local[N].",
                    self.count
                )
            })
        })
    }

    pub fn stop(&self) {
        self.pool.clear();
    }
}

/// Turns a panic into an error, so that a fault of ours leaves the session usable.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref::<&str>().copied());
        Err(Error::internal(text.unwrap_or("a panic")))
    })
}
