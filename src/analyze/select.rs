//! `SELECT`, and the filters and sorts that may look below it.

use super::Analyzer;
use super::columns::{below, widened};
use super::grouping::Groups;
use super::resolver::Resolver;
use super::windows;
use crate::base::{DataType, Field, Result};
use crate::plan::{Attr, Column, Expr, Form, Grouping, Has, Kind, Op, Order, Plan, Term};

/// Computes those of `exprs` that are not columns yet, and leaves their columns in `exprs`.
pub fn as_columns(plan: &Plan, exprs: &mut [Expr]) -> Plan {
    let mut added = indexmap::IndexMap::new();
    for expr in exprs.iter_mut().filter(|expr| expr.attr().is_none()) {
        *expr = Expr::column(
            &added.entry(expr.fingerprint).or_insert_with(|| (Column::holding("key", expr), expr.clone())).0,
        );
    }
    if added.is_empty() { plan.clone() } else { plan.project(Plan::passed(&plan.output).chain(added.into_values())) }
}

/// A generator's step: its list, whether it is outer, and the position and element that it adds.
pub struct Generated(Expr, bool, Vec<Attr>);

impl Generated {
    pub fn over(self, plan: &Plan) -> Plan {
        plan.extended(Op::Generate { outer: self.1 }, vec![self.0], self.2)
    }
}

/// The resolver, the widened input, and each term's expression.
type Reached<'r, T> = (Resolver<'r>, Plan, Vec<(Expr, T)>);

fn position(term: &Term) -> Option<i64> {
    if let Form::Literal(value, DataType::Int) = &term.form { value.int() } else { None }
}

fn at_position<T: Clone>(items: &[T], number: i64, condition: &'static str) -> Result<T> {
    items
        .get((number - 1) as usize)
        .cloned()
        .ok_or_else(|| error!(Analysis, condition, "There are {} columns, so none at position {number}.", items.len()))
}

impl Resolver<'_> {
    /// An item of a select list as a column. One that only names a column keeps that column's id.
    pub(super) fn item(&self, term: &Term, expr: &Expr) -> Attr {
        // Only a whole column keeps its name through a cast.
        let is_field = match (&term.form, term.args.first().map(|arg| &arg.form)) {
            (Form::Cast { .. }, Some(Form::Name(parts))) => {
                let found = super::columns::find(&self.input.output, parts, &self.analyzer.settings);
                found.ok().flatten().is_some_and(|(_, used)| used < parts.len())
            }
            _ => false,
        };
        let name = super::names::own_name(term).filter(|_| !is_field).unwrap_or_else(|| self.display(term));
        match (&term.form, expr.attr()) {
            (Form::Name(_) | Form::Bound(..) | Form::Resolved(_), Some(attr)) if *attr.name == name && !attr.hidden => {
                attr.clone()
            }
            (Form::Name(_) | Form::Bound(..) | Form::Resolved(_), Some(attr)) => {
                attr.with(|column| (column.field.name, column.hidden) = (name.into(), false))
            }
            (form, source) => {
                let given = if let Form::Alias(_, metadata) = form { metadata.clone() } else { None };
                Column::of(Field {
                    metadata: given.or_else(|| source?.metadata.clone()),
                    ..Field::new(&name, expr.data_type.clone(), expr.nullable)
                })
            }
        }
    }

    /// A generator's step, and its columns under `names`, or their own if that is empty.
    pub(super) fn generated(
        &self,
        expr: &Expr,
        names: &[String],
        outer: bool,
    ) -> Result<(Generated, Vec<(Attr, Expr)>)> {
        let Kind::Generator(generator) = &expr.kind else {
            fail!(Analysis, "UNSUPPORTED_GENERATOR.NOT_GENERATOR", "A generator such as explode is needed here.")
        };
        let outer = outer || generator.outer;
        let added = vec![
            Column::of(Field::new("pos", DataType::Int, outer)),
            Column::of(Field::new("col", expr.data_type.clone(), expr.nullable || outer)),
        ];
        let mut columns = Vec::from_iter(generator.position.then(|| ("pos".to_string(), Expr::column(&added[0]))));
        columns.extend((!generator.inline).then(|| ("col".to_string(), Expr::column(&added[1]))));
        for (at, field) in expr.data_type.fields().iter().enumerate().filter(|_| generator.inline) {
            columns.push((field.name.to_string(), self.field(Expr::column(&added[1]), at)?));
        }
        if !names.is_empty() && names.len() != columns.len() {
            fail!(
                Analysis,
                "UDTF_ALIAS_NUMBER_MISMATCH",
                "The generator gives {} columns, but has {} names.",
                columns.len(),
                names.len()
            );
        }
        let named = columns
            .into_iter()
            .enumerate()
            .map(|(at, (own, expr))| (Column::holding(names.get(at).unwrap_or(&own), &expr), expr));
        Ok((Generated(expr.args[0].clone(), outer, added), named.collect()))
    }

    /// The input, with the dropped columns and time windows that the resolved expressions use.
    pub(super) fn prepared_input(&mut self, aggregates: &[(Attr, Expr)]) -> Plan {
        let expand = |plan: Plan, (attr, list): (Attr, Expr)| {
            Generated(list, false, vec![Column::of(Field::new("pos", DataType::Int, false)), attr]).over(&plan)
        };
        self.expansions.drain(..).fold(widened(&self.input, &self.wanted, aggregates), expand)
    }

    /// The distinct grouping keys, and where each written key is among them.
    fn grouping_keys(
        &mut self,
        grouping: &Grouping,
        items: &[(Attr, Expr)],
        sql: bool,
    ) -> Result<(Vec<Expr>, Vec<usize>)> {
        let mut keys = Vec::new();
        for term in self.expand_stars(&grouping.keys)? {
            keys.push(match position(&term) {
                _ if !sql => items[keys.len()].1.clone(),
                Some(number) => at_position(items, number, "GROUP_BY_POS_OUT_OF_RANGE")?.1,
                None => self.resolve(&term)?,
            });
        }
        keys.extend(
            items
                .iter()
                .map(|(_, expr)| expr.clone())
                .filter(|expr| grouping.all && expr.has(Has::COLUMN) && !expr.has(Has::AGGREGATE)),
        );
        let mut distinct = indexmap::IndexMap::new();
        let places = keys.into_iter().map(|key| distinct.insert_full(key.fingerprint, key).0).collect();
        Ok((distinct.into_values().collect(), places))
    }
}

impl Analyzer<'_> {
    pub(super) fn select(
        &self,
        input: &Plan,
        terms: &[Term],
        grouping: Option<&Grouping>,
        [having, qualify]: [Option<&Term>; 2],
        sql: bool,
    ) -> Result<Plan> {
        let resolver = &mut Resolver::new(self, input);
        let leading = grouping.filter(|_| !sql).map_or(&[][..], |grouping| &grouping.keys);
        // In SQL, a time window among the keys is known as the column `window`.
        let windows = grouping
            .iter()
            .flat_map(|grouping| &grouping.keys)
            .filter(|key| sql && key.called().as_deref() == Some("window"));
        for key in windows.filter(|_| !input.output.iter().any(|attr| &*attr.name == "window")) {
            let window = resolver.resolve(key)?;
            resolver.variables.push(("window".into(), window));
        }
        let mut generators = Vec::new();
        for term in resolver.expand_stars(&[leading, terms].concat())? {
            let (expr, names) =
                (resolver.resolve(&term)?, if let Form::Alias(names, _) = &term.form { &names[..] } else { &[] });
            if matches!(expr.kind, Kind::Generator(_)) && !expr.args[0].has(Has::GENERATOR) {
                let (step, columns) = resolver.generated(&expr, names, false)?;
                generators.push(step);
                resolver.aliases.extend(columns);
            } else if expr.has(Has::GENERATOR) {
                fail!(
                    Analysis,
                    "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
                    "A generator such as explode can't stand within an expression. Select it in a step of its own."
                );
            } else if names.len() > 1 {
                fail!(Analysis, "MULTI_ALIAS_WITHOUT_GENERATOR", "Only a generator takes several names.");
            } else {
                resolver.aliases.push((resolver.item(&term, &expr), expr));
            }
        }
        let items = resolver.aliases.clone();
        let (keys, places) = resolver.grouping_keys(grouping.unwrap_or(&Grouping::default()), &items, sql)?;
        let (mut attrs, mut exprs): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        exprs.extend(generators.iter().map(|step| step.0.clone()));
        exprs.extend(qualify.map(|term| resolver.condition(term, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN")).transpose()?);

        let mut plan;
        if grouping.is_some() || having.is_some() || exprs.iter().any(|expr| expr.has(Has::AGGREGATE)) {
            let sets = grouping.and_then(|grouping| grouping.sets.as_ref());
            let mut groups = Groups::new(keys, sets.is_some())?;
            groups.exempt.extend(generators.iter().flat_map(|step| &step.2).map(|attr| attr.id));
            for (at, expr) in exprs.iter_mut().enumerate() {
                let plain = !expr.has(Has::AGGREGATE) && expr.has(Has::COLUMN);
                *expr = groups.lift(expr, resolver)?;
                if let Some(attr) = attrs.get_mut(at).filter(|_| sets.is_some() && plain) {
                    *attr = attr.with(|column| column.field.nullable = true);
                }
            }
            let mut lifted_condition = |term: &Term, aliases_first: bool| {
                resolver.aliases_first = aliases_first;
                resolver
                    .condition(term, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN")
                    .and_then(|expr| groups.lift(&expr, resolver))
            };
            let having = having
                .map(|term| {
                    lifted_condition(term, false).or_else(|error| lifted_condition(term, true).map_err(|_| error))
                })
                .transpose()?;
            let sets = sets.map(|sets| {
                sets.iter().map(|set| set.iter().filter_map(|key| places.get(*key).copied()).collect()).collect()
            });
            plan = groups.build(resolver.prepared_input(&[]), sets, resolver)?;
            plan = having.into_iter().try_fold(plan, |plan, condition| resolver.filtered(plan, &condition))?;
        } else {
            plan = resolver.prepared_input(&[]);
        }
        plan = windows::extract(resolver.extract_subqueries(plan, &mut exprs)?, &mut exprs)?;
        plan = plan.filter(exprs.split_off(attrs.len() + generators.len()));
        for (step, list) in generators.into_iter().zip(exprs.split_off(attrs.len())) {
            plan = Generated(list, step.1, step.2).over(&plan);
        }
        Ok(plan.project(attrs.into_iter().zip(exprs)))
    }

    /// Resolves terms that may name what the input has dropped, or aggregates of a step below it.
    /// Gives the input with those passed up.
    fn reaching<'r, T>(
        &'r self,
        input: &Plan,
        terms: &[Term],
        resolve: impl Fn(&mut Resolver, &Term) -> Result<(Expr, T)>,
    ) -> Result<Reached<'r, T>> {
        let mut resolver = Resolver { reaches: true, ..Resolver::new(self, input) };
        let (mut aggregated, mut resolved) = (None, Vec::new());
        for term in terms {
            let plain = resolve(&mut resolver, term);
            if plain.as_ref().is_ok_and(|(expr, _)| !expr.has(Has::AGGREGATE)) {
                resolved.push(plain?);
                continue;
            }
            aggregated =
                aggregated.or_else(|| below(input).find_map(|plan| Some((Groups::of(plan)?, plan.inputs[0].clone()))));
            let Some((groups, rows)) = &mut aggregated else {
                return Err(plain.err().unwrap_or_else(|| {
                    error!(
                        Analysis,
                        "INVALID_WHERE_CONDITION", "An aggregate can't stand here. Aggregate first, or use HAVING."
                    )
                }));
            };
            let inner = &mut Resolver { aliases: Plan::passed(&input.output).collect(), ..Resolver::new(self, rows) };
            groups.exempt = input.output.iter().map(|attr| attr.id).collect();
            let lifted = resolve(inner, term).and_then(|(expr, more)| Ok((groups.lift(&expr, inner)?, more)));
            let (expr, more) = lifted.map_err(|error| plain.err().unwrap_or(error))?;
            resolver.wanted.extend(expr.columns());
            resolved.push((expr, more));
        }
        let plan = resolver.prepared_input(
            &aggregated.map(|(groups, _)| groups.values.into_values().collect::<Vec<_>>()).unwrap_or_default(),
        );
        Ok((resolver, plan, resolved))
    }

    pub(super) fn filter(&self, input: &Plan, term: &Term) -> Result<Plan> {
        let resolve = |resolver: &mut Resolver, term: &Term| {
            Ok((resolver.condition(term, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN")?, ()))
        };
        let (mut resolver, plan, resolved) = self.reaching(input, std::slice::from_ref(term), resolve)?;
        Ok(resolver.filtered(plan, &resolved[0].0)?.keeping(&input.output))
    }

    /// Adds the step that `make` makes of the orders of these keys. The step gets the keys as columns.
    pub(super) fn keyed(
        &self,
        input: &Plan,
        terms: &[Term],
        sql: bool,
        make: impl FnOnce(Vec<Order>) -> Op,
    ) -> Result<Plan> {
        let (visible, mut keys) = (input.visible(), Vec::new());
        for term in Resolver::new(self, input).expand_stars(terms)? {
            let (form, inner) = if let Form::Sorted(_) = term.form {
                (term.form.clone(), &term.args[0])
            } else {
                (Form::Sorted(Order::ASCENDING), &term)
            };
            let is_all = matches!(&inner.form, Form::Name(parts) if parts.join(".").eq_ignore_ascii_case("all"))
                && !visible.iter().any(|attr| attr.name.eq_ignore_ascii_case("all"));
            let sorted = |attr: &Attr| Term::from(Expr::column(attr)).wrapped(form.clone());
            match position(inner).filter(|_| sql) {
                Some(number) => keys.push(sorted(&at_position(&visible, number, "ORDER_BY_POS_OUT_OF_RANGE")?)),
                None if sql && is_all => keys.extend(visible.iter().map(sorted)),
                None => keys.push(term),
            }
        }
        let (mut resolver, plan, resolved) = self.reaching(input, &keys, |resolver, term| resolver.sort_key(term))?;
        let (mut exprs, orders): (Vec<_>, _) = resolved.into_iter().unzip();
        let plan = windows::extract(resolver.extract_subqueries(plan, &mut exprs)?, &mut exprs)?;
        Ok(as_columns(&plan, &mut exprs).then(make(orders), exprs).keeping(&input.output))
    }
}
