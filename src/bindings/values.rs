//! Stored values to and from Python objects.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyList, PyString, PyTuple};

use crate::base::{DataType, Value};
use crate::functions::decimal;

pub fn from_python(object: &Bound<'_, PyAny>, data_type: &DataType) -> PyResult<Value> {
    let (least, greatest) = data_type.bounds();
    let parts = || {
        object
            .try_iter()
            .ok()
            .filter(|_| !object.is_instance_of::<PyString>())
            .map(Iterator::collect::<PyResult<Vec<_>>>)
            .transpose()
    };
    let value = match data_type {
        _ if object.is_none() => return Ok(Value::Null),
        DataType::Null => None,
        DataType::User(_, stored) => return from_python(object, stored),
        DataType::Boolean => object.extract().ok().map(Value::Bool),
        DataType::String => object.cast::<PyString>().ok().map(|text| Value::Text(text.to_string_lossy().into())),
        DataType::Binary => object
            .cast::<PyBytes>()
            .map(|bytes| bytes.as_bytes().to_vec())
            .or_else(|_| object.cast::<PyByteArray>().map(|bytes| bytes.to_vec()))
            .ok()
            .map(Value::Bytes),
        _ if object.is_instance_of::<PyBool>() => None,
        DataType::Float => object.extract::<f32>().ok().map(|number| Value::Float(number.into())),
        DataType::Double => object.extract().ok().map(Value::Float),
        DataType::Decimal(precision, _) => {
            object.extract().ok().filter(|unscaled| decimal::fits(*unscaled, *precision)).map(Value::Decimal)
        }
        DataType::Array(..) | DataType::Map(..) => {
            let element = data_type.element();
            let items: Option<Value> =
                parts()?.map(|items| items.iter().map(|item| from_python(item, &element)).collect()).transpose()?;
            let lacks_key = |pair: &Value| pair.items().first().is_none_or(Value::is_null);
            items.filter(|items| matches!(data_type, DataType::Array(..)) || !items.items().iter().any(lacks_key))
        }
        DataType::Struct(fields) => {
            let items = parts()?.filter(|items| items.len() == fields.len());
            items
                .map(|items| {
                    items.iter().zip(fields.iter()).map(|(item, field)| from_python(item, &field.data_type)).collect()
                })
                .transpose()?
        }
        DataType::Calendar => object
            .extract::<(i32, i32, i64)>()
            .ok()
            .map(|(months, days, micros)| Value::from_iter([months.into(), days.into(), micros])),
        _ => object.extract().ok().filter(|number| (least..=greatest).contains(number)).map(Value::Int),
    };
    value.ok_or_else(|| {
        let shown: String =
            object.repr().map(|text| text.to_string_lossy().chars().take(80).collect()).unwrap_or_default();
        error!(Type, "FIELD_DATA_TYPE_UNACCEPTABLE", "{shown} is no {data_type}.").into()
    })
}

pub fn to_python<'py>(py: Python<'py>, value: &Value, data_type: &DataType) -> PyResult<Bound<'py, PyAny>> {
    match (value, data_type) {
        (Value::Null, _) => Ok(py.None().into_bound(py)),
        (_, DataType::User(_, stored)) => to_python(py, value, stored),
        (Value::Bool(flag), _) => flag.into_bound_py_any(py),
        (Value::Int(number), _) => number.into_bound_py_any(py),
        (Value::Float(number), _) => number.into_bound_py_any(py),
        (Value::Decimal(number), _) => {
            i64::try_from(*number).map_or_else(|_| number.into_bound_py_any(py), |small| small.into_bound_py_any(py))
        }
        (Value::Text(text), _) => text.into_bound_py_any(py),
        (Value::Bytes(bytes), _) => Ok(PyBytes::new(py, bytes).into_any()),
        (Value::List(items), DataType::Array(..) | DataType::Map(..)) => {
            let element = data_type.element();
            Ok(PyList::new(py, items.iter().map(|item| to_python(py, item, &element)).collect::<PyResult<Vec<_>>>()?)?
                .into_any())
        }
        (Value::List(items), _) => {
            let part = |(at, item)| {
                to_python(
                    py,
                    item,
                    data_type.fields().get(at).map_or(&DataType::Long, |field: &crate::base::Field| &field.data_type),
                )
            };
            Ok(PyTuple::new(py, items.iter().enumerate().map(part).collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
    }
}
