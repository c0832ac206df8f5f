//! The bits of I/O registers, and what they select.

use serde::{Deserialize, Serialize};

/// The register's data address, and the bit's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bit(pub usize, pub u8);

impl Bit {
    pub fn is_set(self, data: &[u8]) -> bool {
        data[self.0] & self.mask() != 0
    }

    pub const fn mask(self) -> u8 {
        1 << self.1
    }

    /// The number that `bits` spell, lowest first.
    pub fn gather(bits: &[Self], data: &[u8]) -> u8 {
        bits.iter().rev().fold(0, |number, bit| number << 1 | u8::from(bit.is_set(data)))
    }
}

/// Some bits, lowest first, and what each of their values stands for.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selector<T> {
    pub bits: Vec<Bit>,
    pub values: Vec<T>,
}

impl<T: Copy> Selector<T> {
    /// `None` for a value past the end of the list.
    pub fn get(&self, data: &[u8]) -> Option<T> {
        self.values.get(usize::from(Bit::gather(&self.bits, data))).copied()
    }

    pub fn registers(&self) -> impl Iterator<Item = usize> {
        self.bits.iter().map(|bit| bit.0)
    }
}

/// The numbers of the bits that are set.
#[inline]
pub fn members(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
