//! Shows that a polynomial is at most zero.
//!
//! To see that a carry is 0, replace it by its sum less its byte, over 256, and do the same for the
//! carry that came into that sum. The bytes that this leaves are the chain's results, which are not
//! negative. Go on into the chains before for as long as their own carries are known. At some depth
//! the polynomial says "a product and two bytes, over 65536", and its terms add up to less than 1.

use super::elimination::{mismatch, unknown_high, visit};
use super::estimate::{Slack, stays_below_one};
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
    /// A fixed bit's own equation is used unless the bit is a carry. This mask turns that round.
    uses: usize,
}

/// How hard a goal is tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Nearby, in one way, and with no bits fixed but the caller's.
    Glance,
    /// As far back as it takes, but in one way.
    Plain,
    Full,
}

pub struct Search<'k, 'a> {
    knowledge: &'k mut Knowledge<'a>,
    /// How many definitions one attempt may go through.
    reach: usize,
    depth: Depth,
    is_thorough: bool,
    most_fixed: usize,
    was_cut_short: bool,
    /// The bits that the last attempt met as masks or as weights, which are worth fixing.
    deciding: Vec<(Role, Atom)>,
}

impl<'k, 'a> Search<'k, 'a> {
    /// A proof that `zero` is, made for each value of the bits `fixed`.
    pub fn zero(
        knowledge: &mut Knowledge,
        zero: &Polynomial,
        fixed: &[Atom],
        depth: Depth,
    ) -> Result<Option<Lemma>, Exhausted> {
        let Some(upper) = Search::at_most_zero(knowledge, zero, fixed, depth)? else {
            return Ok(None);
        };
        let lower = Search::at_most_zero(knowledge, &-zero, fixed, depth)?;
        Ok(lower.map(|lower| Lemma::Bounded(zero.clone(), [upper, lower])))
    }

    pub fn at_most_zero(
        knowledge: &'k mut Knowledge<'a>,
        goal: &Polynomial,
        fixed: &[Atom],
        depth: Depth,
    ) -> Result<Option<Derivation>, Exhausted> {
        let most_fixed = fixed.len() + if depth == Depth::Glance { 0 } else { MAX_SPLITS };
        let mut search = Self {
            knowledge,
            reach: 0,
            depth,
            most_fixed,
            is_thorough: false,
            was_cut_short: false,
            deciding: Vec::new(),
        };
        let rounds = [(usize::MAX, false), (NEARBY, true), (usize::MAX, true)];
        for &round in match depth {
            Depth::Plain => &rounds[..1],
            Depth::Glance => &rounds[1..2],
            _ => &rounds,
        } {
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
        if let Some(step) = self.knowledge.cancel(case, &value) {
            return Ok(Some(Derivation::Sum(vec![step])));
        }
        self.deciding.clear();
        let choices: usize = if self.is_thorough && self.depth != Depth::Glance {
            2 << case.len().min(MAX_USED_BITS)
        } else {
            1
        };
        for choice in 0..choices {
            let tactic =
                Tactic { digs: choice >= choices.div_ceil(2), uses: choice % choices.div_ceil(2) };
            if let Some(found) = self.attempt(&value, case, tactic)? {
                return Ok(Some(found));
            }
            if self.deciding.last().is_some_and(|it| it.0 == Role::Obstacle) {
                break;
            }
        }
        self.deciding.retain(|(_, bit)| case.iter().all(|fixed| fixed.0 != *bit));
        match self.deciding.iter().min_by_key(|(rank, _)| rank) {
            Some(&(role, bit))
                if self.may_split(case) && (self.is_thorough || role == Role::Obstacle) =>
            {
                self.split(goal, case, bit, &[])
            }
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

    fn attempt(
        &mut self,
        goal: &Polynomial,
        case: &Case,
        tactic: Tactic,
    ) -> Result<Option<Derivation>, Exhausted> {
        let (knowledge, may_split) = (&*self.knowledge, self.may_split(case));
        let mut rewriter = Rewriter::new(knowledge, goal, case, None);
        let mut slack = Slack::new(knowledge, goal, case);

        // That a comparison borrowed says that one number is below another. Its equation is rewritten
        // beside the goal until the two have a byte in common, which tells what multiple of it to add.
        let used = case.iter().rev().enumerate().filter(|&(place, &(bit, _))| {
            let is_named = knowledge
                .system
                .definer(bit)
                .is_some_and(|at| knowledge.system.definitions[at].low == bit);
            is_named != (place < MAX_USED_BITS && tactic.uses >> place & 1 == 1)
        });
        let equation = |index: usize| {
            let mut equation = Rewriter::new(knowledge, &Polynomial::default(), case, None);
            equation.add(Fact::Definition(index), 1.into());
            (index, equation)
        };
        let mut waiting: Vec<_> =
            used.filter_map(|(_, it)| knowledge.system.definer(it.0)).map(equation).collect();

        let (mut was_factor, mut has_met_factors) = (false, false);
        for visited in 0.. {
            if rewriter.upper_bound < Dyadic::one() {
                return Ok(Some(Derivation::Sum(rewriter.steps)));
            }
            let Some(index) =
                waiting.iter().map(|it| it.1.next()).chain([rewriter.next()]).max().flatten()
            else {
                break;
            };
            knowledge.step()?;
            self.was_cut_short |= visited == self.reach;
            if visited == self.reach || rewriter.is_too_large || slack.is_spent() {
                return Ok(None);
            }
            let mut terms = rewriter.open(index);
            if may_split
                && !has_met_factors
                && is_blocked(
                    &terms,
                    |bit| bit == knowledge.system.definitions[index].low,
                    &mut self.deciding,
                )
            {
                return Ok(None);
            }
            // Here the factors of a product are about to be taken apart, which may be one step too far.
            let is_factor = terms.terms().iter().any(|term| term.0.degree() > 1);
            if is_factor
                && (!was_factor
                    || self.is_thorough && knowledge.system.definitions[index].high.is_some())
                && rewriter.signed_products == 0
                && unknown_high(knowledge, case, index).is_none()
                && stays_below_one(knowledge, &rewriter.polynomial())
            {
                return Ok(Some(Derivation::Sum(rewriter.steps)));
            }
            has_met_factors |= is_factor;
            was_factor = if terms.is_zero() { was_factor } else { is_factor };
            for (own, mut other) in std::mem::take(&mut waiting) {
                other.open(index);
                other.substitute(
                    index,
                    knowledge.system.definitions[index].high.filter(|_| index == own),
                );
                let others = other.terms_of(index);
                let [here, there] =
                    [&terms, &others].map(|terms| mismatch(knowledge, case, index, terms));
                match there
                    .as_constant()
                    .and_then(|there| there.inverse())
                    .filter(|_| !here.is_zero())
                {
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
            if visit(knowledge, &mut rewriter, case, index, &terms, tactic.digs) && visited < NEARBY
            {
                note_deciding(
                    knowledge,
                    &knowledge.system.definitions[index].sum(),
                    &mut self.deciding,
                );
            }
            let kept = rewriter.close(index);
            if may_split && is_blocked(&kept, |_| true, &mut self.deciding) {
                return Ok(None);
            }
            slack.spend(knowledge, &kept);
        }
        for (_, other) in waiting {
            let (own, others) = (rewriter.polynomial(), other.polynomial());
            let shared = others
                .terms()
                .iter()
                .filter(|it| !it.0.is_empty() && !own.cofactor(&it.0).is_zero());
            if let Some((byte, weight)) = shared.max_by_key(|term| term.1.magnitude())
                && let Some(inverse) = weight.inverse()
            {
                rewriter.absorb(other, &own.cofactor(byte).scaled(&-&inverse));
            }
        }
        let left = rewriter.polynomial();
        Ok(use_hypotheses(knowledge, &left, case).map(|more| {
            rewriter.steps.extend(more);
            Derivation::Sum(rewriter.steps)
        }))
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

/// Whether a bit that `is_meant` picks multiplies a byte in `terms`. It is then added to `deciding`.
fn is_blocked(
    terms: &Polynomial,
    is_meant: impl Fn(Atom) -> bool,
    deciding: &mut Vec<(Role, Atom)>,
) -> bool {
    let masked = terms.terms().iter().filter(|(monomial, _)| monomial.degree() == 1);
    let bit = masked
        .flat_map(|(monomial, _)| monomial.iter().copied())
        .find(|&it| it.is_bit() && is_meant(it));
    deciding.extend(bit.map(|bit| (Role::Obstacle, bit)));
    bit.is_some()
}

/// Adds the bits that are more than a carry in `sum` to `deciding`.
fn note_deciding(knowledge: &Knowledge, sum: &Polynomial, deciding: &mut Vec<(Role, Atom)>) {
    const MOST: usize = 32;
    for (monomial, _) in
        sum.terms().iter().rev().filter(|it| it.0.len() > 1 || it.1.magnitude() > 1)
    {
        let role = if monomial.degree() > 0 { Role::Mask } else { Role::Weight };
        for &bit in
            monomial.iter().filter(|atom| atom.is_bit() && !knowledge.solved.contains_key(atom))
        {
            if deciding.len() < MOST && !deciding.contains(&(role, bit)) {
                deciding.push((role, bit));
            }
        }
    }
}

/// Finishes a polynomial in the inputs, by each set of the assumed inequalities in turn.
fn use_hypotheses(knowledge: &Knowledge, left: &Polynomial, case: &Case) -> Option<Vec<Step>> {
    let range = |atom| knowledge.range(atom);
    let is_inequality =
        |&index: &usize| matches!(knowledge.hypotheses[index], Hypothesis::NotNegative(_));
    let inequalities: Vec<_> =
        (0..knowledge.hypotheses.len()).filter(is_inequality).take(3).collect();
    let choices =
        (0..1 << inequalities.len()).flat_map(|chosen: usize| [(chosen, true), (chosen, false)]);
    choices.skip(1).find_map(|(chosen, is_constant)| {
        let (mut sum, mut steps) = (left.clone(), Vec::new());
        for (_, &index) in inequalities.iter().enumerate().filter(|it| chosen >> it.0 & 1 == 1) {
            let (fact, room) =
                (Fact::Hypothesis(index), knowledge.polynomial(Fact::Hypothesis(index)));
            let bytes = room.terms().iter().filter(|term| !term.0.is_empty());
            let (top, weight) =
                bytes.max_by_key(|term| (!term.1.is_positive(), term.1.magnitude()))?;
            let wanted = sum.cofactor(top).scaled(&-&weight.inverse()?);
            let multiplier = if is_constant { wanted.upper_bound(range).into() } else { wanted };
            let multiplier = Some(multiplier.filtered(|_, factor| factor.is_positive()))
                .filter(|it| !it.is_zero())?;
            sum = &sum + &(&multiplier * room).within(case);
            steps.push(Step { fact, multiplier });
        }
        stays_below_one(knowledge, &sum).then_some(steps)
    })
}
