//! Frames: each method adds a step, or runs an action.

use std::collections::HashMap;

use pyo3::prelude::*;

use super::expr::{PyExpr, PyFunction, terms};
use super::session::PySession;
use super::table::PyTable;
use crate::analyze::{Resolver, UNRESOLVED_OUTER};
use crate::base::{DataType, Error, Result, check_depth, lock};
use crate::formats::store::located;
use crate::functions::semi::Options;
use crate::plan::{
    Attr, Column, Context, Expr, Form, Grouping, Has, JoinKind, JoinOn, Layout, Local, Op, Plan, Query, SetOp, Step,
    Term, Usage,
};
use crate::schedule;
use crate::session::actions::{self, Target};

use crate::tables::{self, Change, Repeated};

#[pyclass(module = "firesteel._core", frozen)]
pub struct Frame {
    session: Py<PySession>,
    /// A query that names outer columns waits, with its error, for a query to enclose it.
    plan: std::result::Result<Plan, (Query, Error)>,
}

fn positive(count: i64) -> Result<usize> {
    let count = usize::try_from(count).ok().filter(|count| (1..=1 << 24).contains(count));
    count.ok_or_else(|| {
        error!(
            IllegalArgument,
            "INVALID_PARAMETER_VALUE", "The number of partitions must lie between 1 and 16,777,216."
        )
    })
}

impl Frame {
    pub fn of(session: &Bound<'_, PySession>, plan: Plan) -> Frame {
        Frame { session: session.clone().unbind(), plan: Ok(plan) }
    }

    pub fn analyzed(session: &Bound<'_, PySession>, query: Query) -> PyResult<Frame> {
        let plan = match session.get().analyzing(session.py(), None, |analyzer| analyzer.analyze(&query))? {
            Err(error) if error.condition == UNRESOLVED_OUTER => Err((query, error)),
            outcome => Ok(outcome?),
        };
        Ok(Frame { session: session.clone().unbind(), plan })
    }

    pub fn plan(&self) -> Result<&Plan> {
        self.plan.as_ref().map_err(|(_, error)| error.clone())
    }

    pub fn query(&self) -> Query {
        self.plan.as_ref().map_or_else(|(query, _)| query.clone(), |plan| plan.clone().into())
    }

    fn then(&self, py: Python<'_>, step: Step) -> PyResult<Frame> {
        Frame::analyzed(self.session.bind(py), self.query().then(step))
    }

    fn with(&self, py: Python<'_>, other: &Frame, step: Step) -> PyResult<Frame> {
        Frame::analyzed(self.session.bind(py), Query::new(step, vec![self.query(), other.query()]))
    }

    fn becoming(&self, py: Python<'_>, plan: Plan) -> PyResult<Frame> {
        check_depth(plan.depth, "plan")?;
        Ok(Frame::of(self.session.bind(py), plan))
    }

    /// Runs an action whose adaptive decisions `explain` is to show.
    fn compute<T: Send>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(&Plan, &Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.run(py, |plan, context| {
            action(plan, context).inspect(|_| lock(&plan.decisions).clone_from(&lock(&context.job.decisions)))
        })
    }

    fn run<T: Send>(&self, py: Python<'_>, action: impl FnOnce(&Plan, &Context) -> Result<T> + Send) -> PyResult<T> {
        let plan = self.plan()?;
        self.session.get().run_interruptibly(py, |context| action(plan, context))
    }
}

#[pymethods]
impl Frame {
    #[getter]
    fn schema(&self) -> PyResult<String> {
        Ok(DataType::Struct(self.plan()?.fields()).to_json().to_string())
    }

    #[getter]
    fn names(&self) -> PyResult<Vec<String>> {
        Ok(self.plan()?.visible().iter().map(|attr| attr.name.to_string()).collect())
    }

    fn columns(&self) -> PyResult<Vec<PyExpr>> {
        let plan = self.plan()?;
        Ok(plan.visible().into_iter().map(|attr| PyExpr(Term::leaf(Form::Bound(attr, plan.id)))).collect())
    }

    fn column(&self, py: Python<'_>, name: &str) -> PyResult<PyExpr> {
        let term = crate::sql::column(name)?;
        let Ok(plan) = self.plan() else { return Ok(PyExpr(term)) };
        Ok(PyExpr(
            self.session.get().analyzing(py, None, |analyzer| Resolver::new(analyzer, plan).bind_to_input(&term))??,
        ))
    }

    fn select(&self, py: Python<'_>, items: Vec<PyExpr>) -> PyResult<Frame> {
        self.then(py, Step::select(terms(items)))
    }

    fn with_columns(&self, py: Python<'_>, items: Vec<PyExpr>) -> PyResult<Frame> {
        self.then(py, Step::WithColumns(terms(items)))
    }

    fn rename(&self, py: Python<'_>, names: Vec<String>) -> PyResult<Frame> {
        self.then(py, Step::Rename(names))
    }

    fn drop(&self, py: Python<'_>, names: Vec<String>, columns: Vec<PyExpr>) -> PyResult<Frame> {
        self.then(py, Step::Drop(names, terms(columns)))
    }

    fn filter(&self, py: Python<'_>, condition: PyExpr) -> PyResult<Frame> {
        self.then(py, Step::Filter(condition.0))
    }

    #[pyo3(signature = (keys, values, sets=None))]
    fn aggregate(
        &self,
        py: Python<'_>,
        keys: Vec<PyExpr>,
        values: Vec<PyExpr>,
        sets: Option<Vec<Vec<usize>>>,
    ) -> PyResult<Frame> {
        let grouping = Some(Grouping { keys: terms(keys), sets, all: false });
        self.then(py, Step::Select { items: terms(values), grouping, having: None, qualify: None, sql: false })
    }

    fn pivot(
        &self,
        py: Python<'_>,
        keys: Vec<PyExpr>,
        column: PyExpr,
        labels: Vec<PyExpr>,
        values: Vec<PyExpr>,
    ) -> PyResult<Frame> {
        self.then(
            py,
            Step::Pivot { keys: Some(terms(keys)), column: column.0, labels: terms(labels), values: terms(values) },
        )
    }

    fn unpivot(
        &self,
        py: Python<'_>,
        ids: Vec<PyExpr>,
        values: Option<Vec<PyExpr>>,
        name: String,
        value: String,
    ) -> PyResult<Frame> {
        self.then(
            py,
            Step::Unpivot { ids: Some(terms(ids)), values: values.map(terms), names: [name, value], keeps_nulls: true },
        )
    }

    #[pyo3(signature = (right, how, on=None, using=None, lateral=false))]
    fn join(
        &self,
        py: Python<'_>,
        right: &Frame,
        how: &str,
        on: Option<PyExpr>,
        using: Option<Vec<String>>,
        lateral: bool,
    ) -> PyResult<Frame> {
        self.with(
            py,
            right,
            Step::Join {
                kind: JoinKind::parse(how)?,
                on: using.map_or(JoinOn::Condition(on.map(|on| on.0)), JoinOn::Using),
                lateral,
            },
        )
    }

    fn combine(&self, py: Python<'_>, other: &Frame, operation: &str, all: bool) -> PyResult<Frame> {
        let known = [("union", SetOp::Union), ("intersect", SetOp::Intersect), ("except", SetOp::Except)]
            .into_iter()
            .find(|(name, _)| *name == operation);
        self.with(
            py,
            other,
            Step::Combine { op: known.ok_or_else(|| Error::internal(format!("no set operation {operation}")))?.1, all },
        )
    }

    #[pyo3(signature = (keys, within_partitions=false))]
    fn sort(&self, py: Python<'_>, keys: Vec<PyExpr>, within_partitions: bool) -> PyResult<Frame> {
        self.then(py, Step::Sort { keys: terms(keys), global: !within_partitions, sql: false })
    }

    #[pyo3(signature = (count, offset=0))]
    fn limit(&self, py: Python<'_>, count: Option<i64>, offset: i64) -> PyResult<Frame> {
        self.then(py, Step::Limit { count: count.map(Term::integer), offset: Some(Term::integer(offset)) })
    }

    #[pyo3(signature = (subset=None))]
    fn distinct(&self, py: Python<'_>, subset: Option<Vec<String>>) -> PyResult<Frame> {
        self.then(py, Step::Distinct(subset))
    }

    fn sample(&self, py: Python<'_>, low: f64, high: f64, replace: bool, seed: i128) -> PyResult<Frame> {
        self.then(py, Step::Sample { range: [low, high], replace, seed: seed as i64 })
    }

    #[pyo3(signature = (how, count, keys=Vec::new()))]
    fn repartition(&self, py: Python<'_>, how: &str, count: Option<i64>, keys: Vec<PyExpr>) -> PyResult<Frame> {
        let layout = match (how, keys.len()) {
            ("hash", 1..) => Layout::Hash,
            ("range", 1..) => Layout::Range,
            ("id", 1) => Layout::Id,
            _ => Layout::RoundRobin,
        };
        self.then(py, Step::Repartition(layout, count.map(positive).transpose()?, terms(keys)))
    }

    fn coalesce(&self, py: Python<'_>, count: i64) -> PyResult<Frame> {
        self.then(py, Step::Coalesce(positive(count)?))
    }

    fn alias(&self, py: Python<'_>, name: String) -> PyResult<Frame> {
        self.then(py, Step::Alias(name))
    }

    fn broadcast(&self, py: Python<'_>) -> PyResult<Frame> {
        self.then(py, Step::Broadcast)
    }

    fn pick(&self, py: Python<'_>, partitions: Vec<usize>) -> PyResult<Frame> {
        self.becoming(py, self.plan()?.then(Op::Pick(partitions), Vec::new()))
    }

    #[pyo3(signature = (function, others=Vec::new()))]
    fn map_partitions(&self, py: Python<'_>, function: &PyFunction, others: Vec<PyRef<'_, Frame>>) -> PyResult<Frame> {
        let inputs = [self]
            .into_iter()
            .chain(others.iter().map(|other| &**other))
            .map(|frame| Ok(frame.plan()?.without_hidden()))
            .collect::<Result<_>>()?;
        let output = function.0.result.fields().iter().cloned().map(Column::of).collect();
        self.becoming(py, Plan::new(Op::MapPartitions(function.0.clone()), inputs, Vec::new(), output))
    }

    fn as_scalar(&self) -> PyExpr {
        PyExpr(Term::leaf(Form::Subquery(Usage::Scalar, self.query())))
    }

    fn as_exists(&self) -> PyExpr {
        PyExpr(Term::leaf(Form::Subquery(Usage::Exists, self.query())))
    }

    fn cache(&self) -> PyResult<()> {
        self.session.get().session.cache(self.plan()?);
        Ok(())
    }

    fn uncache(&self) -> PyResult<()> {
        self.plan()?.set_cached(false);
        Ok(())
    }

    #[getter]
    fn is_cached(&self) -> bool {
        self.plan().is_ok_and(|plan| plan.cache().is_some())
    }

    fn checkpoint(&self, py: Python<'_>) -> PyResult<Frame> {
        self.becoming(py, self.compute(py, actions::checkpoint)?)
    }

    fn partition_count(&self, py: Python<'_>) -> PyResult<usize> {
        self.compute(py, actions::partition_count)
    }

    fn collect(&self, py: Python<'_>) -> PyResult<PyTable> {
        self.compute(py, actions::collect).map(PyTable)
    }

    fn count(&self, py: Python<'_>) -> PyResult<usize> {
        self.compute(py, actions::count)
    }

    fn texts(&self, py: Python<'_>) -> PyResult<Frame> {
        let shown = |attr: &Attr| Term::call("_shown", vec![Expr::column(attr).into()]).alias(&attr.name);
        self.then(py, Step::select(self.plan()?.visible().iter().map(shown).collect()))
    }

    fn explain(&self, py: Python<'_>, mode: &str) -> PyResult<String> {
        self.run(py, |plan, context| schedule::explain(plan, mode, &context.settings))
    }

    fn fingerprint(&self, py: Python<'_>) -> PyResult<u64> {
        self.run(py, |plan, context| schedule::fingerprint(&plan.without_hidden(), &context.settings))
    }

    fn input_files(&self) -> PyResult<Vec<String>> {
        let files = self.plan()?.sources().map(|source| source.files()).collect::<Result<Vec<_>>>()?;
        Ok(files.concat().iter().map(|path| path.display().to_string()).collect())
    }

    fn is_local(&self) -> PyResult<bool> {
        Ok(matches!(&self.plan()?.op, Op::Scan(source, _) if source.name() == Local::SIZED_NAME))
    }

    fn runs_python(&self) -> PyResult<bool> {
        Ok(self
            .plan()?
            .nodes()
            .iter()
            .any(|node| matches!(node.op, Op::MapPartitions(_)) || node.exprs.iter().any(|expr| expr.has(Has::PYTHON))))
    }

    fn marked(&self, py: Python<'_>, key: &str) -> PyResult<Vec<(String, Option<Frame>)>> {
        let plan = self.plan()?;
        let found = plan.marks(key).into_iter().map(|mark| {
            let revealed = mark.revealed.map(|(wider, attr)| {
                let added = (Column::holding(key, &Expr::column(&attr)), Expr::column(&attr));
                Frame::of(self.session.bind(py), wider.project(Plan::passed(&plan.visible()).chain([added])))
            });
            (mark.metadata.to_string(), revealed)
        });
        Ok(found.collect())
    }

    fn repeats(&self, key: &str) -> PyResult<bool> {
        Ok(self.plan()?.marks(key).iter().any(|mark| mark.repeats))
    }

    #[pyo3(signature = (folder, keys, repeated, replace, removed=None))]
    fn commit(
        &self,
        py: Python<'_>,
        folder: std::path::PathBuf,
        keys: Vec<String>,
        repeated: &str,
        replace: bool,
        removed: Option<&Frame>,
    ) -> PyResult<()> {
        let removed = removed.map(Frame::plan).transpose()?;
        let repeated = match repeated {
            "replace" => Repeated::Replace,
            "skip" => Repeated::Skip,
            _ => Repeated::Error,
        };
        self.compute(py, |plan, context| {
            let rows = actions::on_driver(plan, context)?;
            let removed = removed
                .map_or_else(|| Ok(Box::new(std::iter::empty()) as _), |keys| actions::on_driver(keys, context))?;
            tables::commit(&folder, Change { fields: plan.fields(), keys, rows, removed, repeated, replace })
        })
    }

    fn write(
        &self,
        py: Python<'_>,
        format: &str,
        path: &str,
        mode: &str,
        options: HashMap<String, String>,
        partition_by: Vec<String>,
    ) -> PyResult<()> {
        let target = Target {
            format,
            path: &located(path)?,
            mode,
            options: Options::new(options)?,
            partition_by: &partition_by,
        };
        self.compute(py, |plan, context| actions::write(plan, &target, context))?;
        self.session.get().session.refresh(target.path);
        Ok(())
    }
}
