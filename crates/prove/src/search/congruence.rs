//! Shows that a polynomial is a multiple of a modulus, by rewriting it until nothing else is left.

use super::impossible;
use super::knowledge::Knowledge;
use super::rewriter::Rewriter;
use crate::algebra::{Fact, Hypothesis, Modulus, Polynomial, Step};
use crate::budget::Exhausted;

/// The steps, and what is left of `goal` after them. `is_local` gives up once that grows long.
pub fn rewrite(
    knowledge: &Knowledge,
    goal: &Polynomial,
    modulus: &Modulus,
    is_local: bool,
) -> Result<(Vec<Step>, Polynomial), Exhausted> {
    const MAX_LOCAL_STEPS: usize = 2000;
    let mut rewriter = Rewriter::new(knowledge, goal, &[], Some(modulus));
    while let Some(index) = rewriter.next() {
        knowledge.step()?;
        if is_local && (rewriter.is_too_large || rewriter.steps.len() > MAX_LOCAL_STEPS) {
            break;
        } else if rewriter.is_too_large {
            return Err(Exhausted::Memory);
        }
        let definition = &knowledge.system.definitions[index];
        let mut terms = rewriter.open(index);
        if is_local {
            use_inverse(knowledge, &mut rewriter, &terms);
            terms = rewriter.terms_of(index);
        }
        if knowledge.solved.contains_key(&definition.low) {
            rewriter.eliminate_high(index);
            rewriter.substitute(index, Some(definition.low));
        } else if !modulus.divides(&terms.cofactor(&[definition.low])) {
            // That test keeps Montgomery's quotient as it is: it only ever multiplies the modulus.
            rewriter.eliminate_low(index);
        }
        rewriter.substitute(index, definition.high);
        rewriter.close(index);
    }
    if is_local {
        let terms = rewriter.polynomial();
        use_inverse(knowledge, &mut rewriter, &terms);
    }
    let left = rewriter.polynomial();
    Ok((rewriter.steps, left))
}

/// Replaces the product of the lowest bytes of n0 and n in `terms`, by what is assumed of n0.
fn use_inverse(knowledge: &Knowledge, rewriter: &mut Rewriter, terms: &Polynomial) {
    for (index, hypothesis) in knowledge.hypotheses.iter().enumerate() {
        if let Hypothesis::Zero(zero) = hypothesis
            && let Some((product, _)) =
                zero.terms().iter().find(|it| it.0.len() == 2 && it.1.twos() == 0)
        {
            rewriter.add(Fact::Hypothesis(index), -&terms.cofactor(product));
        }
    }
}

/// Adds the `steps` that remove what is `left`, if that is only there in cases that cannot occur.
pub fn rule_out(
    knowledge: &mut Knowledge,
    left: &Polynomial,
    modulus: &Modulus,
    steps: &mut Vec<Step>,
) -> Result<bool, Exhausted> {
    let bits: Vec<_> = left.atoms().into_iter().filter(|atom| atom.is_bit()).collect();
    let Some(cases) = impossible::cases(&bits) else { return Ok(false) };
    let mut wrong: Vec<_> = cases.map(|case| (left.within(&case), case)).collect();
    wrong.retain(|(value, _)| !modulus.divides(value));
    if wrong.iter().any(|(_, case)| knowledge.samples.show(case)) {
        return Ok(false);
    }
    for (value, case) in wrong {
        let Some(mut step) = impossible::refute(knowledge, &case, &value)? else {
            return Ok(false);
        };
        step.multiplier = &step.multiplier * &Polynomial::indicator(&case);
        steps.push(step);
    }
    Ok(true)
}
