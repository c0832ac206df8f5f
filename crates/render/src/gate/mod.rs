//! The report of `gate`: for people, and for the services that CI feeds.

mod reasons;
mod services;

use std::collections::BTreeMap;

use avrprof_report::baseline::Baseline;
use avrprof_report::gate::{CaseReport, GateReport, Measure, Verdict};
use avrprof_report::wording::listed;

use self::reasons::{headline, is_absent, with_verdict};
use crate::doc::{Cell, Document, Line, Section, Span, Table, Tone};
use crate::{Format, Unsupported, diff};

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

/// The figures of the overview and their titles. The last is left out if no case has any.
const COLUMNS: [(&str, &str); 4] = [
    ("cycles", "cycles"),
    ("stack_bytes", "stack"),
    ("code_bytes", "code"),
    ("data_bytes", "data"),
];

pub fn render(report: &GateReport, format: Format) -> Result<String, Unsupported> {
    Ok(match format {
        Format::Json => crate::json(report),
        Format::Github => services::annotations(report),
        Format::Junit => services::junit(report),
        Format::Bencher => services::bencher(report),
        Format::BenchmarkAction => services::benchmark_action(report),
        // A terminal's reader starts from the end, and a page's from the top.
        Format::Text | Format::Terminal => document(report, Headline::Last).render(format)?,
        _ => document(report, Headline::First).render(format)?,
    })
}

/// The baseline's file, with one line for each figure and each function, to review well in git.
pub fn baseline(baseline: &Baseline) -> String {
    crate::json::spread(baseline, 4)
}

/// What failed and why, and the warnings, for the log of a job whose report went to a file or a service.
pub fn brief(report: &GateReport) -> String {
    let mut document = Document::new("");
    explain(&mut document, report);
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
    explain(&mut document, report);
    if headline == Headline::Last {
        conclude(document.section(""), report);
    }
    document
}

fn overview(report: &GateReport) -> Table {
    let mut measures = report.cases.iter().flat_map(|case| &case.measures);
    let has_data = measures.any(|measure| measure.name == "data_bytes" && !is_absent(measure));
    let columns = &COLUMNS[..COLUMNS.len() - usize::from(!has_data)];
    let mut titles = vec!["case", "verdict"];
    for &(name, title) in columns {
        titles.extend([title, "change"].into_iter().chain((name == "cycles").then_some("%")));
    }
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
        for &(name, _) in columns {
            let measure = case.measures.iter().find(|it| it.name == name);
            let change = measure.and_then(|it| it.change()).filter(|change| change.growth() != 0);
            cells.extend([
                measure.map(|it| it.value).into(),
                change.map(diff::growth).unwrap_or_default(),
            ]);
            if name == "cycles" {
                cells.push(
                    change.map(|by| Cell::percent_change(by.old, by.new)).unwrap_or_default(),
                );
            }
        }
        table.row(cells);
    }
    for name in &report.removed {
        let tone = if report.exact { Tone::Bad } else { Tone::Warning };
        table.row([Cell::code(name), Cell::from("removed").tone(tone)]);
    }
    table
}

/// A section for each case that failed or has warnings.
fn explain(document: &mut Document, report: &GateReport) {
    // Cases that share a run share its problems, which are told in full only once.
    let mut told = BTreeMap::new();
    for case in
        report.cases.iter().filter(|it| it.verdict == Verdict::Failed || !it.warnings.is_empty())
    {
        let section = document.section(&case.name);
        for reason in reasons::of_failure(case) {
            let mut lines = reason.lines();
            section.notice(Tone::Bad, "failed", lines.next().unwrap_or_default());
            let details: Vec<_> = lines.collect();
            if !details.is_empty() {
                match *told.entry(reason.clone()).or_insert(&case.name) {
                    first if *first == case.name => section.code(details),
                    first => section.remark(format!("The details are those of {first}.")),
                };
            }
        }
        for warning in reasons::other_warnings(case) {
            section.notice(Tone::Warning, "warning", warning);
        }
        if let Some(changes) = case.changes.as_ref().filter(|_| case.verdict == Verdict::Failed) {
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
    for case in report.cases.iter().filter(|it| it.verdict != Verdict::Failed) {
        let unlisted =
            case.measures.iter().filter(|it| COLUMNS.iter().all(|(name, _)| it.name != *name));
        for measure in unlisted.filter(|it| it.change().is_some_and(|by| by.growth() != 0)) {
            section.notice(
                Tone::Hue(4),
                "note",
                format!("`{}`: {}", case.name, reasons::movement(measure)),
            );
        }
    }
    let mut notes = BTreeMap::<_, Vec<_>>::new();
    for case in &report.cases {
        case.notes.iter().for_each(|note| notes.entry(note).or_default().push(&case.name));
    }
    for (note, cases) in notes {
        section.notice(Tone::Hue(4), "note", format!("{}: {note}", listed(&cases)));
    }
    let (label, tone) = if report.passed { ("passed", Tone::Good) } else { ("failed", Tone::Bad) };
    section.notice(tone, label, headline(report));
    let update = || Span::code("avrprof gate --update");
    let moved = |measure: &Measure| !measure.passed && !reasons::is_out_of_bounds(measure);
    // A problem of the run itself leaves a case with no measures, and no update accepts that.
    let differs = |case: &CaseReport| {
        case.measures.iter().any(moved) || !case.measures.is_empty() && !case.problems.is_empty()
    };
    if !report.update
        && (report.cases.iter().any(differs) || report.exact && !report.removed.is_empty())
    {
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
