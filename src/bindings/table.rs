//! Tables, to and from Python lists, Arrow and NumPy.

use std::sync::Arc;

use arrow::array::{Array, ArrayIterator, ArrayRef, AsArray, RecordBatch, StructArray};
use arrow::datatypes::{self as foreign, ArrowPrimitiveType, DataType as Stored};
use numpy::ndarray::{ArrayViewD, IxDyn};
use numpy::{PyArray, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCapsule, PyList};
use pyo3_arrow::PyRecordBatchReader;
use pyo3_arrow::ffi::to_stream_pycapsule;

use super::values::{from_python, to_python};
use crate::base::{Batch, Builder, DataType, Error, Field, Result, Settings, Value};
use crate::formats::arrow::{Flavour, export_batch, foreign_schema, import, type_of};
use crate::functions::collections::flat;
use crate::storage::Table;

#[pyclass(name = "Table", module = "firesteel._core", frozen)]
pub struct PyTable(pub Table);

/// Keeps alive the buffer that a NumPy array views.
#[pyclass(frozen)]
struct Owner(ArrayRef);

impl PyTable {
    pub fn field(&self, index: usize) -> Result<&Field> {
        self.0.fields.get(index).ok_or_else(|| error!(Value, "", "The table has no column {index}."))
    }

    pub fn whole_column(&self, index: usize) -> Result<ArrayRef> {
        let fields = [self.field(index)?.clone()].into();
        Ok(Table { fields, batches: self.0.batches.iter().map(|batch| batch.select(&[index])).collect() }
            .whole()?
            .columns
            .remove(0))
    }
}

fn check_width(found: usize, fields: &[Field]) -> Result<()> {
    if found != fields.len() {
        fail!(Value, "AXIS_LENGTH_MISMATCH", "The data has {found} columns, but the schema has {}.", fields.len());
    }
    Ok(())
}

#[pymethods]
impl PyTable {
    #[staticmethod]
    fn from_columns(columns: Vec<Bound<'_, PyAny>>, schema: &str) -> PyResult<Self> {
        let fields: Arc<[Field]> = DataType::from_json(schema)?.fields().into();
        check_width(columns.len(), &fields)?;
        let build = |(column, field): (&Bound<'_, PyAny>, &Field)| {
            let mut out = Builder::new(&field.data_type, column.len()?);
            for item in column.try_iter()? {
                out.push(&from_python(&item?, &field.data_type)?);
            }
            PyResult::Ok(out.finish())
        };
        let columns = columns.iter().zip(fields.iter()).map(build).collect::<PyResult<Vec<_>>>()?;
        let rows = columns.first().map_or(0, |column| column.len());
        if columns.iter().any(|column| column.len() != rows) {
            return Err(error!(Value, "AXIS_LENGTH_MISMATCH", "The columns differ in length.").into());
        }
        Ok(PyTable(Table { fields, batches: vec![Batch::new(columns, rows)] }))
    }

    #[staticmethod]
    #[pyo3(signature = (source, schema=None, zone=None))]
    fn from_arrow(source: PyRecordBatchReader, schema: Option<&str>, zone: Option<&str>) -> PyResult<Self> {
        let (reader, mut settings) = (source.into_reader()?, Settings::new(1));
        settings.set("spark.sql.session.timeZone", zone)?;
        let own = reader.schema().fields().clone();
        let schema =
            schema.map_or_else(|| type_of(&Stored::Struct(own.clone()), zone.is_some()), DataType::from_json)?;
        check_width(own.len(), schema.fields())?;
        let convert = |batch: std::result::Result<RecordBatch, _>| {
            let batch = batch.map_err(|cause| error!(Value, "", "The Arrow stream failed: {cause}"))?;
            let columns = batch
                .columns()
                .iter()
                .zip(schema.fields())
                .map(|(column, field)| import(column, &field.data_type, false, &settings));
            Ok(Batch::new(columns.collect::<Result<_>>()?, batch.num_rows()))
        };
        Ok(PyTable(Table { batches: reader.map(convert).collect::<Result<_>>()?, fields: schema.fields().into() }))
    }

    #[staticmethod]
    fn concat(tables: Vec<PyRef<'_, Self>>) -> PyResult<Self> {
        let fields = tables.first().map(|table| table.0.fields.clone()).unwrap_or_default();
        Ok(PyTable(Table { fields, batches: tables.iter().flat_map(|table| table.0.batches.clone()).collect() }))
    }

    #[staticmethod]
    fn beside(tables: Vec<PyRef<'_, Self>>) -> PyResult<Self> {
        let sides = tables.iter().map(|table| table.0.whole()).collect::<Result<Vec<_>>>()?;
        let rows = sides.first().map_or(0, |side| side.rows);
        if sides.iter().any(|side| side.rows != rows) {
            return Err(error!(Value, "AXIS_LENGTH_MISMATCH", "The columns differ in length.").into());
        }
        let fields = tables.iter().flat_map(|table| table.0.fields.iter().cloned()).collect();
        Ok(PyTable(Table {
            fields,
            batches: vec![Batch::new(sides.into_iter().flat_map(|side| side.columns).collect(), rows)],
        }))
    }

    #[getter]
    fn schema(&self) -> String {
        self.0.schema().to_json().to_string()
    }

    fn __len__(&self) -> usize {
        self.0.rows()
    }

    fn column<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyList>> {
        let (data_type, list) = (&self.field(index)?.data_type, PyList::empty(py));
        for column in self.0.batches.iter().map(|batch| &batch.columns[index]) {
            match data_type {
                DataType::String => column.as_string::<i64>().iter().try_for_each(|text| list.append(text))?,
                DataType::Binary => column
                    .as_binary::<i64>()
                    .iter()
                    .try_for_each(|bytes| list.append(bytes.map(|bytes| PyBytes::new(py, bytes))))?,
                _ => (0..column.len())
                    .try_for_each(|row| list.append(to_python(py, &Value::at(column, row), data_type)?))?,
            }
        }
        Ok(list)
    }

    fn slice(&self, start: usize, length: usize) -> Self {
        PyTable(self.0.slice(start, length))
    }

    fn to_numpy<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyAny>> {
        let (field, mut column) = (self.field(index)?, self.whole_column(index)?);
        let refusal = |cause: &str| {
            PyErr::from(error!(Value, "", "The column `{}` can't become a NumPy array: {cause}.", field.name))
        };
        let (mut shape, mut nulls, mut element) = (vec![column.len()], column.null_count(), field.data_type.clone());
        if element.is_vector() {
            (column, element) = (crate::functions::dense_values(&column), DataType::array(DataType::Double, false));
        }
        if let DataType::Array(inner, _) = element.clone() {
            let list = flat(&column)?;
            shape.push(list.offsets().lengths().next().unwrap_or(0));
            if nulls == 0 && list.offsets().lengths().any(|length| length != shape[1]) {
                return Err(refusal("its rows differ in length"));
            }
            (column, element) = (list.values().clone(), (*inner).clone());
            nulls += column.null_count();
        }
        match element {
            _ if nulls > 0 => Err(refusal("it holds a null. Fill or drop those first")),
            DataType::Boolean => Ok(PyArray::from_iter(py, column.as_boolean().values()).reshape(shape)?.into_any()),
            DataType::Byte => view::<foreign::Int8Type>(py, column, &shape),
            DataType::Short => view::<foreign::Int16Type>(py, column, &shape),
            DataType::Int => view::<foreign::Int32Type>(py, column, &shape),
            DataType::Long => view::<foreign::Int64Type>(py, column, &shape),
            DataType::Float => view::<foreign::Float32Type>(py, column, &shape),
            DataType::Double => view::<foreign::Float64Type>(py, column, &shape),
            _ => Err(refusal(&format!("it is {}. Cast it to double", field.data_type))),
        }
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyCapsule>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let has_nulls = |at: usize| self.0.batches.iter().any(|batch| batch.columns[at].null_count() > 0);
        let fields: Vec<_> = self
            .0
            .fields
            .iter()
            .enumerate()
            .map(|(at, field)| Field { nullable: field.nullable || has_nulls(at), ..field.clone() })
            .collect();
        let schema = foreign_schema(&fields, Flavour::Usual);
        // Batches of a few rows cost their reader more than joining them costs us.
        let runs = self.0.batches.chunk_by(|left, right| left.rows.max(right.rows) < 256);
        let batches = runs
            .filter(|run| run.iter().any(|batch| batch.rows > 0))
            .map(|run| export_batch(&Batch::concat(run)?, &schema))
            .collect::<Result<Vec<_>>>()?;
        stream_capsule(py, &schema, batches.into_iter().map(Ok), requested_schema)
    }
}

pub fn stream_capsule<'py>(
    py: Python<'py>,
    schema: &foreign::Schema,
    batches: impl Iterator<Item = std::result::Result<RecordBatch, arrow::error::ArrowError>> + Send + 'static,
    requested_schema: Option<Bound<'py, PyCapsule>>,
) -> PyResult<Bound<'py, PyCapsule>> {
    let arrays = batches.map(|batch| Ok(Arc::new(StructArray::from(batch?)) as ArrayRef));
    let field = foreign::Field::new_struct("", schema.fields().clone(), false);
    Ok(to_stream_pycapsule(py, Box::new(ArrayIterator::new(arrays, field.into())), requested_schema)?)
}

#[allow(unsafe_code)]
fn view<'py, T: ArrowPrimitiveType<Native: numpy::Element>>(
    py: Python<'py>,
    column: ArrayRef,
    shape: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    let owner = Bound::new(py, Owner(column))?;
    let values =
        ArrayViewD::from_shape(IxDyn(shape), owner.get().0.as_primitive::<T>().values()).map_err(Error::internal)?;
    // SAFETY: the array holds `owner`, whose buffer never moves or changes, and is made read-only.
    let array = unsafe { PyArray::borrow_from_array(&values, owner.clone().into_any()) };
    array.readwrite().make_nonwriteable();
    Ok(array.into_any())
}
