//! Arrow columns in and out of compiled code.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, Int64Array};
use arrow::datatypes::{Float64Type, Int64Type};

use super::{Heap, Item, Tag, View};
use crate::base::{Builder, DataType, Value};

fn is_plain(data_type: &DataType) -> bool {
    match data_type {
        DataType::Array(element, _) => is_plain(element),
        other => {
            other.is_integral()
                || other.is_floating()
                || matches!(other, DataType::Null | DataType::Boolean | DataType::String)
        }
    }
}

pub fn from_column(heap: &mut Heap, column: &ArrayRef, data_type: &DataType) -> Option<Item> {
    match data_type {
        DataType::Long if column.null_count() == 0 => {
            heap.collect(Tag::LIST, column.as_primitive::<Int64Type>().values().iter(), |_, number| {
                Some(Item::int(*number))
            })
        }
        DataType::Double if column.null_count() == 0 => {
            heap.collect(Tag::LIST, column.as_primitive::<Float64Type>().values().iter(), |_, number| {
                Some(Item::float(*number))
            })
        }
        DataType::String => heap.collect(Tag::LIST, column.as_string::<i64>().iter(), |heap, text| {
            text.map_or(Some(Item::NONE), |text| heap.text(text))
        }),
        other if is_plain(other) => {
            heap.collect(Tag::LIST, 0..column.len(), |heap, row| from_value(heap, &Value::at(column, row)))
        }
        _ => None,
    }
}

fn from_value(heap: &mut Heap, value: &Value) -> Option<Item> {
    match value {
        Value::Null => Some(Item::NONE),
        Value::Bool(flag) => Some(Item::bool(*flag)),
        Value::Int(number) => Some(Item::int(*number)),
        Value::Float(number) => Some(Item::float(*number)),
        Value::Text(text) => heap.text(text),
        Value::List(items) => heap.collect(Tag::LIST, items.iter(), from_value),
        _ => None,
    }
}

pub fn to_column(items: &[Item], data_type: &DataType) -> Option<ArrayRef> {
    let all = |tag: i64| items.iter().all(|item| item.tag == tag);
    match data_type {
        DataType::Double if all(Tag::FLOAT) => {
            return Some(Arc::new(Float64Array::from(
                items.iter().map(|item| f64::from_bits(item.bits as u64)).collect::<Vec<_>>(),
            )));
        }
        DataType::Long if all(Tag::INT) => {
            return Some(Arc::new(Int64Array::from(items.iter().map(|item| item.bits).collect::<Vec<_>>())));
        }
        _ => {}
    }
    let mut builder = Builder::new(data_type, items.len());
    for item in items {
        match (item.view(), data_type) {
            (View::Float(number), DataType::Double) => builder.push(&Value::Float(number)),
            (View::Str(text), DataType::String) => builder.push_text(text),
            _ => builder.push(&to_value(*item, data_type)?),
        }
    }
    Some(builder.finish())
}

fn to_value(item: Item, data_type: &DataType) -> Option<Value> {
    let (least, greatest) = data_type.bounds();
    match (item.view(), data_type) {
        (View::None, _) => Some(Value::Null),
        (View::Bool(flag), DataType::Boolean) => Some(flag.into()),
        (View::Int(number), _) if data_type.is_integral() && (least..=greatest).contains(&number) => {
            Some(number.into())
        }
        (View::Float(number), DataType::Double | DataType::Float) => Some(number.into()),
        (View::Str(text), DataType::String) => Some(text.into()),
        (View::List(items), DataType::Array(element, nullable)) => {
            items.iter().map(|item| to_value(*item, element).filter(|value| *nullable || !value.is_null())).collect()
        }
        _ => None,
    }
}
