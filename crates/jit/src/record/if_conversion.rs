//! If-conversion: compiles both arms of a short branch, and selects between their results.
//!
//! The host cannot predict a branch on a bit of data, as in a CRC or a division, and a misprediction
//! costs more than computing a few instructions in vain.

use avrprof_isa::semantics::{Cell, execute};
use avrprof_isa::{Flag, Flow, Op, WordAddress};
use avrprof_sim::program::{Marks, Slot};

use super::recorder::Recorder;
use crate::expression::{Bitwise, Id};
use crate::trace::{IfConversion, Place, Places, Step};

/// Each arm may have this many instructions before the two meet again.
const LONGEST: usize = 12;

/// The instructions that follow one outcome of a branch, as far as they only compute in registers.
struct Arm {
    taken: bool,
    instructions: Vec<(WordAddress, Slot)>,
    end: WordAddress,
}

impl Arm {
    fn addresses(&self) -> impl Iterator<Item = WordAddress> {
        self.instructions.iter().map(|&(address, _)| address).chain([self.end])
    }

    fn end_at(&mut self, end: WordAddress) {
        self.instructions.truncate(self.addresses().take_while(|&address| address != end).count());
    }

    fn cycles(&self, branch: &Slot) -> u32 {
        let own = self.instructions.iter().map(|(_, slot)| u32::from(slot.cycles));
        own.sum::<u32>() + if self.taken { branch.taken_cycles.into() } else { 0 }
    }

    fn path(&self, branch: WordAddress) -> impl Iterator<Item = (WordAddress, bool)> {
        let rest = self.instructions.iter().map(|&(address, _)| (address, false));
        [(branch, self.taken)].into_iter().chain(rest)
    }
}

impl Recorder<'_> {
    fn only_computes(&self, slot: &Slot) -> bool {
        let effects = self.program.flash.effects(&slot.instruction);
        effects.side_effects.is_empty()
            && !effects.writes.contains(Cell::Flag(Flag::I))
            && !slot.marks.intersects(Marks::LEAVES)
    }

    fn arm(&mut self, taken: bool, start: WordAddress) -> Arm {
        let mut arm = Arm { taken, instructions: Vec::new(), end: start };
        while arm.instructions.len() < LONGEST && arm.end != self.head {
            let Some(slot) = self.fetch(arm.end).filter(|slot| self.only_computes(slot)) else {
                break;
            };
            let next = match (slot.instruction.flow(), slot.instruction.op) {
                (Flow::Next, _) => self.program.flash.wrap(arm.end.offset(slot.words.into())),
                (_, Op::Rjmp | Op::Jmp) => slot.target,
                _ => break,
            };
            arm.instructions.push((std::mem::replace(&mut arm.end, next), slot));
        }
        arm
    }

    /// Returns what the places would hold after `arm`, and leaves them as they were.
    fn after(&mut self, arm: &Arm) -> Places {
        let before = self.places;
        for (_, slot) in &arm.instructions {
            execute(self, &slot.instruction);
        }
        std::mem::replace(&mut self.places, before)
    }

    /// Records both arms of the branch in progress, which is taken if `condition` equals `when`.
    /// Returns the address at which they meet, or `None` if they do not meet soon enough.
    pub fn if_convert(&mut self, branch: &Slot, condition: Id, when: bool) -> Option<WordAddress> {
        if branch.marks.intersects(Marks::LEAVES) {
            return None;
        }
        let mut arms = [self.arm(true, branch.target), self.arm(false, self.next)];
        let meeting =
            arms[0].addresses().find(|&at| arms[1].addresses().any(|other| other == at))?;
        arms.iter_mut().for_each(|arm| arm.end_at(meeting));
        // The path takes the longer arm, so that the budget covers either.
        arms.sort_by_key(|arm| arm.cycles(branch));
        let [short, long] = arms;

        let unexpected = self.graph.constant((when != short.taken).into());
        let is_short = self.graph.bitwise(Bitwise::Xor, condition, unexpected);
        let results = [self.after(&short), self.after(&long)];
        for place in 0..Place::COUNT {
            self.places[place] = match results.map(|places| places[place]) {
                [if_short, if_long] if if_short == if_long => if_short,
                values => {
                    let [if_short, if_long] = values.map(|value| self.resolve(place, value));
                    Some(self.graph.select(is_short, if_short, if_long))
                }
            };
        }

        self.path.pop();
        let start = self.path.len();
        self.path.extend(long.path(self.pc));
        self.cycles += long.cycles(branch);
        let conversion = IfConversion {
            skipped: start..self.path.len(),
            instead: short.path(self.pc).collect(),
        };
        let saved_cycles = long.cycles(branch) - short.cycles(branch);
        self.step(Step::IfConversion { condition: is_short, saved_cycles, conversion });
        Some(meeting)
    }
}
