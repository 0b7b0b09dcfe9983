//! The loss of positions in assets whose returns are jointly normal or Student-t.

use rand_distr::{ChiSquared, Distribution};
use serde::{Deserialize, Serialize};

use super::columns::{Columns, fields};
use super::draws::Draws;
use super::elementary::exponential;
use super::streams::LANES;
use super::{Kernel, Method, Run};
use crate::base::{Batch, Field, Result};
use crate::functions::distributions::{generator, mix};

#[derive(Clone, Deserialize, Serialize)]
pub struct Loss {
    positions: Vec<f64>,
    means: Vec<f64>,
    /// Times its transpose, this is the covariance.
    factor: Vec<Vec<f64>>,
    freedom: Option<f64>,
    #[serde(default)]
    logarithmic: bool,
    #[serde(default)]
    returns: bool,
}

impl std::fmt::Debug for Loss {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Loss {{ assets: {}, freedom: {:?} }}", self.positions.len(), self.freedom)
    }
}

impl Kernel for Loss {
    fn fields(&self) -> Vec<Field> {
        fields(&["loss"], self.returns.then_some("returns"))
    }

    fn draws(&self) -> usize {
        self.positions.len()
    }

    fn cost(&self) -> usize {
        self.positions.len() * (1 + self.positions.len() / 16)
    }

    fn keeps_draws(&self) -> bool {
        self.returns
    }

    #[inline(always)]
    fn run(&self, run: Run) -> Result<Batch> {
        let used = |row: &[f64]| row.iter().rposition(|entry| *entry != 0.0).map_or(0, |last| last + 1);
        let rows: Vec<&[f64]> = self.factor.iter().map(|row| &row[..used(row)]).collect();
        let mut shocks = vec![[0.0; LANES]; rows.iter().map(|row| row.len()).max().unwrap_or(0)];
        // Where no asset's own return is needed, the positions' exposure to each shock gives the sum.
        let mut exposures = vec![0.0; shocks.len()];
        for (row, position) in rows.iter().zip(&self.positions) {
            exposures.iter_mut().zip(*row).for_each(|(exposure, entry)| *exposure += position * entry);
        }
        let expected: f64 = self.positions.iter().zip(&self.means).map(|(position, mean)| position * mean).sum();
        let tails = self.freedom.and_then(|freedom| Some((freedom - 2.0, ChiSquared::new(freedom).ok()?)));
        let (seed, pairing) = (mix(run.design.seed), u64::from(run.design.method == Method::Antithetic));
        let mut out = Columns::new(&run, self.returns.then_some(rows.len()));
        let (mut draws, has_returns) = (Draws::<true>::new(run.design, None), out.has_arrays());
        for first in run.trials.step_by(LANES) {
            draws.start(first);
            for shock in &mut shocks {
                *shock = draws.next();
            }
            let mut scales = [1.0; LANES];
            if let Some((variance, squares)) = &tails {
                let squares: [f64; LANES] =
                    lanes!(|lane| squares.sample(&mut generator(seed, (first + lane as u64) >> pairing)));
                scales = lanes!(|lane| (variance / squares[lane]).sqrt());
            }
            let sum = weighted(&exposures, &shocks);
            let mut loss = lanes!(|lane| 0.0 - (expected + scales[lane] * sum[lane]));
            if self.logarithmic {
                loss = [0.0; LANES];
            }
            for (asset, row) in rows.iter().enumerate().filter(|_| self.logarithmic || has_returns) {
                let (sum, mean, position) = (weighted(row, &shocks), self.means[asset], self.positions[asset]);
                let returns = lanes!(|lane| mean + scales[lane] * sum[lane]);
                if has_returns {
                    out.set_element(asset, &returns);
                }
                if self.logarithmic {
                    loss = lanes!(|lane| loss[lane] - position * (exponential(returns[lane]) - 1.0));
                }
            }
            out.push([&loss]);
        }
        Ok(out.finish())
    }
}

#[inline(always)]
fn weighted(weights: &[f64], shocks: &[[f64; LANES]]) -> [f64; LANES] {
    let mut sum = [0.0; LANES];
    for (weight, shock) in weights.iter().zip(shocks) {
        sum = lanes!(|lane| weight.mul_add(shock[lane], sum[lane]));
    }
    sum
}
