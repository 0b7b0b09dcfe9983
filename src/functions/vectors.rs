//! Spark ML's vectors, and the kernels of the feature transformers.

use arrow::array::{Float64Array, Int8Array, ListArray, StructArray, new_null_array};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{Float64Type, Int8Type, Int32Type};

use super::prelude::*;
use super::rows::Arg;
use crate::base::{Builder, list_of, struct_of};

pub fn entries() -> Vec<Entry> {
    vec![
        scalar("vector_to_array(vector) -> array<double>", |_, args| Ok(dense_values(&args[0])))
            .typed(|_| Ok(DataType::array(DataType::Double, false))),
        scalar(
            "array_to_vector(array<double>) -> vector",
            rows!(|items: Vec<Value>| {
                dense(
                    &items
                        .iter()
                        .map(Value::float)
                        .collect::<Option<Vec<_>>>()
                        .ok_or_else(|| error!(IllegalArgument, "", "A vector can't hold a null."))?,
                )
            }),
        ),
        scalar("unwrap_udt(any)", |_, args| Ok(args[0].clone())).typed(|call| match &call.types[0] {
            DataType::User(_, inner) => Ok((**inner).clone()),
            other => fail!(
                Analysis,
                "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
                "unwrap_udt takes a user-defined type, not {other}."
            ),
        }),
        scalar("wrap_vector(struct<t:tinyint,s:int,i:array<int>,v:array<double>>) -> vector", |_, args| {
            Ok(args[0].clone())
        }),
        scalar("vector_size(vector) -> int", rows!(|vector: Vector| vector.size)),
        scalar("vector_has_nan(vector) -> boolean", rows!(|vector: Vector| vector.values.iter().any(|x| x.is_nan()))),
        scalar("assemble_vector(feature...) -> vector!", assemble),
        scalar("compress_vector(vector) -> vector", rows!(|vector: Vector| compressed(vector.size, vector.entries()))),
        scalar("scale_vector(vector, const array<double>, const array<double>, const array<double>) -> vector", scale),
        scalar(
            "normalize_vector(vector, double) -> vector",
            rows!(|vector: Vector, degree: f64| {
                let length = norm(vector.values, degree);
                vector.map(|_, x| if length == 0.0 { x } else { x / length })
            }),
        ),
        scalar(
            "binarize_vector(vector, double) -> vector",
            rows!(|vector: Vector, threshold: f64| {
                let bit = |(at, x): (usize, f64)| (at, f64::from(x > threshold));
                if threshold < 0.0 {
                    compressed(vector.size, vector.dense().into_iter().enumerate().map(bit))
                } else {
                    compressed(vector.size, vector.entries().map(bit))
                }
            }),
        ),
        scalar(
            "slice_vector(vector, array<int>) -> vector",
            rows!(|vector: Vector, wanted: Vec<Value>| {
                let picked = wanted.iter().map(|at| vector.get(at.int().unwrap_or(-1))).collect::<Result<Vec<_>>>()?;
                if vector.indices.is_some() {
                    sparse(picked.len(), picked.into_iter().enumerate().filter(|(_, x)| *x != 0.0))
                } else {
                    dense(&picked)
                }
            }),
        ),
        scalar(
            "project_vector(vector, array<double>) -> vector",
            rows!(|vector: Vector, matrix: &[f64]| {
                if vector.size == 0 || !matrix.len().is_multiple_of(vector.size) {
                    fail!(IllegalArgument, "", "A vector of {} numbers does not fit the model's matrix.", vector.size);
                }
                dense(
                    &matrix
                        .chunks(vector.size)
                        .map(|row| vector.entries().fold(0.0, |sum, (at, x)| sum + row[at] * x))
                        .collect::<Vec<_>>(),
                )
            }),
        ),
        scalar(
            "expand_vector(vector, int) -> vector",
            rows!(|vector: Vector, degree: i64| expand(vector, degree.max(0) as usize)?),
        ),
        scalar(
            "interact_vectors(vector...) -> vector",
            rows!(|vectors: Vec<Vector>| {
                let (mut size, mut entries) = (1usize, vec![(0, 1.0)]);
                for vector in vectors.iter().rev() {
                    let factors = vector.entries().filter(|(_, x)| *x != 0.0);
                    entries = factors
                        .flat_map(|(at, x)| entries.iter().map(move |(inner, y)| (at * size + inner, x * y)))
                        .collect();
                    size = limited(size.checked_mul(vector.size))?;
                }
                compressed(size, entries.into_iter())
            }),
        ),
        scalar(
            "tally_vector(int, array<int>, array<double>, boolean) -> vector",
            rows!(|size: i64, places: Vec<Value>, weights: Option<&[f64]>, binary: bool| {
                let mut sums = std::collections::BTreeMap::new();
                for (at, place) in places.iter().enumerate().filter_map(|(at, place)| Some((at, place.int()?))) {
                    *sums.entry(within(place, size as usize)?).or_insert(0.0) +=
                        weights.and_then(|weights| weights.get(at)).unwrap_or(&1.0);
                }
                sparse(size as usize, sums.into_iter().map(|(at, sum)| (at, if binary { 1.0 } else { sum })))
            }),
        ),
        scalar("label_index(string, const array<string>) -> int?", |call, args| {
            let labels =
                call.constant(1).items().iter().enumerate().rev().filter_map(|(at, label)| Some((label.text()?, at)));
            let labels = &labels.collect::<hashbrown::HashMap<_, _>>();
            rows!(|text: &str| labels.get(text).copied())(call, args)
        }),
        scalar(
            "bucket_index(double, array<double>) -> int?",
            rows!(|x: f64, splits: &[f64]| {
                let inside = splits.len() > 1 && x >= splits[0] && x <= splits[splits.len() - 1];
                inside.then(|| splits.partition_point(|split| *split <= x).min(splits.len() - 1) - 1)
            }),
        ),
        scalar(
            "ngrams(array<string>, int) -> array<string>",
            rows!(|words: Vec<Value>, count: i64| {
                words
                    .windows(count.max(1) as usize)
                    .map(|run| run.iter().map(|word| word.text().unwrap_or("null")).collect::<Vec<_>>().join(" "))
                    .collect::<Value>()
            }),
        ),
        scalar(
            "_dot(array<double>, array<double>) -> double?",
            rows!(|left: &[f64], right: &[f64]| {
                same_size(right.len(), left.len())?;
                left.iter().zip(right).fold(0.0, |sum, (x, y)| sum + x * y)
            }),
        ),
        scalar("_norm(array<double>, double) -> double?", rows!(|values: &[f64], degree: f64| norm(values, degree))),
        sql("vector_inner_product(array<float>, array<float>) -> float", "_dot(_complete($0), _complete($1))"),
        sql("vector_norm(array<float>, float = 2.0) -> float", "_norm(_complete($0), $1)"),
        sql(
            "vector_l2_distance(array<float>, array<float>)",
            "if(isnull(vector_inner_product($0, $1)), null, vector_norm(zip_with($0, $1, (x, y) -> x - y)))",
        ),
        sql(
            "vector_cosine_similarity(array<float>, array<float>) -> float",
            "vector_inner_product($0, $1) / cast(nullif(sqrt(_dot($0, $0) * _dot($1, $1)), 0) as float)",
        ),
        sql(
            "vector_normalize(array<float>, float = 2.0) -> array<float>",
            "if(size($0) = 0 or vector_norm($0, $1) > 0, transform($0, x -> x / vector_norm($0, $1)), null)",
        ),
    ]
}

/// A row of a vector column, borrowed from it.
#[derive(Clone, Copy)]
pub struct Vector<'a> {
    pub size: usize,
    /// `None` for a dense vector.
    indices: Option<&'a [i32]>,
    values: &'a [f64],
}

fn span(list: &ListArray, row: usize) -> std::ops::Range<usize> {
    list.offsets()[row] as usize..list.offsets()[row + 1] as usize
}

/// An `array<double>` whose null elements, if it has any, read as anything.
impl<'a> Arg<'a> for &'a [f64] {
    type Reader = (&'a ListArray, &'a [f64]);

    fn open(args: &'a [ArrayRef]) -> Self::Reader {
        (args[0].as_list(), args[0].as_list::<i32>().values().as_primitive::<Float64Type>().values())
    }

    #[inline]
    fn read((list, values): &Self::Reader, row: usize) -> Option<Self> {
        let row = if list.len() == 1 { 0 } else { row };
        list.is_valid(row).then(|| &values[span(list, row)])
    }
}

impl<'a> Arg<'a> for Vector<'a> {
    type Reader = (&'a StructArray, &'a [i8], <&'a [f64] as Arg<'a>>::Reader);

    fn open(args: &'a [ArrayRef]) -> Self::Reader {
        let parts = args[0].as_struct();
        (parts, parts.column(0).as_primitive::<Int8Type>().values(), <&[f64]>::open(&parts.columns()[3..]))
    }

    #[inline]
    fn read((parts, kinds, values): &Self::Reader, row: usize) -> Option<Self> {
        let row = if kinds.len() == 1 { 0 } else { row };
        let values = <&[f64]>::read(values, row).filter(|_| parts.is_valid(row))?;
        if kinds[row] != 0 {
            return Some(Vector { size: values.len(), indices: None, values });
        }
        let list = parts.column(2).as_list::<i32>();
        let indices = &list.values().as_primitive::<Int32Type>().values()[span(list, row)];
        Some(Vector {
            size: parts.column(1).as_primitive::<Int32Type>().value(row) as usize,
            indices: Some(indices),
            values,
        })
    }
}

impl<'a> Arg<'a> for Vec<Vector<'a>> {
    type Reader = Vec<<Vector<'a> as Arg<'a>>::Reader>;

    fn open(args: &'a [ArrayRef]) -> Self::Reader {
        args.chunks(1).map(Vector::open).collect()
    }

    fn read(readers: &Self::Reader, row: usize) -> Option<Self> {
        readers.iter().map(|reader| Vector::read(reader, row)).collect()
    }
}

impl Vector<'_> {
    /// The stored values, with their positions.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (usize, f64)> {
        self.values.iter().enumerate().map(|(at, x)| (self.indices.map_or(at, |indices| indices[at] as usize), *x))
    }

    pub fn dense(&self) -> Vec<f64> {
        let mut values = vec![0.0; self.size];
        self.entries().for_each(|(at, x)| values[at] = x);
        values
    }

    fn get(&self, at: i64) -> Result<f64> {
        let at = within(at, self.size)?;
        Ok(self
            .indices
            .map_or(Some(at), |indices| indices.binary_search(&(at as i32)).ok())
            .map_or(0.0, |stored| self.values[stored]))
    }

    fn map(&self, change: impl Fn(usize, f64) -> f64) -> Value {
        let entries = self.entries().map(|(at, x)| (at, change(at, x)));
        if self.indices.is_some() {
            sparse(self.size, entries)
        } else {
            dense(&entries.map(|(_, x)| x).collect::<Vec<_>>())
        }
    }
}

pub fn same_size(found: usize, wanted: usize) -> Result<()> {
    if found != wanted {
        fail!(
            IllegalArgument,
            "VECTOR_DIMENSION_MISMATCH",
            "A vector has {found} numbers where {wanted} are expected."
        );
    }
    Ok(())
}

fn within(at: i64, size: usize) -> Result<usize> {
    usize::try_from(at)
        .ok()
        .filter(|at| *at < size)
        .ok_or_else(|| error!(IllegalArgument, "", "A vector of {size} numbers has no position {at}."))
}

fn limited(size: Option<usize>) -> Result<usize> {
    size.filter(|size| *size <= i32::MAX as usize)
        .ok_or_else(|| error!(IllegalArgument, "", "A vector holds at most {} numbers.", i32::MAX))
}

pub fn floats(values: &[f64]) -> Value {
    values.iter().copied().collect()
}

fn dense(values: &[f64]) -> Value {
    Value::List(vec![Value::Int(1), Value::Null, Value::Null, floats(values)])
}

fn sparse(size: usize, entries: impl Iterator<Item = (usize, f64)>) -> Value {
    let (indices, values): (Vec<Value>, Vec<Value>) =
        entries.map(|(at, x)| (Value::Int(at as i64), Value::Float(x))).unzip();
    Value::List(vec![Value::Int(0), Value::Int(size as i64), indices.into(), values.into()])
}

fn prefers_sparse(nonzeros: usize, size: usize) -> bool {
    3 * (nonzeros + 1) < 2 * size
}

/// In whichever form is smaller.
fn compressed(size: usize, entries: impl Iterator<Item = (usize, f64)>) -> Value {
    let entries: Vec<_> = entries.filter(|(_, x)| *x != 0.0).collect();
    if prefers_sparse(entries.len(), size) {
        return sparse(size, entries.into_iter());
    }
    let mut values = vec![0.0; size];
    entries.into_iter().for_each(|(at, x)| values[at] = x);
    dense(&values)
}

fn norm(values: &[f64], degree: f64) -> f64 {
    let sizes = values.iter().map(|x| x.abs());
    match degree {
        1.0 => sizes.fold(0.0, |sum, x| sum + x),
        2.0 => sizes.fold(0.0, |sum, x| sum + x * x).sqrt(),
        f64::INFINITY => sizes.fold(0.0, f64::max),
        _ => sizes.fold(0.0, |sum, x| sum + x.powf(degree)).powf(1.0 / degree),
    }
}

/// A column of dense vectors from a row-major matrix.
fn dense_column(matrix: Vec<f64>, rows: usize, width: usize) -> ArrayRef {
    let parts = DataType::vector();
    let absent = |at: usize| new_null_array(&parts.fields()[at].data_type.stored(), rows);
    let values = list_of(OffsetBuffer::from_repeated_length(width, rows), Arc::new(Float64Array::from(matrix)), None);
    struct_of(vec![Arc::new(Int8Array::from(vec![1; rows])), absent(1), absent(2), values], None, rows)
}

/// The values of a column in which every row is a dense vector.
fn all_dense(column: &ArrayRef) -> Option<&ArrayRef> {
    let (parts, kinds, _) = Vector::open(std::slice::from_ref(column));
    (parts.null_count() == 0 && !kinds.contains(&0)).then(|| parts.column(3))
}

/// A column of dense vectors of one size, above 0, as a row-major matrix and its width.
pub fn as_matrix(column: &ArrayRef) -> Option<(&[f64], usize)> {
    let (list, values) = <&[f64]>::open(std::slice::from_ref(all_dense(column)?));
    let offsets = list.value_offsets();
    let width = offsets.get(1)? - offsets[0];
    let is_even = offsets.iter().zip(&offsets[1..]).fold(true, |even, (start, end)| even & (end - start == width));
    (is_even && width > 0).then(|| (&values[offsets[0] as usize..offsets[list.len()] as usize], width as usize))
}

/// A vector column as an `array<double>`, with no copy if all its vectors are dense.
pub fn dense_values(column: &ArrayRef) -> ArrayRef {
    all_dense(column).cloned().unwrap_or_else(|| {
        let (reader, mut out) = (
            Vector::open(std::slice::from_ref(column)),
            Builder::new(&DataType::array(DataType::Double, false), column.len()),
        );
        (0..column.len())
            .for_each(|row| out.push(&Vector::read(&reader, row).map(|vector| floats(&vector.dense())).into()));
        out.finish()
    })
}

fn assemble(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    let (rows, width) = (row_count(args), args.len());
    if args.iter().all(|arg| arg.data_type().is_floating() && arg.len() == rows && arg.null_count() == 0) {
        let mut matrix = vec![0.0; rows * width];
        for (at, column) in args.iter().enumerate() {
            matrix
                .chunks_exact_mut(width)
                .zip(column.as_primitive::<Float64Type>().values())
                .for_each(|(row, x)| row[at] = x + 0.0);
        }
        let is_sparse = |row: &[f64]| prefers_sparse(row.iter().filter(|x| **x != 0.0).count(), width);
        let has_zero = matrix.iter().fold(false, |found, x| found | (*x == 0.0));
        if !has_zero || !matrix.chunks(width.max(1)).any(is_sparse) {
            return Ok(dense_column(matrix, rows, width));
        }
    }
    super::rows::fill(call, args, |out, row| {
        let (mut size, mut entries) = (0, Vec::new());
        for column in args.chunks(1) {
            let number = [if column[0].data_type().is_floating() { Value::at(&column[0], row).float() } else { None }
                .unwrap_or(f64::NAN)];
            let given =
                if column[0].data_type().is_floating() { None } else { Vector::read(&Vector::open(column), row) };
            let vector = given.unwrap_or(Vector { size: 1, indices: None, values: &number });
            entries.extend(vector.entries().map(|(at, x)| (size + at, x)));
            size += vector.size;
        }
        *out = Some(compressed(size, entries.into_iter()));
        Ok(true)
    })
}

fn scale(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    let [shift, factor, offset] = [1, 2, 3].map(|at| <&[f64]>::read(&<&[f64]>::open(&args[at..]), 0));
    let factor = factor.unwrap_or_default();
    [shift, offset].iter().flatten().try_for_each(|part| same_size(part.len(), factor.len()))?;
    let scaled = move |at: usize, x: f64| {
        let x = shift.map_or(x, |shift| x - shift[at]) * factor[at];
        offset.map_or(x, |offset| x + offset[at])
    };
    if let Some((values, width)) = as_matrix(&args[0]) {
        same_size(width, factor.len())?;
        // Repeated, the parts make a loop long enough for vector instructions. Adding -0 changes nothing.
        let times = 256usize.div_ceil(width);
        let repeated =
            |part: Option<&[f64]>, absent| part.map_or(vec![absent; width * times], |part| part.repeat(times));
        let (shift, factor, offset) = (repeated(shift, 0.0), factor.repeat(times), repeated(offset, -0.0));
        let mut matrix = Vec::with_capacity(values.len());
        for run in values.chunks(factor.len()) {
            let parts = shift.iter().zip(&factor).zip(&offset);
            matrix.extend(run.iter().zip(parts).map(|(x, ((shift, factor), offset))| (x - shift) * factor + offset));
        }
        return Ok(dense_column(matrix, args[0].len(), width));
    }
    rows!(|vector: Vector| {
        same_size(vector.size, factor.len())?;
        if shift.or(offset).is_some() {
            Vector { indices: None, values: &vector.dense(), ..vector }.map(scaled)
        } else {
            vector.map(scaled)
        }
    })(call, args)
}

/// How many products of at most `degree` factors there are of `features` numbers, 1 included.
fn product_count(features: usize, degree: usize) -> Option<usize> {
    (1..=degree).try_fold(1usize, |count, step| Some(count.checked_mul(features + step)? / step))
}

/// All products of 1 to `degree` features, ordered by the power of the last, then of the one before.
fn expand(vector: Vector, degree: usize) -> Result<Value> {
    fn products(features: &[(usize, f64)], degree: usize, start: usize, product: f64, out: &mut Vec<(usize, f64)>) {
        out.push((start, product));
        for (used, (at, x)) in features.iter().enumerate().take_while(|_| degree > 0) {
            let (mut start, mut product) = (start, product);
            for power in 1..=degree {
                start += product_count(*at, degree - power + 1).unwrap_or(0);
                product *= x;
                products(&features[..used], degree - power, start, product, out);
            }
        }
    }
    let (size, mut entries) = (limited(product_count(vector.size, degree))? - 1, Vec::new());
    products(
        &vector.entries().filter(|(_, x)| *x != 0.0 || vector.indices.is_none()).collect::<Vec<_>>(),
        degree,
        0,
        1.0,
        &mut entries,
    );
    let entries = entries.into_iter().skip(1).map(|(at, x)| (at - 1, x));
    Ok(if vector.indices.is_some() {
        sparse(size, entries)
    } else {
        dense(&entries.map(|(_, x)| x).collect::<Vec<_>>())
    })
}
