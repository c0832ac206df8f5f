//! What a whole program's run adds to a report: interrupts, tasks and memory.

use std::cmp::Reverse;

use avrprof_report::{Interrupt, InterruptsOff};

use super::view::{REPEATED_NAME_COLUMNS, View};
use crate::doc::{Cell, Document, Line, Span, Table, Tone};
use crate::{Format, escape, number};

const HANDLER: Tone = Tone::Hue(2);

pub(super) fn interrupts(document: &mut Document, view: &View) {
    let report = view.report;
    let mut interrupts = Vec::from_iter(report.interrupts.iter().flatten());
    interrupts.retain(|it| report.focus.is_empty() || report.focus.contains(&it.function));
    interrupts.sort_by_key(|it| Reverse(it.total_cycles));
    let largest = interrupts.first().map_or(0, |it| it.total_cycles);
    let name =
        |it: &Interrupt| Cell { link: view.link(&it.function, None), ..Cell::code(&it.name) };
    let mut time =
        Table::new(["interrupt", "count", "cycles", "%", "", "fastest", "slowest", "at cycle"])
            .sortable();
    let mut waits =
        Table::new(["interrupt", "least", "most", "at cycle", "missed", "nested", "depth"])
            .sortable();
    for it in interrupts {
        let (share, bar) = (
            Cell::percent(it.total_cycles, report.cycles),
            Cell::bar(it.total_cycles, largest).tone(HANDLER),
        );
        let extremes = [it.min_cycles, it.max_cycles, it.max_cycles_at].map(Cell::from);
        time.row(
            [name(it), it.count.into(), it.total_cycles.into(), share, bar]
                .into_iter()
                .chain(extremes),
        );
        let missed =
            Cell::from(it.missed).tone(if it.missed > 0 { Tone::Bad } else { Tone::Plain });
        let latencies = [it.min_latency, it.max_latency, it.max_latency_at].map(Cell::from);
        waits.row([name(it)].into_iter().chain(latencies).chain([
            missed,
            it.nested.into(),
            it.max_depth.into(),
        ]));
    }
    document.section("Interrupts").table(time);
    let section =
        document.section("Interrupt latency, in cycles").listed_as("Latency").table(waits);
    if let Some(span) =
        report.interrupts_off.as_ref().filter(|it| it.cycles > 0 && report.focus.is_empty())
    {
        section.paragraph(longest_span(view, span));
    }
}

fn longest_span(view: &View, span: &InterruptsOff) -> Line {
    let report = view.report;
    let name = escape::shortened(&span.function, REPEATED_NAME_COLUMNS);
    let place =
        match report.function(&span.function).and_then(|it| span.address.checked_sub(it.address)) {
            Some(offset @ 1..) => format!("{name}+{offset:#x}"),
            _ => name.into_owned(),
        };
    let source = report.address(span.address).and_then(|it| it.source.as_ref());
    let source = source.and_then(|it| {
        Some(format!(
            " ({}:{})",
            escape::shortened(&report.sources.get(it.file as usize)?.path, 60),
            it.line
        ))
    });
    Line::from(format!(
        "Interrupts were off for at most {}, from ",
        number::counted(span.cycles, "cycle")
    ))
    .and(Span::code(place))
    .and(format!("{} at cycle {}.", source.unwrap_or_default(), number::grouped(span.at)))
}

pub(super) fn tasks(document: &mut Document, view: &View) {
    let tasks = &view.report.tasks;
    if tasks.len() < 2 || !view.report.focus.is_empty() {
        return;
    }
    let shown = if view.format == Format::Html { usize::MAX } else { view.options.top };
    let largest = tasks.iter().map(|task| task.cycles).max().unwrap_or(0);
    let mut table = Table::new(["task", "cycles", "%", "", "stack"]).sortable();
    for task in tasks.iter().take(shown) {
        let (share, bar) =
            (Cell::percent(task.cycles, view.report.cycles), Cell::bar(task.cycles, largest));
        table.row([
            view.function_cell(&task.name),
            task.cycles.into(),
            share,
            bar,
            task.stack_bytes.into(),
        ]);
    }
    let section = document.section("Tasks, with their handlers").half().table(table);
    view.omitted(section, tasks.len().saturating_sub(shown), "task");
}

pub(super) fn memory(document: &mut Document, view: &View) {
    let Some(memory) = view.report.memory.filter(|_| view.report.focus.is_empty()) else { return };
    let mut table = Table::new(["", "bytes", "of", "%", ""]);
    let mut row = |name: &str, bytes: u32, capacity: u32, tone: Tone| {
        let (part, whole) = (bytes.into(), capacity.into());
        table.row([
            name.into(),
            bytes.into(),
            capacity.into(),
            Cell::percent(part, whole),
            Cell::bar(part, whole).tone(tone),
        ]);
    };
    let ram = memory.ram_capacity;
    // The stack of any other task lies in static data or in the heap.
    let stack = view.report.tasks.first().map_or(view.report.stack_bytes, |main| main.stack_bytes);
    row("flash", view.report.code_bytes, memory.flash_capacity, Tone::Hue(0));
    row("static data", memory.static_bytes, ram, Tone::Hue(1));
    if memory.heap_bytes > 0 {
        row("heap", memory.heap_bytes, ram, Tone::Hue(1));
    }
    row("stack", stack, ram, Tone::Hue(1));
    row("least free", memory.min_free_bytes, ram, Tone::Good);
    document.section("Memory").half().table(table);
}
