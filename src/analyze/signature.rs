//! Reads the signatures that `functions` declares, and fits arguments to them.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use super::coercion::{casts_implicitly, widest};
use crate::base::{DataType, Error, Result, lock};
use crate::functions::Entry;
use crate::plan::Term;
use crate::sql;

enum Wanted {
    Type(DataType),
    /// See [`member`].
    Class(&'static str),
    /// `T` is any common type; `O` one that has an order and is no mix with text; `I` an integral one.
    Common(u8),
    ElementsCommon(u8),
    KeysCommon(u8),
}

pub struct Parameter {
    wanted: Wanted,
    pub constant: bool,
    pub default: Option<Term>,
}

pub struct Signature {
    pub parameters: Vec<Parameter>,
    required: usize,
    repeats: bool,
    result: &'static str,
    /// Whether the result may be null, where that does not follow from the arguments.
    pub nullable: Option<bool>,
}

/// The type that a parameter of a class makes of an argument, or `None` if it does not take it.
fn member(class: &str, given: &DataType) -> Option<DataType> {
    use DataType::*;
    let loose = matches!(given, Null | String);
    let (accepted, otherwise) = match class {
        "any" => (true, None),
        "numeric" => (given.is_numeric(), loose.then_some(Double)),
        "integral" => (given.is_integral(), (*given == Null).then_some(Int)),
        "small" => (matches!(given, Byte | Short | Int), loose.then_some(Int)),
        "floating" => (given.is_floating(), None),
        "decimal" => match given {
            Float => (false, Some(Decimal(14, 7))),
            Double => (false, Some(Decimal(30, 15))),
            _ if given.is_integral() => (false, Some(Decimal(given.digits().0, 0))),
            _ => (given.is_decimal(), loose.then_some(Decimal(38, 18))),
        },
        // What is stored as an integer.
        "whole" => (given.stored().is_integer(), None),
        "measure" => (given.is_numeric() || given.is_datetime() || given.is_interval(), loose.then_some(Double)),
        "time" => (given.is_timestamp(), (loose || *given == Date).then_some(Timestamp)),
        "local" => (*given == TimestampNtz, None),
        "datetime" => (given.is_datetime(), None),
        "interval" => (given.is_interval(), None),
        "length" => (matches!(given, YearMonth(..) | DayTime(..)), None),
        "year_month" => (matches!(given, YearMonth(..)), None),
        "day_time" => (matches!(given, DayTime(..)), None),
        "calendar" => (*given == Calendar, None),
        "array" => (matches!(given, Array(..)), (*given == Null).then(|| DataType::array(Null, true))),
        "array<array>" => (matches!(given, Array(element, _) if matches!(**element, Array(..))), None),
        "array<struct>" => (matches!(given, Array(element, _) if matches!(**element, Struct(..))), None),
        "map" => (matches!(given, Map(..)), None),
        "struct" => (matches!(given, Struct(..)), None),
        "nested" => (given.is_nested(), None),
        "vector" => (given.is_vector(), None),
        "feature" => (given.is_vector(), (given.is_numeric() || *given == Boolean).then_some(Double)),
        "words" => {
            (false, [String, DataType::array(String, true)].into_iter().find(|text| casts_implicitly(given, text)))
        }
        _ => (false, None),
    };
    if accepted { Some(given.clone()) } else { otherwise }
}

const CLASSES: &str = "any numeric integral small floating decimal whole measure time local datetime interval length \
                       year_month day_time calendar array array<array> array<struct> map struct nested vector feature \
                       words";

fn parameter(text: &'static str) -> Result<Parameter> {
    let (text, default) = text.split_once(" = ").map_or((text, None), |(text, default)| (text, Some(default)));
    let name = text.trim_start_matches("const ").trim_end_matches(['?', '.']);
    let wanted = match name.as_bytes() {
        [letter] => Wanted::Common(*letter),
        [b'a', b'r', b'r', b'a', b'y', b'<', letter, b'>'] => Wanted::ElementsCommon(*letter),
        [b'm', b'a', b'p', b'<', letter, b'>'] => Wanted::KeysCommon(*letter),
        _ if CLASSES.split(' ').any(|class| class == name) => Wanted::Class(name),
        _ => Wanted::Type(sql::data_type(name)?),
    };
    Ok(Parameter { wanted, constant: text.starts_with("const "), default: default.map(sql::term).transpose()? })
}

/// Parses a text of the registry once.
pub fn parsed<T: Clone>(
    memo: &Mutex<HashMap<&'static str, T>>,
    text: &'static str,
    parse: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let mut memo = lock(memo);
    if !memo.contains_key(text) {
        memo.insert(text, parse().map_err(|cause| Error::internal(format!("{text}: {cause}")))?);
    }
    Ok(memo[text].clone())
}

impl Signature {
    pub fn of(entry: &Entry) -> Result<Arc<Signature>> {
        static PARSED: LazyLock<Mutex<HashMap<&str, Arc<Signature>>>> = LazyLock::new(Mutex::default);
        parsed(&PARSED, entry.signature, || {
            let (head, result) = entry.signature.split_once(" -> ").unwrap_or((entry.signature, ""));
            let inner = head.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or_default();
            let texts: Vec<_> = inner.split(", ").filter(|text| !text.is_empty()).collect();
            Ok(Arc::new(Signature {
                required: texts.iter().filter(|text| !text.ends_with(['?', '.']) && !text.contains(" = ")).count(),
                parameters: texts.into_iter().map(parameter).collect::<Result<_>>()?,
                repeats: inner.ends_with("..."),
                result: result.trim_end_matches(['?', '!']),
                nullable: result.ends_with(['?', '!']).then(|| result.ends_with('?')),
            }))
        })
    }

    pub fn takes(&self, count: usize) -> bool {
        count >= self.required && (self.repeats || count <= self.parameters.len())
    }

    pub fn at(&self, position: usize) -> &Parameter {
        &self.parameters[position.min(self.parameters.len() - 1)]
    }

    /// The values of the parameters that `count` arguments leave out.
    pub fn defaults(&self, count: usize) -> impl Iterator<Item = &Term> {
        self.parameters.iter().skip(count).map_while(|parameter| parameter.default.as_ref())
    }

    /// The type to cast each argument to and their common type, or else the condition of the error.
    pub fn fit(&self, given: &[DataType], ansi: bool) -> std::result::Result<(Vec<DataType>, DataType), &'static str> {
        const UNEXPECTED: &str = "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE";
        let (mut shares, mut letter, mut within) = (Vec::new(), b'T', false);
        for (at, given) in given.iter().enumerate() {
            let (share, own) = match (&self.at(at).wanted, given) {
                (Wanted::Common(own), _) => (given, own),
                (Wanted::ElementsCommon(own), DataType::Array(part, _))
                | (Wanted::KeysCommon(own), DataType::Map(part, ..)) => (&**part, own),
                (Wanted::ElementsCommon(own), DataType::Null) => (given, own),
                (Wanted::ElementsCommon(_) | Wanted::KeysCommon(_), _) => return Err(UNEXPECTED),
                _ => continue,
            };
            shares.push(share);
            (letter, within) = (*own, within || !std::ptr::eq(share, given));
        }
        let differing =
            if within { "DATATYPE_MISMATCH.ARRAY_FUNCTION_DIFF_TYPES" } else { "DATATYPE_MISMATCH.DATA_DIFF_TYPES" };
        let common = match (widest(shares, ansi, letter != b'O').ok_or(differing)?, letter) {
            (common, b'I') => member("integral", &common).ok_or(UNEXPECTED)?,
            (common, b'O') if !common.is_orderable() => return Err("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE"),
            (common, _) => common,
        };
        let target = |(at, given): (usize, &DataType)| match (&self.at(at).wanted, given) {
            (Wanted::Type(wanted), _) => casts_implicitly(given, wanted).then(|| wanted.clone()),
            (Wanted::Class(class), _) => member(class, given),
            (Wanted::KeysCommon(_), DataType::Map(_, value, nullable)) => {
                Some(DataType::Map(Arc::new(common.clone()), value.clone(), *nullable))
            }
            (Wanted::Common(_), _) => Some(common.clone()),
            _ => Some(DataType::array(common.clone(), given.contains_null())),
        };
        Ok((given.iter().enumerate().map(target).collect::<Option<_>>().ok_or(UNEXPECTED)?, common))
    }

    /// The result type, if the signature declares one.
    pub fn result(&self, types: &[DataType], common: &DataType) -> Result<Option<DataType>> {
        Ok(Some(match self.result {
            "" => return Ok(None),
            "T" => common.clone(),
            "vector" => DataType::vector(),
            "element" => types[0].element(),
            "array<$0>" => DataType::array(types[0].clone(), true),
            other if let Some(Ok(at)) = other.strip_prefix('$').map(str::parse::<usize>) => types[at].clone(),
            other => sql::data_type(other)?,
        }))
    }
}
