//! Threads, jobs, tasks and the memory budget.

mod allocator;
mod job;
mod memory;
mod threads;

pub use job::{Event, Job, Origin, Task, check_current_job};
pub use memory::{Lease, Memory, Spilled, Stay, shared_memory_room};
pub use threads::{PerProcess, STACK_BYTES, Threads, catch_panic};
