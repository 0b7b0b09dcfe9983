//! Gathers a kernel's results, a group of lanes at a time.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array};
use arrow::buffer::OffsetBuffer;

use super::Run;
use super::streams::LANES;
use crate::base::{Batch, DataType, Field, list_of};

pub fn fields(numbers: &[&str], array: Option<&str>) -> Vec<Field> {
    let numbers = numbers.iter().map(|name| Field::new(name, DataType::Double, false));
    numbers.chain(array.map(|name| Field::new(name, DataType::array(DataType::Double, false), false))).collect()
}

/// `N` numbers for each trial, and perhaps an array.
pub struct Columns<const N: usize> {
    rows: usize,
    wanted: u32,
    pushed: usize,
    numbers: [Vec<f64>; N],
    /// The length of each array, if they are wanted.
    length: Option<usize>,
    elements: Vec<f64>,
}

impl<const N: usize> Columns<N> {
    pub fn new(run: &Run, length: Option<usize>) -> Self {
        let (rows, wanted) = (run.rows(), run.wanted);
        let (room, length) = (rows.next_multiple_of(LANES), length.filter(|_| wanted >> N != 0));
        let numbers = std::array::from_fn(|at| Vec::with_capacity(room * (wanted as usize >> at & 1)));
        Columns { rows, wanted, pushed: 0, numbers, length, elements: vec![0.0; room * length.unwrap_or(0)] }
    }

    #[inline(always)]
    pub fn has_arrays(&self) -> bool {
        self.length.is_some()
    }

    /// Sets an element of the arrays of the group that is pushed next.
    pub fn set_element(&mut self, position: usize, values: &[f64; LANES]) {
        let (first, length) = (self.pushed, self.length.unwrap_or(0));
        for (lane, value) in values.iter().enumerate() {
            self.elements[(first + lane) * length + position] = *value;
        }
    }

    #[inline(always)]
    pub fn push(&mut self, values: [&[f64; LANES]; N]) {
        for (at, values) in values.into_iter().enumerate() {
            if self.wanted >> at & 1 != 0 {
                self.numbers[at].extend_from_slice(values);
            }
        }
        self.pushed += LANES;
    }

    pub fn finish(self) -> Batch {
        let column = |mut values: Vec<f64>, count: usize| {
            values.truncate(count);
            Arc::new(Float64Array::from(values)) as ArrayRef
        };
        let arrays = self.length.map(|length| {
            let offsets = OffsetBuffer::from_lengths(std::iter::repeat_n(length, self.rows));
            list_of(offsets, column(self.elements, self.rows * length), None)
        });
        Batch::new(self.numbers.into_iter().map(|values| column(values, self.rows)).chain(arrays).collect(), self.rows)
    }
}
