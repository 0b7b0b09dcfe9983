//! A join whose built side may not fit in memory. Both sides are cut by their keys until it does;
//! where one key has too many rows for that, they are built a chunk at a time.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::join::{Joining, Pass, Table};
use super::lazy;
use super::spill::{LEVELS, front, split};
use crate::base::{Result, Stream};
use crate::storage::Piece;

pub fn join(probing: Stream, built: Vec<Piece>, level: u64, joining: Joining) -> Stream {
    lazy(move || {
        let task = joining.place.task.clone();
        let (room, (rows, bytes)) = (task.job.memory.share / 2, Piece::totals(&built));
        let keys: Vec<_> = (0..joining.join.null_safe.len()).collect();
        if bytes + 16 * rows <= room {
            let table = Table::build(Piece::stream(built).collect::<Result<_>>()?, &joining.join)?;
            return Ok(joining.probe(probing, Arc::new(table), None));
        }
        if keys.is_empty() || level == LEVELS {
            return in_chunks(probing, built, room, joining);
        }
        let parts =
            split(probing, &keys, level, &task)?.into_iter().zip(split(Piece::joined(built), &keys, level, &task)?);
        Ok(Box::new(parts.flat_map(move |(probing, built)| {
            // A part that kept most of the rows will not get smaller.
            let level = if Piece::totals(&built).0 * 2 > rows { LEVELS } else { level + 1 };
            join(Piece::joined(probing), built, level, joining.clone())
        })))
    })
}

fn in_chunks(probing: Stream, built: Vec<Piece>, room: usize, joining: Joining) -> Result<Stream> {
    let probing = Piece::keep_all(probing, &joining.place.task.job.memory)?;
    let matched = Rc::new(RefCell::new(vec![false; Piece::totals(&probing).0]));
    let (mut built, mut last) = (Piece::joined(built), false);
    let passes = std::iter::from_fn(move || {
        (!last).then(|| {
            let chunk;
            (chunk, last) = front(&mut built, room).inspect_err(|_| last = true)?;
            let (table, pass) =
                (Table::build(chunk, &joining.join)?, Pass { matched: matched.clone(), before: 0, last });
            Ok(joining.probe(Piece::stream(probing.clone()), Arc::new(table), Some(pass)))
        })
    });
    Ok(Box::new(passes.flat_map(|pass| lazy(|| pass))))
}
