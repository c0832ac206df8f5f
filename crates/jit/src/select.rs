//! Finds the hot code at which traces should start.
//!
//! The interpreter counts every instruction for the profile, so it needs no counters for the JIT.
//! Now and then a scan compares the counts at the starts of basic blocks with those of the last scan.
//! The address at which a trace starts is its head.

use avrprof_isa::{Flow, WordAddress};
use avrprof_sim::program::Program;
use rustc_hash::FxHashMap;

use crate::trace::{Target, Trace};

/// The start of a basic block.
#[derive(Default)]
struct Candidate {
    address: WordAddress,
    /// Whether a trace starts there, or recording has failed there.
    is_head: bool,
    /// Whether a backward branch leads there.
    is_loop_header: bool,
    /// Its count at the last scan.
    seen: u64,
    /// How often it was interpreted since then, before compiled code last added its counts.
    unscanned: u64,
    /// How often it has been interpreted since a trace last covered it.
    heat: u64,
}

impl Candidate {
    fn catch_up(&mut self, program: &Program) {
        let before = std::mem::replace(&mut self.seen, count(program, self.address));
        self.unscanned += self.seen.saturating_sub(before);
    }
}

#[derive(Default)]
pub struct Selector {
    candidates: Vec<Candidate>,
    /// The index of the candidate at each address.
    indices: FxHashMap<WordAddress, usize>,
    /// How many of the program's decoded instructions have been looked at.
    examined: usize,
    /// The address after the last instruction that was looked at.
    expected: Option<WordAddress>,
}

fn count(program: &Program, address: WordAddress) -> u64 {
    program.slot(address).map_or(0, |slot| slot.count)
}

impl Selector {
    pub fn candidates(&self) -> usize {
        self.candidates.len()
    }

    fn at(&self, address: WordAddress) -> Option<&Candidate> {
        self.indices.get(&address).map(|&index| &self.candidates[index])
    }

    fn at_or_new(&mut self, address: WordAddress) -> &mut Candidate {
        let index = *self.indices.entry(address).or_insert_with(|| {
            self.candidates.push(Candidate { address, ..Candidate::default() });
            self.candidates.len() - 1
        });
        &mut self.candidates[index]
    }

    pub fn is_head(&self, address: WordAddress) -> bool {
        self.at(address).is_some_and(|candidate| candidate.is_head)
    }

    pub fn is_loop_header(&self, address: WordAddress) -> bool {
        self.at(address).is_some_and(|candidate| candidate.is_loop_header)
    }

    pub fn propose(&mut self, address: WordAddress) {
        self.at_or_new(address);
    }

    /// Returns the best head for the next trace, among the blocks that have run since the last scan
    /// and have been interpreted at least `heat` times.
    pub fn scan(&mut self, program: &Program, heat: u64) -> Option<WordAddress> {
        self.find_blocks(program);
        let mut best = None;
        for candidate in self.candidates.iter_mut().filter(|candidate| !candidate.is_head) {
            candidate.catch_up(program);
            let (address, recent) = (candidate.address, std::mem::take(&mut candidate.unscanned));
            candidate.heat += recent;
            if recent > 0 && candidate.heat >= heat {
                // The blocks of a loop run about equally often, and its header is the best head.
                let score = candidate.heat * if candidate.is_loop_header { 3 } else { 2 };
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
                self.at_or_new(slot.target).is_loop_header = true;
            }
        }
        self.examined = program.decoded().len();
    }

    pub fn claim(&mut self, head: WordAddress) {
        self.at_or_new(head).is_head = true;
    }

    /// Notes that `trace` is installed. Its blocks start cold again, so that only the executions
    /// that it leaves to the interpreter can earn them a trace of their own.
    pub fn cover(&mut self, trace: &Trace, program: &Program) {
        for exit in trace.exits() {
            if let Target::Known(address) = exit.target {
                self.propose(address);
            }
        }
        for &index in trace.path.iter().filter_map(|(address, _)| self.indices.get(address)) {
            let candidate = &mut self.candidates[index];
            candidate.seen = count(program, candidate.address);
            (candidate.unscanned, candidate.heat) = (0, 0);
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
