//! One table of one paper, with the rows and columns that it has there.

use std::collections::HashMap;

use avrprof_report::papers::{Cell, Figure, Role, Status};

use crate::doc::{self, Document, Table, Tone};
use crate::number;

/// Marks the figure of a kernel that an ATmega128 cannot hold.
pub(crate) const ENLARGED_FLASH: &str = "†";

/// What tells a table's rows, or its columns, apart.
#[derive(Clone, Copy, PartialEq)]
enum Axis {
    Method,
    Variant,
    Bits,
    Metric,
}

impl Axis {
    fn label(self, figure: &Figure) -> String {
        let variant = figure.variant.replace("rows", "e").replace("width", "d");
        match self {
            Self::Method => format!("{} {variant}", figure.method).trim_end().to_owned(),
            Self::Variant => variant,
            Self::Bits => figure.bits.map_or("any".to_owned(), |bits| bits.to_string()),
            Self::Metric => figure.metric.label().to_owned(),
        }
    }
}

pub(super) fn method(figure: &Figure) -> String {
    Axis::Method.label(figure)
}

pub(super) fn authors(paper: &str) -> &str {
    match paper {
        "hutter-wenger-2011" => "Hutter and Wenger 2011",
        "hutter-schwabe-2014" => "Hutter and Schwabe 2014",
        "hutter-schwabe-2015" => "Hutter and Schwabe 2015",
        "liu-2014" => "Liu, Seo, Großschädl and Kim 2014",
        "grossschaedl-2007" => "Großschädl and others 2007",
        other => other,
    }
}

/// A table's caption, rows and columns.
fn shape(paper: &str, table: &str) -> (&'static str, Axis, Axis) {
    use Axis::*;
    match (paper, table) {
        (_, "mix") => ("instructions at 160 bits", Method, Metric),
        (_, "related") => ("related work at 160 bits", Method, Metric),
        (_, "sizes") => ("cycles for larger integers", Bits, Method),
        (_, "registers") => ("cycles of operand caching by registers", Bits, Variant),
        (_, "arm7") => ("on an ARM7", Method, Bits),
        (_, "text" | "abstract") => ("figures in the text", Method, Bits),
        ("hutter-schwabe-2014", "1") => ("small blocks in registers", Method, Bits),
        ("grossschaedl-2007", _) => ("on a SPARC V8 with extensions", Method, Bits),
        _ => ("speed and size", Method, Bits),
    }
}

/// Adds the table that `cells` make up.
pub(super) fn section(document: &mut Document, cells: &[&Cell]) {
    let Figure { paper, table, .. } = &cells[0].figure;
    let (caption, rows, columns) = shape(paper, table);
    let section = document.section(&format!("{}: {caption} ({paper}/{table})", authors(paper)));
    section.listed_as(&format!("{paper}/{table}")).table(grid(cells, rows, columns));

    let mut noted = cells.to_vec();
    noted.retain(|cell| !cell.figure.note.is_empty());
    for note in distinct(&noted, |cell| &cell.figure.note) {
        let about = noted.iter().filter(|cell| cell.figure.note == *note);
        let methods = distinct(about, |cell| Axis::Method.label(&cell.figure));
        section.remark(format!("{}: {note}.", methods.join(", ")));
    }
}

fn grid(cells: &[&Cell], rows: Axis, columns: Axis) -> Table {
    let mut titles = distinct(cells, |cell| columns.label(&cell.figure));
    titles.sort_by_key(|title| title.parse::<u32>().ok());
    let corner = match (rows, columns) {
        (Axis::Bits, _) => ["bits", ""],
        (_, Axis::Bits) => ["", "bits:"],
        _ => ["", ""],
    };
    let mut table = Table::new(corner.into_iter().chain(titles.iter().map(String::as_str)));

    // Where the columns are sizes, a method has a pair of rows for each metric.
    let row_of = |cell: &Cell| {
        let metric = (columns == Axis::Bits).then(|| Axis::Metric.label(&cell.figure));
        (rows.label(&cell.figure), metric)
    };
    let mut previous = None;
    for row in distinct(cells.iter().copied(), row_of) {
        let in_row = cells.iter().filter(|cell| row_of(cell) == row);
        let in_row: HashMap<_, _> =
            in_row.map(|cell| (columns.label(&cell.figure), cell)).collect();
        let line: Vec<_> = titles.iter().map(|title| in_row.get(title)).collect();
        let is_cited = line.iter().flatten().all(|cell| cell.figure.role == Role::Cited);
        let (name, metric) = row.clone();
        let name = match previous.replace(name.clone()) {
            Some(above) if above == name => String::new(),
            _ if is_cited => format!("{name} (cited)"),
            _ => name,
        };
        let mut add = |name: &str, what: &str, tone, figure: fn(&Cell) -> doc::Cell| {
            let labels = [name, what].map(|label| doc::Cell::from(label).tone(tone));
            let figures = line.iter().map(|cell| cell.map(|cell| figure(cell)).unwrap_or_default());
            table.row(labels.into_iter().chain(figures));
        };
        if is_cited {
            add(&name, metric.as_deref().unwrap_or("published"), Tone::Dim, published);
        } else {
            add(&name, metric.as_deref().unwrap_or("ours"), Tone::Plain, ours);
            add("", "published", Tone::Dim, published);
        }
    }
    table
}

fn published(cell: &Cell) -> doc::Cell {
    doc::Cell::from(cell.figure.published).tone(Tone::Dim)
}

fn ours(cell: &Cell) -> doc::Cell {
    let Some(measured) = cell.measured else {
        return doc::Cell::from("pending").tone(Tone::Warning);
    };
    let (mark, tone) = match cell.status {
        Status::Better => ("▼", Tone::Good),
        Status::Exact => ("=", Tone::Plain),
        Status::Worse if cell.misses_target() => ("▲", Tone::Bad),
        Status::Worse => ("△", Tone::Plain),
        _ => ("model ", Tone::Plain),
    };
    let enlarged = if cell.enlarged_flash { ENLARGED_FLASH } else { "" };
    let shown = format!("{enlarged}{mark}{}", number::grouped(measured));
    doc::Cell::number(shown, measured as f64).tone(tone)
}

/// The values of `key`, in order of first appearance.
pub(super) fn distinct<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(T) -> K,
) -> Vec<K> {
    let mut keys = Vec::new();
    for key in items.into_iter().map(key) {
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys
}
