//! A bit for each row.

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;

use super::dispatch::vectorised;

/// Where a test holds, worked out in vector lanes.
#[inline(always)]
pub fn mask_of<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    mask_of_pairs(values, values, |value, _| test(value))
}

#[inline(always)]
pub fn mask_of_pairs<T: Copy>(left: &[T], right: &[T], test: impl Fn(T, T) -> bool) -> BooleanBuffer {
    let ((lefts, left_rest), (rights, right_rest)) = (left.as_chunks::<64>(), right.as_chunks::<64>());
    let mut words = vec![0u64; lefts.len() + 1];
    vectorised!(for ((word, left), right) in words.iter_mut().zip(lefts).zip(rights) {
        let mut flags = [0u8; 64];
        for at in 0..64 {
            flags[at] = u8::from(test(left[at], right[at]));
        }
        // The product gathers the lowest bits of eight bytes in its highest byte.
        for (at, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
            *word |= u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * at);
        }
    });
    words[lefts.len()] =
        left_rest.iter().zip(right_rest).rfold(0, |word, (left, right)| word << 1 | u64::from(test(*left, *right)));
    BooleanBuffer::new(words.into(), 0, left.len())
}

/// Set at these places only.
pub fn mask_at(places: impl IntoIterator<Item = usize>, rows: usize) -> BooleanBuffer {
    let mut bits = BooleanBufferBuilder::new(rows);
    bits.append_n(rows, false);
    places.into_iter().for_each(|row| bits.set_bit(row, true));
    bits.finish()
}
