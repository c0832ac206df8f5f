//! Atoms, and the equations that define them.
//!
//! An `ADD` of the bytes x and y makes two atoms by one equation, `x + y = low + 256 high`.

use super::dyadic::Dyadic;
use super::polynomial::{Atom, Polynomial};

/// `sum = low + 2^width * high`, or without a high part `sum = low`.
pub struct Definition {
    pub low: Atom,
    pub high: Option<Atom>,
    pub width: i32,
    /// The left side less the right, which is zero on every input.
    pub equation: Polynomial,
    /// The position of the node that it comes from.
    pub origin: usize,
}

impl Definition {
    pub fn sum(&self) -> Polynomial {
        self.equation.filtered(|monomial, _| monomial.first().is_none_or(|&atom| atom < self.low))
    }
}

#[derive(Default)]
pub struct System {
    /// Each uses only the atoms that were made before its own.
    pub definitions: Vec<Definition>,
    /// By atom: its least and its greatest value.
    pub ranges: Vec<(i64, i64)>,
    /// By atom. An input has none.
    defined_by: Vec<Option<u32>>,
    /// Atoms that were taken to be zero. All that comes after one rests on its proof.
    pub obligations: Vec<Atom>,
}

impl System {
    pub fn input(&mut self, range: (i64, i64)) -> Atom {
        self.atom(range, None)
    }

    fn atom(&mut self, range: (i64, i64), definition: Option<usize>) -> Atom {
        assert!(range.0 >= 0, "no atom is negative");
        self.ranges.push(range);
        self.defined_by.push(definition.map(|index| index as u32));
        Atom::new(self.ranges.len() - 1, range.1 <= 1)
    }

    /// Makes the atoms of a [`Definition`], with the ranges that they are known to have.
    pub(super) fn define(
        &mut self,
        sum: &Polynomial,
        low: (i64, i64),
        high: Option<(i32, i64)>,
        origin: usize,
    ) -> &Definition {
        let index = Some(self.definitions.len());
        let low = self.atom(low, index);
        let (width, high) = (high.map_or(0, |it| it.0), high.map(|it| self.atom((0, it.1), index)));
        let parts = [(low, 0)].into_iter().chain(high.map(|high| (high, width)));
        let parts =
            parts.map(|(atom, shift)| ([atom].into_iter().collect(), Dyadic::new(-1, shift)));
        let equation = sum.terms().iter().cloned().chain(parts).collect();
        self.definitions.push(Definition { low, high, width, equation, origin });
        &self.definitions[self.definitions.len() - 1]
    }

    pub fn range(&self, atom: Atom) -> (i64, i64) {
        self.ranges[atom.index()]
    }

    /// The index of its definition.
    pub fn definer(&self, atom: Atom) -> Option<usize> {
        self.defined_by[atom.index()].map(|index| index as usize)
    }
}
