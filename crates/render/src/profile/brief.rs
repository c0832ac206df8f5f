//! How a run ended, for a terminal that does not get the report.

use avrprof_report::{Report, Stop};

use super::{backtrace, outcome};
use crate::doc::{Document, Tone};
use crate::number;

/// One line, and after a fault, a failure or a limit the backtrace.
pub fn brief(report: &Report) -> String {
    let mut details = Document::new("");
    let section = details.section("");
    if let Stop::Fault { message, .. } = &report.stop {
        let cycle = number::grouped(report.cycles);
        section.notice(Tone::Bad, "fault", format!("{message} (cycle {cycle})"));
    }
    for failure in &report.failures {
        section.notice(Tone::Bad, "failed", failure.as_str());
    }
    let notes: String =
        report.notes.iter().map(|note| format!("; simulated with {note}")).collect();
    let headline = format!(
        "{} after {} ({} at {}), with {} of stack{notes}\n",
        outcome(&report.stop),
        number::counted(report.cycles, "cycle"),
        number::time(report.elapsed(), report.frequency),
        number::frequency(report.frequency),
        number::bytes(report.stack_bytes),
    );
    if report.backtrace.is_empty() && report.failures.is_empty() {
        return headline;
    }
    section.code(backtrace(report));
    headline + &details.text()
}
