//! Why a machine stopped.

use avrprof_isa::{DataAddress, Instruction, WordAddress};

use crate::state::Access;

/// Why [`crate::Machine::run`] returned. It can go on after `Limit`, `Breakpoint`, `Watched`,
/// `Output`, `ClockChanged` and `AwaitingInput`.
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
    /// The firmware has just printed a byte, and the machine was asked to stop at each, or has
    /// collected megabytes of them.
    Output,
    /// The firmware has set the prescaler, so that a limit in time is now another cycle.
    ClockChanged,
    /// The firmware has nothing to do until input comes. The next run first waits a moment for it.
    AwaitingInput,
    /// The firmware has asked the simulator to exit with this status.
    Exit(i16),
    /// The function that [`crate::Machine::call`] entered has returned.
    Returned,
    /// `SLEEP` with interrupts off, or with none that can come.
    Sleep,
    /// A jump to itself with interrupts off, on which the program counter still is, or another
    /// wait that nothing can end.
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
    #[error(
        "illegal opcode: `{0}` names a register that this part lacks, as it has r16 to r31 only"
    )]
    MissingRegister(Instruction),
    #[error("jump into empty flash at {}", .target.byte())]
    EmptyFlash { target: WordAddress },
    #[error("{access} of {address}, which is outside memory")]
    OutsideMemory { address: DataAddress, access: Access },
    #[error("access outside memory: {register} is {page}, which selects the external bus")]
    FarAccess { register: &'static str, page: u8 },
    #[error("stack grown into static data: SP is {sp}, and static data ends at {static_end}; {}", missing(*.sp, *.static_end))]
    StackOverflow { sp: DataAddress, static_end: DataAddress },
    #[error("stack grown into the heap: SP is {sp}, and the heap ends at {heap_end}; {}", missing(*.sp, *.heap_end))]
    StackInHeap { sp: DataAddress, heap_end: DataAddress },
    #[error("call from above 128 KiB, which a two-byte return address cannot reach")]
    CallOutOfReach,
    #[error("abort() was called")]
    Abort,
    #[error("the program has started again, and avrtest's call 25 aborts it")]
    StartedAgain,
    #[error("this loop polls {0} for ever, as that is not modelled")]
    PollsForEver(&'static str),
}

/// The run ends at the first step too far, and the stack may have been about to go further.
fn missing(sp: DataAddress, end: DataAddress) -> String {
    match end.0.wrapping_sub(sp.0).wrapping_sub(1) {
        1 => "at least 1 byte is missing".to_owned(),
        bytes => format!("at least {bytes} bytes are missing"),
    }
}
