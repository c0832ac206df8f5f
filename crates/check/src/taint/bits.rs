//! Numbers of which some bits are secret, and what each operation makes of them.
//!
//! A bit of a result is public if it is the same whatever the secret bits of the operands are.

/// A set of arguments, as bits by their number.
pub type Sources = u64;

#[derive(Clone, Copy, Debug)]
pub struct Bits {
    /// In this run.
    pub value: u32,
    pub secret: u32,
    /// The arguments that the secret bits depend on.
    pub sources: Sources,
}

impl Bits {
    #[inline(always)]
    pub fn new(value: u32, secret: u32, sources: Sources) -> Self {
        Self { value, secret, sources: if secret == 0 { 0 } else { sources } }
    }

    #[inline(always)]
    pub fn public(value: u32) -> Self {
        Self { value, secret: 0, sources: 0 }
    }

    #[inline(always)]
    pub fn least(self) -> u32 {
        self.value & !self.secret
    }

    #[inline(always)]
    pub fn most(self) -> u32 {
        self.value | self.secret
    }

    /// For an operation whose bits only rise as those of its operands do.
    #[inline(always)]
    fn monotonic(self, other: Self, operation: impl Fn(u32, u32) -> u32) -> Self {
        let secret = operation(self.least(), other.least()) ^ operation(self.most(), other.most());
        Self::new(operation(self.value, other.value), secret, self.sources | other.sources)
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        self.monotonic(other, |a, b| a & b)
    }

    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        self.monotonic(other, |a, b| a | b)
    }

    #[inline(always)]
    pub fn xor(self, other: Self) -> Self {
        let sources = self.sources | other.sources;
        Self { value: self.value ^ other.value, secret: self.secret | other.secret, sources }
    }

    /// Carries only grow with the operands, so one that is the same at both extremes is public.
    #[inline(always)]
    pub fn sum(self, other: Self, carry: Self) -> Self {
        let sum = |part: fn(Self) -> u32| part(self) + part(other) + part(carry);
        let secret = sum(Self::least) ^ sum(Self::most) | self.secret | other.secret | carry.secret;
        Self::new(sum(|bits| bits.value), secret, self.sources | other.sources | carry.sources)
    }

    /// The bytes `self - other - borrow`, with the borrow in bit 8.
    #[inline(always)]
    pub fn difference(self, other: Self, borrow: Self) -> Self {
        let (other, carry) = (other.xor(Self::public(0xff)), borrow.xor(Self::public(1)));
        self.sum(other, carry).xor(Self::public(0x100))
    }

    /// Errs on the side of secrecy, unless a factor is a public 0 or power of two.
    #[inline(always)]
    pub fn product(self, other: Self) -> Self {
        let extremes = self.monotonic(other, |a, b| a * b);
        let shifts = |factor: Self| factor.secret == 0 && factor.value.is_power_of_two();
        if extremes.secret == 0 || shifts(self) || shifts(other) {
            return extremes;
        }
        let lowest = |a: Self, b: Self| a.secret.trailing_zeros() + b.most().trailing_zeros();
        let lowest = lowest(self, other).min(lowest(other, self));
        let up_to_highest = u32::MAX >> extremes.secret.leading_zeros();
        Self { secret: up_to_highest >> lowest << lowest, ..extremes }
    }

    #[inline(always)]
    pub fn field(self, shift: u32, width: u32) -> Self {
        let mask = (1 << width) - 1;
        Self::new(self.value >> shift & mask, self.secret >> shift & mask, self.sources)
    }

    #[inline(always)]
    pub fn join(self, width: u32, high: Self) -> Self {
        Self {
            value: self.value | high.value << width,
            secret: self.secret | high.secret << width,
            sources: self.sources | high.sources,
        }
    }

    /// One public 1 settles it.
    #[inline(always)]
    pub fn is_zero(self) -> Self {
        self.monotonic(self, |value, _| (value == 0).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::operands::Operands;

    /// Every value that `bits` may stand for.
    fn values(bits: Bits) -> impl Iterator<Item = u32> {
        (0..256).filter(move |value| value & !bits.secret == bits.least())
    }

    /// Compares each rule with trying every value of the secret bits.
    #[test]
    fn no_bit_that_a_secret_can_change_is_public() {
        type Rule = (fn(Bits, Bits, Bits) -> Bits, fn(u32, u32, u32) -> u32, bool);
        let rules: [Rule; 7] = [
            (|a, b, _| a.and(b), |a, b, _| a & b, true),
            (|a, b, _| a.or(b), |a, b, _| a | b, true),
            (|a, b, _| a.xor(b), |a, b, _| a ^ b, true),
            (Bits::sum, |a, b, c| a + b + c, true),
            (Bits::difference, |a, b, c| a.wrapping_sub(b + c) & 0x1ff, true),
            (|a, _, _| a.is_zero(), |a, _, _| (a == 0).into(), true),
            (|a, b, _| a.product(b), |a, b, _| a * b, false),
        ];
        let mut source = Operands::new(1);
        for _ in 0..1000 {
            let [a, b, c] = [256, 256, 2].map(|range| {
                let secret = source.pick(range) & source.pick(range);
                Bits::new(source.pick(range) as u32, secret as u32, 1)
            });
            for (rule, definition, is_exact) in rules {
                let derived = rule(a, b, c);
                assert_eq!(derived.value, definition(a.value, b.value, c.value));
                let mut varying = 0;
                for (x, y) in values(a).flat_map(|x| values(b).map(move |y| (x, y))) {
                    for z in c.least()..=c.most() {
                        varying |= definition(x, y, z) ^ derived.value;
                    }
                }
                assert_eq!(varying & !derived.secret, 0, "{a:?} {b:?} {c:?}");
                assert!(!is_exact || varying == derived.secret, "{a:?} {b:?} {c:?}");
            }
        }
    }
}
