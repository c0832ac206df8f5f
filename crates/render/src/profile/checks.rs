//! The runs of a direct call, and what its checks found.

use std::collections::BTreeMap;

use avrprof_report::{Call, Check, FailingCase, Finding, Mismatch, NotChecked, Place, Severity};

use super::view::{LONGEST_NAME, View, sum};
use crate::doc::{Cell, Document, Line, Section, Span, Table, Tone};
use crate::{Format, escape, number};

const BYTES_PER_ROW: usize = 24;
/// Of a longer result, only so many rows are shown, and only those with a wrong byte.
const MAX_ROWS: usize = 4;
/// So many like findings are shown as one, and fewer are each shown in full.
const LEAST_GROUP: usize = 4;
/// How many of a group's other instructions are named.
const LISTED_IN_GROUP: usize = 6;

pub(super) fn add(document: &mut Document, view: &View) {
    let Some(call) = &view.report.call else { return };
    let checks = view.report.checks.as_deref().unwrap_or_default();
    if !checks.is_empty() || !call.not_checked.is_empty() {
        let title = format!("Checks, over {}", number::counted(call.runs, "run"));
        let section = document.section(&title);
        for check in checks {
            section.paragraph(verdict(check));
        }
        for check in &call.not_checked {
            section.paragraph(no_verdict(check));
        }
        for check in checks {
            findings(section, check, view);
        }
    }
    if let Some(failure) = &call.failure {
        failing_case(document, failure, call);
    }
    spread(document, call);
}

fn verdict(check: &Check) -> Line {
    let (word, tone) = if check.passed { ("passed", Tone::Good) } else { ("FAILED", Tone::Bad) };
    Line::from(Span::new(word).tone(tone))
        .and(format!("  {:<15}", check.name))
        .and(Span::new(&check.summary).tone(Tone::Dim))
}

fn no_verdict(check: &NotChecked) -> Line {
    Span::new(format!("-       {:<15}not checked: {}", check.name, check.reason))
        .tone(Tone::Dim)
        .into()
}

fn findings(section: &mut Section, check: &Check, view: &View) {
    let groups = grouped(&check.findings);
    for group in groups.iter().take(view.options.top) {
        let (finding, others) = (group[0], &group[1..]);
        let (label, tone) = match finding.severity {
            Severity::Error => ("error", Tone::Bad),
            Severity::Warning => ("warning", Tone::Warning),
            Severity::Note => ("note", Tone::Hue(4)),
        };
        let mut line = Line::default();
        if let Some(at) = &finding.place {
            let place = place(at, finding.source.clone().or_else(|| source(at, view)).as_deref());
            line = line.and(Span::code(place).tone(Tone::Strong)).and(": ");
        }
        let mut text = finding.message.clone();
        for (depth, caller) in finding.callers.iter().enumerate() {
            text += if depth == 0 { "; called from " } else { ", from " };
            text += &place(&caller.place, caller.source.as_deref());
        }
        if !others.is_empty() {
            text += &format!("; and {} more like it: {}", others.len(), instructions(others));
        }
        // Messages quote instructions and names between backticks.
        for (index, piece) in text.split('`').enumerate() {
            line = line.and(if index % 2 == 0 { Span::new(piece) } else { quoted(piece, view) });
        }
        section.notice(tone, label, line);
    }
    let left_out = groups.iter().skip(view.options.top).map(Vec::len).sum();
    view.omitted(section, left_out, &format!("{} finding", check.name));
}

/// Unrolled code repeats a mistake in every copy. Findings are alike if they are of one kind, in one
/// function that was called from one place.
fn grouped(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let key = |finding: &'_ Finding| {
        let function =
            finding.place.as_ref().filter(|_| !finding.kind.is_empty())?.function.clone();
        let caller = finding.callers.first().map(|caller| caller.place.address);
        Some((finding.severity, finding.kind.clone(), finding.balanced, function, caller))
    };
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    findings.iter().for_each(|finding| alike.entry(key(finding)).or_default().push(finding));
    let group = |finding| match key(finding).and_then(|key| alike.get(&Some(key))) {
        Some(group) if group.len() >= LEAST_GROUP => {
            std::ptr::eq(group[0], finding).then(|| group.clone())
        }
        _ => Some(vec![finding]),
    };
    findings.iter().filter_map(group).collect()
}

/// Each finding's instruction, as its message quotes it, and its address.
fn instructions(findings: &[&Finding]) -> String {
    let named = findings.iter().take(LISTED_IN_GROUP).map(|finding| {
        let quote = finding.message.split('`').nth(1).map(|quote| format!("`{quote}` at "));
        format!("{}{:#06x}", quote.unwrap_or_default(), finding.address)
    });
    let rest = (findings.len() > LISTED_IN_GROUP).then(|| "...".to_owned());
    named.chain(rest).collect::<Vec<_>>().join(", ")
}

/// A terminal has no second font to set code apart with.
fn quoted(code: &str, view: &View) -> Span {
    if view.format == Format::Text { Span::new(format!("`{code}`")) } else { Span::code(code) }
}

/// An instruction by function, address and source line.
fn place(place: &Place, source: Option<&str>) -> String {
    let name = escape::shortened(&place.to_string(), LONGEST_NAME).into_owned();
    let source = source.map(|source| format!(", {source}")).unwrap_or_default();
    format!("{name} ({:#06x}{source})", place.address)
}

/// The findings of avrprof 0.1.0 have no source line, but the instructions that ran do.
fn source(place: &Place, view: &View) -> Option<String> {
    let source = view.report.address(place.address)?.source.as_ref()?;
    Some(format!("{}:{}", view.report.sources.get(source.file as usize)?.path, source.line))
}

fn failing_case(document: &mut Document, failure: &FailingCase, call: &Call) {
    let run =
        call.record.clone().unwrap_or_else(|| format!("run {}", number::grouped(failure.run)));
    let section = document.section(&format!("The failure, from {run}"));
    if let Some(count @ 2..) = failure.failing_records {
        section.paragraph(format!(
            "It is the first of {} that fail.",
            number::counted(count, "record")
        ));
    }
    for mismatch in &failure.mismatches {
        section.paragraph(match (mismatch.argument, &mismatch.variable) {
            (Some(index), _) => format!("On the arguments below, argument {index} ends as:"),
            (_, Some(name)) => format!("On the arguments below, the variable {name} ends as:"),
            _ => "On the arguments below, the returned value is:".to_owned(),
        });
        section.code(comparison(mismatch));
    }
    section.paragraph("To repeat it:").code([Span::code(&failure.command)]);
    section.remark("Add --trace to list its instructions, or --gdb 1234 to step through them.");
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
