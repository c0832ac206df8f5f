//! Short branches that go either way, compiled as both ways and a choice between their results.
//!
//! The host cannot predict a branch on a bit of data, as in a CRC or a division, and a wrong guess
//! costs more than a few instructions too many.

use avrprof_isa::semantics::execute;
use avrprof_isa::{Flow, Op, WordAddress};
use avrprof_sim::program::{Marks, Slot};

use super::recorder::Recorder;
use crate::expression::{Bitwise, Id};
use crate::trace::{Detour, Place, Places, Step};

/// The most instructions on either way before the two meet again.
const LONGEST: usize = 12;

/// One way on from a branch, as far as it only computes in registers.
struct Way {
    taken: bool,
    instructions: Vec<(WordAddress, Slot)>,
    end: WordAddress,
}

impl Way {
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
        effects.side_effects.is_empty() && !slot.marks.intersects(Marks::LEAVES)
    }

    fn way(&mut self, taken: bool, start: WordAddress) -> Way {
        let mut way = Way { taken, instructions: Vec::new(), end: start };
        while way.instructions.len() < LONGEST && way.end != self.head {
            let Some(slot) = self.fetch(way.end).filter(|slot| self.only_computes(slot)) else {
                break;
            };
            let next = match (slot.instruction.flow(), slot.instruction.op) {
                (Flow::Next, _) => self.program.flash.wrap(way.end.offset(slot.words.into())),
                (_, Op::Rjmp | Op::Jmp) => slot.target,
                _ => break,
            };
            way.instructions.push((std::mem::replace(&mut way.end, next), slot));
        }
        way
    }

    /// What the places hold after `way`. They are left as they were.
    fn after(&mut self, way: &Way) -> Places {
        let before = self.places;
        for (_, slot) in &way.instructions {
            execute(self, &slot.instruction);
        }
        std::mem::replace(&mut self.places, before)
    }

    /// Records both ways from the branch in progress, which is taken if `condition` equals `when`.
    /// Returns where they meet, or `None` if they do not, soon enough.
    pub fn go_both_ways(
        &mut self,
        branch: &Slot,
        condition: Id,
        when: bool,
    ) -> Option<WordAddress> {
        if branch.marks.intersects(Marks::LEAVES) {
            return None;
        }
        let mut ways = [self.way(true, branch.target), self.way(false, self.next)];
        let meeting =
            ways[0].addresses().find(|&at| ways[1].addresses().any(|other| other == at))?;
        ways.iter_mut().for_each(|way| way.end_at(meeting));
        // The path goes the longer way, so that the budget covers both.
        ways.sort_by_key(|way| way.cycles(branch));
        let [short, long] = ways;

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
        let detour =
            Detour { skipped: start..self.path.len(), instead: short.path(self.pc).collect() };
        let saved_cycles = long.cycles(branch) - short.cycles(branch);
        self.step(Step::Detour { condition: is_short, saved_cycles, detour });
        Some(meeting)
    }
}
