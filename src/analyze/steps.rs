//! Resolves a query, step by step.

use super::Analyzer;
use super::resolver::Resolver;
use crate::base::{Batch, DataType, Field, Result, Value, array_of, check_depth, deep, nearest};
use crate::plan::{Attr, Expr, Form, Layout, Local, Op, Plan, Query, Range, Step, Term};

fn aliased(plan: &Plan, qualifier: &[String]) -> Plan {
    plan.without_hidden()
        .relabel(|attr| attr.with(|column| column.qualifier = qualifier.to_vec()))
        .then(Op::Boundary, Vec::new())
}

impl Analyzer<'_> {
    pub fn analyze(&self, query: &Query) -> Result<Plan> {
        let plan = deep(|| self.step(query))?;
        check_depth(plan.depth, "plan")?;
        Ok(plan)
    }

    fn step(&self, query: &Query) -> Result<Plan> {
        let input = match &query.step {
            Step::Resolved(plan) => return Ok(plan.clone()),
            Step::Table(name) => return self.table(name),
            Step::Values(rows) => return self.values(rows),
            Step::Function(call) => return self.table_function(call),
            Step::Recursive(name, columns) => return self.recursive(name, columns.as_ref(), &query.inputs[0]),
            Step::With(names) => {
                let mut inner = self.clone();
                for (name, definition) in names.iter().zip(&query.inputs) {
                    inner.tables.push((name.clone(), inner.analyze(definition)?));
                }
                return inner.analyze(&query.inputs[names.len()]);
            }
            _ => &self.analyze(&query.inputs[0])?,
        };
        Ok(match &query.step {
            Step::Select { items, grouping, having, qualify, sql } => {
                self.select(input, items, grouping.as_ref(), [having.as_ref(), qualify.as_ref()], *sql)?
            }
            Step::WithColumns(items) => self.with_columns(input, items)?,
            Step::Rename(names) => {
                let (visible, mut names) = (input.without_hidden(), names.iter());
                if names.len() != visible.output.len() {
                    fail!(
                        Analysis,
                        "ASSIGNMENT_ARITY_MISMATCH",
                        "There are {} columns, but {} names for them.",
                        visible.output.len(),
                        names.len()
                    );
                }
                visible.relabel(|attr| match names.next() {
                    Some(name) if *attr.name != **name => attr
                        .renewed()
                        .with(|column| (column.field.name, column.qualifier) = (name.as_str().into(), Vec::new())),
                    _ => attr.clone(),
                })
            }
            Step::Drop(names, columns) => self.drop(input, names, columns)?,
            Step::Filter(condition) => self.filter(input, condition)?,
            Step::Pivot { keys, column, labels, values } => {
                self.pivot(input, keys.as_deref(), column, labels, values)?
            }
            Step::Unpivot { ids, values, names, keeps_nulls } => {
                self.unpivot(input, ids.as_deref(), values.as_deref(), names, *keeps_nulls)?
            }
            Step::LateralView { generator, outer, table, columns } => {
                let resolver = &mut Resolver::new(self, input);
                let (step, added) =
                    resolver.resolve(generator).and_then(|expr| resolver.generated(&expr, columns, *outer))?;
                let added = added
                    .into_iter()
                    .map(|(attr, expr)| (attr.with(|column| column.qualifier = vec![table.clone()]), expr));
                step.over(input).project(Plan::passed(&input.output).chain(added))
            }
            Step::Join { kind, on, lateral } => self.join(input, &query.inputs[1], *kind, on, *lateral)?,
            Step::Combine { op, all } => self.combine(input, &self.analyze(&query.inputs[1])?, *op, *all)?,
            Step::Sort { keys, global, sql } => {
                self.keyed(input, keys, *sql, |orders| Op::Sort { orders, global: *global })?
            }
            Step::Repartition(layout, count, keys) => {
                let keys = keys.iter().map(|key| {
                    if *layout == Layout::Id {
                        key.clone().wrapped(Form::Cast { to: DataType::Int, lenient: false })
                    } else {
                        key.clone()
                    }
                });
                self.keyed(input, &keys.collect::<Vec<_>>(), false, |orders| Op::Repartition {
                    layout: *layout,
                    count: *count,
                    orders,
                })?
            }
            Step::Limit { count, offset } => {
                let size = |term: &Term| match Resolver::new(self, input).constant(
                    term,
                    &DataType::Long,
                    "A limit or an offset",
                )? {
                    Value::Int(size @ 0..) => Ok(size as usize),
                    _ => fail!(
                        Analysis,
                        "INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE",
                        "A limit or an offset can't be negative or null."
                    ),
                };
                input.then(
                    Op::Limit {
                        count: count.as_ref().map(size).transpose()?,
                        offset: offset.as_ref().map_or(Ok(0), size)?,
                    },
                    Vec::new(),
                )
            }
            Step::Distinct(subset) => {
                let visible = input.without_hidden();
                let keys = subset.as_ref().map_or(Ok(visible.output.clone()), |names| {
                    Result::Ok(
                        names.iter().map(|name| self.called(&visible, name)).collect::<Result<Vec<_>>>()?.concat(),
                    )
                })?;
                distinct(&visible, &keys)?
            }
            Step::Sample { range, replace, seed } => {
                if !(range[0] >= 0.0 && range[1] >= range[0] && (range[1] <= 1.0 + 1e-6 || *replace && range[1] <= 1e9))
                {
                    fail!(
                        IllegalArgument,
                        "INVALID_PARAMETER_VALUE",
                        "A sample's fraction can't be {}.",
                        range[1] - range[0]
                    );
                }
                input.then(Op::Sample { range: *range, replace: *replace, seed: *seed }, Vec::new())
            }
            Step::Coalesce(count) => input.then(Op::Coalesce(*count), Vec::new()),
            Step::Alias(name) => aliased(input, &name.split('.').map(String::from).collect::<Vec<_>>()),
            _ => input.then(Op::Broadcast, Vec::new()),
        })
    }

    /// All the columns of exactly this name.
    fn called(&self, plan: &Plan, name: &str) -> Result<Vec<Attr>> {
        let found: Vec<_> =
            plan.output.iter().filter(|attr| self.settings.same_name(&attr.name, name)).cloned().collect();
        if found.is_empty() {
            fail!(
                Analysis,
                "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES",
                "There is no column `{name}`.{}",
                nearest(name, plan.output.iter().map(|attr| &attr.name))
            );
        }
        Ok(found)
    }

    fn table(&self, name: &[String]) -> Result<Plan> {
        let defined = self.tables.iter().rfind(|(own, _)| name.len() == 1 && self.settings.same_name(own, &name[0]));
        Ok(aliased(&defined.map_or_else(|| self.catalog.table(name), |(_, plan)| Ok(plan.clone()))?, name))
    }

    fn values(&self, rows: &[Vec<Term>]) -> Result<Plan> {
        let local = |columns, rows| Local::of(vec![vec![Batch::new(columns, rows)]], true);
        let nothing = Plan::scan(local(Vec::new(), 1), &[]);
        let (resolver, mut fields, mut columns) = (&mut Resolver::new(self, &nothing), Vec::new(), Vec::new());
        if rows.iter().any(|row| row.len() != rows[0].len()) {
            fail!(
                Analysis,
                "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
                "Each row of VALUES must have {} values, as the first has.",
                rows[0].len()
            );
        }
        for at in 0..rows[0].len() {
            let exprs = rows.iter().map(|row| resolver.resolve(&row[at])).collect::<Result<Vec<_>>>()?;
            let Some(data_type) =
                super::coercion::widest(exprs.iter().map(|expr| &expr.data_type), self.settings.ansi, false)
            else {
                fail!(
                    Analysis,
                    "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE",
                    "The values in column {} of VALUES have no common type.",
                    at + 1
                )
            };
            let name =
                if let Form::Alias(names, _) = &rows[0][at].form { names[0].clone() } else { format!("col{}", at + 1) };
            fields.push(Field::new(&name, data_type.clone(), exprs.iter().any(|expr| expr.nullable)));
            let values = exprs
                .into_iter()
                .map(|expr| resolver.constant(&expr.into(), &data_type, "Each item of VALUES"))
                .collect::<Result<Vec<_>>>()?;
            columns.push(array_of(&values, &data_type));
        }
        Ok(Plan::scan(local(columns, rows.len()), &fields))
    }

    fn table_function(&self, call: &Term) -> Result<Plan> {
        let nothing = self.analyze(&Query::one_row())?;
        let resolver = &mut Resolver::new(self, &nothing);
        if call.called().as_deref() != Some("range") {
            let (step, columns) = resolver.resolve(call).and_then(|expr| resolver.generated(&expr, &[], false))?;
            return Ok(step.over(&nothing).project(columns));
        }
        let number = |arg| Ok(resolver.constant(arg, &DataType::Long, "Each argument of range")?.int().unwrap_or(0));
        match call.args.iter().map(number).collect::<Result<Vec<_>>>()?[..] {
            [end] => Range::plan(0, end, 1, self.settings.threads),
            [start, end] => Range::plan(start, end, 1, self.settings.threads),
            [start, end, step] => Range::plan(start, end, step, self.settings.threads),
            [start, end, step, parts] => Range::plan(start, end, step, parts.max(0) as usize),
            _ => Err(super::calls::wrong_count("range", call.args.len())),
        }
    }

    fn with_columns(&self, input: &Plan, items: &[Term]) -> Result<Plan> {
        let names: Vec<_> = items.iter().map(|item| super::names::own_name(item).unwrap_or_default()).collect();
        let replacement = |attr: &Attr| names.iter().position(|name| self.settings.same_name(name, &attr.name));
        let visible = input.visible();
        let mut used = vec![false; items.len()];
        let mut terms: Vec<Term> = visible
            .iter()
            .map(|attr| {
                replacement(attr)
                    .inspect(|at| used[*at] = true)
                    .map_or_else(|| Expr::column(attr).into(), |at| items[at].clone())
            })
            .collect();
        terms.extend(items.iter().zip(used).filter(|(_, used)| !used).map(|(item, _)| item.clone()));
        self.select_keeping_hidden(input, &terms)
    }

    fn select_keeping_hidden(&self, input: &Plan, terms: &[Term]) -> Result<Plan> {
        let plan = self.select(input, terms, None, [None, None], false)?;
        let hidden = input.output.iter().filter(|attr| attr.hidden && plan.inputs[0].find(attr.id).is_some()).cloned();
        Ok(super::columns::widened(&plan, &hidden.collect::<Vec<_>>(), &[]))
    }

    fn drop(&self, input: &Plan, names: &[String], columns: &[Term]) -> Result<Plan> {
        let mut dropped = Vec::new();
        for term in columns {
            match Resolver::new(self, input).resolve(term) {
                Ok(expr) => dropped.extend(expr.attr().map(|attr| attr.id)),
                Err(error) if error.condition == "AMBIGUOUS_REFERENCE" => return Err(error),
                // Dropping what is not there changes nothing.
                Err(_) => {}
            }
        }
        let kept = input.output.iter().filter(|attr| {
            !dropped.contains(&attr.id) && !names.iter().any(|name| self.settings.same_name(name, &attr.name))
        });
        Ok(input.project(Plan::passed(&kept.cloned().collect::<Vec<_>>())))
    }
}

pub fn distinct(plan: &Plan, keys: &[Attr]) -> Result<Plan> {
    if let Some(map) = keys.iter().find(|attr| attr.data_type.any(&|part| matches!(part, DataType::Map(..)))) {
        fail!(
            Analysis,
            "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE",
            "Rows can't be told apart by `{}`, which holds a map. Use its sorted entries.",
            map.name
        );
    }
    Ok(plan.then(Op::Distinct, keys.iter().map(Expr::column).collect()))
}
