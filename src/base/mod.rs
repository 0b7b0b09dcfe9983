//! Errors, settings, Spark's types, and the two forms of data: batches and single values. Also what
//! hides the machine: vector instructions, the operating system, and packing for other processes.

#[macro_use]
mod error;
mod batch;
mod builder;
pub mod calendar;
#[macro_use]
pub mod portable;
pub mod dispatch;
#[macro_use]
mod integers;
mod masks;
mod settings;
pub mod system;
mod type_json;
mod types;
mod value;

pub use batch::{BATCH_BYTES, BATCH_ROWS, Batch, Stream, bytes_of, list_of, spread, struct_of};
pub use builder::{Builder, array_of, array_of_words, nulls_at};
pub use error::{Class, Error, Result, nearest};
pub use integers::integer_bounds;
pub use masks::{mask_at, mask_of, mask_of_pairs};
pub use settings::Settings;
pub use types::{DAY_TIME_UNITS, DataType, Field, YEAR_MONTH_UNITS};
pub use value::Value;

/// How deep expressions, queries and plans may nest.
pub const MAX_DEPTH: usize = 10_000;

/// Runs one level of a recursion over a user's tree, on a larger stack if this one is nearly full.
pub fn deep<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 8 << 20, step)
}

pub fn check_depth(depth: usize, what: &str) -> Result<()> {
    if depth > MAX_DEPTH {
        fail!(
            Analysis,
            "NESTED_TOO_DEEPLY",
            "The {what} is nested more than {MAX_DEPTH} deep. Build it in several steps, with a checkpoint between \
             them."
        );
    }
    Ok(())
}

/// A number that no other call in this process has given.
pub fn fresh_id() -> u64 {
    fresh_ids(1)
}

/// The first of `count` such numbers in a row.
pub fn fresh_ids(count: u64) -> u64 {
    use std::sync::atomic::{AtomicU64, Ordering};
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(count, Ordering::Relaxed)
}

/// Locks a mutex. A task that panicked has been reported already, so its poison is of no use.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
