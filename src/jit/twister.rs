//! CPython's Mersenne Twister (Matsumoto and Nishimura, 1998).
//!
//! Seeding is a chain of 1,247 dependent multiplications, most of the cost of a short trial. So
//! where the next seeds can be foreseen, many are worked out at once, one in each vector lane.

use std::cell::RefCell;

use super::hashing::python_hash;
use super::{Heap, Item, Tag, View};
use crate::base::dispatch::{BEST, Lanes};

pub const WORDS: usize = 624;
const SHIFT: usize = 397;
const LANES: usize = 32;

/// The state that every seed starts from.
const BASE: [u32; WORDS] = {
    let (mut words, mut at) = ([19_650_218u32; WORDS], 1);
    while at < WORDS {
        words[at] = (words[at - 1] ^ words[at - 1] >> 30).wrapping_mul(1_812_433_253).wrapping_add(at as u32);
        at += 1;
    }
    words
};

/// Compiled code reads the first four fields itself.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Twister {
    next: usize,
    end: usize,
    has_gauss: u64,
    gauss: f64,
    state: [u32; WORDS],
    tempered: [u32; WORDS],
}

impl Twister {
    pub fn create(heap: &mut Heap) -> Option<Item> {
        heap.place(
            Tag::GENERATOR,
            Twister { next: 0, end: 0, has_gauss: 0, gauss: 0.0, state: BASE, tempered: [0; WORDS] },
        )
    }

    fn point_at(&mut self, position: usize) {
        let start = self.tempered.as_ptr() as usize;
        (self.next, self.end) = (start + 4 * position.min(WORDS), start + 4 * WORDS);
    }

    pub fn restore(&mut self, state: [u32; WORDS], position: usize, gauss: Option<f64>) {
        (self.state, self.has_gauss, self.gauss) = (state, gauss.is_some().into(), gauss.unwrap_or(0.0));
        self.temper();
        self.point_at(position);
    }

    /// The words followed by the position, and the spare normal draw.
    pub fn saved(&self) -> (Vec<u32>, Option<f64>) {
        let position = WORDS - (self.end - self.next) / 4;
        ([&self.state[..], &[position as u32]].concat(), (self.has_gauss != 0).then_some(self.gauss))
    }

    pub fn seed(&mut self, key: u64, seed: Item) {
        FORESIGHT.with_borrow_mut(|foresight| foresight.fill(&mut self.state, key, seed));
        self.has_gauss = 0;
        self.point_at(WORDS);
    }

    pub extern "C" fn refill(&mut self) {
        BEST.run(Refill(self));
        self.point_at(0);
    }

    #[inline(always)]
    fn temper(&mut self) {
        for (output, mut word) in self.tempered.iter_mut().zip(self.state.iter().copied()) {
            word ^= word >> 11;
            word ^= word << 7 & 0x9d2c_5680;
            word ^= word << 15 & 0xefc6_0000;
            *output = word ^ word >> 18;
        }
    }
}

struct Refill<'a>(&'a mut Twister);

impl Lanes for Refill<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self) {
        #[inline(always)]
        fn twist(word: u32, following: u32, distant: u32) -> u32 {
            let joined = word & 0x8000_0000 | following & 0x7fff_ffff;
            distant ^ joined >> 1 ^ (joined & 1).wrapping_neg() & 0x9908_b0df
        }
        let state = &mut self.0.state;
        for at in 0..WORDS - SHIFT {
            state[at] = twist(state[at], state[at + 1], state[at + SHIFT]);
        }
        for at in WORDS - SHIFT..WORDS - 1 {
            state[at] = twist(state[at], state[at + 1], state[at + SHIFT - WORDS]);
        }
        state[WORDS - 1] = twist(state[WORDS - 1], state[0], state[SHIFT - 1]);
        self.0.temper();
    }
}

/// The number that `random.seed` feeds to the generator.
pub fn key(seed: Item) -> Option<u64> {
    if seed.tag == Tag::FLOAT {
        python_hash(seed).map(|hash| hash as u64)
    } else {
        seed.as_int().map(i64::unsigned_abs)
    }
}

/// `init_by_array` for `N` keys of one or two words.
struct Seeding<'a, const N: usize>(&'a [u64; N], &'a mut [[u32; N]; WORDS]);

impl<const N: usize> Lanes for Seeding<'_, N> {
    type Output = ();

    #[inline(always)]
    fn run(self) {
        let Seeding(keys, state) = self;
        let mut terms = [[0; N]; 2];
        for (lane, key) in keys.iter().enumerate() {
            terms[0][lane] = *key as u32;
            terms[1][lane] = if key >> 32 == 0 { *key as u32 } else { ((key >> 32) as u32).wrapping_add(1) };
        }
        #[inline(always)]
        fn stir<const N: usize>(last: &mut [u32; N], old: &[u32; N], factor: u32, term: &[u32; N]) -> [u32; N] {
            for lane in 0..N {
                last[lane] =
                    (old[lane] ^ (last[lane] ^ last[lane] >> 30).wrapping_mul(factor)).wrapping_add(term[lane]);
            }
            *last
        }
        let mut last = [BASE[0]; N];
        for at in 1..WORDS {
            state[at] = stir(&mut last, &[BASE[at]; N], 1_664_525, &terms[(at - 1) % 2]);
        }
        state[1] = stir(&mut last, &state[1], 1_664_525, &terms[(WORDS - 1) % 2]);
        for (at, word) in state.iter_mut().enumerate().skip(2) {
            *word = stir(&mut last, word, 1_566_083_941, &[(at as u32).wrapping_neg(); N]);
        }
        state[1] = stir(&mut last, &state[1], 1_566_083_941, &[u32::MAX; N]);
        state[0] = [0x8000_0000; N];
    }
}

struct Foresight {
    keys: [u64; LANES],
    states: Box<[[u32; LANES]; WORDS]>,
    /// The lane of the key that should come next.
    lane: usize,
    /// Keys that were announced and not yet used, the last first.
    expected: Vec<u64>,
    recent: [Item; 2],
}

thread_local! {
    static FORESIGHT: RefCell<Foresight> = RefCell::new(Foresight {
        keys: [0; LANES],
        states: Box::new([[0; LANES]; WORDS]),
        lane: LANES,
        expected: Vec::new(),
        recent: [Item::NONE; 2],
    });
}

pub fn expect_seeds(seeds: &[Item]) {
    FORESIGHT
        .with_borrow_mut(|foresight| foresight.expected = seeds.iter().rev().filter_map(|seed| key(*seed)).collect());
}

impl Foresight {
    fn fill(&mut self, state: &mut [u32; WORDS], key: u64, seed: Item) {
        if let Some(at) = self.expected.iter().rev().take(LANES).position(|expected| *expected == key) {
            self.expected.truncate(self.expected.len() - at);
        }
        let mut lane = (self.lane..LANES).find(|lane| self.keys[*lane] == key);
        if lane.is_none()
            && let Some(keys) = self.foresee(key, seed)
        {
            self.keys = keys;
            BEST.run(Seeding(&self.keys, &mut self.states));
            lane = Some(0);
        }
        self.recent = [self.recent[1], seed];
        if let Some(lane) = lane {
            self.lane = lane;
            state.iter_mut().zip(self.states.iter()).for_each(|(word, lanes)| *word = lanes[lane % LANES]);
        } else {
            let mut single = [[0]; WORDS];
            Seeding(&[key], &mut single).run();
            state.copy_from_slice(single.as_flattened());
        }
    }

    fn foresee(&self, first: u64, seed: Item) -> Option<[u64; LANES]> {
        if self.expected.last() == Some(&first) {
            let mut coming = self.expected.iter().rev();
            return Some(std::array::from_fn(|_| coming.next().copied().unwrap_or(0)));
        }
        let guesses: [Item; LANES] = match (self.recent[0].view(), self.recent[1].view(), seed.view()) {
            (View::Int(a), View::Int(b), View::Int(c)) if b.wrapping_sub(a) == c.wrapping_sub(b) => {
                std::array::from_fn(|lane| Item::int(c.wrapping_add(c.wrapping_sub(b).wrapping_mul(lane as i64))))
            }
            (View::Float(a), View::Float(b), View::Float(c)) if b - a == c - b => {
                std::array::from_fn(|lane| Item::float(c + (c - b) * lane as f64))
            }
            _ => return None,
        };
        Some(guesses.map(|guess| key(guess).unwrap_or(0))).filter(|keys| keys[0] == first)
    }
}
