//! What avr-gcc's calling convention asks of a function when it returns.

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Flag, Reg};
use avrprof_report::wording::counted;
use avrprof_report::{Finding, Severity, Stop};

use super::{Evidence, Examined, ending, finding, quote};
use crate::layout::Layout;
use crate::plan::Plan;
use crate::runner::Runner;

/// Something that a function left other than it should.
#[derive(Clone, Copy)]
pub struct Breach {
    cell: Cell,
    expected: u32,
    actual: u32,
}

/// `runner` has just returned.
pub fn breaches(runner: &Runner, layout: &Layout) -> Vec<Breach> {
    let kept = Reg::all().filter(|&register| register.is_call_saved() || register == Reg::R1);
    let registers = kept.map(|r| (Cell::Register(r), runner.entered_with[r.index()].into()));
    let pushed = runner.machine.config().part.return_address_bytes;
    let others =
        [(Cell::StackPointer, entry_sp(layout) + u32::from(pushed)), (Cell::Flag(Flag::I), 0)];
    let breach = |(cell, expected)| {
        let actual = runner.machine.state.get(cell);
        (actual != expected).then_some(Breach { cell, expected, actual })
    };
    registers.chain(others).filter_map(breach).collect()
}

fn entry_sp(layout: &Layout) -> u32 {
    layout.frame.start as u32 - 1
}

pub fn conclude(plan: &Plan, evidence: &Evidence) -> (String, Vec<Finding>) {
    let findings = |examined: &Examined| -> Vec<_> {
        let breaches = examined.outcome.breaches.iter();
        let described = breaches.map(|&breach| describe(plan, examined, breach));
        described.chain(missing_return(plan, examined)).collect()
    };
    let first = evidence.values().map(findings).find(|findings| !findings.is_empty());
    let warnings = [interrupts_left_off, torn_sp]
        .map(|warning| evidence.values().find_map(|examined| warning(plan, examined)));
    let findings = first.into_iter().flatten().chain(warnings.into_iter().flatten()).collect();
    ("call-saved registers, r1, SP and the interrupt flag".into(), findings)
}

/// Interrupts are off at entry, so this breaks no run here, only callers that have them on.
fn interrupts_left_off(plan: &Plan, examined: &Examined) -> Option<Finding> {
    let returned = examined.outcome.run.stop == Stop::Returned;
    let at = examined.inspector.as_ref()?.shielded_by.filter(|_| returned)?;
    let message = "`cli` turns interrupts off, and SREG is not restored before the return";
    Some(finding(plan, Severity::Warning, Some(at), message.into()))
}

/// This too breaks only callers that have interrupts on.
fn torn_sp(plan: &Plan, examined: &Examined) -> Option<Finding> {
    let at = examined.inspector.as_ref()?.tears_sp?;
    let message = format!(
        "{} writes half of SP without `cli`: an interrupt before the other half would push to the \
         wrong place",
        quote(plan, at)
    );
    Some(finding(plan, Severity::Warning, Some(at), message))
}

fn describe(plan: &Plan, examined: &Examined, breach: Breach) -> Finding {
    let Breach { cell, expected, actual } = breach;
    let mut message = match cell {
        Cell::Register(Reg::R1) => format!("r1 is {actual:#04x} on return, and must be zero"),
        Cell::Register(register) => {
            format!("{register} is not restored: {expected:#04x} at entry, {actual:#04x} on return")
        }
        Cell::StackPointer => unbalanced(expected, actual),
        _ => "the interrupt flag is set on return, and was clear at entry".to_owned(),
    };
    let writer = examined.inspector.as_ref().and_then(|inspector| inspector.writer(cell));
    if let Some(writer) = writer.filter(|_| cell != Cell::StackPointer) {
        message += &format!("; {} wrote it last", quote(plan, writer));
    }
    finding(plan, Severity::Error, writer.or(examined.returned_by), message)
}

fn unbalanced(expected: u32, actual: u32) -> String {
    let side = if actual < expected { "low" } else { "high" };
    let bytes = counted(actual.abs_diff(expected).into(), "byte");
    format!("SP is not restored: it is {bytes} too {side} at the return")
}

/// A fault and the limit speak for themselves, unless a return with the wrong SP led to them.
fn missing_return(plan: &Plan, examined: &Examined) -> Option<Finding> {
    let last_return = examined.inspector.as_ref().and_then(|inspector| inspector.last_return);
    let entry_sp = entry_sp(&plan.layout);
    let (at, message) = match &examined.outcome.run.stop {
        Stop::Fault { .. } => {
            let (at, sp) = last_return.filter(|&(_, sp)| u32::from(sp) != entry_sp)?;
            (Some(at), unbalanced(entry_sp, sp.into()))
        }
        stop @ (Stop::Exit { .. } | Stop::Sleep | Stop::Halt) => {
            (None, format!("the function did not return: {}", ending(stop)))
        }
        _ => return None,
    };
    Some(finding(plan, Severity::Error, at, message))
}
