//! How wide a value the reference function returns.
//!
//! The user may say, and debugging information may. Otherwise it is guessed from a few runs. After a
//! call the return registers hold the result, or scratch, and a value that was written and then
//! never used can only have been meant for the caller.

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Flow, Reg, WordAddress};
use avrprof_report::Stop;
use rustc_hash::FxHashSet;

use crate::argument::Argument;
use crate::case::{Case, CaseId};
use crate::options::CheckName;
use crate::plan::{Plan, Returns};
use crate::runner::{Limit, Runner};
use crate::step::Step;

const SAMPLE_RUNS: u64 = 8;
/// How many cycles of each function are watched, at most.
const SAMPLE_CYCLES: u64 = 20_000_000;

/// How a function leaves a register. The later, the surer it is that the value is a result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Left {
    Untouched,
    Used,
    /// By an instruction whose values were used at other times, as in a loop.
    Unused,
    NeverUsed,
}

pub fn settle(plan: &Plan, go_on: &dyn Fn() -> bool) -> Returns {
    let is_compared = !plan.options.skip_check.contains(&CheckName::Result);
    match (plan.return_type, plan.reference_call().filter(|_| is_compared)) {
        (Some(known), _) => Returns { bytes: known.bytes(), is_guess: false },
        (None, Some(reference)) => Returns { bytes: guess(plan, reference, go_on), is_guess: true },
        (None, None) => Returns::default(),
    }
}

fn guess(plan: &Plan, reference: (&Plan, WordAddress), go_on: &dyn Fn() -> bool) -> usize {
    let [own, reference] =
        [(plan, plan.entry), reference].map(|(plan, entry)| observe(plan, entry, go_on));
    let is_result = |register: usize| {
        reference[register] == Left::NeverUsed
            || reference[register].min(own[register]) >= Left::Unused
    };
    // A function with nothing to write has no other way to answer.
    let must_return = !plan.arguments.iter().any(Argument::is_writable);
    let is_compared = |register| is_result(register) || must_return && register == 24;
    let widths = [(8, 18..26), (4, 22..26), (2, 24..26), (1, 24..25)];
    let widest = widths.into_iter().find(|(_, registers)| registers.clone().all(is_compared));
    widest.map_or(0, |(bytes, _)| bytes)
}

/// The weakest evidence for each register, over the runs that wrote it.
fn observe(plan: &Plan, entry: WordAddress, go_on: &dyn Fn() -> bool) -> [Left; 32] {
    let mut runner = Runner::new(plan, plan.machine());
    let mut uses = Uses { last: [None; _], used: FxHashSet::default() };
    let mut endings = Vec::new();
    let mut budget = SAMPLE_CYCLES.min(plan.options.max_cycles());
    for run in 0..SAMPLE_RUNS {
        uses.last = [None; _];
        runner.enter(entry, &Case::new(plan, CaseId { run, is_solved: false }), go_on);
        let limit = Limit { cycles: budget, go_on };
        let run = runner.finish(limit, None, Some(&mut |_, step| uses.follow(step)));
        if run.stop != Stop::Returned {
            break;
        }
        budget = budget.saturating_sub(run.cycles);
        endings.push(uses.last);
    }
    std::array::from_fn(|register| {
        let left = |write: Write| match write {
            Write { used: true, .. } => Left::Used,
            Write { by, .. } if uses.used.contains(&(by, register)) => Left::Unused,
            _ => Left::NeverUsed,
        };
        endings.iter().filter_map(|last| last[register]).map(left).min().unwrap_or(Left::Untouched)
    })
}

#[derive(Clone, Copy)]
struct Write {
    by: WordAddress,
    used: bool,
}

struct Uses {
    /// By cell.
    last: [Option<Write>; Cell::COUNT],
    /// Each instruction and cell whose value was ever used.
    used: FxHashSet<(WordAddress, usize)>,
}

impl Uses {
    fn mark(&mut self, cell: usize) {
        if let Some(write) = self.last[cell].as_mut().filter(|write| !write.used) {
            write.used = true;
            self.used.insert((write.by, cell));
        }
    }

    fn follow(&mut self, &Step { pc, instruction, effects, .. }: &Step) {
        effects.reads.iter().map(Cell::index).for_each(|cell| self.mark(cell));
        // A loop's counter is used through the flags that counting it sets.
        if instruction.flow() == Flow::Branch
            && let Some(flag) = self.last[Cell::Flag(instruction.flag()).index()]
        {
            for register in Reg::all().map(Reg::index) {
                if self.last[register].is_some_and(|write| write.by == flag.by) {
                    self.mark(register);
                }
            }
        }
        let write = Write { by: pc, used: false };
        effects.writes.iter().map(Cell::index).for_each(|cell| self.last[cell] = Some(write));
    }
}
