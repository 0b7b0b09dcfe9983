//! Threads, jobs and tasks.

mod job;
mod threads;

pub use job::{Event, Job, Task};
pub use threads::{PerProcess, STACK_BYTES, Threads, catch_panic};
