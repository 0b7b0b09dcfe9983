//! One xoshiro256++ generator for each trial, side by side in lanes.
//!
//! Blackman and Vigna, "Scrambled linear pseudorandom number generators" (2021).

/// Several vectors' worth, so that their dependency chains overlap.
pub const LANES: usize = 32;

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's output function, a bijection.
#[inline(always)]
fn mix(mut word: u64) -> u64 {
    word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

#[repr(align(64))]
pub struct Streams(pub [[u64; LANES]; 4]);

impl Streams {
    /// Trial `t` takes outputs `4t + 1` to `4t + 4` of one SplitMix64 sequence as its state.
    #[inline(always)]
    pub fn new(seed: u64, first_trial: u64) -> Self {
        let (origin, mut state) = (mix(seed), [[0; LANES]; 4]);
        for (part, words) in state.iter_mut().enumerate() {
            for (lane, word) in words.iter_mut().enumerate() {
                let position = (first_trial + lane as u64).wrapping_mul(4).wrapping_add(part as u64 + 1);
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
