//! Spark's types, and how each is stored in Arrow.
//!
//! Storage is plainer than the type: a date is an `Int32`, a map is a list of pairs, and struct
//! fields go by position. Kernels so see few Arrow types, and renaming a field costs nothing.

use std::fmt;
use std::sync::{Arc, LazyLock};

use arrow::datatypes::{self as stored, DataType as Stored};

use serde::{Deserialize, Serialize};

pub const YEAR_MONTH_UNITS: [&str; 2] = ["year", "month"];
pub const DAY_TIME_UNITS: [&str; 4] = ["day", "hour", "minute", "second"];

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DataType {
    Null,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    String,
    Binary,
    Date,
    Timestamp,
    TimestampNtz,
    /// The first and last unit, as positions in [`YEAR_MONTH_UNITS`].
    YearMonth(u8, u8),
    /// The first and last unit, as positions in [`DAY_TIME_UNITS`].
    DayTime(u8, u8),
    /// Months, days and microseconds.
    Calendar,
    /// The element, and whether one may be null.
    Array(Arc<DataType>, bool),
    /// The key, the value, and whether a value may be null.
    Map(Arc<DataType>, Arc<DataType>, bool),
    Struct(Arc<[Field]>),
    /// A user-defined type: its JSON, and the type that holds its values.
    User(Arc<str>, Arc<DataType>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: Arc<str>,
    pub data_type: DataType,
    pub nullable: bool,
    /// A JSON object.
    pub metadata: Option<Arc<str>>,
}

impl Field {
    pub fn new(name: &str, data_type: DataType, nullable: bool) -> Self {
        Field { name: name.into(), data_type, nullable, metadata: None }
    }
}

impl DataType {
    pub fn array(element: DataType, nullable: bool) -> Self {
        DataType::Array(Arc::new(element), nullable)
    }

    pub fn map(key: DataType, value: DataType, nullable: bool) -> Self {
        DataType::Map(Arc::new(key), Arc::new(value), nullable)
    }

    pub fn record(fields: impl IntoIterator<Item = Field>) -> Self {
        DataType::Struct(fields.into_iter().collect())
    }

    /// Spark ML's vector.
    pub fn vector() -> Self {
        static VECTOR: LazyLock<DataType> = LazyLock::new(|| {
            let parts = DataType::record([
                Field::new("type", DataType::Byte, false),
                Field::new("size", DataType::Int, true),
                Field::new("indices", DataType::array(DataType::Int, false), true),
                Field::new("values", DataType::array(DataType::Double, false), true),
            ]);
            let json = serde_json::json!({
                "type": "udt",
                "class": super::type_json::VECTOR_CLASS,
                "pyClass": "pyspark.ml.linalg.VectorUDT",
                "sqlType": parts.to_json(),
            });
            DataType::User(json.to_string().into(), Arc::new(parts))
        });
        VECTOR.clone()
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, DataType::User(..)) && *self == DataType::vector()
    }

    pub fn is_integral(&self) -> bool {
        matches!(self, DataType::Byte | DataType::Short | DataType::Int | DataType::Long)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, DataType::Float | DataType::Double)
    }

    pub fn is_decimal(&self) -> bool {
        matches!(self, DataType::Decimal(..))
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integral() || self.is_floating() || self.is_decimal()
    }

    pub fn is_timestamp(&self) -> bool {
        matches!(self, DataType::Timestamp | DataType::TimestampNtz)
    }

    pub fn is_datetime(&self) -> bool {
        self.is_timestamp() || *self == DataType::Date
    }

    pub fn is_interval(&self) -> bool {
        matches!(self, DataType::YearMonth(..) | DataType::DayTime(..) | DataType::Calendar)
    }

    pub fn is_nested(&self) -> bool {
        use DataType::*;
        matches!(self, Array(..) | Map(..) | Struct(_) | User(..))
    }

    /// The least and greatest value of a type that is stored as an integer.
    pub fn bounds(&self) -> (i64, i64) {
        match self {
            DataType::Byte => (i8::MIN.into(), i8::MAX.into()),
            DataType::Short => (i16::MIN.into(), i16::MAX.into()),
            DataType::Int | DataType::Date | DataType::YearMonth(..) => (i32::MIN.into(), i32::MAX.into()),
            _ => (i64::MIN, i64::MAX),
        }
    }

    /// The precision and scale of a decimal, or of the least decimal that holds an integer type.
    pub fn digits(&self) -> (u8, u8) {
        match self {
            DataType::Decimal(precision, scale) => (*precision, *scale),
            DataType::Byte => (3, 0),
            DataType::Short => (5, 0),
            DataType::Int => (10, 0),
            _ => (20, 0),
        }
    }

    pub fn scale(&self) -> u8 {
        self.digits().1
    }

    /// An array's element or a map's pair.
    pub fn element(&self) -> DataType {
        match self {
            DataType::Array(element, _) => (**element).clone(),
            DataType::Map(key, value, nullable) => DataType::record([
                Field::new("key", (**key).clone(), false),
                Field::new("value", (**value).clone(), *nullable),
            ]),
            _ => DataType::Null,
        }
    }

    pub fn contains_null(&self) -> bool {
        !matches!(self, DataType::Array(_, false) | DataType::Map(_, _, false))
    }

    pub fn fields(&self) -> &[Field] {
        match self {
            DataType::Struct(fields) => fields,
            DataType::User(_, inner) => inner.fields(),
            _ => &[],
        }
    }

    /// Whether `test` holds of this type or of any type within it.
    pub fn any(&self, test: &dyn Fn(&DataType) -> bool) -> bool {
        test(self)
            || match self {
                DataType::Array(inner, _) | DataType::User(_, inner) => inner.any(test),
                DataType::Map(key, value, _) => key.any(test) || value.any(test),
                DataType::Struct(fields) => fields.iter().any(|field| field.data_type.any(test)),
                _ => false,
            }
    }

    pub fn is_orderable(&self) -> bool {
        !self.any(&|part| matches!(part, DataType::Map(..) | DataType::Calendar))
    }

    /// The same type with null allowed at every level, as files give it.
    pub fn nullable(&self) -> DataType {
        match self {
            DataType::Array(element, _) => DataType::array(element.nullable(), true),
            DataType::Map(key, value, _) => DataType::map(key.nullable(), value.nullable(), true),
            DataType::Struct(fields) => DataType::record(fields.iter().map(|field| Field {
                data_type: field.data_type.nullable(),
                nullable: true,
                ..field.clone()
            })),
            other => other.clone(),
        }
    }

    pub fn stored(&self) -> Stored {
        use DataType::*;
        match self {
            Null | Boolean => Stored::Boolean,
            Byte => Stored::Int8,
            Short => Stored::Int16,
            Int | Date | YearMonth(..) => Stored::Int32,
            Long | Timestamp | TimestampNtz | DayTime(..) => Stored::Int64,
            Float => Stored::Float32,
            Double => Stored::Float64,
            Decimal(..) => Stored::Decimal128(38, 0),
            String => Stored::LargeUtf8,
            Binary => Stored::LargeBinary,
            Calendar => Stored::Struct(positional([Stored::Int32, Stored::Int32, Stored::Int64])),
            Array(..) | Map(..) => Stored::new_list(self.element().stored(), true),
            Struct(fields) => Stored::Struct(positional(fields.iter().map(|field| field.data_type.stored()))),
            User(_, inner) => inner.stored(),
        }
    }

    /// The name in SQL, as in `CAST(x AS ARRAY<INT>)`.
    pub fn sql(&self) -> String {
        match self {
            DataType::Array(element, _) => format!("ARRAY<{}>", element.sql()),
            DataType::Map(key, value, _) => format!("MAP<{}, {}>", key.sql(), value.sql()),
            DataType::Struct(fields) => {
                let describe = |field: &Field| {
                    let plain = field.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                        && field.name.starts_with(|c: char| !c.is_ascii_digit());
                    let quote = if plain { "" } else { "`" };
                    let required = if field.nullable { "" } else { " NOT NULL" };
                    format!("{quote}{}{quote}: {}{required}", field.name.replace('`', "``"), field.data_type.sql())
                };
                format!("STRUCT<{}>", fields.iter().map(describe).collect::<Vec<_>>().join(", "))
            }
            other => other.to_string().to_uppercase(),
        }
    }
}

/// Arrow fields named by their positions.
pub(super) fn positional(types: impl IntoIterator<Item = Stored>) -> stored::Fields {
    types.into_iter().enumerate().map(|(at, kind)| stored::Field::new(at.to_string(), kind, true)).collect()
}

/// Spark's `simpleString`.
impl fmt::Display for DataType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        use DataType::*;
        let interval = |units: &[&str], first: u8, last: u8| match first == last {
            true => format!("interval {}", units[first as usize]),
            false => format!("interval {} to {}", units[first as usize], units[last as usize]),
        };
        out.write_str(match self {
            Null => "void",
            Boolean => "boolean",
            Byte => "tinyint",
            Short => "smallint",
            Int => "int",
            Long => "bigint",
            Float => "float",
            Double => "double",
            String => "string",
            Binary => "binary",
            Date => "date",
            Timestamp => "timestamp",
            TimestampNtz => "timestamp_ntz",
            Calendar => "interval",
            User(..) if self.is_vector() => "vector",
            User(_, inner) => return write!(out, "{inner}"),
            Decimal(precision, scale) => return write!(out, "decimal({precision},{scale})"),
            YearMonth(first, last) => return out.write_str(&interval(&YEAR_MONTH_UNITS, *first, *last)),
            DayTime(first, last) => return out.write_str(&interval(&DAY_TIME_UNITS, *first, *last)),
            Array(element, _) => return write!(out, "array<{element}>"),
            Map(key, value, _) => return write!(out, "map<{key},{value}>"),
            Struct(fields) => {
                let parts: Vec<_> = fields.iter().map(|field| format!("{}:{}", field.name, field.data_type)).collect();
                return write!(out, "struct<{}>", parts.join(","));
            }
        })
    }
}
