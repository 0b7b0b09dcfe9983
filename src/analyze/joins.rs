//! Joins: on a condition, on names, and lateral.

use hashbrown::{HashMap, HashSet};

use super::Analyzer;
use super::columns::find;
use super::resolver::Resolver;
use crate::base::{Result, nearest};
use crate::plan::{Attr, Column, Expr, Has, JoinKind, JoinOn, Kind, Plan, Query};

impl Analyzer<'_> {
    pub(super) fn join(&self, left: &Plan, right: &Query, kind: JoinKind, on: &JoinOn, lateral: bool) -> Result<Plan> {
        let given = if lateral { self.within(left).analyze(right)? } else { self.analyze(right)? };
        // In a self-join, the right side's columns need ids of their own.
        let taken: HashSet<_> = left.output.iter().map(|attr| attr.id).collect();
        let renewed: HashMap<_, _> = given
            .output
            .iter()
            .filter(|attr| taken.contains(&attr.id))
            .map(|attr| (attr.id, attr.renewed().id))
            .collect();
        let renew =
            |attr: &Attr| renewed.get(&attr.id).map_or_else(|| attr.clone(), |id| attr.with(|column| column.id = *id));
        let right = if renewed.is_empty() { given } else { given.relabel(renew) };
        let both = left.join(&right, JoinKind::Inner, Vec::new(), None);
        let resolver = &mut Resolver::new(self, &both);

        let shared = |attr: &Attr| right.visible().iter().any(|other| self.settings.same_name(&attr.name, &other.name));
        let pairs = match on {
            JoinOn::Condition(_) => Vec::new(),
            JoinOn::Using(names) => names
                .iter()
                .map(|name| Ok([self.key(left, name, "left")?, self.key(&right, name, "right")?]))
                .collect::<Result<_>>()?,
            JoinOn::Natural => left
                .visible()
                .into_iter()
                .filter(shared)
                .map(|attr| Ok([attr.clone(), self.key(&right, &attr.name, "right")?]))
                .collect::<Result<_>>()?,
        };
        let mut conditions = pairs
            .iter()
            .map(|pair| resolver.apply("=", pair.iter().map(Expr::column).collect()))
            .collect::<Result<Vec<_>>>()?;
        if let JoinOn::Condition(Some(term)) = on {
            // `df.id == df.id` can only mean one from each side.
            let one_from_each = &mut |part: &Expr| match (part.called(), &part.args[..]) {
                (Some("_equal" | "_same"), [first, second])
                    if first == second
                        && let Some(attr) = first.attr() =>
                {
                    Ok(Some(part.with_args(vec![first.clone(), Expr::column(&renew(attr))])))
                }
                _ => Ok(None),
            };
            conditions =
                resolver.condition(term, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE")?.rewrite(one_from_each)?.conjuncts();
        }
        if conditions.iter().any(|condition| condition.has(Has::AGGREGATE | Has::WINDOW | Has::GENERATOR)) {
            fail!(
                Analysis,
                "UNSUPPORTED_EXPR_FOR_OPERATOR",
                "A join's condition can't hold an aggregate, a window or a generator."
            );
        }
        let joined = if conditions.iter().any(|condition| condition.has(Has::SUBQUERY)) {
            let mut correlated = lateral;
            for condition in &conditions {
                condition.visit(Has::SUBQUERY, &mut |part| {
                    correlated |= matches!(&part.kind, Kind::Exists(_))
                        || matches!(&part.kind, Kind::Subquery(plan) if plan.correlated);
                });
            }
            if !correlated {
                let widened = resolver.extract_subqueries(left.clone(), &mut conditions)?;
                widened.join(&right, kind, conditions, None).keeping(&left.join(&right, kind, Vec::new(), None).output)
            } else if kind == JoinKind::Inner && !lateral {
                resolver.filtered(both.clone(), &Expr::all(conditions))?.keeping(&both.output)
            } else {
                unsupported!("IN, EXISTS or a correlated subquery in the condition of an outer or lateral join")
            }
        } else if lateral && right.correlated {
            if !matches!(kind, JoinKind::Inner | JoinKind::Left) {
                fail!(Analysis, "INVALID_LATERAL_JOIN_TYPE", "A lateral join is inner, cross or left.");
            }
            let (bound, matches) = resolver.decorrelate(&right, left)?;
            left.join(&bound, kind, [matches, conditions].concat(), None)
                .keeping(&left.join(&right, kind, Vec::new(), None).output)
        } else {
            left.join(&right, kind, conditions, None)
        };
        if pairs.is_empty() { Ok(joined) } else { merge_keys(&joined, kind, &pairs, resolver) }
    }

    fn key(&self, side: &Plan, name: &str, which: &str) -> Result<Attr> {
        find(&side.output, &[name.into()], &self.settings)?.map(|(attr, _)| attr.clone()).ok_or_else(|| {
            let names = side.output.iter().map(|attr| &attr.name);
            error!(
                Analysis,
                "UNRESOLVED_USING_COLUMN_FOR_JOIN",
                "The join's {which} side has no column `{name}`.{}",
                nearest(name, names)
            )
        })
    }
}

/// Puts one column for each pair of keys first, and hides the others.
fn merge_keys(joined: &Plan, kind: JoinKind, pairs: &[[Attr; 2]], resolver: &mut Resolver) -> Result<Plan> {
    let mut items = Vec::new();
    for pair in pairs {
        let sides: Vec<_> = pair.iter().filter_map(|attr| joined.find(attr.id)).collect();
        items.push(if kind == JoinKind::Full {
            let either = resolver.apply("coalesce", sides.iter().map(|attr| Expr::column(attr)).collect())?;
            (Column::holding(&sides[0].name, &either), either)
        } else {
            let kept = sides[usize::from(kind == JoinKind::Right)];
            (kept.clone(), Expr::column(kept))
        });
    }
    let is_key = |attr: &Attr| pairs.iter().flatten().any(|key| key.id == attr.id);
    let rest = joined.output.iter().filter(|attr| !items.iter().any(|(shown, _)| shown.id == attr.id));
    let rest: Vec<_> =
        rest.map(|attr| if is_key(attr) { attr.with(|column| column.hidden = true) } else { attr.clone() }).collect();
    Ok(joined.project(items.into_iter().chain(Plan::passed(&rest))))
}
