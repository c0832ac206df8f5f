//! Bounds a polynomial whose atoms are free to take any value in their ranges.

use std::collections::BTreeMap;

use super::dyadic::Dyadic;
use super::polynomial::{Atom, Polynomial};

/// The test fails once it has looked at the polynomial so many times.
const MAX_ROUNDS: u32 = 64;

/// Whether `sum` is sure to be below 1.
///
/// Mostly the greatest values of its terms add up to less. Otherwise, as for `(x - y)(z - w)`, each
/// atom in which it only rises or only falls is set to one end of its range. If there is none, an atom
/// in which it is linear is set to each end in turn.
pub fn is_below_one(sum: &Polynomial, range: &dyn Fn(Atom) -> (i64, i64)) -> bool {
    is_below_one_within(sum, range, &mut { MAX_ROUNDS })
}

fn is_below_one_within(
    sum: &Polynomial,
    range: &dyn Fn(Atom) -> (i64, i64),
    rounds: &mut u32,
) -> bool {
    if sum.upper_bound(range) < Dyadic::one() {
        return true;
    }
    let Some(left) = rounds.checked_sub(1) else { return false };
    *rounds = left;
    // For each atom: bounds on its derivative and on the negative of that, and whether it is linear.
    let mut slopes = BTreeMap::<Atom, (Dyadic, Dyadic, bool)>::new();
    for (monomial, coefficient) in sum.terms() {
        for &atom in monomial.iter() {
            let rest = monomial.without(&[atom]).expect("it is a factor");
            let (rise, fall, is_linear) =
                slopes.entry(atom).or_insert_with(|| (0.into(), 0.into(), true));
            *rise = &*rise + &rest.greatest(coefficient, range);
            *fall = &*fall + &rest.greatest(&-coefficient, range);
            *is_linear &= !rest.contains(&atom);
        }
    }
    let best_end = |atom: Atom| match &slopes[&atom] {
        (rise, ..) if !rise.is_positive() => Some(range(atom).0),
        (_, fall, _) if !fall.is_positive() => Some(range(atom).1),
        _ => None,
    };
    if slopes.keys().any(|&atom| best_end(atom).is_some()) {
        return is_below_one_within(&sum.with_values(best_end), range, rounds);
    }
    let linear = slopes.iter().filter(|(_, slope)| slope.2);
    linear.max_by_key(|(atom, slope)| (atom.is_bit(), &slope.0)).is_some_and(|(&chosen, _)| {
        <[i64; 2]>::from(range(chosen)).into_iter().all(|end| {
            is_below_one_within(
                &sum.with_values(|atom| (atom == chosen).then_some(end)),
                range,
                rounds,
            )
        })
    })
}
