//! From the first run to the finished report.

use std::cell::Cell;
use std::collections::BTreeMap;

use avrprof_report::{Check, FailingCase, Report, Severity, SpreadBin, Stop, Warning, WarningKind};
use avrprof_sim::Machine;

use crate::bench::{Bench, Failing, Outcome};
use crate::campaign::{Sample, Tally};
use crate::case::Case;
use crate::checks::fence::Openings;
use crate::checks::result::Wrong;
use crate::checks::{Examined, abi, finding, memory, result, returned};
use crate::inspect::Inspector;
use crate::plan::Plan;
use crate::runner::{Conduct, POLL_CYCLES};
use crate::{CheckName, Monitor, campaign, figures, placement, repeat, shrink};

/// A run that is longer than this is not interpreted again: it would take minutes.
const MAX_INSPECTED_CYCLES: u64 = 1_000_000_000;
/// Nor is one that hit its limit after more than this, as it is most likely an endless loop.
const MAX_UNFINISHED_CYCLES: u64 = 10_000_000;
const SPREAD_BINS: u64 = 16;

struct Inquiry<'a> {
    plan: &'a Plan<'a>,
    bench: Bench<'a>,
    go_on: &'a dyn Fn() -> bool,
    /// Whether any run has something against it.
    is_troubled: bool,
    /// The runs that the findings come from, by number.
    examined: BTreeMap<u64, Examined<'a>>,
}

/// `machine` has run the start-up code, and counted nothing.
pub fn investigate(plan: &Plan, machine: Machine, monitor: &dyn Monitor) -> Report {
    let starting = || monitor.progress(0, 1);
    let mut bench = Bench::new(plan, machine, returned::width(plan, &starting));
    let first = bench.run(&Case::of_run(plan, 0), Conduct::new(plan.max_cycles(), &starting));
    // Its figures stand if it is not to be repeated, or if the user cuts that short.
    let may_stand = plan.options.figures_only || first.run.cycles > POLL_CYCLES;
    let standing = may_stand.then(|| figures::report(&mut bench, &first.run));
    let (returned_by, spare) = (bench.fence.returned_by, bench.fence.openings().spare_bytes());
    let any_returned = first.run.stop == Stop::Returned;
    let tally = campaign::run(&mut bench, &first, monitor);

    let interrupted = Cell::new(tally.interrupted);
    let go_on = || {
        interrupted.set(interrupted.get() || !monitor.progress(tally.runs, tally.runs));
        !interrupted.get()
    };
    let failing = first_failing(plan, &tally);
    let is_troubled = failing.is_some() || tally.remarked.is_some();
    let mut inquiry =
        Inquiry { plan, bench, go_on: &go_on, is_troubled, examined: BTreeMap::new() };
    let first = Examined { outcome: first, inspector: None, returned_by };
    let (run, mut report) = inquiry.figures(failing.or(tally.slowest), first, standing);
    monitor.output(&inquiry.examined[&run].outcome.run.output);

    for &sample in tally.failed.values().chain(&tally.remarked) {
        if !inquiry.examined.contains_key(&sample.run) {
            inquiry.examine(sample);
        }
    }
    let mut checks = inquiry.checks(&tally, any_returned);
    let call = report.call.get_or_insert_default();
    call.runs = tally.runs;
    call.min_cycles = tally.cycles.keys().next().copied().unwrap_or_default();
    call.max_cycles = tally.cycles.keys().next_back().copied().unwrap_or_default();
    call.spread = spread(&tally.cycles, call.min_cycles, call.max_cycles);
    call.failure = failing.map(|sample| inquiry.failing_case(sample, &tally));

    if plan.checks(CheckName::Result)
        && tally.failed.is_empty()
        && tally.runs >= placement::MIN_RUNS
    {
        let spare = spare.min(plan.layout.free.len().saturating_sub(report.stack_bytes as usize));
        checks[0].findings.extend(placement::search(inquiry.bench, call.max_cycles, spare, &go_on));
    }
    report.checks = Some(checks);
    if interrupted.get() {
        report.stop = Stop::Interrupted;
    }
    report
}

fn first_failing(plan: &Plan, tally: &Tally) -> Option<Sample> {
    // The status is that of a run that did not return, so the figures and backtrace are too.
    let unreturned = tally.failed.get(&Failing::NoReturn).copied();
    unreturned.or(tally.failed.values().copied().chain(tally.timing.first_failing(plan)).min())
}

fn spread(cycles: &BTreeMap<u64, u64>, fastest: u64, slowest: u64) -> Vec<SpreadBin> {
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

impl<'a> Inquiry<'a> {
    fn inspects(&self, sample: Sample) -> bool {
        let most = if sample.unfinished { MAX_UNFINISHED_CYCLES } else { MAX_INSPECTED_CYCLES };
        sample.cycles <= most && (self.is_troubled || !self.plan.options.figures_only)
    }

    /// Repeats a run with every trap set, and one instruction at a time if it can.
    fn examine(&mut self, sample: Sample) {
        let plan = self.plan;
        let mut inspector = self.inspects(sample).then(|| Inspector::new(plan, sample.cycles));
        let mut conduct = Conduct::new(plan.max_cycles(), self.go_on);
        if let Some(inspector) = &mut inspector {
            conduct = conduct.observed_by(inspector);
        }
        self.bench.open(Openings::none(&plan.layout));
        let mut outcome = self.bench.run(&Case::of_run(plan, sample.run), conduct);
        if let Some(inspector) = inspector.as_mut().filter(|_| plan.checks(CheckName::Memory)) {
            outcome.trespasses = inspector.log.trespasses(&self.bench.runner.machine);
        }
        let returned_by = self.bench.fence.returned_by;
        self.examined.insert(sample.run, Examined { outcome, inspector, returned_by });
    }

    /// The figures of the `chosen` run, or those `standing` from the first, with the run's number.
    fn figures(
        &mut self,
        chosen: Option<Sample>,
        first: Examined<'a>,
        standing: Option<Report>,
    ) -> (u64, Report) {
        let chosen = chosen.unwrap_or(Sample::of(0, &first.outcome));
        let (run, mut report) = match standing {
            None => (chosen.run, self.measure(chosen)),
            Some(standing) => {
                let repeated =
                    (chosen.run > 0 || self.inspects(chosen)).then(|| self.measure(chosen));
                match repeated.filter(|report| report.stop != Stop::Interrupted) {
                    Some(report) => (chosen.run, report),
                    None => {
                        self.examined.insert(0, first);
                        (0, standing)
                    }
                }
            }
        };
        let is_too_long = !self.plan.options.figures_only && !self.inspects(chosen);
        if is_too_long && report.stop == Stop::Returned {
            let message = "the call is too long for its accesses to be counted by buffer";
            report.warnings.push(Warning::new(WarningKind::Truncated, message));
        }
        (run, report)
    }

    /// Examines a run, and gives its figures.
    fn measure(&mut self, sample: Sample) -> Report {
        self.bench.runner.machine.clear_profile();
        self.examine(sample);
        let examined = self.examined.get_mut(&sample.run).expect("it has just been examined");
        let mut report = figures::report(&mut self.bench, &examined.outcome.run);
        if let (Some(inspector), Some(call)) = (&mut examined.inspector, &mut report.call) {
            call.accesses = inspector.recorder.finish(self.plan, report.stack_bytes);
        }
        report
    }

    fn checks(&self, tally: &Tally, any_returned: bool) -> Vec<Check> {
        let (plan, examined) = (self.plan, &self.examined);
        let check = |&name: &CheckName| {
            let (summary, findings) = match name {
                CheckName::Result => result::conclude(&self.bench.oracle, examined),
                CheckName::Abi => abi::conclude(plan, examined),
                CheckName::Memory => memory::conclude(plan, examined),
                CheckName::ConstantTime => tally.timing.conclude(plan, &tally.cycles),
            };
            let mut check = crate::checks::check(plan, name, summary, findings);
            // The user may have cut short the run that would have named the instruction.
            if check.passed && tally.failed.keys().any(|way| way.check() == Some(name)) {
                let message = "a run failed this check, at an instruction that was not found";
                check.findings.insert(0, finding(plan, Severity::Error, None, message.into()));
                check.passed = false;
            }
            let has_run = match name {
                CheckName::Result | CheckName::Abi => any_returned,
                CheckName::Memory => true,
                CheckName::ConstantTime => tally.timing.has_tracked(),
            };
            (has_run || !check.passed).then_some(check)
        };
        CheckName::ALL.iter().filter(|&&name| plan.checks(name)).filter_map(check).collect()
    }

    fn failing_case(&mut self, sample: Sample, tally: &Tally) -> FailingCase {
        let (plan, returned_bytes) = (self.plan, self.bench.oracle.returned_bytes);
        // A wrong result is the failure that a case explains best, even if another came first.
        let gravest = tally.failed.iter().next().map(|(&way, &sample)| (way, sample));
        let found = gravest.and_then(|(way, sample)| {
            let Examined { outcome, .. } = self.examined.remove(&sample.run)?;
            Some((sample, self.shrink(sample, outcome, way)))
        });
        let (run, arguments, seed, runs, wrong) = match found {
            Some((sample, (case, outcome))) => {
                (sample.run, repeat::arguments(plan, &case), case.seed, 1, outcome.wrong)
            }
            // A difference in time lies between runs, so all up to this one are needed.
            None => {
                (sample.run, plan.typed.to_vec(), plan.options.seed, sample.run + 1, Vec::new())
            }
        };
        FailingCase {
            run: run + 1,
            arguments: arguments.iter().map(ToString::to_string).collect(),
            mismatches: wrong.iter().filter_map(Wrong::mismatch).collect(),
            command: repeat::command(plan, &arguments, seed, runs, returned_bytes),
        }
    }

    fn shrink(&mut self, sample: Sample, outcome: Outcome, way: Failing) -> (Case, Outcome) {
        let case = Case::of_run(self.plan, sample.run);
        if sample.unfinished || outcome.was_interrupted() {
            return (case, outcome);
        }
        if way != Failing::Memory {
            let openings = self.bench.fence.openings();
            self.bench.open(openings);
        }
        shrink::shrink(&mut self.bench, case, outcome, way, self.go_on)
    }
}
