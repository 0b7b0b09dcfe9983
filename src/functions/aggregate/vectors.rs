//! Aggregates over vectors, element by element.

use arrow::datatypes::Float64Type;

use crate::functions::prelude::*;
use crate::functions::vectors::{Vector, as_matrix, floats, same_size};

const PARTS: [&str; 7] = ["mean", "m2", "min", "max", "nonzeros", "l1", "squares"];
/// Rows of a matrix summed up at a time: few enough to stay in the cache between features.
const BLOCK_ROWS: usize = 256;

pub fn entries() -> Vec<Entry> {
    vec![
        aggregate(
            "vector_summary(vector, double) -> !",
            fold!(Summary; call;
            add |summary, vector: Vector, weight: f64| summary.add(vector, weight)?;
            merge |summary, other: Vec<Value>| summary.merge(&other)?;
            value |summary| summary.value();
            whole |_, summary, args, rows| Summary::add_matrix(summary, args, rows)),
        )
        .typed(|_| {
            let totals =
                [("count", DataType::Long), ("weight", DataType::Double), ("weight_squares", DataType::Double)];
            let parts = PARTS.map(|name| (name, DataType::array(DataType::Double, false)));
            Ok(DataType::record(totals.into_iter().chain(parts).map(|(name, kind)| Field::new(name, kind, false))))
        }),
        aggregate(
            "vector_products(vector, array<double>) -> array<double>!",
            fold!(Vec<f64>; call;
            add |sums, vector: Vector, center: &[f64]| {
                same_size(vector.size, center.len())?;
                let offsets: Vec<f64> = vector.dense().iter().zip(center).map(|(x, center)| x - center).collect();
                sums.resize(offsets.len() * offsets.len(), 0.0);
                for (row, left) in sums.chunks_mut(offsets.len().max(1)).zip(&offsets) {
                    row.iter_mut().zip(&offsets).for_each(|(sum, right)| *sum += left * right);
                }
            };
            merge |sums, other: &[f64]| add_all(sums, other)?;
            value |sums| floats(sums)),
        ),
        aggregate(
            "_element_sums(array<double>) -> array<double>?",
            fold!(Vec<f64>; call;
            add |sums, other: &[f64]| add_all(sums, other)?;
            merge |sums, other: &[f64]| add_all(sums, other)?;
            value |sums| Some(floats(sums)).filter(|_| !sums.is_empty())),
        ),
        sql("_complete(array<double>)", "if(size(array_compact($0)) = size($0), $0, null)"),
        sql("vector_sum(array<double>) -> array<float>", "_element_sums(_complete($0))"),
        sql(
            "vector_avg(array<double>) -> array<float>",
            "transform(_element_sums(_complete($0)), x -> x / count(_complete($0)))",
        ),
    ]
}

fn add_all(sums: &mut Vec<f64>, other: &[f64]) -> Result<()> {
    if sums.is_empty() {
        sums.extend(other);
    } else if !other.is_empty() {
        same_size(other.len(), sums.len())?;
        sums.iter_mut().zip(other).for_each(|(sum, x)| *sum += x);
    }
    Ok(())
}

/// One feature's values that are not zero. The zeros are counted in at the end, so that a sparse
/// vector costs only what it stores.
#[derive(Clone, Copy)]
struct Feature {
    weight: f64,
    mean: f64,
    m2: f64,
    min: f64,
    max: f64,
    /// How many values the weight stands for, and how many of those are not zero.
    counted: f64,
    nonzeros: f64,
    l1: f64,
    squares: f64,
}

impl Feature {
    const EMPTY: Feature = Feature {
        weight: 0.0,
        mean: 0.0,
        m2: 0.0,
        min: f64::MAX,
        max: f64::MIN,
        counted: 0.0,
        nonzeros: 0.0,
        l1: 0.0,
        squares: 0.0,
    };

    /// Takes in values with this total weight, mean and sum of squared deviations.
    #[inline]
    fn absorb(&mut self, weight: f64, mean: f64, m2: f64) {
        let (delta, total) = (mean - self.mean, self.weight + weight);
        let step = delta * weight / total;
        self.m2 += m2 + self.weight * delta * step;
        (self.mean, self.weight) = (self.mean + step, total);
    }

    /// Takes in values of weight 1, zeros too.
    #[inline]
    fn add_all(&mut self, values: impl ExactSizeIterator<Item = f64> + Clone) {
        // Summing from the first value leaves a constant feature its exact mean, and no variance.
        let (count, first) = (values.len() as f64, values.clone().next().unwrap_or(0.0));
        let (mut sum, mut nonzeros, mut seen) = (0.0, 0u32, *self);
        for x in values.clone() {
            sum += x - first;
            nonzeros += u32::from(x != 0.0);
            (seen.min, seen.max) = (if x < seen.min { x } else { seen.min }, if x > seen.max { x } else { seen.max });
            seen.l1 += x.abs();
            seen.squares += x * x;
        }
        let mean = first + sum / count;
        seen.absorb(count, mean, values.map(|x| (x - mean) * (x - mean)).sum());
        seen.counted += count;
        seen.nonzeros += f64::from(nonzeros);
        *self = Feature { min: seen.min + 0.0, max: seen.max + 0.0, ..seen };
    }
}

#[derive(Clone, Default)]
struct Summary {
    count: i64,
    weight: f64,
    weight_squares: f64,
    features: Vec<Feature>,
}

impl Summary {
    fn widen(&mut self, size: usize, count: i64, weight: f64, weight_squares: f64) -> Result<()> {
        if self.count == 0 {
            self.features.resize(size, Feature::EMPTY);
        }
        self.count += count;
        self.weight += weight;
        self.weight_squares += weight_squares;
        same_size(size, self.features.len())
    }

    #[inline]
    fn add(&mut self, vector: Vector, weight: f64) -> Result<()> {
        if weight < 0.0 {
            fail!(IllegalArgument, "", "A weight can't be {weight}.");
        } else if weight == 0.0 {
            return Ok(());
        }
        self.widen(vector.size, 1, weight, weight * weight)?;
        for (at, x) in vector.entries().filter(|(_, x)| *x != 0.0) {
            let feature = &mut self.features[at];
            feature.absorb(weight, x, 0.0);
            (feature.min, feature.max) =
                (if x < feature.min { x } else { feature.min }, if x > feature.max { x } else { feature.max });
            feature.counted += 1.0;
            feature.nonzeros += 1.0;
            feature.l1 += weight * x.abs();
            feature.squares += weight * x * x;
        }
        Ok(())
    }

    /// Takes dense vectors of weight 1 a block at a time, which spares a division for each number.
    fn add_matrix(&mut self, args: &[ArrayRef], rows: usize) -> Result<bool> {
        let weights = args[1].as_primitive::<Float64Type>();
        let is_unweighted = weights.null_count() == 0 && weights.values().iter().all(|weight| *weight == 1.0);
        let suits = is_unweighted && rows >= BLOCK_ROWS && args[0].len() == rows;
        let Some((matrix, width)) = as_matrix(&args[0]).filter(|_| suits) else {
            return Ok(false);
        };
        self.widen(width, rows as i64, rows as f64, rows as f64)?;
        for block in matrix.chunks(BLOCK_ROWS * width) {
            for (at, feature) in self.features.iter_mut().enumerate() {
                feature.add_all(block.chunks_exact(width).map(|row| row[at]));
            }
        }
        Ok(true)
    }

    fn merge(&mut self, other: &[Value]) -> Result<()> {
        let (count, weight) = (other[0].int().unwrap_or(0), other[1].float().unwrap_or(0.0));
        if count == 0 {
            return Ok(());
        }
        self.widen(other[3].items().len(), count, weight, other[2].float().unwrap_or(0.0))?;
        for (at, feature) in self.features.iter_mut().enumerate() {
            let [mean, m2, min, max, nonzeros, l1, squares] =
                std::array::from_fn(|part| other[3 + part].items()[at].float().unwrap_or(0.0));
            feature.absorb(weight, mean, m2);
            (feature.min, feature.max) = (feature.min.min(min), feature.max.max(max));
            feature.counted += count as f64;
            feature.nonzeros += nonzeros;
            feature.l1 += l1;
            feature.squares += squares;
        }
        Ok(())
    }

    fn value(&self) -> Value {
        let with_zeros = |mut feature: Feature| {
            if feature.counted < self.count as f64 {
                feature.absorb(self.weight - feature.weight, 0.0, 0.0);
                (feature.min, feature.max) = (feature.min.min(0.0), feature.max.max(0.0));
            }
            [feature.mean, feature.m2, feature.min, feature.max, feature.nonzeros, feature.l1, feature.squares]
        };
        let features: Vec<_> = self.features.iter().copied().map(with_zeros).collect();
        let parts = (0..PARTS.len()).map(|part| features.iter().map(|feature| feature[part]).collect::<Value>());
        [self.count.into(), self.weight.into(), self.weight_squares.into()].into_iter().chain(parts).collect()
    }
}
