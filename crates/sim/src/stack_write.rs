//! What a write to SPL or SPH means, read from the code around it.
//!
//! SP is written in two halves, so it is nonsense between them. And the same two writes may
//! reserve a frame, which can overflow the stack, or switch to another stack, which cannot.

use avrprof_isa::{Class, DataAddress, Flow, Instruction, Op, Operand, Reg, WordAddress};

use crate::Flash;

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
        match half_written(&write) {
            None => Self::Unknown,
            Some(half) if !is_second && other_half_follows(flash, address, half) => Self::FirstHalf,
            Some(_) => origin(flash, address, write.r),
        }
    }

    pub fn switches_stacks(self, from: u16, to: u16) -> bool {
        self == Self::Loaded || self == Self::Unknown && from.abs_diff(to) > Self::NEAR
    }
}

fn half_of_sp(address: DataAddress) -> Option<DataAddress> {
    matches!(address, DataAddress::SPL | DataAddress::SPH).then_some(address)
}

fn half_written(instruction: &Instruction) -> Option<DataAddress> {
    match instruction.op {
        Op::Out => half_of_sp(DataAddress::of_port(instruction.k as u8)),
        Op::Sts => half_of_sp(DataAddress(instruction.k as u16)),
        _ => None,
    }
}

fn reads_sp(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::In => half_of_sp(DataAddress::of_port(instruction.k as u8)).is_some(),
        Op::Lds => half_of_sp(DataAddress(instruction.k as u16)).is_some(),
        _ => false,
    }
}

fn other_half_follows(flash: &Flash, address: WordAddress, half: DataAddress) -> bool {
    let at = |address: WordAddress| Some((address, flash.instruction(address)?));
    std::iter::successors(at(address), |(address, last)| at(address.offset(last.words() as i32)))
        .map(|(_, instruction)| instruction)
        .skip(1)
        .take(HALVES_APART + 1)
        .take_while(|next| next.flow() == Flow::Next && next.class() != Class::Stack)
        .find_map(|next| half_written(&next))
        .is_some_and(|next_half| next_half != half)
}

fn writes(instruction: &Instruction, register: Reg) -> bool {
    match instruction.op {
        Op::Cp | Op::Cpc | Op::Cpi | Op::Cpse | Op::Bst => false,
        Op::Movw | Op::Adiw | Op::Sbiw => instruction.d.high() == register.high(),
        _ if instruction.class() == Class::Mul => register.high() == Reg::R1,
        op => {
            instruction.d == register
                && matches!(op.spec().operands.first(), Some(Operand::D { .. }))
        }
    }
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
        if !writes(&instruction, register) {
            continue;
        }
        match instruction.op {
            _ if reads_sp(&instruction) => return StackWrite::Frame,
            Op::Mov => register = instruction.r,
            Op::Movw => register = Reg::new(instruction.r.number() | register.number() & 1),
            Op::Ldi | Op::Pop => return StackWrite::Loaded,
            _ if instruction.class() == Class::Load => return StackWrite::Loaded,
            _ => adjusts_frame_pointer |= register.high() == Reg::Y.high(),
        }
    }
    if adjusts_frame_pointer { StackWrite::Frame } else { StackWrite::Unknown }
}
