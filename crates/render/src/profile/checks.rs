//! The runs of a direct call, and what its checks found.

use avrprof_report::{Call, Check, FailingCase, Finding, Mismatch, Severity};

use super::{View, sum};
use crate::doc::{Cell, Document, Line, Section, Span, Table, Tone};
use crate::{Format, escape, number};

const BYTES_PER_ROW: usize = 24;
/// Of a longer result, only so many rows are shown, and only those with a wrong byte.
const MAX_ROWS: usize = 4;

pub(super) fn add(document: &mut Document, view: &View) {
    let Some(call) = &view.report.call else { return };
    let checks = view.report.checks.as_deref().unwrap_or_default();
    if !checks.is_empty() {
        let title = format!("Checks, over {}", number::counted(call.runs, "run"));
        let section = document.section(&title);
        for check in checks {
            section.paragraph(verdict(check));
        }
        for check in checks {
            findings(section, check, view);
        }
    }
    if let Some(failure) = &call.failure {
        failing_case(document, failure);
    }
    spread(document, call);
}

fn verdict(check: &Check) -> Line {
    let (word, tone) = if check.passed { ("passed", Tone::Good) } else { ("FAILED", Tone::Bad) };
    Line::from(Span::new(word).tone(tone))
        .and(format!("  {:<15}", check.name))
        .and(Span::new(&check.summary).tone(Tone::Dim))
}

fn findings(section: &mut Section, check: &Check, view: &View) {
    for finding in check.findings.iter().take(view.options.top) {
        let (label, tone) = match finding.severity {
            Severity::Error => ("error", Tone::Bad),
            Severity::Warning => ("warning", Tone::Warning),
            Severity::Note => ("note", Tone::Hue(4)),
        };
        let mut line = Line::default();
        if let Some(place) = place(finding, view) {
            line = line.and(Span::code(place).tone(Tone::Strong)).and(": ");
        }
        // Messages quote instructions and names between backticks.
        for (index, piece) in finding.message.split('`').enumerate() {
            line = line.and(if index % 2 == 0 { Span::new(piece) } else { quoted(piece, view) });
        }
        section.notice(tone, label, line);
    }
    let left_out = check.findings.len().saturating_sub(view.options.top);
    view.omitted(section, left_out, &format!("{} finding", check.name));
}

/// A terminal has no second font to set code apart with.
fn quoted(code: &str, view: &View) -> Span {
    if view.format == Format::Text { Span::new(format!("`{code}`")) } else { Span::code(code) }
}

/// The instruction at fault, by function, address and source line.
fn place(finding: &Finding, view: &View) -> Option<String> {
    let (place, report) = (finding.place.as_ref()?, view.report);
    let executed = report.addresses.binary_search_by_key(&place.address, |at| at.address).ok();
    let source = executed.and_then(|index| report.addresses[index].source.as_ref());
    let line = source.and_then(|source| {
        Some(format!(", {}:{}", report.sources.get(source.file as usize)?.path, source.line))
    });
    let name = escape::shortened(&place.to_string(), 48).into_owned();
    Some(format!("{name} ({:#06x}{})", place.address, line.unwrap_or_default()))
}

fn failing_case(document: &mut Document, failure: &FailingCase) {
    let section =
        document.section(&format!("The failure, from run {}", number::grouped(failure.run)));
    for mismatch in &failure.mismatches {
        section.paragraph(match mismatch.argument {
            Some(index) => format!("On the arguments below, argument {index} ends as:"),
            None => "On the arguments below, the returned value is:".to_owned(),
        });
        section.code(comparison(mismatch));
    }
    section.paragraph("To repeat it:").code([Span::code(&failure.command)]);
}

/// Expected over actual, in memory order, with the wrong bytes marked.
fn comparison(mismatch: &Mismatch) -> Vec<Line> {
    let bytes = |hex: &str| -> Vec<String> {
        hex.as_bytes().chunks(2).map(|pair| String::from_utf8_lossy(pair).into_owned()).collect()
    };
    let pairs: Vec<_> =
        bytes(&mismatch.expected).into_iter().zip(bytes(&mismatch.actual)).collect();
    let is_short = pairs.len() <= MAX_ROWS * BYTES_PER_ROW;
    let rows = pairs.chunks(BYTES_PER_ROW).enumerate();
    let mut rows = rows.filter(|(_, row)| is_short || row.iter().any(|(right, got)| right != got));
    let mut lines = Vec::new();
    for (index, row) in rows.by_ref().take(MAX_ROWS) {
        let label = |text: String| Line::from(Span::code(format!("{text:>18} ")).tone(Tone::Dim));
        let offset = format!("byte {}", index * BYTES_PER_ROW);
        let mut expected = label(format!("{offset:<10}expected"));
        let (mut actual, mut marks) = (label("actual".into()), label(String::new()));
        for (right, got) in row {
            let (tone, mark) = if right == got { (Tone::Plain, "  ") } else { (Tone::Bad, "^^") };
            expected = expected.and(Span::code(format!(" {right}")));
            actual = actual.and(Span::code(format!(" {got}")).tone(tone));
            marks = marks.and(Span::code(format!(" {mark}")).tone(tone));
        }
        lines.extend([expected, actual, marks]);
    }
    lines.extend(
        rows.next().map(|_| Span::new("and more bytes after these").tone(Tone::Dim).into()),
    );
    lines
}

fn spread(document: &mut Document, call: &Call) {
    let Some(most) = call.spread.iter().map(|bin| bin.runs).max() else { return };
    let runs = sum(call.spread.iter().map(|bin| bin.runs));
    let mut table = Table::new(["cycles", "runs", "share", ""]);
    for bin in &call.spread {
        let mut range = number::grouped(bin.min_cycles);
        if bin.max_cycles != bin.min_cycles {
            range += &format!(" to {}", number::grouped(bin.max_cycles));
        }
        table.row([
            Cell::number(range, bin.min_cycles as f64),
            bin.runs.into(),
            Cell::percent(bin.runs, runs),
            Cell::bar(bin.runs, most),
        ]);
    }
    document.section("Spread of cycles").table(table);
}
