//! What a stage's tasks compute, as a value that can be sent to another machine.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::portable::Portable;
use crate::base::{Result, Stream, deep};
use crate::storage::Piece;
use crate::workers::Place;

pub trait Compute: Portable {
    /// The rows of the partition `place.partition`.
    fn open(self: Arc<Self>, place: &Place) -> Result<Stream>;

    /// Adds the rows at rest that a partition reads, so that its task can go to them.
    fn reads(&self, _partition: usize, _pieces: &mut Vec<Piece>) {}
}

portable!(trait Compute);

/// Partitions that are ready to be computed: any stage that they depend on has run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Partitions {
    pub count: usize,
    compute: Arc<dyn Compute>,
}

/// Stops between batches when the task is cancelled. Every source's rows pass through this.
pub fn checked(rows: impl Iterator<Item = Result<crate::base::Batch>> + 'static, place: &Place) -> Result<Stream> {
    let task = place.task.clone();
    Ok(Box::new(rows.map(move |batch| task.check().and(batch))))
}

impl Partitions {
    pub fn new(count: usize, compute: impl Compute + 'static) -> Self {
        Partitions { count, compute: Arc::new(compute) }
    }

    pub fn held(partitions: Vec<Vec<Piece>>) -> Self {
        Partitions::new(partitions.len(), Held { partitions, joins_small: false })
    }

    /// As [`Partitions::held`], for pieces that may be tiny.
    pub fn shuffled(partitions: Vec<Vec<Piece>>) -> Self {
        Partitions::new(partitions.len(), Held { partitions, joins_small: true })
    }

    /// Partitions that only this process can compute.
    pub fn local(count: usize, open: impl Fn(&Place) -> Result<Stream> + Send + Sync + 'static) -> Self {
        Partitions::new(count, InProcess(Box::new(open)))
    }

    /// The partitions of each in turn.
    pub fn concatenated(sides: Vec<Partitions>) -> Self {
        let parts = sides.iter().enumerate().flat_map(|(side, own)| (0..own.count).map(move |own| vec![(side, own)]));
        let parts: Vec<_> = parts.collect();
        Partitions::new(parts.len(), Regrouped { sides, parts })
    }

    /// A partition for each group, with the rows of the group's partitions in turn.
    pub fn regrouped<G: IntoIterator<Item = usize>>(self, groups: impl IntoIterator<Item = G>) -> Self {
        let parts: Vec<_> = groups.into_iter().map(|group| group.into_iter().map(|own| (0, own)).collect()).collect();
        Partitions::new(parts.len(), Regrouped { sides: vec![self], parts })
    }

    pub fn select(self, columns: Vec<usize>) -> Self {
        Partitions::new(self.count, Selected { input: self, columns })
    }

    pub fn open(&self, partition: usize, place: &Place) -> Result<Stream> {
        self.compute.clone().open(&Place { partition, partitions: self.count, ..place.clone() })
    }

    pub fn reads(&self, partition: usize, pieces: &mut Vec<Piece>) {
        deep(|| self.compute.reads(partition, pieces))
    }
}

#[derive(Serialize, Deserialize)]
struct Held {
    partitions: Vec<Vec<Piece>>,
    joins_small: bool,
}

portable!(Held: Compute);

impl Compute for Held {
    fn open(self: Arc<Self>, place: &Place) -> Result<Stream> {
        let pieces = self.partitions[place.partition].clone();
        checked(if self.joins_small { Piece::joined(pieces) } else { Piece::stream(pieces) }, place)
    }

    fn reads(&self, partition: usize, pieces: &mut Vec<Piece>) {
        pieces.extend_from_slice(&self.partitions[partition]);
    }
}

#[derive(Serialize, Deserialize)]
struct Regrouped {
    sides: Vec<Partitions>,
    /// For each partition, the sides and partitions that it is made of.
    parts: Vec<Vec<(usize, usize)>>,
}

portable!(Regrouped: Compute);

impl Compute for Regrouped {
    fn open(self: Arc<Self>, place: &Place) -> Result<Stream> {
        if let [(side, own)] = self.parts[place.partition][..] {
            return self.sides[side].open(own, place);
        }
        let place = place.clone();
        Ok(Box::new(self.parts[place.partition].clone().into_iter().flat_map(move |(side, own)| {
            self.sides[side].open(own, &place).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
        })))
    }

    fn reads(&self, partition: usize, pieces: &mut Vec<Piece>) {
        self.parts[partition].iter().for_each(|(side, own)| self.sides[*side].reads(*own, pieces));
    }
}

#[derive(Serialize, Deserialize)]
struct Selected {
    input: Partitions,
    columns: Vec<usize>,
}

portable!(Selected: Compute);

impl Compute for Selected {
    fn open(self: Arc<Self>, place: &Place) -> Result<Stream> {
        Ok(Box::new(self.input.open(place.partition, place)?.map(move |batch| Ok(batch?.select(&self.columns)))))
    }

    fn reads(&self, partition: usize, pieces: &mut Vec<Piece>) {
        self.input.reads(partition, pieces);
    }
}

type Open = dyn Fn(&Place) -> Result<Stream> + Send + Sync;

struct InProcess(Box<Open>);

impl Serialize for InProcess {
    fn serialize<S: serde::Serializer>(&self, _: S) -> std::result::Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom("these partitions stay in their process"))
    }
}

impl Portable for InProcess {
    fn tag(&self) -> &'static str {
        "InProcess"
    }
}

impl Compute for InProcess {
    fn open(self: Arc<Self>, place: &Place) -> Result<Stream> {
        checked(self.0(place)?, place)
    }
}
