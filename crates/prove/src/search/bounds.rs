//! Shows that a polynomial is at most zero.
//!
//! To see that a carry is 0, replace it by its sum less its byte, over 256, and do the same for the
//! carry that came into that sum. The bytes that this leaves are the chain's results, which are not
//! negative. Go on into the chains before for as long as their own carries are known. At some depth
//! the polynomial says "a product and two bytes, over 65536", and its terms add up to less than 1.

use super::estimate::{Slack, stays_below_one};
use super::impossible;
use super::knowledge::Knowledge;
use super::rewriter::Rewriter;
use crate::algebra::{Atom, Case, Derivation, Dyadic, Fact, Hypothesis, Lemma, Polynomial, Step};
use crate::budget::Exhausted;

/// How many bits the search fixes of its own accord.
const MAX_SPLITS: usize = 4;
/// Most bounds are found within so many definitions, whichever way is the right one.
const NEARBY: usize = 400;
/// Each choice of which fixed bits' equations to use is tried, for so many of the latest.
const MAX_USED_BITS: usize = 3;

/// One way to go about a goal.
#[derive(Clone, Copy, Default)]
struct Tactic {
    /// Whether to go on into a byte whose own carry went elsewhere, rather than take it as at most 255.
    digs: bool,
    /// Which of the fixed bits' own equations to use, as a mask.
    uses: usize,
}

pub struct Search<'k, 'a> {
    knowledge: &'k mut Knowledge<'a>,
    /// How many definitions one attempt may go through.
    reach: usize,
    is_thorough: bool,
    most_fixed: usize,
    was_cut_short: bool,
    /// The bits that the last attempt met as masks or as weights, which are worth fixing.
    deciding: Vec<(Role, Atom)>,
}

impl<'k, 'a> Search<'k, 'a> {
    /// A proof that `zero` is, made for each value of the bits `fixed`.
    pub fn zero(knowledge: &mut Knowledge, zero: &Polynomial, fixed: &[Atom]) -> Result<Option<Lemma>, Exhausted> {
        let Some(upper) = Search::at_most_zero(knowledge, zero, fixed)? else { return Ok(None) };
        let lower = Search::at_most_zero(knowledge, &-zero, fixed)?;
        Ok(lower.map(|lower| Lemma::Bounded(zero.clone(), [upper, lower])))
    }

    pub fn at_most_zero(
        knowledge: &'k mut Knowledge<'a>,
        goal: &Polynomial,
        fixed: &[Atom],
    ) -> Result<Option<Derivation>, Exhausted> {
        let mut search = Self { knowledge, reach: 0, most_fixed: fixed.len() + MAX_SPLITS, is_thorough: false, was_cut_short: false, deciding: Vec::new() };
        for round in [(usize::MAX, false), (NEARBY, true), (usize::MAX, true)] {
            let is_worthwhile = round != (usize::MAX, true) || search.was_cut_short;
            (search.reach, search.is_thorough) = round;
            if is_worthwhile && let Some(found) = search.in_case(goal, &[], fixed)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// `to_fix` are fixed before anything is tried.
    fn in_case(
        &mut self,
        goal: &Polynomial,
        case: &Case,
        to_fix: &[Atom],
    ) -> Result<Option<Derivation>, Exhausted> {
        let value = goal.within(case);
        if value.upper_bound(|atom| self.knowledge.range(atom)) < Dyadic::one() {
            return Ok(Some(Derivation::Sum(Vec::new())));
        }
        if let Some((&bit, rest)) = to_fix.split_first() {
            return self.split(goal, case, bit, rest);
        }
        if let Some(step) = impossible::refute(self.knowledge, case, &value)? {
            return Ok(Some(Derivation::Sum(vec![step])));
        }
        self.deciding.clear();
        let choices: usize = if self.is_thorough { 2 << case.len().min(MAX_USED_BITS) } else { 1 };
        for choice in 0..choices {
            let tactic = Tactic { digs: choice >= choices / 2 && self.is_thorough, uses: choice % choices.div_ceil(2) };
            if let Some(found) = self.attempt(&value, case, tactic)? {
                return Ok(Some(found));
            }
            if self.deciding.last().is_some_and(|it| it.0 == Role::Obstacle) {
                break;
            }
        }
        self.deciding.retain(|(_, bit)| case.iter().all(|fixed| fixed.0 != *bit));
        match self.deciding.iter().min_by_key(|(rank, _)| rank) {
            Some(&(role, bit)) if self.may_split(case) && (self.is_thorough || role == Role::Obstacle) => self.split(goal, case, bit, &[]),
            _ => Ok(None),
        }
    }

    fn may_split(&self, case: &Case) -> bool {
        case.len() < self.most_fixed
    }

    fn split(
        &mut self,
        goal: &Polynomial,
        case: &Case,
        bit: Atom,
        to_fix: &[Atom],
    ) -> Result<Option<Derivation>, Exhausted> {
        let mut side = |is_set| self.in_case(goal, &[case, &[(bit, is_set)]].concat(), to_fix);
        let Some(set) = side(true)? else { return Ok(None) };
        Ok(side(false)?.map(|clear| Derivation::Cases(bit, [clear, set].into())))
    }

    fn attempt(&mut self, goal: &Polynomial, case: &Case, tactic: Tactic) -> Result<Option<Derivation>, Exhausted> {
        let knowledge = &*self.knowledge;
        let mut rewriter = Rewriter::new(knowledge, goal, case, None);
        if crate::dbg() > 2 { eprintln!("    attempt {} case {:?} digs {} uses {}", crate::show(goal), case.iter().map(|c| (c.0.index(), c.1)).collect::<Vec<_>>(), tactic.digs, tactic.uses); } //DBG
        let mut slack = Slack::new(knowledge, goal, case);

        // That a comparison borrowed says that one number is below another. Its equation is rewritten
        // beside the goal until the two have a byte in common, which tells what multiple of it to add.
        let used = case.iter().rev().enumerate().filter(|&(place, _)| place < MAX_USED_BITS && tactic.uses >> place & 1 == 1);
        let equation = |index: usize| {
            let mut equation = Rewriter::new(knowledge, &Polynomial::default(), case, None);
            equation.add(Fact::Definition(index), 1.into());
            (index, equation)
        };
        let mut waiting: Vec<_> = used.filter_map(|(_, it)| knowledge.system.definer(it.0)).map(equation).collect();

        let mut was_factor = false;
        for visited in 0.. {
            if rewriter.upper_bound < Dyadic::one() {
                return Ok(Some(Derivation::Sum(rewriter.steps)));
            }
            let Some(index) = waiting.iter().map(|it| it.1.next()).chain([rewriter.next()]).max().flatten() else {
                break;
            };
            knowledge.step()?;
            self.was_cut_short |= visited == self.reach;
            if visited == self.reach || rewriter.is_too_large || slack.is_spent() {
                return Ok(None);
            }
            let mut terms = rewriter.open(index);
            // Here the factors of a product are about to be taken apart, which may be one step too far.
            let is_factor = terms.terms().iter().any(|term| term.0.degree() > 1);
            if is_factor
                && (!was_factor || self.is_thorough && knowledge.system.definitions[index].high.is_some())
                && rewriter.signed_products == 0
                && unknown_high(knowledge, case, index).is_none()
                && stays_below_one(knowledge, &rewriter.polynomial())
            {
                return Ok(Some(Derivation::Sum(rewriter.steps)));
            }
            was_factor = if terms.is_zero() { was_factor } else { is_factor };
            for (own, mut other) in std::mem::take(&mut waiting) {
                other.open(index);
                other.substitute(index, knowledge.system.definitions[index].high.filter(|_| index == own));
                let others = other.terms_of(index);
                let [here, there] = [&terms, &others].map(|terms| mismatch(knowledge, case, index, terms));
                match there.as_constant().and_then(|there| there.inverse()).filter(|_| !here.is_zero()) {
                    Some(inverse) => {
                        rewriter.absorb(other, &here.scaled(&-&inverse));
                        terms = rewriter.terms_of(index);
                    }
                    None => {
                        if index != own {
                            visit(knowledge, &mut other, case, index, &others, false);
                        }
                        other.close(index);
                        waiting.extend((!other.is_too_large).then_some((own, other)));
                    }
                }
            }
            if visit(knowledge, &mut rewriter, case, index, &terms, tactic.digs) && visited < NEARBY {
                note_deciding(knowledge, &knowledge.system.definitions[index].sum(), &mut self.deciding);
            }
            if crate::dbg() > 3 { eprintln!("      {index}: {} <= {}", crate::show(&rewriter.polynomial()), rewriter.upper_bound.approximate()); } //DBG
            let kept = rewriter.close(index);
            let mut masked = kept.terms().iter().filter(|(monomial, _)| monomial.degree() == 1 && monomial.len() > 1);
            if let Some(&bit) = masked.find_map(|(monomial, _)| monomial.iter().find(|atom| atom.is_bit()))
                && self.may_split(case)
            {
                self.deciding.push((Role::Obstacle, bit));
                return Ok(None);
            }
            slack.spend(knowledge, &kept);
        }
        for (_, other) in waiting {
            let (own, others) = (rewriter.polynomial(), other.polynomial());
            let shared = others.terms().iter().filter(|it| !it.0.is_empty() && !own.cofactor(&it.0).is_zero());
            if let Some((byte, weight)) = shared.max_by_key(|term| term.1.magnitude())
                && let Some(inverse) = weight.inverse()
            {
                rewriter.absorb(other, &own.cofactor(byte).scaled(&-&inverse));
            }
        }
        let left = rewriter.polynomial();
        if crate::dbg() > 2 { eprintln!("      end {}", crate::show(&left)); } //DBG
        Ok(use_hypotheses(knowledge, &left, case).map(|more| {
            rewriter.steps.extend(more);
            Derivation::Sum(rewriter.steps)
        }))
    }
}

/// The high atom of the definition at `index`, unless a lemma or the case gives its value.
fn unknown_high(knowledge: &Knowledge, case: &Case, index: usize) -> Option<Atom> {
    let high = knowledge.system.definitions[index].high?;
    (!knowledge.solved.contains_key(&high) && case.iter().all(|fixed| fixed.0 != high)).then_some(high)
}

/// By how much the weight of the low atom in `terms` exceeds what that of the high one calls for.
fn mismatch(knowledge: &Knowledge, case: &Case, index: usize, terms: &Polynomial) -> Polynomial {
    let definition = &knowledge.system.definitions[index];
    let of_high = unknown_high(knowledge, case, index).map(|high| terms.cofactor(&[high]));
    &terms.cofactor(&[definition.low]) - &of_high.unwrap_or_default().shifted(-definition.width)
}

/// Replaces what it can of the definition at `index`, whose `terms` these are. Tells whether it did.
fn visit(knowledge: &Knowledge, rewriter: &mut Rewriter, case: &Case, index: usize, terms: &Polynomial, digs: bool) -> bool {
    let (definition, before) = (&knowledge.system.definitions[index], rewriter.steps.len());
    let own = |atom: &&Atom| knowledge.system.definer(**atom) == Some(index);
    let is_linear = terms.terms().iter().all(|(monomial, _)| monomial.iter().filter(own).count() == 1);
    let is_positive = |it: &Polynomial| it.as_constant().is_some_and(|it| it.is_positive());
    match unknown_high(knowledge, case, index).map(|high| terms.cofactor(&[high])) {
        None => rewriter.eliminate_low(index),
        Some(of_high) if !is_linear && of_high.is_zero() => {}
        Some(_) if !is_linear => rewriter.eliminate_low(index),
        Some(_) => match mismatch(knowledge, case, index, terms) {
            excess if digs && is_positive(&excess) && is_positive(&terms.cofactor(&[definition.low])) => {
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

/// What a bit does in a sum, from the most worth fixing to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// It multiplies a byte that is kept, so the terms cannot be bounded one by one.
    Obstacle,
    Mask,
    Weight,
}

/// Adds the bits that are more than a carry in `sum` to `deciding`.
fn note_deciding(knowledge: &Knowledge, sum: &Polynomial, deciding: &mut Vec<(Role, Atom)>) {
    const MOST: usize = 32;
    for (monomial, _) in sum.terms().iter().rev().filter(|it| it.0.len() > 1 || it.1.magnitude() > 1) {
        let role = if monomial.degree() > 0 { Role::Mask } else { Role::Weight };
        for &bit in monomial.iter().filter(|atom| atom.is_bit() && !knowledge.solved.contains_key(atom)) {
            if deciding.len() < MOST && !deciding.contains(&(role, bit)) {
                deciding.push((role, bit));
            }
        }
    }
}

/// Finishes a polynomial in the inputs, by each set of the assumed inequalities in turn.
fn use_hypotheses(knowledge: &Knowledge, left: &Polynomial, case: &Case) -> Option<Vec<Step>> {
    let range = |atom| knowledge.range(atom);
    let is_inequality = |&index: &usize| matches!(knowledge.hypotheses[index], Hypothesis::NotNegative(_));
    let inequalities: Vec<_> = (0..knowledge.hypotheses.len()).filter(is_inequality).take(3).collect();
    let choices = (0..1 << inequalities.len()).flat_map(|chosen: usize| [(chosen, true), (chosen, false)]);
    choices.skip(1).find_map(|(chosen, is_constant)| {
        let (mut sum, mut steps) = (left.clone(), Vec::new());
        for (_, &index) in inequalities.iter().enumerate().filter(|it| chosen >> it.0 & 1 == 1) {
            let (fact, room) = (Fact::Hypothesis(index), knowledge.polynomial(Fact::Hypothesis(index)));
            let bytes = room.terms().iter().filter(|term| !term.0.is_empty());
            let (top, weight) = bytes.max_by_key(|term| (!term.1.is_positive(), term.1.magnitude()))?;
            let wanted = sum.cofactor(top).scaled(&-&weight.inverse()?);
            let multiplier = if is_constant { wanted.upper_bound(range).into() } else { wanted };
            let multiplier = Some(multiplier.filtered(|_, factor| factor.is_positive())).filter(|it| !it.is_zero())?;
            sum = &sum + &(&multiplier * room).within(case);
            steps.push(Step { fact, multiplier });
        }
        stays_below_one(knowledge, &sum).then_some(steps)
    })
}
