//! One xoshiro256++ generator for each trial, side by side in lanes.
//!
//! Blackman and Vigna, "Scrambled linear pseudorandom number generators" (2021).

use crate::functions::distributions::{GOLDEN, mix};

/// Several vectors' worth, so that their dependency chains overlap.
pub const LANES: usize = 32;

#[repr(align(64))]
pub struct Streams(pub [[u64; LANES]; 4]);

impl Streams {
    /// The states are those of [`crate::functions::distributions::generator`].
    #[inline(always)]
    pub fn new(seed: u64, numbers: [u64; LANES]) -> Self {
        let (origin, mut state) = (mix(seed), [[0; LANES]; 4]);
        for (part, words) in state.iter_mut().enumerate() {
            for (lane, word) in words.iter_mut().enumerate() {
                let position = numbers[lane].wrapping_mul(4).wrapping_add(part as u64 + 1);
                *word = mix(origin.wrapping_add(position.wrapping_mul(GOLDEN)));
            }
        }
        Streams(state)
    }

    #[inline(always)]
    pub fn next(&mut self, lane: usize) -> u64 {
        let [a, b, c, d] = &mut self.0;
        let (mut s0, mut s1, mut s2, mut s3) = (a[lane], b[lane], c[lane], d[lane]);
        let word = s0.wrapping_add(s3).rotate_left(23).wrapping_add(s0);
        let shifted = s1 << 17;
        s2 ^= s0;
        s3 ^= s1;
        s1 ^= s2;
        s0 ^= s3;
        (a[lane], b[lane], c[lane], d[lane]) = (s0, s1, s2 ^ shifted, s3.rotate_left(45));
        word
    }
}
