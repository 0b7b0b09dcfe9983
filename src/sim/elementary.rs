//! Elementary functions with no branch and no call, so that lanes stay in step.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

const ONE: u64 = 1f64.to_bits();
const FRACTION: u64 = (1 << 52) - 1;

/// The middle of one of 2^52 equal parts of (0, 1). The complement of the word gives 1 minus it.
#[inline(always)]
pub fn uniform(word: u64) -> f64 {
    f64::from_bits(ONE | word >> 12) - (1.0 - f64::EPSILON / 2.0)
}

/// Fusing a product with a sum is quicker. IEEE 754 fixes its result too.
#[inline(always)]
pub fn series<const FUSED: bool, const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let (mut sum, mut at) = (coefficients[N - 1], N - 1);
    while at > 0 {
        at -= 1;
        sum = if FUSED { sum.mul_add(x, coefficients[at]) } else { sum * x + coefficients[at] };
    }
    sum
}

/// Splits off a power of two so that the rest, m, is near 1, where ln m = 2 atanh((m-1)/(m+1)).
#[inline(always)]
pub fn logarithm<const FUSED: bool>(x: f64) -> f64 {
    const LOW: u64 = FRAC_1_SQRT_2.to_bits();
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    let shifted = x.to_bits() + (ONE - LOW);
    let exponent = f64::from_bits(TWO_TO_52.to_bits() | shifted >> 52) - (TWO_TO_52 + 1023.0);
    let rest = f64::from_bits((shifted & FRACTION) + LOW);
    let ratio = (rest - 1.0) / (rest + 1.0);
    let odd = [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0, 2.0 / 15.0];
    exponent * LN_2 + ratio * series::<FUSED, _>(ratio * ratio, odd)
}

/// Splits off a power of two, and takes Padé's approximant of the rest. It errs by less than 1e-13.
#[inline(always)]
pub fn exponential(x: f64) -> f64 {
    // Added to a small number, this leaves the nearest integer, biased as an exponent, in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64 + 1023.0;
    // The ends give the exponents of zero and of infinity.
    let x = if x < -709.0 { -709.0 } else { x };
    let x = if x > 710.0 { 710.0 } else { x };
    let rounded = x * LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * LN_2;
    let square = rest * rest;
    let (even, odd) =
        (series::<true, _>(square, [30_240.0, 3360.0, 30.0]), rest * series::<true, _>(square, [15_120.0, 420.0, 1.0]));
    (even + odd) / (even - odd) * f64::from_bits(rounded.to_bits() << 52)
}
