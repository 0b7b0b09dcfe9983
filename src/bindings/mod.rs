//! The `firesteel._core` module. `_core.pyi` says what each name does.

mod channel;
mod cluster;
mod expr;
mod file_lock;
mod frame;
mod heap;
mod session;
mod snapshot;
mod source;
mod stream;
mod table;
mod values;

use pyo3::prelude::*;

use crate::base::{Error, Settings};
use crate::formats::{listing, store::located};
use crate::functions::semi::Options;

impl From<Error> for PyErr {
    fn from(error: Error) -> PyErr {
        Python::attach(|py| {
            if let Some(raised) = error.cause.as_ref().and_then(|cause| cause.downcast_ref::<PyErr>()) {
                return raised.clone_ref(py);
            }
            let made = py.import("firesteel.errors").and_then(|errors| {
                errors.call_method1("from_core", (error.class.python_name(), error.condition, &error.message))
            });
            made.map_or_else(|failure| failure, PyErr::from_value)
        })
    }
}

/// Calls Python from the core. What that raises comes out of the core as it is.
fn calling<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> crate::base::Result<T> {
    Python::attach(|py| {
        work(py).map_err(|raised| error!(Runtime, "RAISED", "{raised}").caused_by(std::sync::Arc::new(raised)))
    })
}

#[pyfunction]
fn parse_type(ddl: &str) -> PyResult<String> {
    Ok(crate::sql::data_type(ddl)?.to_json().to_string())
}

#[pyfunction]
fn tokenize(sql: &str) -> PyResult<Vec<(String, String, usize, usize)>> {
    let (mut bytes, mut chars) = (0, 0);
    let mut offset = |byte: usize| {
        (chars, bytes) = (chars + sql[bytes..byte].chars().count(), byte);
        chars
    };
    let tokens = crate::sql::tokenize(sql)?.into_iter();
    Ok(tokens
        .map(|token| {
            (format!("{:?}", token.class).to_lowercase(), token.text, offset(token.span.start), offset(token.span.end))
        })
        .collect())
}

#[pyfunction]
fn function_names() -> Vec<&'static str> {
    let all = crate::functions::public_names().chain(crate::analyze::SPECIAL_NAMES.split(' '));
    all.filter(|name| *name != "u-").collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[pyfunction]
fn list_files(paths: Vec<String>) -> PyResult<Vec<(String, u64)>> {
    let local = |path: &String| match located(path)? {
        root if root.is_absolute() => Ok(root),
        _ => unsupported!("reading whole files from an object store; textFile and DataFrames can read there"),
    };
    let roots = paths.iter().map(local).collect::<crate::base::Result<Vec<_>>>()?;
    let files = listing::list(&roots, &Options::default(), &Settings::new(1).into())?;
    Ok(files.iter().map(|file| (file.path.display().to_string(), file.size)).collect())
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        channel::Channel, cluster::Executor, cluster::LoadedStage, cluster::Stage, expr::PyExpr, expr::PyFunction,
        file_lock::FileLock, frame::Frame, function_names, heap::PyHeap, heap::PyProgram, list_files, parse_type,
        session::PySession, snapshot::PySnapshot, stream::PyStream, stream::instruction_sets,
        stream::normals_from_words, stream::sobol_points, stream::stream_words, table::PyTable, tokenize,
    };
}
