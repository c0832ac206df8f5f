//! The pins of a part, and what its analog units can measure.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::bit::members;

/// A bit for each [`Pin`].
pub type PinSet = u128;

/// Eight times the number of its port, plus its bit in that port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pin(pub u8);

impl Pin {
    /// The ports, by number. The letters I and O name none.
    pub const LETTERS: &str = "ABCDEFGHJKLMNPQR";

    /// The pin with a name such as `PB5`, in any letter case. A part need not have it.
    pub fn named(name: &str) -> Option<Self> {
        let &[b'P', letter, bit @ b'0'..=b'7'] = name.to_ascii_uppercase().as_bytes() else {
            return None;
        };
        Some(Self(8 * Self::LETTERS.find(char::from(letter))? as u8 + (bit - b'0')))
    }

    pub const fn mask(self) -> PinSet {
        1 << self.0
    }

    pub fn all_in(set: PinSet) -> impl Iterator<Item = Self> {
        members(set).map(|number| Self(number as u8))
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "P{}{}", &Self::LETTERS[usize::from(self.0 / 8)..][..1], self.0 % 8)
    }
}

/// A voltage that the ADC or the comparator can measure, or measure against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Analog {
    Adc(u8),
    /// An input of the ATmega's comparator.
    Ain(u8),
    Aref,
    Supply,
    Millivolts(u16),
    /// A difference of two channels, a temperature, or a choice that is reserved.
    Unmodelled,
}

impl fmt::Display for Analog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Adc(channel) => write!(f, "ADC{channel}"),
            Self::Ain(channel) => write!(f, "AIN{channel}"),
            Self::Aref => f.write_str("AREF"),
            other => write!(f, "{other:?}"),
        }
    }
}
