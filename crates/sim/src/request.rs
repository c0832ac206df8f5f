//! How firmware speaks to a simulator: avrtest's calls, and the markers of `firmware/avrprof.h`.
//! Both take no cycles, and do not count as instructions.

use avrprof_isa::{Instruction, Op, Reg, WordAddress};

use crate::flash::Flash;

/// A marker is `RJMP .+4` over an illegal opcode from this one up, and over an operand.
const FIRST_MARKER: u16 = 0xfff8;
const MARKER_JUMP: u16 = 0xc002;
const SECRET_MARKER: u16 = 0xfffe;
const AVRTEST_WORD: u16 = 0xffff;
/// The register of the first argument.
pub const ARGUMENT: Reg = Reg::new(24);

#[derive(Clone, Copy, Debug)]
pub enum Request {
    /// These three have the flash address of a string.
    Begin(u16),
    End(u16),
    PrintLiteral(u16),
    /// The register pair points to a string in RAM.
    PrintString(Reg),
    Print(Reg),
    PrintError(Reg),
    Read,
    Exit(Reg),
    /// The pairs hold an address and a count of bytes, which become secret or public.
    Classify {
        pointer: Reg,
        bytes: Reg,
        is_secret: bool,
    },
    Abort,
    /// Reads or resets the count of cycles or of instructions.
    Counters,
    /// Start-up code aborts with this if the program starts a second time.
    AbortIfRepeated,
    /// Start-up code asks for `argc` and `argv`.
    Arguments,
    Unknown(u8),
}

impl Request {
    /// What `instruction` at `address` asks for, if anything, and the address after the request.
    pub fn at(
        flash: &Flash,
        address: WordAddress,
        instruction: &Instruction,
    ) -> Option<(Self, WordAddress)> {
        let (request, words) = match instruction.op {
            Op::Cpse if instruction.d == instruction.r => {
                let is_call = flash.word(address.offset(1)) == AVRTEST_WORD;
                (is_call.then(|| Self::of_avrtest(instruction.d.number()))?, 2)
            }
            Op::Rjmp if instruction.k == 2 => (Self::of_marker(flash, address)?, 3),
            _ => return None,
        };
        // A ring of requests around the whole flash would loop without the clock moving.
        Some((request, address.offset(words))).filter(|&(_, next)| flash.wrap(next) == next)
    }

    fn of_avrtest(number: u8) -> Self {
        match number {
            4 => Self::Counters,
            24 => Self::PrintError(ARGUMENT),
            25 => Self::AbortIfRepeated,
            27 => Self::Arguments,
            28 => Self::Read,
            29 => Self::Print(ARGUMENT),
            30 => Self::Exit(ARGUMENT),
            31 => Self::Abort,
            _ => Self::Unknown(number),
        }
    }

    fn of_marker(flash: &Flash, address: WordAddress) -> Option<Self> {
        let operand = address.offset(2);
        // A register is given as the source of a move.
        let source = |op| flash.instruction(operand).filter(|it| it.op == op).map(|it| it.r);
        Some(match flash.word(address.offset(1)).checked_sub(FIRST_MARKER)? {
            0 => Self::Begin(flash.word(operand)),
            1 => Self::End(flash.word(operand)),
            2 => Self::PrintLiteral(flash.word(operand)),
            3 => Self::PrintString(source(Op::Movw)?),
            4 => Self::Print(source(Op::Mov)?),
            5 => Self::Exit(source(Op::Movw)?),
            kind => {
                let (pointer, bytes) = (source(Op::Movw)?, flash.instruction(operand)?.d);
                Self::Classify { pointer, bytes, is_secret: kind == SECRET_MARKER - FIRST_MARKER }
            }
        })
    }
}

/// Whether `code` holds an `AVRPROF_SECRET`.
pub fn declares_secrets(code: &[u8]) -> bool {
    let marker = [MARKER_JUMP, SECRET_MARKER].map(u16::to_le_bytes);
    code.as_chunks().0.windows(2).any(|words| words == marker)
}
