//! One error type, which carries the Python class and Spark's error condition.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::portable::{Handle, Name, interned};

/// What went wrong, named after the exception that Python raises for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    Analysis,
    Parse,
    Arithmetic,
    NumberFormat,
    DateTime,
    IllegalArgument,
    ArrayIndex,
    Runtime,
    Upgrade,
    Unsupported,
    Type,
    Value,
    /// A user's function raised.
    Python,
    /// A file, a worker or the job as a whole failed.
    Job,
}

impl Class {
    pub fn python_name(self) -> &'static str {
        match self {
            Class::Analysis => "AnalysisException",
            Class::Parse => "ParseException",
            Class::Arithmetic => "ArithmeticException",
            Class::NumberFormat => "NumberFormatException",
            Class::DateTime => "DateTimeException",
            Class::IllegalArgument => "IllegalArgumentException",
            Class::ArrayIndex => "ArrayIndexOutOfBoundsException",
            Class::Runtime => "SparkRuntimeException",
            Class::Upgrade => "SparkUpgradeException",
            Class::Unsupported => "UnsupportedOperationException",
            Class::Type => "PySparkTypeError",
            Class::Value => "PySparkValueError",
            Class::Python => "PythonException",
            Class::Job => "SparkException",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Details {
    pub class: Class,
    #[serde(deserialize_with = "interned")]
    pub condition: Name,
    pub message: String,
    /// The exception of the Python code that the core called.
    #[serde(skip)]
    pub cause: Option<Handle>,
}

/// Boxed, so that a `Result` for each row stays small.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error(Box<Details>);

pub type Result<T> = std::result::Result<T, Error>;

macro_rules! error {
    ($class:ident, $condition:expr, $($message:tt)+) => {
        $crate::base::Error::new($crate::base::Class::$class, $condition, format!($($message)+))
    };
}

macro_rules! fail {
    ($($details:tt)+) => { return Err(error!($($details)+)) };
}

macro_rules! unsupported {
    ($($what:tt)+) => {
        fail!(Unsupported, "UNSUPPORTED_FEATURE", "firesteel does not support {}.", format!($($what)+))
    };
}

impl Error {
    #[cold]
    pub fn new(class: Class, condition: &'static str, message: String) -> Self {
        Error(Box::new(Details { class, condition, message, cause: None }))
    }

    pub fn caused_by(mut self, cause: Handle) -> Self {
        self.0.cause = Some(cause);
        self
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        error!(Job, "INTERNAL_ERROR", "This is a fault in firesteel: {cause}")
    }
}

impl std::ops::Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl From<arrow::error::ArrowError> for Error {
    fn from(cause: arrow::error::ArrowError) -> Self {
        Error::internal(cause)
    }
}

impl From<datafusion_common::DataFusionError> for Error {
    fn from(cause: datafusion_common::DataFusionError) -> Self {
        Error::internal(cause)
    }
}

/// The names most like `wanted`, as a sentence for an error message.
pub fn nearest<S: AsRef<str>>(wanted: &str, names: impl IntoIterator<Item = S>) -> String {
    let wanted: String = wanted.to_lowercase().chars().take(100).collect();
    let mut names: Vec<S> = names.into_iter().collect();
    names.sort_by_cached_key(|name| {
        (strsim::levenshtein(&wanted, &name.as_ref().to_lowercase()), name.as_ref().to_string())
    });
    let quoted: Vec<_> = names.iter().take(5).map(|name| format!("`{}`", name.as_ref())).collect();
    if quoted.is_empty() { String::new() } else { format!(" Did you mean {}?", quoted.join(", ")) }
}
