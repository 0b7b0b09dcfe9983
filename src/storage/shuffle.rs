//! Shuffle output. Each batch is sorted by bucket, so that any run of buckets is one slice of it,
//! and the number of pieces does not grow as maps times reducers.

use std::ops::Range;

use arrow::array::UInt32Array;

use crate::base::{Batch, Result};

struct Sorted {
    batch: Batch,
    /// The bucket of each run of rows, and where the run ends.
    runs: Vec<(u32, u32)>,
}

/// What one task wrote.
#[derive(Default)]
pub struct MapOutput(Vec<Sorted>);

impl MapOutput {
    pub fn add(&mut self, batch: Batch, buckets: &[u32], count: usize) -> Result<()> {
        let mut order: Vec<u32> = (0..batch.rows as u32).collect();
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
        self.0.push(Sorted { batch: if ordered { batch } else { batch.take(&UInt32Array::from(order))? }, runs });
        Ok(())
    }
}

pub struct Shuffle {
    pub maps: Vec<MapOutput>,
    pub buckets: usize,
}

impl Shuffle {
    fn pieces(&self) -> impl Iterator<Item = &Sorted> {
        self.maps.iter().flat_map(|map| &map.0)
    }

    /// The rows of these buckets, in the order of the tasks that wrote them.
    pub fn read(&self, buckets: Range<usize>) -> Vec<Batch> {
        let slice = |sorted: &Sorted| {
            let rows_before = |bucket: usize| {
                let runs = sorted.runs.partition_point(|run| (run.0 as usize) < bucket);
                runs.checked_sub(1).map_or(0, |last| sorted.runs[last].1 as usize)
            };
            let (start, end) = (rows_before(buckets.start), rows_before(buckets.end));
            (end > start).then(|| sorted.batch.slice(start, end - start))
        };
        self.pieces().filter_map(slice).collect()
    }

    /// Adds roughly how many bytes each bucket holds.
    pub fn add_sizes(&self, sizes: &mut [usize]) {
        for sorted in self.pieces() {
            let (row_bytes, mut start) = (sorted.batch.bytes() / sorted.batch.rows.max(1) + 1, 0);
            for (bucket, end) in &sorted.runs {
                sizes[*bucket as usize] += (end - start) as usize * row_bytes;
                start = *end;
            }
        }
    }
}
