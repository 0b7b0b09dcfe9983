//! The operators. Each works on one partition, and takes its columns by position.

pub mod aggregate;
mod groups;
pub mod join;
pub mod narrow;
pub mod sample;
pub mod sort;
pub mod window;

use crate::base::{Batch, Result, Stream};

/// A stream of what `work` gives, which is not called until the first batch is wanted.
fn blocking(work: impl FnOnce() -> Result<Option<Batch>> + 'static) -> Stream {
    Box::new(std::iter::once_with(work).flat_map(|outcome| -> Stream {
        match outcome {
            Ok(batch) => Box::new(batch.into_iter().flat_map(Batch::chunks).map(Ok)),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    }))
}

/// All the rows, or `None` if there are none.
fn whole(input: Stream) -> Result<Option<Batch>> {
    let batches = input.collect::<Result<Vec<_>>>()?;
    batches.iter().any(|batch| batch.rows > 0).then(|| Batch::concat(&batches)).transpose()
}
