//! Functions of maps, a row at a time.

use indexmap::IndexMap;

use crate::functions::prelude::*;
use crate::functions::text::{self, Style};

pub fn entries() -> Vec<Entry> {
    vec![
        scalar(
            "map_from_arrays(array, array)",
            rows!(call, |keys: Vec<Value>, values: Vec<Value>| {
                if keys.len() != values.len() {
                    fail!(
                        Runtime,
                        "_LEGACY_ERROR_TEMP_2128",
                        "A map can't be made of {} keys and {} values.",
                        keys.len(),
                        values.len()
                    );
                }
                build(call, keys.into_iter().zip(values))?
            }),
        )
        .typed(|call| map_type(call.types[0].element(), call.types[1].element(), call.types[1].contains_null())),
        scalar(
            "map_from_entries(array<struct>)",
            rows!(call, |pairs: Vec<Value>| {
                (!pairs.contains(&Value::Null)).then(|| build(call, pairs.iter().map(parts))).transpose()?
            }),
        )
        .typed(|call| match call.types[0].element().fields() {
            [key, value] => map_type(key.data_type.clone(), value.data_type.clone(), value.nullable),
            _ => fail!(
                Analysis,
                "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                "map_from_entries takes an array of pairs, not {}.",
                call.types[0]
            ),
        }),
        scalar(
            "map_concat(T, T...) -> T",
            rows!(call, |maps: Rest| {
                (!maps.0.contains(&Value::Null))
                    .then(|| build(call, maps.0.iter().flat_map(Value::items).map(parts)))
                    .transpose()?
            }),
        )
        .typed(|call| match &call.types[0] {
            map @ DataType::Map(..) => Ok(map.clone()),
            other => fail!(Analysis, "DATATYPE_MISMATCH.MAP_CONCAT_DIFF_TYPES", "map_concat takes maps, not {other}."),
        }),
        sql("map_concat() -> map<string,string>", "map()"),
        sql("map_contains_key(map, any)", "array_contains(array_compact(map_keys($0)), $1)"),
        scalar(
            "_item element_at try_element_at(map<O>, O) -> ?",
            rows!(|pairs: Vec<Value>, key: Value| {
                pairs.into_iter().find(|pair| pair.items()[0] == key).and_then(|pair| pair.into_items().pop())
            }),
        )
        .typed(|call| Ok(call.types[0].element().fields()[1].data_type.clone())),
    ]
}

fn map_type(key: DataType, value: DataType, nullable: bool) -> Result<DataType> {
    if !key.is_orderable() {
        fail!(Analysis, "DATATYPE_MISMATCH.INVALID_MAP_KEY_TYPE", "A map's key can't be a {key}.");
    }
    Ok(DataType::map(key, value, nullable))
}

fn parts(pair: &Value) -> (Value, Value) {
    (pair.items()[0].clone(), pair.items()[1].clone())
}

fn build(call: &Call, pairs: impl Iterator<Item = (Value, Value)>) -> Result<Value> {
    let mut map = IndexMap::<_, _, foldhash::fast::RandomState>::default();
    for (key, value) in pairs {
        if key.is_null() {
            fail!(Runtime, "NULL_MAP_KEY", "A map's key can't be null.");
        }
        if map.contains_key(&key) && !call.settings.is("spark.sql.mapKeyDedupPolicy", "LAST_WIN") {
            let shown = text::of(&key, &call.result.element().fields()[0].data_type, Style::Show, &call.settings);
            fail!(
                Runtime,
                "DUPLICATED_MAP_KEY",
                "The key {shown} occurs twice in a map. To keep the last value, set spark.sql.mapKeyDedupPolicy to \
                 LAST_WIN."
            );
        }
        map.insert(key.canonical(), value);
    }
    Ok(map.into_iter().map(|(key, value)| Value::pair(key, value)).collect())
}
