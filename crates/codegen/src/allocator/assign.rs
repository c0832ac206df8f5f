//! Gives each value a register, by a beam search for the fewest moves.
//!
//! Most steps can use any register, so the difficulty is pairs: a product leaves r1:r0 in one
//! cycle only if an aligned pair is free. The search prefers states in which values that end at
//! about the same time share a pair. A step with an immediate needs a register from r16 up, and
//! moves another value down if none is free.

use super::evict::REGISTERS;
use super::lifetimes::Lifetimes;
use crate::arithmetic::Class;
use crate::ir::{Code, Operation, Step, Value};

/// The states kept after a decision, times the steps: short code gets a wide beam.
const EFFORT: usize = 60_000;
const WIDEST_BEAM: usize = 128;

/// What a move counts against a state, in the units of [`wait`].
const MOVE: u32 = 2048;

/// The pairs in order of preference: first those that a C function need not save.
const PAIRS: [usize; REGISTERS / 2] = [18, 20, 22, 24, 16, 14, 12, 10, 8, 6, 4, 2, 26, 28, 0];
const UPPER_PAIRS: [usize; 7] = [18, 20, 22, 24, 16, 26, 28];

/// Something that needs a register chosen.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// Moves both halves of r1:r0 to a free pair, if there is one.
    VacateProductPair,
    /// Moves a register's value elsewhere, if it has one.
    Vacate(usize),
    /// Moves [`RegisterFile::longest_upper`] below r16, if the step would find no upper register.
    VacateUpper,
    /// Runs a step, and places its result.
    Run,
}

#[derive(Clone, Copy, Debug)]
pub struct Decision {
    pub now: usize,
    pub task: Task,
    pub register: Option<usize>,
}

pub struct Assignment {
    pub decisions: Vec<Decision>,
    pub moves: u32,
}

/// What each register holds.
#[derive(Clone, Copy, Default)]
pub struct RegisterFile {
    values: [Option<Value>; REGISTERS],
    /// When each is free again; zero if it is now.
    releases: [u16; REGISTERS],
    moves: u32,
}

impl RegisterFile {
    pub fn find(&self, value: Value) -> usize {
        self.values.iter().position(|&held| held == Some(value)).expect("an operand is at hand")
    }

    /// The one of r16 to r25 that stays taken longest. X and Y are left alone, as they may be pointers.
    pub fn longest_upper(&self) -> usize {
        (16..26).max_by_key(|&register| self.releases[register]).expect("the range is not empty")
    }

    fn is_free(&self, register: usize) -> bool {
        self.values[register].is_none()
    }

    fn set(&mut self, register: usize, value: Option<Value>, lifetimes: &Lifetimes) {
        self.values[register] = value;
        self.releases[register] = value.map_or(0, |value| lifetimes.release(value));
    }

    fn shift(&mut self, from: usize, to: usize) {
        self.values.swap(from, to);
        self.releases.swap(from, to);
    }

    pub fn apply(&mut self, decision: Decision, step: &Step, lifetimes: &Lifetimes) {
        let Decision { now, task, register } = decision;
        match (task, register) {
            (Task::VacateProductPair, Some(pair)) => {
                self.shift(0, pair);
                self.shift(1, pair + 1);
                self.moves += 1;
            }
            (Task::Vacate(from), Some(to)) => {
                self.shift(from, to);
                self.moves += 1;
            }
            (Task::VacateUpper, Some(to)) => {
                self.shift(self.longest_upper(), to);
                self.moves += 1;
            }
            (Task::Run, _) => {
                let copies = register.is_some_and(|register| self.is_free(register));
                self.moves += u32::from(copies && matches!(step.operation, Operation::Alu(_)));
                let [x, y] = step.reads;
                for value in [x, y.filter(|_| y != x)].into_iter().flatten() {
                    if lifetimes.ends_at(value, now) {
                        self.set(self.find(value), None, lifetimes);
                    }
                }
                for (value, register) in step.writes().zip(register.unwrap_or(0)..) {
                    let value = Some(value).filter(|&value| !lifetimes.ends_at(value, now));
                    self.set(register, value, lifetimes);
                }
            }
            (_, None) => {}
        }
    }

    /// Offers each free register of `pairs` that differs from the others in a way that matters.
    fn offer_free(&self, pairs: &[usize], whole: bool, offer: &mut impl FnMut(usize)) {
        let mut offered_plain_pair = false;
        for &pair in pairs {
            match (self.is_free(pair), self.is_free(pair + 1)) {
                (true, true) if !(2..26).contains(&pair) => offer(pair),
                (true, true) if !std::mem::replace(&mut offered_plain_pair, true) => offer(pair),
                (true, false) if !whole => offer(pair),
                (false, true) if !whole => offer(pair + 1),
                _ => {}
            }
        }
    }
}

/// The cost of a pair that stays taken for `steps`: about 256 log2(steps + 1).
fn wait(steps: u16) -> u32 {
    let steps = u32::from(steps) + 1;
    let power = steps.ilog2();
    256 * power + ((steps << 8) >> power) - 256
}

struct Search<'a> {
    code: &'a Code,
    lifetimes: &'a Lifetimes,
    /// Each state, with its last entry in `history`.
    beam: Vec<(RegisterFile, usize)>,
    width: usize,
    /// Decisions, each with the entry before it.
    history: Vec<(Decision, usize)>,
    /// For each step, when r1:r0, X and Y are next claimed.
    claims: Vec<[u16; 3]>,
}

const CLAIMED_PAIRS: [usize; 3] = [0, 26, 28];
const START: usize = usize::MAX;

pub fn assign(code: &Code, lifetimes: &Lifetimes) -> Assignment {
    let beam = vec![(RegisterFile::default(), START)];
    let width = (EFFORT / code.steps.len()).clamp(1, WIDEST_BEAM);
    let mut search =
        Search { code, lifetimes, beam, width, history: Vec::new(), claims: claims(code) };
    for (now, step) in code.steps.iter().enumerate() {
        if step.operation.claims_product_pair() {
            search.decide(now, Task::VacateProductPair);
            search.decide(now, Task::Vacate(0));
            search.decide(now, Task::Vacate(1));
        }
        for pin in step.writes().filter_map(|value| code.pins[value.index()]) {
            search.decide(now, Task::Vacate(pin.index()));
        }
        if step.operation.class() == Class::Upper {
            search.decide(now, Task::VacateUpper);
        }
        search.decide(now, Task::Run);
    }
    let best = search.beam.iter().min_by_key(|(file, _)| file.moves);
    let &(RegisterFile { moves, .. }, mut entry) = best.expect("the beam is never empty");
    let mut decisions = Vec::new();
    while let Some(&(decision, before)) = search.history.get(entry) {
        decisions.push(decision);
        entry = before;
    }
    decisions.reverse();
    Assignment { decisions, moves }
}

fn claims(code: &Code) -> Vec<[u16; 3]> {
    let mut claims = vec![[u16::MAX; 3]; code.steps.len()];
    for (now, step) in code.steps.iter().enumerate().skip(1).rev() {
        claims[now - 1] = claims[now];
        let pin = step.writes[0].and_then(|value| code.pins[value.index()]);
        let pair =
            pin.map(|pin| pin.index() & !1).or(step.operation.claims_product_pair().then_some(0));
        if let Some(which) = CLAIMED_PAIRS.iter().position(|&claimed| Some(claimed) == pair) {
            claims[now - 1][which] = now as u16;
        }
    }
    claims
}

impl Search<'_> {
    fn decide(&mut self, now: usize, task: Task) {
        let step = &self.code.steps[now];
        let mut options = Vec::with_capacity(4 * self.width);
        for (state, (file, _)) in self.beam.iter().enumerate() {
            let before = options.len();
            self.offer(file, now, task, &mut |register| options.push((state, Some(register))));
            if options.len() == before {
                options.push((state, None));
            }
        }
        let advance = |(state, register): (usize, Option<usize>)| {
            let (mut file, entry) = self.beam[state];
            let decision = Decision { now, task, register };
            file.apply(decision, step, self.lifetimes);
            (file, decision, entry)
        };
        if !matches!(task, Task::Run) && options.iter().all(|(_, register)| register.is_none()) {
            return;
        }
        let successors: Vec<_> = options.into_iter().map(advance).collect();
        let mut order: Vec<_> = (0..successors.len()).map(|index| (0, index)).collect();
        if successors.len() > self.beam.len() {
            order
                .iter_mut()
                .for_each(|(score, index)| *score = self.score(&successors[*index].0, now));
            order.sort_unstable();
            // States of one score are nearly always the same but for the names of their pairs.
            order.dedup_by_key(|(score, _)| *score);
            order.truncate(self.width);
        }
        self.beam.clear();
        for (_, index) in order {
            let (file, decision, entry) = successors[index];
            self.beam.push((file, self.history.len()));
            self.history.push((decision, entry));
        }
    }

    /// Offers every register that `task` could choose.
    fn offer(&self, file: &RegisterFile, now: usize, task: Task, offer: &mut impl FnMut(usize)) {
        let step = &self.code.steps[now];
        let outside_product = &PAIRS[..PAIRS.len() - 1];
        let class = step.operation.class();
        // The registers of the operands that the step may overwrite with its result.
        let in_place = || {
            let operands = self.lifetimes.overwritable(now, step);
            operands.map(|value| Some(file.find(value?)).filter(|&it| class.has(it)))
        };
        match (task, step.writes[0]) {
            (Task::VacateProductPair, _) if !file.is_free(0) && !file.is_free(1) => {
                file.offer_free(outside_product, true, offer);
            }
            (Task::Vacate(register), _) if !file.is_free(register) => {
                // A step that writes a whole pair may have vacated the other half already.
                let pair_is_claimed = step.writes[1].is_some();
                let pairs = if register < 2 { outside_product } else { &PAIRS };
                file.offer_free(pairs, false, &mut |to| {
                    if !(pair_is_claimed && to / 2 == register / 2) {
                        offer(to);
                    }
                });
            }
            (Task::VacateUpper, _)
                if in_place() == [None; 2] && !(16..REGISTERS).any(|it| file.is_free(it)) =>
            {
                file.offer_free(&PAIRS, false, offer);
            }
            (Task::Run, Some(_)) if step.operation == Operation::Mul => offer(0),
            (Task::Run, Some(result)) => match (self.code.pins[result.index()], in_place()) {
                (Some(pin), _) => offer(pin.index()),
                (None, [None, None]) if class == Class::Upper => {
                    file.offer_free(&UPPER_PAIRS, false, offer)
                }
                (None, [None, None]) => file.offer_free(&PAIRS, false, offer),
                (None, registers) => registers.into_iter().flatten().for_each(offer),
            },
            _ => {}
        }
    }

    fn score(&self, file: &RegisterFile, now: usize) -> u32 {
        let mut score = MOVE * file.moves;
        for pair in file.releases[2..].chunks_exact(2) {
            score += wait(pair[0].max(pair[1]).saturating_sub(now as u16));
        }
        for (pair, claim) in CLAIMED_PAIRS.into_iter().zip(self.claims[now]) {
            let overstay = [pair, pair + 1].map(|register| file.releases[register] > claim);
            score += MOVE
                * match pair {
                    0 => u32::from(overstay[0] || overstay[1]),
                    _ => u32::from(overstay[0]) + u32::from(overstay[1]),
                };
        }
        score
    }
}
