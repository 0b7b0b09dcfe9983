//! Moves conditions towards the sources, and orders joins so that each has a key.
//!
//! A condition that may fail is never moved to where it would see more rows, and none is moved
//! below a step whose result depends on which rows it sees.

use hashbrown::{HashMap, HashSet};

use super::cache;
use super::joins::equality;
use crate::base::{Result, deep};
use crate::plan::{Attr, Expr, Has, JoinKind, Kind, Op, Plan, Request};

/// A condition is not moved through a projection that would make it larger than this.
const LARGEST: usize = 500;

pub fn is_over(condition: &Expr, columns: &[Attr]) -> bool {
    condition.columns().iter().all(|used| columns.iter().any(|attr| attr.id == used.id))
}

/// Splits conditions into those that `lower` can move, as it changes them, and those that stay.
fn split(
    conditions: Vec<Expr>,
    mut lower: impl FnMut(&Expr) -> Result<Option<Expr>>,
) -> Result<(Vec<Expr>, Vec<Expr>)> {
    let (mut moved, mut kept) = (Vec::new(), Vec::<Expr>::new());
    for condition in conditions {
        let overtakes =
            !kept.is_empty() && (condition.has(Has::RISK) || kept.iter().any(|earlier| earlier.has(Has::CHANCE)));
        match lower(&condition)?
            .filter(|lowered| !overtakes && !lowered.has(Has::CHANCE) && (kept.is_empty() || !lowered.has(Has::RISK)))
        {
            Some(lowered) => moved.push(lowered),
            None => kept.push(condition),
        }
    }
    Ok((moved, kept))
}

/// The plan with `conditions` applied, and with its caches as sources.
pub fn push(plan: &Plan, conditions: Vec<Expr>) -> Result<Plan> {
    deep(|| {
        if let Some(cache) = plan.cache() {
            return Ok(cache::scan(plan, cache).filter(conditions));
        }
        let only_if = |allowed: bool, condition: &Expr| Ok(allowed.then(|| condition.clone()));
        let (moved, kept) = match &plan.op {
            Op::Boundary => return push(&plan.inputs[0], conditions),
            Op::Filter => {
                return push(&plan.inputs[0], plan.exprs.iter().flat_map(factored).chain(conditions).collect());
            }
            Op::Join(JoinKind::Inner) => return inner_joins(plan, conditions),
            Op::Join(kind) => return outer_join(plan, *kind, conditions),
            Op::Scan(source, request) => {
                let on_one_column = |condition: &Expr| {
                    let at = plan.output.iter().position(|attr| {
                        condition.has(Has::COLUMN) && is_over(condition, std::slice::from_ref(attr))
                    })?;
                    (!condition.has(Has::CHANCE | Has::PYTHON)).then(|| (request.columns[at], condition.clone()))
                };
                let request = Request {
                    filters: conditions
                        .iter()
                        .take_while(|condition| !condition.has(Has::CHANCE))
                        .filter_map(on_one_column)
                        .collect(),
                    ..request.clone()
                };
                return Ok(Plan::new(Op::Scan(source.clone(), request), Vec::new(), Vec::new(), plan.output.clone())
                    .filter(conditions));
            }
            Op::Union => {
                let (moved, kept) = split(conditions, |condition| only_if(true, condition))?;
                let side = |side: &Plan| {
                    let own =
                        |id| plan.output.iter().position(|attr| attr.id == id).map(|at| Expr::column(&side.output[at]));
                    Ok(push(side, moved.iter().map(|condition| condition.substitute(&own)).collect::<Result<_>>()?)?
                        .keeping(&side.output))
                };
                return Ok(plan.over(plan.inputs.iter().map(side).collect::<Result<_>>()?, Vec::new()).filter(kept));
            }
            Op::Project | Op::Aggregate { keys: 1.., .. }
                if !conditions.is_empty() && !plan.exprs.iter().any(|expr| expr.has(Has::CHANCE)) =>
            {
                let definitions: HashMap<_, _> = plan.output.iter().map(|attr| attr.id).zip(&plan.exprs).collect();
                split(conditions, |condition| {
                    let lowered = condition.substitute(&|id| definitions.get(&id).map(|expr| (*expr).clone()))?;
                    let cheap = lowered.size <= LARGEST.max(condition.size)
                        && (condition.has(Has::PYTHON) || !lowered.has(Has::PYTHON));
                    Ok((cheap && !lowered.has(Has::AGGREGATE)).then_some(lowered))
                })?
            }
            Op::Sort { .. } | Op::Broadcast | Op::Repartition { layout: crate::plan::Layout::Hash, .. } => {
                split(conditions, |condition| only_if(true, condition))?
            }
            Op::Generate { .. } if !plan.exprs[0].has(Has::CHANCE) => split(conditions, |condition| {
                only_if(!condition.has(Has::RISK) && is_over(condition, &plan.inputs[0].output), condition)
            })?,
            _ => (Vec::new(), conditions),
        };
        let by_position = |input: &Plan, pushed: Plan| {
            if let Op::MapPartitions(_) | Op::Recurse(_) = plan.op { pushed.keeping(&input.output) } else { pushed }
        };
        let inputs = plan
            .inputs
            .iter()
            .map(|input| Ok(by_position(input, push(input, moved.clone())?)))
            .collect::<Result<_>>()?;
        Ok(plan.over(inputs, plan.exprs.clone()).filter(kept))
    })
}

/// The parts of a condition, with what all branches of an `OR` share as parts of their own.
fn factored(condition: &Expr) -> Vec<Expr> {
    let with_shared = |part: Expr| {
        let branches: Vec<_> = part.parts(&Kind::Or).iter().map(Expr::conjuncts).collect();
        let shared = branches[0].iter().filter(|own| {
            branches.len() > 1 && !own.has(Has::RISK) && branches.iter().all(|branch| branch.contains(own))
        });
        shared.cloned().chain([part.clone()]).collect::<Vec<_>>()
    };
    condition.conjuncts().into_iter().flat_map(with_shared).collect()
}

/// What an `OR` over several tables demands of one of them.
fn implied(condition: &Expr, table: &Plan) -> Option<Expr> {
    let own = |branch: &Expr| {
        let parts: Vec<_> = branch
            .conjuncts()
            .into_iter()
            .filter(|part| !part.has(Has::RISK) && is_over(part, &table.output))
            .collect();
        (!parts.is_empty()).then(|| Expr::all(parts))
    };
    matches!(condition.kind, Kind::Or)
        .then(|| condition.parts(&Kind::Or).iter().map(own).collect::<Option<_>>())?
        .map(|branches| Expr::connected(Kind::Or, branches))
}

/// Joins the tables of a tree of inner joins in their written order, but passes over a table while
/// another has a key to those before it.
fn inner_joins(plan: &Plan, above: Vec<Expr>) -> Result<Plan> {
    let (mut tables, mut conditions, mut first) = (Vec::new(), Vec::new(), plan);
    let is_inner = |plan: &Plan| matches!(plan.op, Op::Join(JoinKind::Inner)) && plan.cache().is_none();
    // A join whose condition may fail must keep its own inputs.
    while tables.is_empty()
        || is_inner(first) && !conditions.iter().chain(&first.exprs).any(|condition| condition.has(Has::RISK))
    {
        conditions.splice(0..0, first.exprs.iter().flat_map(factored));
        tables.insert(0, first.inputs[1].clone());
        first = &first.inputs[0];
    }
    tables.insert(0, first.clone());
    let is_key = |condition: &Expr| {
        tables.iter().any(|table| {
            equality(condition, &plan.output, &table.output).is_some() && !is_over(condition, &table.output)
        })
    };
    let (moved, kept) = split(above, |condition| {
        Ok((!condition.has(Has::RISK) || !condition.has(Has::PYTHON) && is_key(condition)).then(|| condition.clone()))
    })?;
    conditions.extend(moved);
    for table in &mut tables {
        let own = conditions
            .extract_if(.., |condition| !condition.has(Has::RISK) && is_over(condition, &table.output))
            .collect::<Vec<_>>();
        *table = push(
            table,
            own.into_iter().chain(conditions.iter().filter_map(|condition| implied(condition, table))).collect(),
        )?;
    }
    let mut joined = tables.remove(0);
    while !tables.is_empty() {
        let keyed = tables.iter().position(|table| {
            conditions.iter().any(|condition| equality(condition, &joined.output, &table.output).is_some())
        });
        let table = tables.remove(keyed.unwrap_or(0));
        let columns = [&joined.output[..], &table.output].concat();
        let (mut seen, ready) = (HashSet::new(), conditions.extract_if(.., |condition| is_over(condition, &columns)));
        joined = joined.join(
            &table,
            JoinKind::Inner,
            ready.filter(|condition| seen.insert(condition.fingerprint)).collect(),
            None,
        );
    }
    Ok(joined.filter(kept))
}

fn outer_join(plan: &Plan, kind: JoinKind, above: Vec<Expr>) -> Result<Plan> {
    // The side whose rows all come out, if there is one, and the other.
    let preserved = usize::from(kind == JoinKind::Right);
    let is_on = |side: usize, condition: &Expr| {
        kind != JoinKind::Full && !condition.has(Has::RISK) && is_over(condition, &plan.inputs[side].output)
    };
    let (moved, kept) = split(above, |condition| Ok(is_on(preserved, condition).then(|| condition.clone())))?;
    let (own, conditions): (Vec<_>, _) =
        plan.exprs.iter().flat_map(factored).partition(|condition| is_on(1 - preserved, condition));
    let mut pushed = [moved, own];
    pushed.rotate_left(preserved);
    Ok(plan
        .over(
            plan.inputs.iter().zip(pushed).map(|(input, conditions)| push(input, conditions)).collect::<Result<_>>()?,
            conditions,
        )
        .filter(kept))
}
