//! Rows as bytes: an Arrow stream of the stored columns. A table has Spark's schema in its metadata.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::buffer::Buffer;
use arrow::datatypes::{DataType as Stored, Field, Schema};
use arrow::ipc::{reader::StreamDecoder, writer::StreamWriter};

use super::Table;
use crate::base::{Batch, DataType, Error, Result};

const SCHEMA_KEY: &str = "schema";

fn write(batches: &[Batch], types: impl Iterator<Item = Stored>, metadata: HashMap<String, String>) -> Result<Vec<u8>> {
    let schema = Arc::new(
        Schema::new(types.map(|stored| Field::new("", stored, true)).collect::<Vec<_>>()).with_metadata(metadata),
    );
    let size: usize = batches.iter().map(Batch::bytes).sum();
    let mut writer = StreamWriter::try_new(Vec::with_capacity(size + size / 32 + 2048), &schema)?;
    for batch in batches {
        let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
        writer.write(&RecordBatch::try_new_with_options(schema.clone(), batch.columns.clone(), &options)?)?;
    }
    Ok(writer.into_inner()?)
}

/// The batches, which share the memory of `bytes`, and Spark's schema if there is one.
fn read(mut buffer: Buffer, mut decoder: StreamDecoder) -> Result<(Vec<Batch>, Option<String>)> {
    let mut batches = Vec::new();
    while let Some(batch) = decoder.decode(&mut buffer)? {
        batches.push(Batch::new(batch.columns().to_vec(), batch.num_rows()));
    }
    Ok((batches, decoder.schema().and_then(|schema| schema.metadata().get(SCHEMA_KEY).cloned())))
}

pub fn encode(table: &Table) -> Result<Vec<u8>> {
    let metadata = HashMap::from([(SCHEMA_KEY.to_string(), table.schema().to_json().to_string())]);
    write(&table.batches, table.fields.iter().map(|field| field.data_type.stored()), metadata)
}

pub fn decode(bytes: Vec<u8>) -> Result<Table> {
    let (batches, schema) = read(Buffer::from_vec(bytes), StreamDecoder::new())?;
    let schema = DataType::from_json(&schema.ok_or_else(|| Error::internal("a table came without its schema"))?)?;
    Ok(Table { fields: schema.fields().into(), batches })
}

/// One or more batches, with no schema of Spark's.
pub fn encode_batches(batches: &[Batch]) -> Result<Vec<u8>> {
    write(batches, batches[0].columns.iter().map(|column| column.data_type().clone()), HashMap::new())
}

/// Reads what [`encode_batches`] made.
#[allow(unsafe_code)]
pub fn decode_own(bytes: Buffer) -> Result<Vec<Batch>> {
    // SAFETY: this release wrote the bytes from valid arrays, and no user's code has had them.
    Ok(read(bytes, unsafe { StreamDecoder::new().with_skip_validation(true) })?.0)
}

pub fn encode_batch(batch: &Batch) -> Result<Vec<u8>> {
    encode_batches(std::slice::from_ref(batch))
}

pub fn decode_batch(bytes: Vec<u8>) -> Result<Batch> {
    decode_own(Buffer::from_vec(bytes))?.pop().ok_or_else(|| Error::internal("a stored batch is empty"))
}
