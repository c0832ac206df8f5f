//! Holds what a case measured to its baseline, its limits and its ceilings.

use avrprof_report::Warning;
use avrprof_report::baseline::AcceptedCase;
use avrprof_report::diff::Change;
use avrprof_report::gate::{CaseReport, Measure, Verdict};
use avrprof_report::wording::{counted, grouped, listed};
use avrprof_run::units::Count;

use crate::bound::STACK_ONLY;
use crate::case::{Case, Subject};
use crate::job::{Outcome, Unmeasured};
use crate::measure::Measured;
use crate::metrics::{self, Limit, Metrics};
use crate::{diff, problems};

/// What a difference from the baseline means. Ceilings and checks hold under each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Growth past a limit fails.
    Limits,
    /// Any change to a gated figure fails.
    Exact,
    /// The figures become the baseline.
    Update,
}

pub(crate) struct Judge<'a> {
    pub case: &'a Case,
    pub policy: Policy,
    /// The limits that the case shares with others, those that override the rest first.
    pub limits: &'a [Metrics<Limit>],
    pub ceilings: Metrics<Count>,
    pub baseline: Option<&'a AcceptedCase>,
}

impl Judge<'_> {
    pub fn judge(&self, outcome: &Outcome) -> CaseReport {
        let mut report = CaseReport {
            name: self.case.name.clone(),
            line: self.case.line,
            verdict: Verdict::Failed,
            problems: Vec::new(),
            warnings: outcome.warnings.clone(),
            notes: Vec::new(),
            measures: Vec::new(),
            changes: None,
        };
        match &outcome.result {
            Ok(measured) => self.compare(measured, &mut report),
            Err(Unmeasured::Problems(problems)) => report.problems.clone_from(problems),
            Err(Unmeasured::Absent(error)) => report.problems.push(error.message.clone()),
            Err(Unmeasured::Interrupted) => report.verdict = Verdict::Interrupted,
        }
        report
    }

    fn compare(&self, measured: &Measured, report: &mut CaseReport) {
        report.measures = self.measures(measured);
        report.problems.extend(self.too_few_calls(measured));
        if measured.ending == STACK_ONLY {
            report.notes.push("its cycles have no bound, so they are not gated".into());
        }
        if self.is_cut_by_limit(measured) {
            report.notes.push(
                "its cycles are only the time until `stop_after`, so they are not gated".into(),
            );
        }
        if let Some(baseline) = self.baseline.filter(|_| self.policy != Policy::Update) {
            report.problems.extend(
                other_ending(baseline, measured).or_else(|| earlier_ending(baseline, measured)),
            );
            report.problems.extend(self.new_warnings(baseline, &report.warnings));
            report.problems.extend(self.lost_figures(baseline, measured));
            if let names @ [_, ..] = &self.uncompared(baseline, measured)[..] {
                report.notes.push(format!(
                    "the baseline has no {}, so no limit on that holds until the next update",
                    listed(names)
                ));
            }
            if baseline.ending.is_none() {
                let note = "the baseline has no ending, warnings or `data_bytes`, so those are not \
                            compared until the next update";
                report.notes.push(note.into());
            }
        }
        let growths = || report.measures.iter().filter_map(Measure::change).map(Change::growth);
        report.verdict = match self.baseline {
            _ if !report.problems.is_empty() => Verdict::Failed,
            _ if report.measures.iter().any(|measure| !measure.passed) => Verdict::Failed,
            None => Verdict::New,
            _ if growths().any(i128::is_positive) => Verdict::Grew,
            _ if growths().any(i128::is_negative) => Verdict::Improved,
            _ => Verdict::Unchanged,
        };
        if let Some(old) = self.baseline.map(|baseline| &baseline.figures) {
            let mut new = measured.figures.clone();
            new.data_bytes = old.data_bytes.and(new.data_bytes);
            report.changes = (*old != new).then(|| diff::changes(Change { old, new: &new }));
        }
    }

    /// Whether the cycles say only when `stop_after` came. A baseline that has no ending may be of a
    /// run that ended sooner, and then the cycles are all that shows the difference.
    fn is_cut_by_limit(&self, measured: &Measured) -> bool {
        let old = self.baseline.filter(|old| old.ending.is_none() && self.policy != Policy::Update);
        measured
            .cycles_to_limit
            .is_some_and(|limit| old.is_none_or(|old| old.figures.cycles >= limit))
    }

    fn measures(&self, measured: &Measured) -> Vec<Measure> {
        let old = self
            .baseline
            .iter()
            .flat_map(|old| metrics::values(&old.figures).into_iter().chain(old.optional.clone()));
        let had_cycles = self.baseline.is_none_or(|old| old.ending.as_deref() != Some(STACK_ONLY));
        let old = Vec::from_iter(old.filter(|(name, _)| had_cycles || name != "cycles"));
        let measure = |(name, value): (String, u64)| {
            if name == "cycles" && self.is_cut_by_limit(measured) {
                let (baseline, limit, ceiling, floor) = (None, None, None, None);
                return Some(Measure {
                    name,
                    value,
                    baseline,
                    limit,
                    ceiling,
                    floor,
                    passed: true,
                });
            }
            let (allowed, floor) = (self.limit(&name), self.case.floor(&name));
            let ceiling = self.ceilings.get(&name).map(|ceiling| ceiling.0);
            let baseline = old.iter().find(|old| old.0 == name).map(|old| old.1);
            let limit = allowed.zip(baseline).and_then(|(allowed, base)| allowed.most(base));
            let is_accepted = match self.policy {
                Policy::Limits => limit.is_none_or(|limit| value <= limit),
                Policy::Exact => limit.is_none() || baseline == Some(value),
                Policy::Update => true,
            };
            let passed =
                is_accepted && (floor.unwrap_or(0)..=ceiling.unwrap_or(u64::MAX)).contains(&value);
            let measure = Measure { name, value, baseline, limit, ceiling, floor, passed };
            (allowed.is_some() || ceiling.or(floor).is_some()).then_some(measure)
        };
        let mut values = metrics::values(&measured.figures);
        match self.case.subject() {
            Subject::Region(_) => {
                return values
                    .into_iter()
                    .filter(|(name, _)| name == "cycles")
                    .filter_map(measure)
                    .collect();
            }
            Subject::Task(_) => {
                values.retain(|(name, _)| name == "cycles" || name == "stack_bytes")
            }
            Subject::Bound(_) => values.retain(|(name, _)| {
                name == "stack_bytes" || name == "cycles" && measured.ending != STACK_ONLY
            }),
            _ => {}
        }
        values.into_iter().chain(measured.optional.clone()).filter_map(measure).collect()
    }

    fn limit(&self, figure: &str) -> Option<Limit> {
        let mut limits = self.case.limits.iter().chain(self.limits).chain([&Limit::DEFAULTS]);
        limits.find_map(|limits| limits.get(figure))
    }

    /// The figures that have a limit, and nothing in the baseline for it to apply to.
    fn uncompared<'m>(&self, baseline: &AcceptedCase, measured: &'m Measured) -> Vec<&'m String> {
        let names = measured.optional.iter().map(|(name, _)| name);
        names
            .filter(|&name| self.limit(name).is_some() && !baseline.optional.contains_key(name))
            .collect()
    }

    /// A figure that the run no longer has cannot be held to its limit, and that is no pass.
    fn lost_figures(&self, baseline: &AcceptedCase, measured: &Measured) -> Vec<String> {
        let is_lost = |&name: &&String| measured.optional.iter().all(|it| it.0 != *name);
        let lost = baseline.optional.keys().filter(is_lost).filter(|it| self.limit(it).is_some());
        lost.map(|name| format!("it no longer has the figure `{name}`, which has a limit"))
            .collect()
    }

    fn too_few_calls(&self, measured: &Measured) -> Option<String> {
        let calls = measured.calls?;
        let (made, old) = match self.case.subject() {
            Subject::Within(name) => {
                // The baselines of avrprof 0.1.0 have the calls only among the shares.
                let share = |old: &AcceptedCase| Some(old.figures.functions.get(name)?.calls);
                let old = self.baseline.and_then(|old| old.calls.or_else(|| share(old)));
                (format!("it was called {}", counted(calls, "time")), old)
            }
            _ => (
                format!("it was run {}", counted(calls, "time")),
                self.baseline.and_then(|it| it.calls),
            ),
        };
        match (self.case.min_calls, old.filter(|_| self.policy != Policy::Update)) {
            (Some(least), _) => (calls < least.0)
                .then(|| format!("{made}, and `min_calls` is {}", grouped(least.0))),
            (None, old) => old.filter(|old| calls < old.div_ceil(2)).map(|old| {
                format!("{made}, which is under half of its baseline's {}", grouped(old))
            }),
        }
    }

    fn new_warnings(&self, baseline: &AcceptedCase, warnings: &[Warning]) -> Vec<String> {
        let Some(mut known) = baseline.warnings.clone() else { return Vec::new() };
        let new = warnings.iter().filter(|it| !self.case.allows(it.kind) && known.insert(it.kind));
        let problem = |warning: &Warning| {
            let advice = problems::how_to_allow(warning.kind);
            format!("it has a warning that its baseline lacks: {warning}\n  {advice}")
        };
        new.map(problem).collect()
    }
}

fn other_ending(baseline: &AcceptedCase, measured: &Measured) -> Option<String> {
    let old =
        baseline.ending.as_ref().filter(|&old| *old != measured.ending && old != STACK_ONLY)?;
    Some(format!("its ending is `{}`, and its baseline's was `{old}`", measured.ending))
}

/// A panic that the compiler has inlined halts in the same function as a good run does. What shows
/// the difference is that the firmware had not finished printing.
fn earlier_ending(baseline: &AcceptedCase, measured: &Measured) -> Option<String> {
    let (old, new) = baseline.printed_lines.zip(measured.printed_lines)?;
    (new < old).then(|| {
        format!(
            "it ended after printing {}, and its baseline after {}",
            counted(new, "line"),
            grouped(old)
        )
    })
}
