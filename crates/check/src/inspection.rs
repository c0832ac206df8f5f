//! Makes chosen runs again, one instruction at a time, and gathers what the checks find in them.

use avrprof_isa::{ByteAddress, DataAddress, WordAddress};
use avrprof_report::{Report, Stop};
use avrprof_run::data::Touched;
use rustc_hash::FxHashSet;

use crate::case::Case;
use crate::check::Finding;
use crate::figures;
use crate::guard::Openings;
use crate::options::CheckName;
use crate::runner::{Limit, Run};
use crate::selection::Sample;
use crate::step::Reach;
use crate::timeline::Recorder;
use crate::worker::{Outcome, Worker};

/// No more cycles than this are inspected in all, as that would take minutes. Secrets are tracked
/// however long it takes, since the constant-time check cannot pass without that.
const BUDGET_CYCLES: u64 = 1_000_000_000;
/// A run that hit its limit after more cycles than this is most likely an endless loop.
const MAX_UNFINISHED_CYCLES: u64 = 10_000_000;

/// The figures of one run, and what it printed.
pub struct Measured {
    pub report: Report,
    pub output: Vec<u8>,
}

impl Measured {
    /// `run` is the only one that the machine of `worker` has counted.
    pub fn new(worker: &mut Worker, run: &Run) -> Self {
        Self { report: figures::report(worker, run), output: run.output.clone() }
    }
}

pub struct Inspector<'a, 'b> {
    pub worker: Worker<'a>,
    limit: Limit<'b>,
    /// Whether the figures are all that is wanted, and no run has anything against it.
    is_idle: bool,
    budget: u64,
    /// The runs that returned and were too long to inspect.
    pub skipped_runs: u64,
    pub findings: Vec<(CheckName, Finding)>,
    /// The bytes outside the stack that the inspected runs loaded or stored.
    pub touched: FxHashSet<Touched>,
    seen: FxHashSet<(CheckName, &'static str, Option<WordAddress>, bool)>,
}

impl<'a, 'b> Inspector<'a, 'b> {
    pub fn new(worker: Worker<'a>, limit: Limit<'b>, has_findings: bool) -> Self {
        let has_secret = worker.tracks_secrets();
        Self {
            is_idle: worker.plan.options.figures_only && !has_findings && !has_secret,
            budget: if has_secret { u64::MAX } else { BUDGET_CYCLES },
            skipped_runs: 0,
            findings: Vec::new(),
            touched: FxHashSet::default(),
            seen: FxHashSet::default(),
            worker,
            limit,
        }
    }

    fn can_inspect(&self, sample: Sample) -> bool {
        let most = if sample.is_unfinished { MAX_UNFINISHED_CYCLES } else { self.budget };
        !self.is_idle && sample.cycles <= most
    }

    /// Inspects `case` if it can. `quick` is what the checks found in it at full speed. Gives the
    /// run's figures if they are wanted, and the run was inspected to its end.
    pub fn examine(
        &mut self,
        case: &Case,
        sample: Sample,
        quick: &[(CheckName, Finding)],
        wants_figures: bool,
    ) -> Option<Measured> {
        if !self.can_inspect(sample) {
            self.skipped_runs += u64::from(!self.is_idle && !sample.is_unfinished);
            self.add(quick.to_vec());
            return None;
        }
        self.budget = self.budget.saturating_sub(sample.cycles);
        let (Outcome { mut findings, .. }, measured) = self.inspect(case, sample, wants_figures);
        // The user may have cut short the run that would have named the instruction.
        let has_error = |name| findings.iter().any(|(check, it)| *check == name && it.is_error());
        let lost: Vec<_> = quick
            .iter()
            .filter(|(check, it)| it.is_error() && !has_error(*check))
            .cloned()
            .collect();
        findings.extend(lost);
        self.add(findings);
        measured
    }

    /// The figures of a run that has been examined, unless the user interrupts.
    pub fn measure(&mut self, sample: Sample, counts_accesses: bool) -> Option<Measured> {
        let (plan, worker) = (self.worker.plan, &mut self.worker);
        let case = Case::new(plan, sample.case);
        // The checks have seen this run already.
        let checks = std::mem::take(&mut worker.checks);
        let measured = if counts_accesses && self.can_inspect(sample) {
            self.inspect(&case, sample, true).1
        } else {
            self.reset();
            let run = self.worker.run(&case, self.limit).run;
            (run.stop != Stop::Interrupted).then(|| Measured::new(&mut self.worker, &run))
        };
        self.worker.checks = checks;
        measured
    }

    fn inspect(
        &mut self,
        case: &Case,
        sample: Sample,
        wants_figures: bool,
    ) -> (Outcome, Option<Measured>) {
        let plan = self.worker.plan;
        self.reset();
        let addresses = plan.layout.last.index() + 1;
        let mut recorder = wants_figures.then(|| Recorder::new(sample.cycles, addresses));
        let outcome = self.worker.inspect(case, self.limit, &mut |machine, step| {
            recorder.iter_mut().for_each(|recorder| recorder.follow(machine.cycles, step));
            self.touched.extend(match step.memory {
                Some(Reach::Flash(address)) => Some(Touched::Flash(ByteAddress(address))),
                Some(Reach::Data(address, _)) if !plan.layout.free.contains(&address) => {
                    Some(Touched::Ram(DataAddress(address as u16)))
                }
                _ => None,
            });
        });
        let measured = recorder.filter(|_| !outcome.was_interrupted()).map(|mut recorder| {
            let mut measured = Measured::new(&mut self.worker, &outcome.run);
            let accesses = recorder.finish(plan, measured.report.stack_bytes);
            measured.report.call.get_or_insert_default().accesses = accesses;
            measured
        });
        (outcome, measured)
    }

    /// Makes the next run the only one that is counted, and sets every trap for it.
    fn reset(&mut self) {
        self.worker.runner.machine.clear_profile();
        self.worker.open(Openings::none(&self.worker.plan.layout));
    }

    /// Adds the findings of one run, less those that an earlier run has made.
    fn add(&mut self, mut findings: Vec<(CheckName, Finding)>) {
        let key = |(check, it): &(CheckName, Finding)| (*check, it.kind, it.at, it.is_error());
        findings.retain(|finding| !self.seen.contains(&key(finding)));
        self.seen.extend(findings.iter().map(key));
        self.findings.append(&mut findings);
    }
}
