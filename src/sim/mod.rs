//! Simulation kernels, and the random numbers of users' own models.
//!
//! A trial's numbers depend on the seed and the trial's number alone. Each kernel is one source
//! over arrays of lanes, compiled once for each instruction set. It uses only operations that
//! IEEE 754 rounds exactly, and fuses none unasked, so every set gives the same bits.

/// An array of a value for each lane. A closure would not be compiled for the caller's instruction set.
macro_rules! lanes {
    (|$lane:ident| $value:expr) => {{
        let mut values = [Default::default(); $crate::sim::streams::LANES];
        #[allow(clippy::needless_range_loop)]
        for $lane in 0..$crate::sim::streams::LANES {
            values[$lane] = $value;
        }
        values
    }};
}

mod casino;
mod columns;
mod draws;
mod elementary;
mod loss;
pub mod normal;
mod option;
mod portfolio;
pub mod sobol;
pub mod streams;
mod trial;

use std::ops::Range;

use serde::{Deserialize, Serialize};
pub use trial::Stream;

use crate::base::dispatch::{InstructionSet, Lanes};
use crate::base::{BATCH_BYTES, BATCH_ROWS, Batch, Error, Field, Result};
use streams::LANES;

/// The most steps that a trial may have where all are held at once.
const KEPT_DRAWS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Plain,
    /// Trials 2k and 2k + 1 mirror each other.
    Antithetic,
    /// Trial t is point `t / replicates` of the scrambled sequence `t % replicates`.
    Sobol,
}

/// How trials get their random numbers.
#[derive(Clone, Copy, Debug)]
pub struct Design {
    seed: u64,
    method: Method,
    replicates: u64,
}

impl Design {
    pub fn new(seed: u64, method: Method, replicates: u64) -> Design {
        Design { seed, method, replicates: replicates.max(1) }
    }
}

/// Some trials to run.
struct Run<'a> {
    design: Design,
    /// They start at a multiple of the lanes.
    trials: Range<u64>,
    /// A bit for each column that is read. The others may be left empty.
    wanted: u32,
    /// A long trial calls this now and then, and stops if it fails.
    check: &'a dyn Fn() -> Result<()>,
}

impl Run<'_> {
    fn rows(&self) -> usize {
        (self.trials.end - self.trials.start) as usize
    }
}

trait Kernel {
    /// The columns after `trial`.
    fn fields(&self) -> Vec<Field>;

    /// How many normal draws a trial takes.
    fn draws(&self) -> usize;

    /// The time of a trial, in that of a draw.
    fn cost(&self) -> usize {
        self.draws()
    }

    /// Whether a row has a number for each draw.
    fn keeps_draws(&self) -> bool;

    /// It must be `#[inline(always)]`, as for [`Lanes`].
    fn run(&self, run: Run) -> Result<Batch>;
}

impl<K: Kernel> Lanes for (&K, Run<'_>) {
    type Output = Result<Batch>;

    #[inline(always)]
    fn run(self) -> Result<Batch> {
        self.0.run(self.1)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum AnyKernel {
    Portfolio(portfolio::Portfolio),
    Casino(casino::Casino),
    Option(option::Contract),
    Loss(loss::Loss),
}

macro_rules! with_kernel {
    ($model:expr, |$kernel:ident| $work:expr) => {
        match &$model.kernel {
            AnyKernel::Portfolio($kernel) => $work,
            AnyKernel::Casino($kernel) => $work,
            AnyKernel::Option($kernel) => $work,
            AnyKernel::Loss($kernel) => $work,
        }
    };
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Model {
    seed: u64,
    method: Method,
    replicates: u64,
    kernel: AnyKernel,
}

impl Model {
    pub fn from_json(text: &str) -> Result<Model> {
        // Read straight into a double, a number could be one bit off.
        let model: Model = serde_json::from_str(text).and_then(serde_json::from_value).map_err(Error::internal)?;
        let kernel = model.kernel();
        if kernel.draws() > KEPT_DRAWS && (kernel.keeps_draws() || model.method == Method::Sobol) {
            fail!(
                IllegalArgument,
                "INVALID_PARAMETER_VALUE",
                "With paths or Sobol points, a trial may have {KEPT_DRAWS} steps, not {}.",
                kernel.draws()
            );
        }
        Ok(model)
    }

    fn kernel(&self) -> &dyn Kernel {
        with_kernel!(self, |kernel| kernel)
    }

    /// The columns after `trial`.
    pub fn fields(&self) -> Vec<Field> {
        self.kernel().fields()
    }

    pub fn describe(&self) -> String {
        with_kernel!(self, |kernel| format!("{kernel:?}, {:?}, seed={}", self.method, self.seed))
    }

    /// How many trials take some milliseconds, and no more than a batch's memory.
    pub fn batch_rows(&self) -> usize {
        let room = if self.kernel().keeps_draws() { BATCH_BYTES / 8 } else { 1 << 22 };
        (room / self.kernel().cost().max(1)).next_multiple_of(LANES).clamp(LANES, BATCH_ROWS)
    }

    /// Gives these columns, of those after `trial`.
    pub fn run(
        &self,
        trials: Range<u64>,
        columns: &[usize],
        set: InstructionSet,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<Batch> {
        let (design, wanted) =
            (Design::new(self.seed, self.method, self.replicates), columns.iter().fold(0, |bits, at| bits | 1 << at));
        let early = trials.start % LANES as u64;
        let run = Run { design, trials: trials.start - early..trials.end, wanted, check };
        let batch = with_kernel!(self, |kernel| set.run((kernel, run)))?;
        Ok(batch.select(columns).slice(early as usize, trials.count()))
    }
}
