//! The session, and the one way from Python into a running job.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use arrow::array::AsArray;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::cluster::PyCluster;
use super::expr::{PyExpr, terms};
use super::frame::Frame;
use super::snapshot::PySnapshot;
use super::source::PythonSource;
use super::table::PyTable;
use crate::analyze::{Analyzer, Catalog};
use crate::base::dispatch::InstructionSet;
use crate::base::{DataType, Error, Field, Result, lock};
use crate::formats::{self, store::located};
use crate::functions::semi::Options;
use crate::plan::{Context, Local, Plan, Query, Range, Step, Term, Trials};
use crate::runtime::{Event, Job, Memory, STACK_BYTES, catch_panic};
use crate::session::{Session, actions};
use crate::sim::Model;
use crate::sql::Parameters;
use crate::workers::Workers;

/// How often a wait looks for Ctrl-C and tells the listener.
const SLICE: Duration = Duration::from_millis(50);

/// A running job, with the Python thread that waits for it.
type Awaited = (u64, Arc<Job>);

thread_local!(static TASK_CONTEXT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

#[pyclass(name = "Session", module = "firesteel._core", frozen)]
pub struct PySession {
    pub session: Session,
    listener: Arc<Py<PyAny>>,

    jobs: Arc<Mutex<Vec<Awaited>>>,
    functions: Mutex<HashMap<String, Arc<Py<PyAny>>>>,
    /// Finds the tables that subqueries in expressions name.
    tables: Mutex<Option<Arc<Py<PyAny>>>>,
}

/// A catalog that asks Python, and keeps the exception if that raises.
struct Callbacks<'a, 'py> {
    py: Python<'py>,
    session: &'a PySession,
    table: Option<&'a Bound<'py, PyAny>>,
    raised: RefCell<Option<PyErr>>,
}

impl Callbacks<'_, '_> {
    fn kept<T>(&self, outcome: PyResult<T>) -> Result<T> {
        outcome.map_err(|exception| {
            self.raised.replace(Some(exception));
            error!(Python, "RAISED", "")
        })
    }
}

impl Catalog for Callbacks<'_, '_> {
    fn table(&self, name: &[String]) -> Result<Plan> {
        let usual = lock(&self.session.tables).clone();
        let Some(find) = self.table.or(usual.as_ref().map(|find| find.bind(self.py))) else {
            fail!(Analysis, "TABLE_OR_VIEW_NOT_FOUND", "There is no table or view {}.", name.join("."))
        };
        let found = find.call1((name,));
        self.kept(found.and_then(|frame| Ok(frame.cast::<Frame>()?.get().plan()?.clone())))
    }

    fn function(&self, name: &str, args: &[Term]) -> Option<Result<Term>> {
        let build = lock(&self.session.functions).get(&name.to_lowercase())?.clone();
        let built = build.bind(self.py).call1((args.iter().cloned().map(PyExpr).collect::<Vec<_>>(),));
        Some(self.kept(built.and_then(|expr| Ok(expr.extract::<PyExpr>()?.0))))
    }
}

impl PySession {
    /// Does planning work. The outer error is one that Python raised, and the inner one ours.
    pub fn analyzing<T>(
        &self,
        py: Python<'_>,
        table: Option<&Bound<'_, PyAny>>,
        work: impl FnOnce(&Analyzer) -> Result<T>,
    ) -> PyResult<Result<T>> {
        let catalog = Callbacks { py, session: self, table, raised: RefCell::default() };
        let outcome = catch_panic(|| work(&Analyzer::new(self.session.settings(), &catalog)));
        catalog.raised.take().filter(|_| outcome.is_err()).map_or(Ok(outcome), Err)
    }

    /// Runs a job on a thread of its own, and waits with the GIL released. Ctrl-C cancels the job.
    pub fn run_interruptibly<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        let context = self.session.context(TASK_CONTEXT.with_borrow(Vec::clone))?;
        let (job, listener) = (&context.job, self.listener.bind(py));
        let waiter = py.import("_thread")?.call_method0("get_ident")?.extract()?;
        let tell = || {
            job.take_events().into_iter().try_for_each(|event| match event {
                Event::Printed(text) => listener.call1(("print", text)).map(drop),
                Event::Report(bytes) => listener.call1(("update", PyBytes::new(py, &bytes))).map(drop),
            })
        };
        lock(&self.jobs).push((waiter, job.clone()));
        let (sender, receiver) = mpsc::channel();
        let (receiver, mut interruption, mut was_slow) = (Mutex::new(receiver), Ok(()), false);
        let outcome = std::thread::scope(|scope| {
            let context = &context;
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || sender.send(context.job.enter(|| catch_panic(|| work(context)))).is_ok())
                .map_err(Error::internal)?;
            loop {
                match py.detach(|| lock(&receiver).recv_timeout(SLICE)) {
                    Ok(outcome) => return outcome,
                    Err(mpsc::RecvTimeoutError::Timeout) if interruption.is_ok() => {
                        was_slow = true;
                        interruption = py
                            .check_signals()
                            .and_then(|()| tell())
                            .and_then(|()| listener.call1(("progress", job.progress())).map(drop));
                        interruption.as_ref().err().into_iter().for_each(|_| job.cancel());
                    }
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    Err(cause) => return Err(Error::internal(cause)),
                }
            }
        });
        lock(&self.jobs).retain(|(_, running)| !Arc::ptr_eq(running, job));
        if was_slow {
            listener.call1(("progress", py.None()))?;
        }
        interruption.and(tell())?;
        Ok(outcome?)
    }
}

#[pymethods]
impl PySession {
    #[new]
    fn new(
        threads: usize,
        attempts: usize,
        worker_command: Vec<String>,
        worker_environment: HashMap<String, String>,
        listener: Py<PyAny>,
    ) -> Self {
        let session = Session::new(threads.max(1), attempts, Workers::new(worker_command, worker_environment));
        PySession {
            session,
            listener: Arc::new(listener),
            jobs: Arc::default(),
            functions: Mutex::default(),
            tables: Mutex::default(),
        }
    }

    fn fork(&self) -> Self {
        PySession {
            session: self.session.fork(),
            listener: self.listener.clone(),
            jobs: self.jobs.clone(),
            functions: Mutex::default(),
            tables: Mutex::default(),
        }
    }

    fn stop(&self) {
        self.cancel(None);
        self.session.stop();
    }

    fn set(&self, key: &str, value: Option<&str>) -> PyResult<()> {
        Ok(self.session.set(key, value)?)
    }

    fn get(&self, key: &str) -> Option<String> {
        self.session.settings().get(key).map(String::from)
    }

    fn settings(&self) -> BTreeMap<String, String> {
        self.session.settings().given().clone()
    }

    fn memory_budget(&self) -> usize {
        Memory::new(&self.session.settings()).budget
    }

    fn set_task_context(&self, context: &[u8]) {
        TASK_CONTEXT.set(context.into());
    }

    #[pyo3(signature = (thread=None))]
    fn cancel(&self, thread: Option<u64>) {
        lock(&self.jobs)
            .iter()
            .filter(|(waiter, _)| thread.is_none_or(|thread| thread == *waiter))
            .for_each(|(_, job)| job.cancel());
    }

    fn range(this: &Bound<'_, Self>, start: i64, end: i64, step: i64, partitions: usize) -> PyResult<Frame> {
        Ok(Frame::of(this, Range::plan(start, end, step, partitions)?))
    }

    #[pyo3(signature = (partitions, sized=false))]
    fn local(this: &Bound<'_, Self>, partitions: Vec<PyRef<'_, PyTable>>, sized: bool) -> Frame {
        let fields = partitions.first().map(|table| table.0.fields.clone()).unwrap_or_default();
        Frame::of(
            this,
            Plan::scan(Local::of(partitions.iter().map(|table| table.0.batches.clone()).collect(), sized), &fields),
        )
    }

    fn read(
        this: &Bound<'_, Self>,
        format: &str,
        paths: Vec<String>,
        schema: Option<&str>,
        options: HashMap<String, String>,
    ) -> PyResult<Frame> {
        let (schema, options) = (schema.map(DataType::from_json).transpose()?, Options::new(options)?);
        Ok(Frame::of(
            this,
            this.get()
                .run_interruptibly(this.py(), |context| formats::read(format, &paths, schema, options, context))?,
        ))
    }

    fn parse_lines(
        this: &Bound<'_, Self>,
        format: &str,
        lines: &Frame,
        schema: Option<&str>,
        options: HashMap<String, String>,
    ) -> PyResult<Frame> {
        let (schema, lines) = (schema.map(DataType::from_json).transpose()?, lines.plan()?);
        let plan = this.get().run_interruptibly(this.py(), |context| {
            if lines.fields().iter().map(|field| &field.data_type).ne([&DataType::String]) {
                fail!(Analysis, "DATAFRAME_INPUT_NOT_STRING_TYPE", "Only one column of text can be read as {format}.");
            }
            let table = actions::collect(lines, context)?;
            let texts = table.batches.iter().flat_map(|batch| batch.columns[0].as_string::<i64>().iter().flatten());
            formats::read_lines(format, &texts.collect::<Vec<_>>(), schema, options.into_iter().collect(), context)
        })?;
        Ok(Frame::of(this, plan))
    }

    fn sql(
        this: &Bound<'_, Self>,
        query: &str,
        named: HashMap<String, PyExpr>,
        positional: Vec<PyExpr>,
        table: &Bound<'_, PyAny>,
    ) -> PyResult<Frame> {
        let parameters = Parameters {
            named: named.into_iter().map(|(name, value)| (name, value.0)).collect(),
            positional: terms(positional),
        };
        Ok(Frame::of(
            this,
            this.get().analyzing(this.py(), Some(table), |analyzer| {
                analyzer.analyze(&crate::sql::query(query, parameters)?)
            })??,
        ))
    }

    fn table_function(this: &Bound<'_, Self>, name: &str, args: Vec<PyExpr>) -> PyResult<Frame> {
        Frame::analyzed(this, Query::new(Step::Function(Term::call(name, terms(args))), Vec::new()))
    }

    fn register(&self, name: &str, build: Option<Py<PyAny>>) {
        match build {
            Some(build) => lock(&self.functions).insert(name.to_lowercase(), Arc::new(build)),
            None => lock(&self.functions).remove(&name.to_lowercase()),
        };
    }

    fn find_tables_with(&self, table: Py<PyAny>) {
        *lock(&self.tables) = Some(Arc::new(table));
    }

    #[pyo3(signature = (path=None))]
    fn clear_caches(&self, path: Option<&str>) -> PyResult<()> {
        match path {
            Some(path) => self.session.refresh(&located(path)?),
            None => self.session.uncache_all(),
        }
        Ok(())
    }

    fn python_source(this: &Bound<'_, Self>, name: String, schema: &str, plan: Py<PyAny>) -> PyResult<Frame> {
        let fields: Arc<[Field]> = DataType::from_json(schema)?.fields().into();
        Ok(Frame::of(this, Plan::scan(PythonSource { name, fields: fields.clone(), plan }, &fields)))
    }

    fn shared(this: &Bound<'_, Self>, snapshot: &PySnapshot) -> Frame {
        Frame::of(this, Plan::scan(snapshot.0.clone(), snapshot.0.fields()))
    }

    fn attach(&self, cluster: Py<PyAny>) {
        self.session.attach(Arc::new(PyCluster(cluster)));
    }

    fn simulate(this: &Bound<'_, Self>, model: &str, first: u64, count: u64, partitions: usize) -> PyResult<Frame> {
        let (model, settings) = (Arc::new(Model::from_json(model)?), this.get().session.settings());
        let set = settings.text("spark.firesteel.sim.instructionSet").to_string();
        InstructionSet::named(&set)?;
        let fields = [vec![Field::new("trial", DataType::Long, false)], model.fields()].concat();
        let trials = Trials {
            model,
            numbers: first..first.saturating_add(count),
            parts: partitions.max(1),
            columns: Vec::new(),
            set,
        };
        Ok(Frame::of(this, Plan::scan(trials, &fields)))
    }
}
