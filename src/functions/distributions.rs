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

fn choice(weights: &[Value], uniform: f64) -> Option<usize> {
    let weights: Vec<f64> =
        weights.iter().map(|weight| weight.float().filter(|weight| *weight >= 0.0)).collect::<Option<_>>()?;
    let total = Some(weights.iter().sum::<f64>()).filter(|total| total.is_finite() && *total > 0.0)?;
    let mut passed = 0.0;
    let chosen = weights.iter().position(|weight| {
        passed += weight;
        uniform * total < passed
    });
    chosen.or_else(|| weights.iter().rposition(|weight| *weight > 0.0))
}

pub fn entries() -> Vec<Entry> {
    macro_rules! drawn {
        ($signature:literal, $demand:literal, |$($parameter:ident),*| $made:expr, |$draw:ident: $kind:ty| $value:expr) => {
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
        scalar(
            "_random_choice(bigint, bigint, array<double>) -> int",
            rows!(call, |seed: i64, id: i64, weights: Vec<Value>| {
                choice(&weights, keyed(call, seed, id).random()).ok_or_else(|| {
                    let given: Vec<_> = weights.iter().map(|weight| weight.float().unwrap_or(f64::NAN)).collect();
                    refused(call, "finite weights of at least 0, not all 0", given)
                })?
            }),
        ),
    ]
}

const MOST_EVENTS: f64 = 1e18;

/// The library takes no mean of 0; the least above it gives no event either.
pub fn poisson(mean: f64) -> Option<Poisson<f64>> {
    Poisson::new(mean.max(f64::MIN_POSITIVE)).ok().filter(|_| (0.0..=MOST_EVENTS).contains(&mean))
}
