//! From the first run to the finished report.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use avrprof_isa::WordAddress;
use avrprof_report::wording::counted;
use avrprof_report::{
    self as report, Caller, FailingCase, NotChecked, Report, Severity, SpreadBin, Stop, Warning,
    WarningKind,
};
use avrprof_run::{Error, Target, place};
use avrprof_sim::Machine;

use crate::argument::Argument;
use crate::campaign::{self, RunTally};
use crate::case::{Case, CaseId};
use crate::check::{Conclusion, Finding, Runs};
use crate::inspection::{Inspector, Measured};
use crate::monitor::Monitor;
use crate::options::CheckName;
use crate::plan::Plan;
use crate::request::Request;
use crate::runner::{Limit, POLL_CYCLES, Runner};
use crate::selection::Sample;
use crate::worker::{Failure, Outcome, Worker};
use crate::{checks, figures, placement, repeat, return_type, shrink, startup};

/// An unrolled kernel can repeat one mistake without end.
const MAX_FINDINGS: usize = 1000;
const SPREAD_BINS: u64 = 16;

/// What each check has concluded, or why it has not.
type Conclusions = BTreeMap<CheckName, Result<Conclusion, &'static str>>;

/// A call that is over.
pub struct Called {
    pub report: Report,
    /// What the function printed in the reported run.
    pub output: Vec<u8>,
    /// If the options ask for it: a machine that stands at the start of the failing case, or else of
    /// the reported run.
    pub replay: Option<(Target, Machine)>,
}

impl Called {
    /// Of this call and an `earlier` one that passed, the one to report: this one if it fails, or else
    /// the slower. That gets the deeper stack and the other's findings and warnings, so that none is lost.
    pub fn or_earlier(self, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        let is_kept = !self.report.passed() || self.report.cycles > earlier.report.cycles;
        let (mut kept, mut other) = if is_kept { (self, earlier) } else { (earlier, self) };
        let checks = other.report.checks.take();
        // These speak of all the runs of one call, and need not hold for those of the other.
        let of_all_runs = [WarningKind::UnwrittenOutput, WarningKind::NotChecked];
        for warning in other.report.warnings.drain(..).filter(|it| !of_all_runs.contains(&it.kind))
        {
            let warnings = &mut kept.report.warnings;
            if warnings.iter().all(|it| (it.kind, &it.place) != (warning.kind, &warning.place)) {
                warnings.push(warning);
            }
        }
        figures::take_stack(&mut kept.report, other.report);
        let others = checks.into_iter().flatten();
        for (name, finding) in others
            .flat_map(|check| check.findings.into_iter().map(move |it| (check.name.clone(), it)))
        {
            let mut checks = kept.report.checks.iter_mut().flatten();
            if let Some(check) = checks.find(|check| check.name == name)
                && check
                    .findings
                    .iter()
                    .all(|it| (&it.kind, it.address) != (&finding.kind, finding.address))
            {
                check.findings.push(finding);
                check.findings.sort_by_key(|finding| finding.severity);
            }
        }
        kept
    }
}

/// Makes the runs that `request` asks for.
pub fn call(request: &Request, monitor: &dyn Monitor) -> Result<Called, Error> {
    let mut machine = request.target.machine();
    if let Err(stop) = startup::run(request, &mut machine, monitor) {
        let report = startup::report(request, &mut machine, stop);
        return Ok(Called { report, output: Vec::new(), replay: None });
    }
    let mut plan = Plan::new(request, &machine)?;
    plan.returns = return_type::settle(&plan, &|| monitor.progress(0, 1));
    let called = reach(&plan, machine, monitor);
    plan.oracle_failure().map_or(Ok(called), Err)
}

impl Plan<'_> {
    /// Makes so many `runs` of `case`, each with other garbage. Without a case it makes the runs
    /// that the options ask for.
    pub fn call_on(
        &self,
        case: Option<&Case>,
        runs: u64,
        monitor: &dyn Monitor,
    ) -> Result<Report, Error> {
        let Some(case) = case else { return Ok(call(self, monitor)?.report) };
        let arguments = case.arguments(self);
        let options = repeat::options(self, &arguments, self.options.seed(), runs);
        Ok(call(&Request::new(self, &arguments[self.own.clone()], &options)?, monitor)?.report)
    }
}

/// `machine` has run the start-up code, and counted nothing.
fn reach(plan: &Plan, machine: Machine, monitor: &dyn Monitor) -> Called {
    let mut worker = Worker::new(plan, machine);
    let starting = Limit { cycles: plan.options.max_cycles(), go_on: &|| monitor.progress(0, 1) };
    let first = worker.run(&Case::first(plan), starting);
    // The first run's figures stand if it is not to be repeated, or if the user cuts that short.
    let may_stand = plan.options.figures_only || first.run.cycles >= POLL_CYCLES;
    let standing = may_stand.then(|| Measured::new(&mut worker, &first.run));
    let spare_bytes = worker.guard.openings().spare_bytes();
    let tally = campaign::run(&mut worker, first, monitor);

    let interrupted = Cell::new(tally.interrupted);
    let go_on = || {
        interrupted.set(
            interrupted.get()
                || plan.oracle_failure().is_some()
                || !monitor.progress(tally.runs, tally.runs),
        );
        !interrupted.get()
    };
    let limit = Limit { go_on: &go_on, ..starting };
    let shrunk = shrink_gravest(&mut worker, &tally, limit);
    let has_findings = tally.selected.iter().any(|it| !it.findings.is_empty());
    let mut inspector = Inspector::new(worker, limit, has_findings || !tally.failed.is_empty());
    let expected = reported_run(&tally, tally.failed.values().map(|sample| sample.case));
    let measured = inspect(&mut inspector, &tally, shrunk.as_ref(), expected);
    let mut conclusions = conclude(&mut inspector, &tally);

    let errors = || {
        let concluded =
            conclusions.iter().filter_map(|(&name, it)| Some((name, it.as_ref().ok()?)));
        let all = concluded.flat_map(|(name, it)| it.findings.iter().map(move |it| (name, it)));
        all.filter(|(_, finding)| finding.is_error())
    };
    let chosen = reported_run(&tally, errors().map(|(_, finding)| finding.case));
    let Measured { mut report, output } = match (measured.filter(|_| chosen == expected), standing)
    {
        (Some(measured), _) => measured,
        (None, Some(standing)) if chosen.case == CaseId::default() && chosen == expected => {
            standing
        }
        (None, standing) => {
            // Without figures that stand, the first run is too short to be interrupted.
            let measured = inspector.measure(chosen, true).or(standing);
            measured
                .or_else(|| inspector.measure(tally.selected[0].sample, true))
                .expect("it is short")
        }
    };
    if let Some((bytes, Reverse(deepest))) = tally.deepest
        && bytes > report.stack_bytes
        && let Some(deeper) = inspector.measure(deepest, false)
    {
        figures::take_stack(&mut report, deeper.report);
    }
    figures::add_data(&mut report, &inspector.worker, inspector.touched.drain());
    if inspector.skipped_runs > 0 {
        let message = format!(
            "{} took too long to inspect, so `abi` and `memory` made only the checks that work at \
             full speed, and accesses may not be counted by buffer",
            counted(inspector.skipped_runs, "run")
        );
        report.warnings.push(Warning::new(WarningKind::NotChecked, message));
    }

    let call = report.call.get_or_insert_default();
    Runs { count: call.runs, min_cycles: call.min_cycles, max_cycles: call.max_cycles, .. } =
        runs(&tally, None);
    call.spread = spread(&tally.cycles, call.min_cycles, call.max_cycles);
    let unreturned = tally.failed.get(&Failure::NoReturn).map(|it| (Failure::NoReturn, it.case));
    let gravest = unreturned.or(errors().map(|(name, it)| (Failure::Check(name), it.case)).min());
    let shown = gravest.map_or(chosen.case, |(_, id)| id);
    let case = shrunk.as_ref().map_or_else(|| Case::new(plan, shown), |(case, _)| case.clone());
    call.failure = gravest.map(|(failure, _)| {
        let mismatches =
            errors().filter(|it| it.1.case == case.id).filter_map(|it| it.1.mismatch.clone());
        let is_of_one_run = shrunk.is_some() || inspector.worker.is_of_one_run(failure);
        FailingCase { mismatches: mismatches.collect(), ..failing_case(plan, &case, is_of_one_run) }
    });

    if let Some(Ok(result)) = conclusions.get_mut(&CheckName::Result)
        && tally.failed.keys().all(|&failure| !inspector.worker.is_of_one_run(failure))
        && tally.runs >= placement::MIN_RUNS
    {
        let unused = plan.layout.free.len().saturating_sub(report.stack_bytes as usize);
        let limit = limit.near(call.max_cycles);
        result.findings.extend(placement::search(inspector.worker, spare_bytes.min(unused), limit));
    }
    report.warnings.extend_from_slice(&plan.warnings);
    add_checks(&mut report, plan, conclusions);
    if interrupted.get() {
        report.stop = Stop::Interrupted;
    }
    let replay = (plan.options.replays && !interrupted.get()).then(|| {
        let mut runner = Runner::new(plan, plan.machine());
        runner.enter(plan.entry, &case, &go_on);
        (plan.target.clone(), runner.machine)
    });
    Called { report, output, replay }
}

/// A wrong result is the failure that a case explains best, even if another came first.
fn shrink_gravest(worker: &mut Worker, tally: &RunTally, limit: Limit) -> Option<(Case, Outcome)> {
    let (&failure, &sample) = tally.failed.iter().find(|(it, _)| worker.is_of_one_run(**it))?;
    let original = tally.selected.iter().find(|candidate| candidate.sample == sample)?;
    shrink::shrink(worker, original, failure, limit)
}

/// The run whose figures are reported: one that did not return, since the status is then its own, or
/// else the first of the `failing`, or else the first of the slowest.
fn reported_run(tally: &RunTally, failing: impl Iterator<Item = CaseId>) -> Sample {
    let first_failing = failing.min().and_then(|case| {
        tally.selected.iter().map(|candidate| candidate.sample).find(|sample| sample.case == case)
    });
    let unreturned = tally.failed.get(&Failure::NoReturn).copied();
    unreturned.or(first_failing).or(tally.slowest).expect("the first run has been made")
}

/// Inspects the selected runs, and gives the figures of the `reported` one if that was among them.
fn inspect(
    inspector: &mut Inspector,
    tally: &RunTally,
    shrunk: Option<&(Case, Outcome)>,
    reported: Sample,
) -> Option<Measured> {
    let plan = inspector.worker.plan;
    // The shrunk case is the one that is shown, so the findings should be in its terms.
    if let Some((case, outcome)) = shrunk {
        inspector.examine(case, Sample::new(case.id, outcome), &outcome.findings, false);
    }
    let mut runs = BTreeMap::from([(reported, &[][..])]);
    runs.extend(tally.selected.iter().map(|candidate| (candidate.sample, &candidate.findings[..])));
    let mut measured = None;
    for (sample, quick) in runs {
        let case = Case::new(plan, sample.case);
        measured = inspector.examine(&case, sample, quick, sample == reported).or(measured);
    }
    measured
}

fn runs(tally: &RunTally, check: Option<CheckName>) -> Runs {
    Runs {
        count: tally.runs,
        min_cycles: tally.cycles.keys().next().copied().unwrap_or_default(),
        max_cycles: tally.cycles.keys().next_back().copied().unwrap_or_default(),
        have_failed: check.is_some_and(|name| tally.failed.contains_key(&Failure::Check(name))),
    }
}

fn conclude(inspector: &mut Inspector, tally: &RunTally) -> Conclusions {
    let worker = &inspector.worker;
    let conclude = |name: CheckName| {
        let Some(active) = worker.checks.iter().find(|active| active.name == name) else {
            return Some(checks::make(name, worker.plan)?.map(|_| Conclusion::default()));
        };
        let mut conclusion = active.check.conclude(&runs(tally, Some(name)));
        let of_runs = inspector.findings.iter().filter(|(check, _)| *check == name);
        conclusion.findings.extend(of_runs.map(|(_, finding)| finding.clone()));
        let has_verdict = active.has_judged || conclusion.findings.iter().any(Finding::is_error);
        Some(has_verdict.then_some(conclusion).ok_or(active.check.why_unjudged()))
    };
    CheckName::ALL.iter().filter_map(|&name| Some((name, conclude(name)?))).collect()
}

pub fn spread(cycles: &BTreeMap<u64, u64>, fastest: u64, slowest: u64) -> Vec<SpreadBin> {
    if fastest == slowest {
        return Vec::new();
    }
    let width = (slowest - fastest + 1).div_ceil(SPREAD_BINS);
    let bin = |min_cycles: u64| {
        let max_cycles = slowest.min(min_cycles + width - 1);
        let runs = cycles.range(min_cycles..=max_cycles).map(|(_, runs)| runs).sum();
        SpreadBin { min_cycles, max_cycles, runs }
    };
    (0..(slowest - fastest) / width + 1).map(|index| bin(fastest + index * width)).collect()
}

fn failing_case(plan: &Plan, case: &Case, is_of_one_run: bool) -> FailingCase {
    let run = case.id.run + 1;
    let (arguments, seed, runs) = match is_of_one_run {
        true => (case.arguments(plan), case.seed, 1),
        // The failure lies between runs, so all up to this one are needed.
        false => (plan.typed.to_vec(), plan.options.seed(), run),
    };
    FailingCase {
        run,
        arguments: arguments[plan.own.clone()].iter().map(Argument::spelling).collect(),
        command: repeat::command(plan, &arguments, seed, runs),
        ..FailingCase::default()
    }
}

fn add_checks(report: &mut Report, plan: &Plan, conclusions: Conclusions) {
    let (checks, call) =
        (report.checks.get_or_insert_default(), report.call.get_or_insert_default());
    for (name, conclusion) in conclusions {
        let name = name.to_string();
        match conclusion {
            Err(reason) => call.not_checked.push(NotChecked { name, reason: reason.into() }),
            Ok(Conclusion { summary, mut findings, warnings }) => {
                findings.sort_by_key(|finding| finding.severity);
                if let Some(more @ 1..) = findings.len().checked_sub(MAX_FINDINGS) {
                    findings.truncate(MAX_FINDINGS);
                    let message = format!("{more} more findings are left out");
                    findings.push(Finding::new(Severity::Note, "truncated", message));
                }
                let passed = !findings.iter().any(Finding::is_error);
                let findings = findings.into_iter().map(|finding| publish(plan, finding)).collect();
                checks.push(report::Check { name, passed, summary, findings });
                report.warnings.extend(warnings);
            }
        }
    }
}

/// Turns a finding's addresses into functions and source lines.
fn publish(plan: &Plan, finding: Finding) -> report::Finding {
    let image = plan.target.image();
    let place = |at: WordAddress| place(image.functions(), at.byte());
    let source = |at: WordAddress| image.line_at(at.byte()).map(|line| line.to_string());
    let caller = |at| Caller { place: place(at), source: source(at) };
    report::Finding {
        severity: finding.severity,
        kind: finding.kind.to_owned(),
        address: finding.at.unwrap_or(plan.entry).byte().0,
        place: finding.at.map(place),
        source: finding.at.and_then(source),
        callers: finding.callers.into_iter().map(caller).collect(),
        balanced: finding.balanced,
        message: finding.message,
    }
}
