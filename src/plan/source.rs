//! Where rows come from, and the sources that hold their rows.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Context, Expr, Partitions};
use crate::base::{Batch, Result, Value};
use crate::storage::Piece;

/// What a plan wants of a source.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub columns: Vec<usize>,
    /// Conditions on one column each, with its position in the source. They are applied again
    /// above, so a source may use them to skip data, or not.
    pub filters: Vec<(usize, Expr)>,
}

impl Request {
    /// The values that `=` or `IN` allows a column.
    pub fn choices(&self, column: usize) -> Option<BTreeSet<&Value>> {
        let equal = self.comparisons(column).find(|(name, _)| *name == "_equal").map(|(_, value)| [value].into());
        let mut lists = self
            .filters
            .iter()
            .filter(|(at, filter)| *at == column && filter.called() == Some("_in") && filter.args[0].attr().is_some());
        equal.or_else(|| lists.find_map(|(_, filter)| filter.args[1..].iter().map(Expr::value).collect()))
    }

    /// The filters that compare a column itself with a constant: the function, and the constant.
    pub fn comparisons(&self, column: usize) -> impl Iterator<Item = (&'static str, &Value)> {
        const NAMES: [&str; 5] = ["_less", "_at_most", "_equal", "_at_least", "_greater"];
        self.filters.iter().filter(move |(at, _)| *at == column).filter_map(|(_, filter)| {
            let at = NAMES.iter().position(|name| filter.called() == Some(name))?;
            match &filter.args[..] {
                [left, right] if left.attr().is_some() => Some((NAMES[at], right.value()?)),
                [left, right] if right.attr().is_some() => Some((NAMES[NAMES.len() - 1 - at], left.value()?)),
                _ => None,
            }
        })
    }
}

#[derive(Clone, Copy)]
pub struct Estimate {
    pub rows: f64,
    /// Known only where Spark would know it.
    pub bytes: Option<f64>,
}

pub trait Source: Send + Sync {
    fn partitions(&self, request: &Request, context: &Context) -> Result<Partitions>;

    fn estimate(&self) -> Estimate;

    /// The name that `explain` gives it.
    fn name(&self) -> String;

    /// What else tells it from another source of that name.
    fn identity(&self) -> String {
        format!("{:p}", std::ptr::from_ref(self).cast::<()>())
    }

    /// The paths that were asked for.
    fn roots(&self) -> &[PathBuf] {
        &[]
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// Whether another program has the rows, and is asked to filter them.
    fn is_external(&self) -> bool {
        false
    }

    /// The plan whose rows a cache holds.
    fn origin(&self) -> Option<&super::Plan> {
        None
    }

    /// That of the columns which its rows were computed from, and lack.
    fn lost_metadata(&self) -> &[Arc<str>] {
        &[]
    }

    /// Forgets which files there were.
    fn refresh(&self) {}

    /// The column that holds each row's file.
    fn file_column(&self) -> Option<usize> {
        None
    }
}

pub struct Local {
    pub partitions: Vec<Vec<Piece>>,
    pub sized: bool,
    pub lost_metadata: Vec<Arc<str>>,
}

impl Local {
    pub const SIZED_NAME: &str = "LocalTableScan";

    pub fn of(partitions: Vec<Vec<Batch>>, sized: bool) -> Local {
        let pieces = |batches: Vec<Batch>| batches.into_iter().flat_map(Batch::chunks).map(Piece::free).collect();
        Local { partitions: partitions.into_iter().map(pieces).collect(), sized, lost_metadata: Vec::new() }
    }
}

impl Source for Local {
    fn partitions(&self, request: &Request, _: &Context) -> Result<Partitions> {
        Ok(Partitions::held(self.partitions.clone()).select(request.columns.clone()))
    }

    fn estimate(&self) -> Estimate {
        let (rows, bytes) = Piece::totals(self.partitions.iter().flatten());
        Estimate { rows: rows as f64, bytes: self.sized.then_some(bytes as f64) }
    }

    fn name(&self) -> String {
        if self.sized { Local::SIZED_NAME } else { "Scan ExistingRDD" }.into()
    }

    fn lost_metadata(&self) -> &[Arc<str>] {
        &self.lost_metadata
    }
}

/// The rows of the last round of a recursive query, for each job that runs it.
#[derive(Clone, Default)]
pub struct Round(pub Arc<std::sync::Mutex<std::collections::HashMap<u64, Vec<Piece>>>>);

impl Source for Round {
    fn partitions(&self, request: &Request, context: &Context) -> Result<Partitions> {
        let rows = crate::base::lock(&self.0).get(&context.job.origin.id).cloned().unwrap_or_default();
        Ok(Partitions::held(vec![rows]).select(request.columns.clone()))
    }

    fn estimate(&self) -> Estimate {
        Estimate { rows: 1.0, bytes: None }
    }

    fn name(&self) -> String {
        "UnionLoopRef".into()
    }
}
