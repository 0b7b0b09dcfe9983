//! Resolved plans.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::{Attr, AttrId, Expr, Order, Partitions, Request, Source};
use crate::base::{DataType, Field, Result, deep, fresh_id, lock};
use crate::storage::Piece;
use crate::workers::PythonFunction;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
    /// The left rows, each with a flag that says whether it has a match.
    Exists,
}

impl JoinKind {
    pub fn parse(name: &str) -> Result<JoinKind> {
        Ok(match name.to_lowercase().replace(['_', ' '], "").as_str() {
            "inner" | "cross" | "" => JoinKind::Inner,
            "left" | "leftouter" => JoinKind::Left,
            "right" | "rightouter" => JoinKind::Right,
            "full" | "outer" | "fullouter" => JoinKind::Full,
            "semi" | "leftsemi" => JoinKind::Semi,
            "anti" | "leftanti" => JoinKind::Anti,
            _ => fail!(
                Analysis,
                "UNSUPPORTED_JOIN_TYPE",
                "'{name}' is no kind of join. Use inner, cross, left, right, full, semi or anti."
            ),
        })
    }

    pub fn keeps_right_columns(self) -> bool {
        !matches!(self, JoinKind::Semi | JoinKind::Anti | JoinKind::Exists)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    RoundRobin,
    Hash,
    Range,
    /// The key is the partition's number.
    Id,
}

/// What a node does with its inputs and its `exprs`.
#[derive(Clone)]
pub enum Op {
    Scan(Arc<dyn Source>, Request),
    /// An expression for each output column.
    Project,
    /// Conditions, each of which sees only the rows that passed the earlier ones.
    Filter,
    /// This many keys, then aggregates. With grouping sets, `written` are the keys as the user
    /// wrote them, and the key after theirs is the grouping id.
    Aggregate {
        keys: usize,
        written: Vec<Expr>,
    },
    /// The first row of each value of the keys.
    Distinct,
    /// Adds a column for each window expression. All have the same partition and sort keys.
    Window,
    /// Adds the position and the element, for each element of a list.
    Generate {
        outer: bool,
    },
    /// Conditions, all of which a pair of rows must meet.
    Join(JoinKind),
    /// Its inputs' columns go by position.
    Union,
    Sort {
        orders: Vec<Order>,
        global: bool,
    },
    Limit {
        count: Option<usize>,
        offset: usize,
    },
    Sample {
        range: [f64; 2],
        replace: bool,
        seed: i64,
    },
    Repartition {
        layout: Layout,
        count: Option<usize>,
        orders: Vec<Order>,
    },
    Coalesce(usize),
    Pick(Vec<usize>),
    Broadcast,
    /// An alias: no name above it finds a column that was dropped below it.
    Boundary,
    MapPartitions(Arc<PythonFunction>),
    /// The first input, and then the second over the last round's rows until it has none.
    Recurse(super::Round),
}

/// The partitions of a cached plan, each filled when it is first read.
#[derive(Default)]
pub struct Cache {
    /// How to compute them; dropped, with the shuffles it holds, once all are filled.
    pub origin: Mutex<Option<Partitions>>,
    pub slots: std::sync::OnceLock<Vec<Mutex<Option<Vec<Piece>>>>>,
    pub filled: std::sync::atomic::AtomicUsize,
}

pub struct Node {
    pub id: u64,
    pub op: Op,
    pub inputs: Vec<Plan>,
    pub exprs: Vec<Expr>,
    pub output: Vec<Attr>,
    pub depth: usize,
    /// Whether it, or a plan below it, names a column of an enclosing query.
    pub correlated: bool,
    cache: Mutex<Option<Arc<Cache>>>,
    /// What its last run decided from the sizes that it measured.
    pub decisions: Mutex<Vec<String>>,
}

#[derive(Clone)]
pub struct Plan(pub Arc<Node>);

impl std::ops::Deref for Plan {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        deep(|| self.inputs.clear());
    }
}

impl Plan {
    pub fn new(op: Op, inputs: Vec<Plan>, exprs: Vec<Expr>, output: Vec<Attr>) -> Plan {
        let depth = 1 + inputs.iter().map(|input| input.depth).max().unwrap_or(0);
        let correlated =
            inputs.iter().any(|input| input.correlated) || exprs.iter().any(|expr| expr.has(super::Has::OUTER));
        Plan(Arc::new(Node {
            id: fresh_id(),
            op,
            inputs,
            exprs,
            output,
            depth,
            correlated,
            cache: Mutex::default(),
            decisions: Mutex::default(),
        }))
    }

    pub fn scan(source: impl Source + 'static, fields: &[Field]) -> Plan {
        let request = Request { columns: (0..fields.len()).collect(), filters: Vec::new() };
        Plan::new(
            Op::Scan(Arc::new(source), request),
            Vec::new(),
            Vec::new(),
            fields.iter().cloned().map(super::Column::of).collect(),
        )
    }

    /// Adds a step that keeps the columns.
    pub fn then(&self, op: Op, exprs: Vec<Expr>) -> Plan {
        self.extended(op, exprs, Vec::new())
    }

    /// Adds a step that keeps the columns and adds others.
    pub fn extended(&self, op: Op, exprs: Vec<Expr>, added: Vec<Attr>) -> Plan {
        Plan::new(op, vec![self.clone()], exprs, [self.output.clone(), added].concat())
    }

    pub fn project(&self, items: impl IntoIterator<Item = (Attr, Expr)>) -> Plan {
        let (output, exprs) = items.into_iter().unzip();
        Plan::new(Op::Project, vec![self.clone()], exprs, output)
    }

    pub fn passed(attrs: &[Attr]) -> impl Iterator<Item = (Attr, Expr)> {
        attrs.iter().map(|attr| (attr.clone(), Expr::column(attr)))
    }

    /// Gives each column as `change` makes it, which may have another name or id.
    pub fn relabel(&self, mut change: impl FnMut(&Attr) -> Attr) -> Plan {
        self.project(self.output.iter().map(|attr| (change(attr), Expr::column(attr))))
    }

    /// Just these columns, in this order.
    pub fn keeping(&self, attrs: &[Attr]) -> Plan {
        if self.output.iter().map(|attr| attr.id).eq(attrs.iter().map(|attr| attr.id)) {
            self.clone()
        } else {
            self.project(Plan::passed(attrs))
        }
    }

    pub fn filter(&self, conditions: Vec<Expr>) -> Plan {
        if conditions.is_empty() { self.clone() } else { self.then(Op::Filter, conditions) }
    }

    /// `flag` is the column that an `Exists` join adds.
    pub fn join(&self, right: &Plan, kind: JoinKind, conditions: Vec<Expr>, flag: Option<Attr>) -> Plan {
        let side = |plan: &Plan, padded: bool| -> Vec<Attr> {
            plan.output
                .iter()
                .map(|attr| {
                    if padded && !attr.nullable {
                        attr.with(|column| column.field.nullable = true)
                    } else {
                        attr.clone()
                    }
                })
                .collect()
        };
        let mut output = side(self, matches!(kind, JoinKind::Right | JoinKind::Full));
        output.extend(if kind.keeps_right_columns() {
            side(right, matches!(kind, JoinKind::Left | JoinKind::Full))
        } else {
            Vec::from_iter(flag)
        });
        Plan::new(Op::Join(kind), vec![self.clone(), right.clone()], conditions, output)
    }

    pub fn aggregate(&self, keys: Vec<(Attr, Expr)>, values: Vec<(Attr, Expr)>, written: Option<Vec<Expr>>) -> Plan {
        let op = Op::Aggregate {
            keys: keys.len(),
            written: written.unwrap_or_else(|| keys.iter().map(|key| key.1.clone()).collect()),
        };
        let (output, exprs) = keys.into_iter().chain(values).unzip();
        Plan::new(op, vec![self.clone()], exprs, output)
    }

    /// The same step over other inputs, with its expressions changed to `exprs`.
    pub fn over(&self, inputs: Vec<Plan>, exprs: Vec<Expr>) -> Plan {
        match &self.op {
            Op::Join(kind) => inputs[0].join(
                &inputs[1],
                *kind,
                exprs,
                self.output.last().cloned().filter(|_| *kind == JoinKind::Exists),
            ),
            _ if self.passes_columns() => {
                inputs[0].extended(self.op.clone(), exprs, self.output[self.inputs[0].output.len()..].to_vec())
            }
            _ => Plan::new(self.op.clone(), inputs, exprs, self.output.clone()),
        }
    }

    /// Whether its output starts with all the columns of its one input.
    pub fn passes_columns(&self) -> bool {
        !matches!(
            self.op,
            Op::Scan(..)
                | Op::Project
                | Op::Aggregate { .. }
                | Op::Join(_)
                | Op::Union
                | Op::MapPartitions(_)
                | Op::Recurse(_)
        )
    }

    pub fn find(&self, id: AttrId) -> Option<&Attr> {
        self.output.iter().find(|attr| attr.id == id)
    }

    pub fn visible(&self) -> Vec<Attr> {
        self.output.iter().filter(|attr| !attr.hidden).cloned().collect()
    }

    pub fn without_hidden(&self) -> Plan {
        self.keeping(&self.visible())
    }

    pub fn fields(&self) -> Arc<[Field]> {
        self.output.iter().filter(|attr| !attr.hidden).map(|attr| attr.field.clone()).collect()
    }

    pub fn types(&self) -> Vec<DataType> {
        self.output.iter().map(|attr| attr.data_type.clone()).collect()
    }

    pub fn cache(&self) -> Option<Arc<Cache>> {
        lock(&self.cache).clone()
    }

    /// Starts an empty cache, or ends caching.
    pub fn set_cached(&self, cached: bool) {
        *lock(&self.cache) = cached.then(Arc::default);
    }

    /// Each node of the plan once.
    pub fn nodes(&self) -> Vec<&Plan> {
        let (mut seen, mut nodes, mut next) = (std::collections::HashSet::from([self.id]), vec![self], 0);
        while let Some(&node) = nodes.get(next) {
            nodes.extend(node.inputs.iter().filter(|input| seen.insert(input.id)));
            next += 1;
        }
        nodes
    }

    pub fn sources(&self) -> impl Iterator<Item = &dyn Source> {
        self.nodes()
            .into_iter()
            .filter_map(|node| if let Op::Scan(source, _) = &node.op { Some(&**source) } else { None })
    }
}
