//! A table on a page. Cells leave out their end tags, which HTML allows, to keep long tables small.

use super::span;
use crate::doc::{Cell, Kind, Table};
use crate::escape::xml;

/// A longer table that can be sorted starts folded to this many rows, as `page.css` has it.
const FOLDED_ROWS: usize = 20;

pub(super) fn table(table: &Table) -> String {
    let columns = table.columns();
    let folded = table.sortable && table.rows.len() > FOLDED_ROWS;
    let mut out = format!(
        "<div class=\"scroll\"><table{}>\n<thead><tr>",
        if folded { " class=\"folded\"" } else { "" }
    );
    let opening = |tag: &str, index: usize| match columns[index] {
        column if column.bars => format!("<{tag} class=b>"),
        column if column.numeric => format!("<{tag}>"),
        _ => format!("<{tag} class=t>"),
    };
    for (index, title) in table.titles.iter().enumerate() {
        out += &opening("th scope=col", index);
        out += &match xml(&title.text) {
            title if table.sortable && !title.is_empty() => format!("<button>{title}</button>"),
            title => title.into_owned(),
        };
    }
    out += "\n<tbody>\n";
    for row in &table.rows {
        out += "<tr>";
        for (index, found) in row.iter().enumerate() {
            out += &opening("td", index);
            out += &cell(found);
        }
        out.push('\n');
    }
    out += "</table></div>";
    if folded {
        let count = crate::number::grouped(table.rows.len() as u64);
        out += &format!("<button class=\"unfold\">Show all {count}</button>");
    }
    out
}

fn cell(cell: &Cell) -> String {
    let text = match (&cell.kind, &cell.link) {
        (Kind::Bar(0.0), _) => String::new(),
        (Kind::Bar(share), _) => {
            format!("<i class=h{} style=width:{:.1}%></i>", cell.span.tone.hue(), 100.0 * share)
        }
        (_, Some(link)) => format!("<a href=#{link}>{}</a>", xml(&cell.span.text)),
        _ => span(&cell.span),
    };
    match cell.branch.as_str() {
        "" => text,
        branch => format!("<span class=\"branch\" aria-hidden=\"true\">{branch}</span>{text}"),
    }
}
