//! The intermediate form: a trace is a list of steps over a graph of expressions.
//!
//! Registers and flags are not stored by steps. Each exit lists the expression that each of them
//! holds there, like the snapshots of other tracing JITs, so a value that no exit needs costs nothing.

use std::mem::offset_of;
use std::ops::Range;

use avrprof_isa::semantics::{Cell, Cells};
use avrprof_isa::{Flag, WordAddress};
use avrprof_report::engine::Optimizations;
use avrprof_sim::calls::{CallSummary, Logged};
use avrprof_sim::{Plain, State};

use crate::expression::{Address, Graph, Id, Node};

/// A part of [`State`] that a trace holds as an expression: a register, a flag, or the lowest SP.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub offset: usize,
    /// How many low bits matter. For a flag, the highest of them is the flag.
    pub width: u32,
}

impl Place {
    /// The registers come first, by number.
    pub const REGISTERS: usize = 32;
    /// The registers and then the flags are a byte each, side by side.
    pub const BYTES: usize = Self::REGISTERS + Flag::ALL.len();
    pub const LOWEST_SP: usize = Cell::COUNT;
    pub const COUNT: usize = Cell::COUNT + 1;

    /// All places, by number. A cell's number is its index.
    pub const ALL: [Self; Self::COUNT] = {
        let mut places = [Self { offset: offset_of!(State, lowest_sp), width: 16 }; Self::COUNT];
        let mut index = 0;
        while index < Cell::COUNT {
            let cell = Cell::at(index);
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

/// What each place holds. `None` means that it still holds what it did when the trace was entered.
pub type Places = [Option<Id>; Place::COUNT];

/// A condition that compiled code checks before it goes on. If it fails, the interpreter takes
/// over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// `base + first ..= base + last` allows a plain `access`.
    Plain {
        base: Id,
        first: i32,
        last: i32,
        access: Plain,
    },
    /// SP may go down to this address.
    StackRoom(Address),
    AtMost(Id, u16),
    /// `distance` is none of `first ..= last`, modulo 2^16.
    Apart {
        distance: Id,
        first: i32,
        last: i32,
    },
    NoInterruptWaiting,
}

impl Guard {
    pub fn operand(self) -> Option<Id> {
        match self {
            Self::Plain { base, .. } | Self::StackRoom(Address { base, .. }) => Some(base),
            Self::AtMost(value, _) | Self::Apart { distance: value, .. } => Some(value),
            Self::NoInterruptWaiting => None,
        }
    }
}

/// Where control goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Known(WordAddress),
    /// An address that is known only at run time, and not yet wrapped to the size of flash.
    Computed(Id),
    /// The interpreter, at this address.
    Interpreter(WordAddress),
}

impl Target {
    pub fn operand(self) -> Option<Id> {
        match self {
            Self::Computed(address) => Some(address),
            Self::Known(_) | Self::Interpreter(_) => None,
        }
    }
}

/// A side exit or the end of a trace, with the state of the machine there.
#[derive(Clone, Debug)]
pub struct Exit {
    pub places: Places,
    /// What need not be stored, because the code at the target overwrites it.
    pub dead: Cells,
    pub target: Target,
    pub cycles: u32,
    pub progress: Progress,
    /// What a side exit logs: the start of a call summary, and its own step into another function.
    pub transfers: Vec<Transfer>,
}

impl Exit {
    /// The exit that is taken when a check on entry fails. It changes nothing.
    pub fn at_entry(head: WordAddress) -> Self {
        let progress = Progress { instructions: 0, diverged: false };
        let target = Target::Interpreter(head);
        Self {
            places: [None; _],
            dead: Cells::default(),
            target,
            cycles: 0,
            progress,
            transfers: Vec::new(),
        }
    }

    fn operands(&self) -> impl Iterator<Item = Id> {
        let logged = self.transfers.iter().flat_map(Transfer::operands);
        self.changed().map(|(_, value)| value).chain(self.target.operand()).chain(logged)
    }

    pub fn is_live(&self, place: usize) -> bool {
        place >= Place::BYTES || !self.dead.contains(Cell::at(place))
    }

    /// The live places that do not hold what they did on entry, with their values.
    pub fn changed(&self) -> impl Iterator<Item = (usize, Id)> {
        let changed = self.places.iter().enumerate().filter_map(|(at, &value)| Some((at, value?)));
        changed.filter(|&(place, _)| self.is_live(place))
    }
}

/// How far along its path a trace got.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub instructions: usize,
    /// Whether the last of those instructions is a branch that left the path.
    pub diverged: bool,
}

/// An if-converted branch. The path holds its longer arm, and this says how the counts of
/// instructions differ when the shorter arm is the one that applies.
#[derive(Clone, Debug)]
pub struct IfConversion {
    pub skipped: Range<usize>,
    pub instead: Vec<(WordAddress, bool)>,
}

/// What one of a trace's counters counts. The count of each instruction follows from these.
pub enum TraceCounter {
    Exit(Progress),
    IfConversion(IfConversion),
}

/// A call, return or jump that the call stack is told of.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub kind: Logged,
    pub from: WordAddress,
    /// The cycles since the start of the trace.
    pub cycles: u32,
    pub to: Target,
    pub sp: Id,
    pub lowest_sp: Id,
    /// The index of the call summary that starts with this call and is logged in its place, if any.
    pub summary: Option<usize>,
}

impl Transfer {
    pub fn operands(&self) -> impl Iterator<Item = Id> + use<> {
        [self.sp, self.lowest_sp].into_iter().chain(self.to.operand())
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    Store {
        address: Address,
        value: Id,
    },
    Log(Transfer),
    /// Counts the shorter arm, and refunds the cycles that it saves, if the bit `condition` is set.
    IfConversion {
        condition: Id,
        saved_cycles: u32,
        conversion: IfConversion,
    },
    /// Takes the side exit unless every guard holds.
    Guards {
        guards: Vec<Guard>,
        exit: Exit,
    },
    /// Takes the side exit if the bit `condition` equals `when`.
    Branch {
        condition: Id,
        when: bool,
        exit: Exit,
    },
}

impl Step {
    pub fn exit(&self) -> Option<&Exit> {
        match self {
            Self::Guards { exit, .. } | Self::Branch { exit, .. } => Some(exit),
            Self::Store { .. } | Self::Log(_) | Self::IfConversion { .. } => None,
        }
    }

    /// What the step needs on the main path.
    pub fn operands(&self) -> Vec<Id> {
        match *self {
            Self::Store { address, value } => vec![address.base, value],
            Self::Log(ref transfer) => transfer.operands().collect(),
            Self::Guards { ref guards, .. } => guards.iter().filter_map(|g| g.operand()).collect(),
            Self::Branch { condition, .. } | Self::IfConversion { condition, .. } => {
                vec![condition]
            }
        }
    }
}

/// A loop-carried value: places that a loop keeps in one host register between iterations.
pub struct Carried {
    pub places: Range<usize>,
    /// The value at the start of an iteration.
    pub value: Id,
    /// The value at its end.
    pub next: Id,
}

pub struct Trace {
    pub head: WordAddress,
    pub graph: Graph,
    /// The guards that are checked on entry.
    pub guards: Vec<Guard>,
    /// Each step comes with the number of nodes that the graph had when it was recorded, which
    /// orders it against loads.
    pub steps: Vec<(usize, Step)>,
    pub end: Exit,
    pub carried: Vec<Carried>,
    pub summaries: Vec<CallSummary>,
    /// The estimated chance of reaching the end without taking a side exit.
    pub chance: f64,
    /// Whether it ends before an instruction that cannot be compiled.
    pub ends_at_interpreter: bool,
    /// The instructions, each with whether it took its branch or skip, or read mapped flash.
    pub path: Vec<(WordAddress, bool)>,
    /// The registers that the guards need to be zero, a bit for each.
    pub zeros: u32,
    pub optimizations: Optimizations,
}

impl Trace {
    /// Lists the trace's counters in the order in which they lie in memory.
    pub fn counters(&self) -> impl Iterator<Item = TraceCounter> {
        let steps = self.steps.iter().filter_map(|(_, step)| match step {
            Step::IfConversion { conversion, .. } => {
                Some(TraceCounter::IfConversion(conversion.clone()))
            }
            _ => step.exit().map(|exit| TraceCounter::Exit(exit.progress)),
        });
        steps.chain([TraceCounter::Exit(self.end.progress)])
    }

    pub fn exits(&self) -> impl Iterator<Item = &Exit> {
        self.steps.iter().filter_map(|(_, step)| step.exit()).chain([&self.end])
    }

    pub fn loops(&self) -> bool {
        self.end.target == Target::Known(self.head)
    }

    /// The most cycles that may pass before the trace is left or starts again.
    pub fn longest(&self) -> u32 {
        self.exits().map(|exit| exit.cycles).max().unwrap_or(0)
    }

    /// Whether a loop's iterations may see different values of `id`.
    pub fn varies(&self, id: Id) -> bool {
        self.graph.needs(id, |node| match node {
            Node::Input(place) => self.end.places[place].is_some(),
            node => matches!(node, Node::Carried(_) | Node::Load(_)),
        })
    }

    /// The guards that each iteration of a loop must pass anew.
    pub fn iteration_guards(&self) -> Vec<Guard> {
        let varies = |guard: &Guard| guard.operand().is_some_and(|id| self.varies(id));
        self.guards.iter().copied().filter(varies).collect()
    }

    /// For each node, whether anything needs it.
    pub fn needed(&self) -> Vec<bool> {
        let guards = self.guards.iter().filter_map(|guard| guard.operand());
        let steps = self.steps.iter().flat_map(|(_, step)| step.operands());
        let exits = self.exits().flat_map(Exit::operands);
        let carried = self.carried.iter().map(|carried| carried.next);
        self.graph.needed_by(guards.chain(steps).chain(exits).chain(carried))
    }

    /// Returns, for each place, the node of its value on entry, if that node is `needed`.
    pub fn inputs(&self, needed: &[bool]) -> [Option<Id>; Place::COUNT] {
        let mut inputs = [None; _];
        for &(place, id) in self.graph.inputs().iter().filter(|(_, id)| needed[id.index()]) {
            inputs[place] = Some(id);
        }
        inputs
    }
}
