//! The six cores, as the instruction set manual names them.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::register::Reg;
use crate::timing::Timing;

/// What the manual calls a CPU version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CpuVersion {
    /// The core of 1995.
    Avr,
    /// The ATtiny's, which has no multiplier.
    Avre,
    /// The ATmega's.
    #[default]
    #[serde(rename = "avre+")]
    AvrePlus,
    /// The XMEGA's.
    Avrxm,
    /// That of the megaAVR 0-series, the tinyAVR 0- to 2-series and the AVR Dx.
    Avrxt,
    /// The reduced core of the ATtiny10 and its kin, which has r16 to r31 only.
    Avrrc,
}

impl CpuVersion {
    pub const fn timing(self) -> &'static Timing {
        match self {
            Self::Avr | Self::Avre | Self::AvrePlus => &Timing::AVRE,
            Self::Avrxm => &Timing::AVRXM,
            Self::Avrxt => &Timing::AVRXT,
            Self::Avrrc => &Timing::AVRRC,
        }
    }

    /// How many registers lie at the start of the data space, before the I/O ports.
    #[inline(always)]
    pub const fn mapped_registers(self) -> u16 {
        if matches!(self, Self::Avr | Self::Avre | Self::AvrePlus) { 32 } else { 0 }
    }

    /// Whether an interrupt controller keeps track of the handlers that run. Entry then leaves I
    /// set, and `RETI` does not touch it. These cores also hold interrupts back after a write to SPL.
    #[inline(always)]
    pub const fn has_interrupt_levels(self) -> bool {
        matches!(self, Self::Avrxm | Self::Avrxt)
    }

    pub const fn convention(self) -> Convention {
        match self {
            Self::Avrrc => Convention { zero: Reg::new(17), saved: 18..20, arguments: 20..26 },
            _ => Convention { zero: Reg::R1, saved: 2..18, arguments: 8..26 },
        }
    }
}

impl fmt::Display for CpuVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Avr => "AVR",
            Self::Avre => "AVRe",
            Self::AvrePlus => "AVRe+",
            Self::Avrxm => "AVRxm",
            Self::Avrxt => "AVRxt",
            Self::Avrrc => "AVRrc",
        })
    }
}

/// How avr-gcc uses the registers of a core.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Convention {
    /// It holds zero at every call and return.
    pub zero: Reg,
    /// Arguments fill these registers from the top down, and the rest go on the stack.
    pub arguments: Range<usize>,
    /// The call-saved registers apart from Y.
    saved: Range<usize>,
}

impl Convention {
    /// Whether a function must preserve `register`.
    pub fn is_call_saved(&self, register: Reg) -> bool {
        self.saved.contains(&register.index()) || register.high() == Reg::Y.high()
    }
}
