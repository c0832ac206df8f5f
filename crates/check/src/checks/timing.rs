//! Whether a function's time can depend on its secrets.

use std::collections::BTreeMap;

use avrprof_report::wording::counted;
use avrprof_report::{Finding, Severity};

use super::secrecy::{Leak, Leaks};
use super::{finding, quote};
use crate::campaign::Sample;
use crate::plan::Plan;

/// What a row of runs shows.
#[derive(Default)]
pub struct Timing {
    leaks: Leaks,
    tracked_runs: u64,
    /// The first run in which a secret steered the function.
    first_steered: Option<Sample>,
    /// The first run whose time a secret changed.
    pub uneven: Option<Uneven>,
}

#[derive(Clone, Copy)]
pub struct Uneven {
    pub sample: Sample,
    /// The cycles with the same public inputs and other secrets.
    pub other: u64,
}

impl Timing {
    /// Adds what tracking found in one run, which may have been cut short.
    pub fn add(&mut self, sample: Sample, leaks: Leaks, finished: bool) {
        let first_steered = leaks.keys().any(|(_, leak)| leak.takes_time()).then_some(sample);
        self.append(Self { leaks, tracked_runs: finished.into(), first_steered, uneven: None });
    }

    pub fn append(&mut self, later: Self) {
        for (place, sources) in later.leaks {
            *self.leaks.entry(place).or_default() |= sources;
        }
        self.tracked_runs += later.tracked_runs;
        self.first_steered = self.first_steered.or(later.first_steered);
        self.uneven = self.uneven.or(later.uneven);
    }

    /// The user may have interrupted the first run that was tracked.
    pub fn has_tracked(&self) -> bool {
        self.tracked_runs > 0
    }

    pub fn first_failing(&self, plan: &Plan) -> Option<Sample> {
        let steered = self.first_steered.filter(|_| !plan.options.allow_balanced);
        steered.into_iter().chain(self.uneven.map(|uneven| uneven.sample)).min()
    }

    /// `cycles` holds how many runs took each number of cycles.
    pub fn conclude(&self, plan: &Plan, cycles: &BTreeMap<u64, u64>) -> (String, Vec<Finding>) {
        let is_accepted = plan.options.allow_balanced && self.uneven.is_none();
        let describe = |(&(by, leak), &sources): (&(_, Leak), &u64)| {
            let severity = match leak.takes_time() {
                true if is_accepted => Severity::Warning,
                true => Severity::Error,
                false => Severity::Note,
            };
            let sources: Vec<_> = members(sources).map(|argument| plan.name(argument)).collect();
            let message = format!("{} {} {}", quote(plan, by), leak.deed(), sources.join(" and "));
            finding(plan, severity, Some(by), message)
        };
        let mut findings: Vec<_> = self.leaks.iter().map(describe).collect();
        findings.extend(self.uneven.map(|Uneven { sample, other }| {
            let (run, cycles) = (sample.run + 1, sample.cycles);
            let message = format!(
                "run {run} takes {cycles} cycles, and {other} with the first run's secrets"
            );
            finding(plan, Severity::Error, None, message)
        }));

        let spread = match (cycles.keys().next(), cycles.keys().next_back()) {
            (Some(fastest), Some(slowest)) if fastest != slowest => {
                let cause = if self.uneven.is_some() { "" } else { " with public inputs" };
                format!("cycles range from {fastest} to {slowest}{cause}")
            }
            _ => "the cycles never differed".to_owned(),
        };
        (format!("secrets tracked in {}; {spread}", counted(self.tracked_runs, "run")), findings)
    }
}

/// The numbers of the bits that are set.
fn members(set: u64) -> impl Iterator<Item = usize> {
    (0..64).filter(move |bit| set >> bit & 1 != 0)
}
