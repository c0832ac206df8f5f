//! What sets one AVR's processor apart from another's.

use crate::address::DataAddress;
use crate::features::Features;
use crate::instruction::{Flow, Instruction};
use crate::operand::Operand;
use crate::port;
use crate::table::Op;
use crate::timing::Timing;
use crate::version::CpuVersion;

/// All that the semantics and the cycle counts need to know about a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Core {
    pub version: CpuVersion,
    pub timing: &'static Timing,
    pub features: Features,
    pub return_address_bytes: u8,
    /// The bits that RAMPZ and EIND have. A mask is 0 where there is no such register.
    pub rampz_mask: u8,
    pub eind_mask: u8,
    /// Whether RAMPD, RAMPX, RAMPY and RAMPZ give every data address a third byte.
    pub has_far_data: bool,
}

impl Core {
    /// A core with a multiplier and up to 64 KiB of flash, which is all that a kernel needs.
    pub const fn with_multiplier(version: CpuVersion) -> Self {
        Self {
            version,
            timing: version.timing(),
            features: Features::FULL
                .union(Features::MOVW)
                .union(Features::MUL)
                .union(Features::JMP),
            return_address_bytes: 2,
            rampz_mask: 0,
            eind_mask: 0,
            has_far_data: false,
        }
    }

    /// Whether the core has the operation, and the registers that it names.
    pub fn has(&self, instruction: &Instruction) -> bool {
        let spec = instruction.op.spec();
        let is_low_register = |&operand: &Operand| {
            matches!(operand, Operand::D { .. } | Operand::R { .. })
                && instruction.get(operand) < 16
        };
        self.features.contains(spec.needs)
            && (self.features.contains(Features::FULL)
                || !spec.operands.iter().any(is_low_register))
    }

    /// The cycles with no branch or skip taken, and any pointer in internal RAM. A taken branch adds
    /// one, and a skip adds one for each word that it skips.
    pub const fn cycles(&self, instruction: &Instruction) -> u8 {
        let moves_return_address = matches!(instruction.flow(), Flow::Call | Flow::Return);
        let third_byte = if moves_return_address { self.return_address_bytes - 2 } else { 0 };
        let reads_io = matches!(instruction.op, Op::Lds) && instruction.k < Timing::IO_END as i32;
        let saved = if reads_io { self.timing.io_load_saves } else { 0 };
        self.timing.cycles(instruction.op) + third_byte - saved
    }

    /// The cycles from the end of an instruction, or of a sleep, to the start of an interrupt's vector.
    pub const fn interrupt_cycles(&self, was_asleep: bool) -> u8 {
        let entry = self.timing.interrupt + (self.return_address_bytes - 2);
        match self.timing.wake {
            _ if !was_asleep => entry,
            Some(wake) => entry + wake,
            None => 2 * entry,
        }
    }

    /// The address that `IN`, `OUT` and the bit instructions reach as `port`.
    #[inline(always)]
    pub const fn address_of_port(&self, port: u8) -> DataAddress {
        DataAddress(self.version.mapped_registers() + port as u16)
    }

    /// The number by which `IN` and `OUT` reach `address`, if they can.
    #[inline(always)]
    pub const fn port_at(&self, address: DataAddress) -> Option<u8> {
        match address.0.wrapping_sub(self.version.mapped_registers()) {
            port @ 0..64 => Some(port as u8),
            _ => None,
        }
    }

    /// [`port::SPL`] or [`port::SPH`], if `instruction` writes one of them without a pointer.
    pub fn half_of_sp_written_by(&self, instruction: &Instruction) -> Option<u8> {
        let written = match instruction.op {
            Op::Out => instruction.k as u8,
            Op::Sts => self.port_at(DataAddress(instruction.k as u16))?,
            _ => return None,
        };
        matches!(written, port::SPL | port::SPH).then_some(written)
    }
}
