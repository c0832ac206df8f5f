//! Finds the registers and flags that an exit need not store, because the code after it overwrites them.
//!
//! Most instructions set five or six flags, of which a branch reads one. To compute the others at
//! each exit takes longer than a short trace does.
//!
//! The state is then stale for a few instructions. Nothing can see that: they only compute, so none
//! can fault or stop the machine, and the runtime keeps traces that far from the next event.

use avrprof_isa::semantics::{Cell, Cells};
use avrprof_isa::{Flag, Flow, Op, WordAddress};
use avrprof_report::engine::Optimization;

use super::recorder::Recorder;
use crate::trace::Target;

/// Whatever an exit leaves stale is overwritten within this many cycles.
pub const LOOKAHEAD_CYCLES: u32 = 6;

impl Recorder<'_> {
    pub fn dead_at(&mut self, target: Target) -> Cells {
        match target {
            Target::Known(address) if self.uses(Optimization::DeadValues) => {
                self.overwritten(address, LOOKAHEAD_CYCLES)
            }
            _ => Cells::default(),
        }
    }

    /// Returns the cells that every path from `at` overwrites within `cycles`, and does not read first.
    fn overwritten(&mut self, at: WordAddress, cycles: u32) -> Cells {
        let Some(slot) = self.fetch(at) else { return Cells::default() };
        let effects = self.program.flash.effects(&slot.instruction);
        let left = cycles.checked_sub((slot.cycles + slot.taken_cycles).into());
        let only_computes =
            effects.side_effects.is_empty() && !effects.writes.contains(Cell::Flag(Flag::I));
        let Some(left) = left.filter(|_| only_computes) else { return Cells::default() };
        let next = self.program.flash.wrap(at.offset(slot.words.into()));
        let later = match (slot.instruction.flow(), slot.instruction.op) {
            (Flow::Next, _) => self.overwritten(next, left),
            (_, Op::Rjmp | Op::Jmp) => self.overwritten(slot.target, left),
            (Flow::Branch | Flow::Skip, _) => {
                self.overwritten(next, left) & self.overwritten(slot.target, left)
            }
            _ => Cells::default(),
        };
        (later | effects.writes) - effects.reads
    }
}
