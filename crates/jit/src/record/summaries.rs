//! Replaces the log entries of inlined calls with call summaries.
//!
//! If no side exit or if-converted branch lies between a call and its return, the call takes the same
//! cycles and stack every time. It is then described once, at compile time, and compiled code logs one
//! entry for it and all its nested calls.

use avrprof_sim::calls::{CallSummary, Logged, SummaryTransfer};

use crate::expression::{Graph, Id};
use crate::trace::{Step, Target, Trace, Transfer};

/// Describes `transfer` relative to `first`, if that description holds for every execution.
fn relative(graph: &Graph, first: &Transfer, transfer: &Transfer) -> Option<SummaryTransfer> {
    let Transfer { kind: kind @ (Logged::Call | Logged::Return), to: Target::Known(to), .. } =
        *transfer
    else {
        return None;
    };
    let (base, origin) = graph.as_offset(first.sp);
    let distance = |sp: Id| {
        let (of, delta) = graph.as_offset(sp);
        delta.checked_sub(origin).filter(|_| of == base)
    };
    // The lowest SP before the first call goes into the log.
    let is_first = transfer.cycles == first.cycles;
    let lowest_sp = if is_first { first.sp } else { transfer.lowest_sp };
    Some(SummaryTransfer {
        is_call: kind == Logged::Call,
        from: transfer.from,
        to,
        cycles: transfer.cycles - first.cycles,
        sp: distance(transfer.sp)?,
        lowest_sp: distance(lowest_sp)?,
    })
}

/// Returns the call summary that starts with the first of `steps`, if there is one.
fn summary(trace: &Trace, first: &Transfer, steps: &[(usize, Step)]) -> Option<CallSummary> {
    let steps = steps.iter().filter(|(_, step)| !matches!(step, Step::Store { .. }));
    let transfers = steps.map_while(|(_, step)| match step {
        Step::Log(transfer) => relative(&trace.graph, first, transfer),
        _ => None,
    });
    CallSummary::new(transfers, trace.end.cycles)
}

/// Replaces the transfers of each summary in `trace` by one step, which logs the summary.
pub fn gather(trace: &mut Trace) {
    let steps = std::mem::take(&mut trace.steps);
    let mut summarized = 0;
    for (index, (nodes, step)) in steps.iter().enumerate() {
        let step = match step {
            Step::Log(_) if summarized > 0 => {
                summarized -= 1;
                continue;
            }
            Step::Log(first) => summary(trace, first, &steps[index..]).map(|summary| {
                summarized = summary.transfers() - 1;
                trace.summaries.push(summary);
                Step::Log(Transfer { summary: Some(trace.summaries.len() - 1), ..*first })
            }),
            _ => None,
        }
        .unwrap_or_else(|| step.clone());
        trace.steps.push((*nodes, step));
    }
}
