//! The operators. Each works on one partition, takes its columns by position, and keeps to its
//! task's share of the memory.

pub mod aggregate;
mod groups;
pub mod join;
mod join_index;
mod join_parts;
mod narrow;
mod operator;
mod sample;
pub mod sort;
mod spill;
pub mod window;
mod window_chunks;
mod words;

pub use operator::{Built, Mapped, Operator};

use crate::base::{Batch, Result, Stream};

/// The stream that `open` gives, which is not called until the first batch is wanted.
pub fn lazy(open: impl FnOnce() -> Result<Stream> + 'static) -> Stream {
    Box::new(
        std::iter::once_with(open)
            .flat_map(|opened| opened.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))),
    )
}

/// The rows of each batch that `next` gives, in batches of the usual size.
fn rounds(mut next: impl FnMut() -> Result<Option<Batch>> + 'static) -> Stream {
    Box::new(
        std::iter::from_fn(move || next().transpose()).flat_map(|batch| lazy(|| Ok(Box::new(batch?.chunks().map(Ok))))),
    )
}
