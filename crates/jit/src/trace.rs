//! A recorded trace: what `record` makes and `lower` compiles.

use std::mem::offset_of;
use std::ops::Range;

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Flag, Reg, WordAddress};
use avrprof_sim::calls::{CallSummary, Logged};
use avrprof_sim::{Access, State};

use crate::expression::{Address, Graph, Id, Node};

/// A part of [`State`] that a trace holds as an expression: a cell, or the lowest SP.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Known(WordAddress),
    /// Not yet wrapped to the size of flash.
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

#[derive(Clone, Debug)]
pub struct Exit {
    pub places: Places,
    pub target: Target,
    pub cycles: u32,
    pub progress: Progress,
    /// That of a branch which turns off into another function.
    pub transfer: Option<Transfer>,
}

impl Exit {
    /// To the interpreter, with nothing done.
    pub fn at_entry(head: WordAddress) -> Self {
        let progress = Progress { instructions: 0, turned_off: false };
        let target = Target::Interpreter(head);
        Self { places: [None; _], target, cycles: 0, progress, transfer: None }
    }

    fn operands(&self) -> impl Iterator<Item = Id> {
        let logged = self.transfer.iter().flat_map(Transfer::operands);
        self.changed().map(|(_, value)| value).chain(self.target.operand()).chain(logged)
    }

    /// The places that do not hold what they did on entry, with their values.
    pub fn changed(&self) -> impl Iterator<Item = (usize, Id)> {
        self.places.iter().enumerate().filter_map(|(place, &value)| Some((place, value?)))
    }
}

/// How far along its path a trace got.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub instructions: usize,
    /// Whether the last of them went the other way than the path does.
    pub turned_off: bool,
}

/// A shorter way that a trace may have gone in place of a part of its path.
#[derive(Clone, Debug)]
pub struct Detour {
    pub skipped: Range<usize>,
    pub instead: Vec<(WordAddress, bool)>,
}

/// What a counter counts.
pub enum Tally {
    Exit(Progress),
    Detour(Detour),
}

/// A call, return or jump that the call stack is told of.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub kind: Logged,
    pub from: WordAddress,
    /// From the start of the trace.
    pub cycles: u32,
    pub to: Target,
    pub sp: Id,
    pub lowest_sp: Id,
    /// Which of the trace's scripts starts with this call, and is logged in its place.
    pub script: Option<usize>,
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
    /// Counts the detour if the bit `condition` is set.
    Detour {
        condition: Id,
        saved_cycles: u32,
        detour: Detour,
    },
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
            Self::Guards { exit, .. } | Self::Branch { exit, .. } => Some(exit),
            Self::Store { .. } | Self::Log(_) | Self::Detour { .. } => None,
        }
    }

    /// What the step needs on the main path.
    pub fn operands(&self) -> Vec<Id> {
        match *self {
            Self::Store { address, value } => vec![address.base, value],
            Self::Log(ref transfer) => transfer.operands().collect(),
            Self::Guards { ref guards, .. } => guards.iter().filter_map(|g| g.operand()).collect(),
            Self::Branch { condition, .. } | Self::Detour { condition, .. } => vec![condition],
        }
    }
}

/// Places that a loop holds in one host register.
pub struct Carried {
    pub places: Range<usize>,
    /// At the start of a lap, and at its end.
    pub value: Id,
    pub next: Id,
}

pub struct Trace {
    pub head: WordAddress,
    pub graph: Graph,
    /// Checked on entry.
    pub guards: Vec<Guard>,
    /// Each with the number of nodes that the graph had at that point.
    pub steps: Vec<(usize, Step)>,
    pub end: Exit,
    pub carried: Vec<Carried>,
    pub scripts: Vec<CallSummary>,
    /// The chance of getting to the end.
    pub chance: f64,
    /// The instructions, each with whether it took its branch or skip.
    pub path: Vec<(WordAddress, bool)>,
    /// The registers that the guards need to be zero, a bit for each.
    pub zeros: u32,
}

impl Trace {
    /// In the order of their counters.
    pub fn tallies(&self) -> impl Iterator<Item = Tally> {
        let steps = self.steps.iter().filter_map(|(_, step)| match step {
            Step::Detour { detour, .. } => Some(Tally::Detour(detour.clone())),
            _ => step.exit().map(|exit| Tally::Exit(exit.progress)),
        });
        steps.chain([Tally::Exit(self.end.progress)])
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

    /// Whether a loop's laps may see different values of `id`.
    pub fn varies(&self, id: Id) -> bool {
        self.graph.needs(id, |node| match node {
            Node::Input(place) => self.end.places[place].is_some(),
            node => matches!(node, Node::Carried(_) | Node::Load(_)),
        })
    }

    /// The guards that each lap of a loop must pass anew.
    pub fn lap_guards(&self) -> Vec<Guard> {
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

    /// For each place, the node of its value on entry, if that is `needed`.
    pub fn inputs(&self, needed: &[bool]) -> [Option<Id>; Place::COUNT] {
        let mut inputs = [None; _];
        for id in self.graph.ids().filter(|id| needed[id.index()]) {
            if let Node::Input(place) = self.graph[id] {
                inputs[place] = Some(id);
            }
        }
        inputs
    }
}
