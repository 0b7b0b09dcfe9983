//! The standard normal draws of a group of trials, by any method.

use std::collections::VecDeque;

use super::sobol::{DIMENSIONS, Points};
use super::streams::{LANES, Streams};
use super::{Design, Method, normal};

/// One point of a Brownian path, given the points on either side.
struct Span {
    times: [usize; 3],
    /// Of the earlier point, of the later one, and of the draw.
    weights: [f64; 3],
}

/// The end first, then the middle, then the quarters, so that the first draws matter most.
fn bridge(steps: usize) -> Vec<Span> {
    let mut spans = vec![Span { times: [0, 0, steps], weights: [0.0, 0.0, (steps as f64).sqrt()] }];
    let mut open = VecDeque::from([(0, steps)]);
    while let Some((start, end)) = open.pop_front() {
        if end - start > 1 {
            let middle = start.midpoint(end);
            let (before, after, whole) = ((middle - start) as f64, (end - middle) as f64, (end - start) as f64);
            let weights = [after / whole, before / whole, (before * after / whole).sqrt()];
            spans.push(Span { times: [start, end, middle], weights });
            open.extend([(start, middle), (middle, end)]);
        }
    }
    spans
}

pub struct Draws<const FUSED: bool> {
    design: Design,
    streams: Streams,
    signs: [f64; LANES],
    /// The second of the last pair.
    spare: [f64; LANES],
    points: Option<Points>,
    /// Empty unless Sobol points are steps in time.
    bridge: Vec<Span>,
    path: Vec<[f64; LANES]>,
    taken: usize,
}

impl<const FUSED: bool> Draws<FUSED> {
    /// With `steps`, the draws are that many steps in time.
    #[inline(always)]
    pub fn new(design: Design, steps: Option<usize>) -> Self {
        let bridge = steps.filter(|steps| design.method == Method::Sobol && *steps > 0).map(bridge).unwrap_or_default();
        Draws {
            design,
            streams: Streams([[0; LANES]; 4]),
            signs: [1.0; LANES],
            spare: [0.0; LANES],
            points: None,
            path: vec![[0.0; LANES]; bridge.len() + 1],
            bridge,
            taken: 0,
        }
    }

    /// Turns to the trials from `first` on.
    #[inline(always)]
    pub fn start(&mut self, first: u64) {
        let pairing = u64::from(self.design.method == Method::Antithetic);
        self.streams = Streams::new(self.design.seed, lanes!(|lane| (first + lane as u64) >> pairing));
        self.signs = lanes!(|lane| if (first + lane as u64) & pairing == 0 { 1.0 } else { -1.0 });
        self.taken = 0;
        if self.design.method == Method::Sobol {
            self.points = Some(Points::of(&self.design, first));
            for at in 0..self.bridge.len() {
                let draws = self.independent();
                let Span { times: [start, end, middle], weights } = self.bridge[at];
                let (start, end) = (&self.path[start], &self.path[end]);
                self.path[middle] =
                    lanes!(|lane| weights[0] * start[lane] + weights[1] * end[lane] + weights[2] * draws[lane]);
            }
            self.taken = 0;
        }
    }

    /// As `start`, for trials of one draw each. Normal draws come in pairs, so two groups share theirs.
    #[inline(always)]
    pub fn start_single(&mut self, first: u64) {
        let is_second = first / LANES as u64 % 2 == 1;
        if self.design.method != Method::Plain || !is_second {
            self.start(first);
        } else if self.taken != 1 {
            self.start(first - LANES as u64);
            self.independent();
        }
    }

    #[inline(always)]
    pub fn next(&mut self) -> [f64; LANES] {
        if self.bridge.is_empty() {
            return self.independent();
        }
        self.taken += 1;
        let (before, after) = (&self.path[self.taken - 1], &self.path[self.taken]);
        lanes!(|lane| after[lane] - before[lane])
    }

    #[inline(always)]
    fn independent(&mut self) -> [f64; LANES] {
        let mut position = self.taken;
        self.taken += 1;
        if let Some(points) = &self.points {
            if position < DIMENSIONS {
                let coordinates = points.coordinates(position);
                return lanes!(|lane| normal::quantile(coordinates[lane]));
            }
            position -= DIMENSIONS;
        }
        if position % 2 == 1 {
            return self.spare;
        }
        lanes!(|lane| {
            let (first, second) = normal::pair::<FUSED>(self.streams.next(lane), self.streams.next(lane));
            self.spare[lane] = second * self.signs[lane];
            first * self.signs[lane]
        })
    }
}
