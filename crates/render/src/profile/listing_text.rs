//! The annotated disassembly, for a terminal.

use std::io::{self, Write};

use super::functions;
use super::listing::{Listings, Row, RowKind};
use super::view::View;
use crate::doc::{self, Line, Span, Tone, WIDTH, bar};
use crate::{escape, number};

const BAR_COLUMNS: usize = 4;
const INSTRUCTION_COLUMNS: usize = 18;

pub(super) fn write(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let mut listings = Listings::new(view.report);
    for function in functions::hottest(view.report).into_iter().take(view.options.top) {
        let (cycles, calls) = (function.self_cycles, number::counted(function.calls, "call"));
        let title = format!("{}: {} in {calls}", function.name, number::counted(cycles, "cycle"));
        let rows = listings.take(&function.name);
        doc::append_code(out, view.format, &title, lines(&rows, cycles))?;
    }
    Ok(())
}

/// Percentages are of the function's own cycles, `whole`.
fn lines(rows: &[Row], whole: u64) -> impl Iterator<Item = Line> + Clone {
    let instructions = rows.iter().filter_map(|row| match row.kind {
        RowKind::Instruction(address, _) => Some(address),
        _ => None,
    });
    let hottest = instructions.map(|address| address.cycles.max(address.count)).max().unwrap_or(0);
    let digits = number::grouped(hottest).len().max("cycles".len());
    let figures = move |count: &str, cycles: &str, share: &str| {
        format!("{count:>digits$}  {cycles:>digits$}  {share:>6} ")
    };
    let titles = figures("count", "cycles", "%");
    let margin = titles.len() + BAR_COLUMNS + 1;

    let dim = |text: &str| Span::new(text).tone(Tone::Dim);
    let lines = rows.iter().map(move |row| {
        let gutter = Span::new(&row.gutter).tone(Tone::Warning);
        let lead = |figures: Line| figures.padded(margin).and(gutter);
        let (line, rest) = match row.kind {
            RowKind::Gap => (lead(Line::default()), dim(&format!("       … {}", row.text))),
            RowKind::Source => {
                let place = dim(&format!(" {}  ", escape::shortened(&row.note, 32)));
                (lead(Line::default()).and(place), Span::new(&row.text).tone(Tone::Hue(3)))
            }
            RowKind::Instruction(address, _) => {
                let [count, cycles] = [address.count, address.cycles].map(number::grouped);
                let heat = bar(number::share(address.cycles, hottest), BAR_COLUMNS);
                let share = number::percent(address.cycles, whole);
                let left = Line::from(figures(&count, &cycles, &share));
                let line = lead(left.and(Span::new(heat).tone(Tone::Hue(0))))
                    .and(dim(&format!(" {:5x}  ", address.address)))
                    .and(format!("{:INSTRUCTION_COLUMNS$} ", escape::shortened(&row.text, 30)));
                (line, if row.note.is_empty() { dim("") } else { dim(&format!("; {}", row.note)) })
            }
        };
        let room = (WIDTH - 2).saturating_sub(line.width()).max(1);
        let text = match escape::split_at_width(&rest.text, room - 1) {
            (start, _) if rest.width() > room => format!("{start}…"),
            _ => rest.text.clone(),
        };
        line.and(rest.with_text(text))
    });
    std::iter::once(Line::from(dim(&titles))).chain(lines)
}
