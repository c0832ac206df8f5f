//! A plot in characters: Braille dots for lines and cells, and a symbol for each point.

use super::{Mark, Plot, Scale, Series};
use crate::doc::{Line, Span, Tone};
use crate::escape;

/// Tell series apart where there is no colour.
const SYMBOLS: [char; 10] = ['●', '■', '▲', '◆', '▼', '★', '✚', '◀', '▶', '✖'];
const HOLLOW_SYMBOLS: [char; 10] = ['○', '□', '△', '◇', '▽', '☆', '+', '◁', '▷', '×'];
const BRAILLE: u32 = 0x2800;
/// The bit of each dot in a Braille character, by column and by row from the bottom.
const DOTS: [[u32; 4]; 2] = [[0x40, 0x04, 0x02, 0x01], [0x80, 0x20, 0x10, 0x08]];

/// Rows of characters from the bottom up. Places on it run from 0 to 1.
struct Grid {
    rows: Vec<Vec<(char, Tone)>>,
    columns: usize,
}

/// Which of `count` steps holds `place`.
fn step(place: f64, count: usize) -> usize {
    ((place * count as f64) as usize).min(count - 1)
}

impl Grid {
    fn put(&mut self, (x, y): (f64, f64), symbol: char, tone: Tone) {
        let (row, column) = (step(y, self.rows.len()), step(x, self.columns));
        self.rows[row][column] = (symbol, tone);
    }

    fn dot(&mut self, (x, y): (f64, f64), tone: Tone) {
        let (x, y) = (step(x, 2 * self.columns), step(y, 4 * self.rows.len()));
        let cell = &mut self.rows[y / 4][x / 2];
        let lit = u32::from(cell.0).saturating_sub(BRAILLE) & 0xff;
        *cell = (char::from_u32(BRAILLE | lit | DOTS[x % 2][y % 4]).unwrap_or(' '), tone);
    }

    fn line(&mut self, from: (f64, f64), to: (f64, f64), tone: Tone) {
        let steps = 2 * self.columns;
        for along in (0..=steps).map(|index| index as f64 / steps as f64) {
            self.dot((from.0 + along * (to.0 - from.0), from.1 + along * (to.1 - from.1)), tone);
        }
    }
}

impl Series {
    fn symbol(&self) -> char {
        match self.mark {
            Mark::Line | Mark::Dots => SYMBOLS[self.tone.hue()],
            Mark::Rings => HOLLOW_SYMBOLS[self.tone.hue()],
            Mark::Cells(..) => '█',
        }
    }
}

impl Plot {
    /// The plot in lines of at most `columns`.
    pub(crate) fn terminal(&self, columns: usize) -> Vec<Line> {
        let height = if self.low { 6 } else { 16 };
        let (x, y) = self.scales(columns / 14, height / 2);
        let margin = y.ticks.iter().map(|(_, label)| label.len()).max().unwrap_or(0);
        let width = columns.saturating_sub(margin + 2).max(1);
        let grid = self.grid(&x, &y, width, height);

        let dim = |text: String| Span::new(text).tone(Tone::Dim);
        let title = Line::from(Span::new(&self.title).tone(Tone::Strong));
        let head = [title, dim(self.y.label.clone()).into()];
        let head = head.iter().filter(|line| line.width() > 0);
        let mut lines: Vec<Line> = head.flat_map(|line| line.wrapped(columns)).collect();
        for (index, row) in grid.rows.iter().enumerate().rev() {
            let tick = y.ticks.iter().find(|(place, _)| step(*place, height) == index);
            let (label, axis) = tick.map_or(("", '│'), |(_, label)| (label, '┤'));
            let runs = row.chunk_by(|a, b| a.1 == b.1).map(|run| {
                Span::new(run.iter().map(|cell| cell.0).collect::<String>()).tone(run[0].1)
            });
            lines.push(Line::from(dim(format!("{label:>margin$} {axis}"))).then(runs.collect()));
        }
        let (axis, labels) = x_axis(&x, width);
        lines.push(dim(format!("{:margin$} └{axis}", "")).into());
        lines.push(dim(format!("{:margin$}  {labels}", "")).into());
        if !self.x.label.is_empty() {
            lines.push(dim(format!("{:margin$}  {:^width$}", "", self.x.label)).into());
        }
        lines.extend(self.terminal_legend(columns));
        lines
    }

    fn grid(&self, x: &Scale, y: &Scale, columns: usize, height: usize) -> Grid {
        let mut grid = Grid { rows: vec![vec![(' ', Tone::Plain); columns]; height], columns };
        let place = |point: (f64, f64)| (x.place(point.0), y.place(point.1));
        for series in self.series.iter().filter(|series| series.mark == Mark::Line) {
            for pair in series.points.windows(2) {
                grid.line(place(pair[0]), place(pair[1]), series.tone);
            }
        }
        for series in &self.series {
            for at in series.points.iter().copied().map(place) {
                match series.mark {
                    Mark::Cells(..) => grid.dot(at, series.tone),
                    _ => grid.put(at, series.symbol(), series.tone),
                }
            }
        }
        grid
    }

    fn terminal_legend(&self, columns: usize) -> Vec<Line> {
        let mut lines: Vec<Line> = Vec::new();
        for series in self.legend() {
            let symbol = Span::new(series.symbol().to_string()).tone(series.tone);
            let name = escape::shortened(&series.name, columns - 2);
            let entry = Line::from(symbol).and(format!(" {name}"));
            match lines.last_mut() {
                Some(line) if line.width() + 3 + entry.width() <= columns => {
                    *line = std::mem::take(line).and("   ").then(entry);
                }
                _ => lines.push(entry),
            }
        }
        lines
    }
}

/// The axis with its ticks, and the labels that have room under it.
fn x_axis(scale: &Scale, width: usize) -> (String, String) {
    let (mut axis, mut labels) = (vec!['─'; width], String::new());
    for (place, label) in &scale.ticks {
        let column = step(*place, width);
        let start = column.saturating_sub(label.len() / 2).min(width.saturating_sub(label.len()));
        if labels.is_empty() || start > labels.len() {
            axis[column] = '┬';
            labels = format!("{labels:start$}{label}");
        }
    }
    (axis.into_iter().collect(), labels)
}
