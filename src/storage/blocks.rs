//! Rows that stay on a cluster.
//!
//! A task's output is one run of rows, kept in blocks. Others name a part of it by row numbers, so an
//! output that is computed again need not be cut into the same blocks.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use arrow::buffer::Buffer;

use super::{Piece, wire};
use crate::base::{BATCH_BYTES, BATCH_ROWS, Batch, Error, Result};

const BLOCK_BYTES: usize = 16 << 20;
/// A task reads a few outputs side by side, each from front to back.
const KEPT_BLOCKS: usize = 4;

/// Where an executor keeps blocks.
pub trait BlockStore {
    /// Takes the next block of this task's output.
    fn put(&self, rows: usize, block: Vec<u8>) -> Result<()>;

    /// The block that holds a row of an output, and its first row.
    fn fetch(&self, output: u64, row: usize) -> Result<(usize, Buffer)>;
}

/// The batches of a block, each with its output and its rows in that.
type Decoded = Vec<(u64, Range<usize>, Batch)>;

type Reading = (Rc<dyn BlockStore>, VecDeque<Decoded>);

thread_local!(static READING: RefCell<Option<Reading>> = const { RefCell::new(None) });

/// Lets pieces that are on the cluster be loaded on this thread, while it does `work`.
pub fn reading_from<T>(store: Rc<dyn BlockStore>, work: impl FnOnce() -> T) -> T {
    READING.set(Some((store, VecDeque::new())));
    let result = work();
    READING.take();
    result
}

pub(super) fn load(output: u64, mut rows: Range<usize>) -> Result<Batch> {
    READING.with_borrow_mut(|reading| {
        let (store, kept) = reading.as_mut().ok_or_else(|| Error::internal("the driver read a cluster's block"))?;
        let mut parts = Vec::new();
        while !rows.is_empty() {
            let holds = |(own, range, _): &&(u64, Range<usize>, Batch)| *own == output && range.contains(&rows.start);
            if !kept.iter().flatten().any(|batch| holds(&batch)) {
                let (mut end, block) = store.fetch(output, rows.start)?;
                let placed = wire::decode_own(block)?.into_iter().map(|batch| {
                    end += batch.rows;
                    (output, end - batch.rows..end, batch)
                });
                kept.push_front(placed.collect());
                kept.truncate(KEPT_BLOCKS);
            }
            let (_, range, batch) =
                kept.iter().flatten().find(holds).ok_or_else(|| Error::internal("a block lacks its rows"))?;
            let end = range.end.min(rows.end);
            parts.push(batch.slice(rows.start - range.start, end - rows.start));
            rows.start = end;
        }
        Batch::concat(&parts)
    })
}

/// Writes a task's output.
pub struct BlockWriter<'a> {
    store: &'a dyn BlockStore,
    output: u64,
    /// The rows and bytes of the piece that is being gathered.
    open: (Vec<Batch>, usize, usize),
    block: (Vec<Batch>, usize),
    rows: usize,
}

impl<'a> BlockWriter<'a> {
    pub fn new(store: &'a dyn BlockStore, output: u64) -> Self {
        BlockWriter { store, output, open: Default::default(), block: Default::default(), rows: 0 }
    }

    /// Gives a piece once there are enough rows for one.
    pub fn push(&mut self, batch: Batch) -> Result<Option<Piece>> {
        (self.open.1, self.open.2) = (self.open.1 + batch.rows, self.open.2 + batch.bytes());
        self.open.0.push(batch);
        if self.open.1 >= BATCH_ROWS / 2 || self.open.2 >= BATCH_BYTES / 2 { self.close_piece() } else { Ok(None) }
    }

    fn close_piece(&mut self) -> Result<Option<Piece>> {
        let (batches, rows, bytes) = std::mem::take(&mut self.open);
        if rows == 0 {
            return Ok(None);
        }
        if self.block.1 + bytes > BLOCK_BYTES {
            self.close_block()?;
        }
        self.block.0.push(Batch::concat(&batches)?);
        (self.block.1, self.rows) = (self.block.1 + bytes, self.rows + rows);
        Ok(Some(Piece::remote(self.output, self.rows - rows..self.rows, bytes)))
    }

    fn close_block(&mut self) -> Result<()> {
        let (batches, _) = std::mem::take(&mut self.block);
        if batches.is_empty() {
            return Ok(());
        }
        self.store.put(batches.iter().map(|batch| batch.rows).sum(), wire::encode_batches(&batches)?)
    }

    /// Gives the last piece.
    pub fn finish(mut self) -> Result<Option<Piece>> {
        let last = self.close_piece()?;
        self.close_block().map(|()| last)
    }
}
