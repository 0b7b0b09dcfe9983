//! Shuffle output. Each batch is sorted by bucket, so that any run of buckets is one slice of it,
//! and the number of pieces in memory does not grow as maps times reducers.

use std::collections::BTreeMap;
use std::ops::Range;

use arrow::array::UInt32Array;
use serde::{Deserialize, Serialize};

use super::Piece;
use super::blocks::BlockWriter;
use crate::base::{Batch, Result};
use crate::runtime::{Memory, Stay};

/// Rows for the disk are gathered up to this size, so that each bucket's part is worth a read.
const SPILL_BYTES: usize = 8 << 20;

#[derive(Serialize, Deserialize)]
struct Sorted {
    /// The bucket of each run of rows, and where the run ends.
    runs: Vec<(u32, u32)>,
    /// One piece in memory, or one on disk for each run.
    pieces: Vec<Piece>,
}

/// What one task wrote.
#[derive(Default, Serialize, Deserialize)]
pub struct MapOutput {
    sorted: Vec<Sorted>,
    /// Rows that found no room in memory, and their buckets.
    #[serde(skip)]
    waiting: Vec<Batch>,
    #[serde(skip)]
    routes: Vec<u32>,
    #[serde(skip)]
    stay: Stay,
}

/// The rows in order of their buckets, and the runs of that.
fn by_bucket(batch: Batch, buckets: &[u32]) -> Result<(Batch, Vec<(u32, u32)>)> {
    let (mut order, count): (Vec<u32>, _) =
        ((0..batch.rows as u32).collect(), buckets.iter().max().map_or(0, |last| *last as usize + 1));
    let ordered = buckets.is_sorted();
    if !ordered && count > batch.rows {
        order.sort_by_key(|row| buckets[*row as usize]);
    } else if !ordered {
        let mut next = vec![0u32; count + 1];
        buckets.iter().for_each(|bucket| next[*bucket as usize + 1] += 1);
        (1..count).for_each(|bucket| next[bucket] += next[bucket - 1]);
        for (row, bucket) in buckets.iter().enumerate() {
            order[next[*bucket as usize] as usize] = row as u32;
            next[*bucket as usize] += 1;
        }
    }
    let mut end = 0;
    let runs = order.chunk_by(|left, right| buckets[*left as usize] == buckets[*right as usize]).map(|run| {
        end += run.len() as u32;
        (buckets[run[0] as usize], end)
    });
    let runs = runs.collect();
    Ok((if ordered { batch } else { batch.take(&UInt32Array::from(order))? }, runs))
}

impl MapOutput {
    pub fn brief() -> MapOutput {
        MapOutput { stay: Stay::Brief, ..MapOutput::default() }
    }

    pub fn add(&mut self, batch: Batch, buckets: &[u32], memory: &Memory) -> Result<()> {
        if self.waiting.is_empty() && memory.lease(batch.bytes(), self.stay).is_some() {
            let (batch, runs) = by_bucket(batch, buckets)?;
            return match Piece::leased(&batch, memory, self.stay) {
                Some(piece) => {
                    self.sorted.push(Sorted { runs, pieces: vec![piece] });
                    Ok(())
                }
                None => self.spill(&batch, runs, memory),
            };
        }
        self.waiting.push(batch.compacted()?);
        self.routes.extend(buckets);
        let full = self.waiting.len() >= 256
            || self.waiting.iter().map(Batch::bytes).sum::<usize>() >= SPILL_BYTES.min(memory.share / 2);
        if full { self.flush(memory) } else { Ok(()) }
    }

    /// Must be called after the last batch.
    pub fn flush(&mut self, memory: &Memory) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        let rows = Batch::concat(&std::mem::take(&mut self.waiting))?;
        let (batch, runs) = by_bucket(rows, &std::mem::take(&mut self.routes))?;
        self.spill(&batch, runs, memory)
    }

    pub fn pieces_mut(&mut self) -> impl Iterator<Item = &mut Piece> {
        self.sorted.iter_mut().flat_map(|sorted| &mut sorted.pieces)
    }

    /// The rows of each bucket that has any.
    pub fn counts(&self) -> BTreeMap<u32, usize> {
        let mut counts = BTreeMap::new();
        for Sorted { runs, .. } in &self.sorted {
            let mut start = 0;
            for (bucket, end) in runs {
                *counts.entry(*bucket).or_default() += (end - std::mem::replace(&mut start, *end)) as usize;
            }
        }
        counts
    }

    /// The same rows in blocks, one bucket after another, so that a reader needs few of the blocks.
    pub fn stored(self, mut writer: BlockWriter) -> Result<MapOutput> {
        let (buckets, mut stored, mut runs) = (self.counts(), MapOutput::default(), Vec::<(u32, u32)>::new());
        let own = Shuffle { maps: vec![self], buckets: 0 };
        let mut close = |piece: Option<Piece>, runs: &mut Vec<_>| {
            stored.sorted.extend(piece.map(|piece| Sorted { runs: std::mem::take(runs), pieces: vec![piece] }))
        };
        for bucket in buckets.into_keys() {
            for batch in Piece::joined(own.read(bucket as usize..bucket as usize + 1)) {
                let batch = batch?;
                runs.push((bucket, runs.last().map_or(0, |run| run.1) + batch.rows as u32));
                close(writer.push(batch)?, &mut runs);
            }
        }
        close(writer.finish()?, &mut runs);
        Ok(stored)
    }

    fn spill(&mut self, batch: &Batch, runs: Vec<(u32, u32)>, memory: &Memory) -> Result<()> {
        let starts = [0].into_iter().chain(runs.iter().map(|run| run.1));
        let pieces = starts
            .zip(&runs)
            .map(|(start, (_, end))| Piece::spilled(&batch.slice(start as usize, (end - start) as usize), memory));
        self.sorted.push(Sorted { pieces: pieces.collect::<Result<_>>()?, runs });
        Ok(())
    }
}

pub struct Shuffle {
    pub maps: Vec<MapOutput>,
    pub buckets: usize,
}

impl Shuffle {
    fn sorted(&self) -> impl Iterator<Item = &Sorted> {
        self.maps.iter().flat_map(|map| &map.sorted)
    }

    /// The rows of these buckets, in the order of the tasks that wrote them.
    pub fn read(&self, buckets: Range<usize>) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for Sorted { runs, pieces: own } in self.sorted() {
            let [first, end] =
                [buckets.start, buckets.end].map(|bucket| runs.partition_point(|run| (run.0 as usize) < bucket));
            let rows_before = |run: usize| run.checked_sub(1).map_or(0, |last| runs[last].1 as usize);
            if own.len() == runs.len() {
                pieces.extend_from_slice(&own[first..end]);
            } else if first < end {
                pieces.push(own[0].slice(rows_before(first), rows_before(end) - rows_before(first)));
            }
        }
        pieces
    }

    /// Adds roughly how many bytes each bucket holds.
    pub fn add_sizes(&self, sizes: &mut [usize]) {
        for sorted in self.sorted() {
            let ((rows, bytes), mut start) = (Piece::totals(&sorted.pieces), 0);
            for (bucket, end) in &sorted.runs {
                sizes[*bucket as usize] += (end - start) as usize * (bytes / rows.max(1) + 1);
                start = *end;
            }
        }
    }
}
