//! Records a trace, by following the likely path and running the semantics on expressions.

mod carried;
mod detour;
mod guards;
mod recorder;

use std::ops::Range;

use avrprof_isa::{Flow, WordAddress};
use avrprof_sim::Machine;
use avrprof_sim::calls::Logged;
use avrprof_sim::program::{Marks, Slot};
use avrprof_sim::semantics::{Control, execute};

use crate::expression::{Bitwise, Id};
use crate::select::Selector;
use crate::trace::{Target, Trace};
use recorder::Recorder;

/// A trace runs only if all of it fits before the next event, so about this much is left to the
/// interpreter around each. Shorter traces lose more than that gains, on being entered and left.
const MAX_CYCLES: u32 = 200;
/// A branch that goes one way more often than this is left for the host to predict.
const PREDICTABLE: f64 = 0.9;
/// A trace this short spends most of its time on being entered and left.
const SHORT_CYCLES: u32 = 30;
/// A trace ends where the chance of having stayed on it falls below this.
const MIN_CHANCE: f64 = 0.2;
/// A callee is followed if its likely path returns within this many instructions.
const MAX_INLINED: usize = 48;

/// What recording needs to know beyond the machine.
pub struct Hints<'a> {
    pub selector: &'a Selector,
    /// The registers that may be taken to be zero at the head, a bit for each.
    pub zeros: u32,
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
    let mut walk = Walk { recorder, hints, returns: Vec::new(), chance: 1.0 };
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
    recorder.finish(target, carried)
}

struct Walk<'a> {
    recorder: Recorder<'a>,
    hints: &'a Hints<'a>,
    /// Where the calls that the trace has followed return to.
    returns: Vec<WordAddress>,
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

impl Walk<'_> {
    /// Records the next instruction, and says where the path goes from it.
    fn advance(&mut self) -> Option<Target> {
        let from = self.recorder.pc;
        let slot = self.recorder.begin()?;
        let next = self.recorder.next;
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
                    self.returns.push(next);
                } else {
                    self.chance = 0.0;
                }
                target
            }
            (Logged::Return, _) => match (self.returns.pop(), target) {
                (Some(expected), Target::Computed(popped)) => self.expect(popped, expected),
                _ => target,
            },
            _ => target,
        })
    }

    fn branch(&mut self, from: WordAddress, slot: &Slot, condition: Id, when: bool) -> Target {
        let taken = match self.recorder.graph.as_constant(condition) {
            Some(condition) => condition == u64::from(when),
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

    /// Whether the likely path from `entry` soon returns, with no loop or call on the way.
    fn is_short(&mut self, entry: WordAddress) -> bool {
        let mut at = entry;
        for _ in 0..MAX_INLINED {
            let Some(slot) = self.recorder.fetch(at) else { return false };
            let jumps = match slot.instruction.flow() {
                Flow::Return => return true,
                Flow::Call if !slot.instruction.reserves_stack() => return false,
                Flow::Jump if slot.instruction.target(at).is_none() => return false,
                Flow::Jump => true,
                Flow::Branch | Flow::Skip => likely_way(&slot, at).0,
                Flow::Next | Flow::Call => false,
            };
            if jumps && slot.instruction.flow() == Flow::Branch && slot.target <= at {
                return false;
            }
            at = if jumps { slot.target } else { at.offset(slot.words.into()) };
        }
        false
    }

    fn goes_on_to(&mut self, next: WordAddress) -> bool {
        self.recorder.pc = next;
        if self.recorder.is_between_halves_of_sp() {
            return true;
        }
        let is_over = self.recorder.cycles >= MAX_CYCLES || self.chance < MIN_CHANCE;
        // Code that has a trace of its own is compiled again only to lengthen a short trace.
        let selector = self.hints.selector;
        let may_copy = self.recorder.cycles < SHORT_CYCLES && !selector.is_loop_top(next);
        let is_new = || (may_copy || !selector.is_head(next)) && !self.recorder.has_passed(next);
        !is_over && (!self.returns.is_empty() || is_new())
    }
}

/// Whether the instruction in `slot` can be part of a trace, as far as its marks say.
fn is_compilable(slot: &Slot) -> bool {
    let turns_into_another_function = matches!(slot.instruction.flow(), Flow::Branch | Flow::Skip)
        && slot.marks.any_of(Marks::NEXT_LEAVES.with(Marks::TARGET_LEAVES));
    let interpreted = Marks::MAY_STOP.with(Marks::JUMPS_TO_ITSELF).with(Marks::INTERPRETED);
    !slot.marks.any_of(interpreted) && !turns_into_another_function
}
