//! What the counts so far say about the code ahead, without recording it.

use avrprof_isa::{Flow, WordAddress};
use avrprof_sim::program::Slot;

use super::recorder::Recorder;

/// A callee is followed if its likely path returns within this many instructions.
const MAX_INLINED: usize = 64;
/// A loop whose counter is a constant is unrolled if that comes to no more words than this.
const MAX_UNROLLED: u64 = 200;

/// Whether a branch or skip is more often taken, and the chance that it goes that way.
pub fn likely_way(slot: &Slot, address: WordAddress) -> (bool, f64) {
    if slot.count == 0 {
        return (slot.target <= address, 0.75);
    }
    let taken = slot.taken as f64 / slot.count as f64;
    (taken > 0.5, taken.max(1.0 - taken))
}

/// Whether the backward branch in `slot` at `address` closes a loop that is soon over.
pub fn is_brief_loop(slot: &Slot, address: WordAddress) -> bool {
    let words = u64::from(address.0 - slot.target.0 + 1);
    slot.count.saturating_mul(words) <= (slot.count - slot.taken).saturating_mul(MAX_UNROLLED)
}

impl Recorder<'_> {
    /// Whether the likely path from `entry` soon returns, with only brief loops on the way.
    pub fn is_short(&mut self, entry: WordAddress) -> bool {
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
                Flow::Branch if slot.target <= at && is_brief_loop(&slot, at) => next,
                Flow::Branch if slot.target <= at => return false,
                Flow::Branch | Flow::Skip if likely_way(&slot, at).0 => slot.target,
                Flow::Branch | Flow::Skip => next,
            };
        }
        false
    }

    /// Whether a brief loop starts at `top`, and counts its laps in a register that is known.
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
                        && is_brief_loop(&slot, at);
                }
            }
            at = at.offset(slot.words.into());
        }
        false
    }
}
