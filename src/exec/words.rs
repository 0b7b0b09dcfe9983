//! Keys as a few machine words each, and a hash table that numbers them.

use arrow::array::{Array, ArrayRef, AsArray, LargeStringArray};
use arrow::datatypes::{DataType as Stored, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};
use hashbrown::HashMap;

pub const ABSENT: u32 = u32::MAX;
const MOST_COLUMNS: usize = 8;
/// The longest text that its two words hold, beside its length.
const SHORT: usize = 15;
const LONG: u64 = 0xff << 56;
/// A table this large has left the processor's nearest caches.
const CACHED_SLOTS: usize = 1 << 15;

pub fn width_of(column: &ArrayRef) -> Option<usize> {
    match column.data_type() {
        Stored::LargeUtf8 | Stored::Decimal128(..) => Some(2),
        Stored::Boolean => Some(1),
        other => other.primitive_width().map(|_| 1),
    }
}

/// Whether words serve these keys well: few columns, none nested, and text that is mostly short.
pub fn suit(columns: &[ArrayRef]) -> bool {
    let is_short = |texts: &LargeStringArray| {
        texts.offsets().lengths().filter(|length| *length > SHORT).count() * 4 <= texts.len()
    };
    columns.len() <= MOST_COLUMNS
        && columns.iter().all(|column| width_of(column).is_some() && column.as_string_opt().is_none_or(is_short))
}

/// Numbers keys in the order in which they first come. Null is a value like any other.
pub struct WordTable {
    /// Without the word that says which columns are null.
    width: usize,
    /// Whether there is such a word. It is added when the first null comes.
    has_mask: bool,
    keys: Vec<u64>,
    /// The high half of a key's hash above its number plus 1, or 0.
    slots: Vec<u64>,
    /// Long texts have numbers of their own, which stand in for them.
    long_texts: HashMap<Box<[u8]>, u64>,
    long_bytes: usize,
    seed: u64,
}

#[inline(always)]
fn folded(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn hash(key: &[u64], seed: u64) -> u64 {
    key.iter().fold(seed, |hash, word| folded(hash ^ word, 0x9e37_79b9_7f4a_7c15)).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

fn write_texts(texts: &LargeStringArray, out: &mut [u64], stride: usize, mut number: impl FnMut(&[u8]) -> u64) {
    let bytes = texts.value_data();
    for (ends, out) in texts.offsets().windows(2).zip(out.chunks_mut(stride)) {
        let (start, length) = (ends[0] as usize, (ends[1] - ends[0]) as usize);
        if length > SHORT {
            (out[0], out[1]) = (number(&bytes[start..start + length]), LONG);
            continue;
        }
        let window = bytes[start..].first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..length].copy_from_slice(&bytes[start..start + length]);
            padded
        });
        let packed = u128::from_le_bytes(window) & ((1 << (8 * length)) - 1);
        (out[0], out[1]) = (packed as u64, (packed >> 64) as u64 | (length as u64) << 56);
    }
}

/// The words of each row in turn. Floats must be canonical.
fn encode(columns: &[ArrayRef], stride: usize, has_mask: bool, mut number: impl FnMut(&[u8]) -> u64) -> Vec<u64> {
    let (mut words, mut place) = (vec![0; columns[0].len() * stride], 0);
    for (at, column) in columns.iter().enumerate().filter(|(_, column)| !column.is_empty()) {
        let (out, width) = (&mut words[place..], width_of(column).unwrap_or(1));
        macro_rules! each {
            ($values:expr, |$value:ident| $word:expr) => {
                out.chunks_mut(stride).zip($values).for_each(|(out, $value)| out[0] = $word)
            };
        }
        match column.data_type() {
            Stored::LargeUtf8 => write_texts(column.as_string(), out, stride, &mut number),
            Stored::Boolean => each!(column.as_boolean().values(), |flag| flag.into()),
            Stored::Int8 => each!(column.as_primitive::<Int8Type>().values(), |own| *own as u64),
            Stored::Int16 => each!(column.as_primitive::<Int16Type>().values(), |own| *own as u64),
            Stored::Int32 => each!(column.as_primitive::<Int32Type>().values(), |own| *own as u64),
            Stored::Int64 => each!(column.as_primitive::<Int64Type>().values(), |own| *own as u64),
            Stored::Float32 => each!(column.as_primitive::<Float32Type>().values(), |own| own.to_bits().into()),
            Stored::Float64 => each!(column.as_primitive::<Float64Type>().values(), |own| own.to_bits()),
            _ => {
                let numbers = column.as_primitive::<arrow::datatypes::Decimal128Type>().values();
                out.chunks_mut(stride)
                    .zip(numbers)
                    .for_each(|(out, own)| (out[0], out[1]) = (*own as u64, (own >> 64) as u64))
            }
        }
        for row in
            column.nulls().filter(|_| has_mask).map(|nulls| !nulls.inner()).iter().flat_map(|nulls| nulls.set_indices())
        {
            words[row * stride + place..][..width].fill(0);
            words[(row + 1) * stride - 1] |= 1 << at;
        }
        place += width;
    }
    words
}

/// Runs `$body` with `$width` as a constant where that is small, so that keys are compared in registers.
macro_rules! by_width {
    ($width:ident, $body:expr) => {
        match $width {
            1 => {
                let $width = 1;
                $body
            }
            2 => {
                let $width = 2;
                $body
            }
            3 => {
                let $width = 3;
                $body
            }
            4 => {
                let $width = 4;
                $body
            }
            _ => $body,
        }
    };
}

impl WordTable {
    /// For columns like these, which [`suit`].
    pub fn new(columns: &[ArrayRef], expected: usize) -> WordTable {
        WordTable {
            width: columns.iter().filter_map(width_of).sum(),
            has_mask: false,
            keys: Vec::new(),
            slots: vec![0; (2 * expected).next_power_of_two().max(256)],
            long_texts: HashMap::new(),
            long_bytes: 0,
            seed: rand::random(),
        }
    }

    fn stride(&self) -> usize {
        self.width + usize::from(self.has_mask)
    }

    pub fn count(&self) -> usize {
        self.keys.len() / self.stride()
    }

    pub fn bytes(&self) -> usize {
        8 * (self.keys.capacity() + self.slots.len()) + self.long_bytes
    }

    fn rehash(&mut self, slots: usize) {
        self.slots = vec![0; slots];
        for (number, key) in self.keys.chunks_exact(self.stride()).enumerate() {
            let hash = hash(key, self.seed);
            let mut at = (hash >> 32) as usize & (slots - 1);
            while self.slots[at] != 0 {
                at = (at + 1) & (slots - 1);
            }
            self.slots[at] = hash >> 32 << 32 | (number as u64 + 1);
        }
    }

    /// The key's number; or else the free slot for it.
    #[inline(always)]
    fn probe(&self, key: &[u64], hash: u64, width: usize) -> Result<u32, usize> {
        let mut at = (hash >> 32) as usize & (self.slots.len() - 1);
        loop {
            let slot = self.slots[at];
            let Some(number) = (slot as u32).checked_sub(1) else { return Err(at) };
            if slot >> 32 == hash >> 32 {
                let own = &self.keys[number as usize * width..][..width];
                if (0..width).fold(0, |differs, word| differs | own[word] ^ key[word]) == 0 {
                    return Ok(number);
                }
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    /// Loads the slots of many keys at once, where probing would wait for one after another.
    #[inline(always)]
    fn warm(&self, keys: &[u64], width: usize) {
        if self.slots.len() > CACHED_SLOTS {
            let slot = |key: &[u64]| self.slots[(hash(key, self.seed) >> 32) as usize & (self.slots.len() - 1)];
            std::hint::black_box(keys.chunks_exact(width).fold(0, |all, key| all ^ slot(key)));
        }
    }

    /// Appends each row's number to `numbers`, and the rows that bring a new key to `firsts`.
    pub fn insert(&mut self, columns: &[ArrayRef], numbers: &mut Vec<usize>, firsts: &mut Vec<u32>) {
        if !self.has_mask && columns.iter().any(|column| column.null_count() > 0) {
            self.keys = self.keys.chunks_exact(self.width).flat_map(|key| key.iter().copied().chain([0])).collect();
            self.has_mask = true;
            self.rehash(self.slots.len());
        }
        let (width, mut row) = (self.stride(), 0);
        let words = encode(columns, width, self.has_mask, |text| {
            let next = self.long_texts.len() as u64;
            self.long_texts.get(text).copied().unwrap_or_else(|| {
                self.long_bytes += text.len() + 48;
                self.long_texts.insert(text.into(), next);
                next
            })
        });
        let mut count = self.count();
        for keys in words.chunks(128 * width) {
            if 2 * (count + 128) > self.slots.len() {
                self.rehash(self.slots.len() * if self.slots.len() < CACHED_SLOTS { 4 } else { 2 });
            }
            by_width!(width, {
                self.warm(keys, width);
                numbers.extend(keys.chunks_exact(width).map(|key| {
                    let hash = hash(key, self.seed);
                    row += 1;
                    self.probe(key, hash, width).map_or_else(
                        |free| {
                            self.keys.extend_from_slice(key);
                            firsts.push(row - 1);
                            count += 1;
                            self.slots[free] = hash >> 32 << 32 | count as u64;
                            count - 1
                        },
                        |number| number as usize,
                    )
                }))
            });
        }
    }

    /// Each row's number, or [`ABSENT`]. What it gives for a row with a null means nothing.
    pub fn look_up(&self, columns: &[ArrayRef]) -> Vec<u32> {
        let (width, mut numbers) = (self.stride(), Vec::with_capacity(columns[0].len()));
        let words = encode(columns, width, false, |text| self.long_texts.get(text).copied().unwrap_or(u64::MAX));
        for keys in words.chunks(128 * width) {
            by_width!(width, {
                self.warm(keys, width);
                numbers.extend(
                    keys.chunks_exact(width).map(|key| self.probe(key, hash(key, self.seed), width).unwrap_or(ABSENT)),
                )
            });
        }
        numbers
    }
}
