//! Records a trace by following the likely path and running the semantics on expressions.
//!
//! Nothing is executed: the profile's counts say which way each branch usually goes. `walk` chooses
//! the path with the help of `heuristics`, and `recorder` turns each instruction into expressions and
//! steps. The other modules each add one thing: guards, if-conversion, liveness, loop-carried values
//! and call summaries.

mod carried;
mod guards;
mod heuristics;
mod if_conversion;
mod liveness;
mod recorder;
mod summaries;
mod walk;

use std::ops::Range;

use avrprof_isa::WordAddress;
use avrprof_report::engine::Optimization;
use avrprof_sim::Machine;
pub use liveness::LOOKAHEAD_CYCLES;
pub use recorder::Hints;
use recorder::Recorder;

use crate::trace::Trace;

/// Records the trace from `head`. Returns `None` if the first instruction cannot be compiled.
pub fn record(machine: &mut Machine, head: WordAddress, hints: &Hints<'_>) -> Option<Trace> {
    let first = record_with(machine, head, hints, &[])?;
    if !first.loops() || !hints.optimizations.has(Optimization::RegisterPromotion) {
        return Some(first);
    }
    // The first recording shows what one iteration hands to the next, and the second uses that.
    record_with(machine, head, hints, &carried::groups(&first)).filter(Trace::loops).or(Some(first))
}

/// Records with each of `groups` of places as one loop-carried value.
fn record_with(
    machine: &mut Machine,
    head: WordAddress,
    hints: &Hints<'_>,
    groups: &[Range<usize>],
) -> Option<Trace> {
    let (config, program) = machine.config_and_program();
    let mut recorder = Recorder::new(config, program, head, hints);
    let values: Vec<_> = groups.iter().map(|group| recorder.carry_in(group.clone())).collect();
    let (mut recorder, target, chance) = walk::follow(recorder);
    let carried =
        groups.iter().zip(values).map(|(group, value)| recorder.carry_out(group.clone(), value));
    let carried = carried.collect();
    let mut trace = recorder.finish(target, carried, chance)?;
    if hints.optimizations.has(Optimization::CallSummaries) {
        summaries::gather(&mut trace, &machine.program);
    }
    Some(trace)
}
