//! Python's equality, order and hashes.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hasher};

use super::{Item, MAX_NESTING, Tag, View};

/// Python hashes numbers modulo this prime.
const MODULUS: u64 = (1 << 61) - 1;

/// The int that equals a float, if there is one in 64 bits.
fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && (-(2f64.powi(63))..2f64.powi(63)).contains(&number)).then_some(number as i64)
}

/// `None` for NaN and for what has no order.
pub fn order(left: Item, right: Item, depth: usize) -> Option<Ordering> {
    let mixed =
        |int: i64, float: f64| Some((int as f64).partial_cmp(&float)?.then(i128::from(int).cmp(&(float as i128))));
    match (left.view(), right.view()) {
        (View::Float(left), View::Float(right)) => left.partial_cmp(&right),
        (View::Float(float), _) => mixed(right.as_int()?, float).map(Ordering::reverse),
        (_, View::Float(float)) => mixed(left.as_int()?, float),
        (View::Str(left), View::Str(right)) => Some(left.cmp(right)),
        (View::Tuple(left), View::Tuple(right)) | (View::List(left), View::List(right)) => {
            for (left, right) in left.iter().zip(right) {
                if !equal(*left, *right, depth + 1)? {
                    return order(*left, *right, depth + 1);
                }
            }
            Some(left.len().cmp(&right.len()))
        }
        _ => Some(left.as_int()?.cmp(&right.as_int()?)),
    }
}

/// Within a container (`depth` above 0), whether NaN equals NaN depends on identity: `None`.
#[inline]
pub fn equal(left: Item, right: Item, depth: usize) -> Option<bool> {
    match (left.view(), right.view()) {
        (View::Str(left), View::Str(right)) => Some(left == right),
        (View::Int(left), View::Int(right)) => Some(left == right),
        (View::Float(left), View::Float(right)) => {
            (depth == 0 || !(left.is_nan() && right.is_nan())).then_some(left == right)
        }
        (View::Tuple(left), View::Tuple(right)) | (View::List(left), View::List(right)) => {
            equal_items(left, right, depth + 1)
        }
        (View::None, View::None) => Some(true),
        _ if left.tag >= Tag::DICT && right.tag >= Tag::DICT => None,
        _ if left.tag >= Tag::STR || right.tag >= Tag::STR => Some(false),
        _ => Some(order(left, right, depth) == Some(Ordering::Equal)),
    }
}

fn equal_items(left: &[Item], right: &[Item], depth: usize) -> Option<bool> {
    if depth > MAX_NESTING {
        return None;
    }
    for (left, right) in left.iter().zip(right) {
        if !equal(*left, *right, depth)? {
            return Some(false);
        }
    }
    Some(left.len() == right.len())
}

/// A hash for our own tables, the same for keys that are equal.
#[inline]
pub fn quick_hash(key: Item, depth: usize) -> Option<u64> {
    let hasher = foldhash::quality::FixedState::default();
    Some(match key.view() {
        View::Str(text) => hasher.hash_one(text.as_bytes()),
        View::None => 0,
        View::Float(number) if number.is_nan() => return None,
        View::Float(number) => hasher.hash_one(whole(number).unwrap_or(key.bits)),
        View::Tuple(items) if depth < MAX_NESTING => {
            items.iter().try_fold(1, |hash: u64, item| Some(hasher.hash_one((hash, quick_hash(*item, depth + 1)?))))?
        }
        _ => hasher.hash_one(key.as_int()?),
    })
}

/// `hash` of a number, or of a str under the hash seed 0.
pub fn python_hash(key: Item) -> Option<i64> {
    let signed = |magnitude: u64, negative: bool| if negative { -(magnitude as i64) } else { magnitude as i64 };
    let hash = match key.view() {
        View::Float(number) if number.is_nan() => return None,
        View::Float(number) if number.is_infinite() => signed(314_159, number < 0.0),
        View::Float(number) => {
            let (fraction, exponent) = libm::frexp(number.abs());
            let digits = u128::from((fraction * 2f64.powi(53)) as u64) << (exponent - 53).rem_euclid(61);
            signed((digits % u128::from(MODULUS)) as u64, number < 0.0)
        }
        View::Str("") => 0,
        View::Str(text) => {
            // CPython hashes the characters at the width of the widest.
            let mut hasher = siphasher::sip::SipHasher13::new_with_keys(0, 0);
            match text.chars().max().map_or(0, u32::from) {
                0..0x80 => hasher.write(text.as_bytes()),
                0x80..0x100 => text.chars().for_each(|c| hasher.write(&[c as u8])),
                0x100..0x1_0000 => text.chars().for_each(|c| hasher.write(&(c as u16).to_ne_bytes())),
                _ => text.chars().for_each(|c| hasher.write(&u32::from(c).to_ne_bytes())),
            }
            hasher.finish() as i64
        }
        _ => signed(key.as_int()?.unsigned_abs() % MODULUS, key.bits < 0),
    };
    Some(if hash == -1 { -2 } else { hash })
}

/// The hash by which PySpark chooses a key's partition.
pub fn portable_hash(key: Item) -> Option<i64> {
    match key.view() {
        View::None => Some(0),
        View::Tuple(items) => {
            let step = |hash: i64, item: &Item| Some((hash ^ portable_hash(*item)?).wrapping_mul(1_000_003) & i64::MAX);
            Some(items.iter().try_fold(0x34_5678, step)? ^ items.len() as i64)
        }
        _ => python_hash(key),
    }
}
