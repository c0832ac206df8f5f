//! What `call` holds a function to: its result, the ABI, memory, and constant time.

pub mod abi;
pub mod arithmetic;
pub mod fence;
pub mod memory;
pub mod result;
pub mod returned;
pub mod secrecy;
pub mod timing;

use std::collections::BTreeMap;

use avrprof_isa::{WordAddress, decode_with};
use avrprof_report::{Check, Finding, Severity, Stop};
use avrprof_run::place;

use crate::CheckName;
use crate::bench::Outcome;
use crate::inspect::Inspector;
use crate::plan::Plan;

/// An unrolled kernel can repeat one mistake without end.
const MAX_FINDINGS: usize = 1000;

/// A run that was repeated to find out what went on in it.
pub struct Examined<'a> {
    pub outcome: Outcome,
    /// `None` if it was too long to interpret.
    pub inspector: Option<Inspector<'a>>,
    pub returned_by: Option<WordAddress>,
}

/// By number of run.
type Evidence<'a> = BTreeMap<u64, Examined<'a>>;

pub fn check(plan: &Plan, name: CheckName, summary: String, mut findings: Vec<Finding>) -> Check {
    findings.sort_by_key(|finding| finding.severity);
    if findings.len() > MAX_FINDINGS {
        let message = format!("{} more findings are left out", findings.len() - MAX_FINDINGS);
        findings.truncate(MAX_FINDINGS);
        findings.push(finding(plan, Severity::Note, None, message));
    }
    let passed = findings.iter().all(|finding| finding.severity != Severity::Error);
    Check { name: name.to_string(), passed, summary, findings }
}

pub fn finding(
    plan: &Plan,
    severity: Severity,
    at: Option<WordAddress>,
    message: String,
) -> Finding {
    let place = at.map(|at| place(plan.target.image().functions(), at.byte()));
    Finding { severity, address: at.unwrap_or(plan.entry).byte().0, place, message }
}

/// The instruction at `address`, as a message quotes it.
fn quote(plan: &Plan, address: WordAddress) -> String {
    let word = |address| plan.target.image().word(address).unwrap_or(0xffff);
    match decode_with(word(address), word(address.offset(1)), |_| true) {
        Some(instruction) => format!("`{instruction}`"),
        None => "an illegal opcode".to_owned(),
    }
}

/// What a function did instead of returning.
fn ending(stop: &Stop) -> String {
    match stop {
        Stop::Fault { message, .. } => format!("it faulted ({message})"),
        Stop::Exit { code } => format!("it exited with status {code}"),
        Stop::Limit => "it reached the cycle limit".into(),
        Stop::Sleep => "it went to sleep for good".into(),
        Stop::Halt => "it entered a loop that nothing ends".into(),
        Stop::Returned | Stop::Requested | Stop::Interrupted => "it was stopped".into(),
    }
}

/// Ascending offsets as `byte 3` or `bytes 0, 4-7`.
fn byte_ranges(offsets: &[usize]) -> String {
    const LISTED: usize = 8;
    let runs = offsets.chunk_by(|&before, &after| after == before + 1);
    let mut runs = runs.map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let mut listed: Vec<_> = runs.by_ref().take(LISTED).collect();
    listed.extend(runs.next().map(|_| "...".to_owned()));
    format!("{} {}", if offsets.len() == 1 { "byte" } else { "bytes" }, listed.join(", "))
}
