//! Why a machine stopped.

use avrprof_isa::{DataAddress, Instruction, WordAddress};

use crate::Access;

/// Why [`crate::Machine::run`] returned. It can go on after `Limit`, `Breakpoint`, `Watched` and
/// `Output`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The cycle limit, at the first instruction boundary at or after it.
    Limit,
    /// The next instruction has a breakpoint.
    Breakpoint,
    /// The instruction at `by` has just made an access that was being watched.
    Watched {
        by: WordAddress,
        address: DataAddress,
        access: Access,
    },
    /// The firmware has just printed a byte, and the machine was asked to stop at each.
    Output,
    /// The function that [`crate::Machine::call`] entered has returned.
    Returned,
    /// `SLEEP` with interrupts off.
    Sleep,
    /// A jump to itself with interrupts off. The program counter is still on it.
    Halt,
    Fault(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The instruction at fault.
    pub address: WordAddress,
    pub kind: FaultKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("illegal opcode {0:#06x}")]
    IllegalOpcode(u16),
    #[error("illegal opcode: this part has no `{}` instruction", .0.mnemonic())]
    MissingInstruction(Instruction),
    #[error("jump into empty flash at {}", .target.byte())]
    EmptyFlash { target: WordAddress },
    #[error("{access} of {address}, which is outside memory")]
    OutsideMemory { address: DataAddress, access: Access },
    #[error("stack grown into static data: SP is {sp}, and static data ends at {static_end}")]
    StackOverflow { sp: DataAddress, static_end: DataAddress },
    #[error("call from above 128 KiB, which a two-byte return address cannot reach")]
    CallOutOfReach,
}
