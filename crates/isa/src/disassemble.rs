//! Instructions to text, spelt as avr-objdump spells them.

use std::fmt;

use crate::{Addressing, Instruction, Op, Operand, Reg};

// By the flag's bit number.
const BRANCH_IF_SET: [&str; 8] = ["brcs", "breq", "brmi", "brvs", "brlt", "brhs", "brts", "brie"];
const BRANCH_IF_CLEAR: [&str; 8] = ["brcc", "brne", "brpl", "brvc", "brge", "brhc", "brtc", "brid"];
const SET_FLAG: [&str; 8] = ["sec", "sez", "sen", "sev", "ses", "seh", "set", "sei"];
const CLEAR_FLAG: [&str; 8] = ["clc", "clz", "cln", "clv", "cls", "clh", "clt", "cli"];

impl Instruction {
    pub fn mnemonic(&self) -> &'static str {
        let flag = self.flag() as usize;
        match self.op {
            Op::Brbs => BRANCH_IF_SET[flag],
            Op::Brbc => BRANCH_IF_CLEAR[flag],
            Op::Bset => SET_FLAG[flag],
            Op::Bclr => CLEAR_FLAG[flag],
            op => op.spec().mnemonic,
        }
    }

    /// The operands that assembly writes, each with its text.
    pub fn operands(&self) -> impl Iterator<Item = (Operand, String)> {
        let operands = self.op.spec().operands.iter();
        operands.filter_map(|&operand| Some((operand, self.spell(operand)?)))
    }

    fn spell(&self, operand: Operand) -> Option<String> {
        let value = self.get(operand);
        Some(match operand {
            Operand::StatusBit => return None,
            Operand::D { .. } => self.d.to_string(),
            Operand::R { .. } => self.r.to_string(),
            Operand::Bit | Operand::Round => value.to_string(),
            Operand::Immediate => format!("{value:#04X}"),
            Operand::SmallImmediate | Operand::Port | Operand::ShortData => format!("{value:#04x}"),
            Operand::Data => format!("{value:#06X}"),
            Operand::Relative => format!(".{:+}", 2 * i64::from(value)),
            Operand::Absolute if value == 0 => "0".to_owned(),
            Operand::Absolute => format!("{:#x}", 2 * i64::from(value)),
            Operand::Pointer(pointer, addressing) => {
                let name = match pointer {
                    Reg::X => 'X',
                    Reg::Y => 'Y',
                    _ => 'Z',
                };
                match addressing {
                    Addressing::Plain => name.to_string(),
                    Addressing::PostIncrement => format!("{name}+"),
                    Addressing::PreDecrement => format!("-{name}"),
                    Addressing::Displaced => format!("{name}+{value}"),
                }
            }
        })
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.mnemonic())?;
        for (index, (_, text)) in self.operands().enumerate() {
            write!(f, "{}{text}", if index == 0 { " " } else { ", " })?;
        }
        Ok(())
    }
}
