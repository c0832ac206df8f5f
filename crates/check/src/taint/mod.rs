//! Taint tracking: which bits of the machine's state depend on a secret.
//!
//! The machine keeps the values. Before it executes an instruction, the [`Tracker`] executes the
//! same instruction on a `shadow` of the state, whose values say which of their `bits` are secret.
//! `linear` recognises secrets that cancel, `ranges` bounds secret pointers, and `wiring` follows
//! secrets through peripherals. At a secret branch, `sides` follows both ways as far as the
//! instruction where they meet, which `joins` finds.

mod bits;
mod joins;
mod linear;
mod ranges;
mod shadow;
mod sides;
mod wiring;

use std::ops::Range;

use avrprof_isa::semantics::{self, Control};
use avrprof_isa::{Flow, Instruction, Op, WordAddress};
use avrprof_sim::Machine;
pub use bits::Sources;
pub use joins::Joins;
use rustc_hash::FxHashSet;
pub use shadow::Location;
use shadow::{AddressReach, Executor, Journal, Shadow};
use sides::Sides;
pub use sides::{Balance, Join};

/// How many instructions of one run may be spent on following the sides of its secret branches.
const SIDE_INSTRUCTIONS: u64 = 500_000;
/// While a branch looks balanced it gets this many more for each instruction that the run executes.
const SIDE_INSTRUCTIONS_PER_STEP: u64 = 4;

/// What a secret decides in one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leak {
    /// A branch or a skip.
    Branch { taken: bool, balance: Balance },
    /// The target of an indirect jump, an indirect call or a return.
    Jump,
    /// An address in internal RAM or flash, where every access takes the same time.
    Address,
    /// An address in I/O or external RAM, where it may not.
    OuterAddress,
    /// The address of a load that may lie in either of two regions whose loads differ in time.
    Region,
}

impl Leak {
    /// Compares two leaks of one instruction.
    pub fn is_worse_than(self, other: Self) -> bool {
        match (self, other) {
            (Self::Branch { balance, .. }, Self::Branch { balance: other, .. }) => {
                balance < other && !matches!(other, Balance::Unbalanced { .. })
            }
            _ => other == Self::Address && self != other,
        }
    }
}

/// A secret branch whose sides have not met yet.
struct OpenBranch {
    join: Join,
    sources: Sources,
    /// The bits in which the sides differ when they meet.
    assigned: Vec<(Location, u32)>,
    /// Where the sides could not be followed, the run's own writes stand in for them.
    journal: Option<Journal>,
}

/// Follows the secrets of one run at a time.
#[derive(Default)]
pub struct Tracker {
    shadow: Shadow,
    joins: Joins,
    /// Innermost last.
    open: Vec<OpenBranch>,
    /// The calls that the function has made, less the returns.
    depth: i64,
    steps: u64,
    spent: u64,
    unbalanced: FxHashSet<WordAddress>,
}

impl Tracker {
    /// Starts a new run, in which nothing is secret yet.
    pub fn restart(&mut self) {
        *self = Self { joins: std::mem::take(&mut self.joins), ..Self::default() };
    }

    /// Makes the bits of `mask` secret.
    pub fn taint(&mut self, location: Location, mask: u32, sources: Sources) {
        self.shadow.taint(location, mask, sources);
    }

    /// Makes all of `location` public.
    pub fn publish(&mut self, location: Location) {
        self.shadow.publish(location);
    }

    /// The secrets on which `location` depends.
    pub fn sources(&self, machine: &Machine, location: Location) -> Sources {
        let bits = self.shadow.read(machine, location).bits;
        if bits.secret == 0 { 0 } else { bits.sources }
    }

    /// Settles the secret branches whose sides meet where `machine` stands.
    #[inline]
    pub fn close_branches(&mut self, machine: &Machine) {
        while self.open.last().is_some_and(|open| open.join.is_reached(machine.pc, self.depth)) {
            self.close_branch(machine);
        }
    }

    /// A call has returned. The next finds nothing of it in the processor, or in `dead` memory.
    pub fn end_call(&mut self, machine: &Machine, dead: Range<usize>) {
        while !self.open.is_empty() {
            self.close_branch(machine);
        }
        self.depth = 0;
        self.shadow.publish_cells();
        dead.map(Location::data).for_each(|location| self.publish(location));
    }

    /// Follows `instruction`, which `machine` is about to execute, and tells what it leaks.
    pub fn step(
        &mut self,
        machine: &mut Machine,
        instruction: &Instruction,
    ) -> Option<(Leak, Sources)> {
        self.steps += 1;
        self.close_branches(machine);
        let journal = self.open.iter_mut().rev().find_map(|open| open.journal.as_mut());
        let mut executor = Executor::of_run(machine, instruction, &mut self.shadow, journal);
        let control = semantics::execute(&mut executor, instruction);
        let address = executor.finish(instruction);
        self.depth += depth_change(instruction);
        match control {
            Control::Conditional { condition, when } if condition.bits.secret != 0 => {
                let (taken, sources) =
                    ((condition.bits.value != 0) == when, condition.bits.sources);
                Some((Leak::Branch { taken, balance: self.open_branch(machine, sources) }, sources))
            }
            // No instruction pushed a handler's return address, so its shadow is stale.
            Control::ReturnTo(_) if instruction.op == Op::Reti => None,
            Control::JumpTo(to) | Control::CallTo(to) | Control::ReturnTo(to)
                if to.bits.secret != 0 =>
            {
                let join = Join { pc: None, depth: self.depth };
                let (sources, journal) = (to.bits.sources, Some(Journal::default()));
                self.push(OpenBranch { join, sources, assigned: Vec::new(), journal });
                Some((Leak::Jump, sources))
            }
            _ => address.map(|address| {
                let leak = match address.reach {
                    AddressReach::Internal { .. } => Leak::Address,
                    AddressReach::Outer => Leak::OuterAddress,
                    AddressReach::SeveralRegions => Leak::Region,
                };
                (leak, address.sources)
            }),
        }
    }

    fn open_branch(&mut self, machine: &mut Machine, sources: Sources) -> Balance {
        let pc = machine.pc;
        let earned = if self.unbalanced.contains(&pc) { 0 } else { SIDE_INSTRUCTIONS_PER_STEP };
        let budget = (SIDE_INSTRUCTIONS + earned * self.steps).saturating_sub(self.spent);
        let mut sides = Sides::new(machine, &mut self.shadow, &mut self.joins, budget);
        let outcome = sides.follow(self.depth, sources);
        self.spent += budget - sides.budget;
        if outcome.balance != Balance::Balanced {
            self.unbalanced.insert(pc);
        }
        let journal = (outcome.balance == Balance::Unknown).then(Journal::default);
        self.push(OpenBranch { join: outcome.join, sources, assigned: outcome.assigned, journal });
        outcome.balance
    }

    /// The exit of a loop is met in every iteration, and stays one entry.
    fn push(&mut self, branch: OpenBranch) {
        match self.open.last_mut().filter(|open| open.join == branch.join) {
            Some(open) => {
                open.sources |= branch.sources;
                open.assigned.extend(branch.assigned);
                open.journal = open.journal.take().or(branch.journal);
            }
            None => self.open.push(branch),
        }
    }

    fn close_branch(&mut self, machine: &Machine) {
        let Some(branch) = self.open.pop() else { return };
        let written = branch.journal.into_iter().flatten();
        let changed = written.filter(|&(location, before)| location.read(machine) != before);
        let changed = changed.map(|(location, _)| (location, location.mask()));
        for (location, mask) in branch.assigned.into_iter().chain(changed) {
            if location != Location::SP {
                self.shadow.taint(location, mask, branch.sources);
            }
        }
    }
}

fn depth_change(instruction: &Instruction) -> i64 {
    match instruction.flow() {
        Flow::Call if !instruction.reserves_stack() => 1,
        Flow::Return => -1,
        _ => 0,
    }
}
