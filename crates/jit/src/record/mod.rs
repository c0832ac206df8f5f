//! Records a trace, by following the likely path and running the semantics on expressions.

mod carried;
mod detour;
mod guards;
mod recorder;
mod scripts;

use std::ops::Range;

use avrprof_isa::{Flow, WordAddress};
use avrprof_sim::Machine;
use avrprof_sim::calls::Logged;
use avrprof_sim::program::Slot;
use avrprof_sim::semantics::{Cell, Control, Core, execute};

use crate::expression::{Bitwise, Id};
use crate::select::Selector;
use crate::trace::{Target, Trace};
use recorder::Recorder;

/// A branch that goes one way more often than this is left for the host to predict.
const PREDICTABLE: f64 = 0.9;
/// A trace this short spends most of its time on being entered and left.
const SHORT_CYCLES: u32 = 30;
/// A trace ends where the chance of having stayed on it falls below this.
const MIN_CHANCE: f64 = 0.2;
/// A callee is followed if its likely path returns within this many instructions.
const MAX_INLINED: usize = 64;
/// A loop that goes round no more often than this is unrolled, if its counter is a constant.
const MAX_UNROLLED: u64 = 8;

/// What recording needs to know beyond the machine.
pub struct Hints<'a> {
    pub selector: &'a Selector,
    /// The registers that may be taken to be zero at the head, a bit for each.
    pub zeros: u32,
    /// The length at which a trace ends.
    pub cycles: u32,
}

/// The trace from `head`. `None` if its first instruction is one for the interpreter.
pub fn record(machine: &mut Machine, head: WordAddress, hints: &Hints<'_>) -> Option<Trace> {
    let first = walk(machine, head, hints, &[])?;
    if !first.loops() {
        return Some(first);
    }
    // Now that it is known what one lap hands to the next, the lap is recorded again.
    walk(machine, head, hints, &carried::groups(&first)).filter(Trace::loops).or(Some(first))
}

fn walk(
    machine: &mut Machine,
    head: WordAddress,
    hints: &Hints<'_>,
    groups: &[Range<usize>],
) -> Option<Trace> {
    let (config, program) = machine.config_and_program();
    let mut recorder = Recorder::new(config, program, head, hints.zeros);
    let values: Vec<_> = groups.iter().map(|group| recorder.carry_in(group.clone())).collect();
    let mut walk = Walk {
        recorder,
        hints,
        returns: Vec::new(),
        fresh: 0,
        highest: head,
        chance: 1.0,
        resumes: false,
    };
    let target = loop {
        match walk.advance() {
            Some(Target::Known(next)) if walk.goes_on_to(next) => {}
            Some(target) => break target,
            None => break Target::Known(walk.recorder.roll_back()),
        }
    };
    let mut recorder = walk.recorder;
    let carried =
        groups.iter().zip(values).map(|(group, value)| recorder.carry_out(group.clone(), value));
    let carried = carried.collect();
    let mut trace = recorder.finish(target, carried, walk.chance)?;
    scripts::gather(&mut trace);
    Some(trace)
}

struct Walk<'a> {
    recorder: Recorder<'a>,
    hints: &'a Hints<'a>,
    /// For each call that the trace has followed: where it returns to, and the caller's `fresh`.
    returns: Vec<(WordAddress, usize)>,
    /// Where on the path the present call or unrolled lap began. Coming back to an instruction
    /// since then closes a loop.
    fresh: usize,
    /// The highest address so far, beyond which the path need not be searched.
    highest: WordAddress,
    /// Whether the last instruction ended a call or a lap that the trace has followed.
    resumes: bool,
    chance: f64,
}

/// Whether a branch or skip is more often taken, and the chance that it goes that way.
fn likely_way(slot: &Slot, address: WordAddress) -> (bool, f64) {
    if slot.count == 0 {
        return (slot.target <= address, 0.75);
    }
    let taken = slot.taken as f64 / slot.count as f64;
    (taken > 0.5, taken.max(1.0 - taken))
}

/// Whether the backward branch in `slot` closes a loop of few laps.
fn is_brief_loop(slot: &Slot) -> bool {
    slot.count <= MAX_UNROLLED * (slot.count - slot.taken)
}

impl Walk<'_> {
    /// Records the next instruction, and says where the path goes from it.
    fn advance(&mut self) -> Option<Target> {
        let from = self.recorder.pc;
        let slot = self.recorder.begin()?;
        self.resumes = false;
        let (next, sp) = (self.recorder.next, self.recorder.get(Cell::StackPointer));
        let control = execute(&mut self.recorder, &slot.instruction);
        if self.recorder.declined {
            return None;
        }
        let (kind, target) = match control {
            Control::Next => return Some(self.recorder.go(from, &slot, false)),
            Control::Jump => return Some(self.recorder.go(from, &slot, true)),
            Control::Conditional { condition, when } => {
                return Some(self.branch(from, &slot, condition, when));
            }
            Control::JumpTo(target) => (Logged::Jump, self.recorder.target(target)),
            Control::Call => (Logged::Call, Target::Known(slot.target)),
            Control::CallTo(target) => (Logged::Call, self.recorder.target(target)),
            Control::ReturnTo(target) => (Logged::Return, self.recorder.target(target)),
        };
        self.recorder.log(kind, from, target);
        Some(match (kind, target) {
            (Logged::Call, Target::Known(callee)) => {
                if self.is_short(callee) {
                    let fresh = std::mem::replace(&mut self.fresh, self.recorder.path.len());
                    self.returns.push((next, fresh));
                    self.recorder.sp_before_calls.get_or_insert(sp);
                } else {
                    self.chance = 0.0;
                }
                target
            }
            (Logged::Return, _) => {
                let Some((expected, fresh)) = self.returns.pop() else { return Some(target) };
                (self.fresh, self.resumes) = (fresh, true);
                self.recorder.sp_before_calls.take_if(|_| self.returns.is_empty());
                match target {
                    Target::Computed(popped) => self.expect(popped, expected),
                    _ => target,
                }
            }
            _ => target,
        })
    }

    fn branch(&mut self, from: WordAddress, slot: &Slot, condition: Id, when: bool) -> Target {
        let taken = match self.recorder.graph.as_constant(condition) {
            Some(condition) => {
                let taken = condition == u64::from(when);
                self.resumes = slot.target <= from;
                if taken && slot.target <= from && is_brief_loop(slot) {
                    self.fresh = self.recorder.path.len();
                }
                taken
            }
            None => {
                let (taken, chance) = likely_way(slot, from);
                if chance < PREDICTABLE
                    && let Some(meeting) = self.recorder.go_both_ways(slot, condition, when)
                {
                    return Target::Known(meeting);
                }
                self.chance *= chance;
                self.recorder.turn_off(condition, when != taken, slot, !taken);
                taken
            }
        };
        if taken {
            self.recorder.take(slot);
        }
        self.recorder.go(from, slot, taken)
    }

    /// Leaves the trace unless a return goes where the call would have it go.
    fn expect(&mut self, popped: Id, expected: WordAddress) -> Target {
        let graph = &mut self.recorder.graph;
        let constant = graph.constant(expected.0.into());
        let difference = graph.bitwise(Bitwise::Xor, popped, constant);
        let same = graph.is_zero(difference);
        self.recorder.leave_unless(same, Target::Computed(popped));
        Target::Known(expected)
    }

    /// Whether the likely path from `entry` soon returns, with only brief loops on the way.
    fn is_short(&mut self, entry: WordAddress) -> bool {
        let (mut at, mut returns) = (entry, Vec::new());
        for _ in 0..MAX_INLINED {
            let Some(slot) = self.recorder.fetch(at) else { return false };
            let next = at.offset(slot.words.into());
            at = match slot.instruction.flow() {
                Flow::Return => match returns.pop() {
                    Some(back) => back,
                    None => return true,
                },
                Flow::Next => next,
                Flow::Call if slot.instruction.reserves_stack() => next,
                Flow::Call | Flow::Jump if slot.instruction.target(at).is_none() => return false,
                Flow::Call => {
                    returns.push(next);
                    slot.target
                }
                Flow::Jump => slot.target,
                Flow::Branch if slot.target <= at && is_brief_loop(&slot) => next,
                Flow::Branch if slot.target <= at => return false,
                Flow::Branch | Flow::Skip if likely_way(&slot, at).0 => slot.target,
                Flow::Branch | Flow::Skip => next,
            };
        }
        false
    }

    /// Whether a loop of few laps starts at `top`, and counts them in a register that is known.
    fn starts_known_loop(&mut self, top: WordAddress) -> bool {
        let (mut at, mut is_known) = (top, false);
        for _ in 0..MAX_INLINED {
            let Some(slot) = self.recorder.fetch(at) else { break };
            match slot.instruction.flow() {
                Flow::Next => is_known = self.recorder.is_constant(slot.instruction.d),
                flow => {
                    return flow == Flow::Branch
                        && slot.target == top
                        && is_known
                        && is_brief_loop(&slot);
                }
            }
            at = at.offset(slot.words.into());
        }
        false
    }

    fn goes_on_to(&mut self, next: WordAddress) -> bool {
        self.recorder.pc = next;
        if self.recorder.is_between_halves_of_sp() {
            return true;
        }
        let Recorder { head, cycles, ref path, .. } = self.recorder;
        let has_passed =
            next <= self.highest && path[self.fresh..].iter().any(|&(address, _)| address == next);
        self.highest = self.highest.max(next);
        if cycles >= self.hints.cycles || self.chance < MIN_CHANCE || next == head || has_passed {
            return false;
        }
        // Code that has a trace of its own is compiled again only where that saves much.
        let selector = self.hints.selector;
        match (selector.is_head(next), selector.is_loop_top(next)) {
            (false, _) => true,
            (true, true) => self.starts_known_loop(next) || !self.returns.is_empty(),
            (true, false) => cycles < SHORT_CYCLES || self.resumes || !self.returns.is_empty(),
        }
    }
}
