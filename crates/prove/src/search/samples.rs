//! The values of all atoms on a few inputs, which tell what is worth trying to prove.

use crate::algebra::{Atom, Case, Hints, Polynomial, Translation};
use crate::budget::{Budget, Exhausted};
use crate::claim::Claim;
use crate::symbolic::Op;
use crate::trial::Trial;

const MOST_SAMPLES: usize = 256;
const FEWEST_SAMPLES: usize = 48;
/// A long kernel gets fewer samples, so that they hold no more values than this.
const MOST_VALUES: usize = 1 << 24;

/// A polynomial with small coefficients, in a form that is quick to evaluate.
pub struct Compiled(Vec<(i64, Box<[u32]>)>);

impl Compiled {
    pub fn new(polynomial: &Polynomial) -> Option<Self> {
        let indices = |atoms: &[Atom]| atoms.iter().map(|atom| atom.index() as u32).collect();
        let terms =
            polynomial.terms().iter().map(|term| Some((term.1.to_i64()?, indices(&term.0))));
        terms.collect::<Option<_>>().map(Self)
    }

    #[inline]
    pub fn value(&self, atoms: &[u32]) -> i64 {
        let term = |(factor, indices): &(i64, Box<[u32]>)| {
            indices
                .iter()
                .fold(*factor, |product, &at| product.wrapping_mul(atoms[at as usize].into()))
        };
        self.0.iter().map(term).fold(0, i64::wrapping_add)
    }
}

/// Works out atoms from the inputs.
pub struct Evaluator {
    /// Each input's position in the cone, and its atom.
    inputs: Vec<(usize, Atom)>,
    /// Each definition's sum, its low atom, and its width if it has a high one.
    definitions: Vec<(Compiled, usize, Option<i32>)>,
    atoms: usize,
}

impl Evaluator {
    /// For the definitions that `is_needed` picks by their index.
    pub fn new(translation: &Translation, is_needed: impl Fn(usize) -> bool) -> Self {
        let inputs = translation
            .cone
            .inputs()
            .filter_map(|(at, ..)| Some((at, translation.values[at].as_atom()?)));
        let needed = translation.system.definitions.iter().enumerate().filter(|it| is_needed(it.0));
        let definitions = needed.filter_map(|(_, it)| {
            Some((Compiled::new(&it.sum())?, it.low.index(), it.high.map(|_| it.width)))
        });
        Self {
            inputs: inputs.collect(),
            definitions: definitions.collect(),
            atoms: translation.system.ranges.len(),
        }
    }

    pub fn cost(&self) -> u64 {
        (self.definitions.len() + self.inputs.len()) as u64
    }

    /// `trial` need have only the values of its inputs.
    pub fn evaluate(&self, trial: &Trial, atoms: &mut Vec<u32>) {
        atoms.resize(self.atoms, 0);
        self.inputs
            .iter()
            .for_each(|&(position, atom)| atoms[atom.index()] = trial.values[position]);
        for &(ref sum, low, width) in &self.definitions {
            let sum = sum.value(atoms);
            atoms[low] = width.map_or(sum, |width| sum & ((1 << width) - 1)) as u32;
            if let Some(width) = width {
                atoms[low + 1] = (sum >> width) as u32;
            }
        }
    }
}

pub fn count(claim: &Claim) -> u64 {
    claim
        .most_runs()
        .min((MOST_VALUES / claim.cone.nodes.len()).clamp(FEWEST_SAMPLES, MOST_SAMPLES) as u64)
}

/// The bytes that look like masks, and those that look like bits and are not only added up. The top
/// byte of a sum that a mask is made from is one.
pub fn hints(claim: &Claim, budget: &Budget) -> Result<Hints, Exhausted> {
    let (nodes, mut seen) = (&claim.cone.nodes, vec![0; claim.cone.nodes.len()]);
    let mut is_mask = vec![true; nodes.len()];
    for run in 0..count(claim) {
        budget.check("samples", run, Some(count(claim)))?;
        for (position, value) in Trial::of_run(claim, run).values.into_iter().enumerate() {
            seen[position] |= value;
            is_mask[position] &= [0, 0xff].contains(&value);
        }
    }
    let is_constant = |position: usize| matches!(nodes[position].op, Op::Constant(_));
    let decides = nodes.iter().filter(|node| match node.op {
        Op::Sum => is_constant(node.operands[1]) && seen[node.operands[1]] > 1,
        Op::Difference => node.operands[..2].iter().any(|&it| is_constant(it)),
        op => !matches!(op, Op::Select | Op::Join { .. }),
    });
    let bytes = decides.flat_map(|node| {
        let is_taken_apart = matches!(node.op, Op::Field { .. });
        node.operands.into_iter().filter(move |&at| match nodes[at].op {
            Op::Sum => !is_taken_apart,
            op => matches!(op, Op::Field { width: 8, .. } | Op::Select),
        })
    });
    let masks = (0..nodes.len()).filter(|&at| is_mask[at] && seen[at] != 0).collect();
    let carries = (0..nodes.len()).filter(|&at| seen[at] == 1 && nodes[at].op == Op::Sum).collect();
    Ok(Hints { carries, bits: bytes.filter(|&at| seen[at] == 1).collect(), masks })
}

/// By sample, and then by atom.
pub struct Samples(Vec<Vec<u32>>);

impl Samples {
    pub fn new(
        claim: &Claim,
        translation: &Translation,
        first: Option<&Trial>,
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let evaluator = Evaluator::new(translation, |_| true);
        let trials = first
            .cloned()
            .into_iter()
            .chain((0..count(claim)).map(|run| Trial::of_run(claim, run)));
        let sample = |(done, trial): (u64, Trial)| {
            budget.check("samples", done, Some(count(claim)))?;
            let mut atoms = Vec::new();
            evaluator.evaluate(&trial, &mut atoms);
            Ok(atoms)
        };
        (0..).zip(trials).map(sample).collect::<Result<_, _>>().map(Self)
    }

    pub fn all(&self) -> impl Iterator<Item = &[u32]> {
        self.0.iter().map(Vec::as_slice)
    }

    pub fn within(&self, case: &Case) -> impl Iterator<Item = &[u32]> {
        self.all().filter(|atoms| {
            case.iter().all(|&(bit, is_set)| atoms[bit.index()] == u32::from(is_set))
        })
    }

    pub fn show(&self, case: &Case) -> bool {
        self.within(case).next().is_some()
    }

    /// The one value that `polynomial` has wherever `guard` is not zero.
    pub fn constant(&self, polynomial: &Polynomial, guard: &Polynomial) -> Option<i64> {
        let (polynomial, guard) = (Compiled::new(polynomial)?, Compiled::new(guard)?);
        let mut values =
            self.all().filter(|it| guard.value(it) != 0).map(|it| polynomial.value(it));
        values.next().filter(|&first| values.all(|value| value == first))
    }
}
