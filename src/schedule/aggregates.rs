//! Aggregates and `distinct`: a partial phase in each partition, a shuffle, and a final phase.

use std::rc::Rc;
use std::sync::Arc;

use super::prepare::{Planner, concatenated};
use super::{exchange, gather};
use crate::base::{DataType, Error, Result, Value};
use crate::exec::aggregate::{self, Aggregate, Phase};
use crate::exec::spill::in_parts;
use crate::plan::{Expr, Has, Kind, Partitions, Plan};

impl Planner<'_> {
    pub fn distinct(&self, input: Partitions, keys: Vec<usize>, types: &[DataType]) -> Result<Partitions> {
        let own = keys.clone();
        let partial =
            input.then(move |rows, _, task| Ok(aggregate::distinct(rows, own.clone(), task.job.memory.share / 2)));
        Ok(exchange::clustered(partial, &keys, types, self.0)?.then(move |rows, _, task| {
            let own = keys.clone();
            let work = Rc::new(move |rows| Ok(aggregate::distinct(rows, own.clone(), usize::MAX)));
            Ok(in_parts(rows, keys[..].into(), 0, task.clone(), work))
        }))
    }

    pub fn aggregate(&self, plan: &Plan, keys: usize) -> Result<Partitions> {
        let (mut columns, mut aggregates, mut distinct) = (plan.exprs[..keys].to_vec(), Vec::new(), Vec::new());
        for expr in &plan.exprs[keys..] {
            let Kind::Aggregate { call, distinct: is_distinct, filtered } = &expr.kind else {
                return Err(Error::internal("an aggregate step holds something else"));
            };
            let (args, filter) = expr.args.split_at(expr.args.len() - usize::from(*filtered));
            let guarded = |arg: &Expr| match filter.first().filter(|_| arg.has(Has::RISK)) {
                Some(filter) => {
                    let branches = vec![filter.clone(), arg.clone(), Expr::literal(Value::Null, arg.data_type.clone())];
                    Expr::new(Kind::Case, branches, arg.data_type.clone(), true)
                }
                None => arg.clone(),
            };
            let args_at = columns.len()..columns.len() + args.len();
            columns.extend(args.iter().map(guarded).chain(filter.iter().cloned()));
            distinct.extend(is_distinct.then_some((aggregates.len(), args_at.start..columns.len())));
            aggregates.push(Aggregate {
                call: call.clone(),
                filter: filtered.then_some(args_at.end),
                args: Some(args_at),
            });
        }
        let types: Vec<_> = columns.iter().map(|column| column.data_type.clone()).collect();
        let has_plain = distinct.len() < aggregates.len() || aggregates.is_empty();
        let mut input = self.projected(&plan.inputs[0], columns)?;
        if distinct.len() + usize::from(has_plain) > 1 {
            input = Partitions::held(gather(&input, self.0)?);
        }

        // Each distinct aggregate is fed its own distinct rows, and the others all the rows.
        let partial = |rows: Partitions, feed: &dyn Fn(usize, &Aggregate) -> Option<Aggregate>| {
            let fed = |(at, own): (usize, &Aggregate)| {
                feed(at, own).unwrap_or_else(|| Aggregate { args: None, ..own.clone() })
            };
            let aggregates: Arc<[Aggregate]> = aggregates.iter().enumerate().map(fed).collect();
            rows.then(move |rows, _, task| {
                aggregate::aggregate(rows, keys, aggregates.clone(), Phase::Partial(task.job.memory.share / 2))
            })
        };
        let is_plain = |at: usize| !distinct.iter().any(|(own, _)| *own == at);
        let mut branches =
            Vec::from_iter(has_plain.then(|| partial(input.clone(), &|at, own| is_plain(at).then(|| own.clone()))));
        for (position, used) in &distinct {
            let kept: Vec<_> = (0..keys).chain(used.clone()).collect();
            let types: Vec<_> = kept.iter().map(|at| types[*at].clone()).collect();
            let rows = self.distinct(input.clone().select(kept), (0..types.len()).collect(), &types)?;
            let moved = |own: &Aggregate| {
                let end = types.len() - usize::from(own.filter.is_some());
                Aggregate { args: Some(keys..end), filter: own.filter.map(|_| end), ..own.clone() }
            };
            branches.push(partial(rows, &|at, own| (at == *position).then(|| moved(own))));
        }

        let (aggregates, key_positions): (Arc<[Aggregate]>, Vec<_>) = (aggregates.into(), (0..keys).collect());
        Ok(exchange::clustered(concatenated(branches), &key_positions, &types, self.0)?.then(move |states, _, task| {
            let aggregates = aggregates.clone();
            let work = Rc::new(move |states| aggregate::aggregate(states, keys, aggregates.clone(), Phase::Final));
            Ok(in_parts(states, key_positions[..].into(), 0, task.clone(), work))
        }))
    }
}
