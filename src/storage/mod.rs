//! Rows at rest: tables, pieces that may spill, shuffle output, and the wire form of a batch.

pub mod blocks;
mod piece;
mod shuffle;
mod table;
pub mod wire;

pub use piece::Piece;
pub use shuffle::{MapOutput, Shuffle};
pub use table::Table;
