//! What sets one AVR's processor apart from another's.

use crate::instruction::{Flow, Instruction};
use crate::table::Availability;
use crate::timing::Timing;

/// All that the semantics and the cycle counts need to know about a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Core {
    pub timing: &'static Timing,
    pub return_address_bytes: u8,
    /// The bits that RAMPZ and EIND have. A mask is 0 where there is no such register.
    pub rampz_mask: u8,
    pub eind_mask: u8,
    /// Whether it has the what-if instructions `umac` and `shacr`.
    pub mac_extension: bool,
}

impl Core {
    /// The core of an ATmega with up to 64 KiB of flash.
    pub const AVRE: Self = Self {
        timing: &Timing::AVRE,
        return_address_bytes: 2,
        rampz_mask: 0,
        eind_mask: 0,
        mac_extension: false,
    };

    pub const fn has(&self, instructions: Availability) -> bool {
        match instructions {
            Availability::Always => true,
            Availability::Rampz => self.rampz_mask != 0,
            Availability::Eind => self.return_address_bytes == 3,
            Availability::Xmega => false,
            Availability::Mac => self.mac_extension,
        }
    }

    /// The cycles with no branch or skip taken. A taken branch adds one, and a skip adds one for
    /// each word that it skips.
    pub const fn cycles(&self, instruction: &Instruction) -> u8 {
        let moves_return_address = matches!(instruction.flow(), Flow::Call | Flow::Return);
        let third_byte = if moves_return_address { self.return_address_bytes - 2 } else { 0 };
        self.timing.cycles(instruction.op) + third_byte
    }

    /// The cycles from the end of an instruction to the start of an interrupt's vector.
    pub const fn interrupt_cycles(&self) -> u8 {
        self.timing.interrupt + (self.return_address_bytes - 2)
    }
}
