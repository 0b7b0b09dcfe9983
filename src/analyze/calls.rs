//! Resolves a call: picks the overload, casts the arguments, and expands definitions.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use super::resolver::{Modifiers, Resolver, type_list};
use super::signature::{Signature, parsed};
use crate::base::{DataType, Error, Result, Value, nearest};
use crate::functions::{self, Body, Call, Entry};
use crate::plan::{Evaluator, Expr, Form, Has, Kind, Term};

/// Families that Spark has and we lack, by how their names start.
const LACKING: &str = "xpath st_ hll_ theta_ tuple_ kll_ variant_ try_variant is_variant is_valid_variant to_variant \
                       parse_json try_parse_json schema_of_variant from_xml to_xml schema_of_xml collat reflect \
                       try_reflect java_method count_min_sketch histogram_numeric session_window current_time to_time \
                       try_to_time make_time time_diff time_trunc input_file_block approx_top_k luhn_check";

pub fn wrong_count(name: &str, count: usize) -> Error {
    error!(
        Analysis,
        "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
        "{} does not take {count} arguments.",
        name.trim_start_matches('_')
    )
}

/// Works out now what needs no row. What fails is left, in case no row reaches it.
fn folded(expr: Expr) -> Expr {
    let constant = expr.args.iter().all(|arg| arg.value().is_some());
    match constant.then(|| Evaluator::constant(&expr)) {
        Some(Ok(array)) => Expr::new(
            Kind::Literal { value: Value::at(&array, 0), array: array.clone(), written: false },
            Vec::new(),
            expr.data_type.clone(),
            expr.nullable || array.is_null(0),
        ),
        _ => expr,
    }
}

impl Resolver<'_> {
    /// A call with whatever `OVER`, `FILTER`, `WITHIN GROUP` and `IGNORE NULLS` wrap it.
    pub(super) fn modified_call(&mut self, term: &Term, mut modifiers: Modifiers) -> Result<Expr> {
        let (expr, needed, clause) = match &term.form {
            Form::Over(partition_keys, frame) => {
                modifiers.window = Some(self.window_spec(&term.args[1..], *partition_keys, frame.as_ref())?);
                (self.modified_call(term.args[0].unaliased(), modifiers)?, Has::WINDOW, "OVER")
            }
            Form::Filtered => {
                modifiers.filter = Some(self.condition(&term.args[1], "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN")?);
                (self.modified_call(&term.args[0], modifiers)?, Has::AGGREGATE | Has::WINDOW, "FILTER")
            }
            Form::IgnoringNulls => {
                let call = &term.args[0];
                let defaults = match call.called().unwrap_or_default().as_str() {
                    "lag" | "lead" => vec![Term::star(), Term::integer(1), Term::literal(Value::Null, DataType::Null)],
                    "first" | "first_value" | "last" | "last_value" | "any_value" | "nth_value" => Vec::new(),
                    _ => fail!(
                        Analysis,
                        "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
                        "{} does not take IGNORE NULLS.",
                        self.display(call)
                    ),
                };
                let args = call
                    .args
                    .iter()
                    .chain(defaults.iter().skip(call.args.len()))
                    .cloned()
                    .chain([Term::literal(true, DataType::Boolean)]);
                return self.modified_call(&Term::new(call.form.clone(), args.collect()), modifiers);
            }
            Form::WithinGroup => return self.ordered_aggregate(&term.args[0], &term.args[1..], modifiers),
            Form::Call { name, distinct } => {
                if let Some(registered) =
                    self.analyzer.catalog.function(name, &term.args).filter(|_| self.arguments.is_empty())
                {
                    return self.modified_call(registered?.unaliased(), modifiers);
                }
                modifiers.distinct |= distinct;
                let expr = self.call(&name.to_lowercase(), &term.args, modifiers)?;
                if !distinct {
                    return Ok(expr);
                }
                (expr, Has::AGGREGATE, "DISTINCT")
            }
            _ => return self.with_modifiers(modifiers, |resolver| resolver.resolve(term)),
        };
        if !expr.has(needed) {
            let condition = if needed == Has::WINDOW {
                "UNSUPPORTED_EXPR_FOR_WINDOW"
            } else {
                "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX"
            };
            fail!(Analysis, condition, "{clause} needs an aggregate, which {} is not.", self.display(term));
        }
        Ok(expr)
    }

    fn ordered_aggregate(&mut self, call: &Term, keys: &[Term], modifiers: Modifiers) -> Result<Expr> {
        let [key] = keys else { unsupported!("WITHIN GROUP with several keys") };
        let (name, descending) =
            (call.called().unwrap_or_default(), matches!(key.form, Form::Sorted(order) if order.descending));
        let mut args = self.resolve_all(&call.args)?;
        args.splice(args.len().min(1)..args.len().min(1), [self.resolve(&key.args[0])?, Expr::boolean(descending)]);
        let modifiers = Modifiers { distinct: matches!(call.form, Form::Call { distinct: true, .. }), ..modifiers };
        self.with_modifiers(modifiers, |resolver| match name.as_str() {
            "percentile_cont" | "percentile_disc" => resolver.apply(&name, args),
            "mode" if call.args.is_empty() && descending => resolver.expand("mode($0)", args),
            "listagg" | "string_agg" => {
                args.push(Expr::literal("", DataType::String));
                resolver.expand(
                    "if(count($0) = 0, null, array_join(_sort_by_first(collect_list(struct($1 as rank, $0 as v)), not \
                     $2).v, $3))",
                    args,
                )
            }
            _ => unsupported!("WITHIN GROUP after {name}"),
        })
    }

    fn call(&mut self, name: &str, terms: &[Term], mut modifiers: Modifiers) -> Result<Expr> {
        modifiers.tried |= name.starts_with("try_");
        if let Some(expr) = self.special(name, terms, &modifiers)? {
            return Ok(expr);
        }
        let counts_rows = name == "count"
            && !modifiers.distinct
            && matches!(terms, [only] if matches!(&only.form, Form::Star(table, _) if table.is_empty()));
        if name == "count" && matches!(terms, [only] if matches!(&only.form, Form::Star(table, _) if !table.is_empty()))
        {
            fail!(
                Analysis,
                "INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT",
                "count takes * or columns, not one table's *."
            );
        }
        let args = if counts_rows { vec![Expr::literal(1, DataType::Int)] } else { self.resolve_all(terms)? };
        self.with_modifiers(modifiers, |resolver| resolver.apply(name, args))
    }

    /// Calls a function on arguments that are resolved.
    pub fn apply(&mut self, name: &str, args: Vec<Expr>) -> Result<Expr> {
        if let Some(expr) = self.operator(name, &args)? {
            return Ok(expr);
        }
        let Some((name, entries)) = functions::find(name) else {
            if LACKING.split(' ').any(|start| name.starts_with(start)) {
                unsupported!("the function {name}");
            }
            fail!(
                Analysis,
                "UNRESOLVED_ROUTINE",
                "There is no function `{name}`.{}",
                nearest(name, functions::public_names().chain(super::SPECIAL_NAMES.split(' ')))
            )
        };
        let (given, mut failure, mut best) =
            (args.iter().map(|arg| arg.data_type.clone()).collect::<Vec<_>>(), None, None);
        for entry in entries {
            let signature = Signature::of(entry)?;
            match signature.takes(args.len()).then(|| signature.fit(&given, self.ansi())) {
                Some(Ok((targets, _))) => {
                    // Making text of a value, or a value of text, is the last resort.
                    let cost = |(from, to): (&DataType, &DataType)| match (from, to) {
                        _ if from == to || *from == DataType::Null || from.is_nested() => 0,
                        (DataType::String, _) | (_, DataType::String) => 3,
                        (_, DataType::Decimal(..)) => 2,
                        _ => 1 + usize::from(!functions::cast::is_safe(from, to)),
                    };
                    let total: usize = given.iter().zip(&targets).map(cost).sum();
                    best = best.filter(|(least, _, _)| *least <= total).or(Some((total, entry, signature)));
                }
                Some(Err(condition)) => {
                    failure =
                        failure.filter(|earlier: &&str| !earlier.ends_with("UNEXPECTED_INPUT_TYPE")).or(Some(condition))
                }
                None => {}
            }
        }
        match (best, failure) {
            (Some((_, entry, signature)), _) => self.bind(name, entry, &signature, args),
            (None, Some(condition)) => fail!(
                Analysis,
                condition,
                "{} does not take ({}). Cast its arguments.",
                name.trim_start_matches('_'),
                type_list(&args)
            ),
            (None, None) => Err(wrong_count(name, args.len())),
        }
    }

    fn bind(
        &mut self,
        name: &'static str,
        entry: &'static Entry,
        signature: &Signature,
        mut args: Vec<Expr>,
    ) -> Result<Expr> {
        for default in signature.defaults(args.len()) {
            args.push(self.resolve(default)?);
        }
        let given: Vec<_> = args.iter().map(|arg| arg.data_type.clone()).collect();
        let (targets, common) = signature.fit(&given, self.ansi()).map_err(Error::internal)?;
        for (at, (arg, target)) in args.iter_mut().zip(&targets).enumerate() {
            *arg = self.untried(|resolver| resolver.cast(arg.clone(), target))?;
            if signature.at(at).constant && arg.value().is_none() {
                *arg = Expr::literal(
                    self.constant(&arg.clone().into(), target, &format!("Argument {} of {name}", at + 1))?,
                    target.clone(),
                );
            }
        }
        let mut call = self.call_of(name, entry, &args, DataType::Null);
        let result =
            entry.typed.map_or_else(|| signature.result(&call.types, &common), |typed| typed(&call).map(Some))?;
        if let Body::Sql(definition) = entry.body {
            let expr = match args.first().filter(|_| definition.matches("$0").count() > 1) {
                Some(first) => self
                    .sharing(first, &|resolver, first| resolver.expand(definition, [&[first], &args[1..]].concat()))?,
                None => self.expand(definition, args)?,
            };
            return result.iter().try_fold(expr, |expr, result| self.cast(expr, result));
        }
        call.result = result.ok_or_else(|| Error::internal(format!("{name} has no result type")))?;
        // Integers wrap where other arithmetic gives null.
        let forgiving = call.tried
            || call.lenient && !(call.result.is_integral() || call.result.is_floating())
            || call.lenient && !name.starts_with('_');
        let nullable = signature.nullable.unwrap_or_else(|| forgiving || args.iter().any(|arg| arg.nullable));
        if let Body::Aggregate(_) = entry.body {
            self.aggregate(call, args, nullable)
        } else {
            Ok(scalar(call, args, nullable))
        }
    }

    /// A `try_` function forgives its own errors, not those of casting its arguments.
    pub(super) fn untried<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.with_modifiers(Modifiers { tried: false, ..self.modifiers.clone() }, work)
    }

    fn call_of(&self, name: &'static str, entry: &'static Entry, args: &[Expr], result: DataType) -> Call {
        let tried = self.modifiers.tried;
        Call {
            name,
            entry,
            types: args.iter().map(|arg| arg.data_type.clone()).collect(),
            constants: args.iter().map(|arg| arg.value().cloned()).collect(),
            result,
            settings: self.analyzer.settings.clone(),
            lenient: tried || entry.fails_under_ansi_only && !self.ansi(),
            tried,
        }
    }

    /// Calls a kernel on arguments that fit it, where the caller knows the result type.
    pub(super) fn kernel(&self, name: &str, args: Vec<Expr>, result: DataType, nullable: bool) -> Result<Expr> {
        let (name, entries) = functions::find(name).ok_or_else(|| Error::internal(format!("no kernel {name}")))?;
        Ok(scalar(self.call_of(name, &entries[0], &args, result), args, nullable))
    }

    fn aggregate(&self, call: Call, mut args: Vec<Expr>, nullable: bool) -> Result<Expr> {
        let Modifiers { distinct, filter, window, .. } = &self.modifiers;
        if window.is_some() && *distinct {
            fail!(
                Analysis,
                "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED",
                "An aggregate over a window can't be DISTINCT. Use collect_set."
            );
        } else if window.is_none() && args.iter().any(|arg| arg.has(Has::AGGREGATE | Has::WINDOW)) {
            fail!(
                Analysis,
                "NESTED_AGGREGATE_FUNCTION",
                "An aggregate can't hold another aggregate or a window. Compute the inner one in a step of its own."
            );
        }
        let mut filter = filter.clone();
        // Every fold passes over a row whose first argument is null.
        if let Some(condition) = filter.take_if(|_| window.is_some()) {
            let data_type = args[0].data_type.clone();
            args[0] = Expr::new(
                Kind::Case,
                vec![condition, args[0].clone(), Expr::literal(Value::Null, data_type.clone())],
                data_type,
                true,
            );
        }
        args.extend(filter.clone());
        let result = call.result.clone();
        let expr = Expr::new(
            Kind::Aggregate { call: Arc::new(call), distinct: *distinct, filtered: filter.is_some() },
            args,
            result,
            nullable,
        );
        Ok(window.iter().fold(expr, |expr, spec| spec.over(expr)))
    }

    /// Resolves an expression in SQL over `$0`, `$1`, ...
    pub(super) fn expand(&mut self, definition: &'static str, args: Vec<Expr>) -> Result<Expr> {
        static PARSED: LazyLock<Mutex<HashMap<&str, Term>>> = LazyLock::new(Mutex::default);
        let term = parsed(&PARSED, definition, || crate::sql::term(definition))?;
        let before = std::mem::replace(&mut self.arguments, args);
        let expr = self.resolve(&term);
        self.arguments = before;
        expr
    }
}

fn scalar(call: Call, args: Vec<Expr>, nullable: bool) -> Expr {
    let result = call.result.clone();
    folded(Expr::new(Kind::Scalar(Arc::new(call)), args, result, nullable))
}
