//! Holds compiled traces, runs them, and hands what they counted and logged to the machine.

use avrprof_isa::WordAddress;
use avrprof_sim::calls::{CallLog, LogRecord};
use avrprof_sim::program::Program;
use avrprof_sim::{Machine, State};

use crate::code::CodeMemory;
use crate::compiler::{HostCode, Job};
use crate::layout::{Layout, MAX_COUNTERS, SLICE_CYCLES};
use crate::trace::{Tally, Trace};

/// With this much host code, the rest of a program stays with the interpreter.
const MAX_CODE_BYTES: usize = 24 << 20;

type WayIn = unsafe extern "C" fn(*mut State, *mut u64, u64);

/// What turns a trace's counters into counts of instructions.
struct Counted {
    path: Vec<(WordAddress, bool)>,
    tallies: Vec<Tally>,
    first_counter: usize,
}

pub struct Runtime {
    layout: Layout,
    code: CodeMemory,
    /// `None` until the stubs are installed, and once the host has refused executable memory.
    way_in: Option<usize>,
    /// As [`Layout`] says.
    shared: Vec<u64>,
    traces: Vec<Counted>,
    counters_taken: usize,
    scripts_taken: usize,
}

impl Runtime {
    pub fn new(layout: Layout, program: &Program) -> Self {
        let mut shared = vec![0u64; layout.words()];
        for (index, word) in shared[layout.flash()..].iter_mut().enumerate() {
            let byte = |at| program.flash.filled().get(8 * index + at).copied().unwrap_or(0xff);
            *word = u64::from_ne_bytes(std::array::from_fn(byte));
        }
        let code = CodeMemory::default();
        Self {
            layout,
            code,
            way_in: None,
            shared,
            traces: Vec::new(),
            counters_taken: 0,
            scripts_taken: 0,
        }
    }

    pub fn is_full(&self) -> bool {
        self.code.bytes() >= MAX_CODE_BYTES || self.counters_taken >= MAX_COUNTERS
    }

    /// Sets counters aside for `trace`, and numbers its scripts. `None` if there are too few.
    pub fn admit(&mut self, mut trace: Trace, calls: &mut CallLog) -> Option<Box<Job>> {
        let (first_counter, first_script) = (self.counters_taken, self.scripts_taken);
        for script in trace.scripts.drain(..) {
            calls.define(self.scripts_taken, script);
            self.scripts_taken += 1;
        }
        self.counters_taken += trace.tallies().count();
        (self.counters_taken <= MAX_COUNTERS)
            .then(|| Box::new(Job { trace, first_counter, first_script }))
    }

    /// `None` if the host refuses, after which nothing runs any more.
    fn add(&mut self, code: &HostCode) -> Option<usize> {
        let address = self.code.add(code).map(<*const u8>::expose_provenance);
        self.way_in = self.way_in.filter(|_| address.is_some());
        address
    }

    pub fn install_stubs(&mut self, [way_in, way_out]: &[HostCode; 2]) -> Option<()> {
        let (way_in, way_out) = (self.add(way_in)?, self.add(way_out)?);
        self.shared[Layout::ENTRIES..=self.layout.way_out()].fill(way_out as u64);
        self.way_in = Some(way_in);
        Some(())
    }

    pub fn install(&mut self, job: Job, code: &HostCode) -> Option<()> {
        let Job { trace, first_counter, .. } = job;
        let address = self.add(code)?;
        self.shared[self.layout.entry(trace.head)] = address as u64;
        let tallies = trace.tallies().collect();
        self.traces.push(Counted { path: trace.path, tallies, first_counter });
        Some(())
    }

    pub fn has_trace(&self, address: WordAddress) -> bool {
        self.shared[self.layout.entry(address)] != self.shared[self.layout.way_out()]
    }

    /// Runs traces from `machine.pc` for at most `cycles`, and returns how many passed.
    #[expect(unsafe_code)]
    pub fn run(&mut self, machine: &mut Machine, cycles: u64) -> u64 {
        let Some(way_in) = self.way_in else { return 0 };
        let budget = cycles.min(SLICE_CYCLES);
        let entries = machine.calls.open(machine.awake_cycles() + budget);
        // An instruction takes at least a cycle, and logs at most one transfer.
        entries.reserve(budget as usize);
        let log = entries.spare_capacity_mut().as_mut_ptr();
        self.shared[Layout::BUDGET] = budget;
        self.shared[Layout::LOG_END] = log.expose_provenance() as u64;
        // SAFETY: `way_in` is the address of a function of this type, in memory that `self.code`
        // keeps executable. It calls only entries of the table, which are the way out or traces
        // compiled for this layout. Whatever the firmware does, those touch nothing else than:
        // - `State`'s fields, at constant offsets;
        // - its extents, at a 16-bit base plus less than `State::EXTENT_MARGIN`;
        // - its data, in a range that a non-zero extent has just shown to lie inside. Quick
        //   laps are as few as stay inside the extents that their pointers had at the start;
        // - `shared`, at a fixed word, a counter from `admit`, or an index that `umin` holds
        //   inside its table;
        // - `log`, with at most one entry for each cycle of the budget, which no trace overdraws.
        unsafe {
            let way_in =
                std::mem::transmute::<*const u8, WayIn>(std::ptr::with_exposed_provenance(way_in));
            way_in(&mut *machine.state, self.shared.as_mut_ptr(), machine.pc.0.into());
        }
        let logged = (self.shared[Layout::LOG_END] as usize - log.addr()) / size_of::<LogRecord>();
        // SAFETY: compiled code has written every field of each entry up to the end of the log.
        unsafe { entries.set_len(entries.len() + logged) };
        let passed = budget - self.shared[Layout::BUDGET];
        machine.pc = WordAddress(self.shared[Layout::PC] as u32);
        machine.cycles += passed;
        passed
    }

    pub fn flush_counts(&mut self, program: &mut Program) {
        for trace in &self.traces {
            let counters = &mut self.shared[Layout::COUNTERS + trace.first_counter..];
            for (tally, counter) in trace.tallies.iter().zip(counters) {
                match (std::mem::take(counter) as i64, tally) {
                    (0, _) => {}
                    (times, Tally::Exit(exit)) => {
                        let [ref before @ .., (last, taken)] = trace.path[..exit.instructions]
                        else {
                            continue;
                        };
                        add(program, before, times);
                        add(program, &[(last, taken != exit.turned_off)], times);
                    }
                    (times, Tally::Detour(detour)) => {
                        add(program, &trace.path[detour.skipped.clone()], -times);
                        add(program, &detour.instead, times);
                    }
                }
            }
        }
    }
}

fn add(program: &mut Program, path: &[(WordAddress, bool)], times: i64) {
    for &(address, taken) in path {
        if let Some(slot) = program.slot_mut(address) {
            slot.count = slot.count.wrapping_add_signed(times);
            slot.taken = slot.taken.wrapping_add_signed(if taken { times } else { 0 });
        }
    }
}
