//! Random columns. A draw depends on the distribution, the seed and the row's id alone.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Beta, Binomial, Distribution, Exp, Gamma, LogNormal, Normal, Poisson, StudentT};

use super::hashes::{murmur, xxhash};
use super::prelude::*;

pub const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's output function, a bijection.
#[inline(always)]
pub fn mix(mut word: u64) -> u64 {
    word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

/// Generator `n` takes outputs `4n + 1` to `4n + 4` of one SplitMix64 sequence as its state.
#[inline]
pub fn generator(seed: u64, number: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(mix(seed).wrapping_add(number.wrapping_mul(4).wrapping_mul(GOLDEN)))
}

/// The name is part of the key, so that columns of two distributions with one seed are independent.
#[inline]
fn keyed(call: &Call, seed: i64, id: i64) -> Xoshiro256PlusPlus {
    generator(mix(seed as u64) ^ u64::from(murmur(0, call.name.as_bytes())), id as u64)
}

#[cold]
fn refused(call: &Call, demand: &str, given: impl std::fmt::Debug) -> Error {
    let name = call.name.trim_start_matches("_random_");
    error!(IllegalArgument, "INVALID_PARAMETER_VALUE", "sim.{name} needs {demand}, but a row has {given:?}.")
}

/// The running totals of the weights.
fn cumulative(call: &Call, weights: &[Value]) -> Result<Vec<f64>> {
    let weights = weights.iter().map(|weight| weight.float().unwrap_or(f64::NAN));
    let totals: Vec<_> = weights
        .clone()
        .scan(0.0, |total, weight| {
            *total += weight;
            Some(*total)
        })
        .collect();
    if weights.clone().all(|weight| weight >= 0.0)
        && totals.last().is_some_and(|total| total.is_finite() && *total > 0.0)
    {
        return Ok(totals);
    }
    Err(refused(call, "finite weights of at least 0, not all 0", weights.take(20).collect::<Vec<_>>()))
}

fn choice(call: &Call, args: &[ArrayRef]) -> Result<ArrayRef> {
    let chosen = |totals: &[f64], seed: i64, id: i64| {
        let draw = keyed(call, seed, id).random::<f64>() * totals[totals.len() - 1];
        totals.partition_point(|total| *total <= draw).min(totals.len() - 1)
    };
    if let Value::List(weights) = call.constant(2) {
        let totals = &cumulative(call, weights)?;
        return rows!(|seed: i64, id: i64| chosen(totals, seed, id))(call, args);
    }
    rows!(call, |seed: i64, id: i64, weights: Vec<Value>| chosen(&cumulative(call, &weights)?, seed, id))(call, args)
}

pub fn entries() -> Vec<Entry> {
    macro_rules! drawn {
        ($signature:literal, $demand:literal, |$($parameter:ident),*| $made:expr,
         |$draw:ident: $kind:ty| $value:expr) => {
            scalar($signature, rows!(call, |seed: i64, id: i64, $($parameter: f64),*| {
                let made = $made.filter(|_| true $(&& $parameter.is_finite())*);
                let made = made.ok_or_else(|| refused(call, $demand, [$($parameter),*]))?;
                let $draw: $kind = made.sample(&mut keyed(call, seed, id));
                $value
            }))
        };
    }
    vec![
        scalar("_random_key(any) -> bigint", |call, args| match call.types[0].is_integral() {
            true => Ok(arrow::compute::cast(&args[0], &DataType::Long.stored())?),
            false => rows!(call, |id: Value| xxhash(&id, &call.types[0]) as i64)(call, args),
        })
        .safe(),
        drawn!(
            "_random_uniform(bigint, bigint, double, double) -> double",
            "finite bounds, the low one first",
            |low, high| Some(rand::distr::Open01).filter(|_| low <= high && (high - low).is_finite()),
            |draw: f64| low + (high - low) * draw
        ),
        drawn!(
            "_random_normal(bigint, bigint, double, double) -> double",
            "a finite mean and a deviation of at least 0",
            |mean, stddev| Normal::new(mean, stddev).ok().filter(|_| stddev >= 0.0),
            |draw: f64| draw
        ),
        drawn!(
            "_random_lognormal(bigint, bigint, double, double) -> double",
            "a finite mu and a sigma of at least 0",
            |mu, sigma| LogNormal::new(mu, sigma).ok().filter(|_| sigma >= 0.0),
            |draw: f64| draw
        ),
        drawn!(
            "_random_exponential(bigint, bigint, double) -> double",
            "a finite rate above 0",
            |rate| Exp::new(rate).ok().filter(|_| rate > 0.0),
            |draw: f64| draw
        ),
        drawn!(
            "_random_gamma(bigint, bigint, double, double) -> double",
            "a finite shape and scale above 0",
            |shape, scale| Gamma::new(shape, scale).ok(),
            |draw: f64| draw
        ),
        drawn!(
            "_random_beta(bigint, bigint, double, double) -> double",
            "two finite shapes above 0",
            |alpha, beta| Beta::new(alpha, beta).ok(),
            |draw: f64| draw
        ),
        drawn!(
            "_random_student_t(bigint, bigint, double) -> double",
            "finite degrees of freedom above 0",
            |freedom| StudentT::new(freedom).ok(),
            |draw: f64| draw
        ),
        drawn!(
            "_random_poisson(bigint, bigint, double) -> bigint",
            "a mean between 0 and 1e18",
            |mean| poisson(mean),
            |draw: f64| draw as i64
        ),
        drawn!(
            "_random_binomial(bigint, bigint, double, double) -> bigint",
            "a whole count between 0 and 1e18, and a probability between 0 and 1",
            |count, probability| Binomial::new(count as u64, probability)
                .ok()
                .filter(|_| (0.0..=MOST_EVENTS).contains(&count) && count.fract() == 0.0),
            |draw: u64| draw as i64
        ),
        scalar("_random_choice(bigint, bigint, array<double>) -> int", choice),
        sql("_named(const string, any)", "$1").shown("{0}"),
    ]
}

const MOST_EVENTS: f64 = 1e18;

/// The library takes no mean of 0; the least above it gives no event either.
pub fn poisson(mean: f64) -> Option<Poisson<f64>> {
    Poisson::new(mean.max(f64::MIN_POSITIVE)).ok().filter(|_| (0.0..=MOST_EVENTS).contains(&mean))
}
