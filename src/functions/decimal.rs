//! Decimal arithmetic: in 128 bits where that is exact, else in big numbers.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};

use super::text;
use crate::base::{DataType, Error, Result};

const POWERS: [i128; 39] = {
    let (mut powers, mut at) = ([1; 39], 1);
    while at < 39 {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

#[inline]
pub fn power(digits: u8) -> i128 {
    POWERS[digits as usize]
}

#[inline]
pub fn fits(unscaled: i128, precision: u8) -> bool {
    unscaled.unsigned_abs() < power(precision) as u128
}

pub fn big(unscaled: i128, scale: u8) -> BigDecimal {
    BigDecimal::new(unscaled.into(), scale.into())
}

/// The decimal that a double prints as, which is what Spark rounds.
pub fn of_float(number: f64) -> Option<BigDecimal> {
    number.is_finite().then(|| text::double(number).parse().ok())?
}

pub fn to_float(unscaled: i128, scale: u8) -> f64 {
    // Both are exact as doubles, so the quotient is rounded once.
    if unscaled.unsigned_abs() < 1 << 53 && scale <= 22 {
        return unscaled as i64 as f64 / power(scale) as f64;
    }
    format!("{unscaled}e-{scale}").parse().unwrap_or(f64::NAN)
}

#[cold]
fn out_of_range(number: &BigDecimal, to: &DataType) -> Error {
    error!(
        Arithmetic,
        "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
        "{number} does not fit {to}. Use a wider type, or a try_ function to get null."
    )
}

/// Rounds half up to the type's scale.
pub fn fit_big(number: &BigDecimal, to: &DataType) -> Result<i128> {
    let (precision, scale) = to.digits();
    let whole_digits = number.digits() as i64 - number.fractional_digit_count();
    if number.is_zero() || whole_digits < -40 {
        return Ok(0);
    }
    let rounded = (whole_digits <= 38)
        .then(|| number.with_scale_round(scale.into(), RoundingMode::HalfUp).as_bigint_and_scale().0.to_i128());
    rounded.flatten().filter(|unscaled| fits(*unscaled, precision)).ok_or_else(|| out_of_range(number, to))
}

#[inline]
fn times(left: i128, right: i128) -> Option<i128> {
    match (i64::try_from(left), i64::try_from(right)) {
        (Ok(left), Ok(right)) => Some(i128::from(left) * i128::from(right)),
        _ => left.checked_mul(right),
    }
}

fn divided_half_up(dividend: i128, divisor: i128) -> i128 {
    let away = (dividend % divisor).unsigned_abs() >= divisor.unsigned_abs().div_ceil(2);
    dividend / divisor + i128::from(away) * dividend.signum() * divisor.signum()
}

#[inline]
pub fn fit(unscaled: i128, from: u8, to: &DataType) -> Result<i128> {
    let (precision, scale) = to.digits();
    let rescaled = match from.checked_sub(scale) {
        Some(0) => Some(unscaled),
        Some(dropped) => Some(POWERS.get(dropped as usize).map_or(0, |divisor| divided_half_up(unscaled, *divisor))),
        None => times(unscaled, power(scale - from)),
    };
    rescaled.filter(|number| fits(*number, precision)).ok_or_else(|| out_of_range(&big(unscaled, from), to))
}

/// An unscaled number and its scale.
pub type Scaled = (i128, u8);

#[inline]
pub fn add(left: Scaled, right: Scaled, to: &DataType) -> Result<i128> {
    let scale = left.1.max(right.1);
    let aligned = |(number, own): Scaled| times(number, power(scale - own));
    match aligned(left).zip(aligned(right)).and_then(|(left, right)| left.checked_add(right)) {
        Some(sum) => fit(sum, scale, to),
        None => fit_big(&(big(left.0, left.1) + big(right.0, right.1)), to),
    }
}

#[inline]
pub fn multiply(left: Scaled, right: Scaled, to: &DataType) -> Result<i128> {
    match times(left.0, right.0) {
        Some(product) => fit(product, left.1 + right.1, to),
        None => fit_big(&(big(left.0, left.1) * big(right.0, right.1)), to),
    }
}

/// The divisor is not zero.
pub fn divide(left: Scaled, right: Scaled, to: &DataType) -> Result<i128> {
    let shift = (to.scale() + right.1).checked_sub(left.1).and_then(|digits| POWERS.get(digits as usize));
    if let Some(dividend) = shift.and_then(|shift| times(left.0, *shift)) {
        return fit(divided_half_up(dividend, right.0), to.scale(), to);
    }
    // One more digit, cut off, decides the rounding.
    let (dividend, divisor) = aligned(left, right);
    fit_big(
        &BigDecimal::new(
            dividend * BigInt::from(10).pow(u32::from(to.scale()) + 1) / divisor,
            i64::from(to.scale()) + 1,
        ),
        to,
    )
}

/// Both as integers of the larger scale.
pub fn aligned(left: Scaled, right: Scaled) -> (BigInt, BigInt) {
    let raised = |(number, scale): Scaled| BigInt::from(number) * power(left.1.max(right.1) - scale);
    (raised(left), raised(right))
}

pub fn remainder(left: Scaled, right: Scaled, positive: bool, to: &DataType) -> Result<i128> {
    let (dividend, divisor) = aligned(left, right);
    let mut rest = dividend % &divisor;
    if positive && rest.is_negative() {
        rest = (rest + &divisor) % divisor;
    }
    fit_big(&BigDecimal::new(rest, left.1.max(right.1).into()), to)
}

pub fn bounded(precision: u8, scale: u8) -> DataType {
    DataType::Decimal(precision.min(38), scale.min(38))
}

/// Past 38 digits, gives up digits after the point, but keeps six of them.
pub fn adjusted(precision: u8, scale: u8) -> DataType {
    match precision {
        ..=38 => DataType::Decimal(precision, scale),
        _ => DataType::Decimal(38, 38u8.saturating_sub(precision - scale).max(scale.min(6))),
    }
}
