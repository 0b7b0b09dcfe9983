//! Shared tables: Arrow files that readers map into memory, with an index by key.
//!
//! A table is a folder. Its files never change, so a reader that has mapped them keeps its snapshot
//! even after they are deleted, and needs no lock. A commit writes new files, and then renames a new
//! manifest over the old one. All numbers are little-endian.
//!
//! - `manifest.json` has `format` (1), `version`, Spark's `schema`, the `keys`, and the `segments`,
//!   oldest first. Each has a `name`, its `rows`, the names of its `removals`, and how many rows
//!   those have `removed`.
//! - `NAME.arrow` holds a segment's rows, in Arrow's file format, uncompressed.
//! - `NAME.index` holds 64-bit words: the number of batches, the row at which each ends, and then a
//!   hash table with linear probing. A key's hash is Spark's `xxhash64`, and its first slot is
//!   `hash * slots >> 64`. A slot is 0, or the hash's low 32 bits above the row's number plus 1.
//! - `NAME.removed` holds the sorted 32-bit numbers of rows that were replaced or deleted.
//!
//! An upsert adds a segment with its rows, and removals for those that they replace. Segments, and
//! a segment's removals, are merged when the later ones have grown to half the size of the one
//! before. So there are few of them, and a row is copied a logarithmic number of times.

mod commit;
mod files;
mod index;
mod segment;
mod snapshot;

pub use commit::{Change, Repeated, commit};
pub use snapshot::Snapshot;
