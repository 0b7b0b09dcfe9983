//! Subqueries become joins.
//!
//! A correlated one is run once, for all the distinct values of the outer columns that it names
//! (its domain), and joined back on those: Neumann and Kemper, "Unnesting arbitrary queries" (2015).

use super::resolver::Resolver;
use super::steps::distinct;
use crate::base::{DataType, Field, Result, Value, deep};
use crate::functions::Body;
use crate::plan::{Attr, Column, Expr, Has, JoinKind, Kind, Op, Plan, Query, Ranking, Term, Usage, Window};

fn exists(plan: &Plan, condition: Expr) -> Expr {
    Expr::new(Kind::Exists(plan.clone()), vec![condition], DataType::Boolean, false)
}

fn scalar(plan: Plan) -> Expr {
    let data_type = plan.output[0].data_type.clone();
    Expr::new(Kind::Subquery(plan), Vec::new(), data_type, true)
}

/// Puts columns where an expression names these outer ones.
fn localized(expr: &Expr, outer: &[Attr], columns: &[Attr]) -> Result<Expr> {
    expr.rewrite(&mut |part| match &part.kind {
        Kind::Outer(attr) => Ok(outer.iter().position(|own| own.id == attr.id).map(|at| Expr::column(&columns[at]))),
        _ => Ok(None),
    })
}

fn is_one_row(plan: &Plan) -> bool {
    match plan.op {
        Op::Aggregate { keys, .. } => keys == 0,
        Op::Limit { count, .. } => count.is_some_and(|count| count <= 1),
        Op::Project | Op::Filter | Op::Boundary => deep(|| is_one_row(&plan.inputs[0])),
        _ => false,
    }
}

/// The plan without its correlated filters, and their conditions, if only projections and other
/// filters lie above them.
fn lift_filters(plan: &Plan) -> Option<(Plan, Vec<Expr>)> {
    if !plan.correlated {
        return Some((plan.clone(), Vec::new()));
    }
    let (input, mut lifted) = deep(|| lift_filters(plan.inputs.first()?))?;
    match plan.op {
        Op::Filter => {
            let (outer, own): (Vec<_>, _) = plan.exprs.iter().cloned().partition(|condition| condition.has(Has::OUTER));
            lifted.extend(outer);
            Some((input.filter(own), lifted))
        }
        Op::Boundary => Some((input, lifted)),
        Op::Project if !plan.exprs.iter().any(|expr| expr.has(Has::OUTER)) => {
            let needed: Vec<_> =
                lifted.iter().flat_map(Expr::columns).filter(|attr| plan.find(attr.id).is_none()).collect();
            Some((
                input.project(plan.output.iter().cloned().zip(plan.exprs.iter().cloned()).chain(Plan::passed(&needed))),
                lifted,
            ))
        }
        _ => None,
    }
}

impl Resolver<'_> {
    /// `negated` gives `NOT IN`. As in Spark, neither that nor `IN` is ever null: what is unknown is false.
    pub(super) fn subquery(
        &mut self,
        usage: Usage,
        query: &Query,
        sought: Option<&Term>,
        negated: bool,
    ) -> Result<Expr> {
        let plan = self.analyzer.within(&self.input).analyze(query)?.without_hidden().relabel(|attr| attr.renewed());
        let columns: Vec<_> = plan.output.iter().map(Expr::column).collect();
        let Some(sought) = sought else {
            if usage == Usage::Scalar && columns.len() != 1 {
                fail!(
                    Analysis,
                    "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
                    "A subquery that stands for one value must have one column, not {}.",
                    columns.len()
                );
            }
            return Ok(if usage == Usage::Scalar { scalar(plan) } else { exists(&plan, Expr::boolean(true)) });
        };
        let values = if columns.len() > 1 && sought.called().as_deref() == Some("struct") {
            self.resolve_all(&sought.args)?
        } else {
            vec![self.resolve(sought)?]
        };
        if values.len() != columns.len() {
            fail!(
                Analysis,
                "DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH",
                "IN has {} values on its left, but its subquery has {} columns.",
                values.len(),
                columns.len()
            );
        }
        let equal = Expr::all(
            values
                .iter()
                .zip(&columns)
                .map(|(value, column)| self.apply("=", vec![value.clone(), column.clone()]))
                .collect::<Result<_>>()?,
        );
        let mut matches = vec![exists(&plan, equal.clone())];
        if !negated {
            return Ok(matches.remove(0));
        }
        // A null on either side might have been a match.
        if let ([value], [column]) = (&values[..], &columns[..]) {
            let null_rows = plan.filter(vec![self.apply("isnull", vec![column.clone()])?]);
            matches.extend(column.nullable.then(|| exists(&null_rows, Expr::boolean(true))));
            let against_any =
                self.expand("isnull($0) and $1", vec![value.clone(), exists(&plan, Expr::boolean(true))])?;
            matches.extend(value.nullable.then_some(against_any));
        } else if equal.nullable {
            matches.push(exists(&plan, self.apply("isnull", vec![equal])?));
        }
        Ok(Expr::all(matches.into_iter().map(|found| self.apply("not", vec![found])).collect::<Result<_>>()?))
    }

    /// Adds a filter. Those of its parts that test a subquery come last, as semi and anti joins.
    pub(super) fn filtered(&mut self, plan: Plan, condition: &Expr) -> Result<Plan> {
        if condition.has(Has::WINDOW | Has::GENERATOR) {
            fail!(
                Analysis,
                "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE",
                "A filter can't hold a window function or a generator. Make a column of it first."
            );
        }
        let (nested, plain): (Vec<_>, _) = condition.conjuncts().into_iter().partition(|part| part.has(Has::SUBQUERY));
        nested.into_iter().try_fold(plan.filter(plain), |plan, part| {
            let (test, kind) = match &part.args[..] {
                [test] if part.called() == Some("not") => (test, JoinKind::Anti),
                _ => (&part, JoinKind::Semi),
            };
            if matches!(test.kind, Kind::Exists(_)) && !test.args[0].has(Has::SUBQUERY) {
                return self.existence_join(&plan, test, kind, None);
            }
            let mut parts = vec![part.clone()];
            Ok(self.extract_subqueries(plan, &mut parts)?.filter(parts))
        })
    }

    /// Joins the subqueries within `exprs` to `plan`, and leaves their columns in `exprs`.
    pub(super) fn extract_subqueries(&mut self, mut plan: Plan, exprs: &mut [Expr]) -> Result<Plan> {
        for expr in exprs.iter_mut().filter(|expr| expr.has(Has::SUBQUERY)) {
            *expr = expr.rewrite(&mut |part| match &part.kind {
                Kind::Exists(_) => {
                    let (flag, mut condition) =
                        (Column::of(Field::new("exists", DataType::Boolean, false)), part.args.clone());
                    plan = self.extract_subqueries(plan.clone(), &mut condition)?;
                    plan =
                        self.existence_join(&plan, &part.with_args(condition), JoinKind::Exists, Some(flag.clone()))?;
                    Ok(Some(Expr::column(&flag)))
                }
                Kind::Subquery(inner) => self.scalar_join(&mut plan, inner).map(Some),
                _ => Ok(None),
            })?;
        }
        Ok(plan)
    }

    fn existence_join(&mut self, plan: &Plan, test: &Expr, kind: JoinKind, flag: Option<Attr>) -> Result<Plan> {
        let Kind::Exists(inner) = &test.kind else { return Ok(plan.clone()) };
        let (inner, conditions) = lift_filters(inner).map_or_else(|| self.decorrelate(inner, plan), Ok)?;
        let inner = if conditions.is_empty() && !test.args[0].has(Has::COLUMN) {
            inner.then(Op::Limit { count: Some(1), offset: 0 }, Vec::new())
        } else {
            inner
        };
        // The subquery may read the same table as the query, and so have the same ids.
        let renewed = inner.relabel(|attr| attr.renewed());
        let renew = |id| inner.output.iter().position(|attr| attr.id == id).map(|at| Expr::column(&renewed.output[at]));
        let mut conditions = conditions
            .iter()
            .map(|condition| localized(&condition.substitute(&renew)?, &plan.output, &plan.output))
            .collect::<Result<Vec<_>>>()?;
        conditions.extend(test.args[0].substitute(&|id| renew(id).filter(|_| plan.find(id).is_none()))?.conjuncts());
        Ok(plan.join(&renewed, kind, conditions, flag))
    }

    fn scalar_join(&mut self, plan: &mut Plan, inner: &Plan) -> Result<Expr> {
        let (mut bound, matches) = self.decorrelate(inner, plan)?;
        let mut columns = vec![bound.output[0].renewed()];
        let domain: Vec<_> = Plan::passed(&bound.output[1..]).collect();
        if is_one_row(inner) {
            bound = bound.project([(columns[0].clone(), Expr::column(&bound.output[0]))].into_iter().chain(domain));
        } else {
            let values =
                [self.expand("count(*)", Vec::new())?, self.apply("_first", vec![Expr::column(&bound.output[0])])?];
            columns = values.iter().map(|value| Column::holding("subquery", value)).collect();
            bound = bound.aggregate(domain, columns.iter().cloned().zip(values).collect(), None);
        }
        *plan = plan.join(&bound, JoinKind::Left, matches, None);
        let mut columns: Vec<_> = columns.iter().filter_map(|attr| plan.find(attr.id)).map(Expr::column).collect();
        if columns.len() == 1 { Ok(columns.remove(0)) } else { self.apply("_single", columns) }
    }

    /// The subquery with its domain's columns after its own, and the conditions that join it to `outer`.
    pub(super) fn decorrelate(&mut self, inner: &Plan, outer: &Plan) -> Result<(Plan, Vec<Expr>)> {
        let mut named = indexmap::IndexMap::new();
        for expr in inner.nodes().into_iter().flat_map(|node| &node.exprs) {
            expr.visit(Has::OUTER, &mut |part| {
                if let Kind::Outer(attr) = &part.kind {
                    named.extend(outer.find(attr.id).map(|attr| (attr.id, attr.clone())))
                }
            });
        }
        let named: Vec<Attr> = named.into_values().collect();
        if named.is_empty() {
            return Ok((inner.clone(), Vec::new()));
        }
        let domain = distinct(&outer.project(Plan::passed(&named)), &named)?;
        let (bound, columns) = self.for_each_in(&domain, inner)?;
        Ok((bound.keeping(&[&inner.output[..], &columns].concat()), self.same(&named, &columns)?))
    }

    fn same(&mut self, left: &[Attr], right: &[Attr]) -> Result<Vec<Expr>> {
        left.iter()
            .zip(right)
            .map(|(left, right)| self.apply("_same", vec![Expr::column(left), Expr::column(right)]))
            .collect()
    }

    /// The rows of `plan` for each row of `domain`, and the columns that say for which.
    fn for_each_in(&mut self, domain: &Plan, plan: &Plan) -> Result<(Plan, Vec<Attr>)> {
        let copy = || domain.relabel(|attr| attr.renewed());
        if !plan.correlated {
            let copy = copy();
            return Ok((plan.join(&copy, JoinKind::Inner, Vec::new(), None), copy.output.clone()));
        }
        let (input, columns) = deep(|| self.for_each_in(domain, &plan.inputs[0]))?;
        let mut exprs =
            plan.exprs.iter().map(|expr| localized(expr, &domain.output, &columns)).collect::<Result<Vec<_>>>()?;
        let keys: Vec<Expr> = columns.iter().map(Expr::column).collect();
        let bound = match &plan.op {
            Op::Project => input.project(plan.output.iter().cloned().zip(exprs).chain(Plan::passed(&columns))),
            Op::Filter | Op::Generate { .. } | Op::Boundary | Op::Broadcast | Op::Sort { .. } => {
                plan.over(vec![input], exprs)
            }
            Op::Distinct => input.then(Op::Distinct, [exprs, keys].concat()),
            Op::Aggregate { keys: count, .. } => {
                let mut own: Vec<_> = plan.output.iter().cloned().zip(exprs).collect();
                let values = own.split_off(*count);
                let grouped =
                    input.aggregate(own.into_iter().chain(Plan::passed(&columns)).collect(), values.clone(), None);
                return if *count == 0 {
                    self.with_empty_groups(&grouped, &columns, &values, &copy())
                } else {
                    Ok((grouped, columns))
                };
            }
            Op::Join(kind) if !matches!(kind, JoinKind::Right | JoinKind::Full) => {
                let mut right = plan.inputs[1].clone();
                if right.correlated {
                    let (bound, theirs) = deep(|| self.for_each_in(domain, &right))?;
                    exprs.extend(self.same(&columns, &theirs)?);
                    right = bound;
                }
                plan.over(vec![input, right], exprs)
            }
            Op::Union => {
                let mut sides = vec![input.keeping(&[&plan.inputs[0].output[..], &columns].concat())];
                for side in &plan.inputs[1..] {
                    let (bound, theirs) = deep(|| self.for_each_in(domain, side))?;
                    sides.push(bound.keeping(&[&side.output[..], &theirs].concat()));
                }
                Plan::new(Op::Union, sides, Vec::new(), [&plan.output[..], &columns].concat())
            }
            Op::Window => {
                let per_domain = |expr: &Expr| {
                    let Kind::Window(window) = &expr.kind else { return expr.clone() };
                    let kind =
                        Kind::Window(Window { partition_keys: window.partition_keys + keys.len(), ..window.clone() });
                    Expr::new(
                        kind,
                        [&expr.args[..1], &keys, &expr.args[1..]].concat(),
                        expr.data_type.clone(),
                        expr.nullable,
                    )
                };
                plan.over(vec![input], exprs.iter().map(per_domain).collect())
            }
            Op::Limit { count, offset } => {
                // A window with no order keeps the order of its input.
                let window = Window {
                    partition_keys: keys.len(),
                    orders: Vec::new(),
                    rows: true,
                    edges: [None, Some(0)],
                    finish: None,
                };
                let function = Expr::new(Kind::Ranking(Ranking::RowNumber), Vec::new(), DataType::Int, false);
                let number = Expr::new(Kind::Window(window), [vec![function], keys].concat(), DataType::Int, false);
                let (attr, range) =
                    (Column::holding("number", &number), [*offset, count.map_or(usize::MAX, |count| count + offset)]);
                let range = range.map(|rows| Expr::literal(rows.min(i32::MAX as usize) as i64, DataType::Int));
                let within = self.expand("$0 > $1 and $0 <= $2", [&[Expr::column(&attr)], &range[..]].concat())?;
                input.extended(Op::Window, vec![number], vec![attr]).filter(within.conjuncts())
            }
            _ => unsupported!(
                "a correlated subquery with an outer join, a sample or a change of partitions above the correlation"
            ),
        };
        Ok((bound, columns))
    }

    /// An aggregate with no keys has a row even where it has no input, with a count of 0.
    fn with_empty_groups(
        &mut self,
        grouped: &Plan,
        columns: &[Attr],
        values: &[(Attr, Expr)],
        domain: &Plan,
    ) -> Result<(Plan, Vec<Attr>)> {
        let renewed = grouped.relabel(|attr| attr.renewed());
        let joined =
            domain.join(&renewed, JoinKind::Left, self.same(&domain.output, &renewed.output[..columns.len()])?, None);
        let mut items = Vec::new();
        for ((attr, aggregate), found) in values.iter().zip(&joined.output[2 * columns.len()..]) {
            let empty = match &aggregate.kind {
                Kind::Aggregate { call, .. } if let Body::Aggregate(start) = call.entry.body => {
                    Value::at(&start(call.clone()).finish(1), 0)
                }
                _ => Value::Null,
            };
            items.push((
                attr.clone(),
                self.apply("coalesce", vec![Expr::column(found), Expr::literal(empty, attr.data_type.clone())])?,
            ));
        }
        Ok((joined.project(items.into_iter().chain(Plan::passed(&domain.output))), domain.output.clone()))
    }
}
