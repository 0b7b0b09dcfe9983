//! The operators that need one batch at a time.

use std::sync::Arc;

use arrow::array::{Array, AsArray, Int32Array, UInt32Array};

use crate::base::{BATCH_ROWS, Batch, Result, Stream};
use crate::plan::{Evaluator, Expr};

pub fn project(input: Stream, evaluator: Evaluator, exprs: Arc<[Expr]>) -> Stream {
    Box::new(
        input.map(move |batch| batch.and_then(|batch| Ok(Batch::new(evaluator.columns(&exprs, &batch)?, batch.rows)))),
    )
}

/// Gives just the columns `kept`, so that those which only the condition needs are not copied.
pub fn filter(input: Stream, evaluator: Evaluator, condition: Expr, kept: Vec<usize>) -> Stream {
    let passed = input
        .map(move |batch| batch.and_then(|batch| batch.select(&kept).filter(&evaluator.test(&condition, &batch)?)));
    Box::new(passed.filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.rows == 0)))
}

/// Repeats the columns `kept` for each element of a list, and adds its position and the element.
pub fn generate(input: Stream, evaluator: Evaluator, list: Expr, outer: bool, kept: Vec<usize>) -> Stream {
    let expand = move |batch: Batch| {
        let (lists, batch) = (evaluator.column(&list, &batch)?.as_list::<i32>().clone(), batch.select(&kept));
        let lengths: Vec<_> =
            (0..batch.rows).map(|row| if lists.is_valid(row) { lists.value_length(row) } else { 0 }).collect();
        let mut pairs = lengths.into_iter().enumerate().flat_map(move |(row, length)| {
            (0..length.max(outer.into())).map(move |at| (row, (at < length).then_some(at)))
        });
        Result::Ok(Box::new(std::iter::from_fn(move || {
            let piece: Vec<_> = pairs.by_ref().take(BATCH_ROWS).collect();
            (!piece.is_empty()).then(|| {
                let mut rows = batch.take(&UInt32Array::from_iter_values(piece.iter().map(|(row, _)| *row as u32)))?;
                let elements: UInt32Array =
                    piece.iter().map(|(row, at)| at.map(|at| (lists.offsets()[*row] + at) as u32)).collect();
                rows.columns.extend([
                    Arc::new(piece.iter().map(|(_, at)| *at).collect::<Int32Array>()),
                    arrow::compute::take(lists.values(), &elements, None)?,
                ]);
                Ok(rows)
            })
        })) as Stream)
    };
    Box::new(
        input.flat_map(move |batch| {
            batch.and_then(&expand).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
        }),
    )
}

/// Passes over `skip` rows, and stops reading once it has given `count`.
pub fn slice(mut input: Stream, mut skip: usize, mut count: usize) -> Stream {
    Box::new(std::iter::from_fn(move || {
        Some((count > 0).then(|| input.next())??.map(|batch| {
            let start = skip.min(batch.rows);
            let rows = count.min(batch.rows - start);
            (skip, count) = (skip - start, count - rows);
            batch.slice(start, rows)
        }))
    }))
}
