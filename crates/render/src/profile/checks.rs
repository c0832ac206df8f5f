//! The runs of a direct call, and what its checks found.

use avrprof_analysis::report::Severity;

use super::View;
use crate::doc::{Document, Line, Span, Tone};
use crate::number;

pub(super) fn add(document: &mut Document, view: &View) {
    let Some(call) = &view.report.call else { return };
    let section = document.section(&format!("Checks, over {}", number::counted(call.runs, "run")));
    for check in view.report.checks.iter().flatten() {
        let (verdict, tone) =
            if check.passed { ("passed", Tone::Good) } else { ("FAILED", Tone::Bad) };
        section
            .paragraph(Line::from(Span::new(verdict).tone(tone)).and(format!(" {}", check.name)));
        for finding in &check.findings {
            let (label, tone) = match finding.severity {
                Severity::Error => ("error", Tone::Bad),
                Severity::Warning => ("warning", Tone::Warning),
                Severity::Note => ("note", Tone::Hue(4)),
            };
            section.notice(tone, label, finding.message.as_str());
        }
    }
}
