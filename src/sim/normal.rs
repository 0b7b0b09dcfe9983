//! Normal draws by Box and Muller's method, with no branch and no call, so that lanes stay in step.
//!
//! The radius comes from 52 bits, which reaches 8.5 deviations. The series err by less than 1e-13.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

const ONE: u64 = 1f64.to_bits();
const FRACTION: u64 = (1 << 52) - 1;

/// The middle of one of 2^52 equal parts of (0, 1).
#[inline(always)]
fn uniform(word: u64) -> f64 {
    f64::from_bits(ONE | word >> 12) - (1.0 - f64::EPSILON / 2.0)
}

#[inline(always)]
fn series<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let (mut sum, mut at) = (coefficients[N - 1], N - 1);
    while at > 0 {
        at -= 1;
        sum = sum * x + coefficients[at];
    }
    sum
}

/// Splits off a power of two so that the rest, m, is near 1, where ln m = 2 atanh((m-1)/(m+1)).
#[inline(always)]
fn logarithm(x: f64) -> f64 {
    const LOW: u64 = FRAC_1_SQRT_2.to_bits();
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    let shifted = x.to_bits() + (ONE - LOW);
    let exponent = f64::from_bits(TWO_TO_52.to_bits() | shifted >> 52) - (TWO_TO_52 + 1023.0);
    let rest = f64::from_bits((shifted & FRACTION) + LOW);
    let ratio = (rest - 1.0) / (rest + 1.0);
    let odd = [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0, 2.0 / 15.0];
    exponent * LN_2 + ratio * series(ratio * ratio, odd)
}

/// Two independent standard normal draws.
#[inline(always)]
pub fn pair(first: u64, second: u64) -> (f64, f64) {
    let radius = (-2.0 * logarithm(uniform(first))).sqrt();
    // An angle within 45 degrees of an axis; two spare bits choose the axis and its direction.
    let angle = (uniform(second) - 0.5) * FRAC_PI_2;
    let square = angle * angle;
    let sine = angle
        * series(
            square,
            [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0, 1.0 / 6_227_020_800.0],
        );
    let cosine = series(
        square,
        [
            1.0,
            -0.5,
            1.0 / 24.0,
            -1.0 / 720.0,
            1.0 / 40_320.0,
            -1.0 / 3_628_800.0,
            1.0 / 479_001_600.0,
            -1.0 / 87_178_291_200.0,
        ],
    );
    let cosine = f64::from_bits(cosine.to_bits() ^ second << 63);
    let (x, y) = if second & 2 == 0 { (cosine, sine) } else { (sine, cosine) };
    (radius * x, radius * y)
}
