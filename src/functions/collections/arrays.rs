//! Functions of arrays, a row at a time.

use indexmap::IndexSet;

use super::position;
use crate::base::calendar::{DAY, Zone};
use crate::functions::datetime::shifted;
use crate::functions::prelude::*;
use crate::functions::random::XorShift;

/// The most elements that a function makes for one row.
const LONGEST: i64 = 1 << 28;

type Set = IndexSet<Value, foldhash::fast::RandomState>;

pub fn entries() -> Vec<Entry> {
    vec![
        scalar(
            "array_contains(array<O>, O) -> boolean?",
            rows!(|items: Vec<Value>, wanted: Value| {
                Some(items.contains(&wanted)).filter(|found| *found || !items.contains(&Value::Null))
            }),
        ),
        scalar(
            "array_position(array<O>, O) -> bigint",
            rows!(|items: Vec<Value>, wanted: Value| items
                .iter()
                .position(|item| *item == wanted)
                .map_or(0, |at| at + 1)),
        ),
        scalar(
            "arrays_overlap(array<O>, array<O>) -> boolean?",
            rows!(|left: Vec<Value>, right: Vec<Value>| {
                let unknown = !left.is_empty() && !right.is_empty() && left.iter().chain(&right).any(Value::is_null);
                let right = Set::from_iter(right);
                Some(left.iter().any(|item| !item.is_null() && right.contains(item))).filter(|found| *found || !unknown)
            }),
        ),
        scalar(
            "array_min(array<O>) -> element?",
            rows!(|items: Vec<Value>| items.into_iter().filter(|item| !item.is_null()).min()),
        ),
        scalar("array_max(array<O>) -> element?", rows!(|items: Vec<Value>| items.into_iter().rev().max())),
        scalar("array_distinct(array<O>) -> $0", rows!(|items: Vec<Value>| distinct(items))),
        scalar(
            "array_union(array<O>, array<O>)",
            rows!(|left: Vec<Value>, right: Vec<Value>| distinct(left.into_iter().chain(right))),
        )
        .typed(merged),
        scalar(
            "array_intersect array_except(array<O>, array<O>) -> $0",
            rows!(call, |left: Vec<Value>, right: Vec<Value>| {
                let right = Set::from_iter(right);
                distinct(left.into_iter().filter(|item| right.contains(item) == (call.name == "array_intersect")))
            }),
        ),
        scalar(
            "array_remove(array<O>, O) -> $0",
            rows!(|items: Vec<Value>, unwanted: Value| items
                .into_iter()
                .filter(|item| *item != unwanted)
                .collect::<Value>()),
        ),
        scalar(
            "array_compact(array)",
            rows!(|items: Vec<Value>| items.into_iter().filter(|item| !item.is_null()).collect::<Value>()),
        )
        .typed(|call| Ok(DataType::array(call.types[0].element(), false))),
        scalar("concat(array<T>, array<T>...)", rows!(|arrays: Rest| flattened(arrays.0))).typed(merged),
        scalar("flatten(array<array>) -> element?", rows!(|arrays: Vec<Value>| flattened(arrays))),
        sql("array_append(array<T>, T)", "concat($0, array($1))").typed(with_nulls),
        sql("array_prepend(array<T>, T)", "concat(array($1), $0)").typed(with_nulls),
        scalar(
            "array_insert(array<T>, int, T)",
            rows!(|items: Vec<Value>, number: i64, added: Option<Value>| {
                let mut items = items;
                position(number, limited(number.abs())?)?;
                let gap = vec![Value::Null; (number.unsigned_abs() as usize - 1).saturating_sub(items.len())];
                items = if number > 0 { [items, gap] } else { [gap, items] }.concat();
                items.insert(
                    if number > 0 { number - 1 } else { items.len() as i64 + number + 1 } as usize,
                    added.unwrap_or_default(),
                );
                items
            }),
        )
        .typed(with_nulls),
        scalar(
            "array_repeat(any, int) -> array<$0>",
            rows!(|item: Option<Value>, count: i64| vec![item.unwrap_or_default(); limited(count)?]),
        ),
        scalar(
            "slice(array, int, int) -> $0",
            rows!(|items: Vec<Value>, start: i64, count: i64| {
                if start == 0 || count < 0 {
                    let condition =
                        if start == 0 { "INVALID_PARAMETER_VALUE.START" } else { "INVALID_PARAMETER_VALUE.LENGTH" };
                    fail!(
                        Runtime,
                        condition,
                        "slice takes a start other than 0 and a length of at least 0, not {start} and {count}."
                    );
                }
                let skipped = position(start, items.len())?.unwrap_or(items.len());
                items.into_iter().skip(skipped).take(count as usize).collect::<Value>()
            }),
        ),
        scalar("reverse(array) -> $0", rows!(|items: Vec<Value>| items.into_iter().rev().collect::<Value>())),
        scalar(
            "sort_array(array<O>, const boolean = true) -> $0",
            rows!(|items: Vec<Value>, ascending: bool| {
                let mut items = items;
                items.sort_by(|left, right| if ascending { left.cmp(right) } else { right.cmp(left) });
                items
            }),
        ),
        scalar(
            "array_sort(array<O>) -> $0",
            rows!(|items: Vec<Value>| {
                let mut items = items;
                items.sort_by(|left, right| left.is_null().cmp(&right.is_null()).then_with(|| left.cmp(right)));
                items
            }),
        )
        .shown(
            "array_sort({0}, lambdafunction((IF(((namedlambdavariable() IS NULL) AND (namedlambdavariable() IS \
             NULL)), 0, (IF((namedlambdavariable() IS NULL), 1, (IF((namedlambdavariable() IS NULL), -1, \
             (IF((namedlambdavariable() < namedlambdavariable()), -1, (IF((namedlambdavariable() > \
             namedlambdavariable()), 1, 0)))))))))), namedlambdavariable(), namedlambdavariable()))",
        ),
        sql("shuffle(array)", "_shuffled($0, rand())"),
        sql("shuffle(array, const bigint)", "_shuffled($0, rand($1))").shown("shuffle({0})"),
        scalar(
            "_shuffled(array, double) -> $0",
            rows!(|items: Vec<Value>, draw: f64| {
                let (mut items, mut generator) = (items, XorShift::new(draw.to_bits() as i64));
                (1..items.len()).for_each(|at| items.swap(at, generator.below(at as u64 + 1) as usize));
                items
            }),
        ),
        sql("uniform(const numeric, const numeric)", "_uniform($0, $1, rand())"),
        sql("uniform(const numeric, const numeric, const bigint)", "_uniform($0, $1, rand($2))"),
        sql("_uniform(T, T, double) -> T", "$0 + ($1 - $0) * $2"),
        scalar(
            "array_join(array<string>, string, string?) -> string",
            rows!(|items: Vec<Value>, between: &str, for_null: Given<&str>| {
                items.iter().filter_map(|item| item.text().or(for_null.0)).collect::<Vec<_>>().join(between)
            }),
        ),
        scalar(
            "_zip(array...)",
            rows!(|arrays: Rest| {
                let longest = arrays.0.iter().map(|array| array.items().len()).max().unwrap_or(0);
                let row = |at: usize| arrays.0.iter().map(|array| array.items().get(at).cloned()).collect::<Value>();
                (!arrays.0.contains(&Value::Null)).then(|| (0..longest).map(row).collect::<Value>())
            }),
        )
        .typed(|call| {
            Ok(DataType::array(
                DataType::record(
                    call.types.iter().enumerate().map(|(at, array)| Field::new(&at.to_string(), array.element(), true)),
                ),
                false,
            ))
        }),
        scalar(
            "_keep(any, array<boolean>) -> $0",
            rows!(|items: Vec<Value>, wanted: Vec<Value>| {
                items
                    .into_iter()
                    .zip(wanted)
                    .filter(|(_, wanted)| wanted.is_true())
                    .map(|(item, _)| item)
                    .collect::<Value>()
            }),
        ),
        sql("_positions(array)", "slice(sequence(0, array_size($0)), 1, array_size($0))"),
        scalar(
            "sequence(I, I, I?)",
            rows!(|start: i128, stop: i128, step: Given<i128>| {
                let step = step.0.unwrap_or(if start <= stop { 1 } else { -1 });
                let count = limited(if start == stop {
                    1
                } else {
                    (distance(start, stop, step.signum())? / step + 1).min(i64::MAX.into()) as i64
                })?;
                (0..count as i128).map(|taken| (start + taken * step) as i64).collect::<Value>()
            }),
        )
        .typed(|call| Ok(DataType::array(call.types[0].clone(), false))),
        scalar("sequence(date, date, interval?)", times).typed(|_| Ok(DataType::array(DataType::Date, false))),
        scalar("sequence(time, time, interval?)", times)
            .typed(|call| Ok(DataType::array(call.types[0].clone(), false))),
    ]
}

fn merged(call: &Call) -> Result<DataType> {
    Ok(DataType::array(call.types[0].element(), call.types.iter().any(DataType::contains_null)))
}

fn with_nulls(call: &Call) -> Result<DataType> {
    Ok(DataType::array(call.types[0].element(), true))
}

fn distinct(items: impl IntoIterator<Item = Value>) -> Value {
    Set::from_iter(items).into_iter().collect()
}

fn flattened(arrays: Vec<Value>) -> Option<Value> {
    (!arrays.contains(&Value::Null)).then(|| arrays.into_iter().flat_map(Value::into_items).collect())
}

fn limited(count: i64) -> Result<usize> {
    if count > LONGEST {
        fail!(
            Runtime,
            "COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER",
            "An array holds at most {LONGEST} elements, not {count}."
        );
    }
    Ok(count.max(0) as usize)
}

fn distance(start: i128, stop: i128, direction: i128) -> Result<i128> {
    if start != stop && (stop - start).signum() != direction {
        fail!(
            IllegalArgument,
            "_LEGACY_ERROR_TEMP_3243",
            "The step of a sequence does not lead from its start to its end."
        );
    }
    Ok(stop - start)
}

fn times(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    rows!(call, |start: i64, stop: i64, step: Given<Value>| {
        let [months, days, micros] = match (step.0, call.types.get(2)) {
            (Some(Value::Int(months)), Some(DataType::YearMonth(..))) => [months, 0, 0],
            (Some(Value::Int(length)), _) => [0, length / DAY, length % DAY],
            (Some(parts), _) => std::array::from_fn(|at| parts.items()[at].int().unwrap_or(0)),
            _ => [0, if start <= stop { 1 } else { -1 }, 0],
        };
        let (unit, zone) = if call.types[0] == DataType::Date { (DAY, Zone::UTC) } else { (1, call.zone_of(0)) };
        let (start, stop) = (start.saturating_mul(unit), stop.saturating_mul(unit));
        let roughly = i128::from(months * 28 + days) * i128::from(DAY) + i128::from(micros);
        let most =
            distance(start.into(), stop.into(), roughly.signum())?.checked_div(roughly).map_or(1, |steps| steps + 2);
        let all = (0..limited(most.min(i64::MAX.into()) as i64)? as i64)
            .map_while(|taken| shifted(start, months * taken, days * taken, micros * taken, zone).ok());
        all.take_while(|instant| (start.min(stop)..=start.max(stop)).contains(instant))
            .map(|instant| instant.div_euclid(unit))
            .collect::<Value>()
    })(call, args)
}
