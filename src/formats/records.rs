//! What CSV and JSON share: columns that are filled a record at a time, and records that don't fit.

use arrow::array::BooleanArray;

use super::Setup;
use super::chunks::Chunks;
use crate::base::{Batch, Builder, DataType, Field, Result, Stream};
use crate::functions::semi::Mode;

pub struct Records {
    /// Each requested column's builder, by its position among the fields.
    pub builders: Vec<Option<Builder>>,
    /// The position of the column for the text of records that don't fit.
    pub corrupt: Option<usize>,
    mode: Option<Mode>,
    kept: Vec<bool>,
}

impl Records {
    pub fn new(setup: &Setup, fields: &[Field], columns: &[usize]) -> Result<Records> {
        let name = setup.options.corrupt_column(&setup.settings);
        let corrupt = fields.iter().position(|field| *field.name == name);
        if corrupt.is_some_and(|at| fields[at].data_type != DataType::String) {
            fail!(
                Analysis,
                "INVALID_CORRUPT_RECORD_TYPE",
                "The column {name} holds the text of bad records, so it must be a string."
            );
        }
        let builders = fields
            .iter()
            .enumerate()
            .map(|(at, field)| columns.contains(&at).then(|| Builder::new(&field.data_type, 1024)))
            .collect();
        Ok(Records { builders, corrupt, mode: setup.options.mode()?, kept: Vec::new() })
    }

    /// Whether values that are not requested must be read too, to learn if their record fits.
    pub fn checks_all(&self) -> bool {
        self.mode == Some(Mode::Drop) || self.corrupt.is_some_and(|at| self.builders[at].is_some())
    }

    /// Ends a record whose values have been pushed. `misfit` says why it doesn't fit, and `short`
    /// that it only lacks fields, which by default is no fault.
    #[inline]
    pub fn end(&mut self, text: &str, misfit: Option<&str>, short: bool, chunks: &Chunks, at: usize) -> Result<()> {
        let bad = misfit.is_some() || short;
        if bad && self.mode == Some(Mode::Fail)
            || misfit.is_some() && self.mode.or(self.corrupt.map(|_| Mode::Permissive)).is_none()
        {
            let cause = misfit.unwrap_or("there are too few fields");
            return Err(
                chunks.fault(at, format_args!("{cause}. To get null for such values, pass mode=\"PERMISSIVE\""))
            );
        }
        if let Some(builder) = self.corrupt.and_then(|at| self.builders[at].as_mut()) {
            if bad { builder.push_text(text) } else { builder.push_null() }
        }
        self.kept.push(!bad || self.mode != Some(Mode::Drop));
        Ok(())
    }

    pub fn finish(self, columns: &[usize]) -> Result<Batch> {
        let arrays: Vec<_> = self.builders.into_iter().map(|builder| builder.map(Builder::finish)).collect();
        Batch::new(columns.iter().filter_map(|at| arrays[*at].clone()).collect(), self.kept.len())
            .filter(&BooleanArray::from(self.kept))
    }
}

/// A batch for each chunk. `read` is as for [`Chunks::next`].
pub fn batches(
    mut chunks: Chunks,
    mut read: impl FnMut(&Chunks, &str, bool) -> Result<(usize, Batch)> + 'static,
) -> Result<Stream> {
    Ok(Box::new(std::iter::from_fn(move || chunks.next(&mut read).transpose())))
}

pub fn refuse_types(format: &str, fields: &[Field], refused: impl Fn(&DataType) -> bool) -> Result<()> {
    match fields.iter().find(|field| field.data_type.any(&refused)) {
        Some(field) => fail!(
            Analysis,
            "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
            "{format} can't hold the column `{}`, of {}. Cast it, or use to_json.",
            field.name,
            field.data_type
        ),
        None => Ok(()),
    }
}
