//! Explains what the code drops, in the order in which it does, and then tries the claim itself.

use avrprof_isa::WordAddress;

use super::bounds::Search;
use super::counterexample::Suspect;
use super::knowledge::Knowledge;
use super::samples::{self, Samples};
use super::{congruence, guess, impossible};
use crate::algebra::{Atom, Dyadic, Hints, Hypothesis, Lemma, Modulus, Polynomial, Translation};
use crate::budget::{Budget, Exhausted};
use crate::claim::{Claim, Goals};
use crate::symbolic::Op;
use crate::trial::Trial;

/// How many of the guesses that the samples allow are tried for one carry.
const MAX_GUESSES: usize = 3;
/// A lemma about one side of a branch names conditions of so many bits at most.
const MAX_GUARD_BITS: usize = 5;

/// So many hints may turn out wrong, before none is given.
const MAX_RETRACTIONS: usize = 4;

/// Which combinations of bits, of those that no sample shows, an attempt tries to rule out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Those that keep a byte from being the mask that it seems to be.
    Masks,
    All,
}

pub struct Attempt<'a> {
    pub translation: Translation<'a>,
    /// The number of lemmas that the proof took, or where it ended and why.
    pub ending: Result<usize, (Option<WordAddress>, String)>,
    /// What could not be proved though no sample contradicts it.
    pub suspects: Vec<Suspect>,
    /// The node whose hint could not be proved.
    wrong_hint: Option<usize>,
}

/// `None` if the claim is about an operation that is no polynomial.
pub fn attempt<'a>(claim: &'a Claim, effort: Effort, budget: &Budget) -> Result<Option<Attempt<'a>>, Exhausted> {
    let mut hints = samples::hints(claim, budget)?;
    for _ in 0..MAX_RETRACTIONS {
        match attempt_with(claim, &hints, effort, budget)? {
            Some(Attempt { wrong_hint: Some(position), .. }) => _ = hints.bits.remove(&position) | hints.masks.remove(&position),
            ended => return Ok(ended),
        }
    }
    attempt_with(claim, &Hints::default(), effort, budget)
}

fn attempt_with<'a>(
    claim: &'a Claim,
    hints: &Hints,
    effort: Effort,
    budget: &Budget,
) -> Result<Option<Attempt<'a>>, Exhausted> {
    let mut translation = Translation::new(&claim.cone, hints, budget)?;
    let Some(goals) = claim.goals(&translation) else { return Ok(None) };
    let hypotheses = claim.hypotheses(&mut translation);
    let samples = Samples::new(claim, &translation, None, budget)?;
    let knowledge = Knowledge::new(&translation.system, &hypotheses, &samples, budget);
    let mut prover = Prover::new(claim, &translation, knowledge);
    let ending = match prover.prove(&goals, effort) {
        Ok(Ok(())) => Ok(prover.knowledge.lemmas.len()),
        Ok(Err(gap)) => Err(gap),
        Err(Exhausted::Interrupted) => return Err(Exhausted::Interrupted),
        Err(exhausted) => {
            let reached = translation.system.definitions.get(prover.knowledge.done);
            let at = reached.map(|definition| claim.cone.nodes[definition.origin].at);
            Err((at, exhausted.to_string()))
        }
    };
    let Prover { suspects, wrong_hint, .. } = prover;
    Ok(Some(Attempt { translation, ending, suspects, wrong_hint }))
}

/// The first instruction that drops a carry which is set in `trial`, and which the result lacks.
/// Nothing is proved for this: every guess that the samples and `trial` allow is taken as right.
pub fn lost_carry(claim: &Claim, trial: &Trial, budget: &Budget) -> Option<WordAddress> {
    let mut translation = Translation::new(&claim.cone, &Hints::default(), budget).ok()?;
    let (goals, hypotheses) = (claim.goals(&translation)?, claim.hypotheses(&mut translation));
    let samples = Samples::new(claim, &translation, Some(trial), budget).ok()?;
    let knowledge = Knowledge::new(&translation.system, &hypotheses, &samples, budget);
    let mut prover = Prover::new(claim, &translation, knowledge);
    for (index, definition) in translation.system.definitions.iter().enumerate() {
        let guard = prover.guard(index);
        let zero = match prover.dropped(index) {
            Some(low) if low == definition.low && prover.is_always_zero(low) => Some((low, low.into())),
            Some(_) => definition.high.zip(guess::guesses(&prover.knowledge, index, &guard).next().map(|it| &it * &guard)),
            None => None,
        };
        if let Some((atom, zero)) = zero {
            let fact = prover.knowledge.note(zero);
            prover.knowledge.solved.insert(atom, fact);
        }
    }
    let (_, left) = congruence::rewrite(&prover.knowledge, &goals.difference, &goals.modulus, false).ok()?;
    let values = samples.all().next()?;
    let mut carries = prover.dropped_carries(&left).map(|(carry, origin)| (carry, claim.cone.nodes[origin]));
    carries.find(|(carry, node)| (values[carry.index()] == 0) == (node.op == Op::Difference)).map(|it| it.1.at)
}

struct Prover<'a> {
    claim: &'a Claim<'a>,
    translation: &'a Translation<'a>,
    knowledge: Knowledge<'a>,
    /// By atom: whether the claim depends on it, and whether on more than a comparison of it.
    is_live: Vec<bool>,
    ends_comparison: Vec<bool>,
    suspects: Vec<Suspect>,
    wrong_hint: Option<usize>,
}

impl<'a> Prover<'a> {
    fn new(claim: &'a Claim, translation: &'a Translation, knowledge: Knowledge<'a>) -> Self {
        let system = &translation.system;
        let mut is_live = vec![false; system.ranges.len()];
        claim.roots().flat_map(|root| translation.values[root].atoms()).for_each(|it| is_live[it.index()] = true);
        let mut ends_comparison = is_live.clone();
        for definition in system.definitions.iter().rev() {
            let has_low = is_live[definition.low.index()];
            if has_low || definition.high.is_some_and(|high| is_live[high.index()]) {
                for atom in definition.sum().atoms() {
                    is_live[atom.index()] = true;
                    ends_comparison[atom.index()] |= has_low;
                }
            }
        }
        Self { claim, translation, knowledge, is_live, ends_comparison, suspects: Vec::new(), wrong_hint: None }
    }

    /// The atom of the definition at `index` that is dropped while the other is used.
    fn dropped(&self, index: usize) -> Option<Atom> {
        let system = &self.translation.system;
        let (low, high) = (system.definitions[index].low, system.definitions[index].high?);
        match [low, high].map(|atom| self.is_live[atom.index()]) {
            [true, false] => Some(high),
            [false, true] if self.ends_comparison[high.index()] || self.is_always_zero(low) => Some(low),
            _ => None,
        }
    }

    fn is_always_zero(&self, atom: Atom) -> bool {
        self.knowledge.samples.all().all(|atoms| atoms[atom.index()] == 0)
    }

    /// The dropped carries in `left`, the earliest first, each with its node.
    fn dropped_carries(&self, left: &Polynomial) -> impl Iterator<Item = (Atom, usize)> {
        let system = &self.translation.system;
        left.atoms().into_iter().filter(|atom| !self.is_live[atom.index()]).filter_map(|atom| {
            let definition = &system.definitions[system.definer(atom)?];
            (definition.high == Some(atom)).then_some((atom, definition.origin))
        })
    }

    /// 1 where the definition at `index` is on the path that is taken, as far as a few bits tell.
    fn guard(&self, index: usize) -> Polynomial {
        let conditions = self.claim.cone.conditions(self.translation.system.definitions[index].origin);
        let products = conditions.take(4 * MAX_GUARD_BITS).scan(Polynomial::from(1), |all, position| {
            *all = &*all * &self.translation.values[position];
            (all.is_of_bits() && all.atoms().len() <= MAX_GUARD_BITS).then(|| all.clone())
        });
        products.last().unwrap_or_else(|| 1.into())
    }

    fn prove(&mut self, goals: &Goals, effort: Effort) -> Result<Result<(), (Option<WordAddress>, String)>, Exhausted> {
        let (nodes, values, system) = (&self.claim.cone.nodes, &self.translation.values, &self.translation.system);
        self.tighten_top_bytes()?;
        let mut surveyed = 0;
        for (index, definition) in system.definitions.iter().enumerate() {
            self.knowledge.done = index;
            // A value of a few bits matters once it meets bytes, which is where a definition is made.
            for node in nodes.get(surveyed..=definition.origin).unwrap_or_default() {
                let meets_bytes = node.operands.iter().any(|&operand| !values[operand].is_of_bits());
                for value in node.operands.iter().map(|&operand| &values[operand]) {
                    if meets_bytes && value.is_of_bits() && value.terms().iter().any(|term| term.0.len() > 1) {
                        impossible::survey(&mut self.knowledge, value, effort == Effort::All)?;
                    }
                }
            }
            surveyed = surveyed.max(definition.origin + 1);
            if crate::dbg() > 1 { eprintln!("def {index} @{:x} {:?}: {}", nodes[definition.origin].at.0 * 2, system.range(definition.low), crate::show(&definition.equation)); } //DBG
            let last = definition.high.unwrap_or(definition.low);
            if system.obligations.binary_search(&last).is_err() {
                self.explain(index)?;
                continue;
            }
            let fixed = if definition.high.is_none() { definition.sum().atoms() } else { Vec::new() };
            let lemma = Search::zero(&mut self.knowledge, &last.into(), &fixed)?;
            if !self.solve(last, lemma) {
                self.wrong_hint = Some(definition.origin);
                let reason = "no bound shows that the byte which it computes is a bit or a mask";
                return Ok(Err((Some(nodes[definition.origin].at), reason.into())));
            }
        }
        self.knowledge.done = system.definitions.len();

        let (mut steps, left) = congruence::rewrite(&self.knowledge, &goals.difference, &goals.modulus, false)?;
        if crate::dbg() > 0 { eprintln!("LEFT {}", crate::show(&left)); } //DBG
        if !goals.modulus.divides(&left) && !congruence::rule_out(&mut self.knowledge, &left, &goals.modulus, &mut steps)? {
            return Ok(Err(self.describe(&left, &goals.modulus)));
        }
        let mut is_accepted = self.knowledge.checker.owes_nothing()
            && self.knowledge.checker.is_multiple(&goals.difference, &goals.modulus, &steps);
        if let Some(excess) = &goals.excess {
            let Some(derivation) = Search::at_most_zero(&mut self.knowledge, excess, &[])? else {
                self.suspects.push(Suspect::excess());
                return Ok(Err((None, "the result is congruent to the right one, but no bound shows that it is small enough".into())));
            };
            is_accepted &= self.knowledge.checker.is_at_most_zero(excess, &derivation);
        }
        Ok(is_accepted.then_some(()).ok_or((None, "the checker did not accept the steps that were found".into())))
    }

    /// An operand below 2^255 has a top byte below 128, which a local bound can use.
    fn tighten_top_bytes(&mut self) -> Result<(), Exhausted> {
        for hypothesis in self.knowledge.hypotheses {
            if let Hypothesis::NotNegative(room) = hypothesis
                && let [(one, bound), .., (top, weight)] = room.terms()
                && let Some(inverse) = weight.inverse().filter(|_| one.is_empty() && bound.is_positive())
                && let max @ ..255 = (bound * &-&inverse).approximate().next_down().floor() as i64
            {
                for max in [max, max + 1] {
                    let goal = &Polynomial::from(top[0]) - &max.into();
                    if let Some(derivation) = Search::at_most_zero(&mut self.knowledge, &goal, &[])?
                        && self.knowledge.checker.tighten(top[0], max, &derivation)
                    {
                        self.knowledge.ranges[top[0].index()].1 = max;
                    }
                }
            }
        }
        Ok(())
    }

    /// Looks for a lemma about what the definition at `index` drops.
    fn explain(&mut self, index: usize) -> Result<(), Exhausted> {
        let definition = &self.translation.system.definitions[index];
        let (Some(dropped), Some(high)) = (self.dropped(index), definition.high) else { return Ok(()) };
        if dropped == definition.low && self.is_always_zero(dropped) {
            let modulus = Modulus::Constant(Dyadic::power(definition.width));
            let (steps, left) = congruence::rewrite(&self.knowledge, &dropped.into(), &modulus, true)?;
            if left.is_zero() && self.solve(dropped, Some(Lemma::Divisible(dropped, definition.width, steps))) {
                return Ok(());
            }
        }
        let mut unproved = None;
        let mut guards = vec![1.into(), self.guard(index)];
        guards.dedup();
        for guard in guards {
            for tried in 0..MAX_GUESSES {
                let Some(difference) = guess::guesses(&self.knowledge, index, &guard).nth(tried) else { break };
                let zero = &difference * &guard;
                let lemma = Search::zero(&mut self.knowledge, &zero, &guard.atoms())?;
                if crate::dbg() > 1 || crate::dbg() > 0 && lemma.is_none() { eprintln!("  lemma @{:x} {} : {}", self.claim.cone.nodes[definition.origin].at.0 * 2, crate::show(&zero), lemma.is_some()); } //DBG
                if self.solve(high, lemma) {
                    return Ok(());
                }
                unproved = unproved.filter(|_| tried > 0).or(Some((zero, guard.clone())));
            }
        }
        self.suspects.extend(unproved.into_iter().flat_map(|(zero, guard)| Suspect::carry(index, &zero, &guard)));
        Ok(())
    }

    fn solve(&mut self, atom: Atom, lemma: Option<Lemma>) -> bool {
        let fact = lemma.and_then(|lemma| self.knowledge.establish(&lemma));
        self.knowledge.solved.extend(fact.map(|fact| (atom, fact)));
        fact.is_some()
    }

    /// Says what keeps `left` from vanishing, and keeps the suspects that bear on it.
    fn describe(&mut self, left: &Polynomial, modulus: &Modulus) -> (Option<WordAddress>, String) {
        let (system, atoms) = (&self.translation.system, left.atoms());
        self.suspects.sort_by_key(|suspect| !suspect.bears_on(&atoms, system));
        let bits: Vec<_> = atoms.iter().copied().filter(|atom| atom.is_bit()).collect();
        let unseen = impossible::cases(&bits).into_iter().flatten().filter(|case| !self.knowledge.samples.show(case));
        let wrong: Vec<_> = unseen.filter(|case| !modulus.divides(&left.within(case))).take(16).collect();
        self.suspects.extend(wrong.iter().map(|case| Suspect::combination(case, system)));
        let at = |origin: usize| Some(self.claim.cone.nodes[origin].at);
        match self.dropped_carries(left).next() {
            Some((_, origin)) => (at(origin), "it drops a carry, and no bound shows that this does no harm".into()),
            None => {
                let origin = atoms.iter().find_map(|&atom| system.definer(atom)).map(|it| system.definitions[it].origin);
                (origin.and_then(at), format!("{} terms of the equation do not cancel", left.terms().len()))
            }
        }
    }
}
