//! A source whose tasks Python code makes anew for each action, given the columns and filters.

use std::sync::Arc;

use pyo3::prelude::*;

use super::calling;
use super::expr::PyFunction;
use super::values::to_python;
use crate::base::{Field, Result, Value};
use crate::exec::Mapped;
use crate::plan::{Context, Estimate, Expr, Partitions, Request, Source};

pub struct PythonSource {
    pub name: String,
    pub fields: Arc<[Field]>,
    pub plan: Py<PyAny>,
}

/// The filters that are a plain test of a column: its position, the operator and the constants.
fn simple_filters(request: &Request, width: usize) -> Vec<(usize, &'static str, Vec<&Value>)> {
    let signs = [("_equal", "="), ("_less", "<"), ("_at_most", "<="), ("_greater", ">"), ("_at_least", ">=")];
    let compared = (0..width).flat_map(|column| {
        request.comparisons(column).filter_map(move |(name, value)| {
            signs.iter().find(|(own, _)| *own == name).map(|(_, sign)| (column, *sign, vec![value]))
        })
    });
    let tested = request.filters.iter().filter_map(|(column, filter)| {
        let name = filter.called().filter(|name| matches!(*name, "_in" | "isnull" | "isnotnull"))?;
        let values = filter.args[1..].iter().map(Expr::value).collect::<Option<_>>()?;
        filter.args[0].attr().map(|_| (*column, name.trim_start_matches('_'), values))
    });
    compared.chain(tested).collect()
}

impl Source for PythonSource {
    fn partitions(&self, request: &Request, _: &Context) -> Result<Partitions> {
        let (function, count) = calling(|py| {
            let filters = simple_filters(request, self.fields.len()).into_iter().map(|(column, operator, values)| {
                let values = values.into_iter().map(|value| to_python(py, value, &self.fields[column].data_type));
                Ok((column, operator, values.collect::<PyResult<Vec<_>>>()?))
            });
            let planned = self.plan.bind(py).call1((&request.columns, filters.collect::<PyResult<Vec<_>>>()?))?;
            let (function, count): (PyRef<'_, PyFunction>, usize) = planned.extract()?;
            Ok((function.0.clone(), count))
        })?;
        let output = function.result.fields().iter().map(|field| field.data_type.clone()).collect();
        let mapped = Mapped { function, inputs: Vec::new(), output };
        Ok(Partitions::new(count, mapped).select((0..request.columns.len()).collect()))
    }

    fn estimate(&self) -> Estimate {
        Estimate { rows: 1e6, bytes: None }
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn is_external(&self) -> bool {
        true
    }
}
