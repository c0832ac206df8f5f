//! Proposes what a carry that the code drops is equal to.
//!
//! Mostly it is 0. At the end of `|a - b|` it is the sign, and after a negative number has been added
//! it is that number's sign extension. Those show as the whole numbers in the carry's own sum.

use super::knowledge::Knowledge;
use crate::algebra::{Atom, Polynomial};

/// How many of the top bytes that went into the carry are looked into.
const DEPTH: usize = 24;
/// A single bit is proposed only if it lies within so many of them.
const DEPTH_OF_BITS: usize = 4;

/// Polynomials of the form `high - guess` that are zero on every sample on which `guard` is not.
pub fn guesses<'a>(
    knowledge: &'a Knowledge,
    index: usize,
    guard: &'a Polynomial,
) -> impl Iterator<Item = Polynomial> + 'a {
    let definition = &knowledge.system.definitions[index];
    let high = definition.high.map_or_else(Polynomial::default, Polynomial::from);
    let first = (&high + &definition.equation.shifted(-definition.width), definition.low);
    let sums =
        std::iter::successors(Some(first), |(sum, end)| deepen(knowledge, sum, *end)).take(DEPTH);
    let proposals = sums.enumerate().flat_map(|(depth, (sum, _))| {
        let is_deciding = |monomial: &[Atom], is_whole: bool| {
            depth < DEPTH_OF_BITS && (monomial.len() > 1 || is_whole)
        };
        let bits =
            sum.filtered(|monomial, factor| is_deciding(monomial, factor.magnitude() > -3)).atoms();
        let bits = bits.into_iter().filter(|atom| atom.is_bit()).map(Polynomial::from);
        let whole = sum
            .terms()
            .iter()
            .filter(|it| !it.0.is_empty())
            .map(|it| (it.0.clone(), it.1.rounded()));
        Vec::from_iter([whole.collect()].into_iter().chain(bits.flat_map(|bit| [-&bit, bit])))
    });
    let mut seen = Vec::new();
    proposals.chain([Polynomial::default()]).filter_map(move |guess| {
        let difference = &high - &guess;
        (!seen.contains(&guess)).then(|| seen.push(guess))?;
        Some(&difference - &knowledge.samples.constant(&difference, guard)?.into())
    })
}

/// Replaces the latest byte before `end` that is worth a large part of 1 in `sum`.
fn deepen(knowledge: &Knowledge, sum: &Polynomial, end: Atom) -> Option<(Polynomial, Atom)> {
    let system = knowledge.system;
    let large = sum.filtered(|monomial, factor| {
        let mut bytes = monomial.iter().filter(|atom| !atom.is_bit());
        let top = bytes.next().filter(|_| bytes.next().is_none());
        top.is_some_and(|&top| factor.magnitude() + (system.range(top).1 + 1).ilog2() as i32 >= 0)
    });
    let defined = large
        .atoms()
        .into_iter()
        .filter_map(|atom| Some((atom, &system.definitions[system.definer(atom)?])));
    let (low, definition) =
        defined.rev().find(|&(atom, it)| atom == it.low && atom < end && !atom.is_bit())?;
    let mut sum = sum + &(&large.cofactor(&[low]) * &definition.equation);
    if let Some((high, &fact)) =
        definition.high.and_then(|high| knowledge.solved.get_key_value(&high))
    {
        sum = &sum - &(&sum.cofactor(&[*high]) * knowledge.polynomial(fact));
    }
    Some((sum, low))
}
