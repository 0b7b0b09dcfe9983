//! A quick test of whether an integer may be among the keys of the other side of a join.

use std::sync::{Arc, Mutex};

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use serde::{Deserialize, Serialize};

use crate::base::{Result, fresh_id, integer_bounds, lock, mask_of};
use crate::storage::Piece;

/// Keys that lie further apart than this share bits.
const MOST_BITS: u64 = 1 << 25;

#[derive(Serialize, Deserialize)]
pub struct Sieve {
    pub id: u64,
    /// The other side's rows, and the position of their key.
    pub rows: Vec<Piece>,
    key: usize,
    /// A bit for each remainder by their number, a power of two. The first task to need them sets them.
    #[serde(skip)]
    bits: Mutex<Option<Arc<[u64]>>>,
}

impl Sieve {
    pub fn new(rows: Vec<Piece>, key: usize) -> Sieve {
        Sieve { id: fresh_id(), rows, key, bits: Mutex::default() }
    }

    fn bits(&self) -> Result<Arc<[u64]>> {
        let mut made = lock(&self.bits);
        if let Some(bits) = &*made {
            return Ok(bits.clone());
        }
        let keys = self
            .rows
            .iter()
            .map(|piece| Ok(piece.load()?.columns.swap_remove(self.key)))
            .collect::<Result<Vec<_>>>()?;
        let bounds = keys.iter().filter_map(integer_bounds).reduce(|all, own| (all.0.min(own.0), all.1.max(own.1)));
        // Keys outside the bounds fall on free bits too, if there are some to spare.
        let spread = bounds.map_or(0, |(low, high)| high.abs_diff(low)).max(16 * Piece::totals(&self.rows).0 as u64);
        let count = spread.clamp(1 << 16, MOST_BITS).next_power_of_two() as usize;
        let mut bits = vec![0; count / 64];
        for column in keys {
            with_integers!(
                column,
                |values| for place in values.iter().map(|key| *key as usize & (count - 1)) {
                    bits[place / 64] |= 1 << (place % 64);
                },
                ()
            );
        }
        Ok(made.insert(bits.into()).clone())
    }

    /// False only where the key is not among them.
    pub fn test(&self, keys: &ArrayRef) -> Result<BooleanArray> {
        let bits = self.bits()?;
        let (bits, last) = (&bits[..], bits.len() - 1);
        let passed = with_integers!(
            keys,
            |values| mask_of(values, |key| bits[(key as usize / 64) & last] >> (key as usize % 64) & 1 != 0),
            BooleanBuffer::new_set(keys.len())
        );
        Ok(passed.into())
    }
}
