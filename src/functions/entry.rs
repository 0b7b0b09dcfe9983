//! How a function is declared, and what its kernel is told.
//!
//! A signature reads `lpad other_name(string, int, string = ' ') -> string`.
//!
//! - A parameter is a type, or one of the classes that `analyze::signature` lists. `T` is the common
//!   type of all the `T`s. `const` before it demands a constant; `?` after it makes it optional,
//!   and `...` repeats it.
//! - The result is a type, `T`, `$0` (the first argument's type), `element` (of that) or `array<$0>`.
//!   It may be null if an argument may; `?` after it says always, and `!` never.
//! - Under a name that starts with `try_`, bad data gives null instead of an error.

use std::sync::Arc;

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::aggregate::Accumulator;
use crate::base::calendar::Zone;
use crate::base::portable::{Name, interned};
use crate::base::{Class, DataType, Error, Result, Settings, Value};

/// Each argument has a value for each row, or else one value, a constant.
pub type Kernel = fn(&Call, &[ArrayRef]) -> Result<ArrayRef>;
pub type Start = fn(Arc<Call>) -> Box<dyn Accumulator>;

#[derive(Clone, Copy, Debug)]
pub enum Body {
    Scalar(Kernel),
    Aggregate(Start),
    /// An expression over `$0`, `$1`, ..., which is cast to the result type if one is declared.
    Sql(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub signature: &'static str,
    pub body: Body,
    pub typed: Option<fn(&Call) -> Result<DataType>>,
    pub shown: &'static str,
    pub fails_under_ansi_only: bool,
    pub never_fails: bool,
}

const fn entry(signature: &'static str, body: Body) -> Entry {
    Entry { signature, body, typed: None, shown: "{name}({})", fails_under_ansi_only: false, never_fails: false }
}

pub const fn scalar(signature: &'static str, kernel: Kernel) -> Entry {
    entry(signature, Body::Scalar(kernel))
}

pub const fn aggregate(signature: &'static str, start: Start) -> Entry {
    entry(signature, Body::Aggregate(start))
}

pub const fn sql(signature: &'static str, definition: &'static str) -> Entry {
    entry(signature, Body::Sql(definition))
}

impl Entry {
    /// Works out the result type, where a signature can't say it.
    pub fn typed(self, typed: fn(&Call) -> Result<DataType>) -> Self {
        Entry { typed: Some(typed), ..self }
    }

    /// The column's name: `{name}` or `{NAME}` is the function, `{}` all arguments, `{0}` the first.
    pub fn shown(self, shown: &'static str) -> Self {
        Entry { shown, ..self }
    }

    pub fn upper(self) -> Self {
        self.shown("{NAME}({})")
    }

    /// With ANSI mode off, bad data gives null.
    pub fn ansi(self) -> Self {
        Entry { fails_under_ansi_only: true, ..self }
    }

    /// No row can make it fail, so it may see rows that a condition would have kept from it.
    pub fn safe(self) -> Self {
        Entry { never_fails: true, ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.signature.split('(').next().unwrap_or_default().split(' ')
    }
}

type Registered = &'static Entry;

mod by_signature {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::Registered;

    pub fn serialize<S: Serializer>(entry: &Registered, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(entry.signature)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Registered, D::Error> {
        let signature = String::deserialize(input)?;
        let (_, entries) = signature.split([' ', '(']).next().and_then(crate::functions::find).unwrap_or_default();
        entries.iter().find(|entry| entry.signature == signature).ok_or_else(|| D::Error::custom("an unknown function"))
    }
}

/// One use of a function in a plan.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    #[serde(deserialize_with = "interned")]
    pub name: Name,
    #[serde(with = "by_signature")]
    pub entry: Registered,
    pub types: Vec<DataType>,
    /// The arguments that are constants.
    pub constants: Vec<Option<Value>>,
    pub result: DataType,
    pub settings: Arc<Settings>,
    /// Whether bad data gives null.
    pub lenient: bool,
    /// Whether this is, or is part of, a `try_` function.
    pub tried: bool,
}

impl Call {
    /// Null if the argument is absent or is no constant.
    pub fn constant(&self, at: usize) -> &Value {
        self.constants.get(at).and_then(Option::as_ref).unwrap_or(&Value::Null)
    }

    /// Whether integers that overflow wrap around.
    pub fn wraps(&self) -> bool {
        !self.settings.ansi && !self.tried
    }

    /// The zone in which to read an argument's clock.
    pub fn zone_of(&self, at: usize) -> Zone {
        if self.types[at] == DataType::Timestamp { self.settings.zone } else { Zone::UTC }
    }

    /// Faults of the query itself are never forgiven.
    pub fn forgives(&self, error: &Error) -> bool {
        self.lenient
            && !matches!(error.class, Class::Analysis | Class::Unsupported | Class::Upgrade)
            && !["INVALID_DATETIME_PATTERN", "INVALID_TIMEZONE", "INVALID_INDEX_OF_ZERO"]
                .iter()
                .any(|start| error.condition.starts_with(start))
    }
}
