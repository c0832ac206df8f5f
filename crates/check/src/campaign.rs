//! Makes all the runs, on all cores, with an outcome that does not depend on their number.
//!
//! Threads take batches of runs in turn, and the batches' tallies are merged in order of run. The
//! first wrong result ends the campaign, and whatever later runs were made by then are dropped.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::thread;

use crate::case::{Case, CaseId};
use crate::coverage::Coverage;
use crate::monitor::Monitor;
use crate::options::{CheckName, Threads};
use crate::plan::Plan;
use crate::runner::{Limit, POLL_CYCLES};
use crate::selection::{Candidate, Sample, Selector};
use crate::worker::{Failure, Outcome, Worker};

const DEFAULT_RUNS: u64 = 10_000;
/// Fewer runs are made by default if they would take more cycles than this.
const DEFAULT_CYCLES: u64 = 1_000_000_000;
/// Public inputs can change where a secret flows without changing the path. So secrets are tracked
/// in so many of the first runs whatever they reach, or in as many as fit in so many cycles.
const TRACKED_RUNS: u64 = 16;
const TRACKED_CYCLES: u64 = 20_000_000;
/// What setting up and judging a run costs, in the time of as many simulated cycles.
const OVERHEAD_CYCLES: u64 = 1000;
/// The least work that is worth a thread and a machine of its own.
const CYCLES_PER_THREAD: u64 = 4_000_000;
/// Each thread has a machine and compiles for itself, so many more than cores only cost memory.
const THREADS_PER_CORE: usize = 4;

/// What is kept of consecutive runs.
#[derive(Default)]
pub struct RunTally {
    pub runs: u64,
    /// How many runs took each number of cycles.
    pub cycles: BTreeMap<u64, u64>,
    /// The first of the slowest runs.
    pub slowest: Option<Sample>,
    /// The first of the runs that took the most stack, after its bytes.
    pub deepest: Option<(u32, Reverse<Sample>)>,
    /// The first run to fail in each way.
    pub failed: BTreeMap<Failure, Sample>,
    /// The runs that are to be inspected, in order.
    pub selected: Vec<Candidate>,
    pub interrupted: bool,
}

impl RunTally {
    fn count(&mut self, sample: Sample) {
        self.runs += 1;
        *self.cycles.entry(sample.cycles).or_default() += 1;
        self.offer_slowest(sample);
    }

    fn offer_slowest(&mut self, sample: Sample) {
        if self.slowest.is_none_or(|slowest| sample.cycles > slowest.cycles) {
            self.slowest = Some(sample);
        }
    }

    fn append(&mut self, mut later: Self, selector: &mut Selector) {
        self.runs += later.runs;
        for (cycles, runs) in later.cycles {
            *self.cycles.entry(cycles).or_default() += runs;
        }
        later.slowest.into_iter().for_each(|sample| self.offer_slowest(sample));
        self.deepest = self.deepest.max(later.deepest);
        for (failure, sample) in later.failed {
            self.failed.entry(failure).or_insert(sample);
        }
        self.selected.extend(later.selected.extract_if(.., |candidate| selector.admits(candidate)));
        self.interrupted = later.interrupted;
    }

    /// After other failures the runs go on, as they may still find a wrong result.
    fn is_final(&self) -> bool {
        self.interrupted || self.failed.keys().any(|&it| it <= Failure::Check(CheckName::Result))
    }
}

/// One thread's share of the campaign.
struct Thread<'w, 'a> {
    worker: &'w mut Worker<'a>,
    coverage: Coverage,
    selector: Selector,
}

impl Thread<'_, '_> {
    /// Makes the run of `case`, which is that and perhaps a second case.
    fn make_run(&mut self, case: &Case, limit: Limit, tally: &mut RunTally) {
        let outcome = self.worker.run(case, limit);
        let (mut sample, _) = self.record(case.id, outcome, tally);
        if !tally.is_final()
            && let Some(case) = case.solved(self.worker.plan)
        {
            let outcome = self.worker.run(&case, limit);
            // Unless this fails, the run keeps the cycles of its first case, which baselines hold.
            if let (second, true) = self.record(case.id, outcome, tally) {
                sample = second;
            }
        }
        if !tally.interrupted {
            tally.count(sample);
        }
    }

    /// Notes what the case that has just run showed, and tells whether it failed.
    fn record(&mut self, case: CaseId, outcome: Outcome, tally: &mut RunTally) -> (Sample, bool) {
        let (sample, machine) = (Sample::new(case, &outcome), &mut self.worker.runner.machine);
        tally.interrupted = outcome.was_interrupted();
        // The machine's figure covers all its runs, so the first sample to have one caused it.
        tally.deepest = tally.deepest.max(Some((machine.deepest_stack_bytes(), Reverse(sample))));
        let (failures, edges) = (outcome.failures().collect(), self.coverage.news(machine));
        let mut candidate = Candidate { sample, findings: outcome.findings, failures, edges };
        for &failure in &candidate.failures {
            tally.failed.entry(failure).or_insert(sample);
        }
        let has_failed = !candidate.failures.is_empty();
        if self.selector.admits(&mut candidate) {
            tally.selected.push(candidate);
        }
        (sample, has_failed)
    }
}

struct Campaign<'a> {
    plan: &'a Plan<'a>,
    monitor: &'a dyn Monitor,
    runs: u64,
    batch: u64,
    next: AtomicU64,
    done: AtomicU64,
    /// No run from this one on is of any use.
    cutoff: AtomicU64,
    merged: Mutex<Merged>,
}

struct Merged {
    tally: RunTally,
    selector: Selector,
    /// The first run that is not in `tally`.
    next: u64,
    /// Batches that ended before an earlier one, by their first run, with their end.
    waiting: BTreeMap<u64, (u64, RunTally)>,
}

/// Makes the runs that follow `first`, which was the last that `worker` made.
pub fn run(worker: &mut Worker, first: Outcome, monitor: &dyn Monitor) -> RunTally {
    let (plan, first_cycles, cycles) = (worker.plan, Some(first.run.cycles), first.run.work());
    worker.first_cycles = first_cycles;
    let selector = selector(worker, cycles);
    let mut main = Thread { worker, coverage: Coverage::default(), selector };
    let mut tally = RunTally::default();
    let (sample, _) = main.record(CaseId::default(), first, &mut tally);
    tally.count(sample);

    let affordable = (DEFAULT_CYCLES / cycles.max(1)).clamp(2, DEFAULT_RUNS);
    let default = if plan.options.compares() || plan.has_secret() { affordable } else { 1 };
    let runs = plan.options.runs.map_or(default, |runs| runs.0);
    if runs == 1 || tally.is_final() {
        return tally;
    }
    let (work, selector) = (cycles + OVERHEAD_CYCLES, main.selector.clone());
    let merged = Merged { tally, selector: selector.clone(), next: 1, waiting: BTreeMap::new() };
    let campaign = Campaign {
        batch: POLL_CYCLES.div_ceil(work),
        next: 1.into(),
        done: 1.into(),
        cutoff: runs.into(),
        merged: Mutex::new(merged),
        plan,
        monitor,
        runs,
    };
    let worthwhile = ((runs - 1).saturating_mul(work) / CYCLES_PER_THREAD).min(runs - 1);
    let threads = if worthwhile < 2 { 1 } else { threads(plan.options.jobs) as u64 };
    // What the first run did is known, and need not slow the others.
    let openings = main.worker.guard.openings();
    main.worker.open(openings.clone());
    let help = || {
        let mut worker = Worker::new(plan, plan.machine());
        worker.first_cycles = first_cycles;
        worker.open(openings.clone());
        let (coverage, selector) = (Coverage::default(), selector.clone());
        campaign.work(Thread { worker: &mut worker, coverage, selector });
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(worthwhile) {
            // With fewer threads than were asked for, it only takes longer.
            _ = thread::Builder::new().spawn_scoped(scope, help);
        }
        campaign.work(main);
    });
    campaign.merged.into_inner().unwrap_or_else(PoisonError::into_inner).tally
}

/// Picks the runs of `worker` to inspect, if the first took so many `cycles`.
pub fn selector(worker: &Worker, cycles: u64) -> Selector {
    let most_tracked = if worker.tracks_secrets() { TRACKED_RUNS } else { 1 };
    Selector::new((TRACKED_CYCLES / cycles.max(1)).clamp(1, most_tracked))
}

fn threads(asked: Option<Threads>) -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    asked.map_or(cores, |asked| asked.0.min(THREADS_PER_CORE * cores))
}

impl Campaign<'_> {
    fn work(&self, mut thread: Thread) {
        let mut case = Case::first(self.plan);
        let after = |start: u64| start.saturating_add(self.batch).min(self.runs);
        let take = |start| (start < self.cutoff.load(Relaxed)).then(|| after(start));
        while let Ok(start) = self.next.fetch_update(Relaxed, Relaxed, take) {
            // A call that fits in one batch is over before anyone could interrupt it.
            let interrupted = start > 1 && !self.go_on(start);
            let mut tally = RunTally { interrupted, ..RunTally::default() };
            for run in start..after(start) {
                if tally.is_final() {
                    break;
                }
                case.redraw(self.plan, run);
                let limit =
                    Limit { cycles: self.plan.options.max_cycles(), go_on: &|| self.go_on(run) };
                thread.make_run(&case, limit, &mut tally);
            }
            self.merge(start..after(start), tally);
        }
    }

    fn go_on(&self, run: u64) -> bool {
        run < self.cutoff.load(Relaxed) && self.monitor.progress(self.done.load(Relaxed), self.runs)
    }

    fn merge(&self, runs: Range<u64>, tally: RunTally) {
        if tally.is_final() {
            self.cutoff.fetch_min(runs.end, Relaxed);
        }
        self.done.fetch_add(tally.runs, Relaxed);
        let merged = &mut *self.merged.lock().unwrap_or_else(PoisonError::into_inner);
        merged.waiting.insert(runs.start, (runs.end, tally));
        while !merged.tally.is_final()
            && let Some((end, batch)) = merged.waiting.remove(&merged.next)
        {
            merged.tally.append(batch, &mut merged.selector);
            merged.next = end;
        }
    }
}
