//! Sobol's sequence, with the direction numbers of Joe and Kuo (2008).
//!
//! A point is scrambled by a hash in which each digit depends on those before it, after Burley,
//! "Practical hash-based Owen scrambling" (2020). Each scrambled point is exactly uniform.

use std::sync::LazyLock;

use sobol::params::JoeKuoD6;

use super::Design;
use super::elementary::uniform;
use super::streams::LANES;
use crate::functions::distributions::{GOLDEN, mix};

pub const DIMENSIONS: usize = 21_201;

/// The first digit of each number is its lowest bit.
type Directions = [u32; 32];

fn table(parameters: JoeKuoD6) -> Vec<Directions> {
    let later = parameters.dim_params.iter().map(|polynomial| {
        let (degree, mut numbers) = (polynomial.m.len(), [0u32; 32]);
        for at in 0..32 {
            numbers[at] = polynomial.m.get(at).map(|first| first << (31 - at)).unwrap_or_else(|| {
                let terms = (1..degree).filter(|back| polynomial.a >> (degree - 1 - back) & 1 == 1);
                terms.fold(numbers[at - degree] ^ numbers[at - degree] >> degree, |sum, back| sum ^ numbers[at - back])
            });
        }
        numbers.map(u32::reverse_bits)
    });
    [std::array::from_fn(|at| 1 << at)].into_iter().chain(later).collect()
}

#[inline]
fn directions(dimension: usize) -> &'static Directions {
    // The whole table takes long enough to unpack that most runs should not wait for it.
    static FIRST: LazyLock<Vec<Directions>> = LazyLock::new(|| table(JoeKuoD6::standard()));
    static ALL: LazyLock<Vec<Directions>> = LazyLock::new(|| table(JoeKuoD6::extended()));
    FIRST.get(dimension).unwrap_or_else(|| &ALL[dimension])
}

#[inline(always)]
fn combined(directions: &Directions, mut code: u32) -> u32 {
    let mut digits = 0;
    while code != 0 {
        digits ^= directions[code.trailing_zeros() as usize];
        code &= code - 1;
    }
    digits
}

pub fn unscrambled(index: u32, dimension: usize) -> f64 {
    f64::from(combined(directions(dimension), index ^ index >> 1).reverse_bits()) / 2f64.powi(32)
}

/// The middle of one of 2^32 equal parts of (0, 1).
#[inline(always)]
fn scrambled(mut digits: u32, key: u64, dimension: usize) -> f64 {
    let key = mix(key.wrapping_add((dimension as u64).wrapping_mul(GOLDEN)));
    digits ^= digits.wrapping_mul(0x3d20_adea);
    digits = digits.wrapping_add(key as u32).wrapping_mul((key >> 32) as u32 | 1);
    digits ^= digits.wrapping_mul(0x0552_6c56);
    digits ^= digits.wrapping_mul(0x53a2_2864);
    (f64::from(digits.reverse_bits()) + 0.5) * (1.0 / (1u64 << 32) as f64)
}

/// One trial's point.
#[derive(Clone, Copy, Default)]
pub struct Point {
    /// The Gray code of its index.
    code: u32,
    /// Says how it is scrambled.
    key: u64,
}

impl Point {
    /// After 2^32 points, a replicate goes on with another scrambling.
    #[inline(always)]
    pub fn of(design: &Design, trial: u64) -> Point {
        let (index, replicate) = (trial / design.replicates, trial % design.replicates);
        let key = mix(mix(!design.seed).wrapping_add(replicate + (index >> 32) * design.replicates));
        Point { code: index as u32 ^ index as u32 >> 1, key }
    }

    #[inline(never)]
    pub fn coordinate(self, dimension: usize) -> f64 {
        scrambled(combined(directions(dimension), self.code), self.key, dimension)
    }

    /// The same coordinate to 52 digits, the later ones at random.
    #[inline(never)]
    pub fn fine_coordinate(self, dimension: usize) -> f64 {
        let later = mix(self.key ^ mix(u64::from(self.code) << 32 | dimension as u64)) >> 32;
        uniform(((self.coordinate(dimension) * 2f64.powi(32)) as u64) << 32 | later)
    }
}

/// The points of neighbouring trials, whose codes differ in few bits.
pub struct Points {
    codes: [u32; LANES],
    keys: [u64; LANES],
    differing: u32,
}

impl Points {
    #[inline(always)]
    pub fn of(design: &Design, first: u64) -> Points {
        let points: [Point; LANES] = std::array::from_fn(|lane| Point::of(design, first + lane as u64));
        let differing = points.iter().fold(0, |bits, point| bits | point.code ^ points[0].code);
        Points { codes: points.map(|point| point.code), keys: points.map(|point| point.key), differing }
    }

    #[inline(always)]
    pub fn coordinates(&self, dimension: usize) -> [f64; LANES] {
        let (directions, mut bits) = (directions(dimension), self.differing);
        let mut digits = [combined(directions, self.codes[0] & !bits); LANES];
        while bits != 0 {
            let bit = bits.trailing_zeros();
            bits &= bits - 1;
            for (digits, code) in digits.iter_mut().zip(&self.codes) {
                *digits ^= directions[bit as usize] & (code >> bit & 1).wrapping_neg();
            }
        }
        lanes!(|lane| scrambled(digits[lane], self.keys[lane], dimension))
    }
}
