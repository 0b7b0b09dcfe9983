//! Making structs, arrays and maps, and taking or changing their parts.

use super::calls::wrong_count;
use super::resolver::Resolver;
use crate::base::{DataType, Field, Result, Value, nearest};
use crate::plan::{Expr, Form, Term};

impl Resolver<'_> {
    /// An element, a map's value, a struct's field, or that field of each struct in an array.
    pub(super) fn part(&mut self, whole: Expr, key: Expr) -> Result<Expr> {
        let element = whole.data_type.element();
        let fields = match (&whole.data_type, key.value().and_then(Value::text)) {
            (DataType::Struct(fields), Some(_)) => fields,
            (DataType::Array(..), Some(_)) if matches!(element, DataType::Struct(_)) => element.fields(),
            (DataType::Array(..) | DataType::Map(..), _) => return self.apply("_item", vec![whole, key]),
            (DataType::Struct(_), None) => fail!(
                Analysis,
                "INVALID_EXTRACT_FIELD_TYPE",
                "A struct's field is taken by its name, a constant string."
            ),
            (other, _) => fail!(
                Analysis,
                "INVALID_EXTRACT_BASE_FIELD_TYPE",
                "Only a struct, an array or a map has parts, not {other}."
            ),
        };
        let at = self.field_position(fields, key.value().and_then(Value::text).unwrap_or_default())?;
        self.field(whole.clone(), at)
    }

    fn field_position(&self, fields: &[Field], name: &str) -> Result<usize> {
        let mut found = (0..fields.len()).filter(|at| self.analyzer.settings.same_name(&fields[*at].name, name));
        match (found.next(), found.next()) {
            (Some(at), None) => Ok(at),
            (Some(_), Some(_)) => {
                fail!(Analysis, "AMBIGUOUS_REFERENCE_TO_FIELDS", "Several fields are called `{name}`.")
            }
            _ => fail!(
                Analysis,
                "FIELD_NOT_FOUND",
                "There is no field `{name}`.{}",
                nearest(name, fields.iter().map(|field| &field.name))
            ),
        }
    }

    pub(super) fn field(&self, whole: Expr, at: usize) -> Result<Expr> {
        let (data_type, nullable) = match &whole.data_type {
            DataType::Struct(fields) => (fields[at].data_type.clone(), fields[at].nullable),
            list => {
                let field = list.element().fields()[at].clone();
                (DataType::array(field.data_type, field.nullable || list.contains_null()), false)
            }
        };
        let nullable = nullable || whole.nullable;
        self.kernel("_field", vec![whole, Expr::literal(at as i64, DataType::Int)], data_type, nullable)
    }

    pub(super) fn record(&self, parts: Vec<(String, Expr)>) -> Result<Expr> {
        let data_type =
            DataType::record(parts.iter().map(|(name, expr)| Field::new(name, expr.data_type.clone(), expr.nullable)));
        self.kernel("_struct", parts.into_iter().map(|(_, expr)| expr).collect(), data_type, false)
    }

    /// Each argument with the name that it gives a field; `unnamed` names the others by position.
    pub(super) fn named_parts(&mut self, terms: &[Term], unnamed: fn(usize) -> String) -> Result<Vec<(String, Expr)>> {
        let part = |resolver: &mut Self, at: usize, term: &Term| {
            let expr = resolver.resolve(term)?;
            let name = match &term.form {
                Form::Literal(..) | Form::Argument(_) | Form::Cast { .. } => None,
                Form::Call { .. } if expr.called() == Some("_field") => Some(expr.args[0].data_type.fields())
                    .filter(|fields| !fields.is_empty())
                    .and_then(|fields| Some(fields[expr.args[1].value()?.int()? as usize].name.to_string())),
                _ => super::names::own_name(term),
            };
            Ok((name.unwrap_or_else(|| unnamed(at)), expr))
        };
        self.expand_stars(terms)?.iter().enumerate().map(|(at, term)| part(self, at, term)).collect()
    }

    pub(super) fn named_struct(&mut self, args: Vec<Expr>) -> Result<Expr> {
        let (pairs, []) = args.as_chunks::<2>() else { return Err(wrong_count("named_struct", args.len())) };
        let named = |[name, value]: &[Expr; 2]| Some((name.value()?.text()?.to_string(), value.clone()));
        let parts = pairs.iter().map(named).collect::<Option<_>>();
        self.record(parts.ok_or_else(|| {
            error!(
                Analysis,
                "DATATYPE_MISMATCH.CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING",
                "The names in named_struct must be constant strings."
            )
        })?)
    }

    pub(super) fn array(&self, items: Vec<Expr>, condition: &'static str) -> Result<Expr> {
        let (items, element) = self.unify(items, "an array or a map", condition)?;
        let data_type = DataType::array(element, items.iter().any(|item| item.nullable));
        self.kernel("_array", items, data_type, false)
    }

    pub(super) fn map(&mut self, args: Vec<Expr>) -> Result<Expr> {
        let (pairs, []) = args.as_chunks::<2>() else { return Err(wrong_count("map", args.len())) };
        let side = |at: usize, condition| self.array(pairs.iter().map(|pair| pair[at].clone()).collect(), condition);
        let sides = vec![
            side(0, "DATATYPE_MISMATCH.CREATE_MAP_KEY_DIFF_TYPES")?,
            side(1, "DATATYPE_MISMATCH.CREATE_MAP_VALUE_DIFF_TYPES")?,
        ];
        self.apply("map_from_arrays", sides)
    }

    pub(super) fn zipped(&mut self, terms: &[Term]) -> Result<Expr> {
        let (names, arrays): (Vec<_>, _) = self.named_parts(terms, |at| at.to_string())?.into_iter().unzip();
        let zipped = self.apply("_zip", arrays)?;
        let fields = names
            .iter()
            .zip(zipped.data_type.element().fields())
            .map(|(name, field)| Field::new(name, field.data_type.clone(), true))
            .collect::<Vec<_>>();
        self.cast(zipped, &DataType::array(DataType::record(fields), false))
    }

    /// Sets the field at `path`, or drops it.
    pub(super) fn changed(&mut self, whole: Expr, path: &[String], value: Option<&Expr>) -> Result<Expr> {
        self.sharing(&whole, &|resolver, whole| resolver.rebuilt(whole, path, value))
    }

    fn rebuilt(&mut self, whole: Expr, path: &[String], value: Option<&Expr>) -> Result<Expr> {
        let DataType::Struct(fields) = &whole.data_type else {
            fail!(
                Analysis,
                "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                "Only a struct has fields to change, not {}.",
                whole.data_type
            )
        };
        let replacement = match path {
            [_] => value.cloned(),
            _ => Some(
                self.field(whole.clone(), self.field_position(fields, &path[0])?)
                    .and_then(|inner| self.changed(inner, &path[1..], value))?,
            ),
        };
        let is_target = |field: &Field| self.analyzer.settings.same_name(&field.name, &path[0]);
        let mut parts = Vec::new();
        for (at, field) in fields.iter().enumerate() {
            parts.extend(if is_target(field) {
                replacement.clone().map(|expr| (path[0].clone(), expr))
            } else {
                Some((field.name.to_string(), self.field(whole.clone(), at)?))
            });
        }
        parts.extend(replacement.filter(|_| !fields.iter().any(is_target)).map(|expr| (path[0].clone(), expr)));
        if parts.is_empty() {
            fail!(Analysis, "DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS", "A struct must keep at least one field.");
        }
        let record = self.record(parts)?;
        if whole.nullable { self.expand("if(isnull($0), null, $1)", vec![whole.clone(), record]) } else { Ok(record) }
    }
}
