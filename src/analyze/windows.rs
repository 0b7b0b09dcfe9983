//! Window functions: their frames, and the steps that compute them.

use indexmap::IndexMap;

use super::calls::wrong_count;
use super::resolver::{Modifiers, Resolver};
use super::select::as_columns;
use crate::base::{DataType, Result, Value, deep};
use crate::plan::{Column, Edge, Expr, Form, Frame, Has, Kind, Op, Order, Plan, Ranking, Term, Window};

/// A window without its function.
#[derive(Clone)]
pub struct Spec {
    window: Window,
    args: Vec<Expr>,
}

impl Spec {
    pub fn over(&self, function: Expr) -> Expr {
        let (data_type, nullable) = (function.data_type.clone(), function.nullable);
        Expr::new(Kind::Window(self.window.clone()), [&[function], &self.args[..]].concat(), data_type, nullable)
    }
}

impl Resolver<'_> {
    pub(super) fn sort_key(&mut self, term: &Term) -> Result<(Expr, Order)> {
        let (expr, order) = if let Form::Sorted(order) = term.form {
            (self.resolve(&term.args[0])?, order)
        } else {
            (self.resolve(term)?, Order::ASCENDING)
        };
        if !expr.data_type.is_orderable() {
            fail!(Analysis, "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", "Rows can't be sorted by a {}.", expr.data_type);
        }
        Ok((expr, order))
    }

    pub(super) fn window_spec(&mut self, keys: &[Term], partition_keys: usize, frame: Option<&Frame>) -> Result<Spec> {
        let mut args = keys[..partition_keys].iter().map(|key| self.resolve(key)).collect::<Result<Vec<_>>>()?;
        let sort_keys = keys[partition_keys..].iter().map(|key| self.sort_key(key)).collect::<Result<Vec<_>>>()?;
        args.extend(sort_keys.iter().map(|(key, _)| key.clone()));
        let (rows, mut edges) = (frame.is_some_and(|frame| frame.rows), [None, (!sort_keys.is_empty()).then_some(0)]);
        for (edge, given) in edges.iter_mut().zip(frame.iter().flat_map(|frame| &frame.edges)) {
            let (offset, sign) = match given {
                Edge::Preceding(offset) => (offset, -1),
                Edge::Following(offset) => (offset, 1),
                _ => {
                    *edge = matches!(given, Edge::Current).then_some(0);
                    continue;
                }
            };
            if rows {
                *edge = Some(sign * self.constant(offset, &DataType::Long, "A frame's offset")?.int().unwrap_or(0));
                continue;
            }
            let [(key, order)] = &sort_keys[..] else {
                let condition = if sort_keys.is_empty() {
                    "DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER"
                } else {
                    "DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER"
                };
                fail!(Analysis, condition, "A range with an offset needs exactly one sort key.")
            };
            if !key.data_type.is_numeric() && !key.data_type.is_datetime() && !key.data_type.is_interval() {
                fail!(
                    Analysis,
                    "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
                    "A range with an offset can't be over {}.",
                    key.data_type
                );
            }
            // In a wider type, the bound of an extreme key does not overflow.
            let operands = vec![
                if key.data_type.is_integral() {
                    self.cast(key.clone(), &DataType::Decimal(20, 0))?
                } else {
                    key.clone()
                },
                self.resolve(offset)?,
            ];
            let bound = self.apply(if (sign < 0) == order.descending { "+" } else { "-" }, operands)?;
            args.extend(
                self.unify(vec![key.clone(), bound], "a range", "DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE")?.0,
            );
            *edge = Some(if matches!(offset.form, Form::Literal(Value::Int(..0), _)) { -sign } else { sign });
        }
        if matches!(edges, [Some(start), Some(end)] if start > end) {
            fail!(
                Analysis,
                "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON",
                "A window's frame can't end before it starts."
            );
        }
        Ok(Spec {
            window: Window {
                partition_keys,
                orders: sort_keys.into_iter().map(|(_, order)| order).collect(),
                rows,
                edges,
                finish: None,
            },
            args,
        })
    }

    /// The functions that exist over a window only.
    pub(super) fn ranking(&mut self, name: &str, terms: &[Term], modifiers: &Modifiers) -> Result<Option<Expr>> {
        let most = match name {
            "row_number" | "rank" | "dense_rank" | "percent_rank" | "cume_dist" => 0,
            "ntile" => 1,
            "counter_diff" => 2,
            "nth_value" => 3,
            "lag" | "lead" => 4,
            _ => return Ok(None),
        };
        if terms.len() > most || most > 1 && terms.is_empty() {
            return Err(wrong_count(name, terms.len()));
        }
        let Some(spec) = &modifiers.window else {
            fail!(Analysis, "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", "{name} needs a window: add OVER, or call .over().")
        };
        if spec.window.orders.is_empty() && name != "nth_value" {
            fail!(Analysis, "WINDOW_FUNCTION_FRAME_NOT_ORDERED", "{name} needs a window with an order.");
        }
        if name == "counter_diff" {
            let mut args = self.resolve_all(terms)?;
            args.push(Expr::literal(0, DataType::Int));
            let definition = "if($0 < lag($0) or $1 > lag($1), null, $0 - lag($0))";
            return self.with_modifiers(modifiers.clone(), |resolver| resolver.expand(definition, args)).map(Some);
        }
        let mut setting = |at: usize, data_type: DataType| {
            terms
                .get(at)
                .map(|term| self.constant(term, &data_type, "The offset or count of a window function"))
                .transpose()
        };
        let number = setting(usize::from(most > 1), DataType::Int)?.and_then(|number| number.int()).unwrap_or(1);
        let skips_nulls = most > 2 && setting(most - 1, DataType::Boolean)?.is_some_and(|flag| flag.is_true());
        let (ranking, data_type) = match name {
            "row_number" => (Ranking::RowNumber, DataType::Int),
            "rank" => (Ranking::Rank, DataType::Int),
            "dense_rank" => (Ranking::DenseRank, DataType::Int),
            "percent_rank" => (Ranking::PercentRank, DataType::Double),
            "cume_dist" => (Ranking::CumeDist, DataType::Double),
            "ntile" | "nth_value" if number < 1 => {
                fail!(Analysis, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "{name} takes a positive number, not {number}.")
            }
            "ntile" => (Ranking::Ntile(number as usize), DataType::Int),
            "nth_value" => (Ranking::Nth { number: number as usize, skips_nulls }, DataType::Null),
            _ => (Ranking::Offset { rows: if name == "lag" { -number } else { number }, skips_nulls }, DataType::Null),
        };
        let mut args = Vec::new();
        if most > 1 {
            let value = self.resolve(&terms[0])?;
            let otherwise = terms
                .get(2)
                .filter(|_| most == 4)
                .map_or(Ok(Expr::literal(Value::Null, DataType::Null)), |term| self.resolve(term))?;
            args = if value.data_type == DataType::Null {
                self.unify(vec![value, otherwise], name, "")?.0
            } else {
                vec![value.clone(), self.cast(otherwise, &value.data_type)?]
            };
        }
        let (data_type, nullable) =
            (args.first().map_or(data_type, |value| value.data_type.clone()), args.iter().any(|arg| arg.nullable));
        Ok(Some(spec.over(Expr::new(Kind::Ranking(ranking), args, data_type, nullable))))
    }
}

/// Moves the functions that sum up a frame's gathered values into their windows.
fn with_finishes(expr: &Expr) -> Expr {
    const FINISHES: [&str; 7] =
        ["_interpolated", "_nearest_ranks", "_commonest", "_cardinality", "map_keys", "size", "cardinality"];
    if !expr.has(Has::WINDOW) || matches!(expr.kind, Kind::Window(_)) {
        return expr.clone();
    }
    let expr = expr.with_args(expr.args.iter().map(|arg| deep(|| with_finishes(arg))).collect());
    match &expr.args[..] {
        [first, rest @ ..]
            if let Kind::Window(window) = &first.kind
                && matches!(first.args[0].kind, Kind::Aggregate { .. })
                && expr.called().is_some_and(|name| FINISHES.contains(&name))
                && rest.iter().all(|arg| arg.value().is_some()) =>
        {
            let gathered = || Expr::column(&Column::holding("frame", first).with(|column| column.id = 0));
            let finish = Some(expr.with_args([&[window.finish.clone().unwrap_or_else(gathered)], rest].concat()));
            Expr::new(
                Kind::Window(Window { finish, ..window.clone() }),
                first.args.clone(),
                expr.data_type.clone(),
                expr.nullable,
            )
        }
        _ => expr,
    }
}

/// Computes the windows within `exprs` in steps over `plan`, and leaves their columns in `exprs`.
pub fn extract(mut plan: Plan, exprs: &mut [Expr]) -> Result<Plan> {
    exprs.iter_mut().for_each(|expr| *expr = with_finishes(expr));
    while exprs.iter().any(|expr| expr.has(Has::WINDOW)) {
        // The innermost windows, by their keys.
        let mut steps = IndexMap::<_, IndexMap<_, _>>::new();
        for expr in exprs.iter_mut() {
            *expr = expr.rewrite(&mut |part| match &part.kind {
                Kind::Window(window)
                    if !part.args[1..].iter().chain(&part.args[0].args).any(|arg| arg.has(Has::WINDOW)) =>
                {
                    let keys: Vec<_> = part.args[1..=window.partition_keys + window.orders.len()]
                        .iter()
                        .map(|key| key.fingerprint)
                        .collect();
                    let step = steps.entry((keys, window.orders.clone())).or_default();
                    Ok(Some(Expr::column(
                        &step
                            .entry(part.fingerprint)
                            .or_insert_with(|| (Column::holding("window", part), part.clone()))
                            .0,
                    )))
                }
                _ => Ok(None),
            })?;
        }
        for step in steps.into_values() {
            let (attrs, windows): (Vec<_>, Vec<Expr>) = step.into_values().unzip();
            let mut inputs: Vec<Expr> = windows
                .iter()
                .flat_map(|window| window.args[0].args.iter().chain(&window.args[1..]))
                .cloned()
                .collect();
            plan = as_columns(&plan, &mut inputs);
            let mut inputs = inputs.into_iter();
            let mut next = |count: usize| inputs.by_ref().take(count).collect::<Vec<_>>();
            let over_columns = |window: &Expr| {
                window.with_args(
                    [vec![window.args[0].with_args(next(window.args[0].args.len()))], next(window.args.len() - 1)]
                        .concat(),
                )
            };
            plan = plan.extended(Op::Window, windows.iter().map(over_columns).collect(), attrs);
        }
    }
    Ok(plan)
}
