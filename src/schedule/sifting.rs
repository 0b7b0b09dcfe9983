//! Once one side of a join is known, drops the other side's rows that can't match, as early as it can.

use std::sync::Arc;

use crate::base::{DataType, deep};
use crate::plan::{Attr, Expr, Has, JoinKind, Kind, Op, Plan, Sieve};

/// Whether a plan's rows are likely a small part of their tables'.
pub fn is_selective(plan: &Plan) -> bool {
    plan.nodes().iter().any(|node| matches!(node.op, Op::Filter | Op::Limit { .. }))
}

/// The plan with the sieve applied to a column that is the key of a join.
pub fn sifted(plan: &Plan, key: &Attr, sieve: &Arc<Sieve>) -> Plan {
    let test = || Expr::new(Kind::Sieve(sieve.clone()), vec![Expr::column(key)], DataType::Boolean, false);
    let with = |inputs: Vec<Plan>, exprs: Vec<Expr>| Plan::new(plan.op.clone(), inputs, exprs, plan.output.clone());
    let below = |side: usize, key: &Attr| {
        let mut inputs = plan.inputs.clone();
        inputs[side] = deep(|| sifted(&inputs[side], key, sieve));
        with(inputs, plan.exprs.clone())
    };
    let source = plan.output.iter().position(|attr| attr.id == key.id).and_then(|at| plan.exprs.get(at)?.attr());
    let side = plan.inputs.iter().position(|input| input.find(key.id).is_some());
    match (&plan.op, source, side) {
        // Draws, and Python's side effects, depend on which rows come.
        _ if plan.exprs.iter().any(|expr| expr.has(Has::CHANCE | Has::PYTHON)) => plan.filter(vec![test()]),
        (Op::Filter, ..) if matches!(plan.inputs[0].op, Op::Scan(..)) => {
            // Tests of text take longer than the sieve, and others less.
            let is_costly =
                |condition: &Expr| condition.columns().iter().any(|attr| attr.data_type == DataType::String);
            let mut conditions = plan.exprs.clone();
            conditions.insert(conditions.iter().position(is_costly).unwrap_or(conditions.len()), test());
            with(plan.inputs.clone(), conditions)
        }
        (Op::Filter, ..) => below(0, key),
        (Op::Project | Op::Aggregate { .. }, Some(source), _) => below(0, source),
        (Op::Join(JoinKind::Inner), _, Some(side)) => below(side, key),
        (Op::Join(JoinKind::Left | JoinKind::Semi | JoinKind::Anti | JoinKind::Exists), _, Some(0)) => below(0, key),
        _ => plan.filter(vec![test()]),
    }
}
