//! The operations on bytes, in terms that serve both named registers and the intermediate form.
//!
//! A piece of arithmetic that is written for any [`Datapath`] stands once, and a generator can use it
//! in a loop over registers or in code for the allocator.

use crate::builder::{Asm, Label, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Plus,
    Minus,
    /// Plus on one side of a [`fork`], and minus on the other.
    Either,
}

/// An operation that overwrites its first operand. With `carry` it takes the carry flag in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Sum {
        sign: Sign,
        carry: bool,
    },
    And,
    Eor,
    Com,
    /// A shift right.
    Halve {
        carry: bool,
    },
    SubtractImmediate {
        byte: u8,
        carry: bool,
    },
    AndImmediate(u8),
    OrImmediate(u8),
}

/// A register class: the registers that an instruction accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Any,
    /// r16 and up, which alone take an immediate.
    Upper,
}

impl Class {
    pub fn has(self, register: usize) -> bool {
        self == Self::Any || register >= 16
    }
}

impl Alu {
    pub fn commutes(self) -> bool {
        matches!(self, Self::Sum { sign: Sign::Plus, .. } | Self::And | Self::Eor)
    }

    pub fn class(self) -> Class {
        match self {
            Self::SubtractImmediate { .. } | Self::AndImmediate(_) | Self::OrImmediate(_) => {
                Class::Upper
            }
            _ => Class::Any,
        }
    }
}

/// Something that takes operations on bytes.
pub trait Datapath {
    type Byte: Copy;

    /// Returns the result. In a register it replaces `x`.
    fn alu(&mut self, alu: Alu, x: Self::Byte, y: Self::Byte) -> Self::Byte;

    fn sum(&mut self, sign: Sign, carry: bool, x: Self::Byte, y: Self::Byte) -> Self::Byte {
        self.alu(Alu::Sum { sign, carry }, x, y)
    }
}

impl Datapath for Asm {
    type Byte = Reg;

    fn alu(&mut self, alu: Alu, x: Reg, y: Reg) -> Reg {
        operate(self, alu, x, y, Sign::Plus);
        x
    }
}

/// Emits `alu`. `side` is what [`Sign::Either`] stands for.
pub(crate) fn operate(asm: &mut Asm, alu: Alu, target: Reg, source: Reg, side: Sign) {
    match alu {
        Alu::Sum { sign, carry } => match (if sign == Sign::Either { side } else { sign }, carry) {
            (Sign::Minus, false) => asm.sub(target, source),
            (Sign::Minus, true) => asm.sbc(target, source),
            (_, false) => asm.add(target, source),
            (_, true) => asm.adc(target, source),
        },
        Alu::SubtractImmediate { byte, carry: false } => asm.subi(target, byte),
        Alu::SubtractImmediate { byte, carry: true } => asm.sbci(target, byte),
        Alu::AndImmediate(byte) => asm.andi(target, byte),
        Alu::OrImmediate(byte) => asm.ori(target, byte),
        Alu::And => asm.and(target, source),
        Alu::Eor => asm.eor(target, source),
        Alu::Com => asm.com(target),
        Alu::Halve { carry: false } => asm.lsr(target),
        Alu::Halve { carry: true } => asm.ror(target),
    }
}

/// What tells that a term is negative.
#[derive(Clone, Copy)]
pub struct Test {
    /// The register whose lowest bit is tested, if not the T flag.
    pub register: Option<Reg>,
    pub minus_if_set: bool,
}

/// Emits a `side` for each sign. Both ways take three cycles more than their side on the T flag,
/// and four on a register.
pub fn fork(asm: &mut Asm, test: Test, mut side: impl FnMut(&mut Asm, Sign)) {
    let (subtract, joined) = (Label::new("subtract"), Label::new("joined"));
    match (test.register, test.minus_if_set) {
        (None, true) => asm.brts(subtract),
        (None, false) => asm.brtc(subtract),
        (Some(register), true) => asm.sbrc(register, 0),
        (Some(register), false) => asm.sbrs(register, 0),
    }
    if test.register.is_some() {
        asm.rjmp(subtract);
    }
    side(asm, Sign::Plus);
    asm.rjmp(joined);
    asm.bind(subtract);
    asm.nop();
    asm.note("both sides take the same time");
    side(asm, Sign::Minus);
    asm.bind(joined);
}
