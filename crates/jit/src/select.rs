//! Where traces should start.
//!
//! The interpreter counts every instruction anyway, so finding hot code costs it nothing: now
//! and then, the counts at the starts of blocks are compared with what they were.

use avrprof_isa::{Flow, WordAddress};
use avrprof_sim::program::Program;
use rustc_hash::FxHashSet;

use crate::record::Heads;
use crate::trace::{Target, Trace};

/// The start of a block that has no trace.
struct Candidate {
    address: WordAddress,
    /// Its count at the last survey.
    seen: u64,
    /// How often it has been interpreted since a trace last covered it.
    heat: u64,
}

#[derive(Default)]
pub struct Selector {
    candidates: Vec<Candidate>,
    known: FxHashSet<WordAddress>,
    /// Where a trace starts or soon will, or where none can.
    heads: FxHashSet<WordAddress>,
    /// The instructions of traces that are being compiled, and so are still interpreted.
    covered: FxHashSet<WordAddress>,
    /// How many of the program's decoded instructions have been looked at.
    examined: usize,
    /// The address after the last of those.
    expected: Option<WordAddress>,
}

impl Heads for Selector {
    fn is_head(&self, address: WordAddress) -> bool {
        self.heads.contains(&address)
    }
}

impl Selector {
    pub fn candidates(&self) -> usize {
        self.candidates.len()
    }

    pub fn heads(&self) -> impl Iterator<Item = WordAddress> {
        self.heads.iter().copied()
    }

    pub fn propose(&mut self, address: WordAddress) {
        if self.known.insert(address) {
            self.candidates.push(Candidate { address, seen: 0, heat: 0 });
        }
    }

    /// The candidates with at least `heat`, hottest first.
    pub fn survey(&mut self, program: &Program, heat: u64) -> Vec<WordAddress> {
        self.find_blocks(program);
        self.candidates.retain(|candidate| !self.heads.contains(&candidate.address));
        let mut hot = Vec::new();
        for candidate in &mut self.candidates {
            let count = program.slot(candidate.address).map_or(0, |slot| slot.count);
            let fresh = count.saturating_sub(std::mem::replace(&mut candidate.seen, count));
            candidate.heat += fresh;
            if fresh > 0 && candidate.heat >= heat && !self.covered.contains(&candidate.address) {
                hot.push((candidate.heat, candidate.address));
            }
        }
        // Blocks that run equally often differ by one, depending on when they are looked at.
        // Rounding keeps them in the order in which they first ran, so that the first is the head.
        hot.sort_by_key(|&(heat, _)| std::cmp::Reverse((heat + heat / 3).ilog2()));
        hot.into_iter().map(|(_, address)| address).collect()
    }

    fn find_blocks(&mut self, program: &Program) {
        for &address in &program.decoded()[self.examined..] {
            let Some(slot) = program.slot(address) else { continue };
            let next = address.offset(slot.words.into());
            // Indirect jumps and interrupts show as code that does not follow the last decoded.
            if self.expected.replace(next) != Some(address) {
                self.propose(address);
            }
            let flow = slot.instruction.flow();
            if flow != Flow::Next && flow != Flow::Return {
                self.propose(next);
                self.propose(slot.target);
            }
        }
        self.examined = program.decoded().len();
    }

    pub fn is_free(&self, address: WordAddress) -> bool {
        !self.is_head(address) && !self.covered.contains(&address)
    }

    pub fn claim(&mut self, head: WordAddress) {
        self.heads.insert(head);
    }

    /// Notes that `trace` is being compiled.
    pub fn cover(&mut self, trace: &Trace) {
        self.covered.extend(trace.path.iter().map(|&(address, _)| address));
        for exit in trace.exits() {
            if let Target::Known(address) = exit.target {
                self.propose(address);
            }
        }
    }

    /// Notes that `trace` now runs. Only what it leaves to the interpreter counts from here on.
    pub fn uncover(&mut self, trace: &Trace, program: &Program) {
        let path: FxHashSet<_> = trace.path.iter().map(|&(address, _)| address).collect();
        self.covered.retain(|address| !path.contains(address));
        for candidate in self.candidates.iter_mut().filter(|c| path.contains(&c.address)) {
            candidate.seen = program.slot(candidate.address).map_or(0, |slot| slot.count);
            candidate.heat = 0;
        }
    }

    /// Takes the program's counts as seen, after compiled code has added its own to them.
    pub fn resynchronize(&mut self, program: &Program) {
        for candidate in &mut self.candidates {
            candidate.seen = program.slot(candidate.address).map_or(0, |slot| slot.count);
        }
    }
}
