//! The three kinds of address, kept apart by type.

use std::fmt;

/// A place in flash, in bytes: what ELF files, listings and reports use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ByteAddress(pub u32);

/// A place in flash, in 16-bit words: what the program counter holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct WordAddress(pub u32);

/// A place in the data space: registers, I/O and RAM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct DataAddress(pub u16);

impl ByteAddress {
    /// The word that holds this byte.
    #[inline]
    pub const fn word(self) -> WordAddress {
        WordAddress(self.0 / 2)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl WordAddress {
    /// The address of this word's low byte.
    #[inline]
    pub const fn byte(self) -> ByteAddress {
        ByteAddress(self.0.wrapping_mul(2))
    }

    /// The address `words` further on. The caller wraps it to the size of flash.
    #[inline]
    pub const fn offset(self, words: i32) -> Self {
        Self(self.0.wrapping_add_signed(words))
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl DataAddress {
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for ByteAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#06x}", self.0)
    }
}

impl fmt::Display for DataAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#06x}", self.0)
    }
}
