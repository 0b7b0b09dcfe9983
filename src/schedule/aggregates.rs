//! Aggregates and `distinct`: a partial phase in each partition, a shuffle, and a final phase.

use std::sync::Arc;

use super::prepare::Planner;
use super::{exchange, gather};
use crate::base::{DataType, Error, Result, Value};
use crate::exec::Operator;
use crate::exec::aggregate::{Aggregate, Phase};
use crate::plan::{Expr, Has, Kind, Partitions, Plan};

impl Planner<'_> {
    pub fn distinct(&self, input: Partitions, keys: Vec<usize>, types: &[DataType]) -> Result<Partitions> {
        let partial = Operator::Distinct { keys: keys.clone(), phase: Phase::Partial }.over(input);
        let clustered = exchange::clustered(partial, &keys, types, self.0)?;
        Ok(Operator::Distinct { keys, phase: Phase::Final }.over(clustered))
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
            Operator::Aggregate { keys, aggregates, phase: Phase::Partial }.over(rows)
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

        let states = exchange::clustered(Partitions::concatenated(branches), &Vec::from_iter(0..keys), &types, self.0)?;
        Ok(Operator::Aggregate { keys, aggregates: aggregates.into(), phase: Phase::Final }.over(states))
    }
}
