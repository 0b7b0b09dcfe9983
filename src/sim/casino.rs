//! A player who bets at even money until the games or the fund run out.
//!
//! A game is won if a uniform draw is below the probability. The draws of 64 games are made one
//! binary digit at a time, a word for each digit, and the first digit that differs from the
//! probability's settles a game. Every game is so drawn exactly, from some ten words for 64 games.

use std::sync::Arc;

use arrow::array::{Float64Array, Int64Array};
use serde::{Deserialize, Serialize};

use super::streams::{LANES, Streams};
use super::{Kernel, Run};
use crate::base::{Batch, DataType, Field, Result};

/// Digits drawn for all lanes together. They leave one game in 1,024 open.
const SHARED_DIGITS: u32 = 10;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Casino {
    fund: f64,
    stake: f64,
    games: u64,
    win_probability: f64,
}

/// A fund as `base + net * stake`, so that a stake such as 0.1 gathers no rounding error.
#[derive(Clone, Copy)]
struct Player {
    base: f64,
    net: i64,
    played: i64,
}

impl Player {
    #[inline(always)]
    fn fund(&self, stake: f64) -> f64 {
        self.base + self.net as f64 * stake
    }

    /// Plays the lowest `games` bits of `wins`.
    #[inline(always)]
    fn play(&mut self, wins: u64, games: u32, stake: f64) {
        let fund = self.fund(stake);
        if fund > 65.0 * stake {
            self.net += 2 * i64::from((wins << (64 - games)).count_ones()) - i64::from(games);
            self.played += i64::from(games);
            return;
        }
        for game in 0..games {
            let fund = self.fund(stake);
            if fund <= 0.0 {
                return;
            }
            let won = (wins >> game & 1) as i64;
            if fund >= stake {
                self.net += 2 * won - 1;
            } else {
                (self.base, self.net) = (2.0 * fund * won as f64, 0);
            }
            self.played += 1;
        }
    }
}

/// The outcomes of the next 64 games in each lane. `threshold` is the probability times 2^64.
#[inline(always)]
fn draw(streams: &mut Streams, threshold: u64) -> [u64; LANES] {
    let ones = |digit: u32| ((threshold << digit) as i64 >> 63) as u64;
    let (mut wins, mut open) = ([0; LANES], [u64::MAX; LANES]);
    for digit in 0..SHARED_DIGITS {
        let ones = ones(digit);
        for lane in 0..LANES {
            let word = streams.next(lane);
            wins[lane] |= open[lane] & !word & ones;
            open[lane] &= !(word ^ ones);
        }
    }
    let mut unsettled = 0u64;
    for (lane, open) in open.iter().enumerate() {
        unsettled |= u64::from(*open != 0) << lane;
    }
    while unsettled != 0 {
        let lane = unsettled.trailing_zeros() as usize;
        unsettled &= unsettled - 1;
        // An open game takes the rest of its digits from one word of its own.
        while open[lane] != 0 {
            let game = open[lane] & open[lane].wrapping_neg();
            open[lane] ^= game;
            wins[lane] |= game * u64::from(streams.next(lane) < threshold << SHARED_DIGITS);
        }
    }
    wins
}

impl Kernel for Casino {
    fn fields(&self) -> Vec<Field> {
        vec![Field::new("fund", DataType::Double, false), Field::new("games", DataType::Long, false)]
    }

    fn draws(&self) -> usize {
        0
    }

    fn cost(&self) -> usize {
        self.games as usize / 32
    }

    fn keeps_draws(&self) -> bool {
        false
    }

    #[inline(always)]
    fn run(&self, run: Run) -> Result<Batch> {
        let (count, Casino { fund, stake, games, win_probability }) = (run.rows(), self.clone());
        let threshold = (win_probability * 2f64.powi(64)) as u64;
        let certain = if win_probability == 1.0 { u64::MAX } else { 0 };

        let mut results = Vec::with_capacity(count + LANES);
        for first in run.trials.step_by(LANES) {
            let mut streams = Streams::new(run.design.seed, lanes!(|lane| first + lane as u64));
            let mut players = [Player { base: fund, net: 0, played: 0 }; LANES];
            // A bit for each lane whose player has money left.
            let mut solvent = u64::MAX >> (64 - LANES);
            for round in 0..games.div_ceil(64) {
                let (wins, mut waiting) = (draw(&mut streams, threshold), solvent);
                while waiting != 0 {
                    let lane = waiting.trailing_zeros() as usize % LANES;
                    waiting &= waiting - 1;
                    players[lane].play(wins[lane] | certain, (games - round * 64).min(64) as u32, stake);
                    if players[lane].played as u64 <= round * 64 {
                        solvent &= !(1 << lane);
                    }
                }
                if solvent == 0 {
                    break;
                }
                if round % 65_536 == 65_535 {
                    (run.check)()?;
                }
            }
            results.extend_from_slice(&players);
        }
        results.truncate(count);
        let funds = Float64Array::from_iter_values(results.iter().map(|player| player.fund(self.stake).max(0.0)));
        let games = Int64Array::from_iter_values(results.iter().map(|player| player.played));
        Ok(Batch::new(vec![Arc::new(funds), Arc::new(games)], results.len()))
    }
}
