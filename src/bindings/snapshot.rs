//! A version of a shared table.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::error::ArrowError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::table::stream_capsule;
use super::values::{from_python, to_python};
use crate::base::DataType;
use crate::tables::Snapshot;

#[pyclass(name = "Snapshot", module = "firesteel._core", frozen, weakref)]
pub struct PySnapshot(pub Arc<Snapshot>);

#[pymethods]
impl PySnapshot {
    #[staticmethod]
    fn open(folder: PathBuf) -> PyResult<Option<Self>> {
        Ok(Snapshot::open(&folder)?.map(Arc::new).map(PySnapshot))
    }

    #[getter]
    fn schema(&self) -> String {
        DataType::Struct(self.0.fields().clone()).to_json().to_string()
    }

    #[getter]
    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(|field| &*field.name).collect()
    }

    #[getter]
    fn version(&self) -> u64 {
        self.0.version
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.bytes()
    }

    #[getter]
    fn is_current(&self) -> bool {
        self.0.is_current()
    }

    fn __len__(&self) -> usize {
        self.0.rows()
    }

    fn get<'py>(&self, py: Python<'py>, key: Vec<Bound<'py, PyAny>>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
        let key = key.iter().zip(self.0.keys()).map(|(value, field)| from_python(value, &field.data_type));
        let Some(row) = self.0.get(&key.collect::<PyResult<Vec<_>>>()?)? else { return Ok(None) };
        row.iter()
            .zip(self.0.fields().iter())
            .map(|(value, field)| to_python(py, value, &field.data_type).map(Some))
            .collect()
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyCapsule>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let (schema, batches) = self.0.export();
        let batches = batches.map(|batch| batch.map_err(|error| ArrowError::IpcError(error.to_string())));
        stream_capsule(py, &schema, batches, requested_schema)
    }
}
