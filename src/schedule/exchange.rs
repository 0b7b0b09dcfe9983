//! Shuffles: which bucket a row goes to, and which buckets make a partition.

use std::ops::Range;

use arrow::array::{AsArray, UInt32Array};
use arrow::datatypes::Int32Type;

use crate::base::{Batch, DataType, Result, lock};
use crate::exec::sort::Sorter;
use crate::functions::hashes::murmur_rows;
use crate::functions::random::XorShift;
use crate::plan::{Context, Partitions};
use crate::storage::{MapOutput, Piece, Shuffle};

/// Small buckets are merged until a partition has at least this many bytes.
const LEAST_BYTES: usize = 1 << 20;
/// About how many keys are sampled of each partition, to find the bounds of ranges.
const SAMPLES: usize = 2000;

/// `route` gets a partition's number, the rows of it before this batch, and the batch.
fn shuffle(
    input: &Partitions,
    buckets: usize,
    context: &Context,
    route: impl Fn(usize, usize, &Batch) -> Result<Vec<u32>> + Sync,
) -> Result<Shuffle> {
    let maps = context.job.run_stage(input.count, |index, task| {
        let (mut output, mut rows) = (MapOutput::default(), 0);
        for batch in input.open(index, task)? {
            let batch = batch?;
            if batch.rows > 0 {
                let routes = if buckets == 1 { vec![0; batch.rows] } else { route(index, rows, &batch)? };
                rows += batch.rows;
                output.add(batch, &routes, &context.job.memory)?;
            }
        }
        output.flush(&context.job.memory)?;
        Ok(output)
    })?;
    Ok(Shuffle { maps, buckets })
}

pub fn by_hash(
    input: &Partitions,
    keys: &[usize],
    types: &[DataType],
    buckets: usize,
    context: &Context,
) -> Result<Shuffle> {
    let types: Vec<_> = keys.iter().map(|at| types[*at].clone()).collect();
    shuffle(input, buckets, context, |_, _, batch| {
        Ok(murmur_rows(&batch.select(keys).columns, &types, batch.rows)
            .into_iter()
            .map(|hash| (hash as i32).rem_euclid(buckets as i32) as u32)
            .collect())
    })
}

pub fn by_id(input: &Partitions, key: usize, buckets: usize, context: &Context) -> Result<Shuffle> {
    shuffle(input, buckets, context, |_, _, batch| {
        Ok(batch.columns[key]
            .as_primitive::<Int32Type>()
            .iter()
            .map(|id| id.unwrap_or(0).rem_euclid(buckets as i32) as u32)
            .collect())
    })
}

pub fn round_robin(input: &Partitions, buckets: usize, context: &Context) -> Result<Shuffle> {
    shuffle(input, buckets, context, |index, before, batch| {
        let start = XorShift::new(index as i64).below(buckets as u64) as usize + 1 + before;
        Ok((start..start + batch.rows).map(|turn| (turn % buckets) as u32).collect())
    })
}

/// A stage's rows, and a sample of their keys, each with the number of rows that it stands for.
pub struct Sampled {
    pub rows: Vec<Vec<Piece>>,
    keys: Vec<(Vec<u8>, usize)>,
}

pub fn sampled(input: &Partitions, sorter: &Sorter, context: &Context) -> Result<Sampled> {
    let parts = context.job.run_stage(input.count, |index, task| {
        let (mut pieces, mut keys, mut seen) = (Vec::new(), Vec::new(), 0);
        for batch in input.open(index, task)? {
            let batch = batch?;
            seen += batch.rows;
            // The more rows have passed, the thinner the sample.
            let step = (seen / SAMPLES).clamp(1, batch.rows.max(1));
            let picked =
                batch.take(&UInt32Array::from_iter_values((step as u32 / 2..batch.rows as u32).step_by(step)))?;
            keys.extend(sorter.keys(&picked)?.iter().map(|key| (key.data().to_vec(), step)));
            pieces.push(Piece::keep(&batch, &context.job.memory)?);
        }
        Ok((pieces, keys))
    })?;
    let (rows, keys): (_, Vec<_>) = parts.into_iter().unzip();
    Ok(Sampled { rows, keys: keys.concat() })
}

/// At most `buckets` ranges of about equally many rows.
pub fn by_range(
    Sampled { rows, mut keys }: Sampled,
    sorter: &Sorter,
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
    shuffle(&Partitions::held(rows), bounds.len() + 1, context, |_, _, batch| {
        Ok(sorter
            .keys(batch)?
            .iter()
            .map(|key| bounds.partition_point(|bound| &bound[..] < key.data()) as u32)
            .collect())
    })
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

pub fn read(partitions: Vec<Vec<Piece>>) -> Partitions {
    Partitions::checked(partitions.len(), move |index, _| Ok(Piece::joined(partitions[index].clone())))
}

pub fn partitions(shuffle: Shuffle, fixed: bool, context: &Context) -> Partitions {
    let shares = shares(&[&shuffle], fixed, context);
    Partitions::checked(shares.len(), move |index, _| Ok(Piece::joined(shuffle.read(shares[index].clone()))))
}

pub fn bucket_count(context: &Context) -> usize {
    context.settings.size("spark.sql.shuffle.partitions")
}

/// Partitions in which rows with the same keys are together.
pub fn clustered(input: Partitions, keys: &[usize], types: &[DataType], context: &Context) -> Result<Partitions> {
    if input.count == 1 {
        return Ok(input);
    }
    Ok(partitions(
        by_hash(&input, keys, types, if keys.is_empty() { 1 } else { bucket_count(context) }, context)?,
        false,
        context,
    ))
}
