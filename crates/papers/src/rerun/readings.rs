//! Runs each source once, for all the figures that are wanted of it.

use avrprof_report::papers::Metric;

use super::source::{Reading, Source};
use crate::batch;

pub struct Readings {
    found: Vec<(Source, Metric, Reading)>,
    /// Each kernel that gave a wrong result.
    pub failures: Vec<String>,
    pub interrupted: bool,
}

impl Readings {
    pub fn take(
        wanted: impl IntoIterator<Item = (Source, Metric)>,
        go_on: impl FnMut(u64, u64) -> bool,
    ) -> Self {
        let mut work: Vec<(Source, Vec<Metric>)> = Vec::new();
        for (source, metric) in wanted {
            match work.iter_mut().find(|(known, _)| *known == source) {
                Some((_, metrics)) => metrics.push(metric),
                None => work.push((source, vec![metric])),
            }
        }
        let outcomes = batch::run(work.clone(), |(source, metrics)| source.read(&metrics), go_on);
        let mut readings = Self { found: Vec::new(), failures: Vec::new(), interrupted: false };
        for ((source, metrics), outcome) in work.into_iter().zip(outcomes) {
            match outcome {
                Some(Ok(values)) => {
                    let keyed =
                        |(metric, value): (_, Option<_>)| Some((source.clone(), metric, value?));
                    readings.found.extend(metrics.into_iter().zip(values).filter_map(keyed));
                }
                Some(Err(failure)) => readings.failures.push(failure.to_string()),
                None => readings.interrupted = true,
            }
        }
        readings
    }

    pub fn get(&self, source: &Source, metric: Metric) -> Option<Reading> {
        let found = self.found.iter().find(|found| (&found.0, found.1) == (source, metric));
        found.map(|&(.., reading)| reading)
    }
}
