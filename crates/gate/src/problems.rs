//! What went wrong in a case's run.

use avrprof_report::{Report, Severity, Stop};

/// How much of the end of a program's output explains its failure.
const TRANSCRIPT_BYTES: usize = 1024;
const TRANSCRIPT_LINES: usize = 8;
const BACKTRACE_LENGTH: usize = 6;

/// The end of what a program printed.
#[derive(Default)]
pub(crate) struct Transcript(Vec<u8>);

impl Transcript {
    pub fn add(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        self.0.drain(..self.0.len().saturating_sub(TRANSCRIPT_BYTES));
    }

    fn last_lines(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.0);
        let lines: Vec<_> = text.lines().map(|line| format!("  printed: {line}")).collect();
        lines[lines.len().saturating_sub(TRANSCRIPT_LINES)..].to_vec()
    }
}

/// Each problem is a sentence, and then any number of lines of detail.
pub(crate) fn problems(report: &Report, transcript: &Transcript) -> Vec<String> {
    let cycles = report.cycles;
    let ending = match &report.stop {
        Stop::Fault { message, .. } => Some(format!("it faulted at cycle {cycles}: {message}")),
        Stop::Limit => Some(format!("it was still running at the limit of {cycles} cycles")),
        Stop::Exit { code } if *code != 0 => Some(format!("it exited with status {code}")),
        Stop::Exit { .. } | Stop::Halt | Stop::Sleep if report.call.is_some() => {
            Some("it ended the program, and never returned".into())
        }
        _ => None,
    };
    let mut problems = Vec::from_iter(ending.map(|sentence| {
        let places =
            report.backtrace.iter().take(BACKTRACE_LENGTH).map(|place| format!("  in {place}"));
        [sentence]
            .into_iter()
            .chain(places)
            .chain(transcript.last_lines())
            .collect::<Vec<_>>()
            .join("\n")
    }));
    for check in report.checks.iter().flatten().filter(|check| !check.passed) {
        let error = check.findings.iter().find(|finding| finding.severity == Severity::Error);
        let cause = error.map_or(String::new(), |finding| format!(": {}", finding.message));
        problems.push(format!("the {} check failed{cause}", check.name));
    }
    let failure = report.call.as_ref().and_then(|call| call.failure.as_ref());
    if let (Some(last), Some(failure)) = (problems.last_mut(), failure) {
        *last += &format!("\n  {}", failure.command);
    }
    problems
}
