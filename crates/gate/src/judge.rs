//! Holds measured figures to their limits.

use avrprof_report::diff::Change;
use avrprof_report::figures::Figures;
use avrprof_report::gate::{CaseReport, Measure, Verdict};

use crate::case::Subject;
use crate::measure::Measured;
use crate::metrics::GATED_BY_DEFAULT;
use crate::values::Limit;
use crate::{Case, Config, Policy, diff, metrics};

pub(crate) fn judge(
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
    let changes = changed.map(|old| diff::changes(Change { old, new: figures }));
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
