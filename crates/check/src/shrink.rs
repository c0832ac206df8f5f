//! Makes a failing case as simple as it can be while it still fails in the same way.

use std::ops::Range;

use crate::case::Case;
use crate::guard::Openings;
use crate::options::CheckName;
use crate::runner::Limit;
use crate::selection::Candidate;
use crate::worker::{Failure, Outcome, Worker};

/// The search ends after this much work, counted in cycles so that it ends alike on every host.
const BUDGET_CYCLES: u64 = 300_000_000;
/// What a trial costs beyond its own cycles.
const TRIAL_CYCLES: u64 = 5_000;
/// The bytes that read most easily, the simplest first.
const SIMPLE_BYTES: [u8; 4] = [0x00, 0x01, 0xff, 0x80];

struct Search<'a, 'b> {
    worker: &'a mut Worker<'b>,
    limit: Limit<'a>,
    /// The kind of error that must stay, unless the failure is that the function did not return.
    error: Option<(CheckName, &'static str)>,
    budget: u64,
    case: Case,
    outcome: Outcome,
}

/// The simplest case that was found to fail as `original` does, if there was time to look for one.
pub fn shrink(
    worker: &mut Worker,
    original: &Candidate,
    failure: Failure,
    limit: Limit,
) -> Option<(Case, Outcome)> {
    let (plan, cycles) = (worker.plan, original.sample.cycles);
    let budget = BUDGET_CYCLES.checked_sub(cycles).filter(|_| !original.sample.is_unfinished)?;
    let case = Case::new(plan, original.sample.case);
    worker.open(Openings::none(&plan.layout));
    let outcome = worker.run(&case, limit);
    if outcome.was_interrupted() {
        return None;
    }
    if failure != Failure::Check(CheckName::Memory) {
        worker.open(worker.guard.openings());
    }
    let errors = original.findings.iter().filter(|(_, finding)| finding.is_error());
    let error =
        errors.map(|(check, it)| (*check, it.kind)).find(|it| failure == Failure::Check(it.0));
    let mut search = Search { worker, limit: limit.near(cycles), error, budget, case, outcome };
    // With the default seed the command is shorter.
    search.attempt(Case { seed: 0, ..search.case.clone() });
    let random = || (0..plan.arguments.len()).filter(|&index| plan.arguments[index].is_random());
    let stretches = || {
        let segments = random()
            .flat_map(|index| plan.segments[index].iter().map(move |segment| (index, segment)));
        segments.filter(|(_, segment)| segment.fixed.is_none() && !segment.offsets.is_empty())
    };
    let whole = || random().filter(|&index| plan.segments[index].len() == 1);
    let pairs = || whole().zip(whole().skip(1));
    while stretches().filter(|(index, segment)| search.simplify(*index, &segment.offsets)).count()
        > 0
        || pairs().filter(|&(first, second)| search.simplify_together(first, second)).count() > 0
    {
    }
    Some((search.case, search.outcome))
}

fn complexity(bytes: &[u8]) -> usize {
    let rank = |byte| SIMPLE_BYTES.iter().position(|simple| simple == byte);
    bytes.iter().map(|byte| rank(byte).unwrap_or(SIMPLE_BYTES.len())).sum()
}

impl Search<'_, '_> {
    /// Fills ever shorter stretches of one argument with simple bytes. Tells whether any held.
    fn simplify(&mut self, index: usize, offsets: &Range<usize>) -> bool {
        let mut progressed = false;
        let halved = |&stretch: &usize| (stretch > 1).then(|| stretch.div_ceil(2));
        for stretch in std::iter::successors(Some(offsets.len()), halved) {
            let fills: &[u8] = if stretch == 1 { &SIMPLE_BYTES } else { &[0x00, 0xff] };
            for start in offsets.clone().step_by(stretch).rev() {
                let range = start..offsets.end.min(start + stretch);
                progressed |= fills.iter().any(|&fill| {
                    let before = complexity(&self.case.values[index][range.clone()]);
                    self.budget > 0 && complexity(&[fill]) * range.len() < before && {
                        let mut simpler = self.case.clone();
                        simpler.values[index][range.clone()].fill(fill);
                        self.attempt(simpler)
                    }
                });
            }
        }
        progressed
    }

    /// Two bytes whose sum matters can only change at once.
    fn simplify_together(&mut self, first: usize, second: usize) -> bool {
        let shared = self.case.values[first].len().min(self.case.values[second].len());
        let simplify = |&at: &usize| {
            let before = complexity(&[first, second].map(|index| self.case.values[index][at]));
            let fills = [[0x00, 0x00], [0x00, 0xff], [0x01, 0xff], [0xff, 0xff]];
            fills.iter().filter(|fill| complexity(*fill) < before).any(|fill| {
                let mut simpler = self.case.clone();
                [simpler.values[first][at], simpler.values[second][at]] = *fill;
                self.attempt(simpler)
            })
        };
        (0..shared).filter(simplify).count() > 0
    }

    /// Keeps `case` if it fails too.
    fn attempt(&mut self, mut case: Case) -> bool {
        let plan = self.worker.plan;
        if self.budget == 0 || case == self.case || !case.is_valid(plan) {
            return false;
        }
        case.derive(plan);
        let outcome = self.worker.run(&case, self.limit);
        let cost = outcome.run.work() + TRIAL_CYCLES;
        self.budget = if (self.limit.go_on)() { self.budget.saturating_sub(cost) } else { 0 };
        let has_error = |error| {
            outcome.findings.iter().any(|(check, it)| it.is_error() && (*check, it.kind) == error)
        };
        let fails = outcome.run.stop == self.outcome.run.stop && self.error.is_none_or(has_error);
        if fails {
            (self.case, self.outcome) = (case, outcome);
        }
        fails
    }
}
