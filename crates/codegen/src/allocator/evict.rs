//! Which values leave the registers: those needed last (Belady's rule), with a bias towards those
//! that memory already holds.

use super::REGISTERS;
use crate::builder::{Reg, X, Y};
use crate::ir::{Code, Hints, Input, Kind, Step, Value};

/// A value is in memory alone between two steps that use it.
#[derive(Clone, Copy, Debug)]
pub struct Absence {
    pub value: Value,
    pub after: usize,
    pub before: usize,
}

const NEVER: usize = usize::MAX;

/// The steps at which a step's values are next read.
#[derive(Clone, Copy)]
struct NextReads {
    reads: [usize; 2],
    writes: [usize; 2],
}

struct Evictor<'a> {
    code: &'a Code,
    /// The values in registers, each with the absence that it would have.
    present: Vec<Absence>,
    /// By value: the step until which it can be fetched without being stored first.
    stored_until: Vec<usize>,
    last_load_through_y: usize,
    absences: Vec<Absence>,
}

pub fn absences(code: &Code) -> Vec<Absence> {
    let mut evictor = Evictor {
        code,
        present: Vec::new(),
        stored_until: vec![0; code.pins.len()],
        last_load_through_y: code.last_load_through_y().map_or(0, |(last, _)| last),
        absences: Vec::new(),
    };
    for (now, (step, next)) in code.steps.iter().zip(next_reads(code)).enumerate() {
        evictor.step(now, step, next);
    }
    evictor.absences
}

fn next_reads(code: &Code) -> Vec<NextReads> {
    let mut next = vec![NEVER; code.pins.len()];
    let mut all = Vec::with_capacity(code.steps.len());
    for (now, step) in code.steps.iter().enumerate().rev() {
        let of = |value: Option<Value>| value.map_or(NEVER, |value| next[value.index()]);
        all.push(NextReads { reads: step.reads.map(of), writes: step.writes.map(of) });
        step.reads().for_each(|value| next[value.index()] = now);
    }
    all.reverse();
    all
}

impl Evictor<'_> {
    fn step(&mut self, now: usize, step: &Step, next: NextReads) {
        // The step's own operands stand aside, so that none of them is evicted.
        self.present.retain(|absence| absence.before != now);
        let reads = if step.reads[0] == step.reads[1] { &step.reads[..1] } else { &step.reads };
        let dies = next.reads.map(|next| next == NEVER);
        let writes = match step.kind {
            Kind::Alu(alu) if dies[0] || alu.commutes() && dies[1] => 0,
            _ => step.writes().count(),
        };
        while self.present.len() + reads.iter().flatten().count() + writes > REGISTERS {
            self.evict(now, step.hints);
        }
        let reads = reads.iter().zip(next.reads);
        for (&value, before) in reads.chain(step.writes.iter().zip(next.writes)) {
            if let Some(value) = value.filter(|_| before != NEVER) {
                self.present.push(Absence { value, after: now, before });
            }
        }
        match (step.kind, step.reads[0], step.writes[0]) {
            (Kind::Store(_), Some(value), _) => self.stored_until[value.index()] = NEVER,
            (Kind::Load(Input::Y, _), _, Some(value)) if step.hints.hold_y => {
                self.stored_until[value.index()] = self.last_load_through_y;
            }
            _ => {}
        }
    }

    fn evict(&mut self, now: usize, hints: Hints) {
        let weight_if_stored = if hints.thrifty { 16 } else { 2 };
        let gain = |absence: &&Absence| {
            let weight = if absence.before < self.stored_until[absence.value.index()] {
                weight_if_stored
            } else {
                1
            };
            (absence.before - now) * weight
        };
        let code = self.code;
        let is_in =
            |pair: Reg, value: Value| code.pins[value.index()].map(Reg::high) == Some(pair.high());
        let movable = |absence: &&Absence| {
            code.steps[absence.before].kind != Kind::Yield
                && !(hints.hold_y && is_in(Y, absence.value))
        };
        let victim = self.present.iter().filter(movable).max_by_key(gain);
        let victim = victim.expect("some value can wait in memory").value;

        // X changes as it loads, so its two bytes are only good together.
        let leaves = |absence: &mut Absence| {
            absence.value == victim || is_in(X, victim) && is_in(X, absence.value)
        };
        for absence in self.present.extract_if(.., leaves) {
            let until = &mut self.stored_until[absence.value.index()];
            if absence.before >= *until {
                *until = NEVER;
            }
            self.absences.push(absence);
        }
    }
}
