//! Follows a call to its return, down both sides of every branch that an unknown decides.
//!
//! The sides run until they meet, and what differs there becomes a choice by the branch's condition.
//! So the work grows with the code, and not with the number of its paths.

use std::collections::BTreeMap;

use avrprof_check::CheckName;
use avrprof_check::planning::{Join, Joins};
use avrprof_isa::semantics::{self, Cell, Control, Cpu};
use avrprof_isa::{Reg, WordAddress};
use avrprof_sim::Request;
use avrprof_sim::program::{Marks, Slot};

use super::domain::Value;
use super::executor::{Executor, Location, index_of};
use super::graph::Op;
use crate::budget::Budget;

/// A loop that an unknown ends nests one branch in another for each iteration.
const MAX_NESTING: usize = 600;

/// Why and where an execution ended before the function returned.
pub struct Stopped {
    pub at: WordAddress,
    pub message: String,
    /// The bit that is set on the inputs that lead there.
    pub condition: Value,
}

/// One or more ways through the code that have all come to `pc`.
#[derive(Clone, Copy)]
pub struct Path {
    pc: WordAddress,
    /// The calls that are under way, less one.
    depth: i64,
    pub min_cycles: u64,
    pub max_cycles: u64,
}

impl Path {
    fn advance(&mut self, pc: WordAddress, cycles: u8) {
        self.pc = pc;
        self.min_cycles += u64::from(cycles);
        self.max_cycles += u64::from(cycles);
    }
}

pub struct Explorer<'a> {
    pub executor: Executor<'a>,
    pub budget: &'a Budget<'a>,
    pub joins: Joins,
    pub instructions: u64,
    /// Whether `AVRPROF_SECRET` makes its bytes stand for any value.
    pub forgets_secrets: bool,
    pub has_secret: bool,
    pub has_printed: bool,
    /// The unknown bytes that the caller has pushed.
    pub return_address: Vec<Value>,
    /// The secret branches that the options accept.
    pub accepted_branches: u64,
}

impl Explorer<'_> {
    /// Runs the function at `entry` until it returns.
    pub fn call(&mut self, entry: WordAddress) -> Result<Path, Stopped> {
        let mut path = Path { pc: entry, depth: 0, min_cycles: 0, max_cycles: 0 };
        self.run(&mut path, Join { pc: None, depth: 0 })?;
        Ok(path)
    }

    pub fn stop(&mut self, deed: &str) -> Stopped {
        let at = self.executor.symbols.at;
        let message = format!("{} {deed}", self.executor.plan.quote(at));
        Stopped { at, message, condition: self.executor.path_condition(Value::ONE) }
    }

    fn run(&mut self, path: &mut Path, join: Join) -> Result<(), Stopped> {
        let max_cycles = self.executor.plan.options.max_cycles();
        while !join.is_reached(path.pc, path.depth) {
            self.executor.symbols.at = path.pc;
            self.executor.symbols.trim();
            self.instructions += 1;
            if let Err(exhausted) = self.budget.step("instructions", self.instructions, None) {
                let message = format!("{exhausted}, after {} instructions", self.instructions);
                return Err(Stopped { at: path.pc, message, condition: Value::ZERO });
            }
            match self.executor.machine.program.fetch(path.pc) {
                _ if path.max_cycles > max_cycles => {
                    return Err(self.stop("lies past `--max-cycles`"));
                }
                Ok(slot) if slot.marks.intersects(Marks::REQUEST) => self.request(path, &slot)?,
                Ok(slot) => self.execute(path, &slot)?,
                Err(_) => return Err(self.stop("cannot be executed")),
            }
        }
        Ok(())
    }

    fn execute(&mut self, path: &mut Path, slot: &Slot) -> Result<(), Stopped> {
        let executor = &mut self.executor;
        let next = executor.machine.program.flash.wrap(path.pc.offset(slot.words.into()));
        (executor.next, executor.has_loaded_flash) = (next, false);
        if slot.instruction.has_undefined_result() {
            executor.obstacle = Some("has an undefined result");
        }
        let control = semantics::execute(executor, &slot.instruction);
        if let Some(obstacle) = executor.obstacle.take() {
            return Err(self.stop(obstacle));
        }
        path.depth += match control {
            Control::Call | Control::CallTo(_) => 1,
            Control::ReturnTo(_) => -1,
            _ => 0,
        };
        match control {
            Control::Next => {
                let is_slower = executor.has_loaded_flash;
                path.advance(next, slot.cycles + u8::from(is_slower) * slot.taken_cycles);
            }
            Control::Jump if slot.target == path.pc => return Err(self.stop("never ends")),
            Control::Jump | Control::Call => path.advance(slot.target, slot.cycles),
            Control::ReturnTo(_) if path.depth < 0 => match self.has_popped_return_address() {
                true => path.advance(WordAddress(0), slot.cycles),
                false => return Err(self.stop("may not return to the caller")),
            },
            Control::JumpTo(to) | Control::CallTo(to) | Control::ReturnTo(to) => match to.known() {
                Some(to) => {
                    path.advance(executor.machine.program.flash.wrap(WordAddress(to)), slot.cycles)
                }
                None => return Err(self.stop("goes to an address that is not known")),
            },
            Control::Conditional { condition, when } => {
                let is_taken = if when { condition } else { executor.symbols.not(condition) };
                let mut sides = [*path; 2];
                sides[0].advance(next, slot.cycles);
                sides[1].advance(slot.target, slot.cycles + slot.taken_cycles);
                // The branches that are open may leave this one no choice, as in a counted loop.
                let only = is_taken.known().or_else(|| {
                    let ways = executor.symbols.possible(is_taken, &executor.conditions)?;
                    (ways.len() == 1).then(|| ways[0])
                });
                *path = match only {
                    Some(way) => sides[way as usize],
                    None => self.fork(path, is_taken, sides)?,
                };
            }
        }
        Ok(())
    }

    fn has_popped_return_address(&mut self) -> bool {
        let Some(sp) = self.executor.get(Cell::StackPointer).known() else { return false };
        let popped = self.executor.locations[..=index_of(sp as usize)].iter().rev();
        popped
            .zip(self.return_address.iter().rev())
            .all(|(popped, byte)| popped.value.id == byte.id)
    }

    /// Takes both `sides` of the branch at which `path` stands to where they meet.
    fn fork(
        &mut self,
        path: &Path,
        is_taken: Value,
        mut sides: [Path; 2],
    ) -> Result<Path, Stopped> {
        if self.executor.conditions.len() == MAX_NESTING {
            return Err(self.stop("may keep a loop going for longer than can be followed"));
        }
        let pc = self.joins.of(&self.executor.machine.program.flash, path.pc);
        let join = Join { pc, depth: path.depth };
        let is_passed = self.executor.symbols.not(is_taken);
        let passed = self.follow_side(&mut sides[0], is_passed, join)?;
        let taken = self.follow_side(&mut sides[1], is_taken, join)?;
        self.executor.symbols.at = path.pc;
        if (sides[0].pc, sides[0].depth) != (sides[1].pc, sides[1].depth) {
            return Err(self.stop("has sides that return to different places"));
        }
        let only_taken = taken.keys().filter(|index| !passed.contains_key(index));
        for &index in passed.keys().chain(only_taken) {
            let before = &self.executor.locations[index];
            let [a, b] = [&taken, &passed].map(|written| *written.get(&index).unwrap_or(before));
            let value = self.executor.symbols.apply(Op::Select, [is_taken, a.value, b.value]);
            self.executor.write(index, Location { value, writer: a.writer.and(b.writer) });
        }
        let min_cycles = sides[0].min_cycles.min(sides[1].min_cycles);
        let max_cycles = sides[0].max_cycles.max(sides[1].max_cycles);
        if is_taken.is_secret {
            self.judge_secret_branch(min_cycles - path.min_cycles == max_cycles - path.max_cycles);
        }
        Ok(Path { min_cycles, max_cycles, ..sides[0] })
    }

    /// Runs one side, undoes it, and gives what it wrote.
    fn follow_side(
        &mut self,
        path: &mut Path,
        condition: Value,
        join: Join,
    ) -> Result<BTreeMap<usize, Location>, Stopped> {
        let Executor { symbols, conditions, journal, .. } = &mut self.executor;
        let (start, within) = (journal.len(), symbols.side);
        symbols.side = symbols.graph.add_side(within, condition.id);
        conditions.push(condition);
        self.run(path, join)?;
        let Executor { symbols, conditions, journal, locations, .. } = &mut self.executor;
        conditions.pop();
        symbols.side = within;
        let mut written = BTreeMap::new();
        for (index, old) in journal.drain(start..).rev() {
            written.entry(index).or_insert(std::mem::replace(&mut locations[index], old));
        }
        Ok(written)
    }

    fn judge_secret_branch(&mut self, is_balanced: bool) {
        let plan = self.executor.plan;
        if plan.is_waived(self.executor.symbols.at) || is_balanced && plan.options.allow_balanced {
            self.accepted_branches += 1;
            return;
        }
        let deed = match is_balanced {
            true => {
                "may branch on a secret, to sides of equal time, which `--allow-balanced` accepts"
            }
            false => "may branch on a secret, to sides that do not take the same time",
        };
        self.executor.doubt(CheckName::ConstantTime, Value::ONE, deed);
    }

    /// The markers of `avrprof.h` that change nothing but the report are passed over.
    fn request(&mut self, path: &mut Path, slot: &Slot) -> Result<(), Stopped> {
        use Request::{Begin, Classify, End, Print, PrintError, PrintLiteral, PrintString};
        let request = Request::at(&self.executor.machine.program.flash, path.pc, &slot.instruction);
        path.pc = match request {
            Some((Classify { pointer, bytes, is_secret }, next)) => {
                let [Some(start), Some(bytes)] = [pointer, bytes].map(|low| self.known_pair(low))
                else {
                    return Err(self.stop("marks bytes whose place is not known"));
                };
                (start..start + bytes)
                    .for_each(|address| self.classify(index_of(address), is_secret));
                next
            }
            Some((Begin(_) | End(_), next)) => next,
            Some((Print(_) | PrintError(_) | PrintLiteral(_) | PrintString(_), next)) => {
                self.has_printed = true;
                next
            }
            _ => return Err(self.stop("is a request to the simulator that cannot be followed")),
        };
        Ok(())
    }

    fn known_pair(&mut self, low: Reg) -> Option<usize> {
        let [low, high] = [low, low.high()].map(|half| self.executor.get(Cell::Register(half)));
        Some((high.known()? << 8 | low.known()?) as usize)
    }

    fn classify(&mut self, index: usize, is_secret: bool) {
        let Some(&old) = self.executor.locations.get(index) else { return };
        self.has_secret |= is_secret;
        let value = match is_secret && self.forgets_secrets {
            true => self.executor.symbols.input(0, 0xff, true),
            false => old.value.classified(is_secret),
        };
        self.executor.write(index, Location { value, ..old });
    }
}
