//! Resolves expressions against one input.

use super::Analyzer;
use super::windows::Spec;
use crate::base::{DataType, Error, Result, Value, check_depth, deep};
use crate::functions::cast;
use crate::plan::{Attr, Expr, Form, Has, Kind, Plan, Term};

/// What a call passes on to the aggregates within its definition.
#[derive(Clone, Default)]
pub struct Modifiers {
    pub distinct: bool,
    pub filter: Option<Expr>,
    pub window: Option<Spec>,
    /// Within a `try_` function.
    pub tried: bool,
}

pub struct Resolver<'a> {
    pub(super) analyzer: &'a Analyzer<'a>,
    pub(super) input: Plan,
    /// Earlier items of the select list. They count after the input's columns, unless `aliases_first`.
    pub(super) aliases: Vec<(Attr, Expr)>,
    pub(super) aliases_first: bool,
    /// The parameters of the enclosing lambdas, the innermost last.
    pub(super) variables: Vec<(String, Expr)>,
    /// The `$0`, `$1`, ... of the definition that is being resolved.
    pub(super) arguments: Vec<Expr>,
    pub(super) modifiers: Modifiers,
    /// Whether a name may find a column that the input has dropped.
    pub(super) reaches: bool,
    /// The dropped columns that were found.
    pub(super) wanted: Vec<Attr>,
    /// Time windows: a column to make of each element of a list.
    pub(super) expansions: Vec<(Attr, Expr)>,
}

impl<'a> Resolver<'a> {
    pub fn new(analyzer: &'a Analyzer<'a>, input: &Plan) -> Self {
        Resolver {
            analyzer,
            input: input.clone(),
            aliases: Vec::new(),
            aliases_first: false,
            variables: Vec::new(),
            arguments: Vec::new(),
            modifiers: Modifiers::default(),
            reaches: false,
            wanted: Vec::new(),
            expansions: Vec::new(),
        }
    }

    pub(super) fn ansi(&self) -> bool {
        self.analyzer.settings.ansi
    }

    pub fn resolve(&mut self, term: &Term) -> Result<Expr> {
        check_depth(term.depth, "expression")?;
        deep(|| match &term.form {
            Form::Name(parts) => self.named(parts),
            Form::Variable(name) => self.named(std::slice::from_ref(name)),
            Form::Bound(attr, origin) => self.bound(attr, *origin),
            Form::Outer => self.outer(&term.args[0]),
            Form::Resolved(expr) => Ok(expr.clone()),
            Form::Literal(value, data_type) => Ok(Expr::literal(value.clone(), data_type.clone())),
            Form::Argument(at) => self
                .arguments
                .get(*at)
                .cloned()
                .ok_or_else(|| error!(Parse, "PARSE_SYNTAX_ERROR", "${at} means nothing here.")),
            Form::Alias(..) | Form::Unnamed => self.resolve(&term.args[0]),
            Form::Cast { to, lenient } => {
                let mut expr = self.resolve(&term.args[0])?;
                if let Some(definition) = expr.value().and_then(Value::text).and_then(|word| named_time(word, to)) {
                    expr = self.expand(definition, Vec::new())?;
                }
                self.trying(*lenient, |resolver| resolver.cast(expr, to))
            }
            Form::Python(function) => Ok(Expr::new(
                Kind::Python(function.clone()),
                self.resolve_all(&term.args)?,
                function.result.clone(),
                true,
            )),
            Form::Subquery(usage, query) => self.subquery(*usage, query, term.args.first(), false),
            Form::Call { .. } | Form::Filtered | Form::WithinGroup | Form::IgnoringNulls | Form::Over(..) => {
                self.modified_call(term, self.modifiers.clone())
            }
            Form::Star(..) => fail!(Analysis, "INVALID_USAGE_OF_STAR_OR_REGEX", "A * can't stand here."),
            Form::Lambda(_) => fail!(
                Analysis,
                "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
                "Only a function such as transform takes a lambda."
            ),
            Form::Sorted(_) => {
                fail!(Analysis, "INVALID_SORT_ORDER", "asc and desc can stand only in a sort or a window.")
            }
        })
    }

    /// With stars expanded.
    pub(super) fn resolve_all(&mut self, terms: &[Term]) -> Result<Vec<Expr>> {
        self.expand_stars(terms)?.iter().map(|term| self.resolve(term)).collect()
    }

    pub(super) fn with_modifiers<T>(&mut self, modifiers: Modifiers, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.modifiers, modifiers);
        let result = work(self);
        self.modifiers = before;
        result
    }

    pub(super) fn trying<T>(&mut self, tried: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        self.with_modifiers(Modifiers { tried: tried || self.modifiers.tried, ..self.modifiers.clone() }, work)
    }

    /// The value of an expression that needs no row.
    pub(super) fn constant(&mut self, term: &Term, data_type: &DataType, what: &str) -> Result<Value> {
        let expr = self.resolve(term)?;
        if expr.has(Has::COLUMN | Has::OUTER | Has::CHANCE | Has::AGGREGATE | Has::WINDOW | Has::SUBQUERY) {
            fail!(Analysis, "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", "{what} must be a constant.");
        }
        Ok(Value::at(&crate::plan::Evaluator::constant(&self.cast(expr, data_type)?)?, 0))
    }

    pub(super) fn condition(&mut self, term: &Term, condition: &'static str) -> Result<Expr> {
        let expr = self.resolve(term)?;
        self.as_condition(expr, condition)
    }

    pub(super) fn as_condition(&self, expr: Expr, condition: &'static str) -> Result<Expr> {
        if !matches!(expr.data_type, DataType::Boolean | DataType::Null) {
            fail!(Analysis, condition, "A condition must be boolean, not {}.", expr.data_type);
        }
        self.cast(expr, &DataType::Boolean)
    }

    pub fn cast(&self, expr: Expr, to: &DataType) -> Result<Expr> {
        let from = &expr.data_type;
        if from == to {
            return Ok(expr);
        }
        if !cast::exists(from, to, self.ansi() || self.modifiers.tried) {
            return Err(missing_cast(from, to, self.ansi()));
        }
        let safe = cast::is_safe(from, to);
        let may_be_lost = !safe && (!to.is_integral() || !from.is_integral() || self.modifiers.tried);
        let nullable = expr.nullable || may_be_lost;
        self.kernel(if safe { "_widen" } else { "_cast" }, vec![expr], to.clone(), nullable)
    }

    pub(super) fn cast_all(&self, exprs: Vec<Expr>, to: &DataType) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.cast(expr, to)).collect()
    }

    /// Casts values that stand in for each other to one type.
    pub(super) fn unify(
        &self,
        exprs: Vec<Expr>,
        owner: &str,
        condition: &'static str,
    ) -> Result<(Vec<Expr>, DataType)> {
        let Some(common) = super::coercion::widest(exprs.iter().map(|expr| &expr.data_type), self.ansi(), true) else {
            fail!(
                Analysis,
                condition,
                "The values of {owner} must be of one type, but are {}. Cast them.",
                type_list(&exprs)
            )
        };
        Ok((self.cast_all(exprs, &common)?, common))
    }
}

/// What a word such as `today` stands for, where it is a constant that is cast to a time.
fn named_time(word: &str, to: &DataType) -> Option<&'static str> {
    Some(match word.trim().to_lowercase().as_str() {
        _ if !to.is_datetime() => return None,
        "epoch" if *to == DataType::Timestamp => "timestamp_micros(0)",
        "epoch" => "date_from_unix_date(0)",
        "now" => "now()",
        "today" => "current_date()",
        "yesterday" => "current_date() - 1",
        "tomorrow" => "current_date() + 1",
        _ => return None,
    })
}

pub fn type_list(exprs: &[Expr]) -> String {
    exprs.iter().take(12).map(|expr| expr.data_type.to_string()).collect::<Vec<_>>().join(", ")
}

fn missing_cast(from: &DataType, to: &DataType, ansi: bool) -> Error {
    let (condition, remedy) = match (from, to) {
        _ if !ansi => ("DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", ""),
        (DataType::Date, _) if to.is_numeric() => ("DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION", " Use unix_date."),
        (_, DataType::Date) if from.is_numeric() => {
            ("DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION", " Use date_from_unix_date.")
        }
        _ if cast::exists(from, to, false) => {
            ("DATATYPE_MISMATCH.CAST_WITH_CONF_SUGGESTION", " There is with spark.sql.ansi.enabled=false.")
        }
        _ => ("DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", ""),
    };
    error!(Analysis, condition, "There is no cast from {from} to {to}.{remedy}")
}
