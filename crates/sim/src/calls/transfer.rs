//! The events that the call stack is told of.

use avrprof_isa::WordAddress;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TransferKind {
    Call,
    Return,
    /// An indirect jump, or any other step from one function into another.
    Jump,
    /// Entry into a handler, whose cycles are not charged to what it interrupts. The machine had
    /// `slept` so many cycles by then.
    Interrupt {
        vector: u8,
        slept: u64,
    },
    /// I has been given the value `to`. This one says nothing of SP.
    InterruptFlag,
    /// The heap now ends at this address.
    HeapEnd(u16),
    /// SP was loaded, and had been `left`.
    StackSwitch {
        left: u16,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub kind: TransferKind,
    pub from: WordAddress,
    pub to: WordAddress,
    /// SP after the transfer, and its lowest value since the one before.
    pub sp: u16,
    pub lowest_sp: u16,
    /// The cycle from which `to` is charged, on a clock that stands still in sleep.
    pub time: u64,
}

/// The transfers that compiled code can make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logged {
    Call,
    Return,
    Jump,
    /// A write of I, whose value stands in the place of the target.
    InterruptFlag,
}

impl Logged {
    pub(super) fn of(kind: TransferKind) -> Option<Self> {
        Some(match kind {
            TransferKind::Call => Self::Call,
            TransferKind::Return => Self::Return,
            TransferKind::Jump => Self::Jump,
            TransferKind::InterruptFlag => Self::InterruptFlag,
            _ => return None,
        })
    }
}

impl From<Logged> for TransferKind {
    fn from(logged: Logged) -> Self {
        match logged {
            Logged::Call => Self::Call,
            Logged::Return => Self::Return,
            Logged::Jump => Self::Jump,
            Logged::InterruptFlag => Self::InterruptFlag,
        }
    }
}
