//! Changes a table, all or nothing. The caller keeps other writers out.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;

use arrow::datatypes::ToByteSlice;
use arrow::error::ArrowError;
use arrow::ipc::writer::FileWriter;

use super::files::{FORMAT, Listed, MANIFEST, Manifest, NewFile, new_name, unwritten};
use super::segment::{Layout, Rows, Segment};
use super::snapshot::{batches_of, live};
use super::{Snapshot, index};
use crate::base::{Batch, DataType, Error, Field, Result, Settings, Stream, Value};
use crate::formats::arrow::export_batch;
use crate::functions::text::{self, Style};
use crate::runtime::check_current_job;

const MOST_ROWS: usize = u32::MAX as usize - 1;
/// Opening a table costs some microseconds for each batch, so they are large.
const BATCH: (usize, usize) = (1 << 17, 16 << 20);

/// What to do with a key that exists, or comes twice.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeated {
    Replace,
    Skip,
    Error,
}

pub struct Change {
    pub fields: Arc<[Field]>,
    pub keys: Vec<String>,
    pub rows: Stream,
    /// Keys whose rows go first.
    pub removed: Stream,
    pub repeated: Repeated,
    /// Whether the rows become the whole table.
    pub replace: bool,
}

pub fn commit(folder: &Path, change: Change) -> Result<()> {
    let current = match Snapshot::open(folder) {
        // A damaged table can be overwritten.
        Err(_) if change.replace => None,
        opened => opened.inspect(|current| clear(folder, current.as_ref().map_or(&[], |current| &current.segments)))?,
    };
    let outcome = apply(folder, current, change);
    if let Ok(now) = Snapshot::open(folder) {
        clear(folder, now.as_ref().map_or(&[], |now| &now.segments));
    }
    outcome
}

/// Deletes old versions' files, and those that a failed or killed writer left.
fn clear(folder: &Path, segments: &[Segment]) {
    let used: HashSet<&str> = segments
        .iter()
        .flat_map(|segment| segment.listed.removals.iter().chain([&segment.listed.name]).map(String::as_str))
        .collect();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if let Some((name, "arrow" | "index" | "removed" | "draft")) =
            entry.file_name().to_string_lossy().split_once('.')
            && !used.contains(name)
        {
            // What can't be deleted now is tried again by the next commit.
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn apply(folder: &Path, current: Option<Snapshot>, change: Change) -> Result<()> {
    let (version, schema) =
        (current.as_ref().map_or(0, |table| table.version), DataType::Struct(change.fields).nullable());
    let mut table = match current.filter(|_| !change.replace) {
        Some(Snapshot { layout, segments, .. }) => Draft { layout, segments },
        None => Draft { layout: Layout::new(folder, schema.fields().into(), &change.keys)?, segments: Vec::new() },
    };
    let stored = |fields: &[Field]| fields.iter().map(|field| field.data_type.stored()).collect::<Vec<_>>();
    if stored(schema.fields()) != stored(&table.layout.fields) {
        fail!(Analysis, "SCHEMA_MISMATCH", "Rows of {schema} don't fit the shared table in {}.", folder.display());
    }
    table.delete(change.removed)?;
    table.add(change.rows, change.repeated)?;
    table.merge()?;
    check_current_job()?;
    table.publish(version + 1).map_err(|cause| unwritten(folder, cause))
}

/// The next version, whose files no manifest names yet.
struct Draft {
    layout: Arc<Layout>,
    segments: Vec<Segment>,
}

impl Draft {
    fn failure(&self) -> impl Fn(io::Error) -> Error + use<> {
        let layout = self.layout.clone();
        move |cause| unwritten(&layout.folder, cause)
    }

    fn duplicate(&self, key: &[Value]) -> Error {
        let (fields, settings) = (self.layout.keys.iter().map(|at| &self.layout.fields[*at]), Settings::new(1));
        let shown = |(value, field): (_, &Field)| {
            format!("{}={}", field.name, text::of(value, &field.data_type, Style::Show, &settings))
        };
        error!(
            Runtime,
            "DUPLICATE_KEY",
            "The key {} would occur twice, so the table is unchanged. Set the option streamerAllowOverwrite to true \
             to replace the earlier row, or to false to keep it.",
            key.iter().zip(fields).map(shown).collect::<Vec<_>>().join(", ")
        )
    }

    /// The segment and the number of the live row with a key.
    fn find(&self, hash: u64, is_wanted: impl Fn(&[Value]) -> Result<bool>) -> Result<Option<(usize, u32)>> {
        for (at, segment) in self.segments.iter().enumerate() {
            if let Some(row) = segment.find(hash, &is_wanted)? {
                return Ok(Some((at, row as u32)));
            }
        }
        Ok(None)
    }

    fn delete(&mut self, keys: Stream) -> Result<()> {
        let mut found = Vec::new();
        for batch in keys {
            let batch = check_current_job().and(batch)?;
            for row in 0..batch.rows {
                let key: Vec<_> = batch.columns.iter().map(|column| Value::at(column, row)).collect();
                found.extend(self.find(self.layout.hash(&key), |own| Ok(own == key))?);
            }
        }
        self.remove(found)
    }

    /// Takes pairs of a segment and a row.
    fn remove(&mut self, mut rows: Vec<(usize, u32)>) -> Result<()> {
        rows.sort_unstable();
        rows.dedup();
        for run in rows.chunk_by(|left, right| left.0 == right.0) {
            let (failure, segment) = (self.failure(), &mut self.segments[run[0].0]);
            segment.listed.removed += run.len();
            let mut removed: Vec<u32> = run.iter().map(|(_, row)| *row).collect();
            while let Some(earlier) = segment.removals.pop_if(|earlier| earlier.len() <= 2 * removed.len()) {
                segment.listed.removals.pop();
                removed.extend(earlier.iter());
            }
            removed.sort();
            let name = new_name();
            NewFile::with(&self.layout.folder, &name, "removed", &[removed.to_byte_slice()]).map_err(failure)?;
            segment.listed.removals.push(name);
            segment.removals.push(removed.into());
        }
        Ok(())
    }

    /// Writes an Arrow file. Gives the row at which each batch ends, and the hash of each key.
    fn write_rows(&self, name: &str, rows: impl Iterator<Item = Result<Batch>>) -> Result<(Vec<u64>, Vec<u64>)> {
        let Layout { folder, fields, keys, schema } = &*self.layout;
        let failure = |cause: ArrowError| match cause {
            ArrowError::IoError(_, cause) => unwritten(folder, cause),
            other => other.into(),
        };
        let file = NewFile::create(folder, name, "arrow").map_err(self.failure())?;
        let (mut writer, mut rows) = (FileWriter::try_new(file, schema).map_err(failure)?, rows.peekable());
        let (mut ends, mut hashes, mut total, mut key) = (Vec::new(), Vec::new(), 0, Vec::new());
        while rows.peek().is_some() {
            let (mut run, mut size) = (Vec::new(), (0, 0));
            while size.0 < BATCH.0
                && size.1 < BATCH.1
                && let Some(batch) = rows.next().transpose()?
            {
                size = (size.0 + batch.rows, size.1 + batch.bytes());
                run.push(batch);
            }
            let batch = check_current_job().and(Batch::concat(&run))?;
            if let Some(at) = keys.iter().find(|at| batch.columns[**at].null_count() > 0) {
                fail!(
                    Runtime,
                    "NULL_KEY",
                    "The key column `{}` holds a null, so the table is unchanged. Fill or drop those rows.",
                    fields[*at].name
                );
            }
            total += batch.rows;
            if total > MOST_ROWS {
                unsupported!("more than {MOST_ROWS} rows in one write to a shared table");
            }
            for row in (0..batch.rows).filter(|_| !keys.is_empty()) {
                key.clear();
                key.extend(keys.iter().map(|at| Value::at(&batch.columns[*at], row)));
                hashes.push(self.layout.hash(&key));
            }
            writer.write(&export_batch(&batch, schema)?).map_err(failure)?;
            ends.push(total as u64);
        }
        writer.into_inner().map_err(failure)?.finish().map_err(self.failure())?;
        Ok((ends, hashes))
    }

    /// Writes a segment. Gives it, the hash of each key, and the rows that lost to another of its own.
    fn write_segment(
        &self,
        rows: impl Iterator<Item = Result<Batch>>,
        repeated: Repeated,
    ) -> Result<(Segment, Vec<u64>, Vec<usize>)> {
        let (name, mut lost) = (new_name(), Vec::new());
        let (ends, hashes) = self.write_rows(&name, rows)?;
        let rows = Arc::new(Rows::open(&self.layout, &name, ends).map_err(self.failure())?);
        let meet = |earlier: usize, later: usize| {
            let (stays, goes) = match repeated {
                _ if rows.key(earlier)? != rows.key(later)? => return Ok(None),
                Repeated::Replace => (later, earlier),
                Repeated::Skip => (earlier, later),
                Repeated::Error => return Err(self.duplicate(&rows.key(later)?)),
            };
            lost.push(goes);
            Ok(Some(stays))
        };
        let slots = if self.layout.keys.is_empty() { Vec::new() } else { index::build(&hashes, meet)? };
        let parts = [&[rows.ends.len() as u64][..], &rows.ends, &slots];
        NewFile::with(&self.layout.folder, &name, "index", &parts.map(<[u64]>::to_byte_slice))
            .map_err(self.failure())?;
        let listed =
            Listed { name, rows: rows.ends.last().map_or(0, |end| *end as usize), removals: Vec::new(), removed: 0 };
        Ok((Segment { listed, rows, slots: slots.into(), removals: Vec::new() }, hashes, lost))
    }

    fn add(&mut self, rows: Stream, repeated: Repeated) -> Result<()> {
        let ((segment, hashes, lost), own) = (self.write_segment(rows, repeated)?, self.segments.len());
        let mut removed: Vec<_> = lost.into_iter().map(|row| (own, row as u32)).collect();
        for (row, hash) in hashes.into_iter().enumerate().take_while(|_| own > 0) {
            if row % BATCH.0 == 0 {
                check_current_job()?;
            }
            if let Some(earlier) = self.find(hash, |key| Ok(key == segment.rows.key(row)?))? {
                removed.push(match repeated {
                    Repeated::Replace => earlier,
                    Repeated::Skip => (own, row as u32),
                    Repeated::Error => return Err(self.duplicate(&segment.rows.key(row)?)),
                });
            }
        }
        self.segments.push(segment);
        self.remove(removed)
    }

    /// Rewrites the last segments as one, from the first that is half removed or no longer much larger
    /// than all after it.
    fn merge(&mut self) -> Result<()> {
        self.segments.retain(|segment| segment.live_rows() > 0);
        let (mut first, mut after) = (self.segments.len(), 0);
        for (at, segment) in self.segments.iter().enumerate().rev() {
            let rows = segment.live_rows();
            if (rows <= 2 * after || 2 * rows <= segment.listed.rows) && rows + after <= MOST_ROWS {
                first = at;
            }
            after += rows;
        }
        if first == self.segments.len() {
            return Ok(());
        }
        let rows =
            live(batches_of(&self.segments[first..]), |batch| self.layout.stored(&batch, 0..batch.columns.len()));
        match self.write_segment(rows, Repeated::Error) {
            Ok((merged, ..)) => drop(self.segments.splice(first.., [merged])),
            // The change itself has found room, and merging can wait.
            Err(error) if error.condition == "TABLE_STORE_FULL" => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn publish(self, version: u64) -> io::Result<()> {
        let Layout { folder, fields, keys, .. } = &*self.layout;
        let manifest = Manifest {
            format: FORMAT,
            version,
            schema: DataType::Struct(fields.clone()).to_json(),
            keys: keys.iter().map(|at| fields[*at].name.to_string()).collect(),
            segments: self.segments.iter().map(|segment| segment.listed.clone()).collect(),
        };
        let name = new_name();
        NewFile::with(folder, &name, "draft", &[&serde_json::to_vec(&manifest)?])?;
        fs::rename(folder.join(format!("{name}.draft")), folder.join(MANIFEST))?;
        // The commit has happened. Some systems can't sync a folder.
        let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }
}
