//! The kinds of operand, and how each maps to the bits of its field.

use crate::Reg;

/// How a load or a store uses its pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    Plain,
    PostIncrement,
    PreDecrement,
    /// The pointer plus the instruction's `k`.
    Displaced,
}

/// One operand of a row of the table, and the field of [`crate::Instruction`] that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// `d`: the register `first + step * field`.
    D { first: u8, step: u8 },
    /// `r`, likewise.
    R { first: u8, step: u8 },
    /// `bit`: a bit of a register or a port.
    Bit,
    /// `bit`: a bit of SREG, which the mnemonic spells.
    StatusBit,
    /// `k`: eight bits.
    Immediate,
    /// `k`: the six bits of `ADIW` and `SBIW`.
    SmallImmediate,
    /// `k`: the round of `DES`.
    Round,
    /// `k`: an I/O port.
    Port,
    /// `k`: a data address.
    Data,
    /// `k`: a data address from 0x40 to 0xbf, in seven bits.
    ShortData,
    /// `k`: signed words from the next instruction.
    Relative,
    /// `k`: a word address.
    Absolute,
    /// X, Y or Z, with any displacement in `k`.
    Pointer(Reg, Addressing),
}

impl Operand {
    /// The operand's letter in a bit pattern, if it takes any bits.
    pub(crate) const fn letter(self) -> Option<u8> {
        match self {
            Self::D { .. } => Some(b'd'),
            Self::R { .. } => Some(b'r'),
            Self::Bit | Self::StatusBit => Some(b'b'),
            Self::Pointer(_, Addressing::Displaced) => Some(b'k'),
            Self::Pointer(..) => None,
            _ => Some(b'k'),
        }
    }

    /// The value that `field`, of `width` bits, stands for.
    pub(crate) fn value(self, field: u32, width: u32) -> i32 {
        let field = field as i32;
        match self {
            Self::D { first, step } | Self::R { first, step } => {
                i32::from(first) + i32::from(step) * field
            }
            Self::Relative => field << (32 - width) >> (32 - width),
            // The field holds bits 5, 4, 6, 3, 2, 1 and 0. Bit 7 is the complement of bit 6.
            Self::ShortData => 0x80 >> (field >> 4 & 1) | field >> 1 & 0x30 | field & 0xf,
            _ => field,
        }
    }

    /// The field of `width` bits that stands for `value`, if one does.
    pub(crate) fn field(self, value: i32, width: u32) -> Option<u32> {
        let field = match self {
            Self::D { first, step } | Self::R { first, step } => {
                (value - i32::from(first)) / i32::from(step)
            }
            Self::ShortData => value << 1 & 0x60 | value >> 2 & 0x10 | value & 0xf,
            _ => value,
        } as u32
            & ((1 << width) - 1);
        (self.value(field, width) == value).then_some(field)
    }
}
