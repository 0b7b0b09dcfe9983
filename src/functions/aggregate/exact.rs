//! The exact sum of products of doubles, which is so the same in any order.
//!
//! A product is an integer times a power of two. It is cut at the multiples of 64 bits, and each part
//! is added to a counter of its own. A long column is first reduced to a few doubles with the same
//! sum, by the splitting of Rump, Ogita and Oishi, "Accurate floating-point summation" (2008).

use arrow::datatypes::Float64Type;

use crate::base::dispatch::vectorised;
use crate::functions::prelude::*;

/// How many terms are reduced at once, and in how many lanes.
const BLOCK: usize = 512;
const LANES: usize = 16;

#[derive(Clone, Default)]
struct Sum {
    /// The place of the first counter, in units of 64 bits.
    lowest: i64,
    counters: Vec<i128>,
    has_non_finite: bool,
}

/// The magnitude as an integer and a power of two.
#[inline(always)]
fn parts(number: f64) -> (u64, i64) {
    let (exponent, fraction) = ((number.to_bits() >> 52 & 0x7ff) as i64, number.to_bits() & ((1 << 52) - 1));
    (fraction | u64::from(exponent != 0) << 52, exponent.max(1) - 1075)
}

/// Whether each is 0, or so near to 1 that its products neither overflow nor lose digits.
#[inline(always)]
fn are_moderate(numbers: &[f64]) -> bool {
    numbers.iter().fold(true, |all, number| all & ((number.abs() < 1e120) & (number.abs() > 1e-120) | (*number == 0.0)))
}

impl Sum {
    #[cold]
    fn cover(&mut self, place: i64, count: usize) {
        if self.counters.is_empty() {
            self.lowest = place;
        }
        self.counters.splice(0..0, std::iter::repeat_n(0, (self.lowest - place).max(0) as usize));
        self.lowest = self.lowest.min(place);
        self.counters.resize(self.counters.len().max((place - self.lowest) as usize + count), 0);
    }

    #[inline(always)]
    fn counters_from(&mut self, place: i64, count: usize) -> &mut [i128] {
        if place < self.lowest || (place - self.lowest) as usize + count > self.counters.len() {
            self.cover(place, count);
        }
        &mut self.counters[(place - self.lowest) as usize..][..count]
    }

    #[inline(always)]
    fn add(&mut self, left: f64, right: f64) {
        self.has_non_finite |= !(left.is_finite() && right.is_finite());
        let ((left_digits, left_power), (right_digits, right_power)) = (parts(left), parts(right));
        let (product, place) = (u128::from(left_digits) * u128::from(right_digits), left_power + right_power);
        if product == 0 {
            return;
        }
        let (low, high) = (u128::from(product as u64) << (place & 63), (product >> 64) << (place & 63));
        let sign = i128::from((left.to_bits() ^ right.to_bits()) as i64 >> 63);
        let words = [low as u64, (low >> 64) as u64 | high as u64, (high >> 64) as u64];
        for (counter, word) in self.counters_from(place >> 6, 3).iter_mut().zip(words) {
            *counter += (i128::from(word) ^ sign) - sign;
        }
    }

    /// Each round takes the leading digits of all terms, whose sum is exact, and leaves the rest.
    #[inline(always)]
    fn add_block(&mut self, terms: &mut [f64; BLOCK]) {
        let mut largest = terms.iter().fold(0, |largest, term| largest.max(term.abs().to_bits()));
        while largest != 0 {
            let pivot = f64::from_bits(largest >> 52 << 52) * (4 * BLOCK) as f64;
            let (mut sums, mut rests) = ([0.0; LANES], [0; LANES]);
            for terms in terms.as_chunks_mut::<LANES>().0 {
                for lane in 0..LANES {
                    let leading = (terms[lane] + pivot) - pivot;
                    terms[lane] -= leading;
                    sums[lane] += leading;
                    rests[lane] = rests[lane].max(terms[lane].abs().to_bits());
                }
            }
            self.add(sums.iter().sum(), 1.0);
            largest = rests.into_iter().fold(0, u64::max);
        }
    }

    fn add_columns(&mut self, call: &Call, args: &[ArrayRef], rows: usize) -> Result<bool> {
        if args.iter().any(|arg| arg.null_count() > 0 || arg.len() != rows) {
            return Ok(false);
        }
        let [left, right] = [0, 1].map(|at| &args[at].as_primitive::<Float64Type>().values()[..]);
        let is_plain = call.constant(1).float() == Some(1.0);
        vectorised!({
            for (left, right) in left.chunks(BLOCK).zip(right.chunks(BLOCK)) {
                let mut terms = [0.0; BLOCK];
                if !are_moderate(left) || !is_plain && !are_moderate(right) {
                    left.iter().zip(right).for_each(|(left, right)| self.add(*left, *right));
                } else if is_plain {
                    terms[..left.len()].copy_from_slice(left);
                    self.add_block(&mut terms);
                } else {
                    // The rounded product, and exactly what it lacks.
                    let mut errors = [0.0; BLOCK];
                    for (((term, error), left), right) in terms.iter_mut().zip(&mut errors).zip(left).zip(right) {
                        *term = left * right;
                        *error = left.mul_add(*right, -*term);
                    }
                    self.add_block(&mut terms);
                    self.add_block(&mut errors);
                }
            }
        });
        Ok(true)
    }

    fn merge(&mut self, other: &[Value]) {
        let number = |value: &Value| if let Value::Decimal(number) = value { *number } else { 0 };
        match other {
            [] => self.has_non_finite = true,
            [_] => {}
            [place, parts @ ..] => {
                let counters = self.counters_from(number(place) as i64, parts.len());
                counters.iter_mut().zip(parts).for_each(|(counter, part)| *counter += number(part));
            }
        }
    }

    /// The place and the digits, each from -2^63 up to 2^63, which one sum has only one set of.
    fn value(&self) -> Value {
        let mut carry = 0;
        let digits = self.counters.iter().chain(&[0, 0]).map(|counter| {
            let digit = i128::from((carry + counter) as i64);
            carry = (carry + counter - digit) >> 64;
            digit
        });
        let digits: Vec<_> = digits.collect();
        let used = digits.iter().position(|digit| *digit != 0).zip(digits.iter().rposition(|digit| *digit != 0));
        match used {
            _ if self.has_non_finite => Value::List(Vec::new()),
            Some((first, last)) => {
                [i128::from(self.lowest) + first as i128].iter().chain(&digits[first..=last]).copied().collect()
            }
            None => Value::from_iter([0i128]),
        }
    }
}

pub fn entries() -> Vec<Entry> {
    vec![aggregate(
        "_exact_products(double, double) -> array<decimal(38,0)>!",
        fold!(Sum; call;
        add |sum, left: f64, right: f64| sum.add(left, right);
        merge |sum, other: Vec<Value>| sum.merge(&other);
        value |sum| sum.value();
        whole |call, sum: &mut Sum, args, rows| sum.add_columns(call, args, rows);
        owns 100),
    )]
}
