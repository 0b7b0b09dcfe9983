//! Chooses vector instructions at run time, so that one wheel serves every processor.

use std::sync::LazyLock;

use super::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Set {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    Portable,
}

/// A set that this processor has: only [`InstructionSet::available`] makes one.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Set);

/// Work to compile for each set. `run`, and all it calls, must be `#[inline(always)]`.
pub trait Lanes {
    type Output;

    fn run(self) -> Self::Output;
}

/// A closure as [`Lanes`].
pub struct Inlined<F>(F);

/// The bound makes the closure one that is called once, with no shim that would stay out of line.
pub fn inlined<T, F: FnOnce() -> T>(work: F) -> Inlined<F> {
    Inlined(work)
}

impl<T, F: FnOnce() -> T> Lanes for Inlined<F> {
    type Output = T;

    #[inline(always)]
    fn run(self) -> T {
        self.0()
    }
}

/// Evaluates an expression with the best instruction set. Only what is inlined into it gains.
macro_rules! vectorised {
    ($work:expr) => {
        $crate::base::dispatch::BEST.run($crate::base::dispatch::inlined(
            #[inline(always)]
            || $work,
        ))
    };
}

pub(crate) use vectorised;

pub static BEST: LazyLock<InstructionSet> = LazyLock::new(|| InstructionSet::available()[0]);

impl InstructionSet {
    /// The best comes first.
    pub fn available() -> Vec<InstructionSet> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            (
                Set::Avx512,
                is_x86_feature_detected!("avx512f")
                    && is_x86_feature_detected!("avx512dq")
                    && is_x86_feature_detected!("avx512vl")
                    && is_x86_feature_detected!("avx512bw")
                    && is_x86_feature_detected!("bmi2")
                    && is_x86_feature_detected!("avx512vpopcntdq"),
            ),
            #[cfg(target_arch = "x86_64")]
            (
                Set::Avx2,
                is_x86_feature_detected!("avx2")
                    && is_x86_feature_detected!("fma")
                    && is_x86_feature_detected!("bmi2")
                    && is_x86_feature_detected!("popcnt"),
            ),
            #[cfg(target_arch = "aarch64")]
            (Set::Neon, true),
            (Set::Portable, true),
        ];
        sets.into_iter().filter(|(_, present)| *present).map(|(set, _)| InstructionSet(set)).collect()
    }

    /// With no name, the best.
    pub fn named(wanted: &str) -> Result<InstructionSet> {
        let all = InstructionSet::available();
        all.iter().copied().find(|set| wanted.is_empty() || set.name().eq_ignore_ascii_case(wanted)).ok_or_else(|| {
            let names = all.iter().map(|set| set.name()).collect::<Vec<_>>().join(", ");
            error!(
                IllegalArgument,
                "INVALID_CONF_VALUE", "This processor has no instruction set '{wanted}', only {names}."
            )
        })
    }

    pub fn name(self) -> String {
        format!("{:?}", self.0).to_lowercase()
    }

    #[allow(unsafe_code)]
    pub fn run<L: Lanes>(self, work: L) -> L::Output {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw,avx512vpopcntdq,popcnt,bmi2")]
        fn avx512<L: Lanes>(work: L) -> L::Output {
            work.run()
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma,popcnt,bmi2")]
        fn avx2<L: Lanes>(work: L) -> L::Output {
            work.run()
        }
        match self.0 {
            // SAFETY: `available` found these features on this processor.
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => unsafe { avx512(work) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { avx2(work) },
            // NEON is part of every aarch64 target, so the plain build uses it.
            _ => work.run(),
        }
    }
}
