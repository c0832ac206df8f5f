//! A recorded trace: what `record` makes and `lower` compiles.

use std::mem::offset_of;

use avrprof_isa::{Flag, Reg, WordAddress};
use avrprof_sim::semantics::Cell;
use avrprof_sim::{Access, State};

use crate::expression::{Address, Graph, Id};

/// A part of [`State`] that a trace holds as an expression: a cell, or the lowest SP.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub offset: usize,
    /// How many low bits matter. For a flag, the highest of them is the flag.
    pub width: u32,
}

impl Place {
    pub const LOWEST_SP: usize = Cell::COUNT;
    pub const COUNT: usize = Cell::COUNT + 1;

    /// By number, which for a cell is its index.
    pub const ALL: [Self; Self::COUNT] = {
        let mut places = [Self { offset: offset_of!(State, lowest_sp), width: 16 }; Self::COUNT];
        let others = [Cell::StackPointer, Cell::Rampz, Cell::Eind, Cell::Accumulator];
        let mut index = 0;
        while index < Cell::COUNT {
            let cell = match index {
                0..32 => Cell::Register(Reg::new(index as u8)),
                32..40 => Cell::Flag(Flag::ALL[index - 32]),
                _ => others[index - 40],
            };
            let width = match cell {
                Cell::Flag(flag) => State::home_bit(flag) + 1,
                _ => cell.bits(),
            };
            places[cell.index()] = Self { offset: State::offset_of(cell), width };
            index += 1;
        }
        places
    };
}

/// What each place holds. `None` is what it held on entry.
pub type Places = [Option<Id>; Place::COUNT];

/// What must hold for compiled code to go on. Where it does not, the interpreter takes over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// `base + first ..= base + last` is plain RAM.
    Plain {
        base: Id,
        first: i32,
        last: i32,
        access: Access,
    },
    /// SP may go down to this address.
    StackRoom(Address),
    AtMost(Id, u16),
    NoInterruptWaiting,
}

impl Guard {
    pub fn operand(self) -> Option<Id> {
        match self {
            Self::Plain { base, .. } | Self::StackRoom(Address { base, .. }) => Some(base),
            Self::AtMost(value, _) => Some(value),
            Self::NoInterruptWaiting => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Known(WordAddress),
    /// Not yet wrapped to the size of flash.
    Computed(Id),
    /// The interpreter, at this address.
    Interpreter(WordAddress),
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub places: Places,
    pub target: Target,
    pub cycles: u32,
    /// How many transfers have been logged.
    pub transfers: u32,
    pub progress: Progress,
}

/// How far along its path a trace got.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub instructions: usize,
    /// Whether the last of them went the other way than the path does.
    pub turned_off: bool,
}

#[derive(Clone, Debug)]
pub enum Step {
    Store {
        address: Address,
        value: Id,
    },
    /// Logs a transfer for the call stack.
    Log { site: u32, to: Target, sp: Id, lowest_sp: Id },
    /// Takes the exit unless every guard holds.
    Guards {
        guards: Vec<Guard>,
        exit: Exit,
    },
    /// Takes the exit if the bit `condition` equals `when`.
    Branch {
        condition: Id,
        when: bool,
        exit: Exit,
    },
}

impl Step {
    pub fn exit(&self) -> Option<&Exit> {
        match self {
            Self::Guards { guards, .. } if guards.is_empty() => None,
            Self::Guards { exit, .. } | Self::Branch { exit, .. } => Some(exit),
            Self::Store { .. } | Self::Log { .. } => None,
        }
    }
}

pub struct Trace {
    pub head: WordAddress,
    pub graph: Graph,
    /// Each with the number of nodes that the graph had at that point.
    pub steps: Vec<(usize, Step)>,
    pub end: Exit,
    /// The instructions, each with whether it took its branch or skip.
    pub path: Vec<(WordAddress, bool)>,
}

impl Trace {
    /// In the order in which their counters are numbered.
    pub fn exits(&self) -> impl Iterator<Item = &Exit> {
        self.steps.iter().filter_map(|(_, step)| step.exit()).chain([&self.end])
    }
}
