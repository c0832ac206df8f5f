//! What avr-gcc's calling convention, and the instruction set, ask of a function.

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Flag, Flow, WordAddress, port};
use avrprof_report::wording::counted;
use avrprof_report::{Severity, Stop};
use avrprof_sim::stack_write::StackWrite;
use avrprof_sim::{Machine, State};

use crate::case::Case;
use crate::check::{Check, Conclusion, Ended, Finding, Runs};
use crate::plan::Plan;
use crate::runner::preserved_cells;
use crate::step::{Step, callers};
use crate::wording::ending;

const INTERRUPT_FLAG: Cell = Cell::Flag(Flag::I);

pub struct Abi<'a> {
    plan: &'a Plan<'a>,
    seen: Seen,
}

/// What the steps of one run have shown. It stays empty unless the run is inspected.
struct Seen {
    /// By cell: the instruction that wrote it last.
    writers: [Option<WordAddress>; Cell::COUNT],
    reads_interrupt_flag: bool,
    /// The calls that the function has made and that have not returned.
    depth: u64,
    /// The last instruction, with SP before it, if it was a return from the function itself.
    last_return: Option<(WordAddress, u16)>,
    is_between_halves_of_sp: bool,
    findings: Vec<Finding>,
}

impl Seen {
    const NOTHING: Self = Self {
        writers: [None; _],
        reads_interrupt_flag: false,
        depth: 0,
        last_return: None,
        is_between_halves_of_sp: false,
        findings: Vec::new(),
    };
}

impl Check for Abi<'_> {
    fn start(&mut self, _: &mut State, _: &Case, _: bool) {
        self.seen = Seen::NOTHING;
    }

    fn step(&mut self, machine: &mut Machine, step: &Step) {
        let (seen, Step { pc, instruction, effects, .. }) = (&mut self.seen, *step);
        effects.writes.iter().map(Cell::index).for_each(|cell| seen.writers[cell] = Some(pc));
        seen.reads_interrupt_flag |= effects.reads.contains(INTERRUPT_FLAG);
        seen.last_return = None;
        match instruction.flow() {
            Flow::Call if !instruction.reserves_stack() => seen.depth += 1,
            Flow::Return if seen.depth > 0 => seen.depth -= 1,
            Flow::Return => seen.last_return = Some((pc, machine.state.sp)),
            _ => {}
        }
        if let Some(half) = machine.core().half_of_sp_written_by(instruction) {
            self.follow_write_of_sp(machine, step, half);
        }
        if instruction.has_undefined_result() {
            let deed = "moves a pointer that is also its operand, so the manual leaves the result \
                        undefined";
            self.blame(machine, Severity::Error, "undefined-operands", deed);
        }
    }

    fn judge(&mut self, ended: &mut Ended) -> Option<Vec<Finding>> {
        let mut findings = std::mem::take(&mut self.seen.findings);
        if !ended.has_returned() {
            findings.extend(self.missing_return(&ended.run.stop));
            return findings.iter().any(Finding::is_error).then_some(findings);
        }
        let state = &ended.runner.machine.state;
        let is_kept = |cell: &Cell| !self.plan.options.may_clobber(*cell);
        for cell in preserved_cells(ended.runner.machine.core()).filter(is_kept) {
            let (expected, actual) = (ended.runner.entered_with(cell), state.get(cell));
            if actual != expected {
                findings.push(self.not_restored(cell, expected, actual, ended.returned_by));
            }
        }
        let pushed = ended.runner.machine.core().return_address_bytes;
        let expected = self.entry_sp() + u16::from(pushed);
        if state.sp != expected {
            let at = self.seen.writers[Cell::StackPointer.index()].or(ended.returned_by);
            findings.push(unbalanced(expected, state.sp).at(at));
        }
        findings.extend(self.lost_interrupts(ended));
        Some(findings)
    }

    fn conclude(&self, _: &Runs) -> Conclusion {
        let core = self.plan.core();
        let ramps = if core.has_far_data { ", the RAMP registers" } else { "" };
        let (zero, eind) =
            (core.version.convention().zero, if core.eind_mask != 0 { ", EIND" } else { "" });
        let mut summary =
            format!("call-saved registers, {zero}, SP{ramps}{eind} and the interrupt flag");
        summary
            .extend(self.plan.options.clobbers.map(|free| format!(", but it may clobber {free}")));
        Conclusion { summary, ..Conclusion::default() }
    }
}

impl<'a> Abi<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self { plan, seen: Seen::NOTHING }
    }

    fn entry_sp(&self) -> u16 {
        self.plan.layout.frame.start as u16 - 1
    }

    fn follow_write_of_sp(&mut self, machine: &mut Machine, step: &Step, half: u8) {
        let is_second = self.seen.is_between_halves_of_sp;
        let is_first =
            StackWrite::at(&machine.program.flash, step.pc, is_second) == StackWrite::FirstHalf;
        self.seen.is_between_halves_of_sp = is_first;
        // On the newer cores a write to SPL holds interrupts back, if SPH follows soon enough.
        let is_torn = match machine.core().version.has_interrupt_levels() {
            true => half == port::SPH && (is_first || is_second && !machine.holds_interrupts()),
            false => is_first,
        };
        if is_torn && !step.is_atomic && !self.plan.options.has_interrupts() {
            let deed = "writes half of SP without `cli`: an interrupt before the other half would \
                        push to the wrong place";
            self.blame(machine, Severity::Warning, "torn-sp", deed);
        }
    }

    /// Adds a finding about the instruction that is next, once however often it runs.
    fn blame(&mut self, machine: &mut Machine, severity: Severity, kind: &'static str, deed: &str) {
        let pc = machine.pc;
        if self.seen.findings.iter().all(|earlier| earlier.at != Some(pc)) {
            let finding = Finding::new(severity, kind, format!("{} {deed}", self.plan.quote(pc)));
            self.seen.findings.push(finding.at(pc).called_from(callers(machine)));
        }
    }

    fn not_restored(
        &self,
        cell: Cell,
        expected: u32,
        actual: u32,
        returned_by: Option<WordAddress>,
    ) -> Finding {
        let values = format!("is not restored: {expected:#04x} at entry, {actual:#04x} on return");
        let (kind, mut message) = match cell {
            Cell::Register(zero) if zero == self.plan.core().version.convention().zero => {
                ("zero-register", format!("{zero} is {actual:#04x} on return, and must be zero"))
            }
            Cell::Register(register) => ("call-saved-register", format!("{register} {values}")),
            Cell::Eind => ("eind", format!("EIND {values}")),
            Cell::Flag(_) if expected != 0 => (
                "interrupt-flag",
                "the interrupt flag is clear on return, and was set at entry".into(),
            ),
            Cell::Flag(_) => (
                "interrupts-enabled",
                "the interrupt flag is set on return, and was clear at entry".into(),
            ),
            page => ("ramp", format!("{} {values}", page.page_name())),
        };
        let writer = self.seen.writers[cell.index()];
        if let Some(writer) = writer {
            message += &format!("; {} wrote it last", self.plan.quote(writer));
            if self.plan.quote(writer) == "`reti`" {
                message += ", and a handler is best measured as it runs within its program";
            }
        }
        Finding::new(Severity::Error, kind, message).at(writer.or(returned_by))
    }

    /// Where interrupts are off in every run, a function that touches the flag is called once more
    /// with them on, to see whether they still are when it returns.
    fn lost_interrupts(&self, ended: &mut Ended) -> Option<Finding> {
        let writer = self.seen.writers[INTERRUPT_FLAG.index()];
        if self.plan.options.has_interrupts() || writer.is_none() && !self.seen.reads_interrupt_flag
        {
            return None;
        }
        ended.flips_interrupt_flag(self.plan.entry, true).then(|| {
            let culprit = writer.map_or("the function".into(), |writer| self.plan.quote(writer));
            let message = format!(
                "{culprit} turns interrupts off for a caller that had them on; save SREG before \
                 `cli`, and restore it before the return"
            );
            Finding::new(Severity::Warning, "interrupt-flag", message).at(writer)
        })
    }

    /// A fault and the limit speak for themselves, unless a return with the wrong SP led to them.
    fn missing_return(&self, stop: &Stop) -> Option<Finding> {
        match stop {
            Stop::Fault { .. } => {
                let (at, sp) = self.seen.last_return.filter(|&(_, sp)| sp != self.entry_sp())?;
                Some(unbalanced(self.entry_sp(), sp).at(at))
            }
            Stop::Exit { .. } | Stop::Sleep | Stop::Halt => {
                let message = format!("the function did not return: {}", ending(stop));
                Some(Finding::new(Severity::Error, "no-return", message))
            }
            _ => None,
        }
    }
}

fn unbalanced(expected: u16, actual: u16) -> Finding {
    let side = if actual < expected { "low" } else { "high" };
    let bytes = counted(actual.abs_diff(expected).into(), "byte");
    let message = format!("SP is not restored: it is {bytes} too {side} at the return");
    Finding::new(Severity::Error, "stack-pointer", message)
}
