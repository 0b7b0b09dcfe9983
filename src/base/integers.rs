//! Loops over columns of 32-bit and 64-bit integers, which most keys are.

use arrow::array::ArrayRef;

use super::dispatch::vectorised;

/// Runs `$body` with a column's values as a slice, whichever the width; or else gives `$other`.
macro_rules! with_integers {
    ($column:expr, |$values:ident| $body:expr, $other:expr) => {{
        use arrow::array::AsArray;
        if let Some(column) = $column.as_primitive_opt::<arrow::datatypes::Int64Type>() {
            let $values = &column.values()[..];
            #[allow(clippy::useless_conversion)]
            let result = $body;
            result
        } else if let Some(column) = $column.as_primitive_opt::<arrow::datatypes::Int32Type>() {
            let $values = &column.values()[..];
            $body
        } else {
            $other
        }
    }};
}

/// The least and the greatest value, with whatever lies under its nulls.
pub fn integer_bounds(column: &ArrayRef) -> Option<(i64, i64)> {
    with_integers!(
        column,
        |values| {
            let first = *values.first()?;
            let (low, high) =
                vectorised!(values.iter().fold((first, first), |(low, high), own| (low.min(*own), high.max(*own))));
            Some((i64::from(low), i64::from(high)))
        },
        None
    )
}
