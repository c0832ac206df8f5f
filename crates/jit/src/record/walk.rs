//! Chooses the path that a trace takes, and where it ends.

use avrprof_isa::WordAddress;
use avrprof_isa::semantics::{Cell, Control, Cpu, execute};
use avrprof_report::engine::Optimization;
use avrprof_sim::calls::Logged;
use avrprof_sim::program::Slot;

use super::heuristics::likely_direction;
use super::recorder::Recorder;
use crate::expression::{Bitwise, Id};
use crate::trace::Target;

/// A branch that goes one way more often than this is left for the host to predict.
const PREDICTABLE: f64 = 0.9;
/// A trace this short spends most of its time on being entered and left.
const SHORT_CYCLES: u32 = 30;
/// A trace ends where the chance of having stayed on it falls below this.
const MIN_CHANCE: f64 = 0.2;

/// Records the likely path. Also returns where it leads, and the chance of getting there.
pub(super) fn follow(recorder: Recorder<'_>) -> (Recorder<'_>, Target, f64) {
    let (highest, returns) = (recorder.head, Vec::new());
    let mut walk = Walk { recorder, returns, scope_start: 0, highest, resumes: false, chance: 1.0 };
    let target = loop {
        match walk.advance() {
            Some(Target::Known(next)) if walk.goes_on_to(next) => {}
            Some(target) => break target,
            None => break Target::Known(walk.recorder.roll_back()),
        }
    };
    (walk.recorder, target, walk.chance)
}

struct Walk<'a> {
    recorder: Recorder<'a>,
    /// For each inlined call in progress, its return address and the caller's `scope_start`.
    returns: Vec<(WordAddress, usize)>,
    /// The index on the path at which the present call or unrolled iteration began. Coming back to
    /// an instruction that was recorded since then closes a loop.
    scope_start: usize,
    /// The highest address so far. A higher one cannot be on the path, which saves a search.
    highest: WordAddress,
    /// Whether the last instruction ended an inlined call or an unrolled iteration.
    resumes: bool,
    chance: f64,
}

impl Walk<'_> {
    /// Records the next instruction, and says where the path goes from it.
    fn advance(&mut self) -> Option<Target> {
        let from = self.recorder.pc;
        let slot = self.recorder.begin()?;
        self.resumes = false;
        let (next, sp) = (self.recorder.next, self.recorder.get(Cell::StackPointer));
        let control = execute(&mut self.recorder, &slot.instruction);
        if self.recorder.unsupported {
            return None;
        }
        if std::mem::take(&mut self.recorder.has_read_flash) {
            self.recorder.take(&slot);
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
                if self.recorder.uses(Optimization::Inlining) && self.recorder.may_inline(callee) {
                    let scope_start =
                        std::mem::replace(&mut self.scope_start, self.recorder.path.len());
                    self.returns.push((next, scope_start));
                    self.recorder.sp_before_calls.get_or_insert(sp);
                } else {
                    self.chance = 0.0;
                }
                target
            }
            (Logged::Return, _) => {
                let Some((expected, scope_start)) = self.returns.pop() else { return Some(target) };
                (self.scope_start, self.resumes) = (scope_start, true);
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
                if taken && slot.target <= from && self.recorder.may_unroll(slot, from) {
                    self.scope_start = self.recorder.path.len();
                }
                taken
            }
            None => {
                let (taken, chance) = likely_direction(slot, from);
                if chance < PREDICTABLE
                    && self.recorder.uses(Optimization::IfConversion)
                    && let Some(meeting) = self.recorder.if_convert(slot, condition, when)
                {
                    return Target::Known(meeting);
                }
                self.chance *= chance;
                self.recorder.side_exit(condition, when != taken, slot, !taken);
                taken
            }
        };
        if taken {
            self.recorder.take(slot);
        }
        self.recorder.go(from, slot, taken)
    }

    /// Adds a side exit for a return that does not go back to its inlined call.
    fn expect(&mut self, popped: Id, expected: WordAddress) -> Target {
        let graph = &mut self.recorder.graph;
        let constant = graph.constant(expected.0.into());
        let difference = graph.bitwise(Bitwise::Xor, popped, constant);
        let same = graph.is_zero(difference);
        self.recorder.leave_unless(same, Target::Computed(popped));
        Target::Known(expected)
    }

    fn goes_on_to(&mut self, next: WordAddress) -> bool {
        self.recorder.pc = next;
        if self.recorder.is_between_halves_of_sp() {
            return true;
        }
        let Recorder { head, cycles, hints, ref path, .. } = self.recorder;
        let has_passed = next <= self.highest
            && path[self.scope_start..].iter().any(|&(address, _)| address == next);
        self.highest = self.highest.max(next);
        if cycles >= hints.cycles || self.chance < MIN_CHANCE || next == head || has_passed {
            return false;
        }
        // Code that has a trace of its own is compiled again only where that saves much.
        let selector = hints.selector;
        match (selector.is_head(next), selector.is_loop_header(next)) {
            (false, _) => true,
            (true, true) => self.recorder.starts_known_loop(next) || !self.returns.is_empty(),
            (true, false) => cycles < SHORT_CYCLES || self.resumes || !self.returns.is_empty(),
        }
    }
}
