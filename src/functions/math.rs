//! Mathematical functions.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};

use super::decimal;
use super::prelude::*;

pub fn entries() -> Vec<Entry> {
    macro_rules! real {
        ($name:literal, $function:expr) => {
            scalar(concat!($name, "(double) -> double?"), rows!(|x: f64| $function(x))).upper().safe()
        };
    }
    vec![
        real!("sqrt", f64::sqrt),
        real!("cbrt", libm::cbrt),
        real!("exp", libm::exp),
        real!("expm1", libm::expm1),
        real!("sin", f64::sin),
        real!("cos", f64::cos),
        real!("tan", f64::tan),
        real!("cot", |x: f64| 1.0 / x.tan()),
        real!("sec", |x: f64| 1.0 / x.cos()),
        real!("csc", |x: f64| 1.0 / x.sin()),
        real!("asin", libm::asin),
        real!("acos", libm::acos),
        real!("atan", libm::atan),
        real!("sinh", f64::sinh),
        real!("cosh", libm::cosh),
        real!("tanh", f64::tanh),
        real!("asinh", libm::asinh),
        real!("acosh", libm::acosh),
        real!("atanh", |x: f64| 0.5 * (libm::log1p(x) - libm::log1p(-x))),
        real!("degrees", f64::to_degrees),
        real!("radians", f64::to_radians),
        real!("signum", sign),
        real!("sign", sign).shown("sign({})"),
        real!("rint", f64::round_ties_even).shown("rint({})"),
        real!("ln", |x| above(x, 0.0).map(libm::log)).shown("ln({})"),
        real!("log10", |x| above(x, 0.0).map(f64::log10)),
        real!("log2", |x| above(x, 0.0).map(|x| libm::log(x) / std::f64::consts::LN_2)),
        real!("log1p", |x| above(x, -1.0).map(libm::log1p)),
        sql("log(double)", "ln($0)").shown("LOG(E(), {0})"),
        scalar(
            "log(double, double) -> double?",
            rows!(|base: f64, x: f64| {
                above(base, 0.0).zip(above(x, 0.0)).map(|(base, x)| libm::log(x) / libm::log(base))
            }),
        )
        .upper(),
        scalar(
            "power(double, double) -> double",
            rows!(|x: f64, y: f64| if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { libm::pow(x, y) }),
        )
        .upper()
        .safe(),
        sql("pow(double, double)", "power($0, $1)"),
        scalar("atan2(double, double) -> double", rows!(|y: f64, x: f64| libm::atan2(y + 0.0, x + 0.0))).upper(),
        scalar("hypot(double, double) -> double", rows!(|x: f64, y: f64| x.hypot(y))).upper(),
        scalar("e() -> double", rows!(|| std::f64::consts::E)).upper(),
        scalar("pi() -> double", rows!(|| std::f64::consts::PI)).upper(),
        scalar("factorial(int) -> bigint?", rows!(|n: i64| (0..=20).contains(&n).then(|| (1..=n).product::<i64>()))),
        scalar("floor(double) -> bigint?", rows!(call, |x: f64| whole(call, x.floor())?)).upper(),
        sql("floor(bigint)", "$0").upper(),
        sql("floor(decimal)", "floor($0, 0)").typed(whole_type).upper(),
        scalar("floor(decimal, const int) -> ?", |call, args| round(call, args, RoundingMode::Floor))
            .typed(rounded_type),
        scalar("ceil(double) -> bigint?", rows!(call, |x: f64| whole(call, x.ceil())?)).upper(),
        sql("ceil(bigint)", "$0").upper(),
        sql("ceil(decimal)", "ceil($0, 0)").typed(whole_type).upper(),
        sql("ceiling(any)", "ceil($0)"),
        scalar("ceil ceiling(decimal, const int) -> ?", |call, args| round(call, args, RoundingMode::Ceiling))
            .typed(rounded_type),
        scalar("round(numeric, const int = 0) -> ?", |call, args| round(call, args, RoundingMode::HalfUp))
            .typed(rounded_type),
        scalar("bround(numeric, const int = 0) -> ?", |call, args| round(call, args, RoundingMode::HalfEven))
            .typed(rounded_type),
        scalar(
            "width_bucket(double, double, double, bigint) -> bigint?",
            rows!(|x: f64, from: f64, to: f64, count: i64| {
                let valid =
                    count > 0 && count < i64::MAX && !x.is_nan() && from != to && from.is_finite() && to.is_finite();
                let (x, from, to) = if from < to { (x, from, to) } else { (-x, -from, -to) };
                valid.then(|| {
                    if x < from {
                        0
                    } else if x >= to {
                        count + 1
                    } else {
                        (count as f64 * (x - from) / (to - from)) as i64 + 1
                    }
                })
            }),
        ),
        scalar("bin(bigint) -> string", rows!(|number: i64| format!("{number:b}"))),
        scalar(
            "conv(string, int, int) -> string?",
            rows!(call, |digits: &str, from: i64, to: i64| convert_base(call, digits.trim_matches(' '), from, to)?),
        ),
        scalar(
            "bitmap_bit_position(bigint) -> bigint",
            rows!(|n: i64| if n > 0 { (n - 1) % 32_768 } else { n.wrapping_neg() % 32_768 }),
        ),
        scalar(
            "bitmap_bucket_number(bigint) -> bigint",
            rows!(|n: i64| if n > 0 { 1 + (n - 1) / 32_768 } else { n / 32_768 }),
        ),
        scalar(
            "bitmap_count(binary) -> bigint",
            rows!(|bytes: &[u8]| bytes.iter().map(|byte| i64::from(byte.count_ones())).sum::<i64>()),
        ),
    ]
}

fn whole(call: &Call, x: f64) -> Result<i64> {
    if call.settings.ansi && x.abs() > i64::MAX as f64 {
        fail!(Arithmetic, "ARITHMETIC_OVERFLOW", "{x:e} does not fit bigint. Use round or rint, which give a double.");
    }
    Ok(x as i64)
}

fn sign(x: f64) -> f64 {
    if x == 0.0 { x } else { x.signum() }
}

fn above(x: f64, bound: f64) -> Option<f64> {
    if x <= bound { None } else { Some(x) }
}

fn whole_type(call: &Call) -> Result<DataType> {
    let (precision, scale) = call.types[0].digits();
    Ok(DataType::Decimal(precision - scale + u8::from(scale > 0), 0))
}

fn rounded_type(call: &Call) -> Result<DataType> {
    let DataType::Decimal(precision, scale) = call.types[0] else { return Ok(call.types[0].clone()) };
    let places = call.constant(1).int().unwrap_or(0).clamp(-40, 40);
    // Rounding up can add a digit.
    let whole = precision - scale + 1;
    Ok(match u8::try_from(places) {
        Ok(places) => decimal::bounded(whole + scale.min(places), scale.min(places)),
        Err(_) => decimal::bounded(whole.max((1 - places) as u8), 0),
    })
}

fn round(call: &Call, args: &[ArrayRef], mode: RoundingMode) -> Result<ArrayRef> {
    let rounded = move |number: BigDecimal, places: i64| {
        if places >= number.fractional_digit_count() { number } else { number.with_scale_round(places.max(-400), mode) }
    };
    match call.result {
        DataType::Decimal(..) => rows!(call, |number: i128, places: i64| decimal::fit_big(
            &rounded(decimal::big(number, call.types[0].scale()), places),
            &call.result
        )?)(call, args),
        DataType::Float | DataType::Double => rows!(|number: f64, places: i64| {
            round_short(number, places, mode).unwrap_or_else(|| {
                let exact = decimal::of_float(number).map(|exact| rounded(exact, places).to_scientific_notation());
                exact.and_then(|text| text.parse().ok()).unwrap_or(number)
            })
        })(call, args),
        _ => rows!(call, |number: i64, places: i64| {
            super::arithmetic::checked(call, rounded(number.into(), places).to_i128().unwrap_or(0))?
        })(call, args),
    }
}

/// Rounds to the nearest, where the result has few digits. Spark rounds the digits that a double prints
/// as, and only the double nearest to a halfway point prints as that point.
#[inline]
fn round_short(number: f64, places: i64, mode: RoundingMode) -> Option<f64> {
    let factor = decimal::power(u8::try_from(places).ok().filter(|places| *places <= 15)?) as i64 as f64;
    let below = Some(number.abs() * factor).filter(|scaled| *scaled < 1e12)? as i64;
    let halfway = (below as f64 + 0.5) / factor;
    let up = number.abs() > halfway || number.abs() == halfway && (mode == RoundingMode::HalfUp || below % 2 == 1);
    Some(((below + i64::from(up)) as f64 / factor).copysign(number) + 0.0)
}

/// Numbers are unsigned 64-bit, unless the base to convert to is negative.
fn convert_base(call: &Call, text: &str, from: i64, to: i64) -> Result<Option<String>> {
    if text.is_empty() || !(2..=36).contains(&from) || !(2..=36).contains(&to.abs()) {
        return Ok(None);
    }
    let mut negative = text.starts_with('-');
    let mut digits = text[usize::from(negative)..].chars().map_while(|c| c.to_digit(from as u32));
    let mut number = match digits
        .try_fold(0u64, |number, digit| number.checked_mul(from as u64)?.checked_add(digit.into()))
    {
        None if call.settings.ansi => fail!(Arithmetic, "ARITHMETIC_OVERFLOW", "conv: {text} does not fit in 64 bits."),
        number => number.unwrap_or(u64::MAX),
    };
    if negative && to > 0 {
        number = if (number as i64) < 0 { u64::MAX } else { number.wrapping_neg() };
    } else if to < 0 && (number as i64) < 0 {
        (number, negative) = (number.wrapping_neg(), true);
    }
    let sign = if negative && to < 0 { "-" } else { "" };
    Ok(Some(format!(
        "{sign}{}",
        bigdecimal::num_bigint::BigUint::from(number).to_str_radix(to.unsigned_abs() as u32).to_uppercase()
    )))
}
