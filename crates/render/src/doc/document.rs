//! The model of a document: its sections, and the blocks in them.

use super::line::{Line, Span, Tone};
use super::table::Table;
use crate::plot::{Flame, Plot};
use crate::{Format, escape};

pub(super) const CUT_SHORT: &str = " (cut short)";

/// A report, ready for any format.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub(crate) title: String,
    pub(crate) subtitle: Line,
    /// What stands for the subtitle where only the plots are shown.
    pub(crate) caption: Option<Line>,
    pub(crate) sections: Vec<Section>,
    data: Option<Table>,
    pub(super) is_cut_short: bool,
}

impl Document {
    /// An empty document. Its title may be empty too.
    pub fn new(title: &str) -> Self {
        Self { title: escape::visible(title).into_owned(), ..Self::default() }
    }

    /// Sets the line under the title.
    pub fn subtitle(&mut self, line: impl Into<Line>) -> &mut Self {
        self.subtitle = line.into();
        self
    }

    /// Sets the line under the title of the picture, which has the plots and not the tables.
    pub fn caption(&mut self, line: impl Into<Line>) -> &mut Self {
        self.caption = Some(line.into());
        self
    }

    /// Starts a section, with no heading if `title` is empty. One that stays empty is not shown.
    pub fn section(&mut self, title: &str) -> &mut Section {
        let title = escape::visible(title).into_owned();
        self.sections.push(Section { title, ..Section::default() });
        self.sections.last_mut().expect("just pushed")
    }

    /// Marks the report as interrupted: in its title, and in a warning at the point it has reached.
    pub fn cut_short(&mut self, missing: &str) {
        self.is_cut_short = true;
        self.title += CUT_SHORT;
        self.section("").notice(Tone::Warning, "interrupted", missing);
    }

    /// Sets the one table that CSV holds. Without it, that is the first in the document.
    pub fn data(&mut self, table: Table) -> &mut Self {
        self.data = Some(table);
        self
    }

    pub(super) fn main_table(&self) -> Option<&Table> {
        self.data.as_ref().or_else(|| self.sections.iter().flat_map(Section::tables).next())
    }

    /// The sections of `format` that hold a block for which `shows` is true, in rows of one or two.
    pub(crate) fn rows(
        &self,
        format: Format,
        shows: impl Fn(&Block) -> bool,
    ) -> Vec<Vec<&Section>> {
        let mut rows: Vec<Vec<&Section>> = Vec::new();
        let sections = self.sections.iter().filter(|section| format.draws() || !section.drawn_only);
        for section in sections.filter(|section| section.blocks.iter().any(&shows)) {
            match rows.last_mut() {
                Some(row) if section.half && row.len() == 1 && row[0].half => row.push(section),
                _ => rows.push(vec![section]),
            }
        }
        rows
    }
}

/// A heading and what stands under it.
#[derive(Clone, Debug, Default)]
pub struct Section {
    pub(crate) title: String,
    pub(crate) blocks: Vec<Block>,
    /// What a page's list of sections calls it, if not its title.
    pub(crate) listed_as: Option<String>,
    half: bool,
    drawn_only: bool,
}

impl Section {
    /// Lets the section stand beside a neighbour that is also `half`, where there is room.
    pub fn half(&mut self) -> &mut Self {
        self.half = true;
        self
    }

    /// Keeps the section to the formats that draw: HTML and SVG.
    pub fn drawn_only(&mut self) -> &mut Self {
        self.drawn_only = true;
        self
    }

    /// Gives it a shorter name in a page's list of sections. An empty one leaves it out.
    pub fn listed_as(&mut self, name: &str) -> &mut Self {
        self.listed_as = Some(escape::visible(name).into_owned());
        self
    }

    /// Adds a paragraph, which is wrapped to fit.
    pub fn paragraph(&mut self, line: impl Into<Line>) -> &mut Self {
        self.add(Block::Paragraph(line.into()))
    }

    /// Adds a remark in small print.
    pub fn remark(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.paragraph(Span::new(text).tone(Tone::Dim))
    }

    /// Adds a message that stands out, such as `warning: ...`.
    pub fn notice(&mut self, tone: Tone, label: &str, line: impl Into<Line>) -> &mut Self {
        self.add(Block::Notice(Span::new(format!("{label}:")).tone(tone), line.into()))
    }

    /// Adds a row of headline figures.
    pub fn facts(&mut self, facts: impl IntoIterator<Item = Fact>) -> &mut Self {
        self.add(Block::Facts(facts.into_iter().collect()))
    }

    /// Adds a table, unless it has no rows.
    pub fn table(&mut self, table: Table) -> &mut Self {
        if table.is_empty() { self } else { self.add(Block::Table(table)) }
    }

    /// Adds lines in a fixed-width font, which are never wrapped or cut.
    pub fn code<L: Into<Line>>(&mut self, lines: impl IntoIterator<Item = L>) -> &mut Self {
        self.add(Block::Code(lines.into_iter().map(Into::into).collect()))
    }

    /// Adds a plot, unless it has no points. Text, HTML and SVG show it.
    pub fn plot(&mut self, plot: Plot) -> &mut Self {
        if plot.is_empty() { self } else { self.add(Block::Plot(plot)) }
    }

    /// Adds a flame graph, unless it has no frames. HTML and SVG show it.
    pub(crate) fn flame(&mut self, flame: Flame) -> &mut Self {
        if flame.frames.is_empty() { self } else { self.add(Block::Flame(flame)) }
    }

    fn add(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Table(table) => Some(table),
            _ => None,
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Block {
    Paragraph(Line),
    Notice(Span, Line),
    Facts(Vec<Fact>),
    Table(Table),
    Code(Vec<Line>),
    Plot(Plot),
    Flame(Flame),
}

impl Block {
    pub(super) fn is_picture(&self) -> bool {
        matches!(self, Self::Plot(_) | Self::Flame(_))
    }
}

/// One headline figure.
#[derive(Clone, Debug)]
pub struct Fact {
    pub(crate) label: Span,
    pub(crate) value: Span,
    pub(crate) detail: Span,
}

impl Fact {
    /// `value` under `label`.
    pub fn new(label: &str, value: impl AsRef<str>) -> Self {
        let (label, value) = (Span::new(label).tone(Tone::Dim), Span::new(value));
        Self { label, value: value.tone(Tone::Strong), detail: Span::default() }
    }

    /// With a few more words under it.
    pub fn detail(self, detail: impl AsRef<str>) -> Self {
        Self { detail: Span::new(detail).tone(Tone::Dim), ..self }
    }

    /// With its value in a colour.
    pub fn tone(self, tone: Tone) -> Self {
        Self { value: self.value.tone(tone), ..self }
    }
}
