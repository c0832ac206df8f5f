//! Estimates in floating point, which tell early that a bound cannot be had.

use rustc_hash::FxHashMap;

use super::knowledge::Knowledge;
use crate::algebra::{Atom, Case, Dyadic, Polynomial, is_below_one};

/// As a share of the greatest coefficient.
const TOLERANCE: f64 = 1e-9;

/// The checker's own test, which is slow to fail. So it comes after a climb to a high corner.
pub fn stays_below_one(knowledge: &Knowledge, sum: &Polynomial) -> bool {
    const PASSES: usize = 3;
    let (terms, atoms) = (normalized(sum).0, sum.atoms());
    let mut corner: FxHashMap<_, _> =
        atoms.iter().map(|&atom| (atom, knowledge.range(atom).1 as f64)).collect();
    let mut holders = FxHashMap::<Atom, Vec<usize>>::default();
    for (index, (monomial, _)) in terms.iter().enumerate() {
        monomial.iter().for_each(|&atom| holders.entry(atom).or_default().push(index));
    }
    let value = |corner: &FxHashMap<Atom, f64>, (monomial, factor): &(Vec<Atom>, f64)| {
        monomial.iter().fold(*factor, |product, atom| product * corner[atom])
    };
    for &atom in std::iter::repeat_n(&atoms, PASSES).flatten().rev() {
        let [(min, low), (max, high)] = <[i64; 2]>::from(knowledge.range(atom)).map(|end| {
            corner.insert(atom, end as f64);
            (end, holders[&atom].iter().map(|&index| value(&corner, &terms[index])).sum::<f64>())
        });
        corner.insert(atom, if low > high { min } else { max } as f64);
    }
    let height = sum.with_values(|atom| Some(corner[&atom] as i64)).as_constant();
    height < Some(Dyadic::one()) && is_below_one(sum, &|atom| knowledge.range(atom))
}

/// The terms times a factor that brings them within the range of floating point, and that factor.
fn normalized(polynomial: &Polynomial) -> (Vec<(Vec<Atom>, f64)>, Dyadic) {
    let scale =
        Dyadic::power(-polynomial.terms().iter().map(|term| term.1.magnitude()).max().unwrap_or(0));
    (
        polynomial
            .terms()
            .iter()
            .map(|term| (term.0.to_vec(), (&term.1 * &scale).approximate()))
            .collect(),
        scale,
    )
}

/// How far the goal lies below 1 on each sample. A term that is kept counts at its greatest, so it
/// uses up what it lacks of that, and once a sample has no slack left the attempt cannot succeed.
pub struct Slack<'a> {
    samples: Vec<(&'a [u32], f64)>,
    scale: Dyadic,
}

impl<'a> Slack<'a> {
    const SAMPLES: usize = 48;

    pub fn new(knowledge: &'a Knowledge, goal: &Polynomial, case: &'a Case) -> Self {
        let (terms, scale) = normalized(&(&Polynomial::from(1) - goal));
        let value = |atoms: &[u32]| {
            let product = |factors: &[Atom]| {
                factors.iter().map(|it| f64::from(atoms[it.index()])).product::<f64>()
            };
            terms.iter().map(|(monomial, factor)| factor * product(monomial)).sum()
        };
        let samples = knowledge.samples.within(case).take(Self::SAMPLES);
        Self { samples: samples.map(|atoms| (atoms, value(atoms))).collect(), scale }
    }

    pub fn spend(&mut self, knowledge: &Knowledge, kept: &Polynomial) {
        if kept.terms().iter().any(|(monomial, _)| monomial.len() > 1) {
            return;
        }
        for (monomial, factor) in kept.terms() {
            let (min, max) = knowledge.range(monomial[0]);
            let (end, factor) = (
                if factor.is_positive() { max } else { min },
                (factor * &self.scale).approximate(),
            );
            for (atoms, slack) in &mut self.samples {
                *slack -= factor * (end - i64::from(atoms[monomial[0].index()])) as f64;
            }
        }
    }

    pub fn is_spent(&self) -> bool {
        self.samples.iter().any(|sample| sample.1 < -TOLERANCE)
    }
}
