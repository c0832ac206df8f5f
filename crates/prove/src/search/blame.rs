//! Finds the instruction whose carry was lost in a wrong result.

use avrprof_isa::WordAddress;

use super::knowledge::Knowledge;
use super::prover::Prover;
use super::samples::{self, Samples};
use super::{congruence, guess};
use crate::algebra::{Hints, Translation};
use crate::budget::Budget;
use crate::claim::Claim;
use crate::symbolic::Op;
use crate::trial::Trial;

/// An instruction that drops a carry in `trial`, on which `claim` fails.
pub fn lost_carry(claim: &Claim, trial: &Trial, budget: &Budget) -> Option<WordAddress> {
    left_in_equation(claim, trial, budget).or_else(|| seen_only_in_failure(claim, trial))
}

/// The first dropped carry that is set in `trial`, and in no run that passes. This finds those out of
/// masks and counts, which have no atoms.
fn seen_only_in_failure(claim: &Claim, trial: &Trial) -> Option<WordAddress> {
    let nodes = &claim.cone.nodes;
    let mut is_dropped: Vec<_> =
        nodes.iter().map(|node| matches!(node.op, Op::Sum | Op::Difference)).collect();
    for node in nodes.iter().filter(|node| node.op != Op::Field { shift: 0, width: 8 }) {
        node.operands.into_iter().for_each(|operand| is_dropped[operand] = false);
    }
    let carries = |trial: &Trial, at: usize| (trial.values[at] > 0xff) == (nodes[at].op == Op::Sum);
    let mut suspects: Vec<_> =
        (0..nodes.len()).filter(|&at| is_dropped[at] && carries(trial, at)).collect();
    let runs = (0..samples::count(claim)).map(|run| Trial::of_run(claim, run));
    let passed = runs
        .filter(|run| !run.fails(claim))
        .inspect(|run| suspects.retain(|&at| !carries(run, at)))
        .count();
    // Where most runs fail, a carry that the others lack says little.
    suspects.first().filter(|_| 2 * passed as u64 > samples::count(claim)).map(|&at| nodes[at].at)
}

/// The first instruction that drops a carry which is set in `trial`, and which the result lacks.
/// Nothing is proved for this: every guess that the samples and `trial` allow is taken as right.
fn left_in_equation(claim: &Claim, trial: &Trial, budget: &Budget) -> Option<WordAddress> {
    let mut translation = Translation::new(&claim.cone, &Hints::default(), budget).ok()?;
    let (goals, hypotheses) = (claim.goals(&translation)?, claim.hypotheses(&mut translation));
    let samples = Samples::new(claim, &translation, Some(trial), budget).ok()?;
    let knowledge = Knowledge::new(&translation.system, &hypotheses, &samples, budget);
    let mut prover = Prover::new(claim, &translation, knowledge);
    for (index, definition) in translation.system.definitions.iter().enumerate() {
        let guard = prover.guard(index);
        let zero = match prover.dropped(index) {
            Some(low) if low == definition.low && prover.is_always_zero(low) => {
                Some((low, low.into()))
            }
            Some(_) => definition.high.zip(
                guess::guesses(&prover.knowledge, index, &guard).next().map(|it| &it * &guard),
            ),
            None => None,
        };
        if let Some((atom, zero)) = zero {
            let fact = prover.knowledge.note(zero);
            prover.knowledge.solved.insert(atom, fact);
        }
    }
    let (_, left) =
        congruence::rewrite(&prover.knowledge, &goals.difference, &goals.modulus, false).ok()?;
    let values = samples.all().next()?;
    let mut carries =
        prover.dropped_carries(&left).map(|(carry, origin)| (carry, claim.cone.nodes[origin]));
    carries
        .find(|(carry, node)| (values[carry.index()] == 0) == (node.op == Op::Difference))
        .map(|it| it.1.at)
}
