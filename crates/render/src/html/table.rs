//! A table on a page.

use maud::{Markup, html};

use crate::doc::{Cell, CellKind, Table};
use crate::number;

/// A longer table that can be sorted starts folded to this many rows, as `page.css` has it.
const FOLDED_ROWS: usize = 20;

pub(super) fn table(table: &Table) -> Markup {
    let columns = table.columns();
    let is_folded = table.sortable && table.rows.len() > FOLDED_ROWS;
    // The names are short, and numbers have none, to keep long tables small.
    let class = |index: usize| match columns[index] {
        column if column.bars => Some("b"),
        column => (!column.numeric).then_some("t"),
    };
    html! {
        div.scroll {
            table class=[is_folded.then_some("folded")] {
                thead {
                    tr {
                        @for (index, title) in table.titles.iter().enumerate() {
                            th scope="col" class=[class(index)] {
                                @if table.sortable && !title.text.is_empty() {
                                    button { (title.text) }
                                } @else {
                                    (title.text)
                                }
                            }
                        }
                    }
                }
                tbody {
                    @for row in &table.rows {
                        tr {
                            @for (index, found) in row.iter().enumerate() {
                                td class=[class(index)] { (cell(found)) }
                            }
                        }
                        "\n"
                    }
                }
            }
        }
        @if is_folded {
            button.unfold { "Show all " (number::grouped(table.rows.len() as u64)) }
        }
    }
}

fn cell(cell: &Cell) -> Markup {
    html! {
        @if !cell.branch.is_empty() {
            span.branch aria-hidden="true" { (cell.branch) }
        }
        @match (&cell.kind, &cell.link) {
            (CellKind::Bar(0.0), _) => {}
            (CellKind::Bar(share), _) => {
                i class={ "h" (cell.span.tone.hue()) } style=(format!("width:{:.1}%", 100.0 * share)) {}
            }
            (_, Some(link)) => a href={ "#" (link) } { (cell.span.text) },
            _ => (cell.span),
        }
    }
}
