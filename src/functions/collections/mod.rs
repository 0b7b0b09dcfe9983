//! Arrays, maps and structs.

mod access;
mod arrays;
mod maps;

pub use access::{flat, position, with_nulls};

pub fn entries() -> Vec<super::Entry> {
    [access::entries(), arrays::entries(), maps::entries()].concat()
}
