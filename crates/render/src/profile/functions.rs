//! Where the cycles went: by region, by function, by loop and by source line.

use std::cmp::Reverse;

use avrprof_report::{Address, Function, Report};

use super::view::{View, sum};
use crate::doc::{Cell, Document, Section, Table, Tone};
use crate::{Format, escape, number};

/// With this many source lines level at the top, a table of the hottest says nothing.
const TIED_LINES: usize = 20;
/// Of loops or lines. A full flash has so many that a table of all would take hundreds of megabytes.
const MOST_ROWS: usize = 10_000;

pub(super) fn regions(document: &mut Document, view: &View) {
    let regions = &view.report.regions;
    let largest = regions.iter().map(|region| region.total_cycles).max().unwrap_or(0);
    let mut table = Table::new(["region", "passes", "cycles", "%", "", "fastest", "slowest"]);
    for region in regions {
        table.row([
            Cell::code(&region.name),
            region.count.into(),
            region.total_cycles.into(),
            Cell::percent(region.total_cycles, view.report.cycles),
            Cell::bar(region.total_cycles, largest),
            region.min_cycles.into(),
            region.max_cycles.into(),
        ]);
    }
    document.section("Regions").table(table);
}

/// The functions, most self cycles first.
pub(super) fn hottest(report: &Report) -> Vec<&Function> {
    let mut functions: Vec<&Function> = report.functions.iter().collect();
    functions.sort_by_key(|function| Reverse(function.self_cycles));
    functions
}

pub(super) fn table(document: &mut Document, view: &View) {
    let functions = hottest(view.report);
    if view.format == Format::Svg && functions.len() < 2 {
        return;
    }
    let shown = if view.format == Format::Html { usize::MAX } else { view.options.top };
    let largest = functions.first().map_or(0, |function| function.self_cycles);
    let titles =
        ["function", "calls", "self", "%", "", "total", "fastest", "slowest", "stack", "code"];
    let mut table = Table::new(titles).sortable();
    for function in functions.iter().take(shown) {
        let tone = if function.interrupt { Tone::Hue(2) } else { Tone::Hue(0) };
        table.row([
            view.function_cell(&function.name),
            function.calls.into(),
            function.self_cycles.into(),
            Cell::percent(function.self_cycles, view.awake_cycles()),
            Cell::bar(function.self_cycles, largest).tone(tone),
            function.total_cycles.into(),
            function.min_cycles.into(),
            function.max_cycles.into(),
            function.stack_bytes.into(),
            function.code_bytes.into(),
        ]);
    }
    let section = document.section("Functions").table(table);
    view.omitted(section, functions.len().saturating_sub(shown), "function");
}

/// Every function with every figure, under the names that JSON gives them.
pub(super) fn data(report: &Report) -> Table {
    type Figure = (&'static str, fn(&Function) -> u64);
    const FIGURES: [Figure; 7] = [
        ("calls", |function| function.calls),
        ("self_cycles", |function| function.self_cycles),
        ("total_cycles", |function| function.total_cycles),
        ("min_cycles", |function| function.min_cycles),
        ("max_cycles", |function| function.max_cycles),
        ("stack_bytes", |function| function.stack_bytes.into()),
        ("code_bytes", |function| function.code_bytes.into()),
    ];
    let classes = report.mix.entries().map(|(class, _)| class);
    let mut table = Table::new(["name"].into_iter().chain(FIGURES.map(|f| f.0)).chain(classes));
    for function in hottest(report) {
        let figures = FIGURES.map(|(_, figure)| figure(function));
        let counts = figures.into_iter().chain(function.mix.entries().map(|(_, count)| count));
        table.row([Cell::code(&function.name)].into_iter().chain(counts.map(Cell::from)));
    }
    table
}

pub(super) fn loops(document: &mut Document, view: &View) {
    let mut loops: Vec<_> = view.report.loops.iter().collect();
    loops.sort_by_key(|found| Reverse(found.cycles));
    let largest = loops.first().map_or(0, |found| found.cycles);
    let mut table = Table::new(["loop", "addresses", "iterations", "each", "cycles", "%", ""]);
    for found in loops.iter().take(rows(view)) {
        let function = view.indices.get(&*found.function).map(|&at| &view.report.functions[at]);
        let name = view.repeated(&found.function, loops.len().min(rows(view)));
        let place = match function.and_then(|function| found.start.checked_sub(function.address)) {
            Some(offset @ 1..) => format!("{name}+{offset:#x}"),
            _ => name.into_owned(),
        };
        let each = found.cycles as f64 / found.iterations.max(1) as f64;
        table.row([
            view.code_cell(&place, &found.function, found.start),
            Cell::code(format!("{:x}-{:x}", found.start, found.end)).tone(Tone::Dim),
            found.iterations.into(),
            Cell::number(format!("{each:.1}"), each),
            found.cycles.into(),
            Cell::percent(found.cycles, view.awake_cycles()),
            Cell::bar(found.cycles, largest),
        ]);
    }
    note_cut(
        document.section("Hottest loops, without their callees").table(table),
        view,
        loops.len(),
    );
}

pub(super) fn lines(document: &mut Document, view: &View) {
    let report = view.report;
    let placed = report.addresses.iter().filter_map(|address| {
        address.source.as_ref().map(|source| ((source.file, source.line), address))
    });
    let mut placed: Vec<_> = placed.collect();
    placed.sort_by_key(|&(line, _)| line);
    let cycles = |code: &[(_, &Address)]| sum(code.iter().map(|(_, address)| address.cycles));
    let mut lines: Vec<_> =
        placed.chunk_by(|a, b| a.0 == b.0).map(|code| (cycles(code), code)).collect();
    lines.sort_by_key(|line| Reverse(line.0));
    let largest = lines.first().map_or(0, |line| line.0);
    // In unrolled assembly no line stands out.
    if report.loops.is_empty() && lines.get(TIED_LINES - 1).is_some_and(|line| line.0 == largest) {
        return;
    }

    let mut table = Table::new(["line", "cycles", "%", "", ""]);
    for (cycles, code) in lines.iter().copied().take(rows(view)) {
        let &((file, line), hottest) =
            code.iter().min_by_key(|(_, address)| Reverse(address.cycles)).unwrap_or(&code[0]);
        let Some(file) = report.sources.get(file as usize) else { continue };
        let place = format!("{}:{line}", escape::shortened(&file.path, 60));
        table.row([
            view.code_cell(&place, &hottest.function, hottest.address),
            cycles.into(),
            Cell::percent(cycles, view.awake_cycles()),
            Cell::bar(cycles, largest),
            Cell::excerpt(escape::shortened(file.lines.get(&line).map_or("", String::as_str), 160)),
        ]);
    }
    note_cut(document.section("Hottest source lines").table(table), view, lines.len());
}

fn rows(view: &View) -> usize {
    view.options.top.div_ceil(2).min(MOST_ROWS)
}

fn note_cut(section: &mut Section, view: &View, all: usize) {
    if rows(view) == MOST_ROWS && all > MOST_ROWS {
        section.remark(format!("and {} more", number::grouped((all - MOST_ROWS) as u64)));
    }
}
