//! What a loop can know at the start of a lap about that lap and the next.

use crate::expression::{Id, Node};
use crate::trace::{Carried, Guard, Step, Trace, Transfer};

/// A loop that is less likely to go round again has too few quick laps to pay for compiling them.
const LIKELY: f64 = 0.7;

pub struct Lookahead<'a> {
    /// The guards of pointers that rise by the same step in each lap, with that step. One look at
    /// an extent tells how many laps such a guard holds for.
    pub rising: Vec<(Guard, u32)>,
    /// The other guards that each lap must pass anew, and the carried values that they need.
    pub guards: Vec<Guard>,
    pub guarded: Vec<&'a Carried>,
    /// The script that is all that a lap logs, if all laps but the first perform it alike.
    pub script: Option<&'a Transfer>,
    /// Whether a lap has to know its own cycles, to log them or because a detour changes them.
    pub is_timed: bool,
}

impl<'a> Lookahead<'a> {
    /// `None` unless a lap can tell before its first store that it takes no exit, and that the
    /// next one can start.
    pub fn of(trace: &'a Trace) -> Option<Self> {
        let (mut rising, mut guards) = (Vec::new(), Vec::new());
        for guard in trace.lap_guards() {
            match rise(trace, guard) {
                Some(step) => rising.push((guard, step)),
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
        // A place that changes and is not carried reaches the next lap only through memory.
        let is_rewritten = |node| matches!(node, Node::Input(at) if trace.end.places[at].is_some());
        let can_tell = guarded.iter().all(|carried| is_early(carried.next))
            && !operands().any(|id| graph.needs(id, is_rewritten))
            && steps().all(|step| match *step {
                Step::Branch { condition, .. } => is_early(condition),
                _ => step.exit().is_none(),
            });

        let timed: Vec<_> =
            steps().filter(|step| matches!(step, Step::Log(_) | Step::Detour { .. })).collect();
        let script = match timed[..] {
            [Step::Log(first)] if first.script.is_some() => Some(first),
            _ => None,
        };
        let script = script.filter(|first| first.operands().all(|id| settles(trace, id)));
        let is_timed = script.is_none() && !timed.is_empty();
        (can_tell && trace.chance >= LIKELY).then_some(Self {
            rising,
            guards,
            guarded,
            script,
            is_timed,
        })
    }

    /// Whether `carried` is a rising pointer, which cannot wrap while its guard holds.
    pub fn rises(&self, carried: &Carried) -> bool {
        self.rising.iter().any(|(guard, _)| guard.operand() == Some(carried.value))
    }
}

/// The step by which the pointer of `guard` rises in each lap.
fn rise(trace: &Trace, guard: Guard) -> Option<u32> {
    // A range that lies wholly below its pointer does not show that the pointer has not wrapped.
    let Guard::Plain { base, last: 0.., .. } = guard else { return None };
    let carried = trace.carried.iter().find(|carried| carried.value == base)?;
    let (from, step @ 1..) = trace.graph.as_offset(carried.next) else { return None };
    (from == base).then_some(step as u32)
}

/// Whether `id` is the same in all laps after the first.
fn settles(trace: &Trace, id: Id) -> bool {
    let needed = trace.graph.needed_by([id]);
    trace.graph.ids().filter(|id| needed[id.index()]).all(|id| match trace.graph[id] {
        Node::Carried(_) => trace.carried.iter().any(|c| c.value == id && !trace.varies(c.next)),
        Node::Input(_) | Node::Load(_) => !trace.varies(id),
        _ => true,
    })
}
