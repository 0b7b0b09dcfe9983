//! A sum of products of doubles that is the same in any order.
//!
//! A product is an exact integer times a power of two. It is cut at the multiples of 64 bits, and
//! each part is added to a counter of its own, with no carry between them. Only the highest
//! counters are kept, and which those are depends on the largest term alone. After Demmel and
//! Nguyen, "Parallel reproducible summation" (2015).

use crate::functions::prelude::*;

const COUNTERS: usize = 6;
/// Makes the place of every product's lowest bit positive.
const BIAS: i64 = 64 * 36;

#[derive(Clone, Copy, Default)]
struct Sum {
    /// The place of the first counter, in units of 64 bits, biased.
    lowest: i64,
    counters: [i128; COUNTERS],
    has_non_finite: bool,
}

/// The magnitude as an integer and a power of two.
#[inline(always)]
fn parts(number: f64) -> (u64, i64) {
    let (exponent, fraction) = ((number.to_bits() >> 52 & 0x7ff) as i64, number.to_bits() & ((1 << 52) - 1));
    (fraction | u64::from(exponent != 0) << 52, exponent.max(1) - 1075)
}

impl Sum {
    #[cold]
    fn raise(&mut self, lowest: i64) {
        let dropped = (lowest - self.lowest) as usize;
        self.counters = std::array::from_fn(|at| self.counters.get(at + dropped).copied().unwrap_or(0));
        self.lowest = lowest;
    }

    /// Adds to the counters from `place` on.
    #[inline(always)]
    fn add_parts<const N: usize>(&mut self, place: i64, parts: [i128; N]) {
        if place + N as i64 > self.lowest + COUNTERS as i64 {
            self.raise(place + N as i64 - COUNTERS as i64);
        }
        for (at, part) in parts.into_iter().enumerate() {
            if let Some(counter) = self.counters.get_mut((place - self.lowest + at as i64) as usize) {
                *counter += part;
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, left: f64, right: f64) {
        self.has_non_finite |= !(left.is_finite() && right.is_finite());
        let ((left_digits, left_power), (right_digits, right_power)) = (parts(left), parts(right));
        let (product, place) = (u128::from(left_digits) * u128::from(right_digits), left_power + right_power + BIAS);
        if product == 0 {
            return;
        }
        let (low, high) = (u128::from(product as u64) << (place & 63), (product >> 64) << (place & 63));
        let sign = i128::from((left.to_bits() ^ right.to_bits()) as i64 >> 63);
        let words = [low as u64, (low >> 64) as u64 | high as u64, (high >> 64) as u64];
        self.add_parts(place >> 6, words.map(|word| (i128::from(word) ^ sign) - sign));
    }

    fn merge(&mut self, other: &[Value]) {
        let number = |at: usize| if let Some(Value::Decimal(number)) = other.get(at) { *number } else { 0 };
        self.has_non_finite |= other.is_empty();
        self.add_parts::<COUNTERS>(number(0) as i64 + BIAS / 64, std::array::from_fn(|at| number(at + 1)));
    }

    fn value(&self) -> Value {
        let numbers = [i128::from(self.lowest - BIAS / 64)].into_iter().chain(self.counters);
        numbers.filter(|_| !self.has_non_finite).collect()
    }
}

pub fn entries() -> Vec<Entry> {
    vec![aggregate(
        "_exact_products(double, double) -> array<decimal(38,0)>!",
        fold!(Sum; call;
        add |sum, left: f64, right: f64| sum.add(left, right);
        merge |sum, other: Vec<Value>| sum.merge(&other);
        value |sum| sum.value()),
    )]
}
