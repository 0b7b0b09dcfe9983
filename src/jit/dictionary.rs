//! Python's dict and set: entries in the order of insertion, and an index over them.

use super::hashing::{equal, quick_hash};
use super::heap::Sequence;
use super::{Heap, Item, Tag};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dictionary {
    entries: Sequence<[Item; 2]>,
    /// Open addressing. A used slot holds 32 bits of the hash, and the entry's position plus one.
    slots: Sequence<[u32; 2]>,
}

fn empty_slots(heap: &mut Heap, count: usize) -> Option<Sequence<[u32; 2]>> {
    let mut slots = Sequence::with_capacity(heap, count)?;
    (0..count / 8).try_for_each(|_| slots.extend(heap, &[[0; 2]; 8]))?;
    Some(slots)
}

impl Dictionary {
    /// An empty dict or set.
    pub fn create(heap: &mut Heap, tag: i64) -> Option<Item> {
        let table = Dictionary { entries: Sequence::with_capacity(heap, 0)?, slots: empty_slots(heap, 8)? };
        heap.place(tag, table)
    }

    pub fn entries(&self) -> &[[Item; 2]] {
        self.entries.items()
    }

    /// The key's slot, or the free one where it belongs.
    #[inline]
    fn slot(&self, key: Item, hash: u32) -> Option<usize> {
        let slots = self.slots.items();
        let mut at = hash as usize & (slots.len() - 1);
        while slots[at][1] != 0
            && !(slots[at][0] == hash && equal(self.entries()[slots[at][1] as usize - 1][0], key, 1)?)
        {
            at = (at + 1) & (slots.len() - 1);
        }
        Some(at)
    }

    /// The outer `None` is a key that we can't hash; the inner, one that is absent.
    pub fn get(&self, key: Item) -> Option<Option<Item>> {
        let position = self.slots.items()[self.slot(key, quick_hash(key, 0)? as u32)?][1];
        Some(position.checked_sub(1).map(|at| self.entries()[at as usize][1]))
    }

    /// The key's value, which is [`Tag::UNSET`] if the key is new.
    pub fn entry(&mut self, heap: &mut Heap, key: Item) -> Option<&mut Item> {
        if self.entries().len() * 2 >= self.slots.items().len() {
            self.grow(heap)?;
        }
        let hash = quick_hash(key, 0)? as u32;
        let at = self.slot(key, hash)?;
        if self.slots.items()[at][1] == 0 {
            self.entries.extend(heap, &[[key, Item { tag: Tag::UNSET, bits: 0 }]])?;
            self.slots.items_mut()[at] = [hash, u32::try_from(self.entries().len()).ok()?];
        }
        let position = self.slots.items()[at][1] as usize - 1;
        Some(&mut self.entries.items_mut()[position][1])
    }

    fn grow(&mut self, heap: &mut Heap) -> Option<()> {
        let count = self.slots.items().len() * 2;
        let mut larger = empty_slots(heap, count)?;
        for slot in self.slots.items().iter().filter(|slot| slot[1] != 0) {
            let mut at = slot[0] as usize & (count - 1);
            while larger.items()[at][1] != 0 {
                at = (at + 1) & (count - 1);
            }
            larger.items_mut()[at] = *slot;
        }
        self.slots = larger;
        Some(())
    }
}
