//! The general registers and the status flags.

use std::fmt;

/// One of r0 to r31. As a pair, it names the low register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u8);

impl Reg {
    pub const R0: Self = Self(0);
    pub const R1: Self = Self(1);
    pub const X: Self = Self(26);
    pub const Y: Self = Self(28);
    pub const Z: Self = Self(30);

    /// # Panics
    /// If there is no such register.
    #[inline]
    pub const fn new(number: u8) -> Self {
        assert!(number < 32, "an AVR has 32 registers");
        Self(number)
    }

    pub fn all() -> impl DoubleEndedIterator<Item = Self> + Clone {
        (0..32).map(Self)
    }

    #[inline]
    pub const fn number(self) -> u8 {
        self.0
    }

    /// The number as an index. The mask lets the compiler drop bounds checks.
    #[inline]
    pub const fn index(self) -> usize {
        (self.0 & 31) as usize
    }

    /// The high register of this one's pair.
    #[inline]
    pub const fn high(self) -> Self {
        Self(self.0 | 1)
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

/// A bit of SREG. The discriminant is the bit's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Flag {
    /// Carry.
    C,
    /// Zero.
    Z,
    /// Negative.
    N,
    /// Two's complement overflow.
    V,
    /// Sign: N xor V.
    S,
    /// Carry out of the low four bits.
    H,
    /// The bit that `BST` and `BLD` move.
    T,
    /// Interrupts enabled.
    I,
}

impl Flag {
    pub const ALL: [Self; 8] =
        [Self::C, Self::Z, Self::N, Self::V, Self::S, Self::H, Self::T, Self::I];
}
