//! Spark's Murmur3 and xxHash64 over typed values. The first also lays out shuffles.

use arrow::datatypes::{Int32Type, Int64Type};
use bigdecimal::num_bigint::BigInt;
use twox_hash::XxHash64;

use super::prelude::*;

const SEED: u64 = 42;

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("hash(any, any...) -> int!", |call, args| {
            let hashes = murmur_rows(args, &call.types, row_count(args));
            Ok(Arc::new(arrow::array::Int32Array::from_iter_values(hashes.into_iter().map(|hash| hash as i32))))
        })
        .typed(|call| hashable(call, DataType::Int)),
        scalar(
            "xxhash64(any, any...) -> bigint!",
            rows!(call, |values: Rest| xxhash_all(values.0.iter().zip(&call.types)) as i64),
        )
        .typed(|call| hashable(call, DataType::Long)),
        scalar("term_hash(string) -> int", rows!(|term: &str| murmur(SEED as u32, term.as_bytes()) as i32)),
    ]
}

fn hashable(call: &Call, result: DataType) -> Result<DataType> {
    if call.types.iter().any(|kind| kind.any(&|part| matches!(part, DataType::Map(..)))) {
        fail!(
            Analysis,
            "DATATYPE_MISMATCH.HASH_MAP_TYPE",
            "{} takes no map, because equal maps may differ in order. Hash its sorted entries.",
            call.name
        );
    }
    Ok(result)
}

#[inline]
fn scramble(word: u32) -> u32 {
    word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593)
}

#[inline]
fn absorb(hash: u32, word: u32) -> u32 {
    (hash ^ scramble(word)).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
}

#[inline]
fn finish(mut hash: u32, length: usize) -> u32 {
    hash ^= length as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}

/// Austin Appleby's MurmurHash3, for 32 bits.
pub fn murmur(seed: u32, bytes: &[u8]) -> u32 {
    let (words, tail) = bytes.as_chunks();
    let hash = words.iter().fold(seed, |hash, word| absorb(hash, u32::from_le_bytes(*word)));
    finish(hash ^ scramble(tail.iter().rfold(0, |word, byte| word << 8 | u32::from(*byte))), bytes.len())
}

/// Spark SQL's variant, which takes each byte of the tail as a signed word.
#[inline]
fn sql_murmur(seed: u64, bytes: &[u8]) -> u64 {
    let (words, tail) = bytes.as_chunks();
    let words = words.iter().map(|word| u32::from_le_bytes(*word)).chain(tail.iter().map(|byte| *byte as i8 as u32));
    finish(words.fold(seed as u32, absorb), bytes.len()).into()
}

fn hash(value: &Value, data_type: &DataType, seed: u64, digest: fn(u64, &[u8]) -> u64) -> u64 {
    match (value, data_type) {
        (Value::Null, _) => seed,
        (_, DataType::User(_, inner)) => hash(value, inner, seed, digest),
        (Value::Bool(flag), _) => digest(seed, &i32::from(*flag).to_le_bytes()),
        (Value::Int(number), _) if data_type.bounds().1 < i64::MAX => digest(seed, &(*number as i32).to_le_bytes()),
        (Value::Int(number), _) => digest(seed, &number.to_le_bytes()),
        (Value::Float(number), DataType::Float) => {
            digest(seed, &if number.is_nan() { f32::NAN } else { *number as f32 + 0.0 }.to_le_bytes())
        }
        (Value::Float(number), _) => digest(seed, &if number.is_nan() { f64::NAN } else { number + 0.0 }.to_le_bytes()),
        (Value::Decimal(number), DataType::Decimal(..=18, _)) => digest(seed, &(*number as i64).to_le_bytes()),
        (Value::Decimal(number), _) => digest(seed, &BigInt::from(*number).to_signed_bytes_be()),
        (Value::Text(text), _) => digest(seed, text.as_bytes()),
        (Value::Bytes(bytes), _) => digest(seed, bytes),
        (Value::List(items), DataType::Struct(fields)) => {
            items.iter().zip(fields.iter()).fold(seed, |seed, (item, field)| hash(item, &field.data_type, seed, digest))
        }
        (Value::List(items), _) => {
            let element = data_type.element();
            items.iter().fold(seed, |seed, item| hash(item, &element, seed, digest))
        }
    }
}

pub fn xxhash(value: &Value, data_type: &DataType) -> u64 {
    hash(value, data_type, SEED, XxHash64::oneshot)
}

pub fn xxhash_all<'a>(values: impl Iterator<Item = (&'a Value, &'a DataType)>) -> u64 {
    values.fold(SEED, |seed, (value, kind)| hash(value, kind, seed, XxHash64::oneshot))
}

/// What `hash(columns...)` gives for each row.
pub fn murmur_rows(columns: &[ArrayRef], types: &[DataType], rows: usize) -> Vec<u64> {
    fn feed<B: AsRef<[u8]>>(hashes: &mut [u64], values: impl Iterator<Item = B>) {
        hashes.iter_mut().zip(values).for_each(|(hash, bytes)| *hash = sql_murmur(*hash, bytes.as_ref()));
    }
    let mut hashes = vec![SEED; rows];
    for (column, kind) in columns.iter().zip(types) {
        let full = column.len() == rows && column.null_count() == 0;
        match kind {
            DataType::Int | DataType::Date if full => {
                feed(&mut hashes, column.as_primitive::<Int32Type>().values().iter().map(|n| n.to_le_bytes()))
            }
            DataType::Long if full => {
                feed(&mut hashes, column.as_primitive::<Int64Type>().values().iter().map(|n| n.to_le_bytes()))
            }
            DataType::String if full => feed(&mut hashes, column.as_string::<i64>().iter().flatten()),
            _ => hashes
                .iter_mut()
                .enumerate()
                .for_each(|(row, seed)| *seed = hash(&Value::at(column, row), kind, *seed, sql_murmur)),
        }
    }
    hashes
}
