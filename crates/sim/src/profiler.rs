//! Holds what a run counts beyond the executions of each instruction, and adds it all up.

use std::collections::BTreeMap;
use std::ops::Range;

use avrprof_isa::{Flow, Instruction, WordAddress};
use rustc_hash::FxHashMap;

use crate::calls::{CallLog, CallProfile, CallStack};
use crate::config::Config;
use crate::host::Requests;
use crate::program::Program;
use crate::regions::{Region, Regions};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// By ascending address. Their cycles add up to those that the machine was awake. Where flash
    /// has been rewritten, an address may have several.
    pub executed: Vec<Executed>,
    /// By vector.
    pub requests: BTreeMap<u8, Requests>,
    pub calls: CallProfile,
}

/// An instruction that ran. One that faulted on an access did; an illegal one did not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Executed {
    pub address: WordAddress,
    /// An address in the function that is charged: `address`, or for a vector its handler's.
    pub owner: WordAddress,
    pub instruction: Instruction,
    pub count: u64,
    /// How often the branch or skip was taken.
    pub taken: u64,
    /// Over all executions, stalls included, and for a vector the entries into its interrupt.
    pub cycles: u64,
}

pub struct Profiler {
    pub calls: CallLog,
    pub(crate) regions: Regions,
    /// Each vector that has been taken, and where it leads.
    pub(crate) handlers: Vec<(WordAddress, WordAddress)>,
    /// The cycles that each instruction took beyond those of the timing table, or saved.
    pub(crate) stalls: FxHashMap<WordAddress, i64>,
    /// The instructions that ran before `SPM` replaced them, by their address and their first word.
    pub(crate) overwritten: BTreeMap<(WordAddress, u16), Executed>,
}

impl Profiler {
    pub(crate) fn new(program: &Program, config: &Config) -> Self {
        Self {
            calls: CallLog::new(CallStack::from_reset(program.functions.clone(), config)),
            regions: Regions::default(),
            handlers: Vec::new(),
            stalls: FxHashMap::default(),
            overwritten: BTreeMap::new(),
        }
    }

    /// In the order in which they were first met.
    pub fn regions(&self) -> &[Region] {
        &self.regions.all
    }

    /// Where the vector at `address` leads, if it has been taken.
    pub(crate) fn handler(&self, address: WordAddress) -> Option<WordAddress> {
        self.handlers.iter().find(|&&(vector, _)| vector == address).map(|&(_, handler)| handler)
    }

    fn executed(&self, program: &Program, address: WordAddress) -> Option<Executed> {
        let slot = program.slot(address)?;
        let cycles =
            slot.count * u64::from(slot.cycles) + slot.taken * u64::from(slot.taken_cycles);
        let cycles = cycles.wrapping_add_signed(*self.stalls.get(&address).unwrap_or(&0));
        let (instruction, count) = (slot.instruction, slot.count);
        let is_conditional = matches!(instruction.flow(), Flow::Branch | Flow::Skip);
        let taken = if is_conditional { slot.taken } else { 0 };
        let owner = self.handler(address).unwrap_or(address);
        (cycles > 0).then_some(Executed { address, owner, instruction, count, taken, cycles })
    }

    /// Keeps the counts of the instructions that are about to go as `words` are rewritten.
    pub(crate) fn retire(&mut self, program: &Program, words: &Range<WordAddress>) {
        for &address in program.decoded().iter().filter(|&&at| Program::depends_on(at, words)) {
            let Some(last) = self.executed(program, address) else { continue };
            let none = Executed { count: 0, taken: 0, cycles: 0, ..last };
            let all =
                self.overwritten.entry((address, program.flash.word(address))).or_insert(none);
            all.count += last.count;
            all.taken += last.taken;
            all.cycles += last.cycles;
            self.stalls.remove(&address);
        }
        self.handlers.retain(|&(vector, _)| !Program::depends_on(vector, words));
    }

    /// The profile as if every open call ended at `time`.
    pub(crate) fn profile(
        &mut self,
        program: &Program,
        requests: BTreeMap<u8, Requests>,
        lowest_sp: u16,
        time: u64,
    ) -> Profile {
        let present =
            program.decoded().iter().filter_map(|&address| self.executed(program, address));
        let mut executed: Vec<_> = self.overwritten.values().copied().chain(present).collect();
        executed.sort_by_key(|executed| executed.address);
        Profile { executed, requests, calls: self.calls.stack().profile(lowest_sp, time) }
    }

    pub(crate) fn clear(&mut self, program: &mut Program) {
        for slot in &mut program.slots {
            (slot.count, slot.taken) = (0, 0);
        }
        self.stalls.clear();
        self.overwritten.clear();
        self.handlers.clear();
        self.regions = Regions::default();
        self.calls.stack().clear();
    }
}
