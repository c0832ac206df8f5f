//! The papers' tables as plots: our figures as dots, and the published ones as rings.

use avrprof_report::papers::{Cell, Figure, Metric, Role};

use super::layout::{authors, distinct, method};
use crate::doc::{Document, Tone};
use crate::plot::{Axis, Mark, Plot, Series};

/// A table with fewer sizes makes no curve.
const FEWEST_SIZES: usize = 3;
pub(crate) const PUBLISHED: &str = "published";

type Point = (f64, f64);

/// Adds the plots of the table that `cells` make up, if it has any.
pub(super) fn add(document: &mut Document, cells: &[&Cell]) {
    let timed = |cell: &&Cell| cell.figure.metric == Metric::Cycles && cell.figure.bits.is_some();
    let timed: Vec<&Cell> = cells.iter().copied().filter(timed).collect();
    let sizes = distinct(timed.iter().filter(|cell| cell.measured.is_some()), |cell| bits(cell));
    if sizes.len() < FEWEST_SIZES {
        return;
    }
    let Figure { paper, table, .. } = &cells[0].figure;
    let source = format!("{} ({table})", authors(paper));
    let mut show = |title: &str, plot: Plot| {
        document.section(title).listed_as("").half().drawn_only().plot(plot);
    };
    let by_size = || Axis::log("operand bits").ticks(sizes.iter().copied());
    show(
        "Cycles against operand size",
        plot(&source, by_size(), Axis::log("cycles"), &timed, |cell, read| {
            Some((bits(cell), read(cell)?))
        }),
    );

    let code = |cell: &Cell| {
        let sized = |other: &&&Cell| {
            matches!(other.figure.metric, Metric::CodeBytes | Metric::FunctionBytes)
                && (&other.figure.method, other.figure.bits)
                    == (&cell.figure.method, cell.figure.bits)
        };
        cells.iter().find(sized).copied()
    };
    let rivals =
        |&size: &f64| timed.iter().filter(|it| bits(it) == size && code(it).is_some()).count();
    match sizes.iter().copied().rev().max_by_key(rivals).filter(|size| rivals(size) > 0) {
        Some(size) => show(
            &format!("Cycles against code size, at {size} bits"),
            plot(
                &source,
                Axis::linear("code bytes"),
                Axis::linear("cycles"),
                &timed,
                |cell, read| (bits(cell) == size).then_some((read(code(cell)?)?, read(cell)?)),
            ),
        ),
        None => show(
            "Cycles for each pair of operand bytes",
            plot(&source, by_size(), Axis::linear("cycles / bytes²"), &timed, |cell, read| {
                Some((bits(cell), read(cell)? / (bits(cell) / 8.0).powi(2)))
            }),
        ),
    }
}

fn bits(cell: &Cell) -> f64 {
    cell.figure.bits.unwrap_or(0).into()
}

/// For each method, a series of ours and one of the paper's. `point` places a cell, given the way
/// to read either figure.
fn plot(
    title: &str,
    x: Axis,
    y: Axis,
    cells: &[&Cell],
    point: impl Fn(&Cell, fn(&Cell) -> Option<f64>) -> Option<Point>,
) -> Plot {
    let mut plot = Plot::new(title, x, y);
    for (hue, name) in distinct(cells, |cell| method(&cell.figure)).iter().enumerate() {
        let own: Vec<_> = cells.iter().filter(|cell| method(&cell.figure) == *name).collect();
        let name = match own[0].figure.role {
            Role::Cited => format!("{name} (cited)"),
            Role::Model => format!("{name} (model)"),
            Role::Target | Role::Shown => name.clone(),
        };
        let series = |mark, read| {
            Series::new(&name, mark, own.iter().filter_map(|cell| point(cell, read)))
                .tone(Tone::Hue(hue))
        };
        plot.series(series(Mark::Line, |cell| Some(cell.measured? as f64)));
        plot.series(series(Mark::Rings, |cell| Some(cell.figure.published as f64)));
    }
    plot.key(PUBLISHED, Mark::Rings, Tone::Dim);
    plot
}
