//! A batch at rest: in memory while the budget has room, else on disk; or on a cluster.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{blocks, wire};
use crate::base::portable::Handle;
use crate::base::{Batch, Error, Result, Stream};
use crate::runtime::{Lease, Memory, Spilled, Stay};

/// Batches are joined until they have this many rows or bytes.
const ENOUGH: (usize, usize) = (4096, 1 << 20);

#[derive(Clone, Debug)]
enum Place {
    Memory {
        batch: Batch,
        _lease: Option<Arc<Lease>>,
    },
    Disk(Spilled),
    /// Rows of a task's output. On the driver, `holder` keeps its blocks.
    Remote {
        output: u64,
        start: usize,
        holder: Option<Handle>,
    },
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
    pub fn leased(batch: &Batch, memory: &Memory, stay: Stay) -> Option<Piece> {
        let bytes = batch.bytes();
        let place =
            Place::Memory { _lease: Some(Arc::new(memory.lease(bytes, stay)?)), batch: batch.compacted().ok()? };
        Some(Piece { rows: batch.rows, bytes, place })
    }

    pub fn spilled(batch: &Batch, memory: &Memory) -> Result<Piece> {
        Ok(Piece {
            rows: batch.rows,
            bytes: batch.bytes(),
            place: Place::Disk(memory.spill(&lz4_flex::block::compress_prepend_size(&wire::encode_batch(batch)?))?),
        })
    }

    pub(super) fn remote(output: u64, rows: Range<usize>, bytes: usize) -> Piece {
        Piece { rows: rows.len(), bytes, place: Place::Remote { output, start: rows.start, holder: None } }
    }

    pub fn keep_alive(&mut self, blocks: &Handle) {
        if let Place::Remote { holder, .. } = &mut self.place {
            *holder = Some(blocks.clone());
        }
    }

    /// Its output's holder, its rows in that output, and its bytes.
    pub fn on_cluster(&self) -> Option<(Handle, Range<usize>, usize)> {
        let Place::Remote { start, holder, .. } = &self.place else { return None };
        Some((holder.clone()?, *start..start + self.rows, self.bytes))
    }

    pub fn keep(batch: &Batch, memory: &Memory) -> Result<Piece> {
        Piece::keep_for(batch, memory, Stay::Long)
    }

    pub fn keep_for(batch: &Batch, memory: &Memory, stay: Stay) -> Result<Piece> {
        Piece::leased(batch, memory, stay).map_or_else(|| Piece::spilled(batch, memory), Ok)
    }

    pub fn keep_all(rows: Stream, memory: &Memory) -> Result<Vec<Piece>> {
        rows.filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.rows == 0))
            .map(|batch| Piece::keep(&batch?, memory))
            .collect()
    }

    pub fn load(&self) -> Result<Batch> {
        match &self.place {
            Place::Memory { batch, .. } => Ok(batch.clone()),
            Place::Disk(spilled) => wire::decode_batch(
                lz4_flex::block::decompress_size_prepended(&spilled.read()?).map_err(Error::internal)?,
            ),
            Place::Remote { output, start, .. } => blocks::load(*output, *start..start + self.rows),
        }
    }

    /// Some rows of a piece that is not on disk, under the same lease.
    pub(super) fn slice(&self, start: usize, rows: usize) -> Piece {
        let mut part = Piece { rows, bytes: self.bytes * rows / self.rows, place: self.place.clone() };
        match &mut part.place {
            Place::Memory { batch, .. } => *batch = batch.slice(start, rows),
            Place::Remote { start: first, .. } => *first += start,
            Place::Disk(_) => {}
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

/// Rows that are on the cluster travel by name, and all others as they are.
#[derive(Serialize, Deserialize)]
enum Sent {
    Rows(#[serde(with = "serde_bytes")] Vec<u8>),
    Remote(u64, Range<usize>, usize),
}

impl Serialize for Piece {
    fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        let sent = match self.place {
            Place::Remote { output, start, .. } => Ok(Sent::Remote(output, start..start + self.rows, self.bytes)),
            _ => self.load().and_then(|batch| wire::encode_batch(&batch)).map(Sent::Rows),
        };
        sent.map_err(serde::ser::Error::custom)?.serialize(out)
    }
}

impl<'de> Deserialize<'de> for Piece {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Piece, D::Error> {
        match Sent::deserialize(input)? {
            Sent::Rows(bytes) => wire::decode_batch(bytes).map(Piece::free).map_err(serde::de::Error::custom),
            Sent::Remote(output, rows, bytes) => Ok(Piece::remote(output, rows, bytes)),
        }
    }
}
