//! Looks for inputs that set a carry which no sample has set, by hill climbing.
//!
//! A carry comes when the bytes of its chain overflow. So those bytes, read as one number, tell how
//! near a trial is. The search keeps each change to an operand that brings them no further away, and
//! so fills a run of 0xff one byte after another where random operands would need all at once.

use avrprof_check::{Operands, Operation};
use num_bigint::BigUint;

use super::samples::{self, Compiled, Evaluator};
use crate::algebra::{Atom, Case, Dyadic, Polynomial, System, Translation};
use crate::budget::{Budget, Exhausted};
use crate::claim::Claim;
use crate::trial::Trial;

/// Each suspect is given so many definitions to evaluate before the next has its turn.
const TURN: u64 = 4_000_000;
/// A climb starts again elsewhere after so many changes that gained nothing.
const PATIENCE: u32 = 1500;
/// Floating point tells apart distances down to so many bytes.
const MAX_CHAIN: usize = 120;
const UNMET: f64 = 1100.0;

/// Something that the search could not rule out. It comes about when all its aims are met.
pub struct Suspect(Vec<Aim>);

struct Aim {
    /// It is met when this is 1 or more.
    value: Polynomial,
    /// The definition whose carry moves that value, and whether that carry is to rise.
    carry: Option<(usize, bool)>,
}

impl Suspect {
    /// That `zero`, which gives the carry of the definition at `index` where `guard` is 1, is not.
    pub fn carry(index: usize, zero: &Polynomial, guard: &Polynomial) -> [Self; 2] {
        [(zero.clone(), true), (-zero, false)].map(|(value, rises)| {
            Self(vec![
                Aim { value, carry: Some((index, rises)) },
                Aim { value: guard.clone(), carry: None },
            ])
        })
    }

    pub fn combination(case: &Case, system: &System) -> Self {
        let aim = |&(bit, is_set): &(Atom, bool)| Aim {
            value: Polynomial::indicator(&[(bit, is_set)]),
            carry: system
                .definer(bit)
                .filter(|&at| system.definitions[at].low != bit)
                .map(|at| (at, is_set)),
        };
        Self(case.iter().map(aim).collect())
    }

    /// That the result is too large, which the search gets nearer to by raising the result itself.
    pub fn excess() -> Self {
        Self(Vec::new())
    }

    /// Whether its carry is among `atoms`.
    pub fn bears_on(&self, atoms: &[Atom], system: &System) -> bool {
        let mut carries = self.0.iter().filter_map(|aim| system.definitions[aim.carry?.0].high);
        carries.any(|carry| atoms.binary_search(&carry).is_ok())
    }
}

/// A trial on which `claim` fails, if one is found within so many `turns`.
pub fn climb(
    claim: &Claim,
    translation: &Translation,
    suspects: &[Suspect],
    turns: u64,
    budget: &Budget,
) -> Result<Option<Trial>, Exhausted> {
    /// The later ones mostly follow from the earlier.
    const MAX_SUSPECTS: usize = 12;
    let climbers =
        suspects.iter().take(MAX_SUSPECTS).filter_map(|it| Climber::new(claim, translation, it));
    let mut climbers: Vec<_> = climbers.collect();
    let count = climbers.len() as u64;
    for turn in (0..turns).take_while(|_| count > 0) {
        budget.check("rounds of the search for a counterexample", turn, Some(turns))?;
        // Every other turn goes to the first two, which are the likeliest.
        let chosen = if turn % 2 == 0 { turn / 2 % count.min(2) } else { turn / 2 % count };
        if let Some(trial) = climbers[chosen as usize].take_turn() {
            return Ok(Some(trial));
        }
    }
    Ok(None)
}

/// The low atoms of a carry chain from its top down, each with its base, and whether it is to overflow.
type Chain = (Vec<(Atom, f64)>, bool);

struct Climber<'a> {
    claim: &'a Claim<'a>,
    evaluator: Evaluator,
    aims: Vec<(Compiled, Option<Chain>)>,
    /// The arguments and the offsets of the bytes that may change.
    bytes: Vec<(usize, usize)>,
    source: Operands,
    atoms: Vec<u32>,
    /// The best trial of this climb, its distance, and the changes since that last fell.
    best: Option<(Trial, f64)>,
    idle: u32,
    runs: u64,
}

impl<'a> Climber<'a> {
    fn new(claim: &'a Claim, translation: &Translation, suspect: &Suspect) -> Option<Self> {
        let system = &translation.system;
        let mut is_needed = vec![false; system.ranges.len()];
        let lows = suspect.0.iter().filter_map(|aim| Some(system.definitions[aim.carry?.0].low));
        suspect
            .0
            .iter()
            .flat_map(|aim| aim.value.atoms())
            .chain(lows)
            .for_each(|it| is_needed[it.index()] = true);
        for definition in system.definitions.iter().rev() {
            if is_needed[definition.low.index()]
                || definition.high.is_some_and(|it| is_needed[it.index()])
            {
                definition
                    .equation
                    .atoms()
                    .into_iter()
                    .for_each(|atom| is_needed[atom.index()] = true);
            }
        }
        let plan = claim.plan;
        let is_free = |&index: &usize| {
            plan.arguments[index].is_random() && plan.random_modulus() != Some(index)
        };
        let matters = |position: usize| {
            translation.values[position]
                .as_atom()
                .is_some_and(|atom| suspect.0.is_empty() || is_needed[atom.index()])
        };
        let bytes = (0..plan.arguments.len()).filter(is_free).flat_map(|index| {
            let offsets = claim.arguments[index].iter().enumerate().filter(|it| matters(*it.1));
            offsets.map(move |(offset, _)| (index, offset))
        });
        let aim = |aim: &Aim| {
            Some((
                Compiled::new(&aim.value)?,
                aim.carry.map(|(at, rises)| (chain(system, at), rises)),
            ))
        };
        Some(Self {
            bytes: Some(Vec::from_iter(bytes)).filter(|bytes| !bytes.is_empty())?,
            evaluator: Evaluator::new(translation, |index| {
                is_needed[system.definitions[index].low.index()]
            }),
            aims: suspect.0.iter().map(aim).collect::<Option<_>>()?,
            source: Operands::new(plan.options.seed()),
            atoms: Vec::new(),
            best: None,
            idle: 0,
            runs: 0,
            claim,
        })
    }

    fn take_turn(&mut self) -> Option<Trial> {
        let cost = if self.aims.is_empty() {
            self.claim.cone.nodes.len() as u64
        } else {
            self.evaluator.cost()
        };
        let (mut trial, mut least) = self.best.take().unwrap_or_else(|| self.start());
        for _ in 0..TURN / (cost + 100) + 1 {
            if self.idle > PATIENCE {
                (trial, least) = self.start();
            }
            self.idle += 1;
            let before = trial.case.values.clone();
            for _ in 0..=self.source.pick(5) / 3 {
                self.change(&mut trial.case.values);
            }
            trial.case.derive(self.claim.plan);
            let distance = if self.claim.admits(&trial.case) {
                self.distance(&mut trial)
            } else {
                f64::INFINITY
            };
            if distance == 0.0 {
                trial.evaluate(self.claim);
                if trial.fails(self.claim) {
                    return Some(trial);
                }
            }
            if distance < least - 0.5 {
                self.idle = 0;
            }
            if distance <= least { least = distance } else { trial.case.values = before }
        }
        self.best = Some((trial, least));
        None
    }

    /// The nearest of a few more runs' operands.
    fn start(&mut self) -> (Trial, f64) {
        let first = self.runs;
        self.runs +=
            if first == 0 { samples::count(self.claim) } else { 1 + self.source.pick(32) as u64 };
        self.idle = 0;
        let starts = (first..self.runs).map(|run| {
            let mut trial = Trial::of_run(self.claim, run);
            let distance = self.distance(&mut trial);
            (trial, distance)
        });
        starts.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a run")
    }

    fn change(&mut self, values: &mut [Vec<u8>]) {
        let (index, offset) = self.bytes[self.source.pick(self.bytes.len())];
        if self.source.one_in(4) && self.shift_residue(values).is_some() {
            return;
        }
        let bytes = &mut values[index][offset..];
        match self.source.pick(8) {
            0 => bytes[0] = [0, 1, 0x80, 0xff][self.source.pick(4)],
            1 => bytes[0] = self.source.pick(256) as u8,
            way => {
                let mut carry = (1 << self.source.pick(8)) * if way % 2 == 0 { 1 } else { -1 };
                for byte in bytes {
                    let sum = i32::from(*byte) + carry;
                    (*byte, carry) = (sum as u8, sum >> 8);
                }
            }
        }
    }

    /// Any change to an operand scrambles a modular product. This one moves it by a power of two.
    fn shift_residue(&mut self, values: &mut [Vec<u8>]) -> Option<()> {
        let (plan, numbers) = (self.claim.plan, &self.claim.plan.numbers);
        matches!(numbers.operation?, Operation::Mul | Operation::Mont).then_some(())?;
        let (modulus, &[a, b]) = (numbers.modulus(values)?.into_owned(), &numbers.operands[..])
        else {
            return None;
        };
        (a != b && plan.bounded().count() == 2).then_some(())?;
        let places = if self.source.one_in(2) { 12 } else { modulus.bits() as usize };
        let radix = if numbers.operation == Some(Operation::Mont) { numbers.radix_bits } else { 0 };
        let step = (BigUint::from(1u8) << (radix + self.source.pick(places))) % &modulus;
        let step = if self.source.one_in(2) { step } else { &modulus - step };
        let product =
            BigUint::from_bytes_le(&values[a]) * BigUint::from_bytes_le(&values[b]) + step;
        if self.source.one_in(2) {
            self.source.uniform(&mut values[b]);
            self.source.bring_below(&mut values[b], &modulus);
        }
        let quotient = product * BigUint::from_bytes_le(&values[b]).modinv(&modulus)? % &modulus;
        let bytes = quotient.to_bytes_le().into_iter().chain(std::iter::repeat(0));
        values[a].iter_mut().zip(bytes).for_each(|(old, new)| *old = new);
        Some(())
    }

    /// 0 if every aim is met. Each bit of a chain that comes right takes 1 off.
    fn distance(&mut self, trial: &mut Trial) -> f64 {
        if self.aims.is_empty() {
            trial.evaluate(self.claim);
            let lacks = |&position: &usize| f64::from(0xff - trial.values[position]);
            let gap =
                self.claim.actual.iter().map(lacks).fold(1.0, |low, high| (high + low) / 256.0);
            return if trial.fails(self.claim) { 0.0 } else { UNMET + gap.log2().max(1.0 - UNMET) };
        }
        trial.pass_arguments(self.claim);
        self.evaluator.evaluate(trial, &mut self.atoms);
        let gap = |(lows, rises): &Chain| {
            lows.iter().rev().fold(1.0, |below, &(low, base)| {
                let value = f64::from(self.atoms[low.index()]);
                (if *rises { base - 1.0 - value } else { value } + below) / base
            })
        };
        let unmet = self.aims.iter().filter(|(value, _)| value.value(&self.atoms) < 1);
        unmet.map(|(_, chain)| UNMET + chain.as_ref().map_or(0.0, |chain| gap(chain).log2())).sum()
    }
}

fn chain(system: &System, top: usize) -> Vec<(Atom, f64)> {
    let below = |&index: &usize| {
        let carries = system.definitions[index]
            .sum()
            .filtered(|it, factor| it.len() == 1 && *factor == Dyadic::one());
        let bits = carries.atoms().into_iter().filter(|atom| atom.is_bit());
        bits.filter_map(|bit| {
            system.definer(bit).filter(|&at| system.definitions[at].high == Some(bit))
        })
        .next_back()
    };
    let definitions =
        std::iter::successors(Some(top), below).take(MAX_CHAIN).map(|at| &system.definitions[at]);
    definitions.map(|definition| (definition.low, f64::from(definition.width).exp2())).collect()
}
