//! Cuts an input that is too large for an operator into parts that keep each key together.

use std::rc::Rc;
use std::sync::Arc;

use datafusion_common::hash_utils::{RandomState, create_hashes};

use super::lazy;
use crate::base::{Batch, Result, Stream};
use crate::functions::compare::canonical;
use crate::runtime::Task;
use crate::storage::{MapOutput, Piece, Shuffle};

const PARTS: usize = 16;
/// What is still too large after this many cuts is one key, or a few.
pub const LEVELS: u64 = 4;

/// The first batches, up to about `bytes`, and whether that is all.
pub fn front(input: &mut Stream, bytes: usize) -> Result<(Vec<Batch>, bool)> {
    let (mut batches, mut held) = (Vec::new(), 0);
    while held <= bytes {
        let Some(batch) = input.next().transpose()? else { return Ok((batches, true)) };
        // An operator keeps some words for each row, beside the row.
        held += batch.bytes() + 16 * batch.rows;
        batches.extend(Some(batch.compacted()?).filter(|batch| batch.rows > 0));
    }
    Ok((batches, false))
}

pub fn rejoined(front: Vec<Batch>, rest: Stream) -> Stream {
    Box::new(front.into_iter().map(Ok).chain(rest))
}

/// Each level has a hash of its own.
pub fn split(input: Stream, keys: &[usize], level: u64, task: &Task) -> Result<Vec<Vec<Piece>>> {
    let (mut output, memory) = (MapOutput::brief(), &task.job.memory);
    for batch in input {
        let batch = task.check().and(batch)?;
        let mut hashes = vec![0; batch.rows];
        create_hashes(
            keys.iter().map(|at| canonical(&batch.columns[*at])).collect::<Vec<_>>(),
            &RandomState::with_seed(level + 1),
            &mut hashes,
        )?;
        let routes: Vec<_> =
            hashes.iter().map(|hash| (hash.wrapping_mul(0xd6e8_feb8_6659_fd93) >> 40) as u32 % PARTS as u32).collect();
        if batch.rows > 0 {
            output.add(batch, &routes, memory)?;
        }
    }
    output.flush(memory)?;
    let shuffle = Shuffle { maps: vec![output], buckets: PARTS };
    Ok((0..PARTS).map(|part| shuffle.read(part..part + 1)).collect())
}

pub type Work = Rc<dyn Fn(Stream) -> Result<Stream>>;

/// Runs `work`, which holds about as much as it reads, on parts that fit the task's share.
pub fn in_parts(mut input: Stream, keys: Rc<[usize]>, level: u64, task: Arc<Task>, work: Work) -> Stream {
    lazy(move || {
        if keys.is_empty() || level == LEVELS {
            return work(input);
        }
        let (front, whole) = front(&mut input, task.job.memory.share / 2)?;
        if whole {
            return work(Box::new(front.into_iter().map(Ok)));
        }
        let parts = split(rejoined(front, input), &keys, level, &task)?.into_iter();
        Ok(Box::new(
            parts.flat_map(move |part| {
                in_parts(Piece::joined(part), keys.clone(), level + 1, task.clone(), work.clone())
            }),
        ))
    })
}
