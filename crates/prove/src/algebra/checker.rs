//! Replays the steps of a proof. Nothing is proved unless this accepts it.
//!
//! There is one kind of step: adding a multiple of a fact to the goal. A multiple of an equation
//! changes no value, and a positive multiple of an inequality can only raise it. So whatever the
//! steps are, a bound on their sum is a bound on the goal.

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::dyadic::Dyadic;
use super::maximum::is_below_one;
use super::polynomial::{Atom, Monomial, Polynomial};
use super::system::System;

/// What the inputs are assumed to satisfy.
#[derive(Clone)]
pub enum Hypothesis {
    Zero(Polynomial),
    NotNegative(Polynomial),
}

/// Each has an index among its own kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Definition(usize),
    Hypothesis(usize),
    Lemma(usize),
}

#[derive(Clone)]
pub struct Step {
    pub fact: Fact,
    pub multiplier: Polynomial,
}

/// Shows that a goal is below 1, and so, being an integer, at most 0.
pub enum Derivation {
    /// After these steps the ranges of the atoms alone keep it below 1.
    Sum(Vec<Step>),
    /// One derivation for when the bit is clear, and one for when it is set.
    Cases(Atom, Box<[Derivation; 2]>),
}

/// A polynomial that is zero on every input, with the reason.
pub enum Lemma {
    /// It is at most 0, and so is its negative.
    Bounded(Polynomial, [Derivation; 2]),
    /// The atom is a multiple of 2^width, and less than that.
    Divisible(Atom, i32, Vec<Step>),
}

impl Lemma {
    pub fn polynomial(&self) -> Polynomial {
        match self {
            Self::Bounded(polynomial, _) => polynomial.clone(),
            Self::Divisible(atom, ..) => (*atom).into(),
        }
    }
}

#[derive(Clone)]
pub enum Modulus {
    /// It is not zero.
    Constant(Dyadic),
    /// A number that has unknown bytes.
    Unknown(Polynomial),
}

impl Modulus {
    /// Whether `value`, which is an integer on every input, is a multiple of this by its form alone.
    pub fn divides(&self, value: &Polynomial) -> bool {
        match self {
            Self::Constant(_) => {
                value.terms().iter().all(|(_, coefficient)| self.divides_term(coefficient))
            }
            Self::Unknown(modulus) => {
                let Some((byte, weight)) = modulus.terms().last() else { return false };
                let Some(inverse) = weight.inverse() else { return false };
                let quotient = value.cofactor(byte).scaled(&inverse);
                quotient.has_integer_coefficients() && *value == &quotient * modulus
            }
        }
    }

    /// An odd modulus that divides 2^k times an integer divides the integer, so fractions do no harm.
    pub fn divides_term(&self, coefficient: &Dyadic) -> bool {
        let Self::Constant(modulus) = self else { return false };
        (modulus.twos() == 0 || coefficient.twos() >= modulus.twos())
            && coefficient.odd_part() >= modulus.odd_part()
            && coefficient.odd_part() % modulus.odd_part() == BigUint::ZERO
    }
}

pub struct Checker<'a> {
    system: &'a System,
    hypotheses: &'a [Hypothesis],
    lemmas: Vec<Polynomial>,
    ranges: Vec<(i64, i64)>,
    /// The system's obligations that are not yet proved.
    owed: &'a [Atom],
}

impl<'a> Checker<'a> {
    pub fn new(system: &'a System, hypotheses: &'a [Hypothesis]) -> Self {
        let (ranges, owed) = (system.ranges.clone(), &system.obligations[..]);
        Self { system, hypotheses, lemmas: Vec::new(), ranges, owed }
    }

    /// Whether the polynomials of the translation are known to be the values of the graph.
    pub fn owes_nothing(&self) -> bool {
        self.owed.is_empty()
    }

    /// Adds `lemma` to the facts, if it holds.
    pub fn establish(&mut self, lemma: &Lemma) -> bool {
        let zero = lemma.polynomial();
        let holds = match lemma {
            Lemma::Bounded(_, [upper, lower]) => {
                self.is_at_most_zero(&zero, upper) && self.is_at_most_zero(&-&zero, lower)
            }
            &Lemma::Divisible(atom, width, ref steps) => {
                (1..62).contains(&width)
                    && self.ranges[atom.index()].1 >> width == 0
                    && self.is_multiple(&zero, &Modulus::Constant(Dyadic::power(width)), steps)
            }
        };
        if holds {
            if zero.as_atom().is_some_and(|atom| self.owed.first() == Some(&atom)) {
                self.owed = &self.owed[1..];
            }
            self.lemmas.push(zero);
        }
        holds
    }

    /// Lowers the greatest value of `atom`, if `derivation` shows that it is at most `max`.
    pub fn tighten(&mut self, atom: Atom, max: i64, derivation: &Derivation) -> bool {
        let (least, most) = self.ranges[atom.index()];
        let goal = &Polynomial::from(atom) - &max.into();
        let holds = !atom.is_bit()
            && (least..most).contains(&max)
            && self.is_at_most_zero(&goal, derivation);
        self.ranges[atom.index()].1 = if holds { max } else { most };
        holds
    }

    pub fn is_multiple(&self, goal: &Polynomial, modulus: &Modulus, steps: &[Step]) -> bool {
        let is_equation = |step: &Step| self.fact(step.fact).is_some_and(|(_, is_zero)| is_zero);
        steps.iter().all(is_equation)
            && self.sum(goal, steps).is_some_and(|sum| modulus.divides(&sum))
    }

    pub fn is_at_most_zero(&self, goal: &Polynomial, derivation: &Derivation) -> bool {
        self.holds_in_case(goal, derivation, &[])
    }

    fn holds_in_case(
        &self,
        goal: &Polynomial,
        derivation: &Derivation,
        case: &[(Atom, bool)],
    ) -> bool {
        match derivation {
            Derivation::Cases(bit, sides) => {
                let mut sides = [false, true].into_iter().zip(&**sides);
                bit.is_bit()
                    && self.is_valid(*bit)
                    && sides.all(|(is_set, side)| {
                        self.holds_in_case(goal, side, &[case, &[(*bit, is_set)]].concat())
                    })
            }
            Derivation::Sum(steps) => self.sum(goal, steps).is_some_and(|sum| {
                is_below_one(&sum.within(case), &|atom| self.ranges[atom.index()])
            }),
        }
    }

    /// The polynomial, and whether it is zero rather than only not negative.
    fn fact(&self, fact: Fact) -> Option<(&Polynomial, bool)> {
        Some(match fact {
            Fact::Definition(index) => (&self.system.definitions.get(index)?.equation, true),
            Fact::Lemma(index) => (self.lemmas.get(index)?, true),
            Fact::Hypothesis(index) => match self.hypotheses.get(index)? {
                Hypothesis::Zero(polynomial) => (polynomial, true),
                Hypothesis::NotNegative(polynomial) => (polynomial, false),
            },
        })
    }

    /// An obligation's proof may use nothing that was made on the strength of it.
    fn is_valid(&self, atom: Atom) -> bool {
        self.owed.first().is_none_or(|&owed| atom <= owed || self.system.definer(atom).is_none())
    }

    /// `None` if the goal is not plainly an integer, or a step is not allowed.
    fn sum(&self, goal: &Polynomial, steps: &[Step]) -> Option<Polynomial> {
        let is_valid = |it: &Polynomial| {
            self.owes_nothing() || it.atoms().into_iter().all(|it| self.is_valid(it))
        };
        (goal.has_integer_coefficients() && is_valid(goal)).then_some(())?;
        let mut sum: FxHashMap<Monomial, Dyadic> = goal.terms().iter().cloned().collect();
        for Step { fact, multiplier } in steps {
            let (fact, is_zero) = self.fact(*fact)?;
            let keeps_sign = is_zero || multiplier.terms().iter().all(|term| term.1.is_positive());
            (keeps_sign && is_valid(fact) && is_valid(multiplier)).then_some(())?;
            for (monomial, coefficient) in multiplier.products(fact) {
                let total =
                    sum.remove(&monomial).map(|old| &old + &coefficient).unwrap_or(coefficient);
                sum.extend((!total.is_zero()).then_some((monomial, total)));
            }
        }
        Some(sum.into_iter().collect())
    }
}
