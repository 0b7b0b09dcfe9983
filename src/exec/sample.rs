//! Sampling, with Spark's own draws.

use arrow::array::UInt32Array;
use arrow::buffer::BooleanBuffer;
use rand::SeedableRng;
use rand_distr::{Distribution, Poisson};

use crate::base::Stream;
use crate::functions::random::XorShift;

pub fn without_replacement(input: Stream, [low, high]: [f64; 2], seed: i64) -> Stream {
    let mut generator = XorShift::new(seed);
    Box::new(input.map(move |batch| {
        batch.and_then(|batch| {
            batch
                .filter(&BooleanBuffer::collect_bool(batch.rows, |_| (low..high).contains(&generator.uniform())).into())
        })
    }))
}

/// Each row comes a Poisson number of times. From a mean of 40, the draws are not Spark's.
pub fn with_replacement(input: Stream, mean: f64, seed: i64, partition: usize) -> Stream {
    let seed = partition_seed(seed, partition);
    let (mut well, mut other) = (Well::new(seed), rand::rngs::StdRng::seed_from_u64(seed as u64));
    let (large, floor) = (Poisson::new(mean).ok().filter(|_| mean >= 40.0), (-mean).exp());
    let mut times = move || match large {
        Some(poisson) => poisson.sample(&mut other) as usize,
        None => std::iter::repeat_with(|| well.uniform())
            .scan(1.0, |product, draw| Some(*product * draw).inspect(|next| *product = *next))
            .take_while(|product| *product >= floor)
            .count(),
    };
    Box::new(input.map(move |batch| {
        batch.and_then(|batch| {
            batch.take(&UInt32Array::from(
                (0..batch.rows as u32).flat_map(|row| std::iter::repeat_n(row, times())).collect::<Vec<_>>(),
            ))
        })
    }))
}

/// The long that `java.util.Random` draws for a partition, after one for each before it.
fn partition_seed(seed: i64, partition: usize) -> i64 {
    const FACTOR: i64 = 0x5_deec_e66d;
    let states = std::iter::successors(Some(seed ^ FACTOR), |state| Some(state.wrapping_mul(FACTOR).wrapping_add(11)));
    states
        .skip(1 + 2 * partition)
        .take(2)
        .fold(0, |long: i64, state| (long << 32).wrapping_add(((state >> 16) as i32).into()))
}

const WORDS: usize = 624;

/// WELL19937c: Panneton, L'Ecuyer and Matsumoto, "Improved long-period generators" (2006).
struct Well {
    state: [u32; WORDS],
    at: usize,
}

impl Well {
    fn new(seed: i64) -> Self {
        let mut state = [0; WORDS];
        (state[0], state[1]) = ((seed >> 32) as u32, seed as u32);
        for at in 2..WORDS {
            let earlier = i64::from(state[at - 2] as i32);
            state[at] = 1_812_433_253i64.wrapping_mul(earlier ^ earlier >> 30).wrapping_add(at as i64) as u32;
        }
        Well { state, at: 0 }
    }

    fn word(&mut self) -> u32 {
        let [own, first, second, third, last, before_last] =
            [0, 70, 179, 449, WORDS - 1, WORDS - 2].map(|ahead| (self.at + ahead) % WORDS);
        let v = &mut self.state;
        let joined = v[last] & 0x8000_0000 | v[before_last] & 0x7fff_ffff;
        let (left, right) =
            (v[own] ^ v[own] << 25 ^ v[first] ^ v[first] >> 27, v[second] >> 9 ^ v[third] ^ v[third] >> 1);
        v[own] = left ^ right;
        v[last] = joined ^ left ^ left << 9 ^ right ^ right << 21 ^ v[own] ^ v[own] >> 21;
        v[before_last] &= 0x8000_0000;
        self.at = last;
        let word = v[last] ^ v[last] << 7 & 0xe46e_1700;
        word ^ word << 15 & 0x9b86_8000
    }

    fn uniform(&mut self) -> f64 {
        (u64::from(self.word() >> 6) << 26 | u64::from(self.word() >> 6)) as f64 * f64::EPSILON
    }
}
