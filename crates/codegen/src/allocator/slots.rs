//! Where absent values wait.

use std::cmp::Reverse;

use super::Misfit;
use super::evict::Absence;
use crate::builder::MOST_DISPLACEMENT;
use crate::ir::{Code, Input, Kind, Slot, Value};

pub struct Homes {
    /// By value.
    pub slots: Vec<Option<Slot>>,
    pub stack_bytes: usize,
}

/// A slot, and the step from which it is taken.
type Vacancy = (Slot, usize);

pub fn place(code: &Code, absences: &[Absence]) -> Result<Homes, Misfit> {
    let mut slots = vec![None; code.pins.len()];
    let mut result = Vec::new();
    let mut stack_from = None;
    for (now, step) in code.steps.iter().enumerate() {
        match (step.kind, step.reads[0]) {
            (Kind::Store(slot), Some(value)) => {
                slots[value.index()] = Some(slot);
                result.push((slot, now));
            }
            (Kind::PointAtStack, _) => stack_from = Some(now),
            _ => {}
        }
    }
    leave_in_input(code, absences, &mut slots);
    let stays = stays(absences, &slots);
    let most = stack_from.map_or(0, |_| MOST_DISPLACEMENT);
    let attempt = |stack_bytes| pack(&stays, &result, stack_bytes, stack_from.unwrap_or(0));
    let mut homes = attempt(most).map_err(Misfit::Homeless)?;
    // A binary search for the least stack that will do.
    let (mut untried, mut stack_bytes) = (0..most, most);
    while !untried.is_empty() {
        let middle = untried.start.midpoint(untried.end);
        match attempt(middle) {
            Ok(tighter) => (homes, stack_bytes, untried.end) = (tighter, middle, middle),
            Err(_) => untried.start = middle + 1,
        }
    }
    homes.into_iter().for_each(|(value, slot)| slots[value.index()] = Some(slot));
    Ok(Homes { slots, stack_bytes })
}

/// A byte of the input at Y needs no other home if Y is there whenever the byte returns.
fn leave_in_input(code: &Code, absences: &[Absence], slots: &mut [Option<Slot>]) {
    let Some((last, pointer)) = code.last_load_through_y() else { return };
    for step in &code.steps {
        if let (Kind::Load(Input::Y, index), Some(value)) = (step.kind, step.writes[0]) {
            slots[value.index()] = Some(Slot::Input(index));
        }
    }
    let of_pointer = |absence: &&Absence| pointer.contains(&Some(absence.value));
    let away: Vec<_> = absences.iter().filter(of_pointer).collect();
    for &Absence { value, before, .. } in absences {
        let is_away = |pointer: &&Absence| (pointer.after + 1..=pointer.before).contains(&before);
        if before > last || away.iter().any(is_away) {
            slots[value.index()].take_if(|slot| matches!(slot, Slot::Input(_)));
        }
    }
}

/// For each value that needs a slot, the span of all its absences. The last to end is first.
fn stays(absences: &[Absence], slots: &[Option<Slot>]) -> Vec<Absence> {
    let mut stays = absences.to_vec();
    stays.retain(|absence| slots[absence.value.index()].is_none());
    stays.sort_by_key(|absence| (absence.value.index(), absence.after));
    stays.dedup_by(|later, first| {
        let same = later.value == first.value;
        if same {
            first.before = later.before;
        }
        same
    });
    stays.sort_by_key(|stay| Reverse(stay.before));
    stays
}

/// Works backwards in time, which makes all vacant slots equally good. The stack is preferred,
/// since only the result can take what is stored before `stack_from`. Fails with a count.
fn pack(
    stays: &[Absence],
    result: &[Vacancy],
    stack_bytes: usize,
    stack_from: usize,
) -> Result<Vec<(Value, Slot)>, usize> {
    let stack = (0..stack_bytes).map(|index| (Slot::Stack(index as u8), usize::MAX));
    let mut vacancies: Vec<Vacancy> = stack.chain(result.iter().copied()).collect();
    let mut homes = Vec::new();
    for stay in stays {
        let usable = if stay.after < stack_from { stack_bytes } else { 0 };
        let vacancy = vacancies[usable..].iter_mut().find(|(_, taken)| *taken >= stay.before);
        if let Some((slot, taken)) = vacancy {
            *taken = stay.after;
            homes.push((stay.value, *slot));
        }
    }
    match stays.len() - homes.len() {
        0 => Ok(homes),
        homeless => Err(homeless),
    }
}
