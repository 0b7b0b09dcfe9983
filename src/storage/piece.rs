//! A batch at rest: in memory while the budget has room, else on disk.

use std::sync::Arc;

use super::wire;
use crate::base::{Batch, Result, Stream};
use crate::runtime::{Lease, Memory, Spilled};

/// Batches are joined until they have this many rows or bytes.
const ENOUGH: (usize, usize) = (4096, 1 << 20);

#[derive(Clone, Debug)]
enum Place {
    Memory { batch: Batch, _lease: Option<Arc<Lease>> },
    Disk(Spilled),
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub rows: usize,
    pub bytes: usize,
    place: Place,
}

impl Piece {
    /// Outside the budget: rows that the user holds, or that an operator counts as its own.
    pub fn free(batch: Batch) -> Piece {
        Piece { rows: batch.rows, bytes: batch.bytes(), place: Place::Memory { batch, _lease: None } }
    }

    /// `None` if the budget has no room.
    pub fn leased(batch: &Batch, memory: &Memory) -> Option<Piece> {
        let bytes = batch.bytes();
        let place = Place::Memory { _lease: Some(Arc::new(memory.lease(bytes)?)), batch: batch.compacted().ok()? };
        Some(Piece { rows: batch.rows, bytes, place })
    }

    pub fn spilled(batch: &Batch, memory: &Memory) -> Result<Piece> {
        Ok(Piece {
            rows: batch.rows,
            bytes: batch.bytes(),
            place: Place::Disk(memory.spill(&wire::encode_batch(batch)?)?),
        })
    }

    pub fn keep(batch: &Batch, memory: &Memory) -> Result<Piece> {
        Piece::leased(batch, memory).map_or_else(|| Piece::spilled(batch, memory), Ok)
    }

    pub fn keep_all(rows: Stream, memory: &Memory) -> Result<Vec<Piece>> {
        rows.filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.rows == 0))
            .map(|batch| Piece::keep(&batch?, memory))
            .collect()
    }

    pub fn load(&self) -> Result<Batch> {
        match &self.place {
            Place::Memory { batch, .. } => Ok(batch.clone()),
            Place::Disk(spilled) => wire::decode_batch(spilled.read()?),
        }
    }

    /// Some rows of a piece that is in memory, under the same lease.
    pub(super) fn slice(&self, start: usize, rows: usize) -> Piece {
        let mut part = Piece { rows, bytes: self.bytes * rows / self.rows, place: self.place.clone() };
        if let Place::Memory { batch, .. } = &mut part.place {
            *batch = batch.slice(start, rows);
        }
        part
    }

    pub fn stream(pieces: Vec<Piece>) -> Stream {
        Box::new(pieces.into_iter().map(|piece| piece.load()))
    }

    /// As [`Piece::stream`], with small pieces joined.
    pub fn joined(pieces: Vec<Piece>) -> Stream {
        let mut pieces = pieces.into_iter();
        Box::new(std::iter::from_fn(move || {
            let (mut run, mut rows, mut bytes) = (Vec::new(), 0, 0);
            while rows < ENOUGH.0
                && bytes < ENOUGH.1
                && let Some(piece) = pieces.next()
            {
                (rows, bytes) = (rows + piece.rows, bytes + piece.bytes);
                run.push(piece);
            }
            (!run.is_empty()).then(|| Batch::concat(&run.iter().map(Piece::load).collect::<Result<Vec<_>>>()?))
        }))
    }

    /// The rows and the bytes of them all.
    pub fn totals<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> (usize, usize) {
        pieces.into_iter().fold((0, 0), |(rows, bytes), piece| (rows + piece.rows, bytes + piece.bytes))
    }
}
