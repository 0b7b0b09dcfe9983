//! The pool of Python processes, and the conversation with one of them.

pub mod message;
mod pool;
mod run;

pub use pool::Workers;
pub use run::{Place, PythonFunction, call, run};
