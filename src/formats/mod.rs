//! Files and Arrow: finding, reading and writing them, and committing a write.

pub mod arrow;
mod chunks;
pub mod commit;
mod csv;
mod csv_columns;
mod csv_grid;
mod csv_survey;
mod journal;
mod json;
pub mod listing;
mod parquet;
mod records;
mod remote;
mod scan;
pub mod store;
mod text;
mod text_encoder;
pub mod writing;

use std::sync::Arc;

pub use scan::{read, read_lines};
use serde::{Deserialize, Serialize};

use crate::base::portable::Portable;
use crate::base::{Batch, Field, Result, Settings, Stream};
use crate::functions::semi::Options;
use crate::plan::{Context, Request};
use listing::File;

/// A range of bytes of a file. A record belongs to the split in which it starts.
#[derive(Clone, Serialize, Deserialize)]
struct Split {
    file: Arc<File>,
    bytes: std::ops::Range<u64>,
}

impl Split {
    fn all(file: &Arc<File>, size: u64) -> impl Iterator<Item = Split> {
        (0..file.size)
            .step_by(size.max(1) as usize)
            .map(move |start| Split { file: file.clone(), bytes: start..file.size.min(start + size.max(1)) })
    }
}

/// Takes the rows of one file.
trait Encoder {
    fn write(&mut self, batch: &Batch) -> Result<()>;

    fn finish(self: Box<Self>) -> Result<()>;
}

/// What a format is given.
#[derive(Clone, Serialize, Deserialize)]
struct Setup {
    options: Options,
    settings: Arc<Settings>,
}

trait Format: Portable {
    fn name(&self) -> &'static str;

    /// Looks at files before they are split or read.
    fn survey(&self, _files: &[Arc<File>], _context: &Context) -> Result<()> {
        Ok(())
    }

    fn is_splittable(&self, file: &Arc<File>) -> Result<bool>;

    fn infer(&self, splits: &[Split], context: &Context) -> Result<Vec<Field>>;

    /// The requested columns, of those that `fields` lists.
    fn read(&self, split: &Split, fields: &Arc<[Field]>, request: &Request) -> Result<Stream>;

    /// The end of a written file's name. It fails if the format can't hold these fields.
    fn extension(&self, fields: &[Field]) -> Result<String>;

    fn encoder(&self, path: &std::path::Path, fields: Arc<[Field]>) -> Result<Box<dyn Encoder>>;
}

portable!(trait Format);

fn format(name: &str, options: &Options, settings: &Arc<Settings>) -> Result<Arc<dyn Format>> {
    let setup = Setup { options: options.clone(), settings: settings.clone() };
    Ok(
        match name
            .to_lowercase()
            .trim_start_matches("org.apache.spark.sql.")
            .trim_start_matches("com.databricks.spark.")
        {
            "csv" => Arc::new(csv::Csv::new(setup)?),
            "json" => Arc::new(json::JsonFiles(setup)),
            "text" => Arc::new(text::Text(setup)),
            "parquet" => Arc::new(parquet::Parquet(setup)),
            _ => unsupported!("the format {name}, only csv, json, text and parquet"),
        },
    )
}
