//! Shuffles: which bucket a row goes to, and which buckets make a partition.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{AsArray, UInt32Array};
use arrow::datatypes::Int32Type;

use crate::base::{Batch, DataType, Result};
use crate::exec::sort::Sorter;
use crate::functions::hashes::murmur_rows;
use crate::functions::random::XorShift;
use crate::plan::{Context, Partitions};
use crate::storage::{MapOutput, Shuffle};

/// Small buckets are merged until a partition has at least this many bytes.
const LEAST_BYTES: usize = 1 << 20;
/// How many keys are sampled for each range.
const SAMPLES: usize = 100;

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
                output.add(batch, &routes, buckets)?;
            }
        }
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

/// At most `buckets` ranges of about equally many rows. The input is held, to be sampled.
pub fn by_range(input: Vec<Vec<Batch>>, sorter: &Sorter, buckets: usize, context: &Context) -> Result<Shuffle> {
    let step = (input.iter().flatten().map(|batch| batch.rows).sum::<usize>() / (buckets * SAMPLES)).max(1);
    let mut samples = Vec::new();
    for batch in input.iter().flatten() {
        let keys = sorter.keys(&batch.take(&UInt32Array::from_iter_values((0..batch.rows as u32).step_by(step)))?)?;
        samples.extend(keys.iter().map(|key| key.data().to_vec()));
    }
    samples.sort_unstable();
    let mut bounds: Vec<_> = (1..buckets)
        .filter_map(|bucket| samples.get((bucket * samples.len()).div_ceil(buckets).checked_sub(1)?))
        .collect();
    bounds.dedup();
    shuffle(&Partitions::held(input), bounds.len() + 1, context, |_, _, batch| {
        Ok(sorter
            .keys(batch)?
            .iter()
            .map(|key| bounds.partition_point(|bound| &bound[..] < key.data()) as u32)
            .collect())
    })
}

/// The buckets of each partition, the same for all these shuffles. With adaptive execution, and
/// unless `fixed`, neighbours are merged up to a size that suits the data and the threads.
pub fn shares(shuffles: &[&Shuffle], fixed: bool, context: &Context) -> Vec<Range<usize>> {
    let (settings, mut sizes) = (&context.settings, vec![0; shuffles[0].buckets]);
    if fixed
        || !settings.flag("spark.sql.adaptive.enabled")
        || !settings.flag("spark.sql.adaptive.coalescePartitions.enabled")
    {
        return (0..sizes.len()).map(|bucket| bucket..bucket + 1).collect();
    }
    shuffles.iter().for_each(|shuffle| shuffle.add_sizes(&mut sizes));
    let target = (sizes.iter().sum::<usize>() / settings.threads)
        .max(LEAST_BYTES)
        .min(settings.size("spark.sql.adaptive.advisoryPartitionSizeInBytes"));
    let (mut shares, mut start, mut filled) = (Vec::new(), 0, 0);
    for (bucket, size) in sizes.iter().enumerate() {
        if filled >= target && *size > 0 {
            shares.push(start..bucket);
            (start, filled) = (bucket, 0);
        }
        filled += size;
    }
    shares.push(start..sizes.len());
    shares
}

pub fn read(shuffle: Shuffle, shares: Vec<Range<usize>>) -> Partitions {
    let shuffle = Arc::new(shuffle);
    Partitions::checked(shares.len(), move |index, _| {
        Ok(Box::new(shuffle.read(shares[index].clone()).into_iter().map(Ok)))
    })
}

pub fn partitions(shuffle: Shuffle, fixed: bool, context: &Context) -> Partitions {
    let shares = shares(&[&shuffle], fixed, context);
    read(shuffle, shares)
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
