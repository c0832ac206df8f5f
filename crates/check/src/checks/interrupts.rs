//! Whether an interrupt before any instruction would do harm.
//!
//! A handler restores every register and flag, so all that it changes is the memory at and below SP.
//! It does harm if SP points elsewhere than at the stack, or if what lies there is read again.

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Flow, WordAddress};
use avrprof_report::wording::counted;
use avrprof_report::{Severity, Stop};
use avrprof_sim::stack_write::StackWrite;
use avrprof_sim::{Access, Machine, State};

use crate::case::Case;
use crate::check::{Check, Conclusion, Ended, Finding, Runs};
use crate::layout::Zone;
use crate::plan::Plan;
use crate::runner::{Runner, preserved_cells};
use crate::step::{Reach, Step, callers};

pub struct Interrupts<'a> {
    plan: &'a Plan<'a>,
    stack: Exposure,
    /// The write of one half of SP, while the other is still to come.
    torn_by: Option<WordAddress>,
    /// The last instruction that wrote SP.
    moved_by: Option<WordAddress>,
    findings: Vec<Finding>,
    /// The first read of a byte that was on the stack, left it for a while, and is on it again.
    suspect: Option<Finding>,
    runs: u64,
}

/// What a run has written to free memory, and which of that a handler could have overwritten.
#[derive(Default)]
struct Exposure {
    /// By address.
    bytes: Vec<Byte>,
    /// No byte below this one is intact.
    lowest_intact: usize,
}

#[derive(Clone, Copy, Default)]
struct Byte {
    is_intact: bool,
    is_lost: bool,
    was_written_below_sp: bool,
}

impl Exposure {
    fn new(plan: &Plan) -> Self {
        let end = plan.layout.free.end;
        Self { bytes: vec![Byte::default(); end], lowest_intact: end }
    }

    fn write(&mut self, address: usize, was_written_below_sp: bool) {
        if let Some(byte) = self.bytes.get_mut(address) {
            *byte = Byte { is_intact: true, is_lost: false, was_written_below_sp };
            self.lowest_intact = self.lowest_intact.min(address);
        }
    }

    /// Notes what `step` writes between the heap and the caller's stack.
    fn follow(&mut self, plan: &Plan, machine: &Machine, step: &Step) {
        let sp = usize::from(machine.state.sp);
        let is_stack =
            |address| (plan.layout.heap_end(machine)..plan.layout.free.end).contains(&address);
        match step.memory {
            Some(Reach::Data(address, Access::Write)) if is_stack(address) => {
                self.write(
                    address,
                    address <= sp && !step.effects.writes.contains(Cell::StackPointer),
                );
            }
            None if step.instruction.flow() == Flow::Call && is_stack(sp) => {
                let pushed = usize::from(machine.core().return_address_bytes);
                (sp + 1 - pushed..=sp).for_each(|address| self.write(address, false));
            }
            _ => {}
        }
    }

    /// An interrupt comes with SP at `sp`. `lose` hears of each byte that it could overwrite.
    fn interrupt(&mut self, sp: usize, mut lose: impl FnMut(usize)) {
        for address in self.lowest_intact..self.bytes.len().min(sp + 1) {
            let byte = &mut self.bytes[address];
            if std::mem::take(&mut byte.is_intact) {
                byte.is_lost = true;
                lose(address);
            }
        }
        self.lowest_intact = self.lowest_intact.max(sp + 1);
    }
}

impl Check for Interrupts<'_> {
    fn start(&mut self, _: &mut State, _: &Case, is_inspected: bool) {
        if is_inspected {
            *self =
                Self { stack: Exposure::new(self.plan), runs: self.runs, ..Self::new(self.plan) };
        }
    }

    fn step(&mut self, machine: &mut Machine, step: &Step) {
        let sp = usize::from(machine.state.sp);
        if machine.can_be_interrupted() {
            self.admit_interrupt(machine, sp);
        }
        if let Some(Reach::Data(address, Access::Read)) = step.memory
            && let Some(&Byte { is_lost: true, was_written_below_sp, .. }) =
                self.stack.bytes.get(address)
        {
            let deed = format!(
                "reads {address:#06x}, which lay below SP while an interrupt could overwrite it"
            );
            let finding = self.blame(machine, step.pc, "data-below-sp", &deed);
            // A variable that is read before it is set holds an earlier frame's bytes, and may do no harm.
            match was_written_below_sp || address <= sp {
                true => self.add(finding),
                false => _ = self.suspect.get_or_insert(finding),
            }
        }
        self.stack.follow(self.plan, machine, step);
        if machine.core().half_of_sp_written_by(step.instruction).is_some() {
            let write = StackWrite::at(&machine.program.flash, step.pc, self.torn_by.is_some());
            self.torn_by = (write == StackWrite::FirstHalf).then_some(step.pc);
            self.moved_by = Some(step.pc);
        }
    }

    fn judge(&mut self, ended: &mut Ended) -> Option<Vec<Finding>> {
        if !ended.is_inspected {
            return None;
        }
        let mut findings = std::mem::take(&mut self.findings);
        if !ended.has_returned() {
            return (!findings.is_empty()).then_some(findings);
        }
        self.runs += 1;
        findings.extend(self.suspect.take().filter(|_| self.is_harmed(ended)));
        findings.extend(self.opens_interrupts(ended));
        Some(findings)
    }

    fn conclude(&self, _: &Runs) -> Conclusion {
        let summary =
            format!("an interrupt before each instruction, in {}", counted(self.runs, "run"));
        Conclusion { summary, ..Conclusion::default() }
    }

    fn why_unjudged(&self) -> &'static str {
        "no run that was short enough to inspect returned"
    }
}

impl<'a> Interrupts<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self {
            plan,
            stack: Exposure::default(),
            torn_by: None,
            moved_by: None,
            findings: Vec::new(),
            suspect: None,
            runs: 0,
        }
    }

    fn admit_interrupt(&mut self, machine: &mut Machine, sp: usize) {
        if let Some(by) = self.torn_by {
            let deed = "writes half of SP, and an interrupt before the other half would push to the wrong place";
            let finding = self.blame(machine, by, "torn-sp", deed);
            return self.add(finding);
        }
        match self.plan.layout.zone(sp) {
            Zone::Buffer(_) | Zone::Guard => {
                let deed = "points SP at the buffers, where an interrupt would push";
                let finding =
                    self.blame(machine, self.moved_by.unwrap_or(machine.pc), "sp-in-buffer", deed);
                self.add(finding);
            }
            Zone::Free | Zone::Frame => self.stack.interrupt(sp, |_| {}),
            _ => {}
        }
    }

    fn blame(
        &self,
        machine: &mut Machine,
        at: WordAddress,
        kind: &'static str,
        deed: &str,
    ) -> Finding {
        let finding =
            Finding::new(Severity::Error, kind, format!("{} {deed}", self.plan.quote(at)));
        finding.at(at).called_from(callers(machine))
    }

    fn add(&mut self, finding: Finding) {
        if self.findings.iter().all(|earlier| earlier.at != finding.at) {
            self.findings.push(finding);
        }
    }

    /// Runs the case again, with every byte changed that a handler could overwrite.
    fn is_harmed(&self, ended: &mut Ended) -> bool {
        let (plan, limit) = (self.plan, ended.limit.near(ended.run.cycles));
        let mut stack = Exposure::new(plan);
        let mut overwrite = |machine: &mut Machine, step: &Step| {
            let sp = usize::from(machine.state.sp);
            if machine.can_be_interrupted() && plan.layout.free.contains(&sp) {
                stack.interrupt(sp, |address| machine.state.data[address] ^= 0xff);
            }
            stack.follow(plan, machine, step);
        };
        let finish = |runner: &mut Runner| runner.finish(limit, None, Some(&mut overwrite));
        let (run, runner) = ended.spare.call_by(plan, plan.entry, ended.case, limit, finish);
        let results = |runner: &Runner| {
            let (state, layout) = (&runner.machine.state, &plan.layout);
            let memory = [layout.ram_start..layout.free.start, layout.guarded.clone()]
                .map(|it| state.data[it].to_vec());
            let cells: Vec<_> = preserved_cells(&plan.core()).map(|cell| state.get(cell)).collect();
            (memory, cells, runner.returned(plan.return_type.map_or(1, |it| it.bytes())).to_vec())
        };
        run.stop != Stop::Interrupted
            && (run.stop != Stop::Returned || results(runner) != results(ended.runner))
    }

    /// A function that ends its critical section with `sei` is right only for some callers.
    fn opens_interrupts(&self, ended: &mut Ended) -> Option<Finding> {
        ended.flips_interrupt_flag(self.plan.entry, false).then(|| {
            let message = "the function turns interrupts on for a caller that had them off; restore SREG in place of `sei`";
            Finding::new(Severity::Error, "interrupts-enabled", message).at(ended.returned_by)
        })
    }
}
