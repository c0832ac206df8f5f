//! Holds measured figures to their limits, and is the model of the gate's report.

use serde::{Deserialize, Serialize};

use super::case::Subject;
use super::measure::Measured;
use super::metrics::{self, GATED_BY_DEFAULT};
use super::values::Limit;
use super::{Case, Config, Policy};
use crate::diff::{Change, Changes, Figures};

/// The report of `gate`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateReport {
    pub format: u32,
    /// The configuration, by a path relative to the working folder, or else by its name.
    pub config: String,
    /// The baseline's name.
    pub baseline: String,
    pub passed: bool,
    /// Whether the user asked for the baseline to be updated. It was, if the gate also passed.
    pub update: bool,
    pub warnings: Vec<String>,
    pub cases: Vec<CaseReport>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseReport {
    pub name: String,
    /// Where the configuration has it.
    pub line: usize,
    pub verdict: Verdict,
    /// What went wrong in the run itself: a fault, a failed check, a status.
    pub problems: Vec<String>,
    /// Cycles, stack and code, then the classes that are gated. Empty after a problem.
    pub measures: Vec<Measure>,
    /// What differs from the baseline, if anything does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Unchanged,
    /// Something shrank, and nothing grew.
    Improved,
    /// Something grew, within its limit or in an update.
    Grew,
    /// An update measured it for the first time, or with a new setup.
    New,
    Failed,
    Interrupted,
}

/// One figure of one case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measure {
    /// Its key among the limits: `cycles`, `stack_bytes`, `code_bytes`, `mix.load` and so on.
    pub name: String,
    pub value: u64,
    pub baseline: Option<u64>,
    /// The baseline with the growth that is allowed. Null if any growth is.
    pub limit: Option<u64>,
    pub ceiling: Option<u64>,
    pub passed: bool,
}

impl Measure {
    pub fn change(&self) -> Option<Change> {
        self.baseline.map(|old| Change { old, new: self.value })
    }
}

pub(super) fn judge(
    config: &Config,
    case: &Case,
    policy: Policy,
    baseline: Option<&Figures>,
    measured: &Measured,
) -> CaseReport {
    let (name, line) = (case.name.clone(), case.line);
    let unmeasured = |verdict, problems| CaseReport {
        name,
        line,
        verdict,
        problems,
        measures: Vec::new(),
        changes: None,
    };
    let figures = match measured {
        Measured::Figures(figures) => figures,
        Measured::Problems(problems) => return unmeasured(Verdict::Failed, problems.clone()),
        Measured::Interrupted => return unmeasured(Verdict::Interrupted, Vec::new()),
    };

    let measures = measures(config, case, policy, baseline, figures);
    let any = |test: fn(i128) -> bool| {
        measures.iter().filter_map(Measure::change).any(|c| test(c.growth()))
    };
    let verdict = match baseline {
        _ if measures.iter().any(|measure| !measure.passed) => Verdict::Failed,
        None => Verdict::New,
        _ if any(i128::is_positive) => Verdict::Grew,
        _ if any(i128::is_negative) => Verdict::Improved,
        _ => Verdict::Unchanged,
    };
    let changed = baseline.filter(|&old| old != figures);
    let changes = changed.map(|old| Changes::between(Change { old, new: figures }));
    CaseReport { measures, changes, ..unmeasured(verdict, Vec::new()) }
}

fn measures(
    config: &Config,
    case: &Case,
    policy: Policy,
    baseline: Option<&Figures>,
    figures: &Figures,
) -> Vec<Measure> {
    let (shared, own, ceilings) = (config.limits.each(), case.limits.each(), case.ceilings());
    let baseline = baseline.map(metrics::of);
    let known = if matches!(case.subject(), Subject::Region(_)) { 1 } else { ceilings.len() };
    let measure = |(index, (name, value)): (usize, (String, u64))| {
        let default = (index < GATED_BY_DEFAULT).then_some(Limit::Absolute(0));
        let (allowed, ceiling) = (own[index].or(shared[index]).or(default), ceilings[index]);
        let baseline = baseline.as_ref().map(|all| all[index].1);
        let limit = allowed.zip(baseline).and_then(|(allowed, base)| allowed.most(base));
        let is_accepted = match policy {
            Policy::Limits => limit.is_none_or(|limit| value <= limit),
            Policy::Exact => limit.is_none() || baseline == Some(value),
            Policy::Update => true,
        };
        let passed = is_accepted && ceiling.is_none_or(|ceiling| value <= ceiling);
        let measure = Measure { name, value, baseline, limit, ceiling, passed };
        (allowed.is_some() || ceiling.is_some()).then_some(measure)
    };
    metrics::of(figures).into_iter().enumerate().take(known).filter_map(measure).collect()
}
