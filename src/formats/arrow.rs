//! Between the Arrow types of other programs and our stored forms. Numbers are not copied.

use std::sync::Arc;

use arrow::array::*;
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{
    self as foreign, DataType as Foreign, Int64Type, IntervalMonthDayNano, IntervalMonthDayNanoType, IntervalUnit,
    TimeUnit,
};

use crate::base::{Batch, Builder, DataType, Field, Result, Settings, Value, list_of, struct_of};
use crate::functions::cast::{self, Rules};
use crate::functions::collections::flat;

/// With `zoned`, a timestamp with no zone is taken as one in the session's zone.
pub fn type_of(foreign: &Foreign, zoned: bool) -> Result<DataType> {
    Ok(match foreign {
        Foreign::Null => DataType::Null,
        Foreign::Boolean => DataType::Boolean,
        Foreign::Int8 => DataType::Byte,
        Foreign::Int16 | Foreign::UInt8 => DataType::Short,
        Foreign::Int32 | Foreign::UInt16 => DataType::Int,
        Foreign::Int64 | Foreign::UInt32 => DataType::Long,
        Foreign::UInt64 => DataType::Decimal(20, 0),
        Foreign::Float16 | Foreign::Float32 => DataType::Float,
        Foreign::Float64 => DataType::Double,
        Foreign::Decimal32(precision, scale)
        | Foreign::Decimal64(precision, scale)
        | Foreign::Decimal128(precision, scale)
        | Foreign::Decimal256(precision, scale) => DataType::decimal((*precision).into(), (*scale).into())?,
        Foreign::Utf8 | Foreign::LargeUtf8 | Foreign::Utf8View => DataType::String,
        Foreign::Binary | Foreign::LargeBinary | Foreign::BinaryView | Foreign::FixedSizeBinary(_) => DataType::Binary,
        Foreign::Date32 | Foreign::Date64 => DataType::Date,
        Foreign::Timestamp(_, None) if !zoned => DataType::TimestampNtz,
        Foreign::Timestamp(..) => DataType::Timestamp,
        Foreign::Duration(_) => DataType::DayTime(0, 3),
        Foreign::Interval(IntervalUnit::YearMonth) => DataType::YearMonth(0, 1),
        Foreign::Interval(IntervalUnit::MonthDayNano) => DataType::Calendar,
        Foreign::Dictionary(_, values) => type_of(values, zoned)?,
        Foreign::List(element)
        | Foreign::LargeList(element)
        | Foreign::FixedSizeList(element, _)
        | Foreign::ListView(element)
        | Foreign::LargeListView(element) => {
            DataType::array(type_of(element.data_type(), zoned)?, element.is_nullable())
        }
        Foreign::Map(entries, _) if let [key, value] = type_of(entries.data_type(), zoned)?.fields() => {
            DataType::map(key.data_type.clone(), value.data_type.clone(), value.nullable)
        }
        Foreign::Struct(fields) => DataType::Struct(
            fields
                .iter()
                .map(|field| Ok(Field::new(field.name(), type_of(field.data_type(), zoned)?, field.is_nullable())))
                .collect::<Result<_>>()?,
        ),
        other => unsupported!("the Arrow type {other}"),
    })
}

fn converted(array: &dyn Array, to: &Foreign) -> Result<ArrayRef> {
    cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() }).map_err(|cause| {
        error!(Value, "CANNOT_CONVERT_TYPE", "A column of {} can't become {to}: {cause}", array.data_type())
    })
}

/// The same bytes under another type.
fn relabelled(array: &dyn Array, to: Foreign) -> Result<ArrayRef> {
    Ok(make_array(array.to_data().into_builder().data_type(to).build()?))
}

/// A foreign column as a stored one of the type `to`. With `by_name`, fields that it lacks are null.
pub fn import(array: &ArrayRef, to: &DataType, by_name: bool, settings: &Settings) -> Result<ArrayRef> {
    let inner = |array: &ArrayRef, to: &DataType| import(array, to, by_name, settings);
    match (array.data_type(), to) {
        (Foreign::Null, _) => Ok(new_null_array(&to.stored(), array.len())),
        (Foreign::Dictionary(_, values), _) => inner(&converted(array, values)?, to),
        (_, DataType::User(_, stored)) => inner(array, stored),
        (Foreign::List(_), DataType::Array(..) | DataType::Map(..)) => {
            let list = flat(array)?;
            Ok(list_of(list.offsets().clone(), inner(list.values(), &to.element())?, list.nulls().cloned()))
        }
        (
            Foreign::LargeList(element)
            | Foreign::FixedSizeList(element, _)
            | Foreign::ListView(element)
            | Foreign::LargeListView(element),
            _,
        ) => inner(&converted(array, &Foreign::List(element.clone()))?, to),
        (Foreign::Map(..), DataType::Map(key, value, _)) => {
            let map = array.as_map();
            Ok(list_of(
                map.offsets().clone(),
                struct_of(vec![inner(map.keys(), key)?, inner(map.values(), value)?], None, 0),
                map.nulls().cloned(),
            ))
        }
        (Foreign::Struct(own), DataType::Struct(fields)) if by_name || own.len() == fields.len() => {
            let named = |field: &Field| own.iter().position(|own| settings.same_name(own.name(), &field.name));
            let by_name = by_name || fields.iter().all(|field| named(field).is_some());
            let column = |(at, field): (usize, &Field)| match if by_name { named(field) } else { Some(at) } {
                Some(at) => inner(array.as_struct().column(at), &field.data_type),
                None => Ok(new_null_array(&field.data_type.stored(), array.len())),
            };
            Ok(struct_of(
                fields.iter().enumerate().map(column).collect::<Result<_>>()?,
                array.nulls().cloned(),
                array.len(),
            ))
        }
        (foreign, _) => {
            let own = type_of(foreign, false)?;
            if own.is_nested() || !cast::exists(&own, to, true) {
                fail!(Value, "CANNOT_CONVERT_TYPE", "A column of {own} can't be read as {to}.");
            }
            let stored = import_plain(array, &own)?;
            if cast::is_free(&own, to) || own.is_integral() && to.is_interval() && own.stored() == to.stored() {
                return Ok(stored);
            }
            let mut out = Builder::new(to, stored.len());
            for row in 0..stored.len() {
                out.push(&Rules::strict(settings).cast(Value::at(&stored, row), &own, to)?);
            }
            Ok(out.finish())
        }
    }
}

fn import_plain(array: &ArrayRef, own: &DataType) -> Result<ArrayRef> {
    match array.data_type() {
        Foreign::Timestamp(TimeUnit::Nanosecond, _) | Foreign::Duration(TimeUnit::Nanosecond) => {
            Ok(Arc::<Int64Array>::new(
                relabelled(array, Foreign::Int64)?.as_primitive::<Int64Type>().unary(|nanos| nanos.div_euclid(1000)),
            ))
        }
        Foreign::Timestamp(unit, _) | Foreign::Duration(unit) => relabelled(
            &converted(&relabelled(array, Foreign::Duration(*unit))?, &Foreign::Duration(TimeUnit::Microsecond))?,
            Foreign::Int64,
        ),
        Foreign::Interval(IntervalUnit::MonthDayNano) => {
            let parts = |length: IntervalMonthDayNano| {
                Value::from_iter([length.months.into(), length.days.into(), length.nanoseconds / 1000])
            };
            Ok(crate::base::array_of(
                &array
                    .as_primitive::<IntervalMonthDayNanoType>()
                    .iter()
                    .map(|length| length.map(parts).into())
                    .collect::<Vec<_>>(),
                own,
            ))
        }
        _ if matches!(own, DataType::Decimal(..) | DataType::Date | DataType::YearMonth(..)) => {
            relabelled(&converted(array, &foreign_type(own, Flavour::Usual))?, own.stored())
        }
        _ => converted(array, &own.stored()),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    Usual,
    /// With 64-bit offsets in text and bytes, as we store them.
    Wide,
    /// There, Spark keeps intervals as integers.
    Parquet,
}

fn foreign_type(data_type: &DataType, flavour: Flavour) -> Foreign {
    let plain = flavour == Flavour::Parquet;
    let field = |name: &str, data_type: &DataType, nullable: bool| {
        foreign::Field::new(name, foreign_type(data_type, flavour), nullable)
    };
    match data_type {
        DataType::Null => Foreign::Null,
        DataType::Decimal(precision, scale) => Foreign::Decimal128(*precision, *scale as i8),
        DataType::String if flavour != Flavour::Wide => Foreign::Utf8,
        DataType::Binary if flavour != Flavour::Wide => Foreign::Binary,
        DataType::Date => Foreign::Date32,
        DataType::Timestamp => Foreign::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        DataType::TimestampNtz => Foreign::Timestamp(TimeUnit::Microsecond, None),
        DataType::YearMonth(..) if !plain => Foreign::Interval(IntervalUnit::YearMonth),
        DataType::DayTime(..) if !plain => Foreign::Duration(TimeUnit::Microsecond),
        DataType::Calendar => Foreign::Interval(IntervalUnit::MonthDayNano),
        DataType::Array(element, _) => Foreign::List(field("element", element, true).into()),
        DataType::Map(key, value, _) => {
            let entries = vec![field("key", key, **key == DataType::Null), field("value", value, true)];
            Foreign::Map(
                foreign::Field::new_struct(if plain { "key_value" } else { "entries" }, entries, false).into(),
                false,
            )
        }
        DataType::Struct(fields) => {
            Foreign::Struct(fields.iter().map(|own| field(&own.name, &own.data_type, true)).collect())
        }
        DataType::User(_, stored) => foreign_type(stored, flavour),
        other => other.stored(),
    }
}

fn export(array: &ArrayRef, to: &Foreign) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    Ok(match to {
        _ if array.data_type() == to => array.clone(),
        Foreign::Null => Arc::new(NullArray::new(array.len())),
        Foreign::Utf8 | Foreign::Binary => converted(array, to)?,
        Foreign::Interval(IntervalUnit::MonthDayNano) => {
            let length = |row| {
                Some(Value::at(array, row).into_items()).filter(|parts| !parts.is_empty()).map(|parts| {
                    let [months, days, micros] = [0, 1, 2].map(|at| parts[at].int().unwrap_or(0));
                    IntervalMonthDayNano::new(months as i32, days as i32, micros.saturating_mul(1000))
                })
            };
            Arc::new((0..array.len()).map(length).collect::<IntervalMonthDayNanoArray>())
        }
        Foreign::List(element) | Foreign::Map(element, _) => {
            let list = flat(array)?;
            let (offsets, values) = (list.offsets().clone(), export(list.values(), element.data_type())?);
            match to {
                Foreign::List(_) => Arc::new(ListArray::try_new(element.clone(), offsets, values, nulls)?),
                _ => Arc::new(MapArray::try_new(element.clone(), offsets, values.as_struct().clone(), nulls, false)?),
            }
        }
        Foreign::Struct(fields) => {
            let columns = array
                .as_struct()
                .columns()
                .iter()
                .zip(fields)
                .map(|(column, field)| export(column, field.data_type()))
                .collect::<Result<_>>()?;
            Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls, array.len())?)
        }
        _ => relabelled(array, to.clone())?,
    })
}

pub fn foreign_schema(fields: &[Field], flavour: Flavour) -> foreign::SchemaRef {
    let field = |own: &Field| {
        foreign::Field::new(
            &*own.name,
            foreign_type(&own.data_type, flavour),
            own.nullable || flavour == Flavour::Parquet || own.data_type == DataType::Null,
        )
    };
    Arc::new(foreign::Schema::new(fields.iter().map(field).collect::<Vec<_>>()))
}

pub fn export_batch(batch: &Batch, schema: &foreign::SchemaRef) -> Result<RecordBatch> {
    let columns = batch
        .columns
        .iter()
        .zip(schema.fields())
        .map(|(column, field)| export(column, field.data_type()))
        .collect::<Result<_>>()?;
    Ok(RecordBatch::try_new_with_options(
        schema.clone(),
        columns,
        &RecordBatchOptions::new().with_row_count(Some(batch.rows)),
    )?)
}
