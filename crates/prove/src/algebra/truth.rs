//! Polynomials in a few bits as truth tables, and back.

use super::dyadic::Dyadic;
use super::polynomial::{Atom, Polynomial};
use crate::symbolic::Op;

/// A truth table has at most so many bits.
pub const MAX_BITS: usize = 8;

/// A node has at most 32 bits, so its coefficients and its bounds are far from the limit.
pub fn small(number: &Dyadic) -> i64 {
    number.to_i64().expect("it belongs to one node")
}

pub fn bit_length(value: i64) -> i32 {
    (i64::BITS - value.leading_zeros()) as i32
}

pub fn ends(values: impl IntoIterator<Item = i64>) -> (i64, i64) {
    values
        .into_iter()
        .fold((i64::MAX, i64::MIN), |(min, max), value| (min.min(value), max.max(value)))
}

/// The atoms of `values`, if they are all bits, and few enough for a truth table.
pub fn few_bits(values: &[&Polynomial]) -> Option<Vec<Atom>> {
    values.iter().all(|value| value.is_of_bits()).then_some(())?;
    let mut bits: Vec<_> = values.iter().flat_map(|value| value.atoms()).collect();
    bits.sort_unstable();
    bits.dedup();
    (bits.len() <= MAX_BITS).then_some(bits)
}

/// The exact polynomial of `op`, if its operands are of few bits.
pub fn tabulate(op: Op, operands: [&Polynomial; 3]) -> Option<Polynomial> {
    let bits = few_bits(&operands)?;
    let tables = operands.map(|operand| truth_table(operand, &bits));
    let row = |row: usize| op.apply([0, 1, 2].map(|at| tables[at][row] as u32)).into();
    Some(interpolate((0..1 << bits.len()).map(row).collect(), &bits))
}

/// In row r, bit i of r is the value of `bits[i]`.
pub fn truth_table(value: &Polynomial, bits: &[Atom]) -> Vec<i64> {
    let mut table = vec![0; 1 << bits.len()];
    for (monomial, coefficient) in value.terms() {
        let places = bits.iter().enumerate().filter(|(_, bit)| monomial.contains(bit));
        table[places.map(|(place, _)| 1 << place).sum::<usize>()] = small(coefficient);
    }
    sum_over_subsets(table, 1)
}

pub fn interpolate(table: Vec<i64>, bits: &[Atom]) -> Polynomial {
    let monomial =
        |row: usize| (0..bits.len()).filter(|at| row >> at & 1 == 1).map(|at| bits[at]).collect();
    let coefficients = sum_over_subsets(table, -1).into_iter().enumerate();
    coefficients
        .filter(|term| term.1 != 0)
        .map(|(row, factor)| (monomial(row), factor.into()))
        .collect()
}

/// With a `sign` of 1 this turns coefficients into values, and with -1 it turns them back.
fn sum_over_subsets(mut table: Vec<i64>, sign: i64) -> Vec<i64> {
    for bit in (0..table.len().ilog2()).map(|place| 1 << place) {
        for row in (0..table.len()).filter(|row| row & bit != 0) {
            table[row] += sign * table[row ^ bit];
        }
    }
    table
}
