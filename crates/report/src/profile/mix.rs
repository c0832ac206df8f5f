//! Counts of instructions: by the papers' classes, by mnemonic and by addressing mode.

use std::ops::AddAssign;

use avrprof_isa::{Addressing, Class, Flow, Instruction, Op, Operand};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Instructions executed, in the classes by which the papers count them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mix {
    /// LD, LDD, LDS, LPM and ELPM.
    pub load: u64,
    /// ST, STD and STS.
    pub store: u64,
    /// MUL, MULS, MULSU, FMUL, FMULS and FMULSU.
    pub mul: u64,
    /// ADD and ADC.
    pub add: u64,
    /// MOVW.
    pub movw: u64,
    /// PUSH and POP.
    pub stack: u64,
    /// All the rest.
    pub other: u64,
}

impl Mix {
    /// The count of one class.
    pub fn class_mut(&mut self, class: Class) -> &mut u64 {
        match class {
            Class::Load => &mut self.load,
            Class::Store => &mut self.store,
            Class::Mul => &mut self.mul,
            Class::Add => &mut self.add,
            Class::Movw => &mut self.movw,
            Class::Stack => &mut self.stack,
            Class::Other => &mut self.other,
        }
    }

    /// Each class's name in JSON, with its count.
    pub fn entries(&self) -> [(&'static str, u64); 7] {
        [
            ("load", self.load),
            ("store", self.store),
            ("mul", self.mul),
            ("add", self.add),
            ("movw", self.movw),
            ("stack", self.stack),
            ("other", self.other),
        ]
    }

    /// The instructions of all classes.
    pub fn total(&self) -> u64 {
        self.entries().iter().fold(0, |sum, (_, count)| sum.saturating_add(*count))
    }
}

impl AddAssign for Mix {
    fn add_assign(&mut self, other: Self) {
        self.load += other.load;
        self.store += other.store;
        self.mul += other.mul;
        self.add += other.add;
        self.movw += other.movw;
        self.stack += other.stack;
        self.other += other.other;
    }
}

/// The instructions of the class `other`, by what they do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OtherMix {
    /// Branches, skips and jumps.
    pub branch: u64,
    /// Calls and returns.
    pub call: u64,
    /// Subtractions, comparisons, NEG, INC, DEC and ADIW.
    pub arithmetic: u64,
    /// AND, OR, EOR, COM, shifts, rotations, SWAP, BST and BLD.
    pub logic: u64,
    /// MOV and LDI.
    pub r#move: u64,
    /// IN, OUT, SBI and CBI.
    pub io: u64,
    /// All the rest, such as NOP, SEI and SLEEP.
    pub rest: u64,
}

impl OtherMix {
    /// Adds up instructions, each with its count. Those of the other six classes count for nothing.
    pub fn of(executed: impl IntoIterator<Item = (Instruction, u64)>) -> Self {
        use Op::*;
        let mut mix = Self::default();
        for (instruction, count) in executed.into_iter().filter(|it| it.0.class() == Class::Other) {
            let sum = match (instruction.flow(), instruction.op) {
                (Flow::Branch | Flow::Skip | Flow::Jump, _) => &mut mix.branch,
                (Flow::Call | Flow::Return, _) => &mut mix.call,
                (_, Sub | Sbc | Subi | Sbci | Sbiw | Cp | Cpc | Cpi | Neg | Inc | Dec | Adiw) => {
                    &mut mix.arithmetic
                }
                (_, And | Andi | Or | Ori | Eor | Com | Asr | Lsr | Ror | Swap | Bst | Bld) => {
                    &mut mix.logic
                }
                (_, Mov | Ldi) => &mut mix.r#move,
                (_, In | Out | Sbi | Cbi) => &mut mix.io,
                _ => &mut mix.rest,
            };
            *sum = sum.saturating_add(count);
        }
        mix
    }

    /// Each name in JSON, with its count.
    pub fn entries(&self) -> [(&'static str, u64); 7] {
        [
            ("branch", self.branch),
            ("call", self.call),
            ("arithmetic", self.arithmetic),
            ("logic", self.logic),
            ("move", self.r#move),
            ("io", self.io),
            ("rest", self.rest),
        ]
    }
}

/// How often something ran, and the cycles that took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Executions {
    /// Executions.
    pub count: u64,
    /// The cycles of all of them.
    pub cycles: u64,
}

impl AddAssign for Executions {
    fn add_assign(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.cycles = self.cycles.saturating_add(other.cycles);
    }
}

/// The key under which a report's `addressing` counts `instruction`, if it loads or stores.
pub fn addressing_mode(instruction: &Instruction) -> Option<String> {
    if !matches!(instruction.class(), Class::Load | Class::Store | Class::Stack) {
        return None;
    }
    let mnemonic = instruction.mnemonic();
    let pointer = instruction.operands().find_map(|(operand, text)| match operand {
        Operand::Pointer(_, Addressing::Displaced) => Some(format!("{}+q", &text[..1])),
        Operand::Pointer(..) => Some(text),
        _ => None,
    });
    Some(pointer.map_or_else(|| mnemonic.to_owned(), |pointer| format!("{mnemonic} {pointer}")))
}
