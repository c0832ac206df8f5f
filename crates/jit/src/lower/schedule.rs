//! When each expression is computed, and when each place is written back.

use super::write_back::{Write, writes};
use crate::expression::{Id, Node};
use crate::trace::{Place, Step, Trace};

pub enum Action<'a> {
    Compute(Id),
    /// Writes last values, which every later exit then shares.
    WriteBack(Write),
    Step(&'a Step),
    /// A step that a quick lap leaves out.
    Pass(&'a Step),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Exact,
    /// A lap that is known to take no exit. Unless it `logs`, one entry after the last lap does.
    Quick {
        logs: bool,
    },
}

impl Pace {
    fn takes(self, step: &Step) -> bool {
        match (self, step) {
            (Self::Quick { logs }, Step::Log(_)) => logs,
            _ => self == Self::Exact || step.exit().is_none(),
        }
    }
}

pub struct Schedule<'a> {
    pub actions: Vec<Action<'a>>,
    /// For each place, the node of its value on entry, if anything needs that.
    pub inputs: [Option<Id>; Place::COUNT],
    /// For each node, whether it is a sum whose carry the main path needs.
    pub carries: Vec<bool>,
}

impl<'a> Schedule<'a> {
    /// Work is done in the AVR's order, which keeps few values alive. What only an exit needs is
    /// left to that exit, and what is cheap or may fold into its user waits for that user.
    pub fn new(trace: &'a Trace, pace: Pace) -> Self {
        let graph = &trace.graph;
        let anywhere = trace.needed();
        let read = trace.inputs(&anywhere);
        let body = || trace.steps.iter().map(|(_, step)| step);

        // A loop leaves to its exits each place that no lap needs to find in memory.
        let is_stored = |&(place, _): &(usize, Id)| {
            let is_stale_at = |step: &Step| step.exit().is_some_and(|e| e.places[place].is_none());
            !trace.loops() || read[place].is_some() || body().any(is_stale_at)
        };
        let stored: Vec<_> = trace.end.changed().filter(is_stored).collect();
        let roots = body().filter(|step| pace.takes(step)).flat_map(Step::operands);
        let roots = roots.chain(trace.end.target.operand());
        let roots = roots.chain(stored.iter().map(|&(_, value)| value));
        let on_path = graph.needed_by(roots.chain(trace.carried.iter().map(|c| c.next)));
        let needed = if pace == Pace::Exact { &anywhere } else { &on_path };
        let inputs = trace.inputs(needed);

        // Sorted by the number of nodes so far, then by the number of steps so far.
        let after = |id: Id| (id.index() + 1, 0);
        let mut timed = Vec::new();
        let mut carries = vec![false; graph.len()];
        for id in graph.ids().filter(|id| needed[id.index()]) {
            match graph[id] {
                Node::Carry(sum) => carries[sum.index()] = on_path[id.index()],
                Node::Load(_) => timed.push((after(id), Action::Compute(id))),
                Node::Sum(_) | Node::Product(..) | Node::Bitwise(..) | Node::Select(..)
                    if on_path[id.index()] =>
                {
                    timed.push((after(id), Action::Compute(id)));
                }
                _ => {}
            }
        }
        let steps = || trace.steps.iter().zip(1..).map(|((nodes, step), n)| ((*nodes, n), step));
        let action = |step| if pace.takes(step) { Action::Step(step) } else { Action::Pass(step) };
        timed.extend(steps().map(|(time, step)| (time, action(step))));
        for write in writes(graph, &stored) {
            let settled = write.places.clone().flat_map(|place| {
                let last = trace.end.places[place];
                let differs =
                    move |step: &Step| step.exit().is_some_and(|e| e.places[place] != last);
                let exits = steps().filter(move |(_, step)| differs(step)).map(|(time, _)| time);
                exits.chain(last.into_iter().chain(inputs[place]).map(after))
            });
            timed.push((settled.max().unwrap_or_default(), Action::WriteBack(write)));
        }
        timed.sort_by_key(|&(time, _)| time);
        Self { actions: timed.into_iter().map(|(_, action)| action).collect(), inputs, carries }
    }
}
