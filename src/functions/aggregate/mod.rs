//! Aggregates.
//!
//! A few folds do the work, and the value of each is also its partial state: partitions are
//! combined by merging those values. The public functions are defined in SQL over the folds.

macro_rules! fold {
    ($state:ty; $call:ident;
     add |$s:ident, $($arg:ident: $kind:ty),*| $add:expr;
     merge |$m:ident, $part:ident: $partial:ty| $merge:expr;
     value |$v:ident| $value:expr $(; whole $whole:expr)? $(; owns $owned:expr)?) => {
        |call| {
            struct This;
            #[allow(unused_variables)]
            impl $crate::functions::aggregate::Fold for This {
                type State = $state;
                $(const OWNED: Option<usize> = Some($owned);)?

                fn adder($call: &Call, args: &[ArrayRef]) -> impl FnMut(&mut $state, usize) -> Result<bool> {
                    over_rows!(args, |$($arg: $kind),*| |$s: &mut $state| false, $add)
                }

                fn merger($call: &Call, args: &[ArrayRef]) -> impl FnMut(&mut $state, usize) -> Result<bool> {
                    over_rows!(args, |$part: $partial| |$m: &mut $state| false, $merge)
                }

                fn value($call: &Call, $v: &$state) -> Value {
                    $value.into()
                }

                $(fn add_whole(call: &Call, state: &mut $state, args: &[ArrayRef], rows: usize) -> Result<bool> {
                    $whole(call, state, args, rows)
                })?
            }
            Box::new($crate::functions::aggregate::Folded::<This> { call, states: Vec::new(), fed: 0 })
        }
    };
}

mod choices;
mod exact;
mod gathered;
mod statistics;
mod sums;
mod totals;
mod vectors;

use std::ops::Range;

use super::prelude::*;
use crate::base::Builder;

pub fn entries() -> Vec<Entry> {
    [
        choices::entries(),
        exact::entries(),
        gathered::entries(),
        statistics::entries(),
        totals::entries(),
        vectors::entries(),
    ]
    .concat()
}

/// Partial values over further rows that every frame has, before and after those at hand.
#[derive(Default)]
pub struct Beyond {
    pub before: Option<ArrayRef>,
    pub after: Option<ArrayRef>,
}

/// The states of one aggregate for many groups. `groups` has each row's group, below `count`.
pub trait Accumulator {
    fn add(&mut self, args: &[ArrayRef], groups: &[usize], count: usize) -> Result<()>;

    /// As `add`, where a filter may have left a new group without rows.
    fn add_some(&mut self, args: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.add(args, groups, count)
    }

    /// Takes what `finish` gave elsewhere.
    fn merge(&mut self, partial: &[ArrayRef], groups: &[usize], count: usize) -> Result<()>;

    /// About how much memory the states take.
    fn bytes(&self) -> usize;

    /// Gives each group's value, and starts anew.
    fn finish(&mut self, count: usize) -> ArrayRef;

    /// The value over each range of rows. A frame that extends the last one costs only its new rows.
    fn over(
        &self,
        args: &[ArrayRef],
        frames: &[Range<usize>],
        beyond: &Beyond,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<ArrayRef>;
}

trait Fold {
    type State: Clone + Default;
    /// The bytes that a state owns, if that does not grow with its rows.
    const OWNED: Option<usize> = None;

    fn adder(call: &Call, args: &[ArrayRef]) -> impl FnMut(&mut Self::State, usize) -> Result<bool>;

    fn merger(call: &Call, partial: &[ArrayRef]) -> impl FnMut(&mut Self::State, usize) -> Result<bool>;

    fn value(call: &Call, state: &Self::State) -> Value;

    /// Adds a batch that is all one group's, if there is a quicker way than row by row.
    fn add_whole(_call: &Call, _state: &mut Self::State, _args: &[ArrayRef], _rows: usize) -> Result<bool> {
        Ok(false)
    }
}

struct Folded<F: Fold> {
    call: Arc<Call>,
    states: Vec<F::State>,
    /// At most what states that own memory have taken from their arguments.
    fed: usize,
}

fn feed<S: Clone + Default>(
    states: &mut Vec<S>,
    groups: &[usize],
    count: usize,
    mut step: impl FnMut(&mut S, usize) -> Result<bool>,
) -> Result<()> {
    states.resize(count, S::default());
    if let [only] = &mut states[..] {
        // Held in a local, the one state can stay in registers.
        let mut state = std::mem::take(only);
        (0..groups.len()).try_for_each(|row| step(&mut state, row).map(drop))?;
        *only = state;
        return Ok(());
    }
    groups.iter().enumerate().try_for_each(|(row, group)| step(&mut states[*group], row).map(drop))
}

impl<F: Fold> Accumulator for Folded<F> {
    fn add(&mut self, args: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        if std::mem::needs_drop::<F::State>() && F::OWNED.is_none() {
            self.fed += args
                .iter()
                .map(|arg| 2 * crate::base::bytes_of(arg) + size_of::<Value>() * groups.len())
                .sum::<usize>();
        }
        self.states.resize(count, F::State::default());
        if let [only] = &mut self.states[..]
            && F::add_whole(&self.call, only, args, groups.len())?
        {
            return Ok(());
        }
        feed(&mut self.states, groups, count, F::adder(&self.call, args))
    }

    fn bytes(&self) -> usize {
        self.states.len() * (size_of::<F::State>() + F::OWNED.unwrap_or(0)) + self.fed
    }

    fn merge(&mut self, partial: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        feed(&mut self.states, groups, count, F::merger(&self.call, partial))
    }

    fn finish(&mut self, count: usize) -> ArrayRef {
        self.states.resize(count, F::State::default());
        let mut out = Builder::new(&self.call.result, count);
        self.fed = 0;
        std::mem::take(&mut self.states).into_iter().for_each(|state| out.push(&F::value(&self.call, &state)));
        out.finish()
    }

    fn over(
        &self,
        args: &[ArrayRef],
        frames: &[Range<usize>],
        beyond: &Beyond,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<ArrayRef> {
        let (mut add, mut out) = (F::adder(&self.call, args), Builder::new(&self.call.result, frames.len()));
        let merged = |mut state: F::State, partial: &Option<ArrayRef>| {
            partial
                .iter()
                .try_for_each(|partial| F::merger(&self.call, std::slice::from_ref(partial))(&mut state, 0).map(drop))
                .map(|()| state)
        };
        let finished = |state: &F::State| match beyond.after {
            Some(_) => merged(state.clone(), &beyond.after).map(|whole| F::value(&self.call, &whole)),
            None => Ok(F::value(&self.call, state)),
        };
        let start = merged(F::State::default(), &beyond.before)?;
        let (mut state, mut held, mut value) = (start.clone(), 0..0, finished(&start)?);
        for frame in frames {
            if *frame != held {
                check()?;
                if frame.start != held.start || frame.end < held.end {
                    (state, held) = (start.clone(), frame.start..frame.start);
                }
                (held.end..frame.end).try_for_each(|row| add(&mut state, row).map(drop))?;
                (value, held) = (finished(&state)?, frame.clone());
            }
            out.push(&value);
        }
        Ok(out.finish())
    }
}
