//! Instructions to words.

use std::ops::Deref;

use crate::Instruction;

/// An instruction's one or two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    words: [u16; 2],
    length: u8,
}

impl Deref for Encoding {
    type Target = [u16];

    fn deref(&self) -> &[u16] {
        &self.words[..self.length.into()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an operand of `{0}` is out of range")]
pub struct EncodeError(pub Instruction);

impl Instruction {
    pub fn encode(&self) -> Result<Encoding, EncodeError> {
        let spec = self.op.spec();
        let mut code = spec.pattern.bits;
        for &operand in spec.operands {
            if let Some(letter) = operand.letter() {
                let field = operand.field(self.get(operand), spec.pattern.width(letter));
                code |= spec.pattern.deposit(letter, field.ok_or(EncodeError(*self))?);
            }
        }
        Ok(Encoding { words: [(code >> 16) as u16, code as u16], length: spec.pattern.words })
    }
}
