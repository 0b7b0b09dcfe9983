//! Follows columns whose metadata has a given key, also where a step has dropped them.
//!
//! An estimate needs to know which trial each row came from, whatever was selected since.

use std::sync::Arc;

use super::{Attr, Column, Expr, JoinKind, Kind, Op, Plan};
use crate::base::deep;

pub struct Mark {
    pub metadata: Arc<str>,
    /// The same rows, and their column that holds the marked value, if each still has one.
    pub revealed: Option<(Plan, Attr)>,
    /// Whether several rows may have come from one marked row.
    pub repeats: bool,
}

fn has_key(metadata: &str, key: &str) -> bool {
    metadata.contains(key)
        && serde_json::from_str::<serde_json::Value>(metadata).is_ok_and(|all| all.get(key).is_some())
}

impl Plan {
    pub fn marks(&self, key: &str) -> Vec<Mark> {
        let sides: Vec<_> = self.inputs.iter().map(|input| deep(|| input.marks(key))).collect();
        let mut marks = match self.op {
            Op::Union => self.united(sides),
            Op::Join(kind) if !kind.keeps_right_columns() => {
                sides.into_iter().take(1).flatten().map(|mark| self.carried(0, mark)).collect()
            }
            _ => {
                let carried =
                    |(side, marks): (usize, Vec<Mark>)| marks.into_iter().map(move |mark| self.carried(side, mark));
                sides.into_iter().enumerate().flat_map(carried).collect()
            }
        };
        for (at, attr) in self.output.iter().enumerate() {
            let Some(metadata) = attr.metadata.clone().filter(|metadata| has_key(metadata, key)) else { continue };
            let repeats = match self.op {
                Op::Scan(..) | Op::MapPartitions(_) => true,
                Op::Project if self.exprs[at].attr().is_none_or(|own| own.metadata != attr.metadata) => false,
                _ => continue,
            };
            marks.retain(|mark| mark.revealed.is_some() || mark.metadata != metadata);
            marks.push(Mark { metadata, revealed: Some((self.clone(), attr.clone())), repeats });
        }
        if let Op::Scan(source, _) = &self.op {
            let lost = source.lost_metadata().iter().filter(|metadata| has_key(metadata, key));
            marks.extend(lost.map(|metadata| Mark { metadata: metadata.clone(), revealed: None, repeats: true }));
        }
        marks
    }

    /// The metadata of columns that this plan was computed from, and lacks.
    pub fn lost_metadata(&self) -> Vec<Arc<str>> {
        let own = self.nodes().into_iter().flat_map(|node| &node.output).filter_map(|attr| attr.metadata.clone());
        let mut lost: Vec<_> = own.chain(self.sources().flat_map(|source| source.lost_metadata().to_vec())).collect();
        lost.sort();
        lost.dedup();
        lost.retain(|metadata| self.visible().iter().all(|attr| attr.metadata.as_ref() != Some(metadata)));
        lost
    }

    /// A mark of one input, after this step.
    fn carried(&self, side: usize, mark: Mark) -> Mark {
        let repeats = match self.op {
            Op::Join(kind) => !matches!(kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Exists),
            Op::Sample { replace, .. } => replace,
            Op::Generate { .. } | Op::Pick(_) | Op::MapPartitions(_) | Op::Recurse(_) => true,
            _ => false,
        };
        let revealed = mark.revealed.and_then(|(input, attr)| {
            let is_passed = |expr: &Expr| expr.attr().is_some_and(|own| own.id == attr.id);
            let keeps_apart = |expr: &Expr| match &expr.kind {
                Kind::Window(window) => expr.args[1..=window.partition_keys].iter().any(is_passed),
                _ => false,
            };
            let plan = match &self.op {
                Op::Project | Op::Aggregate { .. } if let Some(at) = self.exprs.iter().position(is_passed) => {
                    return Some((self.clone(), self.output[at].clone()));
                }
                // A window mixes rows, unless each of its partitions has one marked value.
                Op::Window if !self.exprs.iter().all(keeps_apart) => return None,
                Op::Join(_) if side == 1 && self.inputs[0].find(attr.id).is_some() => return None,
                _ if self.find(attr.id).is_some() => self.clone(),
                Op::Project => {
                    // The column gets an id of its own, since the other side of a self-join has it too.
                    let (items, own) = (self.output.iter().cloned().zip(self.exprs.iter().cloned()), attr.renewed());
                    return Some((input.project(items.chain([(own.clone(), Expr::column(&attr))])), own));
                }
                op if self.passes_columns() || matches!(op, Op::Join(_)) => {
                    self.over([&self.inputs[..side], &[input], &self.inputs[side + 1..]].concat(), self.exprs.clone())
                }
                _ => return None,
            };
            plan.find(attr.id).cloned().map(|attr| (plan.clone(), attr))
        });
        Mark { revealed, repeats: repeats || mark.repeats, ..mark }
    }

    /// A mark comes through a union if each side has it once, or has just one other.
    fn united(&self, sides: Vec<Vec<Mark>>) -> Vec<Mark> {
        let mut marks = Vec::<Mark>::new();
        for Mark { metadata, .. } in sides.iter().flatten() {
            if marks.iter().any(|mark| mark.metadata == *metadata) {
                continue;
            }
            let widened = |(side, input): (&Vec<Mark>, &Plan)| {
                let mut own = side.iter().filter(|mark| side.len() == 1 || mark.metadata == *metadata);
                let (plan, attr) = own.next().filter(|_| own.next().is_none())?.revealed.as_ref()?;
                let added = (Column::holding("", &Expr::column(attr)), Expr::column(attr));
                Some(plan.project(Plan::passed(&input.output).chain([added])))
            };
            let inputs = sides.iter().zip(&self.inputs).map(widened).collect::<Option<Vec<_>>>();
            let revealed = inputs.and_then(|inputs| {
                let mut added = inputs.iter().filter_map(|input| input.output.last());
                let attr = added.next()?.renewed().with(|column| column.field.nullable = true);
                added.all(|other| other.data_type == attr.data_type).then(|| {
                    let output = [&self.output[..], std::slice::from_ref(&attr)].concat();
                    (Plan::new(Op::Union, inputs.clone(), Vec::new(), output), attr)
                })
            });
            marks.push(Mark { metadata: metadata.clone(), revealed, repeats: true });
        }
        marks
    }
}
