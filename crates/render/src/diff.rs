//! The report of `diff`, and the tables that the gate shares with it.

use std::cmp::Reverse;

use avrprof_report::diff::{Change, Changes, Diff, FunctionChange, Presence};

use crate::doc::{Cell, Document, Fact, Section, Table, Tone};
use crate::plot::{Axis, Mark, Plot, Series};
use crate::{Format, Unsupported, number};

pub const FORMATS: &[Format] = &Format::COMMON;
/// The functions that a picture tells apart.
const DRAWN_FUNCTIONS: usize = 10;

/// `diff` in `format`, with at most `top` rows in a table for people.
pub fn render(diff: &Diff, format: Format, top: usize) -> Result<String, Unsupported> {
    match format {
        Format::Json => Ok(crate::json(diff)),
        Format::Csv => Ok(data(&diff.changes).csv()),
        Format::Html => document(diff, usize::MAX).render(format),
        _ => document(diff, top).render(format),
    }
}

fn document(diff: &Diff, top: usize) -> Document {
    let changes = &diff.changes;
    let mut document = Document::new(&format!("{} → {}", diff.files.old, diff.files.new));
    let data = changes.data_bytes.filter(|data| data.old.max(data.new) > 0);
    let facts = [
        fact("cycles", changes.cycles),
        fact("instructions", changes.mix.of(|mix| mix.total())),
        fact("stack bytes", changes.stack_bytes),
        fact("code bytes", changes.code_bytes),
    ];
    let facts = facts.into_iter().chain(data.map(|data| fact("data bytes", data)));
    let head = document.section("").facts(facts);
    for warning in &diff.warnings {
        head.notice(Tone::Warning, "warning", warning.as_str());
    }
    if changes.functions.is_empty() {
        head.paragraph("No function changed.");
    }
    let drawn = &changes.functions[..changes.functions.len().min(DRAWN_FUNCTIONS)];
    document.section("Change in self cycles").half().drawn_only().table(effects(drawn));
    document.section("Cycles against code size").half().drawn_only().plot(movement(drawn));
    functions(document.section("Functions, by effect"), changes.functions.iter(), top);
    document.section("Instructions by class").half().table(classes(changes));
    document.section("Cycles by instruction").half().table(mnemonics(diff, top));
    document
}

fn effects(functions: &[FunctionChange]) -> Table {
    let size =
        |function: &FunctionChange| function.self_cycles.new.abs_diff(function.self_cycles.old);
    let largest = functions.iter().map(size).max().unwrap_or(0);
    let mut table = Table::new(["function", "change", ""]);
    for function in functions.iter().filter(|function| size(function) > 0) {
        let bar = Cell::bar(size(function), largest).tone(tone(function.self_cycles));
        table.row([Cell::code(&function.name), growth(function.self_cycles), bar]);
    }
    table
}

/// A line for each function, from a ring where it was to a dot where it is.
fn movement(functions: &[FunctionChange]) -> Plot {
    let mut plot = Plot::new("", Axis::log("code bytes"), Axis::log("self cycles"));
    for (hue, FunctionChange { name, code_bytes, self_cycles, .. }) in functions.iter().enumerate()
    {
        let old = (code_bytes.old as f64, self_cycles.old as f64);
        let new = (code_bytes.new as f64, self_cycles.new as f64);
        plot.series(Series::new(name, Mark::Line, [old, new]).tone(Tone::Hue(hue)));
        plot.series(Series::new(name, Mark::Rings, [old]).tone(Tone::Hue(hue)));
    }
    plot.key("before", Mark::Rings, Tone::Dim);
    plot
}

fn fact(label: &str, change: Change) -> Fact {
    let Change { old, new } = change.of(|&figure| number::grouped(figure));
    if change.growth() == 0 {
        return Fact::new(label, new).detail("no change");
    }
    let detail = format!(
        "{} {}",
        number::signed(change.growth()),
        number::percent_change(change.old, change.new)
    );
    Fact::new(label, format!("{old} → {new}")).tone(tone(change)).detail(detail)
}

fn tone(change: Change) -> Tone {
    match change.growth() {
        0 => Tone::Dim,
        1.. => Tone::Bad,
        _ => Tone::Good,
    }
}

/// The difference, in the colour of its sign.
pub(crate) fn growth(change: Change) -> Cell {
    Cell::signed(change.growth()).tone(tone(change))
}

fn status(function: &FunctionChange) -> &'static str {
    match function.status {
        Presence::Added => "added",
        Presence::Removed => "removed",
        Presence::Changed => "changed",
    }
}

/// Adds a table of the first `top` of `functions`.
pub(crate) fn functions<'a>(
    section: &mut Section,
    mut functions: impl Iterator<Item = &'a FunctionChange>,
    top: usize,
) {
    let titles = ["function", "", "self cycles", "change", "%", "total", "calls", "stack", "code"];
    let mut table = Table::new(titles).sortable();
    for function in functions.by_ref().take(top) {
        let cycles = function.self_cycles;
        table.row([
            Cell::code(&function.name),
            if function.status == Presence::Changed { "" } else { status(function) }.into(),
            cycles.new.into(),
            growth(cycles),
            Cell::percent_change(cycles.old, cycles.new),
            growth(function.total_cycles),
            growth(function.calls),
            growth(function.stack_bytes),
            growth(function.code_bytes),
        ]);
    }
    section.table(table);
    if let more @ 1.. = functions.count() {
        section.remark(format!("and {}", number::counted(more as u64, "more function")));
    }
}

fn before_and_after<'a>(
    title: &str,
    changes: impl Iterator<Item = (&'a str, Change)>,
    top: usize,
) -> Table {
    let mut changes: Vec<_> = changes.filter(|(_, change)| change.growth() != 0).collect();
    changes.sort_by_key(|(_, change)| Reverse(change.growth().abs()));
    let mut table = Table::new([title, "old", "new", "change"]);
    for (name, change) in changes.into_iter().take(top) {
        table.row([name.into(), change.old.into(), change.new.into(), growth(change)]);
    }
    table
}

pub(crate) fn classes(changes: &Changes) -> Table {
    before_and_after("class", changes.classes(), usize::MAX)
}

fn mnemonics(diff: &Diff, top: usize) -> Table {
    let cycles = diff
        .mnemonics
        .iter()
        .map(|(name, change)| (name.as_str(), change.of(|tally| tally.cycles)));
    before_and_after("instruction", cycles, top)
}

fn data(changes: &Changes) -> Table {
    let figures = ["calls", "self_cycles", "total_cycles", "stack_bytes", "code_bytes"];
    let titles =
        figures.iter().flat_map(|figure| [format!("old_{figure}"), format!("new_{figure}")]);
    let mut table = Table::new(["function".into(), "status".into()].into_iter().chain(titles));
    for function in &changes.functions {
        let FunctionChange { calls, self_cycles, total_cycles, stack_bytes, code_bytes, .. } =
            *function;
        let figures = [calls, self_cycles, total_cycles, stack_bytes, code_bytes];
        let cells = figures.into_iter().flat_map(|change| [change.old.into(), change.new.into()]);
        table.row([Cell::code(&function.name), status(function).into()].into_iter().chain(cells));
    }
    table
}
