//! Why a case failed, in sentences.

use avrprof_report::diff::{Change, Changes, FunctionChange};
use avrprof_report::gate::{CaseReport, Measure};

use crate::number::{grouped, percent_change, signed};

/// The functions that one sentence names.
const NAMED_FUNCTIONS: usize = 5;

/// Each reason's first line stands alone. Any others are details, in a fixed-width font.
pub(super) fn of_failure(case: &CaseReport) -> Vec<String> {
    let failed = case.measures.iter().filter(|measure| !measure.passed);
    case.problems.iter().cloned().chain(failed.map(sentence)).collect()
}

pub(super) fn is_over_ceiling(measure: &Measure) -> bool {
    measure.ceiling.is_some_and(|ceiling| measure.value > ceiling)
}

fn sentence(measure: &Measure) -> String {
    let Measure { name, value, .. } = measure;
    let movement = match measure.change().filter(|change| change.growth() != 0) {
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
    };
    match (measure.ceiling, measure.limit) {
        (Some(ceiling), _) if is_over_ceiling(measure) => {
            format!("{movement}, above the ceiling of {}", grouped(ceiling))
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
