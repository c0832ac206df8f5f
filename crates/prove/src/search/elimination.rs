//! Chooses which atom of a definition to replace, on the way to a bound.

use super::knowledge::Knowledge;
use super::rewriter::Rewriter;
use crate::algebra::{Atom, Case, Fact, Polynomial};

/// The high atom of the definition at `index`, unless a lemma or the case gives its value.
pub fn unknown_high(knowledge: &Knowledge, case: &Case, index: usize) -> Option<Atom> {
    let high = knowledge.system.definitions[index].high?;
    (!knowledge.solved.contains_key(&high) && case.iter().all(|fixed| fixed.0 != high))
        .then_some(high)
}

/// By how much the weight of the low atom in `terms` exceeds what that of the high one calls for.
pub fn mismatch(
    knowledge: &Knowledge,
    case: &Case,
    index: usize,
    terms: &Polynomial,
) -> Polynomial {
    let definition = &knowledge.system.definitions[index];
    let of_high = unknown_high(knowledge, case, index).map(|high| terms.cofactor(&[high]));
    &terms.cofactor(&[definition.low]) - &of_high.unwrap_or_default().shifted(-definition.width)
}

/// Replaces what it can of the definition at `index`, whose `terms` these are. Tells whether it did.
pub fn visit(
    knowledge: &Knowledge,
    rewriter: &mut Rewriter,
    case: &Case,
    index: usize,
    terms: &Polynomial,
    digs: bool,
) -> bool {
    let (definition, before) = (&knowledge.system.definitions[index], rewriter.steps.len());
    let own = |atom: &&Atom| knowledge.system.definer(**atom) == Some(index);
    let is_linear =
        terms.terms().iter().all(|(monomial, _)| monomial.iter().filter(own).count() == 1);
    let is_positive = |it: &Polynomial| it.as_constant().is_some_and(|it| it.is_positive());
    match unknown_high(knowledge, case, index).map(|high| terms.cofactor(&[high])) {
        None => rewriter.eliminate_low(index),
        Some(of_high) if !is_linear && of_high.is_zero() => {}
        Some(_) if !is_linear => rewriter.eliminate_low(index),
        Some(_) => match mismatch(knowledge, case, index, terms) {
            excess
                if digs
                    && is_positive(&excess)
                    && is_positive(&terms.cofactor(&[definition.low])) =>
            {
                rewriter.eliminate_low(index);
            }
            // The carry is a mask of other bytes, which would become a product of bytes.
            excess if !excess.is_of_bits() => {}
            excess => {
                rewriter.eliminate_high(index);
                keep_as_chosen(knowledge, rewriter, definition.low, excess);
            }
        },
    }
    rewriter.substitute(index, Some(definition.low));
    rewriter.substitute(index, definition.high);
    rewriter.steps.len() > before
}

/// Where `weight` times `byte` is kept for one side of a branch, keeps the byte that the sides were
/// merged into instead. That also settles the other side's byte.
fn keep_as_chosen(knowledge: &Knowledge, rewriter: &mut Rewriter, byte: Atom, weight: Polynomial) {
    let Some(&index) = knowledge.choices.get(&byte) else { return };
    let choice = &knowledge.system.definitions[index];
    let condition = choice.equation.cofactor(&[byte]);
    if let Some((bits, factor)) = condition.terms().iter().max_by_key(|term| term.0.len())
        && let Some(inverse) = factor.inverse()
        && let quotient = weight.cofactor(bits).scaled(&inverse)
        && !weight.is_zero()
        && &quotient * &condition == weight
    {
        rewriter.add(Fact::Definition(index), -&quotient);
        keep_as_chosen(knowledge, rewriter, choice.low, quotient);
    }
}
