//! The random numbers of simulations, for Python.

use numpy::{PyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use crate::base::dispatch::InstructionSet;
use crate::sim::streams::{LANES, Streams};
use crate::sim::{Design, Stream, normal, sobol};

#[pyclass(name = "Stream", module = "firesteel._core")]
pub struct PyStream(Box<Stream>);

#[pymethods]
impl PyStream {
    #[new]
    fn new(seed: i128, method: &str, replicates: u64) -> PyResult<Self> {
        let method = serde_json::from_value(method.into()).map_err(|cause| error!(Value, "", "{cause}"))?;
        Ok(PyStream(Box::new(Stream::new(Design::new(seed as u64, method, replicates)))))
    }

    #[getter]
    fn address(&mut self) -> usize {
        (&raw mut *self.0).expose_provenance()
    }

    fn start(&mut self, trial: i64) {
        self.0.start(trial);
    }

    fn uniform(&mut self) -> f64 {
        self.0.uniform()
    }

    fn normal(&mut self) -> f64 {
        self.0.normal()
    }

    fn exponential(&mut self) -> f64 {
        self.0.exponential()
    }

    fn bits(&mut self, count: i64) -> i64 {
        self.0.bits(count)
    }

    fn gamma(&mut self, shape: f64) -> f64 {
        self.0.gamma(shape)
    }

    fn poisson(&mut self, mean: f64) -> i64 {
        self.0.poisson(mean)
    }

    fn binomial(&mut self, count: i64, probability: f64) -> i64 {
        self.0.binomial(count, probability)
    }
}

#[pyfunction]
pub fn sobol_points(py: Python<'_>, first: u64, count: u32, dimensions: usize) -> PyResult<Bound<'_, PyArray2<f64>>> {
    if dimensions > sobol::DIMENSIONS || first.saturating_add(count.into()) > 1 << 32 {
        return Err(error!(Value, "", "There are 2^32 Sobol points, of {} dimensions.", sobol::DIMENSIONS).into());
    }
    let point = |index: u64| (0..dimensions).map(move |dimension| sobol::unscrambled(index as u32, dimension));
    PyArray::from_iter(py, (first..first + u64::from(count)).flat_map(point)).reshape([count as usize, dimensions])
}

#[pyfunction]
pub fn instruction_sets() -> Vec<String> {
    InstructionSet::available().into_iter().map(InstructionSet::name).collect()
}

#[pyfunction]
pub fn stream_words(state: [u64; 4], count: usize) -> Vec<u64> {
    let mut streams = Streams(state.map(|word| [word; LANES]));
    (0..count).map(|_| streams.next(0)).collect()
}

#[pyfunction]
pub fn normals_from_words(first: Vec<u64>, second: Vec<u64>) -> Vec<(f64, f64)> {
    first.into_iter().zip(second).map(|(first, second)| normal::pair::<false>(first, second)).collect()
}
