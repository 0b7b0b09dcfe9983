//! A table as bytes: an Arrow stream of the stored columns, with Spark's schema in its metadata.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::buffer::Buffer;
use arrow::datatypes::{Field, Schema};
use arrow::ipc::{reader::StreamDecoder, writer::StreamWriter};

use super::Table;
use crate::base::{Batch, DataType, Error, Result};

const SCHEMA_KEY: &str = "schema";

pub fn encode(table: &Table) -> Result<Vec<u8>> {
    let fields: Vec<_> = table.fields.iter().map(|field| Field::new("", field.data_type.stored(), true)).collect();
    let metadata = HashMap::from([(SCHEMA_KEY.to_string(), table.schema().to_json().to_string())]);
    let schema = Arc::new(Schema::new(fields).with_metadata(metadata));
    let size: usize = table.batches.iter().map(Batch::bytes).sum();
    let mut writer = StreamWriter::try_new(Vec::with_capacity(size + size / 32 + 2048), &schema)?;
    for batch in &table.batches {
        let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
        writer.write(&RecordBatch::try_new_with_options(schema.clone(), batch.columns.clone(), &options)?)?;
    }
    Ok(writer.into_inner()?)
}

/// The columns share the memory of `bytes`.
pub fn decode(bytes: Vec<u8>) -> Result<Table> {
    let (mut buffer, mut decoder, mut batches) = (Buffer::from_vec(bytes), StreamDecoder::new(), Vec::new());
    while let Some(batch) = decoder.decode(&mut buffer)? {
        batches.push(Batch::new(batch.columns().to_vec(), batch.num_rows()));
    }
    let schema = decoder.schema().and_then(|schema| schema.metadata().get(SCHEMA_KEY).cloned());
    let schema = DataType::from_json(&schema.ok_or_else(|| Error::internal("a table came without its schema"))?)?;
    Ok(Table { fields: schema.fields().into(), batches })
}
