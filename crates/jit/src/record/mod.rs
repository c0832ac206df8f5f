//! Records a trace, by following the likely path and running the semantics on expressions.

mod carried;
mod detour;
mod foresight;
mod guards;
mod recorder;
mod scripts;
mod walk;

use std::ops::Range;

use avrprof_isa::WordAddress;
use avrprof_sim::Machine;

use crate::select::Selector;
use crate::trace::Trace;
use recorder::Recorder;

/// What recording needs to know beyond the machine.
pub struct Hints<'a> {
    pub selector: &'a Selector,
    /// The registers that may be taken to be zero at the head, a bit for each.
    pub zeros: u32,
    /// The length at which a trace ends.
    pub cycles: u32,
}

/// The trace from `head`. `None` if its first instruction is one for the interpreter.
pub fn record(machine: &mut Machine, head: WordAddress, hints: &Hints<'_>) -> Option<Trace> {
    let first = record_with(machine, head, hints, &[])?;
    if !first.loops() {
        return Some(first);
    }
    // Now that it is known what one lap hands to the next, the lap is recorded again.
    record_with(machine, head, hints, &carried::groups(&first)).filter(Trace::loops).or(Some(first))
}

/// With each of `groups` of places carried from lap to lap.
fn record_with(
    machine: &mut Machine,
    head: WordAddress,
    hints: &Hints<'_>,
    groups: &[Range<usize>],
) -> Option<Trace> {
    let (config, program) = machine.config_and_program();
    let mut recorder = Recorder::new(config, program, head, hints.zeros);
    let values: Vec<_> = groups.iter().map(|group| recorder.carry_in(group.clone())).collect();
    let (mut recorder, target, chance) = walk::follow(recorder, hints);
    let carried =
        groups.iter().zip(values).map(|(group, value)| recorder.carry_out(group.clone(), value));
    let carried = carried.collect();
    let mut trace = recorder.finish(target, carried, chance)?;
    trace.graph.finish();
    scripts::gather(&mut trace);
    Some(trace)
}
