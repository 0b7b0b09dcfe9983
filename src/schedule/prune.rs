//! Drops the columns that nothing uses, and the steps that only made those.

use hashbrown::HashSet;

use crate::base::{Result, deep};
use crate::plan::{Attr, AttrId, Expr, Op, Plan, Request};

type Needed = HashSet<AttrId>;

fn with_columns_of<'a>(mut needed: Needed, exprs: impl IntoIterator<Item = &'a Expr>) -> Needed {
    needed.extend(exprs.into_iter().flat_map(Expr::columns).map(|attr| attr.id));
    needed
}

/// The plan with just these columns, in this order.
pub fn exactly(plan: &Plan, columns: &[Attr]) -> Result<Plan> {
    Ok(prune(plan, &columns.iter().map(|attr| attr.id).collect())?.keeping(columns))
}

/// Gives at least the `needed` columns that the plan has, in any order.
fn prune(plan: &Plan, needed: &Needed) -> Result<Plan> {
    let is_needed = |at: usize| needed.contains(&plan.output[at].id);
    let attrs = |positions: &[usize]| positions.iter().map(|at| plan.output[*at].clone()).collect::<Vec<_>>();
    deep(|| {
        Ok(match &plan.op {
            Op::Scan(source, request) => {
                let kept: Vec<_> = (0..plan.output.len()).filter(|at| is_needed(*at)).collect();
                let request = Request {
                    columns: kept.iter().map(|at| request.columns[*at]).collect(),
                    filters: request.filters.clone(),
                };
                Plan::new(Op::Scan(source.clone(), request), Vec::new(), Vec::new(), attrs(&kept))
            }
            Op::Project | Op::Aggregate { .. } => {
                let (keys, mut seen) = (if let Op::Aggregate { keys, .. } = plan.op { keys } else { 0 }, Needed::new());
                let kept: Vec<_> = (0..plan.output.len())
                    .filter(|at| seen.insert(plan.output[*at].id) && is_needed(*at) || *at < keys)
                    .collect();
                let exprs: Vec<_> = kept.iter().map(|at| plan.exprs[*at].clone()).collect();
                let input = prune(&plan.inputs[0], &with_columns_of(Needed::new(), &exprs))?;
                let passes_all = exprs.len() == input.output.len()
                    && kept
                        .iter()
                        .zip(&exprs)
                        .all(|(at, expr)| expr.attr().is_some_and(|attr| attr.id == plan.output[*at].id));
                if passes_all && matches!(plan.op, Op::Project) {
                    input
                } else {
                    Plan::new(plan.op.clone(), vec![input], exprs, attrs(&kept))
                }
            }
            Op::Union => {
                let kept: Vec<_> = (0..plan.output.len()).filter(|at| is_needed(*at)).collect();
                let side =
                    |side: &Plan| exactly(side, &kept.iter().map(|at| side.output[*at].clone()).collect::<Vec<_>>());
                Plan::new(Op::Union, plan.inputs.iter().map(side).collect::<Result<_>>()?, Vec::new(), attrs(&kept))
            }
            Op::MapPartitions(_) | Op::Recurse(_) => plan.over(
                plan.inputs
                    .iter()
                    .map(|input| Ok(exactly(input, &input.output)?.project(Plan::passed(&input.output))))
                    .collect::<Result<_>>()?,
                Vec::new(),
            ),
            Op::Window => {
                let first = plan.inputs[0].output.len();
                let kept: Vec<_> = (first..plan.output.len()).filter(|at| is_needed(*at)).collect();
                let exprs: Vec<_> = kept.iter().map(|at| plan.exprs[at - first].clone()).collect();
                let input = prune(&plan.inputs[0], &with_columns_of(needed.clone(), &exprs))?;
                if kept.is_empty() { input } else { input.extended(Op::Window, exprs, attrs(&kept)) }
            }
            _ => {
                let below = with_columns_of(needed.clone(), &plan.exprs);
                let whole = plan.over(
                    plan.inputs.iter().map(|input| prune(input, &below)).collect::<Result<_>>()?,
                    plan.exprs.clone(),
                );
                // These steps can leave out, at no cost, the columns that only they use.
                let added = if let Op::Generate { .. } = plan.op { whole.output.len() - 2 } else { whole.output.len() };
                let output = whole
                    .output
                    .iter()
                    .enumerate()
                    .filter(|(at, attr)| needed.contains(&attr.id) || *at >= added)
                    .map(|(_, attr)| attr.clone());
                match plan.op {
                    Op::Filter | Op::Join(_) | Op::Generate { .. } => {
                        Plan::new(whole.op.clone(), whole.inputs.clone(), whole.exprs.clone(), output.collect())
                    }
                    _ => whole.clone(),
                }
            }
        })
    })
}
