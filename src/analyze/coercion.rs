//! Which type two others meet in, and which casts happen unasked.

use crate::base::{DataType, Field};

use DataType::*;

const NUMBERS: [DataType; 6] = [Byte, Short, Int, Long, Float, Double];

/// The type that holds both. With `texts`, text may meet other types.
pub fn wider(left: &DataType, right: &DataType, ansi: bool, texts: bool) -> Option<DataType> {
    let inner = |left: &DataType, right: &DataType| wider(left, right, ansi, texts);
    let rank = |kind: &DataType| NUMBERS.iter().position(|number| number == kind);
    Some(match (left, right) {
        _ if left == right => left.clone(),
        (Null, other) | (other, Null) => other.clone(),
        (Decimal(..), Float | Double) | (Float | Double, Decimal(..)) => Double,
        (Decimal(..), other) | (other, Decimal(..)) if other.is_numeric() => {
            let ((p1, s1), (p2, s2)) = (left.digits(), right.digits());
            let whole = (p1 - s1).max(p2 - s2);
            // Past 38 digits, those before the point are kept.
            Decimal((whole + s1.max(s2)).min(38), s1.max(s2).min(38 - whole))
        }
        (Float, other) | (other, Float) if ansi && other.is_integral() => Double,
        _ if let (Some(left), Some(right)) = (rank(left), rank(right)) => NUMBERS[left.max(right)].clone(),
        (Timestamp, other) | (other, Timestamp) if other.is_datetime() => Timestamp,
        (Date, TimestampNtz) | (TimestampNtz, Date) => TimestampNtz,
        (YearMonth(a, b), YearMonth(c, d)) => YearMonth(*a.min(c), *b.max(d)),
        (DayTime(a, b), DayTime(c, d)) => DayTime(*a.min(c), *b.max(d)),
        (Array(left, a), Array(right, b)) => DataType::array(inner(left, right)?, *a || *b),
        (Map(k1, v1, a), Map(k2, v2, b)) => DataType::map(inner(k1, k2)?, inner(v1, v2)?, *a || *b),
        (Struct(left), Struct(right)) if left.len() == right.len() => {
            let field = |(left, right): (&Field, &Field)| {
                let data_type =
                    inner(&left.data_type, &right.data_type).filter(|_| left.name.eq_ignore_ascii_case(&right.name))?;
                Some(Field { data_type, nullable: left.nullable || right.nullable, ..left.clone() })
            };
            Struct(left.iter().zip(right.iter()).map(field).collect::<Option<_>>()?)
        }
        (String, other) | (other, String) if texts && !other.is_nested() => match other {
            Boolean | Binary if !ansi => return None,
            _ if !ansi => String,
            _ if other.is_interval() => return None,
            _ if other.is_integral() => Long,
            _ if other.is_numeric() => Double,
            _ => other.clone(),
        },
        _ => return None,
    })
}

pub fn widest<'a>(types: impl IntoIterator<Item = &'a DataType>, ansi: bool, texts: bool) -> Option<DataType> {
    let mut types: Vec<_> = types.into_iter().collect();
    // With ANSI mode off, text takes in types that would not meet each other.
    types.sort_by_key(|kind| !ansi && **kind != String);
    types.into_iter().try_fold(Null, |so_far, next| wider(&so_far, next, ansi, texts))
}

/// The type in which two values are compared.
pub fn compared_as(left: &DataType, right: &DataType, ansi: bool, equality: bool) -> Option<DataType> {
    match (left, right) {
        (String, Decimal(..)) | (Decimal(..), String) => Some(Double),
        (String, other) | (other, String) if !ansi && !other.is_nested() && *other != Null => Some(other.clone()),
        (Boolean, other) | (other, Boolean) if !ansi && equality && other.is_numeric() => Some(other.clone()),
        // The names of fields don't matter here.
        (Struct(left), Struct(right)) if left.len() == right.len() => {
            let field = |(left, right): (&Field, &Field)| {
                Some(Field::new(&left.name, compared_as(&left.data_type, &right.data_type, ansi, equality)?, true))
            };
            left.iter().zip(right.iter()).map(field).collect::<Option<_>>().map(Struct)
        }
        _ => wider(left, right, ansi, !left.is_nested()),
    }
}

/// Whether a function that wants `to` takes `from`.
pub fn casts_implicitly(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        (Null, _) => true,
        (Array(from, _), Array(to, _)) => casts_implicitly(from, to),
        (Map(k1, v1, _), Map(k2, v2, _)) => casts_implicitly(k1, k2) && casts_implicitly(v1, v2),
        (Struct(from), Struct(to)) => {
            from.len() == to.len()
                && from.iter().zip(to.iter()).all(|(from, to)| casts_implicitly(&from.data_type, &to.data_type))
        }
        _ if from.is_nested() || to.is_nested() => from == to,
        (String, _) | (_, String) => !to.is_interval(),
        _ => from == to || from.is_numeric() && to.is_numeric() || from.is_datetime() && to.is_datetime(),
    }
}
