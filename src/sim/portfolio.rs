//! A portfolio that earns a normal return, and gets a deposit, each year.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::Float64Array;

use super::dispatch::{InstructionSet, Lanes};
use super::streams::{LANES, Streams};
use super::{Simulation, normal};
use crate::base::{BATCH_ROWS, Batch, DataType, Field, Result};

#[derive(Clone, Copy, Debug)]
pub struct Portfolio {
    pub seed: u64,
    pub initial: f64,
    pub deposit: f64,
    pub years: u64,
    pub mean: f64,
    pub stddev: f64,
}

struct Trials<'a>(Portfolio, Range<u64>, &'a dyn Fn() -> Result<()>);

impl Lanes for Trials<'_> {
    type Output = Result<Vec<f64>>;

    #[inline(always)]
    fn run(self) -> Result<Vec<f64>> {
        let Trials(Portfolio { seed, initial, deposit, years, mean, stddev }, trials, check) = self;
        let count = (trials.end - trials.start) as usize;
        let mut results = Vec::with_capacity(count + LANES);
        for first in trials.step_by(LANES) {
            let (mut streams, mut values) = (Streams::new(seed, first), [initial; LANES]);
            let mut draws = [[0.0; LANES]; 2];
            for year in 0..years {
                if year % 2 == 0 {
                    let [even, odd] = &mut draws;
                    for lane in 0..LANES {
                        (even[lane], odd[lane]) = normal::pair(streams.next(lane), streams.next(lane));
                    }
                }
                for (value, draw) in values.iter_mut().zip(&draws[(year % 2) as usize]) {
                    *value += *value * (mean + stddev * draw) + deposit;
                }
                if year % 65_536 == 65_535 {
                    check()?;
                }
            }
            results.extend_from_slice(&values);
        }
        results.truncate(count);
        Ok(results)
    }
}

impl Simulation for Portfolio {
    fn fields(&self) -> Vec<Field> {
        vec![Field::new("value", DataType::Double, false)]
    }

    fn batch_rows(&self) -> usize {
        ((1 << 22) / self.years.max(1) as usize).next_multiple_of(LANES).clamp(LANES, BATCH_ROWS)
    }

    fn run(&self, trials: Range<u64>, set: InstructionSet, check: &dyn Fn() -> Result<()>) -> Result<Batch> {
        let values = set.run(Trials(*self, trials, check))?;
        let rows = values.len();
        Ok(Batch::new(vec![Arc::new(Float64Array::from(values))], rows))
    }
}
