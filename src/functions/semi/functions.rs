//! The SQL functions of JSON and CSV text.

use super::csv::{CsvRules, Dialect};
use super::json::JsonRules;
use super::json_syntax::{Json, Syntax, write_list};
use super::{Mode, Options};
use crate::functions::prelude::*;

pub fn entries() -> Vec<Entry> {
    vec![
        // The analyzer reads the schema of `from_json` and `from_csv`, and gives it as the result type.
        scalar("_from_json(string, const map<string,string>?) -> ?", from_json),
        scalar("_from_csv(string, const map<string,string>?) -> ?", from_csv),
        scalar("to_json(nested, const map<string,string>?) -> string?", |call, args| {
            let rules = &JsonRules::new(&Options::of_map(call.constant(1))?, &call.settings)?;
            rows!(call, |value: Value| {
                let mut out = String::new();
                rules.write(&mut out, &value, &call.types[0], false);
                out
            })(call, args)
        })
        .shown("to_json({0})"),
        scalar("to_csv(struct, const map<string,string>?) -> string?", |call, args| {
            let options = Options::of_map(call.constant(1))?;
            let trims =
                [options.parsed("ignoreLeadingWhiteSpace", true)?, options.parsed("ignoreTrailingWhiteSpace", true)?];
            let (rules, dialect, fields) = (
                &CsvRules::new(&options, &call.settings)?,
                &Dialect { trims, ..Dialect::new(&options)? },
                call.types[0].fields(),
            );
            rows!(|values: Vec<Value>| {
                let mut out = String::new();
                rules.write(
                    &mut out,
                    values.into_iter().zip(fields.iter().map(|field| &field.data_type)),
                    dialect,
                    false,
                );
                out
            })(call, args)
        })
        .shown("to_csv({0})"),
        scalar(
            "schema_of_json(const string, const map<string,string>?) -> string",
            rows!(call, |text: &str| {
                let rules = JsonRules::new(&Options::of_map(call.constant(1))?, &call.settings)?;
                let (json, _) = rules.syntax.first(text).ok_or_else(|| malformed(text, "it is no JSON"))?;
                let empty = if matches!(json, Json::Array(..)) { "ARRAY<STRUCT<>>" } else { "STRUCT<>" };
                rules.settle(&rules.shape(&json)).map_or(empty.into(), |data_type| data_type.sql())
            }),
        )
        .shown("schema_of_json({0})"),
        scalar(
            "schema_of_csv(const string, const map<string,string>?) -> string",
            rows!(call, |text: &str| {
                let (options, mut cells) = (Options::of_map(call.constant(1))?, Vec::new());
                let rules = CsvRules::new(&options, &call.settings)?;
                Dialect::new(&options)?.cut(text, &mut cells);
                let field = |(at, cell)| {
                    let mut known = DataType::Null;
                    rules.infer(&mut known, rules.text(cell).unwrap_or("text"));
                    Field::new(&format!("_c{at}"), known, true)
                };
                DataType::record(cells.iter().enumerate().map(field)).sql()
            }),
        )
        .shown("schema_of_csv({0})"),
        scalar("get_json_object(string, string) -> string?", rows!(|text: &str, path: &str| follow_path(text, path))),
        scalar(
            "_json_member(string, string) -> string?",
            rows!(|text: &str, name: &str| loose(text).and_then(|json| json.member(name).map(Json::plain))),
        ),
        scalar(
            "json_array_length(string) -> int?",
            rows!(|text: &str| if let Some(Json::Array(items, _)) = loose(text) { Some(items.len()) } else { None }),
        ),
        scalar(
            "json_object_keys(string) -> array<string>?",
            rows!(|text: &str| {
                if let Some(Json::Object(members, _)) = loose(text) {
                    members.iter().map(|(name, _)| &**name).collect()
                } else {
                    Value::Null
                }
            }),
        ),
    ]
}

fn loose(text: &str) -> Option<Json<'_>> {
    Syntax::LOOSE.first(text).map(|(json, _)| json)
}

fn malformed(text: &str, cause: &str) -> Error {
    error!(
        Job,
        "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
        "The record {text} can't be read: {cause}. Set the option mode to PERMISSIVE to get null instead."
    )
}

/// Makes what becomes of a value that was read from `text`, given why it does not fit, if it doesn't.
fn judge(call: &Call, options: &Options) -> Result<impl Fn(Value, &str, Option<String>) -> Result<Value> + use<>> {
    let (mode, corrupt) = (options.mode()?, options.corrupt_column(&call.settings));
    if mode == Some(Mode::Drop) {
        fail!(Analysis, "PARSE_MODE_UNSUPPORTED", "A function can't drop a row: its mode is PERMISSIVE or FAILFAST.");
    }
    let (width, corrupt) =
        (call.result.fields().len(), call.result.fields().iter().position(|field| *field.name == corrupt));
    Ok(move |value: Value, text: &str, misfit: Option<String>| match misfit {
        None => Ok(value),
        Some(cause) if mode == Some(Mode::Fail) => Err(malformed(text, &cause)),
        Some(_) if width == 0 => Ok(Value::Null),
        Some(_) => {
            let mut values = value.into_items();
            values.resize(width, Value::Null);
            corrupt.into_iter().for_each(|at| values[at] = text.into());
            Ok(values.into())
        }
    })
}

fn from_json(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    let options = Options::of_map(call.constant(1))?;
    let (rules, judge) = (&JsonRules::new(&options, &call.settings)?, &judge(call, &options)?);
    rows!(call, |text: &str| {
        let mut misfit = None;
        let value = match rules.syntax.first(text) {
            Some((object @ Json::Object(..), _)) if matches!(call.result, DataType::Array(..)) => {
                rules.read(&Json::Array(vec![object], text), &call.result, &mut misfit)
            }
            Some((json, _)) => rules.read(&json, &call.result, &mut misfit),
            None => {
                misfit = (!text.trim().is_empty()).then(|| "it is no JSON".into());
                Value::Null
            }
        };
        judge(value, text, misfit)?
    })(call, args)
}

fn from_csv(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    let options = Options::of_map(call.constant(1))?;
    let (rules, judge, dialect) = (
        &CsvRules::new(&options, &call.settings)?,
        &judge(call, &options)?,
        &Dialect { multiline: true, ..Dialect::new(&options)? },
    );
    let corrupt = &options.corrupt_column(&call.settings);
    rows!(call, |text: &str| {
        let (mut cells, mut misfit) = (Vec::new(), None);
        dialect.cut(text, &mut cells);
        let mut cells = cells.iter();
        let read = |field: &Field| {
            let value = if *field.name == *corrupt {
                Some(Value::Null)
            } else {
                cells.next().and_then(|cell| {
                    rules.text(cell).map_or(Some(Value::Null), |text| rules.read(text, &field.data_type))
                })
            };
            value.ok_or_else(|| misfit = Some(format!("it has no {} for {}", field.data_type, field.name))).ok()
        };
        let value = call.result.fields().iter().map(read).collect();
        judge(value, text, misfit.or(cells.next().map(|_| "it has too many fields".into())))?
    })(call, args)
}

/// Follows a path such as `$.a[0]['b'][*]`.
fn follow_path(text: &str, path: &str) -> Option<String> {
    let (root, mut rest, mut spread) = (loose(text)?, path.strip_prefix('$')?, false);
    let mut found = vec![&root];
    while !rest.is_empty() {
        let (step, after) = match rest.strip_prefix('.') {
            Some(name) => name.split_at(name.find(['.', '[']).unwrap_or(name.len())),
            None => rest.strip_prefix('[')?.split_once(']')?,
        };
        let name = if rest.starts_with('.') {
            Some(step)
        } else {
            step.strip_prefix('\'').and_then(|quoted| quoted.strip_suffix('\''))
        };
        let index = if name.is_some() || step == "*" { None } else { Some(step.parse::<usize>().ok()?) };
        let children = found.into_iter().flat_map(|json| match (json, name, index) {
            (_, Some(name), _) => json.member(name).map_or(&[][..], std::slice::from_ref),
            (Json::Array(items, _), _, Some(at)) => items.get(at..=at).unwrap_or_default(),
            (Json::Array(items, _), ..) => items,
            _ => &[],
        });
        (found, rest, spread) = (children.collect(), after, spread || name.is_none() && index.is_none());
    }
    let mut out = String::new();
    match found[..] {
        [] => return None,
        [only] if !spread => out = only.plain(),
        [only] => only.write(&mut out),
        _ => write_list(&mut out, ['[', ']'], found, |out, json| json.write(out)),
    }
    Some(out)
}
