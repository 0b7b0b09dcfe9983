//! Rows at rest: tables, shuffle output, and the wire form of a batch.

mod shuffle;
mod table;
pub mod wire;

pub use shuffle::{MapOutput, Shuffle};
pub use table::Table;
