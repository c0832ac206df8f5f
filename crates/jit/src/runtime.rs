//! Holds compiled traces, runs them, and hands what they counted and logged to the machine.

use avrprof_isa::WordAddress;
use avrprof_report::engine::Obstacle;
use avrprof_sim::Machine;
use avrprof_sim::calls::{CallLog, LogRecord};
use avrprof_sim::program::Program;

use crate::backend::{self, Function};
use crate::code::CodeMemory;
use crate::layout::{Layout, MAX_COUNTERS, SLICE_CYCLES};
use crate::lower::lower;
use crate::trace::{Trace, TraceCounter};

/// With this much host code, the rest of a program stays with the interpreter.
const MAX_CODE_BYTES: usize = 24 << 20;

/// What is kept of a trace, to turn its counters into counts of instructions.
struct InstalledTrace {
    path: Vec<(WordAddress, bool)>,
    counters: Vec<TraceCounter>,
    first_counter: usize,
}

pub struct Runtime {
    layout: Layout,
    code: CodeMemory,
    /// The block that [`Layout`] describes.
    shared: Vec<u64>,
    traces: Vec<InstalledTrace>,
    counters_taken: usize,
    summaries_taken: usize,
    /// Whether the last run ended at a failed guard, or for lack of budget.
    pub check_failed: bool,
}

impl Runtime {
    pub fn new(layout: Layout, program: &Program) -> Result<Self, Obstacle> {
        let mut exit_stub = Function::default();
        exit_stub.return_to_runtime();
        let exit_stub = backend::compile(&exit_stub).ok_or(Obstacle::Host)?;
        let mut code = CodeMemory::default();
        let exit_stub = code.add(&exit_stub).ok_or(Obstacle::ExecutableMemory)?;

        let mut shared = vec![0u64; layout.words()];
        shared[Layout::DISPATCH..=layout.dispatch_end()].fill(exit_stub);
        for (index, word) in shared[layout.flash()..].iter_mut().enumerate() {
            let byte = |at| program.flash.filled().get(8 * index + at).copied().unwrap_or(0xff);
            *word = u64::from_ne_bytes(std::array::from_fn(byte));
        }
        // glibc keeps free memory up to twice the largest block that it has had back. Without this, it
        // would return what each trace has used, and the next would spend a third of its time on faults.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(1 << 20)));
        let (traces, counters_taken, summaries_taken, check_failed) = Default::default();
        Ok(Self { layout, code, shared, traces, counters_taken, summaries_taken, check_failed })
    }

    pub fn is_full(&self) -> bool {
        self.code.bytes() >= MAX_CODE_BYTES || self.counters_taken >= MAX_COUNTERS
    }

    /// Compiles `trace`, and enters it in the dispatch table. After [`Obstacle::ExecutableMemory`],
    /// no trace is left there.
    pub fn install(&mut self, mut trace: Trace, calls: &mut CallLog) -> Result<(), Obstacle> {
        let (first_counter, first_summary) = (self.counters_taken, self.summaries_taken);
        for summary in trace.summaries.drain(..) {
            calls.define(self.summaries_taken, summary);
            self.summaries_taken += 1;
        }
        let counters: Vec<_> = trace.counters().collect();
        self.counters_taken += counters.len();
        if self.counters_taken > MAX_COUNTERS {
            return Err(Obstacle::CacheFull);
        }
        let function = lower(&trace, self.layout, first_counter, first_summary);
        let code = backend::compile(&function).ok_or(Obstacle::Rejected)?;
        let Some(address) = self.code.add(&code) else {
            self.shared[Layout::DISPATCH..=self.layout.dispatch_end()].fill(0);
            return Err(Obstacle::ExecutableMemory);
        };
        self.shared[self.layout.dispatch(trace.head)] = address;
        self.traces.push(InstalledTrace { path: trace.path, counters, first_counter });
        Ok(())
    }

    /// Runs traces from `machine.pc` for at most `cycles`, and returns how many passed. Returns
    /// `None` if no trace starts there.
    #[expect(unsafe_code)]
    #[inline]
    pub fn run(&mut self, machine: &mut Machine, cycles: u64) -> Option<u64> {
        let code = self.shared[self.layout.dispatch(machine.pc)];
        if code == self.shared[self.layout.dispatch_end()] {
            return None;
        }
        let budget = cycles.min(SLICE_CYCLES);
        let entries = machine.profiler.calls.open(machine.awake_cycles() + budget);
        // An instruction takes at least a cycle, and logs at most one transfer and one write of I.
        entries.reserve(2 * budget as usize);
        let log = entries.spare_capacity_mut().as_mut_ptr();
        self.shared[Layout::LOG_END] = log.expose_provenance() as u64;
        let state = std::ptr::from_mut(&mut *machine.state).cast();
        let shared = self.shared.as_mut_ptr().wrapping_add(Layout::ORIGIN).cast();
        // SAFETY: `code` is a trace, in memory that `self.code` keeps executable. It jumps only to
        // entries of the table, which are the exit stub or traces compiled for this layout.
        // Whatever the firmware does, those touch nothing but:
        // - `State`'s fields, at constant offsets;
        // - its extents, at a 16-bit base plus less than `State::EXTENT_MARGIN`;
        // - its data, in a range that a non-zero extent has just shown to lie inside. Fast
        //   iterations stop before their pointers leave the extents that they had at the start. A
        //   wide load may read three bytes more, which are the data or the extents after it;
        // - `shared`, at a fixed word, a spill slot, a counter that `install` has given out, or an
        //   index that a minimum holds inside its table;
        // - `log`, with at most two entries for each cycle of the budget, which no trace overdraws.
        let (left, pc) = unsafe { backend::call(code, state, shared, budget) };
        let logged = (self.shared[Layout::LOG_END] as usize - log.addr()) / size_of::<LogRecord>();
        // SAFETY: compiled code has written every field of each entry up to the end of the log.
        unsafe { entries.set_len(entries.len() + logged) };
        machine.pc = WordAddress(pc as u32 & !Layout::CHECK_FAILED);
        self.check_failed = pc as u32 & Layout::CHECK_FAILED != 0;
        machine.cycles += budget - left;
        Some(budget - left)
    }

    /// Adds what the counters say to the counts of the instructions, and clears them.
    pub fn flush_counts(&mut self, program: &mut Program) {
        for trace in &self.traces {
            let values = &mut self.shared[Layout::COUNTERS + trace.first_counter..];
            for (counter, value) in trace.counters.iter().zip(values) {
                match (std::mem::take(value) as i64, counter) {
                    (0, _) => {}
                    (times, TraceCounter::Exit(exit)) => {
                        let [ref before @ .., (last, taken)] = trace.path[..exit.instructions]
                        else {
                            continue;
                        };
                        add(program, before, times);
                        add(program, &[(last, taken != exit.diverged)], times);
                    }
                    (times, TraceCounter::IfConversion(conversion)) => {
                        add(program, &trace.path[conversion.skipped.clone()], -times);
                        add(program, &conversion.instead, times);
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
