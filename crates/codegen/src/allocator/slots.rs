//! Gives each spilled value a spill slot: a byte of its input, of the result, or of the stack.

use std::cmp::Reverse;

use super::error::AllocationError;
use super::evict::SpillInterval;
use crate::builder::MOST_DISPLACEMENT;
use crate::ir::{Code, Input, Operation, Slot, Value};

pub struct SpillSlots {
    /// By value.
    pub slots: Vec<Option<Slot>>,
    pub stack_bytes: usize,
}

/// A slot, and the step from which it is taken.
type Vacancy = (Slot, usize);

pub fn place(code: &Code, spills: &[SpillInterval]) -> Result<SpillSlots, AllocationError> {
    let mut slots = vec![None; code.pins.len()];
    let mut result = Vec::new();
    let mut stack_from = None;
    for (now, step) in code.steps.iter().enumerate() {
        match (step.operation, step.reads[0]) {
            (Operation::Store(slot), Some(value)) => {
                slots[value.index()] = Some(slot);
                result.push((slot, now));
            }
            (Operation::PointAtStack, _) => stack_from = Some(now),
            _ => {}
        }
    }
    leave_in_input(code, spills, &mut slots);
    let intervals = intervals(spills, &slots);
    let most = stack_from.map_or(0, |_| MOST_DISPLACEMENT);
    let attempt = |stack_bytes| pack(&intervals, &result, stack_bytes, stack_from.unwrap_or(0));
    let mut placed = attempt(most).map_err(AllocationError::NoSpillSlot)?;
    // A binary search for the least stack that will do.
    let (mut untried, mut stack_bytes) = (0..most, most);
    while !untried.is_empty() {
        let middle = untried.start.midpoint(untried.end);
        match attempt(middle) {
            Ok(tighter) => (placed, stack_bytes, untried.end) = (tighter, middle, middle),
            Err(_) => untried.start = middle + 1,
        }
    }
    placed.into_iter().for_each(|(value, slot)| slots[value.index()] = Some(slot));
    Ok(SpillSlots { slots, stack_bytes })
}

/// A byte of the input at Y needs no spill slot if Y is there whenever the byte returns.
fn leave_in_input(code: &Code, spills: &[SpillInterval], slots: &mut [Option<Slot>]) {
    let Some((last, pointer)) = code.last_load_through_y() else { return };
    for step in &code.steps {
        if let (Operation::Load(Input::Y, index), Some(value)) = (step.operation, step.writes[0]) {
            slots[value.index()] = Some(Slot::Input(index));
        }
    }
    let of_pointer = |spill: &&SpillInterval| pointer.contains(&Some(spill.value));
    let away: Vec<_> = spills.iter().filter(of_pointer).collect();
    for &SpillInterval { value, before, .. } in spills {
        let is_away =
            |pointer: &&SpillInterval| (pointer.after + 1..=pointer.before).contains(&before);
        if before > last || away.iter().any(is_away) {
            slots[value.index()].take_if(|slot| matches!(slot, Slot::Input(_)));
        }
    }
}

/// For each value that needs a slot, the span of all its spills. The last to end is first.
fn intervals(spills: &[SpillInterval], slots: &[Option<Slot>]) -> Vec<SpillInterval> {
    let mut intervals = spills.to_vec();
    intervals.retain(|spill| slots[spill.value.index()].is_none());
    intervals.sort_by_key(|spill| (spill.value.index(), spill.after));
    intervals.dedup_by(|later, first| {
        let same = later.value == first.value;
        if same {
            first.before = later.before;
        }
        same
    });
    intervals.sort_by_key(|interval| Reverse(interval.before));
    intervals
}

/// Works backwards in time, which makes all vacant slots equally good. The stack is preferred,
/// since only the result can take what is stored before `stack_from`. Fails with a count.
fn pack(
    intervals: &[SpillInterval],
    result: &[Vacancy],
    stack_bytes: usize,
    stack_from: usize,
) -> Result<Vec<(Value, Slot)>, usize> {
    let stack = (0..stack_bytes).map(|index| (Slot::Stack(index as u8), usize::MAX));
    let mut vacancies: Vec<Vacancy> = stack.chain(result.iter().copied()).collect();
    let mut placed = Vec::new();
    for interval in intervals {
        let usable = if interval.after < stack_from { stack_bytes } else { 0 };
        let vacancy = vacancies[usable..].iter_mut().find(|(_, taken)| *taken >= interval.before);
        if let Some((slot, taken)) = vacancy {
            *taken = interval.after;
            placed.push((interval.value, *slot));
        }
    }
    match intervals.len() - placed.len() {
        0 => Ok(placed),
        unplaced => Err(unplaced),
    }
}
