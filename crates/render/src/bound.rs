//! What `bound` has found.

use avrprof_report::bound::{Bounds, Figures, Kind, Unknown, Verdict};

use crate::doc::{Cell, Document, Fact, Line, Section, Span, Table, Tone};
use crate::number;

/// The most rows of the worst path and of the functions, where space is short.
const TOP: usize = 20;

/// With `is_whole`, tables have all their rows.
pub fn document(bounds: &Bounds, is_whole: bool) -> Document {
    let most = if is_whole { usize::MAX } else { TOP };
    let subject = bounds.function.as_ref().unwrap_or(&bounds.program);
    let mut document = Document::new(&format!("{subject}: {}", verdict(bounds)));
    let part = number::part(&bounds.mcu);
    document.subtitle(format!("{} on the {part}, over every path", bounds.program));
    exceeded(document.section("").facts(facts(bounds)), bounds, most);

    let unknown = document.section("Unknown");
    let lists_loops = is_whole || bounds.needs_cycles || bounds.function.is_some();
    let (listed, loops): (Vec<_>, Vec<_>) =
        bounds.unknown.iter().partition(|it| lists_loops || it.kind != Kind::Loop);
    for it in listed {
        let line = Line::from(Span::code(place(it)).tone(Tone::Strong)).and(": ");
        unknown.notice(Tone::Warning, it.kind.name(), line.quoting(&it.message));
    }
    if !loops.is_empty() {
        let count = number::counted(loops.len() as u64, "loop");
        unknown.remark(format!(
            "The stack does not depend on {count} whose cycles have no bound. --cycles says more."
        ));
    }

    let mut chain = Table::new(["function", "bytes", "total", "source"]);
    let mut total = 0u32;
    for frame in &bounds.chain {
        total = total.saturating_add(frame.bytes);
        chain.row([
            Cell::code(&frame.function),
            frame.bytes.into(),
            total.into(),
            source(&frame.source),
        ]);
    }
    document.section("Deepest chain").table(chain);

    let mut path = Table::new(["block", "times", "cycles", "source"]);
    let mut costs = Vec::from_iter(bounds.worst_path.iter().map(|it| std::cmp::Reverse(it.cycles)));
    costs.sort_unstable();
    let least = costs.get(most.saturating_sub(1)).map_or(0, |cost| cost.0);
    for it in bounds.worst_path.iter().filter(|it| it.cycles >= least).take(most) {
        path.row([
            Cell::code(it.place.to_string()),
            it.times.into(),
            it.cycles.into(),
            source(&it.source),
        ]);
    }
    let section = document.section("Worst path").table(path);
    if costs.len() > most {
        section.remark(format!("These are the costliest of its {} blocks.", costs.len()));
    }

    let section = document.section("Functions").table(functions(bounds, most));
    if bounds.functions.len() > most {
        section.remark(format!("These are the deepest of {} functions.", bounds.functions.len()));
    }
    let assumed = document.section("Assumed");
    for assumption in &bounds.assumptions {
        assumed.paragraph(Line::default().quoting(assumption));
    }
    document.data(functions(bounds, usize::MAX));
    document
}

/// Adds the bounds to the page of a profile.
pub(crate) fn add_to_profile(document: &mut Document, bounds: &Bounds, most: usize) {
    let section = document.section("Bounds").facts(facts(bounds)).table(functions(bounds, most));
    exceeded(section, bounds, most);
    section.remark("avrprof bound says what these rest on, and why one is missing.");
}

fn exceeded(section: &mut Section, bounds: &Bounds, most: usize) {
    for excess in bounds.exceeded.iter().take(most) {
        section.notice(Tone::Bad, "exceeded", Line::default().quoting(excess));
    }
    if !bounds.exceeded.is_empty() {
        section
            .paragraph("So an answer or an assumption is wrong, and these figures are no bounds.");
    }
}

fn verdict(bounds: &Bounds) -> &'static str {
    match (bounds.verdict, bounds.figures.stack_bytes) {
        (Verdict::Fits, _) => "the stack fits",
        (Verdict::MayNotFit, _) => "the stack may not fit",
        _ if !bounds.exceeded.is_empty() => "a run exceeded the bounds",
        (Verdict::Unknown, None) => "the stack has no bound",
        (Verdict::Unknown, Some(_)) => "the cycles have no bound",
    }
}

fn facts(bounds: &Bounds) -> Vec<Fact> {
    let Figures { stack_bytes, min_cycles, max_cycles } = bounds.figures;
    let measured = bounds.measured.unwrap_or_default();
    let fact = |label, bound: Option<String>, reached: Option<String>| {
        let fact = Fact::new(label, bound.as_deref().unwrap_or("no bound"));
        reached.into_iter().fold(fact, |fact, it| fact.detail(format!("a run reached {it}")))
    };
    let mut facts = vec![fact(
        "stack",
        stack_bytes.map(number::bytes),
        measured.stack_bytes.map(number::bytes),
    )];
    facts.extend(bounds.free_bytes.map(|free| match free {
        0.. => Fact::new("RAM left", number::bytes(free as u32)).tone(Tone::Good),
        _ => Fact::new("RAM lacking", number::bytes(free.unsigned_abs() as u32)).tone(Tone::Bad),
    }));
    facts.extend(min_cycles.map(|cycles| Fact::new("fewest cycles", number::grouped(cycles))));
    facts.push(fact(
        "most cycles",
        max_cycles.map(number::grouped),
        measured.max_cycles.map(number::grouped),
    ));
    facts
}

fn functions(bounds: &Bounds, most: usize) -> Table {
    let has_run = bounds.functions.iter().any(|function| function.measured.is_some());
    let titles = ["function", "stack", "fewest cycles", "most cycles", "run: stack", "run: most"];
    let columns = if has_run { titles.len() } else { 4 };
    let mut table = Table::new(&titles[..columns]).sortable();
    for function in bounds.functions.iter().take(most) {
        let (bound, run) = (function.figures, function.measured.unwrap_or_default());
        let [stack, run_stack] = [bound, run].map(|it| it.stack_bytes.map(u64::from));
        let figures = [stack, bound.min_cycles, bound.max_cycles, run_stack, run.max_cycles];
        table.row(
            [Cell::code(&function.name)].into_iter().chain(figures.map(Cell::from)).take(columns),
        );
    }
    table
}

fn source(source: &Option<String>) -> Cell {
    source.as_deref().unwrap_or_default().into()
}

/// Where an unknown is: its function, and its line or else its address.
fn place(unknown: &Unknown) -> String {
    let at = unknown.source.clone().unwrap_or_else(|| format!("{:#x}", unknown.address));
    format!("{} ({at})", unknown.function)
}
