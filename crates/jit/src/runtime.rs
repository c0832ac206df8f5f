//! Holds compiled traces, runs them, and hands what they counted and logged to the machine.

use std::mem::MaybeUninit;

use avrprof_isa::WordAddress;
use avrprof_sim::calls::Entry;
use avrprof_sim::program::Program;
use avrprof_sim::{Config, Machine, State};

use crate::code::CodeMemory;
use crate::compiler::{Compiler, HostCode, Job};
use crate::layout::{Layout, MAX_COUNTERS, SLICE_CYCLES};
use crate::trace::{Tally, Trace};

/// With this much host code, the rest of a program stays with the interpreter.
const MAX_CODE_BYTES: usize = 24 << 20;

type WayIn = unsafe extern "C" fn(*mut State, u64, *mut MaybeUninit<Entry>, u64);

/// What turns a trace's counters into counts of instructions.
struct Counted {
    path: Vec<(WordAddress, bool)>,
    tallies: Vec<Tally>,
    first_counter: usize,
}

pub struct Runtime {
    layout: Layout,
    code: CodeMemory,
    way_in: usize,
    /// As [`Layout`] says. It never grows, as compiled code holds its address.
    shared: Vec<u64>,
    traces: Vec<Counted>,
    counters_taken: usize,
}

impl Runtime {
    /// With the compiler whose code it can run. `None` on a host that Cranelift does not support,
    /// or that refuses executable memory.
    pub fn new(config: &Config, program: &Program) -> Option<(Self, Compiler)> {
        let mut layout = Layout::new(config, program);
        let mut shared = vec![0u64; layout.words()];
        layout.base = shared.as_mut_ptr().expose_provenance();
        let mut compiler = Compiler::new(layout)?;
        let mut code = CodeMemory::default();
        let [way_in, way_out] = compiler.stubs()?;
        let way_in = code.add(&way_in)?.expose_provenance();
        let way_out = code.add(&way_out)?.expose_provenance();
        shared[Layout::ENTRIES..=layout.way_out()].fill(way_out as u64);
        for (index, word) in shared[layout.flash()..].iter_mut().enumerate() {
            let byte = |at| program.flash().get(8 * index + at).copied().unwrap_or(0xff);
            *word = u64::from_ne_bytes(std::array::from_fn(byte));
        }
        let runtime = Self { layout, code, way_in, shared, traces: Vec::new(), counters_taken: 0 };
        Some((runtime, compiler))
    }

    pub fn is_full(&self) -> bool {
        self.code.bytes() >= MAX_CODE_BYTES || self.counters_taken >= MAX_COUNTERS
    }

    /// Sets counters aside for `trace`. `None` if there are not enough.
    pub fn admit(&mut self, trace: Trace) -> Option<Job> {
        let first_counter = self.counters_taken;
        self.counters_taken += trace.tallies().count();
        (self.counters_taken <= MAX_COUNTERS).then_some(Job { trace, first_counter })
    }

    /// Takes `self`, because a failure leaves the earlier traces unusable too. Their counts are
    /// then in `program`.
    pub fn install(mut self, job: Job, code: &HostCode, program: &mut Program) -> Option<Self> {
        let Job { trace, first_counter } = job;
        let Some(address) = self.code.add(code) else {
            self.flush_counts(program);
            return None;
        };
        self.shared[self.layout.entry(trace.head)] = address.expose_provenance() as u64;
        let tallies = trace.tallies().collect();
        self.traces.push(Counted { path: trace.path, tallies, first_counter });
        Some(self)
    }

    pub fn has_trace(&self, address: WordAddress) -> bool {
        self.shared[self.layout.entry(address)] != self.shared[self.layout.way_out()]
    }

    /// Runs traces from `machine.pc` for at most `cycles`, and returns how many passed.
    #[expect(unsafe_code)]
    pub fn run(&mut self, machine: &mut Machine, cycles: u64) -> u64 {
        let budget = cycles.min(SLICE_CYCLES);
        let entries = machine.calls.open(machine.awake_cycles() + budget);
        // An instruction takes at least a cycle, and logs at most one transfer.
        entries.reserve(budget as usize);
        let log = entries.spare_capacity_mut().as_mut_ptr();
        // SAFETY: `way_in` is the address of a function of this type, in memory that `self.code`
        // keeps executable. It calls only entries of the table, which are the way out or traces
        // compiled for this layout. Whatever the firmware does, those touch nothing else than:
        // - `State`'s fields, at constant offsets;
        // - its extents, at a 16-bit base plus less than `State::EXTENT_MARGIN`;
        // - its data, in a range that a non-zero extent has just shown to lie inside;
        // - `shared`, at a counter from `admit`, or an index that `umin` holds inside its table;
        // - `log`, with at most one entry for each cycle of the budget, which no trace overdraws.
        unsafe {
            let way_in = std::mem::transmute::<*const u8, WayIn>(
                std::ptr::with_exposed_provenance(self.way_in),
            );
            way_in(&mut *machine.state, budget, log, machine.pc.0.into());
        }
        let logged = (self.shared[Layout::LOG_END] as usize - log.addr()) / size_of::<Entry>();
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
