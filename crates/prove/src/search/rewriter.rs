//! Rewrites a polynomial backwards through the definitions, and writes each step down.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::knowledge::Knowledge;
use crate::algebra::{Atom, Case, Dyadic, Fact, Modulus, Monomial, Polynomial, Step};

/// With the steps that lead to them, these take about 500 MiB.
const MAX_TERMS: usize = 1 << 21;
const MAX_MULTIPLIER_TERMS: usize = 1 << 23;
/// No kernel multiplies more bytes than this together, so a polynomial that does has gone astray.
const MAX_DEGREE: usize = 3;

pub struct Rewriter<'a> {
    knowledge: &'a Knowledge<'a>,
    case: &'a Case,
    /// Terms that are multiples of this are left out.
    modulus: Option<&'a Modulus>,
    terms: FxHashMap<Monomial, Dyadic>,
    /// Each term's monomial, under the latest of its definitions that is still to come. It may have
    /// cancelled since.
    agenda: BTreeMap<usize, Vec<Monomial>>,
    /// The definitions from this one on are done with.
    end: usize,
    pub steps: Vec<Step>,
    multiplier_terms: usize,
    /// The sum of the terms' greatest values, if there is no modulus.
    pub upper_bound: Dyadic,
    pub is_too_large: bool,
    /// The terms that are a product of bytes times a sign.
    pub signed_products: usize,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        knowledge: &'a Knowledge,
        goal: &Polynomial,
        case: &'a Case,
        modulus: Option<&'a Modulus>,
    ) -> Self {
        let (terms, agenda, steps, multiplier_terms, upper_bound, is_too_large, signed_products) =
            Default::default();
        let mut rewriter = Self {
            knowledge,
            case,
            modulus,
            terms,
            agenda,
            end: usize::MAX,
            steps,
            multiplier_terms,
            upper_bound,
            is_too_large,
            signed_products,
        };
        goal.terms()
            .iter()
            .cloned()
            .for_each(|(monomial, factor)| rewriter.add_term(monomial, factor));
        rewriter
    }

    pub fn polynomial(&self) -> Polynomial {
        self.terms.iter().map(|(monomial, factor)| (monomial.clone(), factor.clone())).collect()
    }

    /// The latest definition that may still be in the polynomial.
    pub fn next(&self) -> Option<usize> {
        self.agenda.last_key_value().map(|entry| *entry.0)
    }

    /// Adds a multiple of a fact.
    pub fn add(&mut self, fact: Fact, multiplier: Polynomial) {
        if multiplier.is_zero() {
            return;
        }
        let knowledge = self.knowledge;
        for (monomial, factor) in multiplier.products(knowledge.polynomial(fact)) {
            self.add_term(monomial, factor);
        }
        self.multiplier_terms += multiplier.terms().len();
        self.is_too_large |=
            self.terms.len() > MAX_TERMS || self.multiplier_terms > MAX_MULTIPLIER_TERMS;
        self.steps.push(Step { fact, multiplier });
    }

    /// Adds `factor` times all that `other` has added up. That holds no definition that is done with.
    pub fn absorb(&mut self, other: Self, factor: &Polynomial) {
        for (monomial, coefficient) in other.polynomial().products(factor) {
            self.add_term(monomial, coefficient);
        }
        let scaled = |Step { fact, multiplier }| Step { fact, multiplier: &multiplier * factor };
        self.steps.extend(other.steps.into_iter().map(scaled));
    }

    fn add_term(&mut self, monomial: Monomial, factor: Dyadic) {
        let Some(monomial) = monomial.within(self.case) else { return };
        let greatest = |monomial: &Monomial, factor: &Dyadic| match self.modulus {
            None => monomial.greatest(factor, |atom| self.knowledge.range(atom)),
            Some(_) => Dyadic::default(),
        };
        let vanishes = |factor: &Dyadic| {
            factor.is_zero() || self.modulus.is_some_and(|it| it.divides_term(factor))
        };
        let is_signed_product = usize::from((2..monomial.len()).contains(&monomial.degree()));
        match self.terms.entry(monomial) {
            Entry::Occupied(mut entry) => {
                let sum = entry.get() + &factor;
                let change = &greatest(entry.key(), &sum) - &greatest(entry.key(), entry.get());
                self.upper_bound = &self.upper_bound + &change;
                if vanishes(&sum) {
                    entry.remove();
                    self.signed_products -= is_signed_product;
                } else {
                    *entry.get_mut() = sum;
                }
            }
            Entry::Vacant(_) if vanishes(&factor) => {}
            Entry::Vacant(entry) => {
                let monomial = entry.key().clone();
                self.upper_bound = &self.upper_bound + &greatest(&monomial, &factor);
                entry.insert(factor);
                self.is_too_large |= monomial.degree() > MAX_DEGREE;
                self.signed_products += is_signed_product;
                self.schedule(monomial);
            }
        }
    }

    fn schedule(&mut self, monomial: Monomial) {
        let mut definitions =
            monomial.iter().filter_map(|&atom| self.knowledge.system.definer(atom));
        if let Some(index) = definitions.find(|&index| index < self.end) {
            self.agenda.entry(index).or_default().push(monomial);
        }
    }

    /// The terms that hold an atom of the definition at `index`, which is the next or a later one.
    pub fn terms_of(&mut self, index: usize) -> Polynomial {
        let Some(listed) = self.agenda.get_mut(&index) else { return Polynomial::default() };
        listed.retain(|monomial| self.terms.contains_key(monomial));
        listed.sort_unstable();
        listed.dedup();
        listed.iter().map(|monomial| (monomial.clone(), self.terms[monomial].clone())).collect()
    }

    /// Starts on the definition at `index`, and gives its terms.
    pub fn open(&mut self, index: usize) -> Polynomial {
        self.end = index + 1;
        self.reduce(index);
        self.terms_of(index)
    }

    /// Leaves out what the impossible combinations of the bits of the definition at `index` allow.
    fn reduce(&mut self, index: usize) {
        let knowledge = self.knowledge;
        let definition = &knowledge.system.definitions[index];
        let atoms = [definition.low].into_iter().chain(definition.high);
        for rules in atoms.filter_map(|atom| knowledge.reductions.get(&atom)) {
            // Each round lowers the degree, which is at most that of a truth table.
            for _ in 0..16 {
                let before = self.steps.len();
                for (product, fact) in rules {
                    let held = self
                        .terms
                        .iter()
                        .filter_map(|(it, factor)| Some((it.without(product)?, -factor)));
                    self.add(*fact, held.collect());
                }
                if self.steps.len() == before {
                    break;
                }
            }
        }
    }

    /// Is done with the definition at `index`, and gives the terms of it that are left.
    pub fn close(&mut self, index: usize) -> Polynomial {
        self.reduce(index);
        let left = self.terms_of(index);
        self.agenda.remove(&index);
        self.end = index;
        left.terms().iter().for_each(|(monomial, _)| self.schedule(monomial.clone()));
        left
    }

    /// Replaces the low atom of the definition at `index` by its sum less its high part.
    pub fn eliminate_low(&mut self, index: usize) {
        let low = self.knowledge.system.definitions[index].low;
        for _ in 0..MAX_DEGREE {
            let mut cofactor = self.terms_of(index).cofactor(&[low]);
            if let Some(Modulus::Constant(modulus)) = self.modulus.filter(|it| is_odd(it)) {
                let reduced = |term: &(Monomial, Dyadic)| {
                    (term.0.clone(), term.1.reduced(modulus.odd_part()))
                };
                cofactor = cofactor.terms().iter().map(reduced).collect();
            }
            if cofactor.is_zero() {
                return;
            }
            self.add(Fact::Definition(index), cofactor);
        }
    }

    /// Replaces the high atom by its sum less its low part, divided by the base.
    pub fn eliminate_high(&mut self, index: usize) {
        let definition = &self.knowledge.system.definitions[index];
        if let Some(high) = definition.high {
            let cofactor = self.terms_of(index).cofactor(&[high]);
            self.add(Fact::Definition(index), cofactor.shifted(-definition.width));
        }
    }

    /// Replaces `atom`, which belongs to the definition at `index`, if a lemma gives its value.
    pub fn substitute(&mut self, index: usize, atom: Option<Atom>) {
        if let Some((atom, &fact)) =
            atom.and_then(|atom| self.knowledge.solved.get_key_value(&atom))
        {
            let cofactor = self.terms_of(index).cofactor(&[*atom]);
            self.add(fact, -&cofactor);
        }
    }
}

fn is_odd(modulus: &Modulus) -> bool {
    matches!(modulus, Modulus::Constant(modulus) if modulus.twos() == 0)
}
