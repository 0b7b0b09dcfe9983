//! Queries as the user wrote them. A DataFrame method adds one step to a plan that is resolved already.

use std::sync::Arc;

use super::{JoinKind, Layout, Plan, Term};
use crate::base::deep;

#[derive(Clone, Default)]
pub struct Grouping {
    pub keys: Vec<Term>,
    /// Positions in `keys`.
    pub sets: Option<Vec<Vec<usize>>>,
    /// `GROUP BY ALL`.
    pub all: bool,
}

#[derive(Clone)]
pub enum JoinOn {
    Condition(Option<Term>),
    Using(Vec<String>),
    Natural,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SetOp {
    Union,
    Intersect,
    Except,
}

#[derive(Clone)]
pub enum Step {
    Resolved(Plan),
    Table(Vec<String>),
    Values(Vec<Vec<Term>>),
    Function(Term),
    /// The names of all inputs but the last, which is the body.
    With(Vec<String>),
    /// The definition of this name, and of these columns, in `WITH RECURSIVE`.
    Recursive(String, Option<Vec<String>>),
    /// With `sql`, an integer among the grouping keys is a position in `items`; without, the keys
    /// are columns of the result too.
    Select {
        items: Vec<Term>,
        grouping: Option<Grouping>,
        having: Option<Term>,
        qualify: Option<Term>,
        sql: bool,
    },
    WithColumns(Vec<Term>),
    Rename(Vec<String>),
    Drop(Vec<String>, Vec<Term>),
    Filter(Term),
    /// With no `keys`, it groups by every column that it does not use.
    Pivot {
        keys: Option<Vec<Term>>,
        column: Term,
        labels: Vec<Term>,
        values: Vec<Term>,
    },
    Unpivot {
        ids: Option<Vec<Term>>,
        values: Option<Vec<Term>>,
        names: [String; 2],
        keeps_nulls: bool,
    },
    /// A generator, the alias of its table, and the names of its columns.
    LateralView {
        generator: Term,
        outer: bool,
        table: String,
        columns: Vec<String>,
    },
    Join {
        kind: JoinKind,
        on: JoinOn,
        lateral: bool,
    },
    Combine {
        op: SetOp,
        all: bool,
    },
    /// With `sql`, an integer among the keys is a column's position.
    Sort {
        keys: Vec<Term>,
        global: bool,
        sql: bool,
    },
    Limit {
        count: Option<Term>,
        offset: Option<Term>,
    },
    Distinct(Option<Vec<String>>),
    Sample {
        range: [f64; 2],
        replace: bool,
        seed: i64,
    },
    Repartition(Layout, Option<usize>, Vec<Term>),
    Coalesce(usize),
    Alias(String),
    Broadcast,
}

pub struct QueryNode {
    pub step: Step,
    pub inputs: Vec<Query>,
}

#[derive(Clone)]
pub struct Query(Arc<QueryNode>);

impl std::ops::Deref for Query {
    type Target = QueryNode;

    fn deref(&self) -> &QueryNode {
        &self.0
    }
}

impl Drop for QueryNode {
    fn drop(&mut self) {
        deep(|| (self.inputs.clear(), self.step = Step::Broadcast));
    }
}

impl Query {
    pub fn new(step: Step, inputs: Vec<Query>) -> Query {
        Query(Arc::new(QueryNode { step, inputs }))
    }

    pub fn then(self, step: Step) -> Query {
        Query::new(step, vec![self])
    }

    /// One row of no columns, as `SELECT 1` reads.
    pub fn one_row() -> Query {
        Query::new(Step::Values(vec![Vec::new()]), Vec::new())
    }
}

impl Step {
    pub fn select(items: Vec<Term>) -> Step {
        Step::Select { items, grouping: None, having: None, qualify: None, sql: false }
    }
}

impl From<Plan> for Query {
    fn from(plan: Plan) -> Query {
        Query::new(Step::Resolved(plan), Vec::new())
    }
}
