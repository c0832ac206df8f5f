//! Makes a failing case as simple as it can be while it still fails in the same way.

use std::mem::discriminant;

use crate::bench::{Bench, Failing, Outcome};
use crate::case::Case;
use crate::runner::Conduct;

/// The search ends after this much work, counted in cycles so that it ends alike on every host.
const BUDGET_CYCLES: u64 = 300_000_000;
/// What a trial costs beyond its own cycles.
const TRIAL_CYCLES: u64 = 5_000;
/// The bytes that read most easily, the simplest first.
const SIMPLE_BYTES: [u8; 4] = [0x00, 0x01, 0xff, 0x80];

struct Search<'a, 'b> {
    bench: &'a mut Bench<'b>,
    go_on: &'a dyn Fn() -> bool,
    way: Failing,
    max_cycles: u64,
    budget: u64,
    case: Case,
    outcome: Outcome,
}

/// `case` fails in `way`, with `outcome`.
pub fn shrink(
    bench: &mut Bench,
    case: Case,
    outcome: Outcome,
    way: Failing,
    go_on: &dyn Fn() -> bool,
) -> (Case, Outcome) {
    let plan = bench.plan;
    let max_cycles = plan.max_cycles().min(outcome.run.cycles.saturating_mul(4) + TRIAL_CYCLES);
    let budget = BUDGET_CYCLES.saturating_sub(outcome.run.cycles);
    let mut search = Search { bench, go_on, way, max_cycles, budget, case, outcome };
    // With the default seed the command is shorter.
    search.attempt(Case { seed: 0, ..search.case.clone() });
    let random = || (0..plan.arguments.len()).filter(|&index| plan.arguments[index].is_random());
    let pairs = || random().zip(random().skip(1));
    while random().filter(|&index| search.simplify(index)).count() > 0
        || pairs().filter(|&(first, second)| search.simplify_together(first, second)).count() > 0
    {
    }
    (search.case, search.outcome)
}

fn complexity(bytes: &[u8]) -> usize {
    let rank = |byte| SIMPLE_BYTES.iter().position(|simple| simple == byte);
    bytes.iter().map(|byte| rank(byte).unwrap_or(SIMPLE_BYTES.len())).sum()
}

impl Search<'_, '_> {
    /// Fills ever shorter stretches of one argument with simple bytes. Tells whether any held.
    fn simplify(&mut self, index: usize) -> bool {
        let length = self.case.values[index].len();
        let mut progressed = false;
        let halved = |&stretch: &usize| (stretch > 1).then(|| stretch.div_ceil(2));
        for stretch in std::iter::successors(Some(length), halved) {
            let fills: &[u8] = if stretch == 1 { &SIMPLE_BYTES } else { &[0x00, 0xff] };
            for start in (0..length).step_by(stretch).rev() {
                let range = start..length.min(start + stretch);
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
        let plan = self.bench.plan;
        if self.budget == 0 || case == self.case || !case.is_valid(plan) {
            return false;
        }
        case.derive(plan);
        let outcome = self.bench.run(&case, Conduct::new(self.max_cycles, self.go_on));
        let cost = outcome.run.cycles + TRIAL_CYCLES;
        self.budget = if (self.go_on)() { self.budget.saturating_sub(cost) } else { 0 };
        let fails = outcome.fails(self.way)
            && discriminant(&outcome.run.stop) == discriminant(&self.outcome.run.stop);
        if fails {
            (self.case, self.outcome) = (case, outcome);
        }
        fails
    }
}
