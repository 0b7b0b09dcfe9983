//! Functions that take a lambda. Nearly all are built on one step, which evaluates a body for each
//! element of some lists of equal length.

use super::resolver::Resolver;
use crate::base::{DataType, Result};
use crate::plan::{AttrId, Expr, Form, Has, Kind, Term};

/// An expression of at most this many nodes is written out each time that it is used.
const LARGEST_COPIED: usize = 12;

impl Resolver<'_> {
    pub(super) fn higher_order(&mut self, name: &str, terms: &[Term]) -> Result<Expr> {
        let (values, lambdas) =
            terms.split_at(terms.iter().take_while(|term| !matches!(term.form, Form::Lambda(_))).count());
        let args = self.resolve_all(values)?;
        let Some(first) = args.first() else { return Err(super::calls::wrong_count(name, terms.len())) };
        self.sharing(first, &|resolver, first| resolver.over_elements(name, [&[first], &args[1..]].concat(), lambdas))
    }

    fn over_elements(&mut self, name: &str, args: Vec<Expr>, lambdas: &[Term]) -> Result<Expr> {
        let wants_maps = name.starts_with("map_") || name.starts_with("transform_");
        let lists = &args[..if matches!(name, "aggregate" | "reduce") { args.len().min(1) } else { args.len() }];
        if let Some(odd) = lists.iter().find(|arg| {
            if wants_maps {
                !matches!(arg.data_type, DataType::Map(..))
            } else {
                !matches!(arg.data_type, DataType::Array(..))
            }
        }) {
            fail!(
                Analysis,
                "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                "{name} with a lambda does not take {}.",
                odd.data_type
            );
        }
        let (lists, result): (&[&'static str], _) = match (name, &args[..], lambdas) {
            ("aggregate" | "reduce", [list, start], [merge, finish @ ..]) if finish.len() < 2 => {
                return self.fold(list, start, merge, finish.first());
            }
            ("array_sort", [list], [compare]) => {
                let element = (list.data_type.element(), true);
                let (ids, body) = self.lambda(compare, &[element.clone(), element], 2)?;
                let args = vec![self.cast(body, &DataType::Int)?, list.clone()];
                return Ok(Expr::new(Kind::SortWith([ids[0], ids[1]]), args, list.data_type.clone(), list.nullable));
            }
            ("transform", [_], [_]) => (&["$0", "_positions($0)"], "$1"),
            ("filter", [_], [_]) => (&["$0", "_positions($0)"], "_keep($0, $1)"),
            ("exists", [_], [_]) => (&["$0"], "array_contains($1, true)"),
            ("forall", [_], [_]) => (&["$0"], "not array_contains($1, false)"),
            ("zip_with", [_, _], [_]) => (&["_zip($0, $1)['0']", "_zip($0, $1)['1']"], "$2"),
            ("map_filter", [_], [_]) => (&["map_keys($0)", "map_values($0)"], "_keep($0, $1)"),
            ("transform_keys", [_], [_]) => {
                (&["map_keys($0)", "map_values($0)"], "map_from_arrays($1, map_values($0))")
            }
            ("transform_values", [_], [_]) => {
                (&["map_keys($0)", "map_values($0)"], "map_from_arrays(map_keys($0), $1)")
            }
            ("map_zip_with", [_, _], [_]) => (
                &[
                    "array_union(map_keys($0), map_keys($1))",
                    "transform(array_union(map_keys($0), map_keys($1)), key -> $0[key])",
                    "transform(array_union(map_keys($0), map_keys($1)), key -> $1[key])",
                ],
                "map_from_arrays(array_union(map_keys($0), map_keys($1)), $2)",
            ),
            _ => fail!(
                Analysis,
                "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
                "{name} takes no lambda among these arguments."
            ),
        };
        let least = if matches!(name, "transform" | "filter") { 1 } else { lists.len() };
        let given = if let Form::Lambda(names) = &lambdas[0].form { names.len().max(least) } else { least };
        let lists = lists.iter().take(given).map(|list| self.expand(list, args.clone())).collect::<Result<Vec<_>>>()?;
        let elements: Vec<_> =
            lists.iter().map(|list| (list.data_type.element(), list.data_type.contains_null())).collect();
        let (ids, mut body) = self.lambda(&lambdas[0], &elements, lists.len())?;
        if matches!(name, "filter" | "exists" | "forall" | "map_filter") {
            body = self.as_condition(body, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")?;
        }
        let (data_type, nullable) = (DataType::array(body.data_type.clone(), body.nullable), lists[0].nullable);
        let each = Expr::new(Kind::Each(ids), [vec![body], lists].concat(), data_type, nullable);
        self.expand(result, [args, vec![each]].concat())
    }

    /// Resolves a lambda's body. `parameters` have a type, and may be null or not.
    fn lambda(&mut self, term: &Term, parameters: &[(DataType, bool)], count: usize) -> Result<(Vec<AttrId>, Expr)> {
        let names = match &term.form {
            Form::Lambda(names) if names.len() == count => names,
            _ => fail!(
                Analysis,
                "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH",
                "This lambda must have {count} parameters."
            ),
        };
        // Numbered by depth, so that lambdas that are the same resolve the same.
        let depth = self.variables.len();
        let ids: Vec<_> = (depth..depth + count).map(|level| AttrId::MAX - level as AttrId).collect();
        for ((name, id), (data_type, nullable)) in names.iter().zip(&ids).zip(parameters) {
            self.variables
                .push((name.clone(), Expr::new(Kind::Variable(*id), Vec::new(), data_type.clone(), *nullable)));
        }
        let body = self.resolve(&term.args[0]);
        self.variables.truncate(depth);
        Ok((ids, body?))
    }

    /// What `build` makes of a value that it uses several times. A large or random value is computed
    /// once, so that nesting such uses does not double the work at each level.
    pub(super) fn sharing(&mut self, value: &Expr, build: &dyn Fn(&mut Self, Expr) -> Result<Expr>) -> Result<Expr> {
        if value.size > LARGEST_COPIED || value.has(Has::CHANCE | Has::PYTHON) {
            let id = AttrId::MAX - self.variables.len() as AttrId;
            let variable = Expr::new(Kind::Variable(id), Vec::new(), value.data_type.clone(), value.nullable);
            self.variables.push((String::new(), variable.clone()));
            let body = build(self, variable);
            self.variables.pop();
            // A variable can't be seen from the other steps that these become.
            if let Some(body) =
                body.ok().filter(|body| !body.has(Has::AGGREGATE | Has::WINDOW | Has::GENERATOR | Has::SUBQUERY))
            {
                return Ok(Expr::new(
                    Kind::Let(id),
                    vec![body.clone(), value.clone()],
                    body.data_type.clone(),
                    body.nullable,
                ));
            }
        }
        build(self, value.clone())
    }

    fn fold(&mut self, list: &Expr, start: &Expr, merge: &Term, finish: Option<&Term>) -> Result<Expr> {
        let total = start.data_type.nullable();
        let (ids, body) = self.lambda(merge, &[(total.clone(), true), (list.data_type.element(), true)], 2)?;
        if !crate::functions::cast::is_free(&body.data_type, &total) {
            fail!(
                Analysis,
                "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                "The lambda of aggregate gives {}, but the start is {total}. Cast the start.",
                body.data_type
            );
        }
        let folded = Expr::new(Kind::Fold([ids[0], ids[1]]), vec![body, list.clone(), start.clone()], total, true);
        let Some(finish) = finish else { return Ok(folded) };
        let alone = self.expand("if(isnull($0), null, array($1))", vec![list.clone(), folded])?;
        self.higher_order("transform", &[alone.into(), finish.clone()])
            .and_then(|finished| self.expand("get($0, 0)", vec![finished]))
    }
}
