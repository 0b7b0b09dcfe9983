//! A lock between processes.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;

use crate::base::{lock, system};

#[pyclass(module = "firesteel._core", frozen)]
pub struct FileLock(Mutex<Option<File>>);

#[pymethods]
impl FileLock {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        Ok(FileLock(Mutex::new(Some(system::open_private(&path)?))))
    }

    fn try_lock(&self) -> PyResult<bool> {
        match lock(&self.0).as_ref().map(File::try_lock) {
            Some(Err(TryLockError::Error(cause))) => Err(cause.into()),
            outcome => Ok(matches!(outcome, Some(Ok(())))),
        }
    }

    fn close(&self) {
        // A child that was forked meanwhile has the file open too, so closing alone would not unlock it.
        lock(&self.0).take().map(|file| file.unlock());
    }
}
