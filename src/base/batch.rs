//! Rows as columns. A batch has no schema: the plan that made it knows the types.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, BooleanArray, ListArray, PrimitiveArray, StructArray, UInt32Array,
    downcast_primitive_array, new_empty_array,
};
use arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow::compute;
use arrow::datatypes::{DataType as Stored, Field as StoredField};

use super::{DataType, Result, types::positional};

/// How many rows a source puts in one batch.
pub const BATCH_ROWS: usize = 32_768;

/// Wide rows come in batches of about this size.
pub const BATCH_BYTES: usize = 8 << 20;

/// The batches of one partition, computed as they are asked for.
pub type Stream = Box<dyn Iterator<Item = Result<Batch>>>;

#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub columns: Vec<ArrayRef>,
    pub rows: usize,
}

impl Batch {
    pub fn new(columns: Vec<ArrayRef>, rows: usize) -> Self {
        Batch { columns, rows }
    }

    pub fn empty<'a>(types: impl IntoIterator<Item = &'a DataType>) -> Self {
        Batch::new(types.into_iter().map(|kind| new_empty_array(&kind.stored())).collect(), 0)
    }

    /// Joins one or more batches.
    pub fn concat(batches: &[Batch]) -> Result<Batch> {
        let filled: Vec<&Batch> = batches.iter().filter(|batch| batch.rows > 0).collect();
        match filled[..] {
            [] => return Ok(batches[0].clone()),
            [only] => return Ok(only.clone()),
            _ => {}
        }
        let column =
            |at: usize| compute::concat(&filled.iter().map(|batch| batch.columns[at].as_ref()).collect::<Vec<_>>());
        let columns = (0..filled[0].columns.len()).map(column).collect::<std::result::Result<_, _>>()?;
        Ok(Batch::new(columns, filled.iter().map(|batch| batch.rows).sum()))
    }

    pub fn slice(&self, start: usize, rows: usize) -> Batch {
        Batch::new(self.columns.iter().map(|column| column.slice(start, rows)).collect(), rows)
    }

    /// Cuts a large batch into those of the usual size.
    pub fn chunks(self) -> impl Iterator<Item = Batch> {
        self.cut(BATCH_BYTES)
    }

    /// Cuts it into batches of at most the usual number of rows, and about `bytes`.
    pub fn cut(self, bytes: usize) -> impl Iterator<Item = Batch> {
        let size = (bytes / (self.bytes() / self.rows.max(1)).max(1)).clamp(1, BATCH_ROWS);
        (0..self.rows).step_by(size).map(move |start| self.slice(start, size.min(self.rows - start)))
    }

    pub fn select(&self, positions: &[usize]) -> Batch {
        Batch::new(positions.iter().map(|at| self.columns[*at].clone()).collect(), self.rows)
    }

    /// The rows at `indices`. A null index gives a row of nulls.
    pub fn take(&self, indices: &UInt32Array) -> Result<Batch> {
        Ok(Batch::new(compute::take_arrays(&self.columns, indices, None)?, indices.len()))
    }

    pub fn filter(&self, keep: &BooleanArray) -> Result<Batch> {
        let kept = keep.true_count();
        if kept == self.rows || self.columns.is_empty() {
            return Ok(Batch::new(self.columns.clone(), kept));
        }
        let builder = compute::FilterBuilder::new(keep);
        let predicate = if self.columns.len() > 1 { builder.optimize() } else { builder }.build();
        let columns =
            self.columns.iter().map(|column| predicate.filter(column)).collect::<std::result::Result<_, _>>()?;
        Ok(Batch::new(columns, predicate.count()))
    }

    /// The same rows, without keeping alive the larger buffers that its columns may be slices of.
    pub fn compacted(&self) -> Result<Batch> {
        let column = |column: &ArrayRef| match column.get_buffer_memory_size() > 2 * bytes_of(column) + (16 << 10) {
            true => Ok(compute::take(column, &UInt32Array::from_iter_values(0..column.len() as u32), None)?),
            false => Ok(column.clone()),
        };
        Ok(Batch::new(self.columns.iter().map(column).collect::<Result<_>>()?, self.rows))
    }

    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|column| bytes_of(column)).sum()
    }
}

/// What the rows of a column take, not counting the rest of any buffer that it is a slice of.
pub fn bytes_of(column: &dyn Array) -> usize {
    let spanned = |offsets: &[i64]| 8 * column.len() + (offsets[offsets.len() - 1] - offsets[0]) as usize;
    match column.data_type() {
        Stored::LargeUtf8 => spanned(column.as_string::<i64>().offsets()),
        Stored::LargeBinary => spanned(column.as_binary::<i64>().offsets()),
        Stored::Struct(_) => column.as_struct().columns().iter().map(|field| bytes_of(field)).sum(),
        Stored::List(_) => {
            let list = column.as_list::<i32>();
            let (start, end) = (list.offsets()[0] as usize, list.offsets()[list.len()] as usize);
            4 * list.len() + bytes_of(&list.values().slice(start, end - start))
        }
        other => other.primitive_width().map_or(column.len() / 8, |width| width * column.len()),
    }
}

/// Repeats a constant for each row; any other column stays as it is.
pub fn spread(column: &ArrayRef, rows: usize) -> Result<ArrayRef> {
    if column.len() == rows {
        return Ok(column.clone());
    }
    if column.null_count() == 0
        && let Some(flags) = column.as_boolean_opt()
    {
        return Ok(Arc::new(BooleanArray::from(if flags.value(0) {
            BooleanBuffer::new_set(rows)
        } else {
            BooleanBuffer::new_unset(rows)
        })));
    }
    let array = column.as_ref();
    if column.null_count() == 0 && column.data_type().is_primitive() {
        return Ok(downcast_primitive_array!(array => repeated(array, rows), _ => column.clone()));
    }
    Ok(compute::take(column, &UInt32Array::from(vec![0; rows]), None)?)
}

fn repeated<T: ArrowPrimitiveType>(constant: &PrimitiveArray<T>, rows: usize) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::from_value(constant.value(0), rows).with_data_type(constant.data_type().clone()))
}

pub fn list_of(offsets: OffsetBuffer<i32>, elements: ArrayRef, nulls: Option<NullBuffer>) -> ArrayRef {
    let field = Arc::new(StoredField::new_list_field(elements.data_type().clone(), true));
    Arc::new(ListArray::new(field, offsets, elements, nulls))
}

pub fn struct_of(columns: Vec<ArrayRef>, nulls: Option<NullBuffer>, rows: usize) -> ArrayRef {
    if columns.is_empty() {
        return Arc::new(StructArray::new_empty_fields(rows, nulls));
    }
    let fields = positional(columns.iter().map(|column| column.data_type().clone()));
    Arc::new(StructArray::new(fields, columns, nulls))
}
