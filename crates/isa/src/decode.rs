//! Words to instructions.

use std::sync::LazyLock;

use crate::{Availability, Instruction, Op};

/// The operations that can match, by a word's high byte.
static CANDIDATES: LazyLock<[Vec<Op>; 256]> = LazyLock::new(|| {
    std::array::from_fn(|high| {
        let can_match = |op: &Op| {
            let pattern = &op.spec().pattern;
            high as u32 & pattern.fixed >> 24 == pattern.bits >> 24
        };
        Op::ALL.iter().copied().filter(can_match).collect()
    })
});

/// Decodes `word` as any real AVR's instruction. Two-word instructions also read `next`.
pub fn decode(word: u16, next: u16) -> Option<Instruction> {
    decode_with(word, next, |availability| availability != Availability::Mac)
}

/// Decodes `word` for a core that has the instructions which `has` accepts.
pub fn decode_with(
    word: u16,
    next: u16,
    has: impl Fn(Availability) -> bool,
) -> Option<Instruction> {
    let code = u32::from(word) << 16 | u32::from(next);
    let op = *CANDIDATES[usize::from(word >> 8)].iter().find(|op| {
        let spec = op.spec();
        code & spec.pattern.fixed == spec.pattern.bits && has(spec.availability)
    })?;
    let spec = op.spec();
    let mut instruction = Instruction::new(op);
    for &operand in spec.operands {
        if let Some(letter) = operand.letter() {
            let field = spec.pattern.extract(letter, code);
            instruction.set(operand, operand.value(field, spec.pattern.width(letter)));
        }
    }
    Some(instruction)
}
