//! Operands that put a chosen level of the recursion into each of its corners.

use std::cmp::Ordering::{Equal, Greater, Less};

use num_bigint::{BigInt, BigUint};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Shorter operands are never split.
const LEAST_SPLIT_BYTES: usize = 6;

/// One operand for a square, or two for a product.
pub type Operands = Vec<BigUint>;

pub struct Corners {
    random: ChaCha8Rng,
    squares: bool,
}

impl Corners {
    pub fn new(squares: bool) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(0), squares }
    }

    /// The corners of the top level, and of each level in the `depth` below it.
    pub fn down_to(&mut self, depth: usize, bytes: usize) -> Vec<Operands> {
        if bytes < LEAST_SPLIT_BYTES {
            return Vec::new();
        }
        let mut all = [self.signs(bytes), self.carries(bytes)].concat();
        let Some(depth) = depth.checked_sub(1) else { return all };
        let (low, high) = (bytes / 2, bytes.div_ceil(2));

        // L is the product of the low halves, whatever lies above them.
        for lows in self.down_to(depth, low) {
            all.push(lows.iter().map(|half| half + (self.number(high) << (8 * low))).collect());
        }
        // Over low halves of zero, H and M are both the product of the high halves.
        for highs in self.down_to(depth, high) {
            all.push(highs.iter().map(|half| half << (8 * low)).collect());
        }
        all
    }

    /// Every combination of low halves below, equal to and above the high ones.
    fn signs(&mut self, bytes: usize) -> Vec<Operands> {
        let low = bytes / 2;
        let count = if self.squares { 1 } else { 2 };
        let mut operand = |combination: usize, side| {
            let mut halves = [self.number(low) >> 1, self.number(low) >> 1];
            halves.sort();
            let [smaller, larger]: [BigUint; 2] = halves;
            let larger = 2u8 * larger + 1u8;
            match [Less, Equal, Greater][combination / 3usize.pow(side) % 3] {
                Less => smaller + (larger << (8 * low)),
                Equal => &larger + (&larger << (8 * low)),
                Greater => larger + (smaller << (8 * low)),
            }
        };
        let mut combine = |combination| (0..count).map(|side| operand(combination, side)).collect();
        (0..3usize.pow(count)).map(&mut combine).collect()
    }

    /// Merged carries of 1 and -1 that change every byte of the top, and carries of 0 into tops
    /// where either of those would.
    fn carries(&mut self, bytes: usize) -> Vec<Operands> {
        let mut find = |(above, carry): (bool, i8)| {
            // W T exceeds the product only where the low halves exceed the high ones, which leaves
            // no room for an odd byte.
            let length = if carry < i8::from(above) { bytes / 2 * 2 } else { bytes };
            let mut tries = (0..10_000).map(|_| self.near_a_round_product(length, above));
            let found = tries.find(|operands| merged_carry(operands, bytes) == carry.into());
            found.unwrap_or_else(|| panic!("no carry of {carry} at {bytes} bytes"))
        };
        [(true, 1), (true, 0), (false, 0), (false, -1)].map(&mut find).into()
    }

    /// Operands whose product is just `above` or just below a multiple of its top byte's weight.
    fn near_a_round_product(&mut self, bytes: usize, above: bool) -> Operands {
        let large = BigUint::from(0x20u8) << (8 * (bytes - 1));
        let [a, b] = [(); 2].map(|()| (self.number(bytes) >> 1) | &large);
        let weight = 8 * (2 * bytes - 1);
        let round: BigUint = (&a * b) >> weight << weight;
        let below = round - 1u8;
        let step = u8::from(above);
        if self.squares { vec![below.sqrt() + step] } else { vec![below / &a + step, a] }
    }

    fn number(&mut self, bytes: usize) -> BigUint {
        let mut digits = vec![0; bytes];
        self.random.fill_bytes(&mut digits);
        BigUint::from_bytes_le(&digits)
    }
}

/// What the final sum adds to the top of L + W H to get the top of the product.
fn merged_carry(operands: &[BigUint], bytes: usize) -> BigInt {
    let (a, b) = (&operands[0], &operands[operands.len() - 1]);
    let half = 8 * (bytes / 2);
    let [(a_low, a_high), (b_low, b_high)] =
        [a, b].map(|operand| (operand - (operand >> half << half), operand >> half));
    let t = a_low * b_low + ((a_high * b_high) << half);
    let top = 16 * bytes - half;
    BigInt::from((a * b) >> top) - BigInt::from(t >> (top - half))
}
