//! Comparisons, in Spark's order: the zeros are equal, and NaN is the greatest number.

use std::cmp::Ordering;

use arrow::array::{BooleanArray, Datum, Float32Array, Float64Array, Scalar};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::kernels::cmp;
use arrow::datatypes::{ArrowPrimitiveType, DataType as Stored, Float32Type, Float64Type, Int32Type, Int64Type};

use super::prelude::*;
use crate::base::{Builder, mask_of, mask_of_pairs};

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("_equal(any, any) -> boolean", |_, args| compare(args, Ordering::is_eq, cmp::eq)).safe(),
        scalar("_less(any, any) -> boolean", |_, args| compare(args, Ordering::is_lt, cmp::lt)).safe(),
        scalar("_at_most(any, any) -> boolean", |_, args| at_most(args)).safe(),
        scalar("_greater(any, any) -> boolean", |_, args| compare(args, Ordering::is_gt, cmp::gt)).safe(),
        scalar("_at_least(any, any) -> boolean", |_, args| compare(args, Ordering::is_ge, cmp::gt_eq)).safe(),
        scalar("_same(any, any) -> boolean!", |_, args| {
            Ok(Arc::new(same(&canonical(&args[0]), &canonical(&args[1]))?))
        })
        .safe(),
        scalar("_in(any, any...) -> boolean", membership).safe(),
        sql("equal_null(any, any)", "$0 <=> $1"),
        sql("between(any, any, any)", "$0 >= $1 and $0 <= $2"),
        scalar("not !(boolean) -> boolean", |_, args| Ok(Arc::new(arrow::compute::not(args[0].as_boolean())?)))
            .shown("(NOT {0})")
            .safe(),
        scalar("isnull(any) -> boolean!", |_, args| Ok(Arc::new(arrow::compute::is_null(&args[0])?)))
            .shown("({0} IS NULL)")
            .safe(),
        scalar("isnotnull(any) -> boolean!", |_, args| Ok(Arc::new(arrow::compute::is_not_null(&args[0])?)))
            .shown("({0} IS NOT NULL)")
            .safe(),
        scalar("isnan(double) -> boolean!", |_, args| {
            let numbers = args[0].as_primitive::<Float64Type>();
            let nans = BooleanArray::from_unary(numbers, f64::is_nan).into_parts().0;
            Ok(Arc::new(BooleanArray::from(
                numbers.nulls().map_or_else(|| nans.clone(), |nulls| &nans & nulls.inner()),
            )))
        })
        .safe(),
        scalar("greatest(O, O, O...) -> T", rows!(|values: Rest| values.0.into_iter().rev().max())).safe(),
        scalar(
            "least(O, O, O...) -> T",
            rows!(|values: Rest| values.0.into_iter().filter(|value| !value.is_null()).min()),
        )
        .safe(),
    ]
}

/// Hands two arguments to an Arrow kernel, a constant as a scalar.
pub fn with_operands<T>(left: &ArrayRef, right: &ArrayRef, kernel: impl Fn(&dyn Datum, &dyn Datum) -> T) -> T {
    match left.len().cmp(&right.len()) {
        Ordering::Less => kernel(&Scalar::new(left), right),
        Ordering::Greater => kernel(left, &Scalar::new(right)),
        Ordering::Equal => kernel(left, right),
    }
}

fn has_floats(stored: &Stored) -> bool {
    match stored {
        Stored::List(element) => has_floats(element.data_type()),
        Stored::Struct(fields) => fields.iter().any(|field| has_floats(field.data_type())),
        other => other.is_floating(),
    }
}

/// Gives equal floats equal bits, so that Arrow's total order and hashes agree with Spark's.
pub fn canonical(column: &ArrayRef) -> ArrayRef {
    match column.data_type() {
        Stored::Float64 => Arc::<Float64Array>::new(
            column.as_primitive::<Float64Type>().unary(|x| if x.is_nan() { f64::NAN } else { x + 0.0 }),
        ),
        Stored::Float32 => Arc::<Float32Array>::new(
            column.as_primitive::<Float32Type>().unary(|x| if x.is_nan() { f32::NAN } else { x + 0.0 }),
        ),
        stored if has_floats(stored) => {
            let mut out = Builder::stored(stored, column.len());
            (0..column.len()).for_each(|row| out.push(&Value::at(column, row).canonical()));
            out.finish()
        }
        _ => column.clone(),
    }
}

type Comparison = fn(&dyn Datum, &dyn Datum) -> std::result::Result<BooleanArray, arrow::error::ArrowError>;

/// A column against a constant, or integers against integers. `None` leaves other cases to Arrow.
#[allow(clippy::neg_cmp_op_on_partial_ord, reason = "a NaN must pass as the greatest number")]
fn compare_numbers<T: ArrowPrimitiveType>(args: &[ArrayRef], test: fn(Ordering) -> bool) -> Option<BooleanArray> {
    let swapped = args[0].len() < args[1].len();
    let [left, right] = [swapped, !swapped].map(|second| args[usize::from(second)].as_primitive::<T>());
    let holds = [Ordering::Less, Ordering::Equal, Ordering::Greater]
        .map(|order| test(if swapped { order.reverse() } else { order }));
    macro_rules! by_test {
        ($mask:ident($($values:expr),*), |$($name:ident),*| $left:ident, $right:ident) => {
            match holds {
                [true, false, _] => $mask($($values),*, |$($name),*| $left < $right),
                [true, true, _] => $mask($($values),*, |$($name),*| $left <= $right),
                [false, true, false] => $mask($($values),*, |$($name),*| $left == $right),
                [false, true, true] => $mask($($values),*, |$($name),*| !($left < $right)),
                [false, false, _] => $mask($($values),*, |$($name),*| !($left <= $right)),
            }
        };
    }
    if left.len() == right.len() {
        let (lefts, rights) = (&left.values()[..], &right.values()[..]);
        let mask =
            (!T::DATA_TYPE.is_floating()).then(|| by_test!(mask_of_pairs(lefts, rights), |own, other| own, other))?;
        return Some(BooleanArray::new(mask, NullBuffer::union(left.nulls(), right.nulls())));
    }
    let constant = right.iter().next().flatten().filter(|constant| constant.partial_cmp(constant).is_some())?;
    Some(BooleanArray::new(by_test!(mask_of(left.values()), |own| own, constant), left.nulls().cloned()))
}

fn compare(args: &[ArrayRef], test: fn(Ordering) -> bool, kernel: Comparison) -> Result<ArrayRef> {
    let numbers = match args[0].data_type() {
        Stored::Int32 => compare_numbers::<Int32Type>(args, test),
        Stored::Int64 => compare_numbers::<Int64Type>(args, test),
        Stored::Float64 => compare_numbers::<Float64Type>(args, test),
        _ => None,
    };
    if let Some(outcome) = numbers {
        return Ok(Arc::new(outcome));
    }
    if !args[0].data_type().is_nested() {
        return Ok(Arc::new(with_operands(&canonical(&args[0]), &canonical(&args[1]), kernel)?));
    }
    let outcome = |row| match (Value::at(&args[0], row), Value::at(&args[1], row)) {
        (Value::Null, _) | (_, Value::Null) => None,
        (left, right) => Some(test(left.cmp(&right))),
    };
    Ok(Arc::new((0..row_count(args)).map(outcome).collect::<BooleanArray>()))
}

pub fn at_most(args: &[ArrayRef]) -> Result<ArrayRef> {
    compare(args, Ordering::is_le, cmp::lt_eq)
}

/// Equality of canonical columns, under which null equals null.
pub fn same(left: &ArrayRef, right: &ArrayRef) -> Result<BooleanArray> {
    if left.data_type().is_nested() {
        return Ok(BooleanBuffer::collect_bool(left.len().max(right.len()), |row| {
            Value::at(left, row) == Value::at(right, row)
        })
        .into());
    }
    Ok(with_operands(left, right, cmp::not_distinct)?)
}

fn membership(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    let rows = row_count(args);
    if args.len() > 12 && args[1..].iter().all(|choice| choice.len() == 1) {
        let choices: hashbrown::HashSet<Value> = args[1..].iter().map(|choice| Value::at(choice, 0)).collect();
        let (choices, unknown) = (&choices, choices.contains(&Value::Null));
        return rows!(|value: Value| Some(choices.contains(&value)).filter(|found| *found || !unknown))(call, args);
    }
    let mut found =
        BooleanArray::new(BooleanBuffer::new_unset(rows), NullBuffer::union(None, spread(&args[0], rows)?.nulls()));
    for choice in &args[1..] {
        let equal = spread(&compare(&[args[0].clone(), choice.clone()], Ordering::is_eq, cmp::eq)?, rows)?;
        found = arrow::compute::or_kleene(&found, equal.as_boolean())?;
    }
    Ok(Arc::new(found))
}
