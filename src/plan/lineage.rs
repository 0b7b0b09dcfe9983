//! Finds a column that a plan was computed from, though a projection has dropped it.

use super::{Attr, Expr, Op, Plan};
use crate::base::deep;

impl Plan {
    /// The columns, anywhere in the plan, whose metadata has `key`. A column that only renames
    /// another is left out.
    pub fn marked(&self, key: &str) -> Vec<Attr> {
        let is_marked = |attr: &Attr| {
            let metadata = attr.metadata.as_deref().filter(|text| text.contains(key));
            metadata.and_then(|text| serde_json::from_str::<serde_json::Value>(text).ok()?.get(key).cloned()).is_some()
        };
        let is_copy = |expr: &Expr, of: &Attr| expr.attr().is_some_and(|own| own.metadata == of.metadata);
        let mut found = Vec::new();
        for node in self.nodes() {
            let made = node.output.iter().enumerate().filter(|(at, attr)| match node.op {
                Op::Scan(..) | Op::MapPartitions(_) => true,
                Op::Project => !is_copy(&node.exprs[*at], attr),
                _ => false,
            });
            found.extend(made.map(|(_, attr)| attr).filter(|attr| is_marked(attr)).cloned());
        }
        found
    }

    /// The same rows, with a column that holds the value of `wanted` that each was computed from.
    pub fn revealing(&self, wanted: &Attr) -> Option<(Plan, Attr)> {
        if let Some(own) = self.find(wanted.id) {
            return Some((self.clone(), own.clone()));
        }
        let (side, (input, attr)) =
            self.inputs.iter().enumerate().find_map(|(side, input)| Some((side, deep(|| input.revealing(wanted))?)))?;
        let is_passed = |expr: &Expr| expr.attr().is_some_and(|own| own.id == attr.id);
        let inputs = || [&self.inputs[..side], std::slice::from_ref(&input), &self.inputs[side + 1..]].concat();
        let plan = match &self.op {
            Op::Project | Op::Aggregate { .. } if let Some(at) = self.exprs.iter().position(is_passed) => {
                return Some((self.clone(), self.output[at].clone()));
            }
            Op::Project => {
                let items = self.output.iter().cloned().zip(self.exprs.iter().cloned());
                input.project(items.chain(Plan::passed(std::slice::from_ref(&attr))))
            }
            Op::Join(_) => self.over(inputs(), self.exprs.clone()),
            _ if self.passes_columns() => self.over(inputs(), self.exprs.clone()),
            Op::Union => {
                let at = self.inputs[side].output.iter().position(|own| own.id == attr.id)?;
                return Some((self.clone(), self.output[at].clone()));
            }
            _ => return None,
        };
        plan.find(attr.id).cloned().map(|attr| (plan.clone(), attr))
    }
}
