//! Arithmetic on two numbers of one type, or on two decimals. `analyze::operators` casts them so.

use arrow::array::{Datum, Decimal128Array};
use arrow::buffer::NullBuffer;
use arrow::compute::kernels::numeric;
use arrow::datatypes::Decimal128Type;
use arrow::error::ArrowError;
use bigdecimal::ToPrimitive;

use super::compare::with_operands;
use super::decimal::{self, Scaled};
use super::prelude::*;

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("_add(any, any)", add).typed(|call| Ok(result(call, sum_digits))).ansi(),
        scalar("_subtract(any, any)", subtract).typed(|call| Ok(result(call, sum_digits))).ansi(),
        scalar("_multiply(any, any)", multiply)
            .typed(|call| Ok(result(call, |(p1, s1), (p2, s2)| (p1 + p2 + 1, s1 + s2))))
            .ansi(),
        scalar(
            "_divide(double, double) -> double?",
            rows!(|left: f64, right: f64| left / nonzero(right, "DIVIDE_BY_ZERO")?),
        )
        .ansi(),
        scalar(
            "_divide(decimal, decimal) -> ?",
            rows!(call, |left: i128, right: i128| {
                let (left, right) = scaled(call, left, nonzero(right, "DIVIDE_BY_ZERO")?);
                decimal::divide(left, right, &call.result)?
            }),
        )
        .typed(|call| Ok(result(call, quotient_digits)))
        .ansi(),
        scalar("_remainder(any, any) -> ?", remainder).typed(|call| Ok(result(call, remainder_digits))).ansi(),
        scalar("_pmod(any, any) -> ?", remainder).typed(|call| Ok(result(call, remainder_digits))).ansi(),
        scalar(
            "_div(bigint, bigint) -> bigint?",
            rows!(call, |left: i64, right: i64| {
                checked(call, i128::from(left) / i128::from(nonzero(right, "DIVIDE_BY_ZERO")?))?
            }),
        )
        .ansi(),
        scalar(
            "_div(decimal, decimal) -> bigint?",
            rows!(call, |left: i128, right: i128| {
                let (left, right) = scaled(call, left, nonzero(right, "DIVIDE_BY_ZERO")?);
                let (left, right) = decimal::aligned(left, right);
                (left / right).to_i128().filter(|quotient| decimal::fits(*quotient, 38)).map(|quotient| quotient as i64)
            }),
        )
        .ansi(),
        scalar("negative(numeric) -> $0", negative),
        scalar("negative(interval) -> $0", negative),
        sql("u-(any)", "negative($0)").shown("(- {0})"),
        sql("positive(numeric)", "$0").shown("(+ {0})"),
        sql("positive(interval)", "$0").shown("(+ {0})"),
        scalar("abs(numeric) -> $0", absolute),
        scalar("abs(interval) -> $0", absolute),
        scalar("&(I, I) -> T", rows!(|left: i64, right: i64| left & right)).shown("({0} & {1})").safe(),
        scalar("|(I, I) -> T", rows!(|left: i64, right: i64| left | right)).shown("({0} | {1})").safe(),
        scalar("^(I, I) -> T", rows!(|left: i64, right: i64| left ^ right)).shown("({0} ^ {1})").safe(),
        scalar("~(integral) -> $0", rows!(|number: i64| !number)).shown("~{0}").safe(),
        scalar("shiftleft(int, int) -> int", rows!(|number: i64, by: i64| (number as i32).wrapping_shl(by as u32))),
        scalar("shiftleft(bigint, int) -> bigint", rows!(|number: i64, by: i64| number.wrapping_shl(by as u32))),
        scalar("shiftright(int, int) -> int", rows!(|number: i64, by: i64| (number as i32).wrapping_shr(by as u32))),
        scalar("shiftright(bigint, int) -> bigint", rows!(|number: i64, by: i64| number.wrapping_shr(by as u32))),
        scalar(
            "shiftrightunsigned(int, int) -> int",
            rows!(|number: i64, by: i64| (number as u32).wrapping_shr(by as u32) as i32),
        ),
        scalar(
            "shiftrightunsigned(bigint, int) -> bigint",
            rows!(|number: i64, by: i64| (number as u64).wrapping_shr(by as u32) as i64),
        ),
        sql("<<(any, any)", "shiftleft($0, $1)").shown("({0} << {1})"),
        sql(">>(any, any)", "shiftright($0, $1)").shown("({0} >> {1})"),
        sql(">>>(any, any)", "shiftrightunsigned($0, $1)").shown("({0} >>> {1})"),
        sql("bit_count(boolean)", "cast($0 as int)"),
        scalar("bit_count(integral) -> int", rows!(|number: i64| number.count_ones() as usize)),
        scalar(
            "bit_get getbit(integral, int) -> tinyint",
            rows!(call, |number: i64, at: i64| {
                let width = i64::from(call.types[0].bounds().1.count_ones()) + 1;
                if !(0..width).contains(&at) {
                    fail!(
                        IllegalArgument,
                        "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE",
                        "A bit's position must lie from 0 to {}, not at {at}.",
                        width - 1
                    );
                }
                number >> at & 1
            }),
        ),
        sql("try_add(any, any) -> ?", "$0 + $1"),
        sql("try_subtract(any, any) -> ?", "$0 - $1"),
        sql("try_multiply(any, any) -> ?", "$0 * $1"),
        sql("try_divide(any, any) -> ?", "$0 / $1"),
        sql("mod try_mod(any, any)", "$0 % $1"),
    ]
}

type Digits = (u8, u8);

fn result(call: &Call, digits: fn(Digits, Digits) -> Digits) -> DataType {
    if !call.types[0].is_decimal() {
        return call.types[0].clone();
    }
    let (precision, scale) = digits(call.types[0].digits(), call.types[1].digits());
    decimal::adjusted(precision, scale)
}

fn sum_digits((p1, s1): Digits, (p2, s2): Digits) -> Digits {
    ((p1 - s1).max(p2 - s2) + s1.max(s2) + 1, s1.max(s2))
}

fn quotient_digits((p1, s1): Digits, (p2, s2): Digits) -> Digits {
    let scale = (s1 + p2 + 1).max(6);
    (p1 - s1 + s2 + scale, scale)
}

fn remainder_digits((p1, s1): Digits, (p2, s2): Digits) -> Digits {
    ((p1 - s1).min(p2 - s2) + s1.max(s2), s1.max(s2))
}

#[inline]
fn scaled(call: &Call, left: i128, right: i128) -> (Scaled, Scaled) {
    ((left, call.types[0].scale()), (right, call.types[1].scale()))
}

#[inline]
pub fn nonzero<N: Default + PartialEq>(divisor: N, condition: &'static str) -> Result<N> {
    if divisor == N::default() {
        fail!(Arithmetic, condition, "Division by zero. Use try_divide or try_mod to get null instead.");
    }
    Ok(divisor)
}

/// An exact result as the call's integer type.
#[inline]
pub fn checked(call: &Call, exact: i128) -> Result<i64> {
    let (least, greatest) = call.result.bounds();
    if (i128::from(least)..=greatest.into()).contains(&exact) || call.wraps() && !call.result.is_interval() {
        return Ok(exact as i64);
    }
    let condition = match call.result {
        DataType::Byte | DataType::Short if call.name.starts_with('_') => "BINARY_ARITHMETIC_OVERFLOW",
        DataType::YearMonth(..) | DataType::DayTime(..) => "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION",
        _ => "ARITHMETIC_OVERFLOW",
    };
    fail!(
        Arithmetic,
        condition,
        "{exact} does not fit {}. Use a wider type, or a try_ function to get null.",
        call.result
    )
}

/// Arrow's kernel, unless the numbers are decimals or one overflows.
fn whole_columns(
    call: &Call,
    args: &[ArrayRef],
    kernel: fn(&dyn Datum, &dyn Datum) -> std::result::Result<ArrayRef, ArrowError>,
) -> Option<Result<ArrayRef>> {
    (!call.result.is_decimal()).then(|| with_operands(&args[0], &args[1], kernel).ok().map(Ok))?
}

/// Decimals of up to 63 bits, whose result needs no rounding and fits: the usual case. `exact` gets
/// the two unscaled numbers.
#[inline(always)]
fn small_decimals(
    call: &Call,
    args: &[ArrayRef],
    scale: u8,
    exact: impl Fn(i128, i128) -> i128,
) -> Option<Result<ArrayRef>> {
    let [left, right] = [0, 1].map(|at| args[at].as_primitive::<Decimal128Type>());
    let rows = row_count(args);
    if scale != call.result.scale() || args.iter().any(|arg| arg.len() < rows && arg.null_count() > 0) {
        return None;
    }
    let (limit, mut wide, mut overflows) = (decimal::power(call.result.digits().0), 0, false);
    let mut each = |left: i128, right: i128| {
        wide |= (left as i64 as i128 ^ left) | (right as i64 as i128 ^ right);
        let result = exact((left as i64).into(), (right as i64).into());
        overflows |= result.wrapping_add(limit - 1) as u128 >= (2 * (limit as u128) - 1);
        result
    };
    let values: Vec<i128> = match (&left.values()[..], &right.values()[..]) {
        ([left], rights) => rights.iter().map(|right| each(*left, *right)).collect(),
        (lefts, [right]) => lefts.iter().map(|left| each(*left, *right)).collect(),
        (lefts, rights) => lefts.iter().zip(rights).map(|(left, right)| each(*left, *right)).collect(),
    };
    let [left, right] = [left, right].map(|side| side.nulls().filter(|_| side.len() == rows));
    let result =
        Decimal128Array::new(values.into(), NullBuffer::union(left, right)).with_data_type(call.result.stored());
    (wide == 0 && !overflows).then(|| Ok(Arc::new(result) as ArrayRef))
}

fn add(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    whole_columns(call, args, numeric::add).unwrap_or_else(|| sum::<1>(call, args))
}

fn subtract(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    whole_columns(call, args, numeric::sub).unwrap_or_else(|| sum::<-1>(call, args))
}

fn sum<const SIGN: i128>(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    if !call.result.is_decimal() {
        return rows!(call, |left: i128, right: i128| checked(call, left + SIGN * right)?)(call, args);
    }
    let scale = call.types[0].scale().max(call.types[1].scale());
    if let [Ok(left_unit), Ok(right_unit)] =
        [0, 1].map(|at| i64::try_from(decimal::power(scale - call.types[at].scale())))
        && let Some(sums) = small_decimals(call, args, scale, |left, right| {
            left * i128::from(left_unit) + SIGN * (right * i128::from(right_unit))
        })
    {
        return sums;
    }
    rows!(call, |left: i128, right: i128| {
        let (left, right) = scaled(call, left, SIGN * right);
        decimal::add(left, right, &call.result)?
    })(call, args)
}

fn multiply(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    whole_columns(call, args, numeric::mul).unwrap_or_else(|| match call.result.is_decimal() {
        true if let Some(products) =
            small_decimals(call, args, call.types[0].scale() + call.types[1].scale(), |left, right| left * right) =>
        {
            products
        }
        true => rows!(call, |left: i128, right: i128| {
            let (left, right) = scaled(call, left, right);
            decimal::multiply(left, right, &call.result)?
        })(call, args),
        false => rows!(call, |left: i128, right: i128| checked(call, left * right)?)(call, args),
    })
}

fn remainder(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    const BY_ZERO: &str = "REMAINDER_BY_ZERO";
    let positive = call.name == "_pmod";
    match call.result {
        DataType::Decimal(..) => rows!(call, |left: i128, right: i128| {
            let (left, right) = scaled(call, left, nonzero(right, BY_ZERO)?);
            decimal::remainder(left, right, positive, &call.result)?
        })(call, args),
        DataType::Float | DataType::Double => {
            rows!(call, |left: f64, right: f64| match left % nonzero(right, BY_ZERO)? {
                rest if positive && rest < 0.0 && call.result == DataType::Float =>
                    f64::from((rest + right) as f32) % right,
                rest if positive && rest < 0.0 => (rest + right) % right,
                rest => rest,
            })(call, args)
        }
        _ => rows!(|left: i64, right: i64| match left.wrapping_rem(nonzero(right, BY_ZERO)?) {
            rest if positive && rest < 0 => rest.wrapping_add(right).wrapping_rem(right),
            rest => rest,
        })(call, args),
    }
}

fn negated(call: &Call, value: Value) -> Result<Value> {
    Ok(match value {
        Value::Int(number) => checked(call, -i128::from(number))?.into(),
        Value::Float(number) => (-number).into(),
        Value::Decimal(number) => (-number).into(),
        parts => parts.into_items().into_iter().map(|part| negated(call, part)).collect::<Result<_>>()?,
    })
}

fn negative(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    if call.result.is_floating() {
        return rows!(|number: f64| -number)(call, args);
    }
    rows!(call, |value: Value| negated(call, value)?)(call, args)
}

fn absolute(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    if call.result.is_floating() {
        return rows!(|number: f64| number.abs())(call, args);
    }
    rows!(call, |value: Value| match value {
        Value::Float(number) => number.abs().into(),
        Value::Int(..0) | Value::Decimal(..0) => negated(call, value)?,
        _ => value,
    })(call, args)
}
