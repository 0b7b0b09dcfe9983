//! Simulation kernels.
//!
//! A trial's numbers depend on the seed and the trial's number alone. Each kernel is one source
//! over arrays of lanes, compiled once for each instruction set. It uses only operations that
//! IEEE 754 rounds exactly, and no fused multiply-add, so every set gives the same bits.

mod casino;
pub mod dispatch;
pub mod normal;
mod portfolio;
pub mod streams;

use std::ops::Range;

pub use casino::Casino;
pub use portfolio::Portfolio;

use crate::base::{Batch, Field, Result};

pub trait Simulation: Send + Sync + std::fmt::Debug {
    /// The columns after `trial`.
    fn fields(&self) -> Vec<Field>;

    /// How many trials take some milliseconds.
    fn batch_rows(&self) -> usize;

    /// The columns after `trial`. A long trial calls `check` now and then, and stops if it fails.
    fn run(&self, trials: Range<u64>, set: dispatch::InstructionSet, check: &dyn Fn() -> Result<()>) -> Result<Batch>;
}
