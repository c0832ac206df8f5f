//! Recognises secrets that cancel, as in the distance from a secret pointer to its end pointer.
//!
//! Each byte is, modulo 256, a public constant plus a sum of unknowns. Every unknown is a random
//! 64-bit number, and a byte's *term* is their sum, so terms add and subtract as the bytes do. Two
//! bytes with one term differ by a constant, and a byte whose term comes to 0 is public.
//!
//! Carries have terms too. Write `w(x)` for the number of times that the sum behind the byte `x` has
//! wrapped past 256, which is an unknown of its own. The carry of `r = a + b` is then
//! `w(r) - w(a) - w(b)`, plus a constant. So the carries of 32 increments of a pointer add up to the
//! carry of one addition of 32, and the high bytes of the two results have the same term.

use std::num::Wrapping;

use super::bits::Bits;

pub type Term = Wrapping<u64>;

/// The term of a constant, and of a secret byte that has been given none yet.
pub const NO_TERM: Term = Wrapping(0);

/// A number with its secret bits, and the terms of its two low bytes.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub bits: Bits,
    pub terms: [Term; 2],
}

impl From<Bits> for Value {
    #[inline(always)]
    fn from(bits: Bits) -> Self {
        Self { bits, terms: [NO_TERM; 2] }
    }
}

impl Value {
    #[inline(always)]
    pub fn public(value: u32) -> Self {
        Bits::public(value).into()
    }

    #[inline(always)]
    pub fn field(self, shift: u32, width: u32) -> Self {
        let terms = match (shift, width) {
            (0, 8) => [self.terms[0], NO_TERM],
            (8, 8) => [self.terms[1], NO_TERM],
            (0, 16) => self.terms,
            _ => [NO_TERM; 2],
        };
        Self { bits: self.bits.field(shift, width), terms }
    }

    #[inline(always)]
    pub fn join(self, width: u32, high: Self) -> Self {
        let terms = match width {
            0 => high.terms,
            8 => [self.terms[0], high.terms[0]],
            _ => [NO_TERM; 2],
        };
        Self { bits: self.bits.join(width, high.bits), terms }
    }

    /// Whether two bytes are known to differ by a constant, though they may be secret.
    #[inline(always)]
    pub fn moves_with(self, other: Self) -> bool {
        self.terms[0] != NO_TERM && self.terms[0] == other.terms[0]
    }

    /// What two 16-bit words have in common if they differ by a constant. `None` if a secret byte
    /// has no term yet.
    pub fn word_term(self) -> Option<[Term; 2]> {
        let [low, high] = [self.field(0, 8), self.field(8, 8)];
        let is_named = |byte: Self| byte.bits.secret == 0 || byte.terms[0] != NO_TERM;
        (is_named(low) && is_named(high)).then(|| [low.terms[0], high.terms[0] - low.wraps()])
    }

    /// How often the sum behind this byte has wrapped.
    #[inline(always)]
    fn wraps(self) -> Term {
        match self.terms[0] {
            NO_TERM => NO_TERM,
            term => scramble(scramble(term) + Wrapping(self.bits.value.into())),
        }
    }

    /// The byte or bit `bits`, which is known to have `term`.
    #[inline(always)]
    fn with_term(bits: Bits, term: Term) -> Self {
        let bits = if term == NO_TERM { Bits::public(bits.value) } else { bits };
        Self { bits, terms: [term, NO_TERM] }
    }
}

/// Hands out unknowns, and does the arithmetic that keeps terms.
#[derive(Default)]
pub struct Unknowns(Term);

impl Unknowns {
    pub fn next(&mut self) -> Term {
        self.0 += 1;
        scramble(self.0)
    }

    /// Gives a secret byte an unknown of its own, unless it has a term.
    #[inline(always)]
    pub fn name(&mut self, mut byte: Value) -> Value {
        if byte.bits.secret != 0 && byte.terms[0] == NO_TERM {
            byte.terms[0] = self.next();
        }
        byte
    }

    /// The same for both bytes of a word.
    pub fn name_word(&mut self, word: Value) -> Value {
        let terms = [0, 8].map(|shift| self.name(word.field(shift, 8)).terms[0]);
        Value { terms, ..word }
    }

    /// The byte `a + b + carry`, and its carry.
    #[inline(always)]
    pub fn add(&mut self, a: Value, b: Value, carry: Value) -> [Value; 2] {
        let [a, b, carry] = [self.name(a), self.name(b), self.name(carry)];
        let bits = a.bits.sum(b.bits, carry.bits);
        let sum = Value::with_term(bits.field(0, 8), a.terms[0] + b.terms[0] + carry.terms[0]);
        let wraps = sum.wraps() - a.wraps() - b.wraps() - carry.wraps();
        [sum, Value::with_term(bits.field(8, 1), wraps)]
    }

    /// The byte `a - b - borrow`, and its borrow.
    #[inline(always)]
    pub fn subtract(&mut self, a: Value, b: Value, borrow: Value) -> [Value; 2] {
        let [a, b, borrow] = [self.name(a), self.name(b), self.name(borrow)];
        let bits = a.bits.difference(b.bits, borrow.bits);
        let rest = Value::with_term(bits.field(0, 8), a.terms[0] - b.terms[0] - borrow.terms[0]);
        let wraps = a.wraps() - b.wraps() - borrow.wraps() - rest.wraps();
        let mut borrow = Value::with_term(bits.field(8, 1), wraps);
        // Between two bytes with the same top bit, the borrow is the top bit of the difference.
        let top_bits = a.bits.xor(b.bits).field(7, 1);
        if rest.bits.secret == 0 && top_bits.secret == 0 && top_bits.value == 0 {
            borrow.bits = Bits::public(borrow.bits.value);
        }
        [rest, borrow]
    }

    /// `word + delta`, modulo 2^16.
    #[inline(always)]
    pub fn offset(&mut self, word: Value, delta: i32) -> Value {
        let delta = Value::public(delta as u32 & 0xffff);
        if word.bits.secret == 0 && word.terms == [NO_TERM; 2] {
            return Value::public((word.bits.value + delta.bits.value) & 0xffff);
        }
        let [low, carry] = self.add(word.field(0, 8), delta.field(0, 8), Value::public(0));
        let [high, _] = self.add(word.field(8, 8), delta.field(8, 8), carry);
        low.join(8, high)
    }
}

/// The finaliser of SplitMix64, which leaves no linear relation between its results.
#[inline(always)]
fn scramble(mut x: Term) -> Term {
    x = (x ^ x >> 30) * Wrapping(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27) * Wrapping(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::operands::Operands;

    /// Runs a random chain of additions and subtractions on two secret bytes and two constants.
    fn chain(seed: u64, secrets: [u32; 2]) -> Vec<Value> {
        let (mut source, mut unknowns) = (Operands::new(seed), Unknowns::default());
        let secret = |value| unknowns.name(Bits::new(value, 0xff, 1).into());
        let mut bytes = secrets.map(secret).to_vec();
        bytes.extend([0, 0].map(|_| Value::public(source.pick(256) as u32)));
        let mut carries = vec![Value::public(0); 4];
        for _ in 0..24 {
            let [a, b] = [0, 0].map(|_| bytes[source.pick(bytes.len())]);
            let carry = carries[source.pick(carries.len())];
            let step = if source.one_in(2) { Unknowns::add } else { Unknowns::subtract };
            let [byte, carry] = step(&mut unknowns, a, b, carry);
            bytes.push(byte);
            carries.push(carry);
        }
        [bytes, carries].concat()
    }

    #[test]
    fn no_bit_that_is_called_public_changes_with_the_secrets() {
        let mut source = Operands::new(2);
        for seed in 0..300 {
            let mut secrets = || [0, 0].map(|_| source.pick(256) as u32);
            let tracked = chain(seed, secrets());
            for _ in 0..40 {
                for (claim, other) in tracked.iter().zip(chain(seed, secrets())) {
                    assert_eq!((claim.bits.value ^ other.bits.value) & !claim.bits.secret, 0);
                }
            }
        }
    }
}
