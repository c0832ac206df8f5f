//! Operands that make carries travel, which uniform bytes hardly ever do.

use num_bigint::BigUint;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

/// Bytes next to where a sum carries or changes sign.
const EDGE_BYTES: [u8; 8] = [0x00, 0x00, 0x01, 0x7f, 0x80, 0xfe, 0xff, 0xff];

/// A source of little-endian numbers. A seed gives the same ones on every host.
pub struct Operands(Xoshiro256PlusPlus);

impl Operands {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A number from 0 to `count - 1`.
    pub fn pick(&mut self, count: usize) -> usize {
        ((u64::from(self.0.next_u32()) * count as u64) >> 32) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.pick(count) == 0
    }

    pub fn uniform(&mut self, number: &mut [u8]) {
        let (words, rest) = number.as_chunks_mut();
        for word in words {
            *word = self.0.next_u64().to_le_bytes();
        }
        rest.copy_from_slice(&self.0.next_u64().to_le_bytes()[..rest.len()]);
    }

    /// Any of the hard shapes, and now and then uniform bytes.
    pub fn hard(&mut self, number: &mut [u8]) {
        if number.is_empty() {
            return;
        }
        match self.pick(16) {
            0 => self.uniform(number),
            1 => self.extreme(number),
            2 => self.few_bits(number),
            3 | 4 => self.one_run(number),
            5..=7 => self.runs_of_bytes(number),
            8 => self.runs_of_bits(number),
            9 | 10 => number.fill_with(|| EDGE_BYTES[self.pick(EDGE_BYTES.len())]),
            11 => self.nearly_all_ones(number),
            12 | 13 => self.like_halves(number),
            _ => self.unlike_halves(number),
        }
    }

    /// Turns `number` into a close relative: itself or its complement, give or take a little.
    pub fn vary(&mut self, number: &mut [u8]) {
        if self.one_in(4) {
            number.iter_mut().for_each(|byte| *byte = !*byte);
        }
        let at = if self.one_in(2) { 0 } else { self.pick(number.len()) };
        match self.pick(4) {
            0 => step(&mut number[at..], u8::overflowing_add),
            1 => step(&mut number[at..], u8::overflowing_sub),
            2 => self.flip_a_bit(number),
            _ => {}
        }
    }

    /// Brings `number` below `bound`, often just below if it was not.
    pub fn bring_below(&mut self, number: &mut [u8], bound: &BigUint) {
        let value = BigUint::from_bytes_le(number);
        let fits = bound.bits() <= 8 * number.len() as u64;
        if fits && self.one_in(if value < *bound { 8 } else { 2 }) {
            let gap = self.pick(4) << (8 * self.pick(3));
            store(number, &(bound - 1u8 - BigUint::from(gap) % bound));
        } else if value >= *bound {
            store(number, &(value % bound));
        }
    }

    fn background(&mut self) -> u8 {
        if self.one_in(2) { 0 } else { 0xff }
    }

    /// 0, 1, 2, or as far below the first number that does not fit.
    fn extreme(&mut self, number: &mut [u8]) {
        number.fill(self.background());
        number[0] ^= [0, 0, 1, 2][self.pick(4)];
    }

    fn flip_a_bit(&mut self, number: &mut [u8]) {
        let bit = self.pick(8 * number.len());
        if let Some(byte) = number.get_mut(bit / 8) {
            *byte ^= 1 << (bit % 8);
        }
    }

    fn few_bits(&mut self, number: &mut [u8]) {
        number.fill(self.background());
        for _ in 0..[1, 1, 2, 3][self.pick(4)] {
            self.flip_a_bit(number);
        }
    }

    fn nearly_all_ones(&mut self, number: &mut [u8]) {
        self.uniform(number);
        let rarity = 2 + self.pick(8);
        number.iter_mut().filter(|_| !self.one_in(rarity)).for_each(|byte| *byte = 0xff);
    }

    fn one_run(&mut self, number: &mut [u8]) {
        let run = self.background();
        if self.one_in(2) {
            self.uniform(number)
        } else {
            number.fill(!run)
        }
        let ends = [self.pick(number.len()), self.pick(number.len())];
        number[ends[0].min(ends[1])..=ends[0].max(ends[1])].fill(run);
    }

    fn runs_of_bytes(&mut self, mut number: &mut [u8]) {
        let longest = 1 + self.pick(number.len());
        while !number.is_empty() {
            let run;
            (run, number) = number.split_at_mut((1 + self.pick(longest)).min(number.len()));
            if self.one_in(3) { self.uniform(run) } else { run.fill(self.background()) }
        }
    }

    fn runs_of_bits(&mut self, number: &mut [u8]) {
        let (mut level, rarity) = (self.background(), 1 + self.pick(number.len()));
        for byte in number {
            *byte = level;
            if self.one_in(rarity) {
                *byte ^= 0xff << self.pick(8);
                level = !level;
            }
        }
    }

    /// Karatsuba subtracts halves, and then halves of those. An odd length splits either way.
    fn like_halves(&mut self, number: &mut [u8]) {
        let middle = (number.len() + self.pick(2)) / 2;
        let (low, high) = number.split_at_mut(middle);
        self.hard(low);
        let shared = low.len().min(high.len());
        low[shared..].fill(0);
        high.fill(0);
        high[..shared].copy_from_slice(&low[..shared]);
        self.vary(high);
    }

    fn unlike_halves(&mut self, number: &mut [u8]) {
        let (low, high) = number.split_at_mut(number.len() / 2);
        self.hard(low);
        self.hard(high);
    }
}

/// Adds or subtracts 1.
fn step(number: &mut [u8], by: fn(u8, u8) -> (u8, bool)) {
    for byte in number {
        let carries;
        (*byte, carries) = by(*byte, 1);
        if !carries {
            break;
        }
    }
}

/// Writes as much of `value` as fits in `bytes`, from its low end.
pub(crate) fn store(bytes: &mut [u8], value: &BigUint) {
    let mut digits = value.iter_u64_digits();
    for chunk in bytes.chunks_mut(8) {
        chunk.copy_from_slice(&digits.next().unwrap_or(0).to_le_bytes()[..chunk.len()]);
    }
}
