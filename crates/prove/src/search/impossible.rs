//! Combinations of carries and signs that no input brings about.
//!
//! Code often relies on one. After `a + b` with both below n, the sum cannot both carry and be below
//! n, so the byte that is made from those two flags is a mask although its truth table has a 254.

use super::bounds::Search;
use super::knowledge::Knowledge;
use crate::algebra::{Atom, Case, Derivation, Fact, Lemma, Polynomial, Step, truth_table};
use crate::budget::Exhausted;

const MAX_BITS: usize = 8;

/// Every combination of values for `bits`, in the order of a truth table, unless they are too many.
pub fn cases(bits: &[Atom]) -> Option<impl Iterator<Item = Vec<(Atom, bool)>>> {
    let case = move |row: usize| (0..).zip(bits).map(|(place, &bit)| (bit, row >> place & 1 == 1)).collect();
    (bits.len() <= MAX_BITS).then(|| (0..1 << bits.len()).map(case))
}

/// Tries the combinations that the samples never show for the bits of `value`: all of them, or
/// only those that keep it from being the mask that it seems to be.
pub fn survey(knowledge: &mut Knowledge, value: &Polynomial, tries_all: bool) -> Result<(), Exhausted> {
    let bits = value.atoms();
    let Some(cases) = cases(&bits) else { return Ok(()) };
    let rows = cases.zip(truth_table(value, &bits));
    let doubtful: Vec<_> = rows.filter(|(_, value)| tries_all || ![0, 0xff].contains(value)).collect();
    if !tries_all && doubtful.iter().any(|(case, _)| knowledge.samples.show(case)) {
        return Ok(());
    }
    for (case, _) in doubtful {
        refute(knowledge, &case, &Polynomial::default())?;
    }
    Ok(())
}

/// The step that turns `value` into zero in `case`, if that case can be shown not to occur.
pub fn refute(knowledge: &mut Knowledge, case: &Case, value: &Polynomial) -> Result<Option<Step>, Exhausted> {
    if knowledge.samples.show(case) {
        return Ok(None);
    }
    let mut whole = case.to_vec();
    whole.sort_unstable();
    // The fewer bits a lemma names, the more cases it serves.
    let mut least = whole.clone();
    for literal in &whole {
        let fewer: Vec<_> = least.iter().copied().filter(|it| it != literal).collect();
        if !knowledge.samples.show(&fewer) {
            least = fewer;
        }
    }
    for candidate in [least, whole] {
        if known(knowledge, case).is_none() && knowledge.tried.insert(candidate.clone()) {
            prove(knowledge, &candidate)?;
        }
    }
    Ok(known(knowledge, case).map(|fact| Step { fact, multiplier: -value }))
}

fn known(knowledge: &Knowledge, case: &Case) -> Option<Fact> {
    knowledge.impossible.iter().copied().find(|&fact| knowledge.polynomial(fact).within(case) == 1.into())
}

/// Fixes all bits but one, and shows that the last then has the other value.
fn prove(knowledge: &mut Knowledge, case: &Case) -> Result<(), Exhausted> {
    if crate::dbg() > 1 { eprintln!("  cube {:?}", case.iter().map(|c| (c.0.index(), c.1)).collect::<Vec<_>>()); } //DBG
    let indicator = Polynomial::indicator(case);
    for &(free, _) in case.iter().rev().take(2) {
        let fixed: Vec<_> = case.iter().map(|literal| literal.0).filter(|&bit| bit != free).collect();
        if let Some(lemma) = Search::zero(knowledge, &indicator, &fixed)?
            && let Some(fact) = knowledge.establish(&lemma)
        {
            knowledge.impossible.push(fact);
            add_reduction(knowledge, fact);
            break;
        }
    }
    Ok(())
}

/// Makes a rule that replaces the product of the most bits in `fact` that no other rule does.
fn add_reduction(knowledge: &mut Knowledge, fact: Fact) {
    let (mut zero, mut steps) = (knowledge.polynomial(fact).clone(), vec![Step { fact, multiplier: 1.into() }]);
    let rules = zero.atoms().into_iter().rev().filter_map(|atom| knowledge.reductions.get(&atom));
    for &(ref product, fact) in rules.flatten() {
        let rule = knowledge.polynomial(fact);
        if let Some(inverse) = rule.cofactor(product).as_constant().and_then(|weight| weight.inverse()) {
            let multiplier = zero.cofactor(product).scaled(&-&inverse);
            zero = &zero + &(&multiplier * rule);
            steps.push(Step { fact, multiplier });
        }
    }
    let leading = zero.terms().iter().map(|term| &term.0).max_by_key(|&it| (it.len(), it));
    let Some(product) = leading.filter(|product| !product.is_empty()).cloned() else { return };
    let negated = steps.iter().map(|step| Step { fact: step.fact, multiplier: -&step.multiplier }).collect();
    let derivations = [negated, steps].map(Derivation::Sum);
    if let Some(fact) = knowledge.establish(&Lemma::Bounded(zero, derivations)) {
        knowledge.reductions.entry(product[0]).or_default().insert(0, (product, fact));
    }
}
