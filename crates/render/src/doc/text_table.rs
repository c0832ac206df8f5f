//! A table for a terminal. Short of room, bars give way first, then the widest text; never numbers.

use super::table::{Column, bar};
use super::{Cell, CellKind, Line, Span, Table, Tone};
use crate::escape;

const GAP: usize = 2;
const WIDEST_BAR: usize = 30;
const NARROWEST_BAR: usize = 6;
const NARROWEST_TEXT: usize = 12;
/// Rather than cut text below this, a table goes without its bars.
const READABLE_TEXT: usize = 22;

/// What becomes of a name that is too long for its column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Names {
    Shortened,
    /// The column grows, so that the name can be searched for.
    Whole,
}

/// Whether `table` shows whole, bars and all, in `room` columns.
pub(super) fn fits(table: &Table, room: usize) -> bool {
    total(&natural(table)) <= room
}

pub(super) fn lines(table: &Table, room: usize, names: Names) -> Vec<Line> {
    let titles: Vec<Cell> =
        table.titles.iter().map(|title| title.clone().tone(Tone::Dim).into()).collect();
    let titled = table.titles.iter().any(|title| title.width() > 0);
    let mut lines = Vec::new();
    for mut panel in panels(natural(table), room) {
        for column in panel.iter_mut().filter(|_| names == Names::Whole) {
            let cells = table.rows.iter().map(|row| &row[column.index]);
            let of_names = cells.filter(|cell| cell.span.code && !cell.is_excerpt).map(width);
            column.width = of_names.fold(column.width, usize::max);
        }
        if !lines.is_empty() {
            lines.push(Line::default());
        }
        let rows = titled.then_some(&titles).into_iter().chain(&table.rows);
        lines.extend(rows.flat_map(|cells| row(cells, &panel)));
    }
    lines
}

fn natural(table: &Table) -> Vec<Column> {
    let mut columns = table.columns();
    for column in &mut columns {
        let cells = table.rows.iter().map(|row| &row[column.index]);
        let widths = cells.map(width);
        let least = if column.bars { NARROWEST_BAR } else { 0 };
        column.width = widths.fold(column.width.max(least), usize::max);
    }
    columns.retain(|column| column.width > 0);
    columns
}

fn width(cell: &Cell) -> usize {
    escape::width(&cell.branch) + cell.span.width()
}

fn total(columns: &[Column]) -> usize {
    columns.iter().map(|column| column.width + GAP).sum::<usize>().saturating_sub(GAP)
}

/// The columns at widths that fit. If no widths do, they continue below, after the first again.
fn panels(mut columns: Vec<Column>, room: usize) -> Vec<Vec<Column>> {
    if let Some(mut fitted) = squeezed(&columns, room, READABLE_TEXT) {
        let bars = fitted.iter().filter(|column| column.bars).count().max(1);
        let spare = (room - total(&fitted)) / bars;
        for column in fitted.iter_mut().filter(|column| column.bars) {
            column.width = (column.width + spare).min(WIDEST_BAR.max(column.width));
        }
        return vec![fitted];
    }
    columns.retain(|column| !column.bars);
    if let Some(fitted) = squeezed(&columns, room, NARROWEST_TEXT) {
        return vec![fitted];
    }
    let columns = capped(&columns, READABLE_TEXT);
    let mut panels = vec![columns[..1].to_vec()];
    for &column in &columns[1..] {
        match panels.last_mut() {
            Some(panel) if total(panel) + GAP + column.width <= room => panel.push(column),
            _ => panels.push(vec![columns[0], column]),
        }
    }
    panels
}

fn squeezed(columns: &[Column], room: usize, narrowest: usize) -> Option<Vec<Column>> {
    let mut attempts = (narrowest..=room).rev().map(|widest| capped(columns, widest));
    attempts.find(|columns| total(columns) <= room)
}

fn capped(columns: &[Column], widest_text: usize) -> Vec<Column> {
    let cap = |&column: &Column| match column.numeric || column.bars {
        true => column,
        false => Column { width: column.width.min(widest_text), ..column },
    };
    columns.iter().map(cap).collect()
}

fn row(cells: &[Cell], columns: &[Column]) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut start = 0;
    for column in columns {
        for (index, piece) in cell(&cells[column.index], column.width).into_iter().enumerate() {
            if index == lines.len() {
                lines.push(Line::default());
            }
            let slack = if column.numeric { column.width.saturating_sub(piece.width()) } else { 0 };
            lines[index] = std::mem::take(&mut lines[index]).padded(start + slack).then(piece);
        }
        start += column.width + GAP;
    }
    lines
}

fn cell(cell: &Cell, width: usize) -> Vec<Line> {
    let span = &cell.span;
    match cell.kind {
        CellKind::Bar(share) => vec![span.with_text(bar(share, width)).into()],
        CellKind::Text if span.code => {
            let room = (width * 2 / 3).max(width.saturating_sub(span.width()));
            let branch = Span::new(escape::shortened(&cell.branch, room)).tone(Tone::Dim);
            let name = escape::shortened(&span.text, width.saturating_sub(branch.width()));
            vec![Line::from(branch).and(span.with_text(name))]
        }
        _ if span.width() <= width => vec![span.clone().into()],
        _ => Line::from(span.clone()).wrapped(width),
    }
}
