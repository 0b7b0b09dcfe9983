//! Threads, jobs, tasks and the memory budget.

mod job;
mod memory;
mod threads;

pub use job::{Event, Job, Task, check_current_job};
pub use memory::{Lease, Memory, Spilled};
pub use threads::{PerProcess, STACK_BYTES, Threads, catch_panic};
