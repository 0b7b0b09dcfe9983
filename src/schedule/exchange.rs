//! Shuffles: which bucket a row goes to, and which buckets make a partition.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::Int32Type;
use serde::{Deserialize, Serialize};

use super::stage::{Sink, run};
use crate::base::{Batch, DataType, Result, lock};
use crate::exec::sort::Sorter;
use crate::functions::hashes::murmur_rows;
use crate::functions::random::XorShift;
use crate::plan::{Context, Partitions};
use crate::storage::{Piece, Shuffle};

/// Small buckets are merged until a partition has at least this many bytes.
const LEAST_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub enum Route {
    /// The keys and their types.
    Hash(Vec<usize>, Vec<DataType>),
    Id(usize),
    RoundRobin,
    /// The greatest key of each bucket but the last.
    Range(Arc<Sorter>, Vec<Vec<u8>>),
}

impl Route {
    pub fn hash(keys: &[usize], types: &[DataType]) -> Route {
        Route::Hash(keys.to_vec(), keys.iter().map(|at| types[*at].clone()).collect())
    }

    /// The bucket of each row of a batch, which comes after `before` rows of its partition.
    pub fn buckets(&self, batch: &Batch, count: usize, partition: usize, before: usize) -> Result<Vec<u32>> {
        let reduced = |number: i32| number.rem_euclid(count as i32) as u32;
        Ok(match self {
            _ if count == 1 => vec![0; batch.rows],
            Route::Hash(keys, types) => murmur_rows(&batch.select(keys).columns, types, batch.rows)
                .into_iter()
                .map(|hash| reduced(hash as i32))
                .collect(),
            Route::Id(key) => {
                batch.columns[*key].as_primitive::<Int32Type>().iter().map(|id| reduced(id.unwrap_or(0))).collect()
            }
            Route::RoundRobin => {
                let start = XorShift::new(partition as i64).below(count as u64) as usize + 1 + before;
                (start..start + batch.rows).map(|turn| (turn % count) as u32).collect()
            }
            Route::Range(sorter, bounds) => sorter
                .keys(batch)?
                .iter()
                .map(|key| bounds.partition_point(|bound| &bound[..] < key.data()) as u32)
                .collect(),
        })
    }
}

pub fn shuffle(input: &Partitions, route: Route, buckets: usize, context: &Context) -> Result<Shuffle> {
    let maps = run(input, Sink::Shuffle(route, buckets), context)?.into_iter().map(|output| output.buckets).collect();
    Ok(Shuffle { maps, buckets })
}

/// A stage's rows, and a sample of their keys, each with the number of rows that it stands for.
pub struct Sampled {
    pub rows: Vec<Vec<Piece>>,
    keys: Vec<(Vec<u8>, usize)>,
}

pub fn sampled(input: &Partitions, sorter: &Arc<Sorter>, context: &Context) -> Result<Sampled> {
    let outputs = run(input, Sink::Sample(sorter.clone()), context)?;
    let (rows, keys): (_, Vec<_>) = outputs.into_iter().map(|output| (output.pieces, output.keys)).unzip();
    Ok(Sampled { rows, keys: keys.concat() })
}

/// At most `buckets` ranges of about equally many rows.
pub fn by_range(
    Sampled { rows, mut keys }: Sampled,
    sorter: &Arc<Sorter>,
    buckets: usize,
    context: &Context,
) -> Result<Shuffle> {
    keys.sort_unstable();
    let (total, mut passed, mut bounds) = (keys.iter().map(|(_, weight)| weight).sum::<usize>(), 0, Vec::new());
    for (key, weight) in keys {
        passed += weight;
        if bounds.len() + 1 < buckets && passed * buckets >= total * (bounds.len() + 1) && bounds.last() != Some(&key) {
            bounds.push(key);
        }
    }
    let buckets = bounds.len() + 1;
    shuffle(&Partitions::held(rows), Route::Range(sorter.clone(), bounds), buckets, context)
}

pub fn is_adaptive(context: &Context) -> bool {
    context.settings.flag("spark.sql.adaptive.enabled")
}

pub fn decide(context: &Context, decision: String) {
    lock(&context.job.decisions).push(decision);
}

/// The bytes that a partition should have at most.
pub fn advisory_bytes(context: &Context) -> usize {
    context.settings.size("spark.sql.adaptive.advisoryPartitionSizeInBytes").min(context.job.memory.share / 4).max(1)
}

/// The buckets of each partition, the same for all these shuffles. With adaptive execution, and
/// unless `fixed`, neighbours are merged up to a size that suits the data and the threads.
pub fn shares(shuffles: &[&Shuffle], fixed: bool, context: &Context) -> Vec<Range<usize>> {
    let (settings, mut sizes) = (&context.settings, vec![0; shuffles[0].buckets]);
    if fixed || !is_adaptive(context) || !settings.flag("spark.sql.adaptive.coalescePartitions.enabled") {
        return (0..sizes.len()).map(|bucket| bucket..bucket + 1).collect();
    }
    shuffles.iter().for_each(|shuffle| shuffle.add_sizes(&mut sizes));
    let total = sizes.iter().sum::<usize>();
    let target = (total / settings.threads).max(LEAST_BYTES).min(advisory_bytes(context));
    let (mut shares, mut start, mut filled) = (Vec::new(), 0, 0);
    for (bucket, size) in sizes.iter().enumerate() {
        if filled > 0 && *size > 0 && filled + size / 2 > target {
            shares.push(start..bucket);
            (start, filled) = (bucket, 0);
        }
        filled += size;
    }
    shares.push(start..sizes.len());
    if shares.len() < sizes.len() {
        decide(
            context,
            format!("AQEShuffleRead coalesced {} partitions of {total} bytes into {}", sizes.len(), shares.len()),
        );
    }
    shares
}

pub fn partitions(shuffle: Shuffle, fixed: bool, context: &Context) -> Partitions {
    let shares = shares(&[&shuffle], fixed, context);
    Partitions::shuffled(shares.into_iter().map(|buckets| shuffle.read(buckets)).collect())
}

pub fn bucket_count(context: &Context) -> usize {
    context.settings.size("spark.sql.shuffle.partitions")
}

/// As [`bucket_count`]; but unless the user chose that, enough for each bucket of these rows to fit an
/// operator, which then need not cut it up again.
pub fn buckets_for(rows: &[Vec<Piece>], context: &Context) -> usize {
    const MOST: usize = 1000;
    let (rows, bytes) = Piece::totals(rows.iter().flatten());
    let is_free = is_adaptive(context) && !context.settings.given().contains_key("spark.sql.shuffle.partitions");
    let needed = ((bytes + 16 * rows) / (context.job.memory.share * 2 / 5).max(1)).min(MOST);
    bucket_count(context).max(if is_free { needed } else { 0 })
}

/// Partitions in which rows with the same keys are together.
pub fn clustered(input: Partitions, keys: &[usize], types: &[DataType], context: &Context) -> Result<Partitions> {
    if input.count == 1 {
        return Ok(input);
    }
    Ok(partitions(
        shuffle(&input, Route::hash(keys, types), if keys.is_empty() { 1 } else { bucket_count(context) }, context)?,
        false,
        context,
    ))
}
