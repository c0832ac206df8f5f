//! Makes all the runs, on all cores, with an outcome that does not depend on their number.
//!
//! Threads take batches of runs in turn, and the batches' tallies are merged in order of run. The
//! first wrong result ends the campaign, and whatever later runs were made by then are dropped.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::thread;

use avrprof_report::Stop;

use crate::bench::{Bench, Failing, Outcome};
use crate::case::Case;
use crate::checks::secrecy::Tracker;
use crate::checks::timing::{Timing, Uneven};
use crate::plan::Plan;
use crate::runner::{Conduct, POLL_CYCLES};
use crate::{CheckName, Monitor};

const DEFAULT_RUNS: u64 = 10_000;
/// Fewer runs are made by default if they would take more cycles than this.
const DEFAULT_CYCLES: u64 = 1_000_000_000;
const TRACKED_RUNS: u64 = 16;
/// Secrecy is tracked on one run alone of a call that is longer than this.
const LONG_CALL_CYCLES: u64 = 10_000_000;
/// What setting up and judging a run costs, in the time of as many simulated cycles.
const OVERHEAD_CYCLES: u64 = 1000;
/// The least work that is worth a thread and a machine of its own.
const CYCLES_PER_THREAD: u64 = 4_000_000;
/// Each thread has a machine and compiles for itself, so many more than cores only cost memory.
const THREADS_PER_CORE: usize = 4;

/// What is kept of a row of runs.
#[derive(Default)]
pub struct Tally {
    pub runs: u64,
    /// How many runs took each number of cycles.
    pub cycles: BTreeMap<u64, u64>,
    /// The first of the slowest runs.
    pub slowest: Option<Sample>,
    /// The first run to fail in each way.
    pub failed: BTreeMap<Failing, Sample>,
    /// The first run that the memory check remarks on.
    pub remarked: Option<Sample>,
    pub timing: Timing,
    pub interrupted: bool,
}

/// One run, which its number is enough to repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sample {
    pub run: u64,
    pub cycles: u64,
    /// Whether it was cut short, by the limit or by the user.
    pub unfinished: bool,
}

impl Sample {
    pub fn of(run: u64, outcome: &Outcome) -> Self {
        let unfinished = matches!(outcome.run.stop, Stop::Limit | Stop::Interrupted);
        Self { run, cycles: outcome.run.cycles, unfinished }
    }
}

impl Tally {
    fn count(&mut self, run: u64, outcome: &Outcome) {
        let sample = Sample::of(run, outcome);
        self.runs += 1;
        *self.cycles.entry(sample.cycles).or_default() += 1;
        self.offer_slowest(sample);
        for way in Failing::ALL.into_iter().filter(|&way| outcome.fails(way)) {
            self.failed.entry(way).or_insert(sample);
        }
        self.remarked = self.remarked.or((!outcome.trespasses.is_empty()).then_some(sample));
        self.interrupted = outcome.was_interrupted();
    }

    fn offer_slowest(&mut self, sample: Sample) {
        if self.slowest.is_none_or(|slowest| sample.cycles > slowest.cycles) {
            self.slowest = Some(sample);
        }
    }

    fn append(&mut self, later: Self) {
        self.runs += later.runs;
        for (cycles, runs) in later.cycles {
            *self.cycles.entry(cycles).or_default() += runs;
        }
        later.slowest.into_iter().for_each(|sample| self.offer_slowest(sample));
        for (way, sample) in later.failed {
            self.failed.entry(way).or_insert(sample);
        }
        self.remarked = self.remarked.or(later.remarked);
        self.timing.append(later.timing);
        self.interrupted = later.interrupted;
    }

    /// After other failures the runs go on, as they may still find a wrong result.
    fn is_final(&self) -> bool {
        self.interrupted || self.failed.keys().any(|&way| way <= Failing::Result)
    }
}

struct Campaign<'a> {
    plan: &'a Plan<'a>,
    monitor: &'a dyn Monitor,
    first_case: Case,
    first_cycles: u64,
    runs: u64,
    /// Secrecy is tracked on the runs before this one.
    tracked: u64,
    batch: u64,
    next: AtomicU64,
    done: AtomicU64,
    /// No run from this one on is of any use.
    cutoff: AtomicU64,
    merged: Mutex<Merged>,
}

struct Merged {
    tally: Tally,
    /// The first run that is not in `tally`.
    next: u64,
    /// Batches that ended before an earlier one, by their first run, with their end.
    waiting: BTreeMap<u64, (u64, Tally)>,
}

/// Makes the runs that follow `first`, which was the last that `bench` made.
pub fn run(bench: &mut Bench, first: &Outcome, monitor: &dyn Monitor) -> Tally {
    let (plan, cycles) = (bench.plan, first.run.cycles);
    let mut tally = Tally::default();
    tally.count(0, first);
    let affordable = (DEFAULT_CYCLES / cycles.max(1)).clamp(2, DEFAULT_RUNS);
    let default = if plan.options.compares() || plan.has_secret() { affordable } else { 1 };
    let runs = if tally.is_final() { 1 } else { plan.options.runs.unwrap_or(default) };
    let tracked = match plan.checks(CheckName::ConstantTime) && first.run.stop == Stop::Returned {
        true if cycles > LONG_CALL_CYCLES => 1,
        true => TRACKED_RUNS,
        false => 0,
    };
    let start = if tracked > 0 { 0 } else { 1 };
    if start == runs {
        return tally;
    }

    let work = cycles + OVERHEAD_CYCLES;
    let campaign = Campaign {
        first_case: Case::of_run(plan, 0),
        first_cycles: cycles,
        batch: POLL_CYCLES.div_ceil(work),
        next: start.into(),
        done: 1.into(),
        cutoff: runs.into(),
        merged: Mutex::new(Merged { tally, next: start, waiting: BTreeMap::new() }),
        plan,
        monitor,
        runs,
        tracked,
    };
    let worthwhile = ((runs - start).saturating_mul(work) / CYCLES_PER_THREAD).min(runs - start);
    let threads = if worthwhile < 2 { 1 } else { threads(plan.options.threads) as u64 };
    // What the first run did is known, and need not slow the others.
    let (openings, returned_bytes) = (bench.fence.openings(), bench.oracle.returned_bytes);
    let work = |bench: &mut Bench| {
        bench.open(openings.clone());
        campaign.work(bench);
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(worthwhile) {
            let help = || work(&mut Bench::new(plan, plan.machine(), returned_bytes));
            // With fewer threads than were asked for, it only takes longer.
            _ = thread::Builder::new().spawn_scoped(scope, help);
        }
        work(bench);
    });
    campaign.merged.into_inner().unwrap_or_else(PoisonError::into_inner).tally
}

fn threads(asked: Option<NonZero<usize>>) -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    asked.map_or(cores, |asked| asked.get().min(THREADS_PER_CORE * cores))
}

impl Campaign<'_> {
    fn work(&self, bench: &mut Bench) {
        let mut case = self.first_case.clone();
        let after = |start: u64| start.saturating_add(self.batch).min(self.runs);
        let take = |start| (start < self.cutoff.load(Relaxed)).then(|| after(start));
        while let Ok(start) = self.next.fetch_update(Relaxed, Relaxed, take) {
            // A call that fits in one batch is over before anyone could interrupt it.
            let interrupted = start > 1 && !self.go_on(start);
            let mut tally = Tally { interrupted, ..Tally::default() };
            for run in start..after(start) {
                if tally.is_final() {
                    break;
                }
                case.redraw(self.plan, run);
                self.make_run(bench, run, &case, &mut tally);
            }
            self.merge(start..after(start), tally);
        }
    }

    fn go_on(&self, run: u64) -> bool {
        run < self.cutoff.load(Relaxed) && self.monitor.progress(self.done.load(Relaxed), self.runs)
    }

    fn make_run(&self, bench: &mut Bench, run: u64, case: &Case, tally: &mut Tally) {
        let (plan, go_on) = (self.plan, || self.go_on(run));
        let conduct = || Conduct::new(plan.max_cycles(), &go_on);
        let mut outcome = None;
        if run > 0 {
            let made = outcome.insert(bench.run(case, conduct()));
            if made.was_interrupted() {
                tally.interrupted = true;
                return;
            }
            tally.count(run, made);
        }
        if outcome.as_ref().is_some_and(|outcome| outcome.run.stop != Stop::Returned) {
            return;
        }
        let cycles = outcome.map_or(self.first_cycles, |outcome| outcome.run.cycles);
        let sample = Sample { run, cycles, unfinished: false };
        if run < self.tracked {
            let mut tracker = Tracker::new(plan);
            tally.interrupted =
                bench.run(case, conduct().observed_by(&mut tracker)).was_interrupted();
            tally.timing.add(sample, tracker.leaks, !tally.interrupted);
        }
        if self.tracked > 0 && cycles != self.first_cycles && tally.timing.uneven.is_none() {
            let other = self.cycles_with_first_secrets(bench, case, conduct());
            tally.timing.uneven =
                other.filter(|&other| other != cycles).map(|other| Uneven { sample, other });
        }
    }

    /// Public inputs may change the cycles, so a run is compared with one that shares them.
    fn cycles_with_first_secrets(
        &self,
        bench: &mut Bench,
        case: &Case,
        conduct: Conduct,
    ) -> Option<u64> {
        let twin = case.with_secrets_of(&self.first_case, self.plan)?;
        if twin.values == self.first_case.values {
            return Some(self.first_cycles);
        }
        let run = bench.run(&twin, conduct).run;
        (run.stop == Stop::Returned).then_some(run.cycles)
    }

    fn merge(&self, runs: Range<u64>, tally: Tally) {
        if tally.is_final() {
            self.cutoff.fetch_min(runs.end, Relaxed);
        }
        self.done.fetch_add(tally.runs, Relaxed);
        let merged = &mut *self.merged.lock().unwrap_or_else(PoisonError::into_inner);
        merged.waiting.insert(runs.start, (runs.end, tally));
        // The first run may be final itself, and still have its secrets tracked.
        while (merged.next == 0 || !merged.tally.is_final())
            && let Some((end, batch)) = merged.waiting.remove(&merged.next)
        {
            merged.tally.append(batch);
            merged.next = end;
        }
    }
}
