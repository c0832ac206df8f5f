//! One bit of an I/O register.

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
