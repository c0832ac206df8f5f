//! A decoded instruction, and what follows from its row of the table.

use crate::{Addressing, Class, DataAddress, Flag, Op, Operand, Reg, WordAddress};

/// An operation and its operands. Fields that the operation does not use are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: Op,
    /// The register that is written, or the first of two.
    pub d: Reg,
    /// The register that is only read, as by a store, `PUSH`, `OUT` or `SBRC`.
    pub r: Reg,
    /// A bit of a register, a port or SREG.
    pub bit: u8,
    /// A constant, displacement, port, address or distance: see [`Operand`].
    pub k: i32,
}

/// Where control goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// To its target or to the next instruction.
    Branch,
    /// To the next instruction or the one after it.
    Skip,
    Jump,
    Call,
    Return,
}

impl Instruction {
    /// `op` with every operand zero.
    pub const fn new(op: Op) -> Self {
        Self { op, d: Reg::R0, r: Reg::R0, bit: 0, k: 0 }
    }

    /// The length in words: one or two.
    pub const fn words(&self) -> u32 {
        self.op.spec().pattern.words as u32
    }

    pub const fn class(&self) -> Class {
        self.op.spec().class
    }

    pub const fn flow(&self) -> Flow {
        match self.op {
            Op::Brbs | Op::Brbc => Flow::Branch,
            Op::Cpse | Op::Sbrc | Op::Sbrs | Op::Sbic | Op::Sbis => Flow::Skip,
            Op::Rjmp | Op::Jmp | Op::Ijmp | Op::Eijmp => Flow::Jump,
            Op::Rcall | Op::Call | Op::Icall | Op::Eicall => Flow::Call,
            Op::Ret | Op::Reti => Flow::Return,
            _ => Flow::Next,
        }
    }

    /// Where a direct branch, jump or call at `address` goes, before wrapping to the size of flash.
    pub fn target(&self, address: WordAddress) -> Option<WordAddress> {
        match self.op.spec().operands.last()? {
            Operand::Relative => Some(address.offset(1 + self.k)),
            Operand::Absolute => Some(WordAddress(self.k as u32)),
            _ => None,
        }
    }

    /// Whether this is `RCALL .+0`, which compilers use to reserve stack and which calls nothing.
    pub const fn reserves_stack(&self) -> bool {
        matches!(self.op, Op::Rcall) && self.k == 0
    }

    /// The address that `LDS` or `STS` names.
    pub const fn direct_address(&self) -> Option<DataAddress> {
        match self.op {
            Op::Lds | Op::Sts | Op::LdsShort | Op::StsShort => Some(DataAddress(self.k as u16)),
            _ => None,
        }
    }

    /// Whether this is `LD`, `LDD` or `LDS`, whose cycles depend on the address on some cores.
    pub const fn loads_data(&self) -> bool {
        use Op::{Elpm, ElpmZ, ElpmZInc, Lpm, LpmZ, LpmZInc};
        matches!(self.class(), Class::Load)
            && !matches!(self.op, Lpm | LpmZ | LpmZInc | Elpm | ElpmZ | ElpmZInc)
    }

    /// The pointer that an indirect load or store names, and how it is used.
    #[inline]
    pub fn pointer(&self) -> Option<(Reg, Addressing)> {
        self.op.spec().operands.iter().find_map(|operand| match *operand {
            Operand::Pointer(pointer, addressing) => Some((pointer, addressing)),
            _ => None,
        })
    }

    /// Whether the manual leaves the result undefined, because the register that is loaded or
    /// stored is half of the pointer that the instruction steps, as in `LD r26, X+`.
    #[inline]
    pub fn has_undefined_result(&self) -> bool {
        let Some((pointer, Addressing::PostIncrement | Addressing::PreDecrement)) = self.pointer()
        else {
            return false;
        };
        // The field that the operation does not use holds r0, which is in no pointer.
        [self.d, self.r].iter().any(|register| register.high() == pointer.high())
    }

    /// The flag that a branch tests, or that `BSET` or `BCLR` changes.
    pub const fn flag(&self) -> Flag {
        Flag::ALL[(self.bit & 7) as usize]
    }

    /// The value in the field that holds `operand`.
    pub(crate) fn get(&self, operand: Operand) -> i32 {
        match operand {
            Operand::D { .. } => self.d.number().into(),
            Operand::R { .. } => self.r.number().into(),
            Operand::Bit | Operand::StatusBit => self.bit.into(),
            _ => self.k,
        }
    }

    pub(crate) fn set(&mut self, operand: Operand, value: i32) {
        match operand {
            Operand::D { .. } => self.d = Reg::new(value as u8),
            Operand::R { .. } => self.r = Reg::new(value as u8),
            Operand::Bit | Operand::StatusBit => self.bit = value as u8,
            _ => self.k = value,
        }
    }
}
