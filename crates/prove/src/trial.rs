//! Tries a claim on given inputs, or on all of them where they are few. This is trusted.

use avrprof_check::planning::{Case, CaseId};
use avrprof_check::{Argument, Operands};

use crate::budget::{Budget, Exhausted};
use crate::claim::Claim;

/// What working out the right result costs, in the time of as many nodes.
const NODES_PER_JUDGEMENT: usize = 200;

/// The values of a claim's nodes on one set of inputs.
#[derive(Clone)]
pub struct Trial {
    pub case: Case,
    pub values: Vec<u32>,
}

impl Trial {
    /// The operands of one of `call`'s runs, many of which are hard, and new garbage.
    pub fn of_run(claim: &Claim, run: u64) -> Self {
        Self::new(claim, Case::new(claim.plan, CaseId { run, is_solved: run % 4 == 3 }))
    }

    pub fn new(claim: &Claim, case: Case) -> Self {
        let (mut values, mut garbage) = (vec![0; claim.cone.nodes.len()], Operands::new(case.seed));
        for (position, min, max) in claim.cone.inputs() {
            values[position] = u32::from(min) + garbage.pick(usize::from(max - min) + 1) as u32;
        }
        let mut trial = Self { case, values };
        trial.evaluate(claim);
        trial
    }

    /// Works out the nodes for the present case.
    pub fn evaluate(&mut self, claim: &Claim) {
        self.pass_arguments(claim);
        claim.cone.evaluate(&mut self.values);
    }

    pub fn pass_arguments(&mut self, claim: &Claim) {
        let arguments = claim.arguments.iter().zip(&self.case.values).zip(&claim.plan.arguments);
        for ((positions, bytes), _) in arguments.filter(|it| !matches!(it.1, Argument::Out(_))) {
            positions.iter().zip(bytes).for_each(|(&at, &byte)| self.values[at] = byte.into());
        }
    }

    pub fn fails(&self, claim: &Claim) -> bool {
        !claim.holds(&self.case, &self.values)
    }
}

/// What came of trying every input.
pub enum Exhaustion {
    TooMany,
    /// It holds on all, of which there are so many.
    Holds(u64),
    Fails(Trial),
}

/// Tries every input, unless that would evaluate more than `most` nodes.
pub fn exhaust(claim: &Claim, most: f64, budget: &Budget) -> Result<Exhaustion, Exhausted> {
    let (nodes, mut matters) = (&claim.cone.nodes, vec![false; claim.cone.nodes.len()]);
    claim.roots().for_each(|root| matters[root] = true);
    for position in (0..nodes.len()).rev() {
        if matters[position] {
            nodes[position].operands.into_iter().for_each(|operand| matters[operand] = true);
        }
    }
    let place = |position: usize| {
        let mut arguments = claim.arguments.iter().enumerate();
        let found = arguments
            .find_map(|(index, all)| Some((index, all.iter().position(|&it| it == position)?)));
        found.filter(|&(index, _)| !matches!(claim.plan.arguments[index], Argument::Out(_)))
    };
    let inputs = claim.cone.inputs().filter(|input| matters[input.0]).take(64);
    let mut inputs: Vec<_> =
        inputs.map(|(position, min, max)| (position, place(position), min, max)).collect();
    // The modulus decides n0.
    inputs.retain(|input| {
        input.1.is_none_or(|(index, _)| !matches!(claim.plan.arguments[index], Argument::N0 { .. }))
    });
    let count: f64 = inputs.iter().map(|&(.., min, max)| f64::from(max - min) + 1.0).product();
    if count * (nodes.len() + NODES_PER_JUDGEMENT) as f64 > most || inputs.len() > 40 {
        return Ok(Exhaustion::TooMany);
    }

    let (mut trial, mut admitted) = (Trial::of_run(claim, 0), 0);
    for number in 0..count as u64 {
        budget.step("inputs", number, Some(count as u64))?;
        let mut rest = number;
        for &(position, place, min, max) in &inputs {
            let radix = u64::from(max - min) + 1;
            let value = min + (rest % radix) as u8;
            rest /= radix;
            match place {
                Some((index, offset)) => trial.case.values[index][offset] = value,
                None => trial.values[position] = value.into(),
            }
        }
        if claim.admits(&trial.case) {
            trial.case.derive(claim.plan);
            trial.evaluate(claim);
            admitted += 1;
            if trial.fails(claim) {
                return Ok(Exhaustion::Fails(trial));
            }
        }
    }
    Ok(Exhaustion::Holds(admitted))
}
