//! The head of a report: what ran, how it ended, and its headline figures.

use avrprof_report::{Report, Stop};

use super::view::{LONGEST_NAME, View};
use crate::doc::{Document, Fact, Line, Section, Span, Tone};
use crate::{escape, number};

/// How a run ended, in a few words.
pub fn outcome(stop: &Stop) -> String {
    match stop {
        Stop::Returned => "returned".into(),
        Stop::Exit { code } => format!("exited with status {code}"),
        Stop::Sleep => "went to sleep for good".into(),
        Stop::Halt => "halted".into(),
        Stop::Requested => "stopped as asked".into(),
        Stop::Failed => "failed".into(),
        Stop::Interrupted => "interrupted".into(),
        Stop::Limit => "reached the cycle limit".into(),
        Stop::Fault { .. } => "faulted".into(),
    }
}

/// The calls that were under way when a run ended, one on a line, and a recursion on one.
pub fn backtrace(report: &Report) -> Vec<Line> {
    let (innermost, callers) = report.backtrace.split_at(report.backtrace.len().min(1));
    let runs = innermost.chunks(1).chain(callers.chunk_by(PartialEq::eq));
    let lines = runs.enumerate().map(|(depth, run)| {
        let place = &run[0];
        let lead = if depth == 0 { "  at  " } else { "  from" };
        let line = Line::from(
            Span::new(format!("{lead} {:#07x}  ", place.address)).tone(Tone::Dim),
        )
        .and(Span::code(escape::shortened(&escape::visible(&place.to_string()), LONGEST_NAME)));
        if run.len() > 1 { line.and(Span::new(", recursively").tone(Tone::Dim)) } else { line }
    });
    lines.collect()
}

pub(super) fn document(view: &View) -> Document {
    let report = view.report;
    let (title, program) = match &report.call {
        Some(call) => (format!("{}({})", call.function, arguments(&call.arguments)), true),
        None if report.program.is_empty() => ("Profile".to_owned(), false),
        None => (report.program.clone(), false),
    };
    let mut setting = number::part(&report.mcu);
    if report.frequency > 0 {
        setting += &format!(" at {}", number::frequency(report.frequency));
    }
    if program && !report.program.is_empty() {
        setting = format!("{} · {setting}", report.program);
    }
    let tone = match report.stop {
        _ if !report.failures.is_empty() => Tone::Bad,
        Stop::Exit { code: 0 } => Tone::Dim,
        Stop::Fault { .. } | Stop::Limit | Stop::Exit { .. } => Tone::Bad,
        Stop::Interrupted => Tone::Warning,
        _ => Tone::Dim,
    };
    let setting = Line::from(Span::new(setting + " · ").tone(Tone::Dim));

    let mut document = Document::new(&title);
    document.subtitle(setting.and(Span::new(outcome(&report.stop)).tone(tone)));
    notices(document.section("").facts(facts(view)), report);
    document
}

fn arguments(arguments: &[String]) -> String {
    let short: Vec<_> = arguments.iter().map(|argument| escape::shortened(argument, 24)).collect();
    short.join(", ")
}

fn facts(view: &View) -> Vec<Fact> {
    let report = view.report;
    let body =
        |figure: Option<String>| figure.map(|text| format!("body {text}")).unwrap_or_default();
    let mut facts = vec![
        Fact::new("cycles", number::grouped(report.cycles))
            .detail(body(report.body.map(|body| number::grouped(body.cycles)))),
    ];
    if report.frequency > 0 {
        facts.push(Fact::new("time", number::time(report.elapsed(), report.frequency)));
    }
    if report.sleep_cycles > 0 {
        let asleep = Fact::new("asleep", number::percent(report.sleep_cycles, report.cycles));
        facts.push(asleep.detail(number::counted(report.sleep_cycles, "cycle")));
    }
    facts.extend([
        Fact::new("instructions", number::grouped(report.instructions))
            .detail(body(report.body.map(|body| number::grouped(body.mix.total())))),
        Fact::new("stack", number::bytes(report.stack_bytes))
            .detail(body(report.body.map(|body| number::bytes(body.stack_bytes)))),
        Fact::new("code", number::bytes(report.code_bytes))
            .detail(body(report.body.map(|body| number::bytes(body.code_bytes)))),
    ]);
    if let Some(data) = report.data_bytes.filter(|data| data.total() > 0) {
        let place = match (data.flash, data.ram) {
            (0, _) => "in RAM".into(),
            (_, 0) => "in flash".into(),
            (_, ram) => format!("{} in RAM", number::grouped(ram.into())),
        };
        facts.push(Fact::new("data", number::bytes(data.total())).detail(place));
    }
    if let Some(call) = &report.call {
        let (verdict, tone) = match report.checks.as_deref().unwrap_or_default() {
            [] => ("none", Tone::Dim),
            _ if !report.checks_passed() => ("FAILED", Tone::Bad),
            _ if report.stop == Stop::Returned => ("passed", Tone::Good),
            _ => ("unfinished", Tone::Warning),
        };
        facts.push(
            Fact::new("checks", verdict).tone(tone).detail(number::counted(call.runs, "run")),
        );
    }
    facts
}

fn notices(section: &mut Section, report: &Report) {
    let cycle = number::grouped(report.cycles);
    match &report.stop {
        Stop::Fault { message, .. } => {
            section.notice(Tone::Bad, "fault", format!("{message} (cycle {cycle})"));
        }
        Stop::Limit => {
            section.notice(Tone::Bad, "limit", format!("still running after {cycle} cycles"));
        }
        _ => {}
    }
    for failure in &report.failures {
        section.notice(Tone::Bad, "failed", failure.as_str());
    }
    if !report.backtrace.is_empty() {
        section.code(backtrace(report));
    }
    for warning in &report.warnings {
        let mut line = Line::from(warning.message.as_str());
        if let Some(place) = &warning.place {
            line = line.and(" (at ").and(Span::code(place.to_string())).and(")");
        }
        section.notice(Tone::Warning, "warning", line);
    }
    for note in &report.notes {
        section.notice(Tone::Hue(4), "note", note.as_str());
    }
}
