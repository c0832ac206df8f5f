//! The experiments of Großschädl and others, repeated on the AVR.
//!
//! Their figures are a SPARC's, so only the relative changes can be compared.

use avrprof_report::papers::{Cited, Experiment, Figure, Metric, Side};

use super::readings::Readings;
use super::runs::*;
use super::source::{Reading, Source};
use crate::published;

const PAPER: &str = "grossschaedl-2007";

/// An experiment that is still to be made.
pub struct Plan {
    change: &'static str,
    metric: Metric,
    runs: [Run; 2],
    cited: Option<Cited>,
}

fn plans() -> Vec<Plan> {
    use Metric::*;
    let figures = published::figures();
    let published = |method: &str, variant: &str, metric| {
        let mut ours = figures.iter().filter(|f| f.paper == PAPER && f.metric == metric);
        let figure = ours.find(|f| f.method == method && f.variant == variant);
        figure.expect("the tables have this figure").published
    };
    let between = |[before, after]: [(&str, &str); 2]| {
        let [before, after] =
            [before, after].map(|(name, variant)| published(name, variant, Cycles));
        Some(Cited::Between { before, after })
    };
    let added =
        |method, variant, metric| Some(Cited::Added { added: published(method, variant, metric) });
    let unrolling = between([("montgomery", "unroll=1"), ("montgomery", "unroll=8")]);
    let both = between([("modexp-binary", "unroll=1"), ("modexp-window", "unroll=8 window=4")]);
    let code = added("montgomery", "unroll=8", ExtraCodeBytes);
    let table = added("modexp-window", "window=4", TableBytes);
    // These two stand in the text of the paper's section 5.2.
    let [average, worst] = [-16.0, -37.5].map(|percent| Some(Cited::Relative { percent }));

    let plan = |change, metric, runs, cited| Plan { change, metric, runs, cited };
    vec![
        plan("unroll by 8", Cycles, [ROLLED, UNROLLED], unrolling),
        plan("unroll by 8", FunctionBytes, [ROLLED, UNROLLED], code),
        plan("window 4, average", Cycles, [BINARY_AVERAGE, WINDOW], average),
        plan("window 4, worst", Cycles, [BINARY_WORST, WINDOW], worst),
        plan("window 4", StackBytes, [BINARY_WORST, WINDOW], table),
        plan("window and unroll", Cycles, [BINARY_AVERAGE, UNROLLED_WINDOW], both),
        plan("mac", Cycles, [ROLLED, ROLLED_MAC], None),
        plan("mac", FunctionBytes, [ROLLED, ROLLED_MAC], None),
        plan("mac, unrolled", Cycles, [UNROLLED, UNROLLED_MAC], None),
    ]
}

/// The experiments on the methods of the paper's own among `figures`.
pub fn on_methods_of(figures: &[Figure]) -> Vec<Plan> {
    let is_chosen = |run: &Run| {
        let method = run.variant().method.name;
        figures.iter().any(|figure| figure.paper == PAPER && figure.method == method)
    };
    plans().into_iter().filter(|plan| plan.runs.iter().any(is_chosen)).collect()
}

impl Plan {
    pub fn wanted(&self) -> [(Source, Metric); 2] {
        self.runs.map(|run| (Source::Experiment(run), self.metric))
    }

    /// `None` unless both its kernels ran, and were right.
    pub fn outcome(&self, readings: &Readings) -> Option<Experiment> {
        let [before, after] = self.runs.map(|run| {
            let measured = readings.get(&Source::Experiment(run), self.metric)?.value;
            Some(Side { kernel: run.0.to_owned(), measured })
        });
        Some(Experiment {
            paper: PAPER.to_owned(),
            change: self.change.to_owned(),
            bits: BITS,
            metric: self.metric,
            before: before?,
            after: after?,
            cited: self.cited,
            hypothetical: [ROLLED_MAC, UNROLLED_MAC].contains(&self.runs[1]),
        })
    }
}

/// The stack that a window's table adds, as the experiment on that found it.
pub fn table_bytes(readings: &Readings) -> Option<Reading> {
    let stack = |run| readings.get(&Source::Experiment(run), Metric::StackBytes);
    Some((stack(WINDOW)?.value - stack(BINARY_WORST)?.value).into())
}
