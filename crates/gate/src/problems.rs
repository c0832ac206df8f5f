//! What went wrong in a case's run, whatever its baseline says, and what it warned of.

use avrprof_report::proof::{Proof, Verdict};
use avrprof_report::wording::counted;
use avrprof_report::{Finding, Report, Severity, Stop, Warning, WarningKind};
use avrprof_run::unity;

use crate::keys::as_keys;

/// How much of the end of a program's output explains its failure.
const TRANSCRIPT_BYTES: usize = 1024;
const TRANSCRIPT_LINES: usize = 8;
const TRANSCRIPT_COLUMNS: usize = 160;
const BACKTRACE_LENGTH: usize = 6;
/// Unrolled code can repeat one warning in every copy.
const WARNINGS_OF_A_KIND: usize = 5;

/// After a warning of one of these kinds, the figures are not those that the case asks for.
const SPOILING: [WarningKind; 3] =
    [WarningKind::MissedStop, WarningKind::Reset, WarningKind::OpenRegion];

/// The end of what a program printed.
#[derive(Default)]
pub(crate) struct Transcript {
    end: Vec<u8>,
    /// How many lines it has begun in all.
    pub lines: u64,
    tests: unity::Reader,
}

impl Transcript {
    pub fn add(&mut self, bytes: &[u8]) {
        let before = [self.end.last().unwrap_or(&b'\n')].into_iter().chain(bytes).take(bytes.len());
        self.lines += before.filter(|&&byte| byte == b'\n').count() as u64;
        self.tests.read(bytes);
        self.end.extend_from_slice(bytes);
        self.end.drain(..self.end.len().saturating_sub(TRANSCRIPT_BYTES));
    }

    fn last_lines(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.end);
        let lines = text.lines().map(|line| format!("\n  printed: {line:.TRANSCRIPT_COLUMNS$}"));
        let lines = Vec::from_iter(lines);
        lines[lines.len().saturating_sub(TRANSCRIPT_LINES)..].to_vec()
    }
}

/// Each problem is a sentence, and then any number of lines of detail.
pub(crate) fn of(
    report: &Report,
    transcript: &Transcript,
    is_allowed: impl Fn(WarningKind) -> bool,
) -> Vec<String> {
    let cycles = report.cycles;
    let mut problems = Vec::from_iter(match &report.stop {
        Stop::Fault { message, .. } => Some(format!("it faulted at cycle {cycles}: {message}")),
        Stop::Limit => {
            Some(match report.warnings.iter().find(|it| it.kind == WarningKind::EndlessWait) {
                Some(wait) => format!("it was still running after {cycles} cycles: {wait}"),
                None => format!("it was still running at the limit of {cycles} cycles"),
            })
        }
        Stop::Exit { code } if *code != 0 => Some(format!("it exited with status {code}")),
        Stop::Exit { .. } | Stop::Halt | Stop::Sleep if report.call.is_some() => {
            Some("it ended the program, and never returned".into())
        }
        _ => None,
    });
    problems.extend(report.failures.iter().cloned());
    // Firmware that never ends has no status to tell of its tests.
    if let Some(failures @ 1..) = transcript.tests.clone().finish().counted_failures {
        problems.push(format!("Unity counted {}", counted(failures, "failure")));
    }
    for kind in SPOILING.into_iter().filter(|&kind| !is_allowed(kind)) {
        let warning = report.warnings.iter().find(|warning| warning.kind == kind);
        problems.extend(warning.map(|warning| match kind {
            WarningKind::MissedStop => warning.to_string(),
            _ => format!("{warning}\n  {}", how_to_allow(kind)),
        }));
    }
    if let Some(last) = problems.last_mut() {
        let places = report.backtrace.iter().take(BACKTRACE_LENGTH);
        last.extend(places.map(|place| format!("\n  in {place}")).chain(transcript.last_lines()));
    }
    for check in report.checks.iter().flatten().filter(|check| !check.passed) {
        let error = check.findings.iter().find(|finding| finding.severity == Severity::Error);
        let cause = error.map_or(String::new(), |finding| format!(": {}", explained(finding)));
        problems.push(format!("the {} check failed{cause}", check.name));
    }
    let failure = report.call.as_ref().and_then(|call| call.failure.as_ref());
    if let (Some(last), Some(failure)) = (problems.last_mut(), failure) {
        let record = report.call.as_ref().and_then(|call| call.record.as_ref());
        last.extend(record.map(|record| format!("\n  in {record}")));
        *last += &format!("\n  {}", failure.command);
    }
    problems
}

/// Each property that is not proved, in the same form.
pub(crate) fn of_proof(proof: &Proof) -> impl Iterator<Item = String> {
    proof.properties.iter().filter(|property| property.verdict != Verdict::Proved).map(|property| {
        let (verb, command) = match property.verdict {
            Verdict::Refuted => ("is refuted", proof.command.as_ref()),
            _ => ("is not proved", None),
        };
        let place = property.place.iter().map(|place| format!("\n  in {place}"));
        let details: String =
            place.chain(command.map(|command| format!("\n  {command}"))).collect();
        format!("the property {} {verb}: {}{details}", property.name, as_keys(&property.message))
    })
}

pub(crate) fn how_to_allow(kind: WarningKind) -> String {
    format!("if that is meant, add allow_warnings = [\"{}\"]", kind.name())
}

/// A finding, and below it the calls that lead to its instruction.
fn explained(finding: &Finding) -> String {
    let own = finding.place.iter().map(|place| (place, &finding.source));
    let callers = finding.callers.iter().map(|caller| (&caller.place, &caller.source));
    let lines = own.chain(callers).take(BACKTRACE_LENGTH).map(|(place, source)| match source {
        Some(source) => format!("\n  in {place}, {source}"),
        None => format!("\n  in {place}"),
    });
    [as_keys(&finding.message)].into_iter().chain(lines).collect()
}

/// The warnings of the run and of its checks.
pub(crate) fn warnings(report: &Report) -> Vec<Warning> {
    let mut all = report.warnings.clone();
    for check in report.checks.iter().flatten() {
        let findings = check.findings.iter().filter(|it| it.severity == Severity::Warning);
        all.extend(findings.map(|finding| {
            let kind = WarningKind::named(&finding.kind).or(WarningKind::named(&check.name));
            let (message, place) = (finding.message.clone(), finding.place.clone());
            Warning { kind: kind.unwrap_or_default(), message, place }
        }));
    }
    let mut kept: Vec<Warning> = Vec::new();
    for warning in all {
        if kept.iter().filter(|other| other.kind == warning.kind).count() < WARNINGS_OF_A_KIND {
            kept.push(Warning { message: as_keys(&warning.message), ..warning });
        }
    }
    kept
}
