//! Turns each step of a plan into partitions.

use std::sync::Arc;

use super::{exchange, gather};
use crate::base::{DataType, Result, Stream, deep, lock};

use crate::exec::sort::{self, Sorter};
use crate::exec::window::{self, Windowed};
use crate::exec::{lazy, narrow, sample};
use crate::plan::{Attr, Context, Evaluator, Expr, Has, Kind, Layout, Op, Order, Partitions, Plan, Round};
use crate::runtime::Task;
use crate::storage::Piece;
use crate::workers::{self, Place};

/// Fewer rows than this are sorted in one partition.
const SMALL_SORT: usize = 1 << 16;

pub struct Planner<'a>(pub &'a Context);

pub fn positions<'a>(attrs: impl IntoIterator<Item = &'a Attr>, among: &[Attr]) -> Vec<usize> {
    let known = Evaluator::positions(among);
    attrs.into_iter().filter_map(|attr| known.get(&attr.id).copied()).collect()
}

/// The positions of expressions that the analyzer has made columns of.
fn key_positions(exprs: &[Expr], input: &Plan) -> Vec<usize> {
    positions(exprs.iter().filter_map(Expr::attr), &input.output)
}

fn sorter(plan: &Plan, orders: &[Order]) -> Result<Arc<Sorter>> {
    Sorter::new(
        key_positions(&plan.exprs, &plan.inputs[0]).into_iter().zip(orders.iter().copied()),
        &plan.inputs[0].types(),
    )
    .map(Arc::new)
}

/// The partitions of each in turn.
pub fn concatenated(sides: Vec<Partitions>) -> Partitions {
    let places: Vec<_> =
        sides.iter().enumerate().flat_map(|(side, own)| (0..own.count).map(move |index| (side, index))).collect();
    Partitions::new(places.len(), move |index, task| sides[places[index].0].open(places[index].1, task))
}

impl Planner<'_> {
    pub fn places(&self, partitions: usize) -> impl Fn(usize, &Arc<Task>) -> Place + Send + Sync + use<> {
        let workers = self.0.workers.clone();
        move |partition, task| Place { task: task.clone(), workers: workers.clone(), partition, partitions }
    }

    /// Adds a step that evaluates expressions over `columns`.
    fn evaluating(
        &self,
        input: Partitions,
        columns: &[Attr],
        step: impl Fn(Stream, Evaluator) -> Stream + Send + Sync + 'static,
    ) -> Partitions {
        let (positions, places) = (Evaluator::positions(columns), self.places(input.count));
        input.then(move |stream, index, task| {
            Ok(step(stream, Evaluator::new(positions.clone(), Some(places(index, task)))))
        })
    }

    pub fn projected(&self, input: &Plan, exprs: Vec<Expr>) -> Result<Partitions> {
        let exprs: Arc<[Expr]> = exprs.into();
        Ok(self.evaluating(self.prepare(input)?, &input.output, move |stream, evaluator| {
            narrow::project(stream, evaluator, exprs.clone())
        }))
    }

    pub fn prepare(&self, plan: &Plan) -> Result<Partitions> {
        deep(|| match &plan.op {
            Op::Scan(source, request) => source.partitions(request, self.0),
            Op::Project => self.projected(&plan.inputs[0], plan.exprs.clone()),
            Op::Aggregate { keys, .. } => self.aggregate(plan, *keys),
            Op::Join(kind) => self.join(plan, *kind),
            Op::Limit { count, offset } => self.limit(&plan.inputs[0], count.unwrap_or(usize::MAX), *offset),
            Op::Recurse(round) => {
                let rounds = self.recurse(plan, round);
                lock(&round.0).remove(&self.0.job.id);
                rounds
            }
            Op::Union => Ok(concatenated(plan.inputs.iter().map(|side| self.prepare(side)).collect::<Result<_>>()?)),
            Op::MapPartitions(function) => {
                let inputs = plan
                    .inputs
                    .iter()
                    .map(|input| Ok((input.fields(), self.prepare(input)?)))
                    .collect::<Result<Vec<_>>>()?;
                let (count, function, types) = (inputs[0].1.count, function.clone(), plan.types());
                if inputs.iter().any(|(_, input)| input.count != count) {
                    fail!(IllegalArgument, "", "The inputs of {} have different numbers of partitions.", function.name);
                }
                let places = self.places(count);
                Ok(Partitions::new(count, move |index, task| {
                    let streams = inputs
                        .iter()
                        .map(|(fields, input)| Ok((fields.clone(), input.open(index, task)?)))
                        .collect::<Result<_>>()?;
                    workers::run(&function, streams, types.clone(), &places(index, task))
                }))
            }
            _ => self.step(plan, self.prepare(&plan.inputs[0])?),
        })
    }

    /// A step that passes on the columns of its one input.
    fn step(&self, plan: &Plan, input: Partitions) -> Result<Partitions> {
        let (context, below) = (self.0, &plan.inputs[0]);
        let (keys, kept) = (key_positions(&plan.exprs, below), positions(&plan.output, &below.output));
        Ok(match plan.op.clone() {
            Op::Filter => {
                let condition = Expr::all(plan.exprs.clone());
                self.evaluating(input, &below.output, move |stream, evaluator| {
                    narrow::filter(stream, evaluator, condition.clone(), kept.clone())
                })
            }
            Op::Generate { outer } => {
                let list = plan.exprs[0].clone();
                self.evaluating(input, &below.output, move |stream, evaluator| {
                    narrow::generate(stream, evaluator, list.clone(), outer, kept.clone())
                })
            }
            Op::Distinct => self.distinct(input, keys, &below.types())?,
            Op::Window => self.window(plan, input)?,
            Op::Sort { orders, global } => {
                let (sorter, mut input) = (sorter(plan, &orders)?, input);
                if global && input.count > 1 {
                    let held = exchange::sampled(&input, &sorter, context)?;
                    input =
                        if Piece::totals(held.rows.iter().flatten()).0 < SMALL_SORT && exchange::is_adaptive(context) {
                            Partitions::held(vec![held.rows.concat()])
                        } else {
                            exchange::partitions(
                                exchange::by_range(held, &sorter, exchange::bucket_count(context), context)?,
                                false,
                                context,
                            )
                        };
                }
                input.then(move |stream, _, task| Ok(sort::sort(stream, sorter.clone(), task.clone())))
            }
            Op::Sample { range, replace, seed } => input.then(move |stream, index, _| {
                Ok(if replace {
                    sample::with_replacement(stream, range[1] - range[0], seed, index)
                } else {
                    sample::without_replacement(stream, range, seed.wrapping_add(index as i64))
                })
            }),
            Op::Repartition { layout, count, orders } => {
                let buckets = count.unwrap_or_else(|| exchange::bucket_count(context));
                let shuffle = match layout {
                    Layout::RoundRobin => exchange::round_robin(&input, buckets, context),
                    Layout::Hash => exchange::by_hash(&input, &keys, &below.types(), buckets, context),
                    Layout::Id => exchange::by_id(&input, keys[0], buckets, context),
                    Layout::Range => {
                        let sorter = sorter(plan, &orders)?;
                        exchange::by_range(exchange::sampled(&input, &sorter, context)?, &sorter, buckets, context)
                    }
                };
                exchange::partitions(shuffle?, count.is_some(), context)
            }
            Op::Coalesce(count) if count < input.count => Partitions::new(count, move |index, task| {
                let (input, task) = (input.clone(), task.clone());
                Ok(Box::new((index * input.count / count..(index + 1) * input.count / count).flat_map(move |own| {
                    let opened = input.open(own, &task);
                    lazy(|| opened)
                })))
            }),
            Op::Pick(picked) => {
                if let Some(absent) = picked.iter().find(|index| **index >= input.count) {
                    fail!(IllegalArgument, "", "There are {} partitions, so none numbered {absent}.", input.count);
                }
                Partitions::new(picked.len(), move |index, task| input.open(picked[index], task))
            }
            _ => input,
        })
    }

    fn window(&self, plan: &Plan, input: Partitions) -> Result<Partitions> {
        let below = &plan.inputs[0];
        let function = |expr: &Expr| {
            let Kind::Window(window) = &expr.kind else { return None };
            Some(Windowed {
                function: expr.args[0].kind.clone(),
                args: key_positions(&expr.args[0].args, below),
                window: window.clone(),
                keys: key_positions(&expr.args[1..], below),
            })
        };
        let functions: Arc<[Windowed]> = plan.exprs.iter().filter_map(function).collect();
        let (Windowed { window, keys, .. }, types): (_, Vec<DataType>) = (&functions[0], below.types());
        let orders = std::iter::repeat_n(Order::ASCENDING, window.partition_keys).chain(window.orders.iter().copied());
        let sorter = Arc::new(Sorter::new(keys.iter().copied().zip(orders), &types)?);
        let input = exchange::clustered(input, &keys[..window.partition_keys], &types, self.0)?;
        Ok(input.then(move |stream, _, task| {
            Ok(window::window(sort::sort(stream, sorter.clone(), task.clone()), functions.clone(), task.clone()))
        }))
    }

    fn recurse(&self, plan: &Plan, round: &Round) -> Result<Partitions> {
        let (levels, most) = (
            self.0.settings.size("spark.sql.cteRecursionLevelLimit"),
            self.0.settings.size("spark.sql.cteRecursionRowLimit"),
        );
        let (mut all, mut total) = (Vec::new(), 0);
        for level in 0.. {
            let rows = gather(&self.prepare(&plan.inputs[level.min(1)])?, self.0)?.concat();
            let count: usize = Piece::totals(&rows).0;
            total += count;
            if count == 0 {
                break;
            } else if level >= levels && levels > 0 {
                fail!(
                    Job,
                    "RECURSION_LEVEL_LIMIT_EXCEEDED",
                    "The recursion has not ended after {levels} rounds. Raise spark.sql.cteRecursionLevelLimit."
                );
            } else if total > most && most > 0 {
                fail!(
                    Job,
                    "RECURSION_ROW_LIMIT_EXCEEDED",
                    "The recursion has given more than {most} rows. Raise spark.sql.cteRecursionRowLimit."
                );
            }
            all.extend(rows.iter().cloned());
            lock(&round.0).insert(self.0.job.id, rows);
        }
        Ok(Partitions::held(vec![all]))
    }

    fn limit(&self, input: &Plan, count: usize, offset: usize) -> Result<Partitions> {
        let (wanted, job, mut pieces) = (count.saturating_add(offset), &self.0.job, Vec::new());
        match &input.op {
            // Projections are computed for just the rows that are kept.
            Op::Project if !input.exprs.iter().any(|expr| expr.has(Has::CHANCE)) => {
                let limited = input.inputs[0].then(Op::Limit { count: Some(count), offset }, Vec::new());
                return self.projected(&limited, input.exprs.clone());
            }
            Op::Sort { orders, global: true } if wanted <= SMALL_SORT => {
                let (sorter, rows) = (sorter(input, orders)?, self.prepare(&input.inputs[0])?);
                let top = |rows| {
                    Piece::keep_all(Box::new(sort::top(rows, &sorter, wanted)?.into_iter().map(Ok)), &job.memory)
                };
                pieces = top(Piece::stream(
                    job.run_stage(rows.count, |index, task| top(rows.open(index, task)?))?.concat(),
                ))?;
            }
            _ => {
                // One partition, then four times as many, until there are enough rows.
                let (rows, mut done, mut found) = (self.prepare(input)?, 0, 0);
                while done < rows.count && found < wanted {
                    let wave = (done * 3).clamp(1, rows.count - done);
                    let head = |index: usize, task: &Arc<Task>| {
                        Piece::keep_all(narrow::slice(rows.open(done + index, task)?, 0, wanted - found), &job.memory)
                    };
                    pieces.extend(job.run_stage(wave, head)?.concat());
                    (done, found) = (done + wave, Piece::totals(&pieces).0);
                }
            }
        }
        Ok(Partitions::held(vec![pieces]).then(move |rows, _, _| Ok(narrow::slice(rows, offset, count))))
    }
}
