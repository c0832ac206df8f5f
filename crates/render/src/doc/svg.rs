//! A document as one picture: its plots, or without any, its tables.

use super::{Block, CellKind, Document, Fact, Section, Span, Table, Tone};
use crate::plot::{Anchor, Canvas, FULL_WIDTH, Pen};
use crate::{Format, escape};

const MARGIN: f64 = 28.0;
const GUTTER: f64 = 40.0;
const ROW_HEIGHT: f64 = 21.0;
const CELL_GAP: f64 = 18.0;

/// Follows the viewer's theme. Tools that know no media queries keep the light colours.
const THEME: &str = "@media(prefers-color-scheme:dark){svg{color:#e6e9ef}.paper{fill:#14171c}}";

pub(super) fn document(document: &Document) -> String {
    let blocks = || document.sections.iter().flat_map(|section| &section.blocks);
    let has_pictures = blocks().any(Block::is_picture);
    let shows = |block: &Block| match block {
        Block::Table(table) => !has_pictures || table.columns().iter().any(|column| column.bars),
        Block::Paragraph(_) | Block::Code(_) => false,
        _ => true,
    };

    let mut canvas = Canvas::default();
    let heading = Pen { size: 20.0, tone: Tone::Strong, ..Pen::default() };
    canvas.text(0.0, 16.0, &escape::shortened(&document.title, 80), heading);
    let mut y = 21.0;
    for line in document.caption.as_ref().unwrap_or(&document.subtitle).wrapped(150) {
        y += 17.0;
        canvas.text(0.0, y, &line.plain(), Pen::dim());
    }
    y += 22.0;
    for row in document.rows(Format::Svg, shows) {
        let width = (FULL_WIDTH + GUTTER) / row.len() as f64 - GUTTER;
        let heights = row.iter().enumerate().map(|(index, found)| {
            let x = index as f64 * (width + GUTTER);
            canvas.at(x, y, |canvas| section(canvas, found, width, &shows))
        });
        y += heights.fold(0.0, f64::max) + 12.0;
    }

    let (width, height) = (FULL_WIDTH + 2.0 * MARGIN, y + MARGIN);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" role=\"img\" color=\"#1c2330\" \
         font-family=\"Inter, system-ui, Helvetica, Arial, sans-serif\">\n\
         <title>{}</title>\n<style>{THEME}</style>\n\
         <rect class=\"paper\" width=\"{width}\" height=\"{height}\" rx=\"10\" fill=\"#fff\"/>\n\
         <g transform=\"translate({MARGIN} {MARGIN})\">\n{}</g>\n</svg>\n",
        escape::xml(&document.title),
        canvas.finish()
    )
}

/// Draws `section` and returns its height, as do the functions below.
fn section(
    canvas: &mut Canvas,
    section: &Section,
    width: f64,
    shows: &impl Fn(&Block) -> bool,
) -> f64 {
    let mut y = 0.0;
    if !section.title.is_empty() {
        let pen = Pen { size: 14.0, tone: Tone::Strong, ..Pen::default() };
        canvas.text(0.0, 14.0, &pen.fit(&section.title, width), pen);
        canvas.rule((0.0, 22.0), (width, 22.0), 0.2);
        y = 30.0;
    }
    for block in section.blocks.iter().filter(|block| shows(block)) {
        y += canvas.at(0.0, y, |canvas| match block {
            Block::Facts(all) => facts(canvas, all, width),
            Block::Table(found) => table(canvas, found, width),
            Block::Plot(plot) => plot.draw(canvas, width),
            Block::Flame(flame) => flame.draw(canvas, width),
            Block::Notice(label, line) => {
                let pen = Pen { tone: label.tone, ..Pen::default() };
                let text = format!("{} {}", label.text, line.plain());
                canvas.text(0.0, 12.0, &pen.fit(&text, width), pen);
                12.0
            }
            Block::Paragraph(_) | Block::Code(_) => 0.0,
        }) + 10.0;
    }
    y
}

fn facts(canvas: &mut Canvas, facts: &[Fact], width: f64) -> f64 {
    let room = width / facts.len() as f64;
    let longest = facts.iter().map(|fact| fact.value.width()).max().unwrap_or(0);
    let size = (room / Pen { size: 1.0, ..Pen::default() }.width(longest + 1)).floor().min(22.0);
    for (index, fact) in facts.iter().enumerate() {
        let x = index as f64 * room;
        canvas.text(x, 14.0, &fact.label.text, Pen::dim());
        canvas.text(x, 39.0, &fact.value.text, Pen { size, ..pen(&fact.value) });
        canvas.text(x, 57.0, &fact.detail.text, Pen::dim());
    }
    if facts.iter().any(|fact| fact.detail.width() > 0) { 60.0 } else { 44.0 }
}

fn pen(span: &Span) -> Pen {
    Pen { tone: span.tone, code: span.code, ..Pen::default() }
}

fn table(canvas: &mut Canvas, table: &Table, width: f64) -> f64 {
    let columns = table.columns();
    let natural = |characters: usize| Pen::default().width(characters.min(36)) + CELL_GAP;
    let written: f64 = columns.iter().map(|column| natural(column.width)).sum();
    let bars = columns.iter().filter(|column| column.bars).count() as f64;
    let (spare, scale) = ((width + CELL_GAP - written).max(0.0), (width + CELL_GAP) / written);
    let mut x = 0.0;
    for column in &columns {
        let extra = if column.bars { spare / bars } else { 0.0 };
        let room = natural(column.width) * scale.min(1.0) + extra - CELL_GAP;
        let (at, anchor) =
            if column.numeric { (x + room, Anchor::End) } else { (x, Anchor::Start) };
        canvas.text(at, 12.0, &table.titles[column.index].text, Pen { anchor, ..Pen::dim() });
        for (index, row) in table.rows.iter().enumerate() {
            let (cell, y) = (&row[column.index], 12.0 + (index + 1) as f64 * ROW_HEIGHT);
            let pen = Pen { anchor, ..pen(&cell.span) };
            match cell.kind {
                CellKind::Bar(share) if share > 0.0 => {
                    canvas.bar((x, y - 10.0), ((share * room).max(1.0), 11.0), cell.span.tone, "");
                }
                CellKind::Text => canvas.text(at, y, &pen.fit(&cell.span.text, room + 4.0), pen),
                _ => canvas.text(at, y, &cell.span.text, pen),
            }
        }
        x += room + CELL_GAP;
    }
    (table.rows.len() + 1) as f64 * ROW_HEIGHT
}
