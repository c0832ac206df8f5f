//! Combinations of carries and signs that no input brings about.
//!
//! Code often relies on one. After `a + b` with both below n, the sum cannot both carry and be below
//! n, so the byte that is made from those two flags is a mask although its truth table has a 254.

use super::bounds::{Depth, Search};
use super::knowledge::Knowledge;
use crate::algebra::{
    Atom, Case, Derivation, Dyadic, Lemma, MAX_BITS, Monomial, Polynomial, Step, truth_table,
};
use crate::budget::Exhausted;

/// The bits of the largest part of a case that is tried on its own.
const MAX_PART: usize = 4;

/// Every combination of values for `bits`, in the order of a truth table, unless they are too many.
pub fn cases(bits: &[Atom]) -> Option<impl Iterator<Item = Vec<(Atom, bool)>>> {
    let case = move |row: usize| {
        (0..).zip(bits).map(|(place, &bit)| (bit, row >> place & 1 == 1)).collect()
    };
    (bits.len() <= MAX_BITS).then(|| (0..1 << bits.len()).map(case))
}

/// The small parts of `case`, the smallest first.
pub fn parts(case: &Case) -> Vec<Vec<(Atom, bool)>> {
    let part = |chosen: usize| {
        Vec::from_iter((0..case.len()).filter(|at| chosen >> at & 1 == 1).map(|at| case[at]))
    };
    let mut parts: Vec<_> =
        (1..1 << case.len().min(MAX_BITS)).map(part).filter(|it| it.len() <= MAX_PART).collect();
    parts.sort_by_key(Vec::len);
    parts
}

/// Tries to rule out the combinations that no sample shows for the bits of `value`: all of them, or
/// only those in which it is no mask though it seems to be one, or has wrapped round below zero.
pub fn survey(
    knowledge: &mut Knowledge,
    value: &Polynomial,
    tries_all: bool,
) -> Result<(), Exhausted> {
    let bits = value.atoms();
    let Some(cases) = cases(&bits).filter(|_| knowledge.surveyed.insert(value.clone())) else {
        return Ok(());
    };
    let (seen, unseen): (Vec<_>, Vec<_>) =
        cases.zip(truth_table(value, &bits)).partition(|(case, _)| knowledge.samples.show(case));
    let (is_mask, is_small) = (|value: i64| [0, 0xff].contains(&value), |value: i64| value < 0x80);
    let is_odd_one_out = |value| {
        let kinds = [&is_mask as &dyn Fn(i64) -> bool, &is_small];
        kinds.iter().any(|is_of_kind| !is_of_kind(value) && seen.iter().all(|it| is_of_kind(it.1)))
    };
    // Two carries that are merged by `OR`, or the borrows of `a - b - c`, never come together.
    let pairs = bits
        .iter()
        .enumerate()
        .flat_map(|(at, &first)| bits[at + 1..].iter().map(move |&second| [first, second]));
    for pair in pairs {
        for case in self::cases(&pair).into_iter().flatten() {
            try_once(knowledge, &case, Depth::Glance)?;
        }
    }
    for (case, _) in unseen.iter().filter(|&&(_, value)| tries_all || is_odd_one_out(value)) {
        refute(knowledge, case, &Polynomial::default())?;
    }
    add_reductions(knowledge, &bits, unseen.iter().map(|(case, _)| &case[..]));
    Ok(())
}

/// The step that turns `value` into zero in `case`, if that case can be shown not to occur.
pub fn refute(
    knowledge: &mut Knowledge,
    case: &Case,
    value: &Polynomial,
) -> Result<Option<Step>, Exhausted> {
    if knowledge.samples.show(case) {
        return Ok(None);
    }
    let mut whole = case.to_vec();
    whole.sort_unstable();
    // The fewer bits a lemma names, the more cases it serves. But a part of the case may only be
    // rare, so it gets no more than a glance.
    let glances = parts(&whole).into_iter().map(|part| (part, Depth::Glance));
    for (candidate, depth) in glances.chain([(whole.clone(), Depth::Full)]) {
        if knowledge.excludes(case).is_none() {
            try_once(knowledge, &candidate, depth)?;
        }
    }
    Ok(knowledge.cancel(case, value))
}

/// Fixes all bits but one, and shows that this one then has the other value.
fn try_once(knowledge: &mut Knowledge, case: &Case, depth: Depth) -> Result<(), Exhausted> {
    if knowledge.samples.show(case)
        || !knowledge.tried.insert((case.to_vec(), depth == Depth::Full))
    {
        return Ok(());
    }
    let indicator = Polynomial::indicator(case);
    let without =
        |free: Atom| Vec::from_iter(case.iter().copied().filter(|literal| literal.0 != free));
    let mut bits: Vec<_> = case.iter().rev().map(|literal| literal.0).collect();
    // A bit is more likely to be forced by the others if those do occur together.
    bits.sort_by_cached_key(|&bit| !knowledge.samples.show(&without(bit)));
    for free in bits.into_iter().take(if depth == Depth::Full { 2 } else { 1 }) {
        let fixed: Vec<_> =
            case.iter().map(|literal| literal.0).filter(|&bit| bit != free).collect();
        if let Some(lemma) = Search::zero(knowledge, &indicator, &fixed, depth)?
            && let Some(fact) = knowledge.establish(&lemma)
        {
            knowledge.impossible.push(fact);
            break;
        }
    }
    Ok(())
}

/// Makes rules that bring any polynomial in `bits` to its lowest degree, by leaving out
/// those `cases` that are impossible. This is Gaussian elimination on their indicators, which gives a
/// Gröbner basis.
fn add_reductions<'a>(
    knowledge: &mut Knowledge,
    bits: &[Atom],
    cases: impl Iterator<Item = &'a Case>,
) {
    let leading =
        |zero: &Polynomial| zero.terms().iter().max_by_key(|it| (it.0.len(), &it.0)).cloned();
    let mut basis = Vec::<(Monomial, Polynomial, Vec<Step>)>::new();
    for (case, fact) in cases.filter_map(|case| Some((case, knowledge.excludes(case)?))) {
        let mut zero = Polynomial::indicator(case);
        let mut steps = vec![Step { fact, multiplier: zero.clone() }];
        while let Some((product, weight)) = leading(&zero) {
            let Some((_, row, its_steps)) = basis.iter().find(|row| row.0 == product) else {
                basis.extend(
                    weight.inverse().map(|by| (product, zero.scaled(&by), scaled(&steps, &by))),
                );
                break;
            };
            zero = &zero - &row.scaled(&weight);
            steps.extend(scaled(its_steps, &-&weight));
            steps = gathered(steps);
        }
    }
    let is_least = |product: &Monomial| {
        basis.iter().all(|row| row.0 == *product || product.without(&row.0).is_none())
    };
    for (product, zero, steps) in basis.iter().filter(|row| is_least(&row.0)) {
        let derivations = [-1, 1].map(|sign| Derivation::Sum(scaled(steps, &sign.into())));
        if let Some(fact) = knowledge.establish(&Lemma::Bounded(zero.clone(), derivations)) {
            for &bit in bits {
                knowledge.reductions.entry(bit).or_default().push((product.clone(), fact));
            }
        }
    }
}

fn scaled(steps: &[Step], factor: &Dyadic) -> Vec<Step> {
    steps
        .iter()
        .map(|step| Step { fact: step.fact, multiplier: step.multiplier.scaled(factor) })
        .collect()
}

/// One step for each fact.
fn gathered(steps: Vec<Step>) -> Vec<Step> {
    let mut all = Vec::<Step>::new();
    for step in steps {
        match all.iter_mut().find(|earlier| earlier.fact == step.fact) {
            Some(earlier) => earlier.multiplier = &earlier.multiplier + &step.multiplier,
            None => all.push(step),
        }
    }
    all
}
