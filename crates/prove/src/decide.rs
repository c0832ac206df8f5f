//! Tries each method on one claim, the cheapest first.

use avrprof_check::planning::{Case, Plan};
use avrprof_isa::WordAddress;

use crate::budget::{Budget, Exhausted};
use crate::claim::{Claim, Statement};
use crate::search::{self, Attempt, Effort};
use crate::symbolic::Execution;
use crate::trial::{self, Exhaustion, Trial};

/// So many runs are tried before the algebra, and so many in all once that has failed.
const RUNS: [u64; 2] = [256, 8192];
/// No more nodes than this are evaluated for either.
const NODES_IN_RUNS: u64 = 200_000_000;
/// In the end every input is tried, if that takes no more nodes than this.
const MAX_EVALUATIONS: f64 = 2e10;
/// Each attempt at a proof, with the turns that the search for a counterexample gets after it.
const ATTEMPTS: [(Effort, u64); 2] = [(Effort::Masks, 64), (Effort::All, 512)];

pub enum Decision {
    Proved(Method),
    /// It fails on these inputs, perhaps by a carry that this instruction drops.
    Fails(Box<Case>, Option<WordAddress>),
    Open(Option<WordAddress>, String),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// The two sides are the same values.
    Execution,
    /// With so many lemmas.
    Algebra(usize),
    /// On so many inputs.
    Exhaustion(u64),
}

pub fn decide(
    plan: &Plan,
    execution: &Execution,
    statement: &Statement,
    budget: &Budget,
) -> Decision {
    if let Statement::Equal(actual, expected) = statement
        && actual.iter().map(|byte| byte.id).eq(expected.iter().map(|byte| byte.id))
    {
        return Decision::Proved(Method::Execution);
    }
    let Some(claim) = Claim::new(plan, execution, statement) else {
        return Decision::Open(
            None,
            "the call is too long for all its operations to be kept".into(),
        );
    };
    let mut gap = None;
    match settle(&claim, &mut gap, budget) {
        Ok(Some(Ok(method))) => Decision::Proved(method),
        Ok(Some(Err(trial))) => {
            let lost = search::lost_carry(&claim, &trial, &budget.share(2));
            Decision::Fails(trial.case.into(), lost)
        }
        ended => {
            let unsupported = || {
                "the algebra does not cover this operation, and the inputs are too many to try"
                    .into()
            };
            let (at, reason) = gap.unwrap_or_else(|| {
                (None, ended.err().map_or_else(unsupported, |it| it.to_string()))
            });
            Decision::Open(at, reason)
        }
    }
}

/// Leaves in `gap` where the first attempt at a proof ended.
fn settle(
    claim: &Claim,
    gap: &mut Option<(Option<WordAddress>, String)>,
    budget: &Budget,
) -> Result<Option<Result<Method, Trial>>, Exhausted> {
    let first = RUNS[0].min(claim.most_runs());
    let mut runs = [0..first, first..RUNS[1]].into_iter();
    let mut try_runs = || {
        for run in runs
            .next()
            .into_iter()
            .flatten()
            .take((NODES_IN_RUNS / claim.cone.nodes.len() as u64) as usize)
        {
            budget.check("runs", run, None)?;
            let trial = Trial::of_run(claim, run);
            if trial.fails(claim) {
                return Ok(Some(trial));
            }
        }
        Ok(None)
    };
    if let Some(trial) = try_runs()? {
        return Ok(Some(Err(trial)));
    }
    for (effort, turns) in ATTEMPTS {
        let is_last = effort == Effort::All;
        let attempt = search::attempt(claim, effort, &budget.share(if is_last { 2 } else { 1 }))?;
        match &attempt {
            Some(Attempt { ending: Ok(lemmas), .. }) => {
                return Ok(Some(Ok(Method::Algebra(*lemmas))));
            }
            Some(Attempt { ending: Err(ending), .. }) => {
                _ = gap.get_or_insert_with(|| ending.clone())
            }
            None => {}
        }
        if let Some(trial) = try_runs()? {
            return Ok(Some(Err(trial)));
        }
        // With few inputs, to try them all is quicker than to climb.
        let most = if is_last { MAX_EVALUATIONS } else { NODES_IN_RUNS as f64 };
        match trial::exhaust(claim, most, budget)? {
            Exhaustion::Holds(inputs) => return Ok(Some(Ok(Method::Exhaustion(inputs)))),
            Exhaustion::Fails(trial) => return Ok(Some(Err(trial))),
            Exhaustion::TooMany => {}
        }
        if let Some(Attempt { translation, suspects, .. }) = &attempt
            && let Some(trial) = search::climb(claim, translation, suspects, turns, budget)?
        {
            return Ok(Some(Err(trial)));
        }
    }
    Ok(None)
}
