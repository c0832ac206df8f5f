//! The verdicts, and why a case failed, in sentences.

use avrprof_report::diff::{Change, Changes, FunctionChange};
use avrprof_report::gate::{CaseReport, GateReport, Measure, Verdict};

use crate::number::{counted, grouped, percent_change, signed};

/// The functions that one sentence names.
const NAMED_FUNCTIONS: usize = 5;

/// Each reason's first line stands alone. Any others are details, in a fixed-width font.
pub(super) fn of_failure(case: &CaseReport) -> Vec<String> {
    let failed = case.measures.iter().filter(|measure| !measure.passed);
    case.problems.iter().cloned().chain(failed.map(sentence)).collect()
}

/// The warnings that are not among the reasons of a failure.
pub(super) fn other_warnings(case: &CaseReport) -> impl Iterator<Item = String> {
    let is_told = |text: &str| case.problems.iter().any(|problem| problem.contains(text));
    let others = case.warnings.iter().filter(move |warning| !is_told(&warning.to_string()));
    others.map(|warning| format!("{warning} [{}]", warning.kind.name()))
}

/// Whether `measure` is the data of code that has none, and had none.
pub(super) fn is_absent(measure: &Measure) -> bool {
    measure.name == "data_bytes" && measure.value.max(measure.baseline.unwrap_or(0)) == 0
}

pub(super) fn is_over_ceiling(measure: &Measure) -> bool {
    measure.ceiling.is_some_and(|ceiling| measure.value > ceiling)
}

/// Whether it fails whatever the baseline says.
pub(super) fn is_out_of_bounds(measure: &Measure) -> bool {
    is_over_ceiling(measure) || measure.floor.is_some_and(|floor| measure.value < floor)
}

pub(super) fn movement(measure: &Measure) -> String {
    let Measure { name, value, .. } = measure;
    match measure.change().filter(|change| change.growth() != 0) {
        Some(change @ Change { old, new }) => {
            let verb = if new > old { "grew" } else { "shrank" };
            let by = [signed(change.growth()), percent_change(old, new)].join(", ");
            format!(
                "{name} {verb} from {} to {} ({})",
                grouped(old),
                grouped(new),
                by.trim_end_matches(", ")
            )
        }
        None => format!("{name} came to {}", grouped(*value)),
    }
}

fn sentence(measure: &Measure) -> String {
    let (value, movement) = (&measure.value, movement(measure));
    match (measure.ceiling, measure.limit) {
        (Some(ceiling), _) if is_over_ceiling(measure) => {
            format!("{movement}, above the ceiling of {}", grouped(ceiling))
        }
        _ if let Some(floor) = measure.floor => {
            format!("{movement}, below the floor of {}", grouped(floor))
        }
        (_, Some(limit)) if *value > limit => {
            format!("{movement}, past the limit of {}", grouped(limit))
        }
        _ => format!("{movement}, and --exact allows no change"),
    }
}

/// What the tables of functions and classes say, for a format that has no tables.
pub(super) fn of_changes(changes: &Changes) -> Vec<String> {
    let own = changes.functions.iter().filter(|function| function.is_own());
    let mut lines: Vec<_> = own.take(NAMED_FUNCTIONS).map(function).collect();
    let classes =
        changes.classes().map(|(class, change)| format!("{class} {}", signed(change.growth())));
    let classes: Vec<_> = classes.collect();
    if !classes.is_empty() {
        lines.push(format!("instructions: {}", classes.join(", ")));
    }
    lines
}

fn function(function: &FunctionChange) -> String {
    let figures = [
        ("cycles", function.self_cycles),
        ("calls", function.calls),
        ("stack bytes", function.stack_bytes),
        ("code bytes", function.code_bytes),
    ];
    let changed = figures.into_iter().filter(|(_, change)| change.growth() != 0);
    let changed: Vec<_> =
        changed.map(|(what, change)| format!("{what} {}", signed(change.growth()))).collect();
    format!("{}: {}", function.name, changed.join(", "))
}

/// The verdicts in numbers, and what became of the baseline.
pub(super) fn headline(report: &GateReport) -> String {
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
        .chain([(report.removed.len(), "removed")])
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
        counted((report.cases.len() + report.removed.len()) as u64, "case"),
        counts.join(", ")
    )
}

pub(super) fn with_verdict(
    report: &GateReport,
    verdict: Verdict,
) -> impl Iterator<Item = &CaseReport> {
    report.cases.iter().filter(move |case| case.verdict == verdict)
}
