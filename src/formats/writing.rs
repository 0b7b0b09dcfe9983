//! Writes one partition's rows into files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use serde::{Deserialize, Serialize};

use super::listing::NULL_PARTITION;
use super::store::unwritable;
use super::{Encoder, Format};
use crate::base::{Batch, Field, Result, Settings, Stream, Value};
use crate::functions::semi::Options;
use crate::functions::text::{self, Style};

/// What Hive escapes in a folder's name.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'\'')
    .add(b'*')
    .add(b'/')
    .add(b':')
    .add(b'=')
    .add(b'?')
    .add(b'\\')
    .add(b'{')
    .add(b'[')
    .add(b']')
    .add(b'^');

/// A leading dot would hide the folder.
fn column_folder(name: &str) -> String {
    name.strip_prefix('.').map_or_else(|| escaped(name), |rest| format!("%2E{}", escaped(rest)))
}

fn escaped(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_ascii() { percent_encode(&[c as u8], ESCAPED).to_string() } else { c.to_string() })
        .collect()
}

#[derive(Serialize, Deserialize)]
pub struct Writer {
    format: Arc<dyn Format>,
    settings: Arc<Settings>,
    stored: Arc<[Field]>,
    /// These columns come last in each batch, and the rows are sorted by them.
    partition: Vec<Field>,
    extension: String,
    most_rows: usize,
    /// `None` for an RDD's plain names, with a file for every partition.
    id: Option<u128>,
}

impl Writer {
    pub fn new(
        format: &str,
        options: &Options,
        settings: &Arc<Settings>,
        stored: Arc<[Field]>,
        partition: Vec<Field>,
    ) -> Result<Writer> {
        let format = super::format(format, options, settings)?;
        if let Some((_, twice)) = stored
            .iter()
            .enumerate()
            .find(|(at, field)| stored[..*at].iter().any(|other| settings.same_name(&other.name, &field.name)))
        {
            fail!(
                Analysis,
                "COLUMN_ALREADY_EXISTS",
                "Two columns are called `{}`. Rename or drop one before writing.",
                twice.name
            );
        }
        if stored.is_empty() {
            fail!(
                Analysis,
                "ALL_PARTITION_COLUMNS_NOT_ALLOWED",
                "The files would have no column. Keep one that is not a partition column."
            );
        }
        super::records::refuse_types("A folder's name", &partition, |kind| kind.is_nested())?;
        let most_rows =
            Some(options.parsed("maxRecordsPerFile", settings.size("spark.sql.files.maxRecordsPerFile") as i64)?)
                .filter(|most| *most > 0)
                .map_or(usize::MAX, |most| most as usize);
        let id = options.get("fileNames").is_none().then(rand::random);
        Ok(Writer {
            extension: format.extension(&stored)?,
            format,
            settings: settings.clone(),
            stored,
            partition,
            most_rows,
            id,
        })
    }

    /// What the name of each of its files contains.
    pub fn id(&self) -> String {
        self.id.map_or("part-".into(), |id| format!("{id:032x}"))
    }

    fn folder_of(&self, values: &[Value]) -> PathBuf {
        let name = |(value, field): (&Value, &Field)| match Some(value)
            .filter(|value| !value.is_null() && value.text() != Some(""))
        {
            Some(value) => format!(
                "{}={}",
                column_folder(&field.name),
                escaped(&text::of(value, &field.data_type, Style::Cast, &self.settings))
            ),
            None => format!("{}={NULL_PARTITION}", column_folder(&field.name)),
        };
        values.iter().zip(&self.partition).map(name).collect()
    }

    /// Gives the paths of the files, relative to `root`. If it fails, it leaves none.
    pub fn write(&self, root: &Path, index: usize, rows: Stream) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        if let Err(error) = self.write_files(root, index, rows, &mut files) {
            // The task may be tried again. What can't be removed goes with the staging folder.
            files.iter().for_each(|file| drop(std::fs::remove_file(root.join(file))));
            return Err(error);
        }
        Ok(files)
    }

    fn write_files(&self, root: &Path, index: usize, rows: Stream, files: &mut Vec<PathBuf>) -> Result<()> {
        let mut create = |folder: &Path| {
            let id = self.id.map(|id| format!("-{id:032x}-c{:03}", files.len())).unwrap_or_default();
            files.push(folder.join(format!("part-{index:05}{id}{}", self.extension)));
            std::fs::create_dir_all(root.join(folder)).map_err(|cause| unwritable(&root.join(folder), cause))?;
            self.format.encoder(&root.join(&files[files.len() - 1]), self.stored.clone())
        };
        // The open file, its partition values, and how many rows it has room for.
        let mut open: Option<(Box<dyn Encoder>, Vec<Value>, usize)> = None;
        for batch in rows {
            let (batch, mut start) = (batch?, 0);
            let (stored, keys) = batch.columns.split_at(self.stored.len());
            let key = |row: usize| keys.iter().map(|column| Value::at(column, row)).collect::<Vec<_>>();
            while start < batch.rows {
                let (mut encoder, values, room) = match open.take() {
                    Some(current) if current.2 > 0 && current.1 == key(start) => current,
                    full => {
                        full.map(|(encoder, ..)| encoder.finish()).transpose()?;
                        (create(&self.folder_of(&key(start)))?, key(start), self.most_rows)
                    }
                };
                let count = if keys.is_empty() {
                    batch.rows - start
                } else {
                    (start..batch.rows).take_while(|row| key(*row) == values).count()
                }
                .min(room);
                encoder.write(&Batch::new(stored.to_vec(), batch.rows).slice(start, count))?;
                (start, open) = (start + count, Some((encoder, values, room - count)));
            }
        }
        match open {
            Some((encoder, ..)) => encoder.finish(),
            // One file is written even with no rows, to hold the schema.
            None if self.partition.is_empty() && (index == 0 || self.id.is_none()) => create(Path::new(""))?.finish(),
            None => Ok(()),
        }
    }
}
