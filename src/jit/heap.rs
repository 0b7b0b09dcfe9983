//! Python values as compiled code holds them, in an arena that is freed all at once.
//!
//! Every `unsafe` in this module rests on one rule, which the front end keeps: an item's address
//! came from a heap that is still alive and was not cleared or released since, and one thread uses
//! it at a time.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use super::Dictionary;
use super::twister::Twister;

/// Deeper values, and those that contain themselves, are left to CPython.
pub const MAX_NESTING: usize = 100;
const CHUNK_WORDS: usize = 1 << 15;

pub struct Tag;

impl Tag {
    pub const NONE: i64 = 0;
    pub const BOOL: i64 = 1;
    pub const INT: i64 = 2;
    pub const FLOAT: i64 = 3;
    pub const STR: i64 = 4;
    pub const TUPLE: i64 = 5;
    pub const LIST: i64 = 6;
    pub const DICT: i64 = 7;
    pub const SET: i64 = 8;
    pub const GENERATOR: i64 = 9;
    pub const UNSET: i64 = -1;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Item {
    pub tag: i64,
    pub bits: i64,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Text {
    address: *const u8,
    bytes: usize,
    chars: usize,
}

/// A vector in the arena.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sequence<T> {
    address: *mut T,
    length: usize,
    capacity: usize,
}

pub enum View<'a> {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'a str),
    Tuple(&'a [Item]),
    List(&'a [Item]),
    Dict(&'a Dictionary),
    Set(&'a Dictionary),
    Other,
}

impl Item {
    pub const NONE: Item = Item { tag: Tag::NONE, bits: 0 };

    pub fn bool(flag: bool) -> Item {
        Item { tag: Tag::BOOL, bits: flag.into() }
    }

    pub fn int(number: i64) -> Item {
        Item { tag: Tag::INT, bits: number }
    }

    pub fn float(number: f64) -> Item {
        Item { tag: Tag::FLOAT, bits: number.to_bits() as i64 }
    }

    #[inline]
    fn target<'a, T>(self, tags: &[i64]) -> Option<&'a mut T> {
        // SAFETY: the tag says what the address holds; see the module's rule.
        tags.contains(&self.tag).then(|| unsafe { &mut *(self.bits as *mut T) })
    }

    #[inline]
    pub fn as_int(self) -> Option<i64> {
        matches!(self.tag, Tag::BOOL | Tag::INT).then_some(self.bits)
    }

    #[inline]
    pub fn as_str<'a>(self) -> Option<&'a str> {
        let text = self.target::<Text>(&[Tag::STR])?;
        // SAFETY: texts are made from `&str` only, and never changed.
        Some(unsafe { std::str::from_utf8_unchecked(std::slice::from_raw_parts(text.address, text.bytes)) })
    }

    /// The length of a str in characters.
    pub fn chars(self) -> usize {
        self.target::<Text>(&[Tag::STR]).map_or(0, |text| text.chars)
    }

    #[inline]
    pub fn as_items<'a>(self) -> Option<&'a [Item]> {
        Some(self.target::<Sequence<Item>>(&[Tag::TUPLE, Tag::LIST])?.items())
    }

    pub fn as_list<'a>(self) -> Option<&'a mut Sequence<Item>> {
        self.target(&[Tag::LIST])
    }

    pub fn as_dictionary<'a>(self) -> Option<&'a mut Dictionary> {
        self.target(&[Tag::DICT, Tag::SET])
    }

    pub fn as_twister<'a>(self) -> Option<&'a mut Twister> {
        self.target(&[Tag::GENERATOR])
    }

    #[inline]
    pub fn view<'a>(self) -> View<'a> {
        let view = match self.tag {
            Tag::NONE => Some(View::None),
            Tag::BOOL => Some(View::Bool(self.bits != 0)),
            Tag::INT => Some(View::Int(self.bits)),
            Tag::FLOAT => Some(View::Float(f64::from_bits(self.bits as u64))),
            Tag::STR => self.as_str().map(View::Str),
            Tag::TUPLE => self.as_items().map(View::Tuple),
            Tag::LIST => self.as_items().map(View::List),
            Tag::DICT => self.as_dictionary().map(|table| View::Dict(table)),
            _ => self.as_dictionary().map(|table| View::Set(table)),
        };
        view.unwrap_or(View::Other)
    }
}

impl<T: Copy> Sequence<T> {
    pub fn with_capacity(heap: &mut Heap, capacity: usize) -> Option<Self> {
        Some(Sequence { address: heap.allocate(capacity)?, length: 0, capacity })
    }

    #[inline]
    pub fn items(&self) -> &[T] {
        // SAFETY: the first `length` places have been written.
        unsafe { std::slice::from_raw_parts(self.address, self.length) }
    }

    #[inline]
    pub fn items_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `items`.
        unsafe { std::slice::from_raw_parts_mut(self.address, self.length) }
    }

    #[inline]
    pub fn extend(&mut self, heap: &mut Heap, added: &[T]) -> Option<()> {
        if self.length + added.len() > self.capacity {
            let capacity = (self.length + added.len()).max(self.capacity * 2).max(4);
            let address = heap.allocate::<T>(capacity)?;
            // SAFETY: the new memory is larger, and apart from the old, which stays valid.
            unsafe { address.copy_from_nonoverlapping(self.address, self.length) };
            (self.address, self.capacity) = (address, capacity);
        }
        // SAFETY: there is room, and `added` can't lie in the unused part.
        unsafe { self.address.add(self.length).copy_from_nonoverlapping(added.as_ptr(), added.len()) };
        self.length += added.len();
        Some(())
    }

    pub fn pop(&mut self) -> Option<T> {
        let last = *self.items().last()?;
        self.length -= 1;
        Some(last)
    }
}

pub struct Heap {
    /// Chunks past `current` are empty, and wait to be used again.
    chunks: Vec<Vec<MaybeUninit<u64>>>,
    current: usize,
    used: usize,
    words_before: usize,
    limit: usize,
}

impl Heap {
    pub fn new(limit: usize) -> Self {
        Heap { chunks: vec![Vec::with_capacity(256)], current: 0, used: 0, words_before: 0, limit }
    }

    pub fn size(&self) -> usize {
        (self.words_before + self.used) * 8
    }

    pub fn has_room(&self, bytes: usize) -> Option<()> {
        (self.size().checked_add(bytes)? <= self.limit).then_some(())
    }

    pub fn mark(&self) -> i64 {
        (self.current << 40 | self.used) as i64
    }

    pub fn release(&mut self, mark: i64) {
        while self.current > (mark >> 40) as usize {
            self.current -= 1;
            self.words_before -= self.chunks[self.current].capacity();
        }
        self.used = (mark as usize & ((1 << 40) - 1)).min(self.chunks[self.current].capacity());
    }

    #[inline]
    fn allocate<T>(&mut self, count: usize) -> Option<*mut T> {
        let words = count.checked_mul(size_of::<T>())?.div_ceil(8);
        if self.used + words > self.chunks[self.current].capacity() {
            self.next_chunk(words)?;
        }
        let address = self.chunks[self.current].as_mut_ptr().wrapping_add(self.used);
        self.used += words;
        Some(address.cast())
    }

    #[cold]
    fn next_chunk(&mut self, words: usize) -> Option<()> {
        self.has_room(words.checked_mul(8)?)?;
        self.words_before += self.chunks[self.current].capacity();
        (self.current, self.used) = (self.current + 1, 0);
        if self.chunks.get(self.current).is_none_or(|chunk| chunk.capacity() < words) {
            self.chunks.truncate(self.current);
            self.chunks.push(Vec::with_capacity(words.max(CHUNK_WORDS)));
        }
        Some(())
    }

    #[inline]
    pub(super) fn place<T: Copy>(&mut self, tag: i64, value: T) -> Option<Item> {
        let address = self.allocate::<T>(1)?;
        // SAFETY: the memory is fresh, and aligned to 8 bytes, which is all that our types need.
        unsafe { address.write(value) };
        Some(Item { tag, bits: address as i64 })
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> Option<Item> {
        let mut bytes = Sequence::with_capacity(self, text.len())?;
        bytes.extend(self, text.as_bytes())?;
        let chars = if text.is_ascii() { text.len() } else { text.chars().count() };
        self.place(Tag::STR, Text { address: bytes.address, bytes: text.len(), chars })
    }

    /// A tuple or a list.
    #[inline]
    pub fn sequence(&mut self, tag: i64, items: &[Item]) -> Option<Item> {
        let mut sequence = Sequence::with_capacity(self, items.len())?;
        sequence.extend(self, items)?;
        self.place(tag, sequence)
    }

    /// A tuple or a list of what `make` gives for each source.
    #[inline]
    pub fn collect<S>(
        &mut self,
        tag: i64,
        sources: impl Iterator<Item = S>,
        mut make: impl FnMut(&mut Heap, S) -> Option<Item>,
    ) -> Option<Item> {
        let mut sequence = Sequence::with_capacity(self, sources.size_hint().0)?;
        for source in sources {
            let item = make(self, source)?;
            sequence.extend(self, &[item])?;
        }
        self.place(tag, sequence)
    }
}
