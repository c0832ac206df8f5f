//! From values to places along an axis, and the round values that label it.

use super::axis::Axis;
use crate::number;

pub(super) struct Scale {
    logarithmic: bool,
    low: f64,
    high: f64,
    /// Each label, with its place from 0 to 1.
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// A scale around `values`, with about `count` labels.
    pub fn new(axis: &Axis, values: impl Iterator<Item = f64>, count: usize) -> Self {
        let warp = |value: f64| if axis.logarithmic { value.log10() } else { value };
        let (low, high) = match axis.range {
            Some((low, high)) => (warp(low), warp(high)),
            None => padded(values.filter(|&value| axis.holds(value)).map(warp)),
        };
        let high = if high > low { high } else { low + 1.0 };
        let mut scale = Self { logarithmic: axis.logarithmic, low, high, ticks: Vec::new() };

        let mut values = match axis.ticks.is_empty() {
            false => axis.ticks.clone(),
            true if axis.logarithmic && high - low >= 0.7 => decades(low, high, count),
            true if axis.logarithmic => steps(10f64.powf(low), 10f64.powf(high), count),
            true => steps(low, high, count),
        };
        values.retain(|&value| (-1e-9..=1.0 + 1e-9).contains(&scale.unclamped(value)));
        values.sort_by(f64::total_cmp);
        values.dedup_by(|next, kept| {
            scale.unclamped(*next) - scale.unclamped(*kept) < 0.45 / count as f64
        });
        // One axis has one style: 5k beside 10k, and 1,024 beside 2,048.
        let short = values.last().is_some_and(|&last| last >= 1e4);
        let label = |&value: &f64| match short || value < 1e3 {
            true => number::compact(value),
            false => number::grouped(value as u64),
        };
        let mut labels: Vec<String> = values.iter().map(label).collect();
        if labels.windows(2).any(|pair| pair[0] == pair[1]) {
            labels = values.iter().map(|&value| number::grouped(value as u64)).collect();
        }
        scale.ticks = values.iter().map(|&value| scale.place(value)).zip(labels).collect();
        scale
    }

    /// Where `value` lies, from 0 to 1.
    pub fn place(&self, value: f64) -> f64 {
        let place = self.unclamped(value);
        if place.is_nan() { 0.0 } else { place.clamp(0.0, 1.0) }
    }

    /// The value that lies at `place`.
    pub fn value(&self, place: f64) -> f64 {
        let value = self.low + place * (self.high - self.low);
        if self.logarithmic { 10f64.powf(value) } else { value }
    }

    fn unclamped(&self, value: f64) -> f64 {
        let value = if self.logarithmic { value.log10() } else { value };
        (value - self.low) / (self.high - self.low)
    }
}

/// The range of `values` with some air at each end, except below a range that starts at 0.
fn padded(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let air = if high > low { 0.05 * (high - low) } else { 0.5 };
    (if low == 0.0 { low } else { low - air }, high + air)
}

/// Multiples of 1, 2 or 5 times a power of ten. Whole numbers, if there are a few to choose from.
fn steps(low: f64, high: f64, count: usize) -> Vec<f64> {
    let least = ((high - low) / count as f64).max(if high - low >= 1.0 { 1.0 } else { 0.0 });
    let power = 10f64.powf(least.log10().floor());
    let factor = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least);
    let step = factor.unwrap_or(10.0) * power;
    (0..=count + 1).map(|index| ((low / step).ceil() + index as f64) * step).collect()
}

/// Powers of ten, with their doubles and halves if there is room.
fn decades(low: f64, high: f64, count: usize) -> Vec<f64> {
    let factors: &[f64] = match count as f64 / (high - low) {
        2.2.. => &[1.0, 2.0, 5.0],
        1.4.. => &[1.0, 3.0],
        _ => &[1.0],
    };
    let powers = (low.floor().max(-30.0) as i32..=high.min(30.0) as i32).map(|n| 10f64.powi(n));
    powers.flat_map(|power| factors.iter().map(move |factor| factor * power)).collect()
}
