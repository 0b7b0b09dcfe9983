//! Counts, sums and means.

use super::sums::{Sums, exact_add};
use crate::functions::arithmetic::checked;
use crate::functions::decimal;
use crate::functions::entry::Start;
use crate::functions::prelude::*;

pub fn entries() -> Vec<Entry> {
    macro_rules! combined {
        ($kind:ty, $combine:expr) => {
            fold!(Option<$kind>; call;
                add |total, x: $kind| *total = Some(total.map_or(x, |total| $combine(total, x)));
                merge |total, x: $kind| *total = Some(total.map_or(x, |total| $combine(total, x)));
                value |total| *total)
        };
    }
    vec![
        aggregate("count(any) -> bigint!", |call| {
            let general: Start = fold!(i64; call;
                add |count, present: ()| *count += 1;
                merge |count, more: i64| *count += more;
                value |count| *count);
            Sums::<i64>::start(general, call)
        }),
        aggregate(
            "count(any, any, any...) -> bigint!",
            fold!(i64; call;
            add |count, values: Rest| *count += i64::from(!values.0.iter().any(Value::is_null));
            merge |count, more: i64| *count += more;
            value |count| *count),
        ),
        sql("count_if(boolean)", "count(nullif($0, false))"),
        aggregate("_exact_sum(any) -> ?", |call| Sums::<i128>::start(combined!(i128, exact_add), call))
            .typed(|call| Ok(DataType::Decimal(call.types[0].digits().0, call.types[0].scale()))),
        aggregate("sum try_sum(double) -> double?", |call| {
            Sums::<f64>::start(combined!(f64, |total, x| 0.0 + total + x), call)
        }),
        sql("sum try_sum(integral)", "_whole_total(_exact_sum($0))"),
        sql("sum try_sum(decimal)", "_decimal_total(_exact_sum($0))"),
        sql("sum try_sum(length)", "_retyped(_whole_total(_exact_sum($0)), first($0))"),
        scalar("_whole_total(decimal) -> bigint", rows!(call, |total: i128| checked(call, total)?)),
        scalar("_decimal_total(decimal)", rows!(call, |total: i128| within(total, call.result.digits().0)?))
            .typed(|call| Ok(decimal::bounded(call.types[0].digits().0 + 10, call.types[0].scale())))
            .ansi(),
        scalar("_retyped(bigint, any) -> $1", rows!(call, |total: i128| checked(call, total)?)),
        sql("avg mean try_avg(double)", "sum($0) / nullif(count($0), 0)"),
        sql("avg mean try_avg(decimal)", "_decimal_mean(_exact_sum($0), count($0))"),
        sql("avg mean try_avg(length)", "sum($0) / nullif(count($0), 0)"),
        scalar(
            "_decimal_mean(decimal, bigint)",
            rows!(call, |total: i128, count: i128| {
                decimal::divide((within(total, 38)?, call.types[0].scale()), (count, 0), &call.result)?
            }),
        )
        .typed(|call| Ok(decimal::bounded(call.types[0].digits().0 + 4, call.types[0].scale() + 4)))
        .ansi(),
        aggregate("product(double) -> double?", combined!(f64, std::ops::Mul::mul)),
        aggregate("bit_and(integral) -> $0?", combined!(i64, std::ops::BitAnd::bitand)),
        aggregate("bit_or(integral) -> $0?", combined!(i64, std::ops::BitOr::bitor)),
        aggregate("bit_xor(integral) -> $0?", combined!(i64, std::ops::BitXor::bitxor)),
        aggregate("bool_and every(boolean) -> boolean?", combined!(bool, std::ops::BitAnd::bitand)),
        aggregate("bool_or some any(boolean) -> boolean?", combined!(bool, std::ops::BitOr::bitor)),
        aggregate("_least_integer(any) -> $0?", combined!(i64, i64::min)),
        aggregate("_greatest_integer(any) -> $0?", combined!(i64, i64::max)),
        aggregate(
            "_least_float(any) -> $0?",
            combined!(f64, |best: f64, x: f64| if x < best || best.is_nan() { x } else { best }),
        ),
        aggregate(
            "_greatest_float(any) -> $0?",
            combined!(f64, |best: f64, x: f64| if x > best || x.is_nan() { x } else { best }),
        ),
    ]
}

fn within(total: i128, precision: u8) -> Result<i128> {
    if !decimal::fits(total, precision) {
        fail!(
            Arithmetic,
            "ARITHMETIC_OVERFLOW",
            "A sum of decimals has more than {precision} digits. Use try_sum to get null instead."
        );
    }
    Ok(total)
}
