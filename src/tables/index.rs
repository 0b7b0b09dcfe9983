//! A segment's hash table from keys to rows.

use crate::base::Result;

pub fn slot_count(rows: usize) -> usize {
    rows + rows / 2 + 1
}

/// The slots that a hash may be in, in order.
fn probes(slots: usize, hash: u64) -> impl Iterator<Item = usize> {
    let first = ((u128::from(hash) * slots as u128) >> 64) as usize;
    (first..slots).chain(0..first)
}

fn row_if_alike(slot: u64, hash: u64) -> Option<usize> {
    ((slot >> 32) as u32 == hash as u32).then(|| (slot as u32).wrapping_sub(1) as usize)
}

/// The rows whose keys may have this hash.
pub fn candidates(slots: &[u64], hash: u64) -> impl Iterator<Item = usize> {
    let filled = probes(slots.len(), hash).map(|at| slots[at]).take_while(|slot| *slot != 0);
    filled.filter_map(move |slot| row_if_alike(slot, hash))
}

/// `meet` gets an earlier and a later row of the same hash. If their keys are the same too, it gives
/// the one that stays.
pub fn build(hashes: &[u64], mut meet: impl FnMut(usize, usize) -> Result<Option<usize>>) -> Result<Vec<u64>> {
    let mut slots = vec![0; slot_count(hashes.len())];
    for (row, hash) in hashes.iter().enumerate() {
        for at in probes(slots.len(), *hash) {
            let stays = match row_if_alike(slots[at], *hash) {
                _ if slots[at] == 0 => Some(row),
                Some(earlier) => meet(earlier, row)?,
                None => None,
            };
            if let Some(row) = stays {
                slots[at] = hash << 32 | (row as u64 + 1);
                break;
            }
        }
    }
    Ok(slots)
}
