//! The core of firesteel. Each module uses only those declared before it.

#[macro_use]
mod base;

mod runtime;

mod storage;

#[macro_use]
mod functions;

mod sim;

mod jit;

mod workers;

mod plan;

mod sql;

mod analyze;

mod formats;

mod exec;

mod tables;

mod schedule;

mod session;

mod bindings;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
