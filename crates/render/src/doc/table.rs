//! Tables, whose cells know what they hold, so that each format can align and spell them.

use super::{Span, Tone};
use crate::number;

/// Rows of cells under titles. A column of numbers aligns to the right.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) titles: Vec<Span>,
    pub(crate) rows: Vec<Vec<Cell>>,
    pub(crate) sortable: bool,
}

impl Table {
    /// A table with these columns and no rows. A column of bars needs no title.
    pub fn new<T: AsRef<str>>(titles: impl IntoIterator<Item = T>) -> Self {
        Self { titles: titles.into_iter().map(Span::new).collect(), ..Self::default() }
    }

    /// Lets the reader of a page sort the rows by any column.
    pub fn sortable(self) -> Self {
        Self { sortable: true, ..self }
    }

    /// Adds a row. Cells that it lacks are empty.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Self {
        let mut cells: Vec<Cell> = cells.into_iter().collect();
        debug_assert!(cells.len() <= self.titles.len(), "a row has more cells than columns");
        cells.resize_with(self.titles.len(), Cell::default);
        self.rows.push(cells);
        self
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(crate) fn columns(&self) -> Vec<Column> {
        let column = |(index, title): (usize, &Span)| {
            let cells = || self.rows.iter().map(|row| &row[index]);
            Column {
                index,
                numeric: cells().any(|cell| matches!(cell.kind, CellKind::Number(_))),
                bars: cells().any(|cell| matches!(cell.kind, CellKind::Bar(_))),
                width: cells().map(|cell| cell.span.width()).fold(title.width(), usize::max),
            }
        };
        self.titles.iter().enumerate().map(column).collect()
    }

    /// The columns for a format that draws no bars.
    pub(crate) fn written_columns(&self) -> Vec<Column> {
        self.columns().into_iter().filter(|column| !column.bars).collect()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    pub index: usize,
    pub numeric: bool,
    pub bars: bool,
    /// Of its widest text, in a terminal's columns.
    pub width: usize,
}

/// One cell of a table. Strings and integers convert into it, and `None` into an empty one.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub(crate) span: Span,
    pub(crate) kind: CellKind,
    /// Lines of a tree, drawn before the text.
    pub(crate) branch: String,
    /// Whether it quotes source, which any text shortens to fit.
    pub(crate) is_excerpt: bool,
    /// The fragment of a page that opens its code.
    pub(crate) link: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum CellKind {
    #[default]
    Text,
    /// With the digits that a program would want.
    Number(String),
    /// From 0 to 1.
    Bar(f64),
}

impl Cell {
    /// A name from a program. A terminal shortens it where it would wrap words.
    pub fn code(name: impl AsRef<str>) -> Self {
        Span::code(name).into()
    }

    /// A line of source.
    pub fn excerpt(line: impl AsRef<str>) -> Self {
        Self { is_excerpt: true, ..Self::code(line) }
    }

    /// A number that people read as `shown`, and that CSV gives as `value`.
    pub fn number(shown: impl AsRef<str>, value: impl Into<f64>) -> Self {
        Self::digits(shown.as_ref(), value.into().to_string())
    }

    /// A difference, with its sign.
    pub fn signed(change: impl Into<i128>) -> Self {
        let change = change.into();
        Self::digits(&number::signed(change), change.to_string())
    }

    /// `part` of `whole`, in percent.
    pub fn percent(part: u64, whole: u64) -> Self {
        let value = format!("{:.3}", 100.0 * number::share(part, whole));
        Self::digits(&number::percent(part, whole), value)
    }

    /// The change from `old` to `new`, in percent.
    pub fn percent_change(old: u64, new: u64) -> Self {
        let shown = number::percent_change(old, new);
        Self::digits(&shown, shown.trim_matches(['+', '%']).to_owned())
    }

    /// A bar that fills its column when `part` is `largest`.
    pub fn bar(part: u64, largest: u64) -> Self {
        let span = Span::default().tone(Tone::Hue(0));
        Self { span, kind: CellKind::Bar(number::share(part, largest)), ..Self::default() }
    }

    /// The same cell in `tone`.
    pub fn tone(self, tone: Tone) -> Self {
        Self { span: self.span.tone(tone), ..self }
    }

    fn digits(shown: &str, value: String) -> Self {
        Self { span: Span::new(shown), kind: CellKind::Number(value), ..Self::default() }
    }
}

impl<S: Into<Span>> From<S> for Cell {
    fn from(span: S) -> Self {
        Self { span: span.into(), ..Self::default() }
    }
}

impl From<u64> for Cell {
    fn from(count: u64) -> Self {
        Self::digits(&number::grouped(count), count.to_string())
    }
}

impl From<u32> for Cell {
    fn from(count: u32) -> Self {
        u64::from(count).into()
    }
}

impl From<Option<u64>> for Cell {
    fn from(count: Option<u64>) -> Self {
        count.map(Self::from).unwrap_or_default()
    }
}

/// A bar of `share` times `columns`, to an eighth of a column. Only nothing draws nothing.
pub(crate) fn bar(share: f64, columns: usize) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = ((share * 8.0 * columns as f64).round() as usize).max(usize::from(share > 0.0));
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}
