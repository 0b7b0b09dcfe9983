//! SQL functions, by family. Each is one [`Entry`]: a signature and a kernel, or a definition in SQL.

#[macro_use]
mod rows;

pub mod aggregate;
mod arithmetic;
pub mod cast;
pub mod collections;
pub mod compare;
mod conditional;
pub mod datetime;
pub mod decimal;
mod digests;
pub mod distributions;
mod entry;
pub mod hashes;
mod math;
mod memo;
pub mod parse;
pub mod random;
pub mod semi;
mod strings;
pub mod text;
mod vectors;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use entry::{Body, Call, Entry};
pub use vectors::dense_values;

/// What a family's file needs.
mod prelude {
    pub use std::sync::Arc;

    pub use arrow::array::{Array, ArrayRef, AsArray};

    pub use super::entry::{Call, Entry, aggregate, scalar, sql};
    pub use super::rows::{Given, Rest, Texts, row_count};
    pub use crate::base::{DataType, Error, Field, Result, Value, spread};
}

static REGISTRY: LazyLock<HashMap<&'static str, Vec<Entry>>> = LazyLock::new(|| {
    let families = [
        aggregate::entries,
        arithmetic::entries,
        cast::entries,
        collections::entries,
        compare::entries,
        conditional::entries,
        datetime::entries,
        digests::entries,
        distributions::entries,
        hashes::entries,
        math::entries,
        semi::entries,
        strings::entries,
        vectors::entries,
    ];
    let mut registry: HashMap<_, Vec<_>> = HashMap::new();
    for entry in families.iter().flat_map(|family| family()) {
        entry.names().for_each(|name| registry.entry(name).or_default().push(entry));
    }
    registry
});

/// A function's name as the registry holds it, and its overloads in the order to try them.
pub fn find(name: &str) -> Option<(&'static str, &'static [Entry])> {
    REGISTRY.get_key_value(name).map(|(name, entries)| (*name, &entries[..]))
}

/// Names that start with an underscore are parts of other functions.
pub fn public_names() -> impl Iterator<Item = &'static str> {
    REGISTRY.keys().copied().filter(|name| !name.starts_with('_'))
}
