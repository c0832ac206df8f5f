//! Where traces should start.
//!
//! The interpreter counts every instruction anyway, so finding hot code costs it nothing: now
//! and then, the counts at the starts of blocks are compared with what they were.

use avrprof_isa::{Flow, WordAddress};
use avrprof_sim::program::Program;
use rustc_hash::FxHashSet;

use crate::trace::{Target, Trace};

/// The start of a block that has no trace.
struct Candidate {
    address: WordAddress,
    /// Its count at the last survey.
    seen: u64,
    /// How often it was interpreted since then, before compiled code last added its counts.
    unsurveyed: u64,
    /// How often it has been interpreted since a trace last covered it.
    heat: u64,
}

impl Candidate {
    fn catch_up(&mut self, program: &Program) {
        let before = std::mem::replace(&mut self.seen, count(program, self.address));
        self.unsurveyed += self.seen.saturating_sub(before);
    }
}

#[derive(Default)]
pub struct Selector {
    candidates: Vec<Candidate>,
    known: FxHashSet<WordAddress>,
    /// The targets of backward branches.
    loop_tops: FxHashSet<WordAddress>,
    /// Where a trace starts or soon will, or where none can.
    heads: FxHashSet<WordAddress>,
    /// The instructions of traces that are being compiled, and so are still interpreted.
    covered: FxHashSet<WordAddress>,
    /// How many of the program's decoded instructions have been looked at.
    examined: usize,
    /// The address after the last of those.
    expected: Option<WordAddress>,
}

fn count(program: &Program, address: WordAddress) -> u64 {
    program.slot(address).map_or(0, |slot| slot.count)
}

impl Selector {
    pub fn candidates(&self) -> usize {
        self.candidates.len()
    }

    pub fn is_head(&self, address: WordAddress) -> bool {
        self.heads.contains(&address)
    }

    pub fn is_loop_top(&self, address: WordAddress) -> bool {
        self.loop_tops.contains(&address)
    }

    pub fn is_free(&self, address: WordAddress) -> bool {
        !self.is_head(address) && !self.covered.contains(&address)
    }

    pub fn propose(&mut self, address: WordAddress) {
        if self.known.insert(address) {
            self.candidates.push(Candidate { address, seen: 0, unsurveyed: 0, heat: 0 });
        }
    }

    /// The best place for the next trace, among those still running with at least `heat`.
    pub fn survey(&mut self, program: &Program, heat: u64) -> Option<WordAddress> {
        self.find_blocks(program);
        self.candidates.retain(|candidate| !self.heads.contains(&candidate.address));
        let mut best = None;
        for candidate in &mut self.candidates {
            candidate.catch_up(program);
            let (address, recent) = (candidate.address, std::mem::take(&mut candidate.unsurveyed));
            candidate.heat += recent;
            if recent > 0 && candidate.heat >= heat && !self.covered.contains(&address) {
                // The blocks of a loop run about equally often, and its top is the best head.
                let score = candidate.heat * if self.loop_tops.contains(&address) { 3 } else { 2 };
                best = best
                    .filter(|&(other, _)| other + other / 8 >= score)
                    .or(Some((score, address)));
            }
        }
        best.map(|(_, address)| address)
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
            if matches!(flow, Flow::Branch | Flow::Jump) && slot.target <= address {
                self.loop_tops.insert(slot.target);
            }
        }
        self.examined = program.decoded().len();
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
            candidate.seen = count(program, candidate.address);
            (candidate.unsurveyed, candidate.heat) = (0, 0);
        }
    }

    /// Lets compiled code `add` its counts to the program's, without taking them for heat.
    pub fn ignore_counts(&mut self, program: &mut Program, add: impl FnOnce(&mut Program)) {
        self.candidates.iter_mut().for_each(|candidate| candidate.catch_up(program));
        add(program);
        for candidate in &mut self.candidates {
            candidate.seen = count(program, candidate.address);
        }
    }
}
