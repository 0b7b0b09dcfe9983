//! The draws of one trial at a time, for a user's own model. Compiled code calls these methods too.

use rand::Rng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Binomial, Distribution, Exp1, Gamma, StandardNormal};

use super::elementary::uniform;
use super::sobol::{DIMENSIONS, Point};
use super::{Design, Method, normal};
use crate::functions::distributions::{generator, poisson};

pub struct Stream {
    design: Design,
    generator: Xoshiro256PlusPlus,
    /// All ones in the second trial of an antithetic pair.
    mirror: u64,
    point: Point,
    /// The next dimension of the point. Without Sobol points, there is none left.
    dimension: usize,
}

impl Stream {
    pub fn new(design: Design) -> Stream {
        let mut stream =
            Stream { design, generator: generator(0, 0), mirror: 0, point: Point::default(), dimension: DIMENSIONS };
        stream.start(0);
        stream
    }

    pub extern "C" fn start(&mut self, trial: i64) -> i64 {
        let (trial, pairing) = (trial as u64, u64::from(self.design.method == Method::Antithetic));
        self.generator = generator(self.design.seed, trial >> pairing);
        self.mirror = (trial & pairing).wrapping_neg();
        if self.design.method == Method::Sobol {
            (self.point, self.dimension) = (Point::of(&self.design, trial), 0);
        }
        0
    }

    fn next_dimension(&mut self) -> Option<usize> {
        (self.dimension < DIMENSIONS).then(|| {
            self.dimension += 1;
            self.dimension - 1
        })
    }

    pub extern "C" fn uniform(&mut self) -> f64 {
        match self.next_dimension() {
            Some(dimension) => self.point.fine_coordinate(dimension),
            None => uniform(self.generator.next_u64() ^ self.mirror),
        }
    }

    pub extern "C" fn normal(&mut self) -> f64 {
        if let Some(dimension) = self.next_dimension() {
            return normal::quantile(self.point.coordinate(dimension));
        }
        let draw: f64 = StandardNormal.sample(&mut self.generator);
        f64::from_bits(draw.to_bits() ^ self.mirror << 63)
    }

    /// Inversion is slower, but only it can be mirrored or spread evenly.
    pub extern "C" fn exponential(&mut self) -> f64 {
        if self.design.method == Method::Plain { Exp1.sample(&mut self.generator) } else { -libm::log(self.uniform()) }
    }

    pub extern "C" fn bits(&mut self, count: i64) -> i64 {
        let word = self.generator.next_u64() ^ self.mirror;
        if (1..64).contains(&count) { (word >> (64 - count)) as i64 } else { -1 }
    }

    /// A sampler that rejects has no mirror image. Each trial of a pair gives it words of its own,
    /// and both then go on in step.
    fn unpaired<T>(&mut self, distribution: impl Distribution<T>) -> T {
        if self.design.method != Method::Antithetic {
            return distribution.sample(&mut self.generator);
        }
        distribution.sample(&mut generator(self.generator.next_u64(), self.mirror))
    }

    pub extern "C" fn gamma(&mut self, shape: f64) -> f64 {
        Gamma::new(shape, 1.0).ok().filter(|_| shape.is_finite()).map_or(f64::NAN, |gamma| self.unpaired(gamma))
    }

    pub extern "C" fn poisson(&mut self, mean: f64) -> i64 {
        poisson(mean).map_or(-1, |poisson| self.unpaired(poisson) as i64)
    }

    pub extern "C" fn binomial(&mut self, count: i64, probability: f64) -> i64 {
        let binomial = u64::try_from(count).ok().and_then(|count| Binomial::new(count, probability).ok());
        binomial.map_or(-1, |binomial| self.unpaired(binomial) as i64)
    }
}
