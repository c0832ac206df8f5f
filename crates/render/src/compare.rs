//! Methods side by side, over sizes.

use avrprof_report::compare::{Comparison, MethodAtSize};
use avrprof_report::papers::{Figure, Metric, Role};

use crate::doc::{Cell, Document, Section, Table, Tone};
use crate::number;
use crate::papers::plots::PUBLISHED;
use crate::papers::{ENLARGED_FLASH, ENLARGED_FLASH_LEGEND};
use crate::plot::{Axis, Mark, Plot, Series};

/// The sizes that fit side by side in a terminal.
const SIZES_ACROSS: usize = 6;

type Measure = fn(&MethodAtSize) -> u64;

const FIGURES: [(&str, &str, Measure); 4] = [
    ("Cycles", "cycles", |entry| entry.cycles),
    ("Cycles of the body, as papers count them", "body_cycles", |entry| entry.body.cycles),
    ("Code bytes", "code_bytes", |entry| entry.code_bytes.into()),
    ("Stack bytes", "stack_bytes", |entry| entry.stack_bytes.into()),
];

/// A table for each figure, the mix, a plot, and where the lines cross.
pub fn document(comparison: &Comparison, published: &[Figure]) -> Document {
    if !comparison.saved.is_empty() {
        return for_print(comparison);
    }
    let mut document = Document::new("Methods side by side");
    document.caption(format!(
        "On an {}. The upper plots show the cycles of each body, as papers count them. The lower one shows those of the whole call, divided by the square of an operand's bytes.",
        number::part(&comparison.mcu)
    ));
    let enlarged = comparison.results.iter().any(|entry| entry.enlarged_flash);
    document.subtitle(format!(
        "Whole calls on an {}, by operand size in bits. * marks the best. {}",
        number::part(&comparison.mcu),
        if enlarged { ENLARGED_FLASH_LEGEND } else { "" }
    ));
    for (title, by_code) in [("operand size", false), ("code size", true)] {
        let section = document.section(&format!("Cycles against {title}")).half().drawn_only();
        section.plot(beside_published(comparison, published, by_code));
    }
    for (title, _, figure) in FIGURES {
        let section = document.section(title);
        for sizes in comparison.bits.chunks(SIZES_ACROSS) {
            section.table(across_sizes(comparison, sizes, figure));
        }
    }
    document.section("Instructions").table(by_entry(comparison, &[]));
    document.section("Cycles for each pair of operand bytes").plot(plot(comparison));
    crossovers(document.section("Where one overtakes another"), comparison);
    concluded(document, comparison)
}

fn concluded(mut document: Document, comparison: &Comparison) -> Document {
    let failures = document.section("");
    for failure in &comparison.failures {
        failures.notice(Tone::Bad, "failed", failure.as_str());
    }
    if comparison.interrupted {
        document.cut_short("the kernels that were not measured by then are blank");
    }
    document.data(by_entry(comparison, &FIGURES));
    document
}

/// One table and one plot, each under a caption that can stand alone in a paper.
fn for_print(comparison: &Comparison) -> Document {
    let mut document = Document::new("Implementations side by side");
    let on = format!("on an {}", number::part(&comparison.mcu));
    let mut table = Table::new([
        "implementation",
        "bits",
        "cycles",
        "body cycles",
        "code bytes",
        "stack bytes",
    ]);
    let mut entries: Vec<_> = comparison.results.iter().collect();
    entries.sort_by_key(|entry| entry.bits);
    for entry in entries {
        let cell = |&(.., figure): &(_, _, Measure)| marked(comparison, entry, figure);
        let bits = Cell::number(entry.bits.to_string(), entry.bits);
        table.row([entry.method.as_str().into(), bits].into_iter().chain(FIGURES.iter().map(cell)));
    }
    let enlarged = if comparison.results.iter().any(|it| it.enlarged_flash) {
        ENLARGED_FLASH_LEGEND
    } else {
        ""
    };
    let legend = format!(
        "* marks the best of those that compute the same. The body leaves out the frame. {enlarged}"
    );
    document
        .section(&format!("Cycles, code and stack {on}"))
        .table(table)
        .remark(legend.trim_end());

    // At one size there is no curve, and the trade of code for speed is what is left to show.
    let by_code = comparison.bits.len() < 2;
    let sizes =
        Axis::log("operand bits").ticks(comparison.bits.iter().map(|&bits| f64::from(bits)));
    let mut plot = match by_code {
        true => Plot::new("", Axis::linear("code bytes"), Axis::linear("cycles")),
        false => Plot::new("", sizes, Axis::log("cycles")),
    };
    for method in &comparison.methods {
        let entries = comparison.results.iter().filter(|entry| entry.method == *method);
        let points = entries
            .map(|it| (f64::from(if by_code { it.code_bytes } else { it.bits }), it.cycles as f64));
        plot.series(Series::new(method, if by_code { Mark::Dots } else { Mark::Line }, points));
    }
    let against = if by_code { "code size" } else { "operand size" };
    document
        .section(&format!("Cycles of a whole call against {against}, {on}"))
        .plot(plot.printed());
    concluded(document, comparison)
}

fn marked(comparison: &Comparison, entry: &MethodAtSize, figure: Measure) -> Cell {
    let is_best = comparison.is_best(entry, figure);
    let (best, tone) = if is_best { ("*", Tone::Good) } else { ("", Tone::Plain) };
    let enlarged = if entry.enlarged_flash { ENLARGED_FLASH } else { "" };
    let shown = format!("{enlarged}{best}{}", number::grouped(figure(entry)));
    Cell::number(shown, figure(entry) as f64).tone(tone)
}

fn across_sizes(comparison: &Comparison, sizes: &[u32], figure: Measure) -> Table {
    let titles = std::iter::once("method".to_owned()).chain(sizes.iter().map(u32::to_string));
    let mut table = Table::new(titles);
    let cell = |entry| marked(comparison, entry, figure);
    for method in &comparison.methods {
        let entries = sizes.iter().map(|&bits| comparison.entry(method, bits));
        let cells = entries.map(|entry| entry.map(cell).unwrap_or_default());
        table.row(std::iter::once(method.as_str().into()).chain(cells));
    }
    table
}

/// A row for each method at each size: `figures`, and then the mix.
fn by_entry(comparison: &Comparison, figures: &[(&str, &str, Measure)]) -> Table {
    let classes = avrprof_report::Mix::default().entries().map(|(class, _)| class);
    let names = figures.iter().map(|&(_, name, _)| name);
    let mut table = Table::new(["method", "bits"].into_iter().chain(names).chain(classes));
    for entry in &comparison.results {
        let bits = Cell::number(entry.bits.to_string(), entry.bits);
        let counts = entry.mix.entries().map(|(_, count)| count);
        let numbers = figures.iter().map(|(.., figure)| figure(entry)).chain(counts);
        table.row([entry.method.as_str().into(), bits].into_iter().chain(numbers.map(Cell::from)));
    }
    table.sortable()
}

/// Dividing by n² spreads out the lines that raw cycles would draw on top of each other.
fn plot(comparison: &Comparison) -> Plot {
    let sizes = Axis::log("bits").ticks(comparison.bits.iter().map(|&bits| f64::from(bits)));
    let mut plot = Plot::new("", sizes, Axis::log("cycles / bytes²"));
    for method in &comparison.methods {
        let entries = comparison.results.iter().filter(|entry| entry.method == *method);
        let points = entries.map(|entry| {
            let bits = f64::from(entry.bits);
            (bits, entry.cycles as f64 / (bits / 8.0).powi(2))
        });
        plot.series(Series::new(method, Mark::Line, points));
    }
    plot
}

/// The bodies' cycles, as papers count them, against the operands' size or else the bodies'.
fn beside_published(comparison: &Comparison, figures: &[Figure], by_code: bool) -> Plot {
    let sizes =
        Axis::log("operand bits").ticks(comparison.bits.iter().map(|&bits| f64::from(bits)));
    let x = if by_code { Axis::log("code bytes of the body") } else { sizes };
    let mut plot = Plot::new("", x, Axis::log("cycles of the body"));
    let mut has_published = false;
    for (hue, method) in comparison.methods.iter().enumerate() {
        let entries = || comparison.results.iter().filter(|entry| entry.method == *method);
        let ours = entries().map(|MethodAtSize { bits, body, .. }| {
            (f64::from(if by_code { body.code_bytes } else { *bits }), body.cycles as f64)
        });
        let theirs: Vec<_> = entries()
            .filter_map(|entry| {
                let best = |metric| best_published(figures, entry, metric);
                let x = if by_code { best(Metric::CodeBytes)? } else { entry.bits.into() };
                Some((x as f64, best(Metric::Cycles)? as f64))
            })
            .collect();
        has_published |= !theirs.is_empty();
        plot.series(Series::new(method, Mark::Line, ours).tone(Tone::Hue(hue)));
        plot.series(Series::new(method, Mark::Rings, theirs).tone(Tone::Hue(hue)));
    }
    plot.key(if has_published { PUBLISHED } else { "" }, Mark::Rings, Tone::Dim);
    plot
}

/// The lowest figure that a paper gives for the body of `entry`'s method at its size.
fn best_published(figures: &[Figure], entry: &MethodAtSize, metric: Metric) -> Option<u64> {
    let (name, options) = entry.method.split_once(':').unwrap_or((&entry.method, ""));
    let matching = figures.iter().filter(|figure| {
        // Only the table of registers departs from a method's default options.
        let same_options = match options {
            "" => figure.table != "registers",
            _ => figure.variant == options.replace(':', " "),
        };
        (figure.role, figure.metric, figure.bits) == (Role::Target, metric, Some(entry.bits))
            && figure.method == name
            && same_options
    });
    matching.map(|figure| figure.published - figure.argument_movw.unwrap_or(0)).min()
}

fn crossovers(section: &mut Section, comparison: &Comparison) {
    for crossover in &comparison.crossovers {
        section.paragraph(format!(
            "{} overtakes {} at {} bits, after trailing it at {}.",
            crossover.method, crossover.overtakes, crossover.bits, crossover.behind_at
        ));
    }
    let could_cross = comparison.methods.len().min(comparison.bits.len()) > 1;
    if could_cross && comparison.crossovers.is_empty() && !comparison.interrupted {
        section.paragraph("None does: they keep their order at all these sizes.");
    }
}
