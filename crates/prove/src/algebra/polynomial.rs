//! Polynomials in integer unknowns, which are called atoms.

use std::ops::{Add, Mul, Neg, Sub};

use smallvec::SmallVec;

use super::dyadic::Dyadic;

/// An unknown integer that is never negative. Atoms are ordered as they were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom(u32);

impl Atom {
    pub(super) fn new(index: usize, is_bit: bool) -> Self {
        Self((index as u32) << 1 | u32::from(is_bit))
    }

    pub fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// Whether it is 0 or 1, and so its own square.
    pub fn is_bit(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Values for some bits.
pub type Case = [(Atom, bool)];

/// A product of atoms, the latest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Monomial(SmallVec<[Atom; 6]>);

impl std::ops::Deref for Monomial {
    type Target = [Atom];

    fn deref(&self) -> &[Atom] {
        &self.0
    }
}

impl FromIterator<Atom> for Monomial {
    fn from_iter<I: IntoIterator<Item = Atom>>(atoms: I) -> Self {
        let mut atoms = SmallVec::<[Atom; 6]>::from_iter(atoms);
        atoms.sort_unstable_by(|a: &Atom, b| b.cmp(a));
        atoms.dedup_by(|a, b| a == b && a.is_bit());
        Self(atoms)
    }
}

impl Monomial {
    pub fn times(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).copied().collect()
    }

    /// The product of the other atoms, if it has all of `factors`.
    pub fn without(&self, factors: &[Atom]) -> Option<Self> {
        let mut rest = self.0.clone();
        for factor in factors {
            rest.remove(rest.iter().position(|atom| atom == factor)?);
        }
        Some(Self(rest))
    }

    /// What it is in `case`, unless that is zero.
    pub fn within(mut self, case: &Case) -> Option<Self> {
        for &(bit, is_set) in case {
            if let Some(position) = self.iter().position(|&atom| atom == bit) {
                is_set.then(|| self.0.remove(position))?;
            }
        }
        Some(self)
    }

    pub fn is_of_bits(&self) -> bool {
        self.iter().all(|atom| atom.is_bit())
    }

    /// How many of its factors are more than bits.
    pub fn degree(&self) -> usize {
        self.iter().filter(|atom| !atom.is_bit()).count()
    }

    /// The greatest value of `coefficient` times this, if each atom keeps within its `range`.
    pub fn greatest(&self, coefficient: &Dyadic, range: impl Fn(Atom) -> (i64, i64)) -> Dyadic {
        let end = |atom| if coefficient.is_positive() { range(atom).1 } else { range(atom).0 };
        if self.iter().any(|&atom| end(atom) == 0) {
            return Dyadic::default();
        }
        let factors = self.iter().map(|&atom| end(atom)).filter(|&factor| factor != 1);
        factors.fold(coefficient.clone(), |product, factor| &product * &factor.into())
    }
}

/// Its terms are in order of monomial, and none is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(Vec<(Monomial, Dyadic)>);

impl FromIterator<(Monomial, Dyadic)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Monomial, Dyadic)>>(terms: I) -> Self {
        let mut terms = Vec::from_iter(terms);
        terms.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        terms.dedup_by(|next, kept| {
            if next.0 == kept.0 {
                kept.1 = &kept.1 + &next.1;
            }
            next.0 == kept.0
        });
        terms.retain(|(_, coefficient)| !coefficient.is_zero());
        Self(terms)
    }
}

impl From<Dyadic> for Polynomial {
    fn from(constant: Dyadic) -> Self {
        Self::from_iter([(Monomial::default(), constant)])
    }
}

impl From<i64> for Polynomial {
    fn from(constant: i64) -> Self {
        Dyadic::from(constant).into()
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        Self(vec![(Monomial::from_iter([atom]), Dyadic::one())])
    }
}

impl Polynomial {
    /// The number whose `bytes` these are, the least significant first.
    pub fn number<'a>(bytes: impl IntoIterator<Item = &'a Self>) -> Self {
        (0..).zip(bytes).flat_map(|(place, byte)| byte.shifted(8 * place).0).collect()
    }

    /// 1 in `case`, and otherwise 0.
    pub fn indicator(case: &Case) -> Self {
        let literal = |&(bit, is_set): &(Atom, bool)| match is_set {
            true => Self::from(bit),
            false => &Self::from(1) - &bit.into(),
        };
        case.iter().map(literal).fold(1.into(), |all, literal| &all * &literal)
    }

    pub fn terms(&self) -> &[(Monomial, Dyadic)] {
        &self.0
    }

    /// The terms of its product with `other`, before like ones are gathered.
    pub fn products<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (Monomial, Dyadic)> + 'a {
        self.0.iter().flat_map(|a| other.0.iter().map(|b| (a.0.times(&b.0), &a.1 * &b.1)))
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_constant(&self) -> Option<Dyadic> {
        match &self.0[..] {
            [] => Some(Dyadic::default()),
            [(monomial, constant)] if monomial.is_empty() => Some(constant.clone()),
            _ => None,
        }
    }

    pub fn as_atom(&self) -> Option<Atom> {
        match &self.0[..] {
            [(monomial, one)] if monomial.len() == 1 && *one == Dyadic::one() => Some(monomial[0]),
            _ => None,
        }
    }

    pub fn has_integer_coefficients(&self) -> bool {
        self.0.iter().all(|(_, coefficient)| coefficient.is_integer())
    }

    pub fn is_of_bits(&self) -> bool {
        self.0.iter().all(|(monomial, _)| monomial.is_of_bits())
    }

    /// Each once, the earliest first.
    pub fn atoms(&self) -> Vec<Atom> {
        let mut atoms: Vec<_> = self.0.iter().flat_map(|term| term.0.iter().copied()).collect();
        atoms.sort_unstable();
        atoms.dedup();
        atoms
    }

    pub fn latest_atom(&self) -> Option<Atom> {
        self.0.last()?.0.first().copied()
    }

    pub fn scaled(&self, factor: &Dyadic) -> Self {
        self.0
            .iter()
            .map(|(monomial, coefficient)| (monomial.clone(), coefficient * factor))
            .collect()
    }

    /// Times 2^`bits`.
    pub fn shifted(&self, bits: i32) -> Self {
        self.scaled(&Dyadic::power(bits))
    }

    pub fn filtered(&self, keeps: impl Fn(&Monomial, &Dyadic) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(monomial, coefficient)| keeps(monomial, coefficient))
                .cloned()
                .collect(),
        )
    }

    /// What the product of `factors` is multiplied by.
    pub fn cofactor(&self, factors: &[Atom]) -> Self {
        self.0.iter().filter_map(|term| Some((term.0.without(factors)?, term.1.clone()))).collect()
    }

    pub fn within(&self, case: &Case) -> Self {
        self.0
            .iter()
            .filter_map(|term| Some((term.0.clone().within(case)?, term.1.clone())))
            .collect()
    }

    /// With each atom replaced by its `value`, if it has one.
    pub fn with_values(&self, value: impl Fn(Atom) -> Option<i64>) -> Self {
        let term = |(monomial, coefficient): &(Monomial, Dyadic)| {
            let factors = monomial.iter().filter_map(|&atom| value(atom));
            let coefficient =
                factors.fold(coefficient.clone(), |product, factor| &product * &factor.into());
            (monomial.iter().copied().filter(|&atom| value(atom).is_none()).collect(), coefficient)
        };
        self.0.iter().map(term).collect()
    }

    /// No value exceeds this, if each atom keeps within its `range`.
    pub fn upper_bound(&self, range: impl Fn(Atom) -> (i64, i64)) -> Dyadic {
        self.0.iter().fold(Dyadic::default(), |sum, term| &sum + &term.0.greatest(&term.1, &range))
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        self.0.iter().chain(&other.0).cloned().collect()
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        Polynomial(
            self.0.iter().map(|(monomial, coefficient)| (monomial.clone(), -coefficient)).collect(),
        )
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        self.add(&other.neg())
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        self.products(other).collect()
    }
}
