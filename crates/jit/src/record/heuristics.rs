//! The heuristics for inlining and unrolling, which judge the code ahead by the profile's counts.

use avrprof_isa::{Flow, WordAddress};
use avrprof_report::engine::Optimization;
use avrprof_sim::program::Slot;

use super::recorder::Recorder;

/// A callee is inlined if its likely path returns within this many instructions.
const MAX_INLINED: usize = 64;
/// A loop whose counter is a constant is unrolled if that comes to no more words than this.
const MAX_UNROLLED: u64 = 200;

/// Returns whether a branch or skip is usually taken, and the chance that it goes that way. A
/// branch that has never run is guessed to be taken if it goes backward.
pub fn likely_direction(slot: &Slot, address: WordAddress) -> (bool, f64) {
    if slot.count == 0 {
        return (slot.target <= address, 0.75);
    }
    let taken = slot.taken as f64 / slot.count as f64;
    (taken > 0.5, taken.max(1.0 - taken))
}

impl Recorder<'_> {
    /// Whether the backward branch in `slot` at `address` closes a loop that is short enough to unroll.
    pub fn may_unroll(&self, slot: &Slot, address: WordAddress) -> bool {
        let words = u64::from(address.0 - slot.target.0 + 1);
        let entries = slot.count - slot.taken;
        self.uses(Optimization::Unrolling)
            && slot.count.saturating_mul(words) <= entries.saturating_mul(MAX_UNROLLED)
    }

    /// Whether the likely path from `entry` soon returns, and passes only loops that may be
    /// unrolled.
    pub fn may_inline(&mut self, entry: WordAddress) -> bool {
        let (mut at, mut returns) = (entry, Vec::new());
        for _ in 0..MAX_INLINED {
            let Some(slot) = self.fetch(at) else { return false };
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
                Flow::Branch if slot.target <= at && self.may_unroll(&slot, at) => next,
                Flow::Branch if slot.target <= at => return false,
                Flow::Branch | Flow::Skip if likely_direction(&slot, at).0 => slot.target,
                Flow::Branch | Flow::Skip => next,
            };
        }
        false
    }

    /// Whether a loop that may be unrolled starts at `top`, and its counter holds a constant now.
    pub fn starts_known_loop(&mut self, top: WordAddress) -> bool {
        let (mut at, mut is_known) = (top, false);
        for _ in 0..MAX_INLINED {
            let Some(slot) = self.fetch(at) else { break };
            match slot.instruction.flow() {
                Flow::Next => is_known = self.is_constant(slot.instruction.d),
                flow => {
                    return flow == Flow::Branch
                        && slot.target == top
                        && is_known
                        && self.may_unroll(&slot, at);
                }
            }
            at = at.offset(slot.words.into());
        }
        false
    }
}
