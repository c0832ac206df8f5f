//! Replaces the log entries of inlined calls with call summaries.
//!
//! If no if-converted branch with unequal arms lies between a call and its return, the call takes the same cycles and
//! stack every time. It is then described once, at compile time, and compiled code logs one entry for
//! it and all its nested calls. A side exit in its midst logs the transfers so far, one by one.

use avrprof_sim::calls::{CallSummary, SummaryTransfer};
use avrprof_sim::program::Program;

use crate::expression::{Graph, Id};
use crate::trace::{Step, Target, Trace, Transfer};

/// Describes `transfer` relative to `first`, if that description holds for every execution.
fn relative(graph: &Graph, first: &Transfer, transfer: &Transfer) -> Option<SummaryTransfer> {
    let Transfer { kind, to: Target::Known(to), .. } = *transfer else { return None };
    let (base, origin) = graph.as_offset(first.sp);
    let distance = |sp: Id| {
        let (of, delta) = graph.as_offset(sp);
        delta.checked_sub(origin).filter(|_| of == base)
    };
    // The lowest SP before the first call goes into the log.
    let is_first = transfer.cycles == first.cycles;
    let lowest_sp = if is_first { first.sp } else { transfer.lowest_sp };
    Some(SummaryTransfer {
        kind,
        from: transfer.from,
        to,
        cycles: transfer.cycles - first.cycles,
        sp: distance(transfer.sp)?,
        lowest_sp: distance(lowest_sp)?,
    })
}

/// Returns the call summary that starts with the first of `steps`, if there is one.
fn summary(trace: &Trace, steps: &[(usize, Step)], program: &Program) -> Option<CallSummary> {
    let (_, Step::Log(first)) = steps.first()? else { return None };
    let steps = steps.iter().map(|(_, step)| step);
    let timed = steps
        .filter(|step| matches!(step, Step::Log(_) | Step::IfConversion { saved_cycles: 1.., .. }));
    let transfers = timed.map_while(|step| match step {
        Step::Log(transfer) => relative(&trace.graph, first, transfer),
        _ => None,
    });
    CallSummary::new(transfers, trace.end.cycles, program)
}

/// Replaces the transfers of each summary in `trace` by one step, in the place of the last.
pub fn gather(trace: &mut Trace, program: &Program) {
    let steps = std::mem::take(&mut trace.steps);
    let (mut summarized, mut deferred) = (0, Vec::new());
    for (index, (nodes, step)) in steps.iter().enumerate() {
        if summarized == 0
            && let Some(summary) = summary(trace, &steps[index..], program)
        {
            summarized = summary.transfers();
            trace.summaries.push(summary);
        }
        let mut step = step.clone();
        match &mut step {
            Step::Log(transfer) if summarized > 0 => {
                deferred.push(*transfer);
                if deferred.len() < summarized {
                    continue;
                }
                *transfer = Transfer { summary: Some(trace.summaries.len() - 1), ..deferred[0] };
                (summarized, deferred) = (0, Vec::new());
            }
            Step::Guards { exit, .. } | Step::Branch { exit, .. } => {
                exit.transfers.splice(..0, deferred.iter().copied());
            }
            _ => {}
        }
        trace.steps.push((*nodes, step));
    }
}
