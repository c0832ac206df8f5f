//! A document for a terminal.

use super::text_table::{self, Names};
use super::{Block, Document, Fact, Line, Section, Span, Tone};
use crate::{Format, escape};

/// The columns that text fits in.
pub const WIDTH: usize = 100;
const INDENT: &str = "  ";
/// Between sections that stand side by side, and between headline figures.
const GUTTER: usize = 4;

pub(super) fn document(document: &Document, names: Names) -> String {
    let title = Line::from(Span::new(&document.title).tone(Tone::Strong));
    let head = [&title, &document.subtitle].into_iter().filter(|line| line.width() > 0);
    let mut out = String::new();
    head.flat_map(|line| line.wrapped(WIDTH)).for_each(|line| line.paint(&mut out));
    for row in document.rows(Format::Text, |block| !matches!(block, Block::Flame(_))) {
        for group in side_by_side(&row, names) {
            out.extend((!out.is_empty()).then_some('\n'));
            group.iter().for_each(|line| line.paint(&mut out));
        }
    }
    out
}

/// The lines of a section that follows others, and holds only `code`.
pub(super) fn code_section(
    title: &str,
    code: impl Iterator<Item = Line>,
) -> impl Iterator<Item = String> {
    let head = [Line::default()].into_iter().chain(heading(title, WIDTH, Names::Whole));
    head.chain(code.map(indented)).map(|line| {
        let mut text = String::new();
        line.paint(&mut text);
        text
    })
}

fn indented(line: Line) -> Line {
    Line::from(INDENT).then(line)
}

fn separate(lines: &mut Vec<Line>) {
    if !lines.is_empty() {
        lines.push(Line::default());
    }
}

/// One group of lines for two sections that fit beside each other, or else one for each.
fn side_by_side(row: &[&Section], names: Names) -> Vec<Vec<Line>> {
    let half = (WIDTH - GUTTER) / 2;
    let fits = |section: &Section| {
        section.tables().all(|table| text_table::fits(table, half - INDENT.len()))
            && !section.blocks.iter().any(|block| matches!(block, Block::Code(_)))
    };
    match row {
        [left, right] if fits(left) && fits(right) => {
            let (left, right) = (section(left, half, names), section(right, half, names));
            let at = |lines: &[Line], index: usize| lines.get(index).cloned().unwrap_or_default();
            let pair = |index| at(&left, index).padded(half + GUTTER).then(at(&right, index));
            vec![(0..left.len().max(right.len())).map(pair).collect()]
        }
        _ => row.iter().map(|alone| section(alone, WIDTH, names)).collect(),
    }
}

fn section(section: &Section, columns: usize, names: Names) -> Vec<Line> {
    let mut body = Vec::new();
    let mut previous: Option<&Block> = None;
    for current in &section.blocks {
        // Prose stays close to what it explains.
        let joined = matches!(
            (previous, current),
            (Some(Block::Notice(..)), Block::Notice(..) | Block::Code(_))
                | (Some(Block::Paragraph(_)), Block::Paragraph(_) | Block::Code(_))
                | (Some(Block::Table(_)), Block::Paragraph(_))
                | (_, Block::Flame(_))
        );
        if !joined {
            separate(&mut body);
        }
        body.extend(block(current, columns - INDENT.len(), names));
        previous = Some(current);
    }
    heading(&section.title, columns, names)
        .into_iter()
        .chain(body.into_iter().map(indented))
        .collect()
}

fn heading(title: &str, columns: usize, names: Names) -> Option<Line> {
    let room = if names == Names::Whole { usize::MAX } else { columns - 2 };
    let title = Span::new(escape::shortened(title, room)).tone(Tone::Strong);
    let rule = Span::new("─".repeat((columns - 1).saturating_sub(title.width()))).tone(Tone::Dim);
    (title.width() > 0).then(|| Line::from(title).and(" ").and(rule))
}

fn block(block: &Block, columns: usize, names: Names) -> Vec<Line> {
    match block {
        Block::Paragraph(line) => line.wrapped(columns),
        Block::Notice(label, line) => {
            let hang = label.width() + 1;
            let mut lead = Line::from(label.clone());
            let lines = line.wrapped(columns.saturating_sub(hang)).into_iter();
            lines.map(|line| std::mem::take(&mut lead).padded(hang).then(line)).collect()
        }
        Block::Facts(all) => facts(all, columns),
        Block::Table(table) => text_table::lines(table, columns, names),
        Block::Code(lines) => lines.clone(),
        Block::Plot(plot) => plot.terminal(columns),
        Block::Flame(_) => Vec::new(),
    }
}

fn facts(facts: &[Fact], columns: usize) -> Vec<Line> {
    let mut bands: Vec<[Line; 3]> = Vec::new();
    let mut used = columns;
    for fact in facts {
        let spans = [&fact.label, &fact.value, &fact.detail];
        let width = spans.iter().map(|span| span.width()).max().unwrap_or(0);
        if bands.is_empty() || used + width > columns {
            bands.push(Default::default());
            used = 0;
        }
        for (line, span) in bands.last_mut().into_iter().flatten().zip(spans) {
            *line = std::mem::take(line).padded(used).and(span.clone());
        }
        used += width.max(8) + GUTTER;
    }
    bands.into_iter().flatten().filter(|line| !line.plain().trim().is_empty()).collect()
}
