//! Calls that begin and end with no exit or detour between, as one entry of the log.

use avrprof_sim::calls::{CallSummary, Logged, SummaryTransfer};

use crate::expression::{Graph, Id};
use crate::trace::{Step, Target, Trace, Transfer};

/// `transfer` as seen from `first`, if that is the same each time.
fn cue(graph: &Graph, first: &Transfer, transfer: &Transfer) -> Option<SummaryTransfer> {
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

/// The script that starts with the first of `steps`.
fn script(trace: &Trace, first: &Transfer, steps: &[(usize, Step)]) -> Option<CallSummary> {
    let steps = steps.iter().filter(|(_, step)| !matches!(step, Step::Store { .. }));
    let cues = steps.map_while(|(_, step)| match step {
        Step::Log(transfer) => cue(&trace.graph, first, transfer),
        _ => None,
    });
    CallSummary::new(cues, trace.end.cycles)
}

/// Replaces the transfers of each script in `trace` by one step, which logs the script.
pub fn gather(trace: &mut Trace) {
    let steps = std::mem::take(&mut trace.steps);
    let mut scripted = 0;
    for (index, (nodes, step)) in steps.iter().enumerate() {
        let step = match step {
            Step::Log(_) if scripted > 0 => {
                scripted -= 1;
                continue;
            }
            Step::Log(first) => script(trace, first, &steps[index..]).map(|script| {
                scripted = script.transfers() - 1;
                trace.scripts.push(script);
                Step::Log(Transfer { script: Some(trace.scripts.len() - 1), ..*first })
            }),
            _ => None,
        }
        .unwrap_or_else(|| step.clone());
        trace.steps.push((*nodes, step));
    }
}
