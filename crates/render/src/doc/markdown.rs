//! A document as GitHub's Markdown.

use super::table::bar;
use super::{Block, Cell, CellKind, Document, Fact, Line, Span, Table, Tone};
use crate::{Format, escape};

const BAR_COLUMNS: usize = 12;

pub(super) fn document(document: &Document) -> String {
    let heading = |level: &str, title: &str| {
        (!title.is_empty()).then(|| format!("{level} {}", escape::markdown(title)))
    };
    let mut parts = Vec::from_iter(heading("##", &document.title));
    parts.push(line(&document.subtitle));
    for section in document.rows(Format::Markdown, |block| !block.is_picture()).concat() {
        parts.extend(heading("###", &section.title));
        parts.extend(section.blocks.iter().map(block));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}

fn block(block: &Block) -> String {
    match block {
        Block::Paragraph(text) => line(text),
        Block::Notice(label, text) => format!("> **{}** {}", inline(label), line(text)),
        Block::Facts(all) => facts(all),
        Block::Table(found) => table(found),
        Block::Code(lines) => code(lines.iter().cloned()).collect(),
        Block::Plot(_) | Block::Flame(_) => String::new(),
    }
}

/// The pieces of a fenced block.
pub(super) fn code(lines: impl Iterator<Item = Line> + Clone) -> impl Iterator<Item = String> {
    let lines = lines.map(|line| line.plain().trim_end().to_owned() + "\n");
    let backticks = |line: String| line.split(|c| c != '`').map(str::len).max();
    let fence = "`".repeat(lines.clone().filter_map(backticks).fold(2, usize::max) + 1);
    [format!("{fence}text\n")].into_iter().chain(lines).chain([fence])
}

fn line(line: &Line) -> String {
    line.0.iter().map(span).collect()
}

fn inline(span: &Span) -> String {
    // Renderers disagree about what these mean inside a code span in a table.
    let awkward = span.text.contains(['`', '|', '\\', '<']) || span.text.trim().is_empty();
    match span.code && !awkward {
        true => format!("`{}`", span.text),
        false => escape::markdown(&span.text).into_owned(),
    }
}

fn span(span: &Span) -> String {
    let text = inline(span);
    match span.tone {
        Tone::Strong | Tone::Bad if !text.is_empty() && text.trim() == text => {
            format!("**{text}**")
        }
        _ => text,
    }
}

fn row(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
}

fn facts(facts: &[Fact]) -> String {
    let mut rows = vec![
        row(facts.iter().map(|fact| span(&fact.label))),
        row(facts.iter().map(|_| "---:".to_owned())),
        row(facts.iter().map(|fact| span(&fact.value))),
    ];
    if facts.iter().any(|fact| fact.detail.width() > 0) {
        rows.push(row(facts.iter().map(|fact| span(&fact.detail))));
    }
    rows.join("\n")
}

fn table(table: &Table) -> String {
    let rule =
        table.columns().into_iter().map(|column| if column.numeric { "---:" } else { "---" });
    let head = [row(table.titles.iter().map(span)), row(rule.map(str::to_owned))];
    let body = table.rows.iter().map(|cells| row(cells.iter().map(cell)));
    head.into_iter().chain(body).collect::<Vec<_>>().join("\n")
}

fn cell(cell: &Cell) -> String {
    match cell.kind {
        CellKind::Bar(share) => bar(share, BAR_COLUMNS),
        _ => cell.branch.replace(' ', "&nbsp;") + &span(&cell.span),
    }
}
