//! Set operations, pivot and unpivot.

use hashbrown::HashSet;

use super::Analyzer;
use super::coercion::{wider, widest};
use super::resolver::{Modifiers, Resolver};
use super::steps::distinct;
use crate::base::{DataType, Field, Result};
use crate::functions::text::{self, Style};
use crate::plan::{Attr, Column, Expr, Form, Grouping, JoinKind, Op, Plan, Query, Round, SetOp, Step, Term};

/// The same struct with the other's field names, since a union goes by position.
fn renamed_like(own: &DataType, other: &DataType) -> DataType {
    match (own, other) {
        (DataType::Struct(own), DataType::Struct(other)) if own.len() == other.len() => {
            let field = |(own, other): (&Field, &Field)| {
                Field::new(&other.name, renamed_like(&own.data_type, &other.data_type), own.nullable)
            };
            DataType::record(own.iter().zip(other.iter()).map(field))
        }
        (DataType::Array(own, nullable), DataType::Array(other, _)) => {
            DataType::array(renamed_like(own, other), *nullable)
        }
        _ => own.clone(),
    }
}

pub fn union(sides: Vec<Plan>) -> Plan {
    let mut seen = HashSet::new();
    let column = |(at, attr): (usize, &Attr)| {
        let attr = if seen.insert(attr.id) { attr.clone() } else { attr.renewed() };
        attr.with(|column| column.field.nullable = sides.iter().any(|side| side.output[at].nullable))
    };
    let output = sides[0].output.iter().enumerate().map(column).collect();
    let flattened = |side: Plan| {
        if matches!(side.op, Op::Union) && side.cache().is_none() { side.inputs.clone() } else { vec![side] }
    };
    Plan::new(Op::Union, sides.into_iter().flat_map(flattened).collect(), Vec::new(), output)
}

impl Analyzer<'_> {
    pub(super) fn combine(&self, left: &Plan, right: &Plan, op: SetOp, all: bool) -> Result<Plan> {
        let sides = [left.without_hidden(), right.without_hidden()];
        let resolver = &mut Resolver::new(self, left);
        if sides[0].output.len() != sides[1].output.len() {
            fail!(
                Analysis,
                "NUM_COLUMNS_MISMATCH",
                "The two sides have {} and {} columns, but must have equally many.",
                sides[0].output.len(),
                sides[1].output.len()
            );
        }
        let common = |(left, right): (&Attr, &Attr)| {
            wider(&left.data_type, &renamed_like(&right.data_type, &left.data_type), self.settings.ansi, true)
                .ok_or_else(|| {
                    error!(
                        Analysis,
                        "INCOMPATIBLE_COLUMN_TYPE",
                        "The column `{}` is {} on one side and {} on the other. Cast one.",
                        left.name,
                        left.data_type,
                        right.data_type
                    )
                })
        };
        let types = sides[0].output.iter().zip(&sides[1].output).map(common).collect::<Result<Vec<_>>>()?;
        let conformed = |side: &Plan| {
            let item = |(attr, to): (&Attr, &DataType)| {
                let expr = resolver.cast(Expr::column(attr), to)?;
                Ok((if attr.data_type == *to { attr.clone() } else { Column::holding(&attr.name, &expr) }, expr))
            };
            Result::Ok(if side.types() == types {
                side.clone()
            } else {
                side.project(side.output.iter().zip(&types).map(item).collect::<Result<Vec<_>>>()?)
            })
        };
        let (left, right) = (conformed(&sides[0])?, conformed(&sides[1])?);
        let combined = match op {
            SetOp::Union => union(vec![left, right]),
            _ if all => return self.counted(&left, &right, op),
            _ => {
                let right = right.relabel(|attr| attr.renewed());
                let same = left
                    .output
                    .iter()
                    .zip(&right.output)
                    .map(|(left, right)| resolver.apply("_same", vec![Expr::column(left), Expr::column(right)]));
                left.join(
                    &right,
                    if op == SetOp::Intersect { JoinKind::Semi } else { JoinKind::Anti },
                    same.collect::<Result<_>>()?,
                    None,
                )
            }
        };
        if all { Ok(combined) } else { distinct(&combined, &combined.output) }
    }

    /// `INTERSECT ALL` and `EXCEPT ALL`: counts each row on both sides, and repeats it as often as is due.
    fn counted(&self, left: &Plan, right: &Plan, op: SetOp) -> Result<Plan> {
        let marked = |side: &Plan, mark: Expr| {
            side.project(Plan::passed(&side.output).chain([(Column::holding("left", &mark), mark)]))
        };
        let both = union(vec![marked(left, Expr::boolean(true)), marked(right, Expr::boolean(false))]);
        let columns: Vec<Term> = both.output.iter().map(|attr| Expr::column(attr).into()).collect();
        let times = if op == SetOp::Intersect {
            "explode(array_repeat(0, least(count_if($0), count_if(not $0))))"
        } else {
            "explode(array_repeat(0, count_if($0) - count_if(not $0)))"
        };
        let repeated = Resolver::new(self, &both).expand(times, vec![Expr::column(&both.output[left.output.len()])])?;
        let grouping = Grouping { keys: columns[..left.output.len()].to_vec(), ..Grouping::default() };
        let plan = self.select(&both, &[repeated.into()], Some(&grouping), [None, None], false)?;
        Ok(plan.keeping(&plan.output[..left.output.len()]))
    }

    /// `anchor UNION ALL step`, where the step reads under `name` the rows of the round before.
    pub(super) fn recursive(&self, name: &str, columns: Option<&Vec<String>>, body: &Query) -> Result<Plan> {
        let named = |query: &Query| {
            self.analyze(&columns.cloned().map(Step::Rename).into_iter().fold(query.clone(), Query::then))
        };
        let Step::Combine { op: SetOp::Union, all } = body.step else { return named(body) };
        let (anchor, round) = (named(&body.inputs[0])?.without_hidden(), Round::default());
        let fields = DataType::Struct(anchor.fields()).nullable();
        let (previous, mut inner) = (Plan::scan(round.clone(), fields.fields()), self.clone());
        inner.tables.push((name.into(), previous.clone()));
        let step = inner.analyze(&body.inputs[1])?.without_hidden();
        if !step.nodes().iter().any(|node| node.id == previous.id) {
            return named(body);
        } else if !all {
            fail!(
                Analysis,
                "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE",
                "The two parts of {name} must be joined by UNION ALL."
            );
        }
        // This checks that the columns can meet at all.
        self.combine(&anchor, &step, SetOp::Union, true)?;
        let resolver = Resolver::new(self, &step);
        let cast = |(own, wanted): (&Attr, &Field)| {
            Ok((Column::of(wanted.clone()), resolver.cast(Expr::column(own), &wanted.data_type)?))
        };
        let step = step.project(step.output.iter().zip(fields.fields()).map(cast).collect::<Result<Vec<_>>>()?);
        Ok(Plan::new(
            Op::Recurse(round),
            vec![anchor, step],
            Vec::new(),
            fields.fields().iter().cloned().map(Column::of).collect(),
        ))
    }

    /// The input's columns that these terms do not use.
    fn unused(&self, input: &Plan, terms: &[Term]) -> Result<Vec<Term>> {
        let used: HashSet<_> =
            Resolver::new(self, input).resolve_all(terms)?.iter().flat_map(Expr::columns).map(|attr| attr.id).collect();
        Ok(input
            .visible()
            .iter()
            .filter(|attr| !used.contains(&attr.id))
            .map(|attr| Expr::column(attr).into())
            .collect())
    }

    pub(super) fn pivot(
        &self,
        input: &Plan,
        keys: Option<&[Term]>,
        column: &Term,
        labels: &[Term],
        values: &[Term],
    ) -> Result<Plan> {
        let keys = keys.map_or_else(
            || self.unused(input, &[values, std::slice::from_ref(column)].concat()),
            |keys| Ok(keys.to_vec()),
        )?;
        let (resolver, mut items) = (&mut Resolver::new(self, input), Vec::new());
        let column = resolver.resolve(column)?;
        let is_plain = |cell: &Expr| cell.data_type.is_numeric() || cell.data_type == DataType::Boolean;
        let all_plain = resolver.resolve_all(values)?.iter().all(is_plain);
        for label in labels {
            let value = resolver.constant(label, &column.data_type, "Each value of a pivot")?;
            let heading = if let Form::Alias(names, _) = &label.form {
                names[0].clone()
            } else {
                let given = resolver.resolve(label)?.data_type.clone();
                text::of(
                    &resolver.constant(label, &given, "Each value of a pivot")?,
                    &given,
                    Style::Cast,
                    &self.settings,
                )
            };
            let filter =
                resolver.apply("_same", vec![column.clone(), Expr::literal(value, column.data_type.clone())])?;
            for term in values {
                let cell = resolver.with_modifiers(
                    Modifiers { filter: Some(filter.clone()), ..Modifiers::default() },
                    |resolver| {
                        let cell = resolver.resolve(term)?;
                        // As in Spark, where all values are numbers, one over no rows is null, even a count.
                        if all_plain { resolver.expand("if(count(*) = 0, null, $0)", vec![cell]) } else { Ok(cell) }
                    },
                )?;
                let suffix =
                    if values.len() > 1 { format!("_{}", resolver.item(term, &cell).name) } else { String::new() };
                items.push(Term::from(cell).alias(&format!("{heading}{suffix}")));
            }
        }
        self.select(input, &items, Some(&Grouping { keys, ..Grouping::default() }), [None, None], false)
    }

    pub(super) fn unpivot(
        &self,
        input: &Plan,
        ids: Option<&[Term]>,
        values: Option<&[Term]>,
        names: &[String; 2],
        keeps_nulls: bool,
    ) -> Result<Plan> {
        let or_the_rest = |own: Option<&[Term]>, other: Option<&[Term]>| {
            own.map_or_else(|| self.unused(input, other.unwrap_or_default()), |own| Ok(own.to_vec()))
        };
        let resolver = &mut Resolver::new(self, input);
        let (ids, values) = (or_the_rest(ids, values)?, resolver.expand_stars(&or_the_rest(values, ids)?)?);
        let exprs = resolver.resolve_all(&values)?;
        if exprs.is_empty() {
            fail!(Analysis, "UNPIVOT_REQUIRES_VALUE_COLUMNS", "unpivot needs at least one column of values.");
        } else if widest(exprs.iter().map(|expr| &expr.data_type), self.settings.ansi, false).is_none() {
            fail!(
                Analysis,
                "UNPIVOT_VALUE_DATA_TYPE_MISMATCH",
                "The columns to unpivot have no common type: {}. Cast them.",
                super::resolver::type_list(&exprs)
            );
        }
        let row = |(term, expr): (&Term, Expr)| {
            Term::call(
                "struct",
                vec![Term::text(&resolver.item(term, &expr).name).alias(&names[0]), Term::from(expr).alias(&names[1])],
            )
        };
        let rows = Term::call("inline", vec![Term::call("array", values.iter().zip(exprs).map(row).collect())]);
        let plan = self.select(input, &[ids, vec![rows]].concat(), None, [None, None], false)?;
        let present = resolver.apply("isnotnull", vec![Expr::column(&plan.output[plan.output.len() - 1])])?;
        Ok(plan.filter(Vec::from_iter((!keeps_nulls).then_some(present))))
    }
}
