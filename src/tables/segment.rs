//! The rows of one commit, or of several that were merged.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use arrow::buffer::{Buffer, ScalarBuffer};
use arrow::datatypes::SchemaRef;
use arrow::ipc::reader::{FileDecoder, read_footer_length};
use arrow::ipc::{Block, root_as_footer};

use super::files::{Listed, damaged, map};
use super::index;
use crate::base::{Batch, Field, Result, Settings, Value, mask_at};
use crate::formats::arrow::{Flavour, foreign_schema, import};
use crate::functions::hashes::xxhash_all;

/// Up to this many removed rows, a batch is read as slices around them, and else copied.
const FEW_REMOVED: usize = 32;

/// What all segments of a table share.
pub struct Layout {
    pub folder: PathBuf,
    pub fields: Arc<[Field]>,
    pub keys: Vec<usize>,
    pub schema: SchemaRef,
}

impl Layout {
    pub fn new(folder: &Path, fields: Arc<[Field]>, keys: &[String]) -> Result<Arc<Layout>> {
        let position = |key: &String| {
            let found = fields.iter().position(|field| *field.name == **key && field.data_type.is_orderable());
            found.ok_or_else(|| error!(Analysis, "INVALID_KEY", "`{key}` is no column that can be a key."))
        };
        let (keys, schema) =
            (keys.iter().map(position).collect::<Result<_>>()?, foreign_schema(&fields, Flavour::Wide));
        Ok(Arc::new(Layout { folder: folder.into(), fields, keys, schema }))
    }

    pub fn hash(&self, key: &[Value]) -> u64 {
        xxhash_all(key.iter().zip(self.keys.iter().map(|at| &self.fields[*at].data_type)))
    }

    /// Columns of a file's batch, in their stored forms. Only nested ones may be copied.
    pub fn stored(&self, batch: &Batch, columns: impl IntoIterator<Item = usize>) -> Result<Batch> {
        let settings = Settings::new(1);
        let column = |at: usize| import(&batch.columns[at], &self.fields[at].data_type, false, &settings);
        Ok(Batch::new(columns.into_iter().map(column).collect::<Result<_>>()?, batch.rows))
    }
}

/// A segment's Arrow file.
pub struct Rows {
    layout: Arc<Layout>,
    pub file: Buffer,
    decoder: FileDecoder,
    blocks: Vec<Block>,
    /// The row at which each batch ends.
    pub ends: Vec<u64>,
    decoded: Vec<OnceLock<Batch>>,
}

impl Rows {
    #[allow(unsafe_code)]
    pub fn open(layout: &Arc<Layout>, name: &str, ends: Vec<u64>) -> io::Result<Rows> {
        let (file, broken) =
            (map(&layout.folder, name, "arrow")?, || io::Error::other(format!("{name}.arrow is damaged")));
        let (rest, trailer) = file.split_last_chunk().ok_or_else(broken)?;
        let start = read_footer_length(*trailer).ok().and_then(|length| rest.len().checked_sub(length));
        let footer = start.and_then(|start| root_as_footer(&rest[start..]).ok()).ok_or_else(broken)?;
        let blocks: Vec<Block> = footer.recordBatches().into_iter().flatten().copied().collect();
        let end = |block: &Block| {
            block.offset().saturating_add(block.bodyLength()).saturating_add(block.metaDataLength().into())
        };
        if blocks.len() != ends.len() || blocks.iter().any(|block| end(block) as usize > file.len()) {
            return Err(broken());
        }
        // SAFETY: a commit wrote the file from valid arrays, in a store that only its user can write to.
        // Checking it would read every string, which is what mapping is there to avoid.
        let decoder = unsafe { FileDecoder::new(layout.schema.clone(), footer.version()).with_skip_validation(true) };
        let decoded = blocks.iter().map(|_| OnceLock::new()).collect();
        Ok(Rows { layout: layout.clone(), file, decoder, blocks, ends, decoded })
    }

    pub fn span(&self, batch: usize) -> Range<usize> {
        batch.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[batch] as usize
    }

    /// With Arrow's own types.
    pub fn batch(&self, at: usize) -> Result<Batch> {
        let block = &self.blocks[at];
        let length = block.metaDataLength() as usize + block.bodyLength() as usize;
        let read = self.decoder.read_record_batch(block, &self.file.slice_with_length(block.offset() as usize, length));
        let batch = read.ok().flatten().filter(|batch| batch.num_rows() == self.span(at).len());
        let batch = batch.ok_or_else(|| damaged(&self.layout.folder, "a batch of it is damaged"))?;
        Ok(Batch::new(batch.columns().to_vec(), batch.num_rows()))
    }

    pub fn values(&self, row: usize, columns: impl IntoIterator<Item = usize>) -> Result<Vec<Value>> {
        let at = self.ends.partition_point(|end| *end as usize <= row);
        let slot = self.decoded.get(at).ok_or_else(|| damaged(&self.layout.folder, "its index is damaged"))?;
        let batch = match slot.get() {
            Some(batch) => batch,
            None => {
                self.layout.stored(&self.batch(at)?, 0..self.layout.fields.len()).map(|new| slot.get_or_init(|| new))?
            }
        };
        Ok(columns.into_iter().map(|column| Value::at(&batch.columns[column], row - self.span(at).start)).collect())
    }

    pub fn key(&self, row: usize) -> Result<Vec<Value>> {
        self.values(row, self.layout.keys.iter().copied())
    }
}

#[derive(Clone)]
pub struct Segment {
    pub listed: Listed,
    pub rows: Arc<Rows>,
    pub slots: ScalarBuffer<u64>,
    pub removals: Vec<ScalarBuffer<u32>>,
}

impl Segment {
    pub fn open(layout: &Arc<Layout>, listed: Listed) -> io::Result<Segment> {
        let words = ScalarBuffer::<u64>::from(map(&layout.folder, &listed.name, "index")?);
        let slots = if layout.keys.is_empty() { 0 } else { index::slot_count(listed.rows) };
        let batches = words
            .first()
            .map(|count| *count as usize)
            .filter(|count| Some(*count) == words.len().checked_sub(1 + slots));
        let batches = batches.ok_or_else(|| io::Error::other(format!("{}.index is damaged", listed.name)))?;
        let rows = Arc::new(Rows::open(layout, &listed.name, words[1..=batches].to_vec())?);
        let removals = listed.removals.iter().map(|name| map(&layout.folder, name, "removed").map(Into::into));
        let removals: Vec<ScalarBuffer<u32>> = removals.collect::<io::Result<_>>()?;
        let is_whole = |rows: &ScalarBuffer<u32>| rows.len() < 2 || rows[rows.len() - 2] < rows[rows.len() - 1];
        if removals.iter().map(|rows| rows.len()).sum::<usize>() != listed.removed
            || listed.removed > listed.rows
            || !removals.iter().all(is_whole)
        {
            return Err(io::Error::other(format!("the removals of {} are damaged", listed.name)));
        }
        Ok(Segment { rows, slots: words.slice(1 + batches, slots), removals, listed })
    }

    pub fn live_rows(&self) -> usize {
        self.listed.rows - self.listed.removed
    }

    pub fn is_removed(&self, row: usize) -> bool {
        self.removals.iter().any(|rows| rows.binary_search(&(row as u32)).is_ok())
    }

    /// The live row whose key has this hash, and passes `is_wanted`.
    pub fn find(&self, hash: u64, is_wanted: impl Fn(&[Value]) -> Result<bool>) -> Result<Option<usize>> {
        for row in index::candidates(&self.slots, hash) {
            if !self.is_removed(row) && is_wanted(&self.rows.key(row)?)? {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    /// The live rows of some columns of a batch, with Arrow's own types.
    pub fn live(&self, at: usize, choose: impl FnOnce(Batch) -> Result<Batch>) -> Result<Vec<Batch>> {
        let (batch, span) = (choose(self.rows.batch(at)?)?, self.rows.span(at));
        let within = self.removals.iter().flat_map(|rows| {
            let [start, end] = [span.start, span.end].map(|edge| rows.partition_point(|row| (*row as usize) < edge));
            rows[start..end].iter().map(|row| *row as usize - span.start)
        });
        let mut removed: Vec<_> = within.collect();
        if removed.len() > FEW_REMOVED {
            return Ok(vec![batch.filter(&(!&mask_at(removed, batch.rows)).into())?]);
        }
        removed.sort_unstable();
        let mut start = 0;
        let runs = removed.into_iter().chain([batch.rows]).map(|row| std::mem::replace(&mut start, row + 1)..row);
        Ok(runs.filter(|run| !run.is_empty()).map(|run| batch.slice(run.start, run.len())).collect())
    }
}
