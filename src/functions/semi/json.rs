//! Between JSON and typed values, and the inference of a schema.

use std::collections::BTreeMap;

use data_encoding::BASE64;

use super::json_syntax::{Json, Syntax, write_list, write_text};
use super::{Options, Times};
use crate::base::calendar::SECOND;
use crate::base::{DataType, Field, Result, Settings, Value};
use crate::functions::cast::Rules;
use crate::functions::text::{self, Style};
use crate::functions::{decimal, parse};

pub struct JsonRules<'a> {
    pub syntax: Syntax,
    times: Times,
    settings: &'a Settings,
    primitives_as_text: bool,
    prefers_decimal: bool,
    infers_timestamps: bool,
    drops_null_fields: bool,
    omits_nulls: bool,
}

/// What inference knows of a value so far.
#[derive(Clone, Default)]
pub enum Shape {
    #[default]
    Unknown,
    Plain(DataType),
    Array(Box<Shape>),
    Object(BTreeMap<String, Shape>),
}

impl Shape {
    pub fn merge(&mut self, other: Shape) {
        use DataType::{Decimal, Double, Long};
        match (&mut *self, other) {
            (_, Shape::Unknown) => {}
            (Shape::Unknown, other) => *self = other,
            (Shape::Array(own), Shape::Array(other)) => own.merge(*other),
            (Shape::Object(own), Shape::Object(other)) => {
                other.into_iter().for_each(|(name, shape)| own.entry(name).or_default().merge(shape))
            }
            (Shape::Plain(own), Shape::Plain(other)) if *own == other => {}
            (Shape::Plain(own @ (Long | Decimal(..))), Shape::Plain(other @ (Long | Decimal(..)))) => {
                *own = wider_decimal(own, &other)
            }
            (Shape::Plain(own), Shape::Plain(other)) if own.is_numeric() && other.is_numeric() => *own = Double,
            _ => *self = Shape::Plain(DataType::String),
        }
    }
}

pub(super) fn wider_decimal(left: &DataType, right: &DataType) -> DataType {
    let ((p1, s1), (p2, s2)) = (left.digits(), right.digits());
    let precision = (p1 - s1).max(p2 - s2) + s1.max(s2);
    if precision > 38 { DataType::Double } else { DataType::Decimal(precision, s1.max(s2)) }
}

/// The least decimal that holds a number as it is written, else double.
pub(super) fn decimal_type(text: &str) -> DataType {
    let digits = parse::decimal(text).map(|number| (number.digits() as i64, number.fractional_digit_count()));
    digits.and_then(|(digits, scale)| DataType::decimal(digits.max(scale), scale).ok()).unwrap_or(DataType::Double)
}

impl<'a> JsonRules<'a> {
    pub fn new(options: &Options, settings: &'a Settings) -> Result<Self> {
        if options.flag("pretty")? {
            unsupported!("the option pretty");
        }
        Ok(JsonRules {
            syntax: Syntax::new(options)?,
            times: Times::new(options, settings)?,
            settings,
            primitives_as_text: options.flag("primitivesAsString")?,
            prefers_decimal: options.flag("prefersDecimal")?,
            infers_timestamps: options.flag("inferTimestamp")?,
            drops_null_fields: options.flag("dropFieldIfAllNull")?,
            omits_nulls: options
                .parsed("ignoreNullFields", settings.flag("spark.sql.jsonGenerator.ignoreNullFields"))?,
        })
    }

    pub fn shape(&self, json: &Json) -> Shape {
        Shape::Plain(match json {
            Json::Null => return Shape::Unknown,
            Json::Text(text) if text.is_empty() => return Shape::Unknown,
            Json::Array(items, _) => {
                let mut element = Shape::Unknown;
                items.iter().for_each(|item| element.merge(self.shape(item)));
                return Shape::Array(Box::new(element));
            }
            Json::Object(members, _) => {
                return Shape::Object(
                    members.iter().map(|(name, value)| (name.to_string(), self.shape(value))).collect(),
                );
            }
            Json::Text(text) if self.infers_timestamps && self.times.read(text, &DataType::Timestamp).is_some() => {
                DataType::Timestamp
            }
            Json::Bool(_) if !self.primitives_as_text => DataType::Boolean,
            Json::Number(text) if !self.primitives_as_text => match text.parse::<i64>() {
                Ok(_) => DataType::Long,
                _ if self.prefers_decimal || !text.contains(['.', 'e', 'E']) => decimal_type(text),
                _ => DataType::Double,
            },
            _ => DataType::String,
        })
    }

    /// `None` for a shape that holds nothing, such as an empty object.
    pub fn settle(&self, shape: &Shape) -> Option<DataType> {
        match shape {
            Shape::Unknown => (!self.drops_null_fields).then_some(DataType::String),
            Shape::Plain(data_type) => Some(data_type.clone()),
            Shape::Array(element) => Some(DataType::array(self.settle(element)?, true)),
            Shape::Object(members) => {
                let fields =
                    members.iter().filter_map(|(name, shape)| Some(Field::new(name, self.settle(shape)?, true)));
                Some(DataType::record(fields)).filter(|record| !record.fields().is_empty())
            }
        }
    }

    /// A part that does not fit becomes null, and the first such is described in `misfit`.
    pub fn read(&self, json: &Json, data_type: &DataType, misfit: &mut Option<String>) -> Value {
        let (least, greatest) = data_type.bounds();
        let value: Option<Value> = match (json, data_type) {
            (Json::Null, _) => return Value::Null,
            (_, DataType::User(_, inner)) => return self.read(json, inner, misfit),
            (Json::Array(_, source) | Json::Object(_, source) | Json::Number(source), DataType::String) => {
                Some((*source).into())
            }
            (_, DataType::String) => Some(json.plain().into()),
            (Json::Bool(flag), DataType::Boolean) => Some((*flag).into()),
            (Json::Number(text), DataType::Float | DataType::Double) => text.parse::<f64>().ok().map(Value::Float),
            (Json::Text(text), DataType::Float | DataType::Double) => {
                text.parse::<f64>().ok().filter(|_| text.ends_with(['N', 'y', 'F'])).map(Value::Float)
            }
            (Json::Number(_) | Json::Text(_), DataType::Decimal(..)) => {
                let digits = if let Json::Number(text) = json { text.to_string() } else { json.plain() };
                parse::grouped_decimal(&digits)
                    .and_then(|number| decimal::fit_big(&number, data_type).ok())
                    .map(Value::Decimal)
            }
            (Json::Number(text), DataType::Timestamp) => {
                text.parse::<i64>().ok().and_then(|seconds| seconds.checked_mul(SECOND)).map(Value::Int)
            }
            (Json::Number(text), _) if data_type.is_integral() => {
                text.parse().ok().filter(|number| (least..=greatest).contains(number)).map(Value::Int)
            }
            (Json::Text(text), DataType::Binary) => BASE64.decode(text.as_bytes()).ok().map(Value::Bytes),
            (Json::Text(text), DataType::YearMonth(..) | DataType::DayTime(..)) => {
                parse::interval(text, data_type).map(Value::Int)
            }
            (Json::Text(text), _) if data_type.is_datetime() => self.times.read(text, data_type).map(Value::Int),
            (Json::Array(items, _), DataType::Array(element, _)) => {
                Some(items.iter().map(|item| self.read(item, element, misfit)).collect())
            }
            (Json::Object(members, _), DataType::Map(key, value, _)) if !key.is_nested() => {
                let mut pair = |(name, item): &(std::borrow::Cow<str>, Json)| {
                    let key = Rules::strict(self.settings).parse(name, key).ok().filter(|key| !key.is_null())?;
                    Some(Value::pair(key, self.read(item, value, misfit)))
                };
                members.iter().map(&mut pair).collect()
            }
            (Json::Object(members, _), DataType::Struct(fields)) => {
                let mut values = vec![Value::Null; fields.len()];
                for (name, item) in members {
                    if let Some(at) = fields.iter().position(|field| *field.name == **name) {
                        let fitted = misfit.is_none();
                        values[at] = self.read(item, &fields[at].data_type, misfit);
                        misfit
                            .iter_mut()
                            .filter(|_| fitted)
                            .for_each(|cause| *cause = format!("in the field {name}, {cause}"));
                    }
                }
                Some(values.into())
            }
            _ => None,
        };
        value.unwrap_or_else(|| {
            // Inference passes over empty text, so reading must too.
            if !matches!(json, Json::Text(text) if text.is_empty()) {
                misfit.get_or_insert_with(|| {
                    format!("'{}' is no {data_type}", json.plain().chars().take(80).collect::<String>())
                });
            }
            Value::Null
        })
    }

    /// `whole` keeps the microseconds of timestamps.
    pub fn write(&self, out: &mut String, value: &Value, data_type: &DataType, whole: bool) {
        let plain = |value: &Value, data_type: &DataType| text::of(value, data_type, Style::Cast, self.settings);
        let member = |out: &mut String, name: &str, value: &Value, data_type: &DataType| {
            write_text(out, name);
            out.push(':');
            self.write(out, value, data_type, whole);
        };
        match (value, data_type) {
            (_, DataType::User(_, inner)) => self.write(out, value, inner, whole),
            (Value::Text(text), _) => write_text(out, text),
            (Value::Bytes(bytes), _) => write_text(out, &BASE64.encode(bytes)),
            (Value::Decimal(number), _) => *out += &text::scientific_decimal(*number, data_type.scale()),
            (Value::Int(number), _) if data_type.is_datetime() => {
                write_text(out, &self.times.write(*number, data_type, whole));
            }
            (Value::List(items), DataType::Array(element, _)) => {
                write_list(out, ['[', ']'], items, |out, item| self.write(out, item, element, whole))
            }
            (Value::List(pairs), DataType::Map(key, value, _)) => {
                write_list(out, ['{', '}'], pairs, |out, pair| {
                    member(out, &plain(&pair.items()[0], key), &pair.items()[1], value)
                });
            }
            (Value::List(items), DataType::Struct(fields)) => {
                let shown = items.iter().zip(fields.iter()).filter(|(item, _)| !(self.omits_nulls && item.is_null()));
                write_list(out, ['{', '}'], shown, |out, (item, field)| {
                    member(out, &field.name, item, &field.data_type)
                });
            }
            _ if value.float().is_some_and(|number| !number.is_finite())
                || data_type.is_interval() && !value.is_null() =>
            {
                write_text(out, &plain(value, data_type))
            }
            _ => *out += &plain(value, data_type),
        }
    }
}
