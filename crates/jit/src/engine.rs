//! Decides what to compile and when, and runs what has been.

use avrprof_isa::{Reg, WordAddress};
use avrprof_sim::program::{Marks, Program};
use avrprof_sim::{Accelerator, Machine};
use rustc_hash::FxHashMap;

use crate::compiler::Compiled;
use crate::events::Events;
use crate::layout::Layout;
use crate::queue::Queue;
use crate::record::{Hints, record};
use crate::runtime::Runtime;
use crate::select::Selector;
use crate::trace::Target;

/// Starting the compiler costs a run about as long as interpreting this many cycles.
const WARM_UP_CYCLES: u64 = 1_000_000;
/// How many cycles are interpreted between two looks for hot code, at least.
const SURVEY_CYCLES: u64 = 8192;
/// How often a block is interpreted before it is worth a trace.
const HOT: u64 = 64;
/// Once events have become so frequent that traces are this many times too long, all start over.
const TOO_LONG: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Compiles what is hot, on a second thread that the run never waits for.
    Tiered,
    /// Compiles everything that it can before running it.
    Eager,
}

/// The JIT for one machine. On a host that cannot run it, it leaves all to the interpreter.
pub struct Jit {
    mode: Mode,
    selector: Selector,
    stage: Stage,
    /// For each head, the registers that its trace needs to be zero, a bit for each.
    zeros: FxHashMap<WordAddress, u32>,
    /// The machine's cycles when the interpreter last took over.
    handed_over: Option<u64>,
    interpreted: u64,
    next_survey: u64,
    events: Events,
    /// The cycles of the longest trace.
    longest: u32,
}

enum Stage {
    NotStarted,
    Running(Box<Running>),
    Unavailable,
}

struct Running {
    runtime: Runtime,
    queue: Queue,
}

impl Jit {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            selector: Selector::default(),
            stage: Stage::NotStarted,
            zeros: FxHashMap::default(),
            handed_over: None,
            interpreted: 0,
            next_survey: if mode == Mode::Tiered { WARM_UP_CYCLES } else { 0 },
            events: Events::default(),
            longest: 0,
        }
    }

    fn running(&mut self) -> Option<&mut Running> {
        match &mut self.stage {
            Stage::Running(running) => Some(running),
            _ => None,
        }
    }

    /// Sets up at the first need, so that a short run pays nothing.
    fn start(&mut self, machine: &Machine) -> Option<&mut Running> {
        if matches!(self.stage, Stage::NotStarted) {
            let layout = Layout::new(machine.config(), &machine.program);
            let elsewhere = (self.mode == Mode::Tiered).then(|| Queue::elsewhere(layout)).flatten();
            let running = elsewhere.or_else(|| Queue::here(layout)).map(|queue| {
                Box::new(Running { runtime: Runtime::new(layout, &machine.program), queue })
            });
            self.stage = running.map_or(Stage::Unavailable, Stage::Running);
        }
        self.running()
    }

    /// Records the trace from where the machine stands, and has it compiled.
    fn compile(&mut self, machine: &mut Machine) -> Option<()> {
        let head = machine.pc;
        self.selector.claim(head);
        self.start(machine).filter(|running| !running.runtime.is_full())?;
        let zeros = zero_registers(machine) & self.zeros.get(&head).unwrap_or(&u32::MAX);
        let cycles = self.events.trace_cycles(machine.cycles);
        let trace = record(machine, head, &Hints { selector: &self.selector, zeros, cycles });
        let program = &mut machine.program;
        let Some(trace) = trace else {
            // The interpreter does this instruction, and compiled code may follow it.
            let next = head.offset(program.slot(head)?.words.into());
            self.want_after(program, head, next);
            return None;
        };
        self.zeros.insert(head, trace.zeros);
        self.longest = self.longest.max(trace.longest());
        self.selector.cover(&trace);
        if let Target::Known(end) = trace.end.target {
            self.want_after(program, head, end);
        }
        let running = self.running()?;
        running.queue.submit(running.runtime.admit(trace, &mut machine.calls)?);
        Some(())
    }

    /// Straight-line code is as hot where one trace ends as where it began, so its next trace
    /// need not wait for a survey.
    fn want_after(&mut self, program: &mut Program, head: WordAddress, next: WordAddress) {
        self.selector.propose(next);
        let count = |address| program.slot(address).map_or(0, |slot| slot.count);
        if self.selector.is_free(next)
            && (self.mode == Mode::Eager || 2 * count(next) >= count(head))
        {
            program.mark(next, Marks::ACCELERATED, true);
        }
    }

    /// The machine stands where there is no trace. Returns whether there may be one now.
    fn arrive(&mut self, machine: &mut Machine) -> bool {
        let pc = machine.pc;
        let is_wanted =
            self.mode == Mode::Eager || machine.program.is_marked(pc, Marks::ACCELERATED);
        if !is_wanted {
            return false;
        }
        machine.program.mark(pc, Marks::ACCELERATED, false);
        self.selector.is_free(pc) && self.has_room() && self.compile(machine).is_some()
    }

    /// The trace where the machine stands has refused to run. If that is for a register that it
    /// took to be zero, it is compiled again without.
    fn reconsider(&mut self, machine: &mut Machine) {
        let needed = self.zeros.get(&machine.pc).unwrap_or(&0);
        if needed & !zero_registers(machine) != 0 {
            self.compile(machine);
        }
    }

    /// Installs what has been compiled. `None` if the host turns out not to run it.
    fn collect(&mut self, program: &mut Program) -> Option<()> {
        let Stage::Running(running) = &mut self.stage else { return Some(()) };
        while let Some(compiled) = running.queue.collect().ok()? {
            match compiled {
                Compiled::Stubs(stubs) => running.runtime.install_stubs(&stubs)?,
                Compiled::Trace(job, code) => {
                    self.selector.uncover(&job.trace, program);
                    let Some(code) = code else { continue };
                    program.mark(job.trace.head, Marks::ACCELERATED, true);
                    running.runtime.install(*job, &code)?;
                }
            }
        }
        Some(())
    }

    fn has_room(&mut self) -> bool {
        self.running().is_none_or(|running| running.queue.has_room())
    }

    fn survey(&mut self, machine: &mut Machine) {
        // A survey reads every candidate, so with many of them it comes less often.
        self.next_survey = self.interpreted + SURVEY_CYCLES + 8 * self.selector.candidates() as u64;
        let heat = if self.mode == Mode::Tiered { HOT } else { 1 };
        // The trace is recorded when the machine next arrives there, with its registers to go by.
        if self.has_room()
            && let Some(head) = self.selector.survey(&machine.program, heat)
        {
            machine.program.mark(head, Marks::ACCELERATED, true);
        }
    }
}

fn zero_registers(machine: &Machine) -> u32 {
    Reg::all().map(|r| u32::from(machine.state.registers[r.index()] == 0) << r.number()).sum()
}

impl Accelerator for Jit {
    fn run(&mut self, machine: &mut Machine, deadline: u64) -> u64 {
        if matches!(self.stage, Stage::Unavailable) {
            return u64::MAX;
        }
        self.interpreted += self.handed_over.map_or(0, |then| machine.cycles.saturating_sub(then));
        self.events.note(machine.cycles, deadline);
        if self.interpreted >= self.next_survey {
            if self.mode == Mode::Tiered
                && self.longest > TOO_LONG * self.events.trace_cycles(machine.cycles)
            {
                self.forget(&mut machine.program);
            } else {
                self.survey(machine);
            }
        }
        loop {
            if self.collect(&mut machine.program).is_none() {
                self.forget(&mut machine.program);
                self.stage = Stage::Unavailable;
                return u64::MAX;
            }
            let cycles = deadline.saturating_sub(machine.cycles + 1);
            let Some(running) = self.running().filter(|r| r.runtime.has_trace(machine.pc)) else {
                if self.arrive(machine) { continue } else { break }
            };
            if running.runtime.run(machine, cycles) == 0 {
                if cycles >= self.longest.into() {
                    self.reconsider(machine);
                }
                break;
            }
        }
        self.handed_over = Some(machine.cycles);
        machine.cycles + self.next_survey.saturating_sub(self.interpreted)
    }

    fn flush_counts(&mut self, program: &mut Program) {
        if let Stage::Running(running) = &mut self.stage {
            self.selector.ignore_counts(program, |program| running.runtime.flush_counts(program));
        }
    }

    fn forget(&mut self, program: &mut Program) {
        if self.handed_over.is_some() || self.running().is_some() {
            self.flush_counts(program);
            program.unmark_all(Marks::ACCELERATED);
            *self = Self { events: std::mem::take(&mut self.events), ..Self::new(self.mode) };
        }
    }
}
