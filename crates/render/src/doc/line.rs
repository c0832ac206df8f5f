//! Runs of styled text.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use crate::escape;

/// What a piece of text means, which each format shows in its own way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Dim,
    Good,
    Warning,
    Bad,
    /// One of the colours that tell series apart. They repeat after ten.
    Hue(usize),
}

impl Tone {
    /// The colours of [`Self::Hue`], which hold up on white and on black.
    pub(crate) const PALETTE: [(&str, AnsiColor); 10] = [
        ("#4c7ee8", AnsiColor::Blue),
        ("#f08c2e", AnsiColor::Yellow),
        ("#a66cf0", AnsiColor::Magenta),
        ("#35a866", AnsiColor::Green),
        ("#25b0c4", AnsiColor::Cyan),
        ("#e8566c", AnsiColor::Red),
        ("#8b95a5", AnsiColor::BrightBlack),
        ("#c2a520", AnsiColor::BrightYellow),
        ("#e57cc0", AnsiColor::BrightMagenta),
        ("#a5714e", AnsiColor::BrightRed),
    ];

    /// The place in the palette of a bar or a mark in this tone.
    pub(crate) fn hue(self) -> usize {
        match self {
            Self::Plain | Self::Strong => 0,
            Self::Warning => 1,
            Self::Good => 3,
            Self::Bad => 5,
            Self::Dim => 6,
            Self::Hue(hue) => hue % Self::PALETTE.len(),
        }
    }

    pub(crate) fn colour(self) -> &'static str {
        Self::PALETTE[self.hue()].0
    }

    /// The style on a terminal.
    pub fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Dim => Style::new().dimmed(),
            Self::Hue(_) => Self::PALETTE[self.hue()].1.on_default(),
            _ => Self::PALETTE[self.hue()].1.on_default().bold(),
        }
    }
}

/// Text in one tone, with nothing in it that a terminal would obey.
#[derive(Clone, Debug, Default)]
pub struct Span {
    pub(crate) text: String,
    pub(crate) tone: Tone,
    pub(crate) code: bool,
}

impl Span {
    /// Words.
    pub fn new(text: impl AsRef<str>) -> Self {
        Self { text: escape::visible(text.as_ref()).into_owned(), ..Self::default() }
    }

    /// A name from a program, or a command: set in a fixed-width font.
    pub fn code(text: impl AsRef<str>) -> Self {
        Self { code: true, ..Self::new(text) }
    }

    /// The same text in `tone`.
    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub(crate) fn width(&self) -> usize {
        escape::width(&self.text)
    }

    /// Other text, which is already harmless, in this span's style.
    pub(crate) fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..*self }
    }
}

impl From<&str> for Span {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Span {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

/// Spans, one after another.
#[derive(Clone, Debug, Default)]
pub struct Line(pub(crate) Vec<Span>);

impl Line {
    /// This line and then `span`.
    pub fn and(mut self, span: impl Into<Span>) -> Self {
        self.0.push(span.into());
        self
    }

    /// This line and then `message`, which quotes code between backticks.
    pub(crate) fn quoting(self, message: &str) -> Self {
        let span = |(index, piece)| {
            if index % 2 == 0 { Span::new(piece) } else { Span::code(format!("`{piece}`")) }
        };
        self.then(message.split('`').enumerate().map(span).collect())
    }

    pub(crate) fn then(mut self, line: Line) -> Self {
        self.0.extend(line.0);
        self
    }

    pub(crate) fn width(&self) -> usize {
        self.0.iter().map(Span::width).sum()
    }

    pub(crate) fn plain(&self) -> String {
        self.0.iter().map(|span| span.text.as_str()).collect()
    }

    /// With spaces after it, up to `columns`.
    pub(crate) fn padded(self, columns: usize) -> Self {
        match columns.saturating_sub(self.width()) {
            0 => self,
            missing => self.and(Span::default().with_text(" ".repeat(missing))),
        }
    }

    /// Broken into lines of at most `columns`: between words, unless a word is longer than that.
    pub(crate) fn wrapped(&self, columns: usize) -> Vec<Line> {
        let columns = columns.max(2);
        let (mut lines, mut line, mut used) = (Vec::new(), Line::default(), 0);
        for span in &self.0 {
            let mut run = String::new();
            for mut word in span.text.split_inclusive(' ') {
                while !word.is_empty() {
                    let (piece, rest) = escape::split_at_width(word.trim_end_matches(' '), columns);
                    if used > 0 && used + escape::width(piece) > columns {
                        lines.push(line.and(span.with_text(std::mem::take(&mut run))));
                        (line, used) = (Line::default(), 0);
                    }
                    let taken = if rest.is_empty() { word } else { piece };
                    run.push_str(taken);
                    used += escape::width(taken);
                    word = &word[taken.len()..];
                }
            }
            line.0.push(span.with_text(run));
        }
        lines.push(line);
        lines
    }

    /// Appends the line to `out` with ANSI styles, without spaces at its end.
    pub(crate) fn paint(&self, out: &mut String) {
        let last = self.0.iter().rposition(|span| !span.text.trim_end().is_empty());
        for (index, span) in self.0.iter().enumerate().take(last.map_or(0, |last| last + 1)) {
            let text = if Some(index) == last { span.text.trim_end() } else { &span.text };
            match span.tone.style() {
                style if style.is_plain() || text.is_empty() => out.push_str(text),
                style => _ = write!(out, "{style}{text}{style:#}"),
            }
        }
        out.push('\n');
    }
}

impl<S: Into<Span>> From<S> for Line {
    fn from(span: S) -> Self {
        Self(vec![span.into()])
    }
}

impl FromIterator<Span> for Line {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        Self(spans.into_iter().collect())
    }
}
