//! Unresolved expressions and Python functions.

use std::sync::Arc;

use pyo3::prelude::*;

use super::frame::Frame;
use crate::base::{DataType, check_depth, fresh_id};
use crate::plan::{self, Edge, Form, Order, Term, Usage};
use crate::workers::PythonFunction;

#[pyclass(name = "PythonFunction", module = "firesteel._core", frozen)]
pub struct PyFunction(pub Arc<PythonFunction>);

#[pymethods]
impl PyFunction {
    #[new]
    #[pyo3(signature = (name, payload, result, deterministic=true, note=String::new(), owners=Vec::new()))]
    fn new(
        name: String,
        payload: &[u8],
        result: &str,
        deterministic: bool,
        note: String,
        owners: Vec<Py<PyAny>>,
    ) -> PyResult<Self> {
        Ok(PyFunction(Arc::new(PythonFunction {
            id: fresh_id(),
            name,
            payload: payload.into(),
            result: DataType::from_json(result)?,
            deterministic,
            note,
            owners: Arc::new(owners),
        })))
    }
}

#[pyclass(name = "Expr", module = "firesteel._core", frozen, from_py_object)]
#[derive(Clone)]
pub struct PyExpr(pub Term);

pub fn terms(exprs: Vec<PyExpr>) -> Vec<Term> {
    exprs.into_iter().map(|expr| expr.0).collect()
}

fn made(form: Form, args: Vec<Term>) -> PyResult<PyExpr> {
    let term = Term::new(form, args);
    check_depth(term.depth, "expression")?;
    Ok(PyExpr(term))
}

#[pymethods]
impl PyExpr {
    #[staticmethod]
    fn column(name: &str) -> PyResult<Self> {
        Ok(PyExpr(crate::sql::column(name)?))
    }

    #[staticmethod]
    fn literal(value: &Bound<'_, PyAny>, r#type: &str) -> PyResult<Self> {
        let data_type = DataType::from_json(r#type)?;
        Ok(PyExpr(Term::literal(super::values::from_python(value, &data_type)?, data_type)))
    }

    #[staticmethod]
    fn parse(sql: &str) -> PyResult<Self> {
        Ok(PyExpr(crate::sql::term(sql)?))
    }

    #[staticmethod]
    #[pyo3(signature = (name, args, distinct=false))]
    fn call(name: String, args: Vec<PyExpr>, distinct: bool) -> PyResult<Self> {
        made(Form::Call { name, distinct }, terms(args))
    }

    #[staticmethod]
    fn python(function: &PyFunction, args: Vec<PyExpr>) -> PyResult<Self> {
        made(Form::Python(function.0.clone()), terms(args))
    }

    #[staticmethod]
    fn variable(name: String) -> Self {
        PyExpr(Term::leaf(Form::Variable(name)))
    }

    #[staticmethod]
    fn function(parameters: Vec<String>, body: PyExpr) -> PyResult<Self> {
        made(Form::Lambda(parameters), vec![body.0])
    }

    #[pyo3(signature = (names, metadata=None))]
    fn alias(&self, names: Vec<String>, metadata: Option<&str>) -> PyResult<Self> {
        made(Form::Alias(names, metadata.map(Into::into)), vec![self.0.clone()])
    }

    #[pyo3(signature = (r#type, lenient=false))]
    fn cast(&self, r#type: &str, lenient: bool) -> PyResult<Self> {
        made(Form::Cast { to: DataType::from_json(r#type)?, lenient }, vec![self.0.clone()])
    }

    fn sorted(&self, descending: bool, nulls_first: bool) -> PyResult<Self> {
        let key = if let Form::Sorted(_) = self.0.form { &self.0.args[0] } else { &self.0 };
        made(Form::Sorted(Order { descending, nulls_first }), vec![key.clone()])
    }

    fn over(
        &self,
        partition: Vec<PyExpr>,
        order: Vec<PyExpr>,
        frame: Option<(String, Option<i64>, Option<i64>)>,
    ) -> PyResult<Self> {
        let edge = |offset: Option<i64>| match offset {
            None => Edge::Unbounded,
            Some(0) => Edge::Current,

            Some(offset) => Edge::Following(Term::integer(offset)),
        };
        let frame = frame.map(|(unit, start, end)| plan::Frame { rows: unit == "rows", edges: [start, end].map(edge) });
        made(Form::Over(partition.len(), frame), [vec![self.0.clone()], terms(partition), terms(order)].concat())
    }

    fn outer(&self) -> PyResult<Self> {
        made(Form::Outer, vec![self.0.clone()])
    }

    fn in_query(&self, query: &Frame) -> PyResult<Self> {
        made(Form::Subquery(Usage::In, query.query()), vec![self.0.clone()])
    }

    fn __str__(&self) -> String {
        crate::analyze::display(&self.0)
    }
}
