//! Makes an Arrow array of any stored type, a value at a time.

use std::fmt::Write;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType as Stored;

use super::{DataType, Value, list_of, mask_of, struct_of};

enum Values {
    Bool(BooleanBufferBuilder),
    Int(Vec<i64>, Stored),
    Float(Vec<f64>, Stored),
    Decimal(Vec<i128>),
    Text(LargeStringBuilder),
    Bytes(LargeBinaryBuilder),
    List(Vec<usize>, Box<Builder>),
    Struct(Vec<Builder>),
}

pub struct Builder {
    values: Values,
    nulls: NullBufferBuilder,
}

impl Builder {
    pub fn new(data_type: &DataType, capacity: usize) -> Self {
        Builder::stored(&data_type.stored(), capacity)
    }

    pub fn stored(stored: &Stored, capacity: usize) -> Self {
        let values = match stored {
            Stored::Boolean => Values::Bool(BooleanBufferBuilder::new(capacity)),
            Stored::Float32 | Stored::Float64 => Values::Float(Vec::with_capacity(capacity), stored.clone()),
            Stored::Decimal128(..) => Values::Decimal(Vec::with_capacity(capacity)),
            Stored::LargeUtf8 => Values::Text(LargeStringBuilder::with_capacity(capacity, capacity * 8)),
            Stored::LargeBinary => Values::Bytes(LargeBinaryBuilder::with_capacity(capacity, 0)),
            Stored::List(element) => Values::List(Vec::new(), Box::new(Builder::stored(element.data_type(), capacity))),
            Stored::Struct(fields) => {
                Values::Struct(fields.iter().map(|field| Builder::stored(field.data_type(), capacity)).collect())
            }
            _ => Values::Int(Vec::with_capacity(capacity), stored.clone()),
        };
        Builder { values, nulls: NullBufferBuilder::new(capacity) }
    }

    #[inline]
    pub fn push(&mut self, value: &Value) {
        match (&mut self.values, value) {
            (Values::Int(values, _), Value::Int(number)) => values.push(*number),
            (Values::Float(values, _), Value::Float(number)) => values.push(*number),
            (Values::Decimal(values), Value::Decimal(number)) => values.push(*number),
            (Values::Bool(values), Value::Bool(flag)) => values.append(*flag),
            _ => return self.push_other(value),
        }
        self.nulls.append_non_null();
    }

    fn push_other(&mut self, value: &Value) {
        match (&mut self.values, value) {
            (Values::Text(values), Value::Text(text)) => values.append_value(text),
            (Values::Bytes(values), Value::Bytes(bytes)) => values.append_value(bytes),
            (Values::List(lengths, elements), Value::List(items)) => {
                lengths.push(items.len());
                items.iter().for_each(|item| elements.push(item));
            }
            (Values::Struct(fields), Value::List(items)) => {
                fields.iter_mut().zip(items).for_each(|(field, item)| field.push(item));
            }
            _ => {
                assert!(value.is_null(), "{value:?} is not of its column's type");
                return self.push_null();
            }
        }
        self.nulls.append_non_null();
    }

    #[inline]
    pub fn push_text(&mut self, text: &str) {
        let Values::Text(values) = &mut self.values else { panic!("text in a column of another type") };
        values.append_value(text);
        self.nulls.append_non_null();
    }

    pub fn push_joined<'a>(&mut self, parts: impl Iterator<Item = &'a str>) {
        if let Values::Text(values) = &mut self.values {
            // Writing to a builder can't fail.
            parts.for_each(|part| values.write_str(part).unwrap_or_default());
        }
        self.push_text("");
    }

    pub fn push_null(&mut self) {
        self.nulls.append_null();
        match &mut self.values {
            Values::Bool(values) => values.append(false),
            Values::Int(values, _) => values.push(0),
            Values::Float(values, _) => values.push(0.0),
            Values::Decimal(values) => values.push(0),
            Values::Text(values) => values.append_null(),
            Values::Bytes(values) => values.append_null(),
            Values::List(lengths, _) => lengths.push(0),
            Values::Struct(fields) => fields.iter_mut().for_each(Builder::push_null),
        }
    }

    /// Integers wrap to the stored width, as Java's do.
    pub fn finish(mut self) -> ArrayRef {
        let rows = self.nulls.len();
        let nulls = self.nulls.finish();
        macro_rules! narrowed {
            ($array:ty, $values:expr) => {
                Arc::new(<$array>::new($values.iter().map(|number| *number as _).collect(), nulls))
            };
        }
        match self.values {
            Values::Bool(mut values) => Arc::new(BooleanArray::new(values.finish(), nulls)),
            Values::Int(values, Stored::Int8) => narrowed!(Int8Array, values),
            Values::Int(values, Stored::Int16) => narrowed!(Int16Array, values),
            Values::Int(values, Stored::Int32) => narrowed!(Int32Array, values),
            Values::Int(values, _) => Arc::new(Int64Array::new(values.into(), nulls)),
            Values::Float(values, Stored::Float32) => narrowed!(Float32Array, values),
            Values::Float(values, _) => Arc::new(Float64Array::new(values.into(), nulls)),
            Values::Decimal(values) => decimals(values, nulls),
            Values::Text(mut values) => Arc::new(values.finish()),
            Values::Bytes(mut values) => Arc::new(values.finish()),
            Values::List(lengths, elements) => {
                list_of(arrow::buffer::OffsetBuffer::from_lengths(lengths), elements.finish(), nulls)
            }
            Values::Struct(fields) => struct_of(fields.into_iter().map(Builder::finish).collect(), nulls, rows),
        }
    }
}

fn decimals(unscaled: Vec<i128>, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(Decimal128Array::new(unscaled.into(), nulls).with_data_type(Stored::Decimal128(38, 0)))
}

pub fn array_of(values: &[Value], data_type: &DataType) -> ArrayRef {
    let mut builder = Builder::new(data_type, values.len());
    values.iter().for_each(|value| builder.push(value));
    builder.finish()
}

pub fn nulls_at(absent: &[usize], rows: usize) -> NullBufferBuilder {
    let mut nulls = NullBufferBuilder::new(rows);
    nulls.append_n_non_nulls(rows);
    absent.iter().for_each(|row| nulls.set_bit(*row, false));
    nulls
}

/// Takes flags as 0 and 1, integers, or the bits of doubles.
pub fn array_of_words(words: Vec<i64>, absent: &[usize], data_type: &DataType) -> ArrayRef {
    let mut nulls = nulls_at(absent, words.len());
    let values = match data_type.stored() {
        Stored::Boolean => return Arc::new(BooleanArray::new(mask_of(&words, |word| word != 0), nulls.finish())),
        stored if stored.is_floating() => {
            Values::Float(words.into_iter().map(|word| f64::from_bits(word as u64)).collect(), stored)
        }
        stored => Values::Int(words, stored),
    };
    Builder { values, nulls }.finish()
}
