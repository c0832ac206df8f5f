//! One direction of a plot.

use crate::escape;

/// What one direction of a plot measures.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) label: String,
    pub(super) logarithmic: bool,
    pub(super) range: Option<(f64, f64)>,
    pub(super) ticks: Vec<f64>,
}

impl Axis {
    /// An axis with even steps, around the points.
    pub fn linear(label: &str) -> Self {
        let label = escape::visible(label).into_owned();
        Self { label, logarithmic: false, range: None, ticks: Vec::new() }
    }

    /// An axis with even ratios, around the points.
    pub fn log(label: &str) -> Self {
        Self { logarithmic: true, ..Self::linear(label) }
    }

    /// From `low` to `high`, whatever the points.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    /// Labelled at these values (operand sizes, say), as far as there is room.
    pub fn ticks(self, ticks: impl IntoIterator<Item = f64>) -> Self {
        Self { ticks: ticks.into_iter().collect(), ..self }
    }

    pub(super) fn holds(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.logarithmic)
    }
}
