//! What a write to SPL or SPH means, read from the code around it.
//!
//! SP is written in two halves, so it is nonsense between them. And the same two writes may
//! reserve a frame, which can overflow the stack, or switch to another stack, which cannot.

use avrprof_isa::semantics::{Cell, SideEffects};
use avrprof_isa::{Flow, Instruction, Op, Reg, WordAddress};

use crate::flash::Flash;

/// How many instructions may stand between the two halves.
const HALVES_APART: usize = 4;
/// How many words back the value's origin is sought.
const LOOK_BACK: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackWrite {
    /// The other half follows at once.
    FirstHalf,
    /// The value was computed from SP or the frame pointer.
    Frame,
    /// The value is a constant or came from memory.
    Loaded,
    /// The code does not say, so only a step of more than [`StackWrite::NEAR`] is a switch.
    Unknown,
}

impl StackWrite {
    pub const NEAR: u16 = 256;

    /// Classifies the write to SP by the instruction at `address`, which may be known to follow a
    /// first half.
    pub fn at(flash: &Flash, address: WordAddress, is_second: bool) -> Self {
        let Some(write) = flash.instruction(address) else { return Self::Unknown };
        match flash.core.half_of_sp_written_by(&write) {
            None => Self::Unknown,
            Some(half) if !is_second && other_half_follows(flash, address, half) => Self::FirstHalf,
            Some(_) => origin(flash, address, write.r),
        }
    }

    pub fn switches_stacks(self, from: u16, to: u16) -> bool {
        self == Self::Loaded || self == Self::Unknown && from.abs_diff(to) > Self::NEAR
    }
}

fn other_half_follows(flash: &Flash, address: WordAddress, half: u8) -> bool {
    let mut code = flash.code_from(address).map(|(_, it)| it).skip(1).take(HALVES_APART + 1);
    let moves_sp = |next: &Instruction| flash.effects(next).writes.contains(Cell::StackPointer);
    let next = code.find(|next| next.flow() != Flow::Next || moves_sp(next));
    next.and_then(|next| flash.core.half_of_sp_written_by(&next))
        .is_some_and(|next_half| next_half != half)
}

/// Follows the value in `register` back through moves and arithmetic.
fn origin(flash: &Flash, mut address: WordAddress, mut register: Reg) -> StackWrite {
    let mut adjusts_frame_pointer = false;
    for _ in 0..LOOK_BACK {
        let before = |words: u32| {
            let start = WordAddress(address.0.checked_sub(words)?);
            let instruction = flash.instruction(start)?;
            (instruction.words() == words).then_some((start, instruction))
        };
        let Some((start, instruction)) = before(2).or_else(|| before(1)) else { break };
        address = start;
        if matches!(instruction.flow(), Flow::Jump | Flow::Return) {
            break;
        }
        let effects = flash.effects(&instruction);
        let only_steps_it = instruction.pointer().is_some() && instruction.d != register;
        if !effects.writes.contains(Cell::Register(register)) || only_steps_it {
            continue;
        }
        match instruction.op {
            Op::Mov => register = instruction.r,
            Op::Movw => register = Reg::new(instruction.r.number() | register.number() & 1),
            Op::Ldi => return StackWrite::Loaded,
            _ if effects.has(SideEffects::LOADS | SideEffects::LOADS_FLASH) => {
                return StackWrite::Loaded;
            }
            _ if effects.reads.contains(Cell::StackPointer) => return StackWrite::Frame,
            _ => adjusts_frame_pointer |= register.high() == Reg::Y.high(),
        }
    }
    if adjusts_frame_pointer { StackWrite::Frame } else { StackWrite::Unknown }
}
