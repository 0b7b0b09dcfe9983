//! Aggregation: grouping keys and sets, and lifting expressions from a step's rows to its groups.

use indexmap::IndexMap;

use super::resolver::Resolver;
use crate::base::{DataType, Field, Result, Value};
use crate::plan::{Attr, AttrId, Column, Expr, Has, Kind, Op, Plan};

/// Rewrites expressions over rows into expressions over the columns of an aggregate step.
#[derive(Clone)]
pub struct Groups {
    /// As the user wrote them.
    written: Vec<Expr>,
    /// A column for each, and then the grouping id if there are sets.
    keys: Vec<Attr>,
    pub values: IndexMap<u128, (Attr, Expr)>,
    /// Columns that come from later steps.
    pub exempt: Vec<AttrId>,
}

impl Groups {
    pub fn new(written: Vec<Expr>, with_sets: bool) -> Result<Groups> {
        if written.iter().any(|key| key.has(Has::AGGREGATE | Has::WINDOW | Has::GENERATOR)) {
            fail!(
                Analysis,
                "GROUP_BY_AGGREGATE",
                "Rows can't be grouped by an aggregate, a window or a generator. Compute it in a step of its own."
            );
        }
        let column = |key: &Expr| match key.attr() {
            Some(attr) if !with_sets => attr.with(|column| column.hidden = false),
            Some(attr) => attr.renewed().with(|column| column.field.nullable = true),
            None => Column::of(Field::new("key", key.data_type.clone(), key.nullable || with_sets)),
        };
        let keys = written
            .iter()
            .map(column)
            .chain(with_sets.then(|| Column::of(Field::new("spark_grouping_id", DataType::Long, false))))
            .collect();
        Ok(Groups { written, keys, values: IndexMap::new(), exempt: Vec::new() })
    }

    /// Those of an aggregate step that is built already; `values` starts empty.
    pub fn of(plan: &Plan) -> Option<Groups> {
        let Op::Aggregate { keys, written } = &plan.op else { return None };
        Some(Groups {
            written: written.clone(),
            keys: plan.output[..*keys].to_vec(),
            values: IndexMap::new(),
            exempt: Vec::new(),
        })
    }

    pub fn lift(&mut self, expr: &Expr, resolver: &mut Resolver) -> Result<Expr> {
        expr.rewrite(&mut |part| {
            if let Some(at) = self.written.iter().position(|key| key == part) {
                return Ok(Some(Expr::column(&self.keys[at])));
            }
            Ok(Some(match &part.kind {
                Kind::Aggregate { .. } => Expr::column(
                    &self
                        .values
                        .entry(part.fingerprint)
                        .or_insert_with(|| (Column::holding("aggregate", part), part.clone()))
                        .0,
                ),
                Kind::Grouping => self.grouping_bits(part, resolver)?,
                Kind::Window(_) => {
                    let mut lift_all =
                        |exprs: &[Expr]| exprs.iter().map(|expr| self.lift(expr, resolver)).collect::<Result<Vec<_>>>();
                    part.with_args(
                        [vec![part.args[0].with_args(lift_all(&part.args[0].args)?)], lift_all(&part.args[1..])?]
                            .concat(),
                    )
                }
                Kind::Exists(plan) => {
                    self.exempt.extend(plan.output.iter().map(|attr| attr.id));
                    return Ok(None);
                }
                Kind::Column(attr) if !self.exempt.contains(&attr.id) => {
                    let condition = if self.keys.is_empty() { "MISSING_GROUP_BY" } else { "MISSING_AGGREGATION" };
                    fail!(
                        Analysis,
                        condition,
                        "The column `{}` is neither grouped by nor aggregated. Group by it, or use first or any_value.",
                        attr.name
                    )
                }
                _ => return Ok(None),
            }))
        })
    }

    fn grouping_bits(&self, call: &Expr, resolver: &mut Resolver) -> Result<Expr> {
        let Some(id) = self.keys.get(self.written.len()).map(Expr::column) else {
            fail!(
                Analysis,
                "UNSUPPORTED_GROUPING_EXPRESSION",
                "grouping and grouping_id need a rollup, a cube or grouping sets."
            )
        };
        match (&call.data_type, call.args.first().and_then(|arg| self.written.iter().rev().position(|key| key == arg)))
        {
            (DataType::Long, _) if call.args.is_empty() || call.args == self.written => Ok(id),
            (DataType::Byte, Some(bit)) => resolver.apply("getbit", vec![id, Expr::literal(bit as i64, DataType::Int)]),
            _ => fail!(
                Analysis,
                "GROUPING_COLUMN_MISMATCH",
                "grouping takes one of the grouping keys, and grouping_id all of them or none."
            ),
        }
    }

    /// The aggregate step. With grouping sets, each row is first repeated for each set.
    pub fn build(self, mut plan: Plan, sets: Option<Vec<Vec<usize>>>, resolver: &mut Resolver) -> Result<Plan> {
        let (mut keys, mut exprs) = (self.keys.clone(), self.written.clone());
        if let Some(sets) = sets {
            if exprs.len() > 63 {
                fail!(Analysis, "GROUPING_SIZE_LIMIT_EXCEEDED", "Grouping sets may have at most 63 keys.");
            }
            let id =
                |set: &Vec<usize>| (0..exprs.len()).fold(0i64, |bits, key| bits << 1 | i64::from(!set.contains(&key)));
            let ids = Expr::literal(sets.iter().map(id).collect::<Value>(), DataType::array(DataType::Long, false));
            let (position, id) = (Column::of(Field::new("set", DataType::Int, false)), keys[exprs.len()].renewed());
            plan = plan.extended(Op::Generate { outer: false }, vec![ids], vec![position.clone(), id.clone()]);
            for (bit, key) in exprs.iter_mut().rev().enumerate() {
                *key = resolver.expand(
                    "if(getbit($0, $1) = 1, null, $2)",
                    vec![Expr::column(&id), Expr::literal(bit as i64, DataType::Int), key.clone()],
                )?;
            }
            // The position keeps apart two sets that are the same.
            keys.push(position.renewed());
            exprs.extend([Expr::column(&id), Expr::column(&position)]);
        }
        let (values, aggregates): (Vec<_>, Vec<_>) = self.values.into_values().unzip();
        exprs.extend(aggregates);
        let plan = resolver.extract_subqueries(plan, &mut exprs)?;
        let aggregates = exprs.split_off(keys.len());
        Ok(plan.aggregate(
            keys.into_iter().zip(exprs).collect(),
            values.into_iter().zip(aggregates).collect(),
            Some(self.written),
        ))
    }
}
