//! Types as Spark's JSON, which Python and Parquet footers use.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::{DAY_TIME_UNITS, DataType, Field, Result, YEAR_MONTH_UNITS};

pub(super) const VECTOR_CLASS: &str = "org.apache.spark.ml.linalg.VectorUDT";

impl DataType {
    pub fn to_json(&self) -> Json {
        match self {
            DataType::Byte => json!("byte"),
            DataType::Short => json!("short"),
            DataType::Int => json!("integer"),
            DataType::Long => json!("long"),
            DataType::Array(element, nullable) => {
                json!({"type": "array", "elementType": element.to_json(), "containsNull": nullable})
            }
            DataType::Map(key, value, nullable) => json!({
                "type": "map", "keyType": key.to_json(), "valueType": value.to_json(), "valueContainsNull": nullable,
            }),
            DataType::Struct(fields) => {
                let describe = |field: &Field| {
                    let metadata = field.metadata.as_ref().and_then(|text| text.parse::<Json>().ok());
                    json!({
                        "name": &*field.name,
                        "type": field.data_type.to_json(),
                        "nullable": field.nullable,
                        "metadata": metadata.unwrap_or_else(|| json!({})),
                    })
                };
                json!({"type": "struct", "fields": fields.iter().map(describe).collect::<Vec<_>>()})
            }
            DataType::User(text, _) => text.parse().unwrap_or_default(),
            other => json!(other.to_string()),
        }
    }

    pub fn from_json(text: &str) -> Result<DataType> {
        match text.parse() {
            Ok(json) => read(&json),
            Err(cause) => fail!(IllegalArgument, "INVALID_JSON_DATA_TYPE", "A type's JSON can't be read: {cause}."),
        }
    }

    pub fn decimal(precision: i64, scale: i64) -> Result<DataType> {
        if precision > 38 {
            fail!(
                Arithmetic,
                "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
                "A decimal holds at most 38 digits, not {precision}."
            );
        }
        if precision < 1 || scale < 0 || scale > precision {
            fail!(
                Analysis,
                "INVALID_DECIMAL_TYPE",
                "decimal({precision},{scale}) is no type: the scale must lie between 0 and the precision."
            );
        }
        Ok(DataType::Decimal(precision as u8, scale as u8))
    }

    /// A type that has no parts, by any of its names in lower case.
    pub fn named(name: &str) -> Option<DataType> {
        Some(match name {
            "void" | "null" => DataType::Null,
            "boolean" => DataType::Boolean,
            "byte" | "tinyint" => DataType::Byte,
            "short" | "smallint" => DataType::Short,
            "integer" | "int" => DataType::Int,
            "long" | "bigint" => DataType::Long,
            "float" | "real" => DataType::Float,
            "double" => DataType::Double,
            "string" => DataType::String,
            "binary" => DataType::Binary,
            "date" => DataType::Date,
            "timestamp" | "timestamp_ltz" => DataType::Timestamp,
            "timestamp_ntz" => DataType::TimestampNtz,
            "interval" => DataType::Calendar,
            _ => {
                let units = name.strip_prefix("interval ")?;
                let (first, last) = units.split_once(" to ").unwrap_or((units, units));
                let span = |units: &[&str]| {
                    let at = |unit| units.iter().position(|known| *known == unit).map(|at| at as u8);
                    at(first).zip(at(last)).filter(|(first, last)| first <= last)
                };
                match span(&YEAR_MONTH_UNITS) {
                    Some((first, last)) => DataType::YearMonth(first, last),
                    None => span(&DAY_TIME_UNITS).map(|(first, last)| DataType::DayTime(first, last))?,
                }
            }
        })
    }
}

fn read(json: &Json) -> Result<DataType> {
    let flag = |json: &Json| json.as_bool().unwrap_or(true);
    if let Some(name) = json.as_str() {
        let digits = name.strip_prefix("decimal(").and_then(|rest| rest.strip_suffix(')')?.split_once(','));
        if let Some((Ok(precision), Ok(scale))) = digits.map(|(p, s)| (p.trim().parse(), s.trim().parse())) {
            return DataType::decimal(precision, scale);
        }
        if name.starts_with("char(") || name.starts_with("varchar(") {
            return Ok(DataType::String);
        }
        let Some(known) = DataType::named(name) else { unsupported!("the type {name}") };
        return Ok(known);
    }
    Ok(match json["type"].as_str() {
        Some("array") => DataType::array(read(&json["elementType"])?, flag(&json["containsNull"])),
        Some("map") => {
            DataType::map(read(&json["keyType"])?, read(&json["valueType"])?, flag(&json["valueContainsNull"]))
        }
        Some("struct") => {
            let field = |json: &Json| {
                let filled = json["metadata"].as_object().is_some_and(|entries| !entries.is_empty());
                Ok(Field {
                    name: json["name"].as_str().unwrap_or_default().into(),
                    data_type: read(&json["type"])?,
                    nullable: flag(&json["nullable"]),
                    metadata: filled.then(|| json["metadata"].to_string().into()),
                })
            };
            DataType::Struct(json["fields"].as_array().into_iter().flatten().map(field).collect::<Result<_>>()?)
        }
        Some("udt") if json["class"] == VECTOR_CLASS => DataType::vector(),
        Some("udt") => DataType::User(json.to_string().into(), Arc::new(read(&json["sqlType"])?)),
        _ => unsupported!("the type {json}"),
    })
}
