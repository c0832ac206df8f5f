//! Follows both sides of a secret branch until they meet, without running the machine.
//!
//! That tells whether they take the same time, and what they assign. After `SBRC r24,0` and
//! `LDI r25,1` both sides have taken two cycles, and r25 holds 1 on one side and its old value on
//! the other, so r25 now depends on the secret. Secret bits stand for every value that they could
//! have, so the answer holds for all secrets, with the public inputs of this run.

use avrprof_isa::WordAddress;
use avrprof_isa::semantics::{self, Control};
use avrprof_sim::Machine;
use avrprof_sim::program::{Marks, Slot};

use super::bits::{Bits, Sources};
use super::joins::Joins;
use super::linear::Value;
use super::shadow::{Executor, Location, Overlay, Shadow};

/// Secret branches within secret branches are followed this deep.
const MAX_NESTING: usize = 64;

/// How the times of a branch's sides compare, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Balance {
    /// The cycles from the branch until the sides meet.
    Unbalanced {
        fastest: u64,
        slowest: u64,
    },
    /// A secret decides how often a loop repeats.
    Loop,
    /// A side is too long to follow, or its time depends on more than the processor.
    Unknown,
    Balanced,
}

/// Where the sides of a branch meet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Join {
    /// `None` for the return from the function.
    pub pc: Option<WordAddress>,
    /// The depth of calls, which tells a recursive call's visit from the one that is meant.
    pub depth: i64,
}

impl Join {
    #[inline(always)]
    pub fn is_reached(self, pc: WordAddress, depth: i64) -> bool {
        depth < self.depth || depth == self.depth && Some(pc) == self.pc
    }
}

pub struct Outcome {
    pub balance: Balance,
    pub join: Join,
    /// The bits in which the sides differ there.
    pub assigned: Vec<(Location, u32)>,
}

/// One or more ways through the code that have all come to `pc`.
#[derive(Clone, Default)]
struct Path {
    written: Overlay,
    pc: WordAddress,
    depth: i64,
    fastest: u64,
    slowest: u64,
    /// Whether a secret decides the length of a loop on it.
    loops: bool,
    /// Whether its cycles may be other than those counted.
    is_unsure: bool,
    /// Whether it was given up before its end.
    is_lost: bool,
}

impl Path {
    fn advance(&mut self, pc: WordAddress, cycles: u8) {
        self.pc = pc;
        self.fastest += u64::from(cycles);
        self.slowest += u64::from(cycles);
    }

    fn branch(&mut self, slot: &Slot, taken: bool) {
        match taken {
            true => self.advance(slot.target, slot.cycles + slot.taken_cycles),
            false => self.advance(self.pc.offset(slot.words.into()), slot.cycles),
        }
    }
}

pub struct Sides<'a> {
    machine: &'a mut Machine,
    shadow: &'a mut Shadow,
    joins: &'a mut Joins,
    /// The instructions that may still be followed.
    pub budget: u64,
    /// The secret branches whose sides are being followed.
    open: Vec<WordAddress>,
}

impl<'a> Sides<'a> {
    pub fn new(
        machine: &'a mut Machine,
        shadow: &'a mut Shadow,
        joins: &'a mut Joins,
        budget: u64,
    ) -> Self {
        Self { machine, shadow, joins, budget, open: Vec::new() }
    }

    /// The machine stands at a branch on a secret from `sources`, so many calls deep.
    pub fn follow(&mut self, depth: i64, sources: Sources) -> Outcome {
        let mut path = Path { pc: self.machine.pc, depth, ..Path::default() };
        let (join, assigned) = self.fork(&mut path, sources);
        let balance = match path {
            Path { is_lost: true, .. } | Path { is_unsure: true, .. } => Balance::Unknown,
            Path { loops: true, .. } => Balance::Loop,
            Path { fastest, slowest, .. } if fastest == slowest => Balance::Balanced,
            Path { fastest, slowest, .. } => Balance::Unbalanced { fastest, slowest },
        };
        Outcome { balance, join, assigned }
    }

    /// Takes `path`, which stands at a secret branch, to where its sides meet.
    fn fork(&mut self, path: &mut Path, sources: Sources) -> (Join, Vec<(Location, u32)>) {
        let pc = self.joins.of(&self.machine.program.flash, path.pc);
        let mut join = Join { pc, depth: path.depth };
        let Some(slot) = self.fetch(path.pc).filter(|_| self.open.len() < MAX_NESTING) else {
            path.is_lost = true;
            return (join, Vec::new());
        };
        self.open.push(path.pc);
        let [mut first, mut second] = [false, true].map(|taken| {
            let mut side = path.clone();
            self.budget = self.budget.saturating_sub(side.written.len() as u64 / 8);
            side.branch(&slot, taken);
            self.run(&mut side, join);
            side
        });
        self.open.pop();

        // Both sides may have come back to the branch itself, in the next iteration of a loop.
        let is_lost = first.is_lost || second.is_lost;
        let have_met = !is_lost && (first.pc, first.depth) == (second.pc, second.depth);
        if have_met {
            join = Join { pc: Some(first.pc), depth: first.depth };
        } else if first.is_lost || !second.is_lost && join.is_reached(second.pc, second.depth) {
            std::mem::swap(&mut first, &mut second);
        }
        let assigned = self.merge(&mut first, &second, have_met, sources);
        *path = Path {
            fastest: first.fastest.min(second.fastest),
            slowest: first.slowest.max(second.slowest),
            loops: first.loops || second.loops || !have_met,
            is_unsure: first.is_unsure || second.is_unsure || is_lost,
            ..first
        };
        (join, assigned)
    }

    /// Makes secret in `path` whatever `other` holds differently, and lists it.
    fn merge(
        &mut self,
        path: &mut Path,
        other: &Path,
        have_met: bool,
        sources: Sources,
    ) -> Vec<(Location, u32)> {
        let only_other = other.written.keys().filter(|at| !path.written.contains_key(at));
        let locations: Vec<_> = path.written.keys().chain(only_other).copied().collect();
        let mut assigned = Vec::new();
        for location in locations.into_iter().filter(|&location| location != Location::SP) {
            let before = self.shadow.read(self.machine, location);
            let [a, b] =
                [&*path, other].map(|side| *side.written.get(&location).unwrap_or(&before));
            let differing = a.bits.value ^ b.bits.value;
            let mut secret = differing | a.bits.secret | b.bits.secret;
            if secret == 0 || differing == 0 && a.moves_with(b) {
                continue;
            }
            if !have_met {
                // More iterations than the one that was followed could change any bit.
                secret = location.mask();
            }
            let sources = sources | a.bits.sources | b.bits.sources;
            let merged = Value::from(Bits::new(a.bits.value, secret, sources));
            path.written.insert(location, self.shadow.unknowns.name(merged));
            assigned.push((location, secret));
        }
        assigned
    }

    fn fetch(&mut self, pc: WordAddress) -> Option<Slot> {
        self.budget = self.budget.checked_sub(1)?;
        let slot = self.machine.program.fetch(pc).ok()?;
        (!slot.marks.intersects(Marks::REQUEST | Marks::JUMPS_TO_ITSELF)).then_some(slot)
    }

    /// Executes `path` until it comes to `join`, or back to a branch that is being followed.
    fn run(&mut self, path: &mut Path, join: Join) {
        while !path.is_lost
            && !join.is_reached(path.pc, path.depth)
            && !self.open.contains(&path.pc)
        {
            match self.fetch(path.pc) {
                Some(slot) => self.execute(path, &slot),
                None => path.is_lost = true,
            }
        }
    }

    fn execute(&mut self, path: &mut Path, slot: &Slot) {
        let (pc, instruction) = (path.pc, &slot.instruction);
        let mut executor =
            Executor::of_side(self.machine, (pc, instruction), self.shadow, &mut path.written);
        let control = semantics::execute(&mut executor, instruction);
        executor.finish(instruction);
        let (is_unsure, has_read_flash) = (executor.left_the_core, executor.has_read_flash);
        path.is_unsure |= is_unsure;
        if has_read_flash {
            path.advance(pc, slot.taken_cycles);
        }
        path.depth += match control {
            Control::Call | Control::CallTo(_) => 1,
            Control::ReturnTo(_) => -1,
            _ => 0,
        };
        match control {
            Control::Next => path.branch(slot, false),
            Control::Conditional { condition: Value { bits, .. }, when } => match bits.secret {
                0 => path.branch(slot, (bits.value != 0) == when),
                _ => _ = self.fork(path, bits.sources),
            },
            Control::Jump | Control::Call => path.advance(slot.target, slot.cycles),
            Control::JumpTo(to) | Control::CallTo(to) | Control::ReturnTo(to) => {
                path.is_lost |= to.bits.secret != 0;
                path.advance(WordAddress(to.bits.value), slot.cycles);
            }
        }
    }
}
