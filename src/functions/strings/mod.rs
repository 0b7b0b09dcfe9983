//! Functions of text and bytes. Positions count characters, from 1.

mod basic;
mod encodings;
mod formatting;
mod patterns;
mod words;

pub fn entries() -> Vec<super::Entry> {
    [basic::entries(), encodings::entries(), formatting::entries(), patterns::entries(), words::entries()].concat()
}
