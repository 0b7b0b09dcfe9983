//! One version of a table, for look-ups, for other engines, and as a source of a plan.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::SchemaRef;

use super::files::{FORMAT, MANIFEST, Manifest, damaged};
use super::segment::{Layout, Segment};
use crate::base::{BATCH_ROWS, Batch, DataType, Field, Result, Stream, Value, array_of};
use crate::plan::{Context, Estimate, Local, Partitions, Request, Source};

const MOST_LOOK_UPS: usize = 10_000;

pub struct Snapshot {
    pub version: u64,
    pub(super) layout: Arc<Layout>,
    pub(super) segments: Vec<Segment>,
    /// Kept open, so that no later manifest can be taken for the same file.
    manifest: same_file::Handle,
}

fn parse(folder: &Path, text: &str) -> Result<Manifest> {
    let whole: serde_json::Value = serde_json::from_str(text).map_err(|cause| damaged(folder, cause))?;
    if let Some(format) = whole["format"].as_u64().filter(|format| *format != u64::from(FORMAT)) {
        return Err(damaged(
            folder,
            format_args!("it has format {format}, and this release reads {FORMAT}. Upgrade firesteel"),
        ));
    }
    serde_json::from_str(text).map_err(|cause| damaged(folder, cause))
}

impl Snapshot {
    /// `None` if there is no table.
    pub fn open(folder: &Path) -> Result<Option<Snapshot>> {
        loop {
            let (mut text, opened) = (String::new(), File::open(folder.join(MANIFEST)));
            let read =
                opened.and_then(|mut file| file.read_to_string(&mut text).and(same_file::Handle::from_file(file)));
            let handle = match read {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
                read => read.map_err(|cause| damaged(folder, cause))?,
            };
            let Manifest { version, schema, keys, segments, .. } = parse(folder, &text)?;
            let layout = Layout::new(folder, DataType::from_json(&schema.to_string())?.fields().into(), &keys)?;
            let segments = segments.into_iter().map(|listed| Segment::open(&layout, listed)).collect();
            let snapshot = Snapshot { version, layout, segments: Vec::new(), manifest: handle };
            match segments {
                Ok(segments) => return Ok(Some(Snapshot { segments, ..snapshot })),
                Err(cause) if snapshot.is_current() => return Err(damaged(folder, cause)),
                // A commit has cleared the files meanwhile.
                Err(_) => {}
            }
        }
    }

    pub fn is_current(&self) -> bool {
        same_file::Handle::from_path(self.layout.folder.join(MANIFEST)).is_ok_and(|now| now == self.manifest)
    }

    pub fn fields(&self) -> &Arc<[Field]> {
        &self.layout.fields
    }

    pub fn keys(&self) -> impl Iterator<Item = &Field> {
        self.layout.keys.iter().map(|at| &self.layout.fields[*at])
    }

    pub fn rows(&self) -> usize {
        self.segments.iter().map(Segment::live_rows).sum()
    }

    pub fn bytes(&self) -> usize {
        self.segments
            .iter()
            .map(|segment| segment.rows.file.len() + 8 * segment.slots.len() + 4 * segment.listed.removed)
            .sum()
    }

    pub fn get(&self, key: &[Value]) -> Result<Option<Vec<Value>>> {
        let hash = self.layout.hash(key);
        for segment in self.segments.iter().rev() {
            if let Some(row) = segment.find(hash, |own| Ok(own == key))? {
                return segment.rows.values(row, 0..self.layout.fields.len()).map(Some);
            }
        }
        Ok(None)
    }

    /// The few keys that the filters leave, if they list values for each key column.
    fn keys_in(&self, request: &Request) -> Option<Vec<Vec<Value>>> {
        self.layout
            .keys
            .iter()
            .try_fold(vec![Vec::new()], |keys, column| {
                let values = request.choices(*column).filter(|values| values.len() * keys.len() <= MOST_LOOK_UPS)?;
                Some(
                    keys.iter()
                        .flat_map(|key| values.iter().map(move |value| [&key[..], &[(*value).clone()]].concat()))
                        .collect(),
                )
            })
            .filter(|_| !self.layout.keys.is_empty())
    }

    /// The live rows, with Arrow's own types.
    pub fn export(&self) -> (SchemaRef, impl Iterator<Item = Result<RecordBatch>> + Send + use<>) {
        let schema = self.layout.schema.clone();
        let batches = live(batches_of(&self.segments), Ok).map(move |batch| {
            let Batch { columns, rows } = batch?;
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
        });
        (self.layout.schema.clone(), batches)
    }
}

/// Each batch of each segment.
pub(super) fn batches_of(segments: &[Segment]) -> Vec<(Arc<Segment>, usize)> {
    let own = |segment: Arc<Segment>| (0..segment.rows.ends.len()).map(move |at| (segment.clone(), at));
    segments.iter().cloned().map(Arc::new).flat_map(own).collect()
}

pub(super) fn live(
    batches: Vec<(Arc<Segment>, usize)>,
    choose: impl Fn(Batch) -> Result<Batch>,
) -> impl Iterator<Item = Result<Batch>> {
    batches.into_iter().flat_map(move |(segment, at)| match segment.live(at, &choose) {
        Ok(batches) => batches.into_iter().filter(|batch| batch.rows > 0).map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })
}

impl Source for Arc<Snapshot> {
    fn partitions(&self, request: &Request, context: &Context) -> Result<Partitions> {
        if let Some(keys) = self.keys_in(request) {
            let rows = keys.iter().filter_map(|key| self.get(key).transpose()).collect::<Result<Vec<_>>>()?;
            let column = |at: &usize| {
                array_of(&rows.iter().map(|row| row[*at].clone()).collect::<Vec<_>>(), &self.fields()[*at].data_type)
            };
            let found = Batch::new(request.columns.iter().map(column).collect(), rows.len());
            return Ok(Partitions::held(Local::of(vec![vec![found]], true).partitions));
        }
        let (batches, layout, columns) = (batches_of(&self.segments), self.layout.clone(), request.columns.clone());
        let count = self.rows().div_ceil(BATCH_ROWS).clamp(1, context.settings.threads);
        let open = move |partition: usize| -> Stream {
            let own = &batches[partition * batches.len() / count..(partition + 1) * batches.len() / count];
            let (layout, columns) = (layout.clone(), columns.clone());
            let rows = live(own.to_vec(), move |batch| layout.stored(&batch, columns.iter().copied()));
            Box::new(rows.flat_map(|batch| crate::exec::lazy(|| Ok(Box::new(batch?.chunks().map(Ok))))))
        };
        if context.cluster.is_none() {
            return Ok(Partitions::local(count, move |place| Ok(open(place.partition))));
        }
        // Other machines can't map these files, so the rows go with the tasks.
        let partitions = Local::of((0..count).map(|partition| open(partition).collect()).collect::<Result<_>>()?, true);
        Ok(Partitions::held(partitions.partitions))
    }

    fn estimate(&self) -> Estimate {
        Estimate { rows: self.rows() as f64, bytes: Some(self.bytes() as f64) }
    }

    fn name(&self) -> String {
        format!(
            "Scan shared {}, version {}",
            self.layout.folder.file_stem().unwrap_or_default().display(),
            self.version
        )
    }
}
