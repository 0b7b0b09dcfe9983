//! The back end and the runtime of the Python compiler.
//!
//! The front end, `firesteel.jit`, turns bytecode into the plain instructions that `_core.pyi`
//! lists. This module makes machine code of them, and holds what that code calls. An operation
//! gives `None` wherever CPython would raise or might differ, and the rows are then replayed there.

pub mod codec;
pub mod columns;
mod compile;
mod containers;
mod dictionary;
mod hashing;
mod heap;
mod numbers;
mod strings;
pub mod twister;

pub use compile::{Instruction, Program};
pub use dictionary::Dictionary;
pub use hashing::portable_hash;
pub use heap::{Heap, Item, MAX_NESTING, Tag, View};

type Operation = fn(&mut Heap, &[Item]) -> Option<Item>;

fn operation(name: &str) -> Option<Operation> {
    containers::operation(name).or_else(|| strings::operation(name)).or_else(|| numbers::operation(name))
}
