//! Batches with their schema.

use std::sync::Arc;

use crate::base::{Batch, DataType, Field, Result};

#[derive(Clone, Debug)]
pub struct Table {
    pub fields: Arc<[Field]>,
    pub batches: Vec<Batch>,
}

impl Table {
    pub fn rows(&self) -> usize {
        self.batches.iter().map(|batch| batch.rows).sum()
    }

    pub fn schema(&self) -> DataType {
        DataType::Struct(self.fields.clone())
    }

    pub fn whole(&self) -> Result<Batch> {
        match self.batches.is_empty() {
            true => Ok(Batch::empty(self.fields.iter().map(|field| &field.data_type))),
            false => Batch::concat(&self.batches),
        }
    }

    pub fn slice(&self, mut skip: usize, mut rows: usize) -> Table {
        let mut batches = Vec::new();
        for batch in &self.batches {
            let start = skip.min(batch.rows);
            let taken = rows.min(batch.rows - start);
            if taken > 0 {
                batches.push(batch.slice(start, taken));
            }
            skip -= start;
            rows -= taken;
        }
        Table { fields: self.fields.clone(), batches }
    }
}
