//! The facts that the search has so far, and where each is of use.

use rustc_hash::{FxHashMap, FxHashSet};

use super::samples::Samples;
use crate::algebra::{
    Atom, Case, Checker, Fact, Hypothesis, Lemma, Monomial, Polynomial, Step, System,
};
use crate::budget::{Budget, Exhausted};

pub struct Knowledge<'a> {
    pub system: &'a System,
    pub hypotheses: &'a [Hypothesis],
    pub samples: &'a Samples,
    pub checker: Checker<'a>,
    pub lemmas: Vec<Polynomial>,
    /// By atom, as the checker has them.
    pub ranges: Vec<(i64, i64)>,
    /// The lemma that gives an atom's value in terms of earlier atoms.
    pub solved: FxHashMap<Atom, Fact>,
    /// The lemmas that say that some bits never have some values together.
    pub impossible: Vec<Fact>,
    /// The same as rules, each with the product of bits that it replaces, under each bit that
    /// they are about.
    pub reductions: FxHashMap<Atom, Vec<(Monomial, Fact)>>,
    /// For a byte that some bits choose or mask, the first definition in which they do.
    pub choices: FxHashMap<Atom, usize>,
    /// The combinations that have been tried, and whether in full, and the values whose have.
    pub tried: FxHashSet<(Vec<(Atom, bool)>, bool)>,
    pub surveyed: FxHashSet<Polynomial>,
    budget: &'a Budget<'a>,
    /// How many definitions have been dealt with.
    pub done: usize,
}

impl<'a> Knowledge<'a> {
    pub fn new(
        system: &'a System,
        hypotheses: &'a [Hypothesis],
        samples: &'a Samples,
        budget: &'a Budget,
    ) -> Self {
        let (lemmas, solved, impossible, reductions, tried, surveyed) = Default::default();
        let (checker, ranges) = (Checker::new(system, hypotheses), system.ranges.clone());
        let chosen =
            system.definitions.iter().enumerate().rev().filter(|it| it.1.high.is_none()).flat_map(
                |(index, it)| {
                    let masked = it
                        .equation
                        .filtered(|monomial, _| monomial.degree() == 1 && monomial.len() > 1);
                    masked
                        .atoms()
                        .into_iter()
                        .filter(|atom| !atom.is_bit())
                        .map(move |byte| (byte, index))
                },
            );
        Self {
            choices: chosen.collect(),
            system,
            hypotheses,
            samples,
            checker,
            lemmas,
            ranges,
            solved,
            impossible,
            reductions,
            tried,
            surveyed,
            budget,
            done: 0,
        }
    }

    pub fn polynomial(&self, fact: Fact) -> &Polynomial {
        match fact {
            Fact::Definition(index) => &self.system.definitions[index].equation,
            Fact::Lemma(index) => &self.lemmas[index],
            Fact::Hypothesis(index) => match &self.hypotheses[index] {
                Hypothesis::Zero(polynomial) | Hypothesis::NotNegative(polynomial) => polynomial,
            },
        }
    }

    pub fn range(&self, atom: Atom) -> (i64, i64) {
        self.ranges[atom.index()]
    }

    /// Has the checker replay the proof of `lemma`.
    pub fn establish(&mut self, lemma: &Lemma) -> Option<Fact> {
        self.checker.establish(lemma).then(|| self.note(lemma.polynomial()))
    }

    /// The checker knows nothing of a lemma that is only noted, and accepts no proof that uses it.
    pub fn note(&mut self, zero: Polynomial) -> Fact {
        self.lemmas.push(zero);
        Fact::Lemma(self.lemmas.len() - 1)
    }

    /// The lemma that says that `case` does not occur.
    pub fn excludes(&self, case: &Case) -> Option<Fact> {
        self.impossible.iter().rev().copied().find(|&fact| {
            let zero = self.polynomial(fact);
            case.iter().any(|literal| zero.latest_atom() == Some(literal.0))
                && zero.within(case) == 1.into()
        })
    }

    /// The step that turns `value` into zero in a `case` that does not occur.
    pub fn cancel(&self, case: &Case, value: &Polynomial) -> Option<Step> {
        self.excludes(case).map(|fact| Step { fact, multiplier: -value })
    }

    pub fn step(&self) -> Result<(), Exhausted> {
        self.budget.check("equations", self.done as u64, Some(self.system.definitions.len() as u64))
    }
}
