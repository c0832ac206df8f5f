//! Decides what to compile and when, and runs what has been.

use avrprof_isa::WordAddress;
use avrprof_sim::program::{Marks, Program};
use avrprof_sim::{Accelerator, Machine};

use crate::compiler::{Background, Compiler, HostCode, Job};
use crate::layout::Layout;
use crate::record::{Heads, record};
use crate::runtime::Runtime;
use crate::select::Selector;
use crate::trace::Target;

/// A run this short is over before the first trace could be ready.
const WARM_UP_CYCLES: u64 = 100_000;
/// How many cycles are interpreted between two looks for hot code, at least.
const SURVEY_CYCLES: u64 = 8192;
/// How often a block is interpreted before it is worth a trace.
const HOT: u64 = 64;
/// Enough to keep the compiler busy, and few enough that each choice is a recent one.
const MAX_WAITING: usize = 4;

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
    /// The machine's cycles when the interpreter last took over.
    handed_over: Option<u64>,
    interpreted: u64,
    next_survey: u64,
}

enum Stage {
    NotStarted,
    Running(Box<Running>),
    Unavailable,
}

struct Running {
    runtime: Runtime,
    compiler: Compiler,
    background: Option<Background>,
}

impl Jit {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            selector: Selector::default(),
            stage: Stage::NotStarted,
            handed_over: None,
            interpreted: 0,
            next_survey: if mode == Mode::Tiered { WARM_UP_CYCLES } else { 0 },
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
            let running = Compiler::new(layout).and_then(|mut compiler| {
                let runtime = Runtime::new(layout, &machine.program, compiler.stubs()?)?;
                let background = (self.mode == Mode::Tiered).then(|| Background::start(layout));
                Some(Box::new(Running { runtime, compiler, background: background.flatten() }))
            });
            self.stage = running.map_or(Stage::Unavailable, Stage::Running);
        }
        self.running()
    }

    /// Records the trace from `head`, and has it compiled. Returns where its path ends.
    fn compile(&mut self, machine: &mut Machine, head: WordAddress) -> Option<WordAddress> {
        self.selector.claim(head);
        self.start(machine).filter(|running| !running.runtime.is_full())?;
        let (config, program) = machine.config_and_program();
        let Some(trace) = record(config, program, &self.selector, head) else {
            // The interpreter does this instruction, and compiled code may follow it.
            let next = head.offset(program.slot(head)?.words.into());
            self.propose(program, next);
            return Some(next);
        };
        self.selector.cover(&trace);
        let end = trace.end.target;
        let running = self.running()?;
        let job = running.runtime.admit(trace)?;
        if let Some(background) = &mut running.background {
            background.submit(job);
        } else {
            let code = running.compiler.trace(&job);
            self.install(program, job, code);
        }
        match end {
            Target::Known(end) => Some(end),
            _ => None,
        }
    }

    fn propose(&mut self, program: &mut Program, address: WordAddress) {
        self.selector.propose(address);
        if self.mode == Mode::Eager {
            program.mark(address, Marks::ACCELERATED, true);
        }
    }

    fn install(&mut self, program: &mut Program, job: Job, code: Option<HostCode>) {
        self.selector.uncover(&job.trace, program);
        let (Some(code), head) = (code, job.trace.head) else { return };
        if let Stage::Running(running) = std::mem::replace(&mut self.stage, Stage::Unavailable) {
            let Running { runtime, compiler, background } = *running;
            if let Some(runtime) = runtime.install(job, &code, program) {
                self.stage = Stage::Running(Box::new(Running { runtime, compiler, background }));
                program.mark(head, Marks::ACCELERATED, true);
            }
        }
    }

    fn collect(&mut self, program: &mut Program) {
        while let Some((job, code)) = self.running().and_then(|r| r.background.as_mut()?.collect())
        {
            self.install(program, job, code);
        }
    }

    fn has_room(&mut self) -> bool {
        let background = self.running().and_then(|running| running.background.as_ref());
        background.is_none_or(|background| background.waiting() < MAX_WAITING)
    }

    fn survey(&mut self, machine: &mut Machine) {
        // A survey reads every candidate, so with many of them it comes less often.
        self.next_survey = self.interpreted + SURVEY_CYCLES + 8 * self.selector.candidates() as u64;
        if !self.has_room() {
            return;
        }
        let heat = if self.mode == Mode::Tiered { HOT } else { 1 };
        for hot in self.selector.survey(&machine.program, heat) {
            let count =
                |machine: &Machine, at| machine.program.slot(at).map_or(0, |slot| slot.count);
            let mut head = Some(hot);
            // Straight-line code is as hot where one trace ends as where it began.
            while let Some(at) = head.filter(|&at| self.selector.is_free(at) && self.has_room()) {
                head = self.compile(machine, at);
                head = head.filter(|&end| 2 * count(machine, end) >= count(machine, hot));
            }
        }
    }
}

impl Accelerator for Jit {
    fn run(&mut self, machine: &mut Machine, deadline: u64) -> u64 {
        if matches!(self.stage, Stage::Unavailable) {
            return u64::MAX;
        }
        self.interpreted += self.handed_over.map_or(0, |then| machine.cycles.saturating_sub(then));
        if self.interpreted >= self.next_survey {
            self.survey(machine);
        }
        loop {
            self.collect(&mut machine.program);
            if self.mode == Mode::Eager && !self.selector.is_head(machine.pc) {
                self.compile(machine, machine.pc);
            }
            let Some(Running { runtime, .. }) = self.running() else { break };
            let cycles = deadline.saturating_sub(machine.cycles + 1);
            if !runtime.has_trace(machine.pc) || runtime.run(machine, cycles) == 0 {
                break;
            }
        }
        self.handed_over = Some(machine.cycles);
        machine.cycles + (self.next_survey - self.interpreted)
    }

    fn flush_counts(&mut self, program: &mut Program) {
        if let Some(running) = self.running() {
            running.runtime.flush_counts(program);
        }
        self.selector.resynchronize(program);
    }

    fn forget(&mut self, program: &mut Program) {
        self.flush_counts(program);
        for head in self.selector.heads() {
            program.mark(head, Marks::ACCELERATED, false);
        }
        *self = Self::new(self.mode);
    }
}
