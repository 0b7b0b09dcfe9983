//! One value in its stored form, ordered and hashed as Spark compares it.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use arrow::array::{Array, AsArray};
use arrow::datatypes::{DataType as Stored, *};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// Any integer, date, timestamp, year-month or day-time interval.
    Int(i64),
    Float(f64),
    /// Unscaled.
    Decimal(i128),
    Text(String),
    Bytes(Vec<u8>),
    /// An array's elements, a struct's fields, or a map's pairs.
    List(Vec<Value>),
}

/// Spark's order: the zeros are equal, and NaN equals itself and follows everything else.
#[inline]
fn compare_floats(left: f64, right: f64) -> Ordering {
    left.partial_cmp(&right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
}

impl Value {
    /// The value of a row. An array of one value is a constant, which stands for every row.
    pub fn at(array: &dyn Array, row: usize) -> Value {
        let row = if array.len() == 1 { 0 } else { row };
        if array.is_null(row) {
            return Value::Null;
        }
        match array.data_type() {
            Stored::Boolean => Value::Bool(array.as_boolean().value(row)),
            Stored::Int8 => Value::Int(array.as_primitive::<Int8Type>().value(row).into()),
            Stored::Int16 => Value::Int(array.as_primitive::<Int16Type>().value(row).into()),
            Stored::Int32 => Value::Int(array.as_primitive::<Int32Type>().value(row).into()),
            Stored::Int64 => Value::Int(array.as_primitive::<Int64Type>().value(row)),
            Stored::Float32 => Value::Float(array.as_primitive::<Float32Type>().value(row).into()),
            Stored::Float64 => Value::Float(array.as_primitive::<Float64Type>().value(row)),
            Stored::Decimal128(..) => Value::Decimal(array.as_primitive::<Decimal128Type>().value(row)),
            Stored::LargeUtf8 => Value::Text(array.as_string::<i64>().value(row).to_string()),
            Stored::LargeBinary => Value::Bytes(array.as_binary::<i64>().value(row).to_vec()),
            Stored::List(_) => {
                let list = array.as_list::<i32>();
                let span = list.offsets()[row] as usize..list.offsets()[row + 1] as usize;
                span.map(|at| Value::at(list.values(), at)).collect()
            }
            _ => array.as_struct().columns().iter().map(|field| Value::at(field, row)).collect(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    pub fn int(&self) -> Option<i64> {
        if let Value::Int(number) = self { Some(*number) } else { None }
    }

    pub fn float(&self) -> Option<f64> {
        if let Value::Float(number) = self { Some(*number) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    /// The parts of a nested value; null has none.
    pub fn items(&self) -> &[Value] {
        if let Value::List(items) = self { items } else { &[] }
    }

    pub fn into_items(self) -> Vec<Value> {
        if let Value::List(items) = self { items } else { Vec::new() }
    }

    pub fn pair(first: Value, second: Value) -> Value {
        Value::List(vec![first, second])
    }

    /// Gives equal floats equal bits.
    pub fn canonical(self) -> Value {
        match self {
            Value::Float(number) if number.is_nan() => Value::Float(f64::NAN),
            Value::Float(number) => Value::Float(number + 0.0),
            Value::List(items) => items.into_iter().map(Value::canonical).collect(),
            other => other,
        }
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Value) -> Ordering {
        use Value::*;
        match (self, other) {
            (Bool(left), Bool(right)) => left.cmp(right),
            (Int(left), Int(right)) => left.cmp(right),
            (Float(left), Float(right)) => compare_floats(*left, *right),
            (Decimal(left), Decimal(right)) => left.cmp(right),
            (Text(left), Text(right)) => left.cmp(right),
            (Bytes(left), Bytes(right)) => left.cmp(right),
            (List(left), List(right)) => left.cmp(right),
            _ => other.is_null().cmp(&self.is_null()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Value::Null => {}
            Value::Bool(flag) => flag.hash(state),
            Value::Int(number) => number.hash(state),
            Value::Float(number) if number.is_nan() => state.write_u8(1),
            Value::Float(number) => (number + 0.0).to_bits().hash(state),
            Value::Decimal(number) => number.hash(state),
            Value::Text(text) => text.hash(state),
            Value::Bytes(bytes) => bytes.hash(state),
            Value::List(items) => items.hash(state),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Value {
                Value::$variant(source.into())
            }
        }
    )*};
}

value_from!(bool => Bool, i32 => Int, i64 => Int, f64 => Float, i128 => Decimal, &str => Text, String => Text, Vec<Value> => List);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(source: Option<T>) -> Value {
        source.map_or(Value::Null, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Value {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}
