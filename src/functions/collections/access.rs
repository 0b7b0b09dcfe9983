//! Making nested values and taking parts of them, a whole column at a time.

use arrow::array::{Int32Array, ListArray, UInt32Array, make_array, new_empty_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{interleave, take};

use crate::base::{list_of, struct_of};
use crate::functions::prelude::*;

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("_array(T...) -> !", make).safe(),
        scalar("_struct(any...) -> !", |_, args| {
            let rows = row_count(args);
            Ok(struct_of(args.iter().map(|arg| spread(arg, rows)).collect::<Result<_>>()?, None, rows))
        })
        .safe(),
        scalar("_field(any, const int)", |call, args| field(&args[0], call.constant(1).int().unwrap_or(0) as usize))
            .safe(),
        scalar("map_keys(map)", |_, args| field(&args[0], 0)).typed(|call| Ok(side(call, 0))),
        scalar("map_values(map)", |_, args| field(&args[0], 1)).typed(|call| Ok(side(call, 1))),
        scalar("map_entries(map)", |_, args| Ok(args[0].clone()))
            .typed(|call| Ok(DataType::array(call.types[0].element(), false))),
        scalar("array_size(array) -> int", lengths).safe(),
        scalar("size cardinality(array) -> int", size).safe(),
        scalar("size cardinality(map) -> int", size).safe(),
        scalar("get(array, int) -> element?", |call, args| {
            pick(call, args, |at, length| Ok(usize::try_from(at).ok().filter(|at| *at < length)))
        })
        .safe(),
        scalar("_item(array, int) -> element?", |call, args| {
            pick(call, args, |at, length| {
                usize::try_from(at)
                    .ok()
                    .filter(|at| *at < length)
                    .map(Some)
                    .ok_or_else(|| outside("INVALID_ARRAY_INDEX", at, length))
            })
        })
        .ansi(),
        scalar("element_at try_element_at(array, int) -> element?", |call, args| {
            pick(call, args, |number, length| {
                position(number, length)?
                    .map(Some)
                    .ok_or_else(|| outside("INVALID_ARRAY_INDEX_IN_ELEMENT_AT", number, length))
            })
        })
        .ansi(),
    ]
}

fn side(call: &Call, at: usize) -> DataType {
    DataType::array(call.types[0].element().fields()[at].data_type.clone(), true)
}

fn outside(condition: &'static str, index: i64, length: usize) -> Error {
    error!(
        ArrayIndex,
        condition, "An array of {length} elements has no index {index}. Use get or try_element_at to get null instead."
    )
}

/// Where an element is that is numbered from 1, or from -1 at the end.
pub fn position(number: i64, length: usize) -> Result<Option<usize>> {
    if number == 0 {
        fail!(Runtime, "INVALID_INDEX_OF_ZERO", "There is no element 0: the first is 1, and the last is -1.");
    }
    Ok(usize::try_from(if number > 0 { number - 1 } else { length as i64 + number }).ok().filter(|at| *at < length))
}

/// Makes null, too, the rows that `nulls` marks.
pub fn with_nulls(column: &ArrayRef, nulls: Option<&NullBuffer>) -> Result<ArrayRef> {
    match nulls.filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => Ok(make_array(
            column.to_data().into_builder().nulls(NullBuffer::union(column.nulls(), Some(nulls))).build()?,
        )),
        None => Ok(column.clone()),
    }
}

/// The same lists, with no element that lies outside them or under a null.
pub fn flat(column: &ArrayRef) -> Result<ListArray> {
    let list = column.as_list::<i32>();
    let offsets = list.offsets();
    let hidden =
        list.null_count() > 0 && offsets.lengths().enumerate().any(|(row, length)| length > 0 && list.is_null(row));
    if !hidden && offsets[0] == 0 && offsets[list.len()] as usize == list.values().len() {
        return Ok(list.clone());
    }
    Ok(take(list, &UInt32Array::from_iter_values(0..list.len() as u32), None)?.as_list().clone())
}

/// A field of each struct, or of each element of each list.
fn field(column: &ArrayRef, at: usize) -> Result<ArrayRef> {
    match column.as_list_opt::<i32>() {
        Some(list) => Ok(list_of(list.offsets().clone(), field(list.values(), at)?, list.nulls().cloned())),
        None => with_nulls(column.as_struct().column(at), column.nulls()),
    }
}

fn make(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    let rows = row_count(args);
    let places: Vec<_> =
        (0..rows).flat_map(|row| args.iter().enumerate().map(move |(at, arg)| (at, row.min(arg.len() - 1)))).collect();
    let elements = match args {
        [] => new_empty_array(&call.result.element().stored()),
        _ => interleave(&args.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &places)?,
    };
    Ok(list_of(OffsetBuffer::from_repeated_length(args.len(), rows), elements, None))
}

fn lengths(_: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    let lengths = args[0].as_list::<i32>().offsets().lengths().map(|length| length as i32);
    Ok(Arc::new(Int32Array::new(lengths.collect(), args[0].nulls().cloned())))
}

/// With ANSI mode off, the size of null is -1.
fn size(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    rows!(call, |length: Option<i64>| length.or((!call.settings.ansi).then_some(-1)))(call, &[lengths(call, args)?])
}

fn pick(call: &Call, args: &[ArrayRef], place: fn(i64, usize) -> Result<Option<usize>>) -> Result<ArrayRef> {
    let list = args[0].as_list::<i32>();
    let index = |row: usize| {
        let own = row.min(list.len() - 1);
        let Some(wanted) = Value::at(&args[1], row).int().filter(|_| list.is_valid(own)) else { return Ok(None) };
        let at = place(wanted, list.value_length(own) as usize)
            .or_else(|error| if call.forgives(&error) { Ok(None) } else { Err(error) })?;
        Ok(at.map(|at| list.offsets()[own] as u32 + at as u32))
    };
    Ok(take(list.values(), &(0..row_count(args)).map(index).collect::<Result<UInt32Array>>()?, None)?)
}
