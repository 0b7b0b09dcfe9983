//! The rules of CSV and JSON, a record at a time. Files and the SQL functions both use them.

pub mod csv;
mod functions;
pub mod json;
pub mod json_syntax;
mod options;

pub use functions::entries;
pub use options::{Mode, Options, Times};
