//! Words to instructions.

use crate::{Features, Instruction, Op, Spec};

/// By a word's high byte, the operations that can match: bit i stands for `Op::ALL[i]`.
static CANDIDATES: [u128; 256] = {
    let mut candidates = [0; 256];
    let mut pair = 0;
    while pair < 256 * Op::ALL.len() {
        let (high, index) = (pair % 256, pair / 256);
        let pattern = &Op::ALL[index].spec().pattern;
        if high as u32 & pattern.fixed >> 24 == pattern.bits >> 24 {
            candidates[high] |= 1 << index;
        }
        pair += 1;
    }
    candidates
};

/// Decodes `word` as on any real core but AVRrc. Two-word instructions also read `next`.
pub fn decode(word: u16, next: u16) -> Option<Instruction> {
    decode_with(word, next, Features::USUAL)
}

/// Decodes `word` for a core that has `features`.
pub fn decode_with(word: u16, next: u16, features: Features) -> Option<Instruction> {
    let code = u32::from(word) << 16 | u32::from(next);
    let mut candidates = CANDIDATES[usize::from(word >> 8)];
    let op = loop {
        let op = *Op::ALL.get(candidates.trailing_zeros() as usize)?;
        let Spec { pattern, needs, .. } = op.spec();
        if code & pattern.fixed == pattern.bits && features.contains(*needs) {
            break op;
        }
        candidates &= candidates - 1;
    };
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
