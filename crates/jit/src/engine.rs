//! Decides what to compile and when, and runs what has been compiled.

use std::time::Instant;

use avrprof_isa::{Reg, WordAddress};
use avrprof_report::engine::{EngineStats, Obstacle, Optimizations, Reason};
use avrprof_sim::program::{Marks, Program};
use avrprof_sim::{Accelerator, Machine};
use rustc_hash::FxHashMap;

use crate::allowance::Allowance;
use crate::layout::Layout;
use crate::record::{Hints, LOOKAHEAD_CYCLES, record};
use crate::runtime::Runtime;
use crate::select::Selector;
use crate::stats::Collector;
use crate::trace::{Target, Trace};
use crate::trace_length::TraceLength;

/// The first trace takes a run about as long as interpreting this many cycles.
const WARM_UP_CYCLES: u64 = 100_000;
/// At least this many cycles are interpreted between two scans for hot code.
const SCAN_CYCLES: u64 = 2048;
/// A block gets a trace once it has been interpreted this many times.
const HOT: u64 = 32;
/// All traces are discarded once events are so frequent that one is this many times too long.
const TOO_LONG: u32 = 3;
/// To enter compiled code and come back takes as long as interpreting this many cycles.
const ROUND_TRIP_CYCLES: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Compiles what is hot.
    Tiered,
    /// Compiles everything that it can before running it.
    Eager,
}

/// The JIT for one machine. On a host that cannot run it, it leaves everything to the interpreter.
pub struct Jit {
    mode: Mode,
    optimizations: Optimizations,
    trace_length: TraceLength,
    collector: Collector,
    allowance: Allowance,
    cache: Cache,
}

/// The traces and all that is known about them, which is discarded as a whole.
#[derive(Default)]
struct Cache {
    selector: Selector,
    /// This is set up for the first trace, so that a short run pays nothing.
    runtime: Option<Runtime>,
    /// What the trace at each head needs in order to start.
    needs: FxHashMap<WordAddress, Needs>,
    /// Why no trace starts at each address, once there is a runtime.
    reasons: Vec<Reason>,
    /// Whether the machine has run with this cache.
    is_used: bool,
    /// The cycles that have been left to the interpreter, which are the clock for scans.
    interpreted: u64,
    next_scan: u64,
    /// A head that the machine came to when there was no time for its trace. It is asked for again in
    /// place of the next scan, or else the scans of a large program would take all the time there is.
    postponed: Option<WordAddress>,
    /// The cycles of the longest trace.
    longest: u32,
}

#[derive(Clone, Copy)]
struct Needs {
    /// The registers that must be zero, a bit for each.
    zeros: u32,
    /// The cycles that must be left before the next event.
    cycles: u32,
}

impl Cache {
    fn new(mode: Mode) -> Self {
        Self { next_scan: if mode == Mode::Tiered { WARM_UP_CYCLES } else { 0 }, ..Self::default() }
    }
}

impl Jit {
    /// `receiver` gets the statistics when the JIT is dropped with its machine.
    pub fn new(
        mode: Mode,
        optimizations: Optimizations,
        receiver: impl FnMut(&EngineStats) + Send + 'static,
    ) -> Self {
        let (trace_length, collector) =
            (TraceLength::default(), Collector::new(Box::new(receiver)));
        let (allowance, cache) = (Allowance::new(), Cache::new(mode));
        Self { mode, optimizations, trace_length, collector, allowance, cache }
    }

    /// Whether there is time to compile a trace.
    fn has_room(&mut self) -> bool {
        let compiled = self.collector.stats.compiled_cycles;
        let interpreted = self.collector.executed() - compiled;
        self.mode == Mode::Eager || self.allowance.has_room(interpreted, compiled)
    }

    /// Compiles the trace that starts where the machine stands, and returns whether there was one.
    #[cold]
    fn compile(&mut self, machine: &mut Machine) -> Result<bool, Obstacle> {
        let start = Instant::now();
        self.cache.selector.claim(machine.pc);
        let outcome = self.record_and_install(machine);
        self.collector.stats.compile_time += start.elapsed();
        self.allowance.spend(start.elapsed());
        match outcome {
            Err(obstacle @ (Obstacle::CacheFull | Obstacle::Rejected)) => {
                self.collector.stats.obstacle = Some(obstacle);
                Ok(false)
            }
            _ => outcome,
        }
    }

    fn record_and_install(&mut self, machine: &mut Machine) -> Result<bool, Obstacle> {
        let (head, cache) = (machine.pc, &mut self.cache);
        let runtime = match &mut cache.runtime {
            Some(runtime) if runtime.is_full() => return Err(Obstacle::CacheFull),
            Some(runtime) => runtime,
            none => {
                let layout = Layout::new(machine.config(), &machine.program);
                cache.reasons = vec![Reason::Cold; layout.program_words as usize];
                none.insert(Runtime::new(layout, &machine.program)?)
            }
        };
        let assumed_before = cache.needs.get(&head).map_or(u32::MAX, |needs| needs.zeros);
        let hints = Hints {
            selector: &cache.selector,
            zeros: zero_registers(machine) & assumed_before,
            cycles: self.trace_length.best(machine.cycles),
            logs_interrupt_flag: machine.has_enabled_interrupts(),
            records_handlers: machine.host.board.is_recording(),
            optimizations: self.optimizations,
        };
        let trace = record(machine, head, &hints);
        let program = &mut machine.program;
        let next = match trace.as_ref().map(|trace| trace.end.target) {
            Some(Target::Known(end)) => Some(end),
            Some(_) => None,
            // The interpreter executes this instruction, and compiled code may follow it.
            None => program.slot(head).map(|slot| head.offset(slot.words.into())),
        };
        let trace = trace.filter(|trace| self.mode == Mode::Eager || !is_between_io(trace));
        let is_compiled = trace.is_some();
        if let Some(trace) = trace {
            cache.needs.insert(head, Needs { zeros: trace.zeros, cycles: trace.longest() });
            cache.longest = cache.longest.max(trace.longest());
            cache.selector.cover(&trace, program);
            trace.path.iter().for_each(|(at, _)| cache.reasons[at.index()] = Reason::MidTrace);
            runtime.install(trace, &mut machine.profiler.calls)?;
            program.mark(head, Marks::ACCELERATED, true);
            self.collector.stats.traces += 1;
        } else if let Some(reason) = cache.reasons.get_mut(head.index()) {
            *reason = Reason::Unsupported;
        }
        if let Some(next) = next {
            self.request_successor(program, head, next);
        }
        Ok(is_compiled)
    }

    /// Asks for a trace at `next`, where the one from `head` ends, if it is about as hot.
    /// Straight-line code then does not have to wait for a scan for each of its traces.
    fn request_successor(&mut self, program: &mut Program, head: WordAddress, next: WordAddress) {
        self.cache.selector.propose(next);
        let count = |address| program.slot(address).map_or(0, |slot| slot.count);
        if !self.cache.selector.is_head(next)
            && (self.mode == Mode::Eager || 2 * count(next) >= count(head))
        {
            program.mark(next, Marks::ACCELERATED, true);
        }
    }

    /// Compiles a trace where the machine stands if one has been asked for, and returns whether
    /// it did.
    #[inline]
    fn compile_if_requested(&mut self, machine: &mut Machine) -> Result<bool, Obstacle> {
        let pc = machine.pc;
        if self.mode == Mode::Tiered && !machine.program.is_marked(pc, Marks::ACCELERATED) {
            return Ok(false);
        }
        machine.program.mark(pc, Marks::ACCELERATED, false);
        if self.cache.selector.is_head(pc) {
            return Ok(false);
        }
        let has_room = self.has_room();
        self.cache.postponed = self.cache.postponed.or((!has_room).then_some(pc));
        Ok(has_room && self.compile(machine)?)
    }

    /// Finds out why the trace where the machine stands has refused to run for `cycles`. If it
    /// wrongly assumed a register to be zero, it is compiled again without that assumption.
    fn handle_refusal(&mut self, machine: &mut Machine, cycles: u64) -> Result<Reason, Obstacle> {
        let needs = self.cache.needs[&machine.pc];
        if cycles >= self.cache.longest.into() && needs.zeros & !zero_registers(machine) != 0 {
            self.compile(machine)?;
        }
        Ok(if cycles < needs.cycles.into() { Reason::Event } else { Reason::Guard })
    }

    #[cold]
    fn scan(&mut self, machine: &mut Machine) {
        let (has_room, cache) = (self.has_room(), &mut self.cache);
        // A scan reads every candidate, so with many of them it comes less often.
        cache.next_scan = cache.interpreted + SCAN_CYCLES + 8 * cache.selector.candidates() as u64;
        if has_room {
            let (start, heat) = (Instant::now(), if self.mode == Mode::Tiered { HOT } else { 1 });
            // The trace is recorded when the machine next arrives there, with its registers to go by.
            let postponed = cache.postponed.take();
            if let Some(head) = postponed.or_else(|| cache.selector.scan(&machine.program, heat)) {
                machine.program.mark(head, Marks::ACCELERATED, true);
            }
            self.allowance.spend(start.elapsed());
        }
    }

    /// Runs traces for as long as there are any, and returns why the interpreter has to go on.
    fn run_traces(&mut self, machine: &mut Machine, deadline: u64) -> Result<Reason, Obstacle> {
        let mut check_failed = false;
        loop {
            let cycles = deadline.saturating_sub(machine.cycles + 1 + u64::from(LOOKAHEAD_CYCLES));
            if let Some(runtime) = &mut self.cache.runtime
                && let Some(passed) = runtime.run(machine, cycles)
            {
                if passed == 0 {
                    return self.handle_refusal(machine, cycles);
                }
                self.collector.compiled(passed);
                check_failed = runtime.check_failed;
            } else if !self.compile_if_requested(machine)? {
                return Ok(match self.cache.reasons.get(machine.pc.index()) {
                    _ if check_failed => Reason::Guard,
                    Some(&reason) => reason,
                    None if self.cache.next_scan == WARM_UP_CYCLES => Reason::WarmUp,
                    None => Reason::Cold,
                });
            }
        }
    }
}

/// Whether `trace` soon ends at I/O, so that the interpreter is through it sooner.
fn is_between_io(trace: &Trace) -> bool {
    trace.ends_at_interpreter && trace.chance > 0.5 && trace.longest() < ROUND_TRIP_CYCLES
}

fn zero_registers(machine: &Machine) -> u32 {
    Reg::all().map(|r| u32::from(machine.state.registers[r.index()] == 0) << r.number()).sum()
}

impl Accelerator for Jit {
    fn run(&mut self, machine: &mut Machine, deadline: u64) -> u64 {
        if self.collector.reason == Reason::Unavailable {
            return u64::MAX;
        }
        self.interpreted(machine.awake_cycles(), machine.skipped_cycles, false);
        self.trace_length.note(machine.cycles, deadline);
        if self.cache.interpreted >= self.cache.next_scan {
            if self.mode == Mode::Tiered
                && self.cache.longest > TOO_LONG * self.trace_length.best(machine.cycles)
            {
                self.forget(&mut machine.program);
            } else {
                self.scan(machine);
            }
        }
        self.collector.reason = self.run_traces(machine, deadline).unwrap_or_else(|obstacle| {
            self.forget(&mut machine.program);
            self.collector.stats.obstacle = Some(obstacle);
            Reason::Unavailable
        });
        self.cache.is_used = true;
        machine.cycles + self.cache.next_scan.saturating_sub(self.cache.interpreted)
    }

    fn interpreted(&mut self, awake_cycles: u64, skipped_cycles: u64, stepped: bool) {
        let reason = if stepped { Reason::Stepped } else { self.collector.reason };
        self.cache.interpreted += self.collector.interpreted(awake_cycles, skipped_cycles, reason);
    }

    fn flush_counts(&mut self, program: &mut Program) {
        if let Cache { runtime: Some(runtime), selector, .. } = &mut self.cache {
            selector.ignore_counts(program, |program| runtime.flush_counts(program));
        }
    }

    fn forget(&mut self, program: &mut Program) {
        if self.cache.is_used || self.cache.runtime.is_some() {
            self.flush_counts(program);
            program.unmark_all(Marks::ACCELERATED);
            self.collector.stats.flushes += u64::from(self.cache.runtime.is_some());
            self.cache = Cache::new(self.mode);
        }
    }
}
