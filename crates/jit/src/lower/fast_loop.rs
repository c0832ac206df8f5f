//! Decides whether a loop can have a fast version, and what that version has to check.

use avrprof_report::engine::Optimization;

use crate::expression::{Id, Node};
use crate::trace::{Carried, Guard, Step, Trace, Transfer};

/// A loop that is less likely than this to repeat does not repay compiling a fast version.
const LIKELY: f64 = 0.7;

pub struct FastLoop<'a> {
    /// The guards of pointers that rise by the same stride in each iteration, with that stride. One
    /// look at an extent tells for how many iterations such a guard holds.
    pub induction: Vec<(Guard, u32)>,
    /// The other guards that each iteration must pass anew.
    pub guards: Vec<Guard>,
    /// The loop-carried values that those guards depend on.
    pub guarded: Vec<&'a Carried>,
    /// The call summary, if that is all that an iteration logs and it is the same in all but the
    /// first. The fast version then logs it once, with a count.
    pub summary: Option<&'a Transfer>,
    /// Whether each iteration has to keep the budget up to date, because it logs the time or has an
    /// if-converted branch.
    pub is_timed: bool,
}

impl<'a> FastLoop<'a> {
    /// Returns `None` unless an iteration can tell, before its first store, that it takes no side
    /// exit and that the next iteration can start.
    pub fn of(trace: &'a Trace) -> Option<Self> {
        let (mut induction, mut guards) = (Vec::new(), Vec::new());
        for guard in trace.iteration_guards() {
            match stride(trace, guard) {
                Some(step) => induction.push((guard, step)),
                None => guards.push(guard),
            }
        }
        let graph = &trace.graph;
        let operands = || guards.iter().filter_map(|guard| guard.operand());
        let needed = graph.needed_by(operands());
        let guarded: Vec<_> = trace.carried.iter().filter(|c| needed[c.value.index()]).collect();

        let steps = || trace.steps.iter().map(|(_, step)| step);
        let first_store = trace.steps.iter().find(|(_, step)| matches!(step, Step::Store { .. }));
        let is_early = |id| first_store.is_none_or(|&(nodes, _)| graph.is_ready_at(id, nodes));
        // A place that changes and is not carried reaches the next iteration only through memory.
        let is_rewritten = |node| matches!(node, Node::Input(at) if trace.end.places[at].is_some());
        let can_tell = guarded.iter().all(|carried| is_early(carried.next))
            && !operands().any(|id| graph.needs(id, is_rewritten))
            && steps().all(|step| match *step {
                Step::Branch { condition, .. } => is_early(condition),
                _ => step.exit().is_none(),
            });

        let timed: Vec<_> = steps()
            .filter(|step| matches!(step, Step::Log(_) | Step::IfConversion { .. }))
            .collect();
        let summary = match timed[..] {
            [Step::Log(first)] if first.summary.is_some() => Some(first),
            _ => None,
        };
        let summary =
            summary.filter(|first| first.operands().all(|id| is_invariant_after_first(trace, id)));
        let is_timed = summary.is_none() && !timed.is_empty();
        let is_wanted = trace.optimizations.has(Optimization::FastLoops) && trace.chance >= LIKELY;
        (can_tell && is_wanted).then_some(Self { induction, guards, guarded, summary, is_timed })
    }

    /// Whether `carried` is an induction pointer, which cannot wrap while its guard holds.
    pub fn is_induction(&self, carried: &Carried) -> bool {
        self.induction.iter().any(|(guard, _)| guard.operand() == Some(carried.value))
    }
}

/// Returns the constant by which the pointer of `guard` rises in each iteration, if there is one.
fn stride(trace: &Trace, guard: Guard) -> Option<u32> {
    // A range that lies wholly below its pointer does not show that the pointer has not wrapped.
    let Guard::Plain { base, last: 0.., .. } = guard else { return None };
    let carried = trace.carried.iter().find(|carried| carried.value == base)?;
    let (from, step @ 1..) = trace.graph.as_offset(carried.next) else { return None };
    (from == base).then_some(step as u32)
}

/// Whether `id` is the same in all iterations after the first.
fn is_invariant_after_first(trace: &Trace, id: Id) -> bool {
    let needed = trace.graph.needed_by([id]);
    trace.graph.ids().filter(|id| needed[id.index()]).all(|id| match trace.graph[id] {
        Node::Carried(_) => trace.carried.iter().any(|c| c.value == id && !trace.varies(c.next)),
        Node::Input(_) | Node::Load(_) => !trace.varies(id),
        _ => true,
    })
}
