//! Plots of points on two axes, for a terminal, as SVG and for LaTeX; and flame graphs.

mod axis;
mod canvas;
mod flame;
mod pgfplots;
mod scale;
mod svg;
mod terminal;

pub use axis::Axis;
pub(crate) use canvas::{Anchor, Canvas, FULL_WIDTH, Pen};
pub(crate) use flame::{Flame, Frame};
use scale::Scale;

use crate::doc::Tone;
use crate::escape;

/// Series of points on two axes.
#[derive(Clone, Debug)]
pub struct Plot {
    pub(crate) title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    low: bool,
    pub(crate) is_printed: bool,
}

impl Plot {
    /// A plot with no series yet. Its title may be empty.
    pub fn new(title: &str, x: Axis, y: Axis) -> Self {
        Self {
            title: escape::visible(title).into_owned(),
            x,
            y,
            series: Vec::new(),
            low: false,
            is_printed: false,
        }
    }

    /// At half the usual height.
    pub fn low(self) -> Self {
        Self { low: true, ..self }
    }

    /// Shown in LaTeX too, which then needs pgfplots.
    pub fn printed(self) -> Self {
        Self { is_printed: true, ..self }
    }

    /// Adds a series, without the points that the axes cannot show. It takes the next colour,
    /// unless it has one.
    pub fn series(&mut self, mut series: Series) -> &mut Self {
        series.points.retain(|&(x, y)| self.x.holds(x) && self.y.holds(y));
        if series.tone == Tone::Plain {
            series.tone = Tone::Hue(self.series.len());
        }
        if !series.points.is_empty() {
            self.series.push(series);
        }
        self
    }

    /// Adds an entry to the legend alone.
    pub fn key(&mut self, name: &str, mark: Mark, tone: Tone) -> &mut Self {
        self.series.push(Series::new(name, mark, []).tone(tone));
        self
    }

    /// Whether it has no points.
    pub fn is_empty(&self) -> bool {
        self.series.iter().all(|series| series.points.is_empty())
    }

    fn scales(&self, x_ticks: usize, y_ticks: usize) -> (Scale, Scale) {
        let corners: Vec<(f64, f64)> = self.series.iter().flat_map(Series::corners).collect();
        (
            Scale::new(&self.x, corners.iter().map(|corner| corner.0), x_ticks),
            Scale::new(&self.y, corners.iter().map(|corner| corner.1), y_ticks),
        )
    }

    /// The series that have a name, each name once.
    fn legend(&self) -> Vec<&Series> {
        let mut seen = std::collections::BTreeSet::from([""]);
        self.series.iter().filter(|series| seen.insert(&series.name)).collect()
    }
}

/// Points that belong together. One with an empty name stays out of the legend.
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    mark: Mark,
    tone: Tone,
    points: Vec<(f64, f64)>,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    /// Dots joined in order: what was measured.
    Line,
    /// Dots alone.
    Dots,
    /// Hollow dots: what was published.
    Rings,
    /// Rectangles of this width and height, from each point up and to the right.
    Cells(f64, f64),
}

impl Series {
    /// `points`, as x and y, under `name`.
    pub fn new(name: &str, mark: Mark, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let name = escape::visible(name).into_owned();
        Self { name, mark, tone: Tone::Plain, points: points.into_iter().collect() }
    }

    /// In a colour of the caller's choice.
    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    /// The lower left and the upper right corner of the mark at a point.
    fn extent(&self, (x, y): (f64, f64)) -> [(f64, f64); 2] {
        match self.mark {
            Mark::Cells(width, height) => [(x, y), (x + width, y + height)],
            Mark::Line | Mark::Dots | Mark::Rings => [(x, y); 2],
        }
    }

    fn corners(&self) -> impl Iterator<Item = (f64, f64)> {
        self.points.iter().flat_map(|&point| self.extent(point))
    }
}
