//! The operators as values: what a task does to the rows of its partition.

use std::rc::Rc;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::aggregate::{self, Aggregate, Phase};
use super::join::{Join, Joining, Table};
use super::sort::{self, Sorter};
use super::spill::in_parts;
use super::window::{self, Windowed};
use super::{join_parts, lazy, narrow, sample};
use crate::base::{DataType, Field, Result, Stream, lock};
use crate::plan::{Compute, Evaluator, Expr, Kind, Partitions, Positions};
use crate::storage::Piece;
use crate::workers::{self, Place, PythonFunction};

#[derive(Serialize, Deserialize)]
pub enum Operator {
    Project(Positions, Arc<[Expr]>),
    Filter {
        columns: Positions,
        condition: Expr,
        kept: Vec<usize>,
    },
    Generate {
        columns: Positions,
        list: Expr,
        outer: bool,
        kept: Vec<usize>,
    },
    Sample {
        range: [f64; 2],
        replace: bool,
        seed: i64,
    },
    Slice {
        skip: usize,
        count: usize,
    },
    Sort(Arc<Sorter>),
    Top(Arc<Sorter>, usize),
    /// Over sorted rows.
    Window(Arc<[Windowed]>),
    Distinct {
        keys: Vec<usize>,
        phase: Phase,
    },
    Aggregate {
        keys: usize,
        aggregates: Arc<[Aggregate]>,
        phase: Phase,
    },
    /// All partitions probe the same rows, which the first task to need them builds.
    SharedJoin(Arc<Join>, Mutex<Built>),
    /// Each partition has built rows of its own.
    Join(Arc<Join>, Vec<Vec<Piece>>),
}

#[derive(Serialize, Deserialize)]
pub enum Built {
    Rows(Vec<Piece>),
    #[serde(skip)]
    Table(Arc<Table>),
}

impl Operator {
    pub fn over(self, input: Partitions) -> Partitions {
        Partitions::new(input.count, Applied { input, operator: self })
    }

    fn apply(&self, rows: Stream, place: &Place) -> Result<Stream> {
        let (task, room) = (place.task.clone(), place.task.job.memory.share / 2);
        let evaluator = |columns: &Positions| Evaluator::new(columns.clone(), Some(place.clone()));
        let joining = |join: &Arc<Join>| Joining { join: join.clone(), place: place.clone() };
        Ok(match self {
            Operator::Project(columns, exprs) => narrow::project(rows, evaluator(columns), exprs.clone()),
            Operator::Filter { columns, condition, kept } => {
                narrow::filter(rows, evaluator(columns), condition.clone(), kept.clone())
            }
            Operator::Generate { columns, list, outer, kept } => {
                narrow::generate(rows, evaluator(columns), list.clone(), *outer, kept.clone())
            }
            Operator::Sample { range, replace: true, seed } => {
                sample::with_replacement(rows, range[1] - range[0], *seed, place.partition)
            }
            Operator::Sample { range, seed, .. } => {
                sample::without_replacement(rows, *range, seed.wrapping_add(place.partition as i64))
            }
            Operator::Slice { skip, count } => narrow::slice(rows, *skip, *count),
            Operator::Sort(sorter) => sort::sort(rows, sorter.clone(), task),
            Operator::Top(sorter, count) => {
                let (sorter, count) = (sorter.clone(), *count);
                lazy(move || Ok(Box::new(sort::top(rows, &sorter, count)?.into_iter().map(Ok))))
            }
            Operator::Window(functions) => window::window(rows, functions.clone(), task),
            Operator::Distinct { keys, phase: Phase::Partial } => {
                aggregate::distinct(rows, keys.clone(), Phase::Partial, room)
            }
            Operator::Distinct { keys, .. } => {
                let own = keys.clone();
                let work = Rc::new(move |rows| Ok(aggregate::distinct(rows, own.clone(), Phase::Final, room)));
                in_parts(rows, keys[..].into(), 0, task, work)
            }
            Operator::Aggregate { keys, aggregates, phase: Phase::Partial } => {
                aggregate::aggregate(rows, *keys, aggregates.clone(), Phase::Partial, room)?
            }
            Operator::Aggregate { keys, aggregates, .. } => {
                let (keys, aggregates) = (*keys, aggregates.clone());
                let work =
                    Rc::new(move |states| aggregate::aggregate(states, keys, aggregates.clone(), Phase::Final, room));
                in_parts(rows, (0..keys).collect(), 0, task, work)
            }
            Operator::SharedJoin(join, built) => {
                let mut built = lock(built);
                let table = match &*built {
                    Built::Table(table) => table.clone(),
                    Built::Rows(pieces) => {
                        Arc::new(Table::build(Piece::stream(pieces.clone()).collect::<Result<_>>()?, join)?)
                    }
                };
                *built = Built::Table(table.clone());
                joining(join).probe(rows, table, None)
            }
            Operator::Join(join, built) => join_parts::join(rows, built[place.partition].clone(), 0, joining(join)),
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Applied {
    input: Partitions,
    operator: Operator,
}

portable!(Applied: Compute);

impl Compute for Applied {
    fn open(self: Arc<Self>, place: &Place) -> Result<Stream> {
        self.operator.apply(self.input.open(place.partition, place)?, place)
    }

    fn reads(&self, partition: usize, pieces: &mut Vec<Piece>) {
        self.input.reads(partition, pieces);
        match &self.operator {
            Operator::Filter { condition, .. } => {
                for part in condition.conjuncts() {
                    if let Kind::Sieve(sieve) = &part.kind {
                        pieces.extend_from_slice(&sieve.rows);
                    }
                }
            }
            Operator::Join(_, built) => pieces.extend_from_slice(&built[partition]),
            Operator::SharedJoin(_, built) if let Built::Rows(rows) = &*lock(built) => pieces.extend_from_slice(rows),
            _ => {}
        }
    }
}

/// A Python function over the same partition of each of its inputs.
#[derive(Serialize, Deserialize)]
pub struct Mapped {
    pub function: Arc<PythonFunction>,
    pub inputs: Vec<(Arc<[Field]>, Partitions)>,
    pub output: Vec<DataType>,
}

portable!(Mapped: Compute);

impl Compute for Mapped {
    fn open(self: Arc<Self>, place: &Place) -> Result<Stream> {
        let inputs =
            self.inputs.iter().map(|(fields, input)| Ok((fields.clone(), input.open(place.partition, place)?)));
        workers::run(&self.function, inputs.collect::<Result<_>>()?, self.output.clone(), place)
    }

    fn reads(&self, partition: usize, pieces: &mut Vec<Piece>) {
        self.inputs.iter().for_each(|(_, input)| input.reads(partition, pieces));
    }
}
