//! Bounds the addresses that a secret pointer may hold.
//!
//! Secret bits alone bound it badly. Once a secret index is added to a table at 0x3e80, the carry
//! makes the high byte 0x3e or 0x3f, and after one more increment it might be 0x40 for all that its
//! bits tell. But adding a constant leaves a word's term as it is. So the distance that secrets can
//! move a word is noted under its term while its bits still tell that well, as for the index.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::bits::Bits;
use super::linear::{NO_TERM, Term, Value};

/// A word that secrets can move further than this is no pointer into one memory.
const WIDEST: u32 = 0x4000;
/// A word is forgotten once between one and two times so many others have been noted after it.
const GENERATION: usize = 1 << 15;

/// How far other secrets could move a word from its value in this run, modulo 2^16.
#[derive(Clone, Copy)]
struct Spread {
    down: u32,
    up: u32,
}

impl Spread {
    fn of(bits: Bits) -> Self {
        Self { down: bits.value - bits.least(), up: bits.most() - bits.value }
    }

    fn width(self) -> u32 {
        self.down + self.up
    }
}

#[derive(Default)]
pub struct Ranges {
    /// The younger generation, and the older.
    known: [FxHashMap<[Term; 2], Spread>; 2],
    /// The operands, the result and the carry of the last sum or difference that took no carry in.
    low_half: Option<([Value; 2], [Value; 2], bool)>,
}

impl Ranges {
    /// All that `word` could be.
    pub fn of(&mut self, word: Value) -> RangeInclusive<u32> {
        let (Spread { down, up }, bits) = (self.note(word, Spread::of(word.bits)), word.bits);
        match bits.value.checked_sub(down).filter(|_| bits.value + up <= u16::MAX.into()) {
            Some(least) => least.max(bits.least())..=(bits.value + up).min(bits.most()),
            None => bits.least()..=bits.most(),
        }
    }

    /// Follows `a * b`, which is `product`.
    pub fn multiply(&mut self, a: Bits, b: Bits, product: Value) {
        let (least, most, value) = (a.least() * b.least(), a.most() * b.most(), product.bits.value);
        self.note(product.field(0, 16), Spread { down: value - least, up: most - value });
    }

    /// Follows a sum or a difference of bytes, which may be the high half of one of words.
    pub fn sum(&mut self, operands: [Value; 2], carry: Value, result: [Value; 2], subtracts: bool) {
        let is_clear = carry.bits.most() == 0 && carry.terms[0] == NO_TERM;
        let low_half = std::mem::replace(
            &mut self.low_half,
            is_clear.then_some((operands, result, subtracts)),
        );
        let Some((lows, [low, carried], subtracted)) = low_half else { return };
        let is_chained = subtracted == subtracts
            && (carry.terms[0], carry.bits.value) == (carried.terms[0], carried.bits.value);
        if !is_chained || operands.iter().any(|high| high.bits.secret == 0xff) {
            return;
        }
        let words = [0, 1].map(|index| lows[index].join(8, operands[index]));
        let [a, b] = words.map(|word| self.note(word, Spread::of(word.bits)));
        let (down, up) = if subtracts { (b.up, b.down) } else { (b.down, b.up) };
        self.note(low.join(8, result[0]), Spread { down: a.down + down, up: a.up + up });
    }

    /// Keeps the narrower of `spread` and what was known of `word`, and returns it.
    fn note(&mut self, word: Value, spread: Spread) -> Spread {
        let Some(term) = word.word_term().filter(|_| word.bits.secret != 0) else { return spread };
        let known = self.known.iter().find_map(|generation| generation.get(&term)).copied();
        let best = known.filter(|known| known.width() < spread.width()).unwrap_or(spread);
        if best.width() < WIDEST {
            if self.known[0].len() >= GENERATION {
                self.known = [FxHashMap::default(), std::mem::take(&mut self.known[0])];
            }
            self.known[0].insert(term, best);
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::operands::Operands;
    use crate::taint::linear::Unknowns;

    /// Adds and subtracts constants, earlier words and products of two secret indices. Gives each
    /// word's value with the range that is claimed for it.
    fn chain(seed: u64, secrets: [u32; 2]) -> Vec<(u32, RangeInclusive<u32>)> {
        let (mut source, mut unknowns, mut ranges) =
            (Operands::new(seed), Unknowns::default(), Ranges::default());
        let mut words = Vec::new();
        for secret in secrets {
            let mask = source.pick(256) as u32;
            let (index, size) =
                (Bits::new(secret & mask, mask, 1), Bits::public(source.pick(40) as u32));
            let product = unknowns.name_word(index.product(size).into());
            ranges.multiply(index, size, product);
            words.extend([
                product,
                unknowns.name(index.into()),
                Value::public(source.pick(1 << 16) as u32),
            ]);
        }
        for _ in 0..12 {
            let ([a, b], subtracts) =
                ([0, 0].map(|_| words[source.pick(words.len())]), source.one_in(2));
            let step = if subtracts { Unknowns::subtract } else { Unknowns::add };
            let mut carry = Value::public(0);
            let [low, high] = [0, 8].map(|shift| {
                let bytes = [a.field(shift, 8), b.field(shift, 8)];
                let result = step(&mut unknowns, bytes[0], bytes[1], carry);
                ranges.sum(bytes, std::mem::replace(&mut carry, result[1]), result, subtracts);
                result[0]
            });
            words.push(low.join(8, high));
        }
        words.into_iter().map(|word| (word.bits.value, ranges.of(word))).collect()
    }

    #[test]
    fn no_secret_takes_a_word_out_of_its_range() {
        let mut source = Operands::new(3);
        for seed in 0..500 {
            let mut secrets = || [0, 0].map(|_| source.pick(256) as u32);
            let claims = chain(seed, secrets());
            for other in [[0, 0], [255, 255], [0, 255], [255, 0], secrets(), secrets()] {
                for ((_, range), (value, _)) in claims.iter().zip(chain(seed, other)) {
                    assert!(range.contains(&value), "seed {seed}: {value} is outside {range:?}");
                }
            }
        }
    }
}
