//! Stages and executors, for the Python code that runs them on Ray.

use std::collections::HashMap;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;

use arrow::buffer::Buffer;
use numpy::PyArray1;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::calling;
use crate::base::portable::Handle;
use crate::base::{Error, Result, Settings};
use crate::plan::{Cluster, RemoteStage};
use crate::runtime::{STACK_BYTES, catch_panic};
use crate::schedule::Loaded;
use crate::storage::blocks::BlockStore;
use crate::workers::Workers;

pub struct PyCluster(pub Py<PyAny>);

impl Cluster for PyCluster {
    fn capacity(&self) -> Result<(usize, usize)> {
        calling(|py| self.0.call_method0(py, "capacity")?.extract(py))
    }

    fn run(&self, stage: Arc<dyn RemoteStage>) -> Result<()> {
        calling(|py| self.0.call_method1(py, "run", (Stage(stage),)).map(drop))
    }
}

#[pyclass(module = "firesteel._core", frozen, weakref)]
pub struct Stage(Arc<dyn RemoteStage>);

#[pymethods]
impl Stage {
    #[getter]
    fn id(&self) -> u64 {
        self.0.outputs().start
    }

    #[getter]
    fn count(&self) -> usize {
        self.0.outputs().count()
    }

    #[getter]
    fn payload(&self) -> &[u8] {
        self.0.payload()
    }

    #[getter]
    fn owners(&self) -> Vec<&Py<PyAny>> {
        self.0.owners().iter().filter_map(|owners| owners.downcast_ref::<Vec<Py<PyAny>>>()).flatten().collect()
    }

    #[getter]
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    fn inputs(&self, py: Python<'_>, task: usize) -> Vec<(Py<PyAny>, usize, usize, usize)> {
        let own = |holder: &Handle| holder.downcast_ref::<Py<PyAny>>().map(|holder| holder.clone_ref(py));
        let inputs = self.0.inputs(task).into_iter();
        inputs.filter_map(|(holder, rows, bytes)| Some((own(&holder)?, rows.start, rows.end, bytes))).collect()
    }

    fn finish(&self, py: Python<'_>, task: usize, result: &[u8], holder: Py<PyAny>) -> PyResult<()> {
        let holder: Handle = Arc::new(holder);
        py.detach(|| self.0.finish(task, result, holder.clone())).map_err(PyErr::from)
    }
}

#[pyclass(module = "firesteel._core", frozen)]
pub struct Executor {
    workers: Arc<Workers>,
    settings: Arc<Settings>,
}

/// Does `work` without the GIL, on a stack that a long plan fits.
fn on_own_thread<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    Ok(py.detach(|| {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || catch_panic(work));
            thread.map_err(Error::internal)?.join().map_err(|_| Error::internal("a task's thread failed"))?
        })
    })?)
}

#[pymethods]
impl Executor {
    #[new]
    fn new(
        worker_command: Vec<String>,
        worker_environment: HashMap<String, String>,
        settings: HashMap<String, String>,
    ) -> PyResult<Self> {
        let mut own = Settings::new(1);
        settings.iter().try_for_each(|(key, value)| own.set(key, Some(value)))?;
        Ok(Executor { workers: Arc::new(Workers::new(worker_command, worker_environment)), settings: Arc::new(own) })
    }

    fn load(&self, py: Python<'_>, payload: &[u8]) -> PyResult<LoadedStage> {
        on_own_thread(py, || Loaded::new(payload, self.workers.clone(), self.settings.clone())).map(LoadedStage)
    }

    fn stop(&self) {
        self.workers.stop();
    }
}

struct Callbacks {
    fetch: Py<PyAny>,
    put: Py<PyAny>,
}

impl BlockStore for Callbacks {
    fn put(&self, rows: usize, block: Vec<u8>) -> Result<()> {
        calling(|py| self.put.call1(py, (rows, PyArray1::from_vec(py, block))).map(drop))
    }

    #[allow(unsafe_code)]
    fn fetch(&self, output: u64, row: usize) -> Result<(usize, Buffer)> {
        let (first, block): (usize, PyBuffer<u8>) = calling(|py| {
            let (first, block): (usize, Bound<'_, PyAny>) = self.fetch.bind(py).call1((output, row))?.extract()?;
            Ok((first, PyBuffer::get(&block)?))
        })?;
        let start = NonNull::new(block.buf_ptr().cast()).filter(|_| block.is_c_contiguous());
        let (start, length) = (start.ok_or_else(|| Error::internal("a block is not in one piece"))?, block.len_bytes());
        // SAFETY: the view keeps its bytes in place for as long as it lives, and a block never changes.
        Ok((first, unsafe {
            Buffer::from_custom_allocation(start, length, Arc::new(std::panic::AssertUnwindSafe(block)))
        }))
    }
}

#[pyclass(module = "firesteel._core", frozen)]
pub struct LoadedStage(Loaded);

#[pymethods]
impl LoadedStage {
    fn run<'py>(
        &self,
        py: Python<'py>,
        task: usize,
        fetch: Py<PyAny>,
        put: Py<PyAny>,
    ) -> PyResult<(Bound<'py, PyBytes>, Option<u64>)> {
        let (result, shape) = on_own_thread(py, || self.0.run(task, Rc::new(Callbacks { fetch, put })))?;
        Ok((PyBytes::new(py, &result), shape))
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}
