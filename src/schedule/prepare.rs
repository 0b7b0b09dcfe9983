//! Turns each step of a plan into partitions.

use std::sync::Arc;

use super::exchange::{self, Route};
use super::gather;
use crate::base::{DataType, Result, deep, lock};
use crate::exec::sort::Sorter;
use crate::exec::window::Windowed;
use crate::exec::{Mapped, Operator};
use crate::plan::{Attr, Context, Evaluator, Expr, Has, Kind, Layout, Op, Order, Partitions, Plan, Round};
use crate::storage::Piece;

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

impl Planner<'_> {
    pub fn projected(&self, input: &Plan, exprs: Vec<Expr>) -> Result<Partitions> {
        Ok(Operator::Project(Evaluator::positions(&input.output), exprs.into()).over(self.prepare(input)?))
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
                lock(&round.0).remove(&self.0.job.origin.id);
                rounds
            }
            Op::Union => {
                Ok(Partitions::concatenated(plan.inputs.iter().map(|side| self.prepare(side)).collect::<Result<_>>()?))
            }
            Op::MapPartitions(function) => {
                let inputs = plan
                    .inputs
                    .iter()
                    .map(|input| Ok((input.fields(), self.prepare(input)?)))
                    .collect::<Result<Vec<_>>>()?;
                let count = inputs[0].1.count;
                if inputs.iter().any(|(_, input)| input.count != count) {
                    fail!(IllegalArgument, "", "The inputs of {} have different numbers of partitions.", function.name);
                }
                Ok(Partitions::new(count, Mapped { function: function.clone(), inputs, output: plan.types() }))
            }
            _ => self.step(plan, self.prepare(&plan.inputs[0])?),
        })
    }

    /// A step that passes on the columns of its one input.
    fn step(&self, plan: &Plan, input: Partitions) -> Result<Partitions> {
        let (context, below) = (self.0, &plan.inputs[0]);
        let (keys, kept) = (key_positions(&plan.exprs, below), positions(&plan.output, &below.output));
        let columns = || Evaluator::positions(&below.output);
        Ok(match plan.op.clone() {
            Op::Filter => {
                Operator::Filter { columns: columns(), condition: Expr::all(plan.exprs.clone()), kept }.over(input)
            }
            Op::Generate { outer } => {
                Operator::Generate { columns: columns(), list: plan.exprs[0].clone(), outer, kept }.over(input)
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
                            let buckets = exchange::buckets_for(&held.rows, context);
                            exchange::partitions(exchange::by_range(held, &sorter, buckets, context)?, false, context)
                        };
                }
                Operator::Sort(sorter).over(input)
            }
            Op::Sample { range, replace, seed } => Operator::Sample { range, replace, seed }.over(input),
            Op::Repartition { layout, count, orders } => {
                let buckets = count.unwrap_or_else(|| exchange::bucket_count(context));
                let shuffle = match layout {
                    Layout::RoundRobin => exchange::shuffle(&input, Route::RoundRobin, buckets, context),
                    Layout::Hash => exchange::shuffle(&input, Route::hash(&keys, &below.types()), buckets, context),
                    Layout::Id => exchange::shuffle(&input, Route::Id(keys[0]), buckets, context),
                    Layout::Range => {
                        let sorter = sorter(plan, &orders)?;
                        exchange::by_range(exchange::sampled(&input, &sorter, context)?, &sorter, buckets, context)
                    }
                };
                exchange::partitions(shuffle?, count.is_some(), context)
            }
            Op::Coalesce(count) if count < input.count => {
                let before = input.count;
                input.regrouped((0..count).map(|index| index * before / count..(index + 1) * before / count))
            }
            Op::Pick(picked) => {
                if let Some(absent) = picked.iter().find(|index| **index >= input.count) {
                    fail!(IllegalArgument, "", "There are {} partitions, so none numbered {absent}.", input.count);
                }
                input.regrouped(picked.into_iter().map(|own| [own]))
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
        Ok(Operator::Window(functions).over(Operator::Sort(sorter).over(input)))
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
            lock(&round.0).insert(self.0.job.origin.id, rows);
        }
        Ok(Partitions::held(vec![all]))
    }

    fn limit(&self, input: &Plan, count: usize, offset: usize) -> Result<Partitions> {
        let wanted = count.saturating_add(offset);
        let first = match &input.op {
            // Projections are computed for just the rows that are kept.
            Op::Project if !input.exprs.iter().any(|expr| expr.has(Has::CHANCE)) => {
                let limited = input.inputs[0].then(Op::Limit { count: Some(count), offset }, Vec::new());
                return self.projected(&limited, input.exprs.clone());
            }
            Op::Sort { orders, global: true } if wanted <= SMALL_SORT => {
                let sorter = sorter(input, orders)?;
                let best =
                    gather(&Operator::Top(sorter.clone(), wanted).over(self.prepare(&input.inputs[0])?), self.0)?;
                Operator::Top(sorter, wanted).over(Partitions::held(vec![best.concat()]))
            }
            _ => {
                // One partition, then four times as many, until there are enough rows.
                let (rows, mut pieces, mut done, mut found) = (self.prepare(input)?, Vec::new(), 0, 0);
                while done < rows.count && found < wanted {
                    let end = (done * 4).clamp(1, rows.count);
                    let wave = rows.clone().regrouped((done..end).map(|own| [own]));
                    pieces.extend(
                        gather(&Operator::Slice { skip: 0, count: wanted - found }.over(wave), self.0)?.concat(),
                    );
                    (done, found) = (end, Piece::totals(&pieces).0);
                }
                Partitions::held(vec![pieces])
            }
        };
        Ok(Operator::Slice { skip: offset, count }.over(first))
    }
}
