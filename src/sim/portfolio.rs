//! A portfolio that earns a normal return, and gets a deposit, each year.

use serde::{Deserialize, Serialize};

use super::columns::{Columns, fields};
use super::draws::Draws;
use super::streams::LANES;
use super::{Kernel, Run};
use crate::base::{Batch, Field, Result};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Portfolio {
    initial: f64,
    deposit: f64,
    years: usize,
    mean: f64,
    stddev: f64,
    #[serde(default)]
    paths: bool,
}

impl Kernel for Portfolio {
    fn fields(&self) -> Vec<Field> {
        fields(&["value"], self.paths.then_some("path"))
    }

    fn draws(&self) -> usize {
        self.years
    }

    fn keeps_draws(&self) -> bool {
        self.paths
    }

    #[inline(always)]
    fn run(&self, run: Run) -> Result<Batch> {
        let Portfolio { initial, deposit, years, mean, stddev, paths } = *self;
        let mut out = Columns::new(&run, paths.then_some(years + 1));
        // Fused, its results would differ in their last bits from those that users have.
        let mut draws = Draws::<false>::new(run.design, Some(years));
        for first in run.trials.step_by(LANES) {
            draws.start(first);
            let mut values = [initial; LANES];
            for year in 0..years {
                if out.has_arrays() {
                    out.set_element(year, &values);
                }
                let draws = draws.next();
                values = lanes!(|lane| values[lane] + (values[lane] * (mean + stddev * draws[lane]) + deposit));
                if year % 65_536 == 65_535 {
                    (run.check)()?;
                }
            }
            if out.has_arrays() {
                out.set_element(years, &values);
            }
            out.push([&values]);
        }
        Ok(out.finish())
    }
}
