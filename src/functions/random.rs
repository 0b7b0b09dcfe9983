//! Spark's random numbers, and the other columns that depend on a row's place in its partition.

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::hashes::murmur;
use crate::base::{Builder, DataType, Value};

/// Marsaglia's xorshift behind the methods of `java.util.Random`.
pub struct XorShift {
    state: u64,
    spare_normal: Option<f64>,
}

impl XorShift {
    pub fn new(seed: i64) -> Self {
        let low = murmur(0x3c07_4a61, &seed.to_be_bytes());
        XorShift { state: u64::from(murmur(low, &seed.to_be_bytes())) << 32 | u64::from(low), spare_normal: None }
    }

    #[inline]
    fn bits(&mut self, count: u32) -> u64 {
        self.state ^= self.state << 21;
        self.state ^= self.state >> 35;
        self.state ^= self.state << 4;
        self.state & ((1 << count) - 1)
    }

    #[inline]
    pub fn uniform(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1u64 << 53) as f64
    }

    /// Marsaglia's polar method.
    fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let (x, y) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square != 0.0 {
                let factor = (-2.0 * libm::log(square) / square).sqrt();
                self.spare_normal = Some(y * factor);
                return x * factor;
            }
        }
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        if bound.is_power_of_two() { (bound * self.bits(31)) >> 31 } else { self.bits(31) % bound }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Draw {
    Uniform,
    Normal,
    Uuid,
    /// Letters and digits, this many.
    Text(usize),
    IncreasingId,
    PartitionId,
}

/// The state of one such column in one partition.
pub struct Drawing {
    generator: XorShift,
    /// For UUIDs.
    twister: rand_mt::Mt,
    partition: i64,
    rows: i64,
}

impl Draw {
    pub fn data_type(self) -> DataType {
        match self {
            Draw::Uniform | Draw::Normal => DataType::Double,
            Draw::Uuid | Draw::Text(_) => DataType::String,
            Draw::IncreasingId => DataType::Long,
            Draw::PartitionId => DataType::Int,
        }
    }
}

impl Drawing {
    pub fn new(seed: i64, partition: usize) -> Self {
        let seed = seed.wrapping_add(partition as i64);
        Drawing {
            generator: XorShift::new(seed),
            twister: rand_mt::Mt::new_with_key([(seed >> 32) as u32, seed as u32]),
            partition: partition as i64,
            rows: 0,
        }
    }

    pub fn next(&mut self, draw: Draw, rows: usize) -> ArrayRef {
        const ALPHABET: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        let (mut out, generator) = (Builder::new(&draw.data_type(), rows), &mut self.generator);
        for row in self.rows..self.rows + rows as i64 {
            out.push(&match draw {
                Draw::Uniform => Value::Float(generator.uniform()),
                Draw::Normal => Value::Float(generator.normal()),
                Draw::IncreasingId => Value::Int((self.partition << 33) + row),
                Draw::PartitionId => Value::Int(self.partition),
                Draw::Text(length) => Value::Text(
                    (0..length)
                        .map(|_| char::from(ALPHABET[(generator.bits(32) as i32 % 62).unsigned_abs() as usize]))
                        .collect(),
                ),
                Draw::Uuid => {
                    let [a, b, c, d] = [(); 4].map(|()| self.twister.next_u32());
                    Value::Text(format!(
                        "{a:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{d:08x}",
                        b >> 16,
                        b & 0xfff,
                        c >> 16 & 0x3fff | 0x8000,
                        c & 0xffff
                    ))
                }
            });
        }
        self.rows += rows as i64;
        out.finish()
    }
}
