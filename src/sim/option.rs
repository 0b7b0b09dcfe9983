//! Options on a price that follows geometric Brownian motion, with their delta and vega.
//!
//! Where the payoff is continuous in the path, a Greek is the payoff's own derivative. A barrier
//! that is watched only at the steps makes it jump, so there a Greek is the payoff times the
//! derivative of the path's log-likelihood. One that is watched all the time weights the payoff with
//! the chance that the path between the steps did not touch it. Glasserman, "Monte Carlo methods in
//! financial engineering" (2003), sections 6.4, 7.2 and 7.3.

use serde::{Deserialize, Serialize};

use super::columns::{Columns, fields};
use super::draws::Draws;
use super::elementary::exponential;
use super::streams::LANES;
use super::{Kernel, Run};
use crate::base::{Batch, Field, Result};

type Numbers = [f64; LANES];

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Payoff {
    European,
    Asian { geometric: bool },
    Barrier { level: f64, up: bool, knock_in: bool, continuous: bool },
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Contract {
    spot: f64,
    strike: f64,
    rate: f64,
    dividend: f64,
    volatility: f64,
    maturity: f64,
    steps: usize,
    put: bool,
    #[serde(default)]
    paths: bool,
    payoff: Payoff,
}

/// A quantity, and its derivatives by the spot and by the volatility.
#[derive(Clone, Copy)]
struct Sensitive {
    value: Numbers,
    delta: Numbers,
    vega: Numbers,
}

impl Sensitive {
    #[inline(always)]
    fn constant(value: f64) -> Sensitive {
        Sensitive { value: [value; LANES], delta: [0.0; LANES], vega: [0.0; LANES] }
    }
}

/// What one step does to the logarithm of the price, and to its derivative by the volatility.
#[derive(Clone, Copy)]
struct Motion {
    drift: f64,
    deviation: f64,
    root: f64,
    vega_drift: f64,
}

impl Contract {
    /// The price whose logarithm has grown by `growth`.
    #[inline(always)]
    fn price(&self, growth: &Numbers, by_volatility: &Numbers) -> Sensitive {
        let delta = lanes!(|lane| exponential(growth[lane]));
        let value = lanes!(|lane| self.spot * delta[lane]);
        Sensitive { value, delta, vega: lanes!(|lane| value[lane] * by_volatility[lane]) }
    }

    #[inline(always)]
    fn exercised(&self, price: &Sensitive, discount: f64) -> Sensitive {
        let factor = if self.put { -discount } else { discount };
        let gain = lanes!(|lane| factor * (price.value[lane] - self.strike));
        Sensitive {
            value: lanes!(|lane| if gain[lane] <= 0.0 { 0.0 } else { gain[lane] }),
            delta: lanes!(|lane| if gain[lane] <= 0.0 { 0.0 } else { factor * price.delta[lane] }),
            vega: lanes!(|lane| if gain[lane] <= 0.0 { 0.0 } else { factor * price.vega[lane] }),
        }
    }
}

impl Kernel for Contract {
    fn fields(&self) -> Vec<Field> {
        fields(&["value", "delta", "vega", "control"], self.paths.then_some("path"))
    }

    fn draws(&self) -> usize {
        self.steps
    }

    fn keeps_draws(&self) -> bool {
        self.paths
    }

    #[inline(always)]
    fn run(&self, run: Run) -> Result<Batch> {
        const DELTA_AND_VEGA: u32 = 0b110;
        if run.wanted & DELTA_AND_VEGA == 0 { self.simulate::<false>(run) } else { self.simulate::<true>(run) }
    }
}

impl Contract {
    /// Without `GREEKS`, the compiler drops the work that only they need.
    #[inline(always)]
    fn simulate<const GREEKS: bool>(&self, run: Run) -> Result<Batch> {
        let Contract { spot, volatility, steps, payoff, .. } = *self;
        let (step, discount) = (self.maturity / steps as f64, libm::exp(-self.rate * self.maturity));
        let motion = Motion {
            drift: (self.rate - self.dividend - volatility * volatility / 2.0) * step,
            deviation: volatility * step.sqrt(),
            root: step.sqrt(),
            vega_drift: -volatility * step,
        };
        let barrier = match payoff {
            Payoff::Barrier { level, up, .. } => {
                Barrier { growth: libm::log(level / spot), side: if up { 1.0 } else { -1.0 }, spot, volatility, motion }
            }
            _ => Barrier { growth: 0.0, side: 0.0, spot, volatility, motion },
        };
        let mut out = Columns::new(&run, self.paths.then_some(steps + 1));
        let mut draws = Draws::<true>::new(run.design, Some(steps));
        for first in run.trials.step_by(LANES) {
            if steps == 1 {
                draws.start_single(first)
            } else {
                draws.start(first)
            }
            let (mut growth, mut by_volatility) = ([0.0; LANES], [0.0; LANES]);
            // Sums of the logarithms and of the prices, for the two averages.
            let (mut logarithms, mut prices) = (Sensitive::constant(0.0), Sensitive::constant(0.0));
            let mut survival = Sensitive::constant(if barrier.side * barrier.growth > 0.0 { 1.0 } else { 0.0 });
            if out.has_arrays() {
                out.set_element(0, &[spot; LANES]);
            }
            for number in 1..=steps {
                let (draw, before) = (draws.next(), (growth, by_volatility));
                growth = lanes!(|lane| growth[lane] + draw[lane].mul_add(motion.deviation, motion.drift));
                by_volatility = lanes!(|lane| by_volatility[lane] + (motion.vega_drift + motion.root * draw[lane]));
                match payoff {
                    Payoff::European => {}
                    Payoff::Asian { geometric } => {
                        logarithms.value = lanes!(|lane| logarithms.value[lane] + growth[lane]);
                        if geometric {
                            logarithms.vega = lanes!(|lane| logarithms.vega[lane] + by_volatility[lane]);
                        } else {
                            for lane in 0..LANES {
                                let ratio = exponential(growth[lane]);
                                prices.delta[lane] += ratio;
                                prices.vega[lane] += ratio * by_volatility[lane];
                            }
                        }
                    }
                    Payoff::Barrier { continuous: true, .. } => {
                        barrier.pass_between(&mut survival, (&before.0, &before.1), (&growth, &by_volatility))
                    }
                    Payoff::Barrier { .. } => barrier.pass_at(&mut survival, &growth, &draw, number == 1),
                }
                if out.has_arrays() {
                    out.set_element(number, &self.price(&growth, &by_volatility).value);
                }
            }
            let (last, share) = (self.price(&growth, &by_volatility), 1.0 / steps as f64);
            let last_control = lanes!(|lane| discount * last.value[lane]);
            let (result, control) = match payoff {
                Payoff::European => (self.exercised(&last, discount), last_control),
                Payoff::Asian { geometric } => {
                    let mean = self.price(
                        &lanes!(|lane| share * logarithms.value[lane]),
                        &lanes!(|lane| share * logarithms.vega[lane]),
                    );
                    let on_geometric = self.exercised(&mean, discount);
                    let arithmetic = Sensitive {
                        value: lanes!(|lane| spot * share * prices.delta[lane]),
                        delta: lanes!(|lane| share * prices.delta[lane]),
                        vega: lanes!(|lane| spot * share * prices.vega[lane]),
                    };
                    match geometric {
                        true => (on_geometric, last_control),
                        false => (self.exercised(&arithmetic, discount), on_geometric.value),
                    }
                }
                Payoff::Barrier { knock_in, continuous, .. } => {
                    let european = self.exercised(&last, discount);
                    (knocked(&european, &survival, knock_in, continuous), european.value)
                }
            };
            let (delta, vega) = if GREEKS { (&result.delta, &result.vega) } else { (&control, &control) };
            out.push([&result.value, delta, vega, &control]);
        }
        Ok(out.finish())
    }
}

struct Barrier {
    /// The growth of the logarithm at which it is touched.
    growth: f64,
    /// 1 if it lies above the price, and -1 if below.
    side: f64,
    spot: f64,
    volatility: f64,
    motion: Motion,
}

impl Barrier {
    /// Keeps in `survival` whether a path is alive, and the derivatives of its log-likelihood.
    #[inline(always)]
    fn pass_at(&self, survival: &mut Sensitive, growth: &Numbers, draw: &Numbers, is_first: bool) {
        if is_first {
            survival.delta = lanes!(|lane| draw[lane] / (self.spot * self.motion.deviation));
        }
        let inverse = 1.0 / self.volatility;
        for lane in 0..LANES {
            let is_clear = self.side * (self.growth - growth[lane]) > 0.0;
            survival.value[lane] = if is_clear { survival.value[lane] } else { 0.0 };
            survival.vega[lane] += (draw[lane] * draw[lane] - 1.0) * inverse - draw[lane] * self.motion.root;
        }
    }

    /// Multiplies `survival` by the chance that a Brownian bridge stays clear of the barrier. Each
    /// end is the growth and its derivative by the volatility.
    #[inline(always)]
    fn pass_between(&self, survival: &mut Sensitive, start: (&Numbers, &Numbers), end: (&Numbers, &Numbers)) {
        let scale = 2.0 / (self.motion.deviation * self.motion.deviation);
        let (by_spot, by_volatility) = (-self.side / self.spot, 2.0 / self.volatility);
        for lane in 0..LANES {
            let (before, after) = (self.side * (self.growth - start.0[lane]), self.side * (self.growth - end.0[lane]));
            let is_clear = (before > 0.0) & (after > 0.0);
            let touch = exponential(-scale * before * after);
            let (chance, slope) =
                if is_clear { (1.0 - touch, scale * touch * survival.value[lane]) } else { (0.0, 0.0) };
            let widening = -self.side * (start.1[lane] * after + end.1[lane] * before) - by_volatility * before * after;
            survival.delta[lane] = survival.delta[lane] * chance + slope * by_spot * (before + after);
            survival.vega[lane] = survival.vega[lane] * chance + slope * widening;
            survival.value[lane] *= chance;
        }
    }
}

#[inline(always)]
fn knocked(european: &Sensitive, survival: &Sensitive, knock_in: bool, continuous: bool) -> Sensitive {
    let (base, sign) = if knock_in { (1.0, -1.0) } else { (0.0, 1.0) };
    let weight = lanes!(|lane| base + sign * survival.value[lane]);
    let value = lanes!(|lane| weight[lane] * european.value[lane]);
    let greek = |own: f64, of_survival: f64, lane: usize| match continuous {
        true => weight[lane] * own + sign * of_survival * european.value[lane],
        false => value[lane] * of_survival + 0.0,
    };
    Sensitive {
        value,
        delta: lanes!(|lane| greek(european.delta[lane], survival.delta[lane], lane)),
        vega: lanes!(|lane| greek(european.vega[lane], survival.vega[lane], lane)),
    }
}
