//! Numbers the distinct values of key columns, with DataFusion's group tables.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Field, Schema};
use datafusion_expr::EmitTo;
use datafusion_physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion_physical_plan::aggregates::order::GroupClustering;

use crate::base::Result;
use crate::functions::compare::canonical;

#[derive(Default)]
pub struct Groups {
    /// Made at the first batch, and never if there are no keys.
    table: Option<Box<dyn GroupValues>>,
    /// The group of each row of the last batch.
    pub numbers: Vec<usize>,
    pub count: usize,
}

impl Groups {
    pub fn add(&mut self, keys: &[ArrayRef], rows: usize) -> Result<()> {
        if keys.is_empty() {
            self.numbers.resize(rows, 0);
            self.count = self.count.max(rows.min(1));
            return Ok(());
        }
        let table = match &mut self.table {
            Some(table) => table,
            None => {
                let schema = Schema::new(
                    keys.iter().map(|key| Field::new("", key.data_type().clone(), true)).collect::<Vec<_>>(),
                );
                self.table.insert(new_group_values(Arc::new(schema), &GroupClustering::None)?)
            }
        };
        table.intern(&keys.iter().map(canonical).collect::<Vec<_>>(), &mut self.numbers)?;
        self.count = table.len();
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.table.as_ref().map_or(0, |table| table.size())
    }

    /// Adds rows, and says which are the first of their group.
    pub fn firsts(&mut self, keys: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
        let known = self.count;
        self.add(keys, rows)?;
        let mut unseen = vec![true; self.count - known];
        Ok(BooleanBuffer::collect_bool(rows, |row| {
            self.numbers[row].checked_sub(known).is_some_and(|new| std::mem::take(&mut unseen[new]))
        })
        .into())
    }

    /// Gives each group's keys, and starts anew.
    pub fn take_keys(&mut self) -> Result<Vec<ArrayRef>> {
        self.count = 0;
        Ok(self.table.take().map(|mut table| table.emit(EmitTo::All)).transpose()?.unwrap_or_default())
    }
}
