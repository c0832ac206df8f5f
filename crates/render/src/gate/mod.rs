//! The report of `gate`: for people, and for the services that CI feeds.

mod reasons;
mod services;

use avrprof_report::baseline::Baseline;
use avrprof_report::gate::{CaseReport, GateReport, Measure, Verdict};

use crate::doc::{Cell, Document, Line, Section, Span, Table, Tone};
use crate::{Format, Unsupported, diff, number};

pub const FORMATS: &[Format] = &[
    Format::Text,
    Format::Json,
    Format::Markdown,
    Format::Html,
    Format::Github,
    Format::Junit,
    Format::Bencher,
    Format::BenchmarkAction,
];

/// The functions shown for one failed case.
const TOP_FUNCTIONS: usize = 8;

pub fn render(report: &GateReport, format: Format) -> Result<String, Unsupported> {
    Ok(match format {
        Format::Json => crate::json(report),
        Format::Github => services::annotations(report),
        Format::Junit => services::junit(report),
        Format::Bencher => services::bencher(report),
        Format::BenchmarkAction => services::benchmark_action(report),
        // A terminal's reader starts from the end, and a page's from the top.
        Format::Text => document(report, Headline::Last).text(),
        _ => document(report, Headline::First).render(format)?,
    })
}

/// The baseline's file, with one line for each figure and each function, to review well in git.
pub fn baseline(baseline: &Baseline) -> String {
    crate::json::spread(baseline, 4)
}

/// What failed and why, for the log of a job whose report went to a file or a service.
pub fn brief(report: &GateReport) -> String {
    let mut document = Document::new("");
    explain_failures(&mut document, report);
    conclude(document.section(""), report);
    document.text()
}

#[derive(PartialEq)]
enum Headline {
    First,
    Last,
}

fn document(report: &GateReport, headline: Headline) -> Document {
    let mut document = Document::new(if headline == Headline::First { "avrprof gate" } else { "" });
    if headline == Headline::First {
        conclude(document.section(""), report);
    }
    document.section("").table(overview(report));
    explain_failures(&mut document, report);
    if headline == Headline::Last {
        conclude(document.section(""), report);
    }
    document
}

fn overview(report: &GateReport) -> Table {
    let titles = ["case", "verdict", "cycles", "change", "%", "stack", "change", "code", "change"];
    let mut table = Table::new(titles).sortable();
    for case in &report.cases {
        let (verdict, tone) = match case.verdict {
            Verdict::Unchanged => ("ok", Tone::Dim),
            Verdict::Improved => ("improved", Tone::Good),
            Verdict::Grew => ("grew", Tone::Warning),
            Verdict::New => ("new", Tone::Good),
            Verdict::Failed => ("FAILED", Tone::Bad),
            Verdict::Interrupted => ("not run", Tone::Warning),
        };
        let mut cells = vec![Cell::code(&case.name), Cell::from(verdict).tone(tone)];
        for (index, measure) in case.measures.iter().take(3).enumerate() {
            let change = measure.change().filter(|change| change.growth() != 0);
            cells.extend([measure.value.into(), change.map(diff::growth).unwrap_or_default()]);
            if index == 0 {
                cells.push(
                    change.map(|by| Cell::percent_change(by.old, by.new)).unwrap_or_default(),
                );
            }
        }
        table.row(cells);
    }
    table
}

fn explain_failures(document: &mut Document, report: &GateReport) {
    for case in with_verdict(report, Verdict::Failed) {
        let section = document.section(&case.name);
        for reason in reasons::of_failure(case) {
            let mut lines = reason.lines();
            section.notice(Tone::Bad, "failed", lines.next().unwrap_or_default());
            let details: Vec<_> = lines.collect();
            if !details.is_empty() {
                section.code(details);
            }
        }
        if let Some(changes) = &case.changes {
            diff::functions(
                section,
                changes.functions.iter().filter(|function| function.is_own()),
                TOP_FUNCTIONS,
            );
            section.table(diff::classes(changes));
        }
    }
}

fn conclude(section: &mut Section, report: &GateReport) {
    for warning in &report.warnings {
        section.notice(Tone::Warning, "warning", warning.as_str());
    }
    let (label, tone) = if report.passed { ("passed", Tone::Good) } else { ("failed", Tone::Bad) };
    section.notice(tone, label, headline(report));
    let update = || Span::code("avrprof gate --update");
    let moved = |measure: &Measure| !measure.passed && !reasons::is_over_ceiling(measure);
    if report.cases.iter().flat_map(|case| &case.measures).any(moved) {
        section.notice(
            Tone::Hue(4),
            "help",
            Line::from("if the change is meant, accept it with ").and(update()),
        );
    } else if report.passed && !report.update && with_verdict(report, Verdict::Improved).count() > 0
    {
        section.notice(
            Tone::Hue(4),
            "help",
            Line::from("the baseline can be tightened with ").and(update()),
        );
    }
}

/// The verdicts in numbers, and what became of the baseline.
fn headline(report: &GateReport) -> String {
    let kinds = [
        (Verdict::Failed, "failed"),
        (Verdict::Interrupted, "not run"),
        (Verdict::Grew, if report.update { "grew" } else { "grew within limits" }),
        (Verdict::Improved, "improved"),
        (Verdict::New, "new"),
        (Verdict::Unchanged, "unchanged"),
    ];
    let counts =
        kinds.iter().map(|&(verdict, words)| (with_verdict(report, verdict).count(), words));
    let counts: Vec<_> = counts
        .filter(|&(count, _)| count > 0)
        .map(|(count, words)| format!("{count} {words}"))
        .collect();
    let fate = match (report.update, report.passed) {
        (false, _) => String::new(),
        (true, true) => format!("; wrote {}", report.baseline),
        (true, false) => format!("; {} was not written", report.baseline),
    };
    format!(
        "of {}, {}{fate}",
        number::counted(report.cases.len() as u64, "case"),
        counts.join(", ")
    )
}

fn with_verdict(report: &GateReport, verdict: Verdict) -> impl Iterator<Item = &CaseReport> {
    report.cases.iter().filter(move |case| case.verdict == verdict)
}
