//! Writes out the stores and fetches of absent values, and the seeks of X.
//!
//! A fetched value gets a new name, so that every value keeps one place for all its life.

use super::Misfit;
use super::evict::Absence;
use super::slots::Homes;
use crate::builder::X;
use crate::ir::{Code, Input, Kind, Slot, Step, Value};

/// How far X is from the start of its operand.
#[derive(Default)]
struct Cursor {
    offset: u8,
    /// Of the copy in memory.
    stored: u8,
}

pub fn lower(mut code: Code, absences: &[Absence], homes: &Homes) -> Result<Code, Misfit> {
    let steps = std::mem::take(&mut code.steps);
    let (mut leaving, mut returning) = (absences.to_vec(), absences.to_vec());
    leaving.sort_by_key(|absence| std::cmp::Reverse(absence.after));
    returning.sort_by_key(|absence| std::cmp::Reverse(absence.before));
    let home = |value: Value| homes.slots[value.index()].expect("an absent value has a home");

    let mut names: Vec<Option<Value>> = vec![None; code.pins.len()];
    let mut stored = vec![false; code.pins.len()];
    let mut x = Cursor::default();
    for (now, (&step, needs_carry)) in steps.iter().zip(carry_liveness(&steps)).enumerate() {
        while let Some(Absence { value, .. }) = returning.pop_if(|next| next.before == now) {
            let pin = code.pins[value.index()];
            let name = *names[value.index()].insert(code.value(pin));
            code.steps.push(Step::new(Kind::Fetch(home(value)), &[], &[name]));
            if pin == Some(X) {
                x.offset = x.stored;
            }
        }
        let name = |value: Value| names[value.index()].unwrap_or(value);
        let reads = step.reads.map(|value| value.map(name));
        match (step.kind, step.reads[0]) {
            (Kind::Load(Input::X, index), _) => {
                if index != x.offset {
                    if needs_carry {
                        return Err(Misfit::SeekInChain);
                    }
                    code.steps.push(Step::new(Kind::Seek(index as i8 - x.offset as i8), &[], &[]));
                }
                x.offset = index + 1;
            }
            (Kind::Store(_), Some(value)) => stored[value.index()] = true,
            _ => {}
        }
        code.steps.push(Step { reads, ..step });
        while let Some(Absence { value, .. }) = leaving.pop_if(|next| next.after == now) {
            let is_stored = std::mem::replace(&mut stored[value.index()], true);
            if !is_stored && !matches!(home(value), Slot::Input(_)) {
                code.steps.push(Step::new(Kind::Store(home(value)), &[value], &[]));
                if code.pins[value.index()] == Some(X) {
                    x.stored = x.offset;
                }
            }
        }
    }
    Ok(code)
}

/// Whether the carry matters before each step.
fn carry_liveness(steps: &[Step]) -> Vec<bool> {
    let mut live = vec![false; steps.len() + 1];
    for (now, step) in steps.iter().enumerate().rev() {
        live[now] = step.kind.needs_carry(live[now + 1]);
    }
    live
}
