//! Dates, timestamps and intervals.

mod conversions;
mod fields;
pub mod patterns;
mod shifts;

pub use shifts::shifted;

pub fn entries() -> Vec<super::Entry> {
    [conversions::entries(), fields::entries(), shifts::entries()].concat()
}
